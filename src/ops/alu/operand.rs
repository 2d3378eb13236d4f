//! The types that the table's rows are written in, and how each reads and writes bits.
//!
//! A body sees an `int` as `i64`, a `uint` as `u64`, a `float` as `f64` and any boolean as
//! `bool`. Its result is truncated or rounded to the width of the output.

#![allow(non_camel_case_types)]

use std::marker::PhantomData;

use super::{AluInput, AluType, BaseType};
use crate::num::{FloatMode, FloatModes, mask, sign_extend};

/// What an operation needs to know besides its operands.
#[derive(Clone, Copy, Debug)]
pub struct AluContext {
    /// The width of the unsized operands, or of the result if there are none.
    pub bits: u8,
    /// The shader's rounding and denormal modes.
    pub modes: FloatModes,
    /// The component of the result to compute.
    pub component: u8,
}

impl AluContext {
    /// The mode of floats of the instruction's width.
    #[inline(always)]
    pub(super) fn mode(&self) -> FloatMode {
        self.modes.at(self.bits)
    }

    /// The element of a vector that is being computed.
    pub(super) fn pick<T: Copy, const N: usize>(&self, vector: [T; N]) -> T {
        vector[usize::from(self.component)]
    }

    #[inline(always)]
    fn width(&self, declared: u8) -> u8 {
        if declared == 0 { self.bits } else { declared }
    }
}

/// Hands out one lane's scalars, column by column.
pub(super) struct Lane<'a> {
    columns: &'a [&'a [u64]],
    column: usize,
    index: usize,
}

impl<'a> Lane<'a> {
    #[inline(always)]
    pub(super) fn new(columns: &'a [&'a [u64]], index: usize) -> Self {
        Self { columns, column: 0, index }
    }

    #[inline(always)]
    fn take(&mut self) -> u64 {
        self.column += 1;
        self.columns[self.column - 1][self.index]
    }
}

pub(super) trait Operand {
    const SIGNATURE: AluInput;
    /// What a body sees of an input.
    type Value;
    /// What a body computes: one component.
    type Component;

    fn read(context: &AluContext, lane: &mut Lane<'_>) -> Self::Value;
    fn write(context: &AluContext, value: Self::Component) -> u64;
}

macro_rules! scalar_operands {
    ($context:ident, $raw:ident, $value:ident, $bits:ident; $(
        $(#[$doc:meta])* $name:ident: $base:ident as $rust:ty = $read:expr, $write:expr;
    )*) => {$(
        $(#[$doc])*
        pub(super) struct $name<const BITS: u8>;

        impl<const BITS: u8> Operand for $name<BITS> {
            const SIGNATURE: AluInput = AluInput { ty: AluType::new(BaseType::$base, BITS), size: 0 };
            type Value = $rust;
            type Component = $rust;

            #[inline(always)]
            fn read($context: &AluContext, lane: &mut Lane<'_>) -> $rust {
                let ($raw, $bits) = (lane.take(), $context.width(BITS));
                $read
            }

            #[inline(always)]
            fn write($context: &AluContext, $value: $rust) -> u64 {
                let $bits = $context.width(BITS);
                $write
            }
        }
    )*};
}

scalar_operands! {
    context, raw, value, bits;
    Int: Int as i64 = sign_extend(raw, bits), value as u64 & mask(bits);
    Uint: Uint as u64 = raw & mask(bits), value & mask(bits);
    Bool: Bool as bool = raw & mask(bits) != 0, if value { mask(bits) } else { 0 };
    Float: Float as f64
        = context.modes.at(bits).decode(raw, bits), context.modes.at(bits).encode(value, bits);
    /// A float that is handled as bits, to keep a NaN's payload or to choose the rounding.
    FloatBits: Float as u64
        = context.modes.at(bits).flush(raw, bits), context.modes.at(bits).flush(value, bits);
}

impl<T: Operand, const N: usize> Operand for [T; N] {
    const SIGNATURE: AluInput = AluInput { ty: T::SIGNATURE.ty, size: N as u8 };
    type Value = [T::Value; N];
    type Component = T::Component;

    // Kept out of line: over a hundred rows share a few of these.
    #[inline(never)]
    fn read(context: &AluContext, lane: &mut Lane<'_>) -> Self::Value {
        std::array::from_fn(|_| T::read(context, lane))
    }

    #[inline(always)]
    fn write(context: &AluContext, value: T::Component) -> u64 {
        T::write(context, value)
    }
}

/// Exactly one component, however many the result has.
pub(super) struct one<T>(PhantomData<T>);

impl<T: Operand> Operand for one<T> {
    const SIGNATURE: AluInput = <[T; 1]>::SIGNATURE;
    type Value = T::Value;
    type Component = T::Component;

    #[inline(always)]
    fn read(context: &AluContext, lane: &mut Lane<'_>) -> T::Value {
        T::read(context, lane)
    }

    #[inline(always)]
    fn write(context: &AluContext, value: T::Component) -> u64 {
        T::write(context, value)
    }
}

macro_rules! aliases {
    ($($family:ident: $($alias:ident = $bits:literal),*;)*) => {
        $($(pub(super) type $alias = $family<$bits>;)*)*
    };
}

aliases! {
    Int: int = 0, int1 = 1, int8 = 8, int16 = 16, int32 = 32, int64 = 64;
    Uint: uint = 0, uint1 = 1, uint8 = 8, uint16 = 16, uint32 = 32, uint64 = 64;
    Bool: boolean = 0, bool1 = 1, bool8 = 8, bool16 = 16, bool32 = 32;
    Float: float = 0, float16 = 16, float32 = 32, float64 = 64;
    FloatBits: float_bits = 0, float16_bits = 16, float32_bits = 32;
}
