//! The loop that runs steps, and structured control flow on masks of lanes.

use super::subgroup::{Frame, State};
use super::{Executor, MAX_FOOTPRINT, too_large};
use crate::diag::{Diagnostic, Span};
use crate::interp::fault::{Cause, Detour, Stop};
use crate::interp::history::Touch;
use crate::interp::lanes;
use crate::interp::program::{Classes, Slot, Step};
use crate::interp::slack::Slack;
use crate::ops::{Barrier, Scope, Semantics};

/// After this many iterations that look at memory which others may change, they get a turn.
const POLLS_PER_TURN: u32 = 64;
/// Limits are checked once in this many steps.
const STEPS_PER_CHECK: u64 = 1024;

impl Executor<'_, '_, '_> {
    /// Runs until the subgroup ends, waits at a barrier or yields.
    pub(super) fn resume(&mut self) -> Result<(), Stop> {
        let program = self.run.program;
        self.subgroup.polls = 0;
        let mut next_check = self.run.outcome.steps;
        while self.subgroup.state == State::Running && self.subgroup.polls < POLLS_PER_TURN {
            let step = &program.steps[self.subgroup.next as usize];
            let weight = program.weights[self.subgroup.next as usize];
            self.run.outcome.instructions += u64::from(weight * self.subgroup.active.count_ones());
            self.subgroup.next += 1;
            self.run.outcome.steps += 1;
            if self.run.outcome.steps > next_check {
                self.check_limits()?;
                next_check = self.run.outcome.steps + STEPS_PER_CHECK;
            }
            match step {
                Step::Alu(alu) => self.alu(alu),
                step => self.other_step(step)?,
            }
        }
        Ok(())
    }

    fn check_limits(&mut self) -> Result<(), Stop> {
        let run = &self.run;
        if run.outcome.steps > run.options.fuel {
            return Err(Stop::OutOfFuel(self.span()));
        }
        let weight = if self.subgroup.tracks_slack() { 4 } else { 1 };
        let memories = (run.outcome.memory.footprint() + self.shared.footprint()) * weight;
        if memories + run.event_bytes > MAX_FOOTPRINT {
            return Err(too_large("the memory that it touches and its effects"));
        }
        Ok(())
    }

    fn other_step(&mut self, step: &Step) -> Result<(), Stop> {
        match step {
            Step::Move(moves) => self.move_all(moves),
            Step::Hash { sources, result } => self.hash(sources, *result),
            &Step::Shuffle { source, lane, bits, result } => {
                self.shuffle(source, lane, bits, result)
            }
            Step::Fold(fold) => self.fold(fold),
            &Step::IsHelper(result) => {
                for lane in lanes(self.subgroup.active) {
                    self.subgroup.set(
                        result,
                        lane,
                        self.subgroup.helpers >> lane & 1,
                        Slack::EXACT,
                    );
                }
            }
            Step::Address { place, bits, result } => self.address(place, *bits, *result),
            Step::Texel { position, result } => self.texel(position, *result),
            Step::Load(access) => self.load(access),
            Step::Store(access) => self.store(access),
            Step::Atomic { access, op, operand, comparand } => {
                self.atomic(access, *op, *operand, *comparand);
            }
            Step::Forget(range) => self.forget(range),
            Step::Sample(sampling) => self.sample(sampling),
            &Step::Barrier(barrier) => self.barrier(barrier)?,
            Step::Signal(signal) => self.signal(signal),
            &Step::Discard { condition, ends } => self.discard(condition, ends),
            Step::Trace { values, bits } => self.trace(values, *bits),
            Step::Unsupported(what) => {
                let error = Diagnostic::error(format!("cannot run {what}")).at(self.span());
                return Err(Stop::Refused(Box::new(error)));
            }
            control => self.branch(control),
        }
        if self.subgroup.active == 0
            && let Some(frame) = self.subgroup.frames.last()
        {
            self.subgroup.next = frame.join;
        }
        Ok(())
    }

    /// The active lanes in which `condition` holds.
    pub(super) fn decide(&mut self, condition: Slot) -> u64 {
        let subgroup = &self.subgroup;
        if subgroup.tracks_slack()
            && lanes(subgroup.active).any(|lane| subgroup.is_uncertain(condition, lane))
        {
            self.doubt();
        }
        self.subgroup.lanes_where(condition)
    }

    pub(super) fn span(&self) -> Span {
        self.run.program.spans[self.subgroup.site() as usize]
    }

    /// Notes that another legal compilation might do anything from here on.
    pub(super) fn doubt(&mut self) {
        self.run.outcome.doubt = self.run.outcome.doubt.or(Some(self.span()));
    }

    fn branch(&mut self, step: &Step) {
        match *step {
            Step::If { condition, join } => {
                let taken = self.decide(condition);
                let waiting = self.subgroup.active & !taken;
                self.subgroup.frames.push(Frame { waiting, join, ..Frame::default() });
                self.subgroup.active = taken;
            }
            Step::Enter { join } => self.subgroup.frames.push(Frame { join, ..Frame::default() }),
            Step::Halt => {
                let leaving = std::mem::take(&mut self.subgroup.active);
                self.subgroup.note_detour(leaving, Detour::Left);
            }
            _ => self.rejoin(step),
        }
    }

    /// The steps that move lanes into a frame or out of it.
    fn rejoin(&mut self, step: &Step) {
        let subgroup = &mut *self.subgroup;
        let arriving = std::mem::take(&mut subgroup.active);
        let innermost = subgroup.frames.len() - 1;
        let frame = &mut subgroup.frames[innermost];
        match *step {
            Step::Else { join } => {
                subgroup.active = std::mem::take(&mut frame.waiting);
                (frame.finished, frame.join) = (arriving, join);
            }
            Step::Continuing { join } => {
                subgroup.active = arriving | std::mem::take(&mut frame.waiting);
                frame.join = join;
            }
            Step::EndLoop { start } if arriving != 0 => {
                subgroup.polls += u32::from(std::mem::take(&mut subgroup.has_polled));
                if let Step::Enter { join } = self.run.program.steps[start as usize] {
                    frame.join = join;
                }
                (subgroup.active, subgroup.next) = (arriving, start + 1);
            }
            Step::Continue { levels } => {
                subgroup.frames[innermost - levels as usize].waiting |= arriving;
            }
            Step::Leave { levels } => {
                subgroup.frames[innermost - levels as usize].finished |= arriving;
                subgroup.note_detour(arriving, Detour::Left);
            }
            _ => {
                subgroup.active = arriving | frame.finished;
                if matches!(step, Step::EndFunction) && innermost == 0 {
                    subgroup.state = State::Ended;
                }
                subgroup.frames.pop();
            }
        }
    }

    fn barrier(&mut self, barrier: Barrier) -> Result<(), Stop> {
        let (subgroup, classes) = (&mut *self.subgroup, Classes::ordered_by(barrier.modes));
        let Barrier { execution_scope, memory_scope, semantics, .. } = barrier;
        subgroup.last_barrier = Some(subgroup.site());
        subgroup.order.fence(subgroup.active, classes, memory_scope, semantics);
        // Clocks are as long as the workgroup.
        self.run.outcome.steps += subgroup.order.standing.workgroup_size as u64 / 32;
        if execution_scope >= Scope::Workgroup && self.run.launch.has_workgroups {
            return self.wait_for_workgroup();
        }
        if execution_scope >= Scope::Subgroup {
            subgroup.order.meet_in_subgroup(subgroup.active);
            let acquire = semantics & Semantics::ACQUIRE;
            subgroup.order.fence(subgroup.active, classes, memory_scope, acquire);
        }
        self.run.now += 1;
        subgroup.order.standing.time = self.run.now;
        Ok(())
    }

    fn wait_for_workgroup(&mut self) -> Result<(), Stop> {
        let subgroup = &mut *self.subgroup;
        let Some(lane) = lanes(subgroup.present & !subgroup.active).next() else {
            subgroup.state = State::AtBarrier;
            return Ok(());
        };
        let parted_at_if = subgroup.frames.iter().find_map(|frame| {
            let holds_lane = (frame.waiting | frame.finished) >> lane & 1 != 0;
            let is_if = matches!(
                self.run.program.steps[frame.join as usize],
                Step::Else { .. } | Step::EndIf
            );
            (holds_lane && is_if).then_some((frame.join, Detour::Branched))
        });
        let absent = (subgroup.order.standing.first + lane) as u32;
        let cause = Cause::Divergence { absent, went: parted_at_if.or(subgroup.detours[lane]) };
        let waiter = subgroup.witness(subgroup.active.trailing_zeros() as usize, Touch::Read);
        self.run.fault(waiter, cause);
        Err(Stop::Fault)
    }
}
