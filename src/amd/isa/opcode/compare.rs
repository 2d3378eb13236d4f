//! Vector comparisons.

use super::info::Encoding::Vopc;
use super::info::Type::*;
use super::info::{Flags, OpcodeInfo, Type, any, sgpr};
use crate::amd::isa::Target::*;

const fn test(left: Type, right: Type) -> OpcodeInfo {
    OpcodeInfo::new(Vopc, &[sgpr(Mask)], &[any(left), any(right)])
}

const fn compare(ty: Type) -> OpcodeInfo {
    test(ty, ty).compares()
}

// From gfx1030 on, `v_cmpx_*` has no result operand.
opcodes! {
    from super::vector::SECTION.end;
    compare(F16) => {
        v_cmp_f_f16, v_cmp_lt_f16, v_cmp_eq_f16, v_cmp_le_f16, v_cmp_gt_f16, v_cmp_lg_f16,
        v_cmp_ge_f16, v_cmp_o_f16, v_cmp_u_f16, v_cmp_nge_f16, v_cmp_nlg_f16, v_cmp_ngt_f16,
        v_cmp_nle_f16, v_cmp_neq_f16, v_cmp_nlt_f16, v_cmp_t_f16.was("v_cmp_tru_f16"),
    }
    compare(F16).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_f16, v_cmpx_lt_f16, v_cmpx_eq_f16, v_cmpx_le_f16, v_cmpx_gt_f16, v_cmpx_lg_f16,
        v_cmpx_ge_f16, v_cmpx_o_f16, v_cmpx_u_f16, v_cmpx_nge_f16, v_cmpx_nlg_f16, v_cmpx_ngt_f16,
        v_cmpx_nle_f16, v_cmpx_neq_f16, v_cmpx_nlt_f16, v_cmpx_t_f16.was("v_cmpx_tru_f16"),
    }
    compare(F32) => {
        v_cmp_f_f32, v_cmp_lt_f32, v_cmp_eq_f32, v_cmp_le_f32, v_cmp_gt_f32, v_cmp_lg_f32,
        v_cmp_ge_f32, v_cmp_o_f32, v_cmp_u_f32, v_cmp_nge_f32, v_cmp_nlg_f32, v_cmp_ngt_f32,
        v_cmp_nle_f32, v_cmp_neq_f32, v_cmp_nlt_f32, v_cmp_t_f32.was("v_cmp_tru_f32"),
    }
    compare(F32).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_f32, v_cmpx_lt_f32, v_cmpx_eq_f32, v_cmpx_le_f32, v_cmpx_gt_f32, v_cmpx_lg_f32,
        v_cmpx_ge_f32, v_cmpx_o_f32, v_cmpx_u_f32, v_cmpx_nge_f32, v_cmpx_nlg_f32, v_cmpx_ngt_f32,
        v_cmpx_nle_f32, v_cmpx_neq_f32, v_cmpx_nlt_f32, v_cmpx_t_f32.was("v_cmpx_tru_f32"),
    }
    compare(F64) => {
        v_cmp_f_f64, v_cmp_lt_f64, v_cmp_eq_f64, v_cmp_le_f64, v_cmp_gt_f64, v_cmp_lg_f64,
        v_cmp_ge_f64, v_cmp_o_f64, v_cmp_u_f64, v_cmp_nge_f64, v_cmp_nlg_f64, v_cmp_ngt_f64,
        v_cmp_nle_f64, v_cmp_neq_f64, v_cmp_nlt_f64, v_cmp_t_f64.was("v_cmp_tru_f64"),
    }
    compare(F64).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_f64, v_cmpx_lt_f64, v_cmpx_eq_f64, v_cmpx_le_f64, v_cmpx_gt_f64, v_cmpx_lg_f64,
        v_cmpx_ge_f64, v_cmpx_o_f64, v_cmpx_u_f64, v_cmpx_nge_f64, v_cmpx_nlg_f64, v_cmpx_ngt_f64,
        v_cmpx_nle_f64, v_cmpx_neq_f64, v_cmpx_nlt_f64, v_cmpx_t_f64.was("v_cmpx_tru_f64"),
    }
    compare(I16) => {
        v_cmp_f_i16.until(Gfx900), v_cmp_lt_i16, v_cmp_eq_i16, v_cmp_le_i16, v_cmp_gt_i16,
        v_cmp_ne_i16, v_cmp_ge_i16, v_cmp_t_i16.until(Gfx900),
    }
    compare(I16).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_i16.until(Gfx900), v_cmpx_lt_i16, v_cmpx_eq_i16, v_cmpx_le_i16, v_cmpx_gt_i16,
        v_cmpx_ne_i16, v_cmpx_ge_i16, v_cmpx_t_i16.until(Gfx900),
    }
    compare(B16) => {
        v_cmp_f_u16.until(Gfx900), v_cmp_lt_u16, v_cmp_eq_u16, v_cmp_le_u16, v_cmp_gt_u16,
        v_cmp_ne_u16, v_cmp_ge_u16, v_cmp_t_u16.until(Gfx900),
    }
    compare(B16).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_u16.until(Gfx900), v_cmpx_lt_u16, v_cmpx_eq_u16, v_cmpx_le_u16, v_cmpx_gt_u16,
        v_cmpx_ne_u16, v_cmpx_ge_u16, v_cmpx_t_u16.until(Gfx900),
    }
    compare(I32) => {
        v_cmp_f_i32, v_cmp_lt_i32, v_cmp_eq_i32, v_cmp_le_i32, v_cmp_gt_i32, v_cmp_ne_i32,
        v_cmp_ge_i32, v_cmp_t_i32,
    }
    compare(I32).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_i32, v_cmpx_lt_i32, v_cmpx_eq_i32, v_cmpx_le_i32, v_cmpx_gt_i32, v_cmpx_ne_i32,
        v_cmpx_ge_i32, v_cmpx_t_i32,
    }
    compare(B32) => {
        v_cmp_f_u32, v_cmp_lt_u32, v_cmp_eq_u32, v_cmp_le_u32, v_cmp_gt_u32, v_cmp_ne_u32,
        v_cmp_ge_u32, v_cmp_t_u32,
    }
    compare(B32).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_u32, v_cmpx_lt_u32, v_cmpx_eq_u32, v_cmpx_le_u32, v_cmpx_gt_u32, v_cmpx_ne_u32,
        v_cmpx_ge_u32, v_cmpx_t_u32,
    }
    compare(I64) => {
        v_cmp_f_i64, v_cmp_lt_i64, v_cmp_eq_i64, v_cmp_le_i64, v_cmp_gt_i64, v_cmp_ne_i64,
        v_cmp_ge_i64, v_cmp_t_i64,
    }
    compare(I64).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_i64, v_cmpx_lt_i64, v_cmpx_eq_i64, v_cmpx_le_i64, v_cmpx_gt_i64, v_cmpx_ne_i64,
        v_cmpx_ge_i64, v_cmpx_t_i64,
    }
    compare(B64) => {
        v_cmp_f_u64, v_cmp_lt_u64, v_cmp_eq_u64, v_cmp_le_u64, v_cmp_gt_u64, v_cmp_ne_u64,
        v_cmp_ge_u64, v_cmp_t_u64,
    }
    compare(B64).with(Flags::WRITES_EXEC) => {
        v_cmpx_f_u64, v_cmpx_lt_u64, v_cmpx_eq_u64, v_cmpx_le_u64, v_cmpx_gt_u64, v_cmpx_ne_u64,
        v_cmpx_ge_u64, v_cmpx_t_u64,
    }
    test(F16, B16) => { v_cmp_class_f16, v_cmpx_class_f16.with(Flags::WRITES_EXEC) }
    test(F32, B32) => { v_cmp_class_f32, v_cmpx_class_f32.with(Flags::WRITES_EXEC) }
    test(F64, B32) => { v_cmp_class_f64, v_cmpx_class_f64.with(Flags::WRITES_EXEC) }
}
