//! `nirt check`, which is also what a link named `FileCheck` runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgAction, CommandFactory, FromArgMatches, ValueEnum};

use super::llvm_flags::respell;
use super::{Exit, Failure, Io, Outcome, print_clap_message};
use crate::diag::Diagnostic;
use crate::filecheck::{Checks, DUMP_LEGEND, DumpFilter, Options, Report, Text};

const EXAMPLES: &str = "\
Flags take one dash or two, and are also read from FILECHECK_OPTS. The exit status is 0 if the
input matches, 1 if it does not, and 2 if the check file is at fault.

Examples:
  nirt --pass=opt-dce in.nir | nirt check in.nir
  nirt check in.nir --input-file=out.s --check-prefixes=ALL,GFX11 -DWAVE=32";

/// Match a text against the CHECK lines of a file, as LLVM's FileCheck does
#[derive(clap::Parser)]
#[command(name = "nirt check", version, args_override_self = true, after_help = EXAMPLES)]
pub struct Arguments {
    /// The file that holds the directives
    pub(super) check_file: Option<PathBuf>,
    /// The text to check
    #[arg(long, value_name = "FILE", default_value = "-")]
    pub(super) input_file: PathBuf,
    /// A prefix of directives [default: CHECK]
    #[arg(long, value_name = "PREFIX")]
    check_prefix: Vec<String>,
    /// Several prefixes, with commas between them
    #[arg(long, value_name = "PREFIXES", value_delimiter = ',')]
    check_prefixes: Vec<String>,
    /// Prefixes that hide the rest of their line [default: COM,RUN]
    #[arg(long, value_name = "PREFIXES", value_delimiter = ',')]
    comment_prefixes: Vec<String>,
    /// Define a variable: -DNAME=text or -D#NAME=number
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    define: Vec<String>,
    /// A pattern that must not occur between the matches
    #[arg(long, value_name = "PATTERN")]
    implicit_check_not: Vec<String>,
    /// Make each match cover a whole line
    #[arg(long)]
    match_full_lines: bool,
    /// Tell tabs from spaces, and count them
    #[arg(long)]
    strict_whitespace: bool,
    /// Match ASCII letters in either case
    #[arg(long)]
    ignore_case: bool,
    /// Forget variables without a `$` at each CHECK-LABEL
    #[arg(long)]
    enable_var_scope: bool,
    /// Accept an empty input
    #[arg(long)]
    pub(super) allow_empty: bool,
    /// Accept a prefix that has no directive
    #[arg(long)]
    allow_unused_prefixes: bool,
    /// Let the matches of CHECK-DAG overlap
    #[arg(long)]
    allow_deprecated_dag_overlap: bool,
    /// Pass over misspelt directives, as LLVM's FileCheck does
    #[arg(long)]
    lenient: bool,
    /// When to print the input with its matches marked [default: fail]
    #[arg(long, value_name = "WHEN")]
    dump_input: Vec<Dump>,
    /// Which lines to dump [default: error, or all with --dump-input=always]
    #[arg(long, value_name = "LINES")]
    dump_input_filter: Vec<Filter>,
    /// How many lines to dump around those [default: 5]
    #[arg(long, value_name = "N")]
    dump_input_context: Vec<u32>,
    /// Also report matches; -vv adds discarded matches and absent CHECK-NOT patterns
    #[arg(short, action = ArgAction::Count)]
    verbose: u8,
    /// Use colours even when standard error is not a terminal
    #[arg(long)]
    color: bool,
}

/// The last of those given wins, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Dump {
    Never,
    Fail,
    Always,
    Help,
}

#[derive(Clone, Copy, ValueEnum)]
enum Filter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

/// The arguments of `nirt check`, if that is what `args` calls.
pub fn own_arguments(args: &[OsString]) -> Option<&[OsString]> {
    match args {
        [program, rest @ ..]
            if Path::new(program).file_stem().is_some_and(|name| name == "FileCheck") =>
        {
            Some(rest)
        }
        [_, command, rest @ ..] if command == "check" => Some(rest),
        _ => None,
    }
}

pub fn run(args: &[OsString], io: &mut Io) -> Outcome {
    match Arguments::read(args) {
        Ok(arguments) => arguments.run(io),
        // FileCheck exits with 1 for a bad option.
        Err(error) => Ok(print_clap_message(&error, io)?.min(Exit::Failure)),
    }
}

impl Arguments {
    pub(super) fn read(args: &[OsString]) -> Result<Self, clap::Error> {
        let inherited = std::env::var("FILECHECK_OPTS").ok().and_then(|flags| shlex::split(&flags));
        let words = inherited.into_iter().flatten().map(OsString::from).chain(args.iter().cloned());
        let command = Self::command();
        let words = respell(&command, words.collect())?;
        Self::from_arg_matches_mut(&mut command.no_binary_name(true).try_get_matches_from(words)?)
    }

    pub(super) fn options(&self) -> Options {
        Options {
            prefixes: [&self.check_prefix[..], &self.check_prefixes].concat(),
            comment_prefixes: self.comment_prefixes.clone(),
            defines: self.define.clone(),
            implicit_check_not: self.implicit_check_not.clone(),
            allow_unused_prefixes: self.allow_unused_prefixes,
            allow_dag_overlap: self.allow_deprecated_dag_overlap,
            enable_var_scope: self.enable_var_scope,
            ignore_case: self.ignore_case,
            match_full_lines: self.match_full_lines,
            strict_whitespace: self.strict_whitespace,
            lenient: self.lenient,
            verbosity: self.verbose,
        }
    }

    fn dump(&self) -> Dump {
        self.dump_input.iter().copied().max().unwrap_or(Dump::Fail)
    }

    pub fn run(&self, io: &mut Io) -> Outcome {
        if self.dump() == Dump::Help {
            io.stdout.write_all(DUMP_LEGEND.as_bytes())?;
            return Ok(Exit::Success);
        }
        io.color_stderr |= self.color;
        let options = self.options();
        let path = self.check_file.as_deref();
        let path =
            path.ok_or_else(|| Failure::usage(Diagnostic::error("no check file is given")))?;
        let file = read(path, &options, io)?;
        let checks = match Checks::parse_past_typos(&file, &options) {
            Ok(checks) => checks,
            Err(refusal) => {
                io.report_all(file.source(), &refusal.diagnostics);
                return Ok(if refusal.fails_check { Exit::Failure } else { Exit::Usage });
            }
        };
        // Likely typos spoil a success. A check that fails anyway is still run and explained.
        checks.typos.iter().for_each(|typo| io.report(file.source(), typo));
        let input = read(&self.input_file, &options, io)?;
        if input.is_empty() && !self.allow_empty {
            let empty = Diagnostic::error(format!("the input {} is empty", input.source().name));
            return Err(Failure::usage(empty.help("if that is right, add `--allow-empty`")));
        }
        let report = checks.run(&input);
        self.explain(&report, io);
        Ok(match (report.gave_up(), report.passed()) {
            (true, _) => Exit::Usage,
            (_, true) if checks.typos.is_empty() => Exit::Success,
            (_, true) => Exit::Usage,
            (_, false) => Exit::Failure,
        })
    }

    fn explain(&self, report: &Report, io: &mut Io) {
        let dump = self.dump();
        let mut text = report.render(dump == Dump::Never, io.color_stderr);
        if dump == Dump::Always || (dump == Dump::Fail && !report.passed()) {
            let filters = self.dump_input_filter.iter().map(|filter| match filter {
                Filter::Error => DumpFilter::Error,
                Filter::Annotation => DumpFilter::Annotation,
                Filter::AnnotationFull => DumpFilter::AnnotationFull,
                Filter::All => DumpFilter::All,
            });
            let default = if dump == Dump::Always { DumpFilter::All } else { DumpFilter::Error };
            let context = self.dump_input_context.iter().max().map_or(5, |&lines| lines as usize);
            text += &report.dump(filters.max().unwrap_or(default), context, io.color_stderr);
        }
        // The verdict stands even if nobody reads why.
        let _ = io.stderr.write_all(text.as_bytes());
    }
}

fn read(path: &Path, options: &Options, io: &mut Io) -> Result<Text, Failure> {
    let bytes = io.read_bytes(path).map_err(|failure| Failure { exit: Exit::Usage, ..failure })?;
    Ok(Text::new(super::io::display_name(path), bytes, options))
}
