//! Picks, for each use of an undefined value, whatever leaves least to do.
//!
//! A selection takes its other arm, and a store leaves the component alone. Arithmetic gets a
//! constant, because its result is not free to be anything: `iand` with 0 is always 0.

use crate::ir::{
    AluInst, Builder, Changes, Content, Function, Globals, Inst, InstKind, MAX_COMPONENTS,
    Progress, Rewrite, Src,
};
use crate::num::float_from_f64;
use crate::ops::{AluOp, Effect, IntrinsicOp, WriteMask, idx};
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::function("opt-undef", "Simplifies the uses of undefined values", run)
    .depends_on(&[Changes::NEW_CODE]);

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    if !func.all(Content::Undef).any(|undef| func.users(undef).any(|user| !func.is_phi(user))) {
        return Progress::Unchanged;
    }
    let is_candidate = |kind| match kind {
        InstKind::Intrinsic(op) => matches!(op.info().effect, Effect::Store(_)),
        kind => matches!(kind, InstKind::Alu(_)),
    };
    func.rewrite(is_candidate, |b, inst| {
        let outcome = match b.func.as_intrinsic(inst) {
            Some(op) => trim_store(b.func, inst, op),
            None if !b.func.srcs(inst).iter().any(|src| b.func.is_undef(src.value)) => {
                Rewrite::Keep
            }
            None => b.func.alu_inst(inst).map_or(Rewrite::Keep, |alu| simplify(b, &alu)),
        };
        cx.count("instructions simplified", usize::from(outcome != Rewrite::Keep));
        outcome
    })
}

fn trim_store(func: &mut Function, store: Inst, op: IntrinsicOp) -> Rewrite {
    let Some(value) = func.stored_value(store) else { return Rewrite::Keep };
    if func.is_volatile(store)
        || func.find_index(store, idx::WRITE_MASK).is_none()
        || has_feedback(func, store, op)
    {
        return Rewrite::Keep;
    }
    let is_defined = |&at: &u8| !func.is_undef(func.chase_scalar(value.component(at)).value);
    let defined = (0..func.components(value)).filter(is_defined).fold(0, |mask, at| mask | 1 << at);
    match func.write_mask(store) {
        written if written & defined == 0 => Rewrite::Remove,
        written if written & defined == written => Rewrite::Keep,
        written => {
            func.set_index(store, idx::WRITE_MASK, WriteMask(written & defined));
            Rewrite::Changed
        }
    }
}

/// Transform feedback lists the components that the store writes.
fn has_feedback(func: &Function, store: Inst, op: IntrinsicOp) -> bool {
    op == IntrinsicOp::StoreOutput
        && (func.index(store, idx::XFB).0 || func.index(store, idx::XFB2).0)
}

fn simplify(b: &mut Builder, alu: &AluInst) -> Rewrite {
    use AluOp::{B8csel, B16csel, B32csel, Bcsel, Fadd, Ffma, Fmul, Fsub};
    let is_undef = |src: &Src| b.func.is_undef(src.value);
    match (alu.op, alu.srcs()) {
        (_, srcs) if b.func.is_copy(alu.inst) => {
            if !srcs.iter().all(is_undef) {
                return Rewrite::Keep;
            }
            b.func.redefine(alu.inst, InstKind::Undef, &[]);
        }
        (Bcsel | B8csel | B16csel | B32csel, &[_, first, second]) => {
            return Rewrite::Replace(b.value(if is_undef(&first) { second } else { first }));
        }
        // With NaN for the operand, the other operands do not matter.
        (Fadd | Fsub | Fmul | Ffma, _) => {
            let nan = [float_from_f64(f64::NAN, alu.shape.bits); MAX_COMPONENTS];
            b.func.turn_into_const(alu.inst, &nan[..alu.shape.components.into()]);
        }
        (_, srcs) => {
            for (position, &src) in srcs.iter().enumerate() {
                if b.func.is_undef(src.value) {
                    let value = b.zero(b.func.shape(src.value));
                    b.func.set_src(alu.inst, position, Src { value, ..src });
                }
            }
        }
    }
    Rewrite::Changed
}
