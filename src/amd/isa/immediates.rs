//! The 16-bit immediates that hold several fields.

use super::Target;

/// How many operations of each kind `s_waitcnt` lets stay outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl WaitCounts {
    /// Counts above the target's largest wait for nothing.
    pub fn encode(self, target: Target) -> u32 {
        let max = target.info().max_counts;
        let [vm, exp, lgkm] =
            [self.vm.min(max.vm), self.exp.min(max.exp), self.lgkm.min(max.lgkm)].map(u32::from);
        match target {
            Target::Gfx1100 => vm << 10 | lgkm << 4 | exp,
            _ => vm >> 4 << 14 | lgkm << 8 | exp << 4 | vm & 15,
        }
    }

    pub fn decode(bits: u32, target: Target) -> Self {
        let max = target.info().max_counts;
        let [vm, exp, lgkm] = match target {
            Target::Gfx1100 => [bits >> 10, bits, bits >> 4],
            _ => [bits >> 14 << 4 | bits & 15, bits >> 4, bits >> 8],
        };
        Self { vm: vm as u8 & max.vm, exp: exp as u8 & max.exp, lgkm: lgkm as u8 & max.lgkm }
    }
}

bitflags::bitflags! {
    /// Fields of `s_waitcnt_depctr`. It waits for those whose bits it clears.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Dependencies: u32 {
        /// SALU writes of SGPRs.
        const SA_SDST = 0x0001;
        /// VALU writes of `vcc`.
        const VA_VCC = 0x0002;
        /// Memory instructions that have not read their registers yet.
        const VM_VSRC = 0x001c;
        const HOLD_CNT = 0x0080;
        /// VALU reads of SGPRs.
        const VA_SSRC = 0x0100;
        /// VALU writes of SGPRs.
        const VA_SDST = 0x0e00;
        /// VALU writes of VGPRs.
        const VA_VDST = 0xf000;
    }
}

impl Dependencies {
    /// The immediate that waits for exactly these.
    pub fn encode(self) -> u32 {
        0xffff & !self.bits()
    }

    /// The fields that `immediate` waits for completely.
    pub fn decode(immediate: u32) -> Self {
        Self::all().iter().filter(|field| immediate & field.bits() == 0).collect()
    }
}

/// What `s_sendmsg` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    /// A legacy geometry shader ends a vertex, a primitive or both.
    Geometry {
        emit: bool,
        cut: bool,
        stream: u8,
    },
    GeometryDone,
    /// NGG reserves the vertices (bits 0–10 of `m0`) and primitives (bits 12–22) it will export.
    Allocate,
    DeallocateVgprs,
}

impl Message {
    pub fn encode(self) -> u32 {
        match self {
            Self::Geometry { emit, cut, stream } => {
                2 | u32::from(cut) << 4 | u32::from(emit) << 5 | u32::from(stream) << 8
            }
            Self::GeometryDone | Self::DeallocateVgprs => 3,
            Self::Allocate => 9,
        }
    }

    pub fn decode(bits: u32, target: Target) -> Option<Self> {
        let (cut, emit, stream) = (bits & 16 != 0, bits & 32 != 0, (bits >> 8 & 3) as u8);
        match (bits & 15, target.info().has_legacy_geometry) {
            (2, true) => Some(Self::Geometry { emit, cut, stream }),
            (3, true) => Some(Self::GeometryDone),
            (3, false) => Some(Self::DeallocateVgprs),
            (9, _) => Some(Self::Allocate),
            _ => None,
        }
    }
}

/// The bits of a hardware register that `s_getreg_b32` and `s_setreg_b32` address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HardwareRegister {
    pub id: u32,
    pub offset: u32,
    pub size: u32,
}

impl HardwareRegister {
    /// Rounding in bits 0–3 and denormals in bits 4–7, each first for 32 bits and then the rest.
    pub const MODE: u32 = 1;
    pub const FLAT_SCRATCH_LO: u32 = 20;
    pub const FLAT_SCRATCH_HI: u32 = 21;
    pub const SHADER_CYCLES: u32 = 29;

    pub(super) const NAMES: [(&str, u32); 9] = [
        ("HW_REG_MODE", Self::MODE),
        ("HW_REG_STATUS", 2),
        ("HW_REG_TRAPSTS", 3),
        ("HW_REG_HW_ID", 4),
        ("HW_REG_SH_MEM_BASES", 15),
        ("HW_REG_FLAT_SCR_LO", Self::FLAT_SCRATCH_LO),
        ("HW_REG_FLAT_SCR_HI", Self::FLAT_SCRATCH_HI),
        ("HW_REG_HW_ID1", 23),
        ("HW_REG_SHADER_CYCLES", Self::SHADER_CYCLES),
    ];

    pub fn whole(id: u32) -> Self {
        Self { id, offset: 0, size: 32 }
    }

    pub fn encode(self) -> u32 {
        self.id & 63 | (self.offset & 31) << 6 | (self.size.wrapping_sub(1) & 31) << 11
    }

    pub fn decode(bits: u32) -> Self {
        Self { id: bits & 63, offset: bits >> 6 & 31, size: (bits >> 11 & 31) + 1 }
    }
}

/// The operations of a geometry message, by their encoding.
pub(super) const GEOMETRY_OPERATIONS: [&str; 4] =
    ["GS_OP_NOP", "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"];

/// What `s_delay_alu` can wait for, by its encoding in bits 0–3 and 7–10.
pub(super) const DELAYS: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];

/// How far on the second delay applies, by its encoding in bits 4–6.
pub(super) const DELAY_SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
