//! Where one instruction can stand in for two equal ones, neither of which dominates the other.

use smallvec::SmallVec;

use super::speculation::{Hazard, hazard, is_expensive};
use crate::analysis::structure;
use crate::ir::{Block, Cursor, Function, Inst, Types};

/// How far into an arm an instruction that may fault is looked for.
const MAX_LEAD: usize = 64;

/// The place before both instructions to which `earlier` may move, if it has to go no further
/// than the start of an if or a loop around it.
pub fn common_place(func: &Function, types: &Types, earlier: Inst, later: Inst) -> Option<Cursor> {
    let hazard = hazard(func, types, earlier);
    if !matches!(hazard, None | Some(Hazard::Fault)) {
        return None;
    }
    let (first, second) = (enclosing_blocks(func, earlier), enclosing_blocks(func, later));
    let shares_region = |(a, b): &(&Block, &Block)| func.region_of(**a) == func.region_of(**b);
    let (&before, _) = first.iter().zip(&second).take_while(shares_region).last()?;
    let node = func.node_after(before).filter(|_| before != func.block_of(earlier))?;
    let is_always_run = || {
        let starts = func.as_if(node).map(|branch| branch.arms().map(|arm| func.first_block(arm)));
        starts == Some([earlier, later].map(|inst| func.block_of(inst)))
            && leads_block(func, earlier)
            && leads_block(func, later)
    };
    let is_cheap = hazard.is_none() && !func.alu_op(earlier).is_some_and(is_expensive);
    let is_there = |value| !structure::is_inside(func, func.block_of(value), node);
    let may_move =
        (is_cheap || is_always_run()) && func.srcs(earlier).iter().all(|src| is_there(src.value));
    may_move.then(|| func.end_of(before))
}

/// From the outside in, the block before each if and loop around `inst`, and then its own.
fn enclosing_blocks(func: &Function, inst: Inst) -> SmallVec<[Block; 8]> {
    let block = func.block_of(inst);
    let outer = func.ancestors(block).map(|node| func.block_before(node));
    let mut blocks: SmallVec<[Block; 8]> = std::iter::once(block).chain(outer).collect();
    blocks.reverse();
    blocks
}

/// Whether nothing with an effect comes before `inst` in its block.
fn leads_block(func: &Function, inst: Inst) -> bool {
    let insts = func.insts(func.block_of(inst)).take(MAX_LEAD);
    insts.take_while(|&each| func.is_removable(each)).any(|each| each == inst)
}
