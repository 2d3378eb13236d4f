//! Inserts instructions wherever a state that flows forward along the wave's paths calls for them.

use crate::amd::isa::Form;
use crate::amd::mir::{Inst, Program};

/// What is outstanding at a point in the code.
pub(super) trait State: Clone {
    /// Adds what `other` has outstanding, and tells whether any of it is new.
    fn join(&mut self, other: &Self) -> bool;

    /// Whether [`Self::step`] may have anything to do for an issue that starts with `inst`.
    fn concerns(&self, inst: &Inst) -> bool;

    /// Adds to `before` what must precede one instruction or a dual pair, and moves past both.
    fn step(&mut self, issue: &[Inst], before: &mut Vec<Inst>);
}

pub(super) fn insert_by_state<S: State>(program: &mut Program, start: S) {
    let count = program.blocks.len();
    let (mut entries, mut is_stale) = (vec![start; count], vec![true; count]);
    let mut insertions = vec![Vec::new(); count];
    let (mut next, mut before) = (0, Vec::new());
    while let Some(id) = (next..count).find(|&id| is_stale[id]) {
        let (block, new, mut state) =
            (&program.blocks[id], &mut insertions[id], entries[id].clone());
        new.clear();
        let mut at = 0;
        for issue in
            block.insts.chunk_by(|first, _| matches!(first.modifiers.form, Form::DualFirst))
        {
            if state.concerns(&issue[0]) {
                state.step(issue, &mut before);
                before.drain(..).for_each(|inst| new.push((at, inst.at(issue[0].span))));
            }
            at += issue.len();
        }
        (is_stale[id], next) = (false, id);
        for successor in block.exit.successors() {
            if entries[successor].join(&state) {
                (is_stale[successor], next) = (true, next.min(successor));
            }
        }
    }
    program.blocks.iter_mut().zip(&mut insertions).for_each(|(block, new)| block.insert_all(new));
}
