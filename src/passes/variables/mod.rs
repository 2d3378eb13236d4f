//! Passes on variables, and on the loads, stores and copies of memory.

mod copies;
mod copy_sources;
mod derefs;
pub mod lower_global_vars_to_local;
pub mod lower_var_copies;
pub mod lower_variable_initializers;
pub mod lower_vars_to_ssa;
pub mod opt_combine_stores;
pub mod opt_copy_prop_vars;
pub mod opt_dead_write_vars;
pub mod opt_deref;
pub mod opt_load_store_vectorize;
pub mod remove_dead_variables;
pub mod split_var_copies;
pub mod split_vars;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[
    &lower_variable_initializers::PASS,
    &lower_global_vars_to_local::PASS,
    &split_var_copies::PASS,
    &lower_var_copies::PASS,
    &split_vars::STRUCTS,
    &split_vars::ARRAYS,
    &lower_vars_to_ssa::PASS,
    &opt_deref::PASS,
    &opt_copy_prop_vars::PASS,
    &opt_combine_stores::PASS,
    &opt_dead_write_vars::PASS,
    &opt_load_store_vectorize::PASS,
    &remove_dead_variables::PASS,
];
