//! The text after a directive's colon: literals, `{{regexes}}` and `[[variables]]`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::{Mistake, Parsed};
use super::numeric::{Block, BlockParser, Fault, Format, Term, evaluate};
use super::regex::{Assertion, Program};
use super::text::{eat, is_blank};
use super::variables::{Names, Values, Variable, take_name};

/// The highest group that a back-reference can name.
pub const MAX_BACK_REFERENCE: usize = 9;

#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a [u8]),
    /// An index into [`Patterns::fragments`].
    Regex(usize),
    Assert(Assertion),
    Spaces,
    Open,
    /// Ends a group, which captures nothing.
    Close {
        group: usize,
    },
    DefineString {
        group: usize,
        variable: Variable,
    },
    DefineNumber {
        group: usize,
        variable: Variable,
        format: Format,
    },
    UseString(Variable),
    /// A use of a string that the same pattern defines.
    BackReference(usize),
    /// An index into [`Patterns::expressions`].
    UseNumber(usize),
}

pub struct Expression<'a> {
    pub text: &'a [u8],
    pub format: Format,
    pub terms: Range<usize>,
}

/// A range of [`Patterns::pieces`].
pub type Pattern = Range<usize>;

/// The patterns of one check file. Each distinct regex is compiled once.
pub struct Patterns<'a> {
    pub names: Names<'a>,
    pub pieces: Vec<Piece<'a>>,
    pub expressions: Vec<Expression<'a>>,
    pub terms: Vec<Term>,
    fragments: Vec<Program>,
    fragment_of_text: FxHashMap<&'a [u8], usize>,
    fragment_of_format: FxHashMap<Format, usize>,
    ignore_case: bool,
}

impl<'a> Patterns<'a> {
    pub fn new(ignore_case: bool) -> Self {
        Self {
            names: Names::new(),
            pieces: Vec::new(),
            expressions: Vec::new(),
            terms: Vec::new(),
            fragments: Vec::new(),
            fragment_of_text: FxHashMap::default(),
            fragment_of_format: FxHashMap::default(),
            ignore_case,
        }
    }

    /// Adds the pieces of `text`. After a mistake, those before it stay.
    pub fn parse(&mut self, text: &'a [u8], line: Option<u32>) -> Parsed<'a> {
        let first_piece = self.pieces.len();
        let last_bar = memchr::memrchr(b'|', text).map(|at| text.len() - at);
        let mut parser =
            Parser { patterns: self, rest: text, line, first_piece, groups: 0, last_bar };
        while !parser.rest.is_empty() {
            match parser.rest {
                [b'[', b'[', b'[', ..] => parser.text(),
                [b'[', b'[', ..] => parser.substitution()?,
                [b'{', b'{', ..] => parser.regex()?,
                _ => parser.text(),
            }
        }
        Ok(())
    }

    /// Fills `program` with `pattern` and the present values of its variables.
    pub fn assemble(
        &self,
        pattern: &Pattern,
        values: &Values,
        digits: &mut Vec<u8>,
        program: &mut Program,
    ) -> Result<(), Fault> {
        program.reset(self.ignore_case);
        for piece in &self.pieces[pattern.clone()] {
            match *piece {
                Piece::Text(text) => program.push_literal(text),
                Piece::Regex(fragment) => program.append(&self.fragments[fragment]),
                Piece::Assert(assertion) => program.push_assertion(assertion),
                Piece::Spaces => program.push_spaces(),
                Piece::Open => drop(program.open_group()),
                Piece::Close { group }
                | Piece::DefineString { group, .. }
                | Piece::DefineNumber { group, .. } => program.close_group(group),
                Piece::UseString(name) => {
                    program.push_literal(values.string(name).ok_or(Fault::Undefined(name))?);
                }
                Piece::BackReference(group) => program.push_back_reference(group),
                Piece::UseNumber(expression) => {
                    digits.clear();
                    self.write_number(expression, values, digits)?;
                    program.push_literal(digits);
                }
            }
        }
        Ok(())
    }

    pub fn write_number(
        &self,
        index: usize,
        values: &Values,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let expression = &self.expressions[index];
        expression.format.write(&evaluate(&self.terms[expression.terms.clone()], values)?, out)
    }

    pub fn any_piece(&self, pattern: &Pattern, wanted: impl Fn(&Piece) -> bool) -> bool {
        self.pieces[pattern.clone()].iter().any(wanted)
    }

    fn compile(&mut self, expression: &[u8], at: &'a [u8]) -> Parsed<'a, usize> {
        let program = Program::parse(expression, self.ignore_case)
            .map_err(|error| Mistake::new(at, format!("invalid regex: {error}")))?;
        self.fragments.push(program);
        Ok(self.fragments.len() - 1)
    }
}

impl Piece<'_> {
    pub fn is_use(&self) -> bool {
        matches!(self, Self::UseString(_) | Self::UseNumber(_))
    }

    pub fn is_definition(&self) -> bool {
        matches!(self, Self::DefineString { .. } | Self::DefineNumber { .. })
    }
}

struct Parser<'p, 'a> {
    patterns: &'p mut Patterns<'a>,
    rest: &'a [u8],
    line: Option<u32>,
    first_piece: usize,
    groups: usize,
    /// How far the last `|` is from the end of the pattern.
    last_bar: Option<usize>,
}

impl<'a> Parser<'_, 'a> {
    fn push(&mut self, piece: Piece<'a>) {
        self.patterns.pieces.push(piece);
    }

    fn open(&mut self) -> usize {
        self.push(Piece::Open);
        self.groups += 1;
        self.groups
    }

    fn text(&mut self) {
        let mut pairs = self.rest[1..].array_windows();
        let opener = pairs.position(|pair| matches!(pair, b"{{" | b"[["));
        let (text, rest) = self.rest.split_at(opener.map_or(self.rest.len(), |at| at + 1));
        self.rest = rest;
        self.push(Piece::Text(text));
    }

    fn regex(&mut self) -> Parsed<'a> {
        let end = self.rest.array_windows().position(|pair| pair == b"}}");
        let end = end.ok_or_else(|| Mistake::new(self.rest, "this `{{` has no `}}`"))?;
        // LLVM makes a group of a regex if a `|` comes anywhere later, and back-references count it.
        let grouped = self.last_bar.is_some_and(|distance| distance <= self.rest.len());
        let group = grouped.then(|| self.open());
        self.fragment(&self.rest[2..end])?;
        self.patterns.pieces.extend(group.map(|group| Piece::Close { group }));
        self.rest = &self.rest[end + 2..];
        Ok(())
    }

    fn fragment(&mut self, text: &'a [u8]) -> Parsed<'a> {
        let fragment = match self.patterns.fragment_of_text.get(text) {
            Some(&fragment) => fragment,
            None => {
                let fragment = self.patterns.compile(text, text)?;
                self.patterns.fragment_of_text.insert(text, fragment);
                fragment
            }
        };
        self.push_fragment(fragment);
        Ok(())
    }

    fn push_fragment(&mut self, fragment: usize) {
        self.groups += self.patterns.fragments[fragment].group_count();
        self.push(Piece::Regex(fragment));
    }

    fn substitution(&mut self) -> Parsed<'a> {
        let end = closing_brackets(self.rest)?;
        let inside = &self.rest[2..end];
        self.rest = &self.rest[end + 2..];
        let mut rest = inside;
        if eat(&mut rest, b"#") {
            let block = self.block_parser().block(rest, b':')?;
            return self.number(block, rest);
        }
        match (take_name(&mut rest), rest) {
            (Some([b'@', ..]), _) if !rest.contains(&b':') && !rest.iter().any(is_blank) => {
                let block = self.block_parser().line_offset(inside)?;
                self.number(block, inside)
            }
            (Some([b'@', ..]), _) => Err(Mistake::new(inside, "invalid use of a pseudo variable")
                .help("write `[[@LINE+1]]` without spaces, or `[[#@LINE + 1]]`")),
            (Some(name), []) => self.use_string(name),
            (Some(name), [b':', regex @ ..]) => self.define_string(name, regex),
            _ => Err(Mistake::new(inside, "invalid variable name")
                .help("for a literal `[[`, write `{{\\[\\[}}` or use the `{LITERAL}` modifier")),
        }
    }

    fn block_parser(&mut self) -> BlockParser<'_, 'a> {
        BlockParser::new(&mut self.patterns.names, &mut self.patterns.terms, self.line)
    }

    fn define_string(&mut self, name: &'a [u8], regex: &'a [u8]) -> Parsed<'a> {
        let variable = self.patterns.names.define_string(name)?;
        let group = self.open();
        if !regex.is_empty() {
            self.fragment(regex)?;
        }
        self.push(Piece::DefineString { group, variable });
        Ok(())
    }

    fn use_string(&mut self, name: &'a [u8]) -> Parsed<'a> {
        let used = self.patterns.names.intern(name);
        let mut earlier = self.patterns.pieces[self.first_piece..].iter().rev();
        let defined_here = earlier.find_map(|piece| match *piece {
            Piece::DefineString { group, variable } if variable == used => Some(group),
            _ => None,
        });
        if defined_here.is_some_and(|group| group > MAX_BACK_REFERENCE) {
            let message =
                format!("only the first {MAX_BACK_REFERENCE} groups can be used on their own line");
            return Err(Mistake::new(name, message).help("move the use to a `-SAME` directive"));
        }
        self.push(defined_here.map_or(Piece::UseString(used), Piece::BackReference));
        Ok(())
    }

    fn number(&mut self, Block { format, defines, terms }: Block, text: &'a [u8]) -> Parsed<'a> {
        let definition = defines.map(|variable| (self.open(), variable));
        if terms.is_empty() {
            let fragment = match self.patterns.fragment_of_format.get(&format) {
                Some(&fragment) => fragment,
                None => self.patterns.compile(format.wildcard().as_bytes(), text)?,
            };
            self.patterns.fragment_of_format.insert(format, fragment);
            self.push_fragment(fragment);
        } else {
            self.push(Piece::UseNumber(self.patterns.expressions.len()));
            self.patterns.expressions.push(Expression { text, format, terms });
        }
        if let Some((group, variable)) = definition {
            self.push(Piece::DefineNumber { group, variable, format });
        }
        Ok(())
    }
}

/// Where the `]]` is that closes the `[[` at the start of `text`.
fn closing_brackets(text: &[u8]) -> Parsed<'_, usize> {
    let (mut at, mut depth) = (2, 0usize);
    while let Some(byte) = text.get(at) {
        match byte {
            b'\\' => at += 1,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if text.get(at + 1) == Some(&b']') => return Ok(at),
            b']' => {
                let mut mistake = Mistake::new(&text[at..=at], "this `]` has no `[`");
                mistake.fails_check = true;
                return Err(mistake);
            }
            _ => {}
        }
        at += 1;
    }
    Err(Mistake::new(text, "this `[[` has no `]]`"))
}
