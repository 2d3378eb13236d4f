//! The macro that turns the table's rows into an enum, signatures and lane loops.

use super::AluContext;
use super::operand::Lane;

/// Computes one column of results, and returns the lanes that are undefined.
pub(super) type Kernel = fn(&AluContext, &[&[u64]], &mut [u64]) -> u64;

/// The properties that a row may list in brackets.
pub(super) mod property {
    #![allow(non_upper_case_globals)]

    pub const commutative: u8 = 1;
    pub const associative: u8 = 2;
    pub const inexact_associative: u8 = 4;
    /// Mesa 22.3 does not have it yet.
    pub const added: u8 = 8;
    /// Mesa 26.1 no longer has it.
    pub const removed: u8 = 16;
}

#[inline(always)]
pub(super) fn map_lanes(
    columns: &[&[u64]],
    results: &mut [u64],
    body: impl Fn(&mut Lane<'_>) -> (u64, bool),
) -> u64 {
    let mut undefined = 0;
    let mut index = 0;
    while index < results.len() {
        let (value, is_undefined) = body(&mut Lane::new(columns, index));
        results[index] = value;
        undefined |= (is_undefined as u64).wrapping_shl(index as u32);
        index += 1;
    }
    undefined
}

macro_rules! alu_ops {
    (
        context $context:ident;
        $(
            $(#[doc = $doc:literal])*
            $name:ident($($operand:ident: $input:ty),*) -> $output:ty $([$($property:ident),*])?
                = $body:expr $(, undefined if $undefined:expr)?;
        )*
    ) => {
        pastey::paste! {
            /// An ALU operation.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub enum AluOp {
                $(
                    #[doc = concat!("`", stringify!($name($($operand: $input),*) -> $output), "`")]
                    #[doc = ""]
                    $(#[doc = $doc])*
                    [<$name:camel>],
                )*
            }

            impl AluOp {
                /// Every operation.
                pub const ALL: &[Self] = &[$(Self::[<$name:camel>]),*];
            }

            /// Calls `callback! { (iadd, Iadd, a, b) (fneg, Fneg, a) … }` with every operation.
            #[allow(unused_macros)]
            macro_rules! for_each_alu_op {
                ($callback:ident) => {
                    $callback! { $(($name, [<$name:camel>] $(, $operand)*))* }
                };
            }
            pub(crate) use for_each_alu_op;
        }

        pub(super) static INFOS: [AluInfo; AluOp::ALL.len()] = [$(
            describe(
                stringify!($name),
                &[$(<$input>::SIGNATURE),*],
                <$output>::SIGNATURE,
                0 $($(| property::$property)*)?,
            )
        ),*];

        pub(super) static KERNELS: [Kernel; AluOp::ALL.len()] = [$(
            |$context, columns, results| map_lanes(columns, results, #[inline(always)] |lane| {
                $(let $operand = <$input>::read($context, lane);)*
                (<$output>::write($context, $body), false $(|| $undefined)?)
            })
        ),*];
    };
}
pub(super) use alu_ops;

pub(super) const fn describe(
    name: &'static str,
    inputs: &'static [super::AluInput],
    output: super::AluInput,
    properties: u8,
) -> super::AluInfo {
    super::AluInfo {
        name,
        output: output.ty,
        output_size: output.size,
        inputs,
        commutative: properties & property::commutative != 0,
        associative: properties & property::associative != 0,
        inexact_associative: properties & property::inexact_associative != 0,
        classic: properties & property::added == 0,
        modern: properties & property::removed == 0,
    }
}
