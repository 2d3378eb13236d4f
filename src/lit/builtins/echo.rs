//! `echo`. lit has its own for a command that stands alone, and runs the system's in a pipeline.

use std::io::{self, Write};

use super::Invocation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `-e` and `-n` as separate words, and Python's escapes.
    Lit,
    /// Flags may be joined, `-E` undoes `-e`, and `\c` ends the output.
    Gnu,
}

pub fn in_pipeline(invocation: &mut Invocation) -> io::Result<i32> {
    invocation.streams.stdout.write_all(&echo(invocation.arguments, Dialect::Gnu))?;
    Ok(0)
}

pub fn echo(arguments: &[String], dialect: Dialect) -> Vec<u8> {
    let is_flag = |word: &&String| match dialect {
        Dialect::Lit => matches!(word.as_str(), "-e" | "-n"),
        Dialect::Gnu => word
            .strip_prefix('-')
            .is_some_and(|f| !f.is_empty() && f.chars().all(|c| "neE".contains(c))),
    };
    let (flags, words) = arguments.split_at(arguments.iter().take_while(is_flag).count());
    let (flags, text) = (flags.concat(), words.join(" "));
    let mut out = Vec::new();
    let mut ends_line = !flags.contains('n');
    if flags.rfind('e') > flags.rfind('E') {
        ends_line &= unescape(&text, dialect, &mut out);
    } else {
        out = text.into_bytes();
    }
    out.extend(ends_line.then_some(b'\n'));
    out
}

/// Says whether it came to the end, and not to a `\c`.
fn unescape(mut text: &str, dialect: Dialect, out: &mut Vec<u8>) -> bool {
    while let Some((before, escape)) = text.split_once('\\') {
        out.extend_from_slice(before.as_bytes());
        if dialect == Dialect::Gnu && escape.starts_with('c') {
            return false;
        }
        let (value, length) = escaped_value(escape, dialect).unwrap_or((b'\\'.into(), 0));
        match char::from_u32(value).filter(|_| dialect == Dialect::Lit) {
            Some(character) => drop(write!(out, "{character}")),
            None => out.push(value as u8),
        }
        text = &escape[length..];
    }
    out.extend_from_slice(text.as_bytes());
    true
}

/// What the text after a backslash stands for, and how much of it is used.
fn escaped_value(escape: &str, dialect: Dialect) -> Option<(u32, usize)> {
    let number = |skip: usize, radix: u32, most: usize| {
        let length = escape[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        Some((u32::from_str_radix(&escape[skip..skip + length], radix).ok()?, skip + length))
    };
    let value = match (escape.chars().next()?, dialect) {
        ('x', _) => return number(1, 16, 2),
        ('u', Dialect::Lit) => return number(1, 16, 4),
        ('0', Dialect::Gnu) => return number(0, 8, 4),
        ('0'..='7', _) => return number(0, 8, 3),
        ('a', _) => '\x07',
        ('b', _) => '\x08',
        ('e', Dialect::Gnu) => '\x1b',
        ('f', _) => '\x0c',
        ('n', _) => '\n',
        ('r', _) => '\r',
        ('t', _) => '\t',
        ('v', _) => '\x0b',
        (same @ '\\', _) | (same @ ('\'' | '"'), Dialect::Lit) => same,
        _ => return None,
    };
    Some((value.into(), 1))
}
