//! Scalar ALU, program control and scalar memory.

use super::info::Encoding::{Smem, Sop1, Sop2, Sopc, Sopk, Sopp};
use super::info::Type::*;
use super::info::{
    Flags, IMMEDIATE, LABEL, OpcodeInfo, Operation, Transfer, Type, literal, scalar, sgpr,
};
use super::memory::data_type;
use crate::amd::isa::Target::*;

const SCC: Flags = Flags::WRITES_SCC;
const EXEC: Flags = Flags::READS_EXEC.union(Flags::WRITES_EXEC).union(SCC);

const fn unary(result: Type, source: Type) -> OpcodeInfo {
    OpcodeInfo::new(Sop1, &[sgpr(result)], &[scalar(source)])
}

const fn binary(result: Type, left: Type, right: Type) -> OpcodeInfo {
    OpcodeInfo::new(Sop2, &[sgpr(result)], &[scalar(left), scalar(right)])
}

const fn test(left: Type, right: Type) -> OpcodeInfo {
    OpcodeInfo::new(Sopc, &[], &[scalar(left), scalar(right)]).with(SCC)
}

const fn compare_immediate(ty: Type) -> OpcodeInfo {
    OpcodeInfo::new(Sopk, &[], &[sgpr(ty), IMMEDIATE]).with(SCC).compares()
}

/// The second source is an SGPR or a byte offset. Beside an SGPR, `offset:` may add another.
const fn load(base: Type, bytes: u8) -> OpcodeInfo {
    OpcodeInfo::new(Smem, &[sgpr(data_type(bytes))], &[sgpr(base), scalar(B32)])
        .does(Operation::Load(Transfer::of(bytes)))
}

opcodes! {
    from 0;
    binary(B32, B32, B32).with(SCC).commutes() => {
        s_add_u32, s_add_i32, s_addc_u32.with(Flags::READS_SCC),
        s_min_i32, s_min_u32, s_max_i32, s_max_u32, s_absdiff_i32,
        s_and_b32, s_or_b32, s_xor_b32, s_nand_b32, s_nor_b32, s_xnor_b32,
    }
    binary(B32, B32, B32).with(SCC) => {
        s_sub_u32, s_sub_i32, s_subb_u32.with(Flags::READS_SCC),
        s_and_not1_b32.was("s_andn2_b32"), s_or_not1_b32.was("s_orn2_b32"),
        s_lshl_b32, s_lshr_b32, s_ashr_i32, s_bfe_u32, s_bfe_i32,
    }
    binary(B32, B32, B32).with(SCC).since(Gfx900) => {
        s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32,
    }
    binary(B32, B32, B32) => {
        s_cselect_b32.with(Flags::READS_SCC), s_bfm_b32, s_mul_i32.commutes(),
    }
    binary(B32, B32, B32).since(Gfx900) => {
        s_mul_hi_u32.commutes(), s_mul_hi_i32.commutes(),
        s_pack_ll_b32_b16, s_pack_lh_b32_b16, s_pack_hh_b32_b16, s_pack_hl_b32_b16.since(Gfx1100),
    }
    binary(B64, B64, B64).with(SCC).commutes() => {
        s_and_b64, s_or_b64, s_xor_b64, s_nand_b64, s_nor_b64, s_xnor_b64,
    }
    binary(B64, B64, B64).with(SCC) => {
        s_and_not1_b64.was("s_andn2_b64"), s_or_not1_b64.was("s_orn2_b64"),
    }
    binary(B64, B64, B64).with(Flags::READS_SCC) => { s_cselect_b64 }
    binary(B64, B64, B32).with(SCC) => { s_lshl_b64, s_lshr_b64, s_bfe_u64 }
    binary(B64, I64, B32).with(SCC) => { s_ashr_i64, s_bfe_i64 }
    binary(B64, B32, B32) => { s_bfm_b64 }

    unary(B32, B32) => {
        s_mov_b32, s_cmov_b32.with(Flags::READS_SCC).with(Flags::READS_RESULT), s_brev_b32,
        s_ff0_i32_b32.until(Gfx1030), s_ctz_i32_b32.was("s_ff1_i32_b32"),
        s_clz_i32_u32.was("s_flbit_i32_b32"), s_cls_i32.was("s_flbit_i32"),
        s_sext_i32_i8, s_sext_i32_i16,
        s_bitset0_b32.with(Flags::READS_RESULT), s_bitset1_b32.with(Flags::READS_RESULT),
        s_movreld_b32.with(Flags::READS_M0),
    }
    unary(B32, B32).with(SCC) => {
        s_not_b32, s_wqm_b32, s_quadmask_b32, s_bcnt0_i32_b32, s_bcnt1_i32_b32, s_abs_i32,
    }
    unary(B64, B64) => {
        s_mov_b64, s_cmov_b64.with(Flags::READS_SCC).with(Flags::READS_RESULT), s_brev_b64,
        s_movreld_b64.with(Flags::READS_M0),
    }
    unary(B64, B64).with(SCC) => { s_not_b64, s_wqm_b64, s_quadmask_b64 }
    unary(B32, B64) => {
        s_bcnt0_i32_b64.with(SCC), s_bcnt1_i32_b64.with(SCC),
        s_ff0_i32_b64.until(Gfx1030), s_ctz_i32_b64.was("s_ff1_i32_b64"),
        s_clz_i32_u64.was("s_flbit_i32_b64"),
    }
    unary(B32, I64) => { s_cls_i32_i64.was("s_flbit_i32_i64") }
    unary(B64, B32) => {
        s_bitset0_b64.with(Flags::READS_RESULT), s_bitset1_b64.with(Flags::READS_RESULT),
        s_bitreplicate_b64_b32.since(Gfx900),
    }
    unary(B64, B64).with(EXEC) => {
        s_and_saveexec_b64, s_or_saveexec_b64, s_xor_saveexec_b64,
        s_nand_saveexec_b64, s_nor_saveexec_b64, s_xnor_saveexec_b64,
        s_and_not1_saveexec_b64.was("s_andn2_saveexec_b64"),
        s_or_not1_saveexec_b64.was("s_orn2_saveexec_b64"),
    }
    unary(B64, B64).with(EXEC).since(Gfx900) => {
        s_and_not0_saveexec_b64.was("s_andn1_saveexec_b64"),
        s_or_not0_saveexec_b64.was("s_orn1_saveexec_b64"),
        s_and_not0_wrexec_b64.was("s_andn1_wrexec_b64"),
        s_and_not1_wrexec_b64.was("s_andn2_wrexec_b64"),
    }
    unary(B32, B32).with(EXEC).since(Gfx1030) => {
        s_and_saveexec_b32, s_or_saveexec_b32, s_xor_saveexec_b32,
        s_nand_saveexec_b32, s_nor_saveexec_b32, s_xnor_saveexec_b32,
        s_and_not1_saveexec_b32.was("s_andn2_saveexec_b32"),
        s_or_not1_saveexec_b32.was("s_orn2_saveexec_b32"),
        s_and_not0_saveexec_b32.was("s_andn1_saveexec_b32"),
        s_or_not0_saveexec_b32.was("s_orn1_saveexec_b32"),
        s_and_not0_wrexec_b32.was("s_andn1_wrexec_b32"),
        s_and_not1_wrexec_b32.was("s_andn2_wrexec_b32"),
    }
    OpcodeInfo::new(Sop1, &[sgpr(B32)], &[sgpr(B32)]).with(Flags::READS_M0) => { s_movrels_b32 }
    OpcodeInfo::new(Sop1, &[sgpr(B64)], &[sgpr(B64)]).with(Flags::READS_M0) => { s_movrels_b64 }
    OpcodeInfo::new(Sop1, &[sgpr(B64)], &[]) => { s_getpc_b64 }

    test(I32, I32).compares() => {
        s_cmp_eq_i32, s_cmp_lg_i32, s_cmp_gt_i32, s_cmp_ge_i32, s_cmp_lt_i32, s_cmp_le_i32,
    }
    test(B32, B32).compares() => {
        s_cmp_eq_u32, s_cmp_lg_u32, s_cmp_gt_u32, s_cmp_ge_u32, s_cmp_lt_u32, s_cmp_le_u32,
    }
    test(B64, B64).compares() => { s_cmp_eq_u64, s_cmp_lg_u64 }
    test(B32, B32) => { s_bitcmp0_b32, s_bitcmp1_b32 }
    test(B64, B32) => { s_bitcmp0_b64, s_bitcmp1_b64 }

    OpcodeInfo::new(Sopk, &[sgpr(B32)], &[IMMEDIATE]) => {
        s_movk_i32, s_cmovk_i32.with(Flags::READS_SCC).with(Flags::READS_RESULT),
        s_addk_i32.with(SCC).with(Flags::READS_RESULT), s_mulk_i32.with(Flags::READS_RESULT),
        s_getreg_b32,
    }
    compare_immediate(I32) => {
        s_cmpk_eq_i32, s_cmpk_lg_i32, s_cmpk_gt_i32, s_cmpk_ge_i32, s_cmpk_lt_i32, s_cmpk_le_i32,
    }
    compare_immediate(B32) => {
        s_cmpk_eq_u32, s_cmpk_lg_u32, s_cmpk_gt_u32, s_cmpk_ge_u32, s_cmpk_lt_u32, s_cmpk_le_u32,
    }
    OpcodeInfo::new(Sopk, &[], &[IMMEDIATE, sgpr(B32)]) => { s_setreg_b32 }
    OpcodeInfo::new(Sopk, &[], &[IMMEDIATE, literal(B32)]) => { s_setreg_imm32_b32 }
    // The register is `null`.
    OpcodeInfo::new(Sopk, &[], &[sgpr(B32), IMMEDIATE]).with(Flags::BOOKKEEPING).since(Gfx1030) => {
        s_waitcnt_vscnt, s_waitcnt_vmcnt, s_waitcnt_expcnt, s_waitcnt_lgkmcnt,
    }

    OpcodeInfo::new(Sopp, &[], &[]) => {
        s_endpgm.with(Flags::NO_FALLTHROUGH), s_barrier, s_wakeup, s_icache_inv,
        s_code_end.with(Flags::NO_FALLTHROUGH).since(Gfx1030),
    }
    OpcodeInfo::new(Sopp, &[], &[LABEL]) => {
        s_branch.with(Flags::NO_FALLTHROUGH),
        s_cbranch_scc0.with(Flags::READS_SCC), s_cbranch_scc1.with(Flags::READS_SCC),
        s_cbranch_vccz.with(Flags::READS_VCC), s_cbranch_vccnz.with(Flags::READS_VCC),
        s_cbranch_execz.with(Flags::READS_EXEC), s_cbranch_execnz.with(Flags::READS_EXEC),
    }
    OpcodeInfo::new(Sopp, &[], &[IMMEDIATE]).with(Flags::BOOKKEEPING) => {
        s_nop, s_waitcnt, s_waitcnt_depctr.since(Gfx1030), s_clause.since(Gfx1030),
        s_delay_alu.since(Gfx1100),
    }
    OpcodeInfo::new(Sopp, &[], &[IMMEDIATE]) => {
        s_sleep, s_setprio, s_trap, s_sendmsg.with(Flags::READS_M0),
        s_round_mode.since(Gfx1030), s_denorm_mode.since(Gfx1030),
        s_set_inst_prefetch_distance.was("s_inst_prefetch").since(Gfx1030),
    }

    load(B64, 4) => { s_load_b32.was("s_load_dword") }
    load(B64, 8) => { s_load_b64.was("s_load_dwordx2") }
    load(B64, 16) => { s_load_b128.was("s_load_dwordx4") }
    load(B64, 32) => { s_load_b256.was("s_load_dwordx8") }
    load(B64, 64) => { s_load_b512.was("s_load_dwordx16") }
    load(B128, 4) => { s_buffer_load_b32.was("s_buffer_load_dword") }
    load(B128, 8) => { s_buffer_load_b64.was("s_buffer_load_dwordx2") }
    load(B128, 16) => { s_buffer_load_b128.was("s_buffer_load_dwordx4") }
    load(B128, 32) => { s_buffer_load_b256.was("s_buffer_load_dwordx8") }
    load(B128, 64) => { s_buffer_load_b512.was("s_buffer_load_dwordx16") }
    OpcodeInfo::new(Smem, &[], &[]) => {
        s_dcache_inv, s_dcache_wb.until(Gfx900), s_gl1_inv.since(Gfx1030),
    }
    OpcodeInfo::new(Smem, &[sgpr(B64)], &[]).until(Gfx1030) => { s_memtime, s_memrealtime }
}
