//! LDS instructions.

use super::info::AtomicOp::{self, *};
use super::info::Encoding::Ds;
use super::info::Operation::{self, LoadPair, StorePair};
use super::info::Type::*;
use super::info::{Flags, OpcodeInfo, Transfer, Type, vgpr};
use super::memory::{data_type, load_flags};
use crate::amd::isa::Target::*;

const fn load(transfer: Transfer) -> OpcodeInfo {
    OpcodeInfo::new(Ds, &[vgpr(data_type(transfer.bytes))], &[vgpr(B32)])
        .does(Operation::Load(transfer))
        .with(load_flags(transfer))
}

const fn store(transfer: Transfer) -> OpcodeInfo {
    OpcodeInfo::new(Ds, &[], &[vgpr(B32), vgpr(data_type(transfer.bytes))])
        .does(Operation::Store(transfer))
}

const fn load_pair(bytes: u8, stride: u8) -> OpcodeInfo {
    OpcodeInfo::new(Ds, &[vgpr(data_type(2 * bytes))], &[vgpr(B32)])
        .does(LoadPair { bytes, stride })
}

const fn store_pair(bytes: u8, stride: u8) -> OpcodeInfo {
    let data = vgpr(data_type(bytes));
    OpcodeInfo::new(Ds, &[], &[vgpr(B32), data, data]).does(StorePair { bytes, stride })
}

const fn atomic(op: AtomicOp, ty: Type, returns: bool) -> OpcodeInfo {
    let operands = [vgpr(ty), vgpr(B32), vgpr(ty), vgpr(ty)];
    let (result, sources) = operands.split_at(1);
    let source_count = 1 + op.value_count() as usize;
    OpcodeInfo::new(Ds, if returns { result } else { &[] }, sources.split_at(source_count).0)
        .does(Operation::Atomic { op, bytes: if matches!(ty, B64) { 8 } else { 4 } })
}

const fn update(op: AtomicOp, ty: Type) -> OpcodeInfo {
    atomic(op, ty, false)
}

const fn fetch(op: AtomicOp, ty: Type) -> OpcodeInfo {
    atomic(op, ty, true)
}

opcodes! {
    from super::compare::SECTION.end;
    load(Transfer::of(1)) => { ds_load_u8.was("ds_read_u8") }
    load(Transfer::of(1).signed()) => { ds_load_i8.was("ds_read_i8") }
    load(Transfer::of(2)) => { ds_load_u16.was("ds_read_u16") }
    load(Transfer::of(2).signed()) => { ds_load_i16.was("ds_read_i16") }
    load(Transfer::of(4)) => { ds_load_b32.was("ds_read_b32") }
    load(Transfer::of(8)) => { ds_load_b64.was("ds_read_b64") }
    load(Transfer::of(12)) => { ds_load_b96.was("ds_read_b96") }
    load(Transfer::of(16)) => { ds_load_b128.was("ds_read_b128") }
    load(Transfer::of(1).low()).since(Gfx900) => { ds_load_u8_d16.was("ds_read_u8_d16") }
    load(Transfer::of(1).high()).since(Gfx900) => { ds_load_u8_d16_hi.was("ds_read_u8_d16_hi") }
    load(Transfer::of(1).signed().low()).since(Gfx900) => { ds_load_i8_d16.was("ds_read_i8_d16") }
    load(Transfer::of(1).signed().high()).since(Gfx900) => { ds_load_i8_d16_hi.was("ds_read_i8_d16_hi") }
    load(Transfer::of(2).low()).since(Gfx900) => { ds_load_u16_d16.was("ds_read_u16_d16") }
    load(Transfer::of(2).high()).since(Gfx900) => { ds_load_u16_d16_hi.was("ds_read_u16_d16_hi") }
    store(Transfer::of(1)) => { ds_store_b8.was("ds_write_b8") }
    store(Transfer::of(2)) => { ds_store_b16.was("ds_write_b16") }
    store(Transfer::of(4)) => { ds_store_b32.was("ds_write_b32") }
    store(Transfer::of(8)) => { ds_store_b64.was("ds_write_b64") }
    store(Transfer::of(12)) => { ds_store_b96.was("ds_write_b96") }
    store(Transfer::of(16)) => { ds_store_b128.was("ds_write_b128") }
    store(Transfer::of(1).high()).since(Gfx900) => { ds_store_b8_d16_hi.was("ds_write_b8_d16_hi") }
    store(Transfer::of(2).high()).since(Gfx900) => { ds_store_b16_d16_hi.was("ds_write_b16_d16_hi") }
    load_pair(4, 1) => { ds_load_2addr_b32.was("ds_read2_b32") }
    load_pair(4, 64) => { ds_load_2addr_stride64_b32.was("ds_read2st64_b32") }
    load_pair(8, 1) => { ds_load_2addr_b64.was("ds_read2_b64") }
    load_pair(8, 64) => { ds_load_2addr_stride64_b64.was("ds_read2st64_b64") }
    store_pair(4, 1) => { ds_store_2addr_b32.was("ds_write2_b32") }
    store_pair(4, 64) => { ds_store_2addr_stride64_b32.was("ds_write2st64_b32") }
    store_pair(8, 1) => { ds_store_2addr_b64.was("ds_write2_b64") }
    store_pair(8, 64) => { ds_store_2addr_stride64_b64.was("ds_write2st64_b64") }

    update(Add, B32) => { ds_add_u32 }
    fetch(Add, B32) => { ds_add_rtn_u32 }
    update(Subtract, B32) => { ds_sub_u32 }
    fetch(Subtract, B32) => { ds_sub_rtn_u32 }
    update(ReverseSubtract, B32) => { ds_rsub_u32 }
    fetch(ReverseSubtract, B32) => { ds_rsub_rtn_u32 }
    update(WrappingIncrement, B32) => { ds_inc_u32 }
    fetch(WrappingIncrement, B32) => { ds_inc_rtn_u32 }
    update(WrappingDecrement, B32) => { ds_dec_u32 }
    fetch(WrappingDecrement, B32) => { ds_dec_rtn_u32 }
    update(SignedMin, B32) => { ds_min_i32 }
    fetch(SignedMin, B32) => { ds_min_rtn_i32 }
    update(SignedMax, B32) => { ds_max_i32 }
    fetch(SignedMax, B32) => { ds_max_rtn_i32 }
    update(UnsignedMin, B32) => { ds_min_u32 }
    fetch(UnsignedMin, B32) => { ds_min_rtn_u32 }
    update(UnsignedMax, B32) => { ds_max_u32 }
    fetch(UnsignedMax, B32) => { ds_max_rtn_u32 }
    update(And, B32) => { ds_and_b32 }
    fetch(And, B32) => { ds_and_rtn_b32 }
    update(Or, B32) => { ds_or_b32 }
    fetch(Or, B32) => { ds_or_rtn_b32 }
    update(Xor, B32) => { ds_xor_b32 }
    fetch(Xor, B32) => { ds_xor_rtn_b32 }
    update(MaskOr, B32) => { ds_mskor_b32 }
    fetch(MaskOr, B32) => { ds_mskor_rtn_b32 }
    update(CompareSwap, B32) => { ds_cmpstore_b32.was("ds_cmpst_b32") }
    fetch(CompareSwap, B32) => { ds_cmpstore_rtn_b32.was("ds_cmpst_rtn_b32") }
    update(FloatCompareSwap, B32) => { ds_cmpstore_f32.was("ds_cmpst_f32") }
    fetch(FloatCompareSwap, B32) => { ds_cmpstore_rtn_f32.was("ds_cmpst_rtn_f32") }
    update(FloatMin, B32) => { ds_min_f32 }
    fetch(FloatMin, B32) => { ds_min_rtn_f32 }
    update(FloatMax, B32) => { ds_max_f32 }
    fetch(FloatMax, B32) => { ds_max_rtn_f32 }
    update(FloatAdd, B32) => { ds_add_f32 }
    fetch(FloatAdd, B32) => { ds_add_rtn_f32 }
    fetch(Swap, B32) => { ds_storexchg_rtn_b32.was("ds_wrxchg_rtn_b32") }
    update(Add, B64) => { ds_add_u64 }
    fetch(Add, B64) => { ds_add_rtn_u64 }
    update(Subtract, B64) => { ds_sub_u64 }
    fetch(Subtract, B64) => { ds_sub_rtn_u64 }
    update(ReverseSubtract, B64) => { ds_rsub_u64 }
    fetch(ReverseSubtract, B64) => { ds_rsub_rtn_u64 }
    update(WrappingIncrement, B64) => { ds_inc_u64 }
    fetch(WrappingIncrement, B64) => { ds_inc_rtn_u64 }
    update(WrappingDecrement, B64) => { ds_dec_u64 }
    fetch(WrappingDecrement, B64) => { ds_dec_rtn_u64 }
    update(SignedMin, B64) => { ds_min_i64 }
    fetch(SignedMin, B64) => { ds_min_rtn_i64 }
    update(SignedMax, B64) => { ds_max_i64 }
    fetch(SignedMax, B64) => { ds_max_rtn_i64 }
    update(UnsignedMin, B64) => { ds_min_u64 }
    fetch(UnsignedMin, B64) => { ds_min_rtn_u64 }
    update(UnsignedMax, B64) => { ds_max_u64 }
    fetch(UnsignedMax, B64) => { ds_max_rtn_u64 }
    update(And, B64) => { ds_and_b64 }
    fetch(And, B64) => { ds_and_rtn_b64 }
    update(Or, B64) => { ds_or_b64 }
    fetch(Or, B64) => { ds_or_rtn_b64 }
    update(Xor, B64) => { ds_xor_b64 }
    fetch(Xor, B64) => { ds_xor_rtn_b64 }
    update(MaskOr, B64) => { ds_mskor_b64 }
    fetch(MaskOr, B64) => { ds_mskor_rtn_b64 }
    update(CompareSwap, B64) => { ds_cmpstore_b64.was("ds_cmpst_b64") }
    fetch(CompareSwap, B64) => { ds_cmpstore_rtn_b64.was("ds_cmpst_rtn_b64") }
    update(FloatCompareSwap, B64) => { ds_cmpstore_f64.was("ds_cmpst_f64") }
    fetch(FloatCompareSwap, B64) => { ds_cmpstore_rtn_f64.was("ds_cmpst_rtn_f64") }
    update(FloatMin, B64) => { ds_min_f64 }
    fetch(FloatMin, B64) => { ds_min_rtn_f64 }
    update(FloatMax, B64) => { ds_max_f64 }
    fetch(FloatMax, B64) => { ds_max_rtn_f64 }
    fetch(Swap, B64) => { ds_storexchg_rtn_b64.was("ds_wrxchg_rtn_b64") }

    OpcodeInfo::new(Ds, &[vgpr(B32)], &[vgpr(B32)]) => { ds_swizzle_b32 }
    OpcodeInfo::new(Ds, &[vgpr(B32)], &[vgpr(B32), vgpr(B32)]) => { ds_permute_b32, ds_bpermute_b32 }
    OpcodeInfo::new(Ds, &[vgpr(B32)], &[]) => { ds_append, ds_consume }
    OpcodeInfo::new(Ds, &[vgpr(B32)], &[]).with(Flags::READS_M0).since(Gfx900) => {
        ds_load_addtid_b32.was("ds_read_addtid_b32"),
    }
    OpcodeInfo::new(Ds, &[], &[vgpr(B32)]).with(Flags::READS_M0).since(Gfx900) => {
        ds_store_addtid_b32.was("ds_write_addtid_b32"),
    }
}
