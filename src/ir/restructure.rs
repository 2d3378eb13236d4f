//! Edits to the control-flow tree.
//!
//! Phis keep their sources when blocks are split and joined. Where an edit adds or removes an
//! edge, the caller updates the phis at its end.

use cranelift_entity::packed_option::PackedOption;

use super::control_flow::{BlockData, NodeData, RegionData, Run, RunData};
use super::{
    Block, Changes, Cursor, Function, Hint, If, Inst, InstKind, Loop, Node, NodeKind, Region,
    Shape, Value,
};
use crate::diag::Span;

/// Code that is out of the tree, to be inserted elsewhere or deleted. Its uses still count.
#[must_use]
#[derive(Debug)]
pub struct Fragment(Region);

impl Fragment {
    /// For walking and copying the code.
    pub fn region(&self) -> Region {
        self.0
    }
}

impl Function {
    fn create_block(&mut self, region: Region) -> Block {
        let block = self.blocks.next_key();
        let run = RunData { block, first: None.into(), last: None.into(), edited: self.now };
        self.blocks.push(BlockData {
            run: self.runs.push(run),
            exit: self.exits.push(block),
            region: region.into(),
            prev: None.into(),
            next: None.into(),
            preceding: None.into(),
            following: None.into(),
            divergent: false,
        })
    }

    pub(super) fn create_region(&mut self, parent: Option<Node>) -> Region {
        let block = self.create_block(self.regions.next_key());
        self.regions.push(RegionData { first: block, last: block, parent: parent.into() })
    }

    /// One empty block.
    pub fn create_fragment(&mut self) -> Fragment {
        Fragment(self.create_region(None))
    }

    /// Splits the block at `cursor` around a new if with empty arms. `cursor.block` keeps the
    /// instructions before the cursor.
    pub fn insert_if(&mut self, cursor: Cursor, condition: Value) -> (Node, If) {
        let node = self.nodes.next_key();
        let branch = If {
            test: self.create(InstKind::Condition(node), Shape::NONE, &[condition.into()]),
            then_arm: self.create_region(Some(node)),
            else_arm: self.create_region(Some(node)),
        };
        (self.insert_node(cursor, NodeKind::If(branch)), branch)
    }

    /// Like [`Self::insert_if`], for a loop with an empty body.
    pub fn insert_loop(&mut self, cursor: Cursor) -> (Node, Loop) {
        let repeat =
            Loop { body: self.create_region(Some(self.nodes.next_key())), continuing: None };
        (self.insert_node(cursor, NodeKind::Loop(repeat)), repeat)
    }

    fn insert_node(&mut self, cursor: Cursor, kind: NodeKind) -> Node {
        let (before, after) = (cursor.block, self.split(cursor));
        let (hint, span) = (Hint::None, Span::NONE);
        let node = self.nodes.push(NodeData { kind, before, after, hint, span, divergent: false });
        self.blocks[before].next = node.into();
        self.blocks[after].prev = node.into();
        self.thread(node);
        node
    }

    /// Puts the regions of `node` between its blocks in the order of the text.
    fn thread(&mut self, node: Node) {
        let (mut end, (first, second)) = (self.block_before(node), self.regions_of(node));
        for region in std::iter::once(first).chain(second) {
            self.follow(end, self.first_block(region));
            end = self.last_block(region);
        }
        self.follow(end, self.block_after(node));
    }

    fn follow(&mut self, block: Block, following: Block) {
        self.blocks[block].following = following.into();
        self.blocks[following].preceding = block.into();
    }

    /// Gives a loop an empty continue construct.
    pub fn add_continue_construct(&mut self, node: Node) -> Region {
        let region = self.create_region(Some(node));
        self.replace_continue_construct(node, Some(region));
        region
    }

    /// Takes a loop's continue construct out of the tree.
    pub fn take_continue_construct(&mut self, node: Node) -> Option<Fragment> {
        let region = self.replace_continue_construct(node, None)?;
        let RegionData { first, last, .. } = self.regions[region];
        self.regions[region].parent = None.into();
        (self.blocks[first].preceding, self.blocks[last].following) = (None.into(), None.into());
        Some(Fragment(region))
    }

    fn replace_continue_construct(&mut self, node: Node, new: Option<Region>) -> Option<Region> {
        let NodeKind::Loop(repeat) = &mut self.nodes[node].kind else { panic!("{node} is an if") };
        self.changes |= Changes::CONTROL_FLOW;
        let old = std::mem::replace(&mut repeat.continuing, new);
        self.thread(node);
        old
    }

    pub fn set_condition(&mut self, branch: If, condition: Value) {
        self.set_src(branch.test, 0, condition.into());
    }

    /// Exchanges the arms of an if. The caller inverts the condition.
    pub fn swap_arms(&mut self, node: Node) {
        let NodeKind::If(branch) = &mut self.nodes[node].kind else { panic!("{node} is a loop") };
        std::mem::swap(&mut branch.then_arm, &mut branch.else_arm);
        self.thread(node);
        self.changes |= Changes::CONTROL_FLOW;
    }

    /// Takes out the code between two cursors in one region. `from.block` stays, and gets what
    /// followed `to`.
    pub fn extract(&mut self, from: Cursor, to: Cursor) -> Fragment {
        let region = self.region_of(from.block);
        debug_assert_eq!(region, self.region_of(to.block));
        let tail = self.split(to);
        let from_end = from.block == to.block && from.before == to.before;
        let first = self.split(if from_end { self.end_of(from.block) } else { from });
        let last = if from.block == to.block { first } else { to.block };
        self.join(from.block, tail);
        let fragment = self.regions.push(RegionData { first, last, parent: None.into() });
        self.adopt_blocks(fragment, fragment);
        Fragment(fragment)
    }

    /// Takes out everything in `region`, and leaves it one empty block.
    pub fn extract_region(&mut self, region: Region) -> Fragment {
        self.extract(self.start_of(self.first_block(region)), self.end_of(self.last_block(region)))
    }

    /// Takes out an if or a loop, and joins the blocks around it.
    pub fn extract_node(&mut self, node: Node) -> Fragment {
        self.extract(self.end_of(self.block_before(node)), self.start_of(self.block_after(node)))
    }

    /// Puts a fragment at `cursor`, and returns the place just after it. If the fragment ends
    /// in a jump, nothing may follow the cursor in its region.
    pub fn insert_fragment(&mut self, Fragment(fragment): Fragment, cursor: Cursor) -> Cursor {
        let RegionData { first, last, .. } = self.regions[fragment];
        if first == last && self.jump_of(first).is_none() {
            // Splitting a long block only to join it again would cost its length.
            while let Some(inst) = self.first_inst(first) {
                self.move_inst(inst, cursor);
            }
            self.blocks[first].region = None.into();
            return cursor;
        }
        let region = self.region_of(cursor.block);
        self.adopt_blocks(fragment, region);
        let tail = self.split(cursor);
        self.join(last, tail);
        self.join(cursor.block, first);
        Cursor { block: if first == last { cursor.block } else { last }, before: cursor.before }
    }

    /// Removes all code in a fragment. Uses of its values elsewhere, and phi sources for its
    /// jumps, must go too.
    pub fn delete_fragment(&mut self, Fragment(fragment): Fragment) {
        let mut next = Some(self.first_block(fragment));
        while let Some(block) = next {
            next = self.next_block(block);
            while let Some(inst) = self.last_inst(block) {
                self.remove(inst);
            }
            if let Some(branch) = self.node_after(block).and_then(|node| self.as_if(node)) {
                self.remove(branch.test);
            }
            self.blocks[block].region = None.into();
        }
    }

    /// Removes the phi sources for the edges that leave `block`, before these go.
    pub fn forget_edges_from(&mut self, block: Block) {
        for successor in self.successors(block) {
            self.remove_phi_srcs(successor, block);
        }
    }

    /// Says that the blocks directly in `chain` are in `region`.
    fn adopt_blocks(&mut self, chain: Region, region: Region) {
        let mut next = Some(self.first_block(chain));
        while let Some(block) = next {
            self.blocks[block].region = region.into();
            next = self.node_after(block).map(|node| self.block_after(node));
        }
    }

    /// Moves what follows `cursor` into a new block, and leaves the two unconnected.
    fn split(&mut self, Cursor { block: head, before }: Cursor) -> Block {
        let region = self.region_of(head);
        let tail = self.create_block(region);
        self.blocks[tail].divergent = self.blocks[head].divergent;
        if let Some(first_of_tail) = before {
            self.split_run(head, tail, first_of_tail);
        }
        if self.jump_of(head).is_none() {
            self.swap_exits(head, tail);
        }
        self.hand_over_end(head, tail);
        tail
    }

    fn split_run(&mut self, head: Block, tail: Block, first_of_tail: Inst) {
        let last_of_head = self.insts[first_of_tail].prev.take();
        if let Some(last) = last_of_head {
            self.insts[last].next = None.into();
        }
        let whole = self.runs[self.blocks[head].run].clone();
        let first_of_head = last_of_head.and(whole.first.expand());
        let head_is_shorter = self.is_shorter(first_of_head, Some(first_of_tail));
        if head_is_shorter {
            self.swap_runs(head, tail);
        }
        self.set_ends(head, first_of_head.into(), last_of_head.into());
        self.set_ends(tail, first_of_tail.into(), whole.last);
        let moved = if head_is_shorter { head } else { tail };
        self.adopt_insts(self.first_inst(moved), self.blocks[moved].run);
    }

    /// Appends `tail`, which has no node before it, to `head`, which has none after it.
    fn join(&mut self, head: Block, tail: Block) {
        if self.jump_of(head).is_none() {
            self.swap_exits(head, tail);
        }
        let [front, back] = [head, tail].map(|block| self.runs[self.blocks[block].run].clone());
        let head_is_shorter = self.is_shorter(front.first.expand(), back.first.expand());
        if head_is_shorter {
            self.swap_runs(head, tail);
        }
        let moved = if head_is_shorter { front.first } else { back.first };
        self.adopt_insts(moved.expand(), self.blocks[head].run);
        if let (Some(last), Some(first)) = (front.last.expand(), back.first.expand()) {
            self.insts[last].next = first.into();
            self.insts[first].prev = last.into();
        }
        let or = |a: PackedOption<Inst>, b| if a.is_some() { a } else { b };
        self.set_ends(head, or(front.first, back.first), or(back.last, front.last));
        self.set_ends(tail, None.into(), None.into());
        self.hand_over_end(tail, head);
        self.blocks[tail].region = None.into();
    }

    /// Gives `to` the node after `from`, or its place at the end of its region.
    fn hand_over_end(&mut self, from: Block, to: Block) {
        self.stamp_block(to);
        self.blocks[to].next = std::mem::take(&mut self.blocks[from].next);
        self.blocks[to].following = None.into();
        if let Some(following) = self.blocks[from].following.take() {
            self.follow(to, following);
        }
        let region = self.region_of(from);
        match self.node_after(to) {
            Some(node) => self.nodes[node].before = to,
            None if self.regions[region].last == from => self.regions[region].last = to,
            None => {}
        }
        self.changes |= Changes::CONTROL_FLOW;
    }

    /// Compares two lists in the time of the shorter.
    fn is_shorter(&self, mut left: Option<Inst>, mut right: Option<Inst>) -> bool {
        while let (Some(a), Some(b)) = (left, right) {
            (left, right) = (self.next_inst(a), self.next_inst(b));
        }
        right.is_some()
    }

    fn adopt_insts(&mut self, mut next: Option<Inst>, run: Run) {
        while let Some(inst) = next {
            self.insts[inst].run = run.into();
            next = self.next_inst(inst);
        }
    }

    fn set_ends(&mut self, block: Block, first: PackedOption<Inst>, last: PackedOption<Inst>) {
        self.runs[self.blocks[block].run] = RunData { block, first, last, edited: self.now };
    }

    fn swap_runs(&mut self, a: Block, b: Block) {
        (self.blocks[a].run, self.blocks[b].run) = (self.blocks[b].run, self.blocks[a].run);
    }

    fn swap_exits(&mut self, a: Block, b: Block) {
        (self.blocks[a].exit, self.blocks[b].exit) = (self.blocks[b].exit, self.blocks[a].exit);
        self.exits[self.blocks[a].exit] = a;
        self.exits[self.blocks[b].exit] = b;
    }
}
