//! Removes control flow that decides nothing: ifs with a constant condition, code that cannot be
//! reached, loops that never repeat, and ifs and loops whose work nothing needs.
//!
//! A loop that has a break is assumed to end, unless it may be waiting for another invocation.

use std::ops::BitOrAssign;

use rustc_hash::FxHashSet;

use super::exits::{self, Exits};
use super::surgery::{self, phis_of};
use crate::ir::{
    Block, Function, Globals, If, Inst, InstKind, Jump, Loop, Node, NodeKind, Progress, Region,
    Src, Value,
};
use crate::ops::{Effect, Modes, Place};
use crate::passes::{Context, Pass};

/// Unwrapping a loop turns its phis into their first values, which may decide the ifs in it.
const MAX_SWEEPS: usize = 3;

pub const PASS: Pass =
    Pass::function("opt-dead-cf", "Removes constant, unreachable and unused control flow", run)
        .differences(
            "A loop that never repeats goes even if it has several breaks. \
             A loop without a break stays.",
        );

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    if surgery::is_straight(func) {
        return Progress::Unchanged;
    }
    let mut progress = Progress::Unchanged;
    for _ in 0..MAX_SWEEPS {
        let counts = Sweep::run(func, func.body(), true);
        cx.count("constant ifs folded", counts.folded);
        cx.count("unused ifs and loops removed", counts.unused);
        cx.count("loops of one iteration unwrapped", counts.unwrapped);
        cx.count("unreachable stretches removed", counts.unreachable);
        progress |=
            (counts.folded + counts.unused + counts.unwrapped + counts.unreachable > 0).into();
        if counts.unwrapped == 0 {
            break;
        }
    }
    progress
}

/// Leaves only empty blocks out of reach, each the last of its region. Their phi sources are
/// undefined.
pub fn remove_unreachable(func: &mut Function) -> Progress {
    (Sweep::run(func, func.body(), false).unreachable > 0).into()
}

/// Does the pass's work on one loop, which must have a break that can be reached.
pub(super) fn sweep_loop(func: &mut Function, node: Node, body: Region) {
    let mut sweep = Sweep { func, simplifies: true, counts: Counts::default() };
    sweep.repeat(node, Loop { body, continuing: None });
}

#[derive(Default)]
struct Counts {
    folded: usize,
    unused: usize,
    unwrapped: usize,
    unreachable: usize,
}

/// What a piece of code may do.
#[derive(Clone, Copy, Default)]
struct Behaviour {
    goes_on: bool,
    breaks: bool,
    continues: bool,
    has_effect: bool,
    /// Reads what other invocations or time can change.
    watches: bool,
}

impl BitOrAssign for Behaviour {
    fn bitor_assign(&mut self, other: Self) {
        self.goes_on |= other.goes_on;
        self.breaks |= other.breaks;
        self.continues |= other.continues;
        self.has_effect |= other.has_effect;
        self.watches |= other.watches;
    }
}

struct Sweep<'f> {
    func: &'f mut Function,
    /// Whether to do more than remove unreachable code.
    simplifies: bool,
    counts: Counts,
}

impl<'f> Sweep<'f> {
    fn run(func: &'f mut Function, region: Region, simplifies: bool) -> Counts {
        let mut sweep = Self { func, simplifies, counts: Counts::default() };
        sweep.region(region);
        sweep.counts
    }

    fn region(&mut self, region: Region) -> Behaviour {
        let mut whole = Behaviour { goes_on: true, ..Behaviour::default() };
        let mut block = self.func.first_block(region);
        while let Some(node) = self.func.node_after(block) {
            let (part, next) = match self.func.node_kind(node) {
                NodeKind::If(branch) => self.branch(node, branch),
                NodeKind::Loop(repeat) => self.repeat(node, repeat),
            };
            whole |= part;
            if !part.goes_on {
                self.cut_after(node);
                whole.goes_on = false;
                break;
            }
            block = next;
        }
        let jump = self.func.jump_of(self.func.last_block(region));
        whole.goes_on &= jump.is_none();
        whole.breaks |= jump == Some(Jump::Break);
        whole.continues |= jump == Some(Jump::Continue);
        if self.simplifies && region != self.func.body() {
            self.add_instructions(region, &mut whole);
        }
        whole
    }

    fn add_instructions(&self, region: Region, behaviour: &mut Behaviour) {
        let func = &*self.func;
        for inst in func.top_blocks(region).flat_map(|block| func.insts(block)) {
            if behaviour.has_effect {
                return;
            }
            let stays_in_loop = matches!(func.as_jump(inst), Some(Jump::Break | Jump::Continue));
            behaviour.has_effect = !func.is_removable(inst) && !stays_in_loop;
            behaviour.watches = behaviour.watches || watches(func, inst);
        }
    }

    /// Returns the block to go on with too.
    fn branch(&mut self, node: Node, branch: If) -> (Behaviour, Block) {
        let nothing = Behaviour { goes_on: true, ..Behaviour::default() };
        if let Some(known) = decided(self.func, self.func.condition(branch))
            && self.simplifies
        {
            self.counts.folded += 1;
            return (nothing, surgery::fold_if(self.func, node, known));
        }
        let mut arms = self.region(branch.then_arm);
        arms |= self.region(branch.else_arm);
        let matters = arms.has_effect || arms.breaks || arms.continues;
        if self.simplifies && !matters && !self.has_used_phi(node) {
            return (nothing, self.delete_unused(node));
        }
        (arms, self.func.block_after(node))
    }

    fn repeat(&mut self, node: Node, repeat: Loop) -> (Behaviour, Block) {
        let mut inside = self.region(repeat.body);
        let mut repeats = inside.goes_on || inside.continues;
        if let Some(continuing) = repeat.continuing {
            if repeats {
                let rest = self.region(continuing);
                repeats = rest.goes_on || rest.continues;
                inside |= rest;
            } else {
                self.cut(self.func.first_block(continuing));
            }
        }
        let outside = Behaviour {
            goes_on: inside.breaks,
            has_effect: inside.has_effect || !inside.breaks || repeats && inside.watches,
            watches: inside.watches,
            ..Behaviour::default()
        };
        if self.simplifies && !outside.has_effect && !self.has_used_result(node) {
            return (Behaviour { watches: false, ..outside }, self.delete_unused(node));
        }
        if self.simplifies && !repeats && inside.breaks && repeat.continuing.is_none() {
            let exits = Exits::find(self.func, repeat.body, Jump::Break);
            if !exits.needs_flag && exits.fits(self.func) {
                self.counts.unwrapped += 1;
                return (outside, exits::unwrap_loop(self.func, node, exits));
            }
        }
        (outside, self.func.block_after(node))
    }

    fn has_used_phi(&self, node: Node) -> bool {
        self.func.phis(self.func.block_after(node)).any(|phi| self.func.is_used(phi))
    }

    fn has_used_result(&self, node: Node) -> bool {
        let func = &*self.func;
        self.has_used_phi(node) || {
            let inside: FxHashSet<Block> = func.blocks_in_node(node).collect();
            let values = func.blocks_in_node(node).flat_map(|block| func.insts(block));
            let mut uses = values.flat_map(|value| func.uses(value));
            uses.any(|each| !inside.contains(&func.block_of_use(each)))
        }
    }

    fn delete_unused(&mut self, node: Node) -> Block {
        self.counts.unused += 1;
        let phis = phis_of(self.func, self.func.block_after(node));
        phis.into_iter().for_each(|phi| self.func.remove(phi));
        surgery::delete_node(self.func, node)
    }

    fn cut_after(&mut self, node: Node) {
        self.cut(self.func.block_after(node));
    }

    /// Deletes the region's code from `block` on, which nothing reaches.
    fn cut(&mut self, block: Block) {
        let func = &*self.func;
        let feeds_phi =
            |next| func.phis(next).any(|phi| !func.is_undef(surgery::incoming(func, phi, block)));
        let has_code = func.first_inst(block).is_some() || func.node_after(block).is_some();
        if has_code || func.successors(block).into_iter().any(feeds_phi) {
            self.counts.unreachable += 1;
            surgery::delete_rest(self.func, block);
            surgery::add_undefined_srcs(self.func, block);
        }
    }
}

/// A condition's value, if it is constant or undefined, or a phi that this sweep has left with one
/// constant.
fn decided(func: &Function, condition: Value) -> Option<bool> {
    let own = [Src::from(condition)];
    let srcs = if func.is_phi(condition) { func.srcs(condition) } else { &own };
    let mut values = srcs.iter().map(|src| src.value).filter(|&value| !func.is_undef(value));
    let Some(first) = values.next() else { return Some(false) };
    let bits = func.const_scalar(first)?;
    values.all(|value| func.const_scalar(value) == Some(bits)).then_some(bits != 0)
}

fn watches(func: &Function, inst: Inst) -> bool {
    let InstKind::Intrinsic(op) = func.kind(inst) else { return false };
    let modes = match op.info().effect {
        Effect::Load(Place::Deref) => func.as_deref(func.src(inst, 0)).map(|deref| deref.modes),
        Effect::Load(Place::Fixed(modes)) => Some(modes),
        _ => None,
    };
    !func.is_pure(inst) && !modes.is_some_and(|modes| Modes::TEMP.contains(modes))
}
