//! Buffer, global, flat and scratch instructions.
//!
//! | Encoding | Sources |
//! |---|---|
//! | buffer | data, address or `off`, descriptor, scalar offset |
//! | global, scratch | address, data, scalar base or `off` |
//! | flat | address, data |
//!
//! A load has no data. A buffer atomic returns into its data; the others have a result only with `glc`.

use super::info::AtomicOp::{self, *};
use super::info::Encoding::{self, Buffer, Flat, Global, Scratch};
use super::info::Operation::{self, Atomic, Load, LoadFormat, Store, StoreFormat};
use super::info::Type::*;
use super::info::{
    Flags, OpcodeInfo, Part, Slot, Transfer, Type, scalar, sgpr, sgpr_or_off, vgpr, vgpr_or_off,
};
use crate::amd::isa::Target::*;

pub(super) const fn data_type(bytes: u8) -> Type {
    match bytes {
        0..=4 => B32,
        8 => B64,
        12 => B96,
        16 => B128,
        32 => B256,
        _ => B512,
    }
}

/// A load into half a register keeps the other half.
pub(super) const fn load_flags(transfer: Transfer) -> Flags {
    if matches!(transfer.part, Part::Whole) { Flags::empty() } else { Flags::READS_RESULT }
}

const fn row(encoding: Encoding, results: &[Slot], data: Option<Slot>) -> OpcodeInfo {
    let (address, descriptor, offset) = (vgpr_or_off(Variable), sgpr(B128), scalar(B32));
    let sources: &[Slot] = match (encoding, data) {
        (Buffer, None) => &[address, descriptor, offset],
        (Buffer, Some(data)) => &[data, address, descriptor, offset],
        (Global, None) => &[vgpr(Variable), sgpr_or_off(B64)],
        (Global, Some(data)) => &[vgpr(Variable), data, sgpr_or_off(B64)],
        (Scratch, None) => &[vgpr_or_off(B32), sgpr_or_off(B32)],
        (Scratch, Some(data)) => &[vgpr_or_off(B32), data, sgpr_or_off(B32)],
        (_, None) => &[vgpr(B64)],
        (_, Some(data)) => &[vgpr(B64), data],
    };
    let first = if matches!(encoding, Global | Scratch) { Gfx900 } else { Gfx803 };
    OpcodeInfo::new(encoding, results, sources).since(first)
}

const fn access(encoding: Encoding, operation: Operation) -> OpcodeInfo {
    match operation {
        Load(transfer) => {
            row(encoding, &[vgpr(data_type(transfer.bytes))], None).with(load_flags(transfer))
        }
        Store(transfer) => row(encoding, &[], Some(vgpr(data_type(transfer.bytes)))),
        LoadFormat(count) => row(encoding, &[vgpr(data_type(4 * count))], None),
        StoreFormat(count) => row(encoding, &[], Some(vgpr(data_type(4 * count)))),
        _ => panic!("not a load or a store"),
    }
    .does(operation)
}

const fn atomic(encoding: Encoding, op: AtomicOp, bytes: u8) -> OpcodeInfo {
    let result = [vgpr(data_type(bytes))];
    let results: &[Slot] = if matches!(encoding, Buffer) { &[] } else { &result };
    row(encoding, results, Some(vgpr(data_type(op.value_count() * bytes))))
        .does(Atomic { op, bytes })
}

/// Expands each line to a row for each encoding. The string is the end of the names before gfx1100.
macro_rules! in_each_encoding {
    (accesses { $($buffer:ident $global:ident $flat:ident $scratch:ident
                  = $old:literal, $operation:expr, $since:ident;)* }
     atomics { $($buffer_atomic:ident $global_atomic:ident $flat_atomic:ident
                 = $old_atomic:literal, $op:ident, $bytes:literal, $first:ident..=$last:ident;)* }
     $($rest:tt)*) => {
        opcodes! {
            from super::lds::SECTION.end;
            $(access(Buffer, $operation).since($since) => { $buffer.was(concat!("buffer_", $old)) }
              access(Global, $operation).since($since) => { $global.was(concat!("global_", $old)) }
              access(Flat, $operation).since($since) => { $flat.was(concat!("flat_", $old)) }
              access(Scratch, $operation).since($since) => { $scratch.was(concat!("scratch_", $old)) })*
            $(atomic(Buffer, $op, $bytes).between($first, $last) => {
                $buffer_atomic.was(concat!("buffer_atomic_", $old_atomic))
              }
              atomic(Global, $op, $bytes).between($first, $last) => {
                $global_atomic.was(concat!("global_atomic_", $old_atomic))
              }
              atomic(Flat, $op, $bytes).between($first, $last) => {
                $flat_atomic.was(concat!("flat_atomic_", $old_atomic))
              })*
            $($rest)*
        }
    };
}

in_each_encoding! {
    accesses {
        buffer_load_u8 global_load_u8 flat_load_u8 scratch_load_u8
            = "load_ubyte", Load(Transfer::of(1)), Gfx803;
        buffer_load_i8 global_load_i8 flat_load_i8 scratch_load_i8
            = "load_sbyte", Load(Transfer::of(1).signed()), Gfx803;
        buffer_load_u16 global_load_u16 flat_load_u16 scratch_load_u16
            = "load_ushort", Load(Transfer::of(2)), Gfx803;
        buffer_load_i16 global_load_i16 flat_load_i16 scratch_load_i16
            = "load_sshort", Load(Transfer::of(2).signed()), Gfx803;
        buffer_load_b32 global_load_b32 flat_load_b32 scratch_load_b32
            = "load_dword", Load(Transfer::of(4)), Gfx803;
        buffer_load_b64 global_load_b64 flat_load_b64 scratch_load_b64
            = "load_dwordx2", Load(Transfer::of(8)), Gfx803;
        buffer_load_b96 global_load_b96 flat_load_b96 scratch_load_b96
            = "load_dwordx3", Load(Transfer::of(12)), Gfx803;
        buffer_load_b128 global_load_b128 flat_load_b128 scratch_load_b128
            = "load_dwordx4", Load(Transfer::of(16)), Gfx803;
        buffer_load_d16_u8 global_load_d16_u8 flat_load_d16_u8 scratch_load_d16_u8
            = "load_ubyte_d16", Load(Transfer::of(1).low()), Gfx900;
        buffer_load_d16_i8 global_load_d16_i8 flat_load_d16_i8 scratch_load_d16_i8
            = "load_sbyte_d16", Load(Transfer::of(1).signed().low()), Gfx900;
        buffer_load_d16_b16 global_load_d16_b16 flat_load_d16_b16 scratch_load_d16_b16
            = "load_short_d16", Load(Transfer::of(2).low()), Gfx900;
        buffer_load_d16_hi_u8 global_load_d16_hi_u8 flat_load_d16_hi_u8 scratch_load_d16_hi_u8
            = "load_ubyte_d16_hi", Load(Transfer::of(1).high()), Gfx900;
        buffer_load_d16_hi_i8 global_load_d16_hi_i8 flat_load_d16_hi_i8 scratch_load_d16_hi_i8
            = "load_sbyte_d16_hi", Load(Transfer::of(1).signed().high()), Gfx900;
        buffer_load_d16_hi_b16 global_load_d16_hi_b16 flat_load_d16_hi_b16 scratch_load_d16_hi_b16
            = "load_short_d16_hi", Load(Transfer::of(2).high()), Gfx900;
        buffer_store_b8 global_store_b8 flat_store_b8 scratch_store_b8
            = "store_byte", Store(Transfer::of(1)), Gfx803;
        buffer_store_b16 global_store_b16 flat_store_b16 scratch_store_b16
            = "store_short", Store(Transfer::of(2)), Gfx803;
        buffer_store_b32 global_store_b32 flat_store_b32 scratch_store_b32
            = "store_dword", Store(Transfer::of(4)), Gfx803;
        buffer_store_b64 global_store_b64 flat_store_b64 scratch_store_b64
            = "store_dwordx2", Store(Transfer::of(8)), Gfx803;
        buffer_store_b96 global_store_b96 flat_store_b96 scratch_store_b96
            = "store_dwordx3", Store(Transfer::of(12)), Gfx803;
        buffer_store_b128 global_store_b128 flat_store_b128 scratch_store_b128
            = "store_dwordx4", Store(Transfer::of(16)), Gfx803;
        buffer_store_d16_hi_b8 global_store_d16_hi_b8 flat_store_d16_hi_b8 scratch_store_d16_hi_b8
            = "store_byte_d16_hi", Store(Transfer::of(1).high()), Gfx900;
        buffer_store_d16_hi_b16 global_store_d16_hi_b16 flat_store_d16_hi_b16 scratch_store_d16_hi_b16
            = "store_short_d16_hi", Store(Transfer::of(2).high()), Gfx900;
    }
    atomics {
        buffer_atomic_swap_b32 global_atomic_swap_b32 flat_atomic_swap_b32
            = "swap", Swap, 4, Gfx803..=Gfx1100;
        buffer_atomic_cmpswap_b32 global_atomic_cmpswap_b32 flat_atomic_cmpswap_b32
            = "cmpswap", CompareSwap, 4, Gfx803..=Gfx1100;
        buffer_atomic_add_u32 global_atomic_add_u32 flat_atomic_add_u32
            = "add", Add, 4, Gfx803..=Gfx1100;
        buffer_atomic_sub_u32 global_atomic_sub_u32 flat_atomic_sub_u32
            = "sub", Subtract, 4, Gfx803..=Gfx1100;
        buffer_atomic_min_i32 global_atomic_min_i32 flat_atomic_min_i32
            = "smin", SignedMin, 4, Gfx803..=Gfx1100;
        buffer_atomic_min_u32 global_atomic_min_u32 flat_atomic_min_u32
            = "umin", UnsignedMin, 4, Gfx803..=Gfx1100;
        buffer_atomic_max_i32 global_atomic_max_i32 flat_atomic_max_i32
            = "smax", SignedMax, 4, Gfx803..=Gfx1100;
        buffer_atomic_max_u32 global_atomic_max_u32 flat_atomic_max_u32
            = "umax", UnsignedMax, 4, Gfx803..=Gfx1100;
        buffer_atomic_and_b32 global_atomic_and_b32 flat_atomic_and_b32
            = "and", And, 4, Gfx803..=Gfx1100;
        buffer_atomic_or_b32 global_atomic_or_b32 flat_atomic_or_b32
            = "or", Or, 4, Gfx803..=Gfx1100;
        buffer_atomic_xor_b32 global_atomic_xor_b32 flat_atomic_xor_b32
            = "xor", Xor, 4, Gfx803..=Gfx1100;
        buffer_atomic_inc_u32 global_atomic_inc_u32 flat_atomic_inc_u32
            = "inc", WrappingIncrement, 4, Gfx803..=Gfx1100;
        buffer_atomic_dec_u32 global_atomic_dec_u32 flat_atomic_dec_u32
            = "dec", WrappingDecrement, 4, Gfx803..=Gfx1100;
        buffer_atomic_swap_b64 global_atomic_swap_b64 flat_atomic_swap_b64
            = "swap_x2", Swap, 8, Gfx803..=Gfx1100;
        buffer_atomic_cmpswap_b64 global_atomic_cmpswap_b64 flat_atomic_cmpswap_b64
            = "cmpswap_x2", CompareSwap, 8, Gfx803..=Gfx1100;
        buffer_atomic_add_u64 global_atomic_add_u64 flat_atomic_add_u64
            = "add_x2", Add, 8, Gfx803..=Gfx1100;
        buffer_atomic_sub_u64 global_atomic_sub_u64 flat_atomic_sub_u64
            = "sub_x2", Subtract, 8, Gfx803..=Gfx1100;
        buffer_atomic_min_i64 global_atomic_min_i64 flat_atomic_min_i64
            = "smin_x2", SignedMin, 8, Gfx803..=Gfx1100;
        buffer_atomic_min_u64 global_atomic_min_u64 flat_atomic_min_u64
            = "umin_x2", UnsignedMin, 8, Gfx803..=Gfx1100;
        buffer_atomic_max_i64 global_atomic_max_i64 flat_atomic_max_i64
            = "smax_x2", SignedMax, 8, Gfx803..=Gfx1100;
        buffer_atomic_max_u64 global_atomic_max_u64 flat_atomic_max_u64
            = "umax_x2", UnsignedMax, 8, Gfx803..=Gfx1100;
        buffer_atomic_and_b64 global_atomic_and_b64 flat_atomic_and_b64
            = "and_x2", And, 8, Gfx803..=Gfx1100;
        buffer_atomic_or_b64 global_atomic_or_b64 flat_atomic_or_b64
            = "or_x2", Or, 8, Gfx803..=Gfx1100;
        buffer_atomic_xor_b64 global_atomic_xor_b64 flat_atomic_xor_b64
            = "xor_x2", Xor, 8, Gfx803..=Gfx1100;
        buffer_atomic_inc_u64 global_atomic_inc_u64 flat_atomic_inc_u64
            = "inc_x2", WrappingIncrement, 8, Gfx803..=Gfx1100;
        buffer_atomic_dec_u64 global_atomic_dec_u64 flat_atomic_dec_u64
            = "dec_x2", WrappingDecrement, 8, Gfx803..=Gfx1100;
        buffer_atomic_cmpswap_f32 global_atomic_cmpswap_f32 flat_atomic_cmpswap_f32
            = "fcmpswap", FloatCompareSwap, 4, Gfx1030..=Gfx1100;
        buffer_atomic_fcmpswap_x2 global_atomic_fcmpswap_x2 flat_atomic_fcmpswap_x2
            = "fcmpswap_x2", FloatCompareSwap, 8, Gfx1030..=Gfx1030;
        buffer_atomic_min_f32 global_atomic_min_f32 flat_atomic_min_f32
            = "fmin", FloatMin, 4, Gfx1030..=Gfx1100;
        buffer_atomic_fmin_x2 global_atomic_fmin_x2 flat_atomic_fmin_x2
            = "fmin_x2", FloatMin, 8, Gfx1030..=Gfx1030;
        buffer_atomic_max_f32 global_atomic_max_f32 flat_atomic_max_f32
            = "fmax", FloatMax, 4, Gfx1030..=Gfx1100;
        buffer_atomic_fmax_x2 global_atomic_fmax_x2 flat_atomic_fmax_x2
            = "fmax_x2", FloatMax, 8, Gfx1030..=Gfx1030;
        buffer_atomic_add_f32 global_atomic_add_f32 flat_atomic_add_f32
            = "add_f32", FloatAdd, 4, Gfx1100..=Gfx1100;
    }
    atomic(Buffer, SaturatingSubtract, 4).since(Gfx1030) => {
        buffer_atomic_csub_u32.was("buffer_atomic_csub"),
    }
    atomic(Global, SaturatingSubtract, 4).since(Gfx1030) => {
        global_atomic_csub_u32.was("global_atomic_csub"),
    }
    access(Buffer, LoadFormat(1)) => { buffer_load_format_x }
    access(Buffer, LoadFormat(2)) => { buffer_load_format_xy }
    access(Buffer, LoadFormat(3)) => { buffer_load_format_xyz }
    access(Buffer, LoadFormat(4)) => { buffer_load_format_xyzw }
    access(Buffer, StoreFormat(1)) => { buffer_store_format_x }
    access(Buffer, StoreFormat(2)) => { buffer_store_format_xy }
    access(Buffer, StoreFormat(3)) => { buffer_store_format_xyz }
    access(Buffer, StoreFormat(4)) => { buffer_store_format_xyzw }
    OpcodeInfo::new(Buffer, &[], &[]) => {
        buffer_wbinvl1.until(Gfx900), buffer_wbinvl1_vol.until(Gfx900),
        buffer_gl0_inv.since(Gfx1030), buffer_gl1_inv.since(Gfx1030),
    }
}
