//! GLSL's scalars, vectors and matrices.

use super::Shape;
use crate::ops::named::named_enum;
use crate::ops::{AluType, BaseType, write_decimal};

named_enum! {
    pub enum Scalar {
        Float = "float",
        Uint = "uint",
        Int = "int",
        Bool = "bool",
        Float16 = "float16_t",
        Double = "double",
        Uint8 = "uint8_t",
        Int8 = "int8_t",
        Uint16 = "uint16_t",
        Int16 = "int16_t",
        Uint64 = "uint64_t",
        Int64 = "int64_t",
        Bfloat16 = "bfloat16_t",
        E4m3fn = "e4m3fn_t",
        E5m2 = "e5m2_t",
    }
}

impl Scalar {
    /// What comes before `vec` and `mat`, the base type and the width. Floats that no ALU
    /// operation takes count as unsigned.
    fn facts(self) -> (&'static str, BaseType, u8) {
        use BaseType::{Bool, Float, Int, Uint};
        match self {
            Self::Float => ("", Float, 32),
            Self::Uint => ("u", Uint, 32),
            Self::Int => ("i", Int, 32),
            Self::Bool => ("b", Bool, 1),
            Self::Float16 => ("f16", Float, 16),
            Self::Double => ("d", Float, 64),
            Self::Uint8 => ("u8", Uint, 8),
            Self::Int8 => ("i8", Int, 8),
            Self::Uint16 => ("u16", Uint, 16),
            Self::Int16 => ("i16", Int, 16),
            Self::Uint64 => ("u64", Uint, 64),
            Self::Int64 => ("i64", Int, 64),
            Self::Bfloat16 => ("bf16", Uint, 16),
            Self::E4m3fn => ("e4m3fn", Uint, 8),
            Self::E5m2 => ("e5m2", Uint, 8),
        }
    }

    pub fn alu_type(self) -> AluType {
        AluType::new(self.facts().1, self.bits())
    }

    pub fn from_alu_type(ty: AluType) -> Option<Self> {
        Self::ALL.iter().copied().find(|scalar| scalar.alu_type() == ty)
    }

    /// Its width as a value.
    pub fn bits(self) -> u8 {
        self.facts().2
    }

    /// Its size in memory, where a boolean takes a word.
    pub fn bytes(self) -> u8 {
        if self == Self::Bool { 4 } else { self.bits() / 8 }
    }
}

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub scalar: Scalar,
    /// The components of a vector, or of one column.
    pub rows: u8,
    pub columns: u8,
}

impl Numeric {
    pub fn is_matrix(self) -> bool {
        self.columns > 1
    }

    /// The shape of the value, or of one column.
    pub fn shape(self) -> Shape {
        Shape::new(self.scalar.bits(), self.rows)
    }

    /// Reads `uint`, `f16vec4` or `mat4x3`.
    pub fn parse(name: &str) -> Option<Self> {
        if let Some(scalar) = Scalar::from_name(name) {
            return Some(Self { scalar, rows: 1, columns: 1 });
        }
        let stem = name.as_bytes().windows(3).position(|word| matches!(word, b"vec" | b"mat"))?;
        let scalar = *Scalar::ALL.iter().find(|scalar| scalar.facts().0 == &name[..stem])?;
        let is_float = scalar.alu_type().base == BaseType::Float;
        let (rows, columns) = match name.as_bytes()[stem..] {
            [b'v', _, _, rows @ (b'2'..=b'5' | b'8')] => (rows - b'0', 1),
            [b'v', _, _, b'1', b'6'] => (16, 1),
            [b'm', _, _, size @ b'2'..=b'4'] if is_float => (size - b'0', size - b'0'),
            [b'm', _, _, columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] if is_float => {
                (rows - b'0', columns - b'0')
            }
            _ => return None,
        };
        Some(Self { scalar, rows, columns })
    }

    pub fn write(self, out: &mut String) {
        if self.rows == 1 {
            return out.push_str(self.scalar.name());
        }
        out.extend([self.scalar.facts().0, if self.is_matrix() { "mat" } else { "vec" }]);
        if self.is_matrix() && self.columns != self.rows {
            write_decimal(out, self.columns);
            out.push('x');
        }
        write_decimal(out, self.rows);
    }
}
