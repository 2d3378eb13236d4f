//! How far another legal compilation of a shader might move each value.
//!
//! This is a running error analysis. An operation that may be rewritten adds a bound on its
//! own rounding to the spread of its operands. Two shaders that compute the same real
//! function then differ by at most the sum of their slacks.

use smallvec::SmallVec;

use crate::num::{FloatFormat, Rounding, float_to_f64, mask, sign_bit, sign_extend};
use crate::ops::{AluContext, AluFlags, AluOp, AluType, BaseType};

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

/// The largest change in `function` as its arguments move by their radii, alone and together.
pub(super) fn spread(arguments: &[(f64, f64)], function: impl Fn(&[f64]) -> f64) -> f64 {
    let center: SmallVec<[f64; 16]> = arguments.iter().map(|&(value, _)| value).collect();
    let middle = function(&center);
    let change = |moves: &dyn Fn(usize) -> bool| {
        let side = |sign: f64| {
            let moved = arguments.iter().enumerate().map(|(at, &(value, radius))| {
                if moves(at) && radius > 0.0 { value + sign * radius } else { value }
            });
            match function(&moved.collect::<SmallVec<[f64; 16]>>()) {
                moved if moved == middle => 0.0,
                moved if (moved - middle).is_nan() => f64::INFINITY,
                moved => (moved - middle).abs(),
            }
        };
        side(1.0).max(side(-1.0))
    };
    let loose = || (0..arguments.len()).filter(|&at| arguments[at].1 > 0.0);
    let alone: f64 = loose().map(|only| change(&|at| at == only)).sum();
    if loose().count() > 1 { alone.max(change(&|_| true)) } else { alone }
}

/// One evaluation of an ALU operation.
pub(super) struct Evaluation<'a> {
    pub op: AluOp,
    pub context: &'a AluContext,
    pub flags: AluFlags,
    /// One for each column.
    pub operands: &'a [(u64, Slack)],
    pub result: u64,
}

impl Evaluation<'_> {
    /// The slack of the result.
    pub fn slack(&self) -> Slack {
        if let Some(slack) = self.without_arithmetic() {
            return slack;
        }
        let mut floats = SmallVec::<[(f64, f64); 8]>::new();
        for (ty, &(value, slack)) in self.column_types().zip(self.operands) {
            if ty.base != BaseType::Float {
                if !slack.fixes_bits(value, ty.bits) {
                    return Slack::ARBITRARY;
                }
                continue;
            }
            let number = float_to_f64(value, ty.bits);
            if slack.is_arbitrary() || !self.preserves(number) {
                return Slack::ARBITRARY;
            }
            floats.push((number, slack.radius() + flushable(number, ty.bits)));
        }
        let output = self.op.info().output;
        if self.is_near_a_step(&floats) {
            Slack::ARBITRARY
        } else if output.base == BaseType::Float {
            self.float_slack(&floats, output.bits_or(self.context.bits))
        } else {
            Slack::arbitrary_if(self.spread(&floats) > 0.0)
        }
    }

    /// Whether a wrap flag promises what these operands break.
    pub fn wraps(&self) -> bool {
        let &[(a, _), (b, _)] = self.operands else { return false };
        let bits = self.context.bits;
        let exact = |a: i128, b: i128| match self.op {
            AluOp::Iadd => Some(a + b),
            AluOp::Isub => Some(a - b),
            AluOp::Imul | AluOp::Amul => Some(a.saturating_mul(b)),
            AluOp::Ishl => Some(a << (b & i128::from(bits - 1))),
            _ => None,
        };
        let signed = |value| i128::from(sign_extend(value, bits));
        let unsigned_wrap = exact(a.into(), b.into()).is_some_and(|it| it != self.result.into());
        let signed_wrap = exact(signed(a), signed(b)).is_some_and(|it| it != signed(self.result));
        self.flags.contains(AluFlags::NO_UNSIGNED_WRAP) && unsigned_wrap
            || self.flags.contains(AluFlags::NO_SIGNED_WRAP) && signed_wrap
    }

    /// Operations that pass an operand on, or that one operand decides.
    fn without_arithmetic(&self) -> Option<Slack> {
        let is = |wanted| self.operands.contains(&(wanted, Slack::EXACT));
        match (self.op, self.operands) {
            (AluOp::Bcsel | AluOp::B8csel | AluOp::B16csel | AluOp::B32csel, &[test, a, b]) => {
                let chosen = if test.0 == 0 { b } else { a };
                Some(if test.1.is_exact() || a == b { chosen.1 } else { Slack::ARBITRARY })
            }
            (AluOp::Mov, &[(_, slack)]) => Some(slack),
            (AluOp::Iand | AluOp::Imul, _) if is(0) => Some(Slack::EXACT),
            (AluOp::Ior, _) if is(mask(self.context.bits)) => Some(Slack::EXACT),
            _ => None,
        }
    }

    fn column_types(&self) -> impl Iterator<Item = AluType> {
        self.op.info().inputs.iter().flat_map(|input| {
            let ty = AluType::new(input.ty.base, input.ty.bits_or(self.context.bits));
            std::iter::repeat_n(ty, input.size.max(1).into())
        })
    }

    /// Whether a rewrite has to treat this operand or result as IEEE does.
    fn preserves(&self, number: f64) -> bool {
        let needed = if number.is_nan() { AluFlags::PRESERVE_NAN } else { AluFlags::PRESERVE_INF };
        number.is_finite() || self.flags.contains(needed)
    }

    /// Whether a jump in the result may lie strictly inside the operands' ranges.
    fn is_near_a_step(&self, floats: &[(f64, f64)]) -> bool {
        use AluOp::*;
        let touches = |(a, a_radius): (f64, f64), (b, b_radius): (f64, f64)| {
            let signs_differ = a == b && a.is_sign_negative() != b.is_sign_negative();
            (a_radius + b_radius > 0.0 && (a - b).abs() <= a_radius + b_radius)
                || signs_differ && !self.flags.contains(AluFlags::PRESERVE_SIGNED_ZERO)
        };
        let epsilon = FloatFormat::of(self.context.bits).epsilon();
        let compares = self.op.info().output.base == BaseType::Bool || matches!(self.op, Seq | Sne);
        match (self.op, floats) {
            (Fmod | Frem, &[(a, a_radius), (b, b_radius)]) => {
                let quotient = a / b;
                let error = (a_radius + b_radius * quotient.abs()) / b.abs();
                (quotient - quotient.round()).abs() <= error + 8.0 * epsilon * quotient.abs()
            }
            (Frcp | Frsq | Flog2, &[(pole, radius)]) | (Fdiv, &[_, (pole, radius)]) => {
                radius >= pole.abs()
            }
            (Ffract | Fsin | Fcos | FsinAmd | FcosAmd, &[(_, radius)])
            | (FsinNormalized2Pi | FcosNormalized2Pi, &[(_, radius)]) => radius > 0.1,
            // The rounding of these is the driver's choice.
            (PackHalf2x16 | PackHalf2x16Split, _) => {
                let half = FloatFormat::F16;
                floats.iter().any(|&(number, _)| {
                    let rounded = half.decode(half.encode(number, Rounding::TowardZero));
                    rounded != number || number.abs() < half.min_normal()
                })
            }
            (_, &[only]) if compares => touches(only, (0.0, 0.0)),
            _ if compares => {
                let (left, right) = floats.split_at(floats.len() / 2);
                left.iter().zip(right).any(|(a, b)| touches(*a, *b))
            }
            // The sign of a zero shows in the bits of these.
            _ if self.op.name().starts_with("pack") => floats.iter().any(|it| it.0 == 0.0),
            _ => false,
        }
    }

    /// How far the result moves with the operands.
    fn spread(&self, floats: &[(f64, f64)]) -> f64 {
        use AluOp::*;
        let product = |(a, a_radius): (f64, f64), (b, b_radius): (f64, f64)| {
            a.abs() * b_radius + b.abs() * a_radius + a_radius * b_radius
        };
        match (self.op, floats) {
            _ if floats.iter().all(|&(_, radius)| radius == 0.0) => 0.0,
            (Fadd | Fsub | Fneg | Fabs, _) => floats.iter().map(|&(_, radius)| radius).sum(),
            (Fmul, &[a, b]) => product(a, b),
            (Ffma, &[a, b, c]) => product(a, b) + c.1,
            _ => spread(floats, |moved| self.evaluate_at(floats, moved)),
        }
    }

    /// The result with other float operands, each rounded away from its original.
    fn evaluate_at(&self, floats: &[(f64, f64)], moved: &[f64]) -> f64 {
        let mut replacements = floats.iter().zip(moved);
        let replace = |(ty, &(value, _)): (AluType, &(u64, Slack))| {
            if ty.base != BaseType::Float {
                return value;
            }
            let (&(original, _), &moved) = replacements.next().expect("one for each float");
            let outward = if moved > original { Rounding::Up } else { Rounding::Down };
            FloatFormat::of(ty.bits).encode(moved, outward)
        };
        let values: SmallVec<[u64; 8]> =
            self.column_types().zip(self.operands).map(replace).collect();
        let columns: SmallVec<[&[u64]; 8]> = values.chunks(1).collect();
        let mut result = [0];
        let is_undefined = self.op.evaluate_lanes(self.context, &columns, &mut result) != 0;
        match self.op.info().output {
            _ if is_undefined => f64::NAN,
            ty if ty.base == BaseType::Float => {
                float_to_f64(result[0], ty.bits_or(self.context.bits))
            }
            _ => f64::from(result[0] != self.result),
        }
    }

    fn float_slack(&self, floats: &[(f64, f64)], bits: u8) -> Slack {
        let result = float_to_f64(self.result, bits);
        let spread = self.spread(floats);
        if !result.is_finite() {
            let is_inherited = floats.iter().any(|(number, _)| !number.is_finite());
            let is_certain = spread == 0.0 && (is_inherited || self.flags.is_exact());
            let is_kept = is_certain && self.preserves(result);
            return if is_kept { Slack::SAME_NUMBER } else { Slack::ARBITRARY };
        }
        let radius = spread + self.rounding(floats, result, bits) + flushable(result, bits);
        let keeps_sign = self.flags.contains(AluFlags::PRESERVE_SIGNED_ZERO) || floats.is_empty();
        let operands_are_exact = self.operands.iter().all(|(_, slack)| slack.is_exact());
        if radius == 0.0 && self.flags.is_exact() && keeps_sign && operands_are_exact {
            Slack::EXACT
        } else {
            Slack::within(radius)
        }
    }

    /// A bound on what this operation's rounding, in any legal form, adds.
    fn rounding(&self, floats: &[(f64, f64)], result: f64, bits: u8) -> f64 {
        use AluOp::*;
        let format = FloatFormat::of(bits);
        let size = |at: usize| floats[at].0.abs();
        let total = || floats.iter().map(|(number, _)| number.abs()).sum::<f64>();
        let is_basic = matches!(self.op, Fadd | Fsub | Fmul | Fmulz);
        let is_polynomial = is_basic || matches!(self.op, Ffma | Ffmaz);
        let all_coarse = || floats.iter().all(|it| it.1 == 0.0 && is_coarse(it.0, bits));
        if is_basic && self.flags.is_exact() && floats.iter().all(|it| it.1 == 0.0)
            || is_polynomial && all_coarse() && is_coarse(result, bits)
        {
            return 0.0;
        }
        // Regrouping may multiply two such factors first, and lose them to underflow.
        let may_vanish = |at: usize| size(at) != 0.0 && size(at) < format.min_normal().sqrt();
        let product = || {
            let is_fragile = may_vanish(0) || may_vanish(1);
            size(0) * size(1) * if is_fragile { 1.0 / format.epsilon() } else { 1.0 }
        };
        let magnitude = match self.op {
            Fneg | Fabs | Fmin | Fmax | Fsat | FsatSigned | FclampPos | Fsign | Fcanonicalize
            | Ffloor | Fceil | Ftrunc | FroundEven | Fcsel | FcselGe | FcselGt | Seq | Sne
            | Slt | Sge | F2f64 => return 0.0,
            F2f32 if self.context.bits <= 32 => return 0.0,
            F2f16Rtne | F2f16Rtz | F2f16Ru | F2f16Rd if self.flags.is_exact() => return 0.0,
            B2f16 | B2f32 | B2f64 => return 0.0,
            I2f16 | I2f32 | I2f64 | U2f16 | U2f32 | U2f64
                if result.abs() * format.epsilon() < 2.0 =>
            {
                return 0.0;
            }
            Fadd | Fsub | Fsum2 | Fsum3 | Fsum4 | Fmod | Frem | Ffract => total() + result.abs(),
            Fmul | Fmulz => product(),
            Ffma | Ffmaz => product() + size(2),
            Flrp => (size(0) + size(1)) * (1.0 + size(2)) * 2.0,
            Fsin | Fcos | FsinAmd | FcosAmd | FsinNormalized2Pi | FcosNormalized2Pi => {
                8.0 * (1.0 + size(0))
            }
            Flog2 => 4.0 * (1.0 + result.abs()),
            Fexp2 | Fpow => {
                4.0 * result.abs() * (2.0 + result.abs().log2().abs().min(1e3) + total())
            }
            CubeFaceCoordAmd => 2.0,
            _ if self.op.name().contains("dot") || matches!(self.op, Fdph | FdphReplicated) => {
                let (left, right) = floats.split_at(floats.len() / 2);
                let terms = left.iter().zip(right).map(|(a, b)| (a.0 * b.0).abs());
                (terms.sum::<f64>() + total()) * left.len() as f64
            }
            _ => 2.0 * result.abs(),
        };
        let underflow = if floats.iter().all(|it| it.0 != 0.0) { format.min_normal() } else { 0.0 };
        2.0 * format.epsilon() * magnitude + underflow
    }
}

/// What flushing a denormal to zero would change.
fn flushable(number: f64, bits: u8) -> f64 {
    if number.abs() < FloatFormat::of(bits).min_normal() { number.abs() } else { 0.0 }
}

/// Sums and products of such numbers are exact in any order, which keeps loop counters and
/// the like comparable.
fn is_coarse(number: f64, bits: u8) -> bool {
    let (step, largest) = if bits == 16 { (1.0, 32.0) } else { (0.25, 1024.0) };
    number.abs() <= largest && (number / step).fract() == 0.0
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
