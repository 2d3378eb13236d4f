//! Reads a whole check file, with the definitions and implicit checks of the command line.

use super::Options;
use super::directive::{Kind, Scanner, Written, lines};
use super::error::{Mistake, Parsed, Refusal};
use super::lint::TypoFinder;
use super::numeric::{BlockParser, evaluate};
use super::pattern::{Pattern, Patterns, Piece};
use super::regex::Assertion;
use super::text::{Text, eat, lossy, skip_blanks, split_once, trim_end};
use super::variables::{Values, take_name};
use crate::diag::{Diagnostic, one_of};

const MAX_REPORTED_TYPOS: usize = 20;

pub(super) struct Directive<'a> {
    pub kind: Kind,
    /// As written, such as `CHECK-NEXT`.
    pub name: &'a [u8],
    pub text: &'a [u8],
    pub pattern: Pattern,
    /// `None` on the command line.
    pub line: Option<u32>,
}

/// A check file, ready to [run](Checks::run) on any number of inputs.
pub struct Checks<'a> {
    pub(super) file: &'a Text,
    pub(super) options: &'a Options,
    pub(super) patterns: Patterns<'a>,
    pub(super) directives: Vec<Directive<'a>>,
    pub(super) implicit_nots: Vec<Directive<'a>>,
    pub(super) initial_values: Values<'a>,
    /// Mistakes that LLVM passes over.
    pub typos: Vec<Diagnostic>,
}

impl<'a> Checks<'a> {
    /// Likely typos are refused too, unless the options are lenient.
    pub fn parse(file: &'a Text, options: &'a Options) -> Result<Self, Refusal> {
        let checks = Self::parse_past_typos(file, options)?;
        if checks.typos.is_empty() {
            return Ok(checks);
        }
        Err(Refusal { diagnostics: checks.typos, fails_check: false })
    }

    /// Refuses only what LLVM refuses, and leaves the rest in [`Self::typos`].
    pub fn parse_past_typos(file: &'a Text, options: &'a Options) -> Result<Self, Refusal> {
        let mut checks = Self {
            file,
            options,
            patterns: Patterns::new(options.ignore_case),
            directives: Vec::new(),
            implicit_nots: Vec::new(),
            initial_values: Values::default(),
            typos: Vec::new(),
        };
        let Err(mistake) = checks.read() else { return Ok(checks) };
        let mut diagnostics = checks.typos;
        diagnostics.push(mistake.diagnostic(file));
        Err(Refusal { diagnostics, fails_check: mistake.fails_check })
    }

    fn note_typo(&mut self, typo: &Mistake) {
        if !self.options.lenient {
            self.typos.push(typo.diagnostic(self.file));
        }
    }

    fn read(&mut self) -> Parsed<'a> {
        let options = self.options;
        let scanner = Scanner::new(options)?;
        options.defines.iter().try_for_each(|define| self.define(define.as_bytes()))?;
        options
            .implicit_check_not
            .iter()
            .try_for_each(|text| self.add_implicit(text.as_bytes()))?;
        let mut unused: Vec<_> = scanner.check_prefixes().iter().map(Some).collect();
        let mut finder = TypoFinder::new(&self.file.bytes, scanner.check_prefixes());
        let mut can_follow = false;
        for (number, line) in lines(&self.file.bytes) {
            match scanner.scan(line)? {
                None if options.lenient => {}
                None => finder.inspect(line),
                Some(Written { kind: Kind::Comment, .. }) => {}
                Some(written) => {
                    unused[written.prefix] = None;
                    finder.note_directive(written.leader);
                    let prefix = scanner.check_prefixes()[written.prefix];
                    self.add(written, prefix, number, can_follow)?;
                    can_follow |= !matches!(written.kind, Kind::Not | Kind::Dag);
                }
            }
        }
        finder.into_typos().take(MAX_REPORTED_TYPOS).for_each(|typo| self.note_typo(&typo));
        let excused = (options.allow_unused_prefixes && !self.directives.is_empty())
            || (options.prefixes.is_empty() && !options.implicit_check_not.is_empty());
        if excused || unused.iter().all(Option::is_none) {
            return Ok(());
        }
        let names = one_of(unused.iter().flatten().map(|prefix| format!("{prefix}:")));
        Err(Mistake::new(&[], format!("{} has no {names} directive", self.file.source().name)))
    }

    /// Reads `NAME=text` or `#%FORMAT,NAME=expression`.
    fn define(&mut self, whole: &'a [u8]) -> Parsed<'a> {
        let invalid = || Mistake::new(whole, "a definition is `-DNAME=text` or `-D#NAME=number`");
        let Patterns { names, terms, .. } = &mut self.patterns;
        let mut rest = whole;
        if eat(&mut rest, b"#") {
            let block = BlockParser::new(names, terms, None).block(rest, b'=')?;
            let variable = block.defines.filter(|_| !block.terms.is_empty()).ok_or_else(invalid)?;
            let value = evaluate(&terms[block.terms], &self.initial_values)
                .map_err(|fault| Mistake::new(whole, fault.describe(names)))?;
            self.initial_values.set_number(variable, value);
            return Ok(());
        }
        let (mut written, value) = split_once(whole, b'=').ok_or_else(invalid)?;
        let name = take_name(&mut written).filter(|name| written.is_empty() && name[0] != b'@');
        let variable = names.define_string(name.ok_or_else(invalid)?)?;
        if self.initial_values.string(variable).is_none() {
            self.initial_values.set_string(variable, value);
        }
        Ok(())
    }

    fn add_implicit(&mut self, text: &'a [u8]) -> Parsed<'a> {
        let text = if self.keeps_outer_blanks() { text } else { trim_end(text) };
        let start = self.patterns.pieces.len();
        let parsed = match text {
            [] => Err(Mistake::new(text, "the pattern is empty")),
            _ => self.patterns.parse(text, None),
        };
        let pattern = start..self.patterns.pieces.len();
        if let Err(mut mistake) = parsed {
            mistake.message = format!("malformed `--implicit-check-not`: {}", mistake.message);
            mistake.at = text;
            if mistake.fails_check {
                return Err(mistake);
            }
            self.note_typo(&mistake);
            // LLVM goes on with what came before the mistake, if that is a whole regex.
            if matches!(self.patterns.pieces[pattern.clone()], [] | [.., Piece::Open]) {
                return Ok(());
            }
        }
        let name = b"--implicit-check-not";
        self.implicit_nots.push(Directive { kind: Kind::Not, name, text, pattern, line: None });
        Ok(())
    }

    fn keeps_outer_blanks(&self) -> bool {
        self.options.strict_whitespace && self.options.match_full_lines
    }

    fn add(
        &mut self,
        written: Written<'a>,
        prefix: &str,
        line: u32,
        can_follow: bool,
    ) -> Parsed<'a> {
        let Written { kind, name, literal, .. } = written;
        let refuse = |problem: &str| Mistake::new(name, format!("`{}` {problem}", lossy(name)));
        let text = self.pattern_text(written, prefix);
        match (kind == Kind::Empty, text.is_empty()) {
            (true, false) => return Err(refuse("takes no pattern")),
            (false, true) => return Err(refuse("has an empty pattern")),
            _ => {}
        }
        let start = self.patterns.pieces.len();
        self.add_pieces(kind, literal, text, line)?;
        let pattern = start..self.patterns.pieces.len();
        let is_variable =
            |piece: &Piece| piece.is_use() || matches!(piece, Piece::DefineString { .. });
        if kind == Kind::Label && self.patterns.any_piece(&pattern, is_variable) {
            return Err(refuse("cannot define or use a variable"));
        }
        if matches!(kind, Kind::Next | Kind::Same | Kind::Empty) && !can_follow {
            return Err(refuse(&format!("needs an earlier `{prefix}:` line to follow")));
        }
        self.directives.push(Directive { kind, name, text, pattern, line: Some(line) });
        Ok(())
    }

    fn pattern_text(&mut self, written: Written<'a>, prefix: &str) -> &'a [u8] {
        let Written { name, mut text, .. } = written;
        let ends_file = text.is_empty() && text.as_ptr() == self.file.bytes.as_ptr_range().end;
        if ends_file {
            self.note_typo(
                &Mistake::new(name, "the file ends right after this directive")
                    .help("end the line, or LLVM's FileCheck takes the suffix for the pattern"),
            );
            let suffix_and_colon = name.len() - prefix.len();
            text = &self.file.bytes[self.file.bytes.len() - suffix_and_colon..];
        }
        if !self.keeps_outer_blanks() {
            text = trim_end(text);
            skip_blanks(&mut text);
        }
        text
    }

    fn add_pieces(&mut self, kind: Kind, literal: bool, text: &'a [u8], line: u32) -> Parsed<'a> {
        let patterns = &mut self.patterns;
        if kind == Kind::Empty {
            patterns.pieces.extend([Piece::Text(b"\n"), Piece::Assert(Assertion::LineEnd)]);
        } else if literal {
            patterns.pieces.push(Piece::Text(text));
        } else if self.options.match_full_lines && kind != Kind::Not {
            let spaces = (!self.options.strict_whitespace).then_some(Piece::Spaces);
            patterns.pieces.push(Piece::Assert(Assertion::LineStart));
            patterns.pieces.extend(spaces);
            patterns.parse(text, Some(line))?;
            patterns.pieces.extend(spaces);
            patterns.pieces.push(Piece::Assert(Assertion::LineEnd));
        } else {
            patterns.parse(text, Some(line))?;
        }
        Ok(())
    }
}
