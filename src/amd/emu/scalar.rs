//! The scalar ALU.

use super::code::Step;
use super::fault::{Fault, Outcome};
use super::group::Core;
use super::memory::CODE_ADDRESS;
use super::vector::{compare_integers, leading_sign_bits, position_or_none};
use crate::amd::isa::{Flags, Opcode, Operation, Register, Registers, Type, Value, op};
use crate::num::{mask, sign_extend};

/// What a scalar instruction reads.
#[derive(Clone, Copy)]
struct Inputs {
    a: u64,
    b: u64,
    /// The result register's value.
    old: u64,
    scc: bool,
    /// The width of `a`.
    bits: u8,
}

impl Core<'_, '_> {
    pub fn scalar(&mut self, step: &Step) -> Outcome {
        if let Some(outcome) = self.scalar_control(step) {
            return outcome;
        }
        let (instruction, slots) = (step.instruction, step.info.sources());
        let (opcode, wave) = (instruction.opcode, &mut *self.wave);
        let ty = slots.first().map_or(Type::B32, |slot| slot.ty);
        let [a, b] = [0, 1].map(|at| match instruction.sources.get(at) {
            Some(source) => match source.value {
                Value::Immediate(bits) if at == 0 || ty == Type::I32 => bits as i16 as u32 as u64,
                _ => wave.uniform(source, slots[at].ty),
            },
            None => 0,
        });
        let bits = if ty.constant_bits() == 64 { 64 } else { 32 };
        let Some(&result) = instruction.results.first() else {
            wave.scc = match step.info.operation {
                Operation::Compare(condition) => condition.contains(compare_integers(a, b, ty)),
                _ => {
                    let wanted = matches!(opcode, op::s_bitcmp1_b32 | op::s_bitcmp1_b64);
                    (a >> (b % u64::from(bits)) & 1 != 0) == wanted
                }
            };
            return Ok(());
        };
        let width = mask(32 * result.count);
        if step.info.has(Flags::WRITES_EXEC) {
            let exec = Register::EXEC.and_next(result.count);
            let old = wave.scalars(exec);
            let (new, saves) = new_exec(opcode, a, old);
            wave.set_scalars(result, if saves { old } else { new });
            wave.set_scalars(exec, new);
            wave.scc = new & width != 0;
            return Ok(());
        }
        if step.info.has(Flags::READS_M0) {
            return self.relative_move(step, a);
        }
        let inputs = Inputs { a, b, old: wave.scalars(result), scc: wave.scc, bits };
        let (value, scc) = match with_own_scc(opcode, inputs) {
            Some((value, scc)) => (value.into(), scc),
            None => {
                let value =
                    plain(opcode, inputs).ok_or_else(|| Fault::unsupported(step.info.id))?;
                (value, value & width != 0)
            }
        };
        wave.set_scalars(result, value);
        if step.info.has(Flags::WRITES_SCC) {
            wave.scc = scc;
        }
        Ok(())
    }

    /// `s_movrels` and `s_movreld`, which add `m0` to a register's number.
    fn relative_move(&mut self, step: &Step, value: u64) -> Outcome {
        let (instruction, wave) = (step.instruction, &mut *self.wave);
        let (offset, sgprs) = (wave.scalar(Register::M0), wave.machine.info().sgprs);
        let moved = |registers: Registers| {
            if registers.indices().end as u64 + u64::from(offset) > sgprs.into() {
                return Err(Fault::out_of_bounds(format!("{registers} + {offset} is no SGPR")));
            }
            Ok(registers.first.plus(offset as u16).and_next(registers.count))
        };
        let result = instruction.results[0];
        match (instruction.opcode, instruction.sources[0].registers()) {
            (op::s_movrels_b32 | op::s_movrels_b64, Some(source)) => {
                wave.set_scalars(result, wave.scalars(moved(source)?));
            }
            _ => wave.set_scalars(moved(result)?, value),
        }
        Ok(())
    }
}

/// The new `exec`, and whether the result is the old one.
fn new_exec(opcode: Opcode, a: u64, exec: u64) -> (u64, bool) {
    match opcode {
        op::s_and_saveexec_b32 | op::s_and_saveexec_b64 => (a & exec, true),
        op::s_or_saveexec_b32 | op::s_or_saveexec_b64 => (a | exec, true),
        op::s_xor_saveexec_b32 | op::s_xor_saveexec_b64 => (a ^ exec, true),
        op::s_nand_saveexec_b32 | op::s_nand_saveexec_b64 => (!(a & exec), true),
        op::s_nor_saveexec_b32 | op::s_nor_saveexec_b64 => (!(a | exec), true),
        op::s_xnor_saveexec_b32 | op::s_xnor_saveexec_b64 => (!(a ^ exec), true),
        op::s_and_not1_saveexec_b32 | op::s_and_not1_saveexec_b64 => (a & !exec, true),
        op::s_or_not1_saveexec_b32 | op::s_or_not1_saveexec_b64 => (a | !exec, true),
        op::s_and_not0_saveexec_b32 | op::s_and_not0_saveexec_b64 => (!a & exec, true),
        op::s_or_not0_saveexec_b32 | op::s_or_not0_saveexec_b64 => (!a | exec, true),
        op::s_and_not0_wrexec_b32 | op::s_and_not0_wrexec_b64 => (!a & exec, false),
        _ => (a & !exec, false),
    }
}

/// The operations whose SCC says something other than that the result is not zero.
fn with_own_scc(opcode: Opcode, Inputs { a, b, old, scc, .. }: Inputs) -> Option<(u32, bool)> {
    let unsigned = |exact: u64| (exact as u32, exact >> 32 != 0);
    let signed = |(value, overflows): (i32, bool)| (value as u32, overflows);
    let (x, y) = (a as i32, b as i32);
    let pick = |first: bool| (if first { a } else { b } as u32, first);
    Some(match opcode {
        op::s_add_u32 => unsigned(a + b),
        op::s_addc_u32 => unsigned(a + b + u64::from(scc)),
        op::s_sub_u32 => unsigned(a.wrapping_sub(b)),
        op::s_subb_u32 => unsigned(a.wrapping_sub(b + u64::from(scc))),
        op::s_lshl1_add_u32 => unsigned((a << 1) + b),
        op::s_lshl2_add_u32 => unsigned((a << 2) + b),
        op::s_lshl3_add_u32 => unsigned((a << 3) + b),
        op::s_lshl4_add_u32 => unsigned((a << 4) + b),
        op::s_add_i32 => signed(x.overflowing_add(y)),
        op::s_sub_i32 => signed(x.overflowing_sub(y)),
        op::s_addk_i32 => signed(x.overflowing_add(old as i32)),
        op::s_min_i32 => pick(x < y),
        op::s_max_i32 => pick(x > y),
        op::s_min_u32 => pick(a < b),
        op::s_max_u32 => pick(a > b),
        _ => return None,
    })
}

fn plain(opcode: Opcode, Inputs { a, b, old, scc, bits }: Inputs) -> Option<u64> {
    let shift = b % u64::from(bits);
    let signed = sign_extend(a, bits);
    let field_bits = (b >> 16 & 127).min(bits.into()) as u8;
    let quads = || (0..16).filter(move |quad| a >> (4 * quad) & 15 != 0);
    let lowest = |value: u64| position_or_none(value, value.trailing_zeros()).into();
    Some(match opcode {
        op::s_mov_b32 | op::s_mov_b64 | op::s_movk_i32 => a,
        op::s_cmov_b32 | op::s_cmov_b64 | op::s_cmovk_i32 => [old, a][usize::from(scc)],
        op::s_cselect_b32 | op::s_cselect_b64 => [b, a][usize::from(scc)],
        op::s_not_b32 | op::s_not_b64 => !a,
        op::s_and_b32 | op::s_and_b64 => a & b,
        op::s_or_b32 | op::s_or_b64 => a | b,
        op::s_xor_b32 | op::s_xor_b64 => a ^ b,
        op::s_nand_b32 | op::s_nand_b64 => !(a & b),
        op::s_nor_b32 | op::s_nor_b64 => !(a | b),
        op::s_xnor_b32 | op::s_xnor_b64 => !(a ^ b),
        op::s_and_not1_b32 | op::s_and_not1_b64 => a & !b,
        op::s_or_not1_b32 | op::s_or_not1_b64 => a | !b,
        op::s_lshl_b32 | op::s_lshl_b64 => a << shift,
        op::s_lshr_b32 | op::s_lshr_b64 => a >> shift,
        op::s_ashr_i32 | op::s_ashr_i64 => (signed >> shift) as u64,
        op::s_bfe_u32 | op::s_bfe_u64 => a >> shift & mask(field_bits),
        op::s_bfe_i32 | op::s_bfe_i64 if field_bits == 0 => 0,
        op::s_bfe_i32 | op::s_bfe_i64 => sign_extend((signed >> shift) as u64, field_bits) as u64,
        op::s_bfm_b32 => mask(a as u8 % 32) << (b % 32),
        op::s_bfm_b64 => mask(a as u8 % 64) << (b % 64),
        op::s_mul_i32 => a * b,
        op::s_mulk_i32 => a * old,
        op::s_mul_hi_u32 => (a * b) >> 32,
        op::s_mul_hi_i32 => ((signed * i64::from(b as i32)) >> 32) as u64,
        op::s_abs_i32 => signed.unsigned_abs(),
        op::s_absdiff_i32 => (a as i32).wrapping_sub(b as i32).unsigned_abs().into(),
        op::s_pack_ll_b32_b16 => b << 16 | a & 0xffff,
        op::s_pack_lh_b32_b16 => b & 0xffff_0000 | a & 0xffff,
        op::s_pack_hl_b32_b16 => b << 16 | a >> 16,
        op::s_pack_hh_b32_b16 => b & 0xffff_0000 | a >> 16,
        op::s_sext_i32_i8 => sign_extend(a, 8) as u64,
        op::s_sext_i32_i16 => sign_extend(a, 16) as u64,
        op::s_brev_b32 | op::s_brev_b64 => a.reverse_bits() >> (64 - bits),
        op::s_bcnt1_i32_b32 | op::s_bcnt1_i32_b64 => a.count_ones().into(),
        op::s_bcnt0_i32_b32 | op::s_bcnt0_i32_b64 => (!a & mask(bits)).count_ones().into(),
        op::s_ctz_i32_b32 | op::s_ctz_i32_b64 => lowest(a),
        op::s_ff0_i32_b32 | op::s_ff0_i32_b64 => lowest(!a & mask(bits)),
        op::s_clz_i32_u32 | op::s_clz_i32_u64 => {
            position_or_none(a, (a << (64 - bits)).leading_zeros()).into()
        }
        op::s_cls_i32 | op::s_cls_i32_i64 => leading_sign_bits(signed, bits).into(),
        op::s_bitset0_b32 => old & !(1 << (a % 32)),
        op::s_bitset0_b64 => old & !(1 << (a % 64)),
        op::s_bitset1_b32 => old | 1 << (a % 32),
        op::s_bitset1_b64 => old | 1 << (a % 64),
        op::s_wqm_b32 | op::s_wqm_b64 => quads().map(|quad| 15 << (4 * quad)).sum(),
        op::s_quadmask_b32 | op::s_quadmask_b64 => quads().map(|quad| 1 << quad).sum(),
        op::s_bitreplicate_b64_b32 => (0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum(),
        op::s_getpc_b64 => CODE_ADDRESS,
        _ => return None,
    })
}
