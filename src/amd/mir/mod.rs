//! The machine IR: AMD instructions on virtual registers, and later on physical ones.
//!
//! A [`Program`] has two graphs on the same blocks. The wave follows each block's [`Exit`], and
//! runs both arms of a divergent if. A lane follows [`Block::lane_successors`], as in the source.
//! VGPRs are live along the lanes' graph, and everything else along the wave's.
//!
//! A temporary is a run of 32-bit words, each of which is live on its own, so an operand can name
//! part of one. Temporaries are in SSA form, but for the few that are made mutable. A phi's sources
//! are defined by a copy at the end of each predecessor, and all get the register of its result.

mod barrier;
mod inst;
mod liveness;
mod operand;
mod paths;
mod print;
mod program;

pub use barrier::{Barrier, Storage};
pub use inst::{Inst, Marks, Op};
pub use liveness::{Liveness, Pressure, Segment, peak};
pub use operand::{File, Operand, Reg};
pub(super) use print::Annotator;
pub use program::{Block, BlockId, Exit, Phi, Program, RegisterCounts, Temps};
