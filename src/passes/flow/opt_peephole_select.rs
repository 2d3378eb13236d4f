//! Runs both arms of a small if, and picks between their results with `bcsel`.
//!
//! An if around one other if is merged with it in the same way. Nothing leaves an arm that has an
//! effect, may fault, or depends on which invocations run it, but for a discard, which takes the
//! condition with it.

use super::conditions::{is_free_to_negate, oriented};
use super::speculation::{Hazard, hazard, is_expensive};
use super::surgery::{self, Insts, incoming, is_same, phis_of};
use crate::diag::{Diagnostic, Span};
use crate::ir::{
    Block, Builder, Cursor, Function, Globals, Hint, If, Inst, InstKind, Node, Progress, Shape,
    Types, Value,
};
use crate::ops::{AluOp, IntrinsicOp};
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::function("opt-peephole-select", "Turns small ifs into selects", run)
    .options(&[
        PassOption {
            name: "limit",
            kind: OptionKind::Number,
            default: "8",
            help: "The most operations in both arms, without copies and modifiers",
        },
        PassOption {
            name: "expensive-alu-ok",
            kind: OptionKind::Flag,
            default: "true",
            help: "Also run divisions and transcendental operations unconditionally",
        },
        PassOption {
            name: "discard-ok",
            kind: OptionKind::Flag,
            default: "true",
            help: "Turn a discard, demote or terminate into its conditional form",
        },
    ])
    .differences(
        "A load with a run-time index stays in its if unless it is marked `speculatable`, \
         and so do derivatives and subgroup operations. Push constants and descriptors at \
         fixed places are moved out.",
    );

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if surgery::is_straight(func) {
        return Progress::Unchanged;
    }
    let policy = Policy {
        types: &globals.types,
        limit: cx.options.number("limit").unwrap_or(0) as usize,
        takes_expensive: cx.options.flag("expensive-alu-ok"),
        takes_discards: cx.options.flag("discard-ok"),
    };
    let mut progress = Progress::Unchanged;
    for node in func.nodes_inside_out().collect::<Vec<_>>() {
        let Some(branch) = func.as_if(node) else { continue };
        let span = func.node_span(node);
        match policy.judge(func, node, branch) {
            Ok(None) => {
                cx.remark(|| Diagnostic::remark("flattened: both arms now always run").at(span));
                cx.count("ifs flattened", 1);
                flatten(func, node, branch);
            }
            Ok(Some(inner)) => {
                let remark = Diagnostic::remark;
                let within = func.node_span(inner.node);
                cx.remark(|| remark("merged with the if inside it").at(span).at(within));
                cx.count("nested ifs merged", 1);
                merge(func, node, branch, inner);
            }
            Err(blocker) => {
                cx.remark(|| blocker.remark(func, span));
                continue;
            }
        }
        progress = Progress::Changed;
    }
    progress
}

enum Blocker {
    Hazard(Inst, Hazard),
    Expensive(Inst),
    Jump(Inst),
    Nested(Node),
    Limit(Inst, usize),
    Hint,
    WideCondition,
}

impl Blocker {
    fn remark(self, func: &Function, span: Span) -> Diagnostic {
        let (reason, place, caption) = match self {
            Self::Hazard(inst, hazard) => {
                ("an arm cannot always run".into(), func.span(inst), hazard.caption())
            }
            Self::Expensive(inst) => {
                ("`expensive-alu-ok` is off".into(), func.span(inst), "this is expensive")
            }
            Self::Jump(inst) => ("an arm jumps".into(), func.span(inst), "this leaves the if"),
            Self::Nested(node) => {
                ("an arm has control flow".into(), func.node_span(node), "this stays")
            }
            Self::Limit(inst, limit) => (
                format!("the arms have more than {limit} operations"),
                func.span(inst),
                "this is one too many",
            ),
            Self::Hint => ("it is marked `don't flatten`".into(), Span::NONE, ""),
            Self::WideCondition => ("its condition has more than one bit".into(), Span::NONE, ""),
        };
        Diagnostic::remark(format!("not flattened: {reason}")).at(span).label(place, caption)
    }
}

struct Policy<'t> {
    types: &'t Types,
    limit: usize,
    takes_expensive: bool,
    takes_discards: bool,
}

/// The only if in an outer one. Its `busy` arm is the only code that stays conditional.
#[derive(Clone, Copy)]
struct Inner {
    node: Node,
    branch: If,
    /// The outer condition's value for the arm that holds it.
    side: bool,
    busy: bool,
}

impl Policy<'_> {
    fn judge(&self, func: &Function, node: Node, branch: If) -> Result<Option<Inner>, Blocker> {
        if func.bits(func.condition(branch)) != 1 {
            return Err(Blocker::WideCondition);
        }
        let limit = match func.hint(node) {
            Hint::Flatten => usize::MAX,
            Hint::DontFlatten => 0,
            _ => self.limit,
        };
        let mut spent = 0;
        let mut afford = |block, is_plain| {
            self.afford(func, block, limit, is_plain, &mut spent).map_err(|blocker| match blocker {
                Blocker::Limit(..) if func.hint(node) == Hint::DontFlatten => Blocker::Hint,
                other => other,
            })
        };
        let nested = |side| Some((side, func.node_after(func.first_block(branch.arm(side)))?));
        let Some((side, nested)) = nested(true).or(nested(false)) else {
            afford(func.first_block(branch.then_arm), true)?;
            afford(func.first_block(branch.else_arm), true)?;
            return Ok(None);
        };
        let inner = self.inner(func, node, branch, side, nested).ok_or(Blocker::Nested(nested))?;
        let (holder, idle) = (branch.arm(side), inner.branch.arm(!inner.busy));
        let firsts = [branch.arm(!side), holder, idle].map(|arm| func.first_block(arm));
        for block in firsts.into_iter().chain([func.last_block(holder)]) {
            afford(block, false)?;
        }
        Ok(Some(inner))
    }

    fn inner(
        &self,
        func: &Function,
        outer: Node,
        around: If,
        side: bool,
        node: Node,
    ) -> Option<Inner> {
        let branch = func.as_if(node)?;
        let is_idle = |arm| {
            let is_immediate = |inst| surgery::is_immediate(func, inst);
            func.only_block(arm).is_some_and(|block| func.insts(block).all(is_immediate))
        };
        let busy = [true, false].into_iter().find(|&busy| is_idle(branch.arm(!busy)))?;
        let is_mergeable = func.only_block(around.arm(!side)).is_some()
            && func.node_after(func.block_after(node)).is_none()
            && func.hint(outer) != Hint::DontFlatten
            && self.limit > 0
            && func.bits(func.condition(branch)) == 1
            && (side == busy || is_free_to_negate(func, func.condition(around)));
        is_mergeable.then_some(Inner { node, branch, side, busy })
    }

    /// Adds the block's operations to `spent`, if they may all run unconditionally.
    fn afford(
        &self,
        func: &Function,
        block: Block,
        limit: usize,
        may_discard: bool,
        spent: &mut usize,
    ) -> Result<(), Blocker> {
        for inst in func.insts(block).filter(|&inst| !func.is_phi(inst)) {
            let is_discard = conditional_form(func, inst).is_some();
            match hazard(func, self.types, inst) {
                _ if func.as_jump(inst).is_some() => return Err(Blocker::Jump(inst)),
                _ if is_discard && may_discard && self.takes_discards => {}
                Some(hazard) => return Err(Blocker::Hazard(inst, hazard)),
                None => {}
            }
            let op = func.alu_op(inst);
            if op.is_some_and(is_expensive) && !self.takes_expensive && limit != usize::MAX {
                return Err(Blocker::Expensive(inst));
            }
            let is_loaded = matches!(func.kind(inst), InstKind::Intrinsic(_)) && limit == 0;
            *spent += usize::from(op.is_some_and(|op| !is_free(op)) || is_loaded);
            if *spent > limit {
                return Err(Blocker::Limit(inst, limit));
            }
        }
        Ok(())
    }
}

/// Whether hardware does it as part of another operation.
fn is_free(op: AluOp) -> bool {
    use AluOp::{Fabs, Fneg, Fsat, Iabs, Ineg, Mov};
    op.is_vec() || matches!(op, Mov | Fneg | Fabs | Fsat | Ineg | Iabs)
}

fn conditional_form(func: &Function, inst: Inst) -> Option<IntrinsicOp> {
    use IntrinsicOp::{Demote, DemoteIf, Discard, DiscardIf, Terminate, TerminateIf};
    let form = match func.as_intrinsic(inst)? {
        Discard | DiscardIf => DiscardIf,
        Demote | DemoteIf => DemoteIf,
        Terminate | TerminateIf => TerminateIf,
        _ => return None,
    };
    func.srcs(inst).iter().all(|src| func.bits(src.value) == 1).then_some(form)
}

fn flatten(func: &mut Function, node: Node, branch: If) {
    let (condition, cursor) = (func.condition(branch), func.end_of(func.block_before(node)));
    for side in [true, false] {
        while let Some(inst) = func.first_inst(func.first_block(branch.arm(side))) {
            func.move_inst(inst, cursor);
            if let Some(op) = conditional_form(func, inst) {
                let mut builder = func.builder_for(inst);
                let mut when = oriented(&mut builder, condition, side);
                if let Some(&own) = builder.func.srcs(inst).first() {
                    when = builder.iand(when, own);
                }
                builder.intrinsic(op, Shape::NONE, &[when], &[]);
                func.remove(inst);
            } else if func.is_phi(inst) {
                func.replace(inst, func.src(inst, 0));
            }
        }
    }
    select_results(func, node, branch, cursor, |_, _| None);
    surgery::delete_node(func, node);
}

/// Replaces the phis after an if by selects at `cursor`, or by what `shortcut` gives for them.
fn select_results(
    func: &mut Function,
    node: Node,
    branch: If,
    cursor: Cursor,
    shortcut: impl Fn(&Function, [Value; 2]) -> Option<Value>,
) {
    let condition = func.condition(branch);
    for phi in phis_of(func, func.block_after(node)) {
        let values = branch.arms().map(|arm| incoming(func, phi, func.last_block(arm)));
        let known = shortcut(func, values);
        let mut builder = Builder { span: func.span(phi), ..func.builder(cursor) };
        let value = known.unwrap_or_else(|| select(&mut builder, condition, values));
        func.replace(phi, value);
    }
}

fn select(builder: &mut Builder, condition: Value, [if_true, if_false]: [Value; 2]) -> Value {
    if builder.func.is_undef(if_false) || is_same(builder.func, if_true, if_false) {
        if_true
    } else if builder.func.is_undef(if_true) {
        if_false
    } else {
        builder.bcsel(condition, if_true, if_false)
    }
}

fn merge(func: &mut Function, node: Node, branch: If, inner: Inner) {
    let (holder, before) = (branch.arm(inner.side), func.end_of(func.block_before(node)));
    let (join, idle) = (func.last_block(holder), func.first_block(inner.branch.arm(!inner.busy)));
    for arm in branch.arms() {
        surgery::resolve_phis(func, func.first_block(arm), before.block);
    }
    surgery::move_region(func, branch.arm(!inner.side), before);
    let immediates: Insts = func.insts(idle).collect();
    surgery::move_all(func, &immediates, before);

    let (outer, own) = (func.condition(branch), func.condition(inner.branch));
    let cursor = func.end_of(func.block_before(inner.node));
    let mut builder = Builder { span: func.node_span(node), ..func.builder(cursor) };
    let outer = oriented(&mut builder, outer, inner.side == inner.busy);
    let both = if inner.busy { builder.iand(outer, own) } else { builder.ior(outer, own) };
    func.set_condition(inner.branch, both);

    // The inner phi will do where skipping either if gives the same value.
    select_results(func, node, branch, func.end_of(join), |func, [from_then, from_else]| {
        let (held, other) =
            if inner.side { (from_then, from_else) } else { (from_else, from_then) };
        let is_inner_phi = func.is_phi(held) && func.block_of(held) == join;
        (is_inner_phi && is_same(func, incoming(func, held, idle), other)).then_some(held)
    });
    surgery::move_region(func, holder, before);
    surgery::delete_node(func, node);
}
