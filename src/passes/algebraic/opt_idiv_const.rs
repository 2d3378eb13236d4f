//! Turns division by a constant into multiplication by its scaled reciprocal.
//!
//! After Granlund and Montgomery, "Division by Invariant Integers using Multiplication", with
//! Robison's rounding down where an unsigned multiplier would not fit. A dividend's known range
//! often allows a shorter form.

use smallvec::SmallVec;

use crate::analysis::Ranges;
use crate::ir::{Builder, Changes, Content, Function, Globals, Progress, Src, Value};
use crate::num::{mask, sign_bit, sign_extend};
use crate::ops::AluOp::{self, Iand, Idiv, Imod, ImulHigh, Irem, Ishr, Udiv, Umod, Ushr};
use crate::ops::BaseType;
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::function("opt-idiv-const", "Multiplies instead of dividing", run)
    .differences("Integers of 8 and 16 bits are multiplied at 32, where hardware has high halves.")
    .options(&[PassOption {
        name: "min-bit-size",
        kind: OptionKind::Number,
        default: "8",
        help: "Leave narrower divisions alone",
    }])
    .depends_on(&[Changes::ALU])
    .idempotent();

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    let is_division = |op| matches!(op, Udiv | Umod | Idiv | Irem | Imod);
    if !func.has(Content::Division) {
        return Progress::Unchanged;
    }
    let min_bits = cx.options.number("min-bit-size").unwrap_or(0).max(8);
    let mut ranges = Ranges::new(globals);
    func.rewrite_alu(|b, alu| {
        if !is_division(alu.op) || u32::from(alu.shape.bits) < min_bits {
            return None;
        }
        let (dividends, components) = (alu.srcs()[0], 0..alu.shape.components);
        let divisor = |at| b.func.const_scalar(b.func.chase_scalar(alu.srcs()[1].component(at)));
        let divisors: SmallVec<[u64; 4]> = components
            .clone()
            .map(|at| divisor(at).filter(|&it| it != 0))
            .collect::<Option<_>>()?;
        let one = |(at, divisor)| {
            let dividend = dividends.component(at);
            let max = ranges.int(b.func, dividend).max;
            let dividend = b.value(dividend);
            Src::from(divide(b, alu.op, dividend, max, divisor))
        };
        let results: SmallVec<[Src; 4]> = components.zip(divisors).map(one).collect();
        cx.count("divisions replaced", 1);
        Some(b.vec(&results))
    })
}

/// `max` bounds the dividend as an unsigned number.
fn divide(b: &mut Builder, op: AluOp, dividend: Value, max: u64, divisor: u64) -> Value {
    let bits = b.func.bits(dividend);
    let is_unsigned = matches!(op, Udiv | Umod) || max.max(divisor) < sign_bit(bits);
    let base = if is_unsigned { BaseType::Uint } else { BaseType::Int };
    let wide = b.resize(dividend, base, bits.max(32));
    let signed_divisor = sign_extend(divisor, bits);
    let result = match op {
        Udiv | Idiv if is_unsigned => unsigned_quotient(b, wide, max, divisor),
        _ if is_unsigned && divisor.is_power_of_two() => {
            b.with_int(Iand, wide, (divisor - 1) as i64)
        }
        _ if is_unsigned => {
            let quotient = unsigned_quotient(b, wide, max, divisor);
            remainder(b, wide, quotient, divisor)
        }
        Idiv => signed_quotient(b, wide, signed_divisor),
        _ => signed_remainder(b, op, wide, signed_divisor),
    };
    b.resize(result, BaseType::Uint, bits)
}

fn shift(b: &mut Builder, op: AluOp, value: Value, count: u32) -> Value {
    if count == 0 { value } else { b.with_int(op, value, count.into()) }
}

fn remainder(b: &mut Builder, dividend: Value, quotient: Value, divisor: u64) -> Value {
    let product = b.imul_imm(quotient, divisor);
    b.isub(dividend, product)
}

fn unsigned_quotient(b: &mut Builder, dividend: Value, max: u64, divisor: u64) -> Value {
    if divisor.is_power_of_two() {
        return shift(b, Ushr, dividend, divisor.ilog2());
    }
    let bits = b.func.bits(dividend);
    let scale = |extra: u32| 1u128 << (u32::from(bits) + extra);
    let rounded_up = |extra| scale(extra).div_ceil(divisor.into());
    // The excess of the multiplier must never add up to a whole unit.
    let is_precise = |&extra: &u32| {
        (rounded_up(extra) * u128::from(divisor) - scale(extra)) * u128::from(max) < scale(extra)
    };
    let (factor, multiplier, extra) = match (0..=divisor.ilog2()).find(is_precise) {
        Some(extra) => (dividend, rounded_up(extra), extra),
        None if divisor.is_multiple_of(2) => {
            let zeros = divisor.trailing_zeros();
            let shifted = shift(b, Ushr, dividend, zeros);
            return unsigned_quotient(b, shifted, max >> zeros, divisor >> zeros);
        }
        None => {
            let next = b.with_int(AluOp::UaddSat, dividend, 1);
            (next, rounded_up(divisor.ilog2()) - 1, divisor.ilog2())
        }
    };
    let high = b.with_int(AluOp::UmulHigh, factor, multiplier as i64);
    shift(b, Ushr, high, extra)
}

fn signed_quotient(b: &mut Builder, dividend: Value, divisor: i64) -> Value {
    let (bits, magnitude) = (u32::from(b.func.bits(dividend)), divisor.unsigned_abs());
    if magnitude == 1 {
        return if divisor < 0 { b.ineg(dividend) } else { dividend };
    }
    let sign = shift(b, Ishr, dividend, bits - 1);
    if magnitude.is_power_of_two() {
        // A shift rounds down, so a negative dividend is first raised by `magnitude - 1`.
        let bias = shift(b, Ushr, sign, bits - magnitude.ilog2());
        let raised = b.iadd(dividend, bias);
        let quotient = shift(b, Ishr, raised, magnitude.ilog2());
        return if divisor < 0 { b.ineg(quotient) } else { quotient };
    }
    let rounded_up = |extra: u32| (1u128 << (bits + extra)).div_ceil(magnitude.into());
    let excess = |extra| rounded_up(extra) * u128::from(magnitude) - (1 << (bits + extra));
    let extra = (0..magnitude.ilog2()).find(|&extra| excess(extra) <= 2 << extra);
    let extra = extra.unwrap_or(magnitude.ilog2());
    let multiplier = rounded_up(extra) as u64;
    let mut high = b.with_int(ImulHigh, dividend, multiplier as i64);
    if multiplier > mask(bits as u8 - 1) {
        // It was read as a negative number.
        high = b.iadd(high, dividend);
    }
    let floor = shift(b, Ishr, high, extra);
    if divisor < 0 { b.isub(sign, floor) } else { b.isub(floor, sign) }
}

fn signed_remainder(b: &mut Builder, op: AluOp, dividend: Value, divisor: i64) -> Value {
    if op == Imod && divisor > 0 && divisor.count_ones() == 1 {
        return b.with_int(Iand, dividend, divisor - 1);
    }
    let quotient = signed_quotient(b, dividend, divisor);
    let rest = remainder(b, dividend, quotient, divisor as u64);
    if op == Irem {
        return rest;
    }
    let zero = b.int(b.func.bits(rest), 0);
    let has_wrong_sign = if divisor > 0 { b.ilt(rest, zero) } else { b.ilt(zero, rest) };
    let corrected = b.iadd_imm(rest, divisor);
    b.bcsel(has_wrong_sign, corrected, rest)
}
