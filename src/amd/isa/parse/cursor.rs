//! Reads the tokens of one line.

use std::ops::RangeInclusive;

use crate::amd::isa::register::NAMED;
use crate::amd::isa::{Register, Registers};
use crate::diag::{Diagnostic, Span};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// What is left of the line, with no space at its start.
    rest: &'a str,
    /// Where the line ends in the source.
    end: usize,
    /// The token that was read last.
    last: Span,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a str, start: usize) -> Self {
        let line = line.trim_end();
        Self { rest: line.trim_start(), end: start + line.len(), last: Span::new(start, start) }
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    /// From `start` to the end of the last token.
    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start, start.max(self.last.end as usize))
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.last = Span::new(self.offset(), self.offset() + length);
        self.rest = rest.trim_start();
        token
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    /// How often `symbol` occurs in the rest of the line.
    pub fn count(&self, symbol: char) -> usize {
        self.rest.matches(symbol).count()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// An error about the next token.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let first = self.rest.chars().next().map_or(0, char::len_utf8);
        let length = self.peek_word().len().max(first);
        Diagnostic::error(format!("expected {what}"))
            .at(Span::new(self.offset(), self.offset() + length))
    }

    /// An error about the last token.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.last)
    }

    /// The name or number that comes next, which may be empty.
    pub fn peek_word(&self) -> &'a str {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
        &self.rest[..self.rest.bytes().take_while(is_part).count()]
    }

    pub fn word(&mut self, what: &str) -> Parsed<&'a str> {
        match self.peek_word().len() {
            0 => Err(self.expected(what)),
            length => Ok(self.advance(length)),
        }
    }

    /// Reads `name(`.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.peek_word() == name && ahead.eat(name) && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    /// The place in `names` of the next word.
    pub fn choice(&mut self, what: &str, names: &[&str]) -> Parsed<usize> {
        let word = self.word(what)?;
        let unknown =
            || self.error(format!("expected {what}")).suggest(word, names.iter().copied());
        names.iter().position(|name| *name == word).ok_or_else(unknown)
    }

    pub fn sees_number(&self) -> bool {
        self.rest.strip_prefix('-').unwrap_or(self.rest).starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn number(&mut self) -> Parsed<Number> {
        if !self.sees_number() {
            return Err(self.expected("a number"));
        }
        let is_negative = self.eat("-");
        let word = self.peek_word();
        let is_hexadecimal = word.starts_with("0x") || word.starts_with("0X");
        let after = &self.rest[word.len()..];
        let has_exponent =
            !is_hexadecimal && word.ends_with(['e', 'E']) && after.starts_with(['+', '-']);
        let exponent = || 1 + after.bytes().skip(1).take_while(u8::is_ascii_digit).count();
        let text = self.advance(word.len() + if has_exponent { exponent() } else { 0 });
        let (digits, radix) = match text.as_bytes() {
            _ if is_hexadecimal => (&text[2..], 16),
            [b'0', b'b', ..] => (&text[2..], 2),
            [b'0', _, ..] => (text, 8),
            _ => (text, 10),
        };
        match (u64::from_str_radix(digits, radix).map(i128::from), text.parse::<f64>()) {
            (Ok(value), _) => Ok(Number::Integer(if is_negative { -value } else { value })),
            (_, Ok(value)) if text.contains(['.', 'e', 'E']) => {
                Ok(Number::Float(if is_negative { -value } else { value }))
            }
            _ => Err(self.error("this is not a number of at most 64 bits")),
        }
    }

    pub fn integer<T: TryFrom<i128> + PartialOrd + std::fmt::Display>(
        &mut self,
        range: RangeInclusive<T>,
    ) -> Parsed<T> {
        let value = match self.number()? {
            Number::Integer(value) => T::try_from(value).ok().filter(|value| range.contains(value)),
            Number::Float(_) => None,
        };
        value.ok_or_else(|| {
            self.error(format!("expected an integer from {} to {}", range.start(), range.end()))
        })
    }

    /// Reads registers if they come next, and whether `.h` follows them.
    pub fn registers(&mut self) -> Parsed<Option<(Registers, bool)>> {
        let word = self.peek_word();
        let (name, half) = word.split_once('.').unwrap_or((word, "l"));
        let (file, digits) = name.split_at(name.len().min(1));
        if matches!((file, half), ("v" | "s", "l" | "h"))
            && digits.bytes().all(|b| b.is_ascii_digit())
        {
            let (make, last): (fn(u16) -> Register, u16) =
                if file == "v" { (Register::vgpr, 255) } else { (Register::sgpr, 105) };
            self.advance(word.len());
            let (first, count) = match digits {
                "" => self.register_range(last)?,
                _ => {
                    let number = digits.parse().ok().filter(|&number| number <= last);
                    (
                        number.ok_or_else(|| {
                            self.error(format!("the last register is {file}{last}"))
                        })?,
                        1,
                    )
                }
            };
            return Ok(Some((make(first).and_next(count), half == "h")));
        }
        let named =
            NAMED.iter().find(|(name, _)| *name == word || name.strip_prefix("src_") == Some(word));
        Ok(named.map(|&(_, registers)| {
            self.advance(word.len());
            (registers, false)
        }))
    }

    /// Reads `[4:7]` as its first number and its length.
    fn register_range(&mut self, last: u16) -> Parsed<(u16, u8)> {
        self.expect("[")?;
        let first = self.integer(0..=last)?;
        let end = if self.eat(":") { self.integer(first..=last.min(first + 15))? } else { first };
        self.expect("]")?;
        Ok((first, (end - first + 1) as u8))
    }
}
