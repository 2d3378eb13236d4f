//! Integer division and wide products, which the hardware lacks.
//!
//! A quotient is the high half of the product with a fixed-point reciprocal. That starts from the
//! float reciprocal, made a little too small, and Newton steps bring the quotient to within two of
//! the truth.

use super::split;
use crate::ir::{Builder, Value};
use crate::ops::{AluFlags, AluOp, BaseType};

pub(super) const TWO_32: f64 = 4_294_967_296.0;

pub(super) fn divide(b: &mut Builder, op: AluOp, dividend: Value, divisor: Value) -> Value {
    b.flags = AluFlags::EXACT;
    if matches!(op, AluOp::Udiv | AluOp::Umod) {
        return unsigned(b, dividend, divisor)[usize::from(op == AluOp::Umod)];
    }
    let (top, bottom) = (b.iabs(dividend), b.iabs(divisor));
    let [quotient, remainder] = unsigned(b, top, bottom);
    let either = b.ixor(dividend, divisor);
    if op == AluOp::Idiv {
        return with_sign_of(b, quotient, either);
    }
    let remainder = with_sign_of(b, remainder, dividend);
    if op == AluOp::Irem {
        return remainder;
    }
    let (signs_differ, is_inexact) =
        (b.with_int(AluOp::Ilt, either, 0), b.with_int(AluOp::Ine, remainder, 0));
    let (wraps, wrapped) = (b.iand(signs_differ, is_inexact), b.iadd(remainder, divisor));
    b.bcsel(wraps, wrapped, remainder)
}

/// All ones if `value` is negative.
pub(super) fn sign_mask(b: &mut Builder, value: Value) -> Value {
    b.with_int(AluOp::Ishr, value, i64::from(b.func.bits(value)) - 1)
}

pub(super) fn with_sign_of(b: &mut Builder, magnitude: Value, signed: Value) -> Value {
    let sign = sign_mask(b, signed);
    let flipped = b.ixor(magnitude, sign);
    b.isub(flipped, sign)
}

/// The quotient and the remainder.
fn unsigned(b: &mut Builder, dividend: Value, divisor: Value) -> [Value; 2] {
    let bits = b.func.bits(dividend);
    let (mut quotient, corrections) = match bits {
        ..=16 => (narrow_quotient(b, dividend, divisor), 0),
        _ => {
            let inverse = reciprocal(b, divisor);
            (b.umul_high(dividend, inverse), 2)
        }
    };
    let product = b.imul(quotient, divisor);
    let mut remainder = b.isub(dividend, product);
    for _ in 0..corrections {
        let (is_short, more) = (b.uge(remainder, divisor), b.iadd_imm(quotient, 1));
        let less = b.isub(remainder, divisor);
        quotient = b.bcsel(is_short, more, quotient);
        // A subtraction that wraps gives the larger number.
        remainder =
            if bits == 32 { b.umin(less, remainder) } else { b.bcsel(is_short, less, remainder) };
    }
    [quotient, remainder]
}

/// `(n + ½) / d` is further from every integer than a float's error can carry it.
fn narrow_quotient(b: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let (top, bottom, half) = (b.u2f32(dividend), b.u2f32(divisor), b.float(32, 0.5));
    let (top, inverse) = (b.fadd(top, half), b.frcp(bottom));
    let quotient = b.fmul(top, inverse);
    let quotient = b.f2u32_sat(quotient);
    b.resize(quotient, BaseType::Uint, b.func.bits(dividend))
}

/// Just under 2³² or 2⁶⁴ over `divisor`.
fn reciprocal(b: &mut Builder, divisor: Value) -> Value {
    let bits = b.func.bits(divisor);
    let scaled = |b: &mut Builder, value: Value, factor: f64| {
        let factor = b.float(32, factor);
        b.fmul(value, factor)
    };
    let mut inverse = if bits == 32 {
        let float = b.u2f32(divisor);
        let inverse = b.frcp(float);
        let estimate = scaled(b, inverse, TWO_32 - 512.0);
        b.f2u32_sat(estimate)
    } else {
        let [low, high] = split(b, divisor).map(|half| b.u2f32(half));
        let (unit, minus_unit) = (b.float(32, TWO_32), b.float(32, -TWO_32));
        let float = b.ffma(high, unit, low);
        let inverse = b.frcp(float);
        let estimate = scaled(b, inverse, (TWO_32 - 1024.0) * TWO_32);
        let high = scaled(b, estimate, 1.0 / TWO_32);
        let high = b.ftrunc(high);
        let low = b.ffma(high, minus_unit, estimate);
        let [low, high] = [low, high].map(|half| b.f2u32_sat(half));
        b.pack_64_2x32_split(low, high)
    };
    let negated = b.ineg(divisor);
    for _ in 0..bits / 32 {
        let error = b.imul(negated, inverse);
        let step = b.umul_high(inverse, error);
        inverse = b.iadd(inverse, step);
    }
    inverse
}

/// The high half of a product of integers that are not 32 bits wide.
pub(super) fn high_product(b: &mut Builder, x: Value, y: Value, base: BaseType) -> Value {
    let bits = b.func.bits(x);
    if bits < 32 {
        let [x, y] = [x, y].map(|factor| b.resize(factor, base, 32));
        let product = b.imul(x, y);
        let high = b.with_int(AluOp::Ushr, product, bits.into());
        return b.resize(high, base, bits);
    }
    let ([x_low, x_high], [y_low, y_high]) = (split(b, x), split(b, y));
    let multiply_add = |b: &mut Builder, x: Value, y: Value, word: Value| {
        let (product, addend) = (b.umul_2x32_64(x, y), b.u2u64(word));
        b.iadd(product, addend)
    };
    let carry = b.umul_high(x_low, y_low);
    let first = multiply_add(b, x_high, y_low, carry);
    let [first_low, first_high] = split(b, first);
    let second = multiply_add(b, x_low, y_high, first_low);
    let second_high = b.unpack_64_2x32_split_y(second);
    let (top, carry) = (multiply_add(b, x_high, y_high, first_high), b.u2u64(second_high));
    let high = b.iadd(top, carry);
    let negative_factors: &[_] = if base == BaseType::Int { &[(x, y), (y, x)] } else { &[] };
    negative_factors.iter().fold(high, |high, &(factor, other)| {
        let sign = sign_mask(b, factor);
        let excess = b.iand(sign, other);
        b.isub(high, excess)
    })
}
