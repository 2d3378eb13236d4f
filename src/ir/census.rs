//! How many instructions of a few kinds a function has, so that a pass can return at once.

use super::{Changes, Function, Inst, InstKind};
use crate::ops::{AluOp, Effect, IntrinsicOp};

/// A kind of instruction that some pass needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Undef,
    Phi,
    /// `mov` or `vec`.
    Copy,
    /// An integer quotient or remainder.
    Division,
    Call,
    /// Any barrier, scoped or not.
    Fence,
    LoadDeref,
    StoreDeref,
    /// `copy_deref` or `memcpy_deref`.
    CopyDeref,
    Other,
}

pub(super) type Census = [u32; Content::Other as usize + 1];

impl Content {
    #[inline]
    pub(super) fn of(kind: InstKind) -> Self {
        use AluOp::{Idiv, Imod, Irem, Udiv, Umod};
        match kind {
            InstKind::Undef => Self::Undef,
            InstKind::Phi => Self::Phi,
            InstKind::Alu(alu) => match alu.op {
                Udiv | Umod | Idiv | Irem | Imod => Self::Division,
                op if op.is_copy() => Self::Copy,
                _ => Self::Other,
            },
            InstKind::Call(_) => Self::Call,
            InstKind::Intrinsic(IntrinsicOp::LoadDeref) => Self::LoadDeref,
            InstKind::Intrinsic(IntrinsicOp::StoreDeref) => Self::StoreDeref,
            InstKind::Intrinsic(op) => match op.info().effect {
                Effect::Copy => Self::CopyDeref,
                Effect::Fence(_) => Self::Fence,
                _ => Self::Other,
            },
            _ => Self::Other,
        }
    }
}

impl Function {
    /// How many such instructions are in blocks.
    pub fn count(&self, content: Content) -> usize {
        self.census[content as usize] as usize
    }

    /// How many instructions are in blocks.
    pub fn inst_count(&self) -> usize {
        self.census.iter().sum::<u32>() as usize
    }

    pub fn has(&self, content: Content) -> bool {
        self.count(content) > 0
    }

    /// The instructions of one kind, in order. The walk ends at the last.
    pub fn all(&self, content: Content) -> impl Iterator<Item = Inst> + '_ {
        let insts = self.all_insts().filter(move |&inst| self.insts[inst].content == content);
        insts.take(self.count(content))
    }

    /// The instructions that `pick` accepts, in order, for a walk that edits them.
    pub fn collect_insts(&self, pick: impl Fn(Inst) -> bool) -> Vec<Inst> {
        let mut picked = Vec::with_capacity(self.inst_count());
        for block in self.blocks() {
            for inst in self.insts(block) {
                if pick(inst) {
                    picked.push(inst);
                }
            }
        }
        picked
    }

    /// Changes an instruction's kind, and keeps the counts right.
    pub(super) fn replace_kind(&mut self, inst: Inst, kind: InstKind) -> InstKind {
        let data = &mut self.insts[inst];
        let old = std::mem::replace(&mut data.content, Content::of(kind));
        data.class = Changes::of(kind);
        if data.run.is_some() {
            self.census[old as usize] -= 1;
            self.census[data.content as usize] += 1;
        }
        std::mem::replace(&mut data.kind, kind)
    }
}
