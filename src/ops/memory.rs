//! The vocabulary of memory: modes, access qualifiers, atomics and barriers.

use super::named::{named_enum, named_flags};
use super::{AluOp, IntrinsicOp};

named_flags! {
    /// Kinds of memory. A variable has exactly one.
    pub struct Modes: u32 {
        SYSTEM = 0 "system",
        UNIFORM = 1 "uniform",
        SHADER_IN = 2 "shader_in",
        SHADER_OUT = 3 "shader_out",
        IMAGE = 4 "image",
        SHADER_CALL_DATA = 5 "shader_call_data",
        RAY_HIT_ATTRIB = 6 "ray_hit_attrib",
        UBO = 7 "ubo",
        PUSH_CONST = 8 "push_const",
        SSBO = 9 "ssbo",
        CONSTANT = 10 "constant",
        TASK_PAYLOAD = 11 "task_payload",
        NODE_PAYLOAD = 12 "node_payload",
        NODE_PAYLOAD_IN = 13 "node_payload_in",
        PIXEL_LOCAL_IN = 14 "pixel_local_in",
        PIXEL_LOCAL_OUT = 15 "pixel_local_out",
        PIXEL_LOCAL = 16 "pixel_local",
        RESOURCE_HEAP = 17 "resource_heap",
        SAMPLER_HEAP = 18 "sampler_heap",
        SHADER_TEMP = 19 "shader_temp",
        FUNCTION_TEMP = 20 "function_temp",
        SHARED = 21 "shared",
        GLOBAL = 22 "global",
    }
}

impl Modes {
    /// Memory that only one invocation sees.
    pub const TEMP: Self = Self::SHADER_TEMP.union(Self::FUNCTION_TEMP);
    /// What an OpenCL generic pointer may point to.
    pub const GENERIC: Self = Self::TEMP.union(Self::SHARED).union(Self::GLOBAL);
    /// A global address may point into a storage buffer.
    pub const BUFFER: Self = Self::SSBO.union(Self::GLOBAL);
    pub const VARYING: Self = Self::SHADER_IN.union(Self::SHADER_OUT);
    /// Memory that no shader writes while this one runs.
    pub const READ_ONLY: Self = Self::SYSTEM
        .union(Self::UNIFORM)
        .union(Self::SHADER_IN)
        .union(Self::UBO)
        .union(Self::PUSH_CONST)
        .union(Self::CONSTANT);

    /// Like [`Self::from_word`], with the names of groups of modes too.
    pub fn from_word_or_group(word: &str) -> Option<Self> {
        match word {
            "generic" => Some(Self::GENERIC),
            "all" => Some(Self::all()),
            _ => Self::from_word(word),
        }
    }

    /// The mask as Mesa 22.3 numbers it, which lacks the modes before `shader_temp`.
    pub fn classic_number(self) -> u32 {
        self.bits() & 0xfff | self.intersection(Self::GENERIC).bits() >> 7
    }
}

impl std::fmt::Display for Modes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut text = String::new();
        self.write_words(&mut text, "|");
        f.write_str(&text)
    }
}

named_flags! {
    /// Qualifiers of a variable or an access. The bits are Mesa's, as classic text prints them.
    pub struct Access: u32 {
        COHERENT = 0 "coherent",
        RESTRICT = 1 "restrict",
        VOLATILE = 2 "volatile",
        READONLY = 4 "readonly",
        WRITEONLY = 3 "writeonly",
        NON_UNIFORM = 5 "non-uniform",
        REORDERABLE = 6 "reorderable",
        NON_TEMPORAL = 7 "non-temporal",
        INCLUDE_HELPERS = 8 "include-helpers",
        IS_SWIZZLED_AMD = 9 "is-swizzled-amd",
        USES_FORMAT_AMD = 10 "uses-format-amd",
        FMASK_LOWERED_AMD = 11 "fmask-lowered-amd",
        SPECULATABLE = 12 "speculatable",
        CP_GE_COHERENT_AMD = 13 "cp-ge-coherent-amd",
        IN_BOUNDS = 14 "in-bounds",
        KEEP_SCALAR = 15 "keep-scalar",
        SMEM_AMD = 16 "smem-amd",
        SKIP_HELPERS = 17 "skip-helpers",
        ATOMIC = 18 "atomic",
        FUSED_EU_DISABLE_INTEL = 19 "fused-eu-disable-intel",
        SPARSE = 20 "sparse",
        ISTREAM_PAN = 21 "istream-pan",
        ESTREAM_PAN = 22 "estream-pan",
    }
}

impl Access {
    /// Like [`Self::from_word`], with the spellings of earlier releases too.
    pub fn from_any_word(word: &str) -> Option<Self> {
        match word {
            "stream-cache-policy" => Some(Self::NON_TEMPORAL),
            "in-bounds-agx" => Some(Self::IN_BOUNDS),
            _ => Self::from_word(word),
        }
    }
}

named_enum! {
    /// A set of invocations, from the narrowest to the widest.
    pub enum Scope {
        None = "NONE",
        Invocation = "INVOCATION",
        Subgroup = "SUBGROUP",
        ShaderCall = "SHADER_CALL",
        Workgroup = "WORKGROUP",
        QueueFamily = "QUEUE_FAMILY",
        Device = "DEVICE",
    }
}

named_flags! {
    /// The direction in which a barrier orders memory.
    pub struct Semantics: u8 {
        ACQUIRE = 0 "ACQ",
        RELEASE = 1 "REL",
        AVAILABLE = 2 "AVAILABLE",
        VISIBLE = 3 "VISIBLE",
    }
}

impl Semantics {
    pub const ACQ_REL: Self = Self::ACQUIRE.union(Self::RELEASE);
}

/// The four indices of a `barrier`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Barrier {
    pub execution_scope: Scope,
    pub memory_scope: Scope,
    pub semantics: Semantics,
    pub modes: Modes,
}

impl Barrier {
    /// What `control_barrier` or one of the `memory_barrier` family means.
    pub fn of_legacy(op: IntrinsicOp) -> Option<Self> {
        use IntrinsicOp::*;
        let memory_scope = match op {
            ControlBarrier => {
                return Some(Self { execution_scope: Scope::Workgroup, ..Self::default() });
            }
            GroupMemoryBarrier | MemoryBarrierShared | MemoryBarrierTcsPatch => Scope::Workgroup,
            MemoryBarrier | MemoryBarrierAtomicCounter | MemoryBarrierBuffer => Scope::Device,
            MemoryBarrierImage => Scope::Device,
            _ => return None,
        };
        let (semantics, modes) = (Semantics::ACQ_REL, op.info().effect.fixed_modes());
        Some(Self { execution_scope: Scope::None, memory_scope, semantics, modes })
    }

    /// Whether invocations wait for each other here.
    pub fn is_control(self) -> bool {
        self.execution_scope != Scope::None
    }

    /// The weakest barrier that is at least as strong as both.
    pub fn union(self, other: Self) -> Self {
        Self {
            execution_scope: self.execution_scope.max(other.execution_scope),
            memory_scope: self.memory_scope.max(other.memory_scope),
            semantics: self.semantics | other.semantics,
            modes: self.modes | other.modes,
        }
    }
}

named_enum! {
    /// What an atomic does to memory.
    pub enum AtomicOp {
        Iadd = "iadd",
        Isub = "isub",
        Imin = "imin",
        Umin = "umin",
        Imax = "imax",
        Umax = "umax",
        Iand = "iand",
        Ior = "ior",
        Ixor = "ixor",
        Xchg = "xchg",
        Fadd = "fadd",
        Fmin = "fmin",
        Fmax = "fmax",
        Cmpxchg = "cmpxchg",
        Fcmpxchg = "fcmpxchg",
        IncWrap = "inc_wrap",
        DecWrap = "dec_wrap",
        OrderedAdd = "ordered_add",
    }
}

impl AtomicOp {
    /// The operation that combines the old value with the operand, if an ALU operation does.
    pub fn alu_op(self) -> Option<AluOp> {
        AluOp::from_name(self.name())
    }

    /// Whether it takes a value to compare with, and so belongs to an `*_atomic_swap`.
    pub fn is_swap(self) -> bool {
        matches!(self, Self::Cmpxchg | Self::Fcmpxchg)
    }

    /// The word that Mesa 22.3 puts into the intrinsic's name, as in `ssbo_atomic_comp_swap`.
    pub fn classic_word(self) -> Option<&'static str> {
        Some(match self {
            Self::Iadd => "add",
            Self::Iand => "and",
            Self::Ior => "or",
            Self::Ixor => "xor",
            Self::Xchg => "exchange",
            Self::Cmpxchg => "comp_swap",
            Self::Fcmpxchg => "fcomp_swap",
            Self::Isub | Self::OrderedAdd => return None,
            _ => self.name(),
        })
    }
}
