//! Moves what is the same in every iteration of a loop to just before it.
//!
//! An instruction that may fault moves only from the start of the loop, where it would run anyway.
//! So does a load of memory that nothing in the loop can change.

use rustc_hash::FxHashMap;

use super::hoisting::is_plain_load;
use super::speculation::{Hazard, hazard};
use super::surgery;
use crate::analysis::{Cfg, structure};
use crate::ir::{Block, Function, Globals, Inst, Node, Progress, Region, Src, Types};
use crate::ops::Modes;
use crate::passes::memory::{Effects, aliasing_modes};
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::function("opt-licm", "Moves invariant code out of loops", run)
    .differences(
        "What cannot fault moves from anywhere in a loop, through all its levels at once. \
         Loads of memory that the loop does not write move too. \
         A constant moves only with an instruction that uses it.",
    );

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if !func.loops_inside_out().any(|(node, _)| func.is_node_edited(node)) {
        return Progress::Unchanged;
    }
    let cfg = Cfg::new(func);
    let mut walk = Walk {
        func,
        types: &globals.types,
        cfg,
        loops: Vec::new(),
        changing: FxHashMap::default(),
        moved: 0,
    };
    walk.region(walk.func.body(), false);
    cx.count("instructions hoisted", walk.moved);
    (walk.moved > 0).into()
}

struct Walk<'f> {
    func: &'f mut Function,
    types: &'f Types,
    cfg: Cfg,
    /// The loops around the block in hand, from the outermost.
    loops: Vec<Node>,
    /// The memory that may change while each loop runs.
    changing: FxHashMap<Node, Modes>,
    moved: usize,
}

impl Walk<'_> {
    fn region(&mut self, region: Region, mut is_header: bool) {
        let mut block = self.func.first_block(region);
        while self.cfg.is_reachable(block) {
            if !self.loops.is_empty() {
                self.block(block, std::mem::take(&mut is_header));
            }
            let Some(node) = self.func.node_after(block) else { return };
            let (body, outer) =
                (self.func.as_loop(node).map(|repeat| repeat.body), self.loops.len());
            self.loops.extend(body.map(|_| node));
            for inner in structure::regions(self.func, node) {
                self.region(inner, Some(inner) == body);
            }
            self.loops.truncate(outer);
            block = self.func.block_after(node);
        }
    }

    /// `is_certain` says that whoever enters the innermost loop runs the block's first instruction.
    fn block(&mut self, block: Block, mut is_certain: bool) {
        let mut next = self.func.first_inst(block);
        while let Some(inst) = next {
            next = self.func.next_inst(inst);
            if surgery::is_immediate(self.func, inst) || !is_certain && self.is_tied(inst, block) {
                continue;
            }
            let outermost = match hazard(self.func, self.types, inst) {
                None => 0,
                Some(Hazard::Fault) if is_certain => self.loops.len() - 1,
                Some(Hazard::Changing) if is_certain && self.is_steady_load(inst) => {
                    self.loops.len() - 1
                }
                Some(hazard) => {
                    is_certain &= hazard != Hazard::Effect;
                    continue;
                }
            };
            let srcs = self.func.srcs(inst).iter().map(|src| src.value);
            let computed = srcs.filter(|&value| !surgery::is_immediate(self.func, value));
            let level = computed.map(|value| self.level(value)).fold(outermost, usize::max);
            if level < self.loops.len() {
                self.hoist(inst, level);
            }
        }
    }

    /// Whether it needs a value of its own block. That is so for most, and is quick to see.
    fn is_tied(&self, inst: Inst, block: Block) -> bool {
        self.func.srcs(inst).iter().any(|src| {
            self.func.block_of(src.value) == block && !surgery::is_immediate(self.func, src.value)
        })
    }

    fn is_steady_load(&mut self, inst: Inst) -> bool {
        let (func, Some(&node)) = (&*self.func, self.loops.last()) else { return false };
        let is_fixed = |src: &Src| {
            surgery::is_immediate(func, src.value) || self.level(src.value) < self.loops.len()
        };
        if !is_plain_load(func, inst) || !func.srcs(inst).iter().all(is_fixed) {
            return false;
        }
        let changing = *self.changing.entry(node).or_insert_with(|| {
            let insts = func.blocks_in_node(node).flat_map(|block| func.insts(block));
            let clobbers = insts.filter_map(|inst| Some(Effects::of(func, inst)?.clobbers()));
            // Shaders do wait on shared memory without a barrier.
            aliasing_modes(clobbers.fold(Modes::SHARED, Modes::union))
        });
        Effects::of(func, inst).is_some_and(|effects| !effects.reads().intersects(changing))
    }

    /// How many of the loops are around `value` too.
    fn level(&self, value: Inst) -> usize {
        let home = self.func.block_of(value);
        self.loops.partition_point(|&node| self.cfg.is_inside(self.func, home, node))
    }

    fn hoist(&mut self, inst: Inst, level: usize) {
        let cursor = self.func.end_of(self.func.block_before(self.loops[level]));
        for position in 0..self.func.srcs(inst).len() {
            let value = self.func.src(inst, position);
            if self.level(value) > level {
                self.func.move_inst(value, cursor);
            }
        }
        self.func.move_inst(inst, cursor);
        self.moved += 1;
    }
}
