//! Guesses which line of the input a failed directive was meant to match, and how it differs.

use std::ops::Range;

use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::diag::Diagnostic;

/// Stands for a regex in the expected text.
pub const WILDCARD: char = '\u{fffc}';

const MAX_LINES: usize = 20_000;
const MAX_LINE_BYTES: usize = 1000;
const MAX_DIFFERENCES: usize = 6;

pub struct NearLine {
    pub line: Range<usize>,
    /// Each differing part of the line, and what was expected there.
    differences: Vec<(Range<usize>, String)>,
}

impl NearLine {
    pub fn annotate(self, diagnostic: Diagnostic) -> Diagnostic {
        if self.differences.is_empty() || self.differences.len() > MAX_DIFFERENCES {
            return diagnostic.label(self.line.into(), "this is the nearest line");
        }
        let labelled =
            self.differences.into_iter().fold(diagnostic, |diagnostic, (part, expected)| {
                let caption = match expected.replace(WILDCARD, "{{...}}") {
                    text if text.is_empty() => "not expected".to_owned(),
                    text => format!("expected `{text}`"),
                };
                diagnostic.label(part.into(), caption)
            });
        labelled.note("this is the nearest line")
    }
}

/// The first of the lines in `range` that have the most pairs of bytes of `expected`.
pub fn nearest_line(text: &str, range: Range<usize>, expected: &str) -> Option<NearLine> {
    let expected = &expected[..expected.floor_char_boundary(MAX_LINE_BYTES)];
    let literals = expected.split(WILDCARD);
    let pairs: FxHashSet<&[u8; 2]> =
        literals.flat_map(|part| part.as_bytes().array_windows()).collect();
    let mut start = text.floor_char_boundary(range.start);
    let mut best = (pairs.len() / 3, None);
    let mut shared = FxHashSet::<&[u8; 2]>::default();
    for whole in text[start..text.floor_char_boundary(range.end)].split('\n').take(MAX_LINES) {
        let line = &whole[..whole.floor_char_boundary(MAX_LINE_BYTES)];
        shared.clear();
        shared.extend(line.as_bytes().array_windows::<2>().filter(|pair| pairs.contains(pair)));
        if shared.len() > best.0 {
            best = (shared.len(), Some(start..start + line.len()));
        }
        start += whole.len() + 1;
    }
    let line = best.1?;
    Some(NearLine { differences: differences(expected, &text[line.clone()], line.start), line })
}

/// Compares token by token, and then narrows each difference to the characters that differ.
fn differences(expected: &str, line: &str, line_start: usize) -> Vec<(Range<usize>, String)> {
    let (wanted, actual) = (tokens(expected), tokens(line));
    let offset = |token: usize| line_start + actual[..token].iter().map(|t| t.len()).sum::<usize>();
    let mut differences = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &wanted, &actual) {
        let (tag, old, new) = operation.as_tag_tuple();
        let (is_first, is_last) = (old.start == 0, old.end == wanted.len());
        let missing = wanted[old].concat();
        // A pattern need not cover its line, and a regex is taken to match what stands in its place.
        let surrounds = tag == DiffTag::Insert && (is_first || is_last);
        if tag == DiffTag::Equal || surrounds || missing.chars().eq([WILDCARD]) {
            continue;
        }
        let found = actual[new.clone()].concat();
        let same = |pair: &(char, char)| pair.0 == pair.1;
        let head: usize =
            missing.chars().zip(found.chars()).take_while(same).map(|c| c.0.len_utf8()).sum();
        let ends = missing[head..].chars().rev().zip(found[head..].chars().rev());
        let tail: usize = ends.take_while(same).map(|c| c.0.len_utf8()).sum();
        differences.push((offset(new.start) + head..offset(new.end) - tail, missing));
    }
    differences
}

/// Words, and each other character by itself.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let word =
            text.find(|c: char| !c.is_alphanumeric() && !"_%".contains(c)).unwrap_or(text.len());
        let (token, rest) = text.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        text = rest;
    }
    tokens
}
