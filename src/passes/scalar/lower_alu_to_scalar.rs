//! Splits ALU instructions on vectors into one for each component.
//!
//! Dot products and comparisons of whole vectors become chains, and packing takes its `split`
//! forms. Operations with no scalar form, such as `cube_amd`, stay.

use smallvec::SmallVec;

use crate::ir::{
    AluInst, Builder, Changes, Function, Globals, Progress, Rewrite, Src, Swizzle, Value,
};
use crate::ops::{AluOp, Dialect};
use crate::passes::{Context, Pass};
use crate::small::CollectSmall;

pub const PASS: Pass = Pass::function("lower-alu-to-scalar", "Splits vector ALU instructions", run)
    .aliases(&["lower_alu_width"])
    .depends_on(&[Changes::ALU])
    .idempotent();

type Scalars = SmallVec<[Src; 4]>;

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let has_vectors = |inst| {
        func.alu_op(inst).is_some_and(|op| !op.is_vec())
            && (func.components(inst) > 1 || func.srcs(inst)[0].swizzle.len() > 1)
    };
    func.rewrite_each(func.collect_insts(has_vectors), |b, inst| {
        let Some(alu) = &b.func.alu_inst(inst) else { return Rewrite::Keep };
        let lowered = match alu.op.info().inputs.iter().all(|input| input.size == 0) {
            true => Some(by_component(b, alu)),
            false => reduction(b, alu).or_else(|| packing(b, alu)),
        };
        cx.count("instructions split", lowered.iter().count());
        lowered.into()
    })
}

fn by_component(b: &mut Builder, alu: &AluInst) -> Value {
    b.flags = alu.flags;
    let one = |at| {
        let operands: Scalars = alu.srcs().iter().map(|src| src.component(at)).collect_small();
        if alu.op == AluOp::Mov { operands[0] } else { b.alu(alu.op, &operands).into() }
    };
    let scalars: Scalars = (0..alu.shape.components).map(one).collect_small();
    b.vec(&scalars)
}

/// Applies `each` to the components in `order`, and combines the results from the left.
fn chain(b: &mut Builder, srcs: &[Src], order: Swizzle, each: AluOp, combine: AluOp) -> Value {
    // An exact sum must round as the ALU table's does, which adds neighbours first.
    if combine == AluOp::Fadd && b.flags.is_exact() && order.len() > 3 {
        let half = order.len().next_power_of_two() / 2;
        let halves =
            [0..half, half..order.len()].map(|part| part.map(|at| order.get(at)).collect());
        let [low, high] = halves.map(|order| chain(b, srcs, order, each, combine));
        return b.fadd(low, high);
    }
    let mut total = None;
    for at in order.iter() {
        let operands: Scalars = srcs.iter().map(|src| src.component(at)).collect_small();
        let term = b.alu(each, &operands);
        total =
            Some(total.map_or(term, |total: Value| b.alu(combine, &[total.into(), term.into()])));
    }
    total.expect("a vector has components")
}

/// Adds in the order of the ALU table, so that an exact result stays the same.
fn dot(b: &mut Builder, srcs: &[Src]) -> Value {
    let order = match srcs[0].swizzle.len() {
        3 => (0..3).rev().collect(),
        width => Swizzle::identity(width),
    };
    chain(b, srcs, order, AluOp::Fmul, AluOp::Fadd)
}

fn reduction(b: &mut Builder, alu: &AluInst) -> Option<Value> {
    use AluOp::*;
    let (srcs, name) = (alu.srcs(), alu.op.name());
    let family =
        name.trim_end_matches("_replicated").trim_end_matches(|c: char| c.is_ascii_digit());
    let (each, combine) = match family {
        "fdot" | "fdph" => {
            let mut total = dot(b, srcs);
            if family == "fdph" {
                total = b.fadd(total, srcs[1].component(3));
            }
            return Some(b.vec(&Scalars::from_elem(total.into(), alu.shape.components.into())));
        }
        "fsum" => (Mov, Fadd),
        "ball_iequal" => (Ieq, Iand),
        "ball_fequal" => (Feq, Iand),
        "bany_inequal" => (Ine, Ior),
        "bany_fnequal" => (Fneu, Ior),
        "b8all_iequal" => (Ieq8, Iand),
        "b8all_fequal" => (Feq8, Iand),
        "b8any_inequal" => (Ine8, Ior),
        "b8any_fnequal" => (Fneu8, Ior),
        "b16all_iequal" => (Ieq16, Iand),
        "b16all_fequal" => (Feq16, Iand),
        "b16any_inequal" => (Ine16, Ior),
        "b16any_fnequal" => (Fneu16, Ior),
        "b32all_iequal" => (Ieq32, Iand),
        "b32all_fequal" => (Feq32, Iand),
        "b32any_inequal" => (Ine32, Ior),
        "b32any_fnequal" => (Fneu32, Ior),
        "fall_equal" => (Seq, Fmin),
        "fany_nequal" => (Sne, Fmax),
        _ => return None,
    };
    Some(chain(b, srcs, Swizzle::identity(srcs[0].swizzle.len()), each, combine))
}

fn packing(b: &mut Builder, alu: &AluInst) -> Option<Value> {
    use AluOp::*;
    let src = alu.srcs()[0];
    let parts: Scalars = (0..src.swizzle.len()).map(|at| src.component(at)).collect_small();
    let halves =
        |b: &mut Builder, ops: [AluOp; 2], whole: Src| ops.map(|op| Src::from(b.alu(op, &[whole])));
    const WORDS: [AluOp; 2] = [Unpack642x32SplitX, Unpack642x32SplitY];
    const SHORTS: [AluOp; 2] = [Unpack322x16SplitX, Unpack322x16SplitY];
    let scalars: Scalars = match alu.op {
        Pack642x32 => return Some(b.alu(Pack642x32Split, &parts)),
        Pack322x16 => return Some(b.alu(Pack322x16Split, &parts)),
        Pack324x8 => return Some(b.alu(Pack324x8Split, &parts)),
        PackHalf2x16 => return Some(b.alu(PackHalf2x16Split, &parts)),
        Pack644x16 => {
            let [low, high] = [&parts[..2], &parts[2..]].map(|pair| b.alu(Pack322x16Split, pair));
            return Some(b.pack_64_2x32_split(low, high));
        }
        Unpack642x32 => halves(b, WORDS, src).into_iter().collect(),
        Unpack322x16 => halves(b, SHORTS, src).into_iter().collect(),
        Unpack644x16 => {
            halves(b, WORDS, src).into_iter().flat_map(|word| halves(b, SHORTS, word)).collect()
        }
        Unpack324x8 => {
            let byte = |at: i64| {
                let shifted = if at == 0 { src } else { b.with_int(Ushr, src, 8 * at).into() };
                Src::from(b.u2u8(shifted))
            };
            (0..4).map(byte).collect()
        }
        UnpackHalf2x16 if b.func.dialect == Dialect::Classic => {
            halves(b, [UnpackHalf2x16SplitX, UnpackHalf2x16SplitY], src).into_iter().collect()
        }
        _ => return None,
    };
    Some(b.vec(&scalars))
}
