//! Rules from one or more files, by their root.
//!
//! A small shader needs few of the built-in rules, so those are read when their root is first met.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use super::index::{Candidate, Group, Head};
use super::language;
use super::rule::Rule;
use crate::diag::{Diagnostic, Source};
use crate::ops::AluOp;

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("rules/", $name)))),*] };
}

/// The name and text of each built-in file.
pub const BUILTIN_FILES: &[(&str, &str)] = files![
    "integers.rules",
    "bits.rules",
    "comparisons.rules",
    "selections.rules",
    "floats.rules",
    "conversions.rules"
];

/// A part of a file that is read as a whole.
struct Section {
    file: usize,
    range: Range<usize>,
    rules: OnceLock<Vec<Rule>>,
}

/// Rules in the order in which they are tried.
pub struct RuleSet {
    /// The name and text of each.
    files: Vec<(Cow<'static, str>, Cow<'static, str>)>,
    sections: Vec<Section>,
    /// Each section with every operation that may be the root of a rule in it.
    roots: Vec<(AluOp, usize)>,
    /// By the root's operation.
    groups: Vec<OnceLock<Box<[Group]>>>,
}

impl RuleSet {
    fn new(files: Vec<(Cow<'static, str>, Cow<'static, str>)>) -> Self {
        let groups = AluOp::ALL.iter().map(|_| OnceLock::new()).collect();
        Self { files, sections: Vec::new(), roots: Vec::new(), groups }
    }

    pub fn builtin() -> &'static Self {
        static BUILTIN: LazyLock<RuleSet> = LazyLock::new(|| {
            let files = BUILTIN_FILES.iter().map(|&(name, text)| (name.into(), text.into()));
            let mut set = RuleSet::new(files.collect());
            BUILTIN_FILES.iter().enumerate().for_each(|(file, (_, text))| set.outline(file, text));
            set
        });
        &BUILTIN
    }

    /// Finds the sections of a built-in file by its layout. Each rule starts a line, and only the
    /// first line of a rule or block at the top level starts with a letter.
    fn outline(&mut self, file: usize, text: &str) {
        let is_gap = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        let first_section = self.sections.len();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
            if text.as_bytes()[start].is_ascii_alphabetic() {
                if let Some(previous) = self.sections[first_section..].last_mut() {
                    previous.range.end = start;
                }
                let range = start..text.len();
                self.sections.push(Section { file, range, rules: OnceLock::new() });
            }
            let line = text[start..end].trim_ascii_start();
            let lists_choices = line.starts_with("for ") || line.starts_with('(');
            let words = line.split(is_gap).take(if lists_choices { usize::MAX } else { 1 });
            let ops = words.filter(|word| !word.is_empty()).filter_map(AluOp::from_name);
            self.roots.extend(ops.map(|op| (op, self.sections.len() - 1)));
            start = end + 1;
        }
    }

    pub fn parse(source: &Source) -> Result<Self, Vec<Diagnostic>> {
        let range = 0..source.text.len();
        let rules = language::read(&source.text, range.clone(), 0)?;
        let mut set = Self::new(vec![(source.name.clone().into(), source.text.clone().into())]);
        set.roots.extend(rules.iter().map(|rule| (rule.root(), 0)));
        set.sections.push(Section { file: 0, range, rules: rules.into() });
        Ok(set)
    }

    #[inline]
    fn section(&self, number: usize) -> &[Rule] {
        let Section { file, range, rules } = &self.sections[number];
        rules.get_or_init(|| {
            let read = language::read(&self.files[*file].1, range.clone(), *file);
            read.expect("the built-in rules are well formed")
        })
    }

    fn groups(&self, op: AluOp) -> &[Group] {
        self.groups[op as usize].get_or_init(|| {
            let mut sections: Vec<usize> =
                self.roots.iter().filter(|root| root.0 == op).map(|root| root.1).collect();
            sections.dedup();
            let mut groups: Vec<Group> = Vec::new();
            for section in sections {
                let rules = self.section(section).iter().enumerate();
                for (position, rule) in rules.filter(|(_, rule)| rule.root() == op) {
                    match groups.last_mut().filter(|group| !group.is_full()) {
                        Some(group) => group,
                        None => groups.push_mut(Group::default()),
                    }
                    .add((section, position), rule.pattern());
                }
            }
            groups.into()
        })
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Rule> {
        (0..self.sections.len()).flat_map(|section| self.section(section))
    }

    /// How many rules have `op` as their root, with each turn of a `for` block counted.
    pub fn rules_for(&self, op: AluOp) -> usize {
        self.groups(op).iter().map(Group::rule_count).sum()
    }

    /// The first rule that `accept` accepts, of those that may match operands with these heads.
    pub(super) fn find<'s>(
        &'s self,
        op: AluOp,
        heads: &[Head],
        mut accept: impl FnMut(&'s Rule, Candidate) -> bool,
    ) -> Option<&'s Rule> {
        for group in self.groups(op) {
            for candidate in group.candidates(heads, op.info().commutative) {
                let rule = &self.section(candidate.id.0)[candidate.id.1];
                if accept(rule, candidate) {
                    return Some(rule);
                }
            }
        }
        None
    }

    /// The rule on one line, and where it is.
    pub(super) fn describe(&self, rule: &Rule) -> String {
        let (name, text) = &self.files[rule.file];
        let lines = text[rule.span.range()].lines();
        let code = lines.map(|line| line.split_once("//").map_or(line, |(code, _)| code));
        let words: Vec<&str> = code.flat_map(str::split_whitespace).collect();
        let line = text[..rule.span.range().start].matches('\n').count() + 1;
        format!("`{}` ({name}:{line})", words.join(" "))
    }
}
