//! Removes tests for the first iteration from a loop.
//!
//! A lowered continue construct leaves one at the top: `if later { step }`. The arm for the first
//! iteration goes before the loop, and the other to the end of the body, so nothing is copied.

use smallvec::SmallVec;

use super::convert_to_lcssa::close_loop;
use super::surgery::{self, Insts, incoming, insert_phi, phis_of};
use crate::analysis::loops::SimpleLoop;
use crate::analysis::structure::{self, falls_through};
use crate::ir::{Block, Function, Inst, Jump, Node, Region, Shape, Src, Use, Value};
use crate::ops::AluOp;

/// How many levels of operations are moved to the edges of a loop for one select.
const MAX_DEPTH: usize = 4;

/// Whether the loop has a phi that tells the first iteration from the others.
pub fn has_flag(func: &Function, node: Node, body: Region) -> bool {
    func.phis(func.first_block(body)).any(|phi| first_value(func, node, body, phi).is_some())
}

/// What `flag` is in the first iteration, if it is the opposite in all others.
fn first_value(func: &Function, node: Node, body: Region, flag: Value) -> Option<bool> {
    let is_carried = func.is_phi(flag) && func.block_of(flag) == func.first_block(body);
    if !is_carried || func.shape(flag) != Shape::BOOL {
        return None;
    }
    let before = func.block_before(node);
    let first = func.const_scalar(incoming(func, flag, before))?;
    let is_opposite = |value| func.const_scalar(value) == Some(first ^ 1) || func.is_undef(value);
    func.phi_srcs(flag)
        .all(|(block, value)| block == before || is_opposite(value))
        .then_some(first != 0)
}

/// Takes apart an if on such a flag at the top of the loop.
pub fn rotate_if(func: &mut Function, simple: SimpleLoop) -> bool {
    let header = simple.header(func);
    let Some(node) = func.node_after(header) else { return false };
    let Some(branch) = func.as_if(node) else { return false };
    let Some(first) = first_value(func, simple.node, simple.body, func.condition(branch)) else {
        return false;
    };
    let arms = [branch.arm(first), branch.arm(!first)];
    let (phis, others): (Insts, Insts) = func.insts(header).partition(|&inst| func.is_phi(inst));
    let is_fixed = |&inst: &Inst| {
        let is_carried = |value| func.is_phi(value) && func.block_of(value) == header;
        (surgery::is_immediate(func, inst) || func.as_deref(inst).is_some())
            && !func.srcs(inst).iter().any(|src| is_carried(src.value))
    };
    let breaks = |arm| !structure::jumps(func, arm, Jump::Break).is_empty();
    if !others.iter().all(is_fixed)
        || breaks(arms[0])
        || !arms.iter().all(|&arm| falls_through(func, arm))
    {
        return false;
    }
    if breaks(arms[1]) {
        close_loop(func, simple.node);
    }
    let (preheader, latch) = (simple.preheader(func), simple.latch(func));
    surgery::move_all(func, &others, func.end_of(preheader));

    // Where an arm goes, each phi is its source for that edge. One phi may be another's source.
    let mut rewrites: SmallVec<[(Use, Value); 8]> = SmallVec::new();
    for (arm, edge) in arms.into_iter().zip([preheader, latch]) {
        surgery::resolve_phis(func, func.first_block(arm), header);
        for &phi in &phis {
            let is_in_arm =
                |&each: &Use| structure::is_in_region(func, func.block_of_use(each), arm);
            let value = incoming(func, phi, edge);
            rewrites.extend(func.uses(phi).filter(is_in_arm).map(|each| (each, value)));
        }
    }
    rewrites.into_iter().for_each(|(each, value)| func.set_use(each, value));

    let joined = phis_of(func, func.block_after(node));
    surgery::move_all(func, &joined, func.end_of(header));
    for (arm, edge) in arms.into_iter().zip([preheader, latch]) {
        func.retarget_phi_srcs(header, func.last_block(arm), edge);
        surgery::move_region(func, arm, func.end_of(edge));
    }
    surgery::delete_node(func, node);
    true
}

/// Replaces selects on such a flag by phis, and returns how many.
pub fn rotate_selects(func: &mut Function, simple: SimpleLoop) -> usize {
    let mut selects: SmallVec<[(Inst, bool); 4]> = SmallVec::new();
    for flag in func.phis(simple.header(func)) {
        let Some(first) = first_value(func, simple.node, simple.body, flag) else { continue };
        let is_select = |each: &Use| {
            each.position == 0
                && func.alu_op(each.user) == Some(AluOp::Bcsel)
                && structure::is_inside(func, func.block_of(each.user), simple.node)
        };
        selects.extend(func.uses(flag).filter(is_select).map(|each| (each.user, first)));
    }
    let mut rotated = 0;
    for (select, first) in selects {
        let operands = if first { [1, 2] } else { [2, 1] }.map(|at| func.srcs(select)[at]);
        if !operands.iter().all(|src| is_known_on_edges(func, simple, src.value, MAX_DEPTH)) {
            continue;
        }
        let cursor = func.start_of(simple.header(func));
        let phi = insert_phi(func, cursor, func.shape(select), func.span(select));
        for (src, edge) in operands.into_iter().zip([simple.preheader(func), simple.latch(func)]) {
            let value = on_edge(func, simple, src.value, edge);
            let value = func.builder(func.end_of(edge)).value(Src { value, ..src });
            func.add_phi_src(phi, edge, value);
        }
        func.replace(select, phi);
        rotated += 1;
    }
    rotated
}

/// Whether the value follows from the header's phis, by operations that nothing else needs.
fn is_known_on_edges(func: &Function, simple: SimpleLoop, value: Value, depth: usize) -> bool {
    let is_operation = || {
        func.as_alu(value).is_some()
            && !func.is_convergent(value)
            && func.only_use(value).is_some()
            && func
                .srcs(value)
                .iter()
                .all(|src| is_known_on_edges(func, simple, src.value, depth - 1))
    };
    surgery::is_immediate(func, value)
        || simple.carried(func, value).is_some()
        || !structure::is_inside(func, func.block_of(value), simple.node)
        || depth > 0 && is_operation()
}

/// Computes at the end of `edge` what `value` will be in the iteration that the edge starts.
fn on_edge(func: &mut Function, simple: SimpleLoop, value: Value, edge: Block) -> Value {
    if simple.carried(func, value).is_some() {
        return incoming(func, value, edge);
    } else if !structure::is_inside(func, func.block_of(value), simple.node) {
        return value;
    }
    let srcs: Insts = func.srcs(value).iter().map(|src| src.value).collect();
    let srcs: Insts = srcs.into_iter().map(|src| on_edge(func, simple, src, edge)).collect();
    let user = func.duplicate(value, func.end_of(edge));
    srcs.into_iter()
        .enumerate()
        .for_each(|(position, src)| func.set_use(Use { user, position }, src));
    user
}
