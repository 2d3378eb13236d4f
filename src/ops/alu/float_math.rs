//! The longer bodies of float operations.

use super::AluContext;
use super::int_math::{element, pack, signed_element};
use crate::num::{FloatFormat, FloatMode, Rounding, int_max, int_min, mask};

/// Steps of compound operations, each rounded to the instruction's width.
impl AluContext {
    pub(super) fn plus(&self, a: f64, b: f64) -> f64 {
        self.mode().round(self.mode().sum(a, b), self.bits)
    }

    pub(super) fn times(&self, a: f64, b: f64) -> f64 {
        self.mode().round(self.mode().product(a, b), self.bits)
    }

    pub(super) fn over(&self, a: f64, b: f64) -> f64 {
        self.mode().round(self.mode().quotient(a, b), self.bits)
    }

    /// Adds neighbours, then neighbouring sums, and so on.
    pub(super) fn total(&self, terms: &[f64]) -> f64 {
        match terms {
            [] => 0.0,
            [only] => *only,
            _ => {
                let (low, high) = terms.split_at(terms.len().next_power_of_two() / 2);
                self.plus(self.total(low), self.total(high))
            }
        }
    }

    pub(super) fn dot(&self, a: &[f64], b: &[f64]) -> f64 {
        let mut products = [0.0; 16];
        for (product, (a, b)) in products.iter_mut().zip(a.iter().zip(b)) {
            *product = self.times(*a, *b);
        }
        let products = &mut products[..a.len()];
        // Mesa folds three products starting from the last.
        if a.len() == 3 {
            products.reverse();
        }
        self.total(products)
    }

    /// The float of `bits` bits for a signed integer.
    pub(super) fn signed(&self, value: i64, bits: u8) -> f64 {
        self.modes.at(bits).integer(value.unsigned_abs(), value < 0, bits)
    }

    /// The float of `bits` bits for an unsigned integer.
    pub(super) fn unsigned(&self, value: u64, bits: u8) -> f64 {
        self.modes.at(bits).integer(value, false, bits)
    }
}

/// The smaller number: a NaN loses, and -0 is below +0.
#[inline]
pub(super) fn minimum(a: f64, b: f64) -> f64 {
    if a < b || b.is_nan() || (a == b && a.is_sign_negative()) { a } else { b }
}

/// The larger number: a NaN loses, and +0 is above -0.
#[inline]
pub(super) fn maximum(a: f64, b: f64) -> f64 {
    if a > b || b.is_nan() || (a == b && a.is_sign_positive()) { a } else { b }
}

/// A NaN becomes `low`.
#[inline]
pub(super) fn clamp(value: f64, low: f64, high: f64) -> f64 {
    minimum(maximum(value, low), high)
}

pub(super) fn sign(value: f64) -> f64 {
    match value {
        0.0 => value,
        _ if value.is_nan() => 0.0,
        _ => value.signum(),
    }
}

pub(super) fn unordered(a: f64, b: f64) -> bool {
    a.is_nan() || b.is_nan()
}

#[inline(never)]
pub(super) fn all_equal<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a == b
}

/// Truncates toward zero and saturates; a NaN becomes 0.
#[inline]
pub(super) fn to_int(value: f64, bits: u8) -> i64 {
    (value as i64).clamp(int_min(bits), int_max(bits))
}

/// Truncates toward zero and saturates; a NaN becomes 0.
#[inline]
pub(super) fn to_uint(value: f64, bits: u8) -> u64 {
    (value as u64).min(mask(bits))
}

#[inline]
pub(super) fn fits_int(value: f64, bits: u8) -> bool {
    let lowest = int_min(bits) as f64;
    (value >= lowest || value > lowest - 1.0) && value < -lowest
}

#[inline]
pub(super) fn fits_uint(value: f64, bits: u8) -> bool {
    value > -1.0 && value < int_min(bits) as f64 * -2.0
}

pub(super) fn to_half(value: f64, rounding: Rounding) -> u64 {
    FloatFormat::F16.encode(value, rounding)
}

pub(super) fn pack_halves(values: [f64; 2], rounding: Rounding) -> u64 {
    pack(&values.map(|value| to_half(value, rounding)), 16)
}

pub(super) fn unpack_half(word: u64, index: u8, flush_denormals: bool) -> f64 {
    FloatMode { flush_denormals, ..FloatMode::default() }.decode(element(word, index, 16), 16)
}

/// Rounds to a half, and to zero below the normal halves.
pub(super) fn quantize_to_half(value: f64) -> f64 {
    if value.abs() < FloatFormat::F16.min_normal() {
        return 0f64.copysign(value);
    }
    FloatMode::default().round(value, 16)
}

/// Fills 32 bits with fixed-point numbers from `low` (0 or -1) to 1.
pub(super) fn pack_normalized<const N: usize>(values: [f64; N], low: f64) -> u64 {
    let width = (32 / N) as u8;
    let scale = mask(width - u8::from(low < 0.0)) as f32;
    let fixed = |value| (clamp(value, low, 1.0) as f32 * scale).round_ties_even() as i64 as u64;
    pack(&values.map(fixed), width)
}

pub(super) fn unpack_unorm(word: u64, index: u8, width: u8) -> f64 {
    element(word, index, width.into()) as f64 / mask(width) as f64
}

pub(super) fn unpack_snorm(word: u64, index: u8, width: u8) -> f64 {
    maximum(signed_element(word, index, width.into()) as f64 / int_max(width) as f64, -1.0)
}

pub(super) fn from_bfloat(value: u64) -> f64 {
    FloatFormat::BFLOAT16.decode(value)
}

pub(super) fn to_bfloat(value: f64) -> u64 {
    FloatFormat::BFLOAT16.encode(value, Rounding::NearestEven)
}

/// Converts to an 8-bit float; `saturate` turns what is too large into the largest number.
pub(super) fn to_float8(value: f64, format: FloatFormat, saturate: bool) -> u64 {
    let limit = if saturate { format.max() } else { f64::INFINITY };
    format.encode(value.clamp(-limit, limit), Rounding::NearestEven)
}

pub(super) fn unpack_float8(word: u64, format: FloatFormat) -> [f64; 4] {
    [0u8, 1, 2, 3].map(|index| format.decode(element(word, index, 8)))
}

/// Adds the products to `start` one by one, in fused 32-bit steps.
pub(super) fn accumulate(a: &[f64], b: &[f64], start: f64) -> f64 {
    a.iter().zip(b).fold(start, |sum, (a, b)| FloatMode::default().fused(*a, *b, sum, 32))
}

/// [`accumulate`] on `bfloat16` bits.
pub(super) fn accumulate_bfloats(a: &[u64], b: &[u64], start: f64) -> f64 {
    let step = |sum, (a, b): (&u64, &u64)| accumulate(&[from_bfloat(*a)], &[from_bfloat(*b)], sum);
    a.iter().zip(b).fold(start, step)
}

/// Projects a direction onto a cube: t, s, twice the major axis, and the face.
pub(crate) fn cube([x, y, z]: [f64; 3]) -> [f64; 4] {
    let (major, first_face) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        (z, 4)
    } else if y.abs() >= x.abs() {
        (y, 2)
    } else {
        (x, 0)
    };
    let face = first_face + usize::from(major < 0.0);
    let (s, t) = [(-z, -y), (z, -y), (x, z), (x, -z), (x, -y), (-x, -y)][face];
    [t, s, 2.0 * major, face as f64]
}

/// The coordinates within the cube's face, around one half.
pub(super) fn cube_face_coordinate(context: &AluContext, direction: [f64; 3]) -> f64 {
    let [t, s, major, _] = cube(direction);
    context.plus(context.times(context.pick([s, t]), context.over(1.0, major)), 0.5)
}
