//! Edits by the word and by the line, which leave far more inputs valid than edits by the byte.

use std::ops::Range;

use fastrand::Rng;

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "4", "5", "8", "16", "31", "32", "33", "64", "255", "256", "65536", "-1",
    "1000000000", "2147483647", "4294967295", "4000000000", "18446744073709551615", "0x80000000",
];

fn words(text: &str) -> Vec<Range<usize>> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '%' | '@');
    let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let words = text.split(|c| !is_word(c)).filter(|word| !word.is_empty());
    words.map(|word| offset(word)..offset(word) + word.len()).collect()
}

/// Words of one class can often stand for each other.
fn class(text: &str, word: &Range<usize>) -> (Option<char>, bool, Option<char>) {
    let first = text[word.clone()].chars().next().map(|c| match c {
        '0'..='9' => '0',
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        other => other,
    });
    let before = text[..word.start].trim_end_matches(' ').chars().next_back();
    (
        first,
        text[word.end..].starts_with('='),
        before.filter(|c| matches!(c, '=' | '.' | '&' | '\n')),
    )
}

fn replace_word(text: &str, donor: &str, rng: &mut Rng) -> Option<String> {
    let target = rng.choice(words(text))?;
    let source = if rng.bool() { donor } else { text };
    let mut similar = words(source);
    similar.retain(|word| class(source, word) == class(text, &target));
    if rng.bool() {
        // A value from nearby is likely to be in scope.
        similar.sort_by_key(|word| word.start.abs_diff(target.start));
        similar.truncate(12);
    }
    let new = match rng.choice(similar) {
        _ if text[target.clone()].starts_with(|c: char| c.is_ascii_digit()) && rng.bool() => {
            rng.choice(NUMBERS)?
        }
        Some(word) => &source[word],
        None => "",
    };
    Some([&text[..target.start], new, &text[target.end..]].concat())
}

fn edit_lines(text: &str, donor: &str, rng: &mut Rng) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let (at, other) = (rng.choice(0..lines.len())?, rng.choice(0..lines.len())?);
    match rng.u8(..6) {
        0 => _ = lines.remove(at),
        1 => lines.swap(at, other),
        2 => lines.insert(at, lines[other]),
        3 => {
            let line = lines.remove(at);
            lines.insert((at + rng.usize(..8)).saturating_sub(4).min(lines.len()), line);
        }
        4 => lines[at] = &lines[at][..lines[at].floor_char_boundary(rng.usize(..=lines[at].len()))],
        _ => {
            let donated: Vec<&str> = donor.lines().collect();
            let from = rng.choice(0..donated.len())?;
            lines.splice(at..at, donated[from..].iter().copied().take(rng.usize(1..4)));
        }
    }
    Some(lines.join("\n") + "\n")
}

/// `text` with a few edits, some of which take from `donor`.
pub fn mutate(text: &str, donor: &str, rng: &mut Rng) -> String {
    let edits = if rng.bool() { 1 } else { rng.usize(1..5) };
    (0..edits).fold(text.to_owned(), |text, _| {
        let edit = if rng.u8(..3) == 0 { edit_lines } else { replace_word };
        edit(&text, donor, rng).unwrap_or(text)
    })
}
