//! Inline constants and literals.

use super::Type;
use super::digits::{push_decimal, push_hex};

/// A constant operand as it is encoded. What it is worth depends on the operand's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// An inline integer from -16 to 64.
    Integer(i8),
    /// One of the nine inline floats, by its place among them.
    Float(u8),
    /// An extra word after the instruction.
    Literal(u32),
}

/// Each inline float's text, and its bits at 16, 32 and 64 bits. The last is 1/(2π).
const INLINE_FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    ("0.15915494309189532", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

impl Constant {
    pub const ZERO: Self = Self::Integer(0);

    /// The cheapest way to give an operand of type `ty` the value `bits`, if there is one.
    ///
    /// A [`Type::Mixed`] operand is taken as an `f32`; pass [`Type::F16`] when it is a half.
    pub fn encode(bits: u64, ty: Type) -> Option<Self> {
        let unused = 64 - ty.constant_bits();
        let (bits, signed) = (bits << unused >> unused, (bits << unused) as i64 >> unused);
        if (-16..=64).contains(&signed) {
            return Some(Self::Integer(signed as i8));
        }
        let mut floats = (0..INLINE_FLOATS.len() as u8).map(Self::Float);
        let literal = Self::Literal(if ty == Type::F64 { bits >> 32 } else { bits } as u32);
        let is_exact = |constant: &Self| constant.bits(ty) << unused >> unused == bits;
        floats.find(is_exact).or(Some(literal).filter(is_exact))
    }

    /// The cheapest way to give a 32-bit operand the value `bits`.
    pub fn word(bits: u32) -> Self {
        Self::encode(bits.into(), Type::B32).unwrap_or(Self::Literal(bits))
    }

    /// What an operand of type `ty` reads. Operands of up to 32 bits get a whole word.
    pub fn bits(self, ty: Type) -> u64 {
        let is_wide = ty.constant_bits() == 64;
        match self {
            Self::Integer(value) if is_wide => i64::from(value) as u64,
            Self::Integer(value) => u64::from(i32::from(value) as u32),
            Self::Float(index) => {
                let (_, half, single, double) = INLINE_FLOATS[usize::from(index)];
                match ty {
                    Type::F16 | Type::F16x2 => half.into(),
                    _ if is_wide => double,
                    _ => single.into(),
                }
            }
            Self::Literal(word) => match ty {
                Type::F64 => u64::from(word) << 32,
                Type::I64 => i64::from(word as i32) as u64,
                _ => word.into(),
            },
        }
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::Literal(_))
    }

    /// The inline float that the assembler would take `value` for.
    pub(super) fn inline_float(value: f64) -> Option<Self> {
        let found = INLINE_FLOATS.iter().position(|row| row.2 == (value as f32).to_bits());
        found.map(|index| Self::Float(index as u8))
    }

    /// Appends the text.
    pub(super) fn write(self, out: &mut String) {
        match self {
            Self::Integer(value) => push_decimal(out, value.into()),
            Self::Float(index) => out.push_str(INLINE_FLOATS[usize::from(index)].0),
            Self::Literal(word) => push_hex(out, word),
        }
    }
}
