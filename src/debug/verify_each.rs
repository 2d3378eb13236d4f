//! `--verify-each`: finds the first pass that changes what a shader does.

use crate::diag::{Diagnostic, plural};
use crate::equiv::{Checker, Effort, Settings, Verdict};
use crate::ir::{LayoutRule, Shader};
use crate::passes::{Observer, Report, Step};
use crate::validate::validate_changed;

/// A longer case is left out of a message.
const MAX_QUOTED_CASE: usize = 2000;

/// Compares the shader after each pass that changed it with the one before.
pub struct VerifyEach {
    layout: Option<LayoutRule>,
    effort: Effort,
    checker: Option<Checker>,
    /// The steps that were found to change nothing that the shader does.
    pub confirmed: usize,
    /// The other steps, grouped by what stood in the way.
    pub undecided: Vec<(Diagnostic, Vec<String>)>,
}

impl VerifyEach {
    pub fn new(layout: Option<LayoutRule>) -> Self {
        Self::with_effort(layout, Effort::QUICK)
    }

    pub fn with_effort(layout: Option<LayoutRule>, effort: Effort) -> Self {
        Self { layout, effort, checker: None, confirmed: 0, undecided: Vec::new() }
    }

    /// Names each step that could not be judged, and why.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> + '_ {
        let total =
            self.confirmed + self.undecided.iter().map(|(_, steps)| steps.len()).sum::<usize>();
        self.undecided.iter().map(move |(reason, steps)| {
            let share = format!("{} of {}", steps.len(), plural(total, "step"));
            let message = format!("cannot judge {share}: {}", reason.message);
            Diagnostic { message, ..reason.clone() }
                .note(format!("not judged: {}", steps.join(", ")))
        })
    }
}

impl Observer for VerifyEach {
    fn before(&mut self, step: &Step, shader: &Shader) {
        // A pass that is told the subgroup size may rely on it.
        let takes_size = step.pass.options.iter().any(|option| option.name == "subgroup-size");
        let subgroup_size = takes_size.then(|| step.options.number("subgroup-size")).flatten();
        let checker = self.checker.get_or_insert_with(|| {
            Checker::new(
                shader,
                Settings { layout: self.layout, effort: self.effort, ..Settings::default() },
            )
        });
        subgroup_size.into_iter().for_each(|size| checker.fix_subgroup_size(size));
    }

    fn after(&mut self, report: &Report, shader: &Shader) -> Result<(), Vec<Diagnostic>> {
        let Some(checker) = self.checker.as_mut().filter(|_| report.progress.is_changed()) else {
            return Ok(());
        };
        let step = format!("pass {}, `{}`", report.number, report.step.pass.name);
        let blame = |verb: &str, error: Diagnostic| Diagnostic {
            message: format!("{step}, {verb}: {}", error.message),
            ..error
        };
        let errors = validate_changed(shader);
        if !errors.is_empty() {
            return Err(errors
                .into_iter()
                .map(|error| blame("breaks the shader", error))
                .collect());
        }
        match checker.advance(shader) {
            Verdict::Same(_) => self.confirmed += 1,
            Verdict::Undecided(reason, _) => {
                let step = format!("{} ({})", report.step.pass.name, report.number);
                match self.undecided.iter_mut().find(|(known, _)| known.message == reason.message) {
                    Some((_, steps)) => steps.push(step),
                    None => self.undecided.push((*reason, vec![step])),
                }
            }
            Verdict::Different(difference) => {
                let (mut error, case) =
                    (blame("miscompiles", difference.diagnostic), difference.case.to_json());
                if case.len() <= MAX_QUOTED_CASE {
                    error = error.note(format!("on this case: {}", case.trim_end()));
                }
                let (earlier, later) = (report.number - 1, report.number);
                return Err(vec![error.help(format!(
                    "--bisect-limit={earlier} and --bisect-limit={later} print both shaders, for `nirt equiv`"
                ))]);
            }
        }
        Ok(())
    }
}
