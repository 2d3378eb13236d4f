//! Finds lines that were meant as directives and that FileCheck passes over in silence.
//!
//! Only a word that opens a comment is suspected, so prose can mention directives freely.

use rustc_hash::FxHashSet;

use super::directive::{SUFFIXES, is_word_byte, lines};
use super::error::Mistake;
use super::text::{is_blank, lossy, skip_blanks, take_while};
use crate::diag::{Diagnostic, Source, Span, nearest};

/// Words in capitals that open a comment with a colon and are no prefixes.
const TAGS: &str = "RUN COM DEFINE REDEFINE REQUIRES UNSUPPORTED XFAIL ALLOW_RETRIES NOTE NOTES \
    NB TODO FIXME XXX BUG HACK WARNING IMPORTANT SAFETY SEE";

/// Words after which a directive's name is the subject of a sentence.
const PROSE: &str = "line lines directive directives prefix prefixes pattern patterns is are and \
    or that the can cannot must does would will has have above below here \
    never always only also alone needs means matches works fails should may";

/// The first word of a comment.
#[derive(Clone, Copy)]
struct Opening<'a> {
    word: &'a str,
    rest: &'a [u8],
    /// Whether a comment marker comes before the word.
    marked: bool,
}

/// The words that open `line` and the comment at its end.
fn openings(line: &[u8]) -> impl Iterator<Item = Opening<'_>> {
    let comment = memchr::memchr3_iter(b'/', b';', b'#', line).find(|&at| {
        at > 0 && is_blank(&line[at - 1]) && line[..at].iter().any(u8::is_ascii_alphanumeric)
    });
    [Some(0), comment].into_iter().flatten().filter_map(move |start| {
        let mut rest = &line[start..];
        let leader = take_while(&mut rest, |byte| b" \t/;#*-!<%@\xef\xbb\xbf".contains(byte));
        let word = str::from_utf8(take_while(&mut rest, is_word_byte)).ok()?;
        let marked = leader.iter().any(u8::is_ascii_punctuation);
        (!word.is_empty()).then_some(Opening { word, rest, marked })
    })
}

impl Opening<'_> {
    /// What follows the colon, with any modifiers skipped.
    fn pattern(&self) -> Option<&[u8]> {
        let mut rest = self.rest;
        if rest.starts_with(b"{") && !rest.starts_with(b"{{") {
            take_while(&mut rest, |&byte| byte != b':');
        }
        rest.strip_prefix(b":")
    }
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether `text` is at least four words, mostly plain ones, with no pattern syntax.
fn is_sentence(text: &[u8]) -> bool {
    let text = lossy(text);
    let is_plain = |word: &&str| {
        let word = word.trim_matches(|c| ".,;:!?()\"".contains(c));
        let is_quoted = word.starts_with('`') || word.ends_with('`');
        is_quoted
            || (!word.is_empty() && word.chars().all(|c| c.is_alphabetic() || "'-".contains(c)))
    };
    let words: Vec<&str> = text.split_whitespace().collect();
    let plain = words.iter().copied().filter(is_plain).count();
    plain >= 4 && plain * 3 >= words.len() * 2 && !text.contains("[[") && !text.contains("{{")
}

/// A word without a well-spelt suffix, and that suffix with its hyphen.
fn split_suffix(word: &str) -> (&str, &str) {
    let digits = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let counted = digits.strip_suffix("-COUNT-").filter(|_| digits.len() < word.len());
    let named = || SUFFIXES.iter().find_map(|(name, _)| word.strip_suffix(name)?.strip_suffix('-'));
    word.split_at(counted.or_else(named).map_or(word.len(), str::len))
}

/// The prefixes that `--check-prefix` and its like name anywhere in `text`.
pub fn named_prefixes(text: &[u8]) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(text, b"-prefix").flat_map(|at| {
        let mut rest = &text[at..];
        take_while(&mut rest, is_word_byte);
        take_while(&mut rest, |byte| b"= \t'\"".contains(byte));
        let list = take_while(&mut rest, |byte| is_word_byte(byte) || *byte == b',');
        str::from_utf8(list).unwrap_or_default().split(',')
    })
}

/// Collects likely misspellings of the directives of some prefixes.
pub(super) struct TypoFinder<'a, 'p> {
    file: &'a [u8],
    prefixes: &'p [&'p str],
    suspects: Vec<(Opening<'a>, Mistake<'a>)>,
    has_marked_directive: bool,
    has_bare_directive: bool,
}

impl<'a, 'p> TypoFinder<'a, 'p> {
    pub fn new(file: &'a [u8], prefixes: &'p [&'p str]) -> Self {
        Self {
            file,
            prefixes,
            suspects: Vec::new(),
            has_marked_directive: false,
            has_bare_directive: false,
        }
    }

    /// Learns from a real directive whether this file puts them in comments.
    pub fn note_directive(&mut self, leader: &[u8]) {
        let is_bare = leader.iter().all(is_blank);
        self.has_bare_directive |= is_bare;
        self.has_marked_directive |= !is_bare;
    }

    /// Looks at a line that holds no directive.
    pub fn inspect(&mut self, line: &'a [u8]) {
        for opening in openings(line) {
            let mistake = self.prefixes.iter().find_map(|prefix| diagnose(opening, prefix));
            self.suspects.extend(mistake.map(|mistake| (opening, *mistake)));
        }
    }

    pub fn into_typos(self) -> impl Iterator<Item = Mistake<'a>> {
        let mut others = FxHashSet::default();
        if !self.suspects.is_empty() {
            others.extend(named_prefixes(self.file).filter(|name| !self.prefixes.contains(name)));
        }
        let bare_lines_count = self.has_bare_directive || !self.has_marked_directive;
        self.suspects.into_iter().filter_map(move |(opening, mistake)| {
            let is_other =
                others.contains(opening.word) || others.contains(split_suffix(opening.word).0);
            (!is_other && (opening.marked || bare_lines_count)).then_some(mistake)
        })
    }
}

fn diagnose<'a>(opening: Opening<'a>, prefix: &str) -> Option<Box<Mistake<'a>>> {
    let word = opening.word;
    let mistake = |problem: &str, fix: &str| {
        let help = format!("write `{fix}:`, or put `COM:` first if this is no directive");
        Some(Mistake::new(word.as_bytes(), format!("`{word}` {problem}")).help(help))
    };
    let (stem, suffix) = split_suffix(word);
    if stem == prefix {
        let mut rest = opening.rest;
        if rest.starts_with(b"{") && !rest.starts_with(b"{{") {
            return mistake("has a malformed modifier", &format!("{word}{{LITERAL}}"));
        }
        skip_blanks(&mut rest);
        let next = lossy(take_while(&mut { rest }, u8::is_ascii_alphabetic));
        if suffix.is_empty() && SUFFIXES.iter().any(|(name, _)| *name == next) {
            return mistake("is parted from its suffix", &format!("{word}-{next}"));
        }
        let is_distinctive = prefix == "CHECK" || !suffix.is_empty();
        return lacks_colon(rest, is_distinctive)
            .then(|| mistake("needs a colon right after it", word))?;
    }
    let pattern = opening.pattern()?;
    if is_misspelt_prefix(stem, prefix, !suffix.is_empty())
        && (!suffix.is_empty() || !is_sentence(pattern))
    {
        return mistake("looks like a misspelt prefix", &format!("{prefix}{suffix}"));
    }
    let (head, tail) = word.split_at_checked(prefix.len())?;
    let meant = head.eq_ignore_ascii_case(prefix).then(|| meant_suffix(tail))??;
    mistake("is not a directive", &format!("{prefix}-{meant}"))
}

/// Whether `rest`, which follows a directive's name, is a pattern and not prose.
fn lacks_colon(rest: &[u8], is_distinctive: bool) -> bool {
    if matches!(rest, [b':' | b';', ..]) {
        return true;
    }
    let next = lossy(rest.split(is_blank).next().unwrap_or_default());
    let is_lone_word = rest.trim_ascii_end().iter().all(u8::is_ascii_alphabetic);
    let is_prose = matches!(rest, [b'.' | b',' | b'\'' | b'`' | b')' | b'/', ..])
        || (is_listed(PROSE, next.trim_end_matches(['.', ',', ':'])) && !is_lone_word)
        || is_sentence(rest);
    !is_prose && (is_distinctive || rest.iter().any(|byte| b"%=@[{_".contains(byte)))
}

fn is_misspelt_prefix(stem: &str, prefix: &str, has_suffix: bool) -> bool {
    if stem.eq_ignore_ascii_case(prefix) {
        // `Check:` and `shared:` are ordinary words.
        return has_suffix || (prefix == "CHECK" && stem != "Check");
    }
    // Prefixes that differ in a number, and short ones, come in families.
    let digits = |word: &'_ str| word.bytes().filter(u8::is_ascii_digit).collect::<Vec<u8>>();
    let last_part = prefix.rsplit(['-', '_']).next().unwrap_or(prefix);
    let is_switched_off = stem.strip_prefix('X') == Some(prefix);
    last_part.len() >= 5
        && stem.len().abs_diff(prefix.len()) <= 1
        && !is_switched_off
        && digits(stem) == digits(prefix)
        && strsim::osa_distance(stem, prefix) == 1
}

/// The suffix that `tail`, which follows a prefix, is a misspelling of.
fn meant_suffix(tail: &str) -> Option<String> {
    let tail = tail.trim_start_matches(['-', '_']).to_ascii_uppercase();
    let names = SUFFIXES.map(|(name, _)| name);
    let letters = tail.trim_end_matches(|c: char| c.is_ascii_digit());
    let (first, more) = letters.split_once(['-', '_']).unwrap_or((letters, ""));
    if more.is_empty() && nearest(first, ["COUNT"]).is_some() {
        let count = &tail[letters.len()..];
        return Some(format!("COUNT-{}", if count.is_empty() { "2" } else { count }));
    }
    let combined = names.contains(&first) && (names.contains(&more) || more.starts_with("COUNT"));
    let meant = if combined { Some(first) } else { nearest(&tail, names) };
    meant.or((tail == "LABLE").then_some("LABEL")).map(str::to_owned)
}

/// Reports the first directive of each prefix that is not among the `active` ones.
pub fn orphan_directives(file: &Source, active: &[&str]) -> Vec<Diagnostic> {
    let mut seen: FxHashSet<&str> = active.iter().copied().collect();
    let mut orphans = Vec::new();
    // What follows a directive is its pattern, even where it looks like another.
    let is_other = |opening: &Opening| {
        let prefix = split_suffix(opening.word).0;
        opening.pattern().is_none() || !(active.contains(&prefix) || is_listed(TAGS, prefix))
    };
    let suspects = |(_, line)| openings(line).take_while(is_other);
    for opening in lines(file.text.as_bytes()).flat_map(suspects) {
        let Some(pattern) = opening.pattern() else { continue };
        let (prefix, suffix) = split_suffix(opening.word);
        let is_capitals = prefix.starts_with(|c: char| c.is_ascii_uppercase())
            && !prefix.contains(|c: char| c.is_ascii_lowercase());
        let is_likely = opening.marked && !active.is_empty() && !pattern.is_empty();
        let is_directive = is_capitals
            && (prefix.starts_with("CHECK")
                || !suffix.is_empty()
                || (is_likely && !is_sentence(pattern)));
        if is_directive && !seen.contains(opening.word) && seen.insert(prefix) {
            let start = opening.word.as_ptr().addr() - file.text.as_ptr().addr();
            let orphan = Diagnostic::error(format!("no RUN line turns on the prefix `{prefix}`"))
                .label(Span::new(start, start + opening.word.len()), "this is never checked")
                .suggest(prefix, active.iter().copied())
                .help(format!("give FileCheck `--check-prefix={prefix}`, or put `COM:` first"));
            orphans.push(orphan);
        }
    }
    orphans
}
