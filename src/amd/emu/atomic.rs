//! What each atomic operation leaves in memory.

use crate::amd::isa::AtomicOp;
use crate::num::{float_from_f64, float_to_f64, mask, sign_extend};

/// The new value. `data` holds the operand, and then what to compare with or a mask's bits to set.
pub(super) fn apply(op: AtomicOp, old: u64, [data, second]: [u64; 2], bytes: u8) -> u64 {
    let bits = 8 * bytes;
    let signed = |value| sign_extend(value, bits);
    let float = |value| float_to_f64(value, bits);
    let data_if = |wins: bool| if wins { data } else { old };
    let new = match op {
        AtomicOp::Swap => data,
        AtomicOp::CompareSwap => data_if(old == second),
        AtomicOp::FloatCompareSwap => data_if(float(old) == float(second)),
        AtomicOp::Add => old.wrapping_add(data),
        AtomicOp::Subtract => old.wrapping_sub(data),
        AtomicOp::ReverseSubtract => data.wrapping_sub(old),
        AtomicOp::SaturatingSubtract => old.saturating_sub(data),
        AtomicOp::SignedMin => data_if(signed(data) < signed(old)),
        AtomicOp::SignedMax => data_if(signed(data) > signed(old)),
        AtomicOp::UnsignedMin => old.min(data),
        AtomicOp::UnsignedMax => old.max(data),
        AtomicOp::And => old & data,
        AtomicOp::Or => old | data,
        AtomicOp::Xor => old ^ data,
        AtomicOp::MaskOr => old & !data | second,
        AtomicOp::WrappingIncrement if old >= data => 0,
        AtomicOp::WrappingIncrement => old + 1,
        AtomicOp::WrappingDecrement if old == 0 || old > data => data,
        AtomicOp::WrappingDecrement => old - 1,
        AtomicOp::FloatMin => data_if(float(data) < float(old) || float(old).is_nan()),
        AtomicOp::FloatMax => data_if(float(data) > float(old) || float(old).is_nan()),
        AtomicOp::FloatAdd => float_from_f64(float(old) + float(data), bits),
    };
    new & mask(bits)
}

/// The one or two operands of `bytes` each that lie together in an instruction's data.
pub(super) fn operands(data: u128, bytes: u8) -> [u64; 2] {
    [0, 8 * bytes].map(|shift| (data >> shift) as u64 & mask(8 * bytes))
}
