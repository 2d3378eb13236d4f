//! Memory that several invocations use: barriers, atomics and the untyped buffer.

use smallvec::SmallVec;

use super::Features;
use super::interface::{COUNTER_PAIRS, RAW_BYTES};
use super::memory::{Path, Place, Step, Use};
use super::state::Generator;
use super::values::Class;
use crate::ir::{ArrayIndex, Shape, Src, Swizzle, Value};
use crate::ops::{
    AluOp, AtomicOp, Barrier, Index, IntrinsicOp, Modes, Scope, Semantics, Stage, WriteMask, idx,
};

/// A kind of memory through which a workgroup's invocations can pass values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exchange {
    /// Shared variables, or a tessellation-control shader's outputs.
    Local,
    Buffer,
}

/// What may be done with such memory until the next barrier on it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// Each invocation reads and writes its own part, and adds to the counters.
    #[default]
    Owned,
    /// Each invocation reads anything.
    Published,
    /// Paths in different phases meet here, so nothing is safe.
    Unknown,
}

/// The phase of each [`Exchange`].
pub(super) type Phases = [Phase; 2];

pub(super) fn merge_phases(a: Phases, b: Phases) -> Phases {
    [0, 1].map(|at| if a[at] == b[at] { a[at] } else { Phase::Unknown })
}

/// Their result does not depend on the order of the invocations.
const COMMUTATIVE: [AtomicOp; 8] = {
    use AtomicOp::*;
    [Iadd, Umax, Ixor, Imin, Ior, Umin, Iand, Imax]
};

impl Generator {
    pub fn phase(&self, exchange: Exchange) -> Phase {
        self.frame.flow.phases[exchange as usize]
    }

    pub fn unknown_phases(&self) -> Phases {
        self.interface.is_exchanged.map(|is_on| if is_on { Phase::Unknown } else { Phase::Owned })
    }

    pub fn can_switch_phases(&self) -> bool {
        self.frame.is_converged() && self.frame.flow.may_switch_phases
    }

    fn modes_of(&self, exchange: Exchange) -> Modes {
        match exchange {
            Exchange::Buffer => Modes::SSBO,
            Exchange::Local if self.globals.stage == Stage::TessCtrl => Modes::SHADER_OUT,
            Exchange::Local => Modes::SHARED,
        }
    }

    /// Adds a barrier where one would allow an access, or make a read more interesting.
    pub fn seek_phase(&mut self, exchange: Exchange, is_write: bool) {
        let wanted = if is_write { Phase::Owned } else { Phase::Published };
        let phase = self.phase(exchange);
        let is_worth_it = phase == Phase::Unknown || phase != wanted && self.chance(60);
        if is_worth_it && self.interface.is_exchanged[exchange as usize] && self.can_switch_phases()
        {
            self.control_barrier(self.modes_of(exchange));
            self.frame.flow.phases[exchange as usize] = wanted;
        }
    }

    /// Orders at least `needed`, in one of the ways that front ends write that.
    pub fn control_barrier(&mut self, needed: Modes) {
        let fence = Barrier {
            execution_scope: Scope::None,
            memory_scope: self.pick(&[Scope::Workgroup, Scope::Workgroup, Scope::Device]),
            semantics: self.pick(&[Semantics::ACQ_REL, Semantics::ACQ_REL, Semantics::all()]),
            modes: needed | self.any_modes(),
        };
        let wait = Barrier { execution_scope: Scope::Workgroup, ..Barrier::default() };
        let one_way = |semantics| Barrier { semantics, ..fence };
        let barriers: &[Barrier] = match self.below(6) {
            0 => &[fence, wait],
            1 => &[one_way(Semantics::RELEASE), wait, one_way(Semantics::ACQUIRE)],
            2 => &[fence, fence.union(wait)],
            _ => &[fence.union(wait)],
        };
        barriers.iter().for_each(|&barrier| _ = self.b().barrier(barrier));
    }

    fn any_modes(&mut self) -> Modes {
        let local = match self.globals.stage {
            Stage::Compute | Stage::TessCtrl => self.modes_of(Exchange::Local),
            _ => Modes::empty(),
        };
        let all = local | Modes::BUFFER | Modes::IMAGE;
        self.pick(&[Modes::empty(), Modes::empty(), local, Modes::BUFFER, all])
    }

    /// A barrier that nothing needs.
    pub fn idle_barrier(&mut self) {
        let has_group = matches!(self.globals.stage, Stage::Compute | Stage::TessCtrl);
        let modes = Some(self.any_modes()).filter(|modes| !modes.is_empty()).unwrap_or(Modes::SSBO);
        if has_group && self.frame.is_converged() && self.chance(50) {
            return self.control_barrier(modes);
        }
        let scope =
            self.pick(&[Scope::Subgroup, Scope::Workgroup, Scope::QueueFamily, Scope::Device]);
        let barrier = Barrier {
            execution_scope: Scope::None,
            memory_scope: if has_group { scope } else { Scope::Device },
            semantics: self.pick(&[Semantics::ACQUIRE, Semantics::RELEASE, Semantics::ACQ_REL]),
            modes,
        };
        self.b().barrier(barrier);
    }

    /// The index of some invocation's part, within the workgroup or within a buffer.
    pub fn neighbour(&mut self, is_global: bool) -> Value {
        let count = self.interface.group_size;
        let local = self.frame.local_index.expect("the stage has workgroups");
        let other = if self.chance(50) {
            let distance = self.rng.u32(1..=count);
            let ahead = self.b().iadd_imm(local, distance.into());
            self.b().with_int(AluOp::Umod, ahead, count.into())
        } else {
            let any = self.at_most(count - 1);
            self.whole(any)
        };
        let Some(global) = self.frame.global_index.filter(|_| is_global) else { return other };
        let first = self.b().isub(global, local);
        self.b().iadd(first, other)
    }

    pub fn any_atomic(&mut self) {
        match (self.below(4), self.interface.shared_counters, self.interface.buffer_counters) {
            (0, Some(counters), _) => self.use_shared_counters(counters),
            (1, _, Some(counters)) => self.count(self.step(Path::whole(counters), Step::Member(0))),
            _ => self.private_atomic(),
        }
    }

    fn use_shared_counters(&mut self, counters: Place) {
        let is_write = self.chance(60);
        self.seek_phase(Exchange::Local, is_write);
        match self.phase(Exchange::Local) {
            Phase::Owned => self.count(Path::whole(counters)),
            Phase::Published => {
                let counter = self.descend_to_leaf(Path::whole(counters));
                let total = self.load(&counter);
                self.frame.values.push(total);
            }
            Phase::Unknown => {}
        }
    }

    /// Contributes to a counter. The old value depends on the schedule, and stays unused.
    fn count(&mut self, counters: Path) {
        let pair = self.rng.u32(..COUNTER_PAIRS);
        let op = COMMUTATIVE[(self.interface.counter_op + pair as usize) % COMMUTATIVE.len()];
        let index: ArrayIndex = if self.chance(50) {
            (2 * pair).into()
        } else {
            let half = self.at_most(1).src.value;
            self.b().iadd_imm(half, (2 * pair).into()).into()
        };
        let (counter, is_fenced) = (self.element(counters, index), self.chance(35));
        let (deref, value) = (self.deref(&counter), self.storable(Class::Int, Shape::WORD));
        let modes = counter.place.modes;
        let memory_scope = if modes == Modes::SHARED { Scope::Workgroup } else { Scope::Device };
        let fence = |semantics| Barrier { memory_scope, semantics, modes, ..Barrier::default() };
        let is_fenced = is_fenced && self.has(Features::BARRIERS);
        // Two release, atomic, acquire triplets in a row have barriers to spare.
        for _ in 0..if is_fenced { self.rng.u8(1..=2) } else { 1 } {
            let mut b = self.b();
            is_fenced.then(|| b.barrier(fence(Semantics::RELEASE)));
            let op = Index::new(idx::ATOMIC_OP, op);
            b.intrinsic(IntrinsicOp::DerefAtomic, Shape::WORD, &[deref, value], &[op]);
            is_fenced.then(|| b.barrier(fence(Semantics::ACQUIRE)));
        }
    }

    /// Any atomic on the invocation's own part, where the old value is certain.
    fn private_atomic(&mut self) {
        let Some(path) = self.any_leaf(true) else { return };
        let (class, shape) = self.leaf_kind(path.ty);
        let has_atomics = (Modes::SSBO | Modes::SHARED).contains(path.place.modes);
        if !has_atomics || class != Class::Int || shape.components > 1 || shape.bits < 32 {
            return;
        }
        let mut srcs = SmallVec::<[Value; 3]>::from_slice(&[self.deref(&path)]);
        let (intrinsic, op) = match self.below(5) {
            0 => {
                let guess =
                    if self.chance(50) { self.load(&path) } else { self.operand(class, shape) };
                srcs.push(self.whole(guess));
                (IntrinsicOp::DerefAtomicSwap, AtomicOp::Cmpxchg)
            }
            1 => (IntrinsicOp::DerefAtomic, AtomicOp::Xchg),
            _ => (IntrinsicOp::DerefAtomic, self.pick(&COMMUTATIVE)),
        };
        srcs.push(self.storable(class, shape));
        let indices =
            [Index::new(idx::ATOMIC_OP, op), Index::new(idx::ACCESS, self.access(path.place))];
        let old = self.b().intrinsic(intrinsic, shape, &srcs, &indices);
        self.keep(old, class, false);
    }

    /// A lowered load or store in the invocation's own bytes, which overlaps others of any width.
    pub fn raw_access(&mut self) {
        let (Some(raw), Some(invocation)) = (self.interface.raw, self.frame.global_index) else {
            return;
        };
        let shape = self.int_shape();
        let bytes = u32::from(shape.bits / 8);
        let element = self.at_most(RAW_BYTES / bytes - u32::from(shape.components)).src.value;
        let stored = self.chance(50).then(|| self.storable(Class::Int, shape));
        let mask = if self.chance(30) { self.rng.u16(1..=shape.mask()) } else { shape.mask() };
        let descriptor = self.descriptor(raw);
        let mut b = self.b();
        let buffer = b.mov(Src { value: descriptor, swizzle: Swizzle::identity(2) });
        let (start, within) =
            (b.imul_imm(invocation, RAW_BYTES.into()), b.imul_imm(element, bytes.into()));
        let offset = b.iadd(start, within);
        if let Some(value) = stored {
            let mask = Index::new(idx::WRITE_MASK, WriteMask(mask));
            b.intrinsic(IntrinsicOp::StoreSsbo, Shape::NONE, &[value, buffer, offset], &[mask]);
        } else {
            let value = b.intrinsic(IntrinsicOp::LoadSsbo, shape, &[buffer, offset], &[]);
            self.keep(value, Class::Int, false);
        }
    }

    /// Sets the shared counters, before anything adds to them.
    pub fn initialize_counters(&mut self) {
        if let Some(counters) = self.interface.shared_counters {
            self.in_first_invocation(|this| this.initialize(Path::whole(counters)));
            self.control_barrier(Modes::SHARED);
        }
    }

    /// Whether the place holds nothing until the shader writes it.
    pub fn starts_undefined(&self, place: Place) -> bool {
        let has_initializer = |var| self.globals.variables[var].initializer.is_some();
        let is_fresh =
            Modes::SHADER_TEMP | Modes::SHARED | Modes::SHADER_OUT | Modes::RAY_HIT_ATTRIB;
        is_fresh.contains(place.modes)
            && matches!(place.usage, Use::Private | Use::Parted(_))
            && !place.variable().is_some_and(has_initializer)
    }
}
