//! Arithmetic on words. Each operation folds constants, and uses the SALU unless it reads a VGPR.

use super::Selector;
use crate::amd::isa::{Opcode, op};
use crate::amd::mir::{Marks, Operand};

/// The largest factor of the 24-bit multiplier.
const MAX_24: u32 = 0xff_ffff;

/// All ones up to the highest one of `bits`.
fn filled(bits: u32) -> u32 {
    u32::MAX.unbounded_shr(bits.leading_zeros())
}

fn low_mask(bits: u32) -> u32 {
    u32::MAX.unbounded_shr(32 - bits)
}

impl Selector<'_> {
    /// The scalar opcode if it exists and no source is a VGPR, and otherwise the vector one.
    pub(super) fn either(&mut self, [scalar, vector]: [Opcode; 2], sources: &[Operand]) -> Operand {
        let is_scalar = !sources.iter().any(|source| source.is_vgpr()) && self.has(scalar);
        self.op(if is_scalar { scalar } else { vector }, sources)
    }

    /// Before gfx900 every vector addition writes a carry.
    fn without_carry(&self, plain: Opcode, with_carry: Opcode) -> Opcode {
        if self.has(plain) { plain } else { with_carry }
    }

    pub fn add(&mut self, a: Operand, b: Operand) -> Operand {
        match (a.constant(), b.constant()) {
            (Some(a), Some(b)) => Operand::word(a.wrapping_add(b)),
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => {
                let vector = self.without_carry(op::v_add_nc_u32, op::v_add_co_u32);
                let sum = self.either([op::s_add_u32, vector], &[a, b]);
                self.bounded(sum, u64::from(self.bound(a)) + u64::from(self.bound(b)))
            }
        }
    }

    pub fn sub(&mut self, a: Operand, b: Operand) -> Operand {
        if let Some(b) = b.constant() {
            return self.add(a, Operand::word(b.wrapping_neg()));
        }
        let vector = self.without_carry(op::v_sub_nc_u32, op::v_sub_co_u32);
        let difference = self.either([op::s_sub_u32, vector], &[a, b]);
        match a.constant().filter(|&a| a >= self.bound(b)) {
            Some(a) => self.bounded(difference, a.into()),
            None => difference,
        }
    }

    pub fn mul(&mut self, a: Operand, b: Operand) -> Operand {
        let (a, b) = if a.constant().is_some() { (b, a) } else { (a, b) };
        let bounds = [a, b].map(|factor| self.bound(factor));
        let is_narrow = bounds.iter().all(|&bound| bound <= MAX_24);
        let product = match (a.constant(), b.constant()) {
            (Some(a), Some(b)) => return Operand::word(a.wrapping_mul(b)),
            (_, Some(0)) => return Operand::ZERO,
            (_, Some(b)) if b.is_power_of_two() => return self.shl(a, Operand::word(b.ilog2())),
            _ if is_narrow => {
                let product = self.either([op::s_mul_i32, op::v_mul_u32_u24], &[a, b]);
                self.last().marks |= Marks::NARROW;
                product
            }
            (_, Some(b))
                if a.is_vgpr() && (b - 1).is_power_of_two() && self.has(op::v_lshl_add_u32) =>
            {
                self.op(op::v_lshl_add_u32, &[a, Operand::word(b.ilog2()), a])
            }
            _ => self.either([op::s_mul_i32, op::v_mul_lo_u32], &[a, b]),
        };
        self.bounded(product, u64::from(bounds[0]) * u64::from(bounds[1]))
    }

    /// The high word of an unsigned product.
    pub fn mul_high(&mut self, a: Operand, b: Operand) -> Operand {
        let bound = (u64::from(self.bound(a)) * u64::from(self.bound(b))) >> 32;
        if bound == 0 || a.constant().and(b.constant()).is_some() {
            return Operand::Const(bound);
        }
        let is_narrow = self.bound(a).max(self.bound(b)) <= MAX_24;
        let vector = if is_narrow { op::v_mul_hi_u32_u24 } else { op::v_mul_hi_u32 };
        let high = self.either([op::s_mul_hi_u32, vector], &[a, b]);
        self.bounded(high, bound)
    }

    pub fn and(&mut self, a: Operand, b: Operand) -> Operand {
        let (a, b) = if a.constant().is_some() { (b, a) } else { (a, b) };
        let possible = filled(self.bound(a));
        match (a.constant(), b.constant()) {
            (Some(a), Some(b)) => Operand::word(a & b),
            (_, Some(b)) if b & possible == 0 => Operand::ZERO,
            (_, Some(b)) if b & possible == possible => a,
            _ => {
                let result = self.either([op::s_and_b32, op::v_and_b32], &[a, b]);
                self.bounded(result, self.bound(a).min(self.bound(b)).into())
            }
        }
    }

    pub fn or(&mut self, a: Operand, b: Operand) -> Operand {
        self.bitwise([op::s_or_b32, op::v_or_b32], a, b, |a, b| a | b)
    }

    pub fn xor(&mut self, a: Operand, b: Operand) -> Operand {
        self.bitwise([op::s_xor_b32, op::v_xor_b32], a, b, |a, b| a ^ b)
    }

    fn bitwise(
        &mut self,
        opcodes: [Opcode; 2],
        a: Operand,
        b: Operand,
        fold: fn(u32, u32) -> u32,
    ) -> Operand {
        match (a.constant(), b.constant()) {
            (Some(a), Some(b)) => Operand::word(fold(a, b)),
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => {
                let result = self.either(opcodes, &[a, b]);
                self.bounded(result, filled(self.bound(a) | self.bound(b)).into())
            }
        }
    }

    pub fn not(&mut self, a: Operand) -> Operand {
        match a.constant() {
            Some(a) => Operand::word(!a),
            None => self.either([op::s_not_b32, op::v_not_b32], &[a]),
        }
    }

    /// The vector shifts take their count first.
    pub(super) fn shift(
        &mut self,
        [scalar, vector]: [Opcode; 2],
        a: Operand,
        by: Operand,
    ) -> Operand {
        match a.is_vgpr() || by.is_vgpr() {
            true => self.op(vector, &[by, a]),
            false => self.op(scalar, &[a, by]),
        }
    }

    pub fn shl(&mut self, a: Operand, by: Operand) -> Operand {
        match (a.constant(), by.constant().map(|by| by & 31)) {
            (_, Some(0)) | (Some(0), _) => a,
            (Some(a), Some(by)) => Operand::word(a << by),
            _ => {
                let result = self.shift([op::s_lshl_b32, op::v_lshlrev_b32], a, by);
                let is_narrow = self.bound(a) <= MAX_24;
                self.last().marks.set(Marks::NARROW, is_narrow);
                self.bounded(result, u64::from(self.bound(a)) << self.bound(by).min(31))
            }
        }
    }

    pub fn shr(&mut self, a: Operand, by: Operand) -> Operand {
        let constant = by.constant().map(|by| by & 31);
        let bound = self.bound(a) >> constant.unwrap_or(0);
        match constant {
            Some(0) => a,
            Some(_) if bound == 0 || a.constant().is_some() => Operand::word(bound),
            _ => {
                let result = self.shift([op::s_lshr_b32, op::v_lshrrev_b32], a, by);
                self.bounded(result, bound.into())
            }
        }
    }

    pub fn ashr(&mut self, a: Operand, by: Operand) -> Operand {
        match (a.constant(), by.constant().map(|by| by & 31)) {
            _ if self.bound(a) >> 31 == 0 => self.shr(a, by),
            (_, Some(0)) => a,
            (Some(a), Some(by)) => Operand::word((a as i32 >> by) as u32),
            _ => self.shift([op::s_ashr_i32, op::v_ashrrev_i32], a, by),
        }
    }

    pub(super) fn min_max(
        &mut self,
        is_max: bool,
        is_signed: bool,
        a: Operand,
        b: Operand,
    ) -> Operand {
        const OPCODES: [[[Opcode; 2]; 2]; 2] = [
            [[op::s_min_u32, op::v_min_u32], [op::s_min_i32, op::v_min_i32]],
            [[op::s_max_u32, op::v_max_u32], [op::s_max_i32, op::v_max_i32]],
        ];
        let result = self.either(OPCODES[usize::from(is_max)][usize::from(is_signed)], &[a, b]);
        let (low, high) = (self.bound(a).min(self.bound(b)), self.bound(a).max(self.bound(b)));
        let bound = match (is_max, is_signed) {
            (false, true) if high >> 31 != 0 => high,
            (false, _) => low,
            (true, true) if low >> 31 == 0 => high.min(i32::MAX as u32),
            (true, _) => high,
        };
        self.bounded(result, bound.into())
    }

    /// `count` bits of `a` from `offset` on, which all lie in the word.
    pub fn field(&mut self, a: Operand, offset: u32, count: u32, is_signed: bool) -> Operand {
        let is_top_clear = |bits: u32| self.bound(a).unbounded_shr(offset + bits) == 0;
        let by = Operand::word(offset);
        match a.constant() {
            _ if count == 0 => Operand::ZERO,
            _ if is_top_clear(count - u32::from(is_signed)) => self.shr(a, by),
            _ if offset + count == 32 => self.ashr(a, by),
            Some(_) if is_signed => {
                let top = self.shl(a, Operand::word(32 - offset - count));
                self.ashr(top, Operand::word(32 - count))
            }
            Some(a) => Operand::word(a >> offset & low_mask(count)),
            None if offset == 0 && !is_signed && (count <= 6 || !a.is_vgpr()) => {
                self.and(a, Operand::word(low_mask(count)))
            }
            None => {
                let result = self.variable_field(a, by, Operand::word(count), is_signed);
                self.bounded(result, if is_signed { u64::MAX } else { low_mask(count).into() })
            }
        }
    }

    /// `ubfe` or `ibfe`, which take `offset` and `count` modulo 32.
    pub(super) fn variable_field(
        &mut self,
        a: Operand,
        offset: Operand,
        count: Operand,
        is_signed: bool,
    ) -> Operand {
        match (offset.constant(), count.constant()) {
            (Some(offset), Some(count)) if !a.is_vgpr() && (offset & 31) + (count & 31) <= 32 => {
                let opcode = if is_signed { op::s_bfe_i32 } else { op::s_bfe_u32 };
                self.op(opcode, &[a, Operand::word((count & 31) << 16 | offset & 31)])
            }
            _ => {
                self.op(if is_signed { op::v_bfe_i32 } else { op::v_bfe_u32 }, &[a, offset, count])
            }
        }
    }

    /// Replaces the junk above the low `bits` bits by zeros or the sign.
    pub fn extend(&mut self, a: Operand, bits: u8, is_signed: bool) -> Operand {
        if bits >= 32 { a } else { self.field(a, 0, bits.into(), is_signed) }
    }

    /// The bits of `yes` where `mask` has ones, and of `no` elsewhere.
    pub(super) fn blend(&mut self, mask: Operand, yes: Operand, no: Operand) -> Operand {
        if [mask, yes, no].iter().any(|word| word.is_vgpr()) {
            return self.op(op::v_bfi_b32, &[mask, yes, no]);
        }
        let (chosen, others) = (self.and(mask, yes), self.op(op::s_and_not1_b32, &[no, mask]));
        self.or(chosen, others)
    }

    /// Up to a word of components of `bits` each, side by side. Bits above the last are junk.
    pub fn pack(&mut self, parts: &[Operand], bits: u8) -> Operand {
        let (low, high) = match parts {
            [] => return Operand::ZERO,
            &[only] => return only,
            _ => parts.split_at(parts.len().next_power_of_two() / 2),
        };
        let width = bits * low.len() as u8;
        let (low, high) = (self.pack(low, bits), self.pack(high, bits));
        let is_clean = self.bound(low) >> width == 0 || low.constant().is_some();
        if !is_clean && (low.is_vgpr() || high.is_vgpr()) {
            let selector = if width == 16 { 0x0504_0100 } else { 0x0c0c_0400 };
            return self.op(op::v_perm_b32, &[high, low, Operand::word(selector)]);
        }
        let (low, high) =
            (self.extend(low, width, false), self.shl(high, Operand::word(width.into())));
        self.or(low, high)
    }
}
