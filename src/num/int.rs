//! Two's-complement integers of 1 to 64 bits.

/// The lowest `bits` bits set, for 0 to 64 bits.
#[inline(always)]
pub const fn mask(bits: u8) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The lowest `bits` bits of `value`.
#[inline(always)]
pub const fn truncate(value: u64, bits: u8) -> u64 {
    value & mask(bits)
}

/// Reads the lowest `bits` bits of `value`, at least one, as a signed integer.
#[inline(always)]
pub const fn sign_extend(value: u64, bits: u8) -> i64 {
    let unused = 64u32.wrapping_sub(bits as u32);
    (value.wrapping_shl(unused) as i64).wrapping_shr(unused)
}

/// The highest bit of a value of this width.
#[inline(always)]
pub const fn sign_bit(bits: u8) -> u64 {
    mask(bits) ^ (mask(bits) >> 1)
}

/// The largest signed integer of this width.
#[inline(always)]
pub const fn int_max(bits: u8) -> i64 {
    (mask(bits) >> 1) as i64
}

/// The smallest signed integer of this width.
#[inline(always)]
pub const fn int_min(bits: u8) -> i64 {
    !int_max(bits)
}

/// Reads a decimal number, or a hexadecimal one after `0x`.
pub fn parse_unsigned(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// Like [`parse_unsigned`], for 32 bits that may also be written as a negative number.
pub fn parse_word(text: &str) -> Option<u32> {
    match parse_unsigned(text) {
        Some(number) => number.try_into().ok(),
        None => text.parse().ok().map(i32::cast_unsigned),
    }
}
