//! What has been edited lately, so that a pass that runs again looks only there.

use super::{Block, Function, Inst, InstKind, Node};

/// A point in a function's history. The default is before all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u32);

impl Function {
    /// Returns a moment that is after every edit so far, and before any to come.
    pub fn tick(&mut self) -> Moment {
        self.now.0 += 1;
        self.now
    }

    /// Says what [`Self::is_edited`] compares with. At first, everything counts as edited.
    pub fn see_edits_since(&mut self, moment: Moment) {
        self.horizon = moment;
    }

    /// Whether, since the running pass last ran, the instruction is new, has changed or moved,
    /// or is an ALU instruction that lost a use.
    pub fn is_edited(&self, inst: Inst) -> bool {
        self.insts[inst].edited >= self.horizon
    }

    /// Whether, since the running pass last ran, code or control flow changed in an if or a loop.
    pub fn is_node_edited(&self, node: Node) -> bool {
        self.blocks_in_node(node)
            .any(|block| self.runs[self.blocks[block].run].edited >= self.horizon)
    }

    pub(super) fn stamp_block(&mut self, block: Block) {
        self.runs[self.blocks[block].run].edited = self.now;
    }

    #[inline]
    pub(super) fn stamp(&mut self, inst: Inst) {
        let data = &mut self.insts[inst];
        data.edited = self.now;
        match (data.run.expand(), &data.kind) {
            (Some(run), _) => self.runs[run].edited = self.now,
            (None, &InstKind::Condition(node)) => self.stamp_block(self.block_before(node)),
            (None, _) => {}
        }
    }
}
