//! How derefs are used, and small edits to their chains.

use crate::ir::{ArrayIndex, Builder, Deref, DerefKind, Function, Inst, InstKind, Use, Value};
use crate::ops::IntrinsicOp;

/// What an instruction does with a deref.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Takes an element or a member.
    Step,
    /// Loads it, or copies from it.
    Read,
    /// Stores or copies to it.
    Write,
    /// Anything else, after which the memory may be reached in any way.
    Escape,
}

pub fn role(func: &Function, Use { user, position }: Use) -> Role {
    match (func.kind(user), position) {
        (InstKind::Deref(deref), 0) => match deref.kind {
            DerefKind::Cast { .. } | DerefKind::PtrAsArray { .. } => Role::Escape,
            _ => Role::Step,
        },
        (InstKind::Intrinsic(IntrinsicOp::LoadDeref), 0) => Role::Read,
        (InstKind::Intrinsic(IntrinsicOp::CopyDeref), 1) => Role::Read,
        (InstKind::Intrinsic(IntrinsicOp::StoreDeref | IntrinsicOp::CopyDeref), 0) => Role::Write,
        _ => Role::Escape,
    }
}

/// An instruction through which `deref` escapes.
pub fn escape(func: &Function, deref: Inst) -> Option<Inst> {
    func.uses(deref).find(|&each| role(func, each) == Role::Escape).map(|each| each.user)
}

pub fn is_copy(func: &Function, inst: Inst) -> bool {
    func.as_intrinsic(inst) == Some(IntrinsicOp::CopyDeref)
}

/// The instruction of a value that is known to be a deref.
pub fn deref_of(func: &Function, deref: Value) -> Deref {
    func.as_deref(deref).expect("a deref")
}

/// Removes `deref` if nothing uses it, and then its parents likewise.
pub fn remove_if_unused(func: &mut Function, deref: Value) {
    let mut next = Some(deref);
    while let Some(deref) = next
        && func.as_deref(deref).is_some()
        && func.is_placed(deref)
        && !func.is_used(deref)
    {
        next = func.srcs(deref).first().map(|src| src.value);
        func.remove(deref);
    }
}

/// Removes an unused load, a store or a copy, and the derefs that only it needed.
pub fn remove_access(func: &mut Function, inst: Inst) {
    let (first, second) = (func.src(inst, 0), is_copy(func, inst).then(|| func.src(inst, 1)));
    func.remove(inst);
    std::iter::once(first).chain(second).for_each(|deref| remove_if_unused(func, deref));
}

/// The index of an array deref as it is written, so that a rebuilt deref is printed alike.
pub fn written_index(func: &Function, deref: Inst) -> Option<ArrayIndex> {
    func.srcs(deref).get(1).map(|src| src.value.into()).or_else(|| func.array_index(deref))
}

/// The deref that takes the same step as `step`, but from `parent`.
pub fn repeat_step(b: &mut Builder, parent: Inst, step: Inst) -> Inst {
    if b.func.src(step, 0) == parent {
        return step;
    }
    let deref = Deref { modes: deref_of(b.func, parent).modes, ..deref_of(b.func, step) };
    b.deref(deref, b.func.shape(parent), Some(parent), written_index(b.func, step))
}
