//! Passes on ifs, loops, jumps and calls.

pub mod convert_to_lcssa;
mod exits;
pub mod inline_functions;
pub mod lower_continue_constructs;
pub mod lower_returns;
pub mod opt_dead_cf;
pub mod opt_remove_phis;
pub mod remove_non_entrypoints;
mod surgery;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[
    &lower_returns::PASS,
    &inline_functions::PASS,
    &remove_non_entrypoints::PASS,
    &lower_continue_constructs::PASS,
    &convert_to_lcssa::PASS,
    &opt_remove_phis::PASS,
    &opt_dead_cf::PASS,
];
