//! Floats of 16, 32 and 64 bits under a rounding and a denormal mode.
//!
//! Arithmetic is done in `f64` and then rounded to the width. For the basic
//! operations that gives the correctly rounded result: `f64` has more than twice
//! the precision of `f32`, and rounding twice in one direction is harmless.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

use super::{FloatFormat, mask, sign_bit};

/// Where a result goes that the format cannot hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// To the nearest number, and to the even one of two.
    #[default]
    NearestEven,
    /// Toward zero.
    TowardZero,
    /// Toward positive infinity.
    Up,
    /// Toward negative infinity.
    Down,
}

impl Rounding {
    /// Whether the magnitude of a number with this sign never grows.
    pub(super) fn truncates(self, negative: bool) -> bool {
        match self {
            Self::NearestEven => false,
            Self::TowardZero => true,
            Self::Up => negative,
            Self::Down => !negative,
        }
    }

    /// Drops the lowest `count` bits, under 64, of a magnitude.
    pub(super) fn shift_right(self, magnitude: u64, count: u8, negative: bool) -> u64 {
        let (kept, lost) = (magnitude >> count, magnitude & mask(count));
        let grows = match self {
            _ if lost == 0 => false,
            Self::NearestEven => lost + (kept & 1) > sign_bit(count),
            _ => !self.truncates(negative),
        };
        kept + u64::from(grows)
    }

    fn to_apfloat(self) -> Round {
        match self {
            Self::NearestEven => Round::NearestTiesToEven,
            Self::TowardZero => Round::TowardZero,
            Self::Up => Round::TowardPositive,
            Self::Down => Round::TowardNegative,
        }
    }
}

/// The number held in a float of 16, 32 or 64 bits.
#[inline(always)]
pub fn float_to_f64(value: u64, bits: u8) -> f64 {
    match bits {
        32 => f64::from(f32::from_bits(value as u32)),
        64 => f64::from_bits(value),
        _ => FloatFormat::F16.decode(value),
    }
}

/// The nearest float of 16, 32 or 64 bits. Every NaN becomes [`FloatFormat::nan`].
#[inline(always)]
pub fn float_from_f64(number: f64, bits: u8) -> u64 {
    match bits {
        32 if !number.is_nan() => u64::from((number as f32).to_bits()),
        64 if !number.is_nan() => number.to_bits(),
        _ => FloatFormat::of(bits).encode(number, Rounding::NearestEven),
    }
}

/// Replaces a denormal by the zero of its sign.
pub fn flush_denormal(value: u64, bits: u8) -> u64 {
    if value & FloatFormat::of(bits).exponent_mask() == 0 { value & sign_bit(bits) } else { value }
}

/// How floats of one width are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode {
    /// How results are rounded.
    pub rounding: Rounding,
    /// Whether denormal operands and results count as zero.
    pub flush_denormals: bool,
}

impl FloatMode {
    /// The bits of a float as an operation sees them.
    #[inline(always)]
    pub fn flush(self, value: u64, bits: u8) -> u64 {
        if self.flush_denormals { flush_denormal(value, bits) } else { value }
    }

    /// Reads an operand.
    #[inline(always)]
    pub fn decode(self, value: u64, bits: u8) -> f64 {
        float_to_f64(self.flush(value, bits), bits)
    }

    /// Rounds a result to its width.
    #[inline(always)]
    pub fn encode(self, number: f64, bits: u8) -> u64 {
        if self.rounding == Rounding::NearestEven && !self.flush_denormals {
            float_from_f64(number, bits)
        } else {
            self.encode_in_software(number, bits)
        }
    }

    #[inline(never)]
    fn encode_in_software(self, number: f64, bits: u8) -> u64 {
        self.flush(FloatFormat::of(bits).encode(number, self.rounding), bits)
    }

    /// The number that [`Self::encode`] would store.
    pub fn round(self, number: f64, bits: u8) -> f64 {
        float_to_f64(self.encode(number, bits), bits)
    }

    /// `a + b`, ready for [`Self::encode`].
    #[inline(always)]
    pub fn sum(self, a: f64, b: f64) -> f64 {
        match self.rounding {
            Rounding::NearestEven => a + b,
            _ => self.directed([a, b, 0.0], |[a, b, _], round| a.add_r(b, round).value),
        }
    }

    /// `a * b`, ready for [`Self::encode`].
    #[inline(always)]
    pub fn product(self, a: f64, b: f64) -> f64 {
        match self.rounding {
            Rounding::NearestEven => a * b,
            _ => self.directed([a, b, 0.0], |[a, b, _], round| a.mul_r(b, round).value),
        }
    }

    /// `a / b`, ready for [`Self::encode`].
    #[inline(always)]
    pub fn quotient(self, a: f64, b: f64) -> f64 {
        match self.rounding {
            Rounding::NearestEven => a / b,
            _ => self.directed([a, b, 0.0], |[a, b, _], round| a.div_r(b, round).value),
        }
    }

    /// `a * b + c` with one rounding, ready for [`Self::encode`] at this width.
    #[inline]
    pub fn fused(self, a: f64, b: f64, c: f64, bits: u8) -> f64 {
        match self.rounding {
            Rounding::NearestEven if bits == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
            Rounding::NearestEven => a.mul_add(b, c),
            _ => self.directed([a, b, c], |[a, b, c], round| a.mul_add_r(b, c, round).value),
        }
    }

    /// An integer, given by magnitude and sign, ready for [`Self::encode`] at this width.
    #[inline]
    pub fn integer(self, magnitude: u64, negative: bool, bits: u8) -> f64 {
        let precision = FloatFormat::of(bits).fraction_bits() + 1;
        let number = if magnitude >> 53 == 0 {
            magnitude as f64
        } else {
            let excess = 64 - magnitude.leading_zeros() as u8 - precision;
            self.rounding.shift_right(magnitude, excess, negative) as f64 * (1u64 << excess) as f64
        };
        if negative { -number } else { number }
    }

    #[cold]
    fn directed(self, operands: [f64; 3], operation: fn([Double; 3], Round) -> Double) -> f64 {
        let operands = operands.map(|number| Double::from_bits(number.to_bits().into()));
        f64::from_bits(operation(operands, self.rounding.to_apfloat()).to_bits() as u64)
    }
}

/// The modes of 16-, 32- and 64-bit floats. The default is IEEE's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatModes(pub [FloatMode; 3]);

impl FloatModes {
    /// The mode of floats of this width.
    #[inline(always)]
    pub fn at(&self, bits: u8) -> FloatMode {
        self.0[usize::from(bits / 32).min(2)]
    }
}
