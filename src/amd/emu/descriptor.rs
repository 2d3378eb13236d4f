//! The descriptors that the emulator's driver writes, and its instructions read.

use super::fault::{Fault, Outcome};
use crate::amd::isa::{Dimension, Target, Usage, View};
use crate::interp::texture::{TEXTURE_LEVELS, TEXTURE_SIZE};

/// The bytes of a texel in a texel buffer.
const TEXEL_BYTES: u32 = 16;

/// The four words that describe a buffer.
#[derive(Clone, Copy)]
pub(super) struct BufferDescriptor(pub [u32; 4]);

/// How a swizzled buffer interleaves its records.
#[derive(Clone, Copy)]
pub(super) struct Swizzle {
    /// The bytes of a record that stay together: 4 or 16.
    pub element: u32,
    /// How many records are interleaved: 8, 16, 32 or 64.
    pub records: u32,
}

impl BufferDescriptor {
    pub fn raw(address: u64, size: u32, target: Target) -> Self {
        Self([
            address as u32,
            (address >> 32) as u32 & 0xffff,
            size,
            target.info().raw_descriptor_format,
        ])
    }

    /// A swizzled ring without an end. If it `adds_lane`, each lane has a record of its own.
    pub fn swizzled(
        address: u64,
        stride: u32,
        swizzle: Swizzle,
        adds_lane: bool,
        target: Target,
    ) -> Self {
        let [low, high, records, format] = Self::raw(address, u32::MAX, target).0;
        let (enable, element) = match target {
            Target::Gfx1100 => (swizzle.element.ilog2() - 1, 0),
            Target::Gfx803 => (2, swizzle.element.ilog2() - 1),
            _ => (2, 0),
        };
        let layout =
            element << 19 | (swizzle.records.ilog2() - 3) << 21 | u32::from(adds_lane) << 23;
        Self([low, high | stride << 16 | enable << 30, records, format | layout])
    }

    pub fn base(self) -> u64 {
        u64::from(self.0[1] & 0xffff) << 32 | u64::from(self.0[0])
    }

    pub fn stride(self) -> u64 {
        (self.0[1] >> 16 & 0x3fff).into()
    }

    pub fn records(self) -> u64 {
        self.0[2].into()
    }

    pub fn adds_lane(self) -> bool {
        self.0[3] >> 23 & 1 != 0
    }

    pub fn swizzle(self, target: Target) -> Option<Swizzle> {
        let element = match target {
            Target::Gfx1100 => [0, 4, 8, 16][self.0[1] as usize >> 30],
            _ if self.0[1] >> 31 == 0 => 0,
            Target::Gfx803 => 2 << (self.0[3] >> 19 & 3),
            _ => 4,
        };
        (element != 0).then_some(Swizzle { element, records: 8 << (self.0[3] >> 21 & 3) })
    }

    /// The address of byte `offset` of record `index`.
    pub fn address(self, index: u64, offset: u64, target: Target) -> u64 {
        let Some(swizzle) = self.swizzle(target) else {
            return self.base() + index * self.stride() + offset;
        };
        let [element, together] = [swizzle.element, swizzle.records].map(u64::from);
        let block = index / together * self.stride() + offset / element * element;
        self.base() + block * together + index % together * element + offset % element
    }
}

/// What a descriptor with a format stands for. There is no memory behind it, so where hardware has
/// an address, it has a handle and a tag. The fields that shaders read are hardware's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Formatted {
    Image {
        handle: u32,
        view: View,
    },
    Texels {
        handle: u32,
        usage: Usage,
    },
    Sampler {
        handle: u32,
    },
    /// A position in the header's inputs.
    Attribute(u32),
}

impl Formatted {
    const IMAGE: u32 = 0x71;
    const TEXELS: u32 = 0x72;
    const SAMPLER: u32 = 0x73;
    const ATTRIBUTE: u32 = 0x74;

    pub fn encode(self, target: Target) -> [u32; 4] {
        match self {
            Self::Image { handle, view } => {
                let tag = Self::IMAGE << 8 | (view.usage as u32) << 4 | view.dimension as u32;
                let has_samples = view.dimension >= Dimension::D2Multisample;
                let last_level =
                    if has_samples { TEXTURE_LEVELS.ilog2() } else { TEXTURE_LEVELS - 1 };
                [handle, tag, 0, last_level << 16]
            }
            Self::Texels { handle, usage } => {
                let records = TEXTURE_SIZE * if target == Target::Gfx803 { TEXEL_BYTES } else { 1 };
                [handle, TEXEL_BYTES << 16 | Self::TEXELS << 8 | (usage as u32) << 4, records, 0]
            }
            Self::Sampler { handle } => [handle, Self::SAMPLER << 8, 0, 0],
            Self::Attribute(input) => [input, Self::ATTRIBUTE << 8, 0, 0],
        }
    }

    pub fn decode([handle, tag, ..]: [u32; 4]) -> Option<Self> {
        let usage = Usage::ALL.get(tag as usize >> 4 & 15).copied();
        let dimension = Dimension::ALL.get(tag as usize & 15).map(|it| it.0);
        Some(match tag >> 8 & 255 {
            Self::IMAGE => {
                Self::Image { handle, view: View { dimension: dimension?, usage: usage? } }
            }
            Self::TEXELS => Self::Texels { handle, usage: usage? },
            Self::SAMPLER => Self::Sampler { handle },
            Self::ATTRIBUTE => Self::Attribute(handle),
            _ => return None,
        })
    }
}

pub(super) fn wrong_descriptor<T>(wanted: &str) -> Outcome<T> {
    Err(Fault::new("bad-descriptor", format!("the descriptor is not that of {wanted}")))
}
