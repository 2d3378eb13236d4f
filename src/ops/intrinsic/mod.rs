//! Intrinsics: their signatures and what they do to memory.

mod classic_names;
mod row;
mod table;

pub use classic_names::ClassicName;
pub use table::IntrinsicOp;

use super::name_table::NameTable;
use super::{Dialect, IndexKind, Modes};

/// How many components a source or result has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Fixed(u8),
    /// Any number, but the same for every such source and result of one instruction.
    Vector,
    Any,
}

/// A source of an intrinsic.
#[derive(Clone, Copy, Debug)]
pub struct IntrinsicSrc {
    pub name: &'static str,
    pub width: Width,
    /// Must be the result of a deref instruction.
    pub is_deref: bool,
    /// Some releases of Mesa lack it.
    pub is_optional: bool,
}

/// The result of an intrinsic.
#[derive(Clone, Copy, Debug)]
pub struct IntrinsicDest {
    pub width: Width,
    /// Its bit size, where there is only one.
    pub bits: Option<u8>,
}

/// Which releases of Mesa give an intrinsic an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Always,
    /// Added after Mesa 22.3.
    Recent,
    /// Dropped since Mesa 22.3 or 25.0.
    Former,
    /// Printed by few releases, or only when it is not the default.
    Rare,
}

impl Presence {
    /// Whether a new instruction in `dialect` gets the index.
    pub fn in_dialect(self, dialect: Dialect) -> bool {
        match self {
            Self::Always => true,
            Self::Recent => dialect == Dialect::Modern,
            Self::Former => dialect == Dialect::Classic,
            Self::Rare => false,
        }
    }
}

/// Which memory an access goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// What the first source, a deref, points to.
    Deref,
    /// The modes in the `mem_modes` index.
    Indexed,
    Fixed(Modes),
}

/// What an intrinsic does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    Load(Place),
    Store(Place),
    Atomic(Place),
    /// Writes through its first source what it reads through its second.
    Copy,
    /// Orders accesses to the place, and makes none.
    Fence(Place),
    /// May read and write anything in these modes, and whatever its deref sources point to.
    Opaque(Modes),
    /// Reads or writes a register of `decl_reg`.
    Register,
}

impl Effect {
    /// The modes that the operation alone determines.
    pub fn fixed_modes(self) -> Modes {
        match self {
            Self::Load(Place::Fixed(modes))
            | Self::Store(Place::Fixed(modes))
            | Self::Atomic(Place::Fixed(modes))
            | Self::Fence(Place::Fixed(modes))
            | Self::Opaque(modes) => modes,
            _ => Modes::empty(),
        }
    }
}

bitflags::bitflags! {
    /// What may be done with an intrinsic, and how its result varies over a subgroup.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// May be removed if its result is unused.
        const REMOVABLE = 1 << 0;
        /// Removable, and its result depends only on its sources and the invocation.
        const PURE = 1 << 1 | Self::REMOVABLE.bits();
        /// Its result depends on which other invocations execute it.
        const CONVERGENT = 1 << 2;
        /// Its result is the same for the whole subgroup, whatever its sources.
        const UNIFORM = 1 << 3;
        /// Its result may differ within a subgroup, whatever its sources.
        const VARYING = 1 << 4;
        /// May end the invocation or take away its effects.
        const KILLS = 1 << 5;
    }
}

/// One row of the table of intrinsics.
#[derive(Debug)]
pub struct IntrinsicInfo {
    pub name: &'static str,
    pub srcs: &'static [IntrinsicSrc],
    pub dest: Option<IntrinsicDest>,
    pub indices: &'static [(IndexKind, Presence)],
    pub traits: Traits,
    pub effect: Effect,
    /// The position of the source with the offset or address, for a lowered access.
    pub offset_src: Option<usize>,
    /// The position of the source with the value that is stored, or given to an atomic.
    pub value_src: Option<usize>,
}

impl IntrinsicInfo {
    /// The position of the source that the table calls `name`.
    pub fn src_named(&self, name: &str) -> Option<usize> {
        self.srcs.iter().position(|src| src.name == name)
    }

    pub fn has_index(&self, kind: IndexKind) -> bool {
        self.indices.iter().any(|&(each, _)| each == kind)
    }
}

impl IntrinsicOp {
    pub fn info(self) -> &'static IntrinsicInfo {
        &table::INFOS[self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        static BY_NAME: NameTable = NameTable::new(table::NAMES);
        BY_NAME.find(name).map(|position| Self::ALL[position])
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn is(self, traits: Traits) -> bool {
        self.info().traits.contains(traits)
    }
}
