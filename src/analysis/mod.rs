//! Facts that are computed from a function and keyed by its handles. An edit outdates them.

mod call_graph;
mod cfg;
mod divergence;
mod dominance;
pub mod indexed_locals;
pub mod loops;
mod range;
pub mod structure;

pub use call_graph::{CallGraph, CallSite};
pub use cfg::Cfg;
pub use divergence::Divergence;
pub use dominance::Dominance;
pub use range::{FloatRange, IntRange, Ranges};
