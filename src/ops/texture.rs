//! Texture operations and their sources.

use super::BaseType;
use super::named::named_enum;

named_enum! {
    /// The shape of a texture or an image.
    pub enum Dim {
        D1 = "1D",
        D2 = "2D",
        D3 = "3D",
        Cube = "Cube",
        Rect = "Rect",
        Buffer = "Buf",
        External = "External",
        Multisample = "2D-MSAA",
        Subpass = "Subpass",
        SubpassMultisample = "Subpass-MSAA",
    }
}

impl Dim {
    /// The shape in the name of a GLSL type such as `sampler2DArray`.
    pub fn of_type_name(name: &str) -> Option<Self> {
        let most_specific_first = [
            ("Cube", Self::Cube),
            ("3D", Self::D3),
            ("1D", Self::D1),
            ("Buffer", Self::Buffer),
            ("Rect", Self::Rect),
            ("MS", Self::Multisample),
            ("2D", Self::D2),
        ];
        most_specific_first.into_iter().find(|(part, _)| name.contains(part)).map(|it| it.1)
    }

    /// How many coordinates pick a texel or a direction, without an array layer.
    pub fn coordinates(self) -> u8 {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D3 | Self::Cube => 3,
            _ => 2,
        }
    }
}

named_enum! {
    /// A texture operation.
    pub enum TexOp {
        Tex = "tex",
        Txb = "txb",
        Txl = "txl",
        Txd = "txd",
        Txf = "txf",
        TxfMs = "txf_ms",
        TxfMsFb = "txf_ms_fb",
        Txs = "txs",
        Lod = "lod",
        Tg4 = "tg4",
        QueryLevels = "query_levels",
        TextureSamples = "texture_samples",
        SamplesIdentical = "samples_identical",
        TexPrefetch = "tex (pre-dispatchable)",
        LodBias = "lod_bias",
        FragmentFetchAmd = "fragment_fetch_amd",
        FragmentMaskFetchAmd = "fragment_mask_fetch_amd",
        DescriptorAmd = "descriptor_amd",
        SamplerDescriptorAmd = "sampler_descriptor_amd",
        /// Any other; the instruction keeps its name.
        Unknown = "?",
    }
}

impl TexOp {
    /// Whether it picks its level of detail from the coordinates of the other lanes in the quad.
    pub fn has_implicit_derivatives(self) -> bool {
        matches!(self, Self::Tex | Self::Txb | Self::Lod | Self::TexPrefetch | Self::Unknown)
    }

    /// Whether it addresses texels by integer.
    pub fn is_fetch(self) -> bool {
        matches!(
            self,
            Self::Txf
                | Self::TxfMs
                | Self::TxfMsFb
                | Self::SamplesIdentical
                | Self::FragmentFetchAmd
                | Self::FragmentMaskFetchAmd
        )
    }
}

named_enum! {
    /// The role of a texture instruction's source.
    pub enum TexSrc {
        Coord = "coord",
        Projector = "projector",
        Comparator = "comparator",
        Offset = "offset",
        Bias = "bias",
        Lod = "lod",
        MinLod = "min_lod",
        MsIndex = "ms_index",
        Ddx = "ddx",
        Ddy = "ddy",
        TextureDeref = "texture_deref",
        SamplerDeref = "sampler_deref",
        TextureOffset = "texture_offset",
        SamplerOffset = "sampler_offset",
        TextureHandle = "texture_handle",
        SamplerHandle = "sampler_handle",
        TextureHeapOffset = "texture_heap_offset",
        SamplerHeapOffset = "sampler_heap_offset",
        TextureDerefIntrinsic = "texture_deref_intrinsic",
        SamplerDerefIntrinsic = "sampler_deref_intrinsic",
        Plane = "plane",
        Backend1 = "backend1",
        Backend2 = "backend2",
        SecondTextureDeref = "texture_2_deref",
        SecondSamplerDeref = "sampler_2_deref",
        SecondTextureHandle = "texture_2_handle",
        SecondSamplerHandle = "ref_sampler_handle",
        RefCoord = "ref_coord",
        BlockSize = "block_size",
        BoxSize = "box_size",
        MsMcsIntel = "ms_mcs_intel",
        LodBiasMinAgx = "lod_bias_min_agx",
        MaxLodKk = "max_lod_kk",
    }
}

impl TexSrc {
    /// How `op` reads this source.
    pub fn base_type(self, op: TexOp) -> BaseType {
        match self {
            Self::Coord | Self::Lod if op.is_fetch() || op == TexOp::Txs => BaseType::Int,
            Self::Offset | Self::MsIndex | Self::Plane => BaseType::Int,
            Self::Coord
            | Self::RefCoord
            | Self::Projector
            | Self::Comparator
            | Self::Bias
            | Self::Lod
            | Self::MinLod
            | Self::MaxLodKk
            | Self::Ddx
            | Self::Ddy
            | Self::Backend1
            | Self::Backend2
            | Self::BoxSize => BaseType::Float,
            _ => BaseType::Uint,
        }
    }
}
