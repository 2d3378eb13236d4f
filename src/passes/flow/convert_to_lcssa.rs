//! Puts loops in closed form: only the phis just after a loop use its values outside it.
//!
//! Constants and derefs get a copy after the loop instead of a phi, because their users need to
//! see what they are.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::surgery::{self, is_immediate};
use crate::analysis::{Cfg, structure};
use crate::ir::{Block, Function, Globals, Node, Progress, Region, Use, Value};
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass =
    Pass::function("convert-to-lcssa", "Passes each value out of its loop through a phi", run)
        .options(&[PassOption {
            name: "skip-invariants",
            kind: OptionKind::Flag,
            default: "false",
            help: "Leave values alone that are the same in every iteration",
        }])
        .differences("A constant or an undefined value is copied after the loop, and gets no phi.")
        .idempotent();

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let closed = close_loops(func, cx.options.flag("skip-invariants"));
    cx.count("values passed out of loops", closed);
    (closed > 0).into()
}

/// Closes every loop, and returns how many phis and copies that took.
pub fn close_loops(func: &mut Function, skips_invariants: bool) -> usize {
    close_some(func, skips_invariants, &|_| true)
}

/// Closes the loops that `picks` accepts.
pub(super) fn close_some(
    func: &mut Function,
    skips_invariants: bool,
    picks: &dyn Fn(Node) -> bool,
) -> usize {
    if !func.loops_inside_out().any(|(node, _)| picks(node)) {
        return 0;
    }
    let (cfg, varies_in) = (Cfg::new(func), SecondaryMap::new());
    let mut closer = Closer { cfg, picks, skips_invariants, varies_in, closed: 0 };
    closer.visit(func, func.body(), &mut Vec::new());
    closer.closed
}

struct Closer<'p> {
    cfg: Cfg,
    picks: &'p dyn Fn(Node) -> bool,
    skips_invariants: bool,
    /// The last loop in which each value was found to change.
    varies_in: SecondaryMap<Value, Option<Node>>,
    closed: usize,
}

impl Closer<'_> {
    /// Closes the loops in `region`, and adds the values that may be used after it to `open`.
    fn visit(&mut self, func: &mut Function, region: Region, open: &mut Vec<Value>) {
        let mut block = func.first_block(region);
        loop {
            open.extend(func.insts(block).filter(|&inst| func.is_used(inst)));
            let Some(node) = func.node_after(block) else { return };
            let first = open.len();
            structure::regions(func, node).for_each(|inner| self.visit(func, inner, open));
            if func.as_loop(node).is_some() && (self.picks)(node) {
                let mut values = open.split_off(first);
                if self.skips_invariants {
                    self.set_invariants_aside(func, node, &mut values, open);
                }
                let (cfg, after) = (&self.cfg, func.block_after(node));
                let is_later =
                    |each| cfg.is_reachable(each) && cfg.number(each) >= cfg.number(after);
                self.closed += route(func, &values, is_later, after, cfg.predecessors(after));
            }
            block = func.block_after(node);
        }
    }

    fn set_invariants_aside(
        &mut self,
        func: &Function,
        node: Node,
        values: &mut Vec<Value>,
        aside: &mut Vec<Value>,
    ) {
        values.retain(|&value| {
            let varies = !func.is_pure(value)
                || func.is_convergent(value)
                || func.srcs(value).iter().any(|src| self.varies_in[src.value] == Some(node));
            if varies {
                self.varies_in[value] = Some(node);
            } else {
                aside.push(value);
            }
            varies
        });
    }
}

/// Closes one loop of a function in which all code can be reached.
pub(super) fn close_loop(func: &mut Function, node: Node) {
    let inside: FxHashSet<Block> = func.blocks_in_node(node).collect();
    let values: Vec<Value> =
        func.blocks_in_node(node).flat_map(|block| func.insts(block)).collect();
    let breaks: Vec<Block> =
        structure::breaks(func, node).iter().map(|&jump| func.block_of(jump)).collect();
    route(func, &values, |block| !inside.contains(&block), func.block_after(node), &breaks);
}

/// Makes the uses of `values` in some blocks take them from a phi or a copy in `gate`, which
/// dominates those blocks. The values are in the order of the text. Returns how many had such uses.
pub(super) fn route(
    func: &mut Function,
    values: &[Value],
    is_beyond: impl Fn(Block) -> bool,
    gate: Block,
    predecessors: &[Block],
) -> usize {
    let mut copy_place = func.after_phis(gate);
    let mut routed = 0;
    // Going backwards, a deref's copy is seen as a use of its parent and its index.
    for &value in values.iter().rev() {
        let uses: SmallVec<[Use; 4]> =
            func.uses(value).filter(|&each| is_beyond(func.block_of_use(each))).collect();
        if uses.is_empty() {
            continue;
        }
        let stand_in = if is_immediate(func, value) || func.as_deref(value).is_some() {
            let copy = func.duplicate(value, copy_place);
            copy_place.before = Some(copy);
            copy
        } else {
            let phi =
                surgery::insert_phi(func, func.start_of(gate), func.shape(value), func.span(value));
            predecessors.iter().for_each(|&block| func.add_phi_src(phi, block, value));
            phi
        };
        uses.into_iter().for_each(|each| func.set_use(each, stand_in));
        routed += 1;
    }
    routed
}
