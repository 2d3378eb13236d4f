//! What a condition says, whichever way round it is written.

use crate::ir::{Builder, Function, Src, Value};
use crate::ops::AluOp;

/// Something that is true or false.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Claim {
    Value(Value),
    /// `ieq`, `ilt` or `ult`.
    Compare(AluOp, Src, Src),
}

/// The claim that a scalar boolean is about, and whether the boolean affirms it.
pub fn claim(func: &Function, mut value: Value) -> (Claim, bool) {
    let mut affirms = true;
    // A longer chain is soon folded.
    for _ in 0..4 {
        let Some(inner) = negated(func, value) else { break };
        (value, affirms) = (inner, !affirms);
    }
    let Some((op, is_plain)) = func.alu_op(value).and_then(integer_comparison) else {
        return (Claim::Value(value), affirms);
    };
    let (left, right) = (func.srcs(value)[0], func.srcs(value)[1]);
    let (left, right) =
        if op == AluOp::Ieq && right < left { (right, left) } else { (left, right) };
    (Claim::Compare(op, left, right), affirms == is_plain)
}

fn integer_comparison(op: AluOp) -> Option<(AluOp, bool)> {
    Some(match op {
        AluOp::Ieq | AluOp::Ilt | AluOp::Ult => (op, true),
        AluOp::Ine => (AluOp::Ieq, false),
        AluOp::Ige => (AluOp::Ilt, false),
        AluOp::Uge => (AluOp::Ult, false),
        _ => return None,
    })
}

/// The scalar boolean that `value` is the `inot` of.
pub fn negated(func: &Function, value: Value) -> Option<Value> {
    let is_not = func.alu_op(value) == Some(AluOp::Inot) && func.bits(value) == 1;
    is_not.then(|| func.src(value, 0)).filter(|&inner| func.components(inner) == 1)
}

/// Whether an if's condition can be turned round without one more operation.
pub fn is_free_to_negate(func: &Function, condition: Value) -> bool {
    negated(func, condition).is_some()
        || func.only_use(condition).is_some()
            && func.alu_op(condition).and_then(integer_comparison).is_some()
}

/// `condition` if `keeps` holds, and its negation otherwise.
pub fn oriented(builder: &mut Builder, condition: Value, keeps: bool) -> Value {
    match negated(builder.func, condition) {
        _ if keeps => condition,
        Some(inner) => inner,
        None => builder.inot(condition),
    }
}
