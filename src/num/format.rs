//! Binary floating-point formats, and exact conversion between them and `f64`.

use super::{Rounding, mask};

/// The layout of a binary float: a sign, an exponent and a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    exponent_bits: u8,
    fraction_bits: u8,
    /// Without infinities, the top exponent holds ordinary numbers and one NaN.
    has_infinity: bool,
}

impl FloatFormat {
    /// IEEE binary16.
    pub const F16: Self = Self::ieee(5, 10);
    /// IEEE binary32.
    pub const F32: Self = Self::ieee(8, 23);
    /// IEEE binary64.
    pub const F64: Self = Self::ieee(11, 52);
    /// The top half of a binary32.
    pub const BFLOAT16: Self = Self::ieee(8, 7);
    /// The 8-bit float with the wider range.
    pub const E5M2: Self = Self::ieee(5, 2);
    /// The 8-bit float with no infinities.
    pub const E4M3FN: Self = Self { exponent_bits: 4, fraction_bits: 3, has_infinity: false };

    const fn ieee(exponent_bits: u8, fraction_bits: u8) -> Self {
        Self { exponent_bits, fraction_bits, has_infinity: true }
    }

    /// The IEEE format of 16, 32 or 64 bits.
    #[inline]
    pub const fn of(bits: u8) -> Self {
        match bits {
            64 => Self::F64,
            32 => Self::F32,
            _ => Self::F16,
        }
    }

    /// The number of stored fraction bits.
    #[inline]
    pub const fn fraction_bits(self) -> u8 {
        self.fraction_bits
    }

    /// The exponent field, all ones.
    #[inline]
    pub const fn exponent_mask(self) -> u64 {
        mask(self.exponent_bits) << self.fraction_bits
    }

    #[inline]
    const fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The exponent of the smallest normal number.
    #[inline]
    const fn min_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1))
    }

    /// The first magnitude that is not a finite number.
    #[inline]
    const fn overflow(self) -> u64 {
        if self.has_infinity { self.exponent_mask() } else { self.sign_bit() - 1 }
    }

    /// The quiet NaN that every operation produces, so that results do not depend on the host.
    #[inline]
    pub const fn nan(self) -> u64 {
        self.overflow() | 1 << (self.fraction_bits - 1)
    }

    /// The smallest positive normal number.
    #[inline]
    pub const fn min_normal(self) -> f64 {
        f64::from_bits(((self.min_exponent() + 1023) as u64) << 52)
    }

    /// The distance from 1 to the next larger number.
    #[inline]
    pub const fn epsilon(self) -> f64 {
        f64::from_bits((1023 - self.fraction_bits as u64) << 52)
    }

    /// The largest finite number.
    pub fn max(self) -> f64 {
        self.decode(self.overflow() - 1)
    }

    /// The number that these bits stand for.
    pub fn decode(self, value: u64) -> f64 {
        let magnitude = value & (self.sign_bit() - 1);
        let number = if magnitude >= self.overflow() {
            let infinite = self.has_infinity && magnitude == self.overflow();
            if infinite { f64::INFINITY } else { f64::NAN }
        } else if magnitude >> self.fraction_bits == 0 {
            magnitude as f64 * self.epsilon() * self.min_normal()
        } else {
            let rebias = ((self.min_exponent() + 1022) as u64) << 52;
            f64::from_bits((magnitude << (52 - self.fraction_bits)) + rebias)
        };
        if value & self.sign_bit() == 0 { number } else { -number }
    }

    /// The bits of `number`, rounded once.
    pub fn encode(self, number: f64, rounding: Rounding) -> u64 {
        if number.is_nan() {
            return self.nan();
        }
        let negative = number.is_sign_negative();
        let sign = if negative { self.sign_bit() } else { 0 };
        if number.is_infinite() {
            return sign | self.overflow();
        }
        let field = (number.to_bits() >> 52 & 0x7ff) as i32;
        let significand = number.to_bits() & mask(52) | u64::from(field != 0) << 52;
        let above_minimum = field.max(1) - 1023 - self.min_exponent();
        let dropped = 52 - i32::from(self.fraction_bits) - above_minimum.min(0);
        let rounded = rounding.shift_right(significand, dropped.min(63) as u8, negative);
        // The hidden bit, and any carry out of the fraction, step the exponent.
        let magnitude = ((above_minimum.max(0) as u64) << self.fraction_bits) + rounded;
        let limit = self.overflow() - u64::from(rounding.truncates(negative));
        sign | magnitude.min(limit)
    }
}
