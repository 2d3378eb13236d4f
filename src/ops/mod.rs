//! The tables of operations, and the typed values that their indices hold.

mod alu;
mod float_controls;
mod index;
mod index_types;
mod intrinsic;
mod io;
mod memory;
mod name_table;
pub(crate) mod named;
mod stage;
mod texture;

pub use alu::{AluContext, AluInfo, AluInput, AluOp, AluType, BaseType, MAX_LANES};
pub(crate) use alu::{cube, for_each_alu_op};
pub use float_controls::AluFlags;
pub use index::{
    DescriptorType, Feedback, Index, IndexKind, Key, RoundingMode, SwizzleMask, WriteMask, idx,
};
pub use index_types::{
    BadValue, IndexContext, IndexType, component_letters, component_of_letter, write_decimal,
};
pub use intrinsic::{
    ClassicName, Effect, IntrinsicDest, IntrinsicInfo, IntrinsicOp, IntrinsicSrc, Place, Presence,
    Traits, Width,
};
pub use io::{InterpMode, IoFlags, IoSemantics, parse_location, slot, write_location};
pub use memory::{Access, AtomicOp, Barrier, Modes, Scope, Semantics};
pub use stage::{Dialect, Stage};
pub use texture::{Dim, TexOp, TexSrc};
