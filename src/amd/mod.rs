//! The AMD back end, and the emulator that checks it.

mod assembly;
pub mod compare;
mod compile;
pub mod emu;
mod finish;
pub mod isa;
pub mod isel;
pub mod lower;
pub mod mir;
mod occupancy;
mod opt;
pub mod regalloc;
pub mod stage;

pub use assembly::{Assembly, Statistics};
pub use compile::{Lowered, Step};
