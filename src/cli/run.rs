//! `nirt run`: executes a shader on the inputs of a case.

use std::path::{Path, PathBuf};

use super::{Failure, Io, Outcome};
use crate::amd::{emu, isa};
use crate::case::{Case, Report};
use crate::diag::{Diagnostic, Source};

/// Run NIR on the interpreter, or AMD assembly on the emulator
#[derive(clap::Args)]
pub struct Arguments {
    /// NIR, or assembly that starts with its header; `-` for standard input
    file: PathBuf,
    /// The workgroups, push constants and buffers to run on, and the results to expect
    #[arg(long, value_name = "CASE.json")]
    case: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(&self, io: &mut Io) -> Outcome {
        let source = io.read_source(&self.file)?;
        let case = self.read_case(io)?;
        let report = self.execute(&source, &case).map_err(|error| {
            io.report(&source, &error);
            Failure::reported()
        })?;
        let text = if self.json { report.to_json() } else { report.to_string() };
        io.stdout.write_all(text.as_bytes())?;
        Ok(io.report_all(&Source::default(), &case.check(&report.buffers)))
    }

    fn read_case(&self, io: &mut Io) -> Result<Case, Failure> {
        let Some(path) = &self.case else { return Ok(Case::default()) };
        let source = io.read_source(path)?;
        Case::parse(&source).map_err(|error| {
            io.report(&source, &error);
            Failure::reported()
        })
    }

    fn execute(&self, source: &Source, case: &Case) -> Result<Report, Diagnostic> {
        if is_assembly(&self.file, source) {
            return emu::run(&isa::parse(&source.text)?, case);
        }
        Err(Diagnostic::error(format!("{} is not assembly", source.name)))
    }
}

/// Assembly starts with the comments of its header, and no line of NIR starts with `;`.
fn is_assembly(path: &Path, source: &Source) -> bool {
    path.extension().is_some_and(|extension| extension == "s")
        || source.text.trim_start_matches('\u{feff}').trim_start().starts_with(';')
}
