//! Picks the rules that are worth trying, by what an instruction's operands are.

use super::rule::{Literal, MAX_OPERANDS, Node, NodeKind};
use crate::ir::{Function, InstKind, Src};
use crate::ops::AluOp;

/// A section of a rule set, and a position in it.
pub(super) type RuleId = (usize, usize);

/// What defines an operand: an operation, a kind of constant, or something else.
#[derive(Clone, Copy)]
pub(super) struct Head(u16);

impl Head {
    const ZERO: Self = Self(AluOp::ALL.len() as u16);
    const ONE: Self = Self(Self::ZERO.0 + 1);
    const OTHER_CONSTANT: Self = Self(Self::ZERO.0 + 2);
    pub const OTHER: Self = Self(Self::ZERO.0 + 3);
    const COUNT: usize = Self::OTHER.0 as usize + 1;

    #[inline]
    pub fn of(func: &Function, operand: Src) -> Self {
        match func.kind(operand.value) {
            InstKind::Alu(alu) => Self(alu.op as u16),
            InstKind::Const => match func.const_scalar(operand) {
                Some(0) => Self::ZERO,
                Some(1) => Self::ONE,
                _ => Self::OTHER_CONSTANT,
            },
            _ => Self::OTHER,
        }
    }
}

/// For each operand, a set of a group's rules.
type Masks = [u64; MAX_OPERANDS];

/// A rule that may match, and with which orders of the first two operands.
pub(super) struct Candidate {
    pub id: RuleId,
    pub is_straight: bool,
    pub is_swapped: bool,
}

/// Up to 64 rules with one root. A few bit operations rule most of them out.
pub(super) struct Group {
    rules: Vec<RuleId>,
    /// The rules that accept any operand.
    any: Masks,
    /// The rules that need an operand with some head. The first entry is empty.
    needing: Vec<Masks>,
    /// Each head's position in `needing`.
    entries: [u16; Head::COUNT],
}

impl Default for Group {
    fn default() -> Self {
        let none = Masks::default();
        Self { rules: Vec::new(), any: none, needing: vec![none], entries: [0; Head::COUNT] }
    }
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
            let heads: &[Head] = match pattern[operand].kind {
                NodeKind::Op(op) => &[Head(op as u16)],
                NodeKind::Literal(Literal::Int(0) | Literal::Bool(false)) => &[Head::ZERO],
                NodeKind::Literal(Literal::Int(1) | Literal::Bool(true)) => &[Head::ONE],
                _ if pattern[operand].is_constant => &[Head::ZERO, Head::ONE, Head::OTHER_CONSTANT],
                _ => {
                    self.any[position] |= bit;
                    continue;
                }
            };
            heads.iter().for_each(|&head| self.needing_mut(head)[position] |= bit);
        }
    }

    fn needing_mut(&mut self, head: Head) -> &mut Masks {
        let entry = &mut self.entries[usize::from(head.0)];
        if *entry == 0 {
            *entry = self.needing.len() as u16;
            self.needing.push(Masks::default());
        }
        &mut self.needing[usize::from(*entry)]
    }

    /// The rules that accept this head as operand `position`.
    fn accepting(&self, head: Head, position: usize) -> u64 {
        self.any[position] | self.needing[usize::from(self.entries[usize::from(head.0)])][position]
    }

    /// The rules that may match operands with these heads, in order.
    #[inline]
    pub fn candidates(
        &self,
        heads: &[Head],
        is_commutative: bool,
    ) -> impl Iterator<Item = Candidate> {
        let from = |first| {
            (first..heads.len()).fold(!0, |set, each| set & self.accepting(heads[each], each))
        };
        let (straight, swapped) = match *heads {
            [a, b, ..] if is_commutative => {
                (from(0), self.accepting(a, 1) & self.accepting(b, 0) & from(2))
            }
            _ => (from(0), 0),
        };
        let mut set = straight | swapped;
        std::iter::from_fn(move || {
            let id = *self.rules.get(set.trailing_zeros() as usize)?;
            let bit = set & set.wrapping_neg();
            set ^= bit;
            Some(Candidate { id, is_straight: straight & bit != 0, is_swapped: swapped & bit != 0 })
        })
    }
}
