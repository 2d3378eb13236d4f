//! Finds the first pass of a pipeline that goes wrong, and the input on which it does.

use super::{VerifyEach, catch_panic};
use crate::diag::Diagnostic;
use crate::equiv::Effort;
use crate::ir::Shader;
use crate::passes::{Observer, Pipeline, Report, Settings, Step};
use crate::validate::validate;

/// How a pass can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Panic,
    Invalid,
    Miscompile,
}

impl Fault {
    /// What the pass does, in words.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Panic => "panics",
            Self::Invalid => "leaves the shader invalid",
            Self::Miscompile => "miscompiles the shader",
        }
    }
}

pub struct Culprit {
    pub fault: Fault,
    pub step: Step,
    /// What the pass was given.
    pub input: Shader,
    /// Where in our code a panic was, or the kind of a difference.
    detail: String,
}

impl Culprit {
    /// Whether the two look like one bug.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.fault, &self.step.text, &self.detail)
            == (other.fault, &other.step.text, &other.detail)
    }
}

/// What to look for.
#[derive(Clone, Copy)]
pub struct Hunt<'a> {
    pub pipeline: &'a Pipeline,
    pub settings: Settings,
    /// If there is one, no other step can be the culprit.
    pub suspect: Option<&'a Step>,
    /// How hard to compare results, as `--verify-each` does. Not at all is far quicker.
    pub effort: Option<Effort>,
}

struct Hunter<'a> {
    suspect: Option<&'a Step>,
    verifier: Option<VerifyEach>,
    /// The step that is running or has failed, and its input.
    current: Option<(Step, Shader)>,
    fault: Option<Fault>,
}

impl Hunt<'_> {
    pub fn run(self, shader: &Shader) -> Option<Culprit> {
        let verifier =
            self.effort.map(|effort| VerifyEach::with_effort(self.settings.layout, effort));
        let mut hunter = Hunter { suspect: self.suspect, verifier, current: None, fault: None };
        let mut shader = shader.clone();
        let (fault, detail) =
            match catch_panic(|| self.pipeline.run(&mut shader, self.settings, &mut [&mut hunter]))
            {
                Err(panic) => (Fault::Panic, panic.location),
                Ok(outcome) => {
                    let code = outcome.err()?.first().and_then(|error| error.code);
                    (hunter.fault?, code.unwrap_or_default().to_owned())
                }
            };
        let (step, input) = hunter.current?;
        Some(Culprit { fault, step, input, detail })
    }
}

impl Observer for Hunter<'_> {
    fn before(&mut self, step: &Step, shader: &Shader) {
        let is_suspect = self.suspect.is_none_or(|suspect| suspect.text == step.text);
        self.current = is_suspect.then(|| (step.clone(), shader.clone()));
        self.verifier.iter_mut().for_each(|verifier| verifier.before(step, shader));
    }

    fn after(&mut self, report: &Report, shader: &Shader) -> Result<(), Vec<Diagnostic>> {
        // A panic from here on is not the pass's.
        let current = self.current.take();
        let errors = if report.progress.is_changed() { validate(shader) } else { Vec::new() };
        let (fault, outcome) = match &mut self.verifier {
            _ if !errors.is_empty() => (Fault::Invalid, Err(errors)),
            Some(verifier) => (Fault::Miscompile, verifier.after(report, shader)),
            None => return Ok(()),
        };
        outcome.inspect_err(|_| (self.fault, self.current) = (Some(fault), current))
    }
}
