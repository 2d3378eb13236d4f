//! What an instruction does to memory.

use smallvec::SmallVec;

use crate::ir::{Function, Inst, InstKind};
use crate::ops::{Access, Effect, IntrinsicOp, Modes, Place, Semantics, Traits, idx};

const WRITABLE: Modes = Modes::all().difference(Modes::READ_ONLY);
/// What outlives an invocation, or is seen by another.
pub const VISIBLE: Modes = WRITABLE.difference(Modes::TEMP);

/// Where an access goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// What the deref points to.
    Deref(Inst),
    /// Bytes that start at the deref, and may go on past it.
    From(Inst),
    /// The instruction's own [`Address`](super::Address), or else anywhere in its modes.
    Address,
    /// Anywhere in the modes.
    Anywhere,
}

/// One access that an instruction may make.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub target: Target,
    pub modes: Modes,
    pub reads: bool,
    pub writes: bool,
    /// Has `atomic` for a read-modify-write too.
    pub access: Access,
}

impl Touch {
    /// Whether invocations may use it to tell each other that they have passed a barrier. Older
    /// releases write an atomic load or store as a coherent one.
    pub fn may_signal(&self) -> bool {
        self.access.intersects(Access::ATOMIC | Access::VOLATILE | Access::COHERENT)
            && self.modes.intersects(VISIBLE)
    }
}

/// Whether an access must happen exactly as it is written.
pub fn is_ordered_access(access: Access) -> bool {
    access.intersects(Access::VOLATILE | Access::ATOMIC)
}

/// `modes`, and the modes under which the same bytes can be reached.
pub fn aliasing_modes(modes: Modes) -> Modes {
    if modes.intersects(Modes::BUFFER) { modes | Modes::BUFFER } else { modes }
}

/// Everything that an instruction may do to memory.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// A copy's source comes before its destination.
    pub touches: SmallVec<[Touch; 2]>,
    /// What was known of these modes is forgotten: other invocations' writes arrive.
    pub acquires: Modes,
    /// Earlier accesses to these modes must be complete: others may look.
    pub releases: Modes,
    /// Whether the invocation may end here.
    pub may_exit: bool,
}

impl Effects {
    /// `None` for an instruction that has nothing to do with memory.
    #[inline(always)]
    pub fn of(func: &Function, inst: Inst) -> Option<Self> {
        match func.kind(inst) {
            InstKind::Intrinsic(op) => Self::of_intrinsic(func, inst, op),
            InstKind::Call(_) | InstKind::UnknownAlu(..) | InstKind::UnknownIntrinsic(_) => {
                Some(Self::unknown())
            }
            InstKind::Tex => Self::of_texture(func, inst),
            _ => None,
        }
    }

    #[inline(never)]
    fn of_texture(func: &Function, inst: Inst) -> Option<Self> {
        match func.is_removable(inst) {
            true => Self::default().with_handles(func, inst),
            false => Some(Self::unknown()),
        }
    }

    #[cold]
    fn unknown() -> Self {
        let mut effects =
            Self { acquires: VISIBLE, releases: VISIBLE, may_exit: true, ..Self::default() };
        effects.update(Target::Anywhere, WRITABLE, Access::ATOMIC);
        effects
    }

    #[inline(never)]
    fn of_intrinsic(func: &Function, inst: Inst, op: IntrinsicOp) -> Option<Self> {
        let mut effects = Self { may_exit: op.is(Traits::KILLS), ..Self::default() };
        let mut single = |place, reads, writes, extra| {
            let (target, modes) = locate(func, inst, op, place);
            let access = func.index(inst, idx::ACCESS) | extra;
            effects.touches.push(Touch { target, modes, reads, writes, access });
        };
        match op.info().effect {
            Effect::None | Effect::Register => {}
            Effect::Load(place) => single(place, true, false, Access::empty()),
            Effect::Store(place) => single(place, false, true, Access::empty()),
            Effect::Atomic(place) => single(place, true, true, Access::ATOMIC),
            Effect::Copy => effects.add_copy(func, inst, op),
            Effect::Fence(_) => effects.add_fence(func, inst, op),
            Effect::Opaque(modes) => effects.add_opaque(func, inst, op, modes),
        }
        if effects.may_exit {
            effects.releases = VISIBLE;
        }
        match op.info().effect {
            Effect::None if !effects.may_exit => effects.with_handles(func, inst),
            Effect::Register => None,
            effect if effect.fixed_modes() == Modes::IMAGE && !effects.is_fence() => {
                effects.with_handles(func, inst)
            }
            _ => Some(effects),
        }
    }

    /// Adds the reads of temporary variables that hold a bindless texture or image.
    fn with_handles(mut self, func: &Function, inst: Inst) -> Option<Self> {
        for src in func.srcs(inst) {
            if let Some(deref) =
                func.as_deref(src.value).filter(|it| Modes::TEMP.contains(it.modes))
            {
                let (target, modes, access) =
                    (Target::Deref(src.value), deref.modes, Access::empty());
                self.touches.push(Touch { target, modes, reads: true, writes: false, access });
            }
        }
        (!self.touches.is_empty()).then_some(self)
    }

    fn update(&mut self, target: Target, modes: Modes, access: Access) {
        self.touches.push(Touch { target, modes, reads: true, writes: true, access });
    }

    fn add_copy(&mut self, func: &Function, inst: Inst, op: IntrinsicOp) {
        for (position, key) in [(1, idx::SRC_ACCESS), (0, idx::DST_ACCESS)] {
            let deref = func.src(inst, position);
            let target = if op == IntrinsicOp::CopyDeref { Target::Deref } else { Target::From };
            self.touches.push(Touch {
                target: target(deref),
                modes: deref_modes(func, deref),
                reads: position == 1,
                writes: position == 0,
                access: func.index(inst, key),
            });
        }
    }

    fn add_fence(&mut self, func: &Function, inst: Inst, op: IntrinsicOp) {
        let (modes, semantics) = match func.as_barrier(inst) {
            Some(barrier) => (barrier.modes, barrier.semantics),
            // The fences around an unscoped control barrier take effect at the barrier.
            None if op == IntrinsicOp::ControlBarrier => (VISIBLE, Semantics::ACQ_REL),
            None => (op.info().effect.fixed_modes(), Semantics::ACQ_REL),
        };
        if semantics.intersects(Semantics::ACQUIRE | Semantics::VISIBLE) {
            self.acquires = modes & WRITABLE;
        }
        if semantics.intersects(Semantics::RELEASE | Semantics::AVAILABLE) {
            self.releases = modes & WRITABLE;
        }
    }

    fn add_opaque(&mut self, func: &Function, inst: Inst, op: IntrinsicOp, modes: Modes) {
        let mut modes = modes & WRITABLE;
        for (src, signature) in func.srcs(inst).iter().zip(op.info().srcs) {
            if let Some(deref) = func.as_deref(src.value) {
                self.update(Target::From(src.value), deref.modes, Access::empty());
            } else if matches!(signature.name, "payload" | "query") {
                modes |= Modes::TEMP | Modes::SHADER_CALL_DATA;
            }
        }
        if !modes.is_empty() {
            self.update(Target::Anywhere, modes, Access::empty());
        }
    }

    fn modes_where(&self, pick: impl Fn(&Touch) -> bool) -> Modes {
        self.touches.iter().filter(|touch| pick(touch)).map(|touch| touch.modes).collect()
    }

    pub fn reads(&self) -> Modes {
        self.modes_where(|touch| touch.reads)
    }

    pub fn writes(&self) -> Modes {
        self.modes_where(|touch| touch.writes)
    }

    /// The modes that it reads or writes.
    pub fn modes(&self) -> Modes {
        self.modes_where(|_| true)
    }

    /// The modes in which a load may give another value after the instruction than before.
    pub fn clobbers(&self) -> Modes {
        aliasing_modes(self.writes() | self.acquires)
    }

    /// Whether it reads or writes memory that another invocation may write or read.
    pub fn is_visible(&self) -> bool {
        self.modes().intersects(VISIBLE)
    }

    pub fn is_fence(&self) -> bool {
        !(self.acquires | self.releases).is_empty()
    }

    pub fn may_signal(&self) -> bool {
        self.touches.iter().any(Touch::may_signal)
    }
}

fn deref_modes(func: &Function, deref: Inst) -> Modes {
    func.as_deref(deref).map_or(Modes::all(), |deref| deref.modes)
}

fn locate(func: &Function, inst: Inst, op: IntrinsicOp, place: Place) -> (Target, Modes) {
    match place {
        Place::Deref => (Target::Deref(func.src(inst, 0)), deref_modes(func, func.src(inst, 0))),
        Place::Fixed(modes) if op.info().offset_src.is_some() => (Target::Address, modes),
        Place::Fixed(modes) => (Target::Anywhere, modes),
        Place::Indexed => match func.index(inst, idx::MEMORY_MODES) {
            modes if modes.is_empty() => (Target::Anywhere, Modes::BUFFER),
            // In a merged shader, one half's outputs are the other half's inputs.
            modes if modes.intersects(Modes::VARYING) => (Target::Anywhere, modes | Modes::VARYING),
            modes => (Target::Anywhere, modes),
        },
    }
}
