//! Marks values, blocks and loops as `div` or `con` for printing.

use cranelift_entity::SecondaryMap;

use crate::analysis::Divergence;
use crate::ir::{Block, Function, Globals, Jump, Node, NodeKind, Progress, Region};
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::function("divergence-analysis", "Prints what differs within a subgroup as `div`", run)
        .differences(
            "It needs no loop-closed form. The marks stay as they are when later passes change \
             the code, so run it last.",
        )
        .idempotent();

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let divergence = Divergence::new(func);
    let mut is_changed = !std::mem::replace(&mut func.shows_divergence, true);
    let mut partial = SecondaryMap::new();
    find_partial_blocks(func, &divergence, func.body(), false, &mut partial);
    for &block in divergence.cfg().blocks() {
        is_changed |= func.is_block_marked_divergent(block) != partial[block];
        func.mark_block_divergent(block, partial[block]);
    }
    for value in func.all_insts().filter(|&inst| func.has_result(inst)).collect::<Vec<_>>() {
        let is_divergent = divergence.is_divergent(value);
        is_changed |= func.is_marked_divergent(value) != is_divergent;
        func.mark_divergent(value, is_divergent);
        cx.count("divergent values", is_divergent.into());
    }
    for node in func.loops_inside_out().map(|(node, _)| node).collect::<Vec<Node>>() {
        is_changed |= func.is_loop_marked_divergent(node) != divergence.has_divergent_break(node);
        func.mark_loop_divergent(node, divergence.has_divergent_break(node));
    }
    is_changed.into()
}

/// Finds the blocks that may run without some of the invocations that started the innermost
/// loop's iteration, or the function. Returns whether some may have jumped out of `region`.
fn find_partial_blocks(
    func: &Function,
    divergence: &Divergence,
    region: Region,
    is_partial: bool,
    partial: &mut SecondaryMap<Block, bool>,
) -> bool {
    let mut some_left = false;
    for block in func.top_blocks(region) {
        partial[block] = is_partial || some_left;
        let Some(node) = func.node_after(block) else { break };
        match func.node_kind(node) {
            NodeKind::If(branch) => {
                let is_split = partial[block] || divergence.is_divergent_if(node);
                for arm in branch.arms() {
                    some_left |= find_partial_blocks(func, divergence, arm, is_split, partial);
                }
            }
            NodeKind::Loop(repeat) => {
                for part in std::iter::once(repeat.body).chain(repeat.continuing) {
                    find_partial_blocks(func, divergence, part, false, partial);
                }
            }
        }
    }
    let jump = func.jump_of(func.last_block(region));
    some_left || is_partial && matches!(jump, Some(Jump::Break | Jump::Continue))
}
