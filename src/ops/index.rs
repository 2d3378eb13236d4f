//! The constant operands of intrinsics. Each has one type, which parses and prints itself.

use std::marker::PhantomData;

use super::index_types::{BadValue, IndexContext, IndexType};
use super::named::named_enum;
use super::{
    Access, AluFlags, AluOp, AluType, AtomicOp, Dim, InterpMode, IoSemantics, Modes, Scope,
    Semantics,
};
use crate::names::{Names, Symbol};

/// Names an index and its type: `func.index(inst, idx::BASE)` is an `i32`.
#[derive(Clone, Copy)]
pub struct Key<T> {
    pub kind: IndexKind,
    value: PhantomData<T>,
}

/// One index of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Index {
    pub kind: IndexKind,
    pub bits: u64,
    /// The whole item as it was read, where printing `bits` would lose or change something.
    pub written: Option<Symbol>,
}

impl Index {
    pub fn new<T: IndexType>(key: Key<T>, value: T) -> Self {
        Self { kind: key.kind, bits: value.to_bits(), written: None }
    }

    /// The index with its type's zero value.
    pub fn zero(kind: IndexKind) -> Self {
        Self { kind, bits: 0, written: None }
    }
}

/// Which components of a value are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteMask(pub u16);

/// The lane pattern of `quad_swizzle_amd` or `masked_swizzle_amd`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SwizzleMask(pub u32);

/// Whether a store feeds transform feedback. Where it goes is kept only as written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Feedback(pub bool);

named_enum! {
    /// What a Vulkan descriptor describes.
    pub enum DescriptorType {
        Sampler = "sampler",
        CombinedImageSampler = "texture+sampler",
        Texture = "texture",
        Image = "image",
        TextureBuffer = "texture-buffer",
        ImageBuffer = "image-buffer",
        Ubo = "UBO",
        Ssbo = "SSBO",
        InputAttachment = "input-att",
        InlineUbo = "inline-UBO",
        AccelerationStructure = "accel-struct",
        Unknown = "unknown",
    }
}

named_enum! {
    /// The `rounding_mode` of `convert_alu_types`.
    pub enum RoundingMode {
        Undefined = "undef",
        NearestEven = "rtne",
        Up = "ru",
        Down = "rd",
        TowardZero = "rtz",
    }
}

macro_rules! indices {
    ($($(#[$meta:meta])* $key:ident: $type:ty = $kind:ident $name:literal,)*) => {
        named_enum! {
            /// An index, named as Mesa prints it.
            pub enum IndexKind { $($kind = $name,)* }
        }

        /// The [`Key`] of each index.
        pub mod idx {
            use super::*;
            $(
                $(#[$meta])*
                pub const $key: Key<$type> = Key { kind: IndexKind::$kind, value: PhantomData };
            )*
        }

        impl IndexKind {
            /// Reads the text after `name=`.
            pub fn parse_value(self, text: &str, names: &mut Names) -> Result<u64, BadValue> {
                match self {
                    $(Self::$kind => <$type>::parse(text, names).map(IndexType::to_bits),)*
                }
            }

            /// Appends the text after `name=`.
            pub fn write_value(self, bits: u64, out: &mut String, context: &IndexContext) {
                match self {
                    $(Self::$kind => <$type as IndexType>::from_bits(bits).write(out, context),)*
                }
            }

            /// The number that classic text puts in a comment after the value.
            pub fn classic_number(self, bits: u64) -> Option<u32> {
                match self {
                    $(Self::$kind => IndexType::classic_number(<$type as IndexType>::from_bits(bits)),)*
                }
            }
        }
    };
}

/// A word that is kept and compared, but not interpreted. `None` is spelled `none`.
pub type Word = Option<Symbol>;

indices! {
    /// An index of another vendor or release, kept only as written.
    UNKNOWN: u32 = Unknown "?",
    BASE: i32 = Base "base",
    RANGE: u32 = Range "range",
    RANGE_BASE: u32 = RangeBase "range_base",
    COMPONENT: u32 = Component "component",
    WRITE_MASK: WriteMask = WriteMask "wrmask",
    ACCESS: Access = Access "access",
    DST_ACCESS: Access = DstAccess "dst_access",
    SRC_ACCESS: Access = SrcAccess "src_access",
    ALIGN_MUL: u32 = AlignMul "align_mul",
    ALIGN_OFFSET: u32 = AlignOffset "align_offset",
    /// The offset source counts units of `1 << offset_shift` bytes.
    OFFSET_SHIFT: u32 = OffsetShift "offset_shift",
    ATOMIC_OP: AtomicOp = AtomicOp "atomic_op",
    EXECUTION_SCOPE: Scope = ExecutionScope "execution_scope",
    MEMORY_SCOPE: Scope = MemoryScope "memory_scope",
    MEMORY_SEMANTICS: Semantics = MemorySemantics "mem_semantics",
    MEMORY_MODES: Modes = MemoryModes "mem_modes",
    IO_SEMANTICS: IoSemantics = IoSemantics "io location",
    XFB: Feedback = Xfb "xfb",
    XFB2: Feedback = Xfb2 "xfb2",
    /// `None` is spelled `invalid`.
    SRC_TYPE: Option<AluType> = SrcType "src_type",
    DEST_TYPE: Option<AluType> = DestType "dest_type",
    INTERP_MODE: InterpMode = InterpMode "interp_mode",
    STREAM_ID: u32 = StreamId "stream_id",
    UCP_ID: u32 = UcpId "ucp_id",
    COLUMN: u32 = Column "column",
    DESC_SET: u32 = DescSet "desc_set",
    BINDING: u32 = Binding "binding",
    DESC_TYPE: DescriptorType = DescType "desc_type",
    RESOURCE_TYPE: Word = ResourceType "resource_type",
    IMAGE_DIM: Dim = ImageDim "image_dim",
    IMAGE_ARRAY: bool = ImageArray "image_array",
    FORMAT: Word = Format "format",
    REDUCTION_OP: AluOp = ReductionOp "reduction_op",
    CLUSTER_SIZE: u32 = ClusterSize "cluster_size",
    SWIZZLE_MASK: SwizzleMask = SwizzleMask "swizzle_mask",
    FETCH_INACTIVE: u32 = FetchInactive "fetch_inactive",
    PARAM_IDX: u32 = ParamIdx "param_idx",
    CALL_IDX: u32 = CallIdx "call_idx",
    STACK_SIZE: u32 = StackSize "stack_size",
    VALUE_ID: u32 = ValueId "value_id",
    RAY_QUERY_VALUE: Word = RayQueryValue "ray_query_value",
    COMMITTED: u32 = Committed "committed",
    ROUNDING_MODE: RoundingMode = RoundingMode "rounding_mode",
    SATURATE: u32 = Saturate "saturate",
    /// Printed without its name.
    FP_MATH_CTRL: AluFlags = FpMathCtrl "fp_math_ctrl",
    ALU_OP: AluOp = AluOp "alu_op",
    MATRIX_LAYOUT: Word = MatrixLayout "matrix_layout",
    /// A cooperative matrix type, printed without its name.
    CMAT_DESC: Word = CmatDesc "cmat_desc",
    CMAT_SIGNED: Word = CmatSigned "cmat_signed",
    PREAMBLE_CLASS: Word = PreambleClass "class",
    FMT_IDX: u32 = FmtIdx "fmt_idx",
    NUM_COMPONENTS: u32 = NumComponents "num_components",
    NUM_ARRAY_ELEMS: u32 = NumArrayElems "num_array_elems",
    BIT_SIZE: u32 = BitSize "bit_size",
    DIVERGENT: u32 = Divergent "divergent",
    LEGACY_FABS: u32 = LegacyFabs "legacy_fabs",
    LEGACY_FNEG: u32 = LegacyFneg "legacy_fneg",
    LEGACY_FSAT: u32 = LegacyFsat "legacy_fsat",
    SRC_IS_REG: u32 = SrcIsReg "src_is_reg",
    DST_IS_REG: u32 = DstIsReg "dst_is_reg",
    ARG_UPPER_BOUND: u32 = ArgUpperBound "arg_upper_bound_u32_amd",
    OFFSET0: u32 = Offset0 "offset0",
    OFFSET1: u32 = Offset1 "offset1",
    ST64: u32 = St64 "st64",
    IS_SWIZZLED: u32 = IsSwizzled "is_swizzled",
    SLC_AMD: u32 = SlcAmd "slc_amd",
    TARGET: u32 = Target "target",
    ENABLED_CHANNELS: u32 = EnabledChannels "enabled_channels",
    FLAGS: u32 = Flags "flags",
    NEG_LO_AMD: u32 = NegLoAmd "neg_lo_amd",
    NEG_HI_AMD: u32 = NegHiAmd "neg_hi_amd",
    SRC_BASE_TYPE: u32 = SrcBaseType "src_base_type",
    SRC_BASE_TYPE2: u32 = SrcBaseType2 "src_base_type2",
}

impl IndexKind {
    /// Like [`Self::from_name`], with the names that Mesa's sources and old releases use too.
    pub fn from_any_name(name: &str) -> Option<Self> {
        match name {
            "write_mask" => Some(Self::WriteMask),
            "memory_semantics" => Some(Self::MemorySemantics),
            "memory_modes" => Some(Self::MemoryModes),
            "mem_scope" => Some(Self::MemoryScope),
            _ => Self::from_name(name),
        }
    }

    /// Whether leaving the index out would make the instruction's meaning a guess.
    pub fn is_required(self) -> bool {
        matches!(
            self,
            Self::AtomicOp
                | Self::ReductionOp
                | Self::AluOp
                | Self::IoSemantics
                | Self::Binding
                | Self::ParamIdx
                | Self::ImageDim
                | Self::SwizzleMask
        )
    }
}
