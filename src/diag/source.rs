//! A named text and byte ranges in it.

use std::ops::Range;
use std::sync::OnceLock;

/// The largest text that a [`Source`] holds, so that offsets fit a [`Span`].
pub const MAX_SOURCE_BYTES: usize = 1 << 30;

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of something that was not read from text.
    pub const NONE: Self = Self { start: u32::MAX, end: u32::MAX };

    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

impl Default for Span {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}

/// A text and the name that diagnostics call it by.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// The number of lines before each chunk, so that many diagnostics cost little.
    lines_before: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), lines_before: OnceLock::new() }
    }

    /// The number, from 1, of the line that holds byte `offset`.
    pub fn line_number(&self, offset: usize) -> usize {
        const CHUNK: usize = 4096;
        let count = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
        let lines_before = self.lines_before.get_or_init(|| {
            let mut totals = vec![0];
            for chunk in self.text.as_bytes().chunks(CHUNK) {
                totals.push(totals[totals.len() - 1] + count(chunk));
            }
            totals
        });
        let before = self.before(offset);
        let chunks = before.len() / CHUNK;
        lines_before[chunks] + count(&before[chunks * CHUNK..]) + 1
    }

    /// The line that holds byte `offset`, without its `\n`.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let before = self.before(offset);
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let rest = &self.text.as_bytes()[before.len()..];
        start..before.len() + memchr::memchr(b'\n', rest).unwrap_or(rest.len())
    }

    fn before(&self, offset: usize) -> &[u8] {
        &self.text.as_bytes()[..offset.min(self.text.len())]
    }
}
