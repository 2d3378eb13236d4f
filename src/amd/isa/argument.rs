//! What registers hold when a wave starts.

use std::fmt::{self, Display};

/// What a register holds when a wave starts. An axis is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The low half of the set's address.
    DescriptorSet(u32),
    /// The low half of their address.
    PushConstants,
    PushConstantWord(u32),
    /// Three SGPRs.
    NumWorkgroups,
    /// A 64-bit pointer to the three counts.
    NumWorkgroupsAddress,
    WorkgroupId(u8),
    LocalId(u8),
    /// x, y and z in ten bits each.
    LocalIdPacked,
    /// Bits 0–5: waves in the group. The wave's index: bits 6–11, and bits 20–24 from gfx1030 on.
    TgSize,
    /// Before gfx1100: the 64-bit address of scratch memory. On gfx803 it has the swizzle bit set, so
    /// that it is the first half of a descriptor.
    ScratchBase,
    /// Before gfx1100: where this wave's part of scratch memory starts.
    ScratchOffset,

    /// The low half of the address of a formatted buffer descriptor for each vertex attribute.
    VertexBuffers,
    /// The low half of the address of a descriptor for each [`Ring`].
    Rings,
    FirstVertex,
    BaseVertex,
    BaseInstance,
    DrawId,
    ViewIndex,
    /// The patches in a tessellation workgroup.
    PatchCount,
    /// The control points of an input patch.
    PatchVertices,
    /// Where per-patch data starts in a workgroup's part of the off-chip ring.
    PatchDataOffset,
    /// A [`TessMode`](super::TessMode).
    TessMode,
    /// The bytes from one vertex to the next in LDS, as the earlier shader stored them.
    InputStride,

    /// Where this workgroup's or wave's part of a ring starts.
    OffchipOffset,
    TessFactorOffset,
    EsGsOffset,
    GsVsOffset,
    /// In units of 512 bytes, in bits 0–14.
    AttributeOffset,
    /// What geometry messages pass in `m0`.
    GsWaveId,
    /// On gfx1100, the wave's index in bits 0–2.
    HsWaveId,
    /// The lanes of the first and the second shader in bits 0–7 and 8–15. For geometry: the wave's
    /// identifier in bits 16–23, its index in 24–27, and the waves of the group in 28–31.
    MergedWaveInfo,
    /// The vertices of an NGG workgroup in bits 12–20, and its primitives in bits 22–30.
    GroupInfo,
    /// What interpolation needs in `m0`.
    PrimitiveMask,

    /// Without `first_vertex`.
    VertexId,
    InstanceId,
    /// The vertex's place in its tessellation workgroup.
    RelativeVertexId,
    /// Two VGPRs.
    TessCoord,
    RelativePatchId,
    /// The evaluation shader's primitive.
    PatchId,
    /// The patch's place in its workgroup in bits 0–7, and the invocation in bits 8–12.
    ControlIds,
    PrimitiveId,
    InvocationId,
    /// A geometry shader's input vertex: its offset in words on gfx803, and later the indices of
    /// two in the halves.
    GsVertex(u32),
    /// An NGG primitive, as it is exported.
    PackedPrimitive,
    /// Two VGPRs: the weights of the second and third vertex.
    Barycentric(Weights),
    /// The fourth is w, not its reciprocal.
    FragCoord(u8),
    /// Positive for a front face.
    FrontFace,
    /// The sample in bits 8–11, and the layer from bit 16.
    Ancillary,
    SampleCoverage,
}

/// Where in a pixel, and how, barycentric coordinates are taken. In the order of their VGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Weights {
    PerspectiveSample,
    PerspectiveCenter,
    PerspectiveCentroid,
    LinearSample,
    LinearCenter,
    LinearCentroid,
}

/// The buffers that the driver sets up between stages, in the order of their descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ring {
    /// The ring from ES to GS on gfx803, swizzled for its writer.
    EsGsWrite,
    EsGsRead,
    TessFactors,
    TessOffchip,
    Attributes,
    /// Two floats for each sample.
    SamplePositions,
    /// One for each of four streams.
    GsVs(u8),
}

impl Ring {
    /// The byte at which its descriptor starts, from [`Argument::Rings`].
    pub fn offset(self) -> u32 {
        16 * match self {
            Self::EsGsWrite => 0,
            Self::EsGsRead => 1,
            Self::TessFactors => 2,
            Self::TessOffchip => 3,
            Self::Attributes => 4,
            Self::SamplePositions => 5,
            Self::GsVs(stream) => 6 + u32::from(stream),
        }
    }
}

type Numbered = (&'static str, fn(u32) -> Argument);

impl Argument {
    const NUMBERED: &[Numbered] = &[
        ("descriptor_set", Self::DescriptorSet),
        ("push_constant_word", Self::PushConstantWord),
        ("gs_vertex", Self::GsVertex),
    ];

    const IN_SGPRS: &[(&str, Self)] = &[
        ("push_constants", Self::PushConstants),
        ("num_workgroups", Self::NumWorkgroups),
        ("num_workgroups_address", Self::NumWorkgroupsAddress),
        ("workgroup_id_x", Self::WorkgroupId(0)),
        ("workgroup_id_y", Self::WorkgroupId(1)),
        ("workgroup_id_z", Self::WorkgroupId(2)),
        ("tg_size", Self::TgSize),
        ("scratch_base", Self::ScratchBase),
        ("scratch_offset", Self::ScratchOffset),
        ("vertex_buffers", Self::VertexBuffers),
        ("rings", Self::Rings),
        ("first_vertex", Self::FirstVertex),
        ("base_vertex", Self::BaseVertex),
        ("base_instance", Self::BaseInstance),
        ("draw_id", Self::DrawId),
        ("view_index", Self::ViewIndex),
        ("patch_count", Self::PatchCount),
        ("patch_vertices", Self::PatchVertices),
        ("patch_data_offset", Self::PatchDataOffset),
        ("tess_mode", Self::TessMode),
        ("input_stride", Self::InputStride),
        ("offchip_offset", Self::OffchipOffset),
        ("tess_factor_offset", Self::TessFactorOffset),
        ("es_gs_offset", Self::EsGsOffset),
        ("gs_vs_offset", Self::GsVsOffset),
        ("attribute_offset", Self::AttributeOffset),
        ("gs_wave_id", Self::GsWaveId),
        ("hs_wave_id", Self::HsWaveId),
        ("merged_wave_info", Self::MergedWaveInfo),
        ("group_info", Self::GroupInfo),
        ("primitive_mask", Self::PrimitiveMask),
    ];

    const IN_VGPRS: &[(&str, Self)] = &[
        ("local_id_x", Self::LocalId(0)),
        ("local_id_y", Self::LocalId(1)),
        ("local_id_z", Self::LocalId(2)),
        ("local_id_packed", Self::LocalIdPacked),
        ("vertex_id", Self::VertexId),
        ("instance_id", Self::InstanceId),
        ("relative_vertex_id", Self::RelativeVertexId),
        ("tess_coord", Self::TessCoord),
        ("relative_patch_id", Self::RelativePatchId),
        ("patch_id", Self::PatchId),
        ("control_ids", Self::ControlIds),
        ("primitive_id", Self::PrimitiveId),
        ("invocation_id", Self::InvocationId),
        ("packed_primitive", Self::PackedPrimitive),
        ("perspective_sample", Self::Barycentric(Weights::PerspectiveSample)),
        ("perspective_center", Self::Barycentric(Weights::PerspectiveCenter)),
        ("perspective_centroid", Self::Barycentric(Weights::PerspectiveCentroid)),
        ("linear_sample", Self::Barycentric(Weights::LinearSample)),
        ("linear_center", Self::Barycentric(Weights::LinearCenter)),
        ("linear_centroid", Self::Barycentric(Weights::LinearCentroid)),
        ("frag_coord_x", Self::FragCoord(0)),
        ("frag_coord_y", Self::FragCoord(1)),
        ("frag_coord_z", Self::FragCoord(2)),
        ("frag_coord_w", Self::FragCoord(3)),
        ("front_face", Self::FrontFace),
        ("ancillary", Self::Ancillary),
        ("sample_coverage", Self::SampleCoverage),
    ];

    fn unnumbered() -> impl Iterator<Item = &'static (&'static str, Self)> {
        Self::IN_SGPRS.iter().chain(Self::IN_VGPRS)
    }

    /// Whether it arrives in VGPRs.
    pub fn is_per_lane(self) -> bool {
        matches!(self, Self::GsVertex(_)) || Self::IN_VGPRS.iter().any(|row| row.1 == self)
    }

    pub fn words(self) -> u8 {
        match self {
            Self::NumWorkgroups => 3,
            Self::NumWorkgroupsAddress
            | Self::ScratchBase
            | Self::TessCoord
            | Self::Barycentric(_) => 2,
            _ => 1,
        }
    }

    pub(super) fn parse(name: &str, number: Option<u32>) -> Option<Self> {
        match number {
            Some(number) => Self::NUMBERED.iter().find(|row| row.0 == name).map(|it| it.1(number)),
            None => Self::unnumbered().find(|row| row.0 == name).map(|row| row.1),
        }
    }

    pub(super) fn names() -> impl Iterator<Item = &'static str> {
        Self::unnumbered().map(|row| row.0).chain(Self::NUMBERED.iter().map(|row| row.0))
    }
}

impl Display for Argument {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::DescriptorSet(set) => write!(out, "descriptor_set {set}"),
            Self::PushConstantWord(word) => write!(out, "push_constant_word {word}"),
            Self::GsVertex(number) => write!(out, "gs_vertex {number}"),
            _ => out.write_str(Self::unnumbered().find(|it| it.1 == *self).map_or("?", |it| it.0)),
        }
    }
}
