//! Ranges of floats.
//!
//! Sums and products only get bounds that no rounding or regrouping can cross, such as their sign.

use super::Ranges;
use crate::ir::{Function, InstKind, Value};
use crate::num::{float_to_f64, flush_denormal};
use crate::ops::AluOp;

const INFINITY: f64 = f64::INFINITY;

/// What is known of a float. The bounds say nothing of NaNs, or of a zero's sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatRange {
    pub lower: f64,
    pub upper: f64,
    /// It is never a NaN.
    pub is_number: bool,
    /// It has no fraction, so rounding leaves it alone.
    pub is_whole: bool,
}

impl FloatRange {
    pub const ANY: Self =
        Self { lower: -INFINITY, upper: INFINITY, is_number: false, is_whole: false };
    const WHOLE_NUMBER: Self = Self { is_number: true, is_whole: true, ..Self::ANY };

    /// The range of a constant, which counts as zero too if it is a denormal.
    pub fn exactly(value: u64, bits: u8) -> Self {
        let [number, flushed] =
            [value, flush_denormal(value, bits)].map(|value| float_to_f64(value, bits));
        if number.is_nan() {
            return Self::ANY;
        }
        let (lower, upper) = (number.min(flushed), number.max(flushed));
        Self { lower, upper, is_number: true, is_whole: number == number.trunc() }
    }

    pub fn contains(self, number: f64) -> bool {
        let is_inside = (self.lower..=self.upper).contains(&number)
            && (!self.is_whole || number == number.trunc());
        is_inside || number.is_nan() && !self.is_number
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            lower: self.lower.min(other.lower),
            upper: self.upper.max(other.upper),
            is_number: self.is_number && other.is_number,
            is_whole: self.is_whole && other.is_whole,
        }
    }

    fn bounded(self, lower: f64, upper: f64) -> Self {
        Self { lower, upper, ..self }
    }

    fn is_finite(self) -> bool {
        self.is_number && self.lower.is_finite() && self.upper.is_finite()
    }

    fn negated(self) -> Self {
        self.bounded(-self.upper, -self.lower)
    }

    fn magnitude(self) -> f64 {
        self.upper.max(-self.lower)
    }

    fn max(self, other: Self) -> Self {
        // A NaN loses, and leaves the other operand as it is.
        let alone = |nan: Self, rest: Self| if nan.is_number { INFINITY } else { rest.lower };
        let lower = self.lower.max(other.lower).min(alone(self, other)).min(alone(other, self));
        Self { lower, is_number: self.is_number || other.is_number, ..self.union(other) }
    }

    fn min(self, other: Self) -> Self {
        self.negated().max(other.negated()).negated()
    }

    fn plus(self, other: Self) -> Self {
        let both = self.union(other);
        Self {
            lower: if both.lower >= 0.0 { 0.0 } else { -INFINITY },
            upper: if both.upper <= 0.0 { 0.0 } else { INFINITY },
            is_number: both.is_number && (self.is_finite() || other.is_finite()),
            is_whole: both.is_whole,
        }
    }

    fn times(self, other: Self, is_square: bool) -> Self {
        let both = self.union(other);
        let upper = if both.magnitude() <= 1.0 { 1.0 } else { INFINITY };
        let lower = if is_square || both.lower >= 0.0 || both.upper <= 0.0 { 0.0 } else { -upper };
        Self { lower, upper, is_number: both.is_finite(), is_whole: both.is_whole }
    }
}

impl Ranges {
    pub(super) fn compute_float(
        &mut self,
        func: &Function,
        value: Value,
        component: u8,
    ) -> Option<FloatRange> {
        let srcs = func.srcs(value);
        match func.kind(value) {
            InstKind::Alu(alu) if alu.op.is_vec() => {
                Some(self.float(func, srcs[usize::from(component)]))
            }
            InstKind::Alu(alu) => {
                let are_twins = srcs.get(1) == Some(&srcs[0]);
                let operand = |at: usize| self.float(func, srcs[at].component(component));
                of_operation(alu.op, are_twins, operand)
            }
            InstKind::Phi => {
                let each = srcs.iter().map(|src| self.float(func, src.component(component)));
                each.reduce(FloatRange::union)
            }
            _ => None,
        }
    }
}

/// `are_twins` tells that the first two operands are the same.
fn of_operation(
    op: AluOp,
    are_twins: bool,
    mut operand: impl FnMut(usize) -> FloatRange,
) -> Option<FloatRange> {
    use AluOp::*;
    let whole = |lower, upper| FloatRange::WHOLE_NUMBER.bounded(lower, upper);
    Some(match op {
        Mov | Fcanonicalize | F2f64 => operand(0),
        Bcsel | B32csel => operand(1).union(operand(2)),
        Fneg => operand(0).negated(),
        Fabs => operand(0).bounded(0.0, operand(0).magnitude()),
        Fmax => operand(0).max(operand(1)),
        Fmin => operand(0).min(operand(1)),
        Fsat => operand(0).max(whole(0.0, 0.0)).min(whole(1.0, 1.0)),
        Fadd => operand(0).plus(operand(1)),
        Fsub => operand(0).plus(operand(1).negated()),
        Fmul => operand(0).times(operand(1), are_twins),
        Ffma => operand(0).times(operand(1), are_twins).plus(operand(2)),
        Ffloor | Fceil | Ftrunc | FroundEven => {
            let range = operand(0);
            FloatRange { is_whole: true, ..range.bounded(range.lower.floor(), range.upper.ceil()) }
        }
        Fsign => whole(-1.0, 1.0),
        B2f16 | B2f32 | B2f64 => whole(0.0, 1.0),
        U2f16 | U2f32 | U2f64 => whole(0.0, INFINITY),
        I2f16 | I2f32 | I2f64 => FloatRange::WHOLE_NUMBER,
        Ffract => FloatRange::ANY.bounded(0.0, 1.0),
        Fsqrt | Fexp2 => FloatRange::ANY.bounded(0.0, INFINITY),
        Fdot2 | Fdot3 | Fdot4 if are_twins => FloatRange::ANY.bounded(0.0, INFINITY),
        _ => return None,
    })
}
