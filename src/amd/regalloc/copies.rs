//! Turns each parallel copy into moves, swaps, spills and reloads. None of them changes SCC.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Assignment;
use crate::amd::isa::{Constant, Machine, Opcode, Register, Target, Type, op};
use crate::amd::mir::{File, Inst, Marks, Op, Operand, Program, Reg};
use crate::diag::Span;

/// Up to this many are compared in pairs, which mostly shows that they can go in any order.
const FEW_MOVES: usize = 8;

/// How many of the moves that remain read each source.
type Readers = FxHashMap<Operand, u32>;

struct Mover<'a> {
    assignment: &'a Assignment,
    machine: Machine,
    descriptor: Option<Reg>,
    /// Where the vector slots start in scratch memory.
    slots_start: u32,
    span: Span,
    code: Vec<Inst>,
}

pub fn lower(program: &mut Program, assignment: &Assignment) {
    let (machine, descriptor, slots_start) =
        (program.machine(), program.scratch_descriptor, program.header.scratch_bytes);
    let mut mover =
        Mover { assignment, machine, descriptor, slots_start, span: Span::NONE, code: Vec::new() };
    let mut moves = Vec::new();
    for block in &mut program.blocks {
        mover.code.reserve(block.insts.len());
        for inst in block.insts.drain(..) {
            match inst.op {
                Op::Start => {}
                Op::Copy => {
                    inst.copied_words()
                        .filter(|&(to, from)| from != Operand::Undef && from != to.into())
                        .for_each(|word| moves.push(word));
                    mover.span = inst.span;
                    mover.parallel(&mut moves);
                }
                _ => mover.code.push(inst),
            }
        }
        std::mem::swap(&mut block.insts, &mut mover.code);
    }
}

impl Mover<'_> {
    /// Makes each move once nothing else needs what it overwrites. What remains then are cycles.
    fn parallel(&mut self, moves: &mut Vec<(Reg, Operand)>) {
        let is_read = |to: Reg| moves.iter().any(|it| it.1 == to.into());
        if moves.len() <= FEW_MOVES && !moves.iter().any(|it| is_read(it.0)) {
            return moves.drain(..).for_each(|(to, from)| self.word(to, from));
        }
        let mut readers = Readers::with_capacity_and_hasher(moves.len(), FxBuildHasher);
        moves.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
        while !moves.is_empty() {
            let before = moves.len();
            moves.retain(|&(to, from)| {
                let is_needed = readers.get(&to.into()).is_some_and(|&count| count > 0);
                if !is_needed {
                    self.word(to, from);
                    readers.entry(from).and_modify(|count| *count -= 1);
                }
                is_needed
            });
            if moves.len() == before {
                self.break_cycle(moves, &mut readers);
            }
        }
    }

    fn break_cycle(&mut self, moves: &mut Vec<(Reg, Operand)>, readers: &mut Readers) {
        let (to, from) = moves[0];
        let saved: Operand =
            if to.is_vgpr() && from.is_vgpr() && op::v_swap_b32.exists_on(self.machine.target) {
                self.emit(op::v_swap_b32, &[to], &[from]);
                moves.swap_remove(0);
                from
            } else {
                let is_vector = to.is_vgpr() || to.file == File::VectorSlot;
                let spare =
                    if is_vector { self.assignment.spare_vgpr } else { self.assignment.spare_sgpr };
                self.word(spare.into(), to.into());
                spare.into()
            };
        readers.remove(&to.into());
        readers.insert(saved, 1);
        moves.iter_mut().filter(|it| it.1 == to.into()).for_each(|it| it.1 = saved);
        moves.retain(|&(to, from)| from != to.into());
    }

    fn emit(&mut self, opcode: Opcode, results: &[Reg], sources: &[Operand]) -> &mut Inst {
        self.code.push_mut(Inst::new(opcode, results, sources).at(self.span))
    }

    /// The VGPR and the lane of a scalar slot.
    fn lane(&self, slot: Reg) -> (Reg, Operand) {
        let lanes = self.machine.lanes();
        (
            self.assignment.lanes.plus((slot.first / lanes) as u16).into(),
            Operand::word(slot.first % lanes),
        )
    }

    /// `from` in `spare`, unless it `is_usable` as it is.
    fn through(&mut self, spare: Register, from: Operand, is_usable: bool) -> Operand {
        if !is_usable {
            self.word(spare.into(), from);
        }
        if is_usable { from } else { spare.into() }
    }

    fn word(&mut self, to: Reg, from: Operand) {
        let (sgpr, vgpr) = (self.assignment.spare_sgpr.plus(1), self.assignment.spare_vgpr.plus(1));
        let slot = from.reg().filter(|reg| reg.is_virtual());
        match (to.file, slot) {
            (File::VectorSlot, _) => {
                let data = self.through(vgpr, from, from.is_vgpr());
                self.scratch([op::scratch_store_b32, op::buffer_store_b32], to, &[], Some(data));
            }
            (File::ScalarSlot, _) => {
                let is_inline =
                    from.constant().is_none_or(|bits| !Constant::word(bits).is_literal());
                let (value, (holder, lane)) =
                    (self.through(sgpr, from, slot.is_none() && is_inline), self.lane(to));
                self.emit(op::v_writelane_b32, &[holder], &[value, lane]);
            }
            (_, Some(slot)) if slot.file == File::VectorSlot => {
                self.scratch([op::scratch_load_b32, op::buffer_load_b32], slot, &[to], None);
            }
            _ if to.is_vgpr() => {
                let from = self.through(sgpr, from, slot.is_none());
                self.emit(op::v_mov_b32, &[to], &[from]);
            }
            (_, Some(slot)) => {
                let (holder, lane) = self.lane(slot);
                self.emit(op::v_readlane_b32, &[to], &[holder.into(), lane]);
            }
            _ => self.scalar(to, from),
        }
    }

    /// Joins the move of the low half of an aligned pair, if that was the last instruction.
    fn scalar(&mut self, to: Reg, from: Operand) {
        let pair = |low: Reg, high: Reg| {
            (low.first.is_multiple_of(2) && high.first == low.first + 1)
                .then_some(Reg { count: 2, ..low })
        };
        let joined = self
            .code
            .last()
            .filter(|last| last.is(op::s_mov_b32) && !last.writes_exec())
            .and_then(|last| {
                let source = match (last.sources[0], from) {
                    (Operand::Reg(low), Operand::Reg(high)) => pair(low, high)?.into(),
                    (low, high) => {
                        let bits = u64::from(high.constant()?) << 32 | u64::from(low.constant()?);
                        Constant::encode(bits, Type::B64)
                            .filter(|it| !it.is_literal() || bits >> 31 == 0)?;
                        Operand::Const(bits)
                    }
                };
                Some((pair(last.results[0], to)?, source))
            });
        match joined {
            Some((to, from)) => {
                self.code.pop();
                self.emit(op::s_mov_b64, &[to], &[from]);
            }
            None => _ = self.emit(op::s_mov_b32, &[to], &[from]),
        }
    }

    fn scratch(
        &mut self,
        [direct, by_buffer]: [Opcode; 2],
        slot: Reg,
        results: &[Reg],
        data: Option<Operand>,
    ) {
        let (address, spare) =
            (self.slots_start + 4 * slot.first, self.assignment.spare_sgpr.plus(2));
        let limit = if self.descriptor.is_some() {
            4095
        } else {
            *self.machine.info().global_offsets.end() as u32
        };
        let (high, low) = (address & !limit, address & limit);
        let inst = if let Some(descriptor) = self.descriptor {
            // A scalar offset counts the bytes of all lanes.
            let base = self.through(spare, Operand::word(high * self.machine.lanes()), high == 0);
            match data {
                Some(data) => {
                    self.emit(by_buffer, results, &[data, Operand::Off, descriptor.into(), base])
                }
                None => self.emit(by_buffer, results, &[Operand::Off, descriptor.into(), base]),
            }
        } else {
            let needs_base = high != 0 || self.machine.target < Target::Gfx1030;
            let base = if needs_base {
                self.through(spare, Operand::word(high), false)
            } else {
                Operand::Off
            };
            match data {
                Some(data) => self.emit(direct, results, &[Operand::Off, data, base]),
                None => self.emit(direct, results, &[Operand::Off, base]),
            }
        };
        inst.modifiers.offset = low as i32;
        inst.marks |= Marks::PRIVATE;
    }
}
