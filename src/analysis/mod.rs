//! Facts that are computed from a function and keyed by its handles. An edit outdates them.

mod cfg;
mod dominance;

pub use cfg::Cfg;
pub use dominance::Dominance;
