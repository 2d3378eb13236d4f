//! Algebra on ALU instructions: rules in a language of their own, and what needs code.
//!
//! `rules/` holds the built-in rules, and `docs/rules.md` describes their language.

pub mod check;
mod controls;
pub mod fold_workgroup_size;
mod index;
mod language;
mod matcher;
pub mod opt_algebraic;
pub mod opt_idiv_const;
mod replace;
mod rule;
mod rule_set;
mod values;
mod vectors;

use super::Pass;
pub use rule_set::{BUILTIN_FILES, RuleSet};

pub(super) const PASSES: &[&Pass] =
    &[&opt_algebraic::PASS, &opt_idiv_const::PASS, &fold_workgroup_size::PASS];
