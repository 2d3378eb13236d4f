//! Marks values, blocks and loops as `div` or `con` for printing.

use crate::analysis::Divergence;
use crate::ir::{Function, Globals, Node, Progress};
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
    for &block in divergence.cfg().blocks() {
        let is_divergent = divergence.is_divergent_block(func, block);
        is_changed |= func.is_block_marked_divergent(block) != is_divergent;
        func.mark_block_divergent(block, is_divergent);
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
