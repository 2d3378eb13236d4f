//! What may run for invocations that would not have run it.

use crate::ir::{ArrayIndex, DerefKind, Function, Inst, InstKind, Types};
use crate::ops::{Access, AluOp, Effect, IndexKind, IntrinsicOp, Modes, Place, idx};

/// Memory that is there in full whenever a shader declares it.
const RESIDENT: Modes = Modes::READ_ONLY.difference(Modes::UBO);

/// Why an instruction has to stay under its conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    Effect,
    Convergent,
    Changing,
    Fault,
}

impl Hazard {
    /// A caption for the instruction.
    pub fn caption(self) -> &'static str {
        match self {
            Self::Effect => "this has a side effect",
            Self::Convergent => "this depends on which invocations run it",
            Self::Changing => "this reads something that can change",
            Self::Fault => "this may fault where the condition does not hold",
        }
    }
}

/// Whether the instruction may run anywhere that its sources are, and gives the same result.
pub fn can_speculate(func: &Function, types: &Types, inst: Inst) -> bool {
    hazard(func, types, inst).is_none()
}

pub fn hazard(func: &Function, types: &Types, inst: Inst) -> Option<Hazard> {
    if !func.is_removable(inst) {
        return Some(Hazard::Effect);
    } else if func.is_convergent(inst) {
        return Some(Hazard::Convergent);
    } else if !func.is_pure(inst) {
        return Some(Hazard::Changing);
    }
    let may_fault = match func.kind(inst) {
        InstKind::Intrinsic(op) => may_fault(func, types, inst, op),
        kind => kind == InstKind::Tex,
    };
    may_fault.then_some(Hazard::Fault)
}

/// Whether hardware takes several instructions or cycles for it.
pub fn is_expensive(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, Fdiv | Fmod | Frem | Idiv | Udiv | Irem | Imod | Umod)
        || matches!(op, Frcp | Frsq | Fsqrt | Fexp2 | Flog2 | Fpow | Fsin | Fcos)
}

fn may_fault(func: &Function, types: &Types, inst: Inst, op: IntrinsicOp) -> bool {
    use IntrinsicOp::*;
    if func.index(inst, idx::ACCESS).contains(Access::SPECULATABLE) {
        return false;
    }
    match op.info().effect {
        Effect::Load(Place::Deref) => !is_resident(func, types, func.src(inst, 0)),
        Effect::Load(Place::Fixed(modes)) if op.info().has_index(IndexKind::Base) => {
            !RESIDENT.contains(modes) || !is_in_range(func, inst, op)
        }
        Effect::None => match op {
            // A binding's first descriptor is there, even if no buffer is bound to it.
            LoadVulkanDescriptor => {
                let index = func.src(inst, 0);
                func.as_intrinsic(index) != Some(VulkanResourceIndex)
                    || func.const_scalar(func.src(index, 0)) != Some(0)
            }
            VulkanResourceIndex
            | VulkanResourceReindex
            | ConvertAluTypes
            | InverseBallot
            | BallotBitfieldExtract
            | BallotBitCountReduce
            | BallotBitCountInclusive
            | BallotBitCountExclusive
            | BallotFindLsb
            | BallotFindMsb
            | IsSparseTexelsResident
            | SparseResidencyCodeAnd
            | MbcntAmd
            | BytePermuteAmd => false,
            _ => !func.srcs(inst).is_empty(),
        },
        _ => true,
    }
}

/// Whether the path stays within a variable whose memory is always there.
fn is_resident(func: &Function, types: &Types, mut step: Inst) -> bool {
    loop {
        let Some(deref) = func.as_deref(step) else { return false };
        let Some(parent) = func.deref_parent(step) else {
            return matches!(deref.kind, DerefKind::Var(_)) && RESIDENT.contains(deref.modes);
        };
        let length = func.as_deref(parent).and_then(|parent| types.length(parent.ty));
        match (deref.kind, func.array_index(step), length) {
            (DerefKind::Member(_), ..) => step = parent,
            (DerefKind::Array { .. }, Some(ArrayIndex::Constant(index)), Some(length))
                if (0..length.into()).contains(&index) =>
            {
                step = parent;
            }
            _ => return false,
        }
    }
}

/// Whether a lowered load's offset and vertex are constant, and within what it declares.
fn is_in_range(func: &Function, inst: Inst, op: IntrinsicOp) -> bool {
    let constant = |position: Option<usize>| func.const_scalar(func.src(inst, position?));
    let Some(offset) = constant(op.info().offset_src) else { return false };
    let vertex = op.info().src_named("vertex");
    let size = match op {
        IntrinsicOp::LoadPushConstant | IntrinsicOp::LoadConstant => {
            u64::from(func.components(inst)) * u64::from(func.bits(inst) / 8)
        }
        _ => 1,
    };
    let range: u32 = func.index(inst, idx::RANGE);
    (vertex.is_none() || constant(vertex).is_some())
        && (offset == 0 || offset.saturating_add(size) <= range.into())
}
