//! Lanes that are helpers, demoted or terminated.
//!
//! A shader with derivatives runs in whole quads from start to end, and narrows `exec` to the real
//! lanes around each operation that has an effect.

use super::Selector;
use super::boolean::{AND, AND_NOT, AND_SAVE_EXEC, NOT, WHOLE_QUADS};
use crate::amd::isa::op;
use crate::amd::mir::{BlockId, Inst, Operand, Reg};
use crate::diag::Span;
use crate::ir::Src;
use crate::ops::IntrinsicOp;

#[derive(Default)]
pub(super) struct Lanes {
    /// The lanes that are not helpers, if `exec` can have others.
    real: Option<Reg>,
    /// The lanes that have not been terminated, if a loop's end has to know.
    surviving: Option<Reg>,
    /// Where a wave ends once no lane is left.
    killed_block: Option<BlockId>,
}

impl Selector<'_> {
    pub(super) fn start_lanes(&mut self) {
        let (func, exec) = (self.func, Operand::from(self.exec()));
        let needs_quads = self.stage.needs_whole_quads(self);
        let demotes = || {
            let mut ops = func.all_insts().filter_map(|inst| func.as_intrinsic(inst));
            ops.any(|op| matches!(op, IntrinsicOp::Demote | IntrinsicOp::DemoteIf))
        };
        if needs_quads || self.globals.stage == crate::ops::Stage::Fragment && demotes() {
            let real = self.mutable_mask();
            self.emit(Inst::copy(real, exec));
            self.lanes.real = Some(real);
        }
        if needs_quads {
            self.emit(Inst::new(self.for_masks(WHOLE_QUADS), &[self.exec()], &[exec]));
            self.flow.exec_copy = None;
        }
        if self.flow.terminates_in_loop(func) {
            let surviving = self.mutable_mask();
            self.emit(Inst::copy(surviving, Operand::ONES));
            self.lanes.surviving = Some(surviving);
        }
    }

    pub(super) fn killed_block(&mut self) -> BlockId {
        let id = self.lanes.killed_block.unwrap_or_else(|| self.create_block());
        *self.lanes.killed_block.insert(id)
    }

    pub(super) fn finish_lanes(&mut self) {
        let Some(id) = self.lanes.killed_block else { return };
        self.span = Span::NONE;
        self.start_block(id);
        self.set_exec(Operand::ZERO);
        let stage = self.stage;
        stage.all_lanes_killed(self);
        self.close_scope(0);
    }

    /// Emits code for the active lanes that are not helpers, of which there may be none.
    pub fn without_helpers<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> T {
        let Some(real) = self.lanes.real.take() else { return code(self) };
        let saved = self.op(self.for_masks(AND_SAVE_EXEC), &[real.into()]);
        self.flow.exec_copy = None;
        let result = code(self);
        self.set_exec(saved);
        self.lanes.real = Some(real);
        result
    }

    /// Deactivates the helpers for good, as before the exports. Only outside all control flow.
    pub fn drop_helpers(&mut self) {
        if let Some(real) = self.lanes.real.take() {
            self.update_exec(AND, self.exec().into(), real.into());
        }
    }

    pub(super) fn has_helpers(&self) -> bool {
        self.lanes.real.is_some()
    }

    /// The mask of the lanes that are helpers now.
    pub fn helper_lanes(&mut self) -> Operand {
        self.lanes.real.map_or(Operand::ZERO, |real| self.op(self.for_masks(NOT), &[real.into()]))
    }

    /// Demotes or terminates the active lanes in which `condition` holds, or else all of them.
    pub(super) fn kill(&mut self, condition: Option<Src>, terminates: bool) {
        let exec = Operand::from(self.exec());
        if self.lanes.real.is_some() || self.lanes.surviving.is_some() {
            let lanes = condition.map_or(exec, |it| self.active_lanes(self.word(it)));
            self.retire_lanes(lanes, terminates);
        }
        if terminates {
            match condition {
                Some(condition) => self.narrow_exec(condition, true),
                None => self.set_exec(Operand::ZERO),
            }
            self.skip_if_empty();
        }
    }

    /// Takes `lanes` out of the masks that outlast `exec`, and ends the wave if only helpers remain.
    pub(super) fn retire_lanes(&mut self, lanes: Operand, terminates: bool) {
        let surviving = self.lanes.surviving.filter(|_| terminates);
        for mask in surviving.into_iter().chain(self.lanes.real) {
            self.emit(Inst::new(self.for_masks(AND_NOT), &[mask], &[mask.into(), lanes]));
        }
        if self.lanes.real.is_some() {
            let killed = self.killed_block();
            self.leave_if(op::s_cbranch_scc0, killed);
        }
    }

    /// Activates the lanes of `saved` that were not terminated.
    pub(super) fn restore_survivors(&mut self, saved: Operand) {
        let surviving = self.lanes.surviving.expect("a mask for loops that terminate lanes");
        self.update_exec(AND, saved, surviving.into());
    }
}
