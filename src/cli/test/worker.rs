//! What a worker process gives the tests that it runs: `nirt` and `FileCheck`.

use std::ffi::OsString;
use std::path::Path;

use super::{Program, bless};
use crate::cli::{Exit, Io, check};
use crate::diag::{Diagnostic, Source};
use crate::filecheck::{Checks, Text, named_prefixes, orphan_directives};
use crate::lit::{self, Bless, Job, Streams, TestResult, Tools};

pub fn run_job(job: &Job, program: Program) -> TestResult {
    let mut tools = InProcess { program, job, hidden: Vec::new() };
    match job.settings.bless {
        Bless::Never => lit::run_test(job, &mut tools),
        Bless::Generated | Bless::Always => bless::run(job, &mut tools),
    }
}

struct InProcess<'a> {
    program: Program<'a>,
    job: &'a Job,
    /// The typos that made a `not FileCheck` succeed.
    hidden: Vec<Diagnostic>,
}

pub fn io_of(Streams { stdin, stdout, stderr }: Streams) -> Io {
    Io { stdin, stdout, stderr, color_stdout: false, color_stderr: false }
}

/// FileCheck's arguments, if `args` runs it on the checks in `test`.
pub fn check_of(args: &[OsString], test: &Path) -> Option<check::Arguments> {
    let arguments = check::Arguments::read(check::own_arguments(args)?).ok()?;
    let file = arguments.check_file.as_deref()?;
    (file == test || file.canonicalize().ok()? == test.canonicalize().ok()?).then_some(arguments)
}

/// The likely typos in `test`, which LLVM's FileCheck would have passed over.
fn typos(args: &[OsString], test: &Path) -> Option<Diagnostic> {
    let options = check_of(args, test)?.options();
    let file = Text::new(test.display().to_string(), std::fs::read(test).ok()?, &options);
    let typo = Checks::parse_past_typos(&file, &options).ok()?.typos.into_iter().next()?;
    let line = typo.span().map(|span| file.source().line_number(span.range().start));
    let place = line.map_or_else(String::new, |line| format!(" on line {line}"));
    let error =
        Diagnostic::error(format!("`not FileCheck` hides a mistake{place}: {}", typo.message));
    Some(Diagnostic { footers: typo.footers, ..error })
}

impl Tools for InProcess<'_> {
    fn run(&mut self, words: &[String], is_negated: bool, streams: Streams) -> i32 {
        let mut args: Vec<OsString> = words.iter().map(OsString::from).collect();
        if self.job.settings.lenient
            && let Some(own) = check::own_arguments(&args)
        {
            args.insert(args.len() - own.len(), "--lenient".into());
        }
        let exit = (self.program)(&args, &mut io_of(streams));
        if is_negated && exit != Exit::Success {
            self.hidden.extend(typos(&args, &self.job.path));
        }
        exit as i32
    }

    /// Reads the RUN lines as text, so that a FileCheck in an `%if` or a script counts too.
    fn audit(&mut self, test: &Source, written: &[&str], expanded: &[&str]) -> Vec<Diagnostic> {
        if !self.hidden.is_empty() {
            return std::mem::take(&mut self.hidden);
        }
        let mut active = Vec::new();
        for line in written.iter().chain(expanded) {
            if line.contains("-lenient") {
                return Vec::new();
            }
            active.extend(named_prefixes(line.as_bytes()));
        }
        let conditional = written.iter().filter(|line| line.contains("%if "));
        let mut commands =
            expanded.iter().chain(conditional).flat_map(|line| line.split(['|', ';', '&']));
        let is_check =
            |command: &str| command.contains("FileCheck") || command.contains("nirt check");
        if commands.any(|command| is_check(command) && !command.contains("-check-prefix")) {
            active.push("CHECK");
        }
        orphan_directives(test, &active)
    }
}
