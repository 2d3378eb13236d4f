//! Every ALU operation, with its signature and its meaning.
//!
//! A row reads `name(operands) -> result [properties] = body, undefined if condition;`.
//! `operand.rs` explains the types, and `row.rs` the properties. A body computes the one
//! component `cx.component` of its result.

use std::f64::consts::TAU;

use super::AluInfo;
use super::float_math::*;
use super::int_math::*;
use super::operand::*;
use super::row::{Kernel, alu_ops, describe, map_lanes, property};
use crate::num::Rounding::{Down, NearestEven, TowardZero, Up};
use crate::num::{FloatFormat, mask, sign_bit, sign_extend};

const E4M3FN: FloatFormat = FloatFormat::E4M3FN;
const E5M2: FloatFormat = FloatFormat::E5M2;

alu_ops! {
    context cx;

    // Moves and selections
    mov(a: uint) -> uint = a;
    vec2(a: one<uint>, b: one<uint>) -> [uint; 2] = cx.pick([a, b]);
    vec3(a: one<uint>, b: one<uint>, c: one<uint>) -> [uint; 3] = cx.pick([a, b, c]);
    vec4(a: one<uint>, b: one<uint>, c: one<uint>, d: one<uint>) -> [uint; 4]
        = cx.pick([a, b, c, d]);
    vec5(a: one<uint>, b: one<uint>, c: one<uint>, d: one<uint>, e: one<uint>) -> [uint; 5]
        = cx.pick([a, b, c, d, e]);
    vec8(
        a: one<uint>, b: one<uint>, c: one<uint>, d: one<uint>, e: one<uint>, f: one<uint>,
        g: one<uint>, h: one<uint>
    ) -> [uint; 8] = cx.pick([a, b, c, d, e, f, g, h]);
    vec16(
        a: one<uint>, b: one<uint>, c: one<uint>, d: one<uint>, e: one<uint>, f: one<uint>,
        g: one<uint>, h: one<uint>, i: one<uint>, j: one<uint>, k: one<uint>, l: one<uint>,
        m: one<uint>, n: one<uint>, o: one<uint>, p: one<uint>
    ) -> [uint; 16] = cx.pick([a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]);
    bcsel(test: bool1, a: uint, b: uint) -> uint = if test { a } else { b };
    b8csel(test: bool8, a: uint, b: uint) -> uint = if test { a } else { b };
    b16csel(test: bool16, a: uint, b: uint) -> uint = if test { a } else { b };
    b32csel(test: bool32, a: uint, b: uint) -> uint = if test { a } else { b };
    icsel_eqz(test: int, a: int, b: int) -> int [added] = if test == 0 { a } else { b };
    i32csel_gt(test: int32, a: int32, b: int32) -> int32 = if test > 0 { a } else { b };
    i32csel_ge(test: int32, a: int32, b: int32) -> int32 = if test >= 0 { a } else { b };
    fcsel(test: float32, a: float32_bits, b: float32_bits) -> float32_bits
        = if test != 0.0 { a } else { b };
    fcsel_gt(test: float32, a: float32_bits, b: float32_bits) -> float32_bits
        = if test > 0.0 { a } else { b };
    fcsel_ge(test: float32, a: float32_bits, b: float32_bits) -> float32_bits
        = if test >= 0.0 { a } else { b };

    // Integer arithmetic, which wraps unless it says otherwise
    ineg(a: int) -> int = a.wrapping_neg();
    iabs(a: int) -> int = a.wrapping_abs();
    isign(a: int) -> int = a.signum();
    iadd(a: int, b: int) -> int [commutative, associative] = a.wrapping_add(b);
    iadd3(a: int, b: int, c: int) -> int [commutative] = a.wrapping_add(b).wrapping_add(c);
    isub(a: int, b: int) -> int = a.wrapping_sub(b);
    iadd_sat(a: int, b: int) -> int [commutative] = saturate(wide(a) + wide(b), cx.bits);
    isub_sat(a: int, b: int) -> int = saturate(wide(a) - wide(b), cx.bits);
    uadd_sat(a: uint, b: uint) -> uint [commutative]
        = saturate_unsigned(wide(a) + wide(b), cx.bits);
    usub_sat(a: uint, b: uint) -> uint = a.saturating_sub(b);
    uadd_carry(a: uint, b: uint) -> uint [commutative] = u64::from(a > mask(cx.bits) - b);
    usub_borrow(a: uint, b: uint) -> uint = u64::from(a < b);
    uabs_isub(a: int, b: int) -> uint = a.abs_diff(b);
    uabs_usub(a: uint, b: uint) -> uint = a.abs_diff(b);
    /// The mean, rounded down.
    ihadd(a: int, b: int) -> int [commutative] = ((wide(a) + wide(b)) >> 1) as i64;
    uhadd(a: uint, b: uint) -> uint [commutative] = a.midpoint(b);
    /// The mean, rounded up.
    irhadd(a: int, b: int) -> int [commutative] = ((wide(a) + wide(b) + 1) >> 1) as i64;
    urhadd(a: uint, b: uint) -> uint [commutative] = ((wide(a) + wide(b) + 1) >> 1) as u64;
    imin(a: int, b: int) -> int [commutative, associative] = a.min(b);
    umin(a: uint, b: uint) -> uint [commutative, associative] = a.min(b);
    imax(a: int, b: int) -> int [commutative, associative] = a.max(b);
    umax(a: uint, b: uint) -> uint [commutative, associative] = a.max(b);
    imul(a: int, b: int) -> int [commutative, associative] = a.wrapping_mul(b);
    /// A product in an address, which a driver may narrow to 24 bits.
    amul(a: int, b: int) -> int [commutative, associative] = a.wrapping_mul(b);
    imad(a: int, b: int, c: int) -> int [commutative, added] = a.wrapping_mul(b).wrapping_add(c);
    imul_high(a: int, b: int) -> int [commutative] = ((wide(a) * wide(b)) >> cx.bits) as i64;
    umul_high(a: uint, b: uint) -> uint [commutative]
        = ((u128::from(a) * u128::from(b)) >> cx.bits) as u64;
    imul_2x32_64(a: int32, b: int32) -> int64 [commutative] = a * b;
    umul_2x32_64(a: uint32, b: uint32) -> uint64 [commutative] = a * b;
    imul_32x16(a: int32, b: int32) -> int32 = a * i64::from(b as i16);
    umul_32x16(a: uint32, b: uint32) -> uint32 = a * (b & 0xffff);
    umul_16x16(a: uint32, b: uint32) -> uint32 [commutative, added] = (a & 0xffff) * (b & 0xffff);
    umul_low(a: uint32, b: uint32) -> uint32 [commutative, removed] = (a & 0xffff) * (b & 0xffff);
    imul24(a: int32, b: int32) -> int32 [commutative]
        = sign_extend(a as u64, 24) * sign_extend(b as u64, 24);
    umul24(a: int32, b: int32) -> int32 [commutative] = (a & 0xff_ffff) * (b & 0xff_ffff);
    umad24(a: uint32, b: uint32, c: uint32) -> uint32 [commutative]
        = (a & 0xff_ffff) * (b & 0xff_ffff) + c;
    imul24_relaxed(a: int32, b: int32) -> int32 [commutative]
        = a * b, undefined if (unlike_sign(a) | unlike_sign(b)) >> 23 != 0;
    umul24_relaxed(a: uint32, b: uint32) -> uint32 [commutative]
        = a * b, undefined if (a | b) >> 24 != 0;
    umad24_relaxed(a: uint32, b: uint32, c: uint32) -> uint32 [commutative]
        = a * b + c, undefined if (a | b) >> 24 != 0;
    /// The low half of `a` times the high half of `b`, in place, plus `c`.
    imadsh_mix16(a: int32, b: int32, c: int32) -> int32
        = (((a & 0xffff) * (b >> 16 & 0xffff)) << 16) + c;
    uadd64_32(low: one<uint32>, high: one<uint32>, a: one<uint32>) -> [uint32; 2] [added]
        = element(pack(&[low, high], 32).wrapping_add(a), cx.component, 32);
    umad64_32(a: one<uint32>, b: one<uint32>, low: one<uint32>, high: one<uint32>) -> [uint32; 2] [added]
        = element(pack(&[low, high], 32).wrapping_add(a * b), cx.component, 32);
    udiv(a: uint, b: uint) -> uint = a.checked_div(b).unwrap_or(0), undefined if b == 0;
    umod(a: uint, b: uint) -> uint = a.checked_rem(b).unwrap_or(0), undefined if b == 0;
    idiv(a: int, b: int) -> int
        = a.checked_div(b).unwrap_or(0), undefined if division_overflows(a, b, cx.bits);
    /// Has the sign of `a`.
    irem(a: int, b: int) -> int
        = a.checked_rem(b).unwrap_or(0), undefined if division_overflows(a, b, cx.bits);
    /// Has the sign of `b`.
    imod(a: int, b: int) -> int
        = floored_remainder(a, b), undefined if division_overflows(a, b, cx.bits);
    udiv_aligned_4(a: uint) -> uint [added] = a / 4, undefined if a & 3 != 0;

    // Bits
    inot(a: int) -> int = !a;
    iand(a: uint, b: uint) -> uint [commutative, associative] = a & b;
    ior(a: uint, b: uint) -> uint [commutative, associative] = a | b;
    ixor(a: uint, b: uint) -> uint [commutative, associative] = a ^ b;
    /// Shifts and rotations take their count modulo the width.
    ishl(a: int, count: uint32) -> int = a << shift_count(count, cx.bits);
    ishr(a: int, count: uint32) -> int = a >> shift_count(count, cx.bits);
    ushr(a: uint, count: uint32) -> uint = a >> shift_count(count, cx.bits);
    urol(a: uint, count: uint32) -> uint = rotate_left(a, count, cx.bits);
    uror(a: uint, count: uint32) -> uint = rotate_left(a, count.wrapping_neg(), cx.bits);
    shfr(high: uint32, low: uint32, count: uint32) -> uint32 [added]
        = pack(&[low, high], 32) >> (count & 31);
    alignbyte_amd(high: uint32, low: uint32, count: uint32) -> uint32 [added]
        = pack(&[low, high], 32) >> (8 * (count & 3));
    byte_perm_amd(high: uint32, low: uint32, selectors: uint32) -> uint32 [added]
        = permute_bytes(pack(&[low, high], 32), selectors);
    bitfield_reverse(a: uint) -> uint = a.reverse_bits() >> (64 - cx.bits);
    bit_count(a: uint) -> uint32 = a.count_ones().into();
    find_lsb(a: int) -> int32 = if a == 0 { -1 } else { a.trailing_zeros().into() };
    ufind_msb(a: uint) -> int32 = highest_one(a);
    ifind_msb(a: int32) -> int32 = highest_one(unlike_sign(a));
    ufind_msb_rev(a: uint) -> int32 = zeros_above(a, cx.bits);
    ifind_msb_rev(a: int32) -> int32 = zeros_above(unlike_sign(a), 32);
    uclz(a: uint32) -> uint32 = (a as u32).leading_zeros().into();
    interleave(even: uint16, odd: uint16) -> uint32 [added] = interleave(even, odd);
    bitfield_select(selector: uint, a: uint, b: uint) -> uint = select_bits(selector, a, b);
    bfm(count: int32, offset: int32) -> uint32 = mask(count as u8 & 31) << (offset & 31);
    bfi(selector: uint32, insert: uint32, base: uint32) -> uint32
        = select_bits(selector, insert << (selector.trailing_zeros() & 31), base);
    ubfe(a: uint32, offset: uint32, count: uint32) -> uint32 = field(a, offset & 31, count & 31);
    ibfe(a: int32, offset: uint32, count: uint32) -> int32
        = signed_field(a as u64, offset & 31, count & 31);
    ubitfield_extract(a: uint, offset: int32, count: int32) -> uint
        = field(a, offset as u64, count as u64),
        undefined if field_is_outside(offset, count, cx.bits);
    ibitfield_extract(a: int, offset: int32, count: int32) -> int
        = signed_field(a as u64, offset as u64, count as u64),
        undefined if field_is_outside(offset, count, cx.bits);
    bitfield_insert(base: uint, insert: uint, offset: int32, count: int32) -> uint
        = with_field(base, insert, offset as u64, count as u64),
        undefined if field_is_outside(offset, count, cx.bits);
    extract_u8(a: uint, index: uint) -> uint
        = element(a, index, 8), undefined if element_is_outside(index, 8, cx.bits);
    extract_i8(a: int, index: int) -> int
        = signed_element(a as u64, index as u64, 8),
        undefined if element_is_outside(index as u64, 8, cx.bits);
    insert_u8(a: uint, index: uint) -> uint
        = with_field(0, a, index.saturating_mul(8), 8),
        undefined if element_is_outside(index, 8, cx.bits);
    extract_u16(a: uint, index: uint) -> uint
        = element(a, index, 16), undefined if element_is_outside(index, 16, cx.bits);
    extract_i16(a: int, index: int) -> int
        = signed_element(a as u64, index as u64, 16),
        undefined if element_is_outside(index as u64, 16, cx.bits);
    insert_u16(a: uint, index: uint) -> uint
        = with_field(0, a, index.saturating_mul(16), 16),
        undefined if element_is_outside(index, 16, cx.bits);

    // Packed integers
    sdot_4x8_iadd(a: uint32, b: uint32, c: int32) -> int32 [commutative]
        = packed_dot((a, true), (b, true), 8) + c;
    sdot_4x8_iadd_sat(a: uint32, b: uint32, c: int32) -> int32 [commutative]
        = saturate(wide(packed_dot((a, true), (b, true), 8) + c), 32);
    sudot_4x8_iadd(a: uint32, b: uint32, c: int32) -> int32
        = packed_dot((a, true), (b, false), 8) + c;
    sudot_4x8_iadd_sat(a: uint32, b: uint32, c: int32) -> int32
        = saturate(wide(packed_dot((a, true), (b, false), 8) + c), 32);
    sdot_2x16_iadd(a: uint32, b: uint32, c: int32) -> int32 [commutative]
        = packed_dot((a, true), (b, true), 16) + c;
    sdot_2x16_iadd_sat(a: uint32, b: uint32, c: int32) -> int32 [commutative]
        = saturate(wide(packed_dot((a, true), (b, true), 16) + c), 32);
    udot_4x8_uadd(a: uint32, b: uint32, c: uint32) -> uint32 [commutative]
        = packed_dot((a, false), (b, false), 8) as u64 + c;
    udot_4x8_uadd_sat(a: uint32, b: uint32, c: uint32) -> int32 [commutative]
        = saturate_unsigned(wide(packed_dot((a, false), (b, false), 8)) + wide(c), 32) as i64;
    udot_2x16_uadd(a: uint32, b: uint32, c: uint32) -> uint32 [commutative]
        = packed_dot((a, false), (b, false), 16) as u64 + c;
    udot_2x16_uadd_sat(a: uint32, b: uint32, c: uint32) -> uint32 [commutative]
        = saturate_unsigned(wide(packed_dot((a, false), (b, false), 16)) + wide(c), 32);
    sad_u8x4(a: one<uint>, b: one<uint>, c: one<uint>) -> one<uint> [removed]
        = byte_distance(a, b, false).wrapping_add(c);
    msad_4x8(a: uint32, b: uint32, c: uint32) -> uint32 [added] = byte_distance(a, b, true) + c;
    mqsad_4x8(a: one<uint32>, b: [uint32; 2], c: [uint32; 4]) -> [uint32; 4] [added]
        = byte_distance(a, pack(&b, 32) >> (8 * cx.component), true) + cx.pick(c);

    // Float arithmetic
    fneg(a: float_bits) -> float_bits = a ^ sign_bit(cx.bits);
    fabs(a: float_bits) -> float_bits = a & !sign_bit(cx.bits);
    /// Flushes a denormal if the mode does, and quiets a NaN.
    fcanonicalize(a: float) -> float [added] = a;
    fsign(a: float) -> float = sign(a);
    fadd(a: float, b: float) -> float [commutative, inexact_associative] = cx.mode().sum(a, b);
    fsub(a: float, b: float) -> float = cx.mode().sum(a, -b);
    fmul(a: float, b: float) -> float [commutative, inexact_associative] = cx.mode().product(a, b);
    fmul_rtz(a: float32, b: float32) -> float32_bits [commutative, inexact_associative, added]
        = FloatFormat::F32.encode(a * b, TowardZero);
    /// Zero times anything is +0.
    fmulz(a: float32, b: float32) -> float32 [commutative, inexact_associative]
        = if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
    ffma(a: float, b: float, c: float) -> float [commutative] = cx.mode().fused(a, b, c, cx.bits);
    ffmaz(a: float32, b: float32, c: float32) -> float32 [commutative]
        = if a == 0.0 || b == 0.0 { 0.0 + c } else { cx.mode().fused(a, b, c, 32) };
    fdiv(a: float, b: float) -> float = cx.mode().quotient(a, b);
    frcp(a: float) -> float = cx.mode().quotient(1.0, a);
    fsqrt(a: float) -> float = a.sqrt();
    frsq(a: float) -> float = 1.0 / a.sqrt();
    fmod(a: float, b: float) -> float = cx.plus(a, -cx.times(b, cx.over(a, b).floor()));
    frem(a: float, b: float) -> float = cx.plus(a, -cx.times(b, cx.over(a, b).trunc()));
    flrp(a: float, b: float, t: float) -> float
        = cx.plus(cx.times(a, cx.plus(1.0, -t)), cx.times(b, t));
    fmin(a: float, b: float) -> float [commutative, associative] = minimum(a, b);
    fmax(a: float, b: float) -> float [commutative, associative] = maximum(a, b);
    fsat(a: float) -> float = clamp(a, 0.0, 1.0);
    fsat_signed(a: float) -> float [added] = clamp(a, -1.0, 1.0);
    fclamp_pos(a: float) -> float [added] = maximum(a, 0.0);
    ftrunc(a: float) -> float = a.trunc();
    fceil(a: float) -> float = a.ceil();
    ffloor(a: float) -> float = a.floor();
    fround_even(a: float) -> float = a.round_ties_even();
    ffract(a: float) -> float = cx.mode().sum(a, -a.floor());
    fquantize2f16(a: float) -> float = quantize_to_half(a);
    fexp2(a: float) -> float = libm::exp2(a);
    flog2(a: float) -> float = libm::log2(a);
    fpow(a: float, b: float) -> float = libm::pow(a, b);
    fsin(a: float) -> float = libm::sin(a);
    fcos(a: float) -> float = libm::cos(a);
    fsin_amd(turns: float) -> float [removed] = libm::sin(TAU * turns);
    fsin_normalized_2_pi(turns: float) -> float [added] = libm::sin(TAU * turns);
    fcos_amd(turns: float) -> float [removed] = libm::cos(TAU * turns);
    fcos_normalized_2_pi(turns: float) -> float [added] = libm::cos(TAU * turns);
    ldexp(a: float, exponent: int32) -> float = libm::ldexp(a, exponent as i32);
    frexp_sig(a: float) -> float = libm::frexp(a).0;
    frexp_exp(a: float) -> int32 = libm::frexp(a).1.into(), undefined if !a.is_finite();
    fsum2(a: [float; 2]) -> one<float> = cx.total(&a);
    fsum3(a: [float; 3]) -> one<float> = cx.total(&a);
    fsum4(a: [float; 4]) -> one<float> = cx.total(&a);
    fdot2(a: [float; 2], b: [float; 2]) -> one<float> [commutative] = cx.dot(&a, &b);
    fdot3(a: [float; 3], b: [float; 3]) -> one<float> [commutative] = cx.dot(&a, &b);
    fdot4(a: [float; 4], b: [float; 4]) -> one<float> [commutative] = cx.dot(&a, &b);
    fdot5(a: [float; 5], b: [float; 5]) -> one<float> [commutative] = cx.dot(&a, &b);
    fdot8(a: [float; 8], b: [float; 8]) -> one<float> [commutative] = cx.dot(&a, &b);
    fdot16(a: [float; 16], b: [float; 16]) -> one<float> [commutative] = cx.dot(&a, &b);
    fdot2_replicated(a: [float; 2], b: [float; 2]) -> float [commutative] = cx.dot(&a, &b);
    fdot3_replicated(a: [float; 3], b: [float; 3]) -> float [commutative] = cx.dot(&a, &b);
    fdot4_replicated(a: [float; 4], b: [float; 4]) -> float [commutative] = cx.dot(&a, &b);
    fdot5_replicated(a: [float; 5], b: [float; 5]) -> float [commutative] = cx.dot(&a, &b);
    fdot8_replicated(a: [float; 8], b: [float; 8]) -> float [commutative] = cx.dot(&a, &b);
    fdot16_replicated(a: [float; 16], b: [float; 16]) -> float [commutative] = cx.dot(&a, &b);
    fdph(a: [float; 3], b: [float; 4]) -> one<float> = cx.plus(cx.dot(&a, &b[..3]), b[3]);
    fdph_replicated(a: [float; 3], b: [float; 4]) -> float = cx.plus(cx.dot(&a, &b[..3]), b[3]);
    f16dot2_fadd(a: [float16; 2], b: [float16; 2], c: one<float>) -> one<float> [commutative, added]
        = accumulate(&a, &b, c);
    cube_amd(direction: [float32; 3]) -> [float32; 4] [added] = cx.pick(cube(direction));
    cube_face_coord_amd(direction: [float32; 3]) -> [float32; 2] [removed]
        = cube_face_coordinate(cx, direction);
    cube_face_index_amd(direction: [float32; 3]) -> one<float32> [removed] = cube(direction)[3];

    // Derivatives. One lane sees no slope; the interpreter looks at the whole quad
    fddx(a: float) -> float [removed] = 0.0 * a.abs();
    fddx_coarse(a: float) -> float [removed] = 0.0 * a.abs();
    fddx_fine(a: float) -> float [removed] = 0.0 * a.abs();
    fddy(a: float) -> float [removed] = 0.0 * a.abs();
    fddy_coarse(a: float) -> float [removed] = 0.0 * a.abs();
    fddy_fine(a: float) -> float [removed] = 0.0 * a.abs();

    // Comparisons
    ieq(a: int, b: int) -> bool1 [commutative] = a == b;
    ieq8(a: int, b: int) -> bool8 [commutative] = a == b;
    ieq16(a: int, b: int) -> bool16 [commutative] = a == b;
    ieq32(a: int, b: int) -> bool32 [commutative] = a == b;
    ine(a: int, b: int) -> bool1 [commutative] = a != b;
    ine8(a: int, b: int) -> bool8 [commutative] = a != b;
    ine16(a: int, b: int) -> bool16 [commutative] = a != b;
    ine32(a: int, b: int) -> bool32 [commutative] = a != b;
    ilt(a: int, b: int) -> bool1 = a < b;
    ilt8(a: int, b: int) -> bool8 = a < b;
    ilt16(a: int, b: int) -> bool16 = a < b;
    ilt32(a: int, b: int) -> bool32 = a < b;
    ige(a: int, b: int) -> bool1 = a >= b;
    ige8(a: int, b: int) -> bool8 = a >= b;
    ige16(a: int, b: int) -> bool16 = a >= b;
    ige32(a: int, b: int) -> bool32 = a >= b;
    ult(a: uint, b: uint) -> bool1 = a < b;
    ult8(a: uint, b: uint) -> bool8 = a < b;
    ult16(a: uint, b: uint) -> bool16 = a < b;
    ult32(a: uint, b: uint) -> bool32 = a < b;
    uge(a: uint, b: uint) -> bool1 = a >= b;
    uge8(a: uint, b: uint) -> bool8 = a >= b;
    uge16(a: uint, b: uint) -> bool16 = a >= b;
    uge32(a: uint, b: uint) -> bool32 = a >= b;
    feq(a: float, b: float) -> bool1 [commutative] = a == b;
    feq8(a: float, b: float) -> bool8 [commutative] = a == b;
    feq16(a: float, b: float) -> bool16 [commutative] = a == b;
    feq32(a: float, b: float) -> bool32 [commutative] = a == b;
    fneu(a: float, b: float) -> bool1 [commutative] = a != b;
    fneu8(a: float, b: float) -> bool8 [commutative] = a != b;
    fneu16(a: float, b: float) -> bool16 [commutative] = a != b;
    fneu32(a: float, b: float) -> bool32 [commutative] = a != b;
    flt(a: float, b: float) -> bool1 = a < b;
    flt8(a: float, b: float) -> bool8 = a < b;
    flt16(a: float, b: float) -> bool16 = a < b;
    flt32(a: float, b: float) -> bool32 = a < b;
    fge(a: float, b: float) -> bool1 = a >= b;
    fge8(a: float, b: float) -> bool8 = a >= b;
    fge16(a: float, b: float) -> bool16 = a >= b;
    fge32(a: float, b: float) -> bool32 = a >= b;
    fequ(a: float, b: float) -> bool1 [commutative, added] = a == b || unordered(a, b);
    fequ8(a: float, b: float) -> bool8 [commutative, added] = a == b || unordered(a, b);
    fequ16(a: float, b: float) -> bool16 [commutative, added] = a == b || unordered(a, b);
    fequ32(a: float, b: float) -> bool32 [commutative, added] = a == b || unordered(a, b);
    fneo(a: float, b: float) -> bool1 [commutative, added] = a != b && !unordered(a, b);
    fneo8(a: float, b: float) -> bool8 [commutative, added] = a != b && !unordered(a, b);
    fneo16(a: float, b: float) -> bool16 [commutative, added] = a != b && !unordered(a, b);
    fneo32(a: float, b: float) -> bool32 [commutative, added] = a != b && !unordered(a, b);
    fltu(a: float, b: float) -> bool1 [added] = a < b || unordered(a, b);
    fltu8(a: float, b: float) -> bool8 [added] = a < b || unordered(a, b);
    fltu16(a: float, b: float) -> bool16 [added] = a < b || unordered(a, b);
    fltu32(a: float, b: float) -> bool32 [added] = a < b || unordered(a, b);
    fgeu(a: float, b: float) -> bool1 [added] = a >= b || unordered(a, b);
    fgeu8(a: float, b: float) -> bool8 [added] = a >= b || unordered(a, b);
    fgeu16(a: float, b: float) -> bool16 [added] = a >= b || unordered(a, b);
    fgeu32(a: float, b: float) -> bool32 [added] = a >= b || unordered(a, b);
    ford(a: float, b: float) -> bool1 [commutative, added] = !unordered(a, b);
    ford8(a: float, b: float) -> bool8 [commutative, added] = !unordered(a, b);
    ford16(a: float, b: float) -> bool16 [commutative, added] = !unordered(a, b);
    ford32(a: float, b: float) -> bool32 [commutative, added] = !unordered(a, b);
    funord(a: float, b: float) -> bool1 [commutative, added] = unordered(a, b);
    funord8(a: float, b: float) -> bool8 [commutative, added] = unordered(a, b);
    funord16(a: float, b: float) -> bool16 [commutative, added] = unordered(a, b);
    funord32(a: float, b: float) -> bool32 [commutative, added] = unordered(a, b);
    bitz(a: uint, bit: uint32) -> bool1 [added] = a >> shift_count(bit, cx.bits) & 1 == 0;
    bitz8(a: uint, bit: uint32) -> bool8 [added] = a >> shift_count(bit, cx.bits) & 1 == 0;
    bitz16(a: uint, bit: uint32) -> bool16 [added] = a >> shift_count(bit, cx.bits) & 1 == 0;
    bitz32(a: uint, bit: uint32) -> bool32 [added] = a >> shift_count(bit, cx.bits) & 1 == 0;
    bitnz(a: uint, bit: uint32) -> bool1 [added] = a >> shift_count(bit, cx.bits) & 1 != 0;
    bitnz8(a: uint, bit: uint32) -> bool8 [added] = a >> shift_count(bit, cx.bits) & 1 != 0;
    bitnz16(a: uint, bit: uint32) -> bool16 [added] = a >> shift_count(bit, cx.bits) & 1 != 0;
    bitnz32(a: uint, bit: uint32) -> bool32 [added] = a >> shift_count(bit, cx.bits) & 1 != 0;
    fisfinite(a: float) -> bool1 = a.is_finite();
    fisfinite32(a: float) -> bool32 = a.is_finite();
    fisnormal(a: float) -> bool1
        = a.is_finite() && a.abs() >= FloatFormat::of(cx.bits).min_normal();
    seq(a: float, b: float) -> float [commutative] = f64::from(a == b);
    sne(a: float, b: float) -> float [commutative] = f64::from(a != b);
    slt(a: float, b: float) -> float = f64::from(a < b);
    sge(a: float, b: float) -> float = f64::from(a >= b);

    // Comparisons of whole vectors
    ball_iequal2(a: [int; 2], b: [int; 2]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_iequal3(a: [int; 3], b: [int; 3]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_iequal4(a: [int; 4], b: [int; 4]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_iequal5(a: [int; 5], b: [int; 5]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_iequal8(a: [int; 8], b: [int; 8]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_iequal16(a: [int; 16], b: [int; 16]) -> one<bool1> [commutative] = all_equal(&a, &b);
    b8all_iequal2(a: [int; 2], b: [int; 2]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_iequal3(a: [int; 3], b: [int; 3]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_iequal4(a: [int; 4], b: [int; 4]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_iequal5(a: [int; 5], b: [int; 5]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_iequal8(a: [int; 8], b: [int; 8]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_iequal16(a: [int; 16], b: [int; 16]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b16all_iequal2(a: [int; 2], b: [int; 2]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_iequal3(a: [int; 3], b: [int; 3]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_iequal4(a: [int; 4], b: [int; 4]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_iequal5(a: [int; 5], b: [int; 5]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_iequal8(a: [int; 8], b: [int; 8]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_iequal16(a: [int; 16], b: [int; 16]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b32all_iequal2(a: [int; 2], b: [int; 2]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_iequal3(a: [int; 3], b: [int; 3]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_iequal4(a: [int; 4], b: [int; 4]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_iequal5(a: [int; 5], b: [int; 5]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_iequal8(a: [int; 8], b: [int; 8]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_iequal16(a: [int; 16], b: [int; 16]) -> one<bool32> [commutative] = all_equal(&a, &b);
    bany_inequal2(a: [int; 2], b: [int; 2]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_inequal3(a: [int; 3], b: [int; 3]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_inequal4(a: [int; 4], b: [int; 4]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_inequal5(a: [int; 5], b: [int; 5]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_inequal8(a: [int; 8], b: [int; 8]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_inequal16(a: [int; 16], b: [int; 16]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    b8any_inequal2(a: [int; 2], b: [int; 2]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_inequal3(a: [int; 3], b: [int; 3]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_inequal4(a: [int; 4], b: [int; 4]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_inequal5(a: [int; 5], b: [int; 5]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_inequal8(a: [int; 8], b: [int; 8]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_inequal16(a: [int; 16], b: [int; 16]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b16any_inequal2(a: [int; 2], b: [int; 2]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_inequal3(a: [int; 3], b: [int; 3]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_inequal4(a: [int; 4], b: [int; 4]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_inequal5(a: [int; 5], b: [int; 5]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_inequal8(a: [int; 8], b: [int; 8]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_inequal16(a: [int; 16], b: [int; 16]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b32any_inequal2(a: [int; 2], b: [int; 2]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_inequal3(a: [int; 3], b: [int; 3]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_inequal4(a: [int; 4], b: [int; 4]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_inequal5(a: [int; 5], b: [int; 5]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_inequal8(a: [int; 8], b: [int; 8]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_inequal16(a: [int; 16], b: [int; 16]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    ball_fequal2(a: [float; 2], b: [float; 2]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_fequal3(a: [float; 3], b: [float; 3]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_fequal4(a: [float; 4], b: [float; 4]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_fequal5(a: [float; 5], b: [float; 5]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_fequal8(a: [float; 8], b: [float; 8]) -> one<bool1> [commutative] = all_equal(&a, &b);
    ball_fequal16(a: [float; 16], b: [float; 16]) -> one<bool1> [commutative] = all_equal(&a, &b);
    b8all_fequal2(a: [float; 2], b: [float; 2]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_fequal3(a: [float; 3], b: [float; 3]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_fequal4(a: [float; 4], b: [float; 4]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_fequal5(a: [float; 5], b: [float; 5]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_fequal8(a: [float; 8], b: [float; 8]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b8all_fequal16(a: [float; 16], b: [float; 16]) -> one<bool8> [commutative] = all_equal(&a, &b);
    b16all_fequal2(a: [float; 2], b: [float; 2]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_fequal3(a: [float; 3], b: [float; 3]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_fequal4(a: [float; 4], b: [float; 4]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_fequal5(a: [float; 5], b: [float; 5]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_fequal8(a: [float; 8], b: [float; 8]) -> one<bool16> [commutative] = all_equal(&a, &b);
    b16all_fequal16(a: [float; 16], b: [float; 16]) -> one<bool16> [commutative]
        = all_equal(&a, &b);
    b32all_fequal2(a: [float; 2], b: [float; 2]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_fequal3(a: [float; 3], b: [float; 3]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_fequal4(a: [float; 4], b: [float; 4]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_fequal5(a: [float; 5], b: [float; 5]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_fequal8(a: [float; 8], b: [float; 8]) -> one<bool32> [commutative] = all_equal(&a, &b);
    b32all_fequal16(a: [float; 16], b: [float; 16]) -> one<bool32> [commutative]
        = all_equal(&a, &b);
    bany_fnequal2(a: [float; 2], b: [float; 2]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_fnequal3(a: [float; 3], b: [float; 3]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_fnequal4(a: [float; 4], b: [float; 4]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_fnequal5(a: [float; 5], b: [float; 5]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_fnequal8(a: [float; 8], b: [float; 8]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    bany_fnequal16(a: [float; 16], b: [float; 16]) -> one<bool1> [commutative] = !all_equal(&a, &b);
    b8any_fnequal2(a: [float; 2], b: [float; 2]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_fnequal3(a: [float; 3], b: [float; 3]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_fnequal4(a: [float; 4], b: [float; 4]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_fnequal5(a: [float; 5], b: [float; 5]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_fnequal8(a: [float; 8], b: [float; 8]) -> one<bool8> [commutative] = !all_equal(&a, &b);
    b8any_fnequal16(a: [float; 16], b: [float; 16]) -> one<bool8> [commutative]
        = !all_equal(&a, &b);
    b16any_fnequal2(a: [float; 2], b: [float; 2]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_fnequal3(a: [float; 3], b: [float; 3]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_fnequal4(a: [float; 4], b: [float; 4]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_fnequal5(a: [float; 5], b: [float; 5]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_fnequal8(a: [float; 8], b: [float; 8]) -> one<bool16> [commutative] = !all_equal(&a, &b);
    b16any_fnequal16(a: [float; 16], b: [float; 16]) -> one<bool16> [commutative]
        = !all_equal(&a, &b);
    b32any_fnequal2(a: [float; 2], b: [float; 2]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_fnequal3(a: [float; 3], b: [float; 3]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_fnequal4(a: [float; 4], b: [float; 4]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_fnequal5(a: [float; 5], b: [float; 5]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_fnequal8(a: [float; 8], b: [float; 8]) -> one<bool32> [commutative] = !all_equal(&a, &b);
    b32any_fnequal16(a: [float; 16], b: [float; 16]) -> one<bool32> [commutative]
        = !all_equal(&a, &b);
    fall_equal2(a: [float32; 2], b: [float32; 2]) -> one<float32> [commutative, removed]
        = f64::from(all_equal(&a, &b));
    fall_equal3(a: [float32; 3], b: [float32; 3]) -> one<float32> [commutative, removed]
        = f64::from(all_equal(&a, &b));
    fall_equal4(a: [float32; 4], b: [float32; 4]) -> one<float32> [commutative, removed]
        = f64::from(all_equal(&a, &b));
    fall_equal5(a: [float32; 5], b: [float32; 5]) -> one<float32> [commutative, removed]
        = f64::from(all_equal(&a, &b));
    fall_equal8(a: [float32; 8], b: [float32; 8]) -> one<float32> [commutative, removed]
        = f64::from(all_equal(&a, &b));
    fall_equal16(a: [float32; 16], b: [float32; 16]) -> one<float32> [commutative, removed]
        = f64::from(all_equal(&a, &b));
    fany_nequal2(a: [float32; 2], b: [float32; 2]) -> one<float32> [commutative, removed]
        = f64::from(!all_equal(&a, &b));
    fany_nequal3(a: [float32; 3], b: [float32; 3]) -> one<float32> [commutative, removed]
        = f64::from(!all_equal(&a, &b));
    fany_nequal4(a: [float32; 4], b: [float32; 4]) -> one<float32> [commutative, removed]
        = f64::from(!all_equal(&a, &b));
    fany_nequal5(a: [float32; 5], b: [float32; 5]) -> one<float32> [commutative, removed]
        = f64::from(!all_equal(&a, &b));
    fany_nequal8(a: [float32; 8], b: [float32; 8]) -> one<float32> [commutative, removed]
        = f64::from(!all_equal(&a, &b));
    fany_nequal16(a: [float32; 16], b: [float32; 16]) -> one<float32> [commutative, removed]
        = f64::from(!all_equal(&a, &b));

    // Conversions. An `mp` one may be dropped if it is converted straight back
    b2b1(a: boolean) -> bool1 = a;
    b2b8(a: boolean) -> bool8 = a;
    b2b16(a: boolean) -> bool16 = a;
    b2b32(a: boolean) -> bool32 = a;
    b2i1(a: boolean) -> int1 = a.into();
    b2i8(a: boolean) -> int8 = a.into();
    b2i16(a: boolean) -> int16 = a.into();
    b2i32(a: boolean) -> int32 = a.into();
    b2i64(a: boolean) -> int64 = a.into();
    b2f16(a: boolean) -> float16 = a.into();
    b2f32(a: boolean) -> float32 = a.into();
    b2f64(a: boolean) -> float64 = a.into();
    i2b1(a: int) -> bool1 [removed] = a != 0;
    i2b8(a: int) -> bool8 [removed] = a != 0;
    i2b16(a: int) -> bool16 [removed] = a != 0;
    i2b32(a: int) -> bool32 [removed] = a != 0;
    f2b1(a: float) -> bool1 [removed] = a != 0.0;
    f2b8(a: float) -> bool8 [removed] = a != 0.0;
    f2b16(a: float) -> bool16 [removed] = a != 0.0;
    f2b32(a: float) -> bool32 [removed] = a != 0.0;
    i2i1(a: int) -> int1 = a;
    i2i8(a: int) -> int8 = a;
    i2i16(a: int) -> int16 = a;
    i2i32(a: int) -> int32 = a;
    i2i64(a: int) -> int64 = a;
    i2imp(a: int32) -> int16 = a;
    u2u1(a: uint) -> uint1 = a;
    u2u8(a: uint) -> uint8 = a;
    u2u16(a: uint) -> uint16 = a;
    u2u32(a: uint) -> uint32 = a;
    u2u64(a: uint) -> uint64 = a;
    i2f16(a: int) -> float16 = cx.signed(a, 16);
    i2f32(a: int) -> float32 = cx.signed(a, 32);
    i2f64(a: int) -> float64 = cx.signed(a, 64);
    i2fmp(a: int32) -> float16 = cx.signed(a, 16);
    u2f16(a: uint) -> float16 = cx.unsigned(a, 16);
    u2f32(a: uint) -> float32 = cx.unsigned(a, 32);
    u2f64(a: uint) -> float64 = cx.unsigned(a, 64);
    u2fmp(a: uint32) -> float16 = cx.unsigned(a, 16);
    f2i1(a: float) -> int1 = to_int(a, 1), undefined if !fits_int(a, 1);
    f2i8(a: float) -> int8 = to_int(a, 8), undefined if !fits_int(a, 8);
    f2i16(a: float) -> int16 = to_int(a, 16), undefined if !fits_int(a, 16);
    f2i32(a: float) -> int32 = to_int(a, 32), undefined if !fits_int(a, 32);
    f2i64(a: float) -> int64 = to_int(a, 64), undefined if !fits_int(a, 64);
    f2imp(a: float32) -> int16 = to_int(a, 16), undefined if !fits_int(a, 16);
    f2u1(a: float) -> uint1 = to_uint(a, 1), undefined if !fits_uint(a, 1);
    f2u8(a: float) -> uint8 = to_uint(a, 8), undefined if !fits_uint(a, 8);
    f2u16(a: float) -> uint16 = to_uint(a, 16), undefined if !fits_uint(a, 16);
    f2u32(a: float) -> uint32 = to_uint(a, 32), undefined if !fits_uint(a, 32);
    f2u64(a: float) -> uint64 = to_uint(a, 64), undefined if !fits_uint(a, 64);
    f2ump(a: float32) -> uint16 = to_uint(a, 16), undefined if !fits_uint(a, 16);
    f2i32_rtne(a: float32) -> int32 [added]
        = to_int(a.round_ties_even(), 32), undefined if !fits_int(a, 32);
    f2i8_sat(a: float) -> int8 [added] = to_int(a, 8);
    f2i16_sat(a: float) -> int16 [added] = to_int(a, 16);
    f2i32_sat(a: float) -> int32 [added] = to_int(a, 32);
    f2u8_sat(a: float) -> uint8 [added] = to_uint(a, 8);
    f2u16_sat(a: float) -> uint16 [added] = to_uint(a, 16);
    f2u32_sat(a: float) -> uint32 [added] = to_uint(a, 32);
    f2f16(a: float) -> float16 = a;
    f2f32(a: float) -> float32 = a;
    f2f64(a: float) -> float64 = a;
    f2fmp(a: float32) -> float16 = a;
    f2f16_rtne(a: float) -> float16_bits = to_half(a, NearestEven);
    f2f16_rtz(a: float) -> float16_bits = to_half(a, TowardZero);
    f2f16_ru(a: float) -> float16_bits [added] = to_half(a, Up);
    f2f16_rd(a: float) -> float16_bits [added] = to_half(a, Down);

    // Packing, with the first component lowest
    pack_32_4x8(a: [uint8; 4]) -> one<uint32> = pack(&a, 8);
    pack_uvec4_to_uint(a: [uint32; 4]) -> one<uint32> = pack(&a, 8);
    pack_32_2x16(a: [uint16; 2]) -> one<uint32> = pack(&a, 16);
    pack_64_4x16(a: [uint16; 4]) -> one<uint64> = pack(&a, 16);
    pack_uvec2_to_uint(a: [uint32; 2]) -> one<uint32> = pack(&a, 16);
    pack_64_2x32(a: [uint32; 2]) -> one<uint64> = pack(&a, 32);
    pack_32_4x8_split(a: uint8, b: uint8, c: uint8, d: uint8) -> uint32 = pack(&[a, b, c, d], 8);
    pack_32_2x16_split(low: uint16, high: uint16) -> uint32 = low | high << 16;
    pack_64_2x32_split(low: uint32, high: uint32) -> uint64 = low | high << 32;
    pack_uint_2x16(a: [uint32; 2]) -> one<uint32> = pack(&a.map(|part| part.min(0xffff)), 16);
    pack_sint_2x16(a: [int32; 2]) -> one<int32>
        = pack(&a.map(|part| saturate(wide(part), 16) as u64), 16) as i64;
    pack_unorm_2x16(a: [float; 2]) -> one<uint32> = pack_normalized(a, 0.0);
    pack_unorm_4x8(a: [float32; 4]) -> one<uint32> = pack_normalized(a, 0.0);
    pack_snorm_2x16(a: [float; 2]) -> one<uint32> = pack_normalized(a, -1.0);
    pack_snorm_4x8(a: [float32; 4]) -> one<uint32> = pack_normalized(a, -1.0);
    pack_half_2x16(a: [float32; 2]) -> one<uint32> = pack_halves(a, NearestEven);
    pack_half_2x16_split(a: one<float32>, b: one<float32>) -> one<uint32>
        = pack_halves([a, b], NearestEven);
    pack_half_2x16_rtz_split(a: one<float32>, b: one<float32>) -> one<uint32> [added]
        = pack_halves([a, b], TowardZero);
    unpack_32_4x8(a: one<uint32>) -> [uint8; 4] = element(a, cx.component, 8);
    unpack_32_2x16(a: one<uint32>) -> [uint16; 2] = element(a, cx.component, 16);
    unpack_64_4x16(a: one<uint64>) -> [uint16; 4] = element(a, cx.component, 16);
    unpack_64_2x32(a: one<uint64>) -> [uint32; 2] = element(a, cx.component, 32);
    unpack_32_2x16_split_x(a: uint32) -> uint16 = a;
    unpack_32_2x16_split_y(a: uint32) -> uint16 = a >> 16;
    unpack_64_2x32_split_x(a: uint64) -> uint32 = a;
    unpack_64_2x32_split_y(a: uint64) -> uint32 = a >> 32;
    unpack_unorm_2x16(a: one<uint32>) -> [float32; 2] = unpack_unorm(a, cx.component, 16);
    unpack_unorm_4x8(a: one<uint32>) -> [float32; 4] = unpack_unorm(a, cx.component, 8);
    unpack_snorm_2x16(a: one<uint32>) -> [float32; 2] = unpack_snorm(a, cx.component, 16);
    unpack_snorm_4x8(a: one<uint32>) -> [float32; 4] = unpack_snorm(a, cx.component, 8);
    unpack_half_2x16(a: one<uint32>) -> [float32; 2]
        = unpack_half(a, cx.component, cx.modes.at(16).flush_denormals);
    unpack_half_2x16_flush_to_zero(a: one<uint32>) -> [float32; 2] [removed]
        = unpack_half(a, cx.component, true);
    unpack_half_2x16_split_x(a: uint32) -> float32 [removed]
        = unpack_half(a, 0, cx.modes.at(16).flush_denormals);
    unpack_half_2x16_split_x_flush_to_zero(a: uint32) -> float32 [removed]
        = unpack_half(a, 0, true);
    unpack_half_2x16_split_y(a: uint32) -> float32 [removed]
        = unpack_half(a, 1, cx.modes.at(16).flush_denormals);
    unpack_half_2x16_split_y_flush_to_zero(a: uint32) -> float32 [removed]
        = unpack_half(a, 1, true);

    // bfloat16 and 8-bit floats, which NIR holds as integers
    bf2f(a: uint16) -> float32 [added] = from_bfloat(a);
    f2bf(a: float32) -> uint16 [added] = to_bfloat(a);
    bfmul(a: uint16, b: uint16) -> uint16 [commutative, inexact_associative, added]
        = to_bfloat(from_bfloat(a) * from_bfloat(b));
    bffma(a: uint16, b: uint16, c: uint16) -> uint16 [commutative, added]
        = to_bfloat(accumulate_bfloats(&[a], &[b], from_bfloat(c)));
    bfdot2(a: [uint16; 2], b: [uint16; 2]) -> one<uint16> [commutative, added]
        = to_bfloat(accumulate_bfloats(&a, &b, -0.0));
    bfdot3(a: [uint16; 3], b: [uint16; 3]) -> one<uint16> [commutative, added]
        = to_bfloat(accumulate_bfloats(&a, &b, -0.0));
    bfdot4(a: [uint16; 4], b: [uint16; 4]) -> one<uint16> [commutative, added]
        = to_bfloat(accumulate_bfloats(&a, &b, -0.0));
    bfdot5(a: [uint16; 5], b: [uint16; 5]) -> one<uint16> [commutative, added]
        = to_bfloat(accumulate_bfloats(&a, &b, -0.0));
    bfdot8(a: [uint16; 8], b: [uint16; 8]) -> one<uint16> [commutative, added]
        = to_bfloat(accumulate_bfloats(&a, &b, -0.0));
    bfdot16(a: [uint16; 16], b: [uint16; 16]) -> one<uint16> [commutative, added]
        = to_bfloat(accumulate_bfloats(&a, &b, -0.0));
    bfdot2_fadd(a: [int16; 2], b: [int16; 2], c: one<float32>) -> one<float32> [commutative, added]
        = accumulate_bfloats(&a.map(i64::cast_unsigned), &b.map(i64::cast_unsigned), c);
    bfdot2_bfadd(a: [int16; 2], b: [int16; 2], c: one<int16>) -> one<int16> [commutative, added]
        = to_bfloat(accumulate_bfloats(
            &a.map(i64::cast_unsigned), &b.map(i64::cast_unsigned), from_bfloat(c as u64),
        )) as i64;
    e4m3fn2f(a: uint8) -> float32 [added] = E4M3FN.decode(a);
    e5m22f(a: uint8) -> float32 [added] = E5M2.decode(a);
    f2e4m3fn(a: float32) -> uint8 [added] = to_float8(a, E4M3FN, false);
    f2e4m3fn_sat(a: float32) -> uint8 [added] = to_float8(a, E4M3FN, true);
    f2e5m2(a: float32) -> uint8 [added] = to_float8(a, E5M2, false);
    f2e5m2_sat(a: float32) -> uint8 [added] = to_float8(a, E5M2, true);
    f2e4m3fn_satfn(a: float32) -> uint8 [added] = to_float8(a, E4M3FN, a.is_finite());
    e4m3fn_dot4_fadd(a: one<uint32>, b: one<uint32>, c: one<float32>) -> one<float32> [commutative, added]
        = accumulate(&unpack_float8(a, E4M3FN), &unpack_float8(b, E4M3FN), c);
    e5m2_dot4_fadd(a: one<uint32>, b: one<uint32>, c: one<float32>) -> one<float32> [commutative, added]
        = accumulate(&unpack_float8(a, E5M2), &unpack_float8(b, E5M2), c);
    e4m3fn_e5m2_dot4_fadd(a: one<uint32>, b: one<uint32>, c: one<float32>) -> one<float32> [added]
        = accumulate(&unpack_float8(a, E4M3FN), &unpack_float8(b, E5M2), c);
}
