//! Gives the names in one written rule their meaning.

use smallvec::SmallVec;

use super::tree::{Expr, ExprId, Tree, Word, WrittenRule};
use super::widths::{self, ANY_WIDTH};
use crate::diag::{Diagnostic, Span, one_of, plural};
use crate::ops::{AluOp, BaseType};
use crate::passes::algebraic::rule::{
    Aspects, Fact, Literal, MAX_NODES, MAX_OPERANDS, Node, NodeKind, Part, Rule, is_componentwise,
};

/// Each commutative operation in a pattern doubles the ways to match it.
const MAX_COMMUTATIVE: usize = 10;

type Resolved<T> = Result<T, Diagnostic>;

struct Resolver<'a, 't> {
    tree: &'a Tree<'t>,
    choices: &'a [(&'t str, ExprId)],
    variables: SmallVec<[(&'t str, usize); 8]>,
    nodes: SmallVec<[Node; 16]>,
    /// Bounds the recursion, which may go deep before it makes a node.
    visits: usize,
}

pub(super) fn rule<'t>(
    tree: &Tree<'t>,
    written: &WrittenRule<'t>,
    choices: &[(&'t str, ExprId)],
    file: usize,
) -> Resolved<Rule> {
    let mut resolver =
        Resolver { tree, choices, variables: SmallVec::new(), nodes: SmallVec::new(), visits: 0 };
    resolver.pattern(written.pattern)?;
    let pattern_len = resolver.nodes.len();
    let ops = resolver.nodes.iter().filter_map(Node::instruction);
    if ops.filter(|op| op.info().commutative).count() > MAX_COMMUTATIVE {
        let message = format!("a pattern has at most {MAX_COMMUTATIVE} commutative operations");
        return Err(Diagnostic::error(message).at(written.span));
    }
    let mut conditions = SmallVec::new();
    if let Some(condition) = written.condition {
        resolver.conditions(condition, &mut conditions)?;
    }
    let replacement = resolver.part(written.replacement)?;
    let ignores = written.ignored.iter().map(aspect).collect::<Resolved<_>>()?;
    let (nodes, span) = (resolver.nodes.to_vec(), written.span);
    let constants = nodes.iter().rev().fold(0, |set, node| set << 1 | u64::from(node.is_constant));
    let mut rule =
        Rule { nodes, pattern_len, constants, conditions, replacement, ignores, file, span };
    widths::infer(&mut rule)?;
    Ok(rule)
}

fn aspect(word: &Word) -> Resolved<Aspects> {
    let found = Aspects::WORDS.iter().find(|(_, name, _)| *name == word.text);
    found.map(|&(aspect, ..)| aspect).ok_or_else(|| {
        let names = Aspects::WORDS.map(|(_, name, _)| name);
        let message = format!("a rule may ignore {}, not `{}`", one_of(names), word.text);
        Diagnostic::error(message).at(word.span).suggest(word.text, names)
    })
}

impl<'a, 't> Resolver<'a, 't> {
    fn choice(&self, name: &str) -> Option<&'a Expr<'t>> {
        let found = self.choices.iter().rfind(|(each, _)| *each == name);
        found.map(|&(_, choice)| &self.tree.exprs[choice].0)
    }

    /// The expression, or what a `for` block puts in its place.
    fn visit(&mut self, id: ExprId) -> Resolved<(&'a Expr<'t>, Span)> {
        let (expr, span) = &self.tree.exprs[id];
        self.visits += 1;
        if self.visits > MAX_NODES {
            let message = format!("a rule has at most {MAX_NODES} operations and operands");
            return Err(Diagnostic::error(message).at(*span));
        }
        let chosen = if let Expr::Name(name) = expr { self.choice(name) } else { None };
        Ok((chosen.unwrap_or(expr), *span))
    }

    fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().find(|(each, _)| *each == name).map(|&(_, node)| node)
    }

    fn push(&mut self, kind: NodeKind, is_constant: bool, span: Span) -> usize {
        let (operands, leader) = ([0; MAX_OPERANDS], self.nodes.len() as u8);
        let (arity, widths) = (kind.arity(), ANY_WIDTH);
        self.nodes.push(Node { kind, operands, arity, is_constant, widths, leader, span });
        leader.into()
    }

    fn callee(&self, word: Word, operands: &[ExprId]) -> Resolved<NodeKind> {
        let name =
            if let Some(Expr::Name(name)) = self.choice(word.text) { name } else { word.text };
        let error = |message: String| Diagnostic::error(message).at(word.span);
        let (kind, wanted) = if let Some(op) = AluOp::from_name(name) {
            if !is_componentwise(op) {
                return Err(error(format!("`{op}` does not work component by component")).note(
                    "rules are written for one component, and apply to vectors of any size",
                ));
            }
            (NodeKind::Op(op), op.info().inputs.len())
        } else if let Some(fact) = Fact::from_name(name) {
            (NodeKind::Fact(fact), 1)
        } else {
            let known = AluOp::ALL.iter().map(|op| op.name()).chain(Fact::names());
            return Err(error(format!("there is no operation `{name}`")).suggest(name, known));
        };
        if operands.len() != wanted {
            let wanted = plural(wanted, "operand");
            return Err(error(format!("`{name}` takes {wanted}, not {}", operands.len())));
        }
        Ok(kind)
    }

    fn set_operand(&mut self, user: usize, position: usize, operand: usize) -> Resolved<()> {
        self.nodes[user].operands[position] = operand as u8;
        match (self.nodes[user].kind, self.nodes[operand].kind) {
            (NodeKind::Op(op), NodeKind::Literal(Literal::Int(value)))
                if op.info().inputs[position].ty.base == BaseType::Float =>
            {
                let error = Diagnostic::error(format!("`{op}` takes a float here"));
                Err(error.at(self.nodes[operand].span).help(format!("write `{value}.0`")))
            }
            _ => Ok(()),
        }
    }

    fn set_width(&mut self, node: usize, bits: u64, span: Span) -> Resolved<usize> {
        if !bits.is_power_of_two() || bits & u64::from(self.nodes[node].widths) == 0 {
            return Err(Diagnostic::error(format!("this cannot have {bits} bits")).at(span));
        }
        self.nodes[node].widths = bits as u8;
        Ok(node)
    }

    fn pattern(&mut self, id: ExprId) -> Resolved<usize> {
        let (expr, span) = self.visit(id)?;
        let (op, operands) = match *expr {
            Expr::Name(name) | Expr::Constant(name) => {
                return Ok(self.mention(name, matches!(expr, Expr::Constant(_)), span));
            }
            Expr::Literal(literal) => return Ok(self.push(NodeKind::Literal(literal), true, span)),
            Expr::Sized(inner, bits) => {
                let node = self.pattern(inner)?;
                return self.set_width(node, bits, span);
            }
            Expr::Bind(name, inner) => {
                let node = self.pattern(inner)?;
                if self.variable(name).is_some() {
                    return Err(Diagnostic::error(format!("`{name}` is already in use")).at(span));
                }
                self.variables.push((name, node));
                return Ok(node);
            }
            Expr::Operator(..) => unreachable!("the grammar has no operators in patterns"),
            Expr::Call(word, ref operands) => match self.callee(word, operands)? {
                NodeKind::Op(op) => (op, operands),
                _ => {
                    let error = Diagnostic::error("a pattern matches instructions, not facts");
                    return Err(error.at(word.span).help("test it after `if`"));
                }
            },
        };
        let node = self.push(NodeKind::Op(op), false, span);
        for (position, &operand) in operands.iter().enumerate() {
            let operand = self.pattern(operand)?;
            self.set_operand(node, position, operand)?;
        }
        Ok(node)
    }

    fn mention(&mut self, name: &'t str, is_constant: bool, span: Span) -> usize {
        let Some(first) = self.variable(name) else {
            self.variables.push((name, self.nodes.len()));
            return self.push(NodeKind::Variable, is_constant, span);
        };
        if self.nodes[first].kind == NodeKind::Variable {
            self.nodes[first].is_constant |= is_constant;
        }
        let node = self.push(NodeKind::Same, is_constant, span);
        self.nodes[node].operands[0] = first as u8;
        node
    }

    /// Splits a condition at each `and`, so that later terms are only computed when needed.
    fn conditions(&mut self, id: ExprId, parts: &mut SmallVec<[Part; 1]>) -> Resolved<()> {
        if let (Expr::Operator(AluOp::Iand, terms), _) = &self.tree.exprs[id] {
            self.visit(id)?;
            return terms.iter().try_for_each(|&term| self.conditions(term, parts));
        }
        let part = self.part(id)?;
        if !self.nodes[part.result].is_constant {
            return Err(Diagnostic::error("this condition depends on a run-time value")
                .at(self.tree.exprs[id].1)
                .help("match a constant with `#c`, or ask for a fact such as `max(a)`"));
        }
        parts.push(part);
        Ok(())
    }

    fn part(&mut self, id: ExprId) -> Resolved<Part> {
        let start = self.nodes.len();
        let result = self.value(id)?;
        Ok(Part { nodes: start..self.nodes.len(), result })
    }

    fn value(&mut self, id: ExprId) -> Resolved<usize> {
        let (expr, span) = self.visit(id)?;
        let (kind, operands) = match *expr {
            Expr::Name(name) => {
                return self.variable(name).ok_or_else(|| {
                    Diagnostic::error(format!("`{name}` is not in the pattern")).at(span)
                });
            }
            Expr::Constant(name) | Expr::Bind(name, _) => {
                let error = Diagnostic::error("`#` belongs in the pattern").at(span);
                return Err(error.help(format!("write just `{name}` here")));
            }
            Expr::Literal(literal) => return Ok(self.push(NodeKind::Literal(literal), true, span)),
            Expr::Sized(inner, bits) => {
                let node = self.value(inner)?;
                return self.set_width(node, bits, span);
            }
            Expr::Operator(op, ref operands) => (NodeKind::Op(op), operands),
            Expr::Call(word, ref operands) => (self.callee(word, operands)?, operands),
        };
        let (written, mut operands) = (operands, SmallVec::<[usize; MAX_OPERANDS]>::new());
        for &operand in written {
            operands.push(self.value(operand)?);
        }
        let is_fact = matches!(kind, NodeKind::Fact(_));
        if is_fact && self.variables.iter().all(|&(_, node)| node != operands[0]) {
            return Err(Diagnostic::error("a fact is about a name from the pattern").at(span));
        }
        let is_constant = is_fact || operands.iter().all(|&each| self.nodes[each].is_constant);
        let node = self.push(kind, is_constant, span);
        for (position, &operand) in operands.iter().enumerate() {
            self.set_operand(node, position, operand)?;
        }
        Ok(node)
    }
}
