//! `nirt run`: executes a shader on the inputs of a case.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::opt::layout_parser;
use super::shader::read_shader;
use super::status::ignore_closed_pipe;
use super::{Failure, Io, Outcome};
use crate::amd::{emu, isa};
use crate::case::{Case, Report, show_word};
use crate::diag::{Diagnostic, Source, Span};
use crate::interp::{self, Sample, Tracer};
use crate::ir::LayoutRule;

/// Run NIR on the interpreter, or AMD assembly on the emulator
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nirt run in.nir                           on its GIVEN comments, and made-up inputs
  nirt run in.nir --case case.json --json   on the buffers of a case
  nirt run in.nir --trace=5                 show each value of invocation 5
  nirt run out.s --case case.json           on the emulator")]
pub struct Arguments {
    /// NIR, or assembly that starts with its header; `-` for standard input
    file: PathBuf,
    /// The workgroups, push constants and buffers to run on, and the results to expect
    #[arg(long, value_name = "CASE.json")]
    case: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Take shader N, counted from 0, out of a driver log
    #[arg(long, value_name = "N", help_heading = "NIR")]
    shader: Option<usize>,
    /// The invocations in a subgroup [default: what the header fixes, or 32]
    #[arg(long, value_name = "N", help_heading = "NIR")]
    subgroup_size: Option<u32>,
    /// How buffers and push constants are laid out where the text does not say
    #[arg(long, value_name = "RULE", value_parser = layout_parser(), help_heading = "NIR")]
    layout: Option<LayoutRule>,
    /// Make up the inputs that are not given from this seed
    #[arg(long, value_name = "N", help_heading = "NIR")]
    seed: Option<u64>,
    /// Print each value of one invocation, counted over the whole dispatch, on standard error
    #[arg(long, value_name = "INVOCATION", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "0", help_heading = "NIR")]
    trace: Option<u64>,
    /// Print how many instructions ran, summed over invocations, and how fast
    #[arg(long, help_heading = "NIR")]
    stats: bool,
    /// Stop after this many steps of subgroups
    #[arg(long, value_name = "STEPS", help_heading = "NIR")]
    #[arg(default_value_t = interp::Settings::default().fuel)]
    fuel: u64,
}

impl Arguments {
    pub fn run(&self, io: &mut Io) -> Outcome {
        let source = io.read_source(&self.file)?;
        let mut case = io.load_case(self.case.as_deref(), &source)?;
        let mut diagnostics = Vec::new();
        let report =
            self.execute(&source, &mut case, &mut diagnostics, io).unwrap_or_else(|error| {
                diagnostics.push(error);
                None
            });
        if let Some(report) = report.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
            let text = if self.json { report.to_json() } else { report.to_string() };
            ignore_closed_pipe(io.stdout.write_all(text.as_bytes()))?;
            diagnostics.extend(case.check_report(&report));
        }
        Ok(io.report_all(&source, &diagnostics))
    }

    /// There is no report if the shader is not valid.
    fn execute(
        &self,
        source: &Source,
        case: &mut Case,
        diagnostics: &mut Vec<Diagnostic>,
        io: &mut Io,
    ) -> Result<Option<Report>, Diagnostic> {
        case.subgroup_size = self.subgroup_size.or(case.subgroup_size);
        case.seed = self.seed.unwrap_or(case.seed);
        if is_assembly(&self.file, source) {
            return emu::run(&isa::parse(&source.text)?, case).map(Some);
        }
        let Some(shader) = read_shader(source, 0..source.text.len(), self.shader, diagnostics)
        else {
            return Ok(None);
        };
        let lines: Vec<usize> = match self.trace {
            Some(_) => memchr::memchr_iter(b'\n', source.text.as_bytes()).collect(),
            None => Vec::new(),
        };
        let mut log = std::io::BufWriter::new(&mut *io.stderr);
        let show = &mut |span: Span, values: &[Sample]| {
            let number = lines.partition_point(|&end| end < span.start as usize) + 1;
            let _ = writeln!(log, "{number:5} | {}", trace_line(source, span, values));
        };
        let mut tracer = self.trace.map(|invocation| Tracer { invocation, show });
        let settings = interp::Settings { layout: self.layout, fuel: self.fuel };
        let start = Instant::now();
        let finished = interp::run(&shader, case, settings, tracer.as_mut())?;
        if self.stats {
            let (count, seconds) = (finished.outcome.instructions, start.elapsed().as_secs_f64());
            let rate = count as f64 / seconds / 1e6;
            let _ =
                writeln!(log, "{count} instructions in {seconds:.3} s: {rate:.0} million a second");
        }
        diagnostics.extend(finished.diagnostics);
        Ok(Some(finished.report))
    }
}

impl Io<'_> {
    /// Reads the case at `path`, or else the one in the comments of `shader`.
    pub(super) fn load_case(
        &mut self,
        path: Option<&Path>,
        shader: &Source,
    ) -> Result<Case, Failure> {
        let file = path.map(|path| self.read_source(path)).transpose()?;
        file.as_ref().map_or_else(|| Case::from_comments(&shader.text), Case::parse).map_err(
            |error| {
                self.report(file.as_ref().unwrap_or(shader), &error);
                Failure::reported()
            },
        )
    }
}

/// An instruction as it was written, and what it computed or stored.
fn trace_line(source: &Source, span: Span, values: &[Sample]) -> String {
    let text = source.text.get(span.range()).unwrap_or_default();
    let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for (at, sample) in values.iter().enumerate() {
        line.extend([if at == 0 { "  => " } else { ", " }, &show_word(sample.value, sample.bits)]);
    }
    line
}

pub(super) fn is_assembly(path: &Path, source: &Source) -> bool {
    path.extension().is_some_and(|extension| extension == "s") || isa::has_header(&source.text)
}
