//! What the float instructions compute.
//!
//! The approximate ones, such as `v_rcp_f32` and `v_sin_f32`, give the correctly rounded result.

use std::f64::consts::TAU;

use super::Semantics::{self, Float, FromFloat, Word};
use super::integer::outcome;
use super::{Shape, bits_of};
use crate::amd::emu::wave::Wave;
use crate::amd::isa::{Flags, Opcode, OutputScale, Target, Type, op};
use crate::num::{FloatFormat, FloatMode, Rounding, float_from_f64, sign_bit, sign_extend};

/// How a result is rounded, and to which width.
#[derive(Clone, Copy)]
pub struct Precision {
    pub mode: FloatMode,
    pub bits: u8,
}

impl Precision {
    pub fn fused(self, a: f64, b: f64, c: f64) -> f64 {
        self.mode.fused(a, b, c, self.bits)
    }

    /// Rounds the product before it adds.
    pub fn unfused(self, a: f64, b: f64, c: f64) -> f64 {
        self.mode.sum(self.mode.round(self.mode.product(a, b), self.bits), c)
    }

    #[inline(always)]
    pub fn encode(self, number: f64) -> u64 {
        match self.mode.rounding {
            Rounding::NearestEven => self.mode.flush(float_from_f64(number, self.bits), self.bits),
            _ => self.mode.encode(number, self.bits),
        }
    }
}

/// Decodes one instruction's sources and encodes its result.
pub(super) struct FloatUnit {
    shape: Shape,
    modes: [FloatMode; 3],
    precision: Precision,
    scale: f64,
    /// Before gfx900, sine and cosine give up beyond this many turns.
    most_turns: f64,
}

impl FloatUnit {
    pub fn new(wave: &Wave, opcode: Opcode, shape: Shape, scale: OutputScale) -> Self {
        let always_flushes = is_unfused(opcode)
            || opcode.info().has(Flags::TRANSCENDENTAL) && shape.result == Type::F32;
        let mode = |ty: Type| {
            let mode = wave.float_mode(bits_of(ty));
            FloatMode { flush_denormals: mode.flush_denormals || always_flushes, ..mode }
        };
        let precision = Precision { mode: mode(shape.result), bits: bits_of(shape.result) };
        let scale = match scale {
            // Hardware ignores the factor where it keeps denormals.
            _ if !precision.mode.flush_denormals => 1.0,
            OutputScale::One => 1.0,
            OutputScale::Two => 2.0,
            OutputScale::Four => 4.0,
            OutputScale::Half => 0.5,
        };
        let is_limited = wave.machine.target == Target::Gfx803
            && matches!(opcode, op::v_sin_f32 | op::v_cos_f32 | op::v_sin_f16 | op::v_cos_f16);
        let most_turns = if is_limited { 256.0 } else { f64::INFINITY };
        Self { shape, modes: shape.sources.map(mode), precision, scale, most_turns }
    }

    #[inline(always)]
    pub fn apply(&self, semantics: Semantics, sources: [u64; 3], vcc: bool) -> (u64, bool) {
        let [a, b, c] = [0, 1, 2].map(|at| match self.shape.sources[at] {
            ty if ty.is_float() => self.modes[at].decode(sources[at], bits_of(ty)),
            ty => sign_extend(sources[at], bits_of(ty)) as f64,
        });
        match semantics {
            Float(float) => {
                let a = if a.is_finite() && a.abs() > self.most_turns { 0.0 } else { a };
                (self.finish(float(self.precision, a, b, c)), false)
            }
            FromFloat(convert) => (convert(a, b, c).into(), false),
            Semantics::Compare(condition) => (0, condition.contains(outcome(a.partial_cmp(&b)))),
            Semantics::DivideScale => {
                let (scaled, is_one_sided) = divide_scale(a, b, c, self.precision.bits);
                (self.finish(scaled), is_one_sided)
            }
            Semantics::DivideFused => {
                let exponent = if vcc { scale_exponent(self.precision.bits) } else { 0 };
                let exponent = if c.abs() >= 1.0 { exponent } else { -exponent };
                (self.finish(libm::ldexp(a.mul_add(b, c), exponent)), false)
            }
            _ => (0, sources[1] >> class(sources[0], bits_of(self.shape.sources[0])) & 1 != 0),
        }
    }

    #[inline(always)]
    fn finish(&self, number: f64) -> u64 {
        let scaled = number * self.scale;
        self.precision.encode(if self.shape.clamp { saturate(scaled) } else { scaled })
    }
}

fn is_unfused(opcode: Opcode) -> bool {
    let id = opcode.info().id;
    id.starts_with("v_mac_") || id.starts_with("v_mad")
}

pub(super) fn semantics(opcode: Opcode) -> Option<Semantics> {
    arithmetic(opcode).or_else(|| unary(opcode)).or_else(|| conversion(opcode))
}

fn arithmetic(opcode: Opcode) -> Option<Semantics> {
    use op::*;
    #[allow(non_upper_case_globals)]
    Some(match opcode {
        v_add_f16 | v_add_f32 | v_add_f64 => Float(|p, a, b, _| p.mode.sum(a, b)),
        v_sub_f16 | v_sub_f32 => Float(|p, a, b, _| p.mode.sum(a, -b)),
        v_subrev_f16 | v_subrev_f32 => Float(|p, a, b, _| p.mode.sum(b, -a)),
        v_mul_f16 | v_mul_f32 | v_mul_f64 => Float(|p, a, b, _| p.mode.product(a, b)),
        v_mul_dx9_zero_f32 => {
            Float(|p, a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { p.mode.product(a, b) })
        }
        v_fma_f16 | v_fma_legacy_f16 | v_fma_f32 | v_fma_f64 | v_fmac_f16 | v_fmac_f32
        | v_fmamk_f16 | v_fmamk_f32 | v_fmaak_f16 | v_fmaak_f32 => Float(Precision::fused),
        v_mad_f16 | v_mad_legacy_f16 | v_mad_f32 | v_mac_f16 | v_mac_f32 | v_madmk_f16
        | v_madmk_f32 | v_madak_f16 | v_madak_f32 => Float(Precision::unfused),
        v_fma_dx9_zero_f32 | v_fmac_dx9_zero_f32 => {
            Float(|p, a, b, c| if a == 0.0 || b == 0.0 { c + 0.0 } else { p.fused(a, b, c) })
        }
        v_mad_legacy_f32 => {
            Float(|p, a, b, c| if a == 0.0 || b == 0.0 { c + 0.0 } else { p.unfused(a, b, c) })
        }
        v_min_f16 | v_min_f32 | v_min_f64 => Float(|_, a, b, _| smaller(a, b)),
        v_max_f16 | v_max_f32 | v_max_f64 => Float(|_, a, b, _| larger(a, b)),
        v_min3_f16 | v_min3_f32 => Float(|_, a, b, c| smaller(smaller(a, b), c)),
        v_max3_f16 | v_max3_f32 => Float(|_, a, b, c| larger(larger(a, b), c)),
        v_minmax_f16 | v_minmax_f32 => Float(|_, a, b, c| larger(smaller(a, b), c)),
        v_maxmin_f16 | v_maxmin_f32 => Float(|_, a, b, c| smaller(larger(a, b), c)),
        v_med3_f16 | v_med3_f32 => {
            Float(|_, a, b, c| match [a, b, c].iter().any(|it| it.is_nan()) {
                true => smaller(smaller(a, b), c),
                false => larger(smaller(a, b), smaller(larger(a, b), c)),
            })
        }
        v_ldexp_f16 | v_ldexp_f32 => {
            Float(|_, a, b, _| libm::ldexp(a, b.clamp(-400.0, 400.0) as i32))
        }
        v_ldexp_f64 => Float(|_, a, b, _| libm::ldexp(a, b as i32)),
        v_cubeid_f32 => Float(|_, x, y, z| cube(x, y, z)[0]),
        v_cubesc_f32 => Float(|_, x, y, z| cube(x, y, z)[1]),
        v_cubetc_f32 => Float(|_, x, y, z| cube(x, y, z)[2]),
        v_cubema_f32 => Float(|_, x, y, z| cube(x, y, z)[3]),
        v_div_scale_f32 | v_div_scale_f64 => Semantics::DivideScale,
        v_div_fmas_f32 | v_div_fmas_f64 => Semantics::DivideFused,
        v_div_fixup_f16 | v_div_fixup_legacy_f16 | v_div_fixup_f32 | v_div_fixup_f64 => {
            Float(divide_fixup)
        }
        v_cmp_class_f16 | v_cmp_class_f32 | v_cmp_class_f64 | v_cmpx_class_f16
        | v_cmpx_class_f32 | v_cmpx_class_f64 => Semantics::Class,
        _ => return None,
    })
}

fn unary(opcode: Opcode) -> Option<Semantics> {
    Some(Float(match opcode {
        op::v_trunc_f16 | op::v_trunc_f32 | op::v_trunc_f64 => |_, a, _, _| a.trunc(),
        op::v_ceil_f16 | op::v_ceil_f32 | op::v_ceil_f64 => |_, a, _, _| a.ceil(),
        op::v_floor_f16 | op::v_floor_f32 | op::v_floor_f64 => |_, a, _, _| a.floor(),
        op::v_rndne_f16 | op::v_rndne_f32 | op::v_rndne_f64 => |_, a, _, _| a.round_ties_even(),
        op::v_fract_f16 | op::v_fract_f32 | op::v_fract_f64 => |p, a, _, _| {
            let below_one = 1.0 - FloatFormat::of(p.bits).epsilon() / 2.0;
            if a.is_finite() { (a - a.floor()).min(below_one) } else { f64::NAN }
        },
        op::v_frexp_mant_f16 | op::v_frexp_mant_f32 | op::v_frexp_mant_f64 => {
            |_, a, _, _| libm::frexp(a).0
        }
        op::v_rcp_f16 | op::v_rcp_f32 | op::v_rcp_iflag_f32 | op::v_rcp_f64 => |_, a, _, _| 1.0 / a,
        op::v_rsq_f16 | op::v_rsq_f32 | op::v_rsq_f64 => |_, a, _, _| 1.0 / a.sqrt(),
        op::v_sqrt_f16 | op::v_sqrt_f32 | op::v_sqrt_f64 => |_, a, _, _| a.sqrt(),
        op::v_exp_f16 | op::v_exp_f32 => |_, a, _, _| libm::exp2(a),
        op::v_log_f16 | op::v_log_f32 => |_, a, _, _| libm::log2(a),
        op::v_sin_f16 | op::v_sin_f32 => |_, turns, _, _| libm::sin(TAU * turns.fract()),
        op::v_cos_f16 | op::v_cos_f32 => |_, turns, _, _| libm::cos(TAU * turns.fract()),
        op::v_cvt_f16_f32
        | op::v_cvt_f32_f16
        | op::v_cvt_f32_f64
        | op::v_cvt_f64_f32
        | op::v_cvt_f32_i32
        | op::v_cvt_f64_i32
        | op::v_cvt_f16_i16 => |_, a, _, _| a,
        op::v_cvt_f32_u32 | op::v_cvt_f64_u32 => |_, a, _, _| (a as i32 as u32).into(),
        op::v_cvt_f16_u16 => |_, a, _, _| (a as i32 as u16).into(),
        op::v_cvt_f32_ubyte0 => |_, a, _, _| (a as i32).to_le_bytes()[0].into(),
        op::v_cvt_f32_ubyte1 => |_, a, _, _| (a as i32).to_le_bytes()[1].into(),
        op::v_cvt_f32_ubyte2 => |_, a, _, _| (a as i32).to_le_bytes()[2].into(),
        op::v_cvt_f32_ubyte3 => |_, a, _, _| (a as i32).to_le_bytes()[3].into(),
        op::v_cvt_off_f32_i4 => |_, a, _, _| f64::from((a as i32) << 28 >> 28) / 16.0,
        _ => return None,
    }))
}

fn conversion(opcode: Opcode) -> Option<Semantics> {
    Some(FromFloat(match opcode {
        op::v_cvt_i32_f32 | op::v_cvt_i32_f64 => |a, _, _| a as i32 as u32,
        op::v_cvt_u32_f32 | op::v_cvt_u32_f64 => |a, _, _| a as u32,
        op::v_cvt_i16_f16 => |a, _, _| a as i16 as u32,
        op::v_cvt_u16_f16 => |a, _, _| (a as u16).into(),
        op::v_cvt_nearest_i32_f32 => |a, _, _| (a + 0.5).floor() as i32 as u32,
        op::v_cvt_floor_i32_f32 => |a, _, _| a.floor() as i32 as u32,
        op::v_frexp_exp_i16_f16 | op::v_frexp_exp_i32_f32 | op::v_frexp_exp_i32_f64 => {
            |a, _, _| if a.is_finite() { libm::frexp(a).1 as u32 } else { 0 }
        }
        op::v_cvt_norm_i16_f16 => |a, _, _| snorm(a).into(),
        op::v_cvt_norm_u16_f16 => |a, _, _| unorm(a).into(),
        op::v_cvt_pk_norm_i16_f16 | op::v_cvt_pk_norm_i16_f32 => |a, b, _| pair(a, b, snorm),
        op::v_cvt_pk_norm_u16_f16 | op::v_cvt_pk_norm_u16_f32 => |a, b, _| pair(a, b, unorm),
        op::v_cvt_pk_i16_f32 => |a, b, _| pair(a, b, |it| it as i16 as u16),
        op::v_cvt_pk_u16_f32 => |a, b, _| pair(a, b, |it| it as u16),
        op::v_cvt_pk_rtz_f16_f32 => {
            |a, b, _| pair(a, b, |it| FloatFormat::F16.encode(it, Rounding::TowardZero) as u16)
        }
        op::v_cvt_pk_u8_f32 => |a, byte, word| {
            let mut bytes = (word as i32).to_le_bytes();
            bytes[byte as i32 as usize % 4] = a.round_ties_even() as u8;
            u32::from_le_bytes(bytes)
        },
        op::v_pack_b32_f16 => return Some(Word(|low, high, _| high << 16 | low)),
        _ => return None,
    }))
}

fn pair(low: f64, high: f64, convert: fn(f64) -> u16) -> u32 {
    u32::from(convert(high)) << 16 | u32::from(convert(low))
}

fn unorm(number: f64) -> u16 {
    (number.clamp(0.0, 1.0) as f32 * 65535.0).round_ties_even() as u16
}

fn snorm(number: f64) -> u16 {
    (number.clamp(-1.0, 1.0) as f32 * 32767.0).round_ties_even() as i16 as u16
}

/// A NaN loses, and -0 is below +0.
fn smaller(a: f64, b: f64) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }
}

fn larger(a: f64, b: f64) -> f64 {
    -smaller(-a, -b)
}

/// `clamp`, which turns a NaN into 0.
pub(super) fn saturate(number: f64) -> f64 {
    smaller(larger(number, 0.0), 1.0)
}

/// The bit of `v_cmp_class`'s mask that stands for a float.
fn class(value: u64, bits: u8) -> u32 {
    let (format, magnitude) = (FloatFormat::of(bits), value & !sign_bit(bits));
    let rank = match magnitude {
        0 => 0,
        _ if magnitude & format.exponent_mask() == 0 => 1,
        _ if magnitude < format.exponent_mask() => 2,
        _ if magnitude == format.exponent_mask() => 3,
        _ => return (magnitude >= format.nan()).into(),
    };
    if value == magnitude { 6 + rank } else { 5 - rank }
}

/// The face of a cube that a direction points at, s and t on it, and twice the major axis.
fn cube(x: f64, y: f64, z: f64) -> [f64; 4] {
    let by_sign = |major: f64, positive, negative| if major < 0.0 { negative } else { positive };
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        by_sign(z, [4.0, x, -y, 2.0 * z], [5.0, -x, -y, 2.0 * z])
    } else if y.abs() >= x.abs() {
        by_sign(y, [2.0, x, z, 2.0 * y], [3.0, x, -z, 2.0 * y])
    } else {
        by_sign(x, [0.0, -z, -y, 2.0 * x], [1.0, z, -y, 2.0 * x])
    }
}

fn scale_exponent(bits: u8) -> i32 {
    2 * i32::from(bits)
}

/// Scales `value`, one side of a division, so that the iterations stay clear of denormals and
/// overflow. The flag says that only one side is scaled, which `v_div_fmas` then undoes.
fn divide_scale(value: f64, denominator: f64, numerator: f64, bits: u8) -> (f64, bool) {
    let format = FloatFormat::of(bits);
    let exponent = |number: f64| libm::frexp(number).1;
    let is_tiny = |number: f64| number.abs() < format.min_normal();
    let scaled = |direction: i32| libm::ldexp(value, direction * scale_exponent(bits));
    let only = |side: f64, direction| (if value == side { scaled(direction) } else { value }, true);
    if denominator == 0.0 || numerator == 0.0 {
        (f64::NAN, false)
    } else if exponent(numerator) - exponent(denominator) >= exponent(format.max()) * 3 / 4 {
        only(denominator, 1)
    } else if is_tiny(denominator) {
        (scaled(1), false)
    } else {
        match (is_tiny(1.0 / denominator), is_tiny(numerator / denominator)) {
            (true, true) => only(denominator, -1),
            (true, false) => (scaled(-1), false),
            (false, true) => only(numerator, 1),
            _ if is_tiny(numerator * format.epsilon() / 2.0) => (scaled(1), false),
            _ => (value, false),
        }
    }
}

/// Gives an iterated quotient its sign, and replaces it where zeros, infinities or NaNs decide.
fn divide_fixup(_: Precision, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let exact = numerator / denominator;
    let is_ordinary = |number: f64| number.is_finite() && number != 0.0;
    if is_ordinary(denominator) && is_ordinary(numerator) && quotient.is_finite() {
        quotient.copysign(exact)
    } else {
        exact
    }
}
