//! Runs NIR, and finds its races, divergent barriers and stray accesses.
//!
//! [`Program::new`] flattens a shader once, and a [`Machine`] runs it on any [`Launch`] and
//! [`Inputs`]. [`run`] does all of that for a [`Case`](crate::case::Case).

mod compile;
mod error_bounds;
mod fault;
mod generator;
mod history;
mod inputs;
mod interface;
mod launch;
mod machine;
mod memory;
mod order;
mod outcome;
mod program;
mod session;
mod slack;
pub mod texture;

pub use compile::{Conventions, invent_layouts};
pub use fault::{Fault, FaultKind, Stop};
pub use generator::{Generator, Hint, Usage};
pub use inputs::{Inputs, ResourceId};
pub use interface::Interface;
pub use launch::{DEFAULT_INVOCATIONS, Launch};
pub use machine::Machine;
pub use memory::{Location, Memory};
pub use outcome::{Event, Options, Outcome, Output, SlackOptions, Tracer};
pub use program::{DUAL_SOURCE_ROW, PIXEL_SLOPES, Program, ROWS_PER_WORKGROUP, VIEW_ROWS};
pub use session::{Finished, Settings, run};
pub use slack::{Sample, Slack};

/// The positions of the bits that are set.
#[inline(always)]
pub(crate) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
