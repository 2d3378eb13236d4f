//! Where one instruction can stand in for two equal ones, neither of which dominates the other.

use smallvec::SmallVec;

use super::speculation::{Hazard, hazard, is_expensive};
use super::surgery::Insts;
use crate::analysis::structure;
use crate::ir::{Block, Cursor, Function, If, Inst, Node, Types};
use crate::ops::Effect;
use crate::passes::memory::Effects;

/// How far into an arm an instruction that cannot be speculated is looked for.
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
            && [earlier, later]
                .iter()
                .all(|&inst| lead(func, func.block_of(inst)).any(|each| each == inst))
    };
    let is_cheap = hazard.is_none() && !func.alu_op(earlier).is_some_and(is_expensive);
    let is_there = |value| !structure::is_inside(func, func.block_of(value), node);
    let may_move =
        (is_cheap || is_always_run()) && func.srcs(earlier).iter().all(|src| is_there(src.value));
    may_move.then(|| func.end_of(before))
}

/// Shares the loads of changing memory that both arms start with. Returns how many went.
pub(super) fn hoist_loads(func: &mut Function, node: Node, branch: If) -> usize {
    let leading = |arm| -> Insts {
        let insts = lead(func, func.first_block(arm));
        insts.filter(|&inst| !func.is_pure(inst) && is_plain_load(func, inst)).collect()
    };
    if branch.arms().iter().any(|&arm| func.is_empty_region(arm)) {
        return 0;
    }
    let ([firsts, mut seconds], mut hoisted) = (branch.arms().map(leading), 0);
    for load in firsts {
        let is_twin = |&other: &Inst| {
            func.kind(load) == func.kind(other)
                && func.shape(load) == func.shape(other)
                && func.srcs(load) == func.srcs(other)
                && func.indices(load) == func.indices(other)
        };
        if let Some(position) = seconds.iter().position(is_twin) {
            func.move_inst(load, func.end_of(func.block_before(node)));
            func.replace(seconds.remove(position), load);
            hoisted += 1;
        }
    }
    hoisted
}

/// Whether it only reads memory, and not to hear from another invocation.
pub(super) fn is_plain_load(func: &Function, inst: Inst) -> bool {
    func.as_intrinsic(inst).is_some_and(|op| matches!(op.info().effect, Effect::Load(_)))
        && func.is_removable(inst)
        && Effects::of(func, inst).is_some_and(|effects| !effects.may_signal())
}

/// From the outside in, the block before each if and loop around `inst`, and then its own.
fn enclosing_blocks(func: &Function, inst: Inst) -> SmallVec<[Block; 8]> {
    let block = func.block_of(inst);
    let outer = func.ancestors(block).map(|node| func.block_before(node));
    let mut blocks: SmallVec<[Block; 8]> = std::iter::once(block).chain(outer).collect();
    blocks.reverse();
    blocks
}

/// The instructions of `block` before the first that has an effect.
fn lead(func: &Function, block: Block) -> impl Iterator<Item = Inst> {
    func.insts(block).take(MAX_LEAD).take_while(|&inst| func.is_removable(inst))
}
