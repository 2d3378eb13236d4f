//! lit: runs the `RUN` lines of text files in a shell of its own, with LLVM 22's verdicts.
//!
//! A [`Runner`] hands each test to a worker process. The worker [`serve`]s it with [`run_test`],
//! which calls the [`Tools`] it is given without starting a process for them.

mod builtins;
mod condition;
mod discover;
mod glob;
mod process;
mod results;
mod runner;
mod script;
mod shell;
mod streams;
mod substitute;
mod syntax;
mod transcript;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::diag::{Diagnostic, Source};
pub use discover::discover;
pub use results::{Code, TestResult, to_json, to_junit};
pub use runner::Runner;
use script::Script;
use shell::Shell;
pub use streams::Streams;
use substitute::RunLine;
pub(crate) use worker::kill_group;
pub use worker::serve;

/// What the tests of one run have in common.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// The executable that serves as the worker, and as `nirt` where that needs its own process.
    pub program: PathBuf,
    /// Features besides `nirt` and the name of the system.
    pub features: Vec<String>,
    /// Each name is substituted as `%{name}`.
    pub parameters: Vec<(String, String)>,
    /// Folders to search for programs before those of `PATH`.
    pub search_path: Vec<PathBuf>,
    pub timeout: Option<Duration>,
    /// Passes over likely typos and unused prefixes, as LLVM does.
    pub lenient: bool,
    pub bless: Bless,
}

/// Whether a worker rewrites a test's checks before running it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bless {
    #[default]
    Never,
    /// Unless they were written by hand.
    Generated,
    Always,
}

/// One test for a worker to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The path as the user gave it.
    pub name: String,
    pub path: PathBuf,
    /// A folder of the test's own, which is its working directory and holds `%t`.
    pub scratch: PathBuf,
    pub settings: Settings,
}

/// The commands that the embedding program supplies.
pub trait Tools {
    /// Runs `nirt` or `FileCheck`, as `words[0]` says, and gives its exit status.
    /// `is_negated` says that the test expects the command to fail.
    fn run(&mut self, words: &[String], is_negated: bool, streams: Streams) -> i32;

    /// Finds faults in a test that running it does not show, given its RUN lines before and
    /// after substitution.
    fn audit(&mut self, _test: &Source, _written: &[&str], _expanded: &[&str]) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// Runs a test in this process, whose working directory it changes.
pub fn run_test(job: &Job, tools: &mut dyn Tools) -> TestResult {
    let text = match std::fs::read(&job.path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(error) => return TestResult::error(format!("cannot read {}: {error}", job.name)),
    };
    let mut source = Source::new(&job.name, text);
    run_source(job, &mut source, tools)
        .unwrap_or_else(|error| TestResult::new(Code::Unresolved, error.render(&source, false)))
}

/// The RUN lines of a test's text, after substitution. Nothing is run.
pub fn read_commands(job: &Job, text: &str) -> Result<Vec<String>, Diagnostic> {
    let (script, features) = (Script::parse(text)?, features(job));
    script.reason_to_skip(&features)?;
    script.is_expected_to_fail(&features)?;
    Ok(substitute::expand(&script, job, &features)?.into_iter().map(|line| line.text).collect())
}

fn features(job: &Job) -> Vec<&str> {
    let chosen = job.settings.features.iter().map(String::as_str);
    ["nirt", std::env::consts::OS].into_iter().chain(chosen).collect()
}

fn run_source(
    job: &Job,
    source: &mut Source,
    tools: &mut dyn Tools,
) -> Result<TestResult, Diagnostic> {
    let script = Script::parse(&source.text)?;
    let features = features(job);
    if let Some(reason) = script.reason_to_skip(&features)? {
        return Ok(TestResult::new(Code::Unsupported, reason));
    }
    let lines = substitute::expand(&script, job, &features)?;
    let mut result = run_with_retries(job, &lines, script.retries, tools)?;
    if script.is_expected_to_fail(&features)? {
        result.expect_failure();
    }
    if !result.code.is_failure() && !job.settings.lenient {
        source.text.truncate(script.end);
        let written: Vec<&str> = script.commands().collect();
        let expanded: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        let faults = tools.audit(source, &written, &expanded);
        if !faults.is_empty() {
            let messages = faults.iter().map(|fault| fault.render(source, false));
            result = TestResult::new(Code::Fail, messages.collect());
        }
    }
    Ok(result)
}

fn run_with_retries(
    job: &Job,
    lines: &[RunLine],
    retries: u32,
    tools: &mut dyn Tools,
) -> Result<TestResult, Diagnostic> {
    std::fs::create_dir_all(&job.scratch).map_err(|error| {
        Diagnostic::error(format!("cannot create {}: {error}", job.scratch.display()))
    })?;
    let mut result = Shell::new(job, tools).run(lines);
    for _ in 0..retries {
        if result.code != Code::Fail {
            break;
        }
        result = Shell::new(job, tools).run(lines);
        if result.code == Code::Pass {
            result.code = Code::FlakyPass;
        }
    }
    Ok(result)
}
