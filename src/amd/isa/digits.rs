//! Appends numbers to text. Assembly is mostly numbers, and `core::fmt` takes long over each.

#[inline]
pub(super) fn push_decimal(out: &mut String, number: i32) {
    if number < 0 {
        out.push('-');
    }
    push_digits::<10>(out, number.unsigned_abs());
}

pub(super) fn push_hex(out: &mut String, number: u32) {
    out.push_str("0x");
    push_digits::<16>(out, number);
}

fn push_digits<const RADIX: u32>(out: &mut String, number: u32) {
    let digit = |value: u32| char::from_digit(value % RADIX, RADIX).unwrap_or('0');
    if number >= RADIX * RADIX {
        push_digits::<RADIX>(out, number / RADIX / RADIX);
    }
    if number >= RADIX {
        out.push(digit(number / RADIX));
    }
    out.push(digit(number));
}
