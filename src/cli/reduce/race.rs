//! `--keep=race`.

use crate::case::Case;
use crate::cli::Failure;
use crate::diag::Diagnostic;
use crate::interp::{self, FaultKind};
use crate::ir::Shader;
use crate::passes::{Pipeline, Settings};
use crate::validate::validate;

/// A candidate that runs this many times longer than the input is taken to hang.
const HANG_FACTOR: u64 = 4;
const HANG_MARGIN: u64 = 10_000;

/// One race, in the shader as the passes leave it.
pub struct Race<'a> {
    pipeline: &'a Pipeline,
    pub settings: Settings,
    case: Case,
    fuel: u64,
    pub report: Diagnostic,
}

/// The memory, and which invocations do what to it. Almost any shader can be cut down to some
/// race, so a candidate has to keep these.
fn identity(report: &Diagnostic) -> impl Iterator<Item = &String> {
    [&report.message].into_iter().chain(report.labels.iter().take(2).map(|label| &label.text))
}

impl<'a> Race<'a> {
    pub fn find(
        shader: &Shader,
        pipeline: &'a Pipeline,
        settings: Settings,
        case: Case,
    ) -> Result<Self, Failure> {
        let fuel = interp::Settings::default().fuel;
        let race = Self { pipeline, settings, case, fuel, report: Diagnostic::error("") };
        let (reports, steps) = race.run(shader).unwrap_or_default();
        let report = reports.into_iter().next();
        let report =
            report.ok_or_else(|| Failure::new("`nirt run` reports no race for the input"))?;
        Ok(Self { report, fuel: steps * HANG_FACTOR + HANG_MARGIN, ..race })
    }

    /// The races, and the number of steps.
    fn run(&self, shader: &Shader) -> Option<(Vec<Diagnostic>, u64)> {
        let mut shader = shader.clone();
        let _ = self.pipeline.run(&mut shader, self.settings, &mut []).ok()?;
        validate(&shader).is_empty().then_some(())?;
        let settings = interp::Settings { layout: self.settings.layout, fuel: self.fuel };
        let mut finished = interp::run(&shader, &self.case, settings, None).ok()?;
        finished.diagnostics.retain(|report| report.code == Some(FaultKind::DataRace.code()));
        Some((finished.diagnostics, finished.outcome.steps))
    }

    pub fn has_passes(&self) -> bool {
        !self.pipeline.is_empty()
    }

    pub fn is_in(&self, shader: &Shader) -> bool {
        let (reports, _) = self.run(shader).unwrap_or_default();
        reports.iter().any(|report| identity(report).eq(identity(&self.report)))
    }
}
