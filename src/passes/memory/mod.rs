//! The model of memory that every pass shares.
//!
//! - [`Effects`] says what an instruction reads, writes, acquires and releases.
//! - [`Aliases`] names what derefs point to, and compares two accesses.
//! - [`Journal`] compares one path with a whole run of accesses, in about constant time.

mod address;
mod alias;
mod describe;
mod effects;
mod journal;
mod paths;
mod scoped;

pub use address::Address;
pub use describe::name_of;
pub use effects::{Effects, Target, Touch, VISIBLE, aliasing_modes, is_ordered_access};
pub use journal::{Area, Event, Journal, Time};
pub use paths::{Aliases, Lanes, Path, Step, shared_blocks_may_overlap};
pub use scoped::Scoped;
