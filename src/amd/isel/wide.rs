//! Arithmetic on 64-bit integers, as pairs of words.

use super::Selector;
use crate::amd::isa::op;
use crate::amd::mir::Operand;
use crate::ir::Src;
use crate::ops::AluOp;

/// The low and the high word.
pub(super) type Halves = [Operand; 2];

fn is_scalar(a: Halves, b: Halves) -> bool {
    !a.iter().chain(&b).any(|word| word.is_vgpr())
}

impl Selector<'_> {
    pub fn add_wide(&mut self, a: Halves, b: Halves) -> Halves {
        if self.bound(a[0]).checked_add(self.bound(b[0])).is_some() {
            return [self.add(a[0], b[0]), self.add(a[1], b[1])];
        }
        if is_scalar(a, b) {
            return [self.op(op::s_add_u32, &[a[0], b[0]]), self.op(op::s_addc_u32, &[a[1], b[1]])];
        }
        let (low, carry) = self.op_with_carry(op::v_add_co_u32, &[a[0], b[0]]);
        [low, self.op(op::v_add_co_ci_u32, &[a[1], b[1], carry])]
    }

    pub(super) fn sub_wide(&mut self, a: Halves, b: Halves) -> Halves {
        if is_scalar(a, b) {
            return [self.op(op::s_sub_u32, &[a[0], b[0]]), self.op(op::s_subb_u32, &[a[1], b[1]])];
        }
        let (low, borrow) = self.op_with_carry(op::v_sub_co_u32, &[a[0], b[0]]);
        [low, self.op(op::v_sub_co_ci_u32, &[a[1], b[1], borrow])]
    }

    /// The whole product of two words.
    pub(super) fn long_product(&mut self, a: Operand, b: Operand, is_signed: bool) -> Halves {
        let is_vector = a.is_vgpr() || b.is_vgpr();
        let fits_word = self.bound(a).checked_mul(self.bound(b)).is_some();
        if is_vector && (is_signed || !fits_word) {
            let opcode = if is_signed { op::v_mad_i64_i32 } else { op::v_mad_u64_u32 };
            return self.op(opcode, &[a, b, Operand::ZERO]).halves();
        }
        let high = match is_signed {
            true => self.either([op::s_mul_hi_i32, op::v_mul_hi_i32], &[a, b]),
            false => self.mul_high(a, b),
        };
        [self.mul(a, b), high]
    }

    /// The sum of a whole product that nothing else uses, and a 64-bit number.
    pub(super) fn long_multiply_add(&mut self, op: AluOp, sources: &[Src]) -> Option<Halves> {
        let (AluOp::Iadd, &[left, right]) = (op, sources) else { return None };
        let (opcode, [a, b], addend) =
            [(left, right), (right, left)].into_iter().find_map(|(product, addend)| {
                let (opcode, factors) = match self.producer(product)? {
                    (AluOp::Umul2x3264, factors) => (op::v_mad_u64_u32, factors),
                    (AluOp::Imul2x3264, factors) => (op::v_mad_i64_i32, factors),
                    _ => return None,
                };
                let factors = [0, 1].map(|at| self.word(factors[at]));
                let is_worth_it =
                    self.func.only_use(product.value).is_some() && !is_scalar(factors, factors);
                is_worth_it.then_some((opcode, factors, addend))
            })?;
        let addend = self.operand(addend);
        Some(self.op(opcode, &[a, b, addend]).halves())
    }

    pub(super) fn mul_wide(&mut self, a: Halves, b: Halves) -> Halves {
        let [low, high] = self.long_product(a[0], b[0], false);
        let (first, second) = (self.mul(a[0], b[1]), self.mul(a[1], b[0]));
        let crossed = self.add(first, second);
        [low, self.add(high, crossed)]
    }

    pub(super) fn shift_wide(
        &mut self,
        shift: AluOp,
        a @ [low, high]: Halves,
        by: Operand,
    ) -> Halves {
        let constant = by.constant().map(|by| by & 63);
        match (constant, shift) {
            (Some(0), _) => a,
            (Some(32..), AluOp::Ishl) => [Operand::ZERO, self.shl(low, by)],
            (Some(32..), AluOp::Ushr) => [self.shr(high, by), Operand::ZERO],
            (Some(32..), _) => [self.ashr(high, by), self.ashr(high, Operand::word(31))],
            (Some(count), AluOp::Ishl) if high == Operand::ZERO => {
                [self.shl(low, by), self.shr(low, Operand::word(32 - count))]
            }
            _ => {
                let opcodes = match shift {
                    AluOp::Ishl => [op::s_lshl_b64, op::v_lshlrev_b64],
                    AluOp::Ushr => [op::s_lshr_b64, op::v_lshrrev_b64],
                    _ => [op::s_ashr_i64, op::v_ashrrev_i64],
                };
                let whole = self.pair(a);
                self.shift(opcodes, whole, constant.map_or(by, Operand::word)).halves()
            }
        }
    }
}
