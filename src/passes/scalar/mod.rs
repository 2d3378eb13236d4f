//! Passes on SSA values that leave control flow as it is.

mod demanded;
pub mod lower_alu_to_scalar;
pub mod lower_phis_to_scalar;
pub mod opt_constant_folding;
pub mod opt_copy_prop;
pub mod opt_cse;
pub mod opt_dce;
pub mod opt_shrink_vectors;
pub mod opt_undef;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[
    &opt_dce::PASS,
    &opt_copy_prop::PASS,
    &opt_cse::PASS,
    &opt_constant_folding::PASS,
    &opt_undef::PASS,
    &opt_shrink_vectors::PASS,
    &lower_alu_to_scalar::PASS,
    &lower_phis_to_scalar::PASS,
];
