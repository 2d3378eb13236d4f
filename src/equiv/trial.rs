//! One input, and what two shaders do on it.

use super::Side;
use super::effects::{Finding, first_difference};
use crate::case::Case;
use crate::diag::Diagnostic;
use crate::interp::{
    FaultKind, Generator, Inputs, Launch, Location, Machine, Options, Outcome, Program,
    SlackOptions, Stop,
};
use crate::ops::Stage;

/// The second shader is taken to hang when it needs this many times the steps of the first.
const HANG_FACTOR: u64 = 50;
const HANG_MARGIN: u64 = 1_000_000;

/// Consecutive seeds go through these. The lengths have no factor in common with each other, or
/// with the number of the generator's styles.
const WORKGROUPS: [[u32; 3]; 7] =
    [[1, 1, 1], [1, 1, 1], [2, 1, 1], [1, 1, 1], [1, 2, 1], [1, 1, 1], [1, 1, 2]];
const INVOCATIONS: [u32; 3] = [1, 4, 7];
const UNDEFINED_BYTES: [u8; 3] = [0xcd, 0, 0x01];

pub(super) struct Trial {
    /// Without its contents, which `inputs` makes up.
    pub case: Case,
    pub inputs: Inputs,
    before: Option<Outcome>,
    after: Option<Outcome>,
}

impl Trial {
    pub fn new(program: &Program, seed: u64, subgroup_size: Option<u32>) -> Self {
        let pick = |count: usize| (seed % count as u64) as usize;
        let is_alone = program.runs_alone();
        let has_several = program.stage.has_workgroups() || program.stage == Stage::TessCtrl;
        let invocations = if is_alone { 1 } else { INVOCATIONS[pick(INVOCATIONS.len())] };
        let case = Case {
            workgroups: if has_several { WORKGROUPS[pick(WORKGROUPS.len())] } else { [1; 3] },
            invocations: program.workgroup_size.is_none().then_some(invocations),
            subgroup_size,
            undefined_byte: UNDEFINED_BYTES[pick(UNDEFINED_BYTES.len())],
            callees_write_memory: is_alone && program.has_shader_calls(),
            ..Case::default()
        };
        let constants = program.compared_constants.as_slice().into();
        Self::of(case, Inputs::generated(Generator { seed, constants }))
    }

    pub fn of(case: Case, inputs: Inputs) -> Self {
        Self { case, inputs, before: None, after: None }
    }

    pub fn baseline(&self) -> Option<&Outcome> {
        self.before.as_ref()
    }

    pub fn is_faulty(&self) -> bool {
        self.baseline().is_some_and(|outcome| !outcome.faults.is_empty())
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.before.iter().chain(&self.after)
    }

    /// Makes the second shader's run that of the first, for the next step.
    pub fn advance(&mut self) {
        // A shader that hung will hang again, and is not worth waiting for.
        let hung = |outcome: &Outcome| matches!(outcome.stop, Some(Stop::OutOfFuel(_)));
        self.before = self.after.take().or(self.before.take().filter(hung));
    }
}

pub(super) enum Ruling {
    Agree,
    /// The trial shows nothing, for this reason.
    Void(Diagnostic, Side),
    Differ(Finding),
}

pub(super) struct Judge<'a> {
    pub before: &'a Program,
    pub after: &'a Program,
    pub machine: &'a mut Machine,
    pub fuel: u64,
    /// The steps of the first shader in all trials so far.
    pub work: u64,
}

impl Judge<'_> {
    pub fn rule(&mut self, trial: &mut Trial) -> Ruling {
        self.rule_watching(trial, None)
    }

    /// Also finds which store of each shader last wrote `watch`.
    pub fn rule_watching(&mut self, trial: &mut Trial, watch: Option<Location>) -> Ruling {
        let launch = match Launch::new(self.before, &trial.case) {
            Ok(launch) => launch,
            Err(error) => return Ruling::Void(error, Side::Before),
        };
        let inputs = &mut trial.inputs;
        let plain = Options { fuel: self.fuel, is_strict: false, buffer_ends: None, slack: None };
        let run = || self.machine.run(self.before, &launch, inputs, &plain, None);
        let before = &*trial.before.get_or_insert_with(run);
        self.work += before.steps;
        if let Some(reason) = self.obstacle(before, &launch) {
            return Ruling::Void(reason, Side::Before);
        }
        let ends = before.memory.extents();
        let bounded = Options {
            fuel: before.steps * HANG_FACTOR + HANG_MARGIN,
            buffer_ends: Some(&ends),
            ..plain
        };
        let after =
            &*trial.after.insert(self.machine.run(self.after, &launch, inputs, &bounded, None));
        if let Some(Stop::Refused(error)) = &after.stop {
            return Ruling::Void((**error).clone(), Side::After);
        }
        if first_difference(before, after, inputs).is_none() {
            return Ruling::Agree;
        }

        let doubts_atomic_order = before.atomic_order != after.atomic_order;
        // While both read it alike, what unwritten memory happens to hold is one more input.
        let frees_unwritten = before.unwritten_reads != after.unwritten_reads;
        let may_split_fma = self.after.fma_count() < self.before.fma_count();
        let mut rerun = |program, options, races, frees_undefined, ignores_nans| {
            let slack = Some(SlackOptions {
                frees_undefined,
                frees_unwritten: frees_unwritten && frees_undefined,
                doubts_atomic_order,
                may_split_fma,
                ignores_nans,
                races,
                watch,
            });
            self.machine.run(program, &launch, inputs, &Options { slack, ..options }, None)
        };
        let loose_before = rerun(self.before, plain, &before.races, true, true);
        if let Some(span) = loose_before.doubt {
            let reason =
                "rounding, a race or an undefined value decides what the first shader does here";
            return Ruling::Void(Diagnostic::error(reason).at(span), Side::Before);
        }
        let own_races = if before.racy_modes.is_empty() { &before.races } else { &after.races };
        let loose_after =
            rerun(self.after, bounded, own_races, false, loose_before.has_arbitrary_value);
        for (outcome, side) in [(&loose_before, Side::Before), (&loose_after, Side::After)] {
            if let Some(Stop::Refused(error)) = &outcome.stop {
                return Ruling::Void((**error).clone(), side);
            }
        }
        match (first_difference(&loose_before, &loose_after, inputs), loose_after.doubt) {
            (None, _) => Ruling::Agree,
            (Some(_), Some(span)) => Ruling::Void(
                Diagnostic::error("rounding decides what the second shader does here").at(span),
                Side::After,
            ),
            (Some(finding), None) => Ruling::Differ(finding),
        }
    }

    /// What leaves the first shader without a meaning to compare with. After a race or an
    /// uninitialized read, all that does not depend on it still has one.
    fn obstacle(&self, before: &Outcome, launch: &Launch) -> Option<Diagnostic> {
        match &before.stop {
            Some(Stop::Refused(error)) => return Some((**error).clone()),
            &Some(Stop::OutOfFuel(span)) => {
                let reason = format!("the first shader has not ended after {} steps", self.fuel);
                return Some(Diagnostic::error(reason).at(span));
            }
            Some(Stop::Fault) | None => {}
        }
        let is_fatal = |kind| matches!(kind, FaultKind::OutOfBounds | FaultKind::BarrierDivergence);
        let fault = before.faults.iter().find(|fault| is_fatal(fault.kind()))?;
        let mut reason = fault.diagnostic(self.before, launch);
        reason.message.insert_str(0, "the first shader has a fault: ");
        Some(reason)
    }
}
