//! Rules from one or more files, indexed by their root and by what its operands are.

use std::sync::LazyLock;

use super::language;
use super::rule::{MAX_OPERANDS, Node, NodeKind, Rule};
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

/// What defines an operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Head {
    Constant,
    Op(AluOp),
    Other,
}

/// For each operand, a set of a group's rules.
type Masks = [u64; MAX_OPERANDS];

/// Up to 64 rules with one root. A few bit operations rule most of them out.
#[derive(Default)]
struct Group {
    rules: Vec<usize>,
    /// The rules that accept any operand.
    any: Masks,
    /// The rules that need an operand with this head, sorted.
    by_head: Vec<(Head, Masks)>,
}

impl Group {
    fn add(&mut self, number: usize, pattern: &[Node]) {
        let bit = 1 << self.rules.len();
        self.rules.push(number);
        for (position, operand) in pattern[0].operands().enumerate() {
            let head = match pattern[operand].kind {
                NodeKind::Op(op) => Head::Op(op),
                _ if pattern[operand].is_constant => Head::Constant,
                _ => {
                    self.any[position] |= bit;
                    continue;
                }
            };
            let at = self.find(head).unwrap_or_else(|at| {
                self.by_head.insert(at, (head, Masks::default()));
                at
            });
            self.by_head[at].1[position] |= bit;
        }
    }

    fn find(&self, head: Head) -> Result<usize, usize> {
        self.by_head.binary_search_by_key(&head, |&(each, _)| each)
    }

    fn candidates(&self, heads: &[Head], is_commutative: bool) -> u64 {
        let mut accepting = [self.any; MAX_OPERANDS];
        for (masks, &head) in accepting.iter_mut().zip(heads) {
            if let Ok(at) = self.find(head) {
                *masks = std::array::from_fn(|each| masks[each] | self.by_head[at].1[each]);
            }
        }
        let from = |first| (first..heads.len()).fold(!0, |set, each| set & accepting[each][each]);
        let swapped = if is_commutative { accepting[0][1] & accepting[1][0] & from(2) } else { 0 };
        from(0) | swapped
    }
}

/// Rules in the order in which they are tried.
pub struct RuleSet {
    files: Vec<Source>,
    rules: Vec<Rule>,
    /// By the root's operation.
    groups: Vec<Vec<Group>>,
}

impl RuleSet {
    pub fn builtin() -> &'static Self {
        static BUILTIN: LazyLock<RuleSet> = LazyLock::new(|| {
            let files = BUILTIN_FILES.iter().map(|&(name, text)| Source::new(name, text));
            RuleSet::from_files(files.collect()).expect("the built-in rules are well formed")
        });
        &BUILTIN
    }

    pub fn parse(source: &Source) -> Result<Self, Vec<Diagnostic>> {
        Self::from_files(vec![source.clone()])
    }

    fn from_files(files: Vec<Source>) -> Result<Self, Vec<Diagnostic>> {
        let mut rules = Vec::new();
        for (number, file) in files.iter().enumerate() {
            language::read(&file.text, number, &mut rules)?;
        }
        let mut groups: Vec<Vec<Group>> = AluOp::ALL.iter().map(|_| Vec::new()).collect();
        for (number, rule) in rules.iter().enumerate() {
            let root = rule.nodes[0].instruction().expect("a pattern is an operation");
            let groups = &mut groups[root as usize];
            match groups.last_mut().filter(|group| group.rules.len() < u64::BITS as usize) {
                Some(group) => group,
                None => groups.push_mut(Group::default()),
            }
            .add(number, rule.pattern());
        }
        Ok(Self { files, rules, groups })
    }

    pub(super) fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub(super) fn has_rules_for(&self, op: AluOp) -> bool {
        !self.groups[op as usize].is_empty()
    }

    /// The rules that may match `op` of operands with these heads.
    pub(super) fn candidates(&self, op: AluOp, heads: &[Head]) -> impl Iterator<Item = &Rule> {
        self.groups[op as usize].iter().flat_map(move |group| {
            let mut set = group.candidates(heads, op.info().commutative);
            std::iter::from_fn(move || {
                let number = group.rules.get(set.trailing_zeros() as usize)?;
                set &= set - 1;
                Some(&self.rules[*number])
            })
        })
    }

    /// The rule on one line, and where it is.
    pub(super) fn describe(&self, rule: &Rule) -> String {
        let file = &self.files[rule.file];
        let lines = file.text[rule.span.range()].lines();
        let code = lines.map(|line| line.split_once("//").map_or(line, |(code, _)| code));
        let words: Vec<&str> = code.flat_map(str::split_whitespace).collect();
        let line = file.line_number(rule.span.range().start);
        format!("`{}` ({}:{line})", words.join(" "), file.name)
    }
}
