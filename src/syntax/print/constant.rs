//! Constants, where they are defined and where they are used.

use std::fmt::Write;

use super::usage::Use;
use super::{Printer, write_list};
use crate::ir::Value;
use crate::num::{float_to_f64, sign_bit, sign_extend};
use crate::ops::{BaseType, write_decimal};

fn write_hex(out: &mut String, value: u64, min_digits: u32) {
    out.push_str("0x");
    let digits = (u64::BITS - value.leading_zeros()).div_ceil(4).max(min_digits);
    for digit in (0..digits).rev() {
        out.push(char::from(b"0123456789abcdef"[(value >> (4 * digit)) as usize & 15] & 0x7f));
    }
}

fn write_bool(out: &mut String, value: u64) {
    out.push_str(if value == 0 { "false" } else { "true" });
}

const MILLION: u64 = 1_000_000;

/// A float's magnitude below a million, in millionths, with ties to even as C rounds them.
fn millionths(magnitude: f64) -> u64 {
    let bits = magnitude.to_bits();
    let shift = 1075 - (bits >> 52);
    if shift >= 127 {
        return 0;
    }
    let scaled = u128::from(bits & ((1 << 52) - 1) | 1 << 52) * u128::from(MILLION);
    let is_odd = scaled >> shift & 1;
    ((scaled + (1 << (shift - 1)) - 1 + is_odd) >> shift) as u64
}

/// C's `%f`, or for large numbers `%e` if that is allowed.
fn write_float(out: &mut String, value: u64, bits: u8, may_use_exponent: bool) {
    if value & sign_bit(bits) != 0 {
        out.push('-');
    }
    let magnitude = float_to_f64(value, bits).abs();
    if magnitude < MILLION as f64 {
        let scaled = millionths(magnitude);
        write_decimal(out, scaled / MILLION);
        out.push('.');
        let digit = |place: u64| char::from(b'0' + (scaled / place % 10) as u8);
        [100_000, 10_000, 1000, 100, 10, 1].into_iter().for_each(|place| out.push(digit(place)));
    } else if !magnitude.is_finite() {
        out.push_str(if magnitude.is_nan() { "nan" } else { "inf" });
    } else if may_use_exponent {
        let exponent = out.len() + "1.000000e".len();
        let _ = write!(out, "{magnitude:.6e}");
        out.insert_str(exponent, if out.len() == exponent + 1 { "+0" } else { "+" });
    } else {
        let _ = write!(out, "{magnitude:.6}");
    }
}

fn has_floats(bits: u8) -> bool {
    matches!(bits, 16 | 32 | 64)
}

impl Printer<'_> {
    /// The bits, and then each other reading that may be the intended one.
    pub(super) fn write_definition(&self, out: &mut String, constant: Value, values: &[u64]) {
        let bits = self.func.bits(constant);
        out.push_str("load_const (");
        let each = || values.iter().copied();
        if bits <= 1 {
            write_list(out, each(), write_bool);
            return out.push(')');
        }
        let bits = bits.min(64);
        write_list(out, each(), |out, value| write_hex(out, value, u32::from(bits / 4)));
        let equals = if values.len() > 1 { ") = (" } else { " = " };
        let usage = self.usage.of(constant);
        if has_floats(bits) && usage != Use::INTEGER {
            out.push_str(equals);
            write_list(out, each(), |out, value| write_float(out, value, bits, !self.is_classic));
        }
        if !self.is_classic && usage != Use::FLOAT {
            if each().any(|value| sign_extend(value, bits) < 0) {
                out.push_str(equals);
                write_list(out, each().map(|value| sign_extend(value, bits)), |out, signed| {
                    out.push_str(if signed < 0 { "" } else { "+" });
                    write_decimal(out, signed);
                });
            }
            if each().any(|value| value >= 10) {
                out.push_str(equals);
                write_list(out, each(), write_decimal);
            }
        }
        out.push(')');
    }

    /// What modern text puts after a constant's name: one reading, by `read_as` if it is known.
    pub(super) fn write_inline(
        &self,
        out: &mut String,
        constant: Value,
        values: &[u64],
        read_as: Option<BaseType>,
    ) {
        let bits = self.func.bits(constant);
        let is_float = match read_as {
            Some(base) => base == BaseType::Float,
            None => self.usage.of(constant) == Use::FLOAT,
        };
        out.push_str(" (");
        write_list(out, values, |out, &value| {
            if bits == 1 || read_as == Some(BaseType::Bool) {
                write_bool(out, value);
            } else if is_float && has_floats(bits) {
                write_float(out, value, bits, true);
            } else {
                write_hex(out, value, 1);
            }
        });
        out.push(')');
    }
}
