//! `--bless`: records what a test gives FileCheck, and rewrites the test's checks from that.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use super::worker::{check_of, io_of};
use crate::bless::{Blessed, Request, Run, bless};
use crate::cli::{Exit, Io, write_atomically};
use crate::diag::{Diagnostic, Source};
use crate::lit::{self, Bless, Code, Job, Streams, TestResult, Tools};

/// New checks move the lines after them, which changes an output that has line numbers.
const MAX_ROUNDS: usize = 4;

/// Blesses a test, and then runs it.
pub fn run(job: &Job, tools: &mut dyn Tools) -> TestResult {
    let original = match std::fs::read_to_string(&job.path) {
        Ok(text) => text,
        Err(error) => return TestResult::error(format!("cannot bless {}: {error}", job.name)),
    };
    let mut state = Blessed { text: original.clone(), kept_hand_written: false };
    if let Err(failure) = settle(job, tools, &mut state) {
        let restored = if state.text == original { Ok(()) } else { write(&job.path, &original) };
        return *restored.err().unwrap_or(failure);
    }
    let mut result = run_afresh(job, tools);
    let diff =
        TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&original, &state.text);
    result.changes = diff.unified_diff().header(&job.name, &job.name).to_string();
    result.kept_hand_written = state.kept_hand_written;
    if state.kept_hand_written && result.code.is_failure() {
        result.output +=
            "help: checks written by hand were kept; `--bless --force` replaces them\n";
    }
    result
}

type Step = Result<(), Box<TestResult>>;

/// Rewrites the test until its checks are those of its output. `state` follows the file.
fn settle(job: &Job, tools: &mut dyn Tools, state: &mut Blessed) -> Step {
    let folders = [&*job.scratch, job.path.parent().unwrap_or(&job.path)];
    let folders: Vec<&str> =
        folders.iter().filter(|path| path.parent().is_some()).filter_map(|p| p.to_str()).collect();
    for round in 0..MAX_ROUNDS {
        let mut recorder = Recorder { tools, job, runs: Vec::new() };
        let recorded = run_afresh(job, &mut recorder);
        match recorded.code {
            Code::Pass | Code::FlakyPass => {}
            // The output of a test that is expected to fail is known to be wrong.
            Code::ExpectedFailure | Code::UnexpectedPass if round == 0 => return Ok(()),
            _ => return Err(recorded.into()),
        }
        let replaces_hand_written = job.settings.bless == Bless::Always;
        let (test, runs) = (&*state.text, &*recorder.runs);
        let request = Request { test, runs, folders: &folders, replaces_hand_written };
        let blessed = bless(&request).map_err(|error| refusal(&error))?;
        if blessed.text == state.text {
            *state = blessed;
            return Ok(());
        }
        write(&job.path, &blessed.text)?;
        *state = blessed;
    }
    Err(refusal(&Diagnostic::error("the output changes each time that the checks are written")))
}

/// Runs the test without the files that its last run left.
fn run_afresh(job: &Job, tools: &mut dyn Tools) -> TestResult {
    let _ = std::fs::remove_dir_all(&job.scratch);
    lit::run_test(job, tools)
}

fn write(path: &Path, text: &str) -> Step {
    write_atomically(path, text.as_bytes()).map_err(|failure| {
        refusal(&failure.diagnostic.unwrap_or_else(|| Diagnostic::error("cannot write the test")))
    })
}

fn refusal(error: &Diagnostic) -> Box<TestResult> {
    TestResult::new(Code::Unresolved, error.render(&Source::default(), false)).into()
}

/// Takes the place of FileCheck wherever that would read the test's own checks.
struct Recorder<'a> {
    tools: &'a mut dyn Tools,
    job: &'a Job,
    runs: Vec<Run>,
}

impl Tools for Recorder<'_> {
    fn run(&mut self, words: &[String], is_negated: bool, streams: Streams) -> i32 {
        let args: Vec<OsString> = words.iter().map(OsString::from).collect();
        let Some(arguments) = check_of(&args, &self.job.path) else {
            return self.tools.run(words, is_negated, streams);
        };
        if is_negated {
            return 1;
        }
        let mut io = io_of(streams);
        match io.read_bytes(&arguments.input_file) {
            Ok(output) if !output.is_empty() || arguments.allow_empty => {
                let mut options = arguments.options();
                options.lenient |= self.job.settings.lenient;
                self.runs.push(Run { options, output });
                0
            }
            Ok(_) => {
                fail(&mut io, Some(Diagnostic::error("there is no output to write checks from")))
            }
            Err(failure) => fail(&mut io, failure.diagnostic),
        }
    }
}

fn fail(io: &mut Io, reason: Option<Diagnostic>) -> i32 {
    io.report_all(&Source::default(), reason.as_slice());
    Exit::Usage as i32
}
