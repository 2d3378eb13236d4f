//! A case that is written in a shader's comments.
//!
//! ```text
//! // GIVEN workgroups: 2
//! // GIVEN buffer 0.0: 1 -2 0x30 1.5 0*4
//! // EXPECT output VAR0 at 4: 0.5 _ _ 1.0 within 1e-6
//! ```

use super::{Buffer, Case, Data, ExpectedData, Resource};
use crate::diag::{Diagnostic, Span};
use crate::num::parse_word;

/// With repetitions spelled out.
const MAX_WORDS: usize = 1 << 22;
/// What can be given besides memory.
const SETTINGS: [&str; 4] = ["workgroups", "invocations", "subgroup_size", "seed"];

/// The keyword, the rest and the place of each `GIVEN` and `EXPECT` comment.
fn comments(text: &str) -> impl Iterator<Item = (&str, &str, Span)> {
    text.lines().filter_map(move |line| {
        let line = line.trim_start_matches('\u{feff}').trim();
        let comment = line.strip_prefix("//").or(line.strip_prefix([';', '#']))?.trim_start();
        let (word, rest) = comment.split_once([' ', '\t'])?;
        let keyword = word.trim_end_matches(':');
        // With a colon it may as well be a FileCheck prefix, unless a memory follows.
        let names_memory = || rest.split_once(':').is_some_and(|(name, _)| is_name(name));
        let is_ours = matches!(keyword, "GIVEN" | "EXPECT") && (keyword == word || names_memory());
        let start = comment.as_ptr().addr() - text.as_ptr().addr();
        is_ours.then(|| (keyword, rest, Span::new(start, start + comment.len())))
    })
}

fn is_name(text: &str) -> bool {
    let name = text.split(" at ").next().unwrap_or(text).trim();
    SETTINGS.contains(&name) || name.parse::<Resource>().is_ok()
}

impl Case {
    /// The `GIVEN` comments of `text`, alone and in their usual spelling.
    pub fn given_comments(text: &str) -> String {
        let given = comments(text).filter(|&(keyword, ..)| keyword == "GIVEN");
        given.flat_map(|(_, rest, _)| ["// GIVEN ", rest, "\n"]).collect()
    }

    /// Reads the `GIVEN` and `EXPECT` comments of NIR or assembly.
    pub fn from_comments(text: &str) -> Result<Self, Diagnostic> {
        let (mut case, mut room) = (Self::default(), MAX_WORDS);
        for (keyword, rest, span) in comments(text) {
            let read = Line::parse(rest, &mut room).and_then(|line| match keyword {
                "GIVEN" => case.give(line),
                _ => {
                    let Line { start, words, tolerance, .. } = line;
                    case.expect_data.push(ExpectedData {
                        name: line.name.parse()?,
                        start,
                        words,
                        tolerance,
                        span,
                    });
                    Ok(())
                }
            });
            read.map_err(|message| Diagnostic::error(message).at(span))?;
        }
        Ok(case)
    }

    fn give(&mut self, line: Line) -> Result<(), String> {
        let words: Option<Vec<u32>> = line.words.iter().copied().collect();
        let words = words
            .filter(|_| line.tolerance.is_none())
            .ok_or("only EXPECT takes `_` and `within`")?;
        match (line.name, &words[..]) {
            ("workgroups", [_] | [_, _] | [_, _, _]) => {
                self.workgroups[..words.len()].copy_from_slice(&words)
            }
            ("invocations", &[count]) => self.invocations = Some(count),
            ("subgroup_size", &[size]) => self.subgroup_size = Some(size),
            ("seed", &[seed]) => self.seed = seed.into(),
            (name, _) if SETTINGS.contains(&name) => {
                return Err(format!("`{name}` cannot be {} numbers", words.len()));
            }
            (name, _) => match name.parse()? {
                name if line.start > 0 => self.data.push(Data { name, start: line.start, words }),
                Resource::PushConstants => self.push_constants.extend(words),
                Resource::Buffer { set, binding, element: 0 } => {
                    match self.buffers.iter_mut().find(|it| (it.set, it.binding) == (set, binding))
                    {
                        Some(buffer) => buffer.words.extend(words),
                        None => self.buffers.push(Buffer { set, binding, words }),
                    }
                }
                name => self.data.push(Data { name, start: 0, words }),
            },
        }
        Ok(())
    }
}

/// `NAME [at START]: WORD… [within TOLERANCE]`.
struct Line<'t> {
    name: &'t str,
    start: u64,
    words: Vec<Option<u32>>,
    tolerance: Option<f64>,
}

impl<'t> Line<'t> {
    /// Takes its words out of `room`.
    fn parse(text: &'t str, room: &mut usize) -> Result<Self, String> {
        let (name, values) = text.rsplit_once(':').ok_or("expected a memory, `:` and words")?;
        let (name, start) = name.rsplit_once(" at ").unwrap_or((name, "0"));
        let (values, tolerance) =
            values.split_once("within").map_or((values, None), |(a, b)| (a, Some(b.trim())));
        let bad = |text: &str, what: &str| format!("`{text}` is not {what}");
        let mut words = Vec::new();
        for item in values.split([' ', '\t', ',']).filter(|item| !item.is_empty()) {
            let (value, count) = item.split_once('*').unwrap_or((item, "1"));
            let count: usize = count.parse().map_err(|_| bad(count, "a count"))?;
            *room = room
                .checked_sub(count)
                .ok_or_else(|| format!("comments may give {MAX_WORDS} words in all"))?;
            let word = (value != "_")
                .then(|| word(value).ok_or_else(|| bad(value, "a 32-bit integer or a float")));
            words.extend(std::iter::repeat_n(word.transpose()?, count));
        }
        Ok(Self {
            name: name.trim(),
            start: start.trim().parse().map_err(|_| bad(start, "an index"))?,
            words,
            tolerance: tolerance
                .map(|it| it.parse().map_err(|_| bad(it, "a tolerance")))
                .transpose()?,
        })
    }
}

fn word(text: &str) -> Option<u32> {
    if text.starts_with("0x")
        || text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit())
    {
        return parse_word(text);
    }
    text.parse().ok().map(f32::to_bits)
}
