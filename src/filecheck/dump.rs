//! `--dump-input`: the input, with what each directive found marked under its lines.

use std::fmt::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};

use super::nearest::nearest_line;
use super::report::{Event, Finding, Report};
use super::text::lossy;

/// Explains the marks of a dump.
pub const DUMP_LEGEND: &str = "\
A dump shows the input's lines with their numbers. Under them, each mark names the line of the
check file that made it:

  ^~~  a match (with -v)
  !~~  a match that is excluded, on the wrong line or, with -vv, discarded
  X~~  the start of a range in which there was no match
  ?~~  the line nearest to what was expected
  ...  lines that --dump-input-filter and --dump-input-context leave out
";

/// Which lines of the input a dump shows, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DumpFilter {
    /// Those on which the mark of a failure starts.
    Error,
    /// Those on which any mark starts.
    Annotation,
    /// Those that any mark covers.
    AnnotationFull,
    All,
}

struct Mark {
    range: Range<usize>,
    symbol: char,
    label: String,
    caption: String,
    is_error: bool,
}

impl Report<'_> {
    /// The annotated lines that `filter` selects, with `context` lines around each.
    pub fn dump(&self, filter: DumpFilter, context: usize, color: bool) -> String {
        let source = self.input.source();
        let text = &source.text;
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
        let mut marks: Vec<Mark> = self.events.iter().flat_map(|event| self.marks(event)).collect();
        marks.sort_by_key(|mark| mark.range.start);
        let shown = shown_lines(&marks, &starts, filter, context);
        let labels = marks.iter().map(|mark| mark.label.len());
        let width = labels.fold(starts.len().to_string().len() + 1, usize::max);
        let mut out =
            format!("Input {} (--dump-input=help explains the marks):\n<<<<<<\n", source.name);
        let mut marks = marks.iter().peekable();
        for (index, (line, &start)) in text.split('\n').zip(&starts).enumerate() {
            let is_marked = marks.peek().is_some_and(|mark| mark.range.start <= start + line.len());
            if start == text.len() && !is_marked {
                break;
            }
            if shown[index] {
                let _ = writeln!(out, "{:>width$} {line}", format!("{}:", index + 1));
            } else if index == 0 || shown[index - 1] {
                let _ = writeln!(out, "{:>width$}", "...");
            }
            while let Some(mark) = marks.next_if(|mark| mark.range.start <= start + line.len()) {
                if shown[index] {
                    mark.write(&mut out, line, start, width, color);
                }
            }
        }
        out + ">>>>>>\n"
    }

    fn marks(&self, event: &Event) -> Vec<Mark> {
        let name = lossy(event.directive.name);
        let label = event.directive.line.map_or(name.to_string(), |line| format!("{name}:{line}"));
        let is_error = event.finding.is_error();
        let mark = |range, symbol, caption| Mark {
            range,
            symbol,
            label: label.clone(),
            caption,
            is_error,
        };
        let caption = [&[self.summary(event)], &event.substituted.bindings[..]].concat().join("; ");
        let mut marks = vec![match (&event.finding, event.finding.found()) {
            (Finding::Matched(_), Some(found)) => mark(found, '^', caption),
            (_, Some(found)) => mark(found, '!', caption),
            (_, None) => mark(event.searched.clone(), 'X', caption),
        }];
        if let Finding::Missing = event.finding {
            let text = &self.input.source().text;
            let near = nearest_line(text, event.searched.clone(), &event.substituted.expected);
            marks.extend(near.map(|near| mark(near.line, '?', "the nearest line".to_owned())));
        }
        marks
    }
}

impl Mark {
    fn write(&self, out: &mut String, line: &str, line_start: usize, width: usize, color: bool) {
        let [from, to] =
            [self.range.start, self.range.end].map(|at| line.floor_char_boundary(at - line_start));
        let indent: String =
            line[..from].chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let tail = "~".repeat(line[from..to].chars().count().saturating_sub(1));
        let style = match (color, self.is_error) {
            (false, _) => Style::new(),
            (true, true) => AnsiColor::Red.on_default().bold(),
            (true, false) => AnsiColor::Green.on_default(),
        };
        let Self { label, symbol, caption, .. } = self;
        let _ = writeln!(out, "{style}{label:width$} {indent}{symbol}{tail} {caption}{style:#}");
    }
}

fn shown_lines(marks: &[Mark], starts: &[usize], filter: DumpFilter, context: usize) -> Vec<bool> {
    let line_of = |offset: usize| starts.partition_point(|&start| start <= offset) - 1;
    let mut shown = vec![filter == DumpFilter::All; starts.len()];
    let mut filled = 0;
    for mark in marks.iter().filter(|mark| mark.is_error || filter != DumpFilter::Error) {
        let last =
            if filter == DumpFilter::AnnotationFull { mark.range.end } else { mark.range.start };
        let from = line_of(mark.range.start).saturating_sub(context).max(filled);
        filled = line_of(last).saturating_add(context).saturating_add(1).clamp(from, starts.len());
        shown[from..filled].fill(true);
    }
    shown
}
