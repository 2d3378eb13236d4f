//! The comments at the top of an assembly file, which say how it is launched.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::{Machine, Registers};
use crate::diag::one_of;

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

        impl Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(self.name())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().copied().find(|known| known.name() == name);
                found.ok_or_else(|| format!("{} must be {}", $noun, one_of(Self::ALL)))
            }
        }
    };
}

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
}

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
}

impl Argument {
    /// The arguments that take no number.
    const NAMED: &[(&str, Self)] = &[
        ("push_constants", Self::PushConstants),
        ("num_workgroups", Self::NumWorkgroups),
        ("num_workgroups_address", Self::NumWorkgroupsAddress),
        ("workgroup_id_x", Self::WorkgroupId(0)),
        ("workgroup_id_y", Self::WorkgroupId(1)),
        ("workgroup_id_z", Self::WorkgroupId(2)),
        ("local_id_x", Self::LocalId(0)),
        ("local_id_y", Self::LocalId(1)),
        ("local_id_z", Self::LocalId(2)),
        ("local_id_packed", Self::LocalIdPacked),
        ("tg_size", Self::TgSize),
        ("scratch_base", Self::ScratchBase),
        ("scratch_offset", Self::ScratchOffset),
    ];

    /// Whether it arrives in VGPRs.
    pub fn is_per_lane(self) -> bool {
        matches!(self, Self::LocalId(_) | Self::LocalIdPacked)
    }

    pub fn words(self) -> u8 {
        match self {
            Self::NumWorkgroups => 3,
            Self::NumWorkgroupsAddress | Self::ScratchBase => 2,
            _ => 1,
        }
    }

    pub(super) fn parse(name: &str, number: Option<u32>) -> Option<Self> {
        match (name, number) {
            ("descriptor_set", Some(set)) => Some(Self::DescriptorSet(set)),
            ("push_constant_word", Some(word)) => Some(Self::PushConstantWord(word)),
            (_, None) => Self::NAMED.iter().find(|row| row.0 == name).map(|row| row.1),
            _ => None,
        }
    }

    pub(super) fn names() -> impl Iterator<Item = &'static str> {
        Self::NAMED.iter().map(|row| row.0).chain(["descriptor_set", "push_constant_word"])
    }
}

impl Display for Argument {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::DescriptorSet(set) => write!(out, "descriptor_set {set}"),
            Self::PushConstantWord(word) => write!(out, "push_constant_word {word}"),
            _ => out
                .write_str(Self::NAMED.iter().find(|row| row.1 == *self).map_or("?", |row| row.0)),
        }
    }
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
        for Binding { set, binding, kind, count, offset } in &self.bindings {
            writeln!(
                out,
                "; binding: set {set} binding {binding} {kind} count {count} offset {offset}"
            )?;
        }
        Ok(())
    }
}
