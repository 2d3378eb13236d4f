//! Passes on barriers.

pub mod opt_barriers;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[&opt_barriers::PASS];
