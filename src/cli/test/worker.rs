//! What a worker process gives the tests that it runs: `nirt` and `FileCheck`.

use std::ffi::OsString;

use super::Program;
use crate::cli::Io;
use crate::diag::{Diagnostic, Source};
use crate::filecheck::{named_prefixes, orphan_directives};
use crate::lit::{self, Job, Streams, TestResult, Tools};

pub fn run_job(job: &Job, program: Program) -> TestResult {
    lit::run_test(job, &mut InProcess { program, lenient: job.settings.lenient })
}

pub struct InProcess<'a> {
    program: Program<'a>,
    lenient: bool,
}

pub fn io_of(Streams { stdin, stdout, stderr }: Streams) -> Io {
    Io { stdin, stdout, stderr, color_stdout: false, color_stderr: false }
}

impl Tools for InProcess<'_> {
    fn run(&mut self, words: &[String], streams: Streams) -> i32 {
        let mut args: Vec<OsString> = words.iter().map(OsString::from).collect();
        if self.lenient
            && let Some(own) = crate::cli::check::own_arguments(&args)
        {
            args.insert(args.len() - own.len(), "--lenient".into());
        }
        (self.program)(&args, &mut io_of(streams)) as i32
    }

    /// Reads the RUN lines as text, so that a FileCheck in an `%if` or a script counts too.
    fn audit(&mut self, test: &Source, written: &[&str], expanded: &[&str]) -> Vec<Diagnostic> {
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
