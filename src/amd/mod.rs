//! The AMD back end, and the emulator that checks it.

pub mod emu;
pub mod isa;
