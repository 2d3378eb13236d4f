//! Compares two printed shaders line by line, and the changed lines word by word.
//!
//! What the printer derives is no difference: spacing, block labels, and the comments that
//! repeat edges, paths and constants. Block labels follow from the order of the text.

use std::fmt::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    Removed,
    Added,
}

/// One line of a [`Diff`].
#[derive(Clone, Debug)]
pub struct Row<'t> {
    pub change: Change,
    /// From the new text, unless it was removed.
    pub text: &'t str,
    /// The bytes that differ from the line's counterpart, if it has one.
    pub emphasis: Vec<Range<usize>>,
}

/// Every line of two texts, in order.
pub struct Diff<'t> {
    pub rows: Vec<Row<'t>>,
}

/// Appends what matters of a line.
fn write_essence(line: &str, out: &mut String) {
    let line = line.trim();
    let unmarked = line.strip_prefix("div ").or(line.strip_prefix("con ")).unwrap_or(line);
    if unmarked.starts_with("block ") {
        return out.push_str(&line[..line.len() - unmarked.len() + "block".len()]);
    }
    if line.starts_with("// ") || line.starts_with("/* ") {
        return out.push_str(line.split(':').next().unwrap_or(line));
    }
    if let Some((result, sources)) = line.split_once(" = phi ") {
        out.extend(result.split_ascii_whitespace().flat_map(|word| [word, " "]));
        return write_phi_sources(sources, out);
    }
    let mut words = line.split_ascii_whitespace().peekable();
    let mut operation = "";
    while let Some(word) = words.next() {
        match (operation, word) {
            ("", "=") => operation = words.peek().copied().unwrap_or_default(),
            ("load_const", "=") => break,
            (_, "//" | "/*") if words.peek().is_some_and(|next| next.starts_with('&')) => break,
            _ => {}
        }
        out.push_str(if operation == "load_const" { word.trim_end_matches(')') } else { word });
        out.push(' ');
    }
}

/// The values in the order of their blocks, which older releases do not keep to.
fn write_phi_sources(text: &str, out: &mut String) {
    let mut sources: Vec<(&str, &str)> =
        text.split(", b").filter_map(|source| source.split_once(':')).collect();
    sources.sort_by_key(|(label, _)| {
        label.trim_start_matches(|c: char| !c.is_ascii_digit()).parse::<u32>().ok()
    });
    out.push_str("= phi");
    out.extend(sources.into_iter().map(|(_, value)| value));
}

/// Numbers lines so that those with one essence have one number.
#[derive(Default)]
pub(super) struct Essences {
    numbers: FxHashMap<String, u32>,
    buffer: String,
}

impl Essences {
    pub fn number(&mut self, line: &str) -> u32 {
        self.buffer.clear();
        write_essence(line, &mut self.buffer);
        if let Some(&number) = self.numbers.get(&self.buffer) {
            return number;
        }
        let number = self.numbers.len() as u32;
        self.numbers.insert(self.buffer.clone(), number);
        number
    }
}

/// The edits from one sequence to another.
pub(super) fn edits<T: Eq + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    capture_diff_slices(Algorithm::Patience, old, new)
}

impl<'t> Diff<'t> {
    /// The usual number of unchanged lines around a change.
    pub const CONTEXT: usize = 3;

    pub fn new(old: &'t str, new: &'t str) -> Self {
        let [old, new] = [old, new].map(|text| text.trim_end().lines().collect::<Vec<_>>());
        let mut essences = Essences::default();
        let [old_keys, new_keys] = [&old, &new]
            .map(|lines| lines.iter().map(|line| essences.number(line)).collect::<Vec<_>>());
        let mut rows = Vec::with_capacity(new.len());
        for edit in edits(&old_keys, &new_keys) {
            let (tag, old_range, new_range) = edit.as_tag_tuple();
            let row = |change| move |&text| Row { change, text, emphasis: Vec::new() };
            if tag == DiffTag::Equal {
                rows.extend(new[new_range].iter().map(row(Change::Same)));
                continue;
            }
            let start = rows.len();
            rows.extend(old[old_range.clone()].iter().map(row(Change::Removed)));
            rows.extend(new[new_range].iter().map(row(Change::Added)));
            let (removed, added) = rows[start..].split_at_mut(old_range.len());
            emphasize(removed, added);
        }
        Self { rows }
    }

    /// The number of lines that were removed or added.
    pub fn size(&self) -> usize {
        self.rows.iter().filter(|row| row.change != Change::Same).count()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.iter().all(|row| row.change == Change::Same)
    }

    /// Appends the changes in the unified format, with `context` lines around each.
    pub fn write(&self, out: &mut String, context: usize, color: bool) {
        let changed = (0..self.rows.len()).filter(|&at| self.rows[at].change != Change::Same);
        let mut hunks: Vec<Range<usize>> = Vec::new();
        for at in changed {
            let end = at.saturating_add(context).saturating_add(1).min(self.rows.len());
            match hunks.last_mut() {
                Some(hunk) if at.saturating_sub(context) <= hunk.end => hunk.end = end,
                _ => hunks.push(at.saturating_sub(context)..end),
            }
        }
        let lines_without = |rows: Range<usize>, change| {
            self.rows[rows].iter().filter(|row| row.change != change).count()
        };
        let heading = if color { AnsiColor::Cyan.on_default() } else { Style::new() };
        let (mut old, mut new, mut counted) = (1, 1, 0);
        for hunk in hunks {
            old += lines_without(counted..hunk.start, Change::Added);
            new += lines_without(counted..hunk.start, Change::Removed);
            counted = hunk.start;
            let old_count = lines_without(hunk.clone(), Change::Added);
            let new_count = lines_without(hunk.clone(), Change::Removed);
            let _ =
                writeln!(out, "{heading}@@ -{old},{old_count} +{new},{new_count} @@{heading:#}");
            self.rows[hunk].iter().for_each(|row| row.write(out, color));
        }
    }
}

impl Row<'_> {
    fn write(&self, out: &mut String, color: bool) {
        let (sign, style) = match self.change {
            Change::Same => (" ", None),
            Change::Removed => ("-", Some(AnsiColor::Red.on_default())),
            Change::Added => ("+", Some(AnsiColor::Green.on_default())),
        };
        let Some(style) = style.filter(|_| color) else {
            return out.extend([sign, self.text, "\n"]);
        };
        let (strong, mut done) = (style.invert(), 0);
        let _ = write!(out, "{style}{sign}");
        for range in &self.emphasis {
            let (plain, word) = (&self.text[done..range.start], &self.text[range.clone()]);
            let _ = write!(out, "{plain}{strong}{word}{strong:#}{style}");
            done = range.end;
        }
        let _ = writeln!(out, "{}{style:#}", &self.text[done..]);
    }
}

/// The name of the value that a line defines, or else its first `count` words.
fn subject(line: &str, count: usize) -> [Option<&str>; 2] {
    let mut words = line.split_whitespace().filter(|&word| word != "intrinsic").take(count);
    match line.split_once(" = ") {
        Some((result, _)) => [result.split_whitespace().next_back(), None],
        None => [words.next(), words.next()],
    }
}

/// Pairs lines that have one subject, or else one position, and marks the words that differ.
fn emphasize(removed: &mut [Row], added: &mut [Row]) {
    let is_parallel = removed.len() == added.len();
    let mut is_taken = vec![false; removed.len()];
    let mut partners = vec![None; added.len()];
    for words in [2, 1] {
        let mut by_subject = FxHashMap::<_, Vec<usize>>::default();
        for (position, row) in removed.iter().enumerate().rev().filter(|&(at, _)| !is_taken[at]) {
            by_subject.entry(subject(row.text, words)).or_default().push(position);
        }
        for (row, partner) in added.iter().zip(&mut partners).filter(|(_, found)| found.is_none()) {
            *partner = by_subject.get_mut(&subject(row.text, words)).and_then(Vec::pop);
            partner.iter().for_each(|&at| is_taken[at] = true);
        }
    }
    for (position, (new, partner)) in added.iter_mut().zip(partners).enumerate() {
        if let Some(at) = partner.or((is_parallel && !is_taken[position]).then_some(position)) {
            [removed[at].emphasis, new.emphasis] = differing_words(removed[at].text, new.text);
        }
    }
}

/// Names and numbers, and each other character but spaces.
fn words(line: &str) -> Vec<Range<usize>> {
    let joins = |c: char| c.is_alphanumeric() || matches!(c, '_' | '%' | '@' | '#');
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for (at, character) in line.char_indices() {
        let end = at + character.len_utf8();
        match words.last_mut() {
            Some(word) if is_open && joins(character) => word.end = end,
            _ if character.is_whitespace() => {}
            _ => words.push(at..end),
        }
        is_open = joins(character);
    }
    words
}

/// Nothing is marked in lines that have little in common.
fn differing_words(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    let [old_words, new_words] = [old, new].map(words);
    let [old_texts, new_texts] = [(old, &old_words), (new, &new_words)]
        .map(|(line, words)| words.iter().map(|word| &line[word.clone()]).collect::<Vec<_>>());
    let (mut marks, mut shared) = ([Vec::new(), Vec::new()], 0);
    for edit in capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
        let (tag, old_range, new_range) = edit.as_tag_tuple();
        if tag == DiffTag::Equal {
            shared += old_range.len();
            continue;
        }
        for (marks, run) in marks.iter_mut().zip([&old_words[old_range], &new_words[new_range]]) {
            marks.extend(run.first().zip(run.last()).map(|(first, last)| first.start..last.end));
        }
    }
    if 3 * shared < old_words.len().max(new_words.len()) { Default::default() } else { marks }
}
