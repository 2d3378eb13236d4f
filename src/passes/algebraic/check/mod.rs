//! Checks rules against the ALU table, whose rows are also what the interpreter runs.
//!
//! Both sides of a rule are computed at every bit size that it allows: on all values where they
//! are few, and otherwise on edge and random ones. A rule on floats is tried in each float mode.

mod report;
mod samples;

use rayon::prelude::*;

use super::RuleSet;
use super::rule::{Aspects, NodeKind, Part, Rule, handles_floats};
use super::values::Values;
use crate::diag::Diagnostic;
use crate::num::{FloatFormat, FloatMode, FloatModes, Rounding, float_to_f64, mask};
use crate::ops::{BaseType, MAX_LANES};
use samples::{Guesses, Sampler};

/// How hard to look, for each rule and choice of bit sizes.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Variables with at most this many bits between them take every value.
    pub exhaustive_bits: u32,
    pub samples: u64,
    pub seed: u64,
}

impl Effort {
    pub const QUICK: Self = Self { exhaustive_bits: 16, samples: 1 << 12, seed: 0 };
    pub const THOROUGH: Self = Self { exhaustive_bits: 24, samples: 1 << 18, seed: 0 };
}

/// A rule whose variables have more choices of bit sizes than this is not checked.
const MAX_WIDTH_CHOICES: usize = 1024;

#[derive(Default)]
pub struct Summary {
    /// With each turn of a `for` block counted.
    pub rules: usize,
    /// The rules that were tried on every value at some bit size.
    pub exhaustive: usize,
    /// The inputs on which both sides were compared.
    pub comparisons: u64,
    pub errors: Vec<Diagnostic>,
}

pub fn check(set: &RuleSet, effort: Effort) -> Summary {
    let rules: Vec<&Rule> = set.rules().collect();
    let outcomes: Vec<_> = rules.par_iter().map(|rule| check_rule(rule, effort)).collect();
    let mut summary = Summary { rules: outcomes.len(), ..Summary::default() };
    for outcome in outcomes {
        match outcome {
            Ok(coverage) => {
                summary.exhaustive += usize::from(coverage.is_exhaustive);
                summary.comparisons += coverage.comparisons;
            }
            Err(error) if summary.errors.iter().any(|each| each.span() == error.span()) => {}
            Err(error) => summary.errors.push(error),
        }
    }
    summary
}

#[derive(Default)]
struct Coverage {
    is_exhaustive: bool,
    comparisons: u64,
}

struct Trial<'a> {
    rule: &'a Rule,
    values: Values<MAX_LANES>,
    /// The nodes that some operation reads or writes as floats.
    floats: u64,
    variables: Vec<usize>,
}

fn check_rule(rule: &Rule, effort: Effort) -> Result<Coverage, Diagnostic> {
    let is_variable = |&node: &usize| rule.nodes[node].kind == NodeKind::Variable;
    let mut trial = Trial {
        rule,
        values: Values::new(FloatModes::default()),
        floats: float_nodes(rule),
        variables: (0..rule.pattern_len).filter(is_variable).collect(),
    };
    let leaders =
        rule.pattern().iter().enumerate().filter(|(at, node)| *at == usize::from(node.leader));
    let choices = leaders.map(|(_, node)| node.widths.count_ones() as usize);
    let choices = choices.fold(1, usize::saturating_mul);
    if choices > MAX_WIDTH_CHOICES {
        let error = Diagnostic::error("this rule has too many bit sizes to check").at(rule.span);
        return Err(error.help("fix some of them, as in `a:32`"));
    }
    let mut coverage = Coverage::default();
    let mut sampler = Sampler::new(rule, effort.seed);
    for choice in 0..choices {
        trial.choose_widths(choice);
        for mode in float_modes(rule) {
            trial.values.modes = FloatModes([mode; 3]);
            trial.run(effort, &mut sampler, &mut coverage)?;
        }
    }
    if coverage.comparisons == 0 {
        return Err(Diagnostic::error("no values were found to which this rule applies")
            .at(rule.span)
            .note("its condition never held, or its pattern was always undefined"));
    }
    Ok(coverage)
}

fn float_modes(rule: &Rule) -> impl Iterator<Item = FloatMode> {
    let has_floats =
        rule.nodes.iter().any(|node| matches!(node.kind, NodeKind::Op(op) if handles_floats(op)));
    let flushing = FloatMode { flush_denormals: true, ..FloatMode::default() };
    let truncating = FloatMode { rounding: Rounding::TowardZero, ..FloatMode::default() };
    let unless = |aspect, mode| (!rule.ignores.contains(aspect)).then_some(mode);
    let others = [unless(Aspects::FLUSH, flushing), unless(Aspects::ROUNDING, truncating)];
    [FloatMode::default()]
        .into_iter()
        .chain(others.into_iter().flatten().filter(move |_| has_floats))
}

fn float_nodes(rule: &Rule) -> u64 {
    let mut floats = 0;
    for (position, node) in rule.nodes.iter().enumerate() {
        let NodeKind::Op(op) = node.kind else { continue };
        let inputs = node.operands().zip(op.info().inputs.iter().map(|input| input.ty));
        for (each, ty) in inputs.chain([(position, op.info().output)]) {
            let is_same = rule.nodes[each].kind == NodeKind::Same;
            let first = if is_same { rule.nodes[each].operand(0) } else { each };
            floats |= u64::from(ty.base == BaseType::Float) * (1 << each | 1 << first);
        }
    }
    floats
}

impl Trial<'_> {
    /// Reads `choice` as a number with a digit for each class of nodes.
    fn choose_widths(&mut self, mut choice: usize) {
        for (position, node) in self.rule.pattern().iter().enumerate() {
            self.values.bits[position] = self.values.bits[usize::from(node.leader)];
            if position == usize::from(node.leader) {
                let count = node.widths.count_ones() as usize;
                let mut widths = (0..7).map(|log| 1 << log).filter(|bits| node.widths & bits != 0);
                self.values.bits[position] = widths.nth(choice % count).expect("one of `count`");
                choice /= count;
            }
        }
        self.values.reserve(self.rule);
        for position in self.rule.pattern_len..self.rule.nodes.len() {
            self.values.infer_bits(self.rule, position);
        }
    }

    fn is_float(&self, node: usize) -> bool {
        self.floats >> node & 1 != 0
    }

    fn run(
        &mut self,
        effort: Effort,
        sampler: &mut Sampler,
        coverage: &mut Coverage,
    ) -> Result<(), Diagnostic> {
        let total_bits: u32 =
            self.variables.iter().map(|&at| u32::from(self.values.bits[at])).sum();
        // Regrouping overflows at the edges, so it is only held to moderate numbers.
        let is_moderate = self.rule.ignores.contains(Aspects::ROUNDING);
        let is_exhaustive = total_bits <= effort.exhaustive_bits && !is_moderate;
        let count = if is_exhaustive { 1 << total_bits } else { effort.samples };
        for first in (0..count).step_by(MAX_LANES) {
            self.values.lanes = MAX_LANES.min((count - first) as usize);
            for lane in 0..self.values.lanes {
                let (mut rest, mut last) = (first + lane as u64, 0);
                for &node in &self.variables {
                    let bits = self.values.bits[node];
                    last = match self.is_float(node) {
                        _ if is_exhaustive => rest & mask(bits),
                        true => sampler.float(bits, is_moderate, last),
                        false => sampler.int(bits, last),
                    };
                    rest = rest.unbounded_shr(bits.into());
                    self.values.columns[node][lane] = last;
                }
            }
            coverage.comparisons += u64::from(self.compare(sampler)?.count_ones());
        }
        coverage.is_exhaustive |= is_exhaustive;
        Ok(())
    }

    fn compute_pattern(&mut self, node: usize, guesses: &mut Guesses) {
        let this = &self.rule.nodes[node];
        if this.kind != NodeKind::Same {
            this.operands().for_each(|operand| self.compute_pattern(operand, guesses));
        }
        self.values.compute(node, this, guesses);
    }

    fn compute(&mut self, part: &Part, sampler: &mut Sampler) {
        for position in part.nodes.clone() {
            let node = &self.rule.nodes[position];
            let mut guesses = Guesses::new(sampler);
            if let NodeKind::Fact(_) = node.kind {
                guesses.about(&self.values, node.operand(0));
            }
            self.values.compute(position, node, &mut guesses);
        }
    }

    /// Computes both sides, and returns the lanes in which the rule applies.
    fn compare(&mut self, sampler: &mut Sampler) -> Result<u64, Diagnostic> {
        let rule = self.rule;
        self.compute_pattern(0, &mut Guesses::new(sampler));
        let mut lanes = mask(self.values.lanes as u8) & !self.values.undefined[0] & !self.ignored();
        for condition in &rule.conditions {
            self.compute(condition, sampler);
            lanes &= self.values.lanes_where(condition.result, |value| value != 0);
            if lanes == 0 {
                return Ok(0);
            }
        }
        self.compute(&rule.replacement, sampler);
        // The matcher gives up on an undefined constant.
        let constants = rule.replacement.nodes.clone().filter(|&at| rule.nodes[at].is_constant);
        lanes &= !constants.fold(0, |undefined, at| undefined | self.values.undefined[at]);
        let mut all = (0..self.values.lanes).filter(|lane| lanes >> lane & 1 != 0);
        all.find(|&lane| !self.agrees(lane))
            .map_or(Ok(lanes), |lane| Err(self.counterexample(lane)))
    }

    fn number(&self, node: usize, lane: usize) -> f64 {
        float_to_f64(self.values.columns[node][lane], self.values.bits[node])
    }

    /// The lanes in which the pattern reads or computes what the rule ignores.
    fn ignored(&self) -> u64 {
        let ignores = |aspect| self.rule.ignores.contains(aspect);
        if !ignores(Aspects::NAN) && !ignores(Aspects::INF) {
            return 0;
        }
        let floats = (0..self.rule.pattern_len).filter(|&node| self.is_float(node));
        floats.fold(0, |lanes, node| {
            lanes
                | self.values.lanes_where(node, |value| {
                    let number = float_to_f64(value, self.values.bits[node]);
                    number.is_nan() && ignores(Aspects::NAN)
                        || number.is_infinite() && ignores(Aspects::INF)
                })
        })
    }

    fn agrees(&self, lane: usize) -> bool {
        let result = self.rule.replacement.result;
        if self.values.undefined[result] >> lane & 1 != 0 {
            return false;
        }
        if self.values.columns[0][lane] == self.values.columns[result][lane] {
            return true;
        }
        // A selection passes bits on, so a rule must own up before it treats them as a float.
        let is_float = self.is_float(0) || self.is_float(result) && !self.rule.ignores.is_empty();
        if !is_float {
            return false;
        }
        let (before, after) = (self.number(0, lane), self.number(result, lane));
        if before == after {
            return self.rule.ignores.contains(Aspects::SIGNED_ZERO);
        }
        before.is_nan() && after.is_nan()
            || self.rule.ignores.contains(Aspects::ROUNDING)
                && (before - after).abs() <= self.rounding_error(lane)
    }

    /// A few units in the last place of the largest number in the pattern, at its lowest precision.
    fn rounding_error(&self, lane: usize) -> f64 {
        let floats = (0..self.rule.pattern_len).filter(|&node| self.is_float(node));
        let sizes = floats.clone().map(|node| self.number(node, lane).abs());
        let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
        let epsilons = floats.map(|node| FloatFormat::of(self.values.bits[node]).epsilon());
        32.0 * largest * epsilons.fold(0.0, f64::max)
    }
}
