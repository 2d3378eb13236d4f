//! Counted loops, in the shapes that front ends and passes leave them in.

use super::Features;
use super::control::{Edge, Kinds};
use super::memory::{Path, Place, Use};
use super::state::Generator;
use super::values::{Class, Val};
use crate::ir::{Hint, Jump, Node, Shape, Type, Value};
use crate::ops::{AluOp, Modes};

const MAX_TRIPS: usize = 5;
/// How often nested loops may repeat an instruction.
const MAX_REPEATS: usize = 60;

/// Where the counter lives, and what it goes up by.
#[derive(Clone, Copy)]
struct Counter {
    /// Its value in this iteration.
    current: Value,
    /// `None` if it is the first phi.
    variable: Option<Place>,
    step: i64,
}

/// A loop whose body is being written.
pub(super) struct OpenLoop {
    /// Whether the whole workgroup runs every iteration together.
    pub is_uniform: bool,
    /// False if the test is at the bottom, where a `continue` would skip it.
    pub may_continue: bool,
    counter: Counter,
    /// Whether a continue construct steps the counter, and not each back edge.
    has_construct: bool,
    carried: Kinds,
    continues: Vec<Edge>,
    results: Kinds,
    breaks: Vec<Edge>,
}

impl Generator {
    pub fn any_loop(&mut self, budget: usize) {
        if self.frame.flow.repeats * 2 > MAX_REPEATS {
            return;
        }
        let most_trips = (MAX_REPEATS / self.frame.flow.repeats).min(MAX_TRIPS);
        let is_uniform = self.frame.is_converged() && self.chance(60);
        let (bits, step) =
            (self.int_bits().max(self.int_bits()), self.pick(&[1, 1, 1, 1, 2, 3, -1, -2]));
        let first = self.pick(&[0, 0, 0, 1, 16, -3]);
        let limit = self.loop_limit(bits, first, step, most_trips, is_uniform);
        let start = self.int(bits, first);
        let variable = (self.has(Features::VARIABLES) && self.chance(30)).then(|| {
            let ty = Type::holding(Shape::scalar(bits));
            let place = self.declare_place("counter", ty, Modes::FUNCTION_TEMP, Use::Private);
            self.store(&Path::whole(place), start.src.value);
            place
        });
        let carried = self.any_kinds(3);
        let mut entry = self.edge(&carried);
        let mut header = carried.clone();
        if variable.is_none() {
            header.insert(0, (Class::Int, Shape::scalar(bits)));
            entry.values.insert(0, start);
        }

        let outer = self.frame.flow;
        let (node, repeat) = self.frame.func.insert_loop(self.frame.func.end_of(self.frame.block));
        if !self.is_classic() && self.chance(10) {
            let hint = self.pick(&[Hint::Unroll, Hint::DontUnroll]);
            self.frame.func.set_hint(node, hint);
        }
        self.frame.block = self.frame.func.first_block(repeat.body);
        let may_switch_phases = is_uniform && outer.may_switch_phases && self.chance(70);
        let phases = if may_switch_phases { self.unknown_phases() } else { outer.phases };
        let flow = &mut self.frame.flow;
        (flow.is_uniform, flow.may_switch_phases, flow.phases) =
            (is_uniform, may_switch_phases, phases);
        (flow.depth, flow.repeats) = (outer.depth + 1, outer.repeats * most_trips);
        let phis = self.join(&header, &[entry], false);
        let current =
            variable.map_or_else(|| phis[0], |place| self.load(&Path::whole(place))).src.value;
        self.keep(current, Class::Int, is_uniform);

        let may_continue = self.chance(80);
        let open = OpenLoop {
            is_uniform,
            may_continue,
            counter: Counter { current, variable, step },
            has_construct: may_continue
                && self.has(Features::CONTINUE_CONSTRUCTS)
                && self.chance(30),
            carried,
            continues: Vec::new(),
            results: self.any_kinds(2),
            breaks: Vec::new(),
        };
        self.frame.loops.push(open);
        let OpenLoop { results, breaks, .. } = self.loop_body(node, &phis, limit, budget);
        self.frame.flow = outer;
        self.frame.flow.phases = phases;
        self.frame.block = self.frame.func.block_after(node);
        self.join(&results, &breaks, is_uniform);
    }

    /// The counter's value after the last iteration.
    fn loop_limit(
        &mut self,
        bits: u8,
        first: i64,
        step: i64,
        most: usize,
        is_uniform: bool,
    ) -> Value {
        if self.chance(45) {
            let trips = self.below(most + 1).max(self.below(most + 1));
            return self.b().int(bits, first + step * trips as i64);
        }
        let word = if is_uniform { self.uniform_word() } else { self.word() };
        let trips = self.bounded(word, most as u32);
        let trips = self.convert_int(trips, bits).src.value;
        let mut b = self.b();
        let distance = if step == 1 { trips } else { b.with_int(AluOp::Imul, trips, step) };
        b.iadd_imm(distance, first)
    }

    /// Afterwards the values from before the first exit are still known, since they dominate it.
    fn loop_body(&mut self, node: Node, phis: &[Val], limit: Value, budget: usize) -> OpenLoop {
        let OpenLoop { may_continue, counter, .. } = *self.innermost();
        if may_continue {
            self.exit_test(counter.current, limit, true);
        }
        let scope = self.frame.scope();
        self.statements(budget.max(10));
        if !may_continue {
            let next = self.b().iadd_imm(counter.current, counter.step);
            self.observe_since(scope.values);
            self.exit_test(next, limit, false);
        }
        let edge = self.back_edge();
        self.observe_others(scope.values, &edge);
        self.frame.leave(scope);
        let mut open = self.frame.loops.pop().expect("an open loop");
        open.continues.push(edge);
        if open.has_construct {
            open.continues = vec![self.continue_construct(node, &open)];
            self.frame.leave(scope);
        }
        for edge in &open.continues {
            for (phi, val) in phis.iter().zip(&edge.values) {
                self.frame.func.add_phi_src(phi.src.value, edge.from, val.src.value);
            }
        }
        open
    }

    fn innermost(&mut self) -> &mut OpenLoop {
        self.frame.loops.last_mut().expect("an open loop")
    }

    /// At the top the counter meets `limit` exactly. At the bottom it may be past it already.
    fn exit_test(&mut self, counter: Value, limit: Value, is_top: bool) {
        let (low, high) =
            if self.innermost().counter.step > 0 { (counter, limit) } else { (limit, counter) };
        let roll = self.below(4);
        let mut b = self.b();
        let is_done = match roll {
            0 if is_top => b.ieq(low, high),
            1 => {
                let goes_on = b.ilt(low, high);
                b.inot(goes_on)
            }
            _ => b.ige(low, high),
        };
        self.when(is_done, |this| this.jump(Jump::Break));
    }

    fn continue_construct(&mut self, node: Node, open: &OpenLoop) -> Edge {
        let region = self.frame.func.add_continue_construct(node);
        self.frame.block = self.frame.func.first_block(region);
        let first = self.frame.values.len();
        self.join(&open.carried, &open.continues, false);
        let flow = &mut self.frame.flow;
        (flow.may_jump, flow.is_uniform) = (false, false);
        self.frame.flow.phases = self.unknown_phases();
        let budget = self.below(8);
        self.statements(budget);
        let mut edge = self.edge(&open.carried);
        self.advance(open.counter, &mut edge);
        self.observe_others(first, &edge);
        edge
    }

    fn advance(&mut self, counter: Counter, edge: &mut Edge) {
        let next = self.b().iadd_imm(counter.current, counter.step);
        match counter.variable {
            Some(place) => _ = self.store(&Path::whole(place), next),
            None => edge.values.insert(0, Val::new(next, Class::Int, false)),
        }
    }

    fn back_edge(&mut self) -> Edge {
        let open = self.innermost();
        let (carried, counter, has_construct) =
            (open.carried.clone(), open.counter, open.has_construct);
        let mut edge = self.edge(&carried);
        if !has_construct {
            self.advance(counter, &mut edge);
        }
        edge
    }

    pub fn record_continue(&mut self) {
        let edge = self.back_edge();
        self.innermost().continues.push(edge);
    }

    pub fn record_break(&mut self) {
        let results = self.innermost().results.clone();
        let edge = self.edge(&results);
        self.innermost().breaks.push(edge);
    }
}
