//! Builds a rule's replacement in the place of the instruction that it matched.

use smallvec::SmallVec;

use super::matcher::Matcher;
use super::rule::{MAX_OPERANDS, Rule, handles_floats};
use crate::ir::{Alu, Builder, Function, Inst, InstKind, Src, Swizzle};
use crate::ops::{AluFlags, AluOp};
use crate::small::CollectSmall;

/// Makes `inst` compute `op` of `srcs`, and removes what only its old form needed.
pub(super) fn redefine(func: &mut Function, inst: Inst, op: AluOp, flags: AluFlags, srcs: &[Src]) {
    dropping_dead_srcs(func, inst, |func| match srcs {
        &[src] if op == AluOp::Mov && func.is_whole(src) => func.replace(inst, src.value),
        _ => func.redefine(inst, InstKind::Alu(Alu { op, flags }), srcs),
    });
}

/// Makes `inst` a constant, and removes what only its old form needed.
pub(super) fn redefine_as_constant(func: &mut Function, inst: Inst, values: &[u64]) {
    dropping_dead_srcs(func, inst, |func| func.turn_into_const(inst, values));
}

fn dropping_dead_srcs(func: &mut Function, inst: Inst, edit: impl FnOnce(&mut Function)) {
    let old: SmallVec<[Src; MAX_OPERANDS]> = func.srcs(inst).into();
    edit(func);
    for Src { value, .. } in old {
        if func.is_placed(value) && !func.is_used(value) && func.is_removable(value) {
            func.remove_with_dead_srcs(value);
        }
    }
}

struct Replacement<'a> {
    matcher: &'a Matcher<'a>,
    rule: &'a Rule,
    scalars: u64,
    /// The float controls of all that was matched. Wrap flags spoke of other operands.
    flags: AluFlags,
}

/// Applies the rule that `matcher` has just found for a whole instruction.
pub(super) fn apply(func: &mut Function, matcher: &Matcher, rule: &Rule) {
    let (root, result) = (matcher.matched[0].value, rule.replacement.result);
    if rule.nodes[result].is_constant {
        return redefine_as_constant(func, root, matcher.values.column(result));
    }
    if result < rule.pattern_len {
        return redefine(func, root, AluOp::Mov, AluFlags::empty(), &[matcher.matched[result]]);
    }
    let alus = matcher.instructions(rule).filter_map(|inst| func.as_alu(inst));
    let flags = alus.map(|alu| alu.flags.float_controls()).collect();
    let replacement = Replacement { matcher, rule, scalars: matcher.scalar_nodes(rule), flags };
    let lanes = func.components(root);
    let (alu, srcs) = replacement.instruction(&mut func.builder_for(root), result, lanes);
    redefine(func, root, alu.op, alu.flags, &srcs);
}

impl Replacement<'_> {
    /// Builds the operands of a node, each with `lanes` components.
    fn instruction(
        &self,
        b: &mut Builder,
        position: usize,
        lanes: u8,
    ) -> (Alu, SmallVec<[Src; MAX_OPERANDS]>) {
        let node = &self.rule.nodes[position];
        let op = node.instruction().expect("the replacement's other nodes are constants");
        let flags = if handles_floats(op) { self.flags } else { AluFlags::empty() };
        let srcs = node.operands().map(|each| self.operand(b, each, lanes)).collect_small();
        (Alu { op, flags }, srcs)
    }

    fn operand(&self, b: &mut Builder, position: usize, lanes: u8) -> Src {
        if position < self.rule.pattern_len {
            return self.matcher.matched[position].swizzled(Swizzle::identity(lanes));
        }
        let (own_lanes, swizzle) = match self.scalars >> position & 1 {
            0 => (lanes, Swizzle::identity(lanes)),
            _ => (1, Swizzle::splat(0, lanes)),
        };
        let values = &self.matcher.values;
        let value = if self.rule.nodes[position].is_constant {
            b.constant(values.bits[position], &values.column(position)[..own_lanes.into()])
        } else {
            let (alu, srcs) = self.instruction(b, position, own_lanes);
            b.flags = alu.flags;
            b.alu(alu.op, &srcs)
        };
        Src { value, swizzle }
    }
}
