//! A shader in the flat, scalar form that the machine runs.
//!
//! Every scalar has a [`Slot`] with one value for each lane. Moves, vectors and deref chains
//! leave no step of their own, and most intrinsics become a few ALU steps.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::generator::Hint;
use super::interface::Interface;
use crate::case::Resource;
use crate::diag::{Diagnostic, Span};
use crate::num::{FloatModes, mask};
use crate::ops::{AluFlags, AluOp, AtomicOp, Barrier, BaseType, Dim, Modes, Stage};

/// A scalar register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot(pub u32);

pub(super) type Slots = SmallVec<[Slot; 4]>;

/// Memory that barriers order as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Shared,
    Ssbo,
    Global,
    /// AMD's global accesses, which may have been buffer accesses.
    AnyBuffer,
    Image,
    Output,
    TaskPayload,
}

impl Class {
    pub const ALL: [Self; 7] = {
        use Class::*;
        [Shared, Ssbo, Global, AnyBuffer, Image, Output, TaskPayload]
    };

    /// A barrier orders the class if it has one of these.
    pub fn modes(self) -> Modes {
        match self {
            Self::Shared => Modes::SHARED,
            Self::Ssbo => Modes::SSBO,
            Self::Global => Modes::GLOBAL,
            Self::AnyBuffer => Modes::BUFFER,
            Self::Image => Modes::IMAGE,
            Self::Output => Modes::SHADER_OUT,
            Self::TaskPayload => Modes::TASK_PAYLOAD,
        }
    }
}

/// A set of [`Class`]es.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Classes(u8);

impl Classes {
    pub fn ordered_by(modes: Modes) -> Self {
        let classes = Class::ALL.into_iter().filter(|class| class.modes().intersects(modes));
        classes.fold(Self::default(), Self::with)
    }

    pub fn with(self, class: Class) -> Self {
        Self(self.0 | 1 << class as u8)
    }

    pub fn has(self, class: Class) -> bool {
        self.0 >> class as u8 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Class> {
        Class::ALL.into_iter().filter(move |&class| self.has(class))
    }
}

/// What a slot holds when an invocation starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Preset {
    Constant(u64),
    /// Of this many bits.
    Undefined(u8),
    Lane,
    SubgroupId,
    SubgroupSize,
    SubgroupCount,
    LocalIndex,
    LocalId(u8),
    WorkgroupSize(u8),
    WorkgroupId(u8),
    WorkgroupCount(u8),
    WorkgroupIndex,
    /// The invocation's number in the whole dispatch, which is its row of inputs and outputs.
    Row,
}

/// The low bits of a buffer's index count within an array of descriptors.
pub(super) const ELEMENT_BITS: u8 = 14;
const BINDING_BITS: u8 = 12;
const SET_BITS: u8 = 4;
/// What lies above the set in an index that `vulkan_resource_index` made.
const BINDING_TAG: u64 = 0b10;

/// The 32-bit index of a binding's first buffer, if the numbers fit.
pub(super) fn buffer_index(set: u32, binding: u32) -> Option<u64> {
    let index = (BINDING_TAG << SET_BITS | u64::from(set)) << BINDING_BITS | u64::from(binding);
    (set >> SET_BITS == 0 && binding >> BINDING_BITS == 0).then_some(index << ELEMENT_BITS)
}

/// The buffer that an index from [`buffer_index`] names.
#[inline]
pub(super) fn indexed_buffer(index: u64) -> Option<Resource> {
    let field = |shift: u8, bits| (index >> shift & mask(bits)) as u32;
    let set_shift = ELEMENT_BITS + BINDING_BITS;
    (index >> (set_shift + SET_BITS) == BINDING_TAG).then(|| Resource::Buffer {
        set: field(set_shift, SET_BITS),
        binding: field(ELEMENT_BITS, BINDING_BITS),
        element: field(0, ELEMENT_BITS),
    })
}

/// In the address of an input or output, the row lies above the location and component.
pub(super) const ROW_SHIFT: u8 = 32;
/// No stage has more locations.
pub(super) const LOCATIONS: u32 = 256;
/// Above them lie this many such ranges, for variables whose locations are not known.
pub(super) const MADE_UP_RANGES: u32 = 1 << 14;
/// The rows of per-vertex and per-primitive data that each workgroup or patch has.
pub const ROWS_PER_WORKGROUP: u64 = 1024;
/// The row of a fragment's output for the second source of blending, from its first.
pub const DUAL_SOURCE_ROW: u64 = 1 << 20;
/// From the row of one view, or of one vertex of a fragment's primitive, to that of the next.
pub const VIEW_ROWS: u64 = 2 * DUAL_SOURCE_ROW;
/// How much an input changes from one pixel to the next, across and down, under an offset.
pub const PIXEL_SLOPES: [f64; 2] = [0.25, 0.5];

/// The memory that an address counts in.
#[derive(Clone, Debug)]
pub(super) enum Space {
    /// Temporaries and scratch.
    Private,
    Shared,
    Fixed(Resource),
    Global,
    /// The buffer with this index.
    Buffer(Slot),
    /// The word that gives the size of the buffer with this index.
    BufferSize(Slot),
    /// The storage image with this handle.
    Image(Slot),
    Input,
    Output,
    /// No memory: the address is the handle of a texture, sampler or image.
    Handle,
}

impl Space {
    /// The slot that picks one of its resources.
    #[inline(always)]
    pub fn selector(&self) -> Option<Slot> {
        match *self {
            Self::Buffer(slot) | Self::BufferSize(slot) | Self::Image(slot) => Some(slot),
            _ => None,
        }
    }
}

/// `slot * stride`, as part of an address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub slot: Slot,
    /// The width to extend the sign from; 64 for an unsigned one.
    pub sign_bits: u8,
    pub stride: u64,
    /// The length of the array that it indexes, if that has one.
    pub length: Option<u32>,
    /// Whether it is a pointer rather than an index.
    pub is_base: bool,
}

/// An address, as a sum.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub space: Space,
    pub offset: u64,
    pub terms: SmallVec<[Term; 2]>,
    /// The sum wraps around at this width.
    pub bits: u8,
    /// The variable that it points into, and where that starts.
    pub variable: Option<(Arc<str>, u64)>,
}

impl Place {
    pub fn new(space: Space, offset: u64) -> Self {
        Self { space, offset, terms: SmallVec::new(), bits: 64, variable: None }
    }

    pub fn plus(mut self, bytes: u64) -> Self {
        self.offset = self.offset.wrapping_add(bytes);
        self
    }

    /// Adds an unsigned multiple, with no bound.
    pub fn plus_scaled(mut self, slot: Slot, stride: u64) -> Self {
        self.terms.push(Term { slot, sign_bits: 64, stride, length: None, is_base: false });
        self
    }

    /// Adds a pointer.
    pub fn plus_base(mut self, slot: Slot) -> Self {
        self.terms.push(Term { slot, sign_bits: 64, stride: 1, length: None, is_base: true });
        self
    }
}

/// Memory that another shader may change during a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exposure {
    Buffers,
    RayData,
}

/// One component of an access.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub slot: Slot,
    /// Bytes from the access's address.
    pub offset: u64,
    pub hint: Hint,
    /// Whether anything depends on it. What is loaded and ignored cannot go wrong.
    pub is_needed: bool,
}

/// A load, store or atomic.
#[derive(Clone, Debug)]
pub(super) struct Access {
    pub place: Place,
    pub bits: u8,
    pub parts: SmallVec<[Part; 4]>,
    /// Absent if it cannot race.
    pub class: Option<Class>,
    pub exposure: Option<Exposure>,
    pub is_atomic: bool,
    /// Reading past the end of a buffer is harmless.
    pub may_overrun: bool,
    /// The memory is read-only, so that drivers make reading past its end harmless.
    pub is_robust: bool,
    /// An output that reads what the framebuffer holds.
    pub fetches: bool,
    /// Where shared or scratch memory ends.
    pub limit: Option<u64>,
}

impl Access {
    /// The bytes in each part. A boolean takes a word.
    pub fn size(&self) -> usize {
        if self.bits == 1 { 4 } else { usize::from(self.bits / 8) }
    }
}

/// One component of an ALU instruction.
#[derive(Clone, Debug)]
pub(super) struct Alu {
    pub op: AluOp,
    pub bits: u8,
    pub component: u8,
    pub flags: AluFlags,
    pub sources: Slots,
    pub result: Slot,
}

/// Which lanes of its cluster a lane combines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    All,
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fold {
    pub op: AluOp,
    pub bits: u8,
    pub extent: Extent,
    /// A power of two, up to 64.
    pub cluster: u8,
    pub source: Slot,
    pub result: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Filter {
    Sample,
    Fetch,
    Gather(u8),
}

/// A texture instruction that reads texels. Floats have 32 bits, as do integers.
#[derive(Clone, Debug)]
pub(super) struct Sampling {
    pub filter: Filter,
    pub dim: Dim,
    pub texture: Slot,
    pub sampler: Slot,
    pub coordinates: [Slot; 3],
    pub layer: Slot,
    pub level: Slot,
    pub offset: [Slot; 3],
    pub reference: Option<Slot>,
    pub needs_quad: bool,
    pub base: BaseType,
    pub results: [Slot; 4],
}

/// An effect that is not a store.
#[derive(Clone, Debug)]
pub(super) struct Signal {
    pub name: Arc<str>,
    /// Each with its width.
    pub arguments: Vec<(Slot, u8)>,
    /// Sends the outputs on, as a geometry shader's vertex.
    pub emits: bool,
    /// What another shader may change before it returns.
    pub exposes: &'static [Exposure],
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Alu(Alu),
    /// Copies each first slot to the second, in order.
    Move(Box<[(Slot, Slot)]>),
    /// An unknown function of the sources, each with its width.
    Hash {
        sources: Box<[(Slot, u8)]>,
        result: Slot,
    },
    /// Takes `source` from the lane that `lane` names.
    Shuffle {
        source: Slot,
        lane: Slot,
        bits: u8,
        result: Slot,
    },
    Fold(Fold),
    IsHelper(Slot),
    Address {
        place: Box<Place>,
        bits: u8,
        result: Slot,
    },
    /// The byte at which an image keeps the texel at these coordinates.
    Texel {
        position: [Slot; 4],
        result: Slot,
    },
    Load(Box<Access>),
    Store(Box<Access>),
    /// The access's one part takes the old value.
    Atomic {
        access: Box<Access>,
        op: AtomicOp,
        operand: Slot,
        comparand: Slot,
    },
    /// Makes these private bytes undefined.
    Forget(Range<u32>),
    Sample(Box<Sampling>),
    Barrier(Barrier),
    Signal(Box<Signal>),
    /// Makes helpers of the invocations where the slot is set, and `ends` them too.
    Discard {
        condition: Slot,
        ends: bool,
    },
    /// Shows an instruction's result to whoever follows this invocation.
    Trace {
        values: Slots,
        bits: u8,
    },
    Unsupported(Arc<str>),

    /// `join` is the matching [`Step::Else`].
    If {
        condition: Slot,
        join: u32,
    },
    /// `join` is the matching [`Step::EndIf`].
    Else {
        join: u32,
    },
    EndIf,
    /// Starts a loop or a call. `join` is its [`Step::Continuing`] or [`Step::EndFunction`].
    Enter {
        join: u32,
    },
    /// Where the lanes that continued meet; `join` is the matching [`Step::EndLoop`].
    Continuing {
        join: u32,
    },
    /// `start` is the matching [`Step::Enter`].
    EndLoop {
        start: u32,
    },
    /// Leaves the construct this many levels out: a loop, or the function.
    Leave {
        levels: u32,
    },
    /// Goes on to the [`Step::Continuing`] of the loop this many levels out.
    Continue {
        levels: u32,
    },
    Halt,
    EndFunction,
}

/// A shader, ready to be run any number of times.
#[derive(Debug, Default)]
pub struct Program {
    pub stage: Stage,
    /// The invocations of a workgroup, patch or primitive, if the shader fixes them.
    pub workgroup_size: Option<[u32; 3]>,
    /// The subgroup size, if the shader fixes it.
    pub subgroup_size: Option<u32>,
    pub interface: Interface,
    /// Numbers that the shader compares with.
    pub compared_constants: Vec<u64>,
    /// Warns of the first struct in a buffer whose layout had to be made up.
    pub guessed_struct: Option<Diagnostic>,
    /// Whether its fragments take turns, so that running them side by side would show races.
    pub(super) is_sequential: bool,
    pub(super) steps: Vec<Step>,
    /// The instruction that each step came from.
    pub(super) spans: Vec<Span>,
    /// How many instructions each step stands for.
    pub(super) weights: Vec<u32>,
    pub(super) slot_count: usize,
    pub(super) presets: Vec<(Slot, Preset)>,
    pub(super) private_bytes: usize,

    pub(super) float_modes: FloatModes,
    /// For floats of 16, 32 and 64 bits.
    pub(super) keeps_denormals: [bool; 3],
    /// The classes that something writes, and which can therefore race.
    pub(super) written: Classes,
    /// Races are tracked in pieces of `1 << grain` bytes: in shared memory, and elsewhere.
    pub(super) grains: [u8; 2],
    /// Lanes form quads of two by two invocations instead of four in a row.
    pub(super) has_square_quads: bool,
}

impl Program {
    /// The steps that change what is seen from outside.
    pub fn effect_steps(&self) -> impl Iterator<Item = usize> {
        let is_effect = |step: &Step| match step {
            Step::Store(access) => !matches!(access.place.space, Space::Private | Space::Shared),
            step => matches!(step, Step::Atomic { .. } | Step::Signal(_) | Step::Discard { .. }),
        };
        self.steps.iter().enumerate().filter(move |(_, step)| is_effect(step)).map(|(at, _)| at)
    }

    /// Whether its invocations are best run one to a launch.
    pub fn runs_alone(&self) -> bool {
        self.is_sequential || self.stage.is_ray_tracing()
    }

    /// The scalar operations that are an `ffma`.
    pub fn fma_count(&self) -> usize {
        let is_fma =
            |step: &&Step| matches!(step, Step::Alu(Alu { op: AluOp::Ffma | AluOp::Ffmaz, .. }));
        self.steps.iter().filter(is_fma).count()
    }

    /// Whether it calls other shaders.
    pub fn has_shader_calls(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Signal(it) if !it.exposes.is_empty()))
    }
}
