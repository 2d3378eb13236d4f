//! Images, interpolation and exports.

use super::info::AtomicOp::{self, *};
use super::info::Encoding::{Export, Image, LdsParameter, Vinterp, Vintrp};
use super::info::Operation::{Atomic, ImageLoad, ImageStore};
use super::info::Type::*;
use super::info::{ATTRIBUTE, Flags, IMMEDIATE, OpcodeInfo, sgpr, vgpr, vgpr_or_off};
use crate::amd::isa::Target::*;

const READ: OpcodeInfo = OpcodeInfo::new(Image, &[vgpr(Variable)], &[vgpr(Variable), sgpr(B256)]);
/// Data, address and descriptor. With `glc`, an atomic returns into its data.
const WRITE: OpcodeInfo =
    OpcodeInfo::new(Image, &[], &[vgpr(Variable), vgpr(Variable), sgpr(B256)]);
const SAMPLE: OpcodeInfo =
    OpcodeInfo::new(Image, &[vgpr(Variable)], &[vgpr(Variable), sgpr(B256), sgpr(B128)]);

const fn atomic(op: AtomicOp) -> OpcodeInfo {
    WRITE.does(Atomic { op, bytes: 4 })
}

opcodes! {
    from super::memory::SECTION.end;
    READ => {
        image_load.does(ImageLoad { has_level: false }),
        image_load_mip.does(ImageLoad { has_level: true }),
        image_get_resinfo.with(Flags::LOAD),
    }
    WRITE => {
        image_store.does(ImageStore { has_level: false }),
        image_store_mip.does(ImageStore { has_level: true }),
    }
    atomic(Swap) => { image_atomic_swap }
    atomic(CompareSwap) => { image_atomic_cmpswap }
    atomic(Add) => { image_atomic_add }
    atomic(Subtract) => { image_atomic_sub }
    atomic(SignedMin) => { image_atomic_smin }
    atomic(UnsignedMin) => { image_atomic_umin }
    atomic(SignedMax) => { image_atomic_smax }
    atomic(UnsignedMax) => { image_atomic_umax }
    atomic(And) => { image_atomic_and }
    atomic(Or) => { image_atomic_or }
    atomic(Xor) => { image_atomic_xor }
    atomic(WrappingIncrement) => { image_atomic_inc }
    atomic(WrappingDecrement) => { image_atomic_dec }
    atomic(FloatMin).only(Gfx1030) => { image_atomic_fmin }
    atomic(FloatMax).only(Gfx1030) => { image_atomic_fmax }
    SAMPLE.with(Flags::LOAD).with(Flags::CONVERGENT) => { image_get_lod }
    SAMPLE.samples() => {
        image_sample, image_sample_cl, image_sample_d, image_sample_d_cl, image_sample_l,
        image_sample_b, image_sample_b_cl, image_sample_lz, image_sample_c, image_sample_c_cl,
        image_sample_c_d, image_sample_c_d_cl, image_sample_c_l, image_sample_c_b,
        image_sample_c_b_cl, image_sample_c_lz, image_sample_o, image_sample_cl_o,
        image_sample_d_o, image_sample_d_cl_o, image_sample_l_o, image_sample_b_o,
        image_sample_b_cl_o, image_sample_lz_o, image_sample_c_o, image_sample_c_cl_o,
        image_sample_c_d_o, image_sample_c_d_cl_o, image_sample_c_l_o, image_sample_c_b_o,
        image_sample_c_b_cl_o, image_sample_c_lz_o,
        image_gather4, image_gather4_cl, image_gather4_l, image_gather4_b, image_gather4_b_cl,
        image_gather4_lz, image_gather4_c, image_gather4_c_cl, image_gather4_c_l,
        image_gather4_c_b, image_gather4_c_b_cl, image_gather4_c_lz, image_gather4_o,
        image_gather4_cl_o.until(Gfx1030), image_gather4_l_o.until(Gfx1030),
        image_gather4_b_o.until(Gfx1030), image_gather4_b_cl_o.until(Gfx1030), image_gather4_lz_o,
        image_gather4_c_o.until(Gfx1030), image_gather4_c_cl_o.until(Gfx1030),
        image_gather4_c_l_o.until(Gfx1030), image_gather4_c_b_o.until(Gfx1030),
        image_gather4_c_b_cl_o.until(Gfx1030), image_gather4_c_lz_o,
    }

    OpcodeInfo::new(Vintrp, &[vgpr(F32)], &[vgpr(F32), ATTRIBUTE]).with(Flags::READS_M0).until(Gfx1030) => {
        v_interp_p1_f32, v_interp_p2_f32.with(Flags::READS_RESULT),
    }
    // The immediate is 0 for `p10`, 1 for `p20` and 2 for `p0`.
    OpcodeInfo::new(Vintrp, &[vgpr(F32)], &[IMMEDIATE, ATTRIBUTE]).with(Flags::READS_M0).until(Gfx1030) => {
        v_interp_mov_f32,
    }
    OpcodeInfo::new(LdsParameter, &[vgpr(B32)], &[ATTRIBUTE]).with(Flags::READS_M0).since(Gfx1100) => {
        lds_param_load,
    }
    OpcodeInfo::new(Vinterp, &[vgpr(F32)], &[vgpr(F32); 3]).since(Gfx1100) => {
        v_interp_p10_f32, v_interp_p2_f32_inreg.was_until(Gfx1100, "v_interp_p2_f32"),
    }
    OpcodeInfo::new(Export, &[], &[vgpr_or_off(B32); 4]) => { exp }
}
