//! `nirt test`.

mod bless;
mod progress;
mod watch;
mod worker;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::command::{join, parse_regex};
use super::status::ignore_closed_pipe;
use super::{Exit, Failure, Io, Outcome};
use crate::diag::Diagnostic;
use crate::lit::{self, Bless, Runner, Settings, TestResult};
use progress::Progress;

/// Runs a command line of the embedding program, as [`super::run`] does.
pub type Program<'a> = &'a dyn Fn(&[OsString], &mut Io) -> Exit;

const EXAMPLES: &str = "\
Examples:
  nirt test test-corpus
  nirt test test-corpus --filter=barrier --watch
  nirt test merge.nir --bless";

/// Run the RUN lines of *.nir and *.test files, as LLVM's lit does
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Tests, and folders to search for tests
    #[arg(value_name = "PATH", required_unless_present = "worker")]
    paths: Vec<PathBuf>,
    /// How many tests to run at a time [default: the number of processors]
    #[arg(short, long, value_name = "N", aliases = ["workers", "threads"])]
    jobs: Option<NonZeroUsize>,
    /// Run only the tests whose path matches, in either case
    #[arg(long, value_name = "REGEX", value_parser = parse_filter)]
    filter: Option<Regex>,
    /// Leave out the tests whose path matches
    #[arg(long, value_name = "REGEX", value_parser = parse_filter)]
    filter_out: Option<Regex>,
    /// List every test, and show all that a failed one ran
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
    /// Show all that every test ran
    #[arg(short = 'a', long)]
    show_all: bool,
    /// Name the tests that fail, without their output
    #[arg(short, long, conflicts_with = "show_all")]
    quiet: bool,
    /// lit's flag for a progress bar, which a terminal gets anyway
    #[arg(short, long, hide = true)]
    succinct: bool,
    /// Turn on a feature for REQUIRES, UNSUPPORTED, XFAIL and %if; a value is also %{NAME}
    #[arg(short = 'D', long, visible_alias = "feature", value_name = "NAME[=VALUE]")]
    param: Vec<String>,
    /// Search this folder for programs, before PATH
    #[arg(long, value_name = "FOLDER")]
    path: Vec<PathBuf>,
    /// Fail a test that runs for longer; 0 sets no limit
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Stop after this many failures
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,
    /// Write the results as JSON, in lit's form
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", visible_alias = "xunit-xml-output")]
    junit: Option<PathBuf>,
    /// Keep the tests' scratch files, under this folder
    #[arg(long, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
    /// Pass over misspelt directives and unused prefixes, as LLVM does
    #[arg(long)]
    lenient: bool,
    /// Write or refresh the tests' CHECK lines from their output, and show what changed
    #[arg(long)]
    bless: bool,
    /// Let --bless also replace checks that were written by hand
    #[arg(long, requires = "bless")]
    force: bool,
    /// Run tests again whenever they or this program change
    #[arg(long)]
    watch: bool,
    /// Answer jobs on standard input
    #[arg(long, hide = true, exclusive = true)]
    worker: bool,
}

fn parse_filter(pattern: &str) -> Result<Regex, String> {
    parse_regex(pattern, syntax::Config::new().case_insensitive(true))
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds")
}

impl Arguments {
    pub fn run(&self, program: Program, io: &mut Io) -> Outcome {
        if self.worker {
            lit::serve(|job| worker::run_job(job, program))?;
            return Ok(Exit::Success);
        }
        let settings = self
            .settings()
            .map_err(|error| Failure::new(format!("cannot find a path: {error}")))?;
        if self.watch {
            watch::watch(self, &settings, io)
        } else {
            self.run_tests(&self.tests()?, &settings, io)
        }
    }

    fn settings(&self) -> std::io::Result<Settings> {
        let parameters = self.param.iter().filter_map(|param| param.split_once('='));
        Ok(Settings {
            program: std::env::current_exe()?,
            features: self.param.clone(),
            parameters: parameters
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            search_path: self.path.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
            timeout: self.timeout.filter(|limit| !limit.is_zero()),
            lenient: self.lenient,
            bless: match (self.bless, self.force) {
                (false, _) => Bless::Never,
                (true, false) => Bless::Generated,
                (true, true) => Bless::Always,
            },
        })
    }

    fn tests(&self) -> Result<Vec<PathBuf>, Failure> {
        let usage = |message: String| Failure::usage(Diagnostic::error(message));
        let mut tests = lit::discover(&self.paths)
            .map_err(|error| usage(format!("cannot find tests: {error}")))?;
        if tests.is_empty() {
            return Err(usage(
                "no test was found: tests are files named *.nir or *.test".to_owned(),
            ));
        }
        tests.retain(|test| {
            let matches = |regex: &Regex| regex.is_match(test.as_os_str().as_encoded_bytes());
            self.filter.as_ref().is_none_or(matches)
                && !self.filter_out.as_ref().is_some_and(matches)
        });
        if tests.is_empty() {
            Err(usage("the filters leave no test".to_owned()))
        } else {
            Ok(tests)
        }
    }

    fn run_tests(&self, tests: &[PathBuf], settings: &Settings, io: &mut Io) -> Outcome {
        let started = Instant::now();
        let runner = Runner::new(settings.clone(), self.scratch.as_deref())
            .map_err(|error| Failure::new(format!("cannot make a scratch folder: {error}")))?;
        let threads =
            self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let progress = Progress::new(self, tests.len(), io.color_stdout);
        let (mut results, mut failures, mut printed) = (Vec::new(), 0, Ok(()));
        runner.run_all(
            tests,
            threads,
            || progress.advance(),
            |result| {
                if printed.is_ok() {
                    printed = progress.print(&result, io.stdout);
                }
                failures += usize::from(result.code.is_failure());
                results.push(result);
                let has_enough = self.max_failures.is_some_and(|most| failures >= most.get());
                if has_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        let printed =
            printed.and_then(|()| progress.summarize(&results, started.elapsed(), io.stdout));
        self.write_reports(&results, started.elapsed(), io)?;
        ignore_closed_pipe(printed)?;
        Ok(Exit::from_success(failures == 0))
    }

    fn write_reports(
        &self,
        results: &[TestResult],
        elapsed: Duration,
        io: &mut Io,
    ) -> Result<(), Failure> {
        if let Some(path) = &self.output {
            io.write_output(Some(path), lit::to_json(results, elapsed).as_bytes())?;
        }
        if let Some(path) = &self.junit {
            io.write_output(Some(path), lit::to_junit(results, elapsed)?.as_bytes())?;
        }
        Ok(())
    }

    /// A command that runs one test as this run did.
    fn reproducer(&self, test: &str) -> String {
        let mut words = vec!["nirt".to_owned(), "test".to_owned(), "-v".to_owned()];
        for param in &self.param {
            words.extend(["--param".to_owned(), param.clone()]);
        }
        for folder in &self.path {
            words.extend(["--path".to_owned(), folder.display().to_string()]);
        }
        if let Some(limit) = self.timeout {
            words.extend(["--timeout".to_owned(), limit.as_secs_f64().to_string()]);
        }
        let switches =
            [(self.lenient, "--lenient"), (self.bless, "--bless"), (self.force, "--force")];
        words.extend(switches.iter().filter(|(is_on, _)| *is_on).map(|&(_, flag)| flag.to_owned()));
        words.push(format!("{}{test}", if test.starts_with('-') { "./" } else { "" }));
        join(words)
    }
}
