//! `--bisect`: a binary search for the pass after which a command starts to fail.

use super::Emit;
use super::job::Job;
use crate::cli::command::TestCommand;
use crate::cli::{Exit, Failure, Io, Outcome};
use crate::debug::WatchOptions;

pub fn run(job: &Job, command: &str, io: &mut Io) -> Outcome {
    let command = TestCommand::new(command, None);
    let extension = if job.arguments.emit == Emit::Nir { "nir" } else { "txt" };
    let run_up_to = |limit| {
        let watch = WatchOptions { limit: Some(limit), ..WatchOptions::default() };
        Job { watch: &watch, part: job.part.clone(), ..*job }.run()
    };
    let is_good = |limit: usize, io: &mut Io| -> Result<bool, Failure> {
        let finished = run_up_to(limit);
        let is_good =
            finished.exit == Exit::Success && command.succeeds_on(&finished.output, extension)?;
        if limit == 0 && finished.exit != Exit::Success {
            let _ = io.stderr.write_all(finished.messages.as_bytes());
            return Err(Failure::reported());
        }
        let verdict = if is_good { "good" } else { "bad" };
        let _ = writeln!(io.stderr, "--bisect-limit={limit}: {verdict}");
        Ok(is_good)
    };

    if !is_good(0, io)? {
        return Err(Failure::new("the command fails before any pass has run"));
    }
    let passes = run_up_to(usize::MAX).passes;
    let (mut good, mut bad) = (0, passes.len());
    if is_good(bad, io)? {
        return Err(Failure::new("the command still succeeds after the last pass"));
    }
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *if is_good(middle, io)? { &mut good } else { &mut bad } = middle;
    }
    let culprit = bad.checked_sub(1).and_then(|at| passes.get(at));
    let culprit =
        culprit.ok_or_else(|| Failure::new("the command both succeeds and fails on one output"))?;
    writeln!(io.stdout, "the first bad pass is number {bad}, {culprit}")?;
    writeln!(io.stdout, "--bisect-limit={good} prints its input")?;
    Ok(Exit::Success)
}
