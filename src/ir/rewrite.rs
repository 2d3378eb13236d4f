//! Walks that rewrite one instruction at a time.

use std::ops::{BitOr, BitOrAssign};

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Builder, Function, Inst, InstKind, Shape, Src, Value};
use crate::ops::{AluFlags, AluOp, IntrinsicOp};

/// Whether a pass changed anything.
#[must_use]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Unchanged,
    Changed,
}

impl Progress {
    pub fn is_changed(self) -> bool {
        self == Self::Changed
    }
}

impl From<bool> for Progress {
    fn from(changed: bool) -> Self {
        if changed { Self::Changed } else { Self::Unchanged }
    }
}

impl BitOr for Progress {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::from(self.is_changed() || other.is_changed())
    }
}

impl BitOrAssign for Progress {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// Runs every step, and tells whether any changed something.
impl FromIterator<Self> for Progress {
    fn from_iter<I: IntoIterator<Item = Self>>(steps: I) -> Self {
        steps.into_iter().fold(Self::Unchanged, Self::bitor)
    }
}

/// What a callback did with an instruction, or wants done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    /// Nothing was built or changed.
    Keep,
    /// The callback changed the function itself.
    Changed,
    /// Uses of the result get this value. The instruction goes, unless the new code uses it.
    Replace(Value),
    Remove,
}

impl From<Option<Value>> for Rewrite {
    fn from(replacement: Option<Value>) -> Self {
        replacement.map_or(Self::Keep, Self::Replace)
    }
}

/// A copy of an ALU instruction, which can be read while the function is edited.
#[derive(Clone, Debug)]
pub struct AluInst {
    pub inst: Inst,
    pub op: AluOp,
    pub flags: AluFlags,
    pub shape: Shape,
    srcs: SmallVec<[Src; 4]>,
}

impl AluInst {
    pub fn srcs(&self) -> &[Src] {
        &self.srcs
    }
}

impl Function {
    pub fn alu_inst(&self, inst: Inst) -> Option<AluInst> {
        let (alu, shape) = (self.as_alu(inst)?, self.shape(inst));
        let srcs = SmallVec::from_slice(self.srcs(inst));
        Some(AluInst { inst, op: alu.op, flags: alu.flags, shape, srcs })
    }

    /// Calls `rewrite` on each instruction that `pick` accepts, in order, with a builder just
    /// before it. New instructions are not visited.
    pub fn rewrite(
        &mut self,
        pick: impl Fn(InstKind) -> bool,
        rewrite: impl FnMut(&mut Builder, Inst) -> Rewrite,
    ) -> Progress {
        self.rewrite_each(self.collect_insts(|inst| pick(self.kind(inst))), rewrite)
    }

    /// Like [`Self::rewrite`], for instructions that have been picked already.
    pub fn rewrite_each(
        &mut self,
        picked: Vec<Inst>,
        mut rewrite: impl FnMut(&mut Builder, Inst) -> Rewrite,
    ) -> Progress {
        let mut progress = Progress::Unchanged;
        for inst in picked {
            if self.is_placed(inst) {
                let first_new = self.inst_capacity();
                let outcome = rewrite(&mut self.builder_for(inst), inst);
                progress |= self.apply(inst, outcome, first_new);
            }
        }
        progress
    }

    fn apply(&mut self, inst: Inst, outcome: Rewrite, first_new: usize) -> Progress {
        match outcome {
            Rewrite::Keep => return Progress::Unchanged,
            Rewrite::Changed => {}
            Rewrite::Replace(value) => {
                self.replace_uses_if(inst, value, |_, each| each.user.index() < first_new);
                if !self.is_used(inst) {
                    self.remove(inst);
                }
            }
            Rewrite::Remove => self.remove(inst),
        }
        Progress::Changed
    }

    /// Replaces each ALU instruction for which `rewrite` returns a value.
    pub fn rewrite_alu(
        &mut self,
        mut rewrite: impl FnMut(&mut Builder, &AluInst) -> Option<Value>,
    ) -> Progress {
        self.rewrite(
            |kind| matches!(kind, InstKind::Alu(_)),
            |b, inst| b.func.alu_inst(inst).and_then(|alu| rewrite(b, &alu)).into(),
        )
    }

    pub fn rewrite_intrinsics(
        &mut self,
        mut rewrite: impl FnMut(&mut Builder, Inst, IntrinsicOp) -> Rewrite,
    ) -> Progress {
        self.rewrite(
            |kind| matches!(kind, InstKind::Intrinsic(_)),
            |b, inst| b.func.as_intrinsic(inst).map_or(Rewrite::Keep, |op| rewrite(b, inst, op)),
        )
    }
}
