//! Sends a finished vertex to the rasterizer: its positions, and its parameters.

use super::build::{RingPlace, at_end};
use super::outputs::{Channels, Outputs, vector};
use super::{Lowered, Lowering};
use crate::amd::isa::{ExportTarget, Home, Machine, Target, Varying};
use crate::diag::Diagnostic;
use crate::ir::{Builder, Shape, Value};
use crate::ops::{AluOp, Index, IntrinsicOp, idx, slot};

bitflags::bitflags! {
    /// The `flags` of `export_amd`, as Mesa numbers them.
    #[derive(Clone, Copy, Debug)]
    pub struct ExportFlags: u32 {
        /// The last export of its kind.
        const DONE = 2;
        /// `exec` says which fragments survive.
        const VALID_MASK = 4;
    }
}

const MAX_PARAMETERS: usize = 32;
const DISTANCES: std::ops::RangeInclusive<u32> = slot::CLIP_DIST0..=slot::CULL_DIST1;
/// These share one position export, in its channels x, z and w.
const MISCELLANEOUS: [u32; 3] = [slot::PSIZ, slot::LAYER, slot::VIEWPORT];

impl Builder<'_> {
    pub(super) fn export(&mut self, target: ExportTarget, channels: Channels, flags: ExportFlags) {
        let enabled = (0..4).filter(|&at| channels[at].is_some()).map(|at| 1 << at).sum::<u32>();
        let indices = [
            Index::new(idx::TARGET, target.encode()),
            Index::new(idx::ENABLED_CHANNELS, enabled),
            Index::new(idx::FLAGS, flags.bits()),
        ];
        let words = vector(self, channels);
        self.amd(IntrinsicOp::ExportAmd, Shape::NONE, &[words], &indices);
    }
}

/// Where each output of the last stage before rasterization goes.
pub(super) struct VertexExports {
    machine: Machine,
    parameters: Vec<Varying>,
    positions: Vec<Varying>,
}

impl VertexExports {
    /// The fragment shader is not known, so whatever it could read is a parameter.
    pub fn new(outputs: &Outputs, machine: Machine) -> Lowered<Self> {
        let (mut parameters, mut positions) = (Vec::new(), Vec::new());
        let written = &outputs.written;
        let has_miscellaneous = MISCELLANEOUS.iter().any(|&location| written.mask(location) != 0);
        let mut next_position = 1 + u32::from(has_miscellaneous);
        for location in written.locations() {
            let refuse = |message: &str| Err(Diagnostic::error(message).at(outputs.span(location)));
            let position = match location {
                slot::POS => Some(0),
                _ if MISCELLANEOUS.contains(&location) => Some(1),
                _ if DISTANCES.contains(&location) => {
                    next_position += 1;
                    Some(next_position - 1)
                }
                // Colours, fog and texture coordinates of OpenGL.
                1..slot::PSIZ | slot::PRIMITIVE_ID | slot::VAR0..slot::PATCH0 => None,
                _ => return refuse("this built-in output cannot be compiled"),
            };
            positions.extend(position.map(|it| written.varying(location, Home::Position, it)));
            if !matches!(location, slot::POS | slot::PSIZ) {
                parameters.push(written.varying(
                    location,
                    Home::Parameter,
                    parameters.len() as u32,
                ));
            }
            if parameters.len() > MAX_PARAMETERS {
                return refuse("a vertex has at most 32 parameters");
            }
            if next_position - u32::from(has_miscellaneous) > 3 {
                return refuse("clip and cull distances take at most two locations together");
            }
        }
        Ok(Self { machine, parameters, positions })
    }

    pub fn varyings(&self) -> Vec<Varying> {
        [&self.positions[..], &self.parameters].concat()
    }

    /// `read` gives the words of a location that is written.
    pub fn emit(&self, b: &mut Builder, mut read: impl FnMut(&mut Builder, u32) -> Channels) {
        let has_ring = self.machine.info().has_attribute_ring;
        if has_ring && !self.parameters.is_empty() {
            let ring =
                b.ring(IntrinsicOp::LoadRingAttrAmd, Some(IntrinsicOp::LoadRingAttrOffsetAmd));
            let ring = RingPlace { index: b.system(IntrinsicOp::LoadLocalInvocationIndex), ..ring };
            for parameter in &self.parameters {
                // Whole slots are stored faster than parts.
                let channels = read(b, parameter.location);
                let words = vector(b, channels);
                b.store_ring(words, ring, 16 * parameter.index);
            }
            b.finish_ring_stores();
        }
        let positions = self.position_channels(b, &mut read);
        for (index, &channels) in positions.iter().enumerate() {
            let mut flags = ExportFlags::empty();
            flags.set(ExportFlags::DONE, index + 1 == positions.len());
            b.export(ExportTarget::Position(index as u8), channels, flags);
        }
        for parameter in self.parameters.iter().filter(|_| !has_ring) {
            let channels = read(b, parameter.location);
            b.export(
                ExportTarget::Parameter(parameter.index as u8),
                channels,
                ExportFlags::empty(),
            );
        }
    }

    fn position_channels(
        &self,
        b: &mut Builder,
        read: &mut impl FnMut(&mut Builder, u32) -> Channels,
    ) -> Vec<Channels> {
        let count = self.positions.iter().map(|it| it.index as usize + 1).max().unwrap_or(1);
        let mut exports = vec![[None; 4]; count];
        for varying in &self.positions {
            let (channels, export) =
                (read(b, varying.location), &mut exports[varying.index as usize]);
            match (varying.location, channels[0]) {
                (slot::PSIZ, size) => export[0] = size,
                (slot::LAYER, layer) => export[2] = layer,
                (slot::VIEWPORT, viewport) if self.machine.target == Target::Gfx803 => {
                    export[3] = viewport;
                }
                (slot::VIEWPORT, Some(viewport)) => {
                    let high = b.with_int(AluOp::Ishl, viewport, 16);
                    export[2] = Some(export[2].map_or(high, |layer| b.ior(layer, high)));
                }
                _ => *export = channels,
            }
        }
        let origin = |b: &mut Builder, at: usize| -> Value { b.float(32, f64::from(at == 3)) };
        for (at, channel) in exports[0].iter_mut().enumerate() {
            channel.get_or_insert_with(|| origin(b, at));
        }
        exports
    }
}

impl Lowering<'_> {
    /// Exports the vertex when the shader ends.
    pub(super) fn export_vertex(&mut self) -> Lowered {
        self.refuse_transform_feedback()?;
        let outputs = Outputs::gather(self)?;
        let exports = VertexExports::new(&outputs, self.machine)?;
        exports.emit(&mut at_end(self.func), |b, location| outputs.read(b, self.globals, location));
        self.linkage.outputs = exports.varyings();
        Ok(())
    }

    pub(super) fn refuse_transform_feedback(&self) -> Lowered {
        let (header, key) = (&self.globals.header, "has_transform_feedback_varyings");
        let is_captured =
            |&inst: &_| [idx::XFB, idx::XFB2].iter().any(|&it| self.func.index(inst, it).0);
        let store = self.func.all_insts().find(is_captured).map(|inst| self.func.span(inst));
        match store.or(header.line(key).filter(|_| header.flag(key)).map(|line| line.span)) {
            Some(span) => Err(Diagnostic::error("transform feedback cannot be compiled").at(span)),
            None => Ok(()),
        }
    }
}
