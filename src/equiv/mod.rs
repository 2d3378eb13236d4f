//! Whether one shader may replace another, judged by running both on generated inputs.
//!
//! This is testing, not proof. Each trial first compares bits. Only if they differ is it run
//! again with [`Slack`](crate::interp::Slack), to see whether rounding or an undefined value
//! explains that.

mod effects;
mod shrink;
mod trial;

use std::rc::Rc;

use fixedbitset::FixedBitSet;

use crate::case::Case;
use crate::diag::{Diagnostic, plural};
use crate::interp::{Conventions, FaultKind, Machine, Program, invent_layouts};
use crate::ir::{LayoutRule, Shader};
use trial::{Judge, Ruling, Trial};

/// The runs of this many trials are kept for the next step.
const KEPT_TRIALS: u64 = 24;

/// How hard to look for a difference. Work is counted in steps of the first shader.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub most_trials: u64,
    /// Once this many agree, `enough_work` is done and every effect was reached, it is settled.
    pub enough_trials: usize,
    pub enough_work: u64,
    /// No trial starts after this much work, once one has agreed.
    pub most_work: u64,
    /// The work that one trial may take.
    pub fuel: u64,
    /// Whether the input of a difference is made small.
    pub shrinks: bool,
}

impl Effort {
    /// For one pair of shaders.
    pub const THOROUGH: Self = Self {
        most_trials: 100,
        enough_trials: 10,
        enough_work: 200_000,
        most_work: 1_000_000,
        fuel: 4_000_000,
        shrinks: true,
    };
    /// For each of many steps.
    pub const QUICK: Self = Self {
        most_trials: 24,
        enough_trials: 4,
        enough_work: 6_000,
        most_work: 80_000,
        fuel: 1_000_000,
        shrinks: true,
    };

    pub fn exactly(trials: u64) -> Self {
        Self { most_trials: trials, enough_work: u64::MAX, most_work: u64::MAX, ..Self::THOROUGH }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How buffers are laid out where the text does not say.
    pub layout: Option<LayoutRule>,
    pub subgroup_size: Option<u32>,
    /// That of the first trial.
    pub seed: u64,
    pub effort: Effort,
    /// Whether the second shader may rely on what a driver knows, such as the subgroup size or
    /// a system value. A difference that this could explain is then undecided.
    pub allows_specialization: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            layout: None,
            subgroup_size: None,
            seed: 0,
            effort: Effort::THOROUGH,
            allows_specialization: false,
        }
    }
}

/// Which shader a diagnostic points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// What was tried without finding a difference.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    pub trials: usize,
    /// Of the first shader's stores, atomics and other effects.
    pub effects_reached: usize,
    pub effects: usize,
    /// A fault of the first shader. It may hide differences.
    pub fault: Option<FaultKind>,
}

/// An input on which the second shader does what the first may not.
#[derive(Clone, Debug)]
pub struct Difference {
    pub diagnostic: Diagnostic,
    pub side: Side,
    /// The smallest that was found. `nirt run` replays it.
    pub case: Case,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Same(Evidence),
    Different(Box<Difference>),
    /// With the reason, as a warning.
    Undecided(Box<Diagnostic>, Side),
}

impl Verdict {
    pub fn undecided(mut reason: Diagnostic, side: Side) -> Self {
        reason.severity = crate::diag::Severity::Warning;
        Self::Undecided(Box::new(reason), side)
    }
}

impl std::fmt::Display for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (trials, effects) = (plural(self.trials, "input"), plural(self.effects, "effect"));
        write!(
            f,
            "no difference on {trials}, which reached {} of {effects}",
            self.effects_reached
        )?;
        self.fault
            .iter()
            .try_for_each(|fault| write!(f, "\nthe first shader's {} may hide some", fault.code()))
    }
}

/// Whether `after` may replace `before`. Both are valid.
pub fn compare(before: &Shader, after: &Shader, settings: Settings) -> Verdict {
    Checker::among(&[before, after], settings).advance(after)
}

/// Compares each state of one shader with the one before it, and runs each state only once.
pub struct Checker {
    settings: Settings,
    conventions: Conventions,
    machine: Machine,
    baseline: Rc<Result<Program, Diagnostic>>,
    trials: Vec<Trial>,
}

impl Checker {
    /// `first` must know every member of a struct that its later states use.
    pub fn new(first: &Shader, settings: Settings) -> Self {
        Self::among(&[first], settings)
    }

    fn among(shaders: &[&Shader], settings: Settings) -> Self {
        let conventions = Conventions { layout: settings.layout, structs: invent_layouts(shaders) };
        let baseline = Rc::new(Program::new(shaders[0], &conventions, false));
        Self { settings, conventions, machine: Machine::default(), baseline, trials: Vec::new() }
    }

    /// Runs all later trials with subgroups of this size.
    pub fn fix_subgroup_size(&mut self, size: u32) {
        if self.settings.subgroup_size.replace(size) != Some(size) {
            self.trials.clear();
        }
    }

    /// Judges the step to `next`, which becomes the state that the next step starts from.
    pub fn advance(&mut self, next: &Shader) -> Verdict {
        let next = Rc::new(Program::new(next, &self.conventions, false));
        let baseline = std::mem::replace(&mut self.baseline, next.clone());
        let verdict = match (&*baseline, &*next) {
            (Err(error), _) => Verdict::undecided(error.clone(), Side::Before),
            (_, Err(error)) => Verdict::undecided(error.clone(), Side::After),
            (Ok(before), Ok(after)) => self.judge(before, after),
        };
        self.trials.iter_mut().for_each(Trial::advance);

        verdict
    }

    fn judge(&mut self, before: &Program, after: &Program) -> Verdict {
        let unlike = |what| Diagnostic::error(format!("the shaders differ in their {what}"));
        if before.stage != after.stage {
            return Verdict::undecided(unlike("stage"), Side::After);
        }
        if before.workgroup_size != after.workgroup_size {
            return Verdict::undecided(unlike("workgroup size"), Side::After);
        }
        let Settings { effort, seed, .. } = self.settings;
        let subgroup_size = self.settings.subgroup_size.or(after.subgroup_size);
        let mut judge =
            Judge { before, after, machine: &mut self.machine, fuel: effort.fuel, work: 0 };
        let effects: FixedBitSet = before.effect_steps().collect();
        let mut evidence = Evidence { effects: effects.count_ones(..), ..Evidence::default() };
        let (mut reached, mut obstacle) = (FixedBitSet::new(), None);
        for number in 0..effort.most_trials {
            let at = number.min(KEPT_TRIALS) as usize;
            if number >= KEPT_TRIALS {
                self.trials.truncate(at);
            }
            if at == self.trials.len() {
                self.trials.push(Trial::new(before, seed.wrapping_add(number), subgroup_size));
            }
            let trial = &mut self.trials[at];
            match judge.rule(trial) {
                Ruling::Agree => {
                    evidence.trials += 1;
                    if let Some(outcome) = trial.baseline() {
                        reached.union_with(&outcome.reached);
                        evidence.fault =
                            evidence.fault.or(outcome.faults.first().map(|it| it.kind()));
                    }
                    evidence.effects_reached = reached.intersection_count(&effects);
                }
                Ruling::Void(reason, side) => obstacle = obstacle.or(Some((reason, side))),
                Ruling::Differ(_) => {
                    let specialization = || before.interface.specialization(&after.interface);
                    let excuse = before.interface.mismatch(&after.interface);
                    return match excuse
                        .or_else(|| self.settings.allows_specialization.then(specialization)?)
                    {
                        Some(excuse) => Verdict::undecided(Diagnostic::error(excuse), Side::After),
                        None => {
                            shrink::explain(&mut judge, trial, &self.conventions, effort.shrinks)
                        }
                    };
                }
            }
            let is_settled = evidence.trials >= effort.enough_trials
                && judge.work >= effort.enough_work
                && evidence.effects_reached == evidence.effects;
            let has_evidence =
                evidence.trials > 0 && (evidence.effects_reached > 0 || evidence.effects == 0);
            if is_settled
                || judge.work
                    > effort.most_work.saturating_add(if has_evidence {
                        0
                    } else {
                        3 * effort.fuel
                    })
            {
                break;
            }
        }
        match obstacle {
            Some((reason, side))
                if evidence.effects_reached == 0
                    && (evidence.effects > 0 || evidence.trials == 0) =>
            {
                Verdict::undecided(reason, side)
            }
            _ => Verdict::Same(evidence),
        }
    }
}
