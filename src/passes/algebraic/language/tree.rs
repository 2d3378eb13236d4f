//! A rule file as it was written.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::diag::Span;
use crate::ops::AluOp;
use crate::passes::algebraic::rule::Literal;

pub type List<T> = SmallVec<[T; 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ExprId(u32);
entity_impl!(ExprId, "expr");

#[derive(Clone, Copy)]
pub struct Word<'t> {
    pub text: &'t str,
    pub span: Span,
}

pub enum Expr<'t> {
    Name(&'t str),
    /// `#name`.
    Constant(&'t str),
    Literal(Literal),
    Call(Word<'t>, List<ExprId>),
    Operator(AluOp, List<ExprId>),
    /// `name @ expr`.
    Bind(&'t str, ExprId),
    /// `expr:32`.
    Sized(ExprId, u64),
}

pub struct WrittenRule<'t> {
    pub span: Span,
    pub pattern: ExprId,
    pub replacement: ExprId,
    pub condition: Option<ExprId>,
    pub ignored: Vec<Word<'t>>,
}

pub enum Item<'t> {
    Rule(WrittenRule<'t>),
    /// A `for` block, whose body is the `len` items that follow.
    Block {
        names: Vec<Word<'t>>,
        rows: Vec<List<ExprId>>,
        len: usize,
    },
}

#[derive(Default)]
pub struct Tree<'t> {
    pub exprs: PrimaryMap<ExprId, (Expr<'t>, Span)>,
    pub items: Vec<Item<'t>>,
    open_blocks: Vec<usize>,
}

/// The grammar's actions.
impl<'t> Tree<'t> {
    pub fn add(&mut self, expr: Expr<'t>, span: Span) -> ExprId {
        self.exprs.push((expr, span))
    }

    pub fn operator(&mut self, op: AluOp, operands: &[ExprId], range: Range<usize>) -> ExprId {
        self.add(Expr::Operator(op, List::from_slice(operands)), range.into())
    }

    pub fn negation(&self, operand: ExprId) -> Expr<'t> {
        match self.exprs[operand].0 {
            Expr::Literal(literal) => Expr::Literal(literal.negated()),
            _ => Expr::Operator(AluOp::Ineg, List::from_elem(operand, 1)),
        }
    }

    pub fn rule(
        &mut self,
        span: Span,
        pattern: ExprId,
        replacement: ExprId,
        condition: Option<ExprId>,
        ignored: Option<Vec<Word<'t>>>,
    ) {
        let ignored = ignored.unwrap_or_default();
        self.items.push(Item::Rule(WrittenRule { span, pattern, replacement, condition, ignored }));
    }

    pub fn open_block(&mut self, names: Vec<Word<'t>>, rows: Vec<List<ExprId>>) {
        self.open_blocks.push(self.items.len());
        self.items.push(Item::Block { names, rows, len: 0 });
    }

    pub fn close_block(&mut self) {
        let start = self.open_blocks.pop().expect("the grammar matches braces");
        if let [Item::Block { len, .. }, body @ ..] = &mut self.items[start..] {
            *len = body.len();
        }
    }
}
