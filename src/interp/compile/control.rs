//! Ifs, loops, calls and phis.

use rustc_hash::FxHashSet;

use super::{Activation, Compiled, Compiler, MAX_WORK, Operand};
use crate::interp::program::{Slot, Slots, Step};
use crate::ir::{
    Block, FuncId, If, Inst, InstKind, Jump, Loop, MAX_NESTING, Node, NodeKind, Region,
};

/// Each has a frame on the machine while it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Construct {
    If,
    Loop,
    Function,
}

impl Compiler<'_> {
    pub(super) fn entry_point(&mut self, entry: FuncId) {
        let forget = self.push(Step::Forget(0..0));
        self.push(Step::IsHelper(self.born_helper));
        let zero = self.constant(0);
        self.push(Step::Move([(zero, self.call_count)].into()));
        self.initialize_globals();
        self.function(entry);
        self.program.private_bytes = self.storage.private_bytes as usize;
        self.program.steps[forget as usize] = Step::Forget(0..self.program.private_bytes as u32);
    }

    fn function(&mut self, id: FuncId) {
        self.constructs.push(Construct::Function);
        self.initialize_locals(id);
        self.region(self.func().body());
        self.constructs.pop();
        self.push(Step::EndFunction);
    }

    fn call(&mut self, inst: Inst, callee: FuncId) {
        let func = &self.shader.functions[callee];
        if !func.has_body {
            let name = &self.globals.names[func.name];
            return self.or_stop(Err(format!("a call of `{name}`, which has no body")));
        }
        let arguments = self.func().srcs(inst).iter().map(|src| self.operand(src.value).clone());
        let activation = Activation::new(func, arguments.collect());
        self.work += func.inst_capacity() / 8;
        let caller = std::mem::replace(&mut self.activation, activation);
        let enter = self.push(Step::Enter { join: 0 });
        self.function(callee);
        self.join_last(enter);
        self.activation = caller;
    }

    /// Makes the newest step the `join` of an earlier one.
    fn join_last(&mut self, opener: u32) {
        let last = self.program.steps.len() as u32 - 1;
        if let Step::If { join, .. }
        | Step::Else { join }
        | Step::Enter { join }
        | Step::Continuing { join } = &mut self.program.steps[opener as usize]
        {
            *join = last;
        }
    }

    fn region(&mut self, region: Region) {
        if self.constructs.len() > 2 * MAX_NESTING {
            self.work += MAX_WORK;
        }
        let func = self.func();
        for block in func.top_blocks(region) {
            if self.is_exhausted() {
                return;
            }
            self.block(block);
            match func.node_after(block).map(|node| (node, func.node_kind(node))) {
                Some((node, NodeKind::If(branch))) => self.branch(node, branch),
                Some((node, NodeKind::Loop(cycle))) => self.cycle(node, cycle),
                None => {}
            }
        }
    }

    fn block(&mut self, block: Block) {
        let func = self.func();
        for inst in func.insts(block) {
            (self.span, self.uncounted) = (func.span(inst), self.uncounted + 1);
            self.work += 1;
            match func.kind(inst) {
                _ if self.is_exhausted() => return,
                InstKind::Phi => {
                    self.phi_slots(inst);
                    self.trace(inst);
                }
                InstKind::Call(callee) => self.call(inst, callee),
                InstKind::Jump(_) => {}
                _ => self.instruction(inst),
            }
        }
        if let &[successor] = &func.successors(block)[..] {
            self.edge(block, successor);
        }
        if let Some(jump) = func.jump_of(block) {
            self.jump(jump);
        }
    }

    #[inline(never)]
    fn jump(&mut self, jump: Jump) {
        let levels = |wanted| {
            self.constructs.iter().rev().position(|&it| it == wanted).unwrap_or_default() as u32
        };
        self.push(match jump {
            Jump::Break => Step::Leave { levels: levels(Construct::Loop) },
            Jump::Continue => Step::Continue { levels: levels(Construct::Loop) },
            Jump::Return => Step::Leave { levels: levels(Construct::Function) },
            Jump::Halt => Step::Halt,
        });
    }

    /// A step at the first line of `node`, which ends the part that `opener` began.
    #[inline(never)]
    fn close(&mut self, node: Node, opener: u32, step: fn(u32) -> Step, operand: u32) -> u32 {
        self.span = self.func().node_span(node);
        let closer = self.push(step(operand));
        self.join_last(opener);
        closer
    }

    fn branch(&mut self, node: Node, branch: If) {
        let mut opener = self.test(node, branch);
        self.constructs.push(Construct::If);
        let closers: [fn(u32) -> Step; 2] = [|join| Step::Else { join }, |_| Step::EndIf];
        for (arm, closer) in branch.arms().into_iter().zip(closers) {
            self.edge(self.func().block_before(node), self.func().first_block(arm));
            self.region(arm);
            opener = self.close(node, opener, closer, 0);
        }
        self.constructs.pop();
    }

    #[inline(never)]
    fn test(&mut self, node: Node, branch: If) -> u32 {
        self.span = self.func().node_span(node);
        let condition = self.scalars(self.func().condition(branch));
        let condition = self.or_stop(condition).first().copied().unwrap_or(self.born_helper);
        self.push(Step::If { condition, join: 0 })
    }

    fn cycle(&mut self, node: Node, cycle: Loop) {
        let start = self.push(Step::Enter { join: 0 });
        self.constructs.push(Construct::Loop);
        self.region(cycle.body);
        let continuing = self.close(node, start, |join| Step::Continuing { join }, 0);
        if let Some(region) = cycle.continuing {
            self.region(region);
        }
        self.close(node, continuing, |start| Step::EndLoop { start }, start);
        self.constructs.pop();
    }

    fn phi_slots(&mut self, phi: Inst) -> Slots {
        if let Operand::Scalars(slots) = self.operand(phi) {
            return slots.clone();
        }
        let slots = self.slots(self.func().components(phi));
        self.define(phi, Operand::Scalars(slots.clone()));
        slots
    }

    /// Sets the phis of `to` for the lanes that come from `from`.
    #[inline(never)]
    fn edge(&mut self, from: Block, to: Block) {
        let moves = self.phi_moves(from, to);
        let mut moves = self.or_stop(moves);
        let targets: FxHashSet<Slot> = moves.iter().map(|&(_, target)| target).collect();
        let mut saves = Vec::new();
        for (source, _) in moves.iter_mut().filter(|(source, _)| targets.contains(source)) {
            let saved = self.slot();
            saves.push((std::mem::replace(source, saved), saved));
        }
        if !moves.is_empty() {
            self.work += moves.len();
            self.push(Step::Move(saves.into_iter().chain(moves).collect()));
        }
    }

    fn phi_moves(&mut self, from: Block, to: Block) -> Compiled<Vec<(Slot, Slot)>> {
        let (func, mut moves) = (self.func(), Vec::new());
        for phi in func.phis(to) {
            let targets = self.phi_slots(phi);
            let sources = match func.phi_src_from(phi, from) {
                Some(value) => self.scalars(value)?,
                None => self.undefined(func.shape(phi)),
            };
            moves.extend(sources.into_iter().zip(targets).filter(|(from, to)| from != to));
        }
        Ok(moves)
    }
}
