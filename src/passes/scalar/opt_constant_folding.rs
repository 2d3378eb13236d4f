//! Computes instructions whose sources are constants, with the bodies of the ALU table.

use smallvec::SmallVec;

use crate::ir::{Changes, Function, Globals, Inst, InstKind, MAX_COMPONENTS, Progress, Shape, Src};
use crate::num::{FloatModes, float_to_f64, mask};
use crate::ops::{AluOp, IntrinsicOp};
use crate::passes::{Context, Pass};
use crate::small::CollectSmall;

pub const PASS: Pass =
    Pass::function("opt-constant-folding", "Computes operations on constants", run)
        .depends_on(&[Changes::NEW_CODE])
        .idempotent();

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    let modes = globals.header.float_modes();
    let mut folded = 0;
    let mut next_block = Some(func.entry_block());
    while let Some(block) = next_block {
        let mut next = func.first_inst(block);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            folded += usize::from(match func.kind(inst) {
                InstKind::Alu(alu) => fold_alu(func, inst, alu.op, modes),
                InstKind::Intrinsic(op) => fold_intrinsic(func, inst, op),
                _ => false,
            });
        }
        next_block = func.next_block(block);
    }
    cx.count("instructions folded", folded);
    (folded > 0).into()
}

type Components = SmallVec<[u64; 4]>;

fn components(func: &Function, src: Src) -> Option<Components> {
    let values = func.constant(src.value)?;
    Some((0..func.width(src)).map(|at| values[usize::from(src.swizzle.get(at))]).collect_small())
}

/// The difference of two equal numbers is 0, unless they are infinite or NaN.
fn has_zero_derivative(values: &[u64], bits: u8) -> bool {
    bits >= 16 && values.iter().all(|&value| float_to_f64(value, bits).is_finite())
}

/// Turns an ALU instruction into a constant, if its sources are constants.
#[inline]
pub fn fold_alu(func: &mut Function, inst: Inst, op: AluOp, modes: FloatModes) -> bool {
    func.srcs(inst).iter().all(|src| matches!(func.kind(src.value), InstKind::Const))
        && fold_constants(func, inst, op, modes)
}

#[inline(never)]
fn fold_constants(func: &mut Function, inst: Inst, op: AluOp, modes: FloatModes) -> bool {
    let srcs = func.srcs(inst);
    let operands: SmallVec<[Components; 4]> =
        srcs.iter().filter_map(|&src| components(func, src)).collect_small();
    let operands: SmallVec<[&[u64]; 4]> = operands.iter().map(Components::as_slice).collect_small();
    let shape = func.shape(inst);
    if op.is_derivative() && !has_zero_derivative(operands[0], shape.bits) {
        return false;
    }
    let bits = op.unsized_bits(srcs.iter().map(|src| func.bits(src.value)), shape.bits);
    let result = &mut [0; MAX_COMPONENTS][..shape.components.into()];
    op.evaluate(bits, modes, &operands, result);
    func.turn_into_const(inst, result);
    true
}

fn fold_intrinsic(func: &mut Function, inst: Inst, op: IntrinsicOp) -> bool {
    use IntrinsicOp::*;
    let Some(operand) = func.srcs(inst).first().and_then(|src| func.constant(src.value)) else {
        return false;
    };
    let (first, shape) = (operand[0], func.shape(inst));
    let all = |value: u64| Components::from_elem(value, shape.components.into());
    let result = match op {
        DiscardIf => return resolve_kill(func, inst, Discard, first),
        DemoteIf => return resolve_kill(func, inst, Demote, first),
        TerminateIf => return resolve_kill(func, inst, Terminate, first),
        // Every invocation has the same operand.
        ReadInvocation | ReadFirstInvocation | AsUniform | Shuffle | ShuffleXor | ShuffleUp
        | ShuffleDown | Rotate | QuadBroadcast | QuadSwapHorizontal | QuadSwapVertical
        | QuadSwapDiagonal => Components::from_slice(operand),
        VoteAny | VoteAll | QuadVoteAny | QuadVoteAll => {
            all(if first == 0 { 0 } else { mask(shape.bits) })
        }
        VoteIeq => all(mask(shape.bits)),
        Ballot if first == 0 => all(0),
        Ddx | Ddy | DdxFine | DdyFine | DdxCoarse | DdyCoarse
            if has_zero_derivative(operand, shape.bits) =>
        {
            all(0)
        }
        _ => return false,
    };
    func.turn_into_const(inst, &result);
    true
}

fn resolve_kill(
    func: &mut Function,
    inst: Inst,
    unconditional: IntrinsicOp,
    condition: u64,
) -> bool {
    if condition != 0 {
        func.builder_for(inst).intrinsic(unconditional, Shape::NONE, &[], &[]);
    }
    func.remove(inst);
    true
}
