//! Spells lines of output as FileCheck patterns.

use super::Run;
use super::captures::{Capture, Mention};
use crate::filecheck::{Kind, MAX_BACK_REFERENCE};

pub const LINE_START: &str = "{{^}}";
pub const LINE_END: &str = "{{$}}";

/// lit finds these even at the end of a longer word.
const LIT_KEYWORDS: [&str; 6] =
    ["RUN", "DEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL", "ALLOW_RETRIES"];

#[derive(PartialEq, Eq)]
pub enum Piece {
    /// In pattern syntax.
    Text(String),
    Capture(usize),
}

#[derive(PartialEq, Eq)]
pub struct Line {
    pub kind: Kind,
    pub pieces: Vec<Piece>,
}

impl Line {
    pub fn guard(pattern: &str) -> Self {
        Self { kind: Kind::Not, pieces: vec![Piece::Text(pattern.to_owned())] }
    }
}

/// A way of spelling that suits the flags of every run.
pub struct Style<'a> {
    keeps_blanks: bool,
    needs_anchors: bool,
    /// Whether a space after the directive's colon would be part of the pattern.
    is_tight: bool,
    prefixes: &'a [&'a str],
    folders: &'a [&'a str],
}

impl<'a> Style<'a> {
    pub fn new(runs: &[&Run], prefixes: &'a [&'a str], folders: &'a [&'a str]) -> Self {
        let options = || runs.iter().map(|run| &run.options);
        Self {
            keeps_blanks: options().any(|options| options.strict_whitespace),
            needs_anchors: !options().all(|options| options.match_full_lines),
            is_tight: options().any(|o| o.strict_whitespace && o.match_full_lines),
            prefixes,
            folders,
        }
    }

    /// The check for all of `text`. Its padding, which follows the numbering, gives way to `depth`.
    pub fn line(&self, kind: Kind, text: &str, depth: usize, mentions: &[Mention]) -> Line {
        if kind == Kind::Empty {
            return Line { kind, pieces: Vec::new() };
        }
        let is_anchored = self.needs_anchors || text.trim().is_empty();
        let mut pattern = String::from(if is_anchored { LINE_START } else { "" });
        if !self.keeps_blanks && text.starts_with([' ', '\t']) {
            pattern += &"  ".repeat(depth.max(1));
        }
        let (mut pieces, mut done) = (Vec::new(), 0);
        for Mention { range, capture } in mentions {
            self.escape(&text[done..range.start], &mut pattern);
            pieces.extend([Piece::Text(std::mem::take(&mut pattern)), Piece::Capture(*capture)]);
            done = range.end;
        }
        self.escape(&text[done..], &mut pattern);
        if is_anchored {
            pattern += LINE_END;
        } else if !self.keeps_blanks {
            pattern.truncate(pattern.trim_end_matches(' ').len());
        }
        pieces.push(Piece::Text(pattern));
        Line { kind, pieces }
    }

    /// Appends `text` so that FileCheck, lit and `--split-input-file` all take it as plain text.
    fn escape(&self, mut text: &str, out: &mut String) {
        while let Some(first) = text.chars().next() {
            let folder = self.folders.iter().find(|&folder| text.starts_with(folder));
            let (length, spelling) = match first {
                _ if let Some(folder) = folder => (folder.len(), "{{.*}}"),
                ' ' | '\t' if !self.keeps_blanks => (1, if out.ends_with(' ') { "" } else { " " }),
                '{' if text.starts_with("{{") => (2, r"{{\{\{}}"),
                '[' if text.starts_with("[[") => (2, r"{{\[\[}}"),
                '-' if text.starts_with("-----") && out.ends_with("// ") => (5, "{{-----}}"),
                ':' if self.ends_like_directive(out) => (1, "{{:}}"),
                '.' if out.ends_with("END") => (1, r"{{\.}}"),
                char::REPLACEMENT_CHARACTER => (first.len_utf8(), "{{.+}}"),
                _ if first.is_ascii_control() && first != '\t' => (1, "{{.}}"),
                _ => (first.len_utf8(), &text[..first.len_utf8()]),
            };
            out.push_str(spelling);
            text = &text[length..];
        }
    }

    /// Whether `[[name:` would be read as a directive.
    pub fn is_reserved(&self, name: &str) -> bool {
        self.prefixes.contains(&name) || LIT_KEYWORDS.iter().any(|word| name.ends_with(word))
    }

    fn ends_like_directive(&self, text: &str) -> bool {
        let word = text.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next();
        let word = word.unwrap_or_default();
        word.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(|c: char| c.is_uppercase())
            || text.ends_with("{LITERAL}")
            || self.prefixes.iter().any(|prefix| !prefix.is_empty() && word.starts_with(prefix))
    }

    /// The directives for a section, without comment markers.
    pub fn write(
        &self,
        prefix: &str,
        lines: &[Line],
        captures: &[Capture],
        names: &[String],
    ) -> Vec<String> {
        let mut directives = Vec::new();
        // Captures are numbered in order of first mention.
        let mut defined = 0;
        for line in lines {
            let mut out = self.directive(prefix, line.kind);
            let mut first_here = defined;
            for piece in &line.pieces {
                match *piece {
                    Piece::Text(ref text) => out += text,
                    Piece::Capture(index) if index == defined => {
                        out += &format!("[[{}:{}]]", names[index], captures[index].regex);
                        defined += 1;
                    }
                    Piece::Capture(index) => {
                        let groups = || defined - first_here + out.matches("{{").count();
                        if index >= first_here && groups() > MAX_BACK_REFERENCE {
                            let blanks = out.split_off(out.trim_end().len());
                            let rest = self.directive(prefix, Kind::Same) + LINE_START + &blanks;
                            directives.push(std::mem::replace(&mut out, rest));
                            first_here = defined;
                        }
                        out += &format!("[[{}]]", names[index]);
                    }
                }
            }
            directives.push(out);
        }
        directives
    }

    fn directive(&self, prefix: &str, kind: Kind) -> String {
        let suffix = kind.suffix().map_or_else(|| ":".to_owned(), |suffix| format!("-{suffix}:"));
        let width = if self.is_tight || kind == Kind::Empty { 0 } else { "-LABEL: ".len() };
        format!("{prefix}{suffix:width$}")
    }
}
