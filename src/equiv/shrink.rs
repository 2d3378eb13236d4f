//! Makes the input of a difference small, and writes it down as a case.

use super::effects::Finding;
use super::trial::{Judge, Ruling, Trial};
use super::{Difference, Side, Verdict};
use crate::case::{Case, ExpectedData};
use crate::diag::{Diagnostic, Span};
use crate::interp::{Conventions, Inputs, Launch, Location, ResourceId};

/// Shrinking stops after this many attempts, or this many steps of the first shader.
const MAX_ATTEMPTS: usize = 400;
const MAX_WORK: u64 = 500_000;

type Words = Vec<(ResourceId, u64, u32)>;

struct Shrinker<'j, 'a> {
    judge: &'j mut Judge<'a>,
    /// Knows what each [`ResourceId`] stands for.
    names: Inputs,
    case: Case,
    /// Those that are not zero.
    words: Words,
    attempts: usize,
    /// Whether the first shader has a fault on this input. A smaller one must not add any.
    is_faulty: bool,
}

/// The verdict on a trial in which the shaders differ.
pub(super) fn explain(
    judge: &mut Judge,
    trial: &Trial,
    conventions: &Conventions,
    shrinks: bool,
) -> Verdict {
    judge.work = 0;
    let words = trial.inputs.words().into_iter().filter(|word| word.2 != 0).collect();
    let names = trial.inputs.with_only([]);
    let mut shrinker = Shrinker {
        judge,
        names,
        case: trial.case.clone(),
        words,
        attempts: 0,
        is_faulty: trial.is_faulty(),
    };
    if shrinks {
        shrinker.shrink();
    }
    match shrinker.difference(conventions) {
        Some(difference) => Verdict::Different(Box::new(difference)),
        None => {
            Verdict::undecided(Diagnostic::error("a difference did not show again"), Side::After)
        }
    }
}

impl Shrinker<'_, '_> {
    fn trial(&self, case: &Case, words: &Words) -> Trial {
        Trial::of(case.clone(), self.names.with_only(words.iter().copied()))
    }

    /// Keeps this input if the shaders still differ on it.
    fn attempt(&mut self, case: Case, mut words: Words) -> bool {
        self.attempts += 1;
        if self.attempts > MAX_ATTEMPTS || self.judge.work > MAX_WORK {
            return false;
        }
        let mut trial = self.trial(&case, &words);
        let differs = matches!(self.judge.rule(&mut trial), Ruling::Differ(_))
            && (self.is_faulty || !trial.is_faulty());
        if differs {
            self.is_faulty = trial.is_faulty();
            words.retain(|&(resource, index, _)| {
                trial
                    .outcomes()
                    .any(|it| it.memory.has_touched(Location { resource, address: index * 4 }))
            });
            (self.case, self.words) = (case, words);
        }
        differs
    }

    fn shrink(&mut self) {
        let simplifications: [fn(&mut Case); 3] = [
            |case| case.workgroups = [1; 3],
            |case| case.invocations = case.invocations.and(Some(1)),
            |case| case.undefined_byte = 0,
        ];
        for simplify in simplifications {
            let mut case = self.case.clone();
            simplify(&mut case);
            self.attempt(case, self.words.clone());
        }
        let mut length = self.words.len();
        while length > 0 && self.attempts < MAX_ATTEMPTS {
            let mut start = 0;
            while start < self.words.len() && self.attempts < MAX_ATTEMPTS {
                let mut words = self.words.clone();
                words.drain(start..words.len().min(start + length));
                if !self.attempt(self.case.clone(), words) {
                    start += length;
                }
            }
            length = length.min(self.words.len()) / 2;
        }
        for at in 0..self.words.len().min(MAX_ATTEMPTS) {
            let mut words = self.words.clone();
            let Some((_, _, word)) = words.get_mut(at) else { break };
            let is_float = (1e-6..1e6).contains(&f32::from_bits(*word).abs());
            let simple = if is_float { 1f32.to_bits() } else { 1 };
            if std::mem::replace(word, simple) != simple {
                self.attempt(self.case.clone(), words);
            }
        }
    }

    fn find(&mut self, watch: Option<Location>) -> Option<(Finding, Trial)> {
        let mut trial = self.trial(&self.case, &self.words);
        match self.judge.rule_watching(&mut trial, watch) {
            Ruling::Differ(finding) => Some((finding, trial)),
            _ => None,
        }
    }

    fn difference(mut self, conventions: &Conventions) -> Option<Difference> {
        let (mut finding, mut trial) = self.find(None)?;
        if let Finding::Memory { location, .. } = finding {
            (finding, trial) = self.find(Some(location))?;
        }
        let extents: Vec<_> =
            trial.outcomes().flat_map(|outcome| outcome.memory.extents()).collect();
        extents.into_iter().for_each(|(id, end)| trial.inputs.extend_buffer(id, end));
        let mut case = self.case;
        trial.inputs.record(&mut case);
        if !self.judge.before.interface.guessed.union(self.judge.after.interface.guessed).is_empty()
        {
            case.structs = conventions.structs.clone();
        }
        if let Finding::Memory {
            location, values: [Some(value), _], bits: bits @ (32 | 64), ..
        } = finding
            && location == location.word()
        {
            case.expect_data.push(ExpectedData {
                name: trial.inputs.resource(location.resource).clone(),
                start: location.address / 4,
                words: (0..bits / 32).map(|half| Some((value >> (32 * half)) as u32)).collect(),
                tolerance: None,
                span: Span::NONE,
            });
        }
        let launch = Launch::new(self.judge.before, &case).ok()?;
        let (mut diagnostic, side) = finding.diagnostic(self.judge.after, &launch, &trial.inputs);
        if let Some(fault) = trial.baseline().and_then(|outcome| outcome.faults.first()) {
            let code = fault.kind().code();
            diagnostic = diagnostic
                .note(format!("the first shader's {code} on this input does not explain that"));
        }
        Some(Difference { diagnostic, side, case })
    }
}
