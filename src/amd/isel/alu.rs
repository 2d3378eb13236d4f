//! ALU instructions, and those on integers in particular. Lowering removes the others.

use super::wide::Halves;
use super::{Selected, Selector, Words};
use crate::amd::isa::{Opcode, Options, op};
use crate::amd::mir::Operand;
use crate::ir::{Alu, Src, Value};
use crate::ops::AluOp;

impl Selector<'_> {
    pub(super) fn alu(&mut self, value: Value, alu: Alu) -> Selected {
        let func = self.func;
        let (sources, bits) = (func.srcs(value), func.bits(value));
        if alu.op.is_copy() {
            let mut words = Words::new();
            for &source in sources {
                self.words(source).iter().for_each(|&word| words.push(word));
            }
            self.define(value, &words);
            return Ok(());
        }
        let selected = match bits {
            _ if func.components(value) != 1 => None,
            1 => self.boolean_alu(value, alu.op, sources).map(|mask| [mask; 2]),
            _ => self.number(value, alu, sources),
        };
        let Some(halves) = selected else {
            let width = sources.iter().map(|source| func.bits(source.value)).fold(bits, u8::max);
            return Err(self.unsupported(format_args!("`{}` at {width} bits", alu.op)));
        };
        self.define(value, &halves[..usize::from(bits.div_ceil(32))]);
        Ok(())
    }

    fn number(&mut self, value: Value, alu: Alu, sources: &[Src]) -> Option<Halves> {
        let bits = self.func.bits(value);
        if alu.op == AluOp::Bcsel {
            let (yes, no) = (self.halves(sources[1]), self.halves(sources[2]));
            let low = self.select_word(sources[0], yes[0], no[0]);
            return Some([
                low,
                if bits == 64 { self.select_word(sources[0], yes[1], no[1]) } else { low },
            ]);
        }
        let operand =
            |at: usize| sources.get(at).map_or([Operand::Undef; 2], |&it| self.halves(it));
        let source_bits = self.func.bits(sources[0].value);
        let integer = match source_bits {
            1 => None,
            64 => {
                let (a, b) = (operand(0), operand(1));
                self.long_multiply_add(alu.op, sources).or_else(|| self.wide_alu(alu.op, a, b))
            }
            _ => {
                let words = [operand(0)[0], operand(1)[0], operand(2)[0]];
                self.word_alu(alu.op, source_bits, words).map(|it| [it; 2])
            }
        };
        integer
            .or_else(|| self.float_alu(alu, source_bits, sources))
            .or_else(|| self.conversion(alu.op, bits, sources))
    }

    pub(super) fn wide_alu(&mut self, op: AluOp, a: Halves, b: Halves) -> Option<Halves> {
        Some(match op {
            AluOp::Iadd => self.add_wide(a, b),
            AluOp::Isub => self.sub_wide(a, b),
            AluOp::Ineg => self.sub_wide([Operand::ZERO; 2], a),
            AluOp::Imul | AluOp::Amul => self.mul_wide(a, b),
            AluOp::Inot => a.map(|half| self.not(half)),
            AluOp::Iand => [0, 1].map(|at| self.and(a[at], b[at])),
            AluOp::Ior => [0, 1].map(|at| self.or(a[at], b[at])),
            AluOp::Ixor => [0, 1].map(|at| self.xor(a[at], b[at])),
            AluOp::Ishl | AluOp::Ishr | AluOp::Ushr => self.shift_wide(op, a, b[0]),
            _ => return None,
        })
    }

    /// An operation on integers of up to 32 bits.
    pub(super) fn word_alu(
        &mut self,
        op: AluOp,
        bits: u8,
        [a, b, c]: [Operand; 3],
    ) -> Option<Operand> {
        Some(match op {
            AluOp::Iadd => self.add(a, b),
            AluOp::Isub => self.sub(a, b),
            AluOp::Ineg => self.sub(Operand::ZERO, a),
            AluOp::Imul if bits < 32 => self.either([op::s_mul_i32, op::v_mul_u32_u24], &[a, b]),
            AluOp::Imul | AluOp::Amul => self.mul(a, b),
            AluOp::Inot => self.not(a),
            AluOp::Iand => self.and(a, b),
            AluOp::Ior => self.or(a, b),
            AluOp::Ixor => self.xor(a, b),
            AluOp::BitfieldSelect => self.blend(a, b, c),
            AluOp::Ishl | AluOp::Ushr | AluOp::Ishr => self.narrow_shift(op, bits, a, b),
            AluOp::Umin | AluOp::Umax | AluOp::Imin | AluOp::Imax => {
                let is_signed = matches!(op, AluOp::Imin | AluOp::Imax);
                let [a, b] = [a, b].map(|word| self.extend(word, bits, is_signed));
                self.min_max(matches!(op, AluOp::Umax | AluOp::Imax), is_signed, a, b)
            }
            AluOp::Iabs => {
                let a = self.extend(a, bits, true);
                if !a.is_vgpr() {
                    return Some(self.op(op::s_abs_i32, &[a]));
                }
                let negated = self.sub(Operand::ZERO, a);
                self.op(op::v_max_i32, &[a, negated])
            }
            AluOp::ExtractU8 | AluOp::ExtractI8 | AluOp::ExtractU16 | AluOp::ExtractI16 => {
                let width = if matches!(op, AluOp::ExtractU8 | AluOp::ExtractI8) { 8 } else { 16 };
                let is_signed = matches!(op, AluOp::ExtractI8 | AluOp::ExtractI16);
                self.field(a, b.constant()? % (32 / width) * width, width, is_signed)
            }
            _ if bits == 32 => return self.full_word_alu(op, [a, b, c]),
            _ => return None,
        })
    }

    fn narrow_shift(&mut self, shift: AluOp, bits: u8, a: Operand, by: Operand) -> Operand {
        let is_signed = shift == AluOp::Ishr;
        let by = match bits == 32 && by.constant().is_none() {
            true => by,
            false => self.and(by, Operand::word(u32::from(bits) - 1)),
        };
        match (shift, by.constant()) {
            (AluOp::Ishl, _) => self.shl(a, by),
            (_, Some(by)) => self.field(a, by, u32::from(bits) - by, is_signed),
            _ => {
                let a = self.extend(a, bits, is_signed);
                if is_signed { self.ashr(a, by) } else { self.shr(a, by) }
            }
        }
    }

    fn full_word_alu(&mut self, op: AluOp, [a, b, c]: [Operand; 3]) -> Option<Operand> {
        Some(match op {
            AluOp::UmulHigh => self.mul_high(a, b),
            AluOp::ImulHigh => self.either([op::s_mul_hi_i32, op::v_mul_hi_i32], &[a, b]),
            AluOp::Umul24 => self.op(op::v_mul_u32_u24, &[a, b]),
            AluOp::Imul24 => self.op(op::v_mul_i32_i24, &[a, b]),
            AluOp::UaddSat => self.op_clamped(op::v_add_co_u32, &[a, b]),
            AluOp::UsubSat => self.op_clamped(op::v_sub_co_u32, &[a, b]),
            AluOp::BitfieldReverse => self.either([op::s_brev_b32, op::v_bfrev_b32], &[a]),
            AluOp::FindLsb => self.either([op::s_ctz_i32_b32, op::v_ctz_i32_b32], &[a]),
            AluOp::UfindMsbRev => self.either([op::s_clz_i32_u32, op::v_clz_i32_u32], &[a]),
            AluOp::IfindMsbRev => self.either([op::s_cls_i32, op::v_cls_i32], &[a]),
            AluOp::BitCount => {
                let count = match a.is_vgpr() {
                    true => self.op(op::v_bcnt_u32_b32, &[a, Operand::ZERO]),
                    false => self.op(op::s_bcnt1_i32_b32, &[a]),
                };
                self.bounded(count, 32)
            }
            AluOp::Bfm => self.either([op::s_bfm_b32, op::v_bfm_b32], &[a, b]),
            AluOp::Ubfe | AluOp::Ibfe => match (b.constant(), c.constant()) {
                (Some(offset), Some(count)) => {
                    let count = (count & 31).min(32 - (offset & 31));
                    self.field(a, offset & 31, count, op == AluOp::Ibfe)
                }
                _ => self.variable_field(a, b, c, op == AluOp::Ibfe),
            },
            AluOp::Shfr => {
                let count = c.constant().map_or(c, |count| Operand::word(count & 31));
                self.op(op::v_alignbit_b32, &[a, b, count])
            }
            AluOp::BytePermAmd => self.op(op::v_perm_b32, &[a, b, c]),
            AluOp::Msad4x8 => self.op(op::v_msad_u8, &[b, a, c]),
            _ => return self.dot_product(op, [a, b, c]),
        })
    }

    fn dot_product(&mut self, op: AluOp, sources: [Operand; 3]) -> Option<Operand> {
        // Each candidate has the `neg_lo` bits that say which sources are signed.
        let candidates: &[(Opcode, u8)] = match op {
            AluOp::Udot4x8Uadd | AluOp::Udot4x8UaddSat => &[(op::v_dot4_u32_u8, 0)],
            AluOp::Sdot4x8Iadd | AluOp::Sdot4x8IaddSat => {
                &[(op::v_dot4_i32_i8, 0), (op::v_dot4_i32_iu8, 3)]
            }
            _ => return None,
        };
        let &(opcode, signs) = candidates.iter().find(|&&(opcode, _)| self.has(opcode))?;
        let result = self.op(opcode, &sources);
        let modifiers = &mut self.last().modifiers;
        modifiers.neg_lo = signs;
        let saturates = matches!(op, AluOp::Udot4x8UaddSat | AluOp::Sdot4x8IaddSat);
        modifiers.options.set(Options::CLAMP, saturates);
        Some(result)
    }
}
