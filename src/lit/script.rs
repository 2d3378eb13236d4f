//! Reads the directives of a test: `RUN`, `DEFINE`, `REQUIRES` and the rest.

use super::condition::evaluate;
use crate::diag::{Diagnostic, Span};

const MAX_RETRIES: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
    End,
}

/// `REDEFINE:` comes before `DEFINE:`, which it ends with.
const KEYWORDS: [(&str, Keyword); 8] = [
    ("RUN:", Keyword::Run),
    ("REDEFINE:", Keyword::Redefine),
    ("DEFINE:", Keyword::Define),
    ("REQUIRES:", Keyword::Requires),
    ("UNSUPPORTED:", Keyword::Unsupported),
    ("XFAIL:", Keyword::Xfail),
    ("ALLOW_RETRIES:", Keyword::AllowRetries),
    ("END.", Keyword::End),
];

/// A directive with its continuation lines joined, or one condition of a list.
#[derive(Clone, Debug)]
pub struct Entry {
    pub keyword: Keyword,
    pub text: String,
    pub line: usize,
    pub span: Span,
}

impl Entry {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span)
    }

    fn is_open(&self) -> bool {
        self.text.ends_with('\\')
    }

    fn holds(&self, features: &[&str]) -> Result<bool, Diagnostic> {
        evaluate(&self.text, features).map_err(|message| self.error(message))
    }

    /// The name and value of a `DEFINE` or `REDEFINE`.
    pub fn definition(&self) -> Result<(&str, &str), Diagnostic> {
        let is_name = |name: &str| {
            let inner =
                name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).unwrap_or("");
            inner.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic())
                && inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        };
        let parts = self.text.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        parts
            .filter(|(name, _)| is_name(name))
            .ok_or_else(|| self.error("expected `%{name} = value`"))
    }
}

#[derive(Default)]
pub struct Script {
    /// `RUN`, `DEFINE` and `REDEFINE`, in order.
    pub steps: Vec<Entry>,
    requires: Vec<Entry>,
    unsupported: Vec<Entry>,
    xfail: Vec<Entry>,
    pub retries: u32,
    /// Where `END.` or the file ends.
    pub end: usize,
}

impl Script {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let mut script = Self { end: text.len(), ..Self::default() };
        let mut retries = None;
        for entry in entries(text) {
            match entry.keyword {
                Keyword::End if entry.text.is_empty() => {
                    script.end = entry.span.range().end;
                    break;
                }
                Keyword::End => {}
                Keyword::Run | Keyword::Define | Keyword::Redefine => script.add_step(entry)?,
                Keyword::Requires => add_conditions(&mut script.requires, &entry),
                Keyword::Unsupported => add_conditions(&mut script.unsupported, &entry),
                Keyword::Xfail => add_conditions(&mut script.xfail, &entry),
                Keyword::AllowRetries => {
                    let count = entry.text.trim().parse::<u32>().ok().filter(|_| retries.is_none());
                    retries =
                        Some(count.ok_or_else(|| entry.error("expected one count of retries"))?);
                }
            }
        }
        script.retries = retries.unwrap_or(0).min(MAX_RETRIES);
        script.validate()?;
        Ok(script)
    }

    fn add_step(&mut self, mut entry: Entry) -> Result<(), Diagnostic> {
        entry.text = substitute_line_numbers(&entry.text, entry.line);
        let open =
            self.steps.last_mut().filter(|last| last.keyword == entry.keyword && last.is_open());
        let Some(open) = open else {
            self.steps.push(entry);
            return Ok(());
        };
        open.text.pop();
        if entry.keyword != Keyword::Run {
            if entry.text.is_empty() {
                return Err(entry.error("the continuation of a definition is empty"));
            }
            open.text.truncate(open.text.trim_end().len());
            entry.text = format!(" {}", entry.text.trim_start());
        }
        open.text += &entry.text;
        Ok(())
    }

    fn validate(&self) -> Result<(), Diagnostic> {
        if self.commands().next().is_none() {
            return Err(Diagnostic::error("the test has no `RUN:` line")
                .help("files that only serve other tests belong in a folder named `Inputs`"));
        }
        let conditions = || self.requires.iter().chain(&self.unsupported).chain(&self.xfail);
        if let Some(open) = self.steps.iter().chain(conditions()).find(|entry| entry.is_open()) {
            return Err(open.error("this ends in `\\`, but no line of its kind continues it"));
        }
        for step in self.steps.iter().filter(|step| step.keyword != Keyword::Run) {
            step.definition()?;
        }
        conditions()
            .filter(|entry| entry.text != "*")
            .try_for_each(|entry| entry.holds(&[]).map(drop))
    }

    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter(|step| step.keyword == Keyword::Run).map(|step| step.text.as_str())
    }

    pub fn reason_to_skip(&self, features: &[&str]) -> Result<Option<String>, Diagnostic> {
        let lists =
            [(&self.requires, false, "requires"), (&self.unsupported, true, "does not support")];
        for (conditions, skips_when, verb) in lists {
            let mut reasons = Vec::new();
            for condition in conditions {
                if condition.holds(features)? == skips_when {
                    reasons.push(condition.text.as_str());
                }
            }
            if !reasons.is_empty() {
                return Ok(Some(format!("the test {verb} {}\n", reasons.join(", "))));
            }
        }
        Ok(None)
    }

    pub fn is_expected_to_fail(&self, features: &[&str]) -> Result<bool, Diagnostic> {
        self.xfail
            .iter()
            .try_fold(false, |any, entry| Ok(any || entry.text == "*" || entry.holds(features)?))
    }
}

/// The first keyword of each line, even inside a word, with the rest of that line.
fn entries(text: &str) -> impl Iterator<Item = Entry> {
    let (mut line, mut counted, mut consumed) = (1, 0, 0);
    memchr::memchr2_iter(b':', b'.', text.as_bytes()).filter_map(move |at| {
        let (before, after) = text.split_at(at + 1);
        let &(name, keyword) =
            KEYWORDS.iter().find(|(name, _)| at >= consumed && before.ends_with(name))?;
        let rest = after.lines().next().unwrap_or_default().trim_end();
        line += memchr::memchr_iter(b'\n', &before.as_bytes()[counted..]).count();
        (counted, consumed) = (before.len(), before.len() + rest.len());
        Some(Entry {
            keyword,
            text: rest.to_owned(),
            line,
            span: Span::new(counted - name.len(), consumed),
        })
    })
}

fn add_conditions(list: &mut Vec<Entry>, entry: &Entry) {
    let parts = entry.text.split(',').map(str::trim).filter(|part| !part.is_empty());
    for (index, part) in parts.enumerate() {
        match list.last_mut().filter(|last| index == 0 && last.is_open()) {
            Some(open) => {
                open.text.pop();
                open.text += part;
            }
            None => list.push(Entry { text: part.to_owned(), ..*entry }),
        }
    }
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn substitute_line_numbers(text: &str, line: usize) -> String {
    const OPENER: &str = "%(line";
    let mut pieces = text.split(OPENER);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let replaced = piece.split_once(')').and_then(|(offset, rest)| {
            let signed = offset.replace(' ', "");
            let offset: i32 = match offset {
                "" => 0,
                _ => signed.parse().ok().filter(|_| signed.starts_with(['+', '-']))?,
            };
            Some(format!("{}{rest}", line as i64 + i64::from(offset)))
        });
        result += &replaced.unwrap_or_else(|| format!("{OPENER}{piece}"));
    }
    result
}
