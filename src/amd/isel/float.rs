//! Float arithmetic, with `fneg` and `fabs` as source modifiers.

use super::wide::Halves;
use super::{Selector, Words};
use crate::amd::isa::{Opcode, Options, Registers, Target, op};
use crate::amd::mir::{Inst, Marks, Operand};
use crate::ir::{Alu, Src};
use crate::num::float_from_f64;
use crate::ops::AluOp;

/// The opcodes that are exactly one NIR operation, at 16, 32 and 64 bits.
pub(super) fn direct_opcode(op: AluOp, bits: u8) -> Option<Opcode> {
    let opcodes: &[Opcode] = match op {
        AluOp::Fadd => &[op::v_add_f16, op::v_add_f32, op::v_add_f64],
        AluOp::Fmul => &[op::v_mul_f16, op::v_mul_f32, op::v_mul_f64],
        AluOp::Ffma => &[op::v_fma_f16, op::v_fma_f32, op::v_fma_f64],
        AluOp::Fmin => &[op::v_min_f16, op::v_min_f32, op::v_min_f64],
        AluOp::Fmax => &[op::v_max_f16, op::v_max_f32, op::v_max_f64],
        AluOp::Ftrunc => &[op::v_trunc_f16, op::v_trunc_f32, op::v_trunc_f64],
        AluOp::Fceil => &[op::v_ceil_f16, op::v_ceil_f32, op::v_ceil_f64],
        AluOp::Ffloor => &[op::v_floor_f16, op::v_floor_f32, op::v_floor_f64],
        AluOp::FroundEven => &[op::v_rndne_f16, op::v_rndne_f32, op::v_rndne_f64],
        AluOp::Ffract => &[op::v_fract_f16, op::v_fract_f32, op::v_fract_f64],
        AluOp::FrexpSig => &[op::v_frexp_mant_f16, op::v_frexp_mant_f32, op::v_frexp_mant_f64],
        AluOp::Frcp => &[op::v_rcp_f16, op::v_rcp_f32],
        AluOp::Frsq => &[op::v_rsq_f16, op::v_rsq_f32],
        AluOp::Fsqrt => &[op::v_sqrt_f16, op::v_sqrt_f32],
        AluOp::Fexp2 => &[op::v_exp_f16, op::v_exp_f32],
        AluOp::Flog2 => &[op::v_log_f16, op::v_log_f32],
        AluOp::Fmulz => return Some(op::v_mul_dx9_zero_f32),
        AluOp::Ldexp | AluOp::FrexpExp if bits == 16 => return None,
        AluOp::Ldexp => &[op::v_ldexp_f16, op::v_ldexp_f32, op::v_ldexp_f64],
        AluOp::FrexpExp => {
            &[op::v_frexp_exp_i16_f16, op::v_frexp_exp_i32_f32, op::v_frexp_exp_i32_f64]
        }
        _ => return None,
    };
    opcodes.get(usize::from(bits / 32)).copied()
}

fn float_constant(value: f64, bits: u8) -> Operand {
    Operand::Const(float_from_f64(value, bits))
}

impl Selector<'_> {
    /// Emits `opcode` on NIR sources, whose `fneg` and `fabs` become modifiers.
    pub fn float_op(&mut self, opcode: Opcode, sources: &[Src]) -> Operand {
        let (mut operands, mut neg, mut abs) = (Words::new(), 0, 0);
        for ((position, &source), slot) in sources.iter().enumerate().zip(opcode.info().sources()) {
            let (mut source, bit) = (source, 1 << position);
            while let Some((op @ (AluOp::Fneg | AluOp::Fabs), &[inner])) =
                self.producer(source).filter(|_| slot.ty.is_float())
            {
                match op {
                    AluOp::Fabs => abs |= bit,
                    _ if abs & bit == 0 => neg ^= bit,
                    _ => {}
                }
                source = inner;
            }
            operands.push(self.operand(source));
        }
        let result = self.op(opcode, &operands);
        let inst = self.last();
        (inst.neg, inst.abs) = (neg, abs);
        result
    }

    /// [`Self::op`] with the sources in `neg` negated.
    fn op_negated(&mut self, opcode: Opcode, sources: &[Operand], neg: u8) -> Operand {
        let result = self.op(opcode, sources);
        self.last().neg = neg;
        result
    }

    pub(super) fn float_alu(&mut self, alu: Alu, bits: u8, sources: &[Src]) -> Option<Halves> {
        let direct = |op| direct_opcode(op, bits);
        let result = match alu.op {
            AluOp::Fneg | AluOp::Fabs => return Some(self.change_sign(alu.op, bits, sources[0])),
            AluOp::Fsub => {
                let result = self.float_op(direct(AluOp::Fadd)?, sources);
                self.last().neg ^= 2;
                result
            }
            AluOp::Fsat | AluOp::Fcanonicalize => {
                let result = self.float_op(direct(AluOp::Fmul)?, sources);
                let inst = self.last();
                inst.sources.push(float_constant(1.0, bits));
                inst.modifiers.options.set(Options::CLAMP, alu.op == AluOp::Fsat);
                result
            }
            AluOp::FsinNormalized2Pi | AluOp::FsinAmd if bits < 64 => {
                self.periodic([op::v_sin_f16, op::v_sin_f32], bits, sources[0])
            }
            AluOp::FcosNormalized2Pi | AluOp::FcosAmd if bits < 64 => {
                self.periodic([op::v_cos_f16, op::v_cos_f32], bits, sources[0])
            }
            AluOp::Fdiv | AluOp::Frcp | AluOp::Fsqrt | AluOp::Frsq if bits == 64 => {
                let first = self.operand(sources[0]);
                let (dividend, divisor) = match alu.op {
                    AluOp::Fsqrt => return Some(self.double_root(first).halves()),
                    AluOp::Fdiv => (first, self.operand(sources[1])),
                    AluOp::Frcp => (float_constant(1.0, 64), first),
                    _ => (float_constant(1.0, 64), self.double_root(first)),
                };
                self.double_quotient(dividend, divisor)
            }
            op => self.float_op(direct(op)?, sources),
        };
        self.last().marks.set(Marks::EXACT, alu.flags.is_exact());
        Some(if result.reg()?.count == 2 { result.halves() } else { [result; 2] })
    }

    fn change_sign(&mut self, op: AluOp, bits: u8, source: Src) -> Halves {
        let ([low, top], sign) = (self.halves(source), 1 << ((bits - 1) % 32));
        let top = match op {
            AluOp::Fneg => self.xor(top, Operand::word(sign)),
            _ => self.and(top, Operand::word(sign - 1)),
        };
        [if bits == 64 { low } else { top }, top]
    }

    /// Before gfx900, the argument must be within 256 turns.
    fn periodic(&mut self, opcodes: [Opcode; 2], bits: u8, turns: Src) -> Operand {
        let width = usize::from(bits / 32);
        if self.machine.target >= Target::Gfx900 {
            return self.float_op(opcodes[width], &[turns]);
        }
        let fraction = self.float_op([op::v_fract_f16, op::v_fract_f32][width], &[turns]);
        self.op(opcodes[width], &[fraction])
    }

    /// A correctly rounded quotient, from the instructions that the ISA has for it: two Newton
    /// steps on the reciprocal of the scaled divisor, and a last correction that undoes the scaling.
    fn double_quotient(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let [dividend, divisor] = [dividend, divisor].map(|it| self.vgpr_tuple(&it.halves()));
        let scaled_divisor = self.op(op::v_div_scale_f64, &[divisor, divisor, dividend]);
        let mut inverse = self.op(op::v_rcp_f64, &[scaled_divisor]);
        for _ in 0..2 {
            let one = float_constant(1.0, 64);
            let error = self.op_negated(op::v_fma_f64, &[scaled_divisor, inverse, one], 1);
            inverse = self.op(op::v_fma_f64, &[inverse, error, inverse]);
        }
        let (scaled, was_scaled) =
            self.op_with_carry(op::v_div_scale_f64, &[dividend, divisor, dividend]);
        let estimate = self.op(op::v_mul_f64, &[scaled, inverse]);
        let remainder = self.op_negated(op::v_fma_f64, &[scaled_divisor, estimate, scaled], 1);
        self.emit(Inst::copy(Registers::vcc(self.machine.wave_size).into(), was_scaled));
        let quotient = self.op(op::v_div_fmas_f64, &[remainder, inverse, estimate]);
        self.op(op::v_div_fixup_f64, &[quotient, divisor, dividend])
    }

    /// Goldschmidt's iteration on the hardware's rough `rsq`. Tiny arguments are scaled up first.
    fn double_root(&mut self, square: Operand) -> Operand {
        const ZEROS_AND_INFINITY: u32 = 0x260;
        let is_tiny = self.op(op::v_cmp_lt_f64, &[square, Operand::Const(0x1000 << 48)]);
        let [up, down] = [256, -128_i32].map(|exponent| {
            self.op(op::v_cndmask_b32, &[Operand::ZERO, Operand::word(exponent as u32), is_tiny])
        });
        let (square, half) = (self.op(op::v_ldexp_f64, &[square, up]), float_constant(0.5, 64));
        let inverse = self.op(op::v_rsq_f64, &[square]);
        let [root, slope] = [square, half].map(|factor| self.op(op::v_mul_f64, &[factor, inverse]));
        let error = self.op_negated(op::v_fma_f64, &[slope, root, half], 1);
        let [mut root, slope] = [root, slope].map(|it| self.op(op::v_fma_f64, &[it, error, it]));
        for _ in 0..2 {
            let remainder = self.op_negated(op::v_fma_f64, &[root, root, square], 1);
            root = self.op(op::v_fma_f64, &[remainder, slope, root]);
        }
        let root = self.op(op::v_ldexp_f64, &[root, down]);
        let is_fixed = self.op(op::v_cmp_class_f64, &[square, Operand::word(ZEROS_AND_INFINITY)]);
        let halves = [0, 1]
            .map(|at| self.op(op::v_cndmask_b32, &[root.part(at), square.part(at), is_fixed]));
        self.pair(halves)
    }
}
