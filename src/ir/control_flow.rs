//! The control-flow tree, and the edges that follow from it.

use std::iter::successors;

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::{Cursor, Function, Inst, InstKind, Jump, Moment, Value};
use crate::diag::Span;
use crate::ops::named::named_enum;

/// A basic block: phis, other instructions, and at most one jump.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// An if or a loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "node");

/// Blocks with a node between each two: a function's body, an arm, or part of a loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);
entity_impl!(Region, "region");

/// The instructions of a block. Either half of a split block can keep its run, so that only
/// the shorter half is visited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Run(u32);
entity_impl!(Run, "run");

/// The end of a block, which is what a phi's source names. It goes with the second half of a
/// split block, so no phi is visited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Exit(u32);
entity_impl!(Exit, "exit");

named_enum! {
    /// What the shader's author asked to be done with an if or a loop.
    pub enum Hint {
        None = "",
        Flatten = "flatten",
        DontFlatten = "don't flatten",
        DivergentAlwaysTaken = "divergent always taken",
        Unroll = "unroll",
        DontUnroll = "don't unroll",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct If {
    /// The [`InstKind::Condition`] whose one source is [`Function::condition`].
    pub test: Inst,
    pub then_arm: Region,
    pub else_arm: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    /// Its first block is the loop's header.
    pub body: Region,
    /// The continue construct.
    pub continuing: Option<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    If(If),
    Loop(Loop),
}

#[derive(Clone)]
pub(super) struct RunData {
    pub block: Block,
    pub first: PackedOption<Inst>,
    pub last: PackedOption<Inst>,
    pub edited: Moment,
}

#[derive(Clone)]
pub(super) struct BlockData {
    pub run: Run,
    pub exit: Exit,
    pub region: PackedOption<Region>,
    pub prev: PackedOption<Node>,
    pub next: PackedOption<Node>,
    /// Its neighbours in the text. They follow from the tree, but walks are too many to derive them.
    pub preceding: PackedOption<Block>,
    pub following: PackedOption<Block>,
    pub divergent: bool,
}

#[derive(Clone)]
pub(super) struct NodeData {
    pub kind: NodeKind,
    pub before: Block,
    pub after: Block,
    pub hint: Hint,
    pub span: Span,
    pub divergent: bool,
}

#[derive(Clone)]
pub(super) struct RegionData {
    pub first: Block,
    pub last: Block,
    pub parent: PackedOption<Node>,
}

/// Instructions in blocks.
impl Function {
    /// Whether it is in a block, and so has not been removed.
    pub fn is_placed(&self, inst: Inst) -> bool {
        self.insts[inst].run.is_some()
    }

    /// The block of a placed instruction. A condition counts as in the block before its if.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        let run = self.insts[inst].run.expand();
        run.map_or_else(|| self.block_of_condition(inst), |run| self.runs[run].block)
    }

    #[inline(never)]
    fn block_of_condition(&self, inst: Inst) -> Block {
        let InstKind::Condition(node) = self.kind(inst) else { panic!("{inst} is in no block") };
        self.block_before(node)
    }

    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.runs[self.blocks[block].run].first.expand()
    }

    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.runs[self.blocks[block].run].last.expand()
    }

    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next.expand()
    }

    pub fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].prev.expand()
    }

    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        successors(self.last_inst(block), |&inst| self.prev_inst(inst))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.insts(block).take_while(|&inst| self.is_phi(inst))
    }

    /// Every instruction, in the order of the text.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + Clone + '_ {
        let mut block = self.entry_block();
        let mut next = self.first_inst(block);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while next.is_none() {
                    block = self.next_block(block)?;
                    next = self.first_inst(block);
                }
                next.inspect(|&inst| next = self.next_inst(inst))
            },
        )
    }

    /// The jump that ends `block`.
    pub fn jump_of(&self, block: Block) -> Option<Jump> {
        self.as_jump(self.last_inst(block)?)
    }

    pub fn before(&self, inst: Inst) -> Cursor {
        Cursor { block: self.block_of(inst), before: self.is_placed(inst).then_some(inst) }
    }

    /// Just after `inst`, or for a phi after all phis.
    pub fn after(&self, inst: Inst) -> Cursor {
        let mut rest = successors(self.next_inst(inst), |&next| self.next_inst(next));
        Cursor { block: self.block_of(inst), before: rest.find(|&next| !self.is_phi(next)) }
    }

    /// Before any phis.
    pub fn start_of(&self, block: Block) -> Cursor {
        Cursor { block, before: self.first_inst(block) }
    }

    pub fn after_phis(&self, block: Block) -> Cursor {
        Cursor { block, before: self.insts(block).find(|&inst| !self.is_phi(inst)) }
    }

    /// At the end, but before any jump.
    pub fn before_jump(&self, block: Block) -> Cursor {
        Cursor { block, before: self.last_inst(block).filter(|&last| self.as_jump(last).is_some()) }
    }

    /// After any jump.
    pub fn end_of(&self, block: Block) -> Cursor {
        Cursor { block, before: None }
    }

    /// The last place at which a value for this use can be computed.
    pub fn before_use(&self, each: super::Use) -> Cursor {
        if self.is_phi(each.user) {
            self.before_jump(self.block_of_use(each))
        } else {
            self.before(each.user)
        }
    }
}

impl If {
    /// The then arm and the else arm.
    pub fn arms(self) -> [Region; 2] {
        [self.then_arm, self.else_arm]
    }

    /// The arm that runs when the condition has this value.
    pub fn arm(self, condition: bool) -> Region {
        if condition { self.then_arm } else { self.else_arm }
    }
}

/// The tree.
impl Function {
    pub fn first_block(&self, region: Region) -> Block {
        self.regions[region].first
    }

    pub fn last_block(&self, region: Region) -> Block {
        self.regions[region].last
    }

    /// The region's block, if it has no nodes.
    pub fn only_block(&self, region: Region) -> Option<Block> {
        Some(self.first_block(region)).filter(|&first| first == self.last_block(region))
    }

    /// Whether it has no instructions and no nodes.
    pub fn is_empty_region(&self, region: Region) -> bool {
        self.only_block(region).is_some_and(|block| self.first_inst(block).is_none())
    }

    /// Whether the block has been neither joined to another nor deleted.
    pub fn is_live_block(&self, block: Block) -> bool {
        self.blocks[block].region.is_some()
    }

    pub fn is_live_node(&self, node: Node) -> bool {
        let before = self.block_before(node);
        self.is_live_block(before) && self.node_after(before) == Some(node)
    }

    pub fn region_of(&self, block: Block) -> Region {
        self.blocks[block].region.expect("the block is live")
    }

    pub fn region_parent(&self, region: Region) -> Option<Node> {
        self.regions[region].parent.expand()
    }

    /// The innermost if or loop around `block`.
    pub fn parent(&self, block: Block) -> Option<Node> {
        self.region_parent(self.region_of(block))
    }

    /// The ifs and loops around `block`, from the innermost.
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Node> + Clone + '_ {
        successors(self.parent(block), |&node| self.parent(self.block_before(node)))
    }

    pub fn innermost_loop(&self, block: Block) -> Option<Node> {
        self.ancestors(block).find(|&node| self.as_loop(node).is_some())
    }

    pub fn node_before(&self, block: Block) -> Option<Node> {
        self.blocks[block].prev.expand()
    }

    pub fn node_after(&self, block: Block) -> Option<Node> {
        self.blocks[block].next.expand()
    }

    pub fn block_before(&self, node: Node) -> Block {
        self.nodes[node].before
    }

    pub fn block_after(&self, node: Node) -> Block {
        self.nodes[node].after
    }

    pub fn node_kind(&self, node: Node) -> NodeKind {
        self.nodes[node].kind
    }

    pub fn as_if(&self, node: Node) -> Option<If> {
        if let NodeKind::If(branch) = self.node_kind(node) { Some(branch) } else { None }
    }

    pub fn as_loop(&self, node: Node) -> Option<Loop> {
        if let NodeKind::Loop(repeat) = self.node_kind(node) { Some(repeat) } else { None }
    }

    pub fn condition(&self, branch: If) -> Value {
        self.src(branch.test, 0)
    }

    pub fn hint(&self, node: Node) -> Hint {
        self.nodes[node].hint
    }

    pub fn set_hint(&mut self, node: Node, hint: Hint) {
        self.nodes[node].hint = hint;
    }

    pub fn node_span(&self, node: Node) -> Span {
        self.nodes[node].span
    }

    pub fn set_node_span(&mut self, node: Node, span: Span) {
        self.nodes[node].span = span;
        if let Some(branch) = self.as_if(node) {
            self.set_span(branch.test, span);
        }
    }

    pub fn is_block_marked_divergent(&self, block: Block) -> bool {
        self.blocks[block].divergent
    }

    pub fn mark_block_divergent(&mut self, block: Block, divergent: bool) {
        self.blocks[block].divergent = divergent;
    }

    /// Whether the loop is printed as `div`: invocations leave it at different times.
    pub fn is_loop_marked_divergent(&self, node: Node) -> bool {
        self.nodes[node].divergent
    }

    pub fn mark_loop_divergent(&mut self, node: Node, divergent: bool) {
        self.nodes[node].divergent = divergent;
    }

    /// The first of a node's regions, and the second if it has one.
    pub fn regions_of(&self, node: Node) -> (Region, Option<Region>) {
        match self.node_kind(node) {
            NodeKind::If(branch) => (branch.then_arm, Some(branch.else_arm)),
            NodeKind::Loop(repeat) => (repeat.body, repeat.continuing),
        }
    }

    /// The blocks directly in `region`. [`Self::node_after`] gives what lies between them.
    pub fn top_blocks(&self, region: Region) -> impl Iterator<Item = Block> + Clone + '_ {
        let next = |&block: &Block| Some(self.block_after(self.node_after(block)?));
        successors(Some(self.first_block(region)), next)
    }

    /// The ifs and loops directly in `region`.
    pub fn top_nodes(&self, region: Region) -> impl Iterator<Item = Node> + Clone + '_ {
        let first = self.node_after(self.first_block(region));
        successors(first, |&node| self.node_after(self.block_after(node)))
    }

    /// The next block in the text.
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].following.expand()
    }

    /// The previous block in the text.
    pub fn prev_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].preceding.expand()
    }

    /// The blocks from `first` to `last` in the order of the text, both included.
    pub fn blocks_from(&self, first: Block, last: Block) -> impl Iterator<Item = Block> + Clone {
        successors(Some(first), move |&block| self.next_block(block).filter(|_| block != last))
    }

    /// Every block but the end block, in the order of the text, where a block comes after all
    /// that dominate it.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone + '_ {
        successors(Some(self.entry_block()), |&block| self.next_block(block))
    }

    /// The blocks in `region`, at any depth.
    pub fn blocks_in(&self, region: Region) -> impl Iterator<Item = Block> + Clone + '_ {
        self.blocks_from(self.first_block(region), self.last_block(region))
    }

    /// The blocks in an if or a loop, at any depth.
    pub fn blocks_in_node(&self, node: Node) -> impl Iterator<Item = Block> + Clone + '_ {
        let (first, second) = self.regions_of(node);
        self.blocks_from(self.first_block(first), self.last_block(second.unwrap_or(first)))
    }

    /// Every if and loop, in the order in which they start.
    pub fn nodes(&self) -> impl Iterator<Item = Node> + Clone + '_ {
        self.blocks().filter_map(|block| self.node_after(block))
    }

    /// Every loop, inner ones before outer ones.
    pub fn loops_inside_out(&self) -> impl Iterator<Item = (Node, Loop)> + Clone + '_ {
        self.nodes_inside_out().filter_map(|node| Some((node, self.as_loop(node)?)))
    }

    /// Every if and loop, in the order in which they end: inner ones before outer ones.
    pub fn nodes_inside_out(&self) -> impl Iterator<Item = Node> + Clone + '_ {
        self.blocks().filter_map(|block| self.node_before(block))
    }
}

/// Edges. `analysis::Cfg` has all of them at once, with predecessors.
impl Function {
    /// Where `jump` goes from `block`, or `None` if it needs a loop and there is none.
    pub fn jump_target(&self, block: Block, jump: Jump) -> Option<Block> {
        if matches!(jump, Jump::Return | Jump::Halt) {
            return Some(self.end_block());
        }
        let node = self.innermost_loop(block)?;
        let (body, continuing) = self.regions_of(node);
        Some(match jump {
            Jump::Break => self.block_after(node),
            _ => self.first_block(continuing.unwrap_or(body)),
        })
    }

    /// The blocks that can come next: before an if, the then arm's and the else arm's.
    #[inline]
    pub fn successors(&self, block: Block) -> SmallVec<[Block; 2]> {
        let one = |target| SmallVec::from_buf_and_len([target; 2], 1);
        if let Some(jump) = self.jump_of(block) {
            return self.jump_target(block, jump).map_or_else(SmallVec::new, one);
        }
        let start = |region| self.first_block(region);
        if let Some(node) = self.node_after(block) {
            return match self.node_kind(node) {
                NodeKind::If(branch) => SmallVec::from_buf(branch.arms().map(start)),
                NodeKind::Loop(repeat) => one(start(repeat.body)),
            };
        }
        let region = self.region_of(block);
        let Some(node) = self.region_parent(region) else {
            return if region == self.body() { one(self.end_block()) } else { SmallVec::new() };
        };
        one(match self.node_kind(node) {
            NodeKind::If(_) => self.block_after(node),
            NodeKind::Loop(Loop { body, continuing: Some(next) }) if body == region => start(next),
            NodeKind::Loop(repeat) => start(repeat.body),
        })
    }

    /// The blocks that lead to `block`, in the order of the text. At the start and after the
    /// end of a loop, this walks the loop.
    pub fn predecessors(&self, block: Block) -> SmallVec<[Block; 2]> {
        let leads_here = |&each: &Block| self.successors(each).contains(&block);
        if block == self.end_block() {
            return self.blocks().filter(leads_here).collect();
        }
        let (node, is_after) = match (self.node_before(block), self.parent(block)) {
            (Some(node), _) => (node, true),
            (None, Some(node)) => (node, false),
            (None, None) => return SmallVec::new(),
        };
        match self.node_kind(node) {
            NodeKind::If(branch) if is_after => {
                let ends = [branch.then_arm, branch.else_arm].map(|arm| self.last_block(arm));
                ends.into_iter().filter(leads_here).collect()
            }
            NodeKind::If(_) => [self.block_before(node)].into_iter().filter(leads_here).collect(),
            NodeKind::Loop(_) => {
                let candidates = [self.block_before(node)].into_iter();
                candidates.chain(self.blocks_in_node(node)).filter(leads_here).collect()
            }
        }
    }
}
