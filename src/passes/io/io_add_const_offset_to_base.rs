//! Moves the constant offset of an input or output access into its `base` and its location.

use crate::ir::{Builder, Function, Globals, Inst, Progress, Rewrite};
use crate::ops::{IntrinsicOp, IoFlags, IoSemantics, Modes, idx};
use crate::passes::{Context, OptionKind, Pass, PassOption};

use super::assign_io_locations::LOCATION_LIMIT;

pub const PASS: Pass = Pass::function(
    "io-add-const-offset-to-base",
    "Folds the constant offsets of inputs and outputs into their locations",
    run,
)
.options(&[PassOption {
    name: "modes",
    kind: OptionKind::Modes(Modes::VARYING),
    default: "shader_in+shader_out",
    help: "the accesses to change",
}])
.differences(
    "An offset outside the variable stays, so that the access does not move to another variable. \
     An access that is folded already is not counted as progress.",
)
.idempotent();

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let folded = fold_offsets(func, cx.options.modes("modes"));
    cx.count("accesses narrowed", folded);
    (folded > 0).into()
}

/// Returns how many accesses changed.
pub fn fold_offsets(func: &mut Function, modes: Modes) -> usize {
    let mut folded = 0;
    let _ = func.rewrite_intrinsics(|b, inst, op| {
        let is_folded =
            op.info().effect.fixed_modes().intersects(modes) && fold(b, inst, op).is_some();
        folded += usize::from(is_folded);
        if is_folded { Rewrite::Changed } else { Rewrite::Keep }
    });
    folded
}

fn fold(b: &mut Builder, inst: Inst, op: IntrinsicOp) -> Option<()> {
    let (old, position) = (b.func.find_index(inst, idx::IO_SEMANTICS)?, op.info().offset_src?);
    let offset = b.func.const_scalar(b.func.src(inst, position))?;
    let is_per_view = old.flags.contains(IoFlags::PER_VIEW) || op == IntrinsicOp::LoadPerViewOutput;
    if is_per_view || offset >= old.slots.into() {
        return None;
    }
    let shape = b.func.shape(b.func.stored_value(inst).unwrap_or(inst));
    let slots = if shape.bits == 64 && shape.components > 2 { 2 } else { 1 };
    let new = IoSemantics { location: old.location + offset as u32, slots, ..old };
    if new == old || new.location >= LOCATION_LIMIT {
        return None;
    }
    b.func.set_index(inst, idx::IO_SEMANTICS, new);
    b.func.set_index(inst, idx::RANGE, slots.into());
    if offset != 0 {
        let base = b.func.index(inst, idx::BASE);
        b.func.set_index(inst, idx::BASE, base.wrapping_add(offset as i32));
        let zero = b.word(0);
        b.func.set_src(inst, position, zero.into());
    }
    Some(())
}
