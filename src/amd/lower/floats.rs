//! Float operations that the hardware lacks.

use std::f64::consts::TAU;

use super::alu::{choose, in_words};
use crate::ir::{AluInst, Builder, Src, Value};
use crate::num::{FloatFormat, sign_bit};
use crate::ops::AluOp::{self, *};
use crate::ops::{AluFlags, BaseType};

fn with_float(b: &mut Builder, op: AluOp, value: impl Into<Src>, constant: f64) -> Value {
    let value = value.into();
    let constant = b.float(b.func.bits(value.value), constant);
    b.alu(op, &[value, constant.into()])
}

pub(super) fn float(
    b: &mut Builder,
    op: AluOp,
    sources @ [x, y, z, _]: [Src; 4],
    bits: u8,
) -> Option<Value> {
    Some(match (op, bits) {
        (Ldexp | FrexpExp | Fpow | Fdiv, 16) => in_words(b, op, &sources, BaseType::Float),
        (Fdiv, 32) => {
            let inverse = b.frcp(y);
            b.fmul(x, inverse)
        }
        (Fmod | Frem, _) => {
            let quotient = b.fdiv(x, y);
            let whole = if op == Fmod { b.ffloor(quotient) } else { b.ftrunc(quotient) };
            let multiple = b.fmul(y, whole);
            b.fsub(x, multiple)
        }
        // The instruction stays below 1 where the difference rounds up to it.
        (Ffract, _) if b.flags.is_exact() => {
            let whole = b.ffloor(x);
            b.fsub(x, whole)
        }
        (Flrp, _) => {
            let one = b.float(bits, 1.0);
            let rest = b.fsub(one, z);
            let (first, second) = (b.fmul(x, rest), b.fmul(y, z));
            b.fadd(first, second)
        }
        (Fpow, 32) => {
            let logarithm = b.flog2(x);
            let exponent = b.fmulz(logarithm, y);
            b.fexp2(exponent)
        }
        (Fsin | Fcos, 16 | 32) => {
            let turns = with_float(b, Fmul, x, 1.0 / TAU);
            b.alu(if op == Fsin { FsinNormalized2Pi } else { FcosNormalized2Pi }, &[turns.into()])
        }
        (Ffmaz, _) => {
            let (zero, fused) = (b.float(32, 0.0), b.ffma(x, y, z));
            let [first, second] = [x, y].map(|factor| b.feq(factor, zero));
            let (vanishes, addend) = (b.ior(first, second), b.fadd(zero, z));
            b.bcsel(vanishes, addend, fused)
        }
        (Fsign, _) => {
            let (one, sign) = (b.float(bits, 1.0), b.constant(bits, &[sign_bit(bits)]));
            let (signed_one, zero) = (b.bitfield_select(sign, x, one), b.float(bits, 0.0));
            let rest = if b.flags.contains(AluFlags::PRESERVE_NAN) {
                choose(b, Feq, [x, x], x, zero).into()
            } else {
                x
            };
            choose(b, Fneo, [x, zero.into()], signed_one, rest)
        }
        (FsatSigned, _) => {
            let raised = with_float(b, Fmax, x, -1.0);
            with_float(b, Fmin, raised, 1.0)
        }
        (FclampPos, _) => with_float(b, Fmax, x, 0.0),
        (Fquantize2f16, 32) => {
            let (half, magnitude) = (b.f2f16_rtne(x), b.fabs(x));
            let (rounded, zero) = (b.f2f32(half), b.with_int(Iand, x, 1 << 31));
            let is_tiny = with_float(b, Flt, magnitude, FloatFormat::F16.min_normal());
            b.bcsel(is_tiny, zero, rounded)
        }
        (Seq | Sne | Slt | Sge, _) => {
            let test = match op {
                Seq => Feq,
                Sne => Fneu,
                Slt => Flt,
                _ => Fge,
            };
            let (one, zero) = (b.float(bits, 1.0), b.float(bits, 0.0));
            choose(b, test, [x, y], one, zero)
        }
        (Fisfinite | Fisnormal, _) => {
            let magnitude = b.fabs(x);
            let is_finite = with_float(b, Flt, magnitude, f64::INFINITY);
            let is_large = with_float(b, Fge, magnitude, FloatFormat::of(bits).min_normal());
            if op == Fisnormal { b.iand(is_finite, is_large) } else { is_finite }
        }
        _ => return None,
    })
}

/// The 32-bit transcendentals flush denormals in every mode, so their arguments are scaled away
/// from that range, and their results back.
pub(super) fn scale_denormals(b: &mut Builder, alu: &AluInst) -> Option<Value> {
    let x = *alu.srcs().first().filter(|_| alu.shape.bits == 32)?;
    let back = match alu.op {
        Frcp => 32.0,
        Frsq => 16.0,
        Fsqrt => -16.0,
        Flog2 | Fexp2 => -32.0,
        _ => return None,
    };
    let magnitude = b.fabs(x);
    let is_tiny = match alu.op {
        Fexp2 => with_float(b, Flt, x, -126.0),
        _ => with_float(b, Flt, magnitude, FloatFormat::F32.min_normal()),
    };
    let adjust = |b: &mut Builder, value: Src, amount: f64, is_exponent: bool| {
        let (op, amount) = if is_exponent { (Fadd, amount) } else { (Fmul, amount.exp2()) };
        let adjusted = with_float(b, op, value, amount);
        b.bcsel(is_tiny, adjusted, value)
    };
    let argument = adjust(b, x, 32.0, alu.op == Fexp2);
    let result = b.alu(alu.op, &[argument.into()]);
    Some(adjust(b, result.into(), back, alu.op == Flog2))
}
