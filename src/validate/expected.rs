//! `--verify-diagnostics`: compares diagnostics with the comments that expect them.
//!
//! `// expected-error {{text}}` expects an error on its own line whose message, captions or
//! footers contain `text`. `@+1`, `@-2`, `@above` or `@below` before the braces names another
//! line, and `@*` any line or none. `expected-warning` and `expected-remark` work alike.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::diag::{Diagnostic, Footer, Severity, Source, Span};

const PREFIX: &str = "expected-";
const SEVERITIES: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Remark];

struct Expectation<'s> {
    severity: Severity,
    /// Counted from the start of the part. `None` stands for anywhere.
    line: Option<usize>,
    text: &'s str,
    span: Span,
}

impl Expectation<'_> {
    fn matches(&self, diagnostic: &Diagnostic) -> bool {
        let captions = diagnostic.labels.iter().map(|label| &label.text);
        let footers =
            diagnostic.footers.iter().map(|(Footer::Note(text) | Footer::Help(text))| text);
        let mut texts = [&diagnostic.message].into_iter().chain(captions).chain(footers);
        diagnostic.severity == self.severity && texts.any(|text| text.contains(self.text))
    }
}

/// The lines of one part of a source.
struct Lines<'s> {
    source: &'s Source,
    starts: Vec<usize>,
    end: usize,
}

impl<'s> Lines<'s> {
    fn text(&self, line: usize) -> &'s str {
        &self.source.text[self.starts[line]..self.starts.get(line + 1).map_or(self.end, |&end| end)]
    }

    fn line_of(&self, span: Span) -> usize {
        self.starts.partition_point(|&start| start <= span.start as usize).saturating_sub(1)
    }

    /// The line that `place` names from `line`. `above` and `below` skip other comments.
    fn resolve(&self, line: usize, place: &str) -> Option<Option<usize>> {
        let is_code = |&other: &usize| !self.text(other).trim_start().starts_with("//");
        let target = match place {
            "" => line,
            "@*" => return Some(None),
            "@above" => (0..line).rfind(is_code)?,
            "@below" => (line + 1..self.starts.len()).find(is_code)?,
            _ => line.checked_add_signed(place.strip_prefix('@')?.parse().ok()?)?,
        };
        Some(Some(target))
    }

    /// Reads what follows the [`PREFIX`] at byte `at` of a line.
    fn parse(&self, line: usize, at: usize) -> Option<Result<Expectation<'s>, Diagnostic>> {
        let directive = self.text(line)[at..].trim_end();
        let word = &directive[PREFIX.len()..];
        let (severity, rest) = SEVERITIES
            .into_iter()
            .find_map(|each| Some((each, word.strip_prefix(each.name())?)))?;
        let start = self.starts[line] + at;
        let parse = || {
            let (place, rest) = rest.split_once("{{")?;
            let (text, after) = rest.split_once("}}")?;
            let span = Span::new(start, start + directive.len() - after.len());
            Some(Expectation { severity, line: self.resolve(line, place.trim())?, text, span })
        };
        Some(parse().ok_or_else(|| {
            Diagnostic::error("this expectation is malformed")
                .at(Span::new(start, start + directive.len()))
                .help("write `expected-error {{text}}` or `expected-error@+1 {{text}}`")
        }))
    }
}

/// An error for each of `diagnostics` that the comments in `part` of `source` do not expect, and
/// for each expectation that is not met.
pub fn check(source: &Source, part: Range<usize>, diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
    let ends = memchr::memchr_iter(b'\n', source.text[part.clone()].as_bytes());
    let starts = [0].into_iter().chain(ends.map(|end| end + 1)).map(|at| part.start + at);
    let lines = Lines { source, starts: starts.collect(), end: part.end };

    let mut errors = Vec::new();
    let mut waiting = FxHashMap::<Option<usize>, Vec<Expectation>>::default();
    for line in 0..lines.starts.len() {
        let Some(comment) = lines.text(line).find("//") else { continue };
        for (at, _) in lines.text(line)[comment..].match_indices(PREFIX) {
            match lines.parse(line, comment + at) {
                Some(Ok(expected)) => waiting.entry(expected.line).or_default().push(expected),
                Some(Err(error)) => errors.push(error),
                None => {}
            }
        }
    }

    for diagnostic in diagnostics {
        let mut meets = |line| {
            let candidates = waiting.get_mut(&line)?;
            let position = candidates.iter().position(|each| each.matches(diagnostic))?;
            Some(candidates.remove(position))
        };
        if meets(diagnostic.span().map(|span| lines.line_of(span)))
            .or_else(|| meets(None))
            .is_none()
        {
            let message =
                format!("unexpected {}: {}", diagnostic.severity.name(), diagnostic.message);
            errors.push(Diagnostic { severity: Severity::Error, message, ..diagnostic.clone() });
        }
    }
    errors.extend(waiting.into_values().flatten().map(|unmet| {
        let message = format!("the expected {} was not produced", unmet.severity.name());
        Diagnostic::error(message).at(unmet.span)
    }));
    errors.sort_by_key(Diagnostic::span);
    errors
}
