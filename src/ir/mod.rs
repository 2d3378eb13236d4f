//! NIR in memory.
//!
//! A [`Shader`] has [`Globals`] and [`Function`]s. A function owns dense arenas of
//! instructions and blocks, addressed by 32-bit handles that stay valid while it is edited.
//! An instruction has at most one result, so a [`Value`] is the instruction that defines it.
//!
//! Control flow is a tree. A [`Region`] starts and ends with a [`Block`], and has a block
//! between any two [`Node`]s (ifs and loops). Edges are derived from the tree and the jumps.
//!
//! Only this module touches links and use lists. Read through `accessors.rs` and
//! `control_flow.rs`; write through [`Builder`], [`Function::rewrite`], `edit.rs`,
//! `restructure.rs` and `copy.rs`.

mod accessors;
mod builder;
mod builder_memory;
mod census;
mod control_flow;
mod copy;
mod deref;
mod edit;
mod edited;
mod function;
mod header;
mod inst;
mod layout;
mod members;
mod numeric;
mod restructure;
mod rewrite;
mod shader;
mod swizzle;
mod system_value;
mod type_names;
mod types;
mod variable;
mod varying;

pub use builder::{Builder, Cursor};
pub use census::Content;
pub use control_flow::{Block, Hint, If, Loop, Node, NodeKind, Region};
pub use copy::CopyMap;
pub use deref::{ArrayIndex, Deref, DerefKind};
pub use edited::Moment;
pub use function::{Changes, Function, Param, Use};
pub use header::{Header, HeaderLine};
pub use inst::{Alu, Inst, InstKind, Jump, Name, Shape, Spelling, Tex, TexFlags, Value};
pub use layout::{Extent, LayoutRule, Layouts, MissingLayout};
pub use members::{Member, MemberLayout};
pub use numeric::{Numeric, Scalar};
pub use restructure::Fragment;
pub use rewrite::{AluInst, Progress, Rewrite};
pub use shader::{FuncId, Functions, Globals, Shader};
pub use swizzle::{Src, Swizzle};
pub use system_value::SystemValue;
pub use types::{Type, TypeKind, Types};
pub use variable::{Initializer, Location, Precision, Streams, Var, VarFlags, Variable};
pub use varying::Slots;

/// How deeply control flow, types and derefs may nest.
pub const MAX_NESTING: usize = 512;
/// The most components that a value has.
pub const MAX_COMPONENTS: usize = 16;
