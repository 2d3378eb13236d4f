//! The `ds_*` instructions.

use super::access::{extend, stored_part};
use super::atomic;
use super::code::Step;
use super::counters::Queue;
use super::fault::{Fault, Outcome};
use super::group::Core;
use super::lds::Accessor;
use super::wave::{MAX_LANES, each_lane};
use crate::amd::isa::{AtomicOp, Instruction, Operation, Register, Target, op};

impl Core<'_, '_> {
    pub fn lds_access(&mut self, step: &Step) -> Outcome {
        let (instruction, exec) = (step.instruction, self.wave.exec());
        let by = self.issue_lds(step);
        match instruction.opcode {
            op::ds_swizzle_b32 | op::ds_bpermute_b32 | op::ds_permute_b32 => {
                self.permute(instruction);
                Ok(())
            }
            op::ds_append | op::ds_consume => self.append(instruction, by),
            _ => each_lane(exec).try_for_each(|lane| self.lds_lane(step, lane, by)),
        }
    }

    /// Counts an LDS access, which then owns its results.
    pub fn issue_lds(&mut self, step: &Step) -> Accessor {
        let wave = &mut *self.wave;
        let number = wave.counters.issue(Queue::Lds);
        for &result in &step.writes {
            wave.counters.will_write(Queue::Lds, result, wave.exec(), wave.statement);
        }
        let is_atomic = matches!(step.info.operation, Operation::Atomic { .. })
            || matches!(step.instruction.opcode, op::ds_append | op::ds_consume);
        Accessor { wave: wave.index as u8, is_atomic, number, statement: wave.statement }
    }

    fn lds_lane(&mut self, step: &Step, lane: usize, by: Accessor) -> Outcome {
        let (instruction, modifiers) = (step.instruction, &step.instruction.modifiers);
        let [base, data, second] = [0, 1, 2].map(|at| {
            instruction.sources.get(at).map_or(0, |source| self.wave.in_lane(source, lane))
        });
        let address = (base as u32).wrapping_add(modifiers.offset as u32);
        let pair = |bytes: u8, stride: u8| {
            let step = u32::from(bytes) * u32::from(stride);
            [modifiers.offset as u32, modifiers.offset1.into()]
                .map(|offset| (base as u32).wrapping_add(offset * step))
        };
        let loaded = match step.info.operation {
            Operation::Load(transfer) => {
                let old = self.wave.vector(instruction.results[0].first)[lane];
                extend(self.lds_load(address, transfer.bytes, by)?, transfer, old)
            }
            Operation::Store(transfer) => {
                return self.lds_store(address, transfer.bytes, stored_part(data, transfer), by);
            }
            Operation::LoadPair { bytes, stride } => {
                let [low, high] = pair(bytes, stride);
                self.lds_load(low, bytes, by)? | self.lds_load(high, bytes, by)? << (8 * bytes)
            }
            Operation::StorePair { bytes, stride } => {
                let [low, high] = pair(bytes, stride);
                self.lds_store(low, bytes, data, by)?;
                return self.lds_store(high, bytes, second, by);
            }
            Operation::Atomic { op, bytes } => {
                let mut operands = [data as u64, second as u64];
                let compares = matches!(op, AtomicOp::CompareSwap | AtomicOp::FloatCompareSwap);
                if compares && self.wave.machine.target < Target::Gfx1100 {
                    operands.reverse();
                }
                let old = self.lds_load(address, bytes, by)?;
                let new = atomic::apply(op, old as u64, operands, bytes);
                self.lds_store(address, bytes, new.into(), by)?;
                old
            }
            _ => {
                let start = (self.wave.scalar(Register::M0) & 0xffff) + modifiers.offset as u32;
                let address = start + 4 * lane as u32;
                if instruction.opcode == op::ds_store_addtid_b32 {
                    return self.lds_store(address, 4, base, by);
                }
                self.lds_load(address, 4, by)?
            }
        };
        if let Some(&result) = instruction.results.first() {
            self.wave.set_in_lane(result, lane, loaded);
        }
        Ok(())
    }

    fn lds_load(&mut self, address: u32, bytes: u8, by: Accessor) -> Outcome<u128> {
        self.check_lds_address(address, bytes, by)?;
        self.lds.load(address, bytes, by)
    }

    fn lds_store(&mut self, address: u32, bytes: u8, value: u128, by: Accessor) -> Outcome {
        self.check_lds_address(address, bytes, by)?;
        self.lds.store(address, bytes, value, by)
    }

    fn check_lds_address(&self, address: u32, bytes: u8, by: Accessor) -> Outcome {
        let (info, alignment) = (self.wave.machine.info(), bytes.next_power_of_two());
        if (info.lds_needs_alignment || by.is_atomic) && !address.is_multiple_of(alignment.into()) {
            let message = format!("LDS address {address} is not a multiple of {alignment}");
            return Err(Fault::new("misaligned", message));
        }
        let limit = self.wave.scalar(Register::M0);
        if info.lds_limit_in_m0 && (address >= limit || limit == super::wave::JUNK) {
            return Err(Fault::out_of_bounds("`m0` does not allow this LDS address")
                .help(format!("{} needs `s_mov_b32 m0, -1` before it uses LDS", info.name)));
        }
        Ok(())
    }

    /// Adds the number of active lanes to a counter, or takes it off.
    fn append(&mut self, instruction: &Instruction, by: Accessor) -> Outcome {
        let (address, exec) = (instruction.modifiers.offset as u32, self.wave.exec());
        let op =
            if instruction.opcode == op::ds_append { AtomicOp::Add } else { AtomicOp::Subtract };
        let old = self.lds.load(address, 4, by)?;
        let new = atomic::apply(op, old as u64, [exec.count_ones().into(), 0], 4);
        each_lane(exec).for_each(|lane| self.wave.set_in_lane(instruction.results[0], lane, old));
        self.lds.store(address, 4, new.into(), by)
    }

    /// Moves words between lanes without touching memory. An inactive lane gives 0.
    fn permute(&mut self, instruction: &Instruction) {
        let wave = &mut *self.wave;
        let (exec, offset) = (wave.exec(), instruction.modifiers.offset as usize);
        let group = (wave.machine.info().permute_lanes as usize).min(wave.lanes());
        let data = &instruction.sources[instruction.sources.len() - 1];
        let mut moved = [0; MAX_LANES];
        for lane in each_lane(exec) {
            let other = match instruction.opcode {
                op::ds_swizzle_b32 => swizzled_lane(lane, offset),
                _ => {
                    let address = wave.in_lane(&instruction.sources[0], lane) as usize + offset;
                    lane / group * group + address / 4 % group
                }
            };
            let is_push = instruction.opcode == op::ds_permute_b32;
            let (from, to) = if is_push { (lane, other) } else { (other, lane) };
            if exec >> from & 1 != 0 {
                moved[to] = wave.in_lane(data, from);
            }
        }
        each_lane(exec)
            .for_each(|lane| wave.set_in_lane(instruction.results[0], lane, moved[lane]));
    }
}

/// The lane that `ds_swizzle_b32` reads, within each 32.
fn swizzled_lane(lane: usize, pattern: usize) -> usize {
    let [low, middle, high] = [0, 5, 10].map(|shift| pattern >> shift & 31);
    let within = match pattern {
        0xe000.. => {
            let reversed = usize::from((lane as u8 & 31).reverse_bits() >> 3);
            reversed >> low.count_ones() | lane & low
        }
        0xc000.. => {
            let step = if pattern & 0x400 != 0 { 32 - middle } else { middle };
            lane & low | (lane + step) & !low
        }
        0x8000.. => lane & !3 | pattern >> (lane % 4 * 2) & 3,
        _ => (lane & low | middle) ^ high,
    };
    lane & 32 | within & 31
}
