//! Picks the rules that are worth trying, by what an instruction's operands are.

use super::rule::{MAX_OPERANDS, Node, NodeKind};
use crate::ops::AluOp;

/// A section of a rule set, and a position in it.
pub(super) type RuleId = (usize, usize);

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
pub(super) struct Group {
    rules: Vec<RuleId>,
    /// The rules that accept any operand.
    any: Masks,
    /// The rules that need an operand with this head, sorted.
    by_head: Vec<(Head, Masks)>,
}

impl Group {
    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    pub fn is_full(&self) -> bool {
        self.rules.len() == u64::BITS as usize
    }

    pub fn add(&mut self, id: RuleId, pattern: &[Node]) {
        let bit = 1 << self.rules.len();
        self.rules.push(id);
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

    /// The rules that may match operands with these heads, in order.
    pub fn candidates(&self, heads: &[Head], is_commutative: bool) -> impl Iterator<Item = RuleId> {
        let mut accepting = [self.any; MAX_OPERANDS];
        for (masks, &head) in accepting.iter_mut().zip(heads) {
            if let Ok(at) = self.find(head) {
                *masks = std::array::from_fn(|each| masks[each] | self.by_head[at].1[each]);
            }
        }
        let from = |first| (first..heads.len()).fold(!0, |set, each| set & accepting[each][each]);
        let swapped = if is_commutative { accepting[0][1] & accepting[1][0] & from(2) } else { 0 };
        let mut set = from(0) | swapped;
        std::iter::from_fn(move || {
            let id = self.rules.get(set.trailing_zeros() as usize)?;
            set &= set - 1;
            Some(*id)
        })
    }
}
