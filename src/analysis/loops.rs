//! Loops with one back edge, and how many times they run.
//!
//! The count comes from running the loop on what is constant, so it needs no pattern for the
//! counter: shifts, floats and several counters all work. The same run tells how much code
//! unrolling would leave.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::indexed_locals::local_of;
use super::structure;
use crate::ir::{
    ArrayIndex, Block, Function, If, Inst, InstKind, Jump, Node, NodeKind, Region, Src, Value, Var,
};
use crate::num::FloatModes;
use crate::ops::AluOp;
use crate::small::CollectSmall;

/// How many ifs around a break, and operations behind a condition, a quick look takes in.
const MAX_LOOK_BACK: usize = 5;

/// A loop that repeats only by running off the end of its body.
#[derive(Clone, Copy, Debug)]
pub struct SimpleLoop {
    pub node: Node,
    pub body: Region,
}

impl SimpleLoop {
    pub fn new(func: &Function, node: Node) -> Option<Self> {
        let repeat = func.as_loop(node).filter(|repeat| repeat.continuing.is_none())?;
        let is_simple = structure::falls_through(func, repeat.body)
            && structure::jumps(func, repeat.body, Jump::Continue).is_empty();
        is_simple.then_some(Self { node, body: repeat.body })
    }

    pub fn preheader(self, func: &Function) -> Block {
        func.block_before(self.node)
    }

    pub fn header(self, func: &Function) -> Block {
        func.first_block(self.body)
    }

    /// The block that goes back to the header.
    pub fn latch(self, func: &Function) -> Block {
        func.last_block(self.body)
    }

    /// Whether constants may decide an if around one of its breaks. This is much quicker than
    /// counting.
    pub fn may_be_counted(self, func: &Function) -> bool {
        structure::breaks(func, self.node).into_iter().any(|jump| {
            let around = func.ancestors(func.block_of(jump)).take_while(|&node| node != self.node);
            let mut ifs = around.take(MAX_LOOK_BACK).filter_map(|node| func.as_if(node));
            ifs.any(|branch| self.may_be_known(func, func.condition(branch), MAX_LOOK_BACK))
        })
    }

    fn may_be_known(self, func: &Function, value: Value, depth: usize) -> bool {
        let mut srcs = func.srcs(value).iter();
        let is_known = |src: &Src| depth == 0 || self.may_be_known(func, src.value, depth - 1);
        match func.kind(value) {
            InstKind::Const => true,
            InstKind::Phi => match self.carried(func, value) {
                Some([initial, _]) => func.constant(initial).is_some(),
                None => structure::is_inside(func, func.block_of(value), self.node),
            },
            InstKind::Alu(_) if func.bits(value) == 1 && func.bits(func.src(value, 0)) == 1 => {
                srcs.any(is_known)
            }
            InstKind::Alu(_) => srcs.all(is_known),
            _ => false,
        }
    }

    /// What a phi of the header is in the first iteration, and what it takes for the next.
    pub fn carried(self, func: &Function, phi: Value) -> Option<[Value; 2]> {
        if !func.is_phi(phi) || func.block_of(phi) != self.header(func) {
            return None;
        }
        let from = |block| func.phi_src_from(phi, block);
        Some([from(self.preheader(func))?, from(self.latch(func))?])
    }
}

/// The scalar operations that an instruction stands for. Copies, constants and paths are free.
pub fn cost(func: &Function, inst: Inst) -> usize {
    match func.kind(inst) {
        InstKind::Const | InstKind::Undef | InstKind::Deref(_) => 0,
        InstKind::Alu(alu) if alu.op.is_copy() => 0,
        _ => func.components(inst).max(1).into(),
    }
}

/// The [`cost`] of a loop's or an if's code, with one for each node.
pub fn node_cost(func: &Function, node: Node) -> usize {
    let in_block = |block| {
        let insts: usize = func.insts(block).map(|inst| cost(func, inst)).sum();
        insts + usize::from(func.node_after(block).is_some())
    };
    1 + func.blocks_in_node(node).map(in_block).sum::<usize>()
}

pub type Constant = SmallVec<[u64; 2]>;

/// What is known in one iteration.
#[derive(Default)]
pub struct Iteration {
    pub constants: Vec<(Value, Constant)>,
    pub conditions: Vec<(If, bool)>,
}

/// Every iteration that can start. The last leaves the loop on every path.
#[derive(Default)]
pub struct Trips {
    pub iterations: Vec<Iteration>,
    /// The [`cost`] of all iterations without what is known, and of invariant code once.
    pub cost: usize,
}

/// Why a loop's iterations were not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncounted {
    /// Constants do not decide when it ends.
    Unknown,
    TooMany,
    TooCostly,
    /// An index into one of [`Budget::promoted`] is not known.
    Index,
}

/// When to give up counting.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// The most trips around the back edge.
    pub repeats: usize,
    pub cost: usize,
    /// Variables whose accesses cost nothing, as they will turn into values.
    pub promoted: &'a [Var],
}

/// What a [`Counter`] knows of a value. Each field holds the last iteration for which it was true.
#[derive(Clone, Copy, Default)]
struct State {
    known_in: u32,
    /// Where its components are in [`Counter::components`], while it is known.
    start: u32,
    /// It may differ between iterations.
    varying_in: u32,
    /// It is invariant, and its cost has been counted.
    counted_in: u32,
}

/// Counts the iterations of one function's loops.
#[derive(Default)]
pub struct Counter {
    states: Vec<State>,
    components: Vec<u64>,
    /// Iterations are numbered through all loops, so that no table is ever cleared.
    iteration: u32,
}

impl Counter {
    pub fn count(
        &mut self,
        func: &Function,
        modes: FloatModes,
        simple: SimpleLoop,
        budget: Budget,
    ) -> Result<Trips, Uncounted> {
        let carried: Vec<(Value, [Value; 2])> = (func.phis(simple.header(func)))
            .filter_map(|phi| Some((phi, simple.carried(func, phi)?)))
            .collect();
        self.states.resize(func.inst_capacity(), State::default());
        self.iteration += 1;
        let mut run = Run {
            func,
            modes,
            first_iteration: self.iteration,
            counter: self,
            current: Iteration::default(),
            cost: 0,
            breaks: 0,
            exit_cost: func.phis(func.block_after(simple.node)).map(|phi| cost(func, phi)).sum(),
            promoted: budget.promoted,
            has_unknown_index: false,
        };
        let (mut iterations, mut entering) = (Vec::new(), Vec::new());
        loop {
            let edge = usize::from(!iterations.is_empty());
            for &(phi, srcs) in &carried {
                entering.extend(run.value(srcs[edge]).map(|it| (phi, Constant::from_slice(it))));
                run.mark_varying(phi);
            }
            run.counter.iteration += 1;
            run.counter.components.clear();
            entering.drain(..).for_each(|(phi, known)| run.learn(phi, &known));
            let repeats = run.region(simple.body, false);
            let is_blind = run.current.conditions.is_empty();
            // The next iteration most likely knows as much.
            let constants = Vec::with_capacity(run.current.constants.len());
            let next = Iteration { constants, conditions: Vec::new() };
            iterations.push(std::mem::replace(&mut run.current, next));
            if is_blind || !repeats && run.breaks == 0 {
                return Err(Uncounted::Unknown);
            } else if run.has_unknown_index {
                return Err(Uncounted::Index);
            } else if run.cost > budget.cost {
                return Err(Uncounted::TooCostly);
            } else if !repeats {
                return Ok(Trips { iterations, cost: run.cost });
            } else if iterations.len() > budget.repeats {
                return Err(Uncounted::TooMany);
            }
        }
    }
}

struct Run<'f> {
    func: &'f Function,
    modes: FloatModes,
    counter: &'f mut Counter,
    first_iteration: u32,
    current: Iteration,
    cost: usize,
    breaks: usize,
    /// The cost of the phis that join one more way out of the loop.
    exit_cost: usize,
    promoted: &'f [Var],
    has_unknown_index: bool,
}

impl Run<'_> {
    #[inline]
    fn value(&self, value: Value) -> Option<&[u64]> {
        let State { known_in, start, .. } = self.counter.states[value.index()];
        if known_in != self.counter.iteration {
            return self.func.constant(value);
        }
        Some(&self.counter.components[start as usize..][..self.func.components(value).into()])
    }

    fn learn(&mut self, value: Value, known: &[u64]) {
        let Counter { states, components, iteration } = &mut *self.counter;
        let state = &mut states[value.index()];
        (state.known_in, state.start) = (*iteration, components.len() as u32);
        known.iter().for_each(|&component| components.push(component));
    }

    fn is_varying(&self, value: Value) -> bool {
        self.counter.states[value.index()].varying_in >= self.first_iteration
    }

    fn mark_varying(&mut self, value: Value) {
        self.counter.states[value.index()].varying_in = self.counter.iteration;
    }

    /// Tells whether this is the first time in the loop.
    fn mark_counted(&mut self, value: Value) -> bool {
        let counted_in = &mut self.counter.states[value.index()].counted_in;
        std::mem::replace(counted_in, self.counter.iteration) < self.first_iteration
    }

    fn read(&self, src: Src) -> Option<Constant> {
        let values = self.value(src.value)?;
        Some(src.swizzle.iter().map(|component| values[usize::from(component)]).collect_small())
    }

    /// Returns whether its end is reached. `is_nested` says that it is in an inner loop.
    fn region(&mut self, region: Region, is_nested: bool) -> bool {
        let func = self.func;
        for block in func.top_blocks(region) {
            func.insts(block).filter(|&inst| !func.is_phi(inst)).for_each(|inst| self.inst(inst));
            let Some(node) = func.node_after(block) else { break };
            match func.node_kind(node) {
                NodeKind::If(branch) if !self.branch(node, branch, is_nested) => return false,
                NodeKind::If(_) => {}
                NodeKind::Loop(_) => {
                    self.cost += 1;
                    for inner in structure::regions(func, node) {
                        self.unknown_phis(func.first_block(inner));
                        self.region(inner, true);
                    }
                    self.unknown_phis(func.block_after(node));
                }
            }
        }
        let jump = func.jump_of(func.last_block(region));
        if jump == Some(Jump::Break) && !is_nested {
            self.cost += if self.breaks == 0 { 0 } else { self.exit_cost };
            self.breaks += 1;
        } else {
            self.cost += usize::from(jump.is_some());
        }
        jump.is_none()
    }

    fn unknown_phis(&mut self, block: Block) {
        for phi in self.func.phis(block) {
            self.mark_varying(phi);
            self.cost += cost(self.func, phi);
        }
    }

    fn branch(&mut self, node: Node, branch: If, is_nested: bool) -> bool {
        let func = self.func;
        let condition = self.value(func.condition(branch)).map(|known| known[0] != 0);
        match condition {
            Some(condition) => self.current.conditions.push((branch, condition)),
            None => self.cost += 1,
        }
        let mut ends = SmallVec::<[Block; 2]>::new();
        for taken in [true, false] {
            if condition != Some(!taken) && self.region(branch.arm(taken), is_nested) {
                ends.push(func.last_block(branch.arm(taken)));
            }
        }
        for phi in func.phis(func.block_after(node)) {
            self.mark_varying(phi);
            let mut values = ends.iter().map(|&end| self.value(func.phi_src_from(phi, end)?));
            match values.next().flatten().filter(|&first| values.all(|each| each == Some(first))) {
                Some(known) => self.learn(phi, &Constant::from_slice(known)),
                None if ends.len() > 1 => self.cost += cost(func, phi),
                None => {}
            }
        }
        !ends.is_empty()
    }

    fn inst(&mut self, inst: Inst) {
        let func = self.func;
        if matches!(func.kind(inst), InstKind::Const | InstKind::Undef | InstKind::Jump(_)) {
            return;
        }
        let varies = !func.is_pure(inst)
            || func.is_convergent(inst)
            || func.srcs(inst).iter().any(|src| self.is_varying(src.value));
        if varies {
            self.mark_varying(inst);
        }
        if let Some(op) = func.alu_op(inst).filter(|op| !op.is_derivative())
            && func.srcs(inst).iter().any(|src| self.value(src.value).is_some())
        {
            let operands: SmallVec<[Option<Constant>; 3]> =
                func.srcs(inst).iter().map(|&src| self.read(src)).collect_small();
            if let Some(result) = self.evaluate(inst, op, &operands) {
                self.learn(inst, &result);
                self.current.constants.push((inst, result));
                return;
            } else if is_copy(op, func.bits(inst), &operands) {
                return;
            }
        }
        if !self.promoted.is_empty()
            && local_of(func, inst).is_some_and(|var| self.promoted.contains(&var))
        {
            let index = func.array_index(inst);
            self.has_unknown_index |=
                matches!(index, Some(ArrayIndex::Value(at)) if self.value(at).is_none());
        } else if varies || self.mark_counted(inst) {
            self.cost += cost(func, inst);
        }
    }

    fn evaluate(&self, inst: Inst, op: AluOp, operands: &[Option<Constant>]) -> Option<Constant> {
        let (func, shape) = (self.func, self.func.shape(inst));
        let absorbing = match op {
            AluOp::Iand | AluOp::Imul => Some(0),
            AluOp::Ior => Some(crate::num::mask(shape.bits)),
            _ => None,
        };
        if let Some(operand) =
            operands.iter().find(|operand| absorbing.is_some_and(|x| is(operand, x)))
        {
            return operand.clone();
        }
        if let (AluOp::Bcsel, [condition, if_true, if_false]) = (op, operands)
            && (is(condition, 0) || is(condition, 1))
        {
            return if is(condition, 1) { if_true.clone() } else { if_false.clone() };
        }
        let mut sources = SmallVec::<[&[u64]; 3]>::new();
        for operand in operands {
            sources.push(operand.as_deref()?);
        }
        let bits = op.unsized_bits(func.srcs(inst).iter().map(|s| func.bits(s.value)), shape.bits);
        let mut result: Constant = smallvec![0; shape.components.into()];
        (op.evaluate(bits, self.modes, &sources, &mut result) == 0).then_some(result)
    }
}

fn is(operand: &Option<Constant>, value: u64) -> bool {
    operand.as_ref().is_some_and(|components| components.iter().all(|&each| each == value))
}

/// Whether what is known makes the result equal to another operand.
fn is_copy(op: AluOp, bits: u8, operands: &[Option<Constant>]) -> bool {
    let either_is = |value| operands.iter().any(|operand| is(operand, value));
    match op {
        AluOp::Iadd | AluOp::Ior | AluOp::Ixor | AluOp::Ishl | AluOp::Ishr | AluOp::Ushr => {
            either_is(0)
        }
        AluOp::Imul => either_is(1),
        AluOp::Iand => either_is(crate::num::mask(bits)),
        AluOp::Bcsel => operands[0].is_some(),
        _ => false,
    }
}
