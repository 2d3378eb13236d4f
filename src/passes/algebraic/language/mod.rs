//! Reads rule files.
//!
//! `grammar/rules.lalrpop` builds a [`Tree`]. Each of its rules is then resolved once for every
//! turn of the `for` blocks around it.

mod resolve;
pub(super) mod token;
pub(super) mod tree;
mod widths;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    #[rustfmt::skip]
    grammar,
    "/rules.rs"
);

use std::ops::Range;

use lalrpop_util::ParseError;
use logos::Logos;

use super::rule::Rule;
use crate::diag::{Diagnostic, Span, one_of, plural};
use token::Token;
use tree::{ExprId, Item, Tree};

/// The most rules that a file's `for` blocks may stand for, and the most turns that they take.
const MAX_RULES: usize = 100_000;
/// The most names that the `for` blocks around a rule may give.
const MAX_CHOICES: usize = 16;
const MAX_ERRORS: usize = 20;

/// Reads the rules in a part of `text`.
pub fn read(text: &str, part: Range<usize>, file: usize) -> Result<Vec<Rule>, Vec<Diagnostic>> {
    let mut lexer = Token::lexer(&text[..part.end]);
    lexer.bump(part.start);
    let tokens = lexer.spanned().map(|(token, range)| match token {
        Ok(token) => Ok((range.start, token, range.end)),
        Err(()) => Err(Span::from(range)),
    });
    let mut tree = Tree::default();
    let parsed = grammar::ItemsParser::new().parse(&mut tree, tokens);
    parsed.map_err(|error| vec![syntax_error(text, error)])?;

    let mut expander = Expander {
        tree: &tree,
        file,
        rules: Vec::new(),
        choices: Vec::new(),
        steps: 0,
        errors: Vec::new(),
    };
    if let Err(fatal) = expander.expand(&tree.items) {
        expander.errors.push(fatal);
    }
    if expander.errors.is_empty() { Ok(expander.rules) } else { Err(expander.errors) }
}

fn syntax_error(text: &str, error: ParseError<usize, Token, Span>) -> Diagnostic {
    let quote = |span: Span| format!("`{:.40}`", &text[span.range()]);
    let (span, found, expected) = match error {
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
            (Span::new(start, end), quote(Span::new(start, end)), expected)
        }
        ParseError::UnrecognizedEof { location, expected } => {
            (Span::new(location, location), "the end of the file".to_owned(), expected)
        }
        ParseError::User { error: span } if text.as_bytes()[span.range()][0].is_ascii_digit() => {
            return Diagnostic::error("this number does not fit 64 bits").at(span);
        }
        ParseError::User { error: span } => {
            return Diagnostic::error(format!("{} has no meaning in a rule", quote(span))).at(span);
        }
        ParseError::InvalidToken { .. } | ParseError::ExtraToken { .. } => {
            unreachable!("the lexer is external, and a file may go on after any rule")
        }
    };
    let names: Vec<&str> = expected.iter().map(|name| name.trim_matches('"')).collect();
    let has = |name| names.contains(&name);
    let wanted = match () {
        () if has("for") && has("}") => "a rule or `}`".to_owned(),
        () if has("for") => "a rule, such as `iadd(a, 0) => a`".to_owned(),
        () if has("float") => "an operand".to_owned(),
        () if has("name") => "a name".to_owned(),
        () if has("integer") => "a bit size".to_owned(),
        () if has(")") => one_of(names.iter().filter(|name| matches!(**name, "," | ")"))),
        () => one_of(&names),
    };
    Diagnostic::error(format!("expected {wanted}, found {found}")).at(span)
}

struct Expander<'a, 't> {
    tree: &'a Tree<'t>,
    file: usize,
    rules: Vec<Rule>,
    /// What the names of the enclosing blocks stand for in this turn.
    choices: Vec<(&'t str, ExprId)>,
    steps: usize,
    errors: Vec<Diagnostic>,
}

impl<'t> Expander<'_, 't> {
    /// Returns an error only if reading cannot go on.
    fn expand(&mut self, mut items: &[Item<'t>]) -> Result<(), Diagnostic> {
        while let [item, rest @ ..] = items {
            items = rest;
            match item {
                Item::Rule(written) => {
                    self.step(written.span)?;
                    match resolve::rule(self.tree, written, &self.choices, self.file) {
                        Ok(rule) => self.rules.push(rule),
                        Err(error) => self.report(error),
                    }
                }
                Item::Block { names, rows, len } => {
                    let body;
                    (body, items) = rest.split_at(*len);
                    let outer = self.choices.len();
                    if outer + names.len() > MAX_CHOICES {
                        let message = format!("nested blocks give more than {MAX_CHOICES} names");
                        return Err(Diagnostic::error(message).at(names[0].span));
                    }
                    for row in rows {
                        let span_of = |expr: ExprId| self.tree.exprs[expr].1;
                        let span = span_of(row[0]).to(span_of(row[row.len() - 1]));
                        if row.len() != names.len() {
                            let wanted = plural(names.len(), "choice");
                            let message = format!("expected {wanted}, found {}", row.len());
                            return Err(Diagnostic::error(message).at(span));
                        }
                        self.step(span)?;
                        self.choices.extend(names.iter().map(|name| name.text).zip(row.clone()));
                        self.expand(body)?;
                        self.choices.truncate(outer);
                    }
                }
            }
        }
        Ok(())
    }

    fn step(&mut self, span: Span) -> Result<(), Diagnostic> {
        self.steps += 1;
        if self.steps > MAX_RULES {
            let message = format!("the file stands for more than {MAX_RULES} rules");
            return Err(Diagnostic::error(message).at(span));
        }
        Ok(())
    }

    /// Reports a mistake in a block once, not at every turn.
    fn report(&mut self, error: Diagnostic) {
        let is_new = self.errors.iter().all(|earlier| earlier.span() != error.span());
        if is_new && self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }
}
