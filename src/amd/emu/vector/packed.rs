//! Instructions on pairs of halves, on mixed widths, and dot products.

use super::float::{Precision, saturate};
use super::integer::fit;
use super::{Results, Semantics, Sources};
use crate::amd::emu::wave::{MAX_LANES, Wave, each_lane};
use crate::amd::isa::{Encoding, Instruction, Modifiers, Opcode, Options, Target, Type, op};
use crate::num::{mask, sign_extend};

pub(super) fn semantics(opcode: Opcode) -> Option<Semantics> {
    Some(Semantics::Packed(match opcode {
        op::v_pk_add_f16 => op::v_add_f16,
        op::v_pk_mul_f16 => op::v_mul_f16,
        op::v_pk_min_f16 => op::v_min_f16,
        op::v_pk_max_f16 => op::v_max_f16,
        op::v_pk_fma_f16 | op::v_pk_fmac_f16 => op::v_fma_f16,
        op::v_pk_add_u16 => op::v_add_nc_u16,
        op::v_pk_add_i16 => op::v_add_nc_i16,
        op::v_pk_sub_u16 => op::v_sub_nc_u16,
        op::v_pk_sub_i16 => op::v_sub_nc_i16,
        op::v_pk_mul_lo_u16 => op::v_mul_lo_u16,
        op::v_pk_mad_u16 => op::v_mad_u16,
        op::v_pk_mad_i16 => op::v_mad_i16,
        op::v_pk_min_u16 => op::v_min_u16,
        op::v_pk_min_i16 => op::v_min_i16,
        op::v_pk_max_u16 => op::v_max_u16,
        op::v_pk_max_i16 => op::v_max_i16,
        op::v_pk_lshlrev_b16 => op::v_lshlrev_b16,
        op::v_pk_lshrrev_b16 => op::v_lshrrev_b16,
        op::v_pk_ashrrev_i16 => op::v_ashrrev_i16,
        _ if opcode.info().id.starts_with("v_dot") => return Some(Semantics::Dot),
        _ if opcode.info().sources().first()?.ty == Type::Mixed => return Some(Semantics::Mixed),
        _ => return None,
    }))
}

/// For the low or the high result: a bit for each source that reads its high half, and one for
/// each that is negated.
fn selection(instruction: &Instruction, is_high: bool) -> (u8, u8) {
    let modifiers = &instruction.modifiers;
    match (instruction.encoding(Target::Gfx1100), is_high) {
        (Encoding::Vop3p, false) => (modifiers.op_sel, modifiers.neg_lo),
        (Encoding::Vop3p, true) => (modifiers.op_sel_hi, modifiers.neg_hi),
        (_, false) => (0, 0),
        (_, true) => (0b111, 0),
    }
}

fn half(word: u64, source: usize, (high, negated): (u8, u8)) -> u64 {
    word >> (16 * (high >> source & 1)) & 0xffff ^ u64::from(negated >> source & 1) << 15
}

impl Wave {
    pub(super) fn packed(
        &self,
        instruction: &Instruction,
        each_half: Opcode,
        sources: &Sources,
        results: &mut Results,
    ) {
        let Some(semantics) = Semantics::of(each_half) else { return };
        let modifiers =
            Modifiers { options: instruction.modifiers.options, ..Modifiers::default() };
        for is_high in [false, true] {
            let selection = selection(instruction, is_high);
            let halves = [0, 1, 2].map(|at| sources[at].map(|word| half(word, at, selection)));
            let mut part = Results { values: [0; MAX_LANES], flags: 0, lanes: results.lanes };
            self.apply(each_half, &modifiers, semantics, &halves, &mut part);
            for lane in each_lane(results.lanes) {
                results.values[lane] |= (part.values[lane] & 0xffff) << (16 * u8::from(is_high));
            }
        }
    }

    /// `v_fma_mix*` and `v_mad_mix*`.
    pub(super) fn mixed(
        &self,
        instruction: &Instruction,
        sources: &Sources,
        results: &mut Results,
    ) {
        let (modifiers, opcode) = (&instruction.modifiers, instruction.opcode);
        let old = self.vector(instruction.results[0].first);
        let single = self.precision(32);
        results.fill(sources, |lane, values| {
            let [a, b, c] = [0, 1, 2].map(|at| {
                let bits = if modifiers.op_sel_hi >> at & 1 != 0 { 16 } else { 32 };
                self.float_mode(bits).decode(values[at], bits)
            });
            let is_fused = self.machine.target > Target::Gfx900;
            let sum = if is_fused { single.fused(a, b, c) } else { single.unfused(a, b, c) };
            let sum = single.mode.round(clamped(sum, modifiers), 32);
            let (old, narrow) = (u64::from(old[lane]), self.precision(16).encode(sum));
            let word = match opcode {
                op::v_mad_mixlo_f16 | op::v_fma_mixlo_f16 => old & 0xffff_0000 | narrow,
                op::v_mad_mixhi_f16 | op::v_fma_mixhi_f16 => old & 0xffff | narrow << 16,
                _ => single.encode(sum),
            };
            (word, false)
        });
    }

    pub(super) fn dot(&self, instruction: &Instruction, sources: &Sources, results: &mut Results) {
        let modifiers = &instruction.modifiers;
        let by_modifier = [0, 1].map(|at| modifiers.neg_lo >> at & 1 != 0);
        let (width, signed) = match instruction.opcode {
            op::v_dot2_i32_i16 => (16, [true; 2]),
            op::v_dot2_u32_u16 => (16, [false; 2]),
            op::v_dot4_i32_i8 | op::v_dot4c_i32_i8 => (8, [true; 2]),
            op::v_dot4_u32_u8 => (8, [false; 2]),
            op::v_dot4_i32_iu8 => (8, by_modifier),
            op::v_dot8_i32_i4 => (4, [true; 2]),
            op::v_dot8_u32_u4 => (4, [false; 2]),
            op::v_dot8_i32_iu4 => (4, by_modifier),
            _ => return self.float_dot(instruction, sources, results),
        };
        let is_signed = instruction.opcode.info().id.contains("_i32_");
        let extend = |value: u64, bits: u8, signed: bool| match signed {
            true => i128::from(sign_extend(value, bits)),
            false => i128::from(value & mask(bits)),
        };
        let halves = [false, true].map(|is_high| (selection(instruction, is_high).0, 0));
        results.fill(sources, |_, values| {
            let element = |source: usize, index: u8| {
                let part = match width {
                    16 => half(values[source], source, halves[usize::from(index)]),
                    _ => values[source] >> (index * width),
                };
                extend(part, width, signed[source])
            };
            let products: i128 = (0..32 / width).map(|it| element(0, it) * element(1, it)).sum();
            let sum = products + extend(values[2], 32, is_signed);
            fit(sum, 32, is_signed, modifiers.has(Options::CLAMP))
        });
    }

    fn float_dot(&self, instruction: &Instruction, sources: &Sources, results: &mut Results) {
        let bits = if instruction.opcode == op::v_dot2_f16_f16 { 16 } else { 32 };
        let (precision, modifiers) = (self.precision(bits), &instruction.modifiers);
        results.fill(sources, |_, values| {
            let start = precision.mode.decode(values[2], bits);
            let start = if modifiers.neg_lo & 4 != 0 { -start } else { start };
            let sum = [false, true].into_iter().fold(start, |sum, is_high| {
                let [a, b] = [0, 1].map(|at| half(values[at], at, selection(instruction, is_high)));
                let [a, b] = [a, b].map(|it| self.float_mode(16).decode(it, 16));
                precision.mode.fused(a, b, sum, 32)
            });
            (precision.encode(clamped(sum, modifiers)), false)
        });
    }

    fn precision(&self, bits: u8) -> Precision {
        Precision { mode: self.float_mode(bits), bits }
    }
}

fn clamped(number: f64, modifiers: &Modifiers) -> f64 {
    if modifiers.has(Options::CLAMP) { saturate(number) } else { number }
}
