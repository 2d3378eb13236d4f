//! What `nirt test` prints.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Arguments;
use crate::diag::plural;
use crate::lit::{Code, TestResult};

pub struct Progress<'a> {
    arguments: &'a Arguments,
    /// Drawn on standard error, if that is a terminal.
    bar: ProgressBar,
    total: usize,
    color: bool,
}

impl<'a> Progress<'a> {
    pub fn new(arguments: &'a Arguments, total: usize, color: bool) -> Self {
        let bar =
            if arguments.quiet { ProgressBar::hidden() } else { ProgressBar::new(total as u64) };
        if let Ok(style) = ProgressStyle::with_template("[{bar:40}] {pos}/{len} tests, {elapsed}") {
            bar.set_style(style.progress_chars("=> "));
        }
        Self { arguments, bar: bar.with_finish(ProgressFinish::AndClear), total, color }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    pub fn print(&self, result: &TestResult, out: &mut dyn Write) -> io::Result<()> {
        let Arguments { verbose, show_all, quiet, .. } = *self.arguments;
        let failed = result.code.is_failure();
        let mut text = String::new();
        if failed || show_all || verbose > 0 {
            text += &self.verdict(result);
        }
        if !quiet {
            text.extend(result.changes.lines().map(|line| self.diff_line(line)));
        }
        if show_all || (failed && !quiet) {
            text += if show_all || verbose > 0 { &result.output } else { result.cause() };
            if failed {
                text += &format!("to reproduce: {}\n", self.arguments.reproducer(&result.name));
            }
            text.push('\n');
        }
        if text.is_empty() { Ok(()) } else { self.bar.suspend(|| out.write_all(text.as_bytes())) }
    }

    pub fn summarize(
        &self,
        results: &[TestResult],
        elapsed: Duration,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        self.bar.finish_and_clear();
        let mut counts = BTreeMap::<Code, usize>::new();
        for result in results {
            *counts.entry(result.code).or_default() += 1;
            if result.code.is_failure() && !self.arguments.quiet && results.len() > 1 {
                write!(out, "  {}", self.verdict(result))?;
            }
        }
        let mut parts: Vec<_> =
            counts.iter().map(|(code, count)| format!("{count} {}", code.participle())).collect();
        let blessed = results.iter().filter(|result| !result.changes.is_empty()).count();
        let kept = results.iter().filter(|result| result.kept_hand_written).count();
        let others = [
            (blessed, "rewritten"),
            (kept, "with hand-written checks kept"),
            (self.total - results.len(), "not run"),
        ];
        parts.extend(
            others
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{count} {what}")),
        );
        writeln!(
            out,
            "{} in {:.2}s: {}",
            plural(self.total, "test"),
            elapsed.as_secs_f64(),
            parts.join(", ")
        )
    }

    fn style(&self, color: AnsiColor) -> Style {
        if self.color { color.on_default() } else { Style::new() }
    }

    fn verdict(&self, result: &TestResult) -> String {
        let style = self.style(match result.code {
            Code::Pass => AnsiColor::Green,
            code if code.is_failure() => AnsiColor::Red,
            _ => AnsiColor::Yellow,
        });
        format!("{style}{}{style:#}: {}\n", result.code.name(), result.name)
    }

    fn diff_line(&self, line: &str) -> String {
        let style = match line.as_bytes().first() {
            Some(b'+') => self.style(AnsiColor::Green),
            Some(b'-') => self.style(AnsiColor::Red),
            _ => Style::new(),
        };
        format!("{style}{line}{style:#}\n")
    }
}
