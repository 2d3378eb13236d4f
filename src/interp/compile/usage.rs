//! Finds out what becomes of each loaded value, so that the ones made up for it suit.
//!
//! The flags flow backwards from the uses, through registers and through variables.

use rustc_hash::FxHashMap;

use crate::interp::generator::Usage;
use crate::interp::program::{Access, Alu, Filter, Part, Place, Program, Slot, Space, Step};
use crate::ops::{AluOp, BaseType};

/// A flag crosses one more loop's back edge in each round.
const MAX_ROUNDS: usize = 8;
/// An integer that is masked by no more than this is a harmless index.
const SMALL_MASK: u64 = 0xfff;

struct Flow<'a> {
    constants: &'a FxHashMap<Slot, u64>,
    of_slot: Vec<Usage>,
    /// By whether the memory is shared, and the constant part of the address.
    of_cell: FxHashMap<(bool, u64), Usage>,
    has_changed: bool,
}

/// Fills in the hints of loads, and the facts about `program` that follow from its steps.
pub(super) fn annotate(program: &mut Program, constants: &FxHashMap<Slot, u64>) {
    let of_slot = vec![Usage::empty(); program.slot_count];
    let mut flow = Flow { constants, of_slot, of_cell: FxHashMap::default(), has_changed: true };
    let exits = loop_exits(&program.steps);
    let has_loops = program.steps.iter().any(|step| matches!(step, Step::EndLoop { .. }));
    for _ in 0..if has_loops { MAX_ROUNDS } else { 1 } {
        if std::mem::take(&mut flow.has_changed) {
            exits.iter().for_each(|&slot| flow.add(slot, Usage::INDEX));
            program.steps.iter().rev().for_each(|step| flow.step(step));
        }
    }
    let is_unsettled = has_loops && flow.has_changed;
    program.grains = [2; 2];
    for step in &mut program.steps {
        let is_store = matches!(step, Step::Store(_));
        match step {
            Step::Load(access) | Step::Store(access) | Step::Atomic { access, .. } => {
                let grain =
                    &mut program.grains[usize::from(!matches!(access.place.space, Space::Shared))];
                if access.class.is_some_and(|class| program.written.has(class)) {
                    *grain = (*grain).min(access.size().ilog2() as u8);
                }
                for part in access.parts.iter_mut().filter(|_| !is_store) {
                    let usage = flow.of_slot[part.slot.0 as usize];
                    part.is_needed = is_unsettled || usage.contains(Usage::NEEDED);
                    part.hint.usage |= usage;
                }
            }
            Step::Alu(alu) if alu.op.info().output.base == BaseType::Bool => {
                program
                    .compared_constants
                    .extend(alu.sources.iter().filter_map(|it| constants.get(it)));
            }
            _ => {}
        }
    }
    program.compared_constants.sort_unstable();
    program.compared_constants.dedup();
}

/// The conditions of the ifs that a break is directly in.
fn loop_exits(steps: &[Step]) -> Vec<Slot> {
    let (mut exits, mut open) = (Vec::new(), Vec::new());
    for step in steps {
        match *step {
            Step::If { condition, .. } => open.push((Some(condition), false)),
            Step::Enter { join } => {
                open.push((None, matches!(steps[join as usize], Step::Continuing { .. })))
            }
            Step::EndIf | Step::EndLoop { .. } | Step::EndFunction => drop(open.pop()),
            Step::Leave { levels }
                if open.iter().rev().nth(levels as usize).is_some_and(|it| it.1) =>
            {
                exits.extend(open.last().and_then(|it| it.0));
            }
            _ => {}
        }
    }
    exits
}

fn cell(access: &Access, part: &Part) -> Option<(bool, u64)> {
    let address = access.place.offset.wrapping_add(part.offset);
    match access.place.space {
        Space::Private => Some((false, address)),
        Space::Shared => Some((true, address)),
        _ => None,
    }
}

impl Flow<'_> {
    fn of(&self, slot: Slot) -> Usage {
        self.of_slot[slot.0 as usize]
    }

    fn add(&mut self, slot: Slot, usage: Usage) {
        let known = &mut self.of_slot[slot.0 as usize];
        self.has_changed |= !known.contains(usage);
        *known |= usage;
    }

    fn need(&mut self, slot: Slot, usage: Usage) {
        self.add(slot, usage | Usage::NEEDED);
    }

    fn place(&mut self, place: &Place) {
        for term in &place.terms {
            let is_pointer = term.is_base && matches!(place.space, Space::Global);
            self.need(term.slot, if is_pointer { Usage::HANDLE } else { Usage::INDEX });
        }
        if let Some(selector) = place.space.selector() {
            self.need(selector, Usage::INDEX);
        }
    }

    fn step(&mut self, step: &Step) {
        let plain = Usage::empty();
        match step {
            Step::Alu(alu) => self.alu(alu),
            Step::Move(moves) => {
                moves.iter().rev().for_each(|&(from, to)| self.add(from, self.of(to)))
            }
            Step::Hash { sources, .. } => {
                sources.iter().for_each(|&(slot, _)| self.need(slot, Usage::HANDLE))
            }
            &Step::Shuffle { source, lane, result, .. } => {
                self.add(source, self.of(result));
                self.need(lane, Usage::INDEX);
            }
            Step::Fold(fold) => {
                let is_float = fold.op.info().output.base == BaseType::Float;
                self.add(
                    fold.source,
                    self.of(fold.result) | if is_float { Usage::FLOAT } else { plain },
                );
            }
            Step::Address { place, .. } => self.place(place),
            Step::Texel { position, .. } => {
                position.iter().for_each(|&slot| self.need(slot, Usage::INDEX))
            }
            Step::Load(access) => {
                self.place(&access.place);
                for part in &access.parts {
                    let usage = self.of(part.slot);
                    if let Some(known) =
                        cell(access, part).map(|key| self.of_cell.entry(key).or_default())
                    {
                        self.has_changed |= !known.contains(usage);
                        *known |= usage;
                    }
                }
            }
            Step::Store(access) => {
                self.place(&access.place);
                for part in &access.parts {
                    let later = cell(access, part).and_then(|key| self.of_cell.get(&key));
                    self.need(part.slot, later.copied().unwrap_or_default());
                }
            }
            Step::Atomic { access, operand, comparand, .. } => {
                self.place(&access.place);
                let usage = access.parts[0].hint.usage | self.of(access.parts[0].slot);
                [*operand, *comparand].into_iter().for_each(|slot| self.need(slot, usage));
            }
            Step::Sample(it) => {
                let kind = if it.filter == Filter::Fetch { Usage::INDEX } else { Usage::FLOAT };
                let position = it.coordinates.into_iter().chain([it.level]).chain(it.reference);
                position.for_each(|slot| self.need(slot, kind));
                let integers = it.offset.into_iter().chain([it.texture, it.sampler, it.layer]);
                integers.for_each(|slot| self.need(slot, Usage::INDEX));
            }
            Step::Signal(signal) => {
                signal.arguments.iter().for_each(|&(slot, _)| self.need(slot, plain))
            }
            &Step::If { condition, .. } | &Step::Discard { condition, .. } => {
                self.need(condition, Usage::CONDITION)
            }
            _ => {}
        }
    }

    fn alu(&mut self, alu: &Alu) {
        use AluOp::*;
        let (result, info) = (self.of(alu.result), alu.op.info());
        if result.is_empty() {
            return;
        }
        let mut steering = result & (Usage::NEEDED | Usage::INDEX | Usage::CONDITION);
        let is_small = |slot| self.constants.get(slot).is_some_and(|&value| value <= SMALL_MASK);
        let is_bounded = matches!(alu.op, Iand | Umod | Umin)
            && alu.bits > 1
            && alu.sources.iter().any(is_small);
        if is_bounded || matches!(alu.op, Ubfe | UbitfieldExtract | ExtractU8 | BitCount) {
            steering -= Usage::INDEX;
        }
        if info.output.base == BaseType::Bool {
            let known = alu.sources.iter().filter_map(|source| self.constants.get(source));
            steering =
                known.fold(steering, |usage, &constant| usage | Usage::compared_with(constant));
        }
        let holds_halves = result.intersects(Usage::FLOAT | Usage::HALVES);
        let integer = match alu.op {
            Bcsel | B32csel | Pack642x32 | Pack642x32Split | Unpack642x32 | Unpack642x32SplitX
            | Unpack642x32SplitY => result,
            Iadd | Iand | Ior => steering | result & Usage::HANDLE,
            Unpack322x16 | Unpack322x16SplitX | Unpack322x16SplitY | U2u16 | Ushr | ExtractU16
                if holds_halves && alu.bits > 8 =>
            {
                steering | Usage::HALVES
            }
            _ if info.name.starts_with("unpack_half") => steering | Usage::HALVES,
            _ if result.contains(Usage::HANDLE) => steering | Usage::INDEX,
            _ => steering,
        };
        let types = info
            .inputs
            .iter()
            .flat_map(|it| std::iter::repeat_n(it.ty.base, it.size.max(1).into()));
        for (&source, base) in alu.sources.iter().zip(types) {
            let usage = match base {
                BaseType::Float => steering | Usage::FLOAT,
                BaseType::Bool => steering | Usage::BOOL | Usage::CONDITION,
                _ => integer,
            };
            self.add(source, usage);
        }
    }
}
