//! How many waves a SIMD holds at once, given what each needs.

use super::isa::Header;

const VGPRS: u32 = 256;

/// The VGPRs of one SIMD, and the multiple in which a wave gets them.
fn vgpr_file(header: &Header) -> (u32, u32) {
    let (info, scale) = (header.machine.info(), 64 / header.machine.lanes());
    (info.vgprs_per_simd * scale, info.vgpr_granule * scale)
}

/// The VGPRs that a wave is given when it names this many.
pub fn allocated_vgprs(header: &Header, named: u32) -> u32 {
    named.max(1).next_multiple_of(vgpr_file(header).1).min(VGPRS)
}

fn waves_with_vgprs(header: &Header, vgprs: u32) -> u32 {
    (vgpr_file(header).0 / allocated_vgprs(header, vgprs))
        .min(header.machine.info().max_waves_per_simd)
}

fn vgprs_for_waves(header: &Header, waves: u32) -> u32 {
    let (total, granule) = vgpr_file(header);
    (total / waves.max(1) / granule * granule).min(VGPRS)
}

/// The most VGPRs with which a whole workgroup still fits in one compute unit.
pub fn max_vgprs(header: &Header) -> u32 {
    vgprs_for_waves(header, header.waves().div_ceil(header.machine.info().simds_per_compute_unit))
}

pub fn vgprs_with_same_occupancy(header: &Header, vgprs: u32) -> u32 {
    vgprs_for_waves(header, waves_with_vgprs(header, vgprs)).min(max_vgprs(header))
}

/// Waves for each SIMD, as registers and LDS allow.
pub fn waves_per_simd(header: &Header, sgprs: u32, vgprs: u32) -> u32 {
    // `vcc`, `flat_scratch` and `xnack_mask` come out of the same file.
    const SPECIAL_SGPRS: u32 = 6;
    let info = header.machine.info();
    let by_sgprs = info
        .sgprs_per_simd
        .map_or(u32::MAX, |total| total / (sgprs + SPECIAL_SGPRS).next_multiple_of(16));
    let waves = waves_with_vgprs(header, vgprs).min(by_sgprs);
    let by_lds = info.lds_bytes.checked_div(header.lds_bytes.next_multiple_of(info.lds_granule));
    let groups =
        (waves * info.simds_per_compute_unit / header.waves()).min(by_lds.unwrap_or(u32::MAX));
    (groups * header.waves()).div_ceil(info.simds_per_compute_unit)
}
