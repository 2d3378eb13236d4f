//! What a row of the opcode table says.

use crate::amd::isa::{Target, WaveSize};

/// An encoding class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// Interpolation from LDS, before gfx1100.
    Vintrp,
    /// Interpolation from VGPRs, on gfx1100.
    Vinterp,
    LdsParameter,
    Ds,
    Buffer,
    Global,
    Flat,
    Scratch,
    Image,
    Export,
}

impl Encoding {
    pub const fn is_salu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc | Self::Sopp)
    }

    pub const fn is_valu(self) -> bool {
        self.is_short_valu()
            || matches!(self, Self::Vop3 | Self::Vop3p | Self::Vintrp | Self::Vinterp)
    }

    /// The one-word VALU encodings, which also have VOP3, SDWA and DPP forms.
    pub const fn is_short_valu(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc)
    }

    pub const fn is_vector_memory(self) -> bool {
        matches!(self, Self::Buffer | Self::Global | Self::Flat | Self::Scratch | Self::Image)
    }
}

/// How an operand's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    B16,
    I16,
    F16,
    B32,
    I32,
    F32,
    B64,
    I64,
    F64,
    B16x2,
    F16x2,
    /// An `f32` or one half of the register, as `op_sel_hi` says.
    Mixed,
    B96,
    B128,
    B256,
    B512,
    /// One bit for each lane.
    Mask,
    /// As many words as the modifiers and the other operands call for.
    Variable,
}

impl Type {
    /// How many registers it takes; `None` for [`Self::Variable`].
    pub fn words(self, wave_size: WaveSize) -> Option<u8> {
        Some(match self {
            Self::B64 | Self::I64 | Self::F64 => 2,
            Self::B96 => 3,
            Self::B128 => 4,
            Self::B256 => 8,
            Self::B512 => 16,
            Self::Mask => wave_size.mask_words(),
            Self::Variable => return None,
            _ => 1,
        })
    }

    /// The width of a constant of this type.
    pub fn constant_bits(self) -> u32 {
        match self {
            Self::B16 | Self::I16 | Self::F16 => 16,
            Self::B64 | Self::I64 | Self::F64 | Self::Mask => 64,
            _ => 32,
        }
    }

    pub fn is_16_bit(self) -> bool {
        self.constant_bits() == 16
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::F16x2 | Self::Mixed)
    }
}

/// What may stand in an operand's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Sgpr,
    Vgpr,
    SgprOrOff,
    VgprOrOff,
    /// A scalar register or a constant.
    Scalar,
    /// Any register or a constant, as far as the encoding allows.
    Any,
    /// A constant that always takes a word of its own.
    Literal,
    /// A 16-bit field of the instruction.
    Immediate,
    Label,
    Attribute,
}

/// One operand of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub class: Class,
    pub ty: Type,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// The first two sources can be swapped.
        const COMMUTATIVE = 1 << 0;
        const READS_SCC = 1 << 1;
        const WRITES_SCC = 1 << 2;
        /// Reads `vcc` without naming it.
        const READS_VCC = 1 << 3;
        /// A scalar instruction that reads `exec` without naming it.
        const READS_EXEC = 1 << 4;
        const WRITES_EXEC = 1 << 5;
        const READS_M0 = 1 << 6;
        /// The old value of the first result is one more source.
        const READS_RESULT = 1 << 7;
        /// Can address halves, and keeps the other half of its result, from gfx900 on.
        const OP_SEL = 1 << 8;
        const TRANSCENDENTAL = 1 << 9;
        /// Has no VOP3, SDWA or DPP form.
        const ONE_FORM = 1 << 10;
        /// May be either half of a `v_dual_*` pair.
        const DUAL_FIRST = 1 << 11;
        /// May be the second half of a `v_dual_*` pair.
        const DUAL_SECOND = 1 << 12;
        /// Only waits or hints, and is not counted as executed.
        const BOOKKEEPING = 1 << 13;
        /// The next instruction never runs after this one.
        const NO_FALLTHROUGH = 1 << 14;
        const NO_DPP = 1 << 15;
        /// It only reads memory.
        const LOAD = 1 << 16;
        /// A lane's result depends on other lanes, or on which of them are active.
        const CONVERGENT = 1 << 17;
        /// One of its operands is a lane mask.
        const NAMES_MASK = 1 << 18;
        /// The unit that runs it, which follows from its encoding.
        const SALU = 1 << 19;
        const VALU = 1 << 20;
        const SMEM = 1 << 21;
        const LDS = 1 << 22;
        const VMEM = 1 << 23;
    }
}

bitflags::bitflags! {
    /// A comparison, as the set of outcomes that make it true.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Condition: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
        const UNORDERED = 8;
    }
}

impl Condition {
    /// The same comparison with its operands exchanged.
    pub fn swapped(self) -> Self {
        let differs = self.contains(Self::LESS) != self.contains(Self::GREATER);
        if differs { self ^ (Self::LESS | Self::GREATER) } else { self }
    }
}

/// The part of a register that a load fills or a store reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    Low,
    High,
}

/// The data of a load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub bytes: u8,
    pub signed: bool,
    pub part: Part,
}

impl Transfer {
    /// Unsigned, and from the start of the register.
    pub const fn of(bytes: u8) -> Self {
        Self { bytes, signed: false, part: Part::Whole }
    }

    pub const fn signed(self) -> Self {
        Self { signed: true, ..self }
    }

    pub const fn low(self) -> Self {
        Self { part: Part::Low, ..self }
    }

    pub const fn high(self) -> Self {
        Self { part: Part::High, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Swap,
    /// The data is the new value and then the one to compare with; LDS before gfx1100 has them reversed.
    CompareSwap,
    Add,
    Subtract,
    ReverseSubtract,
    /// Stops at 0.
    SaturatingSubtract,
    SignedMin,
    UnsignedMin,
    SignedMax,
    UnsignedMax,
    And,
    Or,
    Xor,
    /// Clears the bits of the first operand, then sets those of the second.
    MaskOr,
    WrappingIncrement,
    WrappingDecrement,
    FloatCompareSwap,
    FloatMin,
    FloatMax,
    FloatAdd,
}

impl AtomicOp {
    /// How many values it takes besides the address.
    pub const fn value_count(self) -> u8 {
        if matches!(self, Self::CompareSwap | Self::FloatCompareSwap | Self::MaskOr) {
            2
        } else {
            1
        }
    }
}

bitflags::bitflags! {
    /// What the address of a sampling instruction holds besides coordinates.
    ///
    /// Its order is offset, bias, reference, derivatives, coordinates, and then level or clamp.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Sampling: u8 {
        const GATHER = 1 << 0;
        const COMPARE = 1 << 1;
        const BIAS = 1 << 2;
        const DERIVATIVES = 1 << 3;
        const LEVEL = 1 << 4;
        const LEVEL_ZERO = 1 << 5;
        const CLAMP = 1 << 6;
        const OFFSET = 1 << 7;
    }
}

/// The meaning of an opcode that belongs to a regular family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// The opcode is one of a kind.
    Other,
    Compare(Condition),
    Load(Transfer),
    Store(Transfer),
    /// Two LDS elements of `bytes`, at `offset0` and `offset1` times `stride` elements.
    LoadPair {
        bytes: u8,
        stride: u8,
    },
    StorePair {
        bytes: u8,
        stride: u8,
    },
    /// Converts this many components by the descriptor's format.
    LoadFormat(u8),
    StoreFormat(u8),
    /// Outside LDS, `glc` makes it return the old value. An image's width is in its `dmask`.
    Atomic {
        op: AtomicOp,
        bytes: u8,
    },
    ImageLoad {
        has_level: bool,
    },
    ImageStore {
        has_level: bool,
    },
    Sample(Sampling),
}

/// One row of the opcode table. Operands are in the order of the text: results, then sources.
#[derive(Clone, Copy, Debug)]
pub struct OpcodeInfo {
    /// The name of the constant in [`super::op`]: the opcode's name on the newest target that has it.
    pub id: &'static str,
    pub flags: Flags,
    pub operation: Operation,
    names: [Option<&'static str>; 4],
    encodings: [Encoding; 4],
    slots: [Slot; 5],
    result_count: u8,
    slot_count: u8,
}

impl OpcodeInfo {
    /// `None` if the target lacks the opcode.
    pub fn name(&self, target: Target) -> Option<&'static str> {
        self.names[target as usize]
    }

    pub fn encoding(&self, target: Target) -> Encoding {
        self.encodings[target as usize]
    }

    pub fn results(&self) -> &[Slot] {
        &self.slots[..usize::from(self.result_count)]
    }

    pub fn sources(&self) -> &[Slot] {
        &self.slots[usize::from(self.result_count)..usize::from(self.slot_count)]
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }
}

/// The vocabulary of the tables.
impl OpcodeInfo {
    pub(super) const fn new(encoding: Encoding, results: &[Slot], sources: &[Slot]) -> Self {
        let mut slots = [Slot { class: Class::Any, ty: Type::B32 }; 5];
        let (result_slots, rest) = slots.split_at_mut(results.len());
        result_slots.copy_from_slice(results);
        rest.split_at_mut(sources.len()).0.copy_from_slice(sources);
        Self {
            id: "",
            flags: Flags::empty(),
            operation: Operation::Other,
            names: [Some(""); 4],
            encodings: [encoding; 4],
            slots,
            result_count: results.len() as u8,
            slot_count: (results.len() + sources.len()) as u8,
        }
    }

    pub(super) const fn named(self, id: &'static str) -> Self {
        let named = Self { id, ..self }.was_until(Target::Gfx1100, id);
        match self.operation {
            Operation::Compare(_) => named.with_spelled_condition(),
            Operation::Sample(_) => named.with_spelled_sampling(),
            _ => named,
        }
    }

    /// The encodings of one opcode differ between targets only among the VALU's.
    pub(super) const fn with_implied_flags(mut self) -> Self {
        use Operation::{ImageLoad, Load, LoadFormat, LoadPair, Sample};
        let mut slot = 0;
        while slot < self.slot_count as usize {
            if matches!(self.slots[slot].ty, Type::Mask) {
                self = self.with(Flags::NAMES_MASK);
            }
            slot += 1;
        }
        let by_encoding = match self.encodings[0] {
            Encoding::Smem => Flags::SMEM,
            Encoding::Ds => Flags::LDS,
            Encoding::Vinterp => Flags::VALU.union(Flags::CONVERGENT),
            encoding if encoding.is_salu() => Flags::SALU,
            encoding if encoding.is_valu() => Flags::VALU,
            encoding if encoding.is_vector_memory() => Flags::VMEM,
            _ => Flags::empty(),
        };
        self.with(by_encoding).with(match self.operation {
            Load(_) | LoadPair { .. } | LoadFormat(_) | ImageLoad { .. } => Flags::LOAD,
            Sample(_) => Flags::LOAD.union(Flags::CONVERGENT),
            _ => Flags::empty(),
        })
    }

    /// Its name before gfx1100.
    pub(super) const fn was(self, name: &'static str) -> Self {
        self.was_until(Target::Gfx1030, name)
    }

    pub(super) const fn was_until(mut self, last: Target, name: &'static str) -> Self {
        let mut target = 0;
        while target <= last as usize {
            if self.names[target].is_some() {
                self.names[target] = Some(name);
            }
            target += 1;
        }
        self
    }

    pub(super) const fn between(mut self, first: Target, last: Target) -> Self {
        let mut target = 0;
        while target < self.names.len() {
            if target < first as usize || target > last as usize {
                self.names[target] = None;
            }
            target += 1;
        }
        self
    }

    pub(super) const fn since(self, first: Target) -> Self {
        self.between(first, Target::Gfx1100)
    }

    pub(super) const fn until(self, last: Target) -> Self {
        self.between(Target::Gfx803, last)
    }

    pub(super) const fn only(self, target: Target) -> Self {
        self.between(target, target)
    }

    /// It has only the VOP3 encoding on RDNA.
    pub(super) const fn vop3_on_rdna(mut self) -> Self {
        self.encodings[Target::Gfx1030 as usize] = Encoding::Vop3;
        self.encodings[Target::Gfx1100 as usize] = Encoding::Vop3;
        self
    }

    /// It has only the VOP3 encoding on GCN.
    pub(super) const fn vop3_on_gcn(mut self) -> Self {
        self.encodings[Target::Gfx803 as usize] = Encoding::Vop3;
        self.encodings[Target::Gfx900 as usize] = Encoding::Vop3;
        self
    }

    pub(super) const fn with(self, flags: Flags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    pub(super) const fn commutes(self) -> Self {
        self.with(Flags::COMMUTATIVE)
    }

    pub(super) const fn does(self, operation: Operation) -> Self {
        Self { operation, ..self }
    }

    /// A comparison, whose condition is spelled in its name.
    pub(super) const fn compares(self) -> Self {
        self.does(Operation::Compare(Condition::empty()))
    }

    const fn with_spelled_condition(self) -> Self {
        #[rustfmt::skip]
        const SPELLINGS: [(&str, u8); 17] = [
            ("_f_", 0), ("_lt_", 1), ("_eq_", 2), ("_le_", 3), ("_gt_", 4), ("_lg_", 5),
            ("_ne_", 5), ("_ge_", 6), ("_o_", 7), ("_u_", 8), ("_nge_", 9), ("_nlg_", 10),
            ("_ngt_", 11), ("_nle_", 12), ("_neq_", 13), ("_nlt_", 14), ("_t_", 15),
        ];
        let mut row = 0;
        while !contains(self.id, SPELLINGS[row].0) {
            row += 1;
        }
        self.does(Operation::Compare(Condition::from_bits_retain(SPELLINGS[row].1)))
    }

    /// A sampling instruction, whose address is spelled in its name.
    pub(super) const fn samples(self) -> Self {
        self.does(Operation::Sample(Sampling::empty()))
    }

    const fn with_spelled_sampling(self) -> Self {
        const SPELLINGS: [&str; 8] =
            ["_gather4_", "_c_", "_b_", "_d_", "_l_", "_lz_", "_cl_", "_o_"];
        let (mut bits, mut bit) = (0, 0);
        while bit < SPELLINGS.len() {
            bits |= (contains(self.id, SPELLINGS[bit]) as u8) << bit;
            bit += 1;
        }
        self.does(Operation::Sample(Sampling::from_bits_retain(bits)))
    }
}

/// Whether `name`, with a `_` added at its end, contains `part`.
const fn contains(name: &str, part: &str) -> bool {
    let (name, part) = (name.as_bytes(), part.as_bytes());
    let (mut start, mut matched) = (0, 0);
    while matched < part.len() && start + matched <= name.len() {
        let at = start + matched;
        if part[matched] == if at < name.len() { name[at] } else { b'_' } {
            matched += 1;
        } else {
            (start, matched) = (start + 1, 0);
        }
    }
    matched == part.len()
}

macro_rules! slot_constructors {
    ($($name:ident => $class:ident),*) => {$(
        pub(super) const fn $name(ty: Type) -> Slot {
            Slot { class: Class::$class, ty }
        }
    )*};
}

slot_constructors!(
    sgpr => Sgpr, vgpr => Vgpr, sgpr_or_off => SgprOrOff, vgpr_or_off => VgprOrOff,
    scalar => Scalar, any => Any, literal => Literal
);

pub(super) const IMMEDIATE: Slot = Slot { class: Class::Immediate, ty: Type::B16 };
pub(super) const LABEL: Slot = Slot { class: Class::Label, ty: Type::B16 };
pub(super) const ATTRIBUTE: Slot = Slot { class: Class::Attribute, ty: Type::B32 };
