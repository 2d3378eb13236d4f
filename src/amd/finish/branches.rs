//! Removes branches that cost more than they save, and lays loops out with one branch a round.

use crate::amd::isa::{Flags, op};
use crate::amd::mir::{BlockId, Exit, Inst, Program};

/// Up to this many cheap instructions are run with an empty `exec` rather than skipped.
const MAX_UNSKIPPED: usize = 4;
/// A loop's test of up to this many instructions is repeated at its end.
const MAX_REPEATED: usize = 8;

pub fn simplify_branches(program: &mut Program) {
    drop_short_skips(program);
    thread_jumps(program);
    merge_blocks(program);
    close_loops(program);
}

fn is_harmless_without_lanes(inst: &Inst) -> bool {
    (inst.is_arithmetic() || inst.writes_exec())
        && !inst.has(Flags::TRANSCENDENTAL)
        && !inst.is_convergent()
}

fn drop_short_skips(program: &mut Program) {
    for id in (0..program.blocks.len()).rev() {
        let Exit::Branch { opcode: op::s_cbranch_execz, taken, otherwise } =
            program.blocks[id].exit
        else {
            continue;
        };
        let (mut next, mut length) = (otherwise, 0);
        while next != taken && length <= MAX_UNSKIPPED {
            let block = &program.blocks[next];
            match block.exit {
                Exit::Jump(target)
                    if target > next && block.insts.iter().all(is_harmless_without_lanes) =>
                {
                    (next, length) = (target, length + block.insts.len());
                }
                _ => break,
            }
        }
        if next == taken && length <= MAX_UNSKIPPED {
            program.blocks[id].exit = Exit::Jump(otherwise);
        }
    }
}

/// Sends each branch past the empty blocks that it leads to.
fn thread_jumps(program: &mut Program) {
    let blocks = &mut program.blocks;
    let mut destination: Vec<BlockId> = (0..blocks.len()).collect();
    for (id, block) in blocks.iter().enumerate().rev() {
        if let (Exit::Jump(target), []) = (block.exit, &block.insts[..]) {
            destination[id] = if target > id { destination[target] } else { target };
        }
    }
    for id in 0..blocks.len() {
        let mut exit = blocks[id].exit;
        exit.retarget(|target| destination[target]);
        blocks[id].exit = match exit {
            Exit::Branch { taken, otherwise, .. } if taken == otherwise => Exit::Jump(taken),
            Exit::Jump(target)
                if target != id + 1
                    && blocks[target].insts.is_empty()
                    && blocks[target].exit == Exit::End =>
            {
                Exit::End
            }
            exit => exit,
        };
    }
    drop_unreachable(program);
}

fn drop_unreachable(program: &mut Program) {
    let (mut is_reachable, mut pending) = (vec![false; program.blocks.len()], vec![0]);
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reachable[id], true) {
            pending.extend(program.blocks[id].exit.successors());
        }
    }
    let kept: Vec<BlockId> = (0..is_reachable.len()).filter(|&id| is_reachable[id]).collect();
    program.reorder(&kept);
}

/// Appends a block to the one before it, if only that leads to it.
fn merge_blocks(program: &mut Program) {
    let (predecessors, mut last) = (program.predecessors(), 0);
    for (id, from) in predecessors.iter().enumerate().skip(1) {
        if from.len() == 1 && program.blocks[last].exit == Exit::Jump(id) {
            let (mut insts, exit) =
                (std::mem::take(&mut program.blocks[id].insts), program.blocks[id].exit);
            program.blocks[last].insts.append(&mut insts);
            program.blocks[last].exit = exit;
        } else {
            last = id;
        }
    }
    drop_unreachable(program);
}

/// A loop that tests at its top jumps back to the test. It gets a copy of a short test at its end,
/// and otherwise its end is moved before its top.
fn close_loops(program: &mut Program) {
    let blocks = &mut program.blocks;
    let mut order: Vec<BlockId> = (0..blocks.len()).collect();
    for id in 0..blocks.len() {
        let Exit::Jump(header) = blocks[id].exit else { continue };
        let depth = blocks[id].loop_depth;
        let is_outside = |target: BlockId| target > id || blocks[target].exit == Exit::Jump(id + 1);
        let leaves = |test: BlockId| matches!(blocks[test].exit, Exit::Branch { taken, otherwise, .. } if is_outside(taken) != is_outside(otherwise));
        if header >= id {
            continue;
        }
        if leaves(header) && blocks[header].insts.len() <= MAX_REPEATED {
            let test = blocks[header].clone();
            blocks[id].insts.extend(test.insts);
            blocks[id].exit = test.exit;
        } else if let Some(test) =
            (header..id).rfind(|&it| blocks[it].loop_depth == depth && leaves(it))
            && header > 0
            && blocks[test].exit.leads_to(id + 1)
            && [header, test, id].iter().all(|&it| order[it] == it)
        {
            order[header..=id].rotate_right(id - test);
        }
    }
    program.reorder(&order);
}
