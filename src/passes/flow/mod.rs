//! Passes on ifs, loops, jumps and calls.

mod conditions;
pub mod convert_to_lcssa;
pub mod divergence_analysis;
mod exits;
mod first_iteration;
pub mod hoisting;
pub mod inline_functions;
mod known_conditions;
pub mod lower_continue_constructs;
pub mod lower_returns;
pub mod opt_dead_cf;
pub mod opt_if;
pub mod opt_licm;
pub mod opt_loop;
pub mod opt_loop_unroll;
pub mod opt_peephole_select;
pub mod opt_remove_phis;
pub mod opt_sink;
pub mod remove_non_entrypoints;
pub mod speculation;
pub(crate) mod surgery;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[
    &lower_returns::PASS,
    &inline_functions::PASS,
    &remove_non_entrypoints::PASS,
    &lower_continue_constructs::PASS,
    &convert_to_lcssa::PASS,
    &opt_remove_phis::PASS,
    &opt_dead_cf::PASS,
    &opt_if::PASS,
    &opt_peephole_select::PASS,
    &opt_loop::PASS,
    &opt_loop_unroll::PASS,
    &opt_licm::PASS,
    &opt_sink::PASS,
    &divergence_analysis::PASS,
];
