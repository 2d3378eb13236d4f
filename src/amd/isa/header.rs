//! The comments at the top of an assembly file, which say how it is launched.

use std::fmt::{self, Display};

use super::{Argument, Dimension, Linkage, Machine, Registers};

/// The most scratch memory that one invocation may have.
pub const MAX_SCRATCH_BYTES: u32 = 1 << 18;

/// Declares an enum whose variants have names in the text.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident, $noun:literal {
        $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().copied().find(|known| known.name() == name);
                found.ok_or_else(|| format!("{} must be {}", $noun, crate::diag::one_of(Self::ALL)))
            }
        }
    };
}
pub(super) use named_enum;

named_enum! {
    /// The kind of wave that the hardware launches.
    HardwareStage, "the hardware stage" {
        Cs = "cs",
        /// A vertex shader before tessellation.
        Ls = "ls",
        Hs = "hs",
        /// A vertex or evaluation shader before a geometry shader.
        Es = "es",
        Gs = "gs",
        Vs = "vs",
        Ngg = "ngg",
        Fs = "fs",
    }
}

named_enum! {
    /// What one descriptor of a binding holds.
    DescriptorKind, "the kind of descriptor" {
        Buffer = "buffer",
        TexelBuffer = "texel_buffer",
        Image = "image",
        Sampler = "sampler",
        /// An image, and then a sampler.
        CombinedImageSampler = "combined_image_sampler",
    }
}

impl HardwareStage {
    /// Whether it is, or is half of, a stage that runs two shaders in one wave on `machine`.
    pub fn is_merged(self, machine: Machine) -> bool {
        machine.info().merges_stages && !matches!(self, Self::Cs | Self::Vs | Self::Fs)
    }
}

impl DescriptorKind {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Buffer | Self::TexelBuffer | Self::Sampler => 16,
            Self::Image => 32,
            Self::CombinedImageSampler => 48,
        }
    }
}

/// Where descriptors are in their set: `; binding: set 0 binding 2 image count 1 offset 32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    pub count: u32,
    /// In bytes.
    pub offset: u32,
    /// For an image or a texel buffer.
    pub view: Option<View>,
}

named_enum! {
    /// How a shader uses an image.
    Usage, "the use of an image" {
        Float = "float",
        Integer = "integer",
        /// Loaded and stored as it is, without a sampler.
        Storage = "storage",
    }
}

/// What a descriptor of an image must describe: `2d_array float`. A texel buffer is `1d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct View {
    pub dimension: Dimension,
    pub usage: Usage,
}

/// The low byte of the MODE register when a wave starts: `; float_mode: 0xc0`.
///
/// Bits 0–1 round 32-bit results and bits 2–3 the others: to nearest, up, down or toward zero.
/// Bits 4–5 keep 32-bit denormals and bits 6–7 the others, in sources and in results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode(pub u8);

impl FloatMode {
    pub const ROUND_32_TOWARD_ZERO: u8 = 0x03;
    pub const ROUND_16_64_TOWARD_ZERO: u8 = 0x0c;
    pub const KEEP_DENORMALS_32: u8 = 0x30;
    pub const KEEP_DENORMALS_16_64: u8 = 0xc0;
}

/// RADV's: only 32-bit denormals are flushed.
impl Default for FloatMode {
    fn default() -> Self {
        Self(Self::KEEP_DENORMALS_16_64)
    }
}

/// `Display` writes the comment lines, leaving out those that have their default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub machine: Machine,
    pub stage: HardwareStage,
    pub workgroup_size: [u32; 3],
    pub lds_bytes: u32,
    /// For each invocation.
    pub scratch_bytes: u32,
    pub float_mode: FloatMode,
    pub arguments: Vec<(Registers, Argument)>,
    /// A set with no bindings here has binding B's buffer descriptor at 16·B.
    pub bindings: Vec<Binding>,
    pub linkage: Linkage,
}

impl Header {
    /// A compute shader of one invocation, with no arguments.
    pub fn new(machine: Machine) -> Self {
        Self {
            machine,
            stage: HardwareStage::Cs,
            workgroup_size: [1; 3],
            lds_bytes: 0,
            scratch_bytes: 0,
            float_mode: FloatMode::default(),
            arguments: Vec::new(),
            bindings: Vec::new(),
            linkage: Linkage::default(),
        }
    }

    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().fold(1, |product, &size| product.saturating_mul(size))
    }

    pub fn waves(&self) -> u32 {
        self.invocations().div_ceil(self.machine.lanes())
    }

    pub fn registers_of(&self, argument: Argument) -> Option<Registers> {
        self.arguments.iter().find(|row| row.1 == argument).map(|row| row.0)
    }
}

impl Display for Header {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = self.workgroup_size;
        writeln!(out, "; target: {}", self.machine.target)?;
        writeln!(out, "; wave_size: {}", self.machine.wave_size)?;
        writeln!(out, "; workgroup_size: {x}, {y}, {z}")?;
        writeln!(out, "; lds_bytes: {}", self.lds_bytes)?;
        if self.stage != HardwareStage::Cs {
            writeln!(out, "; hw_stage: {}", self.stage)?;
        }
        if self.scratch_bytes != 0 {
            writeln!(out, "; scratch_bytes: {}", self.scratch_bytes)?;
        }
        if self.float_mode != FloatMode::default() {
            writeln!(out, "; float_mode: {:#04x}", self.float_mode.0)?;
        }
        for (registers, argument) in &self.arguments {
            writeln!(out, "; arg: {registers} {argument}")?;
        }
        for Binding { set, binding, kind, count, offset, view } in &self.bindings {
            write!(
                out,
                "; binding: set {set} binding {binding} {kind} count {count} offset {offset}"
            )?;
            if let Some(View { dimension, usage }) = *view {
                write!(out, " {} {usage}", Dimension::ALL[dimension as usize].1.to_lowercase())?;
            }
            writeln!(out)?;
        }
        self.linkage.fmt(out)
    }
}
