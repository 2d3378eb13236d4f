//! Simplifies ifs that have to stay: uses what their conditions tell, joins neighbours that test
//! the same thing, and does once outside an if what both arms start or end by doing.

use super::conditions::{claim, negated, oriented};
use super::speculation::{can_speculate, is_expensive};
use super::surgery::{self, Insts, incoming, insert_phi, is_same, phis_of};
use super::{hoisting, known_conditions};
use crate::analysis::{loops, structure};
use crate::ir::{
    Block, Function, Globals, If, Inst, InstKind, MAX_NESTING, Node, Progress, Shape, Src, Types,
    Use, Value,
};
use crate::ops::{AluOp, Effect};
use crate::passes::{Context, Pass};

/// A run of ifs on one condition is joined in stretches, as each step visits all their phis.
const MAX_JOINED_PHIS: usize = 64;

pub const PASS: Pass = Pass::function("opt-if", "Simplifies ifs and uses their conditions", run)
    .differences(
        "It also knows a condition after an if that jumps, and shares what both arms start or end with. \
         It never negates a condition to fill the first arm, and leaves loops to `opt-loop`.",
    );

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if surgery::is_straight(func) {
        return Progress::Unchanged;
    }
    let mut progress = Progress::Unchanged;
    let mut count = |what, amount: usize| {
        cx.count(what, amount);
        progress |= (amount > 0).into();
    };
    count("known conditions replaced", known_conditions::propagate(func));
    for node in func.nodes_inside_out().collect::<Vec<_>>() {
        if !func.is_live_node(node) || func.as_if(node).is_none() {
            continue;
        }
        count("negations removed", remove_negation(func, node).into());
        let Some(branch) = func.as_if(node) else { continue };
        count("loads hoisted", hoisting::hoist_loads(func, node, branch));
        let ends = branch.arms().map(|arm| func.last_block(arm));
        if ends.iter().all(|&end| func.jump_of(end).is_none()) {
            count("phis replaced by the condition", replace_flag_phis(func, node, branch, ends));
            count("instructions sunk", sink_stores(func, node, ends) + sink_alu(func, node, ends));
            while join_next(func, &globals.types, node, branch) {
                count("ifs joined", 1);
            }
            count("ifs nested", nest_next(func, node, branch).into());
        }
    }
    progress
}

fn remove_negation(func: &mut Function, node: Node) -> bool {
    let Some(branch) = func.as_if(node) else { return false };
    let Some(inner) = negated(func, func.condition(branch)) else { return false };
    func.set_condition(branch, inner);
    func.swap_arms(node);
    true
}

/// A phi that is true from one arm and false from the other is the condition.
fn replace_flag_phis(func: &mut Function, node: Node, branch: If, ends: [Block; 2]) -> usize {
    let (condition, mut replaced) = (func.condition(branch), 0);
    for phi in phis_of(func, func.block_after(node)) {
        if func.shape(phi) == Shape::BOOL
            && func.shape(condition) == Shape::BOOL
            && let [Some(a), Some(b)] = ends.map(|end| func.const_scalar(incoming(func, phi, end)))
            && a != b
        {
            let cursor = func.end_of(func.block_before(node));
            let value = oriented(&mut func.builder(cursor), condition, a != 0);
            func.replace(phi, value);
            replaced += 1;
        }
    }
    replaced
}

/// Sinks the stores to one place that both arms end with, where that takes at most a scalar phi.
fn sink_stores(func: &mut Function, node: Node, ends: [Block; 2]) -> usize {
    let after = func.block_after(node);
    let effect_from = |func: &Function, last: Option<Inst>| {
        std::iter::successors(last, |&inst| func.prev_inst(inst)).find(|&inst| !func.is_pure(inst))
    };
    let (mut lasts, mut sunk) = (ends.map(|end| func.last_inst(end)), 0);
    while lasts.iter().all(Option::is_some)
        && let [Some(a), Some(b)] = lasts.map(|last| effect_from(func, last))
        && let Some(info) = func.as_intrinsic(a).map(|op| op.info())
        && let (Effect::Store(_), Some(position)) = (info.effect, info.value_src)
        && func.kind(a) == func.kind(b)
        && func.indices(a) == func.indices(b)
        && !func.is_volatile(a)
        && is_sinkable(func, [a, b], position, 1)
    {
        lasts = [a, b].map(|store| func.prev_inst(store));
        sink_pair(func, after, ends, [a, b], position);
        func.remove(b);
        sunk += 1;
    }
    sunk
}

/// Turns `phi(x + a, y + a)` into `phi(x, y) + a`.
fn sink_alu(func: &mut Function, node: Node, ends: [Block; 2]) -> usize {
    let (after, mut sunk) = (func.block_after(node), 0);
    let mut pending = phis_of(func, after);
    while let Some(phi) = pending.pop() {
        let [a, b] = ends.map(|end| incoming(func, phi, end));
        let is_own = |value, end| func.block_of(value) == end && func.only_use(value).is_some();
        let is_pair = matches!(func.kind(a), InstKind::Alu(_))
            && func.kind(a) == func.kind(b)
            && loops::cost(func, a) > 0
            && !func.is_convergent(a)
            && is_own(a, ends[0])
            && is_own(b, ends[1]);
        // Multiplying and dividing by a constant are cheaper than by a phi.
        let needs_constant = func.alu_op(a).is_some_and(|op| op == AluOp::Imul || is_expensive(op));
        let fits = |&position: &usize| {
            let is_constant = |inst| func.constant(func.src(inst, position)).is_some();
            !(needs_constant && (is_constant(a) || is_constant(b)))
                && is_sinkable(func, [a, b], position, func.components(phi))
        };
        if let Some(position) = (0..func.srcs(a).len()).filter(|_| is_pair).find(fits) {
            pending.extend(sink_pair(func, after, ends, [a, b], position));
            func.replace(phi, a);
            func.remove(b);
            sunk += 1;
        }
    }
    sunk
}

/// Whether the instructions differ only in one source, which a narrow enough phi can supply.
fn is_sinkable(func: &Function, [a, b]: [Inst; 2], position: usize, max_width: u8) -> bool {
    let (left, right) = (func.srcs(a), func.srcs(b));
    let agree = |(at, (x, y)): (usize, (&Src, &Src))| {
        x.swizzle == y.swizzle
            && (is_same(func, x.value, y.value)
                || at == position
                    && func.shape(x.value) == func.shape(y.value)
                    && func.components(x.value) <= max_width
                    && func.as_deref(x.value).is_none())
    };
    left.len() == right.len() && left.iter().zip(right).enumerate().all(agree)
}

/// Makes `a` do the work of both in `after`. Returns the phi that this took.
fn sink_pair(
    func: &mut Function,
    after: Block,
    ends: [Block; 2],
    [a, b]: [Inst; 2],
    differing: usize,
) -> Option<Value> {
    func.move_inst(a, func.after_phis(after));
    let mut made = None;
    for position in 0..func.srcs(a).len() {
        let (x, y) = (func.src(a, position), func.src(b, position));
        let value = if x == y {
            continue;
        } else if position != differing || is_same(func, x, y) {
            func.duplicate(x, func.before(a))
        } else {
            let phi = insert_phi(func, func.start_of(after), func.shape(x), func.span(a));
            func.add_phi_src(phi, ends[0], x);
            func.add_phi_src(phi, ends[1], y);
            *made.insert(phi)
        };
        func.set_use(Use { user: a, position }, value);
    }
    made
}

/// Moves the arms of the next if into those of this one, if it tests the same.
fn join_next(func: &mut Function, types: &Types, node: Node, first: If) -> bool {
    let between = func.block_after(node);
    let Some(next) = func.node_after(between) else { return false };
    let Some(second) = func.as_if(next) else { return false };
    let [(tested, first_affirms), (retested, second_affirms)] =
        [first, second].map(|branch| claim(func, func.condition(branch)));
    let jumps = |arm| func.jump_of(func.last_block(arm)).is_some();
    if tested != retested
        || first.arms().into_iter().any(jumps)
        || second.arms().map(jumps) == [true; 2]
    {
        return false;
    }
    let (phis, others): (Insts, Insts) = func.insts(between).partition(|&inst| func.is_phi(inst));
    let can_rise = |&inst: &Inst| {
        let is_earlier = |src: &Src| {
            let home = func.block_of(src.value);
            !(home == between && func.is_phi(src.value) || structure::is_inside(func, home, node))
        };
        can_speculate(func, types, inst) && func.srcs(inst).iter().all(is_earlier)
    };
    // A break in the second if would leave the loop before these phis.
    let stays_in_loop = |&phi: &Inst| {
        func.innermost_loop(between).is_none_or(|around| {
            func.uses(phi).all(|each| structure::is_inside(func, func.block_of_use(each), around))
        })
    };
    if phis.len() > MAX_JOINED_PHIS
        || !others.iter().all(can_rise)
        || !phis.iter().all(stays_in_loop)
    {
        return false;
    }
    surgery::move_all(func, &others, func.end_of(func.block_before(node)));

    let pairs = [true, false]
        .map(|side| (first.arm(side), second.arm(side == (first_affirms == second_affirms))));
    for (target, arm) in pairs {
        surgery::resolve_phis(func, func.first_block(arm), between);
        for &phi in &phis {
            let value = incoming(func, phi, func.last_block(target));
            func.replace_uses_if(phi, value, |func, each| {
                structure::is_in_region(func, func.block_of_use(each), arm)
            });
        }
    }
    let later_phis = phis_of(func, func.block_after(next));
    surgery::move_all(func, &later_phis, func.end_of(between));
    for (target, arm) in pairs {
        let (end, old_end) = (func.last_block(target), func.last_block(arm));
        if func.jump_of(old_end).is_some() {
            func.remove_phi_srcs(between, end);
        } else {
            func.retarget_phi_srcs(between, old_end, end);
        }
        surgery::move_region(func, arm, func.end_of(end));
    }
    for phi in phis {
        if !func.is_used(phi) {
            func.remove(phi);
        }
    }
    surgery::delete_node(func, next);
    true
}

/// Turns `if a { b = … } if phi(b, false) { X }`, as `a && b` leaves it, into nested ifs.
fn nest_next(func: &mut Function, node: Node, first: If) -> bool {
    let between = func.block_after(node);
    let Some(next) = func.node_after(between) else { return false };
    let Some(second) = func.as_if(next) else { return false };
    let flag = func.condition(second);
    let others = || func.insts(between).filter(|&inst| inst != flag);
    if func.first_inst(between) != Some(flag)
        || !func.is_phi(flag)
        || func.srcs(flag).len() != 2
        || func.only_use(flag).is_none()
        || !others().all(|inst| surgery::is_immediate(func, inst))
        || func.phis(func.block_after(next)).next().is_some()
    {
        return false;
    }
    let skips = |arm| {
        let known = func.const_scalar(incoming(func, flag, func.last_block(arm)));
        known.is_some_and(|bits| func.is_empty_region(second.arm(bits != 0)))
    };
    let Some(side) = [true, false].into_iter().find(|&side| skips(first.arm(!side))) else {
        return false;
    };
    let height = second.arms().map(|arm| structure::height(func, arm));
    if structure::depth(func, between) + 2 + height[0].max(height[1]) > MAX_NESTING {
        return false;
    }
    let (immediates, end): (Insts, _) = (others().collect(), func.last_block(first.arm(side)));
    surgery::move_all(func, &immediates, func.end_of(func.block_before(node)));
    func.replace(flag, incoming(func, flag, end));
    let code = func.extract_node(next);
    func.insert_fragment(code, func.end_of(end));
    true
}
