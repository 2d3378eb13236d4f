//! `nirt log --find`: the steps at which the number of matching lines changes.

use std::io::Write;

use regex_automata::Input;
use regex_automata::meta::Regex;
use rustc_hash::FxHashMap;

use super::Steps;
use crate::cli::{Exit, Failure, Outcome};
use crate::debug::LogStep;
use crate::diag::plural;

/// How many lines are quoted for a step.
const MAX_QUOTED: usize = 3;

fn matching_lines<'t>(pattern: &Regex, text: &'t str) -> Vec<&'t str> {
    let (mut lines, mut from) = (Vec::new(), 0);
    while from < text.len()
        && let Some(found) = pattern.find(Input::new(text).range(from..))
    {
        let start = text[..found.start()].rfind('\n').map_or(0, |at| at + 1);
        let end = text[found.start()..].find('\n').map_or(text.len(), |at| found.start() + at);
        lines.push(text[start..end].trim());
        from = end + 1;
    }
    lines
}

/// The lines of `more` that `fewer` lacks, whatever their spacing.
fn surplus<'t>(more: &[&'t str], fewer: &[&str]) -> Vec<&'t str> {
    let words = |line: &str| line.split_whitespace().collect::<String>();
    let mut counts = FxHashMap::<String, isize>::default();
    fewer.iter().for_each(|line| *counts.entry(words(line)).or_default() += 1);
    let is_extra = |line: &&str| {
        let count = counts.entry(words(line)).or_default();
        *count -= 1;
        *count < 0
    };
    more.iter().copied().filter(is_extra).collect()
}

pub fn run(steps: &mut Steps, pattern: &Regex, out: &mut dyn Write) -> Outcome {
    let mut is_found = false;
    for step in steps {
        let LogStep { before, after, .. } = step?;
        let old = matching_lines(pattern, before.as_ref().map_or("", |dump| &dump.text));
        let new = matching_lines(pattern, &after.text);
        let count = plural(new.len(), "line");
        let news = match (old.len(), new.len()) {
            (old, new) if old == new => continue,
            _ if before.is_none() => format!("there from the start, in {count}"),
            (0, _) => format!("appears, in {count}"),
            (old, 0) => format!("vanishes, from {}", plural(old, "line")),
            (old, _) => format!("goes from {old} to {count}"),
        };
        is_found = true;
        writeln!(out, "{}: {news}", after.title())?;
        let (sign, lines) = if new.len() > old.len() {
            ('+', surplus(&new, &old))
        } else {
            ('-', surplus(&old, &new))
        };
        for line in lines.iter().take(MAX_QUOTED) {
            writeln!(out, "  {sign} {line}")?;
        }
        if lines.len() > MAX_QUOTED {
            writeln!(out, "  and {} more", lines.len() - MAX_QUOTED)?;
        }
    }
    if is_found { Ok(Exit::Success) } else { Err(Failure::new("no shader matches the pattern")) }
}
