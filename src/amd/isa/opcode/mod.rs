//! The opcode table.

/// Declares one section of the table: a constant and a row for each opcode.
///
/// A group gives the row that its members share, `=>`, and their names, each followed by whatever
/// sets it apart.
macro_rules! opcodes {
    (from $start:expr; $($shared:expr => {
        $($id:ident $(.$method:ident($($argument:expr),*))*),* $(,)?
    })*) => {
        #[allow(non_camel_case_types)]
        enum Position { $($($id,)*)* End }

        pub(super) const SECTION: std::ops::Range<u16> = $start..$start + Position::End as u16;

        #[allow(non_upper_case_globals)]
        pub(super) mod constants {
            use super::super::Opcode;
            $($(pub const $id: Opcode = Opcode(super::SECTION.start + super::Position::$id as u16);)*)*
        }

        pub(super) const ROWS: &[OpcodeInfo] = &[$($({
            $shared.named(stringify!($id)) $(.$method($($argument),*))* .with_implied_flags()
        },)*)*];
    };
}

mod compare;
mod graphics;
mod info;
mod lds;
mod memory;
mod scalar;
mod vector;

use std::fmt;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Target;
pub use info::{
    AtomicOp, Class, Condition, Encoding, Flags, OpcodeInfo, Operation, Part, Sampling, Slot,
    Transfer, Type,
};

/// Every opcode, under its name on the newest target that has it: `op::v_add_f32`.
pub mod op {
    pub use super::compare::constants::*;
    pub use super::graphics::constants::*;
    pub use super::lds::constants::*;
    pub use super::memory::constants::*;
    pub use super::scalar::constants::*;
    pub use super::vector::constants::*;
}

static TABLE: [OpcodeInfo; graphics::SECTION.end as usize] = {
    let sections =
        [scalar::ROWS, vector::ROWS, compare::ROWS, lds::ROWS, memory::ROWS, graphics::ROWS];
    let (mut table, mut section, mut start) = ([scalar::ROWS[0]; _], 0, 0);
    while section < sections.len() {
        let rows = sections[section];
        table.split_at_mut(start).1.split_at_mut(rows.len()).0.copy_from_slice(rows);
        (section, start) = (section + 1, start + rows.len());
    }
    table
};

/// One operation, whatever each target calls it. Its constants in [`op`] also work as patterns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(u16);

impl Opcode {
    pub fn info(self) -> &'static OpcodeInfo {
        &TABLE[usize::from(self.0)]
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len() as u16).map(Self)
    }

    pub fn exists_on(self, target: Target) -> bool {
        self.info().name(target).is_some()
    }

    /// The opcode that `target` calls `name`, which has no `_e32` or other suffix.
    pub fn from_name(name: &str, target: Target) -> Option<Self> {
        static BY_NAME: [OnceLock<FxHashMap<&str, Opcode>>; 4] = [const { OnceLock::new() }; 4];
        let by_name = BY_NAME[target as usize].get_or_init(|| {
            Self::all().filter_map(|opcode| Some((opcode.info().name(target)?, opcode))).collect()
        });
        by_name.get(name).copied()
    }

    /// The opcodes of a family: those of `target` with this encoding and meaning.
    ///
    /// For an LDS atomic, the one without a result comes first.
    pub fn family(
        target: Target,
        encoding: Encoding,
        operation: Operation,
    ) -> impl Iterator<Item = Self> {
        let section = match encoding {
            Encoding::Vopc => compare::SECTION,
            Encoding::Ds => lds::SECTION,
            Encoding::Image => graphics::SECTION,
            _ if encoding.is_vector_memory() => memory::SECTION,
            _ => scalar::SECTION,
        };
        section.map(Self).filter(move |opcode| {
            let info = opcode.info();
            info.encoding(target) == encoding
                && info.operation == operation
                && opcode.exists_on(target)
        })
    }

    /// `v_cmp_*`, or `v_cmpx_*` if it `writes_exec`. Unsigned types are `B16`, `B32` and `B64`.
    pub fn vector_compare(condition: Condition, ty: Type, writes_exec: bool) -> Option<Self> {
        static BY_MEANING: OnceLock<FxHashMap<(Operation, Type, bool), Opcode>> = OnceLock::new();
        let meaning = |info: &OpcodeInfo| {
            (info.operation, info.sources()[0].ty, info.has(Flags::WRITES_EXEC))
        };
        let comparisons = || compare::SECTION.map(Self);
        let table =
            BY_MEANING.get_or_init(|| comparisons().map(|it| (meaning(it.info()), it)).collect());
        table.get(&(Operation::Compare(condition), ty, writes_exec)).copied()
    }

    /// `s_cmp_*`.
    pub fn scalar_compare(condition: Condition, ty: Type) -> Option<Self> {
        Self::family(Target::Gfx900, Encoding::Sopc, Operation::Compare(condition))
            .find(|opcode| opcode.info().sources()[0].ty == ty)
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.info().id)
    }
}
