//! Sequences of statements, ifs and early exits.

use smallvec::SmallVec;

use super::Features;
use super::sharing::{Phases, merge_phases};
use super::state::Generator;
use super::values::{Class, Val};
use crate::ir::{Block, Hint, Jump, Region, Shape, Value};
use crate::ops::AluOp;

/// How deeply ifs and loops nest.
const MAX_DEPTH: usize = 5;

type Statement = fn(&mut Generator);

/// Each statement without control flow: how often it comes, the most in a row, and what it needs.
const STATEMENTS: &[(u32, u8, Features, Statement)] = &[
    (16, 8, Features::empty(), Generator::integer_arithmetic),
    (3, 3, Features::empty(), Generator::logic),
    (4, 3, Features::empty(), Generator::rearrange),
    (12, 2, Features::empty(), Generator::any_load),
    (10, 2, Features::empty(), Generator::any_store),
    (2, 3, Features::empty(), Generator::raw_access),
    (4, 1, Features::empty(), Generator::stage_statement),
    (1, 1, Features::empty(), Generator::observe_recent),
    (7, 6, Features::FLOATS, Generator::float_arithmetic),
    (8, 3, Features::PATTERNS, Generator::pattern),
    (2, 1, Features::VARIABLES, Generator::any_local),
    (3, 2, Features::COPIES, Generator::any_copy),
    (4, 1, Features::CALLS, Generator::any_call),
    (2, 2, Features::BARRIERS, Generator::idle_barrier),
    (4, 2, Features::ATOMICS, Generator::any_atomic),
    (4, 3, Features::SUBGROUPS, Generator::subgroup_operation),
];

/// The classes and shapes of the phis at a join.
pub(super) type Kinds = SmallVec<[(Class, Shape); 4]>;

/// An edge into a join, with a value for each phi there.
pub(super) struct Edge {
    pub from: Block,
    pub values: SmallVec<[Val; 4]>,
}

impl Generator {
    /// Adds about `budget` instructions, and observes what they compute.
    pub fn statements(&mut self, budget: usize) {
        let end = self.frame.func.inst_capacity() + budget;
        while let Some(left @ 1..) = end.checked_sub(self.frame.func.inst_capacity()) {
            let can_nest = self.frame.flow.depth < MAX_DEPTH && left > 8;
            let inner = self.below(left.min(240));
            match self.below(100) {
                0..14 if can_nest && self.has(Features::BRANCHES) => self.any_if(inner),
                14..22 if can_nest && self.has(Features::LOOPS) => self.any_loop(inner),
                22..40 if !self.frame.loops.is_empty() && self.has(Features::JUMPS) => {
                    self.any_if(0)
                }
                _ => self.simple_statement(),
            }
        }
    }

    fn simple_statement(&mut self) {
        let start = self.frame.func.inst_capacity();
        let mut roll = self.rng.u32(..STATEMENTS.iter().map(|row| row.0).sum::<u32>());
        for &(weight, most, needs, statement) in STATEMENTS {
            match roll.checked_sub(weight) {
                Some(rest) => roll = rest,
                None => {
                    let count = if self.has(needs) { self.rng.u8(1..=most) } else { 0 };
                    (0..count).for_each(|_| statement(self));
                    break;
                }
            }
        }
        self.frame.cost += (self.frame.func.inst_capacity() - start) * self.frame.flow.repeats;
    }

    fn observe_recent(&mut self) {
        self.observe_since(self.frame.values.len().saturating_sub(150));
    }

    pub fn any_kinds(&mut self, most: usize) -> Kinds {
        (0..self.below(most + 1)).map(|_| self.any_kind()).collect()
    }

    /// Picks a value of each kind, for an edge from the current block.
    pub fn edge(&mut self, kinds: &[(Class, Shape)]) -> Edge {
        let mut value = |&(class, shape): &(Class, Shape)| {
            let val = self.operand(class, shape);
            Val::new(self.whole(val), class, val.is_uniform)
        };
        Edge { values: kinds.iter().map(&mut value).collect(), from: self.frame.block }
    }

    /// Starts the current block with a phi of each kind.
    pub fn join(&mut self, kinds: &[(Class, Shape)], edges: &[Edge], is_uniform: bool) -> Vec<Val> {
        let mut phis = Vec::new();
        for (at, &(class, shape)) in kinds.iter().enumerate() {
            let func = &mut self.frame.func;
            let phi = func.create_phi(self.frame.block, shape);
            edges
                .iter()
                .for_each(|edge| func.add_phi_src(phi, edge.from, edge.values[at].src.value));
            let is_uniform = is_uniform && edges.iter().all(|edge| edge.values[at].is_uniform);
            phis.push(self.keep(phi, class, is_uniform));
        }
        phis
    }

    fn condition(&mut self) -> Val {
        match self.below(20) {
            0 => self.constant(Class::Bool, Shape::BOOL),
            1..=7 => {
                let word = self.uniform_word();
                self.test(word)
            }
            8..=12 => self.comparison(1),
            _ => self.variable(Class::Bool, Shape::BOOL),
        }
    }

    fn any_if(&mut self, budget: usize) {
        let condition = self.condition();
        let value = self.whole(condition);
        let (node, branch) =
            self.frame.func.insert_if(self.frame.func.end_of(self.frame.block), value);
        if !self.is_classic() && self.chance(8) {
            let hint = self.pick(&[Hint::Flatten, Hint::DontFlatten]);
            self.frame.func.set_hint(node, hint);
        }
        let (outer, kinds) = (self.frame.flow, self.any_kinds(2));
        let in_then = self.pick(&[budget, budget, budget / 2, budget / 2, 0]);
        let is_exit = self.chance(if self.frame.loops.is_empty() {
            12
        } else if budget == 0 {
            80
        } else {
            30
        });
        let mut arms = [(branch.then_arm, in_then), (branch.else_arm, budget - in_then)];
        if self.chance(25) {
            arms.reverse();
        }
        let mut ends: Vec<(Edge, Phases)> = Vec::new();
        for (position, (arm, budget)) in arms.into_iter().enumerate() {
            self.frame.flow = outer;
            self.frame.flow.depth += 1;
            self.frame.flow.is_uniform &= condition.is_uniform;
            let scope = self.frame.scope();
            let edge = self.arm(arm, budget, &kinds, is_exit && position == 0);
            // If the first arm left, the second dominates what follows.
            if position == 0 || !ends.is_empty() {
                self.frame.leave(scope);
            }
            ends.extend(edge.map(|edge| (edge, self.frame.flow.phases)));
        }
        self.frame.flow = outer;
        self.frame.flow.phases =
            ends.iter().map(|end| end.1).reduce(merge_phases).unwrap_or(outer.phases);
        self.frame.block = self.frame.func.block_after(node);
        let edges: Vec<Edge> = ends.into_iter().map(|(edge, _)| edge).collect();
        self.join(&kinds, &edges, condition.is_uniform);
    }

    /// Fills an arm. Returns the edge from its end, unless it jumps.
    fn arm(&mut self, arm: Region, budget: usize, kinds: &Kinds, is_exit: bool) -> Option<Edge> {
        self.frame.block = self.frame.func.first_block(arm);
        let first = self.frame.values.len();
        self.statements(budget);
        if let Some(jump) = self.any_jump().filter(|_| is_exit) {
            self.observe_since(first);
            self.jump(jump);
            return None;
        }
        let edge = self.edge(kinds);
        self.observe_others(first, &edge);
        Some(edge)
    }

    /// Like [`Self::observe_since`], but for the values that the phis of `edge` will use.
    pub fn observe_others(&mut self, first: usize, edge: &Edge) {
        let mut position = first;
        while let Some(val) = self.frame.values.get(position) {
            if edge.values.iter().any(|each| each.src.value == val.src.value) {
                self.frame.values.swap_remove(position);
            } else {
                position += 1;
            }
        }
        self.observe_since(first);
    }

    /// A jump from here that leaves no barrier without some of its invocations.
    fn any_jump(&mut self) -> Option<Jump> {
        let (flow, roll) = (self.frame.flow, self.below(10));
        if !self.has(Features::JUMPS) || !flow.may_jump {
            return None;
        }
        let innermost = self.frame.loops.last().filter(|it| flow.is_uniform || !it.is_uniform);
        match innermost {
            Some(open) if roll < 4 && open.may_continue => Some(Jump::Continue),
            Some(_) if roll < 9 => Some(Jump::Break),
            _ => self.may_leave().then_some(Jump::Return),
        }
    }

    /// Whether the invocations that are here may end the function.
    fn may_leave(&self) -> bool {
        self.frame.flow.is_uniform || self.frame.loops.iter().all(|open| !open.is_uniform)
    }

    pub fn jump(&mut self, jump: Jump) {
        match jump {
            Jump::Break => self.record_break(),
            Jump::Continue => self.record_continue(),
            Jump::Return | Jump::Halt => {
                self.frame.is_depleted |= !self.frame.flow.is_uniform;
                if self.frame.func.is_entrypoint {
                    self.epilogue();
                }
            }
        }
        self.b().jump(jump);
    }

    /// Builds `body` under `condition`, with no else arm and no phis.
    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let (node, branch) =
            self.frame.func.insert_if(self.frame.func.end_of(self.frame.block), condition);
        let (scope, flow) = (self.frame.scope(), self.frame.flow);
        self.frame.block = self.frame.func.first_block(branch.then_arm);
        self.frame.flow.is_uniform = false;
        body(self);
        self.frame.leave(scope);
        self.frame.flow = flow;
        self.frame.block = self.frame.func.block_after(node);
    }

    pub fn in_first_invocation(&mut self, body: impl FnOnce(&mut Self)) {
        let local = self.frame.local_index.expect("the stage has workgroups");
        let is_first = self.b().with_int(AluOp::Ieq, local, 0);
        self.when(is_first, body);
    }
}
