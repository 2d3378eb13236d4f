//! Tools for finding out what a pass did.

mod validate_each;

pub use validate_each::ValidateEach;
