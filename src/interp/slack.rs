//! How far another legal compilation of a shader might move each value.
//!
//! This is a running error analysis. An operation that may be rewritten adds a bound on its
//! own rounding to the spread of its operands. Two shaders that compute the same real
//! function then differ by at most the sum of their slacks.

use crate::num::{float_to_f64, sign_bit};

/// The freedom that a value has.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Slack(f64);

impl Slack {
    /// These very bits.
    pub const EXACT: Self = Self(0.0);
    /// This number, but a zero may have either sign and a NaN any payload.
    pub const SAME_NUMBER: Self = Self(f64::from_bits(1));
    /// Any bits at all.
    pub const ARBITRARY: Self = Self(f64::INFINITY);

    /// A float that is at most `radius` away.
    pub fn within(radius: f64) -> Self {
        if radius.is_nan() { Self::ARBITRARY } else { Self(radius.max(Self::SAME_NUMBER.0)) }
    }

    /// [`Self::ARBITRARY`] or [`Self::EXACT`].
    pub fn arbitrary_if(arbitrary: bool) -> Self {
        if arbitrary { Self::ARBITRARY } else { Self::EXACT }
    }

    pub fn is_exact(self) -> bool {
        self == Self::EXACT
    }

    pub fn is_arbitrary(self) -> bool {
        self == Self::ARBITRARY
    }

    /// How far the number may move.
    pub fn radius(self) -> f64 {
        if self > Self::SAME_NUMBER { self.0 } else { 0.0 }
    }

    /// Whether the bits of `value` are certain, as an integer operation needs them to be.
    pub fn fixes_bits(self, value: u64, bits: u8) -> bool {
        let is_ambiguous = || value & !sign_bit(bits) == 0 || float_to_f64(value, bits).is_nan();
        self.is_exact() || self == Self::SAME_NUMBER && !is_ambiguous()
    }

    /// Whether `other`, which has slack of its own, may stand in for `value`.
    pub fn admits(self, value: u64, other: u64, other_slack: Self, bits: u8) -> bool {
        if value == other || self.is_arbitrary() {
            return true;
        }
        let (a, b) = (float_to_f64(value, bits), float_to_f64(other, bits));
        let is_close = a == b || (a - b).abs() <= self.radius() + other_slack.radius();
        !self.is_exact() && (is_close || a.is_nan() && b.is_nan() || other_slack.is_arbitrary())
    }
}

/// One scalar with its slack.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub value: u64,
    pub bits: u8,
    pub slack: Slack,
}

/// The slack of one byte of memory: that of the value which it is byte `index` of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct ByteSlack {
    pub slack: Slack,
    pub bits: u8,
    pub index: u8,
}

impl ByteSlack {
    pub const ARBITRARY: Self = Self { slack: Slack::ARBITRARY, bits: 8, index: 0 };

    /// The slack of a value that is loaded from these bytes.
    pub fn of_value(bytes: impl Iterator<Item = Self>, bits: u8) -> Slack {
        let mut bytes = bytes.zip(0..);
        let Some((first, _)) = bytes.next() else { return Slack::EXACT };
        let is_whole = |(byte, index): (Self, u8)| match first.slack.is_exact() {
            true => byte.slack.is_exact(),
            false => byte == Self { slack: first.slack, bits, index },
        };
        if is_whole((first, 0)) && bytes.all(is_whole) { first.slack } else { Slack::ARBITRARY }
    }
}
