//! The one definition of each ALU operation, against the host's arithmetic and known values.

use nirt::num::{FloatFormat, FloatMode, FloatModes, Rounding, mask};
use nirt::ops::{AluContext, AluOp, BaseType};

const SAMPLES: usize = 2000;

fn evaluate(op: AluOp, bits: u8, operands: &[u64]) -> Option<u64> {
    op.evaluate_scalar(bits, FloatModes::default(), operands)
}

fn float(number: f32) -> u64 {
    number.to_bits().into()
}

#[test]
fn bytes_behave_as_the_hosts_do() {
    use AluOp::*;
    type Reference = fn(u8, u8) -> Option<u8>;
    let references: [(AluOp, Reference); 14] = [
        (Iadd, |a, b| Some(a.wrapping_add(b))),
        (Imul, |a, b| Some(a.wrapping_mul(b))),
        (UaddSat, |a, b| Some(a.saturating_add(b))),
        (IsubSat, |a, b| Some((a as i8).saturating_sub(b as i8) as u8)),
        (UaddCarry, |a, b| Some(a.overflowing_add(b).1.into())),
        (Udiv, u8::checked_div),
        (Idiv, |a, b| (a as i8).checked_div(b as i8).map(|it| it as u8)),
        (Irem, |a, b| (a as i8).checked_rem(b as i8).map(|it| it as u8)),
        (Ishl, |a, b| Some(a.wrapping_shl(b.into()))),
        (Ishr, |a, b| Some((a as i8).wrapping_shr(b.into()) as u8)),
        (Uror, |a, b| Some(a.rotate_right(b.into()))),
        (Imin, |a, b| Some((a as i8).min(b as i8) as u8)),
        (Ilt, |a, b| Some(((a as i8) < b as i8).into())),
        (ImulHigh, |a, b| Some(((i16::from(a as i8) * i16::from(b as i8)) >> 8) as u8)),
    ];
    for (op, reference) in references {
        for [a, b] in (0..=u16::MAX).map(u16::to_le_bytes) {
            assert_eq!(
                evaluate(op, 8, &[a.into(), b.into()]),
                reference(a, b).map(u64::from),
                "{op} {a} {b}"
            );
        }
    }
}

#[test]
fn single_floats_round_as_the_hosts_do() {
    type Reference = fn([f32; 3]) -> f32;
    let references: [(AluOp, Reference); 6] = [
        (AluOp::Fadd, |[a, b, _]| a + b),
        (AluOp::Fmul, |[a, b, _]| a * b),
        (AluOp::Fdiv, |[a, b, _]| a / b),
        (AluOp::Ffma, |[a, b, c]| a.mul_add(b, c)),
        (AluOp::Fsqrt, |[a, ..]| a.sqrt()),
        (AluOp::FroundEven, |[a, ..]| a.round_ties_even()),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for (op, reference) in references {
        for _ in 0..SAMPLES {
            let operands = [(); 3].map(|()| {
                if rng.bool() { f32::from_bits(rng.u32(..)) } else { rng.f32() * 9.0 - 4.0 }
            });
            let wanted = Some(reference(operands)).filter(|it| !it.is_nan());
            let got = evaluate(op, 32, &operands.map(float)[..op.info().inputs.len()]);
            assert_eq!(
                got,
                Some(wanted.map_or(FloatFormat::F32.nan(), float)),
                "{op} {operands:?}"
            );
        }
    }
}

#[test]
fn every_half_survives_a_round_trip_and_its_neighbours_round_to_it() {
    let format = FloatFormat::F16;
    for bits in 0..0x7bff {
        let (number, next) = (format.decode(bits), format.decode(bits + 1));
        assert_eq!(number, half::f16::from_bits(bits as u16).to_f64());
        let middle = number.midpoint(next);
        assert_eq!(format.encode(number, Rounding::Up), bits);
        assert_eq!(format.encode(middle, Rounding::NearestEven), bits + bits % 2);
        assert_eq!(format.encode(middle.next_up(), Rounding::NearestEven), bits + 1);
        assert_eq!(format.encode(next.next_down(), Rounding::TowardZero), bits);
        assert_eq!(format.encode(-middle, Rounding::Down), 0x8000 | (bits + 1));
    }
    assert_eq!(format.encode(65520.0, Rounding::NearestEven), 0x7c00);
    assert_eq!(format.encode(1e9, Rounding::TowardZero), 0x7bff);
}

#[test]
fn float_modes_change_rounding_and_denormals() {
    let modes =
        FloatModes([FloatMode { rounding: Rounding::TowardZero, flush_denormals: true }; 3]);
    let under = |op: AluOp, operands: &[u64]| op.evaluate_scalar(32, modes, operands);
    assert_eq!(under(AluOp::Fadd, &[float(1.0), float(-1e-30)]), Some(float(1f32.next_down())));
    assert_eq!(under(AluOp::Fmul, &[float(-1e-30), float(1e-10)]), Some(float(-0.0)));
    assert_eq!(under(AluOp::U2f32, &[mask(32)]), Some(float(4_294_967_040.0)));
    assert_eq!(under(AluOp::Feq, &[1, 0]), Some(1));
}

#[test]
fn edge_cases_have_nirs_values() {
    use AluOp::*;
    let (nan, minus) = (float(f32::NAN), |number: u64| number.wrapping_neg() & mask(32));
    let cases: [(AluOp, u8, &[u64], Option<u64>); 16] = [
        (Imod, 32, &[minus(7), 3], Some(2)),
        (Imod, 32, &[7, minus(3)], Some(minus(2))),
        (Ishl, 64, &[1, 65], Some(2)),
        (UmulHigh, 64, &[u64::MAX, u64::MAX], Some(u64::MAX - 1)),
        (IfindMsb, 32, &[minus(1)], Some(minus(1))),
        (UfindMsb, 64, &[1 << 40], Some(40)),
        (IbitfieldExtract, 32, &[0xf0, 4, 4], Some(minus(1))),
        (UbitfieldExtract, 32, &[1, 30, 4], None),
        (Fmin, 32, &[nan, float(2.0)], Some(float(2.0))),
        (Fmax, 32, &[float(-0.0), 0], Some(0)),
        (Fsat, 32, &[nan], Some(0)),
        (Fmulz, 32, &[0, float(f32::INFINITY)], Some(0)),
        (Fneu, 32, &[nan, nan], Some(1)),
        (F2i32, 32, &[float(-1.9)], Some(minus(1))),
        (F2u32, 32, &[float(5e9)], None),
        // Rounding to a double first would land on a tie, and go down.
        (U2f32, 64, &[(1 << 60) + (1 << 36) + 1], Some(float(2f32.powi(60).next_up()))),
    ];
    for (op, bits, operands, wanted) in cases {
        assert_eq!(evaluate(op, bits, operands), wanted, "{op} {operands:x?}");
    }
}

/// Also shows that no operands make an operation panic.
#[test]
fn every_operation_fits_its_width_and_commutes_if_it_says_so() {
    let mut rng = fastrand::Rng::with_seed(2);
    for &op in AluOp::ALL {
        let info = op.info();
        let types = || info.inputs.iter().map(|input| input.ty).chain([info.output]);
        let exists = |bits: &u8| types().all(|ty| ty.is_sized() || ty.base.widths().contains(bits));
        for bits in BaseType::Uint.widths().iter().copied().filter(exists) {
            let mut column = |bits: u8| -> Vec<u64> {
                let edge = |rng: &mut fastrand::Rng| {
                    [0, 1, u64::MAX, 1 << (bits - 1), rng.u64(..), rng.u64(..)][rng.usize(..6)]
                };
                (0..64).map(|_| edge(&mut rng) & mask(bits)).collect()
            };
            let mut inputs: Vec<Vec<Vec<u64>>> = (info.inputs.iter())
                .map(|input| {
                    (0..input.size.max(1)).map(|_| column(input.ty.bits_or(bits))).collect()
                })
                .collect();
            let context = AluContext {
                bits,
                modes: FloatModes::default(),
                component: info.output_size.saturating_sub(1),
            };
            let run = |inputs: &[Vec<Vec<u64>>]| {
                let (columns, mut results) =
                    (Vec::from_iter(inputs.iter().flatten().map(Vec::as_slice)), [0; 64]);
                (op.evaluate_lanes(&context, &columns, &mut results), results)
            };
            let outcome = run(&inputs);
            assert!(
                outcome.1.iter().all(|&it| it <= mask(info.output.bits_or(bits))),
                "{op} at {bits} bits"
            );
            if info.commutative {
                inputs.swap(0, 1);
                assert_eq!(run(&inputs), outcome, "{op} at {bits} bits");
            }
        }
    }
}
