//! `nirt reduce`.

mod condition;
mod race;
mod test_file;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::opt::{PipelineArguments, thread_pool};
use super::{Exit, Failure, Io, Outcome, write_atomically};
use crate::debug::{Candidate, Reducer};
use crate::diag::plural;
use crate::passes::Registry;
use crate::syntax::to_text;
use condition::{Condition, ConditionArguments};

/// Shrink a shader while it still shows a bug
///
/// With passes and no other condition, it keeps whatever goes wrong in them first.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  nirt reduce big.nir -O -o small.nir --as-test
  nirt reduce big.nir --test=./still-hangs.sh -o small.nir
  nirt reduce big.nir --matches=v_readfirstlane -o small.nir -- --emit=asm")]
pub struct Arguments {
    /// A NIR file or a driver log; `-` is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Write here. The file always holds the best result so far
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Take shader N, counted from 0, out of a driver log
    #[arg(long, value_name = "N")]
    shader: Option<usize>,
    /// Write the result as a test, with RUN and CHECK lines
    #[arg(long)]
    as_test: bool,
    /// Judge this many candidates at once [default: one for each processor]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    condition: ConditionArguments,
    #[command(flatten)]
    passes: PipelineArguments,
}

/// Prints a line when the shader has shrunk by half, or after a while.
struct Progress {
    start: Instant,
    shown: (usize, Duration),
}

impl Progress {
    fn show(&mut self, best: &Candidate, tests: usize, io: &mut Io) {
        const INTERVAL: Duration = Duration::from_secs(2);
        let now = (best.text.lines().count(), self.start.elapsed());
        if 2 * now.0 <= self.shown.0 || now.1 > self.shown.1 + INTERVAL {
            self.shown = now;
            let (seconds, tests) = (now.1.as_secs_f64(), plural(tests, "test"));
            let _ = writeln!(io.stderr, "{seconds:6.1} s {:>7} lines after {tests}", now.0);
        }
    }
}

impl Arguments {
    pub fn run(&self, registry: &Registry, io: &mut Io) -> Outcome {
        let start = Instant::now();
        let pipeline = self.passes.pipeline(registry, io)?;
        self.condition.check_usage(&pipeline)?;
        let (source, shader) = io.load_shader(&self.input, self.shader)?;
        let pool = thread_pool(self.jobs.unwrap_or(0).into())?;
        let condition =
            self.condition.prepare(&shader, &pipeline, &self.passes, registry, || {
                io.load_case(self.condition.case.as_deref(), &source)
            })?;
        if let Condition::Fault { culprit, .. } = &condition
            && !self.quiet
        {
            let _ = writeln!(io.stderr, "`{}` {}", culprit.step.text, culprit.fault.verb());
        }

        let is_interesting = |candidate: &Candidate| condition.holds(candidate);
        let mut reducer = Reducer::new(&shader, &is_interesting, &pool).ok_or_else(|| {
            Failure::new(
                "the condition holds for the input, but not once it is printed and read again",
            )
        })?;
        let file = self.output.as_deref().filter(|path| path.as_os_str() != "-");
        let lines = to_text(&shader).trim_end().lines().count();
        let mut progress = Progress { start, shown: (lines, Duration::ZERO) };
        let mut on_progress = |best: &Candidate, tests| {
            if !self.quiet {
                progress.show(best, tests, io);
            }
            file.map_or(Ok(()), |path| write_atomically(path, best.text.as_bytes()))
        };
        if let Condition::Fault { culprit, .. } = &condition {
            reducer.offer(&culprit.input);
        }
        on_progress(&reducer.best, reducer.tests)?;
        reducer.run(&mut on_progress)?;

        let best = &reducer.best;
        let test =
            self.as_test.then(|| test_file::write(self, &source, &condition, best)).transpose()?;
        io.write_output(file, test.as_ref().unwrap_or(&best.text).as_bytes())?;
        if !self.quiet {
            let (left, tests) = (best.text.lines().count(), plural(reducer.tests, "test"));
            let seconds = start.elapsed().as_secs_f64();
            let _ = writeln!(
                io.stderr,
                "reduced {lines} lines to {left}, with {tests} in {seconds:.1} s"
            );
        }
        Ok(Exit::Success)
    }
}
