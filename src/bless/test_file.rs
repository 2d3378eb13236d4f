//! Finds the checks that a test has, and puts new ones in their place. All other text stays as it is.

use super::Run;
use super::outline::{GUARDS, is_separator};
use super::pattern::{LINE_END, LINE_START};
use crate::filecheck::{Kind, Options, Scanner, named_prefixes};

/// Comes before the list of the prefixes whose checks are ours to replace.
const NOTE: &str = "NOTE: `nirt test --bless` writes the checks of ";
const BOM: &str = "\u{feff}";

struct Check<'a> {
    prefix: &'a str,
    kind: Kind,
    pattern: &'a str,
    /// What is left of the line without the check.
    code: &'a str,
}

struct FileLine<'a> {
    text: &'a str,
    /// Empty at the end of a file that lacks one.
    ending: &'a str,
    check: Option<Check<'a>>,
}

pub struct TestFile<'a> {
    text: &'a str,
    lines: Vec<FileLine<'a>>,
    /// The prefixes that the note lists.
    generated: Vec<&'a str>,
    /// Those of them that no RUN line has any more.
    stale: Vec<&'a str>,
}

impl<'a> TestFile<'a> {
    pub fn read(text: &'a str, runs: &[&Run], prefixes: &[&'a str]) -> Self {
        let listed = text.lines().filter_map(noted).flat_map(|list| list.split([',', ' ', '.']));
        let generated: Vec<&str> = listed.filter(|prefix| !prefix.is_empty()).collect();
        let named: Vec<&str> = named_prefixes(text.as_bytes()).collect();
        let may_run_elsewhere =
            |prefix| named.contains(&prefix) || (prefix == "CHECK" && text.contains("%if "));
        let mut stale = generated.clone();
        stale.retain(|&prefix| !prefixes.contains(&prefix) && !may_run_elsewhere(prefix));
        let known = [prefixes, &stale].concat();
        let options = Options {
            prefixes: known.iter().map(|&prefix| prefix.to_owned()).collect(),
            comment_prefixes: runs.first().map_or(vec![], |r| r.options.comment_prefixes.clone()),
            ..Options::default()
        };
        // What FileCheck cannot read is left in place, and is reported when the result is tried.
        let scanner = Scanner::new(&options).ok();
        let lines = text.trim_start_matches(BOM).split_inclusive('\n').map(|line| {
            let (text, ending) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
            let written = scanner.as_ref().and_then(|s| s.scan(text.as_bytes()).ok().flatten());
            let check = written.filter(|written| written.kind != Kind::Comment).map(|written| {
                let leader = &text[..written.leader.len()];
                Check {
                    prefix: known[written.prefix],
                    kind: written.kind,
                    pattern: text[text.len() - written.text.len()..].trim(),
                    code: leader.trim_end().trim_end_matches(['/', '*', ';', '#']).trim_end(),
                }
            });
            FileLine { text, ending, check }
        });
        Self { text, lines: lines.collect(), generated, stale }
    }

    fn checks(&self) -> impl Iterator<Item = &Check<'a>> {
        self.lines.iter().filter_map(|line| line.check.as_ref())
    }

    /// The prefixes that have a check that we did not write.
    pub fn hand_written(&self, runs: &[&Run]) -> Vec<&'a str> {
        let is_ours = |check: &Check| {
            let matches_full_lines = |run: &&Run| {
                run.options.match_full_lines
                    && run.options.active_prefixes().contains(&check.prefix)
            };
            let has_our_form = match check.kind {
                Kind::Not => GUARDS.contains(&check.pattern),
                Kind::Dag | Kind::Plain { count: 2.. } => false,
                Kind::Empty => true,
                _ => check.pattern.starts_with(LINE_START) || runs.iter().any(matches_full_lines),
            };
            has_our_form && check.code.is_empty() && self.generated.contains(&check.prefix)
        };
        self.checks().filter(|check| !is_ours(check)).map(|check| check.prefix).collect()
    }

    /// The patterns of `prefix`, one for each line of output.
    pub fn patterns_of(&self, prefix: &str) -> Vec<String> {
        let mut patterns: Vec<String> = Vec::new();
        for check in self.checks().filter(|check| check.prefix == prefix) {
            match patterns.last_mut() {
                Some(last) if check.kind == Kind::Same && !last.ends_with(LINE_END) => {
                    *last += check.pattern;
                }
                _ => patterns.push(check.pattern.to_owned()),
            }
        }
        patterns
    }

    /// The test with the directives of `parts` instead of those of `prefixes`.
    pub fn rewrite(&self, prefixes: &[&str], parts: &[Vec<String>]) -> String {
        let mut listed = prefixes.to_vec();
        listed.extend(self.generated.iter().filter(|prefix| !self.stale.contains(prefix)));
        listed.sort_unstable();
        listed.dedup();
        let mut parts = parts.to_vec();
        let mut regions: Vec<_> = self.lines.chunk_by(|_, next| !is_separator(next.text)).collect();
        let sub_file = self.lines.iter().position(|line| starts_sub_file(line.text));
        if regions.len() != parts.len() || sub_file.is_some() {
            // The files that `split-file` makes may have no place for comments.
            let (head, sub_files) = self.lines.split_at(sub_file.unwrap_or(self.lines.len()));
            (regions, parts) = (vec![head, sub_files], vec![parts.concat(), Vec::new()]);
        }
        if let Some(first) = parts.iter_mut().find(|part| !part.is_empty()) {
            first.insert(0, format!("{NOTE}{}.", listed.join(", ")));
        }
        let mut out = String::from(if self.text.starts_with(BOM) { BOM } else { "" });
        let replaced = [prefixes, &self.stale].concat();
        for (region, directives) in regions.into_iter().zip(&parts) {
            self.rewrite_region(region, &replaced, directives, &mut out);
        }
        out
    }

    /// New checks go where ours were, or else after the region's last text.
    fn rewrite_region(
        &self,
        lines: &[FileLine],
        replaced: &[&str],
        directives: &[String],
        out: &mut String,
    ) {
        let is_replaced = |check: &&Check| replaced.contains(&check.prefix);
        let old_place = lines.iter().position(|line| {
            let check = line.check.as_ref().filter(is_replaced);
            check.is_some_and(|c| c.code.is_empty() && self.generated.contains(&c.prefix))
        });
        let end = lines.iter().rposition(|line| !line.text.trim().is_empty()).map_or(0, |i| i + 1);
        let (before, after) = lines.split_at(old_place.unwrap_or(end));
        let copy = |lines: &[FileLine], out: &mut String| {
            for line in lines.iter().filter(|line| noted(line.text).is_none()) {
                match line.check.as_ref().filter(is_replaced) {
                    Some(Check { code: "", .. }) => {}
                    Some(check) => out.extend([check.code, line.ending]),
                    None => out.extend([line.text, line.ending]),
                }
            }
        };
        copy(before, out);
        let is_crlf = self.lines.first().is_some_and(|line| line.ending == "\r\n");
        let ending = if is_crlf { "\r\n" } else { "\n" };
        if !directives.is_empty() && old_place.is_none() {
            while !out.ends_with(&ending.repeat(2)) {
                *out += ending;
            }
        }
        let marker = self.comment_marker();
        for directive in directives {
            out.extend([marker, if marker.is_empty() { "" } else { " " }, directive, ending]);
        }
        copy(after, out);
    }

    /// What the first RUN line starts with.
    fn comment_marker(&self) -> &'a str {
        let leader =
            self.lines.iter().find_map(|line| Some(line.text.split_once("RUN:")?.0.trim()));
        leader.filter(|leader| leader.chars().all(|c| "/;#".contains(c))).unwrap_or("//")
    }
}

/// The list of prefixes, if `line` is our note.
fn noted(line: &str) -> Option<&str> {
    line.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).strip_prefix(NOTE)
}

fn starts_sub_file(line: &str) -> bool {
    line.strip_prefix("//").or_else(|| line.get(1..)).is_some_and(|rest| rest.starts_with("--- "))
}
