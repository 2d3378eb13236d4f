//! The supported GPUs, and how they differ.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::WaitCounts;
use crate::diag::one_of;

/// A GPU, ordered by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Gfx803,
    Gfx900,
    Gfx1030,
    Gfx1100,
}

/// The number of lanes in a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WaveSize {
    Wave32,
    Wave64,
}

/// A target in one wave size: all that is needed to read, write or check an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    pub target: Target,
    pub wave_size: WaveSize,
}

/// What sets one target apart. Which opcodes it has is in the opcode table.
#[derive(Clone, Debug)]
pub struct TargetInfo {
    pub name: &'static str,
    pub has_wave32: bool,
    /// Addressable SGPRs, without `vcc`.
    pub sgprs: u16,
    /// SGPRs of one SIMD, where they limit occupancy. They are allocated in sixteens.
    pub sgprs_per_simd: Option<u32>,
    /// VGPRs of one SIMD in wave64; wave32 has twice as many.
    pub vgprs_per_simd: u32,
    /// VGPRs are allocated in multiples of this in wave64, and of twice this in wave32.
    pub vgpr_granule: u32,
    pub max_waves_per_simd: u32,
    pub simds_per_compute_unit: u32,
    /// The LDS of one compute unit, which one workgroup may take whole.
    pub lds_bytes: u32,
    pub lds_granule: u32,
    /// The high half of the address in a 32-bit pointer argument.
    pub address_high: u32,

    /// How many different SGPRs and literals one VALU instruction may read.
    pub constant_bus_limit: usize,
    /// VOP3 and VOP3P instructions may have a literal.
    pub has_vop3_literal: bool,
    pub has_sdwa: bool,
    /// SDWA may read SGPRs and inline constants, and compare into any SGPR.
    pub has_scalar_sdwa: bool,
    /// Opcodes with [`super::Flags::OP_SEL`] can address the high halves of registers.
    pub has_op_sel: bool,
    /// Every 16-bit result keeps the other half of its register, instead of clearing it.
    pub keeps_other_half: bool,
    /// 16-bit VGPR operands are written `v0.l` and `v0.h`.
    pub has_true16: bool,
    /// DPP has `wave_sh*`, `wave_ro*` and `row_bcast`; later targets `row_share`, `row_xmask`, `dpp8`.
    pub has_wave_dpp: bool,
    pub has_vop3_dpp: bool,
    /// Two VALU instructions can be issued as one, in wave32.
    pub has_dual_issue: bool,
    pub has_null_register: bool,
    /// `v_cmpx_*` also writes its mask to an SGPR.
    pub cmpx_has_result: bool,

    /// LDS addresses must be below `m0`.
    pub lds_limit_in_m0: bool,
    /// LDS accesses must be aligned to their size.
    pub lds_needs_alignment: bool,
    /// `ds_bpermute_b32` and `ds_permute_b32` work within groups of this many lanes.
    pub permute_lanes: u32,
    pub scalar_load_offsets: RangeInclusive<i32>,
    /// A scalar load can add both an SGPR and an immediate offset.
    pub has_scalar_load_sum: bool,
    /// For `global_*` and `scratch_*`.
    pub global_offsets: RangeInclusive<i32>,
    pub flat_offsets: RangeInclusive<i32>,
    /// The largest count that `s_waitcnt` can name, which waits for nothing.
    pub max_counts: WaitCounts,
    /// Stores count in `vscnt` instead of `vmcnt`.
    pub has_store_counter: bool,
    pub has_dlc: bool,
    /// The last word of a raw buffer descriptor.
    pub raw_descriptor_format: u32,
    /// The last word of the swizzled descriptor through which scratch is reached without `scratch_*`.
    pub scratch_descriptor_format: Option<u32>,

    /// How many separate VGPRs an image address may name.
    pub max_scattered_addresses: usize,
    /// LS runs as the first half of HS, and ES as the first half of GS.
    pub merges_stages: bool,
    pub has_ngg: bool,
    /// The VS and GS hardware stages exist.
    pub has_legacy_geometry: bool,
    /// Parameters reach the fragment shader through memory instead of exports.
    pub has_attribute_ring: bool,
}

const GFX803: TargetInfo = TargetInfo {
    name: "gfx803",
    has_wave32: false,
    sgprs: 102,
    sgprs_per_simd: Some(800),
    vgprs_per_simd: 256,
    vgpr_granule: 4,
    max_waves_per_simd: 8,
    simds_per_compute_unit: 4,
    lds_bytes: 65536,
    lds_granule: 512,
    address_high: 0,
    constant_bus_limit: 1,
    has_vop3_literal: false,
    has_sdwa: true,
    has_scalar_sdwa: false,
    has_op_sel: false,
    keeps_other_half: false,
    has_true16: false,
    has_wave_dpp: true,
    has_vop3_dpp: false,
    has_dual_issue: false,
    has_null_register: false,
    cmpx_has_result: true,
    lds_limit_in_m0: true,
    lds_needs_alignment: true,
    permute_lanes: 64,
    scalar_load_offsets: 0..=0xfffff,
    has_scalar_load_sum: false,
    global_offsets: 0..=0,
    flat_offsets: 0..=0,
    max_counts: WaitCounts { vm: 15, exp: 7, lgkm: 15 },
    has_store_counter: false,
    has_dlc: false,
    raw_descriptor_format: 0x0002_7fac,
    scratch_descriptor_format: Some(0x00e8_0000),
    max_scattered_addresses: 0,
    merges_stages: false,
    has_ngg: false,
    has_legacy_geometry: true,
    has_attribute_ring: false,
};

const GFX900: TargetInfo = TargetInfo {
    name: "gfx900",
    max_waves_per_simd: 10,
    address_high: 0xffff_8000,
    has_scalar_sdwa: true,
    has_op_sel: true,
    lds_limit_in_m0: false,
    lds_needs_alignment: false,
    has_scalar_load_sum: true,
    global_offsets: -4096..=4095,
    flat_offsets: 0..=4095,
    max_counts: WaitCounts { vm: 63, exp: 7, lgkm: 15 },
    scratch_descriptor_format: None,
    merges_stages: true,
    ..GFX803
};

const GFX1030: TargetInfo = TargetInfo {
    name: "gfx1030",
    has_wave32: true,
    sgprs: 106,
    sgprs_per_simd: None,
    vgprs_per_simd: 512,
    vgpr_granule: 8,
    max_waves_per_simd: 16,
    simds_per_compute_unit: 2,
    lds_granule: 1024,
    constant_bus_limit: 2,
    has_vop3_literal: true,
    keeps_other_half: true,
    has_wave_dpp: false,
    has_null_register: true,
    cmpx_has_result: false,
    permute_lanes: 32,
    global_offsets: -2048..=2047,
    flat_offsets: 0..=2047,
    max_counts: WaitCounts { vm: 63, exp: 7, lgkm: 63 },
    has_store_counter: true,
    has_dlc: true,
    raw_descriptor_format: 0x3101_6fac,
    max_scattered_addresses: 13,
    has_ngg: true,
    ..GFX900
};

const GFX1100: TargetInfo = TargetInfo {
    name: "gfx1100",
    vgprs_per_simd: 768,
    vgpr_granule: 12,
    has_sdwa: false,
    has_scalar_sdwa: false,
    has_true16: true,
    has_vop3_dpp: true,
    has_dual_issue: true,
    global_offsets: -4096..=4095,
    flat_offsets: 0..=4095,
    raw_descriptor_format: 0x3001_6fac,
    max_scattered_addresses: 5,
    has_legacy_geometry: false,
    has_attribute_ring: true,
    ..GFX1030
};

impl Target {
    pub const ALL: [Self; 4] = [Self::Gfx803, Self::Gfx900, Self::Gfx1030, Self::Gfx1100];

    pub fn info(self) -> &'static TargetInfo {
        static INFO: [TargetInfo; 4] = [GFX803, GFX900, GFX1030, GFX1100];
        &INFO[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }
}

impl WaveSize {
    pub fn lanes(self) -> u32 {
        32 * u32::from(self.mask_words())
    }

    /// The number of SGPRs in a lane mask.
    pub fn mask_words(self) -> u8 {
        match self {
            Self::Wave32 => 1,
            Self::Wave64 => 2,
        }
    }
}

impl Machine {
    /// Every target in every wave size that it has.
    pub fn all() -> impl Iterator<Item = Self> {
        let sizes = [WaveSize::Wave32, WaveSize::Wave64];
        Target::ALL.into_iter().flat_map(move |t| sizes.map(|size| Self::new(t, size))).flatten()
    }

    pub fn new(target: Target, wave_size: WaveSize) -> Result<Self, String> {
        if wave_size == WaveSize::Wave32 && !target.info().has_wave32 {
            return Err(format!("{target} has only wave64; wave32 needs gfx1030 or later"));
        }
        Ok(Self { target, wave_size })
    }

    pub fn info(self) -> &'static TargetInfo {
        self.target.info()
    }

    pub fn lanes(self) -> u32 {
        self.wave_size.lanes()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl fmt::Display for WaveSize {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.lanes().fmt(out)
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|target| target.name() == name);
        found.ok_or_else(|| format!("the target must be {}", one_of(Self::ALL)))
    }
}

impl FromStr for WaveSize {
    type Err = String;

    fn from_str(lanes: &str) -> Result<Self, String> {
        match lanes {
            "32" => Ok(Self::Wave32),
            "64" => Ok(Self::Wave64),
            _ => Err("the wave size must be 32 or 64".into()),
        }
    }
}
