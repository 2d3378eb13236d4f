//! Passes on SSA values that leave control flow as it is.

pub mod opt_dce;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[&opt_dce::PASS];
