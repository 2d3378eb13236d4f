//! Finds the values and blocks of a function, whose numbers a check must not spell.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::filecheck::Regex;

/// How the names of blocks start, in lower case.
const BLOCK_STEMS: [&str; 6] = ["b", "bb", "block", "block_", ".l", ".lbb"];

#[derive(PartialEq, Eq)]
pub struct Capture {
    pub regex: String,
    /// What a new name is made from.
    pub stem: String,
    /// The line that defines it, or else first mentions it, and which mention of that line it is.
    pub home: (usize, usize),
}

/// A value or block in a line.
pub struct Mention {
    pub range: Range<usize>,
    pub capture: usize,
}

#[derive(Default)]
struct Usage {
    count: usize,
    is_defined: bool,
    capture: Option<usize>,
}

pub struct Scope<'a> {
    usage: FxHashMap<&'a str, Usage>,
    /// In order of first mention.
    pub captures: Vec<Capture>,
}

impl<'a> Scope<'a> {
    pub fn new(lines: &[&'a str]) -> Self {
        let mut usage = FxHashMap::<_, Usage>::default();
        for line in lines {
            for (range, defines) in candidates(line) {
                let usage = usage.entry(&line[range]).or_default();
                usage.count += 1;
                usage.is_defined |= defines;
            }
        }
        // Capturing a name that nothing else in the output pins down would let any other pass.
        usage.retain(|name, usage| usage.is_defined || (is_value(name) && usage.count > 1));
        Self { usage, captures: Vec::new() }
    }

    /// The block that `line` starts.
    pub fn block_of(line: &str) -> Option<Range<usize>> {
        let range = words(line).find(|word| is_block(&line[word.clone()]))?;
        let is_label = matches!(line[range.end..].chars().next(), None | Some(':' | '('));
        match line[..range.start].trim() {
            "block" | "con block" | "div block" => Some(range),
            "" if is_label => Some(range),
            _ => None,
        }
    }

    pub fn mentions(&mut self, line: &str, line_index: usize) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for (range, defines) in candidates(line) {
            let name = &line[range.clone()];
            let Some(usage) = self.usage.get_mut(name) else { continue };
            let home = (line_index, mentions.len());
            let capture = *usage.capture.get_or_insert_with(|| {
                self.captures.push(Capture { regex: regex(name), stem: "VALUE".to_owned(), home });
                self.captures.len() - 1
            });
            if defines {
                self.captures[capture].home = home;
                self.captures[capture].stem = stem(name, line);
            }
            mentions.push(Mention { range, capture });
        }
        mentions
    }
}

/// The words of `line` that may be values or blocks, and whether it defines each.
fn candidates(line: &str) -> impl Iterator<Item = (Range<usize>, bool)> {
    let (assignment, block) = (line.find(" = ").unwrap_or(0), Scope::block_of(line));
    let declares_variable = line.trim_start().starts_with("decl_var");
    words(line).filter_map(move |word| {
        let name = &line[word.clone()];
        if is_value(name) {
            return Some((word.clone(), word.end <= assignment));
        }
        let names_variable = declares_variable || line[..word.start].ends_with(['&', '.', '>']);
        (is_block(name) && !names_variable).then(|| (word.clone(), block == Some(word)))
    })
}

/// Each run of letters, digits and `_`, with the `%` of a value or the `.` of a local label.
fn words(line: &str) -> impl Iterator<Item = Range<usize>> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + line[end..].find(is_word)?;
        end = line[start..].find(|c| !is_word(c)).map_or(line.len(), |length| start + length);
        let before = &line[..start];
        let is_local = before.strip_suffix('.').is_some_and(|b| b.is_empty() || b.ends_with(' '));
        Some(start - usize::from(before.ends_with('%') || is_local)..end)
    })
}

/// What comes before the first digit of a name that ends in a number.
fn numbered(name: &str) -> Option<&str> {
    let (stem, number) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_').then_some(stem)
}

fn is_value(name: &str) -> bool {
    numbered(name).is_some_and(|stem| stem.starts_with('%') || stem == "ssa_")
}

fn is_block(name: &str) -> bool {
    numbered(name).is_some_and(|stem| BLOCK_STEMS.iter().any(|b| b.eq_ignore_ascii_case(stem)))
}

fn regex(name: &str) -> String {
    let stem = numbered(name).unwrap_or(name);
    let number = if name[stem.len()..].contains('_') { "[0-9_]+" } else { "[0-9]+" };
    Regex::escape(stem) + number
}

/// The operation that `line` defines `name` with, in capitals.
fn stem(name: &str, line: &str) -> String {
    if !is_value(name) {
        return "BB".to_owned();
    }
    let right = line.split_once(" = ").map_or("", |(_, right)| right);
    let operation = words(right).map(|word| &right[word]).find(|&word| word != "intrinsic");
    match operation.filter(|word| word.starts_with(char::is_alphabetic) && !is_value(word)) {
        Some("load_const") => "CONST".to_owned(),
        Some(operation) => operation.to_ascii_uppercase(),
        None => "VALUE".to_owned(),
    }
}
