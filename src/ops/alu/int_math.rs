//! The longer bodies of integer operations.

use crate::num::{int_max, int_min, mask, sign_extend};

/// Clamps to the signed integers of this width.
pub(super) fn saturate(value: i128, bits: u8) -> i64 {
    value.clamp(int_min(bits).into(), int_max(bits).into()) as i64
}

/// Clamps to the unsigned integers of this width.
pub(super) fn saturate_unsigned(value: i128, bits: u8) -> u64 {
    value.clamp(0, mask(bits).into()) as u64
}

/// Room for any sum, difference or signed product.
pub(super) fn wide(value: impl Into<i128>) -> i128 {
    value.into()
}

pub(super) fn division_overflows(dividend: i64, divisor: i64, bits: u8) -> bool {
    divisor == 0 || (divisor == -1 && dividend == int_min(bits))
}

/// The remainder that has the sign of the divisor.
pub(super) fn floored_remainder(dividend: i64, divisor: i64) -> i64 {
    match dividend.checked_rem(divisor) {
        Some(remainder) if remainder != 0 && (remainder ^ divisor) < 0 => remainder + divisor,
        remainder => remainder.unwrap_or(0),
    }
}

/// Shifts count modulo the width.
#[inline(always)]
pub(super) fn shift_count(count: u64, bits: u8) -> u32 {
    count as u32 & (bits as u32 - 1)
}

pub(super) fn rotate_left(value: u64, count: u64, bits: u8) -> u64 {
    value << shift_count(count, bits) | value >> shift_count(count.wrapping_neg(), bits)
}

/// The position of the highest one, or -1.
pub(super) fn highest_one(value: u64) -> i64 {
    63 - i64::from(value.leading_zeros())
}

/// The number of zeros above the highest one, or -1.
pub(super) fn zeros_above(value: u64, bits: u8) -> i64 {
    if value == 0 { -1 } else { i64::from(bits) - 1 - highest_one(value) }
}

/// The bits that differ from the sign.
pub(super) fn unlike_sign(value: i64) -> u64 {
    (value ^ value >> 63) as u64
}

/// The `count` bits from `offset` up; whatever lies above bit 63 is zero.
pub(super) fn field(value: u64, offset: u64, count: u64) -> u64 {
    value.unbounded_shr(offset.min(64) as u32) & mask(count.min(64) as u8)
}

pub(super) fn signed_field(value: u64, offset: u64, count: u64) -> i64 {
    sign_extend(field(value, offset, count), count.clamp(1, 64) as u8)
}

/// Replaces the `count` bits of `base` from `offset` up.
pub(super) fn with_field(base: u64, insert: u64, offset: u64, count: u64) -> u64 {
    let place = |value: u64| value.unbounded_shl(offset.min(64) as u32);
    select_bits(place(mask(count.min(64) as u8)), place(insert), base)
}

pub(super) fn field_is_outside(offset: i64, count: i64, bits: u8) -> bool {
    count != 0 && (offset < 0 || count < 0 || offset + count > i64::from(bits))
}

pub(super) fn select_bits(selector: u64, ones: u64, zeros: u64) -> u64 {
    selector & ones | !selector & zeros
}

/// Element `index` of a word of `width`-bit elements.
pub(super) fn element(word: u64, index: impl Into<u64>, width: u64) -> u64 {
    field(word, index.into().saturating_mul(width), width)
}

pub(super) fn signed_element(word: u64, index: impl Into<u64>, width: u64) -> i64 {
    sign_extend(element(word, index, width), width as u8)
}

pub(super) fn element_is_outside(index: u64, width: u64, bits: u8) -> bool {
    index.saturating_mul(width) >= u64::from(bits)
}

/// Joins `width`-bit elements, the first one lowest.
pub(super) fn pack(elements: &[u64], width: u8) -> u64 {
    elements.iter().rev().fold(0, |word, element| word << width | element & mask(width))
}

pub(super) fn interleave(even: u64, odd: u64) -> u64 {
    (0..16).map(|bit| (even >> bit & 1 | (odd >> bit & 1) << 1) << (2 * bit)).sum()
}

/// The dot product of two 32-bit words of `width`-bit elements; each says if it is signed.
pub(super) fn packed_dot(a: (u64, bool), b: (u64, bool), width: u64) -> i64 {
    let read = |(word, signed): (u64, bool), index: u64| {
        if signed { signed_element(word, index, width) } else { element(word, index, width) as i64 }
    };
    (0..32 / width).map(|index| read(a, index) * read(b, index)).sum()
}

/// The summed distances between four bytes; `masked` skips those whose reference is zero.
pub(super) fn byte_distance(reference: u64, source: u64, masked: bool) -> u64 {
    (0..4u8)
        .map(|index| (element(reference, index, 8), element(source, index, 8)))
        .filter(|&(reference, _)| !masked || reference != 0)
        .map(|(reference, source)| reference.abs_diff(source))
        .sum()
}

/// Each selector byte picks one of eight bytes, the sign of an odd one, zeros or ones.
pub(super) fn permute_bytes(bytes: u64, selectors: u64) -> u64 {
    let choose = |index: u8| match element(selectors, index, 8) {
        byte @ 0..8 => element(bytes, byte, 8),
        half @ 8..12 => (signed_element(bytes, half - 8, 16) >> 15) as u64,
        12 => 0,
        _ => 0xff,
    };
    pack(&[0, 1, 2, 3].map(choose), 8)
}
