//! Works out the bit sizes at which a rule makes sense.
//!
//! Nodes that must have one size form a class, led by its first node. Both sides constrain the
//! classes, so `u2u32(u2u64(a)) => a` only matches a 32-bit `a`.

use crate::diag::{Diagnostic, Span};
use crate::num::{int_min, mask};
use crate::ops::{AluOp, AluType, BaseType};
use crate::passes::algebraic::rule::{Fact, Literal, Node, NodeKind, Rule};

pub(super) const ANY_WIDTH: u8 = 1 | INTEGERS;
const INTEGERS: u8 = 8 | FLOATS;
const FLOATS: u8 = 16 | 32 | 64;
const BOOLEANS: u8 = 1 | 8 | 16 | 32;

pub(super) fn infer(rule: &mut Rule) -> Result<(), Diagnostic> {
    let mut classes = Classes(&mut rule.nodes);
    (0..classes.0.len()).try_for_each(|position| classes.constrain(position))?;
    for condition in &rule.conditions {
        classes
            .restrict(condition.result, 1)
            .map_err(|error| error.note("a condition is a boolean, such as `c != 0`"))?;
    }
    classes
        .join(0, rule.replacement.result, rule.span)
        .map_err(|error| error.note("the replacement must have the bit size of the pattern"))?;
    for position in 0..classes.0.len() {
        let leader = classes.leader(position);
        let mut widths = classes.0[leader].widths;
        if leader >= rule.pattern_len {
            widths = if widths & 32 != 0 { 32 } else { 1 << widths.ilog2() };
        }
        (classes.0[position].leader, classes.0[position].widths) = (leader as u8, widths);
    }
    Ok(())
}

fn widths_of_type(op: AluOp, ty: AluType) -> u8 {
    use AluOp::{Bcsel, Iand, Ieq, Ine, Inot, Ior, Ixor, Mov};
    match ty.base {
        _ if ty.is_sized() => ty.bits,
        BaseType::Float => FLOATS,
        BaseType::Bool => BOOLEANS,
        // Shaders do logic on booleans, but no arithmetic.
        _ if matches!(op, Mov | Bcsel | Inot | Iand | Ior | Ixor | Ieq | Ine) => ANY_WIDTH,
        _ => INTEGERS,
    }
}

fn widths_of_literal(literal: Literal) -> u8 {
    match literal {
        Literal::Bool(_) => 1,
        Literal::Float(_) => FLOATS,
        Literal::Int(value) => {
            let fits = |&&bits: &&u8| (int_min(bits).into()..=mask(bits).into()).contains(&value);
            BaseType::Int.widths().iter().filter(fits).sum()
        }
    }
}

fn describe(widths: u8) -> String {
    let each = BaseType::Int.widths().iter().filter(|&bits| bits & widths != 0);
    let words: Vec<String> = each.map(u8::to_string).collect();
    match words.as_slice() {
        [] => "over 64 bits".to_owned(),
        [only] if widths == 1 => format!("{only} bit"),
        [only] => format!("{only} bits"),
        [first @ .., last] => format!("{} or {last} bits", first.join(", ")),
    }
}

struct Classes<'a>(&'a mut [Node]);

impl Classes<'_> {
    fn leader(&self, mut node: usize) -> usize {
        while usize::from(self.0[node].leader) != node {
            node = self.0[node].leader.into();
        }
        node
    }

    fn narrow(&mut self, leader: usize, widths: u8, span: Span) -> Result<(), Diagnostic> {
        let known = self.0[leader].widths;
        if known & widths == 0 {
            let (known, wanted) = (describe(known), describe(widths));
            let message = format!("the bit sizes do not agree: {known} against {wanted}");
            return Err(Diagnostic::error(message).at(span));
        }
        self.0[leader].widths &= widths;
        Ok(())
    }

    fn restrict(&mut self, node: usize, widths: u8) -> Result<(), Diagnostic> {
        self.narrow(self.leader(node), widths, self.0[node].span)
    }

    fn join(&mut self, a: usize, b: usize, span: Span) -> Result<(), Diagnostic> {
        let (a, b) = (self.leader(a), self.leader(b));
        let (first, second) = (a.min(b), a.max(b));
        self.0[second].leader = first as u8;
        self.narrow(first, self.0[second].widths, span)
    }

    fn constrain(&mut self, position: usize) -> Result<(), Diagnostic> {
        let node = self.0[position];
        match node.kind {
            NodeKind::Variable => Ok(()),
            NodeKind::Same => self.join(position, node.operand(0), node.span),
            NodeKind::Literal(literal) => self.restrict(position, widths_of_literal(literal)),
            NodeKind::Fact(fact) => {
                if fact.is_about_floats() {
                    self.restrict(node.operand(0), FLOATS)?;
                }
                match fact {
                    Fact::Width => self.restrict(position, INTEGERS),
                    Fact::IsNonnegative | Fact::IsNumber | Fact::IsWhole => {
                        self.restrict(position, 1)
                    }
                    _ => self.join(position, node.operand(0), node.span),
                }
            }
            NodeKind::Op(op) => {
                let inputs = node.operands().zip(op.info().inputs.iter().map(|input| input.ty));
                let mut first_unsized = None;
                for (each, ty) in inputs.chain([(position, op.info().output)]) {
                    self.restrict(each, widths_of_type(op, ty))?;
                    if !ty.is_sized() {
                        self.join(*first_unsized.get_or_insert(each), each, node.span)?;
                    }
                }
                Ok(())
            }
        }
    }
}
