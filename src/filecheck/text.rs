//! Check files and inputs in the form that matching sees, and helpers for reading bytes.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem::Finder;

use super::Options;
use crate::diag::Source;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// A check file or an input, with `\n` for `\r\n` and, unless whitespace is strict, one space for
/// each run of spaces and tabs.
#[derive(Debug)]
pub struct Text {
    name: String,
    pub(super) bytes: Vec<u8>,
    source: OnceCell<Source>,
}

impl Text {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>, options: &Options) -> Self {
        let mut bytes = bytes.into();
        // To LLVM, a byte order mark is part of the first line.
        if !options.lenient && bytes.starts_with(BOM) {
            bytes.drain(..BOM.len());
        }
        let has_oddities = memchr::memchr2(b'\r', b'\t', &bytes).is_some();
        if has_oddities {
            remove_runs(&mut bytes, b"\r\n", |_| 0..1);
        }
        if !options.strict_whitespace {
            if has_oddities {
                bytes.iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
            }
            remove_runs(&mut bytes, b"  ", |run| 1..run.iter().take_while(|&&b| b == b' ').count());
        }
        Self { name: name.into(), bytes, source: OnceCell::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The text as diagnostics show it. Bytes that are not UTF-8 become `?`, so offsets hold.
    pub fn source(&self) -> &Source {
        self.source.get_or_init(|| {
            let mut text = String::with_capacity(self.bytes.len());
            for chunk in self.bytes.utf8_chunks() {
                text.push_str(chunk.valid());
                text.extend(chunk.invalid().iter().map(|_| '?'));
            }
            Source::new(&self.name, text)
        })
    }

    /// Where `part` lies in the text, if it was borrowed from it.
    pub(super) fn range_of(&self, part: &[u8]) -> Option<Range<usize>> {
        let start = part.as_ptr().addr().checked_sub(self.bytes.as_ptr().addr())?;
        (start + part.len() <= self.bytes.len()).then_some(start..start + part.len())
    }
}

/// Wherever `marker` occurs, removes the bytes that `doomed` picks from there on.
fn remove_runs(bytes: &mut Vec<u8>, marker: &[u8], doomed: impl Fn(&[u8]) -> Range<usize>) {
    let finder = Finder::new(marker);
    let (mut read, mut written) = (0, 0);
    while let Some(offset) = finder.find(&bytes[read..]) {
        let found = read + offset;
        let removed = doomed(&bytes[found..]);
        bytes.copy_within(read..found + removed.start, written);
        written += offset + removed.start;
        read = found + removed.end;
    }
    bytes.drain(written..read);
}

pub(super) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

pub(super) fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Removes `prefix` from `rest`, if it is there.
pub(super) fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

/// Removes the leading bytes that satisfy `wanted` from `rest`, and gives them.
pub(super) fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, after) = rest.split_at(rest.iter().take_while(|byte| wanted(byte)).count());
    *rest = after;
    taken
}

pub(super) fn skip_blanks(rest: &mut &[u8]) {
    take_while(rest, is_blank);
}

pub(super) fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text.len() - text.iter().rev().take_while(|byte| is_blank(byte)).count()]
}

/// The text before and after the first `separator`.
pub(super) fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// Reads a decimal number from the start of `rest`.
pub(super) fn take_number<T: std::str::FromStr>(rest: &mut &[u8]) -> Option<T> {
    str::from_utf8(take_while(rest, u8::is_ascii_digit)).ok()?.parse().ok()
}
