//! Finds the shaders in a file, which may be a driver's log.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use crate::ops::Stage;

const START: &str = "shader:";
const NO_BREAK_SPACE: &str = "\u{a0}";

/// The lines from one `shader:` line to the next. The parser stops where the shader does.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub range: Range<usize>,
    /// `None` if there is no `shader:` line, or it names no stage.
    pub stage: Option<Stage>,
    /// The length of what a logger put before `shader:`.
    prefix: usize,
}

/// If `line` starts a shader: where `shader:` is in it, and the stage.
pub fn shader_start(line: &str) -> Option<(usize, Option<Stage>)> {
    let (prefix, rest) = line.split_once(START)?;
    let prefix_words = prefix.trim_start_matches('\u{feff}').trim();
    let is_comment = prefix_words.contains("//") || prefix_words.starts_with([';', '#', '*', '/']);
    if is_comment || prefix.ends_with(|c: char| c.is_alphanumeric() || c == '_') {
        return None;
    }
    let name = rest.split_whitespace().next()?;
    let stage = Stage::parse(name);
    let is_start = name.starts_with(Stage::PREFIX) || stage.is_some() && prefix_words.is_empty();
    is_start.then_some((prefix.len(), stage))
}

/// The shaders in `range` of `text`. Without any, it is all one excerpt, for the parser to refuse.
pub fn find_shaders(text: &str, range: Range<usize>) -> Vec<Excerpt> {
    let part = &text[range.clone()];
    let mut found: Vec<Excerpt> = Vec::new();
    let mut next_line = 0;
    for hit in memmem::find_iter(part.as_bytes(), START) {
        if hit < next_line {
            continue;
        }
        let start = memrchr(b'\n', &part.as_bytes()[..hit]).map_or(0, |at| at + 1);
        next_line = memchr(b'\n', &part.as_bytes()[hit..]).map_or(part.len(), |at| hit + at);
        if let Some((prefix, stage)) = shader_start(&part[start..next_line]) {
            if let Some(previous) = found.last_mut() {
                previous.range.end = range.start + start;
            }
            found.push(Excerpt { range: range.start + start..range.end, stage, prefix });
        }
    }
    if found.is_empty() {
        found.push(Excerpt { range, stage: None, prefix: 0 });
    }
    found
}

impl Excerpt {
    /// Its text, with spaces for each line's prefix, so that offsets stay as they are.
    pub fn without_prefixes<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::from(&text[self.range.clone()]);
        if !text.is_ascii() {
            text = text.replace(NO_BREAK_SPACE, "  ").replace('\u{feff}', "   ").into();
        }
        let prefix = text[..self.prefix].trim();
        if prefix.is_empty() {
            return text;
        }
        let mut blanked = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            let rest = strip_prefix_like(line, prefix).unwrap_or(line);
            blanked.extend(std::iter::repeat_n(' ', line.len() - rest.len()));
            blanked.push_str(rest);
        }
        blanked.into()
    }
}

/// Strips a prefix that is like `model` but for its numbers and spacing, as time stamps are.
pub fn strip_prefix_like<'t>(mut line: &'t str, model: &str) -> Option<&'t str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut was_digit = false;
    for expected in model.chars() {
        if is_digit(expected) && !was_digit {
            line = line.trim_start_matches([' ', '\t']).strip_prefix(is_digit)?;
            line = line.trim_start_matches(is_digit);
        } else if !is_digit(expected) && !expected.is_whitespace() {
            line = line.trim_start_matches([' ', '\t']).strip_prefix(expected)?;
        }
        was_digit = is_digit(expected);
    }
    Some(line)
}

/// The parts of `text` between `// -----` lines.
pub fn split_parts(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut parts = Vec::new();
    let (mut start, mut next_line) = (0, 0);
    for hit in memmem::find_iter(bytes, "-----") {
        if hit < next_line {
            continue;
        }
        let line = memrchr(b'\n', &bytes[..hit]).map_or(0, |at| at + 1);
        next_line = memchr(b'\n', &bytes[hit..]).map_or(text.len(), |at| hit + at + 1);
        let comment = text[line..next_line].trim().strip_prefix("//");
        if comment.is_some_and(|comment| comment.trim() == "-----") {
            parts.push(start..line);
            start = next_line;
        }
    }
    parts.push(start..text.len());
    parts
}
