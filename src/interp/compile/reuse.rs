//! Lets ALU results share a slot when their lives do not overlap.
//!
//! A slot has a word for each lane of each waiting subgroup, so a long shader would otherwise
//! spend its time on fresh memory. A life runs from a slot's first mention to its last, and to the
//! end of any loop that it enters. That is enough because an ALU step writes only active lanes,
//! and comes before every use of its result.

use crate::interp::program::{Access, Place, Program, Slot, Space, Step};

/// The last step of a life that lasts as long as the run.
const FOREVER: u32 = u32::MAX;

pub(super) fn share_slots(program: &mut Program) {
    let ends = life_ends(program);
    let mut renamed: Vec<Option<Slot>> = vec![None; program.slot_count];
    let mut count = 0;
    let mut fresh = || {
        count += 1;
        Slot(count - 1)
    };
    for (slot, _) in &mut program.presets {
        *slot = *renamed[slot.0 as usize].insert(fresh());
    }

    let mut by_end: Vec<u32> = (0..ends.len() as u32).collect();
    by_end.sort_by_key(|&slot| ends[slot as usize]);
    let (mut by_end, mut free) = (by_end.into_iter().peekable(), Vec::new());
    let mut is_result = vec![false; program.slot_count];
    for (step, at) in program.steps.iter_mut().zip(0..) {
        if let Step::Alu(alu) = step
            && let entry @ None = &mut renamed[alu.result.0 as usize]
        {
            (*entry, is_result[alu.result.0 as usize]) = (free.pop(), true);
        }
        each_slot(step, &mut |slot| {
            *slot = *renamed[slot.0 as usize].get_or_insert_with(&mut fresh)
        });
        while let Some(ended) = by_end.next_if(|&slot| ends[slot as usize] <= at) {
            free.extend(renamed[ended as usize].filter(|_| is_result[ended as usize]));
        }
    }
    program.slot_count = count as usize;
}

/// For each slot, the last step that needs it.
fn life_ends(program: &mut Program) -> Vec<u32> {
    let mut starts = vec![FOREVER; program.slot_count];
    let mut ends = vec![0; program.slot_count];
    program.presets.iter().for_each(|(slot, _)| ends[slot.0 as usize] = FOREVER);
    // The first and last steps of the loops around a step, from the outermost.
    let mut loops: Vec<(u32, u32)> = Vec::new();
    for at in 0..program.steps.len() as u32 {
        match program.steps[at as usize] {
            Step::Enter { join }
                if let Step::Continuing { join } = program.steps[join as usize] =>
            {
                loops.push((at, join));
            }
            Step::EndLoop { .. } => _ = loops.pop(),
            _ => {}
        }
        each_slot(&mut program.steps[at as usize], &mut |&mut Slot(slot)| {
            let (start, end) = (&mut starts[slot as usize], &mut ends[slot as usize]);
            *start = at.min(*start);
            let entered = loops.get(loops.partition_point(|&(first, _)| first < *start));
            *end = entered.map_or(at, |&(_, last)| last).max(*end);
        });
    }
    ends
}

/// Visits all that a step reads or writes.
fn each_slot(step: &mut Step, visit: &mut impl FnMut(&mut Slot)) {
    match step {
        Step::Alu(alu) => alu.sources.iter_mut().chain([&mut alu.result]).for_each(visit),
        Step::Move(moves) => moves.iter_mut().flat_map(|(from, to)| [from, to]).for_each(visit),
        Step::Hash { sources, result } => {
            sources.iter_mut().map(|(slot, _)| slot).chain([result]).for_each(visit);
        }
        Step::Shuffle { source, lane, result, .. } => {
            [source, lane, result].into_iter().for_each(visit)
        }
        Step::Fold(fold) => [&mut fold.source, &mut fold.result].into_iter().for_each(visit),
        Step::Address { place, result, .. } => {
            each_slot_of_place(place, visit);
            visit(result);
        }
        Step::Texel { position, result } => position.iter_mut().chain([result]).for_each(visit),
        Step::Load(access) | Step::Store(access) => each_slot_of_access(access, visit),
        Step::Atomic { access, operand, comparand, .. } => {
            each_slot_of_access(access, visit);
            [operand, comparand].into_iter().for_each(visit);
        }
        Step::Sample(it) => [&mut it.texture, &mut it.sampler, &mut it.layer, &mut it.level]
            .into_iter()
            .chain(it.coordinates.iter_mut().chain(&mut it.offset))
            .chain(it.reference.iter_mut().chain(&mut it.results))
            .for_each(visit),
        Step::Signal(signal) => signal.arguments.iter_mut().for_each(|(slot, _)| visit(slot)),
        Step::Trace { values, .. } => values.iter_mut().for_each(visit),
        Step::IsHelper(slot)
        | Step::Discard { condition: slot, .. }
        | Step::If { condition: slot, .. } => visit(slot),
        Step::Forget(_)
        | Step::Barrier(_)
        | Step::Unsupported(_)
        | Step::Else { .. }
        | Step::EndIf
        | Step::Enter { .. }
        | Step::Continuing { .. }
        | Step::EndLoop { .. }
        | Step::Leave { .. }
        | Step::Continue { .. }
        | Step::Halt
        | Step::EndFunction => {}
    }
}

fn each_slot_of_access(access: &mut Access, visit: &mut impl FnMut(&mut Slot)) {
    each_slot_of_place(&mut access.place, visit);
    access.parts.iter_mut().for_each(|part| visit(&mut part.slot));
}

fn each_slot_of_place(place: &mut Place, visit: &mut impl FnMut(&mut Slot)) {
    if let Space::Buffer(slot) | Space::BufferSize(slot) | Space::Image(slot) = &mut place.space {
        visit(slot);
    }
    place.terms.iter_mut().for_each(|term| visit(&mut term.slot));
}
