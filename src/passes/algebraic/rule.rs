//! A rule, ready to be matched or checked.

use std::ops::Range;

use smallvec::SmallVec;

use crate::diag::Span;
use crate::num::{float_from_f64, mask, truncate};
use crate::ops::named::named_enum;
use crate::ops::{AluFlags, AluOp, BaseType};

/// The most nodes in a rule, so that a set of them fits a `u64`.
pub const MAX_NODES: usize = 64;
/// The most operands of an operation that works component by component.
pub const MAX_OPERANDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Int(i128),
    Float(f64),
    Bool(bool),
}

impl Literal {
    pub fn negated(self) -> Self {
        match self {
            Self::Int(value) => Self::Int(-value),
            Self::Float(value) => Self::Float(-value),
            Self::Bool(_) => self,
        }
    }

    pub fn to_bits(self, bits: u8) -> u64 {
        match self {
            Self::Int(value) => truncate(value as u64, bits),
            Self::Float(value) => float_from_f64(value, bits),
            Self::Bool(value) => value.into(),
        }
    }
}

named_enum! {
    /// What a rule may ask about a value that need not be a constant.
    pub enum Fact {
        Width = "width",
        Min = "min",
        Max = "max",
        Ones = "ones",
        IsNonnegative = "is_nonnegative",
        Lower = "lower",
        Upper = "upper",
        IsNumber = "is_number",
        IsWhole = "is_whole",
    }
}

impl Fact {
    pub fn is_about_floats(self) -> bool {
        matches!(self, Self::Lower | Self::Upper | Self::IsNumber | Self::IsWhole)
    }
}

bitflags::bitflags! {
    /// The parts of float arithmetic that a rule gets wrong, or that an instruction needs right.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Aspects: u8 {
        const ROUNDING = 1 << 0;
        const SIGNED_ZERO = 1 << 1;
        const INF = 1 << 2;
        const NAN = 1 << 3;
        const FLUSH = 1 << 4;
    }
}

impl Aspects {
    /// Each with its word after `ignoring`, and what an instruction that needs it does.
    pub const WORDS: [(Self, &str, &str); 5] = [
        (Self::ROUNDING, "rounding", "needs its rounding kept"),
        (Self::SIGNED_ZERO, "sz", "preserves signed zeros"),
        (Self::INF, "inf", "preserves infinities"),
        (Self::NAN, "nan", "preserves NaNs"),
        (Self::FLUSH, "flush", "flushes denormals"),
    ];

    pub fn needed_by(flags: AluFlags) -> Self {
        let mut needed = Self::empty();
        needed.set(Self::ROUNDING, flags.is_exact());
        needed.set(Self::SIGNED_ZERO, flags.contains(AluFlags::PRESERVE_SIGNED_ZERO));
        needed.set(Self::INF, flags.contains(AluFlags::PRESERVE_INF));
        needed.set(Self::NAN, flags.contains(AluFlags::PRESERVE_NAN));
        needed
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeKind {
    /// The first mention of a variable.
    Variable,
    /// A later mention, in the pattern, of the node that is its operand.
    Same,
    Literal(Literal),
    Op(AluOp),
    Fact(Fact),
}

impl NodeKind {
    pub fn arity(self) -> u8 {
        match self {
            Self::Op(op) => op.info().inputs.len() as u8,
            Self::Same | Self::Fact(_) => 1,
            Self::Variable | Self::Literal(_) => 0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: NodeKind,
    /// Positions in the rule.
    pub operands: [u8; MAX_OPERANDS],
    /// How many of them it has.
    pub arity: u8,
    /// Whether its value is known once the pattern has matched.
    pub is_constant: bool,
    /// The bit sizes that it may have, or-ed together. Just one if `leader` is not in the pattern.
    pub widths: u8,
    /// The first node that always has the same bit size.
    pub leader: u8,
    pub span: Span,
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.operands[..self.arity.into()].iter().map(|&operand| usize::from(operand))
    }

    pub fn operand(&self, position: usize) -> usize {
        self.operands[position].into()
    }

    /// Its operation, if that is or becomes an instruction.
    pub fn instruction(&self) -> Option<AluOp> {
        if let (NodeKind::Op(op), false) = (self.kind, self.is_constant) { Some(op) } else { None }
    }
}

/// A condition or the replacement. Operands come before their users, or are in the pattern.
#[derive(Clone, Debug)]
pub struct Part {
    pub nodes: Range<usize>,
    pub result: usize,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// The pattern from its root down, then the conditions, then the replacement.
    pub nodes: Vec<Node>,
    pub pattern_len: usize,
    /// A bit for each node that [is constant](Node::is_constant).
    pub constants: u64,
    pub conditions: SmallVec<[Part; 1]>,
    pub replacement: Part,
    pub ignores: Aspects,
    /// The position of its file in the set.
    pub file: usize,
    pub span: Span,
}

impl Rule {
    pub fn pattern(&self) -> &[Node] {
        &self.nodes[..self.pattern_len]
    }

    pub fn root(&self) -> AluOp {
        self.nodes[0].instruction().expect("a pattern is an operation")
    }

    /// The positions of the constant nodes among these.
    pub fn constants_in(&self, nodes: Range<usize>) -> impl Iterator<Item = usize> {
        let mut set = self.constants & mask(nodes.end as u8) & !mask(nodes.start as u8);
        std::iter::from_fn(move || {
            let first = (set != 0).then_some(set.trailing_zeros() as usize)?;
            set &= set - 1;
            Some(first)
        })
    }

    /// The operations that it builds.
    pub fn built(&self) -> impl Iterator<Item = AluOp> + '_ {
        self.nodes[self.replacement.nodes.clone()].iter().filter_map(Node::instruction)
    }

    /// Whether it is meant to make code longer.
    pub fn is_lowering(&self) -> bool {
        self.built().count() > self.pattern().iter().filter_map(Node::instruction).count()
    }
}

pub fn handles_floats(op: AluOp) -> bool {
    let info = op.info();
    info.output.base == BaseType::Float
        || info.inputs.iter().any(|input| input.ty.base == BaseType::Float)
}

/// Whether each component of the result comes from the same component of the operands.
pub fn is_componentwise(op: AluOp) -> bool {
    let info = op.info();
    info.output_size == 0 && info.inputs.iter().all(|input| input.size == 0) && !op.is_derivative()
}
