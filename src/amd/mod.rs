//! The AMD back end, and the emulator that checks it.

pub mod isa;
