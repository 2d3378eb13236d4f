//! Conversions, packing and wide booleans that the hardware lacks.

use super::division::TWO_32;
use super::split;
use crate::ir::{AluInst, Builder, Src, Value};
use crate::num::{int_max, int_min, mask};
use crate::ops::AluOp::{self, *};
use crate::ops::{AluFlags, BaseType};

/// `rounds_to_zero` is whether 16-bit results do by default.
pub(super) fn lower(b: &mut Builder, alu: &AluInst, rounds_to_zero: bool) -> Option<Value> {
    wide_boolean(b, alu).or_else(|| number(b, alu, rounds_to_zero)).or_else(|| packing(b, alu))
}

/// Booleans of 8 to 32 bits are integers that are all zeros or all ones.
fn wide_boolean(b: &mut Builder, alu: &AluInst) -> Option<Value> {
    let (info, first) = (alu.op.info(), alu.srcs()[0]);
    let reads_wide = info.inputs[0].ty.base == BaseType::Bool && b.func.bits(first.value) > 1;
    if reads_wide {
        let mut sources = alu.srcs().to_vec();
        sources[0] = b.with_int(Ine, first, 0).into();
        return Some(b.alu(if sources.len() == 3 { Bcsel } else { alu.op }, &sources));
    }
    if info.output.base != BaseType::Bool || alu.shape.bits == 1 {
        return None;
    }
    let stem = info.name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let narrow = AluOp::from_name(stem).or_else(|| AluOp::from_name(&format!("{stem}1")))?;
    let (test, ones, zeros) =
        (b.alu(narrow, alu.srcs()), b.int(alu.shape.bits, -1), b.zero(alu.shape));
    Some(b.bcsel(test, ones, zeros))
}

fn number(b: &mut Builder, alu: &AluInst, rounds_to_zero: bool) -> Option<Value> {
    let (x, to) = (alu.srcs()[0], alu.shape.bits);
    let from = b.func.bits(x.value);
    Some(match (alu.op, from) {
        (B2b1 | B2i1, _)
        | (I2i1 | U2u1, 1)
        | (F2f16 | F2f16Rtne | F2f16Rtz, 16)
        | (F2f32, 32)
        | (F2f64, 64) => b.value(x),
        (I2b1, _) => b.with_int(Ine, x, 0),
        (F2b1, _) => b.with_int(Fneu, x, 0),
        (I2i1 | U2u1, _) => b.with_int(Bitnz, x, 0),
        (U2u8 | U2u16 | U2u32 | U2u64 | I2i8 | I2i16 | I2i32 | I2i64, 1) => {
            let one = if alu.op.info().output.base == BaseType::Int { -1 } else { 1 };
            let (one, zero) = (b.int(to, one), b.int(to, 0));
            b.bcsel(x, one, zero)
        }
        (I2imp, _) => b.i2i16(x),
        (F2fmp, _) => b.f2f16(x),
        (F2f16Rtne, _) if !rounds_to_zero => b.f2f16(x),
        (F2f16 | F2f16Rtz, 64) => {
            let odd = single_rounded_to_odd(b, x);
            b.alu(alu.op, &[odd.into()])
        }
        (F2f16Rtz, _) => {
            let packed = b.with_int(PackHalf2x16RtzSplit, x, 0);
            b.u2u16(packed)
        }
        (F2f64 | F2i32 | F2u32 | F2i32Sat | F2u32Sat, 16) => {
            let single = b.f2f32(x);
            b.alu(alu.op, &[single.into()])
        }
        // An integer that a single cannot hold is too large for a half in any case.
        (I2f16 | I2fmp | U2f16 | U2fmp, _) => {
            let single = if matches!(alu.op, I2f16 | I2fmp) { b.i2f32(x) } else { b.u2f32(x) };
            b.f2f16(single)
        }
        (I2f32 | U2f32, 64) => single_from_long(b, x, alu.op == I2f32),
        (I2f64 | U2f64, 64) => {
            let [low, high] = split(b, x);
            let (low, high, unit) =
                (b.u2f64(low), b.alu(alu.op, &[high.into()]), b.float(64, TWO_32));
            b.ffma(high, unit, low)
        }
        (F2i64 | F2u64, _) => long_from_float(b, x, if alu.op == F2i64 { F2i32 } else { F2u32 }),
        (F2i32Rtne, _) => {
            let rounded = b.fround_even(x);
            b.f2i32(rounded)
        }
        (F2i8 | F2i16 | F2imp | F2u8 | F2u16 | F2ump, _) => {
            let word = b.f2i32(x);
            b.resize(word, BaseType::Uint, to)
        }
        (F2i8Sat | F2i16Sat | F2u8Sat | F2u16Sat, _) => {
            let range = match alu.op.info().output.base {
                BaseType::Int => [int_min(to), int_max(to)],
                _ => [0, mask(to) as i64],
            };
            let word = b.f2i32_sat(x);
            let word = clamp(b, word.into(), range);
            b.resize(word, BaseType::Uint, to)
        }
        _ => return None,
    })
}

pub(super) fn clamp(b: &mut Builder, value: Src, [low, high]: [i64; 2]) -> Value {
    let raised = b.with_int(Imax, value, low);
    b.with_int(Imin, raised, high)
}

/// Rounding to odd leaves the next rounding as if it were the only one.
fn single_rounded_to_odd(b: &mut Builder, double: Src) -> Value {
    b.flags = AluFlags::EXACT;
    let single = b.f2f32(double);
    let back = b.f2f64(single);
    let (given, rounded) = (b.fabs(double), b.fabs(back));
    let [went_up, is_inexact] = [Flt, Fneo].map(|test| {
        let holds = b.alu(test, &[given.into(), rounded.into()]);
        b.b2i32(holds)
    });
    let truncated = b.isub(single, went_up);
    b.ior(truncated, is_inexact)
}

/// Converts the top word of the normalized integer, whose last bit stands for all below it.
fn single_from_long(b: &mut Builder, long: Src, is_signed: bool) -> Value {
    let magnitude = if is_signed { b.iabs(long).into() } else { long };
    let high = b.unpack_64_2x32_split_y(magnitude);
    let zeros = b.uclz(high);
    let normalized = b.ishl(magnitude, zeros);
    let [rest, top] = split(b, normalized);
    let (sticky, word) = (b.with_int(Umin, rest, 1), b.word(32));
    let (top, exponent) = (b.ior(top, sticky), b.isub(word, zeros));
    let top = b.u2f32(top);
    let result = b.ldexp(top, exponent);
    if !is_signed {
        return result;
    }
    let (high, sign) = (b.unpack_64_2x32_split_y(long), b.word(1 << 31));
    b.bitfield_select(sign, high, result)
}

fn long_from_float(b: &mut Builder, float: Src, to_high_word: AluOp) -> Value {
    b.flags = AluFlags::EXACT;
    let double = b.f2f64(float);
    let (whole, inverse, minus_unit) =
        (b.ftrunc(double), b.float(64, 1.0 / TWO_32), b.float(64, -TWO_32));
    let high = b.fmul(whole, inverse);
    let high = b.ffloor(high);
    let low = b.ffma(high, minus_unit, whole);
    let (low, high) = (b.f2u32(low), b.alu(to_high_word, &[high.into()]));
    b.pack_64_2x32_split(low, high)
}

fn packing(b: &mut Builder, alu: &AluInst) -> Option<Value> {
    let x = alu.srcs()[0];
    let pack = |b: &mut Builder, part: &dyn Fn(&mut Builder, Src) -> Value| {
        let count = x.swizzle.len();
        let narrow = |at| {
            let word = part(b, x.component(at));
            Src::from(b.resize(word, BaseType::Uint, 32 / count))
        };
        let parts: Vec<Src> = (0..count).map(narrow).collect();
        b.alu(if count == 2 { Pack322x16Split } else { Pack324x8Split }, &parts)
    };
    let gather = |b: &mut Builder, part: &dyn Fn(&mut Builder, u8) -> Value| {
        let parts: Vec<Src> = (0..alu.shape.components).map(|at| part(b, at).into()).collect();
        b.vec(&parts)
    };
    Some(match alu.op {
        PackHalf2x16Split => {
            let [low, high] = [x, alu.srcs()[1]].map(|single| b.f2f16_rtne(single));
            b.pack_32_2x16_split(low, high)
        }
        PackUvec2ToUint | PackUvec4ToUint => pack(b, &|b, part| b.value(part)),
        PackUint2x16 => pack(b, &|b, part| b.with_int(Umin, part, 0xffff)),
        PackSint2x16 => pack(b, &|b, part| clamp(b, part, [-0x8000, 0x7fff])),
        // The instruction turns a NaN into 0 instead of -1.
        PackSnorm2x16
            if alu.flags.contains(AluFlags::PRESERVE_NAN) && b.func.bits(x.value) == 32 =>
        {
            pack(b, &|b, part| normalize(b, part, -1.0, 32767.0))
        }
        PackUnorm4x8 => pack(b, &|b, part| normalize(b, part, 0.0, 255.0)),
        PackSnorm4x8 => pack(b, &|b, part| normalize(b, part, -1.0, 127.0)),
        UnpackUnorm2x16 => gather(b, &|b, at| denormalize(b, x, ExtractU16, at, 65535.0)),
        UnpackUnorm4x8 => gather(b, &|b, at| denormalize(b, x, ExtractU8, at, 255.0)),
        UnpackSnorm2x16 => gather(b, &|b, at| denormalize(b, x, ExtractI16, at, 32767.0)),
        UnpackSnorm4x8 => gather(b, &|b, at| denormalize(b, x, ExtractI8, at, 127.0)),
        UnpackHalf2x16 => gather(b, &|b, at| unpack_half(b, x, at)),
        UnpackHalf2x16SplitX => unpack_half(b, x, 0),
        UnpackHalf2x16SplitY => unpack_half(b, x, 1),
        _ => return None,
    })
}

fn unpack_half(b: &mut Builder, word: Src, at: u8) -> Value {
    let half = b.alu(if at == 0 { Unpack322x16SplitX } else { Unpack322x16SplitY }, &[word]);
    b.f2f32(half)
}

fn normalize(b: &mut Builder, value: Src, lowest: f64, scale: f64) -> Value {
    let clamped = if lowest == 0.0 { b.fsat(value) } else { b.fsat_signed(value) };
    let scale = b.float(32, scale);
    let scaled = b.fmul(clamped, scale);
    b.f2i32_rtne(scaled)
}

fn denormalize(b: &mut Builder, word: Src, extract: AluOp, at: u8, scale: f64) -> Value {
    let (integer, inverse) = (b.with_int(extract, word, at.into()), b.float(32, 1.0 / scale));
    let is_signed = matches!(extract, ExtractI8 | ExtractI16);
    let float = if is_signed { b.i2f32(integer) } else { b.u2f32(integer) };
    let (scaled, lowest) = (b.fmul(float, inverse), b.float(32, -1.0));
    if is_signed { b.fmax(scaled, lowest) } else { scaled }
}
