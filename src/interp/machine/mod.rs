//! Runs a [`Program`], a subgroup at a time.
//!
//! A subgroup runs until it ends, waits at a barrier or spins. The schedule is fixed, and
//! races are found by happens-before, so it does not decide which are seen.

mod access;
mod address;
mod arithmetic;
mod control;
mod effects;
mod private;
mod races;
mod sampling;
mod subgroup;

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::{Cause, Detour, Fault, FaultKind, Stop};
use super::history::{Touch, Witness};
use super::inputs::Inputs;
use super::memory::{Location, Memory};
use super::order::Order;
use super::program::{Classes, Program, Step};
use super::{Launch, Options, Outcome, Tracer};
use crate::diag::Diagnostic;
use crate::ops::{AtomicOp, Semantics};
use subgroup::{State, Storage, Subgroup};

/// The most of the host's memory that registers, or the shader's memories, may take.
const MAX_FOOTPRINT: usize = 384 << 20;
/// How many workgroups may run side by side when they wait for each other.
const MAX_RESIDENT_WORKGROUPS: usize = 64;
/// How many different faults one run keeps.
const MAX_FAULTS: usize = 16;

/// Runs programs, and keeps its registers from one run to the next.
#[derive(Default)]
pub struct Machine {
    spare: Vec<Storage>,
}

impl Machine {
    /// Runs the whole dispatch.
    pub fn run(
        &mut self,
        program: &Program,
        launch: &Launch,
        inputs: &mut Inputs,
        options: &Options<'_>,
        tracer: Option<&mut Tracer<'_>>,
    ) -> Outcome {
        let outcome = Outcome {
            memory: Memory::new(launch.undefined_byte),
            reached: FixedBitSet::with_capacity(program.steps.len()),
            ..Outcome::default()
        };
        let mut run = Run {
            program,
            launch,
            options,
            inputs,
            tracer,
            outcome,
            spare: &mut self.spare,
            register_bytes: 0,
            now: 1,
            calls: [0; 2],
            reported: FxHashSet::default(),
            last_atomics: FxHashMap::default(),
            outputs: Vec::new(),
            event_bytes: 0,
        };
        run.outcome.stop = run.dispatch().err();
        run.drop_discarded_outputs();
        run.outcome.events.sort_by_key(|event| event.invocation);
        run.outcome
    }
}

/// The state that all workgroups share.
struct Run<'a, 't> {
    program: &'a Program,
    launch: &'a Launch,
    options: &'a Options<'a>,
    inputs: &'a mut Inputs,
    tracer: Option<&'a mut Tracer<'t>>,
    outcome: Outcome,
    spare: &'a mut Vec<Storage>,
    register_bytes: usize,
    /// Counts barriers.
    now: u32,
    /// The shader calls so far that may have changed each [`super::program::Exposure`].
    calls: [u32; 2],
    reported: FxHashSet<(FaultKind, u32, u32)>,
    /// Kept only while the order of atomics is in doubt.
    last_atomics: FxHashMap<Location, AtomicOp>,
    /// The output locations that have been written.
    outputs: Vec<u32>,
    event_bytes: usize,
}

struct Workgroup {
    index: u32,
    shared: Memory,
    /// Started as they are first run.
    subgroups: Vec<Subgroup>,
}

/// A subgroup while it runs.
struct Executor<'r, 'a, 't> {
    run: &'r mut Run<'a, 't>,
    shared: &'r mut Memory,
    subgroup: &'r mut Subgroup,
}

impl Run<'_, '_> {
    fn dispatch(&mut self) -> Result<(), Stop> {
        let mut waiting = 0..self.launch.workgroup_count() as u32;
        let mut resident = VecDeque::new();
        loop {
            if resident.len() < MAX_RESIDENT_WORKGROUPS
                && let Some(index) = waiting.next()
            {
                let shared = Memory::new(self.launch.undefined_byte);
                resident.push_back(Workgroup { index, shared, subgroups: Vec::new() });
            }
            let Some(mut workgroup) = resident.pop_front() else { return Ok(()) };
            if !self.advance(&mut workgroup)? {
                resident.push_back(workgroup);
            }
        }
    }

    /// Runs a workgroup to its end, or until it seems to wait for another. Tells if it ended.
    fn advance(&mut self, workgroup: &mut Workgroup) -> Result<bool, Stop> {
        loop {
            for id in 0..self.launch.subgroup_count() {
                if id == workgroup.subgroups.len() {
                    workgroup.subgroups.push(self.start_subgroup(workgroup.index, id)?);
                }
                let subgroup = &mut workgroup.subgroups[id];
                if subgroup.state == State::Running {
                    Executor { run: self, shared: &mut workgroup.shared, subgroup }.resume()?;
                    if subgroup.state == State::Ended {
                        self.register_bytes -= self.storage_bytes();
                        self.spare.push(std::mem::take(&mut subgroup.storage));
                    }
                }
            }
            let has = |state| workgroup.subgroups.iter().any(|it| it.state == state);
            if has(State::Running) || !has(State::AtBarrier) {
                return Ok(!has(State::Running));
            }
            self.pass_barrier(&mut workgroup.subgroups)?;
        }
    }

    /// The registers and private memory of one subgroup.
    fn storage_bytes(&self) -> usize {
        let (registers, private) = (self.program.slot_count * 8, self.program.private_bytes);
        let slack = if self.options.slack.is_some() { registers + private * 16 } else { 0 };
        (registers + private + slack) * self.launch.width()
    }

    fn start_subgroup(&mut self, workgroup: u32, id: usize) -> Result<Subgroup, Stop> {
        self.register_bytes += self.storage_bytes();
        if self.register_bytes > MAX_FOOTPRINT {
            return Err(too_large("its values and private variables"));
        }
        self.outcome.steps += 8 + self.program.presets.len() as u64 / 4;
        let storage = self.spare.pop().unwrap_or_default();
        Ok(Subgroup::start(self, storage, workgroup, id))
    }

    /// Lets the subgroups go on, if all wait at the same barrier.
    fn pass_barrier(&mut self, subgroups: &mut [Subgroup]) -> Result<(), Stop> {
        let waiter = subgroups.iter().find(|it| it.state == State::AtBarrier);
        let waiter = waiter.expect("some subgroup waits");
        if let Some(absent) = subgroups.iter().find(|it| !it.waits_with(waiter)) {
            let went = match absent.state {
                State::AtBarrier => Some((absent.site(), Detour::WaitsElsewhere)),
                _ => absent.detours[0],
            };
            let cause = Cause::Divergence { absent: absent.order.standing.first as u32, went };
            self.fault(waiter.witness(0, Touch::Read), cause);
            return Err(Stop::Fault);
        }
        let Step::Barrier(barrier) = self.program.steps[waiter.site() as usize] else {
            unreachable!("a subgroup waits only at a barrier");
        };
        Order::meet_in_workgroup(&mut Vec::from_iter(subgroups.iter_mut().map(|it| &mut it.order)));
        self.now += 1;
        for subgroup in subgroups {
            let (classes, acquire) = (Classes::ordered_by(barrier.modes), Semantics::ACQUIRE);
            let semantics = barrier.semantics & acquire;
            subgroup.order.fence(subgroup.active, classes, barrier.memory_scope, semantics);
            (subgroup.order.standing.time, subgroup.state) = (self.now, State::Running);
        }
        Ok(())
    }

    /// Whether this is the first fault of its kind at these steps.
    fn is_news(&mut self, kind: FaultKind, site: u32, other_site: u32) -> bool {
        let has_kind = || self.outcome.faults.iter().any(|fault| fault.kind() == kind);
        (self.outcome.faults.len() < MAX_FAULTS || !has_kind())
            && self.reported.insert((kind, site.min(other_site), site.max(other_site)))
    }

    fn fault(&mut self, culprit: Witness, cause: Cause) {
        self.outcome.faults.push(Fault { cause, culprit });
    }
}

fn too_large(what: &str) -> Stop {
    let limit = MAX_FOOTPRINT >> 20;
    let message = format!("the shader is too large to run: {what} take over {limit} MiB");
    Stop::Refused(Box::new(Diagnostic::error(message)))
}
