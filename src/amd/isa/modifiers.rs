//! What an instruction has besides its opcode and operands.

use std::fmt;

use super::{Encoding, Opcode, Target, Type};

/// Which encoding of its opcode a VALU instruction uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Form {
    /// The encoding in the opcode table: `_e32` for VOP1, VOP2 and VOPC.
    #[default]
    Plain,
    /// A VOP1, VOP2 or VOPC opcode in the VOP3 encoding: `_e64`.
    Vop3,
    Sdwa(Sdwa),
    Dpp(Dpp),
    /// A VOP1, VOP2 or VOPC opcode in the VOP3 encoding, with DPP.
    Vop3Dpp(Dpp),
    /// The half of a `v_dual_*` pair before the `::`. The next instruction is the other.
    DualFirst,
    DualSecond,
}

/// A byte or half of a register that SDWA reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte(u8),
    Word(u8),
    #[default]
    Dword,
}

/// What SDWA does with the bits of the result register that it does not select.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub result: Select,
    pub unused: Unused,
    pub sources: [Select; 2],
}

/// Which lane's first source each lane reads. A row has 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DppControl {
    QuadPermute([u8; 4]),
    RowShiftLeft(u8),
    RowShiftRight(u8),
    RowRotateRight(u8),
    WaveShiftLeft,
    WaveShiftRight,
    WaveRotateLeft,
    WaveRotateRight,
    RowMirror,
    RowHalfMirror,
    RowBroadcast15,
    RowBroadcast31,
    RowShare(u8),
    RowXor(u8),
    /// `dpp8`, which has no masks and no `bound_ctrl`.
    EightPermute([u8; 8]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    pub control: DppControl,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with nothing to read reads 0, instead of being left unwritten.
    pub bound_ctrl: bool,
    /// `fi`: inactive lanes can be read.
    pub fetch_inactive: bool,
}

impl Dpp {
    pub fn new(control: DppControl) -> Self {
        Self { control, row_mask: 15, bank_mask: 15, bound_ctrl: false, fetch_inactive: false }
    }
}

/// `omod`: a factor on a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OutputScale {
    #[default]
    One,
    Two,
    Four,
    Half,
}

bitflags::bitflags! {
    /// The modifiers that are one word, which is the flag's name in lower case, in printing order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Options: u32 {
        const IDXEN = 1 << 0;
        const OFFEN = 1 << 1;
        const UNORM = 1 << 2;
        const GLC = 1 << 3;
        const SLC = 1 << 4;
        const DLC = 1 << 5;
        /// The image is an array or a cube, before gfx1030.
        const DA = 1 << 6;
        const DONE = 1 << 7;
        const COMPR = 1 << 8;
        const VM = 1 << 9;
        const CLAMP = 1 << 10;
    }
}

/// `dim:` of an image instruction, from gfx1030 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dimension {
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Multisample,
    D2MultisampleArray,
}

impl Dimension {
    /// Each with its name after `SQ_RSRC_IMG_`, in the order of their encoding.
    pub const ALL: [(Self, &str); 8] = [
        (Self::D1, "1D"),
        (Self::D2, "2D"),
        (Self::D3, "3D"),
        (Self::Cube, "CUBE"),
        (Self::D1Array, "1D_ARRAY"),
        (Self::D2Array, "2D_ARRAY"),
        (Self::D2Multisample, "2D_MSAA"),
        (Self::D2MultisampleArray, "2D_MSAA_ARRAY"),
    ];

    /// The words that pick a texel: with its layer or face, and its sample.
    pub fn coordinates(self) -> u8 {
        match self {
            Self::D1 => 1,
            Self::D2 | Self::D1Array => 2,
            Self::D3 | Self::Cube | Self::D2Array | Self::D2Multisample => 3,
            Self::D2MultisampleArray => 4,
        }
    }

    /// What `da` says before gfx1030.
    pub fn has_layers(self) -> bool {
        matches!(self, Self::Cube | Self::D1Array | Self::D2Array | Self::D2MultisampleArray)
    }

    /// The axes along which a derivative is taken.
    pub fn axes(self) -> u8 {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }
}

/// Where `exp` sends its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ExportTarget {
    Color(u8),
    /// Depth, stencil and the sample mask.
    Depth,
    Null,
    Position(u8),
    Primitive,
    DualSource(u8),
    Parameter(u8),
}

impl ExportTarget {
    /// Where a fragment shader without outputs sends its empty export.
    pub fn nothing(target: Target) -> Self {
        if target >= Target::Gfx1100 { Self::Color(0) } else { Self::Null }
    }

    pub fn encode(self) -> u32 {
        u32::from(match self {
            Self::Color(index) => index,
            Self::Depth => 8,
            Self::Null => 9,
            Self::Position(index) => 12 + index,
            Self::Primitive => 20,
            Self::DualSource(index) => 21 + index,
            Self::Parameter(index) => 32 + index,
        })
    }

    pub fn decode(bits: u32) -> Option<Self> {
        Some(match u8::try_from(bits).ok()? {
            index @ 0..8 => Self::Color(index),
            8 => Self::Depth,
            9 => Self::Null,
            bits @ 12..17 => Self::Position(bits - 12),
            20 => Self::Primitive,
            bits @ 21..23 => Self::DualSource(bits - 21),
            bits @ 32..64 => Self::Parameter(bits - 32),
            _ => return None,
        })
    }
}

/// The modifiers of every encoding. Those that an encoding lacks stay at their default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    pub form: Form,
    pub options: Options,
    /// `offset:`, or `offset0:` of an LDS instruction with two addresses.
    pub offset: i32,
    pub offset1: u8,
    pub output_scale: OutputScale,
    /// Bit N reads the high half of source N, and [`Self::HIGH_RESULT`] writes the result's.
    /// In VOP3P: the halves that the low result reads. `v0.h` in the text is a bit here.
    pub op_sel: u8,
    /// VOP3P: the halves that the high result reads; 0b111 is the usual value.
    /// In `v_fma_mix*`: which sources are halves.
    pub op_sel_hi: u8,
    /// VOP3P. `v_fma_mix*` uses its operands' `neg` and `abs` instead.
    pub neg_lo: u8,
    pub neg_hi: u8,
    /// The components that an image instruction moves.
    pub dmask: u8,
    pub dimension: Option<Dimension>,
    pub export: Option<ExportTarget>,
    /// `wait_exp:` of `v_interp_*` and `wait_vdst:` of `lds_param_load`, on gfx1100.
    pub wait: u8,
}

impl Modifiers {
    pub const HIGH_RESULT: u8 = 8;

    /// What an instruction has when its text gives none: a packed one's high result reads the
    /// high halves.
    pub fn usual(opcode: Opcode) -> Self {
        let info = opcode.info();
        let is_packed = info.encoding(Target::Gfx1100) == Encoding::Vop3p
            && info.sources()[0].ty != Type::Mixed;
        Self { op_sel_hi: if is_packed { 0b111 } else { 0 }, ..Self::default() }
    }

    #[inline]
    pub fn are_default(&self) -> bool {
        let Self {
            form: Form::Plain,
            options,
            offset: 0,
            offset1: 0,
            output_scale: OutputScale::One,
            op_sel: 0,
            op_sel_hi: 0,
            neg_lo: 0,
            neg_hi: 0,
            dmask: 0,
            dimension: None,
            export: None,
            wait: 0,
        } = self
        else {
            return false;
        };
        options.is_empty()
    }

    pub fn has(&self, option: Options) -> bool {
        self.options.intersects(option)
    }

    pub fn dpp(&self) -> Option<Dpp> {
        match self.form {
            Form::Dpp(dpp) | Form::Vop3Dpp(dpp) => Some(dpp),
            _ => None,
        }
    }
}

impl fmt::Display for Select {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Byte(index) => write!(out, "BYTE_{index}"),
            Self::Word(index) => write!(out, "WORD_{index}"),
            Self::Dword => out.write_str("DWORD"),
        }
    }
}

impl fmt::Display for Unused {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Pad => "UNUSED_PAD",
            Self::SignExtend => "UNUSED_SEXT",
            Self::Preserve => "UNUSED_PRESERVE",
        })
    }
}

impl fmt::Display for ExportTarget {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Color(index) => write!(out, "mrt{index}"),
            Self::Depth => out.write_str("mrtz"),
            Self::Null => out.write_str("null"),
            Self::Position(index) => write!(out, "pos{index}"),
            Self::Primitive => out.write_str("prim"),
            Self::DualSource(index) => write!(out, "dual_src_blend{index}"),
            Self::Parameter(index) => write!(out, "param{index}"),
        }
    }
}

impl fmt::Display for DppControl {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::QuadPermute(lanes) => write_list(out, "quad_perm", lanes),
            Self::RowShiftLeft(by) => write!(out, "row_shl:{by}"),
            Self::RowShiftRight(by) => write!(out, "row_shr:{by}"),
            Self::RowRotateRight(by) => write!(out, "row_ror:{by}"),
            Self::WaveShiftLeft => out.write_str("wave_shl:1"),
            Self::WaveShiftRight => out.write_str("wave_shr:1"),
            Self::WaveRotateLeft => out.write_str("wave_rol:1"),
            Self::WaveRotateRight => out.write_str("wave_ror:1"),
            Self::RowMirror => out.write_str("row_mirror"),
            Self::RowHalfMirror => out.write_str("row_half_mirror"),
            Self::RowBroadcast15 => out.write_str("row_bcast:15"),
            Self::RowBroadcast31 => out.write_str("row_bcast:31"),
            Self::RowShare(lane) => write!(out, "row_share:{lane}"),
            Self::RowXor(mask) => write!(out, "row_xmask:{mask}"),
            Self::EightPermute(lanes) => write_list(out, "dpp8", lanes),
        }
    }
}

/// Writes `name:[a,b,c]`.
pub(super) fn write_list(
    out: &mut impl fmt::Write,
    name: &str,
    items: impl IntoIterator<Item = u8>,
) -> fmt::Result {
    write!(out, "{name}:")?;
    for (index, item) in items.into_iter().enumerate() {
        write!(out, "{}{item}", if index == 0 { '[' } else { ',' })?;
    }
    out.write_str("]")
}
