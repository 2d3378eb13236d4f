//! Passes that replace variables and derefs by locations, addresses and system-value loads.

mod address;
pub mod assign_io_locations;
mod derefs;
pub mod io_add_const_offset_to_base;
pub mod lower_compute_system_values;
pub mod lower_explicit_io;
pub mod lower_io;
pub mod lower_system_values;
pub mod lower_vars_to_explicit_types;
mod pointer_uses;
mod varying_access;

use super::Pass;

pub(super) const PASSES: &[&Pass] = &[
    &assign_io_locations::PASS,
    &lower_io::PASS,
    &io_add_const_offset_to_base::PASS,
    &lower_vars_to_explicit_types::PASS,
    &lower_explicit_io::PASS,
    &lower_system_values::PASS,
    &lower_compute_system_values::PASS,
];
