//! What a run found, and its wording.

use std::ops::Range;

use super::checks::{Checks, Directive};
use super::directive::Kind;
use super::nearest::{WILDCARD, nearest_line};
use super::numeric::Fault;
use super::pattern::{Patterns, Piece};
use super::regex::TooCostly;
use super::text::{Text, lossy};
use super::variables::Values;
use crate::diag::{Diagnostic, Severity, Span, plural};

const MAX_REMARKS: usize = 1000;

#[derive(Clone, Debug)]
pub(super) enum Finding {
    Matched(Range<usize>),
    /// A `-NOT` pattern did not match.
    Absent,
    /// A `-DAG` match overlapped an earlier one.
    Discarded(Range<usize>),
    Missing,
    /// Every match of a `-DAG` pattern overlapped an earlier one.
    AllTaken,
    TooFew {
        matched: u32,
    },
    WrongLine {
        found: Range<usize>,
        breaks: usize,
    },
    Excluded(Range<usize>),
    Fault(Fault),
    TooCostly,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        !matches!(self, Self::Matched(_) | Self::Absent | Self::Discarded(_))
    }

    pub fn found(&self) -> Option<Range<usize>> {
        match self {
            Self::Matched(found)
            | Self::Discarded(found)
            | Self::Excluded(found)
            | Self::WrongLine { found, .. } => Some(found.clone()),
            _ => None,
        }
    }
}

/// A pattern with the values that its variables had.
pub(super) struct Substituted {
    /// The literal text, with [`WILDCARD`] for each regex.
    pub expected: String,
    pub bindings: Vec<String>,
}

impl Substituted {
    pub fn new(patterns: &Patterns, directive: &Directive, values: &Values) -> Self {
        let mut substituted = Self { expected: String::new(), bindings: Vec::new() };
        for piece in &patterns.pieces[directive.pattern.clone()] {
            match *piece {
                Piece::Text(text) => substituted.expected.push_str(&lossy(text)),
                Piece::Regex(_) | Piece::BackReference(_) => substituted.expected.push(WILDCARD),
                Piece::UseString(variable) => {
                    substituted
                        .bind(patterns.names.declarations[variable].name, values.string(variable));
                }
                Piece::UseNumber(index) => {
                    let mut digits = Vec::new();
                    let written = patterns.write_number(index, values, &mut digits);
                    substituted
                        .bind(patterns.expressions[index].text, written.ok().map(|()| &*digits));
                }
                _ => {}
            }
        }
        substituted
    }

    fn bind(&mut self, name: &[u8], value: Option<&[u8]>) {
        let Some(value) = value.map(lossy) else { return };
        self.expected.push_str(&value);
        let binding = format!("`{}` is `{}`", lossy(name), value.replace('\n', "\\n"));
        if !self.bindings.contains(&binding) {
            self.bindings.push(binding);
        }
    }
}

pub(super) struct Event<'a> {
    pub directive: &'a Directive<'a>,
    pub searched: Range<usize>,
    pub finding: Finding,
    pub substituted: Substituted,
}

/// The outcome of running [`Checks`] on an input.
pub struct Report<'a> {
    pub(super) checks: &'a Checks<'a>,
    pub(super) input: &'a Text,
    pub(super) events: Vec<Event<'a>>,
    pub(super) failures: usize,
    pub(super) gave_up: bool,
}

impl Report<'_> {
    pub fn passed(&self) -> bool {
        self.failures == 0
    }

    /// Whether a regex was too costly to match, so that there is no verdict.
    pub fn gave_up(&self) -> bool {
        self.gave_up
    }

    /// Explains each failure and, with `remarks`, what [`verbosity`] recorded.
    ///
    /// [`verbosity`]: super::Options::verbosity
    pub fn render(&self, remarks: bool, color: bool) -> String {
        let mut out = String::new();
        let mut wanted = if remarks { 0..MAX_REMARKS } else { 0..0 };
        for event in self.events.iter().filter(|e| e.finding.is_error() || wanted.next().is_some())
        {
            out += &self.about_directive(event).render(self.checks.file.source(), color);
            if let Some(diagnostic) = self.about_input(event) {
                out += &diagnostic.render(self.input.source(), color);
            }
            out.push('\n');
        }
        let explained = self.events.iter().filter(|event| event.finding.is_error()).count();
        if explained < self.failures {
            out += &format!("... and {}\n", plural(self.failures - explained, "more failure"));
        }
        if remarks && self.events.len() - explained > MAX_REMARKS {
            out += "... and more remarks, which `--dump-input=always` shows\n";
        }
        out
    }

    pub(super) fn summary(&self, event: &Event) -> String {
        match (&event.finding, event.directive.kind) {
            (Finding::Matched(_), _) => "matched".to_owned(),
            (Finding::Absent, _) => "excluded string not found in input".to_owned(),
            (Finding::Discarded(_), _) => {
                "match discarded, as it overlaps an earlier one".to_owned()
            }
            (Finding::Missing, Kind::Empty) => "no empty line follows".to_owned(),
            (Finding::Missing, _) => "expected string not found in input".to_owned(),
            (Finding::AllTaken, _) => "every match overlaps an earlier one of its group".to_owned(),
            (Finding::TooFew { matched }, _) => {
                format!("found only {}", plural(*matched as usize, "time"))
            }
            (Finding::WrongLine { breaks: 0, .. }, _) => {
                "is on the same line as the previous match".to_owned()
            }
            (Finding::WrongLine { breaks, .. }, _) => {
                format!("is {} after the previous match", plural(*breaks, "line"))
            }
            (Finding::Excluded(_), _) => "excluded string found in input".to_owned(),
            (Finding::Fault(fault), _) => fault.describe(&self.checks.patterns.names),
            (Finding::TooCostly, _) => TooCostly.to_string(),
        }
    }

    fn about_directive(&self, event: &Event) -> Diagnostic {
        let Directive { name, text, .. } = *event.directive;
        let severity = if event.finding.is_error() { Severity::Error } else { Severity::Remark };
        let diagnostic =
            Diagnostic::new(severity, format!("{}: {}", lossy(name), self.summary(event)));
        let mut diagnostic =
            match self.checks.file.range_of(if text.is_empty() { name } else { text }) {
                Some(range) => diagnostic.at(range.into()),
                None => diagnostic.note(format!("the pattern is `{}`", lossy(text))),
            };
        if let Finding::Fault(Fault::Undefined(variable)) = event.finding {
            let declarations = &self.checks.patterns.names.declarations;
            let undefined = lossy(declarations[variable].name);
            let names = declarations.iter().filter_map(|known| str::from_utf8(known.name).ok());
            diagnostic = diagnostic.suggest(&undefined, names.filter(|name| *name != undefined));
        }
        event.substituted.bindings.iter().fold(diagnostic, Diagnostic::note)
    }

    fn about_input(&self, event: &Event) -> Option<Diagnostic> {
        let source = self.input.source();
        let Range { start, end } = event.searched;
        // A search that starts at a line's end really starts on the next line.
        let at_line_end = self.input.bytes.get(start) == Some(&b'\n') && start + 1 < end;
        let first = start + usize::from(at_line_end);
        let lines = [first, end.saturating_sub(1).max(first)].map(|at| source.line_number(at));
        let searched = Diagnostic::remark(match lines {
            [first, last] if first == last => format!("searched line {first} of the input"),
            [first, last] => format!("searched lines {first} to {last} of the input"),
        });
        let point = |at: usize| Span::new(at, at);
        Some(match &event.finding {
            Finding::Fault(_) => return None,
            Finding::WrongLine { found, .. } => searched
                .label(found.clone().into(), "found here")
                .label(point(start), "the previous match ends here"),
            Finding::Missing | Finding::TooFew { .. } => {
                match nearest_line(
                    &source.text,
                    event.searched.clone(),
                    &event.substituted.expected,
                ) {
                    Some(near) => near.annotate(searched),
                    None => searched.label(point(first), "from here"),
                }
            }
            finding => match finding.found() {
                Some(found) => searched.label(found.into(), "found here"),
                None => searched.label(point(first), "from here"),
            },
        })
    }
}
