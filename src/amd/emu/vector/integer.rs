//! What the integer and bit instructions compute.

use std::cmp::Ordering;

use super::Semantics::{self, Exact, Wide, Word};
use super::bits_of;
use crate::amd::isa::{Condition, Opcode, Type, op};
use crate::num::{int_max, int_min, mask, sign_extend};

pub(super) fn semantics(opcode: Opcode) -> Option<Semantics> {
    arithmetic(opcode).or_else(|| ordering(opcode)).or_else(|| bitwise(opcode))
}

fn arithmetic(opcode: Opcode) -> Option<Semantics> {
    let unsigned = |exact| Exact { signed: false, exact };
    let signed = |exact| Exact { signed: true, exact };
    Some(match opcode {
        op::v_add_nc_u32 | op::v_add_co_u32 | op::v_add_co_ci_u32 | op::v_add_nc_u16 => {
            unsigned(|a, b, carry| a + b + carry)
        }
        op::v_sub_nc_u32 | op::v_sub_co_u32 | op::v_sub_co_ci_u32 | op::v_sub_nc_u16 => {
            unsigned(|a, b, borrow| a - b - borrow)
        }
        op::v_subrev_nc_u32 | op::v_subrev_co_u32 | op::v_subrev_co_ci_u32 | op::v_subrev_u16 => {
            unsigned(|a, b, borrow| b - a - borrow)
        }
        op::v_add_nc_i32 | op::v_add_nc_i16 => signed(|a, b, _| a + b),
        op::v_sub_nc_i32 | op::v_sub_nc_i16 => signed(|a, b, _| a - b),
        op::v_mad_u16 | op::v_mad_legacy_u16 | op::v_mad_u32_u16 | op::v_mad_u64_u32 => {
            unsigned(|a, b, c| a * b + c)
        }
        op::v_mad_i16 | op::v_mad_legacy_i16 | op::v_mad_i32_i16 | op::v_mad_i64_i32 => {
            signed(|a, b, c| a * b + c)
        }
        op::v_mul_u32_u24 | op::v_mad_u32_u24 => {
            unsigned(|a, b, c| (a & LOW_24) * (b & LOW_24) + c)
        }
        op::v_mul_i32_i24 | op::v_mad_i32_i24 => signed(|a, b, c| signed_24(a) * signed_24(b) + c),
        op::v_mul_hi_u32_u24 => unsigned(|a, b, _| ((a & LOW_24) * (b & LOW_24)) >> 32),
        op::v_mul_hi_i32_i24 => signed(|a, b, _| (signed_24(a) * signed_24(b)) >> 32),
        op::v_mul_lo_u32 | op::v_mul_lo_u16 => Word(|a, b, _| a.wrapping_mul(b)),
        op::v_mul_hi_u32 => Wide(|a, b, _| (a * b) >> 32),
        op::v_mul_hi_i32 => signed(|a, b, _| (a * b) >> 32),
        op::v_add3_u32 => Wide(|a, b, c| a + b + c),
        op::v_lshl_add_u32 => Word(|a, b, c| a.wrapping_shl(b).wrapping_add(c)),
        op::v_add_lshl_u32 => Word(|a, b, c| a.wrapping_add(b).wrapping_shl(c)),
        op::v_xad_u32 => Wide(|a, b, c| (a ^ b) + c),
        op::v_sad_u32 => unsigned(|a, b, c| (a - b).abs() + c),
        op::v_sad_u16 => unsigned(|a, b, c| distance(a, b, 16, |_| true) + c),
        op::v_sad_u8 => unsigned(|a, b, c| distance(a, b, 8, |_| true) + c),
        op::v_sad_hi_u8 => unsigned(|a, b, c| (distance(a, b, 8, |_| true) << 16) + c),
        op::v_msad_u8 => unsigned(|a, b, c| distance(a, b, 8, |reference| reference != 0) + c),
        op::v_lerp_u8 => Word(|a, b, c| {
            let byte = |at: u32| (((a >> at & 255) + (b >> at & 255) + (c >> at & 1)) / 2) << at;
            [0, 8, 16, 24].map(byte).iter().sum()
        }),
        op::v_cvt_i32_i16 => signed(|a, _, _| a),
        op::v_cvt_pk_u16_u32 => Word(|a, b, _| a.min(0xffff) | b.min(0xffff) << 16),
        op::v_cvt_pk_i16_i32 => Word(|a, b, _| {
            let [low, high] = [a, b].map(|it| (it as i32).clamp(-0x8000, 0x7fff) as u32);
            low & 0xffff | high << 16
        }),
        op::v_sat_pk_u8_i16 => Word(|a, _, _| {
            let [low, high] = [a, a >> 16].map(|it| (it as i16).clamp(0, 255) as u32);
            low | high << 8
        }),
        _ => return None,
    })
}

fn ordering(opcode: Opcode) -> Option<Semantics> {
    let signed = opcode.info().id.contains("_i");
    let exact: fn(i128, i128, i128) -> i128 = match opcode {
        op::v_min_i32 | op::v_min_u32 | op::v_min_i16 | op::v_min_u16 => |a, b, _| a.min(b),
        op::v_max_i32 | op::v_max_u32 | op::v_max_i16 | op::v_max_u16 => |a, b, _| a.max(b),
        op::v_min3_i32 | op::v_min3_u32 | op::v_min3_i16 | op::v_min3_u16 => {
            |a, b, c| a.min(b).min(c)
        }
        op::v_max3_i32 | op::v_max3_u32 | op::v_max3_i16 | op::v_max3_u16 => {
            |a, b, c| a.max(b).max(c)
        }
        op::v_med3_i32 | op::v_med3_u32 | op::v_med3_i16 | op::v_med3_u16 => {
            |a, b, c| c.clamp(a.min(b), a.max(b))
        }
        op::v_minmax_i32 | op::v_minmax_u32 => |a, b, c| a.min(b).max(c),
        op::v_maxmin_i32 | op::v_maxmin_u32 => |a, b, c| a.max(b).min(c),
        _ => return None,
    };
    Some(Exact { signed, exact })
}

fn bitwise(opcode: Opcode) -> Option<Semantics> {
    Some(match opcode {
        op::v_mov_b32 | op::v_mov_b16 | op::v_cvt_u32_u16 => Word(|a, _, _| a),
        op::v_cndmask_b32 | op::v_cndmask_b16 => Word(|a, b, pick| if pick != 0 { b } else { a }),
        op::v_not_b32 | op::v_not_b16 => Word(|a, _, _| !a),
        op::v_and_b32 | op::v_and_b16 => Word(|a, b, _| a & b),
        op::v_or_b32 | op::v_or_b16 | op::v_or3_b32 => Word(|a, b, c| a | b | c),
        op::v_xor_b32 | op::v_xor_b16 | op::v_xor3_b32 => Word(|a, b, c| a ^ b ^ c),
        op::v_xnor_b32 => Word(|a, b, _| !(a ^ b)),
        op::v_and_or_b32 => Word(|a, b, c| a & b | c),
        op::v_lshl_or_b32 => Word(|a, b, c| a.wrapping_shl(b) | c),
        op::v_lshlrev_b32 => Word(|by, a, _| a.wrapping_shl(by)),
        op::v_lshrrev_b32 => Word(|by, a, _| a.wrapping_shr(by)),
        op::v_ashrrev_i32 => Word(|by, a, _| (a as i32).wrapping_shr(by) as u32),
        op::v_lshlrev_b16 => Word(|by, a, _| a << (by % 16)),
        op::v_lshrrev_b16 => Word(|by, a, _| a >> (by % 16)),
        op::v_ashrrev_i16 => Word(|by, a, _| (a as i16).wrapping_shr(by) as u32),
        op::v_lshlrev_b64 => Wide(|by, a, _| a << (by % 64)),
        op::v_lshrrev_b64 => Wide(|by, a, _| a >> (by % 64)),
        op::v_ashrrev_i64 => Wide(|by, a, _| (a as i64 >> (by % 64)) as u64),
        op::v_alignbit_b32 => Wide(|high, low, by| (high << 32 | low) >> (by % 32)),
        op::v_alignbyte_b32 => Wide(|high, low, by| (high << 32 | low) >> (by % 4 * 8)),
        op::v_bfe_u32 => Wide(|a, first, width| a >> (first % 32) & mask(width as u8 % 32)),
        op::v_bfe_i32 => Word(|a, first, width| match width as u8 % 32 {
            0 => 0,
            width => sign_extend((a as i32).wrapping_shr(first) as u64, width) as u32,
        }),
        op::v_bfi_b32 => Word(|pick, a, b| pick & a | !pick & b),
        op::v_bfm_b32 => Wide(|width, first, _| mask(width as u8 % 32) << (first % 32)),
        op::v_bfrev_b32 => Word(|a, _, _| a.reverse_bits()),
        op::v_bcnt_u32_b32 => Word(|a, b, _| a.count_ones().wrapping_add(b)),
        op::v_clz_i32_u32 => Word(|a, _, _| position_or_none(a.into(), a.leading_zeros())),
        op::v_ctz_i32_b32 => Word(|a, _, _| position_or_none(a.into(), a.trailing_zeros())),
        op::v_cls_i32 => Word(|a, _, _| leading_sign_bits((a as i32).into(), 32)),
        op::v_perm_b32 => Wide(permute_bytes),
        // The third source is filled with the lanes below each one.
        op::v_mbcnt_lo_u32_b32 | op::v_mbcnt_hi_u32_b32 => {
            Word(|a, b, below| (a & below).count_ones().wrapping_add(b))
        }
        _ => return None,
    })
}

const LOW_24: i128 = 0xff_ffff;

fn signed_24(value: i128) -> i128 {
    sign_extend(value as u64, 24).into()
}

/// The sum of the differences between those parts of two words whose part of `b` `counts`.
fn distance(a: i128, b: i128, width: u8, counts: fn(i128) -> bool) -> i128 {
    let parts = (0..32).step_by(width.into());
    let pairs = parts.map(|at| [a, b].map(|word| word >> at & i128::from(mask(width))));
    pairs.filter(|&[_, b]| counts(b)).map(|[a, b]| (a - b).abs()).sum()
}

fn permute_bytes(high: u64, low: u64, selectors: u64) -> u64 {
    let bytes = high << 32 | low;
    let byte = |at: u64| match selectors >> at & 255 {
        index @ 0..8 => bytes >> (8 * index) & 255,
        sign @ 8..12 => (bytes >> (16 * (sign - 8) + 15) & 1) * 255,
        12 => 0,
        _ => 255,
    };
    [0, 8, 16, 24].map(|at| byte(at) << at).iter().sum()
}

/// An exact result as a register holds it, and whether it did not fit.
#[inline(always)]
pub(super) fn fit(exact: i128, bits: u8, signed: bool, saturates: bool) -> (u64, bool) {
    let nearest = match signed {
        true => exact.clamp(int_min(bits).into(), int_max(bits).into()),
        false => exact.clamp(0, mask(bits).into()),
    };
    (if saturates { nearest } else { exact } as u64, nearest != exact)
}

#[inline(always)]
pub fn compare_integers(a: u64, b: u64, ty: Type) -> Condition {
    let order = match ty {
        Type::I16 | Type::I32 | Type::I64 => {
            sign_extend(a, bits_of(ty)).cmp(&sign_extend(b, bits_of(ty)))
        }
        _ => a.cmp(&b),
    };
    outcome(Some(order))
}

#[inline(always)]
pub(super) fn outcome(order: Option<Ordering>) -> Condition {
    match order {
        Some(Ordering::Less) => Condition::LESS,
        Some(Ordering::Equal) => Condition::EQUAL,
        Some(Ordering::Greater) => Condition::GREATER,
        None => Condition::UNORDERED,
    }
}

/// A search for a set bit gives -1 when there is none.
pub fn position_or_none(searched: u64, position: u32) -> u32 {
    if searched == 0 { u32::MAX } else { position }
}

/// How many bits from the top equal the sign, or -1 if all do.
pub fn leading_sign_bits(value: i64, bits: u8) -> u32 {
    let differing = (value ^ value >> 63) as u64;
    position_or_none(differing, (differing << (64 - bits)).leading_zeros())
}
