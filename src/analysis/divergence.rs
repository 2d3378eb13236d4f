//! Which values may differ between the invocations of a subgroup.
//!
//! Divergence spreads from its sources along uses, and through control flow to the phis where
//! invocations that took different paths meet. A value that is uniform inside a loop is divergent
//! after it if invocations leave in different iterations, so loop-closed form is not needed.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use super::Cfg;
use crate::ir::{Block, Function, Inst, InstKind, Jump, Node, Value};
use crate::ops::{Effect, IntrinsicOp, Modes, Place, Traits, idx};

/// Memory that gives every invocation the same value at one address.
const COMMON_MEMORY: Modes = Modes::BUFFER
    .union(Modes::UNIFORM)
    .union(Modes::UBO)
    .union(Modes::PUSH_CONST)
    .union(Modes::CONSTANT)
    .union(Modes::SHARED)
    .union(Modes::TASK_PAYLOAD)
    .union(Modes::IMAGE);

/// The divergence of one function.
pub struct Divergence {
    cfg: Cfg,
    loops: SecondaryMap<Block, PackedOption<Node>>,
    values: EntitySet<Value>,
    ifs: EntitySet<Node>,
    breaks: EntitySet<Node>,
    continues: EntitySet<Node>,
    /// Blocks that a divergent if holds, with no loop between.
    guarded: EntitySet<Block>,
    pending: Vec<Inst>,
}

impl Divergence {
    pub fn new(func: &Function) -> Self {
        let mut this = Self {
            cfg: Cfg::new(func),
            loops: SecondaryMap::with_capacity(func.block_capacity()),
            values: EntitySet::with_capacity(func.inst_capacity()),
            ifs: EntitySet::new(),
            breaks: EntitySet::new(),
            continues: EntitySet::new(),
            guarded: EntitySet::new(),
            pending: Vec::new(),
        };
        for block in func.blocks() {
            this.loops[block] = match func.parent(block) {
                Some(node) if func.as_loop(node).is_some() => node.into(),
                Some(node) => this.loops[func.block_before(node)],
                None => None.into(),
            };
            for inst in func.insts(block).filter(|&inst| is_source(func, inst)) {
                this.mark(inst);
            }
        }
        while let Some(inst) = this.pending.pop() {
            match func.kind(inst) {
                InstKind::Condition(node) => this.split_at_if(func, node),
                _ => func.users(inst).for_each(|user| this.reach(func, user)),
            }
        }
        this
    }

    /// The graph that it was computed on.
    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// Whether `value` may differ between the invocations that compute it together.
    pub fn is_divergent(&self, value: Value) -> bool {
        self.values.contains(value)
    }

    /// Whether `value` may differ between the invocations that read it in `block`.
    pub fn is_divergent_at(&self, func: &Function, value: Value, block: Block) -> bool {
        self.is_divergent(value) || self.loop_left(func, value, block).is_some()
    }

    /// The outermost loop with a divergent break that lies around `value` but not around `block`.
    /// A constant counts as in no loop.
    pub fn loop_left(&self, func: &Function, value: Value, block: Block) -> Option<Node> {
        if self.breaks.is_empty() || matches!(func.kind(value), InstKind::Const | InstKind::Undef) {
            return None;
        }
        let outer = |&node: &Node| self.loop_of(func.block_before(node));
        std::iter::successors(self.loop_of(func.block_of(value)), outer)
            .take_while(|&node| !self.cfg.is_inside(func, block, node))
            .filter(|&node| self.has_divergent_break(node))
            .last()
    }

    /// The innermost loop around `block`.
    pub fn loop_of(&self, block: Block) -> Option<Node> {
        self.loops[block].expand()
    }

    /// Whether invocations may take different arms of this if.
    pub fn is_divergent_if(&self, node: Node) -> bool {
        self.ifs.contains(node)
    }

    /// Whether invocations may leave this loop in different iterations, or by different breaks.
    pub fn has_divergent_break(&self, node: Node) -> bool {
        self.breaks.contains(node)
    }

    /// Whether invocations may start an iteration of this loop from different places.
    pub fn has_divergent_continue(&self, node: Node) -> bool {
        self.continues.contains(node)
    }

    /// Whether `block` may run without some of the invocations that entered the function.
    pub fn is_divergent_block(&self, func: &Function, block: Block) -> bool {
        func.ancestors(block)
            .any(|node| self.is_divergent_if(node) || self.has_divergent_break(node))
    }

    fn mark(&mut self, inst: Inst) {
        if self.values.insert(inst) {
            self.pending.push(inst);
        }
    }

    /// A source of `user` has turned out to be divergent.
    fn reach(&mut self, func: &Function, user: Inst) {
        let stays_uniform = match func.as_intrinsic(user) {
            Some(IntrinsicOp::Reduce) => true,
            Some(IntrinsicOp::Shuffle) => {
                let block = func.block_of(user);
                func.srcs(user).iter().any(|src| !self.is_divergent_at(func, src.value, block))
            }
            Some(op) => op.is(Traits::UNIFORM),
            None => false,
        };
        if !stays_uniform {
            self.mark(user);
        }
    }

    fn mark_phis(&mut self, func: &Function, block: Block) {
        func.phis(block).for_each(|phi| self.mark(phi));
    }

    fn split_at_if(&mut self, func: &Function, node: Node) {
        self.ifs.insert(node);
        let after = func.block_after(node);
        if self.cfg.predecessors(after).len() > 1 {
            self.mark_phis(func, after);
        }
        let Some(around) = self.loop_of(after) else { return };
        if self.guarded.contains(after) {
            return;
        }
        for block in func.blocks_in_node(node) {
            if self.loop_of(block) == Some(around) && self.guarded.insert(block) {
                match func.jump_of(block) {
                    Some(Jump::Break) => self.split_at_break(func, around),
                    Some(Jump::Continue) => self.split_at_continue(func, around),
                    _ => {}
                }
            }
        }
    }

    /// Invocations that wait for the next iteration miss any break in this one.
    fn split_at_continue(&mut self, func: &Function, node: Node) {
        if self.continues.insert(node) {
            let (body, continuing) = func.regions_of(node);
            self.mark_phis(func, func.first_block(continuing.unwrap_or(body)));
            self.split_at_break(func, node);
        }
    }

    fn split_at_break(&mut self, func: &Function, node: Node) {
        if !self.breaks.insert(node) {
            return;
        }
        self.mark_phis(func, func.block_after(node));
        for value in func.blocks_in_node(node).flat_map(|block| func.insts(block)) {
            if self.is_divergent(value)
                || matches!(func.kind(value), InstKind::Const | InstKind::Undef)
            {
                continue;
            }
            for each in func.uses(value) {
                if !self.cfg.is_inside(func, func.block_of_use(each), node) {
                    self.reach(func, each.user);
                }
            }
        }
    }
}

/// Whether the result of `inst` is divergent whatever its sources are.
fn is_source(func: &Function, inst: Inst) -> bool {
    let op = match func.kind(inst) {
        InstKind::Intrinsic(op) => op,
        InstKind::Call(_) | InstKind::UnknownAlu(..) | InstKind::UnknownIntrinsic(_) => {
            return func.has_result(inst);
        }
        _ => return false,
    };
    if !func.has_result(inst) || op.is(Traits::UNIFORM) {
        return false;
    }
    match op.info().effect {
        _ if op == IntrinsicOp::Reduce => func.index(inst, idx::CLUSTER_SIZE) != 0,
        _ if op.is(Traits::VARYING) || func.srcs(inst).is_empty() => true,
        Effect::Atomic(_) | Effect::Opaque(_) => true,
        Effect::Load(Place::Deref) => {
            !func.as_deref(func.src(inst, 0)).is_some_and(|it| COMMON_MEMORY.contains(it.modes))
        }
        _ => false,
    }
}
