//! Divides an output into labelled sections, and decides which directive checks each line.
//!
//! Lines follow each other with `-NEXT`. Where some are passed over, a `-NOT` guards the gap.

use super::captures::{Capture, Scope};
use super::pattern::{Line, Style};
use crate::filecheck::Kind;

pub const ANYTHING: &str = "{{.}}";
const DECLARATION: &str = "{{^decl_}}";
const NO_COMMENT: &str = "{{^[^;]}}";
pub const GUARDS: [&str; 3] = [ANYTHING, DECLARATION, NO_COMMENT];

/// The checks from one label to the next. Outputs that differ only in numbering give equal ones.
#[derive(PartialEq, Eq)]
pub struct Section {
    /// How many `// -----` lines come before it.
    pub part: usize,
    pub lines: Vec<Line>,
    pub captures: Vec<Capture>,
}

impl Section {
    pub fn label(&self) -> Option<&Line> {
        self.lines.first().filter(|line| line.kind == Kind::Label)
    }
}

pub fn is_separator(line: &str) -> bool {
    matches!(line.trim(), "// -----" | "; -----")
}

fn is_label(line: &str) -> bool {
    line.starts_with("shader: ") || line.starts_with("impl ") || is_separator(line)
}

pub fn sections(output: &str, style: &Style) -> Vec<Section> {
    let lines: Vec<&str> = output.trim_start_matches('\u{feff}').lines().collect();
    let chunks: Vec<&[&str]> =
        lines.chunk_by(|_, next| !is_label(next)).map(without_blank_ends).collect();
    let (mut sections, mut part, mut is_closed) = (Vec::new(), 0, true);
    for (index, &chunk) in chunks.iter().enumerate() {
        let (Some(first), Some(last)) = (chunk.first(), chunk.last()) else { continue };
        let is_last = index + 1 == chunks.len();
        part += usize::from(is_separator(first));
        if is_separator(last) && is_closed && !is_last {
            continue;
        }
        // A function that turns up after one of these also has a declaration, which is checked.
        is_closed = *last == "}" || last.starts_with("decl_function");
        let mut section = section(chunk, part, style);
        section.lines.extend((is_last || !is_closed).then(|| Line::guard(ANYTHING)));
        sections.push(section);
    }
    if sections.is_empty() {
        sections.push(Section { part, lines: vec![Line::guard(ANYTHING)], captures: Vec::new() });
    }
    sections
}

fn without_blank_ends<'a, 'b>(lines: &'a [&'b str]) -> &'a [&'b str] {
    let end = lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1);
    &lines[lines[..end].iter().take_while(|line| line.is_empty()).count()..end]
}

fn section(chunk: &[&str], part: usize, style: &Style) -> Section {
    let label = chunk.first().copied().filter(|line| is_label(line));
    let (guard, body) = skip_header(label, &chunk[usize::from(label.is_some())..]);
    let mut lines = Vec::from_iter(label.map(|text| style.line(Kind::Label, text, 0, &[])));
    lines.extend(guard.map(Line::guard));
    let mut scope = Scope::new(body);
    let mut depth = usize::from(label.is_some_and(|text| text.ends_with('{')));
    for (index, text) in body.iter().enumerate() {
        let kind = match text.is_empty() {
            true => Kind::Empty,
            false if index == 0 && guard.is_some() => Kind::Plain { count: 1 },
            false => Kind::Next,
        };
        let trimmed = text.trim();
        let (closes, opens) = (trimmed.starts_with('}'), trimmed.ends_with('{'));
        depth = depth.saturating_sub(closes.into());
        let heads_others = closes || opens || Scope::block_of(text).is_some();
        let mentions = scope.mentions(text, lines.len());
        lines.push(style.line(kind, text, depth + usize::from(!heads_others), &mentions));
        depth += usize::from(opens);
    }
    Section { part, lines, captures: scope.captures }
}

/// The guard for what is passed over, and the lines after it. A header that stands alone is kept.
fn skip_header<'a, 'b>(
    label: Option<&str>,
    lines: &'a [&'b str],
) -> (Option<&'static str>, &'a [&'b str]) {
    let after = |guard, ends_header: fn(&&str) -> bool| {
        lines.iter().position(ends_header).map(|end| (Some(guard), &lines[end..]))
    };
    let skipped = if label.is_some_and(|label| label.starts_with("shader: ")) {
        after(DECLARATION, |line| line.starts_with("decl_") || line.starts_with("struct "))
    } else if lines.first().is_some_and(|line| line.starts_with("; target:")) {
        after(NO_COMMENT, |line| !line.is_empty() && !line.starts_with(';'))
    } else {
        None
    };
    skipped.unwrap_or((label.is_none().then_some(ANYTHING), lines))
}
