//! Passes over physical registers, which end in code that the hardware can run.

mod branches;
mod dataflow;
mod dual;
mod forms;
mod hazards;
mod scalar_writes;
mod waitcnt;

pub use branches::simplify_branches;
pub use dual::pair_dual_issue;
pub use forms::choose_forms;
pub use hazards::avoid_hazards;
pub use scalar_writes::{remove_idle_scalar_writes, set_lds_limit};
pub use waitcnt::insert_waits;
