//! The [`Slack`] of an ALU operation's result, given that of its operands.

use smallvec::SmallVec;

use super::Slack;
use crate::num::{FloatFormat, Rounding, float_to_f64, mask, sign_bit, sign_extend};
use crate::ops::{AluContext, AluFlags, AluOp, AluType, BaseType};

/// A number with a digit below this one is unlikely to be round by design.
const FINEST_COARSE_DIGIT: f64 = 1.0 / (1 << 16) as f64;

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
    pub liberties: Liberties,
}

/// What a driver may do even to operations that are exact.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Liberties {
    /// For floats of 16, 32 and 64 bits.
    pub flushes_denormals: [bool; 3],
    pub splits_fma: bool,
    /// Without this, the root or logarithm of a negative number is a NaN that stays one.
    pub ignores_nans: bool,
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
            if slack.is_arbitrary() || !self.preserves(number) && !self.is_certain_nan() {
                return Slack::ARBITRARY;
            }
            floats.push((number, slack.radius() + self.flushable(number, ty.bits)));
        }
        let output = self.op.info().output;
        if self.is_certain_nan() {
            Slack::SAME_NUMBER
        } else if self.is_near_a_step(&floats) {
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

    /// Whether the result is a NaN that no rounding of the operands would have avoided.
    fn is_certain_nan(&self) -> bool {
        let (output, bits) = (self.op.info().output, self.context.bits);
        let is_cause = |&(value, slack): &(u64, Slack)| {
            let is_partial = matches!(self.op, AluOp::Fsqrt | AluOp::Frsq | AluOp::Flog2);
            let number = float_to_f64(value, bits);
            number.is_nan()
                || is_partial && number + slack.radius() < -FloatFormat::of(bits).epsilon()
        };
        !self.liberties.ignores_nans
            && output.base == BaseType::Float
            && float_to_f64(self.result, output.bits_or(bits)).is_nan()
            && self.operands.iter().any(is_cause)
    }

    /// Whether a jump in the result may lie strictly inside the operands' ranges.
    fn is_near_a_step(&self, floats: &[(f64, f64)]) -> bool {
        use AluOp::*;
        let touches = |(a, a_radius): (f64, f64), (b, b_radius): (f64, f64)| {
            a_radius + b_radius > 0.0 && (a - b).abs() <= a_radius + b_radius
        };
        let epsilon = FloatFormat::of(self.context.bits).epsilon();
        let compares = self.op.info().output.base == BaseType::Bool || matches!(self.op, Seq | Sne);
        match (self.op, floats) {
            (Fmod | Frem, &[(a, a_radius), (b, b_radius)]) => {
                let quotient = a / b;
                let error = (a_radius + b_radius * quotient.abs()) / b.abs();
                (quotient - quotient.round()).abs() <= error + 8.0 * epsilon * quotient.abs()
            }
            (Fpow, &[(base, radius), _]) => base <= radius,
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
        let output = self.op.info().output;
        match self.evaluate(&values) {
            None => f64::NAN,
            Some(result) if output.base == BaseType::Float => {
                float_to_f64(result, output.bits_or(self.context.bits))
            }
            Some(result) => f64::from(result != self.result),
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
        let radius = spread + self.rounding(floats, result, bits) + self.flushable(result, bits);
        let keeps_sign = self.flags.contains(AluFlags::PRESERVE_SIGNED_ZERO) || floats.is_empty();

        if radius == 0.0 && self.flags.is_exact() && keeps_sign && !self.shows_loose_bits() {
            Slack::EXACT
        } else {
            Slack::within(radius)
        }
    }

    /// Whether the result could change with the sign of a zero, or a NaN, among the operands.
    fn shows_loose_bits(&self) -> bool {
        let columns = self.column_types().zip(self.operands).enumerate();
        let loose: SmallVec<[(usize, u64); 4]> = columns
            .filter(|(_, (ty, (value, slack)))| !slack.fixes_bits(*value, ty.bits))
            .map(|(at, (ty, _))| (at, sign_bit(ty.bits)))
            .collect();
        let changes = |flipped: u32| {
            let mut values: SmallVec<[u64; 8]> = self.operands.iter().map(|it| it.0).collect();
            let chosen = loose.iter().enumerate().filter(|(number, _)| flipped >> number & 1 != 0);
            chosen.for_each(|(_, &(at, sign))| values[at] ^= sign);
            self.evaluate(&values) != Some(self.result)
        };
        loose.len() > 3 || (1..1 << loose.len()).any(changes)
    }

    /// The result for other operands, unless it is undefined.
    fn evaluate(&self, values: &[u64]) -> Option<u64> {
        let (columns, mut result): (SmallVec<[&[u64]; 8]>, _) = (values.chunks(1).collect(), [0]);
        (self.op.evaluate_lanes(self.context, &columns, &mut result) == 0).then_some(result[0])
    }

    /// What flushing a denormal to zero would change.
    fn flushable(&self, number: f64, bits: u8) -> f64 {
        let may_flush = self.liberties.flushes_denormals[usize::from(bits / 32)];
        if may_flush && number.abs() < FloatFormat::of(bits).min_normal() {
            number.abs()
        } else {
            0.0
        }
    }

    /// Whether the result is a sum of products that have few digits between them. Such a sum is
    /// exact however it is grouped, which keeps loop counters and the like comparable.
    fn is_coarse(&self, floats: &[(f64, f64)], result: f64, bits: u8) -> bool {
        use AluOp::*;
        if !floats
            .iter()
            .all(|&(number, radius)| radius == 0.0 && lowest_digit(number) >= FINEST_COARSE_DIGIT)
        {
            return false;
        }
        let numbers: SmallVec<[f64; 8]> = floats.iter().map(|it| it.0).collect();
        let mut terms: SmallVec<[f64; 8]> = match (self.op, &numbers[..]) {
            (Fadd | Fsub | Ffract | F2f16 | F2f16Rtne | F2f16Rtz | F2fmp | F2f32, _) => {
                numbers.clone()
            }
            (Fmul | Fmulz | Ffma | Ffmaz, [a, b, c @ ..]) => {
                c.iter().copied().chain([a * b]).collect()
            }
            (Flrp, &[a, b, t]) => SmallVec::from_slice(&[a, b, a * t, b * t]),
            (Fdot2 | Fdot3 | Fdot4, _) => {
                let (left, right) = numbers.split_at(numbers.len() / 2);
                left.iter().zip(right).map(|(a, b)| a * b).collect()
            }
            _ => return false,
        };
        terms.push(result);
        let format = FloatFormat::of(bits);
        let finest = terms.iter().map(|&term| lowest_digit(term)).fold(f64::INFINITY, f64::min);
        let largest = (finest / format.epsilon()).min(format.max().sqrt() * 4.0);
        finest >= format.min_normal() && terms.iter().all(|term| term.abs() <= largest)
    }

    /// A bound on what this operation's rounding, in any legal form, adds.
    fn rounding(&self, floats: &[(f64, f64)], result: f64, bits: u8) -> f64 {
        use AluOp::*;
        let format = FloatFormat::of(bits);
        let size = |at: usize| floats[at].0.abs();
        let total = || floats.iter().map(|(number, _)| number.abs()).sum::<f64>();
        let is_rounded_once = matches!(self.op, Fadd | Fsub | Fmul | Fmulz)
            || matches!(self.op, Ffma | Ffmaz) && !self.liberties.splits_fma
            || floats.is_empty();
        if is_rounded_once && self.flags.is_exact() && floats.iter().all(|it| it.1 == 0.0)
            || self.is_coarse(floats, result, bits)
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

/// The value of the lowest bit that is set; infinite for zero.
fn lowest_digit(number: f64) -> f64 {
    match number.abs() {
        0.0 => f64::INFINITY,
        size if size.to_bits() & mask(52) == 0 => size,
        size => size - f64::from_bits(size.to_bits() & (size.to_bits() - 1)),
    }
}
