//! Integers and floats of each width.
//!
//! A value of any width is held as its bits, zero-extended to a `u64`.

mod float;
mod format;
mod int;

pub use float::{FloatMode, FloatModes, Rounding, float_from_f64, float_to_f64, flush_denormal};
pub use format::FloatFormat;
pub use int::{
    int_max, int_min, mask, parse_unsigned, parse_word, sign_bit, sign_extend, truncate,
};
