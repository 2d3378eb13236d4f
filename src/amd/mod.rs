//! The AMD back end, and the emulator that checks it.

mod compile;
pub mod emu;
pub mod isa;
pub mod isel;
pub mod lower;
pub mod mir;
pub mod stage;

pub use compile::{Lowered, Step};
