//! Reads NIR text.
//!
//! The lexer feeds `grammar/nir.lalrpop`, whose actions are the methods of [`Reader`]. They
//! check syntax, names and nesting. All else is left to the validator.

mod constants;
mod declarations;
mod derefs;
mod finish;
mod indices;
mod instructions;
mod lexer;
mod operands;
mod reader;
mod scan;
mod structure;
mod textures;
mod token;
mod variables;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    #[rustfmt::skip]
    grammar,
    "/nir.rs"
);

use lalrpop_util::ParseError;

use super::{Excerpt, find_shaders};
use crate::diag::{Diagnostic, one_of};
use crate::ir::Shader;
use lexer::Lexer;
use operands::Modifiers;
use reader::Reader;
use token::{Range, Token};

/// The parser gives up after this many errors.
const MAX_ERRORS: usize = 20;

/// What came of reading a shader.
pub struct Parsed {
    /// `None` if there were errors. It has not been validated.
    pub shader: Option<Shader>,
    pub diagnostics: Vec<Diagnostic>,
    /// The offset at which the shader's text ends.
    pub end: usize,
}

/// Reads the first shader in `text`, and drops any warnings. It is not validated.
pub fn parse(text: &str) -> Result<Shader, Vec<Diagnostic>> {
    let parsed = parse_excerpt(text, &find_shaders(text, 0..text.len())[0]);
    parsed.shader.ok_or(parsed.diagnostics)
}

/// Reads one of the shaders of `text`. Spans are offsets into all of `text`.
pub fn parse_excerpt(text: &str, excerpt: &Excerpt) -> Parsed {
    let clean = excerpt.without_prefixes(text);
    let mut reader = Reader::new(&clean, excerpt.range.start);
    let mut lexer = Lexer::new(&clean);
    while let Err(error) = grammar::LinesParser::new().parse(&mut reader, &mut lexer) {
        let (found, expected) = match error {
            ParseError::UnrecognizedToken { token, expected } => (token, expected),
            ParseError::ExtraToken { token } => (token, Vec::new()),
            _ => break,
        };
        reader.syntax_error(unexpected(&reader, found, &expected));
        reader.guess_result(found.0);
        reader.recover(lexer.abandon_line());
        if reader.has_given_up() {
            break;
        }
    }
    let end = lexer.end_of_shader();
    let (shader, diagnostics) = reader.finish(end);
    Parsed { shader, diagnostics, end: excerpt.range.start + end as usize }
}

fn unexpected(
    reader: &Reader,
    (start, token, end): (u32, Token, u32),
    expected: &[String],
) -> Diagnostic {
    let text = reader.text(Range(start, end));
    // These took more than their first word.
    let (token, text) = match (token, text.split_once(' ')) {
        (Token::Result, Some((size, _))) => (Token::Number, size),
        (Token::Newline | Token::Comma, Some((first, _))) => (token, first),
        _ => (token, text),
    };
    let span = reader.span(Range(start, start + text.len() as u32));
    let found = match token {
        Token::Newline if end as usize >= reader.len() && text.is_empty() => {
            "the end of the text".to_owned()
        }
        Token::Newline => "the end of the line".to_owned(),
        Token::Unclosed => {
            return Diagnostic::error(format!("this `{text}` is never closed")).at(span);
        }
        _ => format!("`{}`", text.chars().take(40).collect::<String>()),
    };
    let names: Vec<&str> = expected.iter().map(|name| name.trim_matches('"')).collect();
    let has = |name| names.contains(&name);
    let wanted = match () {
        () if has("decl_var") => "an instruction or a declaration".to_owned(),
        () if has("load_const") => "an operation".to_owned(),
        () if has("value") && has("\\n") => "an operand or the end of the line".to_owned(),
        () if has("value") => "a value such as `%1`".to_owned(),
        () if has("\\n") && has(",") => "`,` or the end of the line".to_owned(),
        () if has("\\n") => "the end of the line".to_owned(),
        () if has("group") => "`(`".to_owned(),
        () if has("number") => "a number".to_owned(),
        () if has("word") => "a block's label".to_owned(),
        () => one_of(names.iter().filter(|name| !matches!(**name, "hint" | "suffix"))),
    };
    let error = Diagnostic::error(format!("expected {wanted}, found {found}")).at(span);
    match token {
        Token::Value if has("decl_var") => {
            error.help(format!("a result starts with its size, as in `32 {text}` or `32x4 {text}`"))
        }
        Token::Word if has("decl_var") && crate::ops::IntrinsicOp::from_name(text).is_some() => {
            error.help(format!("an intrinsic is written `@{text}`"))
        }
        Token::Word if has("decl_var") => error.suggest(text, token::STATEMENT_KEYWORDS),
        Token::Number if has("value") => error.help("a constant needs a `load_const` of its own"),
        _ => error,
    }
}
