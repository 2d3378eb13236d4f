//! Seeded random shaders, for testing everything else.
//!
//! Each shader is valid and ends quickly. Whatever its inputs, it has no race, no access out of
//! bounds and no undefined result, and what it computes reaches a buffer or an output. Three ideas
//! keep it so:
//!
//! - Every value has a [class](values::Class), which says how far it can be trusted. Only values
//!   whose bits are certain steer control flow, index memory or go into the hashes.
//! - Memory that invocations share has a part for each, and a [phase](sharing::Phase) that only a
//!   barrier changes: either each uses its own part, or all read any part.
//! - The generator knows whether the whole workgroup reaches the point where it is writing.

mod calls;
mod control;
mod floats;
mod integers;
mod interface;
mod loops;
mod memory;
mod observe;
mod patterns;
mod sharing;
mod stage_code;
mod stage_declarations;
mod state;
mod subgroups;
mod types;
mod values;

use crate::case::Case;
use crate::ir::Shader;
use crate::ops::named::named_flags;
use crate::ops::{Dialect, Stage};

named_flags! {
    /// What a shader may contain, besides 32-bit integer arithmetic and its inputs and outputs.
    pub struct Features: u32 {
        BRANCHES = 0 "branches",
        LOOPS = 1 "loops",
        /// `break`, `continue` and early returns.
        JUMPS = 2 "jumps",
        CONTINUE_CONSTRUCTS = 3 "continue-constructs",
        CALLS = 4 "calls",
        /// Local and global temporaries.
        VARIABLES = 5 "variables",
        /// Structs, arrays and matrices in variables.
        AGGREGATES = 6 "aggregates",
        COPIES = 7 "copies",
        SHARED = 8 "shared",
        BARRIERS = 9 "barriers",
        ATOMICS = 10 "atomics",
        SUBGROUPS = 11 "subgroups",
        VECTORS = 12 "vectors",
        /// 8 and 16 bits.
        NARROW = 13 "narrow",
        /// 64 bits.
        WIDE = 14 "wide",
        /// Float arithmetic whose every bit is certain.
        FLOATS = 15 "floats",
        /// Expressions that algebraic rules match, and near misses.
        PATTERNS = 16 "patterns",
        /// Float arithmetic that correct compilers may round differently.
        APPROXIMATE = 17 "approximate",
    }
}

impl Features {
    /// With these, every correct compiler of a compute shader gives the same bits.
    pub const BIT_EXACT: Self = Self::all().difference(Self::APPROXIMATE);
}

/// The stages that can be generated.
pub const STAGES: &[Stage] = &[
    Stage::Compute,
    Stage::Vertex,
    Stage::TessCtrl,
    Stage::TessEval,
    Stage::Geometry,
    Stage::Fragment,
    Stage::Raygen,
    Stage::AnyHit,
    Stage::ClosestHit,
    Stage::Miss,
    Stage::Intersection,
    Stage::Callable,
];

/// What kind of shader to make.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// One of [`STAGES`].
    pub stage: Stage,
    pub dialect: Dialect,
    /// Roughly how many instructions follow the prologue.
    pub size: usize,
    pub features: Features,
}

impl Default for Config {
    fn default() -> Self {
        let features = Features::BIT_EXACT;
        Self { stage: Stage::Compute, dialect: Dialect::Modern, size: 400, features }
    }
}

/// A shader, with inputs to run it on.
pub struct Generated {
    pub shader: Shader,
    /// Workgroups, push constants and every buffer at its full size.
    pub case: Case,
}

/// The same seed and configuration always give the same shader.
pub fn generate(seed: u64, config: &Config) -> Generated {
    assert!(STAGES.contains(&config.stage), "{} shaders cannot be generated", config.stage);
    let mut generator = state::Generator::new(seed, config);
    generator.declare_types();
    generator.declare_buffers();
    generator.declare_stage();
    generator.declare_memory();
    generator.define_functions(config.size);
    let case = generator.case();
    Generated {
        shader: Shader { globals: generator.globals, functions: generator.functions },
        case,
    }
}
