//! Computes a rule's nodes side by side: for the components of a match, or for a check's samples.

use super::rule::{Fact, MAX_NODES, MAX_OPERANDS, Node, NodeKind, Rule};
use crate::analysis::{FloatRange, IntRange};
use crate::num::{FloatFormat, FloatModes, Rounding, mask, sign_bit};
use crate::ops::{AluContext, AluOp};

/// What is known about the values that a pattern matched.
pub(super) trait Knowledge {
    fn int_range(&mut self, node: usize, lane: usize) -> IntRange;
    fn float_range(&mut self, node: usize, lane: usize) -> FloatRange;
}

/// A value for each node and lane, of which there are at most `LANES`.
pub(super) struct Values<const LANES: usize> {
    pub lanes: usize,
    pub modes: FloatModes,
    pub bits: [u8; MAX_NODES],
    pub columns: Vec<[u64; LANES]>,
    /// For each node, the lanes in which it is undefined.
    pub undefined: [u64; MAX_NODES],
}

impl<const LANES: usize> Values<LANES> {
    pub fn new(modes: FloatModes) -> Self {
        let columns = Vec::new();
        Self { lanes: LANES, modes, bits: [0; MAX_NODES], columns, undefined: [0; MAX_NODES] }
    }

    /// Makes room for a rule.
    #[inline]
    pub fn reserve(&mut self, rule: &Rule) {
        if self.columns.len() < rule.nodes.len() {
            self.columns.resize(rule.nodes.len().next_multiple_of(16), [0; LANES]);
        }
    }

    /// Works out the bit size of a node after the pattern, from those of the pattern.
    #[inline]
    pub fn infer_bits(&mut self, rule: &Rule, position: usize) {
        let Node { leader, widths, .. } = rule.nodes[position];
        let is_matched = usize::from(leader) < rule.pattern_len;
        self.bits[position] = if is_matched { self.bits[usize::from(leader)] } else { widths };
    }

    pub fn column(&self, node: usize) -> &[u64] {
        &self.columns[node][..self.lanes]
    }

    /// The lanes in which the node has a defined value that `accept` accepts.
    pub fn lanes_where(&self, node: usize, accept: impl Fn(u64) -> bool) -> u64 {
        let accepted = match self.column(node) {
            &[only] => accept(only).into(),
            all => all.iter().rev().fold(0, |set, &value| set << 1 | u64::from(accept(value))),
        };
        accepted & !self.undefined[node]
    }

    /// Computes a node whose operands have been computed. Variables are the caller's to set.
    pub fn compute(&mut self, position: usize, node: &Node, knowledge: &mut impl Knowledge) {
        self.undefined[position] = match node.kind {
            NodeKind::Variable => return,
            NodeKind::Same => {
                self.columns[position] = self.columns[node.operand(0)];
                self.undefined[node.operand(0)]
            }
            NodeKind::Literal(literal) => {
                self.columns[position] = [literal.to_bits(self.bits[position]); LANES];
                0
            }
            NodeKind::Fact(fact) => {
                for lane in 0..self.lanes {
                    self.columns[position][lane] =
                        self.fact(fact, node.operand(0), lane, knowledge);
                }
                0
            }
            NodeKind::Op(op) => self.compute_operation(position, op, node),
        };
    }

    /// Returns the lanes in which it is undefined.
    fn compute_operation(&mut self, position: usize, op: AluOp, node: &Node) -> u64 {
        let operand_bits = node.operands().map(|operand| self.bits[operand]);
        let bits = op.unsized_bits(operand_bits, self.bits[position]);
        let context = AluContext { bits, modes: self.modes, component: 0 };
        let (mut operands, mut result) = ([&[][..]; MAX_OPERANDS], [0; LANES]);
        operands.iter_mut().zip(node.operands()).for_each(|(to, from)| *to = self.column(from));
        let operands = &operands[..node.arity.into()];
        let undefined = op.evaluate_lanes(&context, operands, &mut result[..self.lanes]);
        self.columns[position] = result;
        undefined | self.inherited_undefined(op, node, bits)
    }

    /// An undefined operand spoils the result, unless another operand decides it.
    fn inherited_undefined(&self, op: AluOp, node: &Node, bits: u8) -> u64 {
        let spoiled = node.operands().fold(0, |set, operand| set | self.undefined[operand]);
        let is = |operand, wanted| self.lanes_where(node.operand(operand), |value| value == wanted);
        let is_defined = |operand| !self.undefined[node.operand(operand)];
        let decided = match op {
            _ if spoiled == 0 => 0,
            AluOp::Bcsel => is(0, 1) & is_defined(1) | is(0, 0) & is_defined(2),
            AluOp::Iand | AluOp::Imul => is(0, 0) | is(1, 0),
            AluOp::Ior => is(0, mask(bits)) | is(1, mask(bits)),
            _ => 0,
        };
        spoiled & !decided
    }

    fn fact(&self, fact: Fact, node: usize, lane: usize, known: &mut impl Knowledge) -> u64 {
        let bits = self.bits[node];
        let outward = |bound, rounding| FloatFormat::of(bits).encode(bound, rounding);
        match fact {
            Fact::Width => bits.into(),
            Fact::Min => known.int_range(node, lane).min,
            Fact::Max => known.int_range(node, lane).max,
            Fact::Ones => known.int_range(node, lane).ones,
            Fact::IsNonnegative => (known.int_range(node, lane).max < sign_bit(bits)).into(),
            Fact::Lower => outward(known.float_range(node, lane).lower, Rounding::Down),
            Fact::Upper => outward(known.float_range(node, lane).upper, Rounding::Up),
            Fact::IsNumber => known.float_range(node, lane).is_number.into(),
            Fact::IsWhole => known.float_range(node, lane).is_whole.into(),
        }
    }
}
