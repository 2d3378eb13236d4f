//! Exports, messages and interpolation: how a wave meets the fixed parts of the pipeline.

use super::code::Step;
use super::counters::Queue;
use super::fault::{Fault, Outcome};
use super::group::Core;
use super::wave::{JUNK, Lanes, each_lane};
use crate::amd::isa::{ExportTarget, HardwareStage, Message, Options, Register, Value, op};

/// What the emulator passes as `primitive_mask` and as the identifier of a geometry wave.
pub(super) const PRIMITIVE_MASK: u32 = 0x7fff_0040;
pub(super) const GS_WAVE_ID: u32 = 0x2b;

/// One channel of an attribute: the first vertex's value, and the second's and third's less that.
pub(super) type Terms = [u32; 3];

pub(super) struct Export {
    pub target: ExportTarget,
    pub lanes: u64,
    pub channels: [Option<Lanes<u32>>; 4],
    pub options: Options,
}

pub(super) struct Signal {
    pub message: Message,
    pub lanes: u64,
    pub m0: u32,
}

/// What a wave has from the pipeline, and has given it.
#[derive(Default)]
pub(super) struct Port {
    /// For each quad, attribute and channel.
    pub attributes: Vec<Vec<[Terms; 4]>>,
    pub exports: Vec<Export>,
    pub signals: Vec<Signal>,
}

/// No shader sends more exports or messages than this.
const MAX_SENT: usize = 1 << 14;

fn misplaced<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Fault::new("bad-export", message))
}

impl Core<'_, '_> {
    pub fn export(&mut self, step: &Step) -> Outcome {
        let (modifiers, stage) = (&step.instruction.modifiers, self.device.header.stage);
        let target = modifiers.export.unwrap_or(ExportTarget::Null);
        let rasterizes = matches!(stage, HardwareStage::Vs | HardwareStage::Ngg);
        let is_allowed = match target {
            ExportTarget::Position(_) => rasterizes,
            ExportTarget::Parameter(_) => {
                rasterizes && !self.wave.machine.info().has_attribute_ring
            }
            ExportTarget::Primitive => stage == HardwareStage::Ngg,
            _ => stage == HardwareStage::Fs,
        };
        if !is_allowed {
            return misplaced(format!(
                "the {stage} stage cannot export to `{target}` on {}",
                self.wave.machine.target
            ));
        }
        if modifiers.has(Options::COMPR) {
            return Err(Fault::unsupported("compressed exports"));
        }
        let ends_it = |earlier: &Export| {
            let is_same_kind =
                std::mem::discriminant(&earlier.target) == std::mem::discriminant(&target);
            earlier.options.contains(Options::DONE) && (is_same_kind || stage == HardwareStage::Fs)
        };
        if self.wave.port.exports.iter().any(ends_it) || self.wave.port.exports.len() > MAX_SENT {
            return misplaced("this export comes after the one that is `done`");
        }
        if modifiers.has(Options::DONE) && matches!(target, ExportTarget::Position(_)) {
            self.check_rings_are_written("the last position export")?;
        }
        let (lanes, wave) = (self.wave.exec(), &mut *self.wave);
        wave.counters.issue(Queue::Export);
        let channels = std::array::from_fn(|at| {
            let registers = step.instruction.sources[at].registers()?;
            wave.counters.will_read(Queue::Export, registers, lanes, wave.statement);
            Some(*wave.vector(registers.first))
        });
        wave.port.exports.push(Export { target, lanes, channels, options: modifiers.options });
        Ok(())
    }

    pub fn message(&mut self, bits: u32) -> Outcome {
        let (stage, m0) = (self.device.header.stage, self.wave.scalar(Register::M0));
        let message = match (Message::decode(bits, self.wave.machine.target), stage) {
            (Some(Message::DeallocateVgprs), _) => return Ok(()),
            (Some(message @ Message::Allocate), HardwareStage::Ngg) => message,
            (
                Some(message @ (Message::Geometry { .. } | Message::GeometryDone)),
                HardwareStage::Gs,
            ) => {
                if m0 & 255 != GS_WAVE_ID {
                    return misplaced("`m0` does not hold the wave's identifier");
                }
                message
            }
            _ => return misplaced(format!("the {stage} stage cannot send this message")),
        };
        if message == Message::GeometryDone {
            self.check_rings_are_written("`MSG_GS_DONE`")?;
        }
        if self.wave.port.signals.len() > MAX_SENT {
            return misplaced(format!("the wave has sent more than {MAX_SENT} messages"));
        }
        self.wave.port.signals.push(Signal { message, lanes: self.wave.exec(), m0 });
        Ok(())
    }

    fn check_rings_are_written(&self, by: &str) -> Outcome {
        match self.wave.counters.ring_store_in_flight() {
            Some(store) => Err(Fault::new(
                "missing-wait",
                format!("{by} lets the next stage read a ring too early"),
            )
            .with(store, "this store may still be in flight")),
            None => Ok(()),
        }
    }

    /// `v_interp_*` before gfx1100, and `lds_param_load`.
    pub fn read_attribute(&mut self, step: &Step) -> Outcome {
        let (instruction, wave) = (step.instruction, &mut *self.wave);
        let Some(&Value::Attribute { index, channel }) =
            instruction.sources.last().map(|it| &it.value)
        else {
            return Ok(());
        };
        if wave.port.attributes.first().is_none_or(|all| usize::from(index) >= all.len()) {
            return Err(Fault::out_of_bounds(format!(
                "the header gives no fragment input `attr {index}`"
            )));
        }
        if wave.scalar(Register::M0) != PRIMITIVE_MASK {
            return Err(Fault::out_of_bounds("`m0` does not hold the argument `primitive_mask`"));
        }
        let (result, mut lanes) = (instruction.results[0], wave.exec());
        if instruction.opcode == op::lds_param_load {
            lanes = each_lane(lanes).fold(0, |quads, lane| quads | 15 << (lane & !3));
            wave.counters.issue(Queue::Export);
            wave.counters.will_write(Queue::Export, result, lanes, wave.statement);
        }
        for lane in each_lane(lanes) {
            let of_quad = wave.port.attributes.get(lane / 4);
            let terms =
                of_quad.map_or([JUNK; 3], |all| all[usize::from(index)][usize::from(channel)]);
            let weight = || wave.in_lane(&instruction.sources[0], lane) as u32;
            let word = match instruction.opcode {
                op::v_interp_p1_f32 => fused(terms[1], weight(), terms[0]),
                op::v_interp_p2_f32 => fused(terms[2], weight(), wave.vector(result.first)[lane]),
                op::v_interp_mov_f32 => terms[(instruction.immediate() as usize + 1) % 3],
                _ => terms.get(lane % 4).copied().unwrap_or(JUNK),
            };
            wave.vector_mut(result.first)[lane] = word;
        }
        Ok(())
    }

    /// gfx1100's `v_interp_*`, which find the terms in the first three lanes of their quad.
    pub fn interpolate(&mut self, step: &Step) -> Outcome {
        let (instruction, wave) = (step.instruction, &mut *self.wave);
        let mut results = *wave.vector(instruction.results[0].first);
        for lane in each_lane(wave.exec()) {
            let read = |source: usize, lane: usize| {
                let operand = &instruction.sources[source];
                wave.in_lane(operand, lane) as u32 ^ u32::from(operand.neg) << 31
            };
            results[lane] = match instruction.opcode {
                op::v_interp_p10_f32 => {
                    fused(read(0, lane & !3 | 1), read(1, lane), read(2, lane & !3))
                }
                _ => fused(read(0, lane & !3 | 2), read(1, lane), read(2, lane)),
            };
        }
        *wave.vector_mut(instruction.results[0].first) = results;
        Ok(())
    }
}

fn fused(a: u32, b: u32, c: u32) -> u32 {
    f32::from_bits(a).mul_add(f32::from_bits(b), f32::from_bits(c)).to_bits()
}
