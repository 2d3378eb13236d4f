//! Matches the directives of a check file against an input.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::checks::{Checks, Directive};
use super::directive::Kind;
use super::numeric::Fault;
use super::pattern::Piece;
use super::regex::{Haystack, Program, Searcher};
use super::report::{Event, Finding, Report, Substituted};
use super::text::Text;
use super::variables::{LINE, Values};

/// Failures past this many are counted, not explained.
const MAX_EXPLAINED_FAILURES: usize = 20;

impl<'a> Checks<'a> {
    pub fn run(&'a self, input: &'a Text) -> Report<'a> {
        let mut run = Run {
            checks: self,
            input: &input.bytes,
            haystack: Haystack::new(&input.bytes, self.options.ignore_case),
            values: self.initial_values.clone(),
            program: Program::default(),
            digits: Vec::new(),
            searcher: Searcher::default(),
            report: Report { checks: self, input, events: Vec::new(), failures: 0, gave_up: false },
        };
        run.sections();
        run.report
    }
}

/// A failure that is already in the report.
struct Failed;

type Step<T = ()> = Result<T, Failed>;

struct Run<'a> {
    checks: &'a Checks<'a>,
    input: &'a [u8],
    haystack: Haystack<'a>,
    values: Values<'a>,
    program: Program,
    digits: Vec<u8>,
    searcher: Searcher,
    report: Report<'a>,
}

/// The matches of consecutive `CHECK-DAG` directives.
#[derive(Default)]
struct DagGroup {
    /// The end and start of each match.
    matches: BTreeSet<(usize, usize)>,
    /// Where a pattern that was seen before can resume: all its earlier matches are taken.
    resume: FxHashMap<Program, usize>,
}

impl<'a> Run<'a> {
    /// Finds each label first, and confines the directives before it to the input before its end.
    fn sections(&mut self) {
        let checks = self.checks;
        let mut sections = checks.directives.split_inclusive(|d| d.kind == Kind::Label);
        let mut start = 0;
        for index in 0.. {
            let section = sections.next().unwrap_or_default();
            let label = section.last().filter(|last| last.kind == Kind::Label);
            let mut range = start..self.input.len();
            if let Some(label) = label {
                let Ok(found) = self.expect(label, range.clone()) else { return };
                range.end = found.end;
                start = found.end;
            }
            if index > 0 && checks.options.enable_var_scope {
                self.values.end_scope(&checks.patterns.names);
            }
            let outcome = self.section(section, range, label.is_none());
            if label.is_none() || (outcome.is_err() && self.report.gave_up) {
                return;
            }
        }
    }

    fn section(
        &mut self,
        directives: &'a [Directive],
        mut range: Range<usize>,
        last: bool,
    ) -> Step {
        let mut floating = 0;
        for (index, directive) in directives.iter().enumerate() {
            if !matches!(directive.kind, Kind::Not | Kind::Dag) {
                range.start =
                    self.step(&directives[floating..index], Some(directive), range.clone())?;
                floating = index + 1;
            }
        }
        if last {
            self.step(&directives[floating..], None, range)?;
        }
        Ok(())
    }

    /// Matches some `-NOT` and `-DAG` directives, and the directive or end of input after them.
    fn step(
        &mut self,
        floating: &'a [Directive],
        anchor: Option<&'a Directive>,
        mut range: Range<usize>,
    ) -> Step<usize> {
        let mut excluded = [&self.checks.implicit_nots[..], &[]];
        for run in floating.chunk_by(|first, second| first.kind == second.kind) {
            if run[0].kind == Kind::Not {
                excluded[1] = run;
            } else {
                let span = self.dag_group(run, range.clone())?;
                self.exclude(std::mem::take(&mut excluded), range.start..span.start)?;
                range.start = span.end;
            }
        }
        let found = match anchor {
            Some(directive) => self.ordered(directive, range.clone())?,
            None => range.end..range.end,
        };
        self.exclude(excluded, range.start..found.start)?;
        Ok(found.end)
    }

    fn ordered(&mut self, directive: &'a Directive, range: Range<usize>) -> Step<Range<usize>> {
        let mut found = self.expect(directive, range.clone())?;
        let wanted_breaks = match directive.kind {
            Kind::Next | Kind::Empty => Some(1),
            Kind::Same => Some(0),
            _ => None,
        };
        if let Some(wanted) = wanted_breaks {
            let breaks = line_breaks(&self.input[range.start..found.start]);
            if breaks != wanted {
                return Err(self.fail(directive, range, Finding::WrongLine { found, breaks }));
            }
        }
        self.trace(1, directive, &range, Finding::Matched(found.clone()));
        let count = if let Kind::Plain { count } = directive.kind { count } else { 1 };
        for matched in 1..count {
            let rest = found.end..range.end;
            let Some(next) = self.search(directive, rest.clone())? else {
                return Err(self.fail(directive, rest, Finding::TooFew { matched }));
            };
            self.trace(1, directive, &rest, Finding::Matched(next.clone()));
            if next.end == found.end {
                // An empty match would be found again and again.
                break;
            }
            found.end = next.end;
        }
        Ok(found)
    }

    fn exclude(&mut self, directives: [&'a [Directive]; 2], range: Range<usize>) -> Step {
        let mut outcome = Ok(());
        for directive in directives.into_iter().flatten() {
            match self.search(directive, range.clone()) {
                Ok(None) => self.trace(2, directive, &range, Finding::Absent),
                Ok(Some(found)) => {
                    outcome = Err(self.fail(directive, range.clone(), Finding::Excluded(found)))
                }
                Err(failed) if self.report.gave_up => return Err(failed),
                Err(failed) => outcome = Err(failed),
            }
        }
        outcome
    }

    /// Gives the range from the group's first match to its last.
    fn dag_group(
        &mut self,
        directives: &'a [Directive],
        range: Range<usize>,
    ) -> Step<Range<usize>> {
        let mut group = DagGroup::default();
        let mut span = Range { start: range.end, end: range.start };
        for directive in directives {
            let found = match self.checks.options.allow_dag_overlap {
                true => self.expect(directive, range.clone())?,
                false => self.free_match(directive, range.clone(), &mut group)?,
            };
            span = span.start.min(found.start)..span.end.max(found.end);
            self.trace(1, directive, &range, Finding::Matched(found));
        }
        Ok(span)
    }

    /// The first match that overlaps none of the group's.
    fn free_match(
        &mut self,
        directive: &'a Directive,
        range: Range<usize>,
        group: &mut DagGroup,
    ) -> Step<Range<usize>> {
        let mut from = range.start;
        // Skipping ahead is exact while each discarded match starts inside the one it overlaps,
        // because no later match of the group can then come between them.
        let mut resume = None;
        let mut can_skip = !self.feeds_itself(directive);
        loop {
            let Some(found) = self.search(directive, from..range.end)? else {
                let finding =
                    if from == range.start { Finding::Missing } else { Finding::AllTaken };
                return Err(self.fail(directive, range, finding));
            };
            let next_taken = group.matches.range((found.start + 1, 0)..).next();
            let Some(&(end, start)) = next_taken.filter(|(_, start)| *start < found.end) else {
                group.matches.insert((found.end, found.start));
                if let Some(resume) = resume {
                    group.resume.insert(self.program.clone(), resume);
                }
                return Ok(found);
            };
            let is_first = from == range.start;
            can_skip &= start <= found.start;
            self.trace(2, directive, &range, Finding::Discarded(found));
            from = end;
            if can_skip {
                if is_first && let Some(&known) = group.resume.get(&self.program) {
                    from = from.max(known);
                }
                resume = Some(from);
            }
        }
    }

    /// Whether a match may change what the directive looks for next.
    fn feeds_itself(&self, directive: &Directive) -> bool {
        let patterns = &self.checks.patterns;
        patterns.any_piece(&directive.pattern, |piece| piece.is_use())
            && patterns.any_piece(&directive.pattern, |piece| piece.is_definition())
    }

    fn expect(&mut self, directive: &'a Directive, range: Range<usize>) -> Step<Range<usize>> {
        let found = self.search(directive, range.clone())?;
        found.ok_or_else(|| self.fail(directive, range, Finding::Missing))
    }

    /// Finds the first match in `range`, and defines its variables.
    fn search(
        &mut self,
        directive: &'a Directive,
        range: Range<usize>,
    ) -> Step<Option<Range<usize>>> {
        let patterns = &self.checks.patterns;
        if let Some(line) = directive.line.filter(|_| !patterns.expressions.is_empty()) {
            self.values.set_number(LINE, line.into());
        }
        patterns
            .assemble(&directive.pattern, &self.values, &mut self.digits, &mut self.program)
            .map_err(|fault| self.fail(directive, range.clone(), Finding::Fault(fault)))?;
        let Ok(found) = self.searcher.find(&self.program, &self.haystack, range.clone()) else {
            self.report.gave_up = true;
            return Err(self.fail(directive, range, Finding::TooCostly));
        };
        let Some(mut found) = found else { return Ok(None) };
        self.define(directive)
            .map_err(|fault| self.fail(directive, range, Finding::Fault(fault)))?;
        // The empty line starts after the line break that the pattern looks for.
        found.start += usize::from(directive.kind == Kind::Empty);
        Ok(Some(found))
    }

    fn define(&mut self, directive: &Directive) -> Result<(), Fault> {
        let captured = |group| &self.input[self.searcher.group(group)];
        for piece in &self.checks.patterns.pieces[directive.pattern.clone()] {
            match *piece {
                Piece::DefineString { group, variable } => {
                    self.values.set_string(variable, captured(group))
                }
                Piece::DefineNumber { group, variable, format } => {
                    self.values.set_number(variable, format.read(captured(group))?);
                }
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn trace(
        &mut self,
        level: u8,
        directive: &'a Directive,
        range: &Range<usize>,
        finding: Finding,
    ) {
        if self.checks.options.verbosity >= level {
            self.record(directive, range.clone(), finding);
        }
    }

    fn fail(&mut self, directive: &'a Directive, range: Range<usize>, finding: Finding) -> Failed {
        self.report.failures += 1;
        if self.report.failures <= MAX_EXPLAINED_FAILURES {
            self.record(directive, range, finding);
        }
        Failed
    }

    fn record(&mut self, directive: &'a Directive, searched: Range<usize>, finding: Finding) {
        let substituted = Substituted::new(&self.checks.patterns, directive, &self.values);
        self.report.events.push(Event { directive, searched, finding, substituted });
    }
}

/// Counts `\n`, `\r`, `\r\n` and `\n\r` as one line break each.
fn line_breaks(mut text: &[u8]) -> usize {
    let mut breaks = 0;
    while let Some(at) = memchr::memchr2(b'\n', b'\r', text) {
        let paired = matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        text = &text[at + 1 + usize::from(paired)..];
        breaks += 1;
    }
    breaks
}
