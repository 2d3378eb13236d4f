//! Brings loops to one form: no continues, no test for the first iteration, and each way out an
//! `if condition { break }` with the rest of the body after it.

use super::conditions::{is_free_to_negate, oriented};
use super::convert_to_lcssa::close_loop;
use super::exits::Exits;
use super::first_iteration;
use super::opt_dead_cf::remove_unreachable;
use super::speculation::can_speculate;
use super::surgery::{
    self, Insts, incoming, insert_phi, is_immediate, is_same, phis_of, position_in,
};
use crate::analysis::loops::{SimpleLoop, cost};
use crate::analysis::structure::{falls_through, final_jump};
use crate::ir::{
    Block, Builder, Function, Globals, Header, If, Jump, Loop, Node, Progress, Src, Types, Use,
};
use crate::passes::{Context, OptionKind, Pass, PassOption};

/// The most scalar operations that run once more so that two exits can be one.
const MAX_SPECULATED: usize = 4;

pub const PASS: Pass = Pass::function("opt-loop", "Simplifies the jumps and tests in loops", run)
    .aliases(&["opt_trivial_continues"])
    .options(&[PassOption {
        name: "test-at-end",
        kind: OptionKind::Flag,
        default: "false",
        help: "Move a counter's test to the end of a loop whose first iteration passes it",
    }])
    .differences(
        "It never copies code, so it does not peel a loop's first break. It removes continues \
         wherever that needs no flag, and tests for the first iteration.",
    );

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if func.loops_inside_out().next().is_none() {
        return Progress::Unchanged;
    }
    let tests_at_end = cx.options.flag("test-at-end");
    let mut progress = remove_unreachable(func);
    let mut count = |what, amount: usize| {
        cx.count(what, amount);
        progress |= (amount > 0).into();
    };
    for (node, repeat) in func.loops_inside_out().collect::<Vec<_>>() {
        count("continues removed", remove_continues(func, node, repeat));
        if first_iteration::has_flag(func, node, repeat.body)
            && let Some(simple) = SimpleLoop::new(func, node)
        {
            let ifs = usize::from(first_iteration::rotate_if(func, simple));
            let selects = first_iteration::rotate_selects(func, simple);
            count("first-iteration tests removed", ifs + selects);
        }
    }
    let ifs: Vec<(Node, If)> =
        func.nodes_inside_out().filter_map(|node| Some((node, func.as_if(node)?))).collect();
    for &(node, branch) in &ifs {
        count("breaks merged", merge_arm_breaks(func, node, branch).into());
        count("arms moved after their if", move_arm_out(func, node, branch).into());
    }
    for (node, branch) in ifs {
        count("breaks merged", merge_with_next_exit(func, &globals.types, node, branch).into());
    }
    for (node, _) in func.loops_inside_out().filter(|_| tests_at_end).collect::<Vec<_>>() {
        count("tests moved to the end", test_at_end(func, &globals.header, node).into());
    }
    progress
}

fn remove_continues(func: &mut Function, node: Node, repeat: Loop) -> usize {
    let exits = Exits::find(func, repeat.body, Jump::Continue);
    // A new flag pays if it lets the one for the first iteration go.
    if exits.count == 0
        || repeat.continuing.is_some()
        || exits.needs_flag && !first_iteration::has_flag(func, node, repeat.body)
        || !exits.fits(func)
    {
        return 0;
    }
    let (count, phis) = (exits.count, phis_of(func, func.first_block(repeat.body)));
    for (&phi, value) in phis.iter().zip(exits.remove(func, &phis)) {
        func.add_phi_src(phi, func.last_block(repeat.body), value);
    }
    count
}

/// Puts one break after an if whose arms both end in one, where no more phis are left.
fn merge_arm_breaks(func: &mut Function, node: Node, branch: If) -> bool {
    let [Some(a), Some(b)] = branch.arms().map(|arm| final_jump(func, arm, Jump::Break)) else {
        return false;
    };
    let (ends, after) = ([a, b].map(|jump| func.block_of(jump)), func.block_after(node));
    let exit = func.jump_target(ends[0], Jump::Break).expect("a break is in a loop");
    let phis = phis_of(func, exit);
    let values = |func: &Function, phi| ends.map(|end| incoming(func, phi, end));
    let is_free =
        |&phi: &_| func.srcs(phi).len() == 2 || matches!(values(func, phi), [x, y] if x == y);
    if !phis.iter().all(is_free) {
        return false;
    }
    func.forget_edges_from(after);
    for phi in phis {
        let [mut value, other] = values(func, phi);
        if value != other {
            let joined = insert_phi(func, func.end_of(after), func.shape(phi), func.span(phi));
            func.add_phi_src(joined, ends[0], value);
            func.add_phi_src(joined, ends[1], other);
            value = joined;
        }
        func.add_phi_src(phi, after, value);
    }
    ends.into_iter().for_each(|end| func.forget_edges_from(end));
    func.remove(b);
    func.move_inst(a, func.end_of(after));
    true
}

/// Where one arm breaks or continues, moves the other's code after the if.
fn move_arm_out(func: &mut Function, node: Node, branch: If) -> bool {
    let jumps = |side| {
        matches!(
            func.jump_of(func.last_block(branch.arm(side))),
            Some(Jump::Break | Jump::Continue)
        )
    };
    let Some(arm) =
        [true, false].into_iter().find(|&side| jumps(!side)).map(|side| branch.arm(side))
    else {
        return false;
    };
    if func.is_empty_region(arm) || !falls_through(func, arm) {
        return false;
    }
    let after = func.block_after(node);
    surgery::resolve_phis(func, func.first_block(arm), func.block_before(node));
    surgery::resolve_phis(func, after, func.last_block(arm));
    surgery::move_region(func, arm, func.start_of(after));
    true
}

/// The condition's value for which the if does nothing but break, if it does nothing otherwise.
fn exit_side(func: &Function, branch: If) -> Option<bool> {
    [true, false].into_iter().find(|&side| {
        let only_breaks = |block| {
            let first = func.insts(block).find(|&inst| !is_immediate(func, inst));
            first.and_then(|inst| func.as_jump(inst)) == Some(Jump::Break)
        };
        func.is_empty_region(branch.arm(!side))
            && func.only_block(branch.arm(side)).is_some_and(only_breaks)
            && func.bits(func.condition(branch)) == 1
    })
}

/// Turns `if a { break } if b { break }` into `if a || b { break }`.
fn merge_with_next_exit(func: &mut Function, types: &Types, node: Node, first: If) -> bool {
    let between = func.block_after(node);
    let Some(second) = func.node_after(between).and_then(|next| func.as_if(next)) else {
        return false;
    };
    let (Some(first_side), Some(side)) = (exit_side(func, first), exit_side(func, second)) else {
        return false;
    };
    let ends = [first.arm(first_side), second.arm(side)].map(|arm| func.last_block(arm));
    let exit = func.jump_target(ends[0], Jump::Break).expect("a break is in a loop");
    let agrees = |phi| is_same(func, incoming(func, phi, ends[0]), incoming(func, phi, ends[1]));
    let is_mergeable = (first_side == side || is_free_to_negate(func, func.condition(first)))
        && func.insts(between).all(|inst| can_speculate(func, types, inst))
        && func.insts(between).map(|inst| cost(func, inst)).sum::<usize>() <= MAX_SPECULATED
        && func.phis(exit).all(agrees);
    if is_mergeable {
        let (earlier, own) = (func.condition(first), func.condition(second));
        let mut builder =
            Builder { span: func.node_span(node), ..func.builder(func.end_of(between)) };
        let earlier = oriented(&mut builder, earlier, first_side == side);
        let either = if side { builder.ior(earlier, own) } else { builder.iand(earlier, own) };
        func.set_condition(second, either);
        surgery::fold_if(func, node, !first_side);
    }
    is_mergeable
}

/// Moves a counter's test from the top of the loop to the end, if the first iteration passes it.
/// The body then starts with code that is sure to run, but no longer has the test's outcome.
fn test_at_end(func: &mut Function, header: &Header, node: Node) -> bool {
    let Some((simple, test, exit)) = passed_test(func, header, node) else { return false };
    close_loop(func, node);
    let (top, branch) = (simple.header(func), func.as_if(test).expect("an if"));
    let condition = func.condition(branch);
    let results = func.phis(func.block_after(node)).map(|phi| (phi, position_in(func, phi, exit)));
    let operands = (0..func.srcs(condition).len()).map(|position| (condition, position));
    for (user, position) in results.chain(operands).collect::<Vec<_>>() {
        if let Some([_, next]) = simple.carried(func, func.src(user, position)) {
            func.set_use(Use { user, position }, next);
        }
    }
    let immediates: Insts = func.insts(top).filter(|&inst| is_immediate(func, inst)).collect();
    surgery::move_all(func, &immediates, func.end_of(simple.preheader(func)));
    let code = func.extract_node(test);
    func.move_inst(condition, func.end_of(simple.latch(func)));
    func.insert_fragment(code, func.end_of(simple.latch(func)));
    true
}

/// The if at the top of a loop that breaks on a comparison of counters, and the block that breaks.
fn passed_test(func: &Function, header: &Header, node: Node) -> Option<(SimpleLoop, Node, Block)> {
    let body = func.as_loop(node)?.body;
    let (top, latch) = (func.first_block(body), func.last_block(body));
    let test = func.node_after(top)?;
    let branch = func.as_if(test)?;
    let (side, condition) = (exit_side(func, branch)?, func.condition(branch));
    let is_free = |inst| func.is_phi(inst) || is_immediate(func, inst);
    let last_if = func.node_before(latch).and_then(|last| func.as_if(last));
    let ends_in_test = func.insts(latch).all(is_free)
        && last_if.is_some_and(|last| last.arms().iter().any(|&arm| !falls_through(func, arm)));
    if ends_in_test
        || !func.insts(top).filter(|&inst| !is_free(inst)).eq([condition])
        || func.only_use(condition).is_none()
        || func.phis(func.block_after(test)).next().is_some()
    {
        return None;
    }
    let simple = SimpleLoop::new(func, node)?;
    let first = |&src: &Src| {
        let value = simple.carried(func, src.value).map_or(src.value, |[initial, _]| initial);
        func.const_scalar(Src { value, ..src })
    };
    let [left, right] = func.srcs(condition) else { return None };
    let op = func.alu_op(condition).filter(|_| func.width(*left) == 1)?;
    let operands = [first(left)?, first(right)?];
    let outcome = op.evaluate_scalar(func.bits(left.value), header.float_modes(), &operands)?;
    ((outcome != 0) != side).then(|| (simple, test, func.last_block(branch.arm(side))))
}
