//! Finds the directive on a line of a check file.

use super::Options;
use super::error::{Mistake, Parsed};
use super::text::{eat, lossy, take_number, take_while};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `CHECK`, or `CHECK-COUNT-n`.
    Plain {
        count: u32,
    },
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    /// `COM` or `RUN`, which hides the rest of its line.
    Comment,
}

pub const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
];

impl Kind {
    pub fn suffix(self) -> Option<&'static str> {
        SUFFIXES.iter().find(|(_, kind)| *kind == self).map(|&(name, _)| name)
    }
}

/// A directive as it is written.
#[derive(Clone, Copy, Debug)]
pub struct Written<'a> {
    pub kind: Kind,
    /// An index into the check prefixes, unless this is a comment.
    pub prefix: usize,
    pub literal: bool,
    /// What comes before the directive on its line.
    pub leader: &'a [u8],
    /// The prefix, suffix and modifiers.
    pub name: &'a [u8],
    /// The rest of the line after the colon.
    pub text: &'a [u8],
}

pub fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub struct Scanner<'o> {
    /// The check prefixes, then the comment prefixes.
    prefixes: Vec<&'o str>,
    check_prefix_count: usize,
    starts_prefix: [bool; 256],
}

impl<'o> Scanner<'o> {
    pub fn new(options: &'o Options) -> Parsed<'o, Self> {
        let mut prefixes = options.active_prefixes();
        let check_prefix_count = prefixes.len();
        prefixes.extend(options.active_comment_prefixes());
        let mut starts_prefix = [false; 256];
        for (index, prefix) in prefixes.iter().enumerate() {
            let problem = match prefix.as_bytes() {
                [] => "is empty",
                bytes if !bytes.iter().all(is_word_byte) => {
                    "may hold only letters, digits, `-` and `_`"
                }
                _ if prefixes[..index].contains(prefix) => "is already a check or comment prefix",
                [first, ..] => {
                    starts_prefix[usize::from(*first)] = true;
                    continue;
                }
            };
            return Err(Mistake::new(&[], format!("the prefix `{prefix}` {problem}")));
        }
        Ok(Self { prefixes, check_prefix_count, starts_prefix })
    }

    pub fn check_prefixes(&self) -> &[&'o str] {
        &self.prefixes[..self.check_prefix_count]
    }

    /// The first directive or comment directive on `line`.
    pub fn scan<'a>(&self, line: &'a [u8]) -> Parsed<'a, Option<Written<'a>>> {
        for (at, &byte) in line.iter().enumerate() {
            if !self.starts_prefix[usize::from(byte)] || line[..at].last().is_some_and(is_word_byte)
            {
                continue;
            }
            let (leader, word) = line.split_at(at);
            let candidates = self.prefixes.iter().enumerate();
            let longest = candidates
                .filter(|(_, prefix)| word.starts_with(prefix.as_bytes()))
                .max_by_key(|(_, prefix)| prefix.len());
            let Some((prefix, spelling)) = longest else { continue };
            let mut text = &word[spelling.len()..];
            let found = match prefix < self.check_prefix_count {
                true => suffix(word, &mut text)?,
                false => eat(&mut text, b":").then_some((Kind::Comment, false)),
            };
            if let Some((kind, literal)) = found {
                let name = &word[..word.len() - text.len() - 1];
                return Ok(Some(Written { kind, prefix, literal, leader, name, text }));
            }
        }
        Ok(None)
    }
}

/// Reads from the end of the prefix through the colon: the kind, and whether it is literal.
fn suffix<'a>(word: &'a [u8], rest: &mut &'a [u8]) -> Parsed<'a, Option<(Kind, bool)>> {
    let prefix_length = word.len() - rest.len();
    let name = || take_while(&mut { word }, is_word_byte);
    let underscore = eat(rest, b"_");
    let kind = if !underscore && !eat(rest, b"-") {
        Kind::Plain { count: 1 }
    } else if eat(rest, b"COUNT-") {
        let count = take_number::<i32>(rest).filter(|&count| count > 0);
        let count = count.filter(|_| matches!(rest, [b':' | b'{', ..])).ok_or_else(|| {
            Mistake::new(name(), "`-COUNT-` needs a number from 1 up, and then a colon")
        })?;
        Kind::Plain { count: count.cast_unsigned() }
    } else {
        let Some(kind) = take_suffix(rest) else { return Ok(None) };
        if combines_not(kind, rest) {
            return Err(Mistake::new(name(), "`-NOT` cannot be combined with another suffix"));
        }
        kind
    };
    let Some(literal) = modifiers(rest) else { return Ok(None) };
    if underscore {
        let (prefix, suffix) = (lossy(&word[..prefix_length]), lossy(&name()[prefix_length + 1..]));
        return Err(
            Mistake::new(name(), "misspelt directive").help(format!("write `{prefix}-{suffix}:`"))
        );
    }
    Ok(Some((kind, literal)))
}

fn take_suffix(rest: &mut &[u8]) -> Option<Kind> {
    SUFFIXES.iter().find(|(name, _)| eat(rest, name.as_bytes())).map(|&(_, kind)| kind)
}

fn combines_not(first: Kind, mut rest: &[u8]) -> bool {
    let second = eat(&mut rest, b"-").then(|| take_suffix(&mut rest)).flatten();
    match (first, second.filter(|_| rest.starts_with(b":"))) {
        (Kind::Not, Some(other)) | (other, Some(Kind::Not)) => {
            !matches!(other, Kind::Not | Kind::Label)
        }
        _ => false,
    }
}

/// Reads `:` or `{LITERAL}:`, and says which.
fn modifiers(rest: &mut &[u8]) -> Option<bool> {
    if !eat(rest, b"{") {
        return eat(rest, b":").then_some(false);
    }
    loop {
        *rest = rest.trim_ascii_start().strip_prefix(b"LITERAL")?.trim_ascii_start();
        if !eat(rest, b",") {
            return eat(rest, b"}:").then_some(true);
        }
    }
}

/// The lines of `text` with their numbers. A lone `\r` ends a line, but is not counted.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    let (mut start, mut number) = (0, 1);
    memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]).map(move |end| {
        let line = (number, &text[start..end]);
        number += u32::from(text.get(end) == Some(&b'\n'));
        start = end + 1;
        line
    })
}
