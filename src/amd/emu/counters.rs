//! The operations that a wave has issued and not yet waited for.

use super::code::{RegisterSet, Step};
use super::fault::{Fault, Outcome};
use crate::amd::isa::{Register, Registers, Target, WaitCounts};

/// Operations that complete in the order of their issue, apart from scalar loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Queue {
    /// Vector memory loads, and before gfx1030 stores.
    Vector,
    /// Vector memory stores, from gfx1030 on.
    Store,
    Lds,
    Scalar,
    Export,
}

/// Registers that an operation in flight has yet to write, or to read.
#[derive(Clone, Copy, Debug)]
struct Claim {
    registers: Registers,
    lanes: u64,
    queue: Queue,
    /// The operation's number in its queue, from 1.
    number: u32,
    statement: u32,
    is_written: bool,
}

pub(super) struct Counters {
    limits: WaitCounts,
    pub store_queue: Queue,
    issued: [u32; 5],
    completed: [u32; 5],
    /// The number and the statement of the last store to a ring.
    ring_store: Option<(u32, u32)>,
    /// The LDS accesses up to this number take effect before any that another wave issues later.
    lds_ordered: u32,
    claims: Vec<Claim>,
    claimed: RegisterSet,
}

impl Counters {
    pub fn new(target: Target) -> Self {
        Self {
            limits: target.info().max_counts,
            store_queue: if target.info().has_store_counter { Queue::Store } else { Queue::Vector },
            issued: [0; 5],
            completed: [0; 5],
            ring_store: None,
            lds_ordered: 0,
            claims: Vec::new(),
            claimed: RegisterSet::default(),
        }
    }

    /// Counts one operation, and gives its number.
    pub fn issue(&mut self, queue: Queue) -> u32 {
        self.issued[queue as usize] += 1;
        // A wave stalls instead of overflowing a counter.
        match queue {
            Queue::Vector | Queue::Store => self.drain(queue, self.limits.vm),
            Queue::Lds => self.drain(queue, self.limits.lgkm),
            Queue::Export => self.drain(queue, self.limits.exp),
            Queue::Scalar => {}
        }
        self.issued[queue as usize]
    }

    /// The last operation of `queue` has yet to write these lanes of `registers`.
    pub fn will_write(&mut self, queue: Queue, registers: Registers, lanes: u64, statement: u32) {
        self.claim(queue, registers, lanes, statement, true);
    }

    /// The last operation of `queue` has yet to read these lanes of `registers`.
    pub fn will_read(&mut self, queue: Queue, registers: Registers, lanes: u64, statement: u32) {
        self.claim(queue, registers, lanes, statement, false);
    }

    /// The last store goes to a ring.
    pub fn note_ring_store(&mut self, statement: u32) {
        self.ring_store = Some((self.issued[self.store_queue as usize], statement));
    }

    pub fn ring_store_in_flight(&self) -> Option<u32> {
        let (number, statement) = self.ring_store?;
        (number > self.completed[self.store_queue as usize]).then_some(statement)
    }

    fn claim(
        &mut self,
        queue: Queue,
        registers: Registers,
        lanes: u64,
        statement: u32,
        is_written: bool,
    ) {
        if lanes != 0 && registers.first != Register::NULL {
            let number = self.issued[queue as usize];
            self.claims.push(Claim { registers, lanes, queue, number, statement, is_written });
            self.claimed.insert(registers);
        }
    }

    pub fn wait(&mut self, counts: WaitCounts) {
        self.drain(Queue::Vector, counts.vm);
        self.drain(Queue::Lds, counts.lgkm);
        self.drain(Queue::Export, counts.exp);
        if counts.lgkm == 0 {
            self.drain(Queue::Scalar, 0);
        }
    }

    /// Completes all but the last `left` operations of `queue`.
    pub fn drain(&mut self, queue: Queue, left: u8) {
        let done = self.issued[queue as usize].saturating_sub(left.into());
        if done <= self.completed[queue as usize] {
            return;
        }
        self.completed[queue as usize] = done;
        self.claims.retain(|claim| claim.queue != queue || claim.number > done);
        self.claimed = RegisterSet::default();
        self.claims.iter().for_each(|claim| self.claimed.insert(claim.registers));
    }

    /// Every LDS access so far is now ahead of whatever the workgroup issues later.
    pub fn order_lds(&mut self) {
        self.lds_ordered = self.issued[Queue::Lds as usize];
    }

    pub fn lds_ordered(&self) -> u32 {
        self.lds_ordered.max(self.completed[Queue::Lds as usize])
    }

    pub fn may_block(&self, step: &Step) -> bool {
        self.claimed.intersects(&step.touched)
    }

    /// Refuses a step that uses `lanes` of a claimed register. A load in `queue` may overwrite
    /// the result of an earlier one there, since they return in order.
    pub fn check(&self, step: &Step, lanes: u64, queue: Option<Queue>) -> Outcome {
        for claim in &self.claims {
            if claim.registers.is_vector() && claim.lanes & lanes == 0 {
                continue;
            }
            let shared = |list: &[Registers]| {
                claim.registers.iter().find(|&it| list.iter().any(|used| used.contains(it)))
            };
            if let Some(register) = shared(&step.reads).filter(|_| claim.is_written) {
                return Err(self.fault(claim, format!("{register} is read")));
            }
            let is_in_order = claim.is_written && queue == Some(claim.queue);
            if let Some(register) = shared(&step.writes).filter(|_| !is_in_order) {
                return Err(self.fault(claim, format!("{register} is overwritten")));
            }
        }
        Ok(())
    }

    fn fault(&self, claim: &Claim, what: String) -> Box<Fault> {
        let later = self.issued[claim.queue as usize] - claim.number;
        let wait = match claim.queue {
            Queue::Vector | Queue::Store => format!("vmcnt({later})"),
            Queue::Lds => format!("lgkmcnt({later})"),
            Queue::Scalar => "lgkmcnt(0)".to_owned(),
            Queue::Export => format!("expcnt({later})"),
        };
        let operation = if claim.is_written { "load" } else { "export" };
        Fault::new("missing-wait", format!("{what} before its {operation} was waited for"))
            .with(claim.statement, format!("this {operation} may still be in flight"))
            .help(format!("put `s_waitcnt {wait}` between them"))
    }
}
