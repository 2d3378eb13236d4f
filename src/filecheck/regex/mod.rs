//! POSIX extended regular expressions, as FileCheck has them: bytewise and leftmost-longest,
//! with back-references, and with `.` and `[^x]` stopping at line ends.

mod bracket;
mod haystack;
mod opening;
mod parse;
mod program;
mod search;

use std::ops::Range;

pub(super) use haystack::Haystack;
pub(super) use program::{Assertion, Program};
pub(super) use search::Searcher;

/// Why a regular expression was not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct RegexError {
    /// The byte of the expression at which reading stopped.
    pub offset: usize,
    pub message: &'static str,
}

/// A search that was given up, because it needed far more steps than its text has bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the regular expression is too costly to match against this input")]
pub struct TooCostly;

/// A compiled regular expression.
///
/// ```
/// let regex = nirt::filecheck::Regex::new("i|iadd")?;
/// assert_eq!(regex.find("%3 = iadd")?, Some(5..9));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Regex {
    program: Program,
}

impl Regex {
    pub fn new(expression: impl AsRef<[u8]>) -> Result<Self, RegexError> {
        Ok(Self { program: Program::parse(expression.as_ref(), false)? })
    }

    /// Spells `text` so that an expression matches it literally.
    pub fn escape(text: &str) -> String {
        let mut escaped = String::with_capacity(text.len());
        for character in text.chars() {
            if r"()^$|*+?.[]\{}".contains(character) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        escaped
    }

    /// The longest of the matches that start first.
    pub fn find(&self, text: impl AsRef<[u8]>) -> Result<Option<Range<usize>>, TooCostly> {
        let text = text.as_ref();
        Searcher::default().find(&self.program, &Haystack::new(text, false), 0..text.len())
    }

    /// Whether the expression matches anywhere in `text`.
    pub fn is_match(&self, text: impl AsRef<[u8]>) -> Result<bool, TooCostly> {
        Ok(self.find(text)?.is_some())
    }
}
