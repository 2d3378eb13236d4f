//! Waits for memory operations just before their results are needed, and expands barriers.
//!
//! Operations of one queue finish in order, so a wait lets all that are younger stay in flight.

use smallvec::SmallVec;

use super::dataflow::{State, insert_by_state};
use crate::amd::isa::{
    Dependencies, Encoding, Machine, Operation, Options, Register, Registers, WaitCounts, op,
};
use crate::amd::mir::{Barrier, Inst, Marks, Op, Operand, Program, Storage};
use crate::ops::Scope;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    Vector,
    Lds,
    /// These three finish in any order.
    Scalar,
    Flat,
    Export,
}

/// Registers that an operation in flight will write or, for an export, still has to read.
#[derive(Clone, Copy)]
struct Claim {
    registers: Registers,
    queue: Queue,
    is_written: bool,
    /// A sampler's result can arrive out of order, though it is counted in order.
    is_sampled: bool,
    /// The fewest operations of its queue that were issued after it, on any path.
    younger: u8,
}

bitflags::bitflags! {
    /// Accesses that other waves could observe, and that may not have finished.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Unfinished: u8 {
        const LDS = 1;
        const LOAD = 2;
        const STORE = 4;
        /// A vector access may not even have reached the compute unit's cache.
        const UNSENT = 8;
    }
}

#[derive(Clone)]
struct InFlight {
    machine: Machine,
    is_one_wave: bool,
    /// Whether any load could find a stale line in a cache.
    has_cached_loads: bool,
    claims: SmallVec<[Claim; 16]>,
    unfinished: Unfinished,
}

pub fn insert_waits(program: &mut Program) {
    let is_cached =
        |inst: &Inst| is_observable(inst) && inst.is_load() && !inst.modifiers.has(Options::GLC);
    let start = InFlight {
        machine: program.machine(),
        is_one_wave: program.header.waves() == 1,
        has_cached_loads: program.insts().any(is_cached),
        claims: SmallVec::new(),
        unfinished: Unfinished::empty(),
    };
    insert_by_state(program, start);
    for block in &mut program.blocks {
        block.insts.retain(|inst| !matches!(inst.op, Op::Barrier(_)));
    }
}

fn is_observable(inst: &Inst) -> bool {
    inst.is_vmem() && !inst.marks.intersects(Marks::CONSTANT | Marks::PRIVATE)
}

impl State for InFlight {
    fn join(&mut self, other: &Self) -> bool {
        let mut is_new = !self.unfinished.contains(other.unfinished);
        self.unfinished |= other.unfinished;
        for &claim in &other.claims {
            let key = |it: &Claim| (it.registers, it.queue, it.is_written, it.is_sampled);
            match self.claims.iter_mut().find(|own| key(own) == key(&claim)) {
                Some(own) if own.younger <= claim.younger => continue,
                Some(own) => own.younger = claim.younger,
                None => self.claims.push(claim),
            }
            is_new = true;
        }
        is_new
    }

    fn concerns(&self, inst: &Inst) -> bool {
        !self.claims.is_empty() || !inst.is_valu()
    }

    fn step(&mut self, issue: &[Inst], before: &mut Vec<Inst>) {
        if let Op::Barrier(barrier) = issue[0].op {
            return self.barrier(barrier, before);
        }
        // Whoever receives a message may read what was stored.
        if issue[0].is(op::s_sendmsg) {
            self.finish(Unfinished::STORE, before);
        }
        if !self.claims.is_empty() {
            let mut counts = self.machine.info().max_counts;
            issue.iter().for_each(|inst| self.require(inst, &mut counts));
            self.wait(counts, before);
        }
        self.issue(&issue[0]);
    }
}

impl InFlight {
    fn queue(&self, inst: &Inst) -> Option<Queue> {
        Some(match inst.encoding(self.machine.target)? {
            Encoding::Smem => Queue::Scalar,
            Encoding::Ds => Queue::Lds,
            Encoding::Flat => Queue::Flat,
            Encoding::Export | Encoding::LdsParameter => Queue::Export,
            encoding if encoding.is_vector_memory() => Queue::Vector,
            _ => return None,
        })
    }

    /// Lowers `counts` to what `inst` needs.
    fn require(&self, inst: &Inst, counts: &mut WaitCounts) {
        let mut wait_for = |claim: &Claim| match claim.queue {
            Queue::Vector => counts.vm = counts.vm.min(claim.younger),
            Queue::Lds => counts.lgkm = counts.lgkm.min(claim.younger),
            Queue::Scalar => counts.lgkm = 0,
            Queue::Flat => (counts.vm, counts.lgkm) = (0, 0),
            Queue::Export => counts.exp = 0,
        };
        inst.for_each_read(|read| {
            let is_awaited = |it: &&Claim| it.is_written && read.overlaps(it.registers.into());
            self.claims.iter().filter(is_awaited).for_each(&mut wait_for);
        });
        let is_in_order = |queue: Queue| {
            matches!(queue, Queue::Vector | Queue::Lds)
                && self.queue(inst) == Some(queue)
                && !is_sampled(inst)
        };
        inst.for_each_physical_write(self.machine, |written| {
            let is_racing = |it: &&Claim| {
                it.registers.overlaps(written) && (it.is_sampled || !is_in_order(it.queue))
            };
            self.claims.iter().filter(is_racing).for_each(&mut wait_for);
        });
    }

    fn wait(&mut self, counts: WaitCounts, before: &mut Vec<Inst>) {
        let info = self.machine.info();
        if counts == info.max_counts {
            return;
        }
        before.push(Inst::with_immediate(op::s_waitcnt, counts.encode(self.machine.target)));
        self.claims.retain(|claim| match claim.queue {
            Queue::Vector => claim.younger < counts.vm,
            Queue::Lds => claim.younger < counts.lgkm,
            Queue::Scalar => counts.lgkm > 0,
            Queue::Flat => counts.vm > 0 || counts.lgkm > 0,
            Queue::Export => counts.exp > 0,
        });
        if counts.lgkm == 0 {
            self.unfinished -= Unfinished::LDS;
        }
        if counts.vm == 0 {
            self.unfinished -= if info.has_store_counter {
                Unfinished::LOAD
            } else {
                Unfinished::LOAD | Unfinished::STORE
            };
        }
    }

    fn issue(&mut self, inst: &Inst) {
        let (Some(queue), info) = (self.queue(inst), self.machine.info()) else { return };
        if queue == Queue::Lds {
            self.unfinished |= Unfinished::LDS;
        } else if is_observable(inst) {
            self.unfinished |= Unfinished::UNSENT
                | if inst.results.is_empty() { Unfinished::STORE } else { Unfinished::LOAD };
        }
        let limit = match queue {
            Queue::Vector if inst.results.is_empty() && info.has_store_counter => return,
            Queue::Vector => Some(info.max_counts.vm),
            Queue::Lds => Some(info.max_counts.lgkm),
            _ => None,
        };
        // The wave stalls before a counter overflows, so an operation that old has finished.
        self.claims.retain_mut(|claim| {
            let limit = limit.filter(|_| claim.queue == queue);
            claim.younger += u8::from(limit.is_some());
            limit.is_none_or(|limit| claim.younger < limit)
        });
        let claim = |registers, is_written| Claim {
            registers,
            queue,
            is_written,
            is_sampled: is_sampled(inst),
            younger: 0,
        };
        for registers in inst.results.iter().filter_map(|reg| reg.physical()) {
            self.claims.push(claim(registers, true));
        }
        if inst.is(op::exp) {
            self.claims
                .extend(inst.reads().filter_map(|reg| reg.physical()).map(|it| claim(it, false)));
        }
    }

    fn finish(&mut self, accesses: Unfinished, before: &mut Vec<Inst>) {
        let (due, info) = (accesses & self.unfinished, self.machine.info());
        let mut counts = info.max_counts;
        if due.contains(Unfinished::LDS) {
            counts.lgkm = 0;
        }
        if due.contains(Unfinished::LOAD)
            || due.contains(Unfinished::STORE) && !info.has_store_counter
        {
            counts.vm = 0;
        }
        self.wait(counts, before);
        if due.contains(Unfinished::STORE) && info.has_store_counter {
            before.push(wait_for_stores());
        }
        self.unfinished -= due;
        if !self.unfinished.intersects(Unfinished::LOAD | Unfinished::STORE) {
            self.unfinished -= Unfinished::UNSENT;
        }
    }

    /// The waves of a workgroup share a compute unit, and its cache serves them in order.
    fn barrier(&mut self, barrier: Barrier, before: &mut Vec<Inst>) {
        let (fenced, target) = (barrier.fenced(), self.machine.target);
        let is_in_memory = !(fenced - Storage::SHARED).is_empty();
        let is_device_wide = is_in_memory && barrier.scope > Scope::Workgroup;
        let mut accesses = Unfinished::empty();
        accesses.set(Unfinished::LDS, fenced.contains(Storage::SHARED) && !self.is_one_wave);
        accesses.set(Unfinished::LOAD | Unfinished::STORE, is_device_wide);
        self.finish(accesses, before);
        if is_in_memory
            && !self.is_one_wave
            && self.unfinished.contains(Unfinished::UNSENT)
            && op::s_waitcnt_depctr.exists_on(target)
        {
            before.push(Inst::with_immediate(op::s_waitcnt_depctr, Dependencies::VM_VSRC.encode()));
            self.unfinished -= Unfinished::UNSENT;
        }
        if barrier.execution_scope >= Scope::Workgroup && !self.is_one_wave {
            before.push(Inst::new(op::s_barrier, &[], &[]));
        }
        if is_device_wide && self.has_cached_loads {
            let invalidations = [op::buffer_wbinvl1_vol, op::buffer_gl1_inv, op::buffer_gl0_inv];
            before.extend(
                invalidations
                    .into_iter()
                    .filter(|it| it.exists_on(target))
                    .map(|it| Inst::new(it, &[], &[])),
            );
        }
    }
}

fn is_sampled(inst: &Inst) -> bool {
    matches!(inst.operation(), Operation::Sample(_)) || inst.is(op::image_get_lod)
}

pub(super) fn wait_for_stores() -> Inst {
    Inst::new(op::s_waitcnt_vscnt, &[], &[Register::NULL.into(), Operand::Immediate(0)])
}
