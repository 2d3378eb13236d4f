//! The types of ALU operands.

use std::fmt;
use std::str::FromStr;

/// How an operation reads or writes bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BaseType {
    /// A signed integer.
    Int,
    /// An unsigned integer, or bits with no meaning of their own.
    Uint,
    /// An IEEE float.
    Float,
    /// All zeros or all ones.
    Bool,
}

impl BaseType {
    /// Every base type.
    pub const ALL: [Self; 4] = [Self::Int, Self::Uint, Self::Float, Self::Bool];

    /// Mesa's name for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Float => "float",
            Self::Bool => "bool",
        }
    }

    /// The widths at which values of this type exist.
    pub const fn widths(self) -> &'static [u8] {
        match self {
            Self::Int | Self::Uint => &[1, 8, 16, 32, 64],
            Self::Float => &[16, 32, 64],
            Self::Bool => &[1, 8, 16, 32],
        }
    }

    /// Whether `bits` is one of its [widths](Self::widths).
    #[inline]
    pub fn has_width(self, bits: u8) -> bool {
        // Every type has 32 bits, and most values do.
        bits == 32 || self.widths().contains(&bits)
    }
}

/// A base type with an optional width, such as `float32` or `uint`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AluType {
    /// How the bits are read.
    pub base: BaseType,
    /// The width, or 0 if the instruction chooses it.
    pub bits: u8,
}

impl AluType {
    /// A type of this width, or an unsized one for 0.
    pub const fn new(base: BaseType, bits: u8) -> Self {
        Self { base, bits }
    }

    /// Whether the type fixes its width.
    pub const fn is_sized(self) -> bool {
        self.bits != 0
    }

    /// The width in an instruction whose unsized operands have `unsized_bits`.
    #[inline(always)]
    pub const fn bits_or(self, unsized_bits: u8) -> u8 {
        if self.bits == 0 { unsized_bits } else { self.bits }
    }

    /// Reads Mesa's spelling.
    pub fn from_name(name: &str) -> Option<Self> {
        BaseType::ALL.into_iter().find_map(|base| match name.strip_prefix(base.name())? {
            "" => Some(Self::new(base, 0)),
            digits if digits.starts_with(['+', '0']) => None,
            digits => {
                let bits = digits.parse().ok()?;
                base.has_width(bits).then_some(Self::new(base, bits))
            }
        })
    }
}

impl fmt::Display for AluType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.base.name())?;
        if self.is_sized() { write!(f, "{}", self.bits) } else { Ok(()) }
    }
}

impl FromStr for AluType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::from_name(name).ok_or_else(|| format!("`{name}` is not a type such as `float32`"))
    }
}
