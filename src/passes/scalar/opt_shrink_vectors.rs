//! Drops the components of vectors that nothing needs, or that repeat another.
//!
//! ALU users get new swizzles. Other users get a `mov` back to the old width, in which the
//! components that they ignore are arbitrary.

use smallvec::SmallVec;

use super::demanded::Demanded;
use crate::ir::{
    Alu, Changes, Function, Globals, Inst, InstKind, MAX_COMPONENTS, Progress, Shape, Src, Swizzle,
    Use,
};
use crate::ops::{AluOp, Effect, IntrinsicOp, Modes, Place, Width, idx};
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::function("opt-shrink-vectors", "Drops unused and repeated components", run)
        .differences("It follows components through loops, and through the write masks of stores.")
        .depends_on(&[Changes::ALU, Changes::LOST_USE, Changes::INTRINSIC, Changes::DEREF]);

/// The components that stay, and the new place of each old one.
struct Narrowing {
    kept: Swizzle,
    places: Swizzle,
}

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let mut vectors = func.collect_insts(|inst| func.components(inst) > 1);
    vectors.retain(|&inst| can_shrink(func, inst));
    if vectors.is_empty() {
        return Progress::Unchanged;
    }
    let demanded = Demanded::new(func);
    let mut shrunk = 0;
    for inst in vectors {
        let wanted = demanded.of(inst);
        shrunk += usize::from(wanted != 0 && shrink(func, inst, wanted));
    }
    cx.count("vectors shrunk", shrunk);
    (shrunk > 0).into()
}

fn can_shrink(func: &Function, inst: Inst) -> bool {
    match func.kind(inst) {
        InstKind::Alu(alu) => {
            alu.op.is_vec() || alu.op.info().inputs.iter().all(|input| input.size == 0)
        }
        InstKind::Phi | InstKind::Const => true,
        InstKind::Intrinsic(op) => is_plain_load(op) && !func.is_volatile(inst),
        _ => false,
    }
}

/// A load whose components are consecutive scalars in memory.
fn is_plain_load(op: IntrinsicOp) -> bool {
    let info = op.info();
    matches!(info.effect, Effect::Load(Place::Fixed(modes)) if modes != Modes::IMAGE)
        && info.dest.is_some_and(|dest| dest.width == Width::Vector)
        && !op.name().ends_with("_amd")
}

fn shrink(func: &mut Function, inst: Inst, wanted: u16) -> bool {
    let has_whole_uses = |func: &Function| {
        func.uses(inst).any(|each| func.srcs(each.user)[each.position].swizzle.is_empty())
    };
    let narrowing = match func.kind(inst) {
        InstKind::Intrinsic(_) => narrow_load(func, inst, wanted),
        InstKind::Phi => narrow(func, inst, wanted, |_, _| false),
        // A narrower copy would only be widened again.
        InstKind::Alu(alu) if func.is_copy(inst) && has_whole_uses(func) => {
            return alu.op.is_vec() && forget_components(func, inst, wanted);
        }
        InstKind::Const if has_whole_uses(func) => None,
        InstKind::Const => narrow(func, inst, wanted, |a, b| {
            func.constant(inst)
                .is_some_and(|values| values[usize::from(a)] == values[usize::from(b)])
        }),
        InstKind::Alu(alu) if alu.op.is_vec() => narrow(func, inst, wanted, |a, b| {
            func.srcs(inst)[usize::from(a)] == func.srcs(inst)[usize::from(b)]
        }),
        _ => narrow(func, inst, wanted, |a, b| {
            func.srcs(inst).iter().all(|src| src.swizzle.get(a) == src.swizzle.get(b))
        }),
    };
    let Some(Narrowing { kept, places }) = narrowing else { return false };
    let uses: SmallVec<[Use; 8]> = func.uses(inst).collect();
    func.set_shape(inst, Shape::new(func.bits(inst), kept.len()));
    let mut widened = None;
    for each in uses {
        let swizzle = func.srcs(each.user)[each.position].swizzle;
        let src = if swizzle.is_empty() {
            let mut b = func.builder_for(inst);
            b.cursor = b.func.after(inst);
            Src::from(*widened.get_or_insert_with(|| b.mov(Src { value: inst, swizzle: places })))
        } else {
            Src { value: inst, swizzle: places.then(swizzle) }
        };
        func.set_src(each.user, each.position, src);
    }
    keep_components(func, inst, kept);
    true
}

/// Pads to a width that vectors have, and tells whether that is still narrower.
fn padded(
    mut kept: SmallVec<[u8; MAX_COMPONENTS]>,
    width: u8,
    pad: impl Fn(&[u8]) -> u8,
) -> Option<Swizzle> {
    while AluOp::vec(kept.len() as u8).is_none() {
        kept.push(pad(&kept));
    }
    (kept.len() < width.into()).then(|| kept.into_iter().collect())
}

fn narrow(
    func: &Function,
    inst: Inst,
    wanted: u16,
    are_equal: impl Fn(u8, u8) -> bool,
) -> Option<Narrowing> {
    let width = func.components(inst);
    if wanted == func.shape(inst).mask() && !(1..width).any(|b| (0..b).any(|a| are_equal(a, b))) {
        return None;
    }
    let mut kept = SmallVec::<[u8; MAX_COMPONENTS]>::new();
    let place = |component: u8| match kept.iter().position(|&other| are_equal(other, component)) {
        _ if wanted >> component & 1 == 0 => 0,
        Some(place) => place as u8,
        None => {
            kept.push(component);
            kept.len() as u8 - 1
        }
    };
    let places = (0..width).map(place).collect();
    Some(Narrowing { kept: padded(kept, width, |kept| kept[0])?, places })
}

/// A load loses components at its end. It loses those at its start where that costs nothing.
fn narrow_load(func: &Function, load: Inst, wanted: u16) -> Option<Narrowing> {
    let (width, end) = (func.components(load), (u16::BITS - wanted.leading_zeros()) as u8);
    if wanted == func.shape(load).mask() {
        return None;
    }
    let can_advance = func.find_index(load, idx::COMPONENT).is_some() && func.bits(load) == 32;
    let start = if can_advance && width <= 4 { wanted.trailing_zeros() as u8 } else { 0 };
    let kept = padded((start..end).collect(), width, |kept| kept.len() as u8)?;
    let places =
        (0..width).map(|at| if (start..end).contains(&at) { at - start } else { 0 }).collect();
    Some(Narrowing { kept, places })
}

fn keep_components(func: &mut Function, inst: Inst, kept: Swizzle) {
    let mut srcs: SmallVec<[Src; 4]> = func.srcs(inst).into();
    match func.kind(inst) {
        InstKind::Alu(alu) if alu.op.is_vec() => {
            let op = AluOp::vec(kept.len()).expect("the width was padded");
            srcs = kept.iter().map(|at| srcs[usize::from(at)]).collect();
            func.redefine(inst, InstKind::Alu(Alu { op, ..alu }), &srcs);
        }
        InstKind::Alu(_) => {
            (0..srcs.len()).for_each(|at| func.set_src(inst, at, srcs[at].swizzled(kept)))
        }
        InstKind::Phi => {
            for (position, src) in srcs.into_iter().enumerate() {
                let mut b = func.builder_for(inst);
                b.cursor = b.func.before_use(Use { user: inst, position });
                let narrow = b.mov(src.swizzled(kept));
                func.set_src(inst, position, narrow.into());
            }
        }
        InstKind::Intrinsic(_) => {
            func.set_index(
                inst,
                idx::COMPONENT,
                func.index(inst, idx::COMPONENT) + u32::from(kept.get(0)),
            );
        }
        _ => {
            let values = func.constant(inst).unwrap_or_default();
            let values: SmallVec<[u64; 4]> =
                kept.iter().map(|at| values[usize::from(at)]).collect();
            func.turn_into_const(inst, &values);
        }
    }
}

/// Makes the components of a `vec` that nothing needs undefined, so that their sources can die.
fn forget_components(func: &mut Function, copy: Inst, wanted: u16) -> bool {
    let mut undefined = None;
    for position in (0..func.srcs(copy).len()).filter(|position| wanted >> position & 1 == 0) {
        let value = func.src(copy, position);
        let is_needed_anyway = (0..func.srcs(copy).len())
            .any(|at| wanted >> at & 1 == 1 && func.src(copy, at) == value);
        if !is_needed_anyway && !func.is_undef(value) && func.constant(value).is_none() {
            let shape = Shape::scalar(func.bits(copy));
            let undefined = *undefined.get_or_insert_with(|| func.builder_for(copy).undef(shape));
            func.set_src(copy, position, undefined.component(0));
        }
    }
    undefined.is_some()
}
