//! The values that a rule is tried on, and what it is told about them.

use crate::analysis::{FloatRange, IntRange};
use crate::num::{FloatFormat, float_from_f64, mask, sign_bit};
use crate::ops::MAX_LANES;
use crate::passes::algebraic::rule::{Literal, NodeKind, Rule};
use crate::passes::algebraic::values::{Knowledge, Values};

pub(super) struct Sampler {
    rng: fastrand::Rng,
    /// The rule's own, near which its conditions tend to change.
    integers: Vec<u64>,
    floats: Vec<f64>,
}

impl Sampler {
    pub fn new(rule: &Rule, seed: u64) -> Self {
        let (mut integers, mut floats) = (vec![0], vec![0.0, 1.0, 0.5, 2.0]);
        for node in &rule.nodes {
            match node.kind {
                NodeKind::Literal(Literal::Int(value)) => integers.push(value as u64),
                NodeKind::Literal(Literal::Float(value)) => floats.push(value),
                _ => {}
            }
        }
        Self { rng: fastrand::Rng::with_seed(seed), integers, floats }
    }

    /// Sometimes a relative of `last`, the value of the previous variable.
    pub fn int(&mut self, bits: u8, last: u64) -> u64 {
        let rng = &mut self.rng;
        let base = match rng.u8(..10) {
            0 | 1 => rng.u64(..),
            2 => rng.u64(..) >> rng.u8(..64),
            3 => rng.u64(..=2 * u64::from(bits)),
            4 => rng.u64(..8),
            5 => 1 << rng.u8(..bits),
            6 => mask(rng.u8(1..=bits)) << rng.u8(..bits),
            7 => sign_bit([8, 16, 32, bits, bits, bits][rng.usize(..6)]),
            8 => self.integers[rng.usize(..self.integers.len())],
            _ => last,
        };
        let varied = match rng.u8(..10) {
            0 => base.wrapping_add(1),
            1 | 2 => base.wrapping_sub(1),
            3 => base.wrapping_neg(),
            4 => !base,
            _ => base,
        };
        varied & mask(bits)
    }

    pub fn float(&mut self, bits: u8, is_moderate: bool, last: u64) -> u64 {
        let (rng, format) = (&mut self.rng, FloatFormat::of(bits));
        let sign = if rng.bool() { sign_bit(bits) } else { 0 };
        let number = match rng.u8(..if is_moderate { 8 } else { 13 }) {
            0 => [0.0, f64::INFINITY, f64::NAN][rng.usize(..3)],
            1 | 2 => self.floats[rng.usize(..self.floats.len())],
            3..=5 => f64::from(rng.u8(1..=16)) / 4.0,
            6 | 7 => 0.25 + 3.0 * rng.f64(),
            8 => [format.max(), format.min_normal(), 1.0 / format.epsilon()][rng.usize(..3)],
            9 => f64::from(rng.i8(-30..30)).exp2(),
            10 => return rng.u64(..) & mask(format.fraction_bits()) >> rng.u8(..10) | sign,
            11 => return (last.wrapping_add(rng.u64(..2)) ^ sign) & mask(bits),
            _ => return rng.u64(..) & mask(bits),
        };
        float_from_f64(number, bits) ^ sign
    }
}

/// Stands in for range analysis. It gives the exact value or any looser range, since a rule
/// must be right however little is known.
pub(super) struct Guesses<'a> {
    sampler: &'a mut Sampler,
    bits: u8,
    column: [u64; MAX_LANES],
}

impl<'a> Guesses<'a> {
    pub fn new(sampler: &'a mut Sampler) -> Self {
        Self { sampler, bits: 0, column: [0; MAX_LANES] }
    }

    pub fn about(&mut self, values: &Values<MAX_LANES>, node: usize) {
        (self.bits, self.column) = (values.bits[node], values.columns[node]);
    }

    fn other(&mut self, lane: usize, sample: impl Fn(&mut Sampler, u64) -> u64) -> u64 {
        let value = self.column[lane];
        if self.sampler.rng.u8(..4) == 0 { sample(self.sampler, value) } else { value }
    }
}

impl Knowledge for Guesses<'_> {
    fn int_range(&mut self, _: usize, lane: usize) -> IntRange {
        let bits = self.bits;
        let other = self.other(lane, |sampler, value| sampler.int(bits, value));
        IntRange::exactly(self.column[lane]).union(IntRange::exactly(other))
    }

    fn float_range(&mut self, _: usize, lane: usize) -> FloatRange {
        let bits = self.bits;
        let other = self.other(lane, |sampler, value| sampler.float(bits, false, value));
        let range = FloatRange::exactly(self.column[lane], bits);
        if range.is_number {
            return range.union(FloatRange::exactly(other, bits));
        }
        // A NaN lies within any bounds.
        let other = FloatRange::exactly(self.sampler.float(bits, false, 0), bits);
        FloatRange { is_number: false, ..other }
    }
}
