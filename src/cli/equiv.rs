//! `nirt equiv`: whether one shader may replace another.

use std::path::PathBuf;

use super::opt::layout_parser;
use super::run::is_assembly;
use super::status::ignore_closed_pipe;
use super::{Exit, Failure, Io, Outcome};
use crate::amd;
use crate::diag::{Diagnostic, Source};
use crate::equiv::{Effort, Settings, Side, Verdict, compare};
use crate::ir::{LayoutRule, Shader};

/// Test whether AFTER may replace BEFORE, by running both on generated inputs
///
/// Exits 0 if no difference was found, 3 if the shaders cannot be judged, and 1 if they differ.
/// It then prints the smallest input that it found, as a case for `nirt run`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nirt -O in.nir | nirt equiv in.nir -
  nirt equiv old.nir new.nir > case.json || nirt run new.nir --case case.json --trace")]
pub struct Arguments {
    /// `-` is standard input
    before: PathBuf,
    /// NIR, or the AMD assembly of BEFORE, which then runs on the emulator; `-` is standard input
    after: PathBuf,
    /// The first shader of assembly that was compiled with --merge-with
    #[arg(long, value_name = "FILE")]
    merge_with: Option<PathBuf>,
    /// The invocations in a subgroup [default: what the headers fix, or 32]
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// How buffers and push constants are laid out where the text does not say
    #[arg(long, value_name = "RULE", value_parser = layout_parser())]
    layout: Option<LayoutRule>,
    /// Try this many inputs, however long that takes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    trials: Option<u32>,
    /// The seed of the first input
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(&self, io: &mut Io) -> Outcome {
        if self.before.as_os_str() == "-" && self.after == self.before {
            return Err(Failure::usage(Diagnostic::error("only one shader can be standard input")));
        }
        let (before_source, before) = io.load_shader(&self.before, None)?;
        let after_source = io.read_source(&self.after)?;
        let source = |side| if side == Side::Before { &before_source } else { &after_source };
        let effort = self.trials.map_or(Effort::THOROUGH, |trials| Effort::exactly(trials.into()));
        let Self { layout, subgroup_size, seed, .. } = *self;
        let settings = Settings { layout, subgroup_size, seed, effort, ..Settings::default() };
        match self.judge(&before, &after_source, settings, io)? {
            Verdict::Same(evidence) => {
                writeln!(io.stdout, "{evidence}")?;
                Ok(Exit::Success)
            }
            Verdict::Different(difference) => {
                let help = "`nirt run --case` replays the input that is printed on standard output";
                io.report(source(difference.side), &difference.diagnostic.help(help));
                ignore_closed_pipe(io.stdout.write_all(difference.case.to_json().as_bytes()))?;
                Ok(Exit::Failure)
            }
            Verdict::Undecided(mut reason, side) => {
                reason.message.insert_str(0, "cannot judge: ");
                io.report(source(side), &reason);
                Ok(Exit::Undecided)
            }
        }
    }

    fn judge(
        &self,
        before: &Shader,
        after: &Source,
        settings: Settings,
        io: &mut Io,
    ) -> Result<Verdict, Failure> {
        if !is_assembly(&self.after, after) {
            if self.merge_with.is_some() {
                return Err(Failure::usage(Diagnostic::error(
                    "--merge-with needs assembly as AFTER",
                )));
            }
            return Ok(compare(before, &io.shader_in(after, None)?, settings));
        }
        let program = amd::isa::parse(&after.text).map_err(|error| {
            io.report(after, &error);
            Failure::reported()
        })?;
        let first = self.merge_with.as_ref().map(|path| io.load_shader(path, None)).transpose()?;
        let shaders: Vec<&Shader> = first.iter().map(|it| &it.1).chain([before]).collect();
        Ok(amd::compare::compare(&shaders, &program, settings))
    }
}
