//! Shader stages, and the two generations of Mesa's text.

use super::named::named_enum;

/// Which generation of Mesa a shader's text and operations belong to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Mesa 22.3: `vec1 32 ssa_3 = intrinsic …`.
    Classic,
    /// Since 2023: `32 %3 = @…`.
    #[default]
    Modern,
}

named_enum! {
    /// A shader stage, named as after `MESA_SHADER_`.
    pub enum Stage {
        Compute = "COMPUTE",
        Vertex = "VERTEX",
        TessCtrl = "TESS_CTRL",
        TessEval = "TESS_EVAL",
        Geometry = "GEOMETRY",
        Fragment = "FRAGMENT",
        Task = "TASK",
        Mesh = "MESH",
        Raygen = "RAYGEN",
        AnyHit = "ANY_HIT",
        ClosestHit = "CLOSEST_HIT",
        Miss = "MISS",
        Intersection = "INTERSECTION",
        Callable = "CALLABLE",
        Kernel = "KERNEL",
    }
}

impl Stage {
    pub const PREFIX: &str = "MESA_SHADER_";

    /// Reads `MESA_SHADER_COMPUTE` or just `compute`.
    pub fn parse(text: &str) -> Option<Self> {
        let name = text.strip_prefix(Self::PREFIX).unwrap_or(text);
        Self::ALL.iter().copied().find(|stage| stage.name().eq_ignore_ascii_case(name))
    }

    /// Whether the API gives this stage workgroups, and so `shared` variables.
    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Kernel | Self::Task | Self::Mesh)
    }

    pub fn is_ray_tracing(self) -> bool {
        (Self::Raygen..=Self::Callable).contains(&self)
    }
}
