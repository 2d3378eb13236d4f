//! Compares the buffers after a run with what a case expects.

use serde::{Deserialize, Serialize};

use super::report::show_word;
use super::{Buffer, Case, Report, Resource, is_default};
use crate::diag::{Diagnostic, Span, plural};

/// How many differing words one diagnostic lists.
const LISTED_DIFFERENCES: usize = 8;

/// How two words are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Compare {
    #[default]
    Exact,
    /// As floats, within the tolerance: absolute up to 1, and relative above.
    F32,
}

/// What one buffer should hold after the run.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    #[serde(default)]
    pub set: u32,
    pub binding: u32,
    pub words: Vec<u32>,
    #[serde(default)]
    pub compare: Compare,
    #[serde(default)]
    pub tolerance: f64,
}

/// What some words of any memory should hold after the run.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedData {
    pub name: Resource,
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: u64,
    /// `None` accepts anything.
    pub words: Vec<Option<u32>>,
    /// Compares the words as floats, as [`Compare::F32`] does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerance: Option<f64>,
    /// The comment that it was read from.
    #[serde(skip)]
    pub span: Span,
}

impl ExpectedData {
    pub fn check(&self, report: &Report) -> Result<(), Diagnostic> {
        let compare = if self.tolerance.is_some() { Compare::F32 } else { Compare::Exact };
        let rule = Expectation {
            compare,
            tolerance: self.tolerance.unwrap_or(0.0),
            ..Expectation::default()
        };
        let words = self
            .words
            .iter()
            .zip(0..)
            .filter_map(|(word, at)| Some((self.start.wrapping_add(at), (*word)?)));
        let found = words.map(|(at, want)| (at, report.word(&self.name, at), want));
        let wrong: Vec<_> = found
            .filter(|&(_, got, want)| !got.is_some_and(|got| rule.accepts(got, want)))
            .collect();
        if wrong.is_empty() {
            return Ok(());
        }
        let summary = format!(
            "{} differs in {}",
            self.name.describe(report.stage),
            plural(wrong.len(), "word")
        );
        let summary = Diagnostic::error(summary).with_code("unexpected-result").at(self.span);
        Err(wrong.iter().take(LISTED_DIFFERENCES).fold(summary, |summary, &(at, got, want)| {
            let got = got.map_or("not written".to_owned(), |got| show_word(got.into(), 32));
            summary.note(format!("word {at} is {got}, expected {}", show_word(want.into(), 32)))
        }))
    }
}

impl Case {
    /// One error for each expectation that `buffers` do not meet.
    pub fn check(&self, buffers: &[Buffer]) -> Vec<Diagnostic> {
        self.expect.iter().filter_map(|expectation| expectation.check(buffers).err()).collect()
    }

    /// One error for each expectation, of either kind, that `report` does not meet.
    pub fn check_report(&self, report: &Report) -> Vec<Diagnostic> {
        let mut errors = self.check(&report.buffers);
        errors.extend(self.expect_data.iter().filter_map(|expected| expected.check(report).err()));
        errors
    }
}

impl Expectation {
    pub fn check(&self, buffers: &[Buffer]) -> Result<(), Diagnostic> {
        let error = |what: String| {
            Diagnostic::error(format!("set {}, binding {} {what}", self.set, self.binding))
                .with_code("unexpected-result")
        };
        let buffer = buffers
            .iter()
            .find(|buffer| (buffer.set, buffer.binding) == (self.set, self.binding))
            .ok_or_else(|| error("is expected, but is not one of the case's buffers".into()))?;
        if buffer.words.len() != self.words.len() {
            let (got, wanted) = (plural(buffer.words.len(), "word"), self.words.len());
            return Err(error(format!("has {got} instead of {wanted}")));
        }
        let pairs = buffer.words.iter().zip(&self.words).enumerate();
        let wrong: Vec<_> = pairs.filter(|&(_, (&got, &want))| !self.accepts(got, want)).collect();
        if wrong.is_empty() {
            return Ok(());
        }
        let summary = error(format!("differs in {}", plural(wrong.len(), "word")));
        Err(wrong.iter().take(LISTED_DIFFERENCES).fold(summary, |summary, (at, (got, want))| {
            summary.note(format!(
                "word {at} is {}, expected {}",
                self.show(**got),
                self.show(**want)
            ))
        }))
    }

    fn accepts(&self, got: u32, want: u32) -> bool {
        let [x, y] = [got, want].map(|word| f64::from(f32::from_bits(word)));
        let close = || y.is_finite() && (x - y).abs() <= self.tolerance * y.abs().max(1.0);
        got == want || self.compare == Compare::F32 && (close() || x.is_nan() && y.is_nan())
    }

    fn show(&self, word: u32) -> String {
        match self.compare {
            Compare::Exact => format!("{word:#010x} ({})", word as i32),
            Compare::F32 => format!("{word:#010x} ({:?})", f32::from_bits(word)),
        }
    }
}
