//! Where each location lies in a vertex that one shader stores for the next.

use super::pieces::{Coverage, Piece};
use crate::amd::isa::{Home, Varying};
use crate::ops::slot;

/// The slots that shaders without OpenGL's built-ins can take.
pub(super) const USUAL_SLOTS: u32 = 36;

/// Gives locations their slots of 16 bytes.
#[derive(Clone)]
pub(super) enum Slots {
    /// The same for every shader, so that shaders which are compiled apart agree.
    Fixed,
    /// Only these locations have a slot, in their order.
    Packed(Box<Coverage>),
}

impl Slots {
    /// For shaders that are compiled together: what is loaded, with every array that it is part of.
    pub fn between(stores: &[Piece], loads: &[Piece]) -> Self {
        let arrays = stores.iter().filter(|piece| piece.offset.is_some());
        Self::Packed(Box::new(Coverage::of(loads.iter().chain(arrays))))
    }

    pub fn of(&self, location: u32) -> Option<u32> {
        match self {
            Self::Fixed => Some(fixed_slot(location)),
            Self::Packed(kept) => (kept.mask(location) != 0).then(|| kept.rank(location)),
        }
    }

    /// The byte of a vertex at which a piece starts, without its run-time offset.
    pub fn byte_of(&self, piece: &Piece) -> Option<u32> {
        Some(16 * self.of(piece.location)? + 4 * u32::from(piece.component))
    }

    /// The bytes of a vertex that has `stored`.
    pub fn vertex_bytes(&self, stored: &Coverage) -> u32 {
        let locations = match self {
            Self::Fixed => stored,
            Self::Packed(kept) => kept,
        };
        16 * locations.locations().filter_map(|it| self.of(it)).max().map_or(0, |last| last + 1)
    }

    pub fn varyings(&self, coverage: &Coverage) -> Vec<Varying> {
        let varying = |location| {
            let home = if is_per_patch(location) { Home::Patch } else { Home::Slot };
            Some(coverage.varying(location, home, self.of(location)?))
        };
        coverage.locations().filter_map(varying).collect()
    }
}

/// An odd number of words puts neighbouring vertices into different banks of LDS.
pub(super) fn lds_stride(vertex_bytes: u32) -> u32 {
    vertex_bytes | 4
}

pub(super) fn is_per_patch(location: u32) -> bool {
    matches!(location, slot::TESS_LEVEL_OUTER | slot::TESS_LEVEL_INNER | slot::PATCH0..)
}

/// The slots of a patch are numbered apart from those of a vertex.
pub(super) fn fixed_slot(location: u32) -> u32 {
    match location {
        slot::POS | slot::TESS_LEVEL_OUTER => 0,
        slot::PSIZ | slot::TESS_LEVEL_INNER => 1,
        slot::CLIP_DIST0 => 2,
        slot::CLIP_DIST1 => 3,
        slot::VAR0..slot::PATCH0 => 4 + location - slot::VAR0,
        slot::PATCH0.. => 2 + location - slot::PATCH0,
        _ => USUAL_SLOTS + location,
    }
}
