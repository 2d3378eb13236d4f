//! Instructions and modifiers that move data between lanes.

use crate::amd::emu::code::Step;
use crate::amd::emu::fault::{Fault, Outcome};
use crate::amd::emu::wave::{Lanes, Wave, each_lane};
use crate::amd::isa::{Dpp, DppControl, Instruction, Modifiers, Register, Type, op};

/// Gives each lane the value that DPP fetches for it, and returns the lanes that go on.
pub(super) fn apply_dpp(dpp: Dpp, values: &mut Lanes<u64>, exec: u64, count: usize) -> u64 {
    let (before, mut enabled) = (*values, 0);
    for lane in each_lane(exec) {
        let is_readable = |from: &usize| dpp.fetch_inactive || exec >> from & 1 != 0;
        let from = source_lane(dpp.control, lane, count).filter(is_readable);
        values[lane] = from.map_or(0, |from| before[from]);
        let takes_part = matches!(dpp.control, DppControl::EightPermute(_))
            || dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0
                && (from.is_some() || dpp.bound_ctrl);
        enabled |= u64::from(takes_part) << lane;
    }
    enabled
}

fn source_lane(control: DppControl, lane: usize, count: usize) -> Option<usize> {
    let (row, column) = (lane & !15, lane & 15);
    let in_row = |column: usize| (column < 16).then(|| row + column);
    match control {
        DppControl::QuadPermute(lanes) => Some(lane & !3 | usize::from(lanes[lane % 4])),
        DppControl::EightPermute(lanes) => Some(lane & !7 | usize::from(lanes[lane % 8])),
        DppControl::RowShiftLeft(by) => in_row(column + usize::from(by)),
        DppControl::RowShiftRight(by) => in_row(column.wrapping_sub(by.into())),
        DppControl::RowRotateRight(by) => in_row(column.wrapping_sub(by.into()) % 16),
        DppControl::RowMirror => Some(lane ^ 15),
        DppControl::RowHalfMirror => Some(lane ^ 7),
        DppControl::RowShare(column) => in_row(column.into()),
        DppControl::RowXor(mask) => in_row(column ^ usize::from(mask)),
        DppControl::WaveShiftLeft => Some(lane + 1).filter(|&from| from < count),
        DppControl::WaveShiftRight => lane.checked_sub(1),
        DppControl::WaveRotateLeft => Some((lane + 1) % count),
        DppControl::WaveRotateRight => Some((lane + count - 1) % count),
        DppControl::RowBroadcast15 => row.checked_sub(1),
        DppControl::RowBroadcast31 => (lane >= 32).then_some(31),
    }
}

impl Wave {
    pub(super) fn move_between_lanes(&mut self, step: &Step) -> Outcome {
        let (instruction, exec) = (step.instruction, self.exec());
        let Some(result) = instruction.results.first().map(|result| result.first) else {
            return Ok(());
        };
        let source = &instruction.sources[0];
        let selected = || self.uniform(&instruction.sources[1], Type::B32) as usize % self.lanes();
        match instruction.opcode {
            op::v_readfirstlane_b32 => {
                let lane = each_lane(exec).next().unwrap_or(0);
                self.set_scalar(result, self.in_lane(source, lane) as u32);
            }
            op::v_readlane_b32 => self.set_scalar(result, self.in_lane(source, selected()) as u32),
            op::v_writelane_b32 => {
                let (lane, value) = (selected(), self.uniform(source, Type::B32));
                self.vector_mut(result)[lane] = value as u32;
            }
            op::v_swap_b32 | op::v_swap_b16 => self.swap(instruction, result),
            op::v_permlane64_b32 if self.lanes() == 32 => {}
            op::v_permlane64_b32 => self.gather(instruction, |lane| Some(Some(lane ^ 32))),
            op::v_permlane16_b32 | op::v_permlanex16_b32 => self.permute_rows(instruction),
            _ => return Err(Fault::unsupported(step.info.id)),
        }
        Ok(())
    }

    fn swap(&mut self, instruction: &Instruction, first: Register) {
        let second = instruction.sources[0].registers().map_or(first, |it| it.first);
        let bits = if instruction.opcode == op::v_swap_b16 { 0xffff } else { u32::MAX };
        let shift = |bit: u8| if instruction.modifiers.op_sel & bit != 0 { 16 } else { 0 };
        let (here, there) = (shift(Modifiers::HIGH_RESULT), shift(1));
        for lane in each_lane(self.exec()) {
            let change =
                (self.vector(first)[lane] >> here ^ self.vector(second)[lane] >> there) & bits;
            self.vector_mut(first)[lane] ^= change << here;
            self.vector_mut(second)[lane] ^= change << there;
        }
    }

    fn permute_rows(&mut self, instruction: &Instruction) {
        let [low, high] = [1, 2].map(|at| self.uniform(&instruction.sources[at], Type::B32));
        let other_row = if instruction.opcode == op::v_permlanex16_b32 { 16 } else { 0 };
        let [fetches_inactive, reads_zero] =
            [1, 2].map(|bit| instruction.modifiers.op_sel & bit != 0);
        let exec = self.exec();
        self.gather(instruction, |lane| {
            let from =
                (lane & !15 ^ other_row) + ((high << 32 | low) >> (lane % 16 * 4) & 15) as usize;
            let from = Some(from).filter(|from| fetches_inactive || exec >> from & 1 != 0);
            (from.is_some() || reads_zero).then_some(from)
        });
    }

    /// Writes each active lane for which `from` gives something: another lane's source, or 0.
    fn gather(&mut self, instruction: &Instruction, from: impl Fn(usize) -> Option<Option<usize>>) {
        let result = instruction.results[0].first;
        let before = *self.vector(instruction.sources[0].registers().map_or(result, |it| it.first));
        for lane in each_lane(self.exec()) {
            if let Some(from) = from(lane) {
                self.vector_mut(result)[lane] = from.map_or(0, |from| before[from]);
            }
        }
    }
}
