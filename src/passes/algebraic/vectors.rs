//! Algebra on operations that read or write several components at once, which rules cannot name.

use smallvec::SmallVec;

use super::matcher::look_through;
use super::replace::redefine;
use super::rule::Aspects;
use crate::ir::{AluInst, Builder, Function, Inst, Src};
use crate::num::float_to_f64;
use crate::ops::{AluFlags, AluOp};
use crate::small::CollectSmall;

type Scalars = SmallVec<[Src; 4]>;

/// Each packing with its inverse.
const PACKINGS: [(AluOp, AluOp); 4] = [
    (AluOp::Pack642x32, AluOp::Unpack642x32),
    (AluOp::Pack644x16, AluOp::Unpack644x16),
    (AluOp::Pack322x16, AluOp::Unpack322x16),
    (AluOp::Pack324x8, AluOp::Unpack324x8),
];

fn scalars(func: &Function, src: Src) -> Scalars {
    (0..src.swizzle.len()).map(|at| look_through(func, src.component(at))).collect_small()
}

/// Turns a vector instruction into a `vec` of scalar ones.
pub(super) fn split(func: &mut Function, inst: Inst) {
    let alu = func.alu_inst(inst).expect("an ALU instruction");
    let mut b = Builder { flags: alu.flags, ..func.builder_for(inst) };
    let one = |at| {
        let operands: Scalars =
            alu.srcs().iter().map(|src| look_through(b.func, src.component(at))).collect_small();
        b.alu(alu.op, &operands).component(0)
    };
    let parts: Scalars = (0..alu.shape.components).map(one).collect_small();
    gather(func, inst, &parts);
}

fn gather(func: &mut Function, inst: Inst, parts: &[Src]) {
    let op = AluOp::vec(parts.len() as u8).expect("the width of a value");
    redefine(func, inst, op, AluFlags::empty(), parts);
}

/// Rewrites `inst` if it can, and says why.
pub(super) fn simplify(
    func: &mut Function,
    inst: Inst,
    needs: impl Fn(&Function) -> Aspects,
) -> Option<&'static str> {
    use AluOp::*;
    let op = func.alu_op(inst).filter(|op| !op.is_vec())?;
    let alu = func.alu_inst(inst)?;
    match op {
        Fdot2 | Fdot3 | Fdot4 => shorten_dot(func, &alu, needs(func)),
        BallIequal2 | BallIequal3 | BallIequal4 => fuse_comparison(func, &alu, 1, [Ieq, Feq]),
        BanyInequal2 | BanyInequal3 | BanyInequal4 => fuse_comparison(func, &alu, 0, [Ine, Fneu]),
        _ => cancel_packing(func, &alu).or_else(|| split_packing(func, &alu)),
    }
}

/// GLSL's `all(equal(a, b))` comes as a vector of tests that is compared with `true`, and
/// `any(notEqual(a, b))` as one that is compared with `false`.
fn fuse_comparison(
    func: &mut Function,
    alu: &AluInst,
    constant: u64,
    [of_integers, of_floats]: [AluOp; 2],
) -> Option<&'static str> {
    use AluOp::*;
    let [a, b] = [0, 1].map(|side| look_through(func, alu.srcs()[side]));
    let (tests, _) =
        [(a, b), (b, a)].into_iter().find(|it| func.const_scalar(it.1) == Some(constant))?;
    let test = func.as_alu(tests.value)?;
    let op = match test.op {
        op if op == of_integers => alu.op,
        op if op != of_floats => return None,
        Feq => [BallFequal2, BallFequal3, BallFequal4][usize::from(tests.swizzle.len()) - 2],
        _ => [BanyFnequal2, BanyFnequal3, BanyFnequal4][usize::from(tests.swizzle.len()) - 2],
    };
    let operands = [0, 1].map(|side| func.srcs(tests.value)[side].swizzled(tests.swizzle));
    redefine(func, alu.inst, op, test.flags.float_controls(), &operands);
    Some("the vectors are compared as a whole")
}

fn cancel_packing(func: &mut Function, alu: &AluInst) -> Option<&'static str> {
    let inner = look_through(func, alu.srcs()[0]);
    let pair = (alu.op, func.alu_op(inner.value)?);
    let is_inverse = PACKINGS.contains(&pair) || PACKINGS.contains(&(pair.1, pair.0));
    if !is_inverse || !func.is_whole(inner) {
        return None;
    }
    let original = func.srcs(inner.value)[0];
    redefine(func, alu.inst, AluOp::Mov, AluFlags::empty(), &[original]);
    Some("packing and unpacking cancel")
}

/// Gives halves that do not come as a vector, or that go back into one word, the scalar forms
/// that rules know.
fn split_packing(func: &mut Function, alu: &AluInst) -> Option<&'static str> {
    use AluOp::*;
    let source = func.alu_op(look_through(func, alu.srcs()[0]).value)?;
    let parts = match (alu.op, source) {
        (Pack642x32 | Pack322x16, _) if source.is_vec() => {
            let op = if alu.op == Pack642x32 { Pack642x32Split } else { Pack322x16Split };
            let halves = scalars(func, alu.srcs()[0]);
            redefine(func, alu.inst, op, AluFlags::empty(), &halves);
            return Some("the halves are packed without a vector");
        }
        (Unpack642x32, Pack642x32Split) | (Unpack322x16, Pack322x16Split) => {
            let word = look_through(func, alu.srcs()[0]);
            [0, 1].map(|half| func.srcs(word.value)[half].swizzled(word.swizzle))
        }
        _ => return None,
    };
    gather(func, alu.inst, &parts);
    Some("packing and unpacking cancel")
}

/// Drops the terms of a dot product that have a factor of 0, or the last factor if it is 1.
fn shorten_dot(func: &mut Function, alu: &AluInst, needs: Aspects) -> Option<&'static str> {
    let [left, right] = [0, 1].map(|side| scalars(func, alu.srcs()[side]));
    let number = |src: Src| func.const_scalar(src).map(|bits| float_to_f64(bits, alu.shape.bits));
    let has_zero = |at: &usize| number(left[*at]) == Some(0.0) || number(right[*at]) == Some(0.0);
    let kept: SmallVec<[usize; 4]> = (0..left.len()).filter(|at| !has_zero(at)).collect();
    if kept.len() < left.len() && (needs - Aspects::FLUSH).is_empty() {
        let mut b = func.builder_for(alu.inst);
        let shorter = match kept.len() {
            0 => b.float(alu.shape.bits, 0.0),
            count => {
                let operands = [&left, &right].map(|side| {
                    Src::from(b.vec(&kept.iter().map(|&at| side[at]).collect::<Scalars>()))
                });
                b.alu([AluOp::Fmul, AluOp::Fdot2, AluOp::Fdot3][count - 1], &operands)
            }
        };
        gather(func, alu.inst, &[shorter.component(0)]);
        return Some("terms with a factor of 0 drop out of the dot product");
    }
    if alu.op != AluOp::Fdot4 || needs.contains(Aspects::ROUNDING) {
        return None;
    }
    let sides = [(&left, alu.srcs()[1]), (&right, alu.srcs()[0])];
    let (point, plane) = sides.into_iter().find(|(side, _)| number(side[3]) == Some(1.0))?;
    let mut b = func.builder_for(alu.inst);
    let point = b.vec(&point[..3]);
    let shorter = b.fdph(point, plane);
    gather(func, alu.inst, &[shorter.component(0)]);
    Some("the last factor of the dot product is 1")
}
