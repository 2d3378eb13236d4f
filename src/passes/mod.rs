//! Passes, and the driver that runs them.
//!
//! A new pass is a file with a `PASS` constant, a line in its folder's `PASSES`, and a test.

pub mod algebraic;
pub mod barriers;
mod driver;
pub mod flow;
pub mod io;
pub mod memory;
mod optimize;
pub mod scalar;
pub mod ssa;
pub mod variables;

pub use driver::{
    Context, Observer, OptionKind, Options, Pass, PassOption, Pipeline, PipelineError, Registry,
    Report, Run, Settings, Step,
};
pub use optimize::OPTIMIZE;

/// The passes that every back end may use, under their headings.
const GROUPS: &[(&str, &[&Pass])] = &[
    ("Algebra", algebraic::PASSES),
    ("Barriers", barriers::PASSES),
    //
    ("Control flow", flow::PASSES),
    //
    ("Inputs, outputs and addresses", io::PASSES),
    ("Variables and memory", variables::PASSES),
    ("Values", scalar::PASSES),
];

impl Registry {
    /// The passes of this module.
    pub fn standard() -> Self {
        let mut registry = Self::default();
        GROUPS.iter().for_each(|(heading, passes)| registry.add(heading, passes));
        registry
    }
}
