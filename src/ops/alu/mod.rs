//! ALU operations: their signatures and their one definition.
//!
//! `table.rs` has a row for each operation. Constant folding and the interpreter
//! both run that row's body, through [`AluOp::evaluate`] and [`AluOp::evaluate_lanes`].

mod float_math;
mod int_math;
mod operand;
mod row;
mod table;
mod types;

use smallvec::SmallVec;

use super::Dialect;
use super::name_table::NameTable;
use crate::num::FloatModes;
pub(crate) use float_math::cube;
pub use operand::AluContext;
pub use table::AluOp;
pub(crate) use table::for_each_alu_op;
pub use types::{AluType, BaseType};

/// The most lanes that [`AluOp::evaluate_lanes`] takes at once.
pub const MAX_LANES: usize = 64;

/// One operand in an operation's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AluInput {
    /// How it is read.
    pub ty: AluType,
    /// Its number of components, or 0 for as many as the result has.
    pub size: u8,
}

/// The signature and the algebraic properties of an operation.
#[derive(Debug)]
pub struct AluInfo {
    /// Mesa's name.
    pub name: &'static str,
    /// The type of the result.
    pub output: AluType,
    /// The result's number of components, or 0 if the instruction chooses it.
    pub output_size: u8,
    /// The operands. All unsized ones, and an unsized result, have one width.
    pub inputs: &'static [AluInput],
    /// The first two operands may be swapped.
    pub commutative: bool,
    /// Regrouping never changes the result.
    pub associative: bool,
    /// Regrouping changes only the rounding.
    pub inexact_associative: bool,
    /// Mesa 22.3 has it.
    pub classic: bool,
    /// Mesa 26.1 has it.
    pub modern: bool,
}

impl AluOp {
    /// The signature and properties.
    #[inline]
    pub fn info(self) -> &'static AluInfo {
        &table::INFOS[self as usize]
    }

    /// Mesa's name.
    #[inline]
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// The operation with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        static BY_NAME: NameTable = NameTable::new(&NAMES);
        BY_NAME.find(name).map(|position| Self::ALL[position])
    }

    /// The operation that gathers this many scalars into a vector.
    pub fn vec(components: u8) -> Option<Self> {
        Some(match components {
            1 => Self::Mov,
            2 => Self::Vec2,
            3 => Self::Vec3,
            4 => Self::Vec4,
            5 => Self::Vec5,
            8 => Self::Vec8,
            16 => Self::Vec16,
            _ => return None,
        })
    }

    /// Whether the releases that print this syntax have the operation.
    pub fn exists_in(self, dialect: Dialect) -> bool {
        if dialect == Dialect::Classic { self.info().classic } else { self.info().modern }
    }

    /// Whether this is one of `vec2` to `vec16`.
    pub fn is_vec(self) -> bool {
        matches!(self, Self::Vec2 | Self::Vec3 | Self::Vec4 | Self::Vec5 | Self::Vec8 | Self::Vec16)
    }

    /// Whether this is `mov` or a `vec`, which only move components.
    pub fn is_copy(self) -> bool {
        self == Self::Mov || self.is_vec()
    }

    /// Whether the result depends on the neighbouring invocations of a quad.
    pub fn is_derivative(self) -> bool {
        use AluOp::{Fddx, FddxCoarse, FddxFine, Fddy, FddyCoarse, FddyFine};
        matches!(self, Fddx | FddxCoarse | FddxFine | Fddy | FddyCoarse | FddyFine)
    }

    /// The conversion from any width of `from` to the sized type `to`.
    ///
    /// Between integers, the source's signedness decides how it is extended.
    /// Conversions from numbers to booleans exist only in classic NIR.
    pub fn conversion(from: BaseType, to: AluType) -> Option<Self> {
        use BaseType::{Bool, Int, Uint};
        let (from, base) = match (from, to.base) {
            (Int | Uint, Int | Uint) => (from, from),
            (Bool, Uint) => (Bool, Int),
            (Uint, Bool) => (Int, Bool),
            pair => pair,
        };
        let initial = |base: BaseType| base.name().as_bytes()[0];
        let mut name = SmallVec::<[u8; 8]>::from_slice(&[initial(from), b'2', initial(base)]);
        name.extend((to.bits >= 10).then_some(b'0' + to.bits / 10));
        name.push(b'0' + to.bits % 10);
        Self::from_name(str::from_utf8(&name).ok()?)
    }

    /// The width of an instruction's unsized operands, given each source's and the result's.
    pub fn unsized_bits(self, source_bits: impl IntoIterator<Item = u8>, result_bits: u8) -> u8 {
        let mut sources = self.info().inputs.iter().zip(source_bits);
        sources.find(|(input, _)| !input.ty.is_sized()).map_or(result_bits, |(_, bits)| bits)
    }

    /// Computes one instruction from the swizzled components of each source.
    ///
    /// `bits` is the width of the unsized operands ([`Self::unsized_bits`]). Returns a
    /// mask of the components of `result` that NIR leaves undefined; they still get a
    /// fixed value. A derivative gives 0, as it does for a constant.
    pub fn evaluate(
        self,
        bits: u8,
        modes: FloatModes,
        sources: &[&[u64]],
        result: &mut [u64],
    ) -> u16 {
        let mut undefined = 0;
        for (component, value) in result.iter_mut().enumerate() {
            let mut columns = SmallVec::<[&[u64]; 8]>::new();
            for (input, source) in self.info().inputs.iter().zip(sources) {
                match usize::from(input.size) {
                    0 => columns.push(&source[component..=component]),
                    size => columns.extend(source[..size].chunks(1)),
                }
            }
            let context = AluContext { bits, modes, component: component as u8 };
            let lanes = self.evaluate_lanes(&context, &columns, std::slice::from_mut(value));
            undefined |= (lanes as u16) << component;
        }
        undefined
    }

    /// Computes an operation whose operands and result are all scalars, or `None` if the
    /// result is undefined.
    pub fn evaluate_scalar(self, bits: u8, modes: FloatModes, operands: &[u64]) -> Option<u64> {
        let columns: SmallVec<[&[u64]; 4]> = operands.chunks(1).collect();
        let mut result = [0];
        let context = AluContext { bits, modes, component: 0 };
        (self.evaluate_lanes(&context, &columns, &mut result) == 0).then_some(result[0])
    }

    /// Computes one component of the result for up to [`MAX_LANES`] lanes.
    ///
    /// A column holds one scalar for each lane. There is one for each per-component
    /// input, and `size` in a row for each other input. Returns a mask of the lanes
    /// whose result is undefined.
    #[inline]
    pub fn evaluate_lanes(
        self,
        context: &AluContext,
        columns: &[&[u64]],
        result: &mut [u64],
    ) -> u64 {
        debug_assert!(result.len() <= MAX_LANES);
        table::KERNELS[self as usize](context, columns, result)
    }
}

impl std::fmt::Display for AluOp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

const NAMES: [&str; AluOp::ALL.len()] = {
    let mut names = [""; AluOp::ALL.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = table::INFOS[index].name;
        index += 1;
    }
    names
};
