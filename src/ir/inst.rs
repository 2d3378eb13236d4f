//! What an instruction is.

use cranelift_entity::entity_impl;

use super::{Deref, FuncId, Node};
use crate::names::Symbol;
use crate::ops::named::{named_enum, named_flags};
use crate::ops::{AluFlags, AluOp, AluType, Dim, IntrinsicOp, TexOp};

/// An instruction of a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// An SSA value: the instruction that defines it.
pub type Value = Inst;

/// The size of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    pub bits: u8,
    pub components: u8,
}

impl Shape {
    /// The shape of an instruction without a result.
    pub const NONE: Self = Self::new(0, 0);
    pub const BOOL: Self = Self::scalar(1);
    pub const WORD: Self = Self::scalar(32);

    /// As in the text: `32x4` is `Shape::new(32, 4)`.
    pub const fn new(bits: u8, components: u8) -> Self {
        Self { bits, components }
    }

    pub const fn scalar(bits: u8) -> Self {
        Self::new(bits, 1)
    }

    /// Whether NIR has values of this shape.
    pub fn is_valid(self) -> bool {
        self == Self::WORD
            || matches!(self.bits, 1 | 8 | 16 | 32 | 64)
                && matches!(self.components, 1..=5 | 8 | 16)
    }

    /// A bit for each component.
    pub fn mask(self) -> u16 {
        crate::num::mask(self.components) as u16
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.components {
            1 => write!(f, "{}", self.bits),
            components => write!(f, "{}x{components}", self.bits),
        }
    }
}

/// What a value is called in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// `%3` or `ssa_3`.
    Number(u32),
    /// `%index`.
    Word(Symbol),
    /// `r3`: the `decl_reg` of a classic register.
    Register(u32),
}

/// How an instruction was written, where there is a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    #[default]
    Usual,
    /// Under the other dialect's name, as `@scoped_barrier` is.
    OtherDialect,
    /// As part of another classic instruction: a register's load or store, or the `fneg`,
    /// `fabs` or `fsat` of a modifier. Its name was never in the text.
    Folded,
    /// A phi whose sources are not in the order of their blocks.
    Unsorted,
}

/// An ALU instruction, without its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alu {
    pub op: AluOp,
    pub flags: AluFlags,
}

named_enum! {
    /// An instruction that ends its block, which is then the last of its region.
    pub enum Jump {
        Break = "break",
        Continue = "continue",
        Return = "return",
        Halt = "halt",
    }
}

/// An instruction, without its sources, constants and indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstKind {
    Alu(Alu),
    /// See [`Function::constant`](super::Function::constant).
    Const,
    Undef,
    /// See [`Function::phi_srcs`](super::Function::phi_srcs).
    Phi,
    Deref(Deref),
    /// See [`Function::index`](super::Function::index).
    Intrinsic(IntrinsicOp),
    /// See [`Function::as_tex`](super::Function::as_tex).
    Tex,
    Call(FuncId),
    Jump(Jump),
    /// The user of an if's condition. It is in use lists, but in no block's instructions.
    Condition(Node),
    /// Kept as written, and assumed to touch all memory.
    UnknownAlu(Symbol, AluFlags),
    /// Kept as written, and assumed to touch all memory.
    UnknownIntrinsic(Symbol),
}

named_flags! {
    /// The yes-or-no parts of a texture instruction.
    pub struct TexFlags: u8 {
        IMPLICIT_LOD = 0 "implicit lod",
        TEXTURE_NON_UNIFORM = 1 "texture non-uniform",
        SAMPLER_NON_UNIFORM = 2 "sampler non-uniform",
        SPARSE = 3 "sparse",
        SKIP_HELPERS = 4 "skip_helpers",
    }
}

/// A texture instruction, without its sources. What the text left out is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tex {
    pub op: TexOp,
    /// The name of a [`TexOp::Unknown`].
    pub unknown_name: Option<Symbol>,
    pub dest_type: Option<AluType>,
    /// Only recent releases print it. None prints whether the texture is an array.
    pub dim: Option<Dim>,
    pub gather_component: Option<u8>,
    pub gather_offsets: Option<[[i8; 2]; 4]>,
    pub texture_index: Option<u32>,
    pub sampler_index: Option<u32>,
    pub flags: TexFlags,
    pub backend_flags: u32,
}
