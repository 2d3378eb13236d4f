//! Mistakes in a check file, or in the options that act as part of it.

use super::text::{Text, lossy};
use crate::diag::Diagnostic;

/// A mistake, and the text at fault.
#[derive(Clone, Debug)]
pub struct Mistake<'a> {
    pub at: &'a [u8],
    pub message: String,
    pub help: Option<String>,
    /// LLVM reports this one as a failed check, not as a bad check file.
    pub fails_check: bool,
}

pub type Parsed<'a, T = ()> = Result<T, Box<Mistake<'a>>>;

impl<'a> Mistake<'a> {
    pub fn new(at: &'a [u8], message: impl Into<String>) -> Box<Self> {
        Box::new(Self { at, message: message.into(), help: None, fails_check: false })
    }

    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }

    pub fn diagnostic(&self, file: &Text) -> Diagnostic {
        let diagnostic = Diagnostic::error(&self.message);
        let diagnostic = match file.range_of(self.at).filter(|range| range.end > 0) {
            Some(range) => diagnostic.at(range.into()),
            None if self.at.is_empty() => diagnostic,
            None => diagnostic.note(format!("in `{}` on the command line", lossy(self.at))),
        };
        self.help.iter().fold(diagnostic, Diagnostic::help)
    }
}

/// Why a check file cannot be used. The diagnostics point into [`Text::source`].
#[derive(Clone, Debug)]
pub struct Refusal {
    pub diagnostics: Vec<Diagnostic>,
    /// Whether FileCheck exits with 1 for this, where it usually exits with 2.
    pub fails_check: bool,
}
