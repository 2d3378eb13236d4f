//! Ifs, loops and jumps: branches where they are uniform, and changes to `exec` elsewhere.
//!
//! A lane that breaks, continues or is terminated just drops out of `exec`. An if that holds such
//! a jump therefore ends by adding the lanes of its other arm, instead of restoring a saved mask.
//! Whenever `exec` may have become empty, the wave skips to where lanes next come back.

use cranelift_entity::EntitySet;

use super::boolean::{AND_NOT, MOVE, OR};
use super::{Selected, Selector};
use crate::amd::isa::{Opcode, op};
use crate::amd::mir::{self, BlockId, Exit, Inst, Operand, Reg};
use crate::ir::{self, Block, Function, If, InstKind, Jump, Node, NodeKind, Region};
use crate::ops::IntrinsicOp;

#[derive(Clone, Copy)]
struct Loop {
    node: Node,
    preheader: BlockId,
    header: BlockId,
    exit: BlockId,
    /// The lanes that wait for the next iteration, if some can while others go on.
    waiting: Option<Reg>,
}

/// The control flow around the code that is being selected.
pub(super) struct Flow {
    loops: Vec<Loop>,
    divergent_loops: usize,
    /// Where the wave goes when `exec` is empty. `None` when no lane would come back.
    skip: Option<BlockId>,
    /// An operand that equals `exec`.
    pub exec_copy: Option<Operand>,
    /// Ifs that a break or a continue leaves.
    jumped_from: EntitySet<Node>,
    /// Ifs and loops in which lanes are terminated.
    killed_in: EntitySet<Node>,
    /// The blocks whose scope has not ended.
    open: Vec<BlockId>,
}

impl Flow {
    pub fn new(func: &Function, intrinsics: &[ir::Inst]) -> Self {
        let (mut jumped_from, mut killed_in) = (EntitySet::new(), EntitySet::new());
        let mut kill_in = |block| {
            func.ancestors(block).take_while(|&node| killed_in.insert(node)).for_each(drop);
        };
        for block in func.blocks() {
            match func.jump_of(block) {
                Some(Jump::Break | Jump::Continue) => {
                    let ifs = func.ancestors(block).take_while(|&node| func.as_if(node).is_some());
                    ifs.take_while(|&node| jumped_from.insert(node)).for_each(drop);
                }
                Some(_) => kill_in(block),
                None => {}
            }
        }
        let kills =
            intrinsics.iter().filter(|&&inst| func.as_intrinsic(inst).is_some_and(terminates));
        kills.for_each(|&inst| kill_in(func.block_of(inst)));
        let (loops, open) = (Vec::new(), vec![0]);
        Self {
            loops,
            divergent_loops: 0,
            skip: None,
            exec_copy: None,
            jumped_from,
            killed_in,
            open,
        }
    }

    pub fn is_in_divergent_loop(&self) -> bool {
        self.divergent_loops > 0
    }

    pub fn terminates_in_loop(&self, func: &Function) -> bool {
        self.killed_in.iter().any(|node| func.as_loop(node).is_some())
    }

    fn loses_lanes(&self, node: Node) -> bool {
        self.jumped_from.contains(node) || self.killed_in.contains(node)
    }
}

fn terminates(op: IntrinsicOp) -> bool {
    use IntrinsicOp::{Discard, DiscardIf, Terminate, TerminateIf};
    matches!(op, Discard | DiscardIf | Terminate | TerminateIf)
}

/// Blocks and edges.
impl Selector<'_> {
    pub(super) fn create_block(&mut self) -> BlockId {
        self.program.blocks.push(mir::Block::default());
        self.program.blocks.len() - 1
    }

    pub(super) fn start_block(&mut self, id: BlockId) {
        let block = &mut self.program.blocks[id];
        block.loop_depth = self.flow.loops.len() as u16;
        block.preheader = self.flow.loops.last().map(|around| around.preheader);
        self.order.push(id);
        self.flow.open.push(id);
        (self.current, self.scc) = (id, None);
    }

    /// Ends the scope of the blocks that were started since there were `outer` open ones.
    pub(super) fn close_scope(&mut self, outer: usize) {
        for id in self.flow.open.drain(outer..) {
            self.program.blocks[id].scope_end = self.current;
        }
    }

    fn jump_to(&mut self, target: BlockId) {
        self.program.blocks[self.current].exit = Exit::Jump(target);
    }

    fn branch(&mut self, opcode: Opcode, taken: BlockId, otherwise: BlockId) {
        self.program.blocks[self.current].exit = Exit::Branch { opcode, taken, otherwise };
    }

    pub(super) fn lanes_go(&mut self, from: BlockId, to: BlockId) {
        self.program.blocks[from].lane_successors.push(to);
    }

    /// Leaves for `taken` by a branch, and otherwise goes on in a new block.
    pub(super) fn leave_if(&mut self, opcode: Opcode, taken: BlockId) {
        let next = self.create_block();
        self.branch(opcode, taken, next);
        self.lanes_go(self.current, next);
        self.program.blocks[next].follows = Some(self.current);
        self.start_block(next);
    }

    /// A block for where the if or loop that starts here ends.
    fn create_end(&mut self, node: Node) -> BlockId {
        let end = self.create_block();
        let is_left = self.flow.jumped_from.contains(node);
        self.program.blocks[end].follows = (!is_left).then_some(self.current);
        end
    }

    fn skip_target(&mut self) -> BlockId {
        self.flow.skip.unwrap_or_else(|| self.killed_block())
    }

    pub(super) fn skip_if_empty(&mut self) {
        let target = self.skip_target();
        self.leave_if(op::s_cbranch_execz, target);
    }

    /// Every active lane has gone elsewhere.
    fn skip_rest(&mut self) {
        self.set_exec(Operand::ZERO);
        let target = self.skip_target();
        self.jump_to(target);
    }

    pub fn set_exec(&mut self, mask: Operand) {
        self.emit(Inst::new(self.for_masks(MOVE), &[self.exec()], &[mask]));
        self.flow.exec_copy = Some(mask);
    }

    /// Sets `exec` to the result of a logical operation.
    pub(super) fn update_exec(&mut self, opcodes: [Opcode; 2], left: Operand, right: Operand) {
        self.emit(Inst::new(self.for_masks(opcodes), &[self.exec()], &[left, right]));
        self.flow.exec_copy = None;
    }

    /// The active lanes, in an operand that keeps its value when `exec` changes.
    pub fn saved_exec(&mut self) -> Operand {
        let saved = match self.flow.exec_copy {
            Some(saved) => saved,
            None => self.op(self.for_masks(MOVE), &[self.exec().into()]),
        };
        *self.flow.exec_copy.insert(saved)
    }

    pub fn is_exec_full(&self) -> bool {
        self.flow.exec_copy == Some(Operand::ONES)
    }
}

/// The tree. Each of these tells whether lanes can reach its end.
impl Selector<'_> {
    pub(super) fn region(&mut self, region: Region) -> Selected<bool> {
        let func = self.func;
        for block in func.top_blocks(region) {
            self.block = block;
            self.program.blocks[self.current].insts.reserve(func.insts(block).count() + 4);
            for inst in func.insts(block) {
                self.instruction(inst)?;
            }
            if let Some(jump) = func.jump_of(block) {
                self.jump(jump);
                return Ok(false);
            }
            let Some(node) = func.node_after(block) else { break };
            self.span = func.node_span(node);
            match func.node_kind(node) {
                NodeKind::If(branch) => self.if_node(node, branch)?,
                NodeKind::Loop(repeat) => self.loop_node(node, repeat)?,
            }
            if !self.divergence.cfg().is_reachable(func.block_after(node)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn falls_through(&self, region: Region) -> bool {
        let last = self.func.last_block(region);
        self.divergence.cfg().is_reachable(last) && self.func.jump_of(last).is_none()
    }

    /// The block of a region that needs no code but for a jump.
    fn idle_block(&self, region: Region) -> Option<Block> {
        let is_idle = |inst| {
            matches!(self.func.kind(inst), InstKind::Const | InstKind::Undef | InstKind::Jump(_))
        };
        self.func.only_block(region).filter(|&block| self.func.insts(block).all(is_idle))
    }

    /// Sends the lanes of an idle block on to `target`, from the block before its if.
    fn bypass(&mut self, idle: Block, successor: Block, target: BlockId) -> Selected {
        let (here, span, func) = (self.block, self.span, self.func);
        func.insts(idle).try_for_each(|inst| self.instruction(inst))?;
        (self.block, self.span) = (idle, span);
        self.follow_edge(successor, target);
        self.block = here;
        Ok(())
    }

    fn if_node(&mut self, node: Node, branch: If) -> Selected {
        let arms = [branch.then_arm, branch.else_arm];
        if !self.divergence.is_divergent_if(node) {
            return self.uniform_if(node, branch);
        }
        match arms.map(|arm| self.falls_through(arm)) {
            [true, true] if self.idle_block(arms[0]).is_some() => {
                self.masked_if(node, branch, true)
            }
            [true, true] => self.masked_if(node, branch, false),
            [then_stays, _] => self.leaving_if(node, branch, then_stays),
        }
    }

    /// Selects an arm in the scope of its own that starts at `first`, and sends its lanes to `join`.
    fn arm(&mut self, node: Node, arm: Region, first: BlockId, join: BlockId) -> Selected<bool> {
        let outer = self.flow.open.len();
        self.start_block(first);
        let reaches_end = self.region(arm)?;
        self.span = self.func.node_span(node);
        if reaches_end {
            self.follow_edge(self.func.block_after(node), join);
        }
        self.close_scope(outer);
        Ok(reaches_end)
    }

    fn uniform_if(&mut self, node: Node, branch: If) -> Selected {
        let after = self.func.block_after(node);
        let (then_block, else_block) = (self.create_block(), self.create_block());
        let join = self.create_end(node);
        self.declare_phis(after, false);
        let when_false = self.uniform_test(self.func.condition(branch).into());
        self.branch(when_false, else_block, then_block);
        let (before, exec_copy) = (self.current, self.flow.exec_copy);
        for (arm, first) in [(branch.then_arm, then_block), (branch.else_arm, else_block)] {
            self.lanes_go(before, first);
            self.flow.exec_copy = exec_copy;
            if self.arm(node, arm, first, join)? {
                self.jump_to(join);
            }
        }
        self.flow.exec_copy = exec_copy.filter(|_| !self.flow.loses_lanes(node));
        if self.divergence.cfg().is_reachable(after) {
            self.start_block(join);
            self.enter_phis(after);
        }
        Ok(())
    }

    /// Leaves in `exec` the lanes of the first arm, and returns the arms in the order of their code.
    fn split_lanes(&mut self, branch: If, is_inverted: bool) -> (Operand, [Region; 2]) {
        let saved = self.narrow_and_save(self.func.condition(branch).into(), is_inverted);
        let arms = [branch.then_arm, branch.else_arm];
        (saved, if is_inverted { [arms[1], arms[0]] } else { arms })
    }

    /// A divergent if whose arms both reach their end.
    fn masked_if(&mut self, node: Node, branch: If, is_inverted: bool) -> Selected {
        let (after, exec) = (self.func.block_after(node), Operand::from(self.exec()));
        let (first_block, join) = (self.create_block(), self.create_end(node));
        let idle = self.idle_block(if is_inverted { branch.then_arm } else { branch.else_arm });
        self.declare_phis(after, true);
        if let Some(idle) = idle {
            self.start_masks_from(idle, after)?;
            self.bypass(idle, after, join)?;
        }
        let (saved, arms) = self.split_lanes(branch, is_inverted);
        let loses_lanes = self.flow.loses_lanes(node);
        let mut others = loses_lanes.then(|| self.op(self.for_masks(AND_NOT), &[saved, exec]));
        let (before, outer_skip) = (self.current, self.flow.skip);
        let middle = if idle.is_some() { join } else { self.create_block() };
        self.masked_arm(node, arms[0], [before, first_block, middle, join])?;
        if idle.is_none() {
            let (outer, second_block) = (self.flow.open.len(), self.create_block());
            self.start_block(middle);
            match others {
                Some(rest) => {
                    others = Some(self.op(self.for_masks(MOVE), &[exec]));
                    self.set_exec(rest);
                }
                None => self.update_exec(AND_NOT, saved, exec),
            }
            self.close_scope(outer);
            self.masked_arm(node, arms[1], [before, second_block, join, join])?;
        }
        self.flow.skip = outer_skip;
        self.start_block(join);
        match others {
            Some(others) => {
                self.update_exec(OR, exec, others);
                self.skip_if_empty();
            }
            None => self.set_exec(saved),
        }
        self.enter_phis(after);
        Ok(())
    }

    /// Runs an arm for the lanes in `exec`, which come from `before`. The wave goes on to `next`.
    fn masked_arm(
        &mut self,
        node: Node,
        arm: Region,
        [before, first, next, join]: [BlockId; 4],
    ) -> Selected {
        self.branch(op::s_cbranch_execz, next, first);
        self.lanes_go(before, first);
        self.flow.skip = Some(next);
        if self.arm(node, arm, first, join)? {
            self.jump_to(next);
        }
        Ok(())
    }

    /// A divergent if with an arm that no lane gets through. The other arm simply follows it.
    fn leaving_if(&mut self, node: Node, branch: If, is_inverted: bool) -> Selected {
        let (func, after) = (self.func, self.func.block_after(node));
        let arms = [branch.then_arm, branch.else_arm];
        let [leaving, staying] = if is_inverted { [arms[1], arms[0]] } else { arms };
        let only_breaks =
            self.idle_block(leaving).filter(|&it| func.jump_of(it) == Some(Jump::Break));
        match (only_breaks, self.flow.loops.last().copied()) {
            (Some(idle), Some(around))
                if !self.merges_masks(idle, func.block_after(around.node)) =>
            {
                self.bypass(idle, func.block_after(around.node), around.exit)?;
                self.narrow_exec(func.condition(branch).into(), !is_inverted);
                self.skip_if_empty();
            }
            _ => {
                let [first, back, next] = [(); 3].map(|()| self.create_block());
                let (saved, _) = self.split_lanes(branch, is_inverted);
                let rest = self.op(self.for_masks(AND_NOT), &[saved, self.exec().into()]);
                let (before, outer_skip) = (self.current, self.flow.skip);
                self.masked_arm(node, leaving, [before, first, back, back])?;
                self.flow.skip = outer_skip;
                self.start_block(back);
                self.set_exec(rest);
                let target = self.skip_target();
                self.branch(op::s_cbranch_execz, target, next);
                self.lanes_go(before, next);
                self.start_block(next);
            }
        }
        if self.region(staying)? {
            self.forward_phis(after);
        }
        Ok(())
    }

    fn loop_node(&mut self, node: Node, repeat: ir::Loop) -> Selected {
        if repeat.continuing.is_some() {
            return Err(self.unsupported("a continue construct"));
        }
        let (top, after) = (self.func.first_block(repeat.body), self.func.block_after(node));
        let (header, exit) = (self.create_block(), self.create_end(node));
        let is_divergent = self.divergence.has_divergent_break(node);
        let kills = self.flow.killed_in.contains(node);
        let saved = (is_divergent || kills).then(|| self.saved_exec());
        let waiting = self.divergence.has_divergent_continue(node).then(|| self.mutable_mask());
        let latch = waiting.map(|_| self.create_block());
        self.declare_phis(after, is_divergent);
        self.declare_phis(top, waiting.is_some());
        self.follow_edge(top, header);
        self.jump_to(header);

        let (outer, outer_skip, exec_copy) =
            (self.flow.open.len(), self.flow.skip, self.flow.exec_copy);
        self.preheaders[node] = self.current;
        self.flow.loops.push(Loop { node, preheader: self.current, header, exit, waiting });
        self.flow.divergent_loops += usize::from(is_divergent);
        if saved.is_some() {
            (self.flow.skip, self.flow.exec_copy) = (latch.or(Some(exit)), None);
        }
        self.start_block(header);
        if let Some(waiting) = waiting {
            self.emit(Inst::copy(waiting, Operand::ZERO));
        }
        self.enter_phis(top);
        if self.region(repeat.body)? {
            self.span = self.func.node_span(node);
            self.follow_edge(top, header);
            self.jump_to(latch.unwrap_or(header));
        }
        self.span = self.func.node_span(node);
        if let (Some(latch), Some(waiting)) = (latch, waiting) {
            self.start_block(latch);
            self.update_exec(OR, self.exec().into(), waiting.into());
            self.branch(op::s_cbranch_execnz, header, exit);
        }
        self.close_scope(outer);
        self.flow.loops.pop();
        self.flow.divergent_loops -= usize::from(is_divergent);
        (self.flow.skip, self.flow.exec_copy) = (outer_skip, exec_copy);

        self.start_block(exit);
        if !self.divergence.cfg().is_reachable(after) {
            self.skip_rest();
            return Ok(());
        }
        match saved {
            Some(saved) if kills => {
                self.restore_survivors(saved);
                self.skip_if_empty();
            }
            Some(saved) => self.set_exec(saved),
            None => {}
        }
        self.enter_phis(after);
        Ok(())
    }

    fn jump(&mut self, jump: Jump) {
        let around = self.flow.loops.last().copied();
        match (jump, around) {
            (Jump::Break, Some(Loop { node, exit, .. })) => {
                self.follow_edge(self.func.block_after(node), exit);
                if !self.divergence.has_divergent_break(node) {
                    return self.jump_to(exit);
                }
            }
            (Jump::Continue, Some(Loop { node, header, waiting, .. })) => {
                self.follow_edge(self.func.first_block(self.func.regions_of(node).0), header);
                let Some(waiting) = waiting else { return self.jump_to(header) };
                self.merge_mask(waiting, Operand::ONES);
            }
            _ => self.retire_lanes(self.exec().into(), true),
        }
        self.skip_rest();
    }
}
