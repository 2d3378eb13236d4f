//! Registers and operands.

use std::ops::Range;

use crate::amd::isa::{Register, Registers};

/// Where a value lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum File {
    Scalar,
    Vector,
    /// A VGPR that is written in inactive lanes too, and so is never shared with ordinary ones.
    Wave,
    /// A spilled SGPR, in one lane of a VGPR.
    ScalarSlot,
    /// A spilled VGPR, in scratch memory.
    VectorSlot,
    /// A [`Register`].
    Physical,
}

impl File {
    /// Whether each lane has its own, which only that lane's path keeps alive.
    pub fn follows_lanes(self) -> bool {
        matches!(self, Self::Vector | Self::VectorSlot)
    }
}

/// Consecutive words of one temporary, or consecutive physical registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    pub file: File,
    pub count: u8,
    /// Virtual words are numbered through all files together.
    pub first: u32,
}

impl Reg {
    pub fn indices(self) -> Range<usize> {
        self.first as usize..self.first as usize + usize::from(self.count)
    }

    /// Its words, if it is virtual.
    pub fn virtual_indices(self) -> Range<usize> {
        if self.is_virtual() { self.indices() } else { 0..0 }
    }

    pub fn slice(self, offset: u8, count: u8) -> Self {
        debug_assert!(offset + count <= self.count);
        Self { first: self.first + u32::from(offset), count, ..self }
    }

    pub fn words(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..self.count).map(move |offset| self.slice(offset, 1))
    }

    pub fn is_virtual(self) -> bool {
        self.file != File::Physical
    }

    pub fn physical(self) -> Option<Registers> {
        (!self.is_virtual()).then(|| Register(self.first as u16).and_next(self.count))
    }

    pub fn is_vgpr(self) -> bool {
        match self.file {
            File::Physical => Register(self.first as u16).is_vector(),
            file => matches!(file, File::Vector | File::Wave),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.is_virtual() == other.is_virtual()
            && self.indices().start < other.indices().end
            && other.indices().start < self.indices().end
    }
}

impl From<Registers> for Reg {
    fn from(registers: Registers) -> Self {
        Self { file: File::Physical, count: registers.count, first: registers.first.0.into() }
    }
}

impl From<Register> for Reg {
    fn from(register: Register) -> Self {
        register.and_next(1).into()
    }
}

/// A source of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A tag of a whole word makes a copy two aligned moves.
#[repr(u64)]
pub enum Operand {
    Reg(Reg),
    /// Bits, of which the instruction reads as many as it needs. Legalization finds an encoding.
    Const(u64),
    /// A copy from it does nothing.
    Undef,
    /// A 16-bit field of the instruction.
    Immediate(u32),
    Off,
    Attribute {
        index: u8,
        channel: u8,
    },
}

impl Operand {
    pub const ZERO: Self = Self::Const(0);
    /// All ones, at any width.
    pub const ONES: Self = Self::Const(u64::MAX);

    pub const fn word(bits: u32) -> Self {
        Self::Const(bits as u64)
    }

    pub const fn float(value: f32) -> Self {
        Self::word(value.to_bits())
    }

    pub fn reg(self) -> Option<Reg> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn virtual_reg(self) -> Option<Reg> {
        self.reg().filter(|reg| reg.is_virtual())
    }

    /// The low word of a constant.
    pub fn constant(self) -> Option<u32> {
        if let Self::Const(bits) = self { Some(bits as u32) } else { None }
    }

    pub fn is_vgpr(self) -> bool {
        self.reg().is_some_and(Reg::is_vgpr)
    }

    /// Word `offset` of a register, or of a constant of up to 64 bits.
    pub fn part(self, offset: u8) -> Self {
        match self {
            Self::Reg(reg) => reg.slice(offset, 1).into(),
            Self::Const(bits) => Self::word(bits.unbounded_shr(32 * u32::from(offset)) as u32),
            other => other,
        }
    }

    /// The low and the high word.
    pub fn halves(self) -> [Self; 2] {
        [self.part(0), self.part(1)]
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<Registers> for Operand {
    fn from(registers: Registers) -> Self {
        Self::Reg(registers.into())
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Reg(register.into())
    }
}
