//! Simplifies casts and pointer arithmetic, so that more accesses have a plain path, and removes
//! unused derefs.

use smallvec::SmallVec;

use super::derefs::{deref_of, remove_access, remove_if_unused};
use crate::ir::{
    ArrayIndex, Changes, Deref, DerefKind, Function, Globals, Inst, InstKind, MAX_NESTING,
    Progress, Shape, Src, Type, TypeKind, Types, Use,
};
use crate::ops::{BaseType, IntrinsicOp, Modes, WriteMask, idx};
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::function("opt-deref", "Simplifies casts and pointer arithmetic", run)
    .differences("Rules that need a stride or an offset apply only where the text gives it.")
    .depends_on(&[Changes::DEREF]);

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    let types = &globals.types;
    let (mut simplified, mut removed) = (0, 0);
    let mut block = Some(func.entry_block());
    while let Some(current) = block {
        let mut next = func.first_inst(current);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            let changed = match func.kind(inst) {
                InstKind::Deref(_) if !func.is_used(inst) => {
                    remove_if_unused(func, inst);
                    removed += 1;
                    false
                }
                InstKind::Deref(Deref { kind: DerefKind::Var(_), .. }) => false,
                InstKind::Deref(_) => narrow_modes(func, inst) | simplify(func, types, inst),
                InstKind::Intrinsic(IntrinsicOp::DerefModeIs) => fold_mode_test(func, inst),
                InstKind::Intrinsic(IntrinsicOp::LoadDeref | IntrinsicOp::StoreDeref) => {
                    remove_undefined_access(func, inst) || bypass_vector_cast(func, types, inst)
                }
                _ => false,
            };
            simplified += usize::from(changed);
        }
        block = func.next_block(current);
    }
    cx.count("derefs simplified", simplified);
    cx.count("unused derefs removed", removed);
    (simplified + removed > 0).into()
}

fn set_deref(func: &mut Function, inst: Inst, deref: Deref) {
    func.set_kind(inst, InstKind::Deref(deref));
}

/// A cast can make a pointer generic, but what it points to stays where it is.
fn narrow_modes(func: &mut Function, inst: Inst) -> bool {
    let (deref, Some(parent)) = (deref_of(func, inst), func.as_deref(func.src(inst, 0))) else {
        return false;
    };
    let is_cast = matches!(deref.kind, DerefKind::Cast { .. });
    // A parameter is cast to `function_temp` even if it points to a global.
    let is_temporary = Modes::TEMP.contains(deref.modes | parent.modes);
    let modes = if is_cast && !is_temporary { deref.modes & parent.modes } else { parent.modes };
    let narrows = !modes.is_empty() && modes != deref.modes;
    if narrows {
        set_deref(func, inst, Deref { modes, ..deref });
    }
    narrows
}

fn simplify(func: &mut Function, types: &Types, inst: Inst) -> bool {
    match deref_of(func, inst).kind {
        DerefKind::Cast { .. } => {
            drop_implied_alignment(func, inst)
                | skip_inner_cast(func, inst)
                | give_address_to_arithmetic(func, inst)
                | (bypass_cast(func, types, inst) || unwrap_struct(func, types, inst))
        }
        DerefKind::PtrAsArray { .. } => fold_pointer_arithmetic(func, inst),
        _ => false,
    }
}

#[derive(Clone, Copy)]
struct Cast {
    stride: u32,
    /// The multiple, or 0, and the offset.
    align: (u32, u32),
}

fn as_cast(func: &Function, inst: Inst) -> Option<Cast> {
    let DerefKind::Cast { ptr_stride, align_mul, align_offset } = func.as_deref(inst)?.kind else {
        return None;
    };
    Some(Cast { stride: ptr_stride, align: (align_mul, align_offset) })
}

fn set_alignment(func: &mut Function, inst: Inst, stride: u32, align: (u32, u32)) {
    let kind = DerefKind::Cast { ptr_stride: stride, align_mul: align.0, align_offset: align.1 };
    set_deref(func, inst, Deref { kind, ..deref_of(func, inst) });
}

/// Drops an alignment that follows from that of the cast under it.
fn drop_implied_alignment(func: &mut Function, inst: Inst) -> bool {
    let (Some(outer), Some(inner)) = (as_cast(func, inst), as_cast(func, func.src(inst, 0))) else {
        return false;
    };
    let (multiple, offset) = outer.align;
    let is_implied =
        multiple != 0 && inner.align.0 >= multiple && inner.align.1 % multiple == offset;
    if is_implied {
        set_alignment(func, inst, outer.stride, (0, 0));
    }
    is_implied
}

/// Makes a cast of a cast start from the inner one's source, and keeps the alignment.
fn skip_inner_cast(func: &mut Function, inst: Inst) -> bool {
    let source = func.src(inst, 0);
    let (Some(outer), Some(inner)) = (as_cast(func, inst), as_cast(func, source)) else {
        return false;
    };
    let origin = func.src(source, 0);
    // An address means something else in another mode.
    let keeps_meaning = deref_of(func, inst).modes == deref_of(func, source).modes
        || func.as_deref(origin).is_some();
    if !keeps_meaning || func.shape(source) != func.shape(inst) {
        return false;
    }
    if outer.align.0 == 0 {
        set_alignment(func, inst, outer.stride, inner.align);
    }
    func.set_src(inst, 0, origin.into());
    remove_if_unused(func, source);
    true
}

/// ALU instructions that read a global pointer can read the address that it was made from.
fn give_address_to_arithmetic(func: &mut Function, inst: Inst) -> bool {
    let address = func.src(inst, 0);
    let is_alu = |func: &Function, each: Use| func.as_alu(each.user).is_some();
    let applies = deref_of(func, inst).modes == Modes::GLOBAL
        && func.as_deref(address).is_none()
        && func.shape(address) == func.shape(inst)
        && func.uses(inst).any(|each| is_alu(func, each));
    if applies {
        func.replace_uses_if(inst, address, is_alu);
    }
    applies
}

/// Whether a `sampler2D` is cast to the `texture2D` or the `sampler` in it, or an array of them.
fn is_half_of_sampler(types: &Types, from: Type, to: Type) -> bool {
    match (types.kind(from), types.kind(to)) {
        (TypeKind::Opaque, TypeKind::Opaque) => {
            let (from, to) = (types.base_name(from), types.base_name(to));
            let texture = from.replacen("sampler", "texture", 1);
            from.contains("sampler")
                && (to == "sampler" || to == texture.trim_end_matches("Shadow"))
        }
        _ => false,
    }
}

/// The stride with which pointer arithmetic steps from `deref`, if the text gives it.
fn stride_of(func: &Function, types: &Types, mut deref: Inst) -> Option<u32> {
    loop {
        match deref_of(func, deref).kind {
            DerefKind::Cast { ptr_stride, .. } => return Some(ptr_stride),
            DerefKind::Array { .. } => {
                let array = deref_of(func, func.src(deref, 0)).ty;
                return types.explicit_stride(array).filter(|_| types.is_array(array));
            }
            DerefKind::PtrAsArray { .. } => deref = func.src(deref, 0),
            _ => return None,
        }
    }
}

/// Gives the uses of a cast that changes nothing to its source.
fn bypass_cast(func: &mut Function, types: &Types, inst: Inst) -> bool {
    let (deref, source) = (deref_of(func, inst), func.src(inst, 0));
    let (Some(cast), Some(parent)) = (as_cast(func, inst), func.as_deref(source)) else {
        return false;
    };
    let is_idle = (parent.ty == deref.ty || is_half_of_sampler(types, parent.ty, deref.ty))
        && parent.modes == deref.modes
        && func.shape(source) == func.shape(inst)
        && cast.align.0 == 0;
    let is_arithmetic = |func: &Function, each: Use| {
        func.as_deref(each.user).is_some_and(|it| matches!(it.kind, DerefKind::PtrAsArray { .. }))
    };
    let needs_stride = is_idle
        && func.uses(inst).any(|each| is_arithmetic(func, each))
        && stride_of(func, types, source) != Some(cast.stride);
    let is_freed = |func: &Function, each| !needs_stride || !is_arithmetic(func, each);
    if !is_idle || !func.uses(inst).any(|each| is_freed(func, each)) {
        return false;
    }
    func.replace_uses_if(inst, source, is_freed);
    remove_if_unused(func, inst);
    true
}

/// Turns the cast of a struct to the type of its first member into that member.
fn unwrap_struct(func: &mut Function, types: &Types, inst: Inst) -> bool {
    let (deref, source) = (deref_of(func, inst), func.src(inst, 0));
    let (Some(cast), Some(parent)) = (as_cast(func, inst), func.as_deref(source)) else {
        return false;
    };
    let first = types.members(parent.ty).first().filter(|_| types.is_declared(parent.ty));
    let is_member = first.is_some_and(|it| it.ty == deref.ty && it.layout.offset.unwrap_or(0) == 0)
        && (cast.stride, cast.align.0) == (0, 0)
        && parent.modes == deref.modes
        && func.shape(source) == func.shape(inst)
        && !has_arithmetic(func, inst);
    if is_member {
        set_deref(func, inst, Deref { kind: DerefKind::Member(0), ..deref });
    }
    is_member
}

fn has_arithmetic(func: &Function, deref: Inst) -> bool {
    let mut users = func.users(deref).filter_map(|user| func.as_deref(user));
    users.any(|user| matches!(user.kind, DerefKind::PtrAsArray { .. }))
}

/// `(&p)[0]` is `p`, and `(&a[i])[j]` is `a[i + j]`.
fn fold_pointer_arithmetic(func: &mut Function, inst: Inst) -> bool {
    let source = func.src(inst, 0);
    let (outer, inner) = match (func.array_index(inst), func.array_index(source)) {
        (Some(ArrayIndex::Constant(0)), _) => {
            func.replace(inst, source);
            return true;
        }
        (Some(outer), Some(inner)) => (outer, inner),
        _ => return false,
    };
    let kind = match deref_of(func, source).kind {
        DerefKind::Array { .. } => DerefKind::Array { in_bounds: false },
        _ => DerefKind::PtrAsArray { in_bounds: false },
    };
    let (deref, shape) = (Deref { kind, ..deref_of(func, inst) }, func.shape(inst));
    let array = func.src(source, 0);
    let mut b = func.builder_for(inst);
    let sum = match (outer, inner) {
        (ArrayIndex::Constant(a), ArrayIndex::Constant(c)) => {
            ArrayIndex::Constant(a.wrapping_add(c))
        }
        _ => {
            let [outer, inner] = [outer, inner].map(|index| match index {
                ArrayIndex::Constant(index) => b.int(shape.bits, index),
                ArrayIndex::Value(index) => b.resize(index, BaseType::Int, shape.bits),
            });
            b.iadd(inner, outer).into()
        }
    };
    let element = b.deref(deref, shape, Some(array), Some(sum));
    func.replace(inst, element);
    remove_if_unused(func, source);
    true
}

fn fold_mode_test(func: &mut Function, inst: Inst) -> bool {
    let Some(deref) = func.as_deref(func.src(inst, 0)) else { return false };
    let asked = func.index(inst, idx::MEMORY_MODES);
    let is_known = asked.contains(deref.modes) || !asked.intersects(deref.modes);
    if is_known {
        func.turn_into_const(inst, &[if asked.contains(deref.modes) { u64::MAX } else { 0 }]);
    }
    is_known
}

/// An undefined pointer may as well point to memory that nothing else uses.
fn remove_undefined_access(func: &mut Function, inst: Inst) -> bool {
    let source =
        |&deref: &Inst| func.as_deref(deref).and(func.srcs(deref).first()).map(|it| it.value);
    let origin = std::iter::successors(Some(func.src(inst, 0)), source).take(MAX_NESTING).last();
    if !origin.is_some_and(|origin| func.is_undef(origin)) || func.is_volatile(inst) {
        return false;
    }
    if func.has_result(inst) {
        let shape = func.shape(inst);
        let undefined = func.builder_for(inst).undef(shape);
        func.replace_uses(inst, undefined);
    }
    remove_access(func, inst);
    true
}

/// Accesses a vector itself, where it is cast to one of another length or base type, as OpenCL
/// compilers do to treat three components as four.
fn bypass_vector_cast(func: &mut Function, types: &Types, inst: Inst) -> bool {
    let cast = func.src(inst, 0);
    if as_cast(func, cast).is_none_or(|cast| cast.align.0 != 0) {
        return false;
    }
    let vector = func.src(cast, 0);
    let Some(parent) = func.as_deref(vector) else { return false };
    let is_packed = |ty| types.explicit_stride(ty).is_none();
    let is_column =
        func.deref_parent(vector).is_some_and(|it| types.is_row_major(deref_of(func, it).ty));
    let stored = func.stored_value(inst);
    let shape = func.shape(stored.unwrap_or(inst));
    let mask = if stored.is_some() { func.write_mask(inst) } else { func.components_read(inst) };
    let fits =
        |actual: &Shape| actual.bits == shape.bits && actual.bits > 1 && mask & !actual.mask() == 0;
    let Some(actual) = types.shape(parent.ty).filter(fits) else { return false };
    let deref = deref_of(func, cast);
    if is_column || !is_packed(parent.ty) || !is_packed(deref.ty) || parent.modes != deref.modes {
        return false;
    }
    let resize = |func: &mut Function, value: Inst, components: u8| {
        let last = func.components(value) - 1;
        let scalars: SmallVec<[Src; 4]> =
            (0..components).map(|at| value.component(at.min(last))).collect();
        func.builder_for(inst).vec(&scalars)
    };
    func.set_src(inst, 0, vector.into());
    match stored {
        _ if actual == shape => {}
        Some(value) => {
            let value = resize(func, value, actual.components);
            func.set_src(inst, 1, value.into());
            func.set_index(inst, idx::WRITE_MASK, WriteMask(mask));
        }
        None => {
            let load = func.duplicate(inst, func.before(inst));
            func.set_shape(load, actual);
            let value = resize(func, load, shape.components);
            func.replace(inst, value);
        }
    }
    remove_if_unused(func, cast);
    true
}
