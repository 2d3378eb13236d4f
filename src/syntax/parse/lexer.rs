//! Tokens in context.
//!
//! logos finds the tokens that look the same everywhere. This wrapper cuts out what does not:
//! names, groups of words, and the comments that carry meaning.

use std::convert::Infallible;

use logos::Logos;

use super::Token;
use super::scan::{
    closing_parenthesis, code_length, constant_length, item_length, leading_spaces, line_length,
    starts_with_operand,
};
use crate::ir::Hint;
use crate::ops::AluFlags;

type Spanned = (u32, Token, u32);

/// What kind of statement the current line has turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Empty,
    Other,
    /// After `=`, before the operation.
    Result,
    Alu,
    /// An intrinsic whose sources have not started.
    Intrinsic,
    DerefVar,
    Texture,
    Call,
    /// An `if` or a `loop` before its `{`.
    Branch,
    /// Nothing more on it needs care.
    Plain,
}

/// What must be cut out next, instead of a token of logos.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Token,
    /// The newline that the grammar expects before the first statement.
    Start,
    /// Up to a space.
    FunctionName,
    /// Up to the last group on the line.
    DerefName,
    StructName,
    RestOfLine,
    TextureOp,
    TextureItem,
    Argument,
    /// The `{` at the end of a hint's comment.
    Brace,
}

pub struct Lexer<'t> {
    tokens: logos::Lexer<'t, Token>,
    line: Line,
    next: Next,
    /// Open braces, but for a struct's.
    depth: usize,
    is_in_struct: bool,
    /// Where the last function ended.
    last_close: Option<u32>,
    is_done: bool,
    at_line_start: bool,
}

impl Iterator for Lexer<'_> {
    type Item = Result<Spanned, Infallible>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let token = match self.next {
            Next::Token if self.is_in_function() => self.inlined_token(),
            _ => self.special(),
        }?;
        self.at_line_start = token.1 == Token::Newline;
        Some(Ok(token))
    }
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            tokens: Token::lexer(text.as_bytes()),
            line: Line::Empty,
            next: Next::Start,
            depth: 0,
            is_in_struct: false,
            last_close: None,
            is_done: false,
            at_line_start: true,
        }
    }

    /// Skips the rest of a line that is wrong, and returns how many braces are open.
    pub fn abandon_line(&mut self) -> usize {
        while !self.at_line_start && self.next().is_some() {}
        self.next = Next::Start;
        self.depth
    }

    /// Where the last function ends, or else the text.
    pub fn end_of_shader(&self) -> u32 {
        self.last_close.filter(|_| self.depth == 0).unwrap_or(self.tokens.source().len() as u32)
    }

    fn is_in_function(&self) -> bool {
        self.depth > 0 && !self.is_in_struct
    }

    fn offset(&self) -> u32 {
        self.tokens.span().end as u32
    }

    fn skip_spaces(&mut self) -> &'t [u8] {
        self.tokens.bump(leading_spaces(self.tokens.remainder()));
        self.tokens.remainder()
    }

    /// The next `length` bytes, without the spaces at their end.
    fn take(&mut self, token: Token, length: usize) -> Option<Spanned> {
        let start = self.offset();
        let kept = self.tokens.remainder()[..length].trim_ascii_end().len();
        self.tokens.bump(length);
        Some((start, token, start + kept as u32))
    }

    #[inline(never)]
    fn token(&mut self) -> Option<Spanned> {
        self.inlined_token()
    }

    #[inline(always)]
    fn inlined_token(&mut self) -> Option<Spanned> {
        loop {
            let Some(token) = self.tokens.next() else { return self.end_of_text() };
            let token = token.unwrap_or(Token::Invalid);
            let span = self.tokens.span();
            let spanned = (span.start as u32, token, span.end as u32);
            match token {
                Token::Newline if self.at_line_start && self.is_in_function() => continue,
                Token::Newline => self.line = Line::Empty,
                Token::Value | Token::Suffix => self.skip_constant(),
                Token::Open => return Some(self.parenthesis(spanned)),
                Token::LineComment => match self.line_comment() {
                    Some(meaning) => return Some(meaning),
                    None => continue,
                },
                Token::BlockComment => match self.block_comment(spanned) {
                    Some(meaning) => return Some(meaning),
                    None => continue,
                },
                Token::Invalid => return Some(self.whole_character(spanned)),
                _ => self.note(token),
            }
            return Some(spanned);
        }
    }

    /// The last line needs no newline.
    #[cold]
    fn end_of_text(&mut self) -> Option<Spanned> {
        let end = self.tokens.source().len() as u32;
        self.line = Line::Empty;
        (!self.at_line_start).then_some((end, Token::Newline, end))
    }

    #[cold]
    fn whole_character(&mut self, (start, token, _): Spanned) -> Spanned {
        let rest = self.tokens.remainder();
        self.tokens.bump(rest.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count());
        (start, token, self.offset())
    }

    /// Follows the line far enough to know what comes next.
    #[inline(always)]
    fn note(&mut self, token: Token) {
        (self.line, self.next) = match (token, self.line) {
            (Token::Result, Line::Empty) | (Token::Equals, Line::Other) => {
                (Line::Result, Next::Token)
            }
            (Token::Word | Token::Vec, Line::Result) => (Line::Alu, Next::Token),
            (Token::Intrinsic, _) => (Line::Intrinsic, Next::Token),
            (Token::Comma, Line::Texture) => (Line::Texture, Next::TextureItem),
            (Token::Comma, Line::Call) => (Line::Call, Next::Argument),
            (Token::DerefVar, _) => (Line::DerefVar, Next::Token),
            (Token::Ampersand, Line::DerefVar) | (Token::Arrow, _) => {
                (Line::Plain, Next::DerefName)
            }
            (Token::Call, Line::Empty) => (Line::Call, Next::FunctionName),
            (Token::DeclFunction | Token::Impl | Token::Preamble, Line::Empty) => {
                (Line::Other, Next::FunctionName)
            }
            (Token::DeclVar, Line::Empty) => (Line::Other, Next::RestOfLine),
            (Token::Struct, Line::Empty) => (Line::Other, Next::StructName),
            (Token::If | Token::Loop, Line::Empty) => (Line::Branch, Next::Token),
            (Token::Div | Token::Con, Line::Empty) => return,
            (Token::OpenBrace | Token::CloseBrace, _) => return self.brace(token),
            (_, Line::Empty) => (Line::Other, Next::Token),
            (_, Line::Result) => (Line::Plain, Next::Token),
            _ => return,
        };
    }

    fn brace(&mut self, token: Token) {
        self.line = Line::Plain;
        if token == Token::OpenBrace {
            self.depth += usize::from(!self.is_in_struct);
        } else {
            self.depth = self.depth.saturating_sub(1);
            self.last_close = Some(self.offset());
        }
    }

    /// Skips the `(0x1)` after a constant operand.
    #[inline(always)]
    fn skip_constant(&mut self) {
        if matches!(self.tokens.remainder().first(), Some(b' ' | b'\t' | b'(')) {
            self.tokens.bump(constant_length(self.tokens.remainder()));
        }
    }

    /// Only an intrinsic's sources are tokens between parentheses.
    #[inline(never)]
    fn parenthesis(&mut self, open: Spanned) -> Spanned {
        let rest = self.tokens.remainder();
        if self.line == Line::Intrinsic {
            self.line = Line::Plain;
            let inside = &rest[leading_spaces(rest)..];
            if starts_with_operand(inside) || matches!(inside.first(), Some(b')' | b'0'..=b'9')) {
                return open;
            }
        } else if self.line == Line::Result {
            (self.line, self.next) = (Line::Texture, Next::TextureOp);
        }
        let Some(length) = closing_parenthesis(rest) else {
            self.tokens.bump(line_length(rest));
            return (open.0, Token::Unclosed, open.2);
        };
        self.tokens.bump(length + 1);
        (open.0, Token::Group, self.offset())
    }

    #[inline(never)]
    fn line_comment(&mut self) -> Option<Spanned> {
        let rest = self.tokens.remainder();
        let length = line_length(rest);
        let comment = rest[..length].trim_ascii();
        if let (Line::Branch, Some(hint)) = (self.line, comment.strip_suffix(b"{")) {
            self.skip_spaces();
            self.next = Next::Brace;
            let token = self.take(Token::Hint, hint.len());
            return if is_hint(hint) { token } else { self.special() };
        }
        if self.line == Line::Alu && are_float_controls(comment) {
            return self.take(Token::FloatControls, length);
        }
        self.tokens.bump(length);
        None
    }

    #[cold]
    fn block_comment(&mut self, (start, _, end): Spanned) -> Option<Spanned> {
        let rest = self.tokens.remainder();
        let Some(length) = memchr::memchr_iter(b'/', rest).find(|&at| rest[..at].ends_with(b"*"))
        else {
            self.tokens.bump(rest.len());
            return Some((start, Token::Unclosed, end));
        };
        self.tokens.bump(length + 1);
        let comment = rest[..length - 1].trim_ascii();
        match self.line {
            Line::Branch if is_hint(comment) => Some((end, Token::Hint, self.offset() - 2)),
            // A group's text is without its first and last character.
            Line::Plain if comment.starts_with(b"ptr_stride=") => {
                Some((start + 1, Token::Group, self.offset() - 1))
            }
            _ => None,
        }
    }

    /// What is not a token inside a function.
    #[inline(never)]
    fn special(&mut self) -> Option<Spanned> {
        let rest = self.skip_spaces();
        let code = || &rest[..code_length(rest)];
        match std::mem::replace(&mut self.next, Next::Token) {
            Next::Start => self.take(Token::Newline, 0),
            Next::Token if self.is_done => None,
            Next::Token if self.is_in_struct && self.line != Line::Other => self.in_struct(code()),
            Next::Token if self.depth == 0 && self.line == Line::Empty => self.top_level(code()),
            Next::Token => self.token(),
            Next::FunctionName => {
                let word = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
                let name = match word {
                    // The parameters of a function whose name is empty.
                    [b'(', b'0'..=b'9', ..] => &[],
                    _ => word.strip_suffix(b"{").or(word.strip_suffix(b"()")).unwrap_or(word),
                };
                self.next = if self.line == Line::Call { Next::Argument } else { Next::Token };
                self.take(Token::Text, name.len())
            }
            Next::DerefName => {
                let code = code().trim_ascii_end();
                let group = memchr::memrchr(b'(', code).filter(|_| code.ends_with(b")"));
                self.take(Token::Text, group.unwrap_or(code.len()))
            }
            Next::StructName => {
                self.is_in_struct = code().contains(&b'{');
                self.take(Token::Text, code().iter().take_while(|&&byte| byte != b'{').count())
            }
            Next::RestOfLine => self.take(Token::Text, code().len()),
            Next::TextureOp => {
                const PREFETCH: &[u8] = b"tex (pre-dispatchable)";
                let word =
                    rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_');
                self.next = Next::TextureItem;
                self.take(
                    Token::Text,
                    if rest.starts_with(PREFETCH) { PREFETCH.len() } else { word.count() },
                )
            }
            Next::TextureItem => match item_length(code(), |byte| byte == b',') {
                length if length == 0 || starts_with_operand(rest) => self.token(),
                length => self.take(Token::Text, length),
            },
            Next::Argument => {
                // The parameter's name, which comes from the callee, may come first.
                let name = rest.iter().take_while(|byte| !b" \t\r\n,".contains(byte)).count();
                if starts_with_operand(&rest[name + leading_spaces(&rest[name..])..]) {
                    self.tokens.bump(name);
                }
                self.token()
            }
            Next::Brace => {
                self.brace(Token::OpenBrace);
                self.take(Token::OpenBrace, line_length(rest))
            }
        }
    }

    fn in_struct(&mut self, code: &[u8]) -> Option<Spanned> {
        match code.iter().position(|byte| matches!(byte, b';' | b'}')) {
            _ if code.is_empty() => self.comment_or_newline(),
            Some(0) if code[0] == b'}' => {
                self.is_in_struct = false;
                self.line = Line::Plain;
                self.take(Token::StructEnd, 1)
            }
            Some(end) if code[end] == b';' => {
                let member = self.take(Token::Member, end);
                self.tokens.bump(1);
                member
            }
            end => self.take(Token::Member, end.unwrap_or(code.len())),
        }
    }

    /// Skips comments, and then looks at the line again.
    fn comment_or_newline(&mut self) -> Option<Spanned> {
        while self.skip_spaces().starts_with(b"/*") {
            let start = self.offset();
            self.tokens.bump(2);
            if let Some(unclosed) = self.block_comment((start, Token::BlockComment, start + 2)) {
                return Some(unclosed);
            }
        }
        if code_length(self.tokens.remainder()) > 0 { self.special() } else { self.token() }
    }

    /// The start of a line outside functions: a declaration, the header, or what follows the
    /// shader in a log.
    fn top_level(&mut self, code: &[u8]) -> Option<Spanned> {
        let Some(first) =
            code.split(u8::is_ascii_whitespace).next().filter(|word| !word.is_empty())
        else {
            return self.comment_or_newline();
        };
        let is_declaration = matches!(first, b"decl_var" | b"decl_function" | b"impl" | b"struct");
        // After a brace too many, the rest of a function must not pass for a log's other lines.
        let is_code =
            matches!(first, b"}" | b"block" | b"intrinsic" | b"break" | b"return" | [b'@', ..])
                || code.trim_ascii_end().ends_with(b"{")
                || defines_value(code);
        if is_declaration || is_code || matches!(first[0], b';' | b'#') {
            self.token()
        } else if self.last_close.is_some() {
            self.is_done = true;
            None
        } else {
            self.line = Line::Other;
            self.take(Token::HeaderLine, code.len())
        }
    }
}

/// Whether a line starts as `32 %1 =` or `vec1 32 ssa_1 =` does.
fn defines_value(code: &[u8]) -> bool {
    let tokens = Token::lexer(code).map_while(Result::ok);
    let mut rest = tokens
        .skip_while(|token| matches!(token, Token::Div | Token::Con | Token::Vec | Token::Number));
    matches!(
        (rest.next(), rest.next()),
        (Some(Token::Result), _) | (Some(Token::Value), Some(Token::Equals))
    )
}

fn is_hint(comment: &[u8]) -> bool {
    let comment = comment.trim_ascii();
    !comment.is_empty() && Hint::names().any(|name| name.as_bytes() == comment)
}

fn are_float_controls(comment: &[u8]) -> bool {
    matches!(comment.first(), Some(b'e' | b'p' | b'n'))
        && str::from_utf8(comment).is_ok_and(|text| AluFlags::parse_float_controls(text).is_some())
}
