//! Passes over the machine IR in SSA form.

mod combine;
mod dead_code;
mod extracts;
mod legalize;
mod pair_lds;
mod reuse;
mod schedule;

pub use combine::combine;
pub use legalize::legalize;
pub use pair_lds::pair_lds_accesses;
pub use reuse::reuse;
pub use schedule::schedule;
