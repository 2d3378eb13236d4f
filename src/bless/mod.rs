//! Writes a test's CHECK lines from what its RUN lines print: NIR, machine IR, assembly or any text.
//!
//! ```
//! use nirt::bless::{Request, Run, bless};
//!
//! let test = "// RUN: nirt %s | FileCheck %s --match-full-lines\n";
//! let options = nirt::filecheck::Options { match_full_lines: true, ..Default::default() };
//! let runs = [Run { options, output: b"32 %4 = undefined\n32 %7 = ineg %4\n".to_vec() }];
//! let blessed = bless(&Request { test, runs: &runs, ..Request::default() }).unwrap();
//! assert!(blessed.text.contains("32 [[INEG:%[0-9]+]] = ineg [[UNDEFINED]]"));
//! ```

mod captures;
mod names;
mod outline;
mod pattern;
mod share;
mod test_file;

use crate::diag::Diagnostic;
use crate::filecheck::{Checks, Options, Text, named_prefixes};
use pattern::{Line, Style};
use test_file::TestFile;

/// A call of FileCheck on the test's own checks.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub options: Options,
    pub output: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    pub test: &'a str,
    pub runs: &'a [Run],
    /// Folders whose names differ from one run or checkout to the next.
    pub folders: &'a [&'a str],
    pub replaces_hand_written: bool,
}

#[derive(Clone, Debug)]
pub struct Blessed {
    pub text: String,
    /// Whether some runs were passed over, because their checks were written by hand.
    pub kept_hand_written: bool,
}

/// The test with new checks, which are known to match each run that they were written from.
pub fn bless(request: &Request) -> Result<Blessed, Diagnostic> {
    let all: Vec<&Run> = request.runs.iter().collect();
    let named = share::prefixes(&all);
    let file = TestFile::read(request.test, &all, &named);
    let frozen = if request.replaces_hand_written { Vec::new() } else { file.hand_written(&all) };
    let runs = share::without_prefixes(&all, frozen);
    let kept_hand_written = runs.len() < all.len();
    if runs.is_empty() {
        return Ok(Blessed { text: request.test.to_owned(), kept_hand_written });
    }
    let prefixes = share::prefixes(&runs);
    let mentioned: Vec<&str> = named_prefixes(request.test.as_bytes()).chain(["CHECK"]).collect();
    let reserved = [named, mentioned].concat();
    let style = Style::new(&runs, &reserved, request.folders);
    let text = file.rewrite(&prefixes, &write_checks(&file, &runs, &prefixes, &style)?);
    runs.iter().try_for_each(|run| verify(&text, run))?;
    Ok(Blessed { text, kept_hand_written })
}

/// The directives for each part of the test.
fn write_checks(
    file: &TestFile,
    runs: &[&Run],
    prefixes: &[&str],
    style: &Style,
) -> Result<Vec<Vec<String>>, Diagnostic> {
    let outlines: Vec<_> = runs
        .iter()
        .map(|run| outline::sections(&String::from_utf8_lossy(&run.output), style))
        .collect();
    let shared = share::assign(runs, &outlines)?;
    let last_part = shared.last().map_or(0, |(_, section)| section.part);
    let is_split = shared.is_sorted_by_key(|(_, section)| section.part);
    let mut parts = vec![Vec::new(); if is_split { last_part + 1 } else { 1 }];
    let mut written = vec![Vec::new(); shared.len()];
    let mut guards = Vec::new();
    for &prefix in prefixes {
        let (places, sections): (Vec<_>, Vec<_>) = (written.iter_mut().zip(&shared))
            .filter_map(|(place, &(owner, section))| (owner == prefix).then_some((place, section)))
            .unzip();
        let names = names::choose(&sections, &file.patterns_of(prefix), style);
        for ((place, section), names) in places.into_iter().zip(&sections).zip(names) {
            *place = style.write(prefix, &section.lines, &section.captures, &names);
        }
        if sections.is_empty() {
            // FileCheck refuses a prefix without directives, and this one holds for every run.
            guards.extend(style.write(prefix, &[Line::guard(outline::ANYTHING)], &[], &[]));
        }
    }
    for ((_, section), directives) in shared.iter().zip(written) {
        parts[if is_split { section.part } else { 0 }].extend(directives);
    }
    parts.last_mut().into_iter().for_each(|last| last.append(&mut guards));
    Ok(parts)
}

fn verify(test: &str, run: &Run) -> Result<(), Diagnostic> {
    let file = Text::new("<new test>", test, &run.options);
    let input = Text::new("<output>", &*run.output, &run.options);
    let reason = match Checks::parse(&file, &run.options) {
        Ok(checks) => match checks.run(&input) {
            report if report.passed() => return Ok(()),
            report => report.render(false, false),
        },
        Err(refusal) => {
            refusal.diagnostics.iter().map(|error| error.render(file.source(), false)).collect()
        }
    };
    Err(Diagnostic::error("FileCheck would refuse the output even with new checks")
        .note(reason.trim_end()))
}
