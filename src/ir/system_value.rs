//! What a `system` variable stands for.

use super::{Globals, Location, Var, VarFlags};
use crate::ops::{InterpMode, IntrinsicOp};

/// How to read a system value without its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SystemValue {
    /// An array or a matrix is read through the intrinsic's components, `column` or offset.
    Load(IntrinsicOp),
    Barycentric(IntrinsicOp, InterpMode),
    /// `load_instance_id` plus `load_base_instance`.
    InstanceIndex,
}

/// GLSL's names, without `gl_` and any vendor's suffix, each with Mesa's.
#[rustfmt::skip]
const GLSL_NAMES: &[(&str, &str)] = &[
    ("GlobalInvocationID", "GLOBAL_INVOCATION_ID"), ("LocalInvocationID", "LOCAL_INVOCATION_ID"),
    ("LocalInvocationIndex", "LOCAL_INVOCATION_INDEX"), ("WorkGroupID", "WORKGROUP_ID"),
    ("NumWorkGroups", "NUM_WORKGROUPS"), ("WorkGroupSize", "WORKGROUP_SIZE"),
    ("LocalGroupSize", "WORKGROUP_SIZE"), ("NumSubgroups", "NUM_SUBGROUPS"),
    ("SubgroupID", "SUBGROUP_ID"), ("SubgroupSize", "SUBGROUP_SIZE"),
    ("SubgroupInvocationID", "SUBGROUP_INVOCATION"), ("SubgroupInvocation", "SUBGROUP_INVOCATION"),
    ("SubgroupEqMask", "SUBGROUP_EQ_MASK"), ("SubgroupGeMask", "SUBGROUP_GE_MASK"),
    ("SubgroupGtMask", "SUBGROUP_GT_MASK"), ("SubgroupLeMask", "SUBGROUP_LE_MASK"),
    ("SubgroupLtMask", "SUBGROUP_LT_MASK"),
    ("VertexID", "VERTEX_ID"), ("VertexIndex", "VERTEX_ID"), ("InstanceID", "INSTANCE_ID"),
    ("InstanceIndex", "INSTANCE_INDEX"), ("BaseVertex", "FIRST_VERTEX"),
    ("BaseInstance", "BASE_INSTANCE"), ("DrawID", "DRAW_ID"), ("ViewIndex", "VIEW_INDEX"),
    ("InvocationID", "INVOCATION_ID"), ("PrimitiveID", "PRIMITIVE_ID"),
    ("PrimitiveIDIn", "PRIMITIVE_ID"), ("PatchVerticesIn", "VERTICES_IN"),
    ("TessCoord", "TESS_COORD"), ("TessLevelOuter", "TESS_LEVEL_OUTER"),
    ("TessLevelInner", "TESS_LEVEL_INNER"),
    ("MeshViewCount", "MESH_VIEW_COUNT"), ("MeshViewIndices", "MESH_VIEW_INDICES"),
    ("FragCoord", "FRAG_COORD"), ("FrontFacing", "FRONT_FACE"), ("PointCoord", "POINT_COORD"),
    ("SampleID", "SAMPLE_ID"), ("SamplePosition", "SAMPLE_POS"), ("SampleMaskIn", "SAMPLE_MASK_IN"),
    ("HelperInvocation", "HELPER_INVOCATION"), ("Layer", "LAYER_ID"),
    ("ShadingRate", "FRAG_SHADING_RATE"), ("FragSize", "FRAG_SIZE"),
    ("FragInvocationCount", "FRAG_INVOCATION_COUNT"), ("FragFullyCovered", "FULLY_COVERED"),
    ("BaryCoord", "BARYCENTRIC_PERSP_COORD"),
    ("BaryCoordSmooth", "BARYCENTRIC_PERSP_PIXEL"),
    ("BaryCoordSmoothCentroid", "BARYCENTRIC_PERSP_CENTROID"),
    ("BaryCoordSmoothSample", "BARYCENTRIC_PERSP_SAMPLE"),
    ("BaryCoordNoPerspAMD", "BARYCENTRIC_LINEAR_PIXEL"),
    ("BaryCoordNoPersp", "BARYCENTRIC_LINEAR_COORD"),
    ("BaryCoordNoPerspCentroid", "BARYCENTRIC_LINEAR_CENTROID"),
    ("BaryCoordNoPerspSample", "BARYCENTRIC_LINEAR_SAMPLE"),
    ("BaryCoordPullModel", "BARYCENTRIC_PULL_MODEL"),
    ("LaunchID", "RAY_LAUNCH_ID"), ("LaunchSize", "RAY_LAUNCH_SIZE"),
    ("WorldRayOrigin", "RAY_WORLD_ORIGIN"), ("WorldRayDirection", "RAY_WORLD_DIRECTION"),
    ("ObjectRayOrigin", "RAY_OBJECT_ORIGIN"), ("ObjectRayDirection", "RAY_OBJECT_DIRECTION"),
    ("RayTmin", "RAY_T_MIN"), ("RayTmax", "RAY_T_MAX"), ("HitT", "RAY_T_MAX"),
    ("ObjectToWorld", "RAY_OBJECT_TO_WORLD"), ("ObjectToWorld3x4", "RAY_OBJECT_TO_WORLD"),
    ("WorldToObject", "RAY_WORLD_TO_OBJECT"), ("WorldToObject3x4", "RAY_WORLD_TO_OBJECT"),
    ("HitKind", "RAY_HIT_KIND"), ("IncomingRayFlags", "RAY_FLAGS"), ("CullMask", "CULL_MASK"),
    ("GeometryIndex", "RAY_GEOMETRY_INDEX"), ("InstanceCustomIndex", "RAY_INSTANCE_CUSTOM_INDEX"),
    ("HitTriangleVertexPositions", "RAY_TRIANGLE_VERTEX_POSITIONS"),
];

/// Mesa's name for the built-in variable that GLSL calls `name`.
fn from_glsl(name: &str) -> Option<&'static str> {
    let name = name.strip_prefix("gl_")?.split(['#', '@']).next()?;
    let suffixes = ["EXT", "ARB", "KHR", "NV", "AMD"];
    let stem = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    let matches = |glsl: &str| glsl == name || glsl.eq_ignore_ascii_case(stem);
    GLSL_NAMES.iter().find(|(glsl, _)| matches(glsl)).map(|&(_, mesa)| mesa)
}

impl SystemValue {
    /// `name` is what follows `SYSTEM_VALUE_`.
    fn from_name(name: &str, flags: VarFlags) -> Option<Self> {
        let load = |name: &str| IntrinsicOp::from_name(&format!("load_{}", name.to_lowercase()));
        if let Some(rest) = name.strip_prefix("BARYCENTRIC_") {
            let (mode, place) = match rest.split_once('_')? {
                ("PERSP", place) => (InterpMode::Smooth, place),
                ("LINEAR", place) => (InterpMode::NoPerspective, place),
                (_, place) => (InterpMode::None, place),
            };
            let place = match place {
                "COORD" if flags.contains(VarFlags::SAMPLE) => "coord_sample",
                "COORD" if flags.contains(VarFlags::CENTROID) => "coord_centroid",
                "COORD" => "coord_pixel",
                _ => place,
            };
            let op = load(&format!("barycentric_{place}")).filter(|op| op.info().srcs.is_empty());
            return Some(Self::Barycentric(op?, mode));
        }
        Some(match name {
            "INSTANCE_INDEX" => Self::InstanceIndex,
            "VERTICES_IN" => Self::Load(IntrinsicOp::LoadPatchVerticesIn),
            "GLOBAL_GROUP_SIZE" => Self::Load(IntrinsicOp::LoadGlobalSize),
            "MESH_VIEW_INDICES" => Self::Load(IntrinsicOp::LoadMeshViewIndices),
            _ => Self::Load(load(name).filter(|op| op.info().srcs.is_empty())?),
        })
    }
}

impl Globals {
    /// Goes by the location, or by GLSL's name where that is missing, as in classic text.
    pub fn system_value(&self, var: Var) -> Option<SystemValue> {
        let variable = &self.variables[var];
        let location = match variable.location {
            Location::Named(name) => self.names[name].strip_prefix("SYSTEM_VALUE_"),
            _ => None,
        };
        let name = location.or_else(|| from_glsl(self.variable_name(var)))?;
        SystemValue::from_name(name, variable.flags)
    }
}
