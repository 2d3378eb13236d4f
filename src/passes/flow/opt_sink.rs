//! Moves an instruction to the last block that still comes before all its uses, so that fewer
//! paths run it and its result is held for less long.
//!
//! Nothing moves into or out of a loop. Only instructions whose sources take no more registers
//! than their result move at all.

use cranelift_entity::SecondaryMap;

use super::surgery::{self, is_immediate};
use crate::analysis::{Cfg, Dominance};
use crate::ir::{Block, Function, Globals, Inst, InstKind, Node, Progress};
use crate::ops::IntrinsicOp;
use crate::passes::{Context, OptionKind, Pass, PassOption};

const fn kind(name: &'static str, help: &'static str) -> PassOption {
    PassOption { name, kind: OptionKind::Flag, default: "true", help }
}

pub const PASS: Pass = Pass::function("opt-sink", "Moves instructions towards their uses", run)
    .options(&[
        kind("constants", "Move constants and undefined values"),
        kind("alu", "Move copies, comparisons, derefs and operations on one variable source"),
        kind("loads", "Move system values, and loads of memory that does not change"),
    ])
    .differences("Nothing moves out of a loop, so loop-closed form and uniformity stay.");

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    if surgery::is_straight(func) {
        return Progress::Unchanged;
    }
    let [constants, alu, loads] = ["constants", "alu", "loads"].map(|name| cx.options.flag(name));
    let may_sink = |func: &Function, inst| match func.kind(inst) {
        InstKind::Const | InstKind::Undef => constants,
        InstKind::Alu(_) => alu && !func.is_convergent(inst) && holds_no_more(func, inst),
        InstKind::Deref(_) => alu,
        InstKind::Intrinsic(op) => {
            loads && func.is_pure(inst) && !func.is_convergent(inst) && !interpolates_at_offset(op)
        }
        _ => false,
    };
    let places = Places::new(func);
    let mut moved = 0;
    for &block in places.cfg.blocks().iter().rev().filter(|&&block| places.cfg.is_reachable(block))
    {
        let mut next = func.last_inst(block);
        while let Some(inst) = next {
            next = func.prev_inst(inst);
            if may_sink(func, inst)
                && let Some(target) = places.latest(func, inst, block).filter(|&at| at != block)
            {
                func.move_inst(inst, func.after_phis(target));
                moved += 1;
            }
        }
    }
    cx.count("instructions sunk", moved);
    (moved > 0).into()
}

/// Whether holding an operation's sources is no worse than holding its result.
fn holds_no_more(func: &Function, inst: Inst) -> bool {
    let mut held = func.srcs(inst).iter().filter(|src| !is_immediate(func, src.value));
    let is_copy = func.alu_op(inst).is_some_and(|op| op.is_vec());
    // A boolean takes a mask of the whole subgroup, and a comparison can merge with its user.
    is_copy
        || func.bits(inst) == 1
        || held.next().is_none_or(|first| {
            func.bits(first.value) <= func.bits(inst).max(32)
                && func.width(*first) <= func.components(inst)
                && held.all(|other| other == first)
        })
}

/// These take derivatives in hardware.
fn interpolates_at_offset(op: IntrinsicOp) -> bool {
    use IntrinsicOp::*;
    matches!(op, InterpDerefAtOffset | LoadBarycentricAtOffset | LoadBarycentricCoordAtOffset)
        || matches!(
            op,
            InterpDerefAtSample | LoadBarycentricAtSample | LoadBarycentricCoordAtSample
        )
}

struct Places {
    cfg: Cfg,
    dominance: Dominance,
    loops: SecondaryMap<Block, Option<Node>>,
}

impl Places {
    fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let mut loops = SecondaryMap::with_capacity(func.block_capacity());
        for block in func.blocks() {
            loops[block] = func.parent(block).and_then(|node| match func.as_loop(node) {
                Some(_) => Some(node),
                None => loops[func.block_before(node)],
            });
        }
        Self { dominance: Dominance::new(&cfg), cfg, loops }
    }

    /// The last block in the loop of `home` that dominates every use.
    fn latest(&self, func: &Function, inst: Inst, home: Block) -> Option<Block> {
        let blocks = func.uses(inst).map(|each| func.block_of_use(each));
        let mut target = blocks.clone().next()?;
        for block in blocks {
            if target == home || block == home || !self.cfg.is_reachable(block) {
                return None;
            }
            // The way up is shorter from the earlier block.
            let later;
            (target, later) = match self.cfg.number(block) < self.cfg.number(target) {
                true => (block, target),
                false => (target, block),
            };
            while !self.dominance.dominates(target, later) {
                target = self.dominance.parent(target)?;
            }
        }
        if self.loops[home].is_some_and(|around| !self.cfg.is_inside(func, target, around)) {
            return None;
        }
        while self.loops[target] != self.loops[home] {
            target = func.block_before(self.loops[target]?);
        }
        Some(target)
    }
}
