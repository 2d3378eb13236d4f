//! Finds the first pass of a pipeline that goes wrong, and the input on which it does.

use super::{VerifyEach, catch_panic};
use crate::diag::Diagnostic;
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
    /// Where in our code a panic was.
    pub location: String,
}

impl Culprit {
    /// Whether the two look like one bug.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.fault, &self.step.text, &self.location)
            == (other.fault, &other.step.text, &other.location)
    }
}

/// What to look for.
#[derive(Clone, Copy)]
pub struct Hunt<'a> {
    pub pipeline: &'a Pipeline,
    pub settings: Settings,
    /// Only runs of this step are examined.
    pub suspect: Option<&'a Step>,
    /// Whether to run the shader before and after each step, which takes far longer.
    pub compares_results: bool,
}

struct Hunter<'a> {
    hunt: Hunt<'a>,
    /// The step that is being examined, and its input.
    current: Option<(Step, Shader)>,
    fault: Option<Fault>,
}

impl Hunt<'_> {
    pub fn run(self, shader: &Shader) -> Option<Culprit> {
        let mut hunter = Hunter { hunt: self, current: None, fault: None };
        let outcome = catch_panic(|| {
            self.pipeline.run(&mut shader.clone(), self.settings, &mut [&mut hunter])
        });
        let (fault, location) = match outcome {
            Ok(_) => (hunter.fault?, String::new()),
            Err(panic) => (Fault::Panic, panic.location),
        };
        let (step, input) = hunter.current?;
        Some(Culprit { fault, step, input, location })
    }
}

impl Observer for Hunter<'_> {
    fn before(&mut self, step: &Step, shader: &Shader) {
        let is_suspect = self.hunt.suspect.is_none_or(|suspect| suspect.text == step.text);
        self.current = is_suspect.then(|| (step.clone(), shader.clone()));
    }

    fn after(&mut self, report: &Report, shader: &Shader) -> Result<(), Vec<Diagnostic>> {
        let Some((step, input)) = self.current.as_ref().filter(|_| report.progress.is_changed())
        else {
            return Ok(());
        };
        if !validate(shader).is_empty() {
            self.fault = Some(Fault::Invalid);
        } else if self.hunt.compares_results {
            let mut verifier = VerifyEach::new(self.hunt.settings.layout);
            verifier.before(step, input);
            self.fault = verifier.after(report, shader).err().map(|_| Fault::Miscompile);
        }
        if self.fault.is_some() { Err(Vec::new()) } else { Ok(()) }
    }
}
