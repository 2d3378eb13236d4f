//! Cutting up text that the lexer passes on whole.

use std::borrow::Cow;

use memchr::memchr;

/// The length of the line that `text` starts with, up to any comment.
pub fn code_length(text: &[u8]) -> usize {
    let mut from = 0;
    while let Some(at) = memchr::memchr2(b'\n', b'/', &text[from..]).map(|at| from + at) {
        if text[at] == b'\n' || matches!(text.get(at + 1), Some(b'/' | b'*')) {
            return at;
        }
        from = at + 1;
    }
    text.len()
}

pub fn line_length(text: &[u8]) -> usize {
    memchr(b'\n', text).unwrap_or(text.len())
}

pub fn leading_spaces(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte.is_ascii_whitespace() && byte != b'\n').count()
}

/// Where the `)` is that closes a `(` just before `text`, on the same line.
pub fn closing_parenthesis(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    for at in memchr::memchr3_iter(b'(', b')', b'\n', text) {
        match text[at] {
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b')' => return Some(at),
            _ => break,
        }
    }
    None
}

/// The length of `text` up to the first separator that is in no brackets.
pub fn item_length(text: &[u8], is_separator: impl Fn(u8) -> bool) -> usize {
    let mut depth = 0u32;
    let is_end = |byte: &u8| {
        match byte {
            b'A'..=b'z' => {}
            b'(' | b'{' | b'<' => depth += 1,
            b')' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => return depth == 0 && is_separator(*byte),
        }
        false
    };
    text.iter().position(is_end).unwrap_or(text.len())
}

/// The pieces of `text` between separators that are in no brackets, trimmed and not empty.
fn split(mut text: &str, is_separator: impl Fn(u8) -> bool) -> impl Iterator<Item = &str> {
    let pieces = std::iter::from_fn(move || {
        let length =
            item_length(Some(text).filter(|text| !text.is_empty())?.as_bytes(), &is_separator);
        let piece = &text[..length];
        text = text.get(length + 1..).unwrap_or_default();
        Some(piece.trim_ascii())
    });
    pieces.filter(|piece| !piece.is_empty())
}

pub fn items(text: &str) -> impl Iterator<Item = &str> {
    split(text, |byte| byte == b',')
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    split(text, |byte| matches!(byte, b' ' | b'\t'))
}

pub fn without_comments(text: &str) -> Cow<'_, str> {
    let slash = memchr(b'/', text.as_bytes());
    let Some(start) = slash.filter(|&at| text[at..].starts_with("/*")) else { return text.into() };
    let mut kept = text[..start].to_owned();
    for piece in text[start + 1..].split("/*") {
        kept.push_str(piece.split_once("*/").map_or("", |(_, after)| after));
    }
    kept.into()
}

/// Whether `text` starts with a value's or a register's name.
pub fn starts_with_operand(text: &[u8]) -> bool {
    match text {
        [b'%', ..] | [b's', b's', b'a', b'_', ..] => true,
        [b'r', b'0'..=b'9', rest @ ..] => {
            let after = rest.iter().find(|byte| !byte.is_ascii_digit());
            !after.is_some_and(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'='))
        }
        _ => false,
    }
}

/// The length of the ` (0x1)` that may follow a constant operand, or 0.
pub fn constant_length(text: &[u8]) -> usize {
    let open = leading_spaces(text);
    match &text[open..] {
        [b'(', inside @ ..] if starts_with_constant(inside) => {
            let close = inside.iter().position(|byte| matches!(byte, b')' | b'\n'));
            close.map_or(0, |close| open + 1 + close + usize::from(inside[close] == b')'))
        }
        _ => 0,
    }
}

fn starts_with_constant(text: &[u8]) -> bool {
    matches!(text.first(), Some(b'0'..=b'9' | b'-'))
        || ["true", "false", "nan", "inf"].iter().any(|word| text.starts_with(word.as_bytes()))
}
