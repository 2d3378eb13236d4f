//! Vector ALU, without comparisons.

use super::info::Encoding::{self, Vop1, Vop2, Vop3, Vop3p};
use super::info::Type::*;
use super::info::{Flags, OpcodeInfo, Type, any, literal, scalar, sgpr, vgpr};
use crate::amd::isa::Target::*;

const DUAL: Flags = Flags::DUAL_FIRST.union(Flags::DUAL_SECOND);
const NO_DPP: Flags = Flags::NO_DPP;
const ACROSS_LANES: Flags = Flags::ONE_FORM.union(Flags::CONVERGENT);
const OP_SEL: Flags = Flags::OP_SEL;

const fn unary(result: Type, source: Type) -> OpcodeInfo {
    OpcodeInfo::new(Vop1, &[vgpr(result)], &[any(source)])
}

const fn binary(encoding: Encoding, result: Type, [left, right]: [Type; 2]) -> OpcodeInfo {
    OpcodeInfo::new(encoding, &[vgpr(result)], &[any(left), any(right)])
}

const fn ternary(encoding: Encoding, result: Type, [a, b, c]: [Type; 3]) -> OpcodeInfo {
    OpcodeInfo::new(encoding, &[vgpr(result)], &[any(a), any(b), any(c)])
}

/// Adds the product of its sources to its result.
const fn accumulate(result: Type, source: Type) -> OpcodeInfo {
    binary(Vop2, result, [source; 2]).with(Flags::READS_RESULT).commutes()
}

const fn literal_factor(ty: Type) -> OpcodeInfo {
    OpcodeInfo::new(Vop2, &[vgpr(ty)], &[any(ty), literal(ty), vgpr(ty)]).with(Flags::ONE_FORM)
}

const fn literal_addend(ty: Type) -> OpcodeInfo {
    OpcodeInfo::new(Vop2, &[vgpr(ty)], &[any(ty), vgpr(ty), literal(ty)]).with(Flags::ONE_FORM)
}

opcodes! {
    from super::scalar::SECTION.end;
    OpcodeInfo::new(Vop1, &[], &[]).with(Flags::ONE_FORM) => { v_nop }
    unary(B32, B32) => {
        v_mov_b32.with(DUAL), v_not_b32, v_bfrev_b32, v_clz_i32_u32.was("v_ffbh_u32"),
        v_ctz_i32_b32.was("v_ffbl_b32"), v_cls_i32.was("v_ffbh_i32"),
    }
    unary(F32, F32) => {
        v_fract_f32, v_trunc_f32, v_ceil_f32, v_rndne_f32, v_floor_f32, v_frexp_mant_f32,
    }
    unary(F32, F32).with(Flags::TRANSCENDENTAL) => {
        v_exp_f32, v_log_f32, v_rcp_f32, v_rcp_iflag_f32, v_rsq_f32, v_sqrt_f32, v_sin_f32, v_cos_f32,
    }
    unary(F16, F16) => {
        v_fract_f16, v_trunc_f16, v_ceil_f16, v_rndne_f16, v_floor_f16, v_frexp_mant_f16,
    }
    unary(F16, F16).with(Flags::TRANSCENDENTAL) => {
        v_exp_f16, v_log_f16, v_rcp_f16, v_rsq_f16, v_sqrt_f16, v_sin_f16, v_cos_f16,
    }
    unary(F64, F64) => {
        v_fract_f64, v_trunc_f64, v_ceil_f64, v_rndne_f64, v_floor_f64, v_frexp_mant_f64,
    }
    unary(F64, F64).with(Flags::TRANSCENDENTAL) => { v_rcp_f64, v_rsq_f64, v_sqrt_f64 }
    unary(F32, B32) => {
        v_cvt_f32_i32, v_cvt_f32_u32, v_cvt_off_f32_i4,
        v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3,
    }
    unary(B32, F32) => {
        v_cvt_i32_f32, v_cvt_u32_f32, v_cvt_nearest_i32_f32.was("v_cvt_rpi_i32_f32"),
        v_cvt_floor_i32_f32.was("v_cvt_flr_i32_f32"), v_frexp_exp_i32_f32,
    }
    unary(F16, F32) => { v_cvt_f16_f32 }
    unary(F32, F16) => { v_cvt_f32_f16 }
    unary(F32, F64) => { v_cvt_f32_f64 }
    unary(F64, F32) => { v_cvt_f64_f32 }
    unary(F64, B32) => { v_cvt_f64_i32, v_cvt_f64_u32 }
    unary(B32, F64) => { v_cvt_i32_f64, v_cvt_u32_f64, v_frexp_exp_i32_f64 }
    unary(F16, B16) => { v_cvt_f16_i16, v_cvt_f16_u16 }
    unary(B16, F16) => {
        v_cvt_i16_f16, v_cvt_u16_f16, v_frexp_exp_i16_f16,
        v_cvt_norm_i16_f16.since(Gfx900), v_cvt_norm_u16_f16.since(Gfx900),
    }
    unary(B16, B32).since(Gfx900) => { v_sat_pk_u8_i16 }
    unary(B16, B16).since(Gfx1100) => { v_mov_b16, v_not_b16 }
    unary(B32, B16).since(Gfx1100) => { v_cvt_i32_i16, v_cvt_u32_u16 }

    OpcodeInfo::new(Vop1, &[sgpr(B32)], &[vgpr(B32)]).with(ACROSS_LANES) => { v_readfirstlane_b32 }
    OpcodeInfo::new(Vop3, &[sgpr(B32)], &[vgpr(B32), scalar(B32)]).with(ACROSS_LANES) => {
        v_readlane_b32,
    }
    OpcodeInfo::new(Vop3, &[vgpr(B32)], &[scalar(B32); 2]).with(ACROSS_LANES) => {
        v_writelane_b32.with(Flags::READS_RESULT),
    }
    // These write their source too.
    OpcodeInfo::new(Vop1, &[vgpr(B32)], &[vgpr(B32)]).with(Flags::ONE_FORM) => {
        v_swap_b32.with(Flags::READS_RESULT).since(Gfx900),
    }
    OpcodeInfo::new(Vop1, &[vgpr(B16)], &[vgpr(B16)]).with(Flags::ONE_FORM) => {
        v_swap_b16.with(Flags::READS_RESULT).since(Gfx1100),
    }
    OpcodeInfo::new(Vop1, &[vgpr(B32)], &[vgpr(B32)]).with(ACROSS_LANES) => {
        v_permlane64_b32.since(Gfx1100),
    }
    // Bit 0 of `op_sel` is `fi`, and bit 1 is `bound_ctrl`.
    OpcodeInfo::new(Vop3, &[vgpr(B32)], &[vgpr(B32), scalar(B32), scalar(B32)])
        .with(OP_SEL).with(ACROSS_LANES).since(Gfx1030) => { v_permlane16_b32, v_permlanex16_b32 }

    OpcodeInfo::new(Vop2, &[vgpr(B32)], &[any(B32), any(B32), sgpr(Mask)]) => { v_cndmask_b32.with(DUAL) }
    OpcodeInfo::new(Vop3, &[vgpr(B16)], &[any(B16), any(B16), sgpr(Mask)]).since(Gfx1100) => {
        v_cndmask_b16.with(OP_SEL),
    }
    binary(Vop2, F32, [F32; 2]).with(DUAL) => {
        v_add_f32.commutes(), v_sub_f32, v_subrev_f32, v_mul_f32.commutes(),
        v_mul_dx9_zero_f32.was("v_mul_legacy_f32").commutes(),
        v_min_f32.commutes(), v_max_f32.commutes(),
    }
    binary(Vop2, F16, [F16; 2]) => {
        v_add_f16.commutes(), v_sub_f16, v_subrev_f16, v_mul_f16.commutes(),
        v_min_f16.commutes(), v_max_f16.commutes(),
    }
    binary(Vop2, F16, [F16, B16]) => { v_ldexp_f16 }
    binary(Vop2, B32, [B32; 2]).commutes() => {
        v_mul_i32_i24, v_mul_hi_i32_i24, v_mul_u32_u24, v_mul_hi_u32_u24,
        v_min_i32, v_max_i32, v_min_u32, v_max_u32,
        v_and_b32.with(Flags::DUAL_SECOND), v_or_b32, v_xor_b32, v_xnor_b32.since(Gfx1030),
    }
    binary(Vop2, B32, [B32; 2]) => {
        v_lshlrev_b32.with(Flags::DUAL_SECOND), v_lshrrev_b32, v_ashrrev_i32,
    }
    binary(Vop2, B32, [B32; 2]).since(Gfx900) => {
        v_add_nc_u32.was_until(Gfx900, "v_add_u32").commutes().with(Flags::DUAL_SECOND),
        v_sub_nc_u32.was_until(Gfx900, "v_sub_u32"),
        v_subrev_nc_u32.was_until(Gfx900, "v_subrev_u32"),
    }
    OpcodeInfo::new(Vop2, &[vgpr(B32), sgpr(Mask)], &[any(B32); 2]).vop3_on_rdna() => {
        v_add_co_u32.was_until(Gfx803, "v_add_u32").commutes(),
        v_sub_co_u32.was_until(Gfx803, "v_sub_u32"),
        v_subrev_co_u32.was_until(Gfx803, "v_subrev_u32"),
    }
    OpcodeInfo::new(Vop2, &[vgpr(B32), sgpr(Mask)], &[any(B32), any(B32), sgpr(Mask)]) => {
        v_add_co_ci_u32.was_until(Gfx900, "v_addc_co_u32").was_until(Gfx803, "v_addc_u32").commutes(),
        v_sub_co_ci_u32.was_until(Gfx900, "v_subb_co_u32").was_until(Gfx803, "v_subb_u32"),
        v_subrev_co_ci_u32.was_until(Gfx900, "v_subbrev_co_u32").was_until(Gfx803, "v_subbrev_u32"),
    }
    binary(Vop2, B16, [B16; 2]).vop3_on_rdna() => {
        v_add_nc_u16.was_until(Gfx900, "v_add_u16").commutes(),
        v_sub_nc_u16.was_until(Gfx900, "v_sub_u16"), v_subrev_u16.until(Gfx900),
        v_mul_lo_u16.commutes(), v_lshlrev_b16, v_lshrrev_b16, v_ashrrev_i16,
        v_min_u16.commutes(), v_min_i16.commutes(), v_max_u16.commutes(), v_max_i16.commutes(),
    }
    accumulate(F32, F32) => {
        v_mac_f32.until(Gfx900), v_fmac_f32.since(Gfx1030).with(DUAL),
        v_fmac_dx9_zero_f32.was("v_fmac_legacy_f32").since(Gfx1030).with(NO_DPP),
    }
    accumulate(F16, F16) => { v_mac_f16.until(Gfx900), v_fmac_f16.since(Gfx1030) }
    accumulate(F16x2, F16x2).since(Gfx1030) => { v_pk_fmac_f16.with(Flags::ONE_FORM).with(NO_DPP) }
    accumulate(F32, F16x2).since(Gfx1030).with(Flags::ONE_FORM) => {
        v_dot2acc_f32_f16.was("v_dot2c_f32_f16").with(DUAL),
    }
    accumulate(B32, B32).only(Gfx1030).with(Flags::ONE_FORM) => { v_dot4c_i32_i8 }
    literal_factor(F32) => { v_madmk_f32.until(Gfx900), v_fmamk_f32.since(Gfx1030).with(DUAL) }
    literal_addend(F32) => { v_madak_f32.until(Gfx900), v_fmaak_f32.since(Gfx1030).with(DUAL) }
    literal_factor(F16) => { v_madmk_f16.until(Gfx900), v_fmamk_f16.since(Gfx1030) }
    literal_addend(F16) => { v_madak_f16.until(Gfx900), v_fmaak_f16.since(Gfx1030) }
    binary(Vop2, B32, [F32; 2]).vop3_on_gcn() => { v_cvt_pk_rtz_f16_f32.was("v_cvt_pkrtz_f16_f32") }

    binary(Vop3, B32, [B32; 2]).commutes().with(NO_DPP) => { v_mul_lo_u32, v_mul_hi_u32, v_mul_hi_i32 }
    binary(Vop3, B32, [B32; 2]) => {
        v_bfm_b32,
        v_bcnt_u32_b32, v_mbcnt_lo_u32_b32, v_mbcnt_hi_u32_b32, v_cvt_pk_u16_u32, v_cvt_pk_i16_i32,
        v_add_nc_i32.was_until(Gfx900, "v_add_i32").since(Gfx900).commutes(),
        v_sub_nc_i32.was_until(Gfx900, "v_sub_i32").since(Gfx900),
    }
    binary(Vop3, B16, [B16; 2]).with(OP_SEL).since(Gfx900) => {
        v_add_nc_i16.was_until(Gfx900, "v_add_i16").commutes(),
        v_sub_nc_i16.was_until(Gfx900, "v_sub_i16"),
    }
    binary(Vop3, B16, [B16; 2]).with(OP_SEL).since(Gfx1100).commutes() => {
        v_and_b16, v_or_b16, v_xor_b16,
    }
    binary(Vop3, F32, [F32, B32]) => { v_ldexp_f32 }
    binary(Vop3, B32, [F32; 2]) => {
        v_cvt_pk_norm_i16_f32.was("v_cvt_pknorm_i16_f32"),
        v_cvt_pk_norm_u16_f32.was("v_cvt_pknorm_u16_f32"),
        v_cvt_pk_i16_f32.since(Gfx1100), v_cvt_pk_u16_f32.since(Gfx1100),
    }
    binary(Vop3, B32, [F16; 2]).with(OP_SEL).since(Gfx900) => {
        v_pack_b32_f16,
        v_cvt_pk_norm_i16_f16.was("v_cvt_pknorm_i16_f16"),
        v_cvt_pk_norm_u16_f16.was("v_cvt_pknorm_u16_f16"),
    }
    binary(Vop3, F64, [F64; 2]).commutes() => { v_add_f64, v_mul_f64, v_min_f64, v_max_f64 }
    binary(Vop3, F64, [F64, B32]) => { v_ldexp_f64 }
    binary(Vop3, B64, [B32, B64]) => { v_lshlrev_b64, v_lshrrev_b64 }
    binary(Vop3, B64, [B32, I64]) => { v_ashrrev_i64 }

    ternary(Vop3, F32, [F32; 3]).commutes() => {
        v_mad_f32.until(Gfx900), v_mad_legacy_f32.until(Gfx900), v_fma_f32,
        v_fma_dx9_zero_f32.was("v_fma_legacy_f32").since(Gfx1030).with(NO_DPP),
        v_min3_f32, v_max3_f32, v_med3_f32, v_minmax_f32.since(Gfx1100), v_maxmin_f32.since(Gfx1100),
        v_div_fmas_f32.with(Flags::READS_VCC).with(NO_DPP),
    }
    ternary(Vop3, F32, [F32; 3]) => {
        v_cubeid_f32, v_cubesc_f32, v_cubetc_f32, v_cubema_f32, v_div_fixup_f32.with(NO_DPP),
    }
    ternary(Vop3, F64, [F64; 3]) => {
        v_fma_f64.commutes(), v_div_fmas_f64.with(Flags::READS_VCC), v_div_fixup_f64,
    }
    OpcodeInfo::new(Vop3, &[vgpr(F32), sgpr(Mask)], &[any(F32); 3]) => { v_div_scale_f32.with(NO_DPP) }
    OpcodeInfo::new(Vop3, &[vgpr(F64), sgpr(Mask)], &[any(F64); 3]) => { v_div_scale_f64 }
    ternary(Vop3, F16, [F16; 3]).with(OP_SEL) => {
        v_mad_f16.until(Gfx900).commutes(), v_fma_f16.commutes(), v_div_fixup_f16,
    }
    ternary(Vop3, F16, [F16; 3]).with(OP_SEL).since(Gfx900).commutes() => {
        v_min3_f16, v_max3_f16, v_med3_f16, v_minmax_f16.since(Gfx1100), v_maxmin_f16.since(Gfx1100),
    }
    ternary(Vop3, F16, [F16; 3]).only(Gfx900) => {
        v_mad_legacy_f16, v_fma_legacy_f16, v_div_fixup_legacy_f16,
    }
    ternary(Vop3, B16, [B16; 3]).with(OP_SEL).commutes() => { v_mad_u16, v_mad_i16 }
    ternary(Vop3, B16, [B16; 3]).only(Gfx900).commutes() => { v_mad_legacy_u16, v_mad_legacy_i16 }
    ternary(Vop3, B16, [B16; 3]).with(OP_SEL).since(Gfx900).commutes() => {
        v_min3_i16, v_min3_u16, v_max3_i16, v_max3_u16, v_med3_i16, v_med3_u16,
    }
    ternary(Vop3, B32, [B16, B16, B32]).with(OP_SEL).since(Gfx900).commutes() => {
        v_mad_u32_u16, v_mad_i32_i16,
    }
    ternary(Vop3, B32, [B32; 3]).commutes() => {
        v_mad_i32_i24, v_mad_u32_u24, v_lerp_u8, v_sad_u8, v_sad_hi_u8, v_sad_u16, v_sad_u32,
        v_min3_i32, v_min3_u32, v_max3_i32, v_max3_u32, v_med3_i32, v_med3_u32,
    }
    ternary(Vop3, B32, [B32; 3]) => { v_bfe_u32, v_bfe_i32, v_bfi_b32, v_perm_b32, v_msad_u8 }
    ternary(Vop3, B32, [B32, B32, B16]).with(OP_SEL) => { v_alignbit_b32, v_alignbyte_b32 }
    ternary(Vop3, B32, [B32; 3]).since(Gfx900) => {
        v_add3_u32.commutes(), v_lshl_add_u32, v_add_lshl_u32.commutes(), v_lshl_or_b32,
        v_and_or_b32.commutes(), v_or3_b32.commutes(), v_xad_u32.commutes(),
        v_xor3_b32.since(Gfx1030).commutes(),
    }
    ternary(Vop3, B32, [B32; 3]).since(Gfx1100).commutes() => {
        v_minmax_i32, v_minmax_u32, v_maxmin_i32, v_maxmin_u32,
    }
    ternary(Vop3, B32, [F32, B32, B32]) => { v_cvt_pk_u8_f32 }
    OpcodeInfo::new(Vop3, &[vgpr(B64), sgpr(Mask)], &[any(B32), any(B32), any(B64)]).commutes() => {
        v_mad_u64_u32,
    }
    OpcodeInfo::new(Vop3, &[vgpr(B64), sgpr(Mask)], &[any(B32), any(B32), any(I64)]).commutes() => {
        v_mad_i64_i32,
    }
    ternary(Vop3, F16, [F16x2, F16x2, F16]).with(OP_SEL).since(Gfx1100) => { v_dot2_f16_f16 }

    binary(Vop3p, F16x2, [F16x2; 2]).since(Gfx900).commutes() => {
        v_pk_add_f16, v_pk_mul_f16, v_pk_min_f16, v_pk_max_f16,
    }
    ternary(Vop3p, F16x2, [F16x2; 3]).since(Gfx900).commutes() => { v_pk_fma_f16 }
    binary(Vop3p, B16x2, [B16x2; 2]).since(Gfx900).commutes() => {
        v_pk_add_u16, v_pk_add_i16, v_pk_mul_lo_u16,
        v_pk_min_u16, v_pk_min_i16, v_pk_max_u16, v_pk_max_i16,
    }
    binary(Vop3p, B16x2, [B16x2; 2]).since(Gfx900) => {
        v_pk_sub_u16, v_pk_sub_i16, v_pk_lshlrev_b16, v_pk_lshrrev_b16, v_pk_ashrrev_i16,
    }
    ternary(Vop3p, B16x2, [B16x2; 3]).since(Gfx900).commutes() => { v_pk_mad_u16, v_pk_mad_i16 }
    ternary(Vop3p, F32, [Mixed; 3]) => { v_mad_mix_f32.only(Gfx900), v_fma_mix_f32.since(Gfx1030) }
    ternary(Vop3p, F16x2, [Mixed; 3]).with(Flags::READS_RESULT) => {
        v_mad_mixlo_f16.only(Gfx900), v_mad_mixhi_f16.only(Gfx900),
        v_fma_mixlo_f16.since(Gfx1030), v_fma_mixhi_f16.since(Gfx1030),
    }
    ternary(Vop3p, F32, [F16x2, F16x2, F32]).since(Gfx1030) => { v_dot2_f32_f16 }
    ternary(Vop3p, B32, [B16x2, B16x2, B32]).only(Gfx1030) => { v_dot2_i32_i16, v_dot2_u32_u16 }
    // In the `iu` forms, `neg_lo` says which sources are signed.
    ternary(Vop3p, B32, [B32; 3]).since(Gfx1030) => {
        v_dot4_u32_u8, v_dot4_i32_i8.only(Gfx1030), v_dot4_i32_iu8.since(Gfx1100),
        v_dot8_u32_u4, v_dot8_i32_i4.only(Gfx1030), v_dot8_i32_iu4.since(Gfx1100),
    }
}
