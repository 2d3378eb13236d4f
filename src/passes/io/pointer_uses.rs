//! Which derefs can become addresses, judged by the instructions that use them.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashSet;

use super::derefs::{Lowered, is_deref_in};
use crate::diag::{Diagnostic, Span};
use crate::ir::{DerefKind, Function, Globals, Inst, InstKind, Shader, Type, TypeKind, Use, Var};
use crate::ops::{Effect, IntrinsicOp, Modes, Place};

/// What an instruction needs of a deref.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// It is a later step of the path.
    Step,
    /// It reads or writes there, and has a form that takes an address.
    Access,
    /// It passes the pointer on.
    Pointer,
    /// It has no form that takes an address.
    Deref,
}

pub(super) fn need(func: &Function, Use { user, position }: Use) -> Need {
    use IntrinsicOp as Op;
    let modes = || func.as_deref(func.src(user, position)).map_or(Modes::empty(), |it| it.modes);
    match (func.kind(user), position) {
        (InstKind::Deref(deref), 0) if deref.modes == modes() => Need::Step,
        (InstKind::Deref(_), 0) if modes() != Modes::GLOBAL => Need::Deref,
        (InstKind::Deref(_) | InstKind::Alu(_) | InstKind::Phi | InstKind::Call(_), _) => {
            Need::Pointer
        }
        (InstKind::Intrinsic(op), _) => match (op, position) {
            (Op::LoadDeref | Op::StoreDeref, 0) => Need::Access,
            (Op::DerefAtomic | Op::DerefAtomicSwap, 0) if !modes().intersects(Modes::TEMP) => {
                Need::Access
            }
            (Op::DerefBufferArrayLength, 0) if modes() == Modes::SSBO => Need::Access,
            (Op::LaunchMeshWorkgroupsWithPayloadDeref, 1) => Need::Access,
            _ if op.info().value_src == Some(position) => Need::Pointer,
            _ => Need::Deref,
        },
        _ => Need::Deref,
    }
}

/// How a shader uses the memory that is being laid out.
#[derive(Default)]
pub(super) struct Usage {
    pub used: FxHashSet<Var>,
    /// Variables that an instruction needs as variables, and which therefore get no offset.
    pub pinned: FxHashSet<Var>,
    /// Each memory that has accesses by address already, with the first of them.
    pub addressed: Vec<(Modes, Span)>,
}

impl Usage {
    pub fn of(shader: &Shader, modes: Modes) -> Lowered<Self> {
        let mut usage = Self::default();
        let mut escapes = Vec::new();
        for (_, func) in shader.functions.iter() {
            let origins = origins(func);
            for inst in func.all_insts() {
                if is_deref_in(func, inst, modes) {
                    usage.note_deref(func, inst, origins[inst].expand(), &mut escapes)?;
                } else if let Some(op) = func.as_intrinsic(inst)
                    && let Effect::Load(Place::Fixed(memory))
                    | Effect::Store(Place::Fixed(memory))
                    | Effect::Atomic(Place::Fixed(memory)) = op.info().effect
                    && memory.intersects(modes)
                    && op != IntrinsicOp::LoadUniform
                    && usage.addressed.iter().all(|&(each, _)| each != memory)
                {
                    usage.addressed.push((memory, func.span(inst)));
                }
            }
        }
        // A pointer could not say whether it leads to a variable or to an address.
        let globals = &shader.globals;
        let is_mixed = |&(var, _): &(Var, _)| {
            usage.pinned.contains(&var) && !is_opaque(globals, globals.variables[var].ty)
        };
        match escapes.into_iter().find(is_mixed) {
            Some((var, span)) => Err(through_pointer(span)
                .label(globals.variables[var].span, "this must remain a variable")),
            None => Ok(usage),
        }
    }

    fn note_deref(
        &mut self,
        func: &Function,
        deref: Inst,
        root: Option<Var>,
        escapes: &mut Vec<(Var, Span)>,
    ) -> Lowered<()> {
        self.used.extend(root);
        for each in func.uses(deref) {
            let is_copy = func.as_intrinsic(each.user) == Some(IntrinsicOp::CopyDeref);
            match (need(func, each), root) {
                (Need::Pointer, Some(var)) => escapes.push((var, func.span(each.user))),
                (Need::Deref, _) if is_copy => {}
                (Need::Deref, Some(var)) => _ = self.pinned.insert(var),
                (Need::Deref, None) if !is_deref_in(func, deref, Modes::UNIFORM) => {
                    return Err(through_pointer(func.span(each.user)));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn through_pointer(span: Span) -> Diagnostic {
    Diagnostic::error("a variable that cannot have an address is reached through a pointer")
        .at(span)
        .help("run `inline-functions`, `opt-copy-prop` and `opt-deref` first")
}

/// The variable that each deref's path starts at, even if it has casts.
pub(super) fn origins(func: &Function) -> SecondaryMap<Inst, PackedOption<Var>> {
    let mut origins = SecondaryMap::with_capacity(func.inst_capacity());
    for inst in func.all_insts() {
        match func.as_deref(inst).map(|deref| deref.kind) {
            Some(DerefKind::Var(var)) => origins[inst] = var.into(),
            Some(_) => origins[inst] = origins[func.src(inst, 0)],
            None => {}
        }
    }
    origins
}

pub(super) fn is_opaque(globals: &Globals, ty: Type) -> bool {
    globals.types.kind(globals.types.without_arrays(ty)) == TypeKind::Opaque
}
