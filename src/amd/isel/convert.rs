//! Conversions and packing that the hardware has, or that only move words.

use super::wide::Halves;
use super::{Selector, Words};
use crate::amd::isa::op;
use crate::amd::mir::Operand;
use crate::ir::Src;
use crate::num::float_from_f64;
use crate::ops::AluOp::{self, *};

impl Selector<'_> {
    /// `bits` is the width of the result.
    pub(super) fn conversion(&mut self, op: AluOp, bits: u8, sources: &[Src]) -> Option<Halves> {
        let (source, from) = (sources[0], self.func.bits(sources[0].value));
        let [low, high] = self.halves(source);
        let second = sources.get(1).map_or(Operand::Undef, |&second| self.word(second));
        let word = match (op, from) {
            (B2i8 | B2i16 | B2i32 | B2i64, 1) => {
                return Some([
                    self.select_word(source, Operand::word(1), Operand::ZERO),
                    Operand::ZERO,
                ]);
            }
            (B2f16 | B2f32 | B2f64, 1) => {
                let one = Operand::Const(float_from_f64(1.0, bits)).halves();
                return Some(one.map(|half| self.select_word(source, half, Operand::ZERO)));
            }
            (_, 1) => return None,
            (U2u64 | I2i64, 64) => return Some([low, high]),
            (U2u64, _) => return Some([self.extend(low, from, false), Operand::ZERO]),
            (I2i64, _) => {
                let low = self.extend(low, from, true);
                return Some([low, self.ashr(low, Operand::word(31))]);
            }
            (U2u8 | U2u16 | U2u32 | I2i8 | I2i16 | I2i32, _) if from >= bits => low,
            (U2u16 | U2u32, _) => self.extend(low, from, false),
            (I2i16 | I2i32, _) => self.extend(low, from, true),
            (Umul2x3264 | Imul2x3264, _) => {
                return Some(self.long_product(low, second, op == Imul2x3264));
            }
            (Pack642x32Split, _) => return Some([low, second]),
            (Unpack642x32SplitX | Unpack322x16SplitX, _) => low,
            (Unpack642x32SplitY, _) => high,
            (Unpack322x16SplitY, _) => self.shr(low, Operand::word(16)),
            (Pack322x16Split | Pack324x8Split, _) => {
                let parts: Words = sources.iter().map(|&part| self.word(part)).collect();
                self.pack(&parts, from)
            }
            (PackHalf2x16RtzSplit, _) => self.float_op(op::v_cvt_pk_rtz_f16_f32, sources),
            (PackUnorm2x16 | PackSnorm2x16, 32) => {
                let opcode = match op {
                    PackUnorm2x16 => op::v_cvt_pk_norm_u16_f32,
                    _ => op::v_cvt_pk_norm_i16_f32,
                };
                self.float_op(opcode, &[source.component(0), source.component(1)])
            }
            (I2f32 | U2f32 | I2f64 | U2f64, ..=32) => {
                let integer = self.extend(low, from, matches!(op, I2f32 | I2f64));
                match op {
                    I2f32 => self.op(op::v_cvt_f32_i32, &[integer]),
                    U2f32 => self.op(op::v_cvt_f32_u32, &[integer]),
                    I2f64 => return Some(self.op(op::v_cvt_f64_i32, &[integer]).halves()),
                    _ => return Some(self.op(op::v_cvt_f64_u32, &[integer]).halves()),
                }
            }
            (F2i32 | F2i32Sat, 32) => self.float_op(op::v_cvt_i32_f32, sources),
            (F2u32 | F2u32Sat, 32) => self.float_op(op::v_cvt_u32_f32, sources),
            (F2i32 | F2i32Sat, 64) => self.float_op(op::v_cvt_i32_f64, sources),
            (F2u32 | F2u32Sat, 64) => self.float_op(op::v_cvt_u32_f64, sources),
            (F2f16, 32) => self.float_op(op::v_cvt_f16_f32, sources),
            (F2f32, 16) => self.float_op(op::v_cvt_f32_f16, sources),
            (F2f32, 64) => self.float_op(op::v_cvt_f32_f64, sources),
            (F2f64, 32) => return Some(self.float_op(op::v_cvt_f64_f32, sources).halves()),
            _ => return None,
        };
        Some([word; 2])
    }
}
