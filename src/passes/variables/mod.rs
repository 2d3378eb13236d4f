//! Passes on variables, and on the loads, stores and copies of memory.

mod copies;
mod derefs;
pub mod lower_global_vars_to_local;
pub mod lower_var_copies;
pub mod lower_variable_initializers;
pub mod lower_vars_to_ssa;
pub mod opt_deref;
pub mod remove_dead_variables;
pub mod split_var_copies;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[
    &lower_variable_initializers::PASS,
    &lower_global_vars_to_local::PASS,
    &split_var_copies::PASS,
    &lower_var_copies::PASS,
    &lower_vars_to_ssa::PASS,
    &opt_deref::PASS,
    &remove_dead_variables::PASS,
];
