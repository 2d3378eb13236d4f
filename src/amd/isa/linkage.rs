//! The header lines that say how a graphics program meets the stages around it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use super::header::named_enum;
use crate::ops::{Modes, Stage, write_location};

named_enum! {
    /// What carries an input or an output. A [`Varying`]'s index counts these.
    Home, "the home of an input or output" {
        /// A vertex attribute, or a fragment's parameter.
        Attribute = "attr",
        /// 16 bytes of a vertex, in LDS or a ring.
        Slot = "slot",
        /// 16 bytes of a patch, in the off-chip ring.
        Patch = "patch",
        /// Words of a vertex in its stream's ring from GS to VS, one for each component.
        Word = "word",
        Position = "pos",
        /// An export, or on gfx1100 16 bytes in the attribute ring.
        Parameter = "param",
        Color = "mrt",
        /// The index is the channel.
        Depth = "mrtz",
    }
}

bitflags::bitflags! {
    /// Each is written as its name in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VaryingFlags: u8 {
        /// The first vertex's value, uninterpolated.
        const FLAT = 1 << 0;
        /// Each vertex's own value, in place of differences.
        const EXPLICIT = 1 << 1;
        /// The shader has 16-bit floats, which travel widened.
        const HALF = 1 << 2;
        /// The second source of blending.
        const DUAL = 1 << 3;
    }
}

/// Some components of one location: `; output: VARYING_SLOT_VAR0.xy param 0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Varying {
    pub location: u32,
    /// A bit for each of x, y, z and w.
    pub components: u8,
    pub home: Home,
    pub index: u32,
    pub stream: u8,
    pub flags: VaryingFlags,
}

impl Varying {
    /// One more than the highest location.
    pub const LOCATIONS: u32 = 96;

    pub fn new(location: u32, components: u8, home: Home, index: u32) -> Self {
        Self { location, components, home, index, stream: 0, flags: VaryingFlags::empty() }
    }

    pub fn each_component(self) -> impl Iterator<Item = u32> + Clone {
        (0..4).filter(move |component| self.components >> component & 1 != 0)
    }

    fn write(self, out: &mut fmt::Formatter, key: &str, stage: Stage, mode: Modes) -> fmt::Result {
        let mut name = String::new();
        write_location(&mut name, self.location, stage, mode);
        name.push('.');
        name.extend(self.each_component().map(|at| ['x', 'y', 'z', 'w'][at as usize]));
        write!(out, "; {key}: {name} {} {}", self.home, self.index)?;
        for (flag, _) in self.flags.iter_names() {
            write!(out, " {}", flag.to_ascii_lowercase())?;
        }
        if self.stream != 0 {
            write!(out, " stream {}", self.stream)?;
        }
        writeln!(out)
    }
}

named_enum! {
    /// A number that the driver needs to launch a program.
    Fact, "the fact" {
        /// Of a geometry shader's input primitive.
        VerticesIn = "vertices_in",
        /// Of an output patch, or the most that a geometry shader's invocation emits.
        VerticesOut = "vertices_out",
        Invocations = "invocations",
        /// 1 for points, 2 for line strips and 3 for triangle strips.
        PrimitiveVertices = "primitive_vertices",
        /// A [`TessMode`], if the program takes one for granted.
        TessMode = "tess_mode",
        /// The bytes of each vertex that LS or ES stores.
        VertexStride = "vertex_stride",
        /// The LDS that each patch's outputs take, after all inputs.
        PatchBytes = "patch_bytes",
        /// The most input vertices, and geometry shader invocations, in a workgroup.
        GroupVertices = "group_vertices",
        GroupPrimitives = "group_primitives",
    }
}

impl Fact {
    pub fn range(self) -> RangeInclusive<u32> {
        match self {
            Self::VerticesIn => 1..=6,
            Self::VerticesOut => 0..=1024,
            Self::Invocations => 1..=127,
            Self::PrimitiveVertices | Self::TessMode => 1..=3,
            Self::VertexStride | Self::PatchBytes => 0..=1 << 16,
            Self::GroupVertices | Self::GroupPrimitives => 1..=256,
        }
    }
}

/// What the tessellator divides, numbered as in NIR's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TessMode {
    Triangles = 1,
    Quads = 2,
    Isolines = 3,
}

impl TessMode {
    pub const ALL: [Self; 3] = [Self::Triangles, Self::Quads, Self::Isolines];

    /// The words that the tessellator reads for a patch: each an outer (0) or inner (1) level.
    pub fn factors(self) -> &'static [(usize, usize)] {
        match self {
            Self::Triangles => &[(0, 0), (0, 1), (0, 2), (1, 0)],
            Self::Quads => &[(0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (1, 1)],
            Self::Isolines => &[(0, 1), (0, 0)],
        }
    }

    pub fn from_number(number: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|&mode| mode as u64 == number)
    }
}

/// Empty for a compute shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linkage {
    /// The API stages that the program runs: one, or the two halves of a merged stage.
    pub shaders: Vec<Stage>,
    pub facts: BTreeMap<Fact, u32>,
    /// Of the first shader.
    pub inputs: Vec<Varying>,
    /// Of the last shader.
    pub outputs: Vec<Varying>,
}

impl Linkage {
    pub fn fact(&self, fact: Fact) -> Option<u32> {
        self.facts.get(&fact).copied()
    }

    pub fn has(&self, stage: Stage) -> bool {
        self.shaders.contains(&stage)
    }
}

impl Display for Linkage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Some(&first), Some(&last)) = (self.shaders.first(), self.shaders.last()) else {
            return Ok(());
        };
        let names: Vec<_> = self.shaders.iter().map(|it| it.name().to_lowercase()).collect();
        writeln!(out, "; shader: {}", names.join(", "))?;
        self.facts.iter().try_for_each(|(fact, value)| writeln!(out, "; {fact}: {value}"))?;
        self.inputs.iter().try_for_each(|it| it.write(out, "input", first, Modes::SHADER_IN))?;
        self.outputs.iter().try_for_each(|it| it.write(out, "output", last, Modes::SHADER_OUT))
    }
}
