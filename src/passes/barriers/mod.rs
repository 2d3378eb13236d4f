//! Passes on barriers.

pub mod lower_legacy_barriers;
pub mod lower_memory_model;
pub mod opt_acquire_release_barriers;
pub mod opt_barrier_modes;
pub mod opt_barriers;
pub mod opt_redundant_barriers;
mod timeline;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[
    &opt_barriers::PASS,
    &opt_barrier_modes::PASS,
    &opt_redundant_barriers::PASS,
    &opt_acquire_release_barriers::PASS,
    &lower_memory_model::PASS,
    &lower_legacy_barriers::PASS,
];
