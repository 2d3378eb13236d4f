//! The tables of operations.

mod alu;

#[allow(unused_imports)]
pub(crate) use alu::for_each_alu_op;
pub use alu::{AluContext, AluInfo, AluInput, AluOp, AluType, BaseType, MAX_LANES};
