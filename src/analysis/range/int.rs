//! Ranges of integers.

use super::Ranges;
use crate::ir::{Function, InstKind, Value};
use crate::num::{mask, sign_bit};
use crate::ops::{AluOp, IntrinsicOp};

/// No API has larger subgroups.
const MAX_SUBGROUP_SIZE: u64 = 128;
/// Far above any device's limit on a patch's vertices, or on a geometry shader's invocations.
const MAX_INVOCATION_ID: u64 = 0xffff;

/// What is known of an unsigned integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    pub min: u64,
    pub max: u64,
    /// The bits that may be set.
    pub ones: u64,
}

impl IntRange {
    pub fn any(bits: u8) -> Self {
        Self::between(0, mask(bits))
    }

    pub fn exactly(value: u64) -> Self {
        Self { min: value, max: value, ones: value }
    }

    pub fn between(min: u64, max: u64) -> Self {
        Self::new(min, max, u64::MAX)
    }

    /// Tightens `max` and `ones` by each other.
    fn new(min: u64, max: u64, ones: u64) -> Self {
        let ones = ones & mask(64 - max.leading_zeros() as u8);
        if min == max { Self::exactly(min) } else { Self { min, max: max.min(ones), ones } }
    }

    pub fn contains(self, value: u64) -> bool {
        (self.min..=self.max).contains(&value) && value & !self.ones == 0
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max), self.ones | other.ones)
    }

    fn value(self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    fn low_zeros(self) -> u32 {
        self.ones.trailing_zeros()
    }

    /// The low `bits` bits of a number between `min` and `max`.
    fn wrapped(min: u128, max: u128, ones: u64, bits: u8) -> Self {
        if min >> bits == max >> bits {
            Self::new(min as u64 & mask(bits), max as u64 & mask(bits), ones)
        } else {
            Self::new(0, mask(bits), ones)
        }
    }

    fn plus(self, other: Self, bits: u8) -> Self {
        let ones = match self.ones & other.ones {
            0 => self.ones | other.ones,
            _ => u64::MAX << self.low_zeros().min(other.low_zeros()),
        };
        let sum = |a: u64, b: u64| u128::from(a) + u128::from(b);
        Self::wrapped(sum(self.min, other.min), sum(self.max, other.max), ones, bits)
    }

    fn minus(self, other: Self, bits: u8) -> Self {
        let ones = u64::MAX.unbounded_shl(self.low_zeros().min(other.low_zeros()));
        let difference = |a: u64, b: u64| (1 << bits) + u128::from(a) - u128::from(b);
        Self::wrapped(difference(self.min, other.max), difference(self.max, other.min), ones, bits)
    }

    fn times(self, other: Self, bits: u8) -> Self {
        let ones = match other.value() {
            Some(factor) if factor.is_power_of_two() => self.ones << factor.ilog2(),
            _ => u64::MAX.unbounded_shl(self.low_zeros() + other.low_zeros()),
        };
        let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
        Self::wrapped(product(self.min, other.min), product(self.max, other.max), ones, bits)
    }

    fn shifted_right(self, count: Self, bits: u8) -> Self {
        match count.value().map(|count| count % u64::from(bits)) {
            Some(count) => Self::new(self.min >> count, self.max >> count, self.ones >> count),
            None => Self::between(0, self.max),
        }
    }
}

impl Ranges {
    pub(super) fn compute_int(
        &mut self,
        func: &Function,
        value: Value,
        component: u8,
    ) -> Option<IntRange> {
        let srcs = func.srcs(value);
        match func.kind(value) {
            InstKind::Alu(alu) if alu.op.is_vec() => {
                Some(self.int(func, srcs[usize::from(component)]))
            }
            InstKind::Alu(alu) => {
                let operand = |at: usize| self.int(func, srcs[at].component(component));
                of_operation(alu.op, func.bits(srcs[0].value), func.bits(value), operand)
            }
            InstKind::Phi => {
                let each = srcs.iter().map(|src| self.int(func, src.component(component)));
                each.reduce(IntRange::union)
            }
            InstKind::Intrinsic(op) => {
                self.of_system_value(op, component).filter(|it| it.max <= mask(func.bits(value)))
            }
            _ => None,
        }
    }

    fn of_system_value(&self, op: IntrinsicOp, component: u8) -> Option<IntRange> {
        use IntrinsicOp::*;
        let size = || Some(u64::from(*self.workgroup_size?.get(usize::from(component))?));
        Some(match op {
            LoadWorkgroupSize => IntRange::exactly(size()?),
            LoadLocalInvocationId => IntRange::between(0, size()? - 1),
            LoadLocalInvocationIndex | LoadSubgroupId => {
                IntRange::between(0, self.invocations? - 1)
            }
            LoadNumSubgroups => IntRange::between(1, self.invocations?),
            LoadInvocationId => IntRange::between(0, MAX_INVOCATION_ID),
            LoadSubgroupSize => IntRange::between(1, MAX_SUBGROUP_SIZE),
            LoadSubgroupInvocation => IntRange::between(0, MAX_SUBGROUP_SIZE - 1),
            _ => return None,
        })
    }
}

fn of_operation(
    op: AluOp,
    operand_bits: u8,
    bits: u8,
    mut operand: impl FnMut(usize) -> IntRange,
) -> Option<IntRange> {
    use AluOp::*;
    let is_nonnegative = |range: IntRange| range.max < sign_bit(operand_bits);
    Some(match op {
        Mov => operand(0),
        Bcsel | B32csel => operand(1).union(operand(2)),
        Iadd => operand(0).plus(operand(1), bits),
        Isub => operand(0).minus(operand(1), bits),
        Imul | Amul => operand(0).times(operand(1), bits),
        Ishl => {
            let factor = match operand(1).value() {
                Some(count) => IntRange::exactly(1 << (count % u64::from(bits))),
                None => IntRange::between(1, sign_bit(bits)),
            };
            operand(0).times(factor, bits)
        }
        Ushr => operand(0).shifted_right(operand(1), bits),
        Ishr if is_nonnegative(operand(0)) => operand(0).shifted_right(operand(1), bits),
        Iand | Ior | Ixor | Umin | Umax | Imin | Imax | Udiv | Umod => {
            let (a, b) = (operand(0), operand(1));
            let (either, are_nonnegative) = (a.ones | b.ones, is_nonnegative(a.union(b)));
            match op {
                Iand => IntRange::new(0, a.max.min(b.max), a.ones & b.ones),
                Ior => IntRange::new(a.min.max(b.min), a.max.saturating_add(b.max), either),
                Ixor => IntRange::new(0, a.max.saturating_add(b.max), either),
                Udiv if b.min > 0 => IntRange::between(a.min / b.max, a.max / b.min),
                Umod if b.min > 0 => IntRange::between(0, a.max.min(b.max - 1)),
                Udiv | Umod => return None,
                Imax if !are_nonnegative && (is_nonnegative(a) || is_nonnegative(b)) => {
                    IntRange::new(0, sign_bit(bits) - 1, either)
                }
                Imin | Imax if !are_nonnegative => a.union(b),
                Umin | Imin => IntRange::new(a.min.min(b.min), a.max.min(b.max), either),
                _ => IntRange::new(a.min.max(b.min), a.max.max(b.max), either),
            }
        }
        I2i8 | I2i16 | I2i32 | I2i64 if bits > operand_bits && !is_nonnegative(operand(0)) => {
            IntRange::new(0, mask(bits), operand(0).ones | !mask(operand_bits))
        }
        U2u8 | U2u16 | U2u32 | U2u64 | I2i8 | I2i16 | I2i32 | I2i64 => {
            let whole = operand(0);
            IntRange::wrapped(whole.min.into(), whole.max.into(), whole.ones, bits)
        }
        B2i8 | B2i16 | B2i32 | B2i64 => IntRange::between(0, 1),
        BitCount => IntRange::between(0, operand(0).ones.count_ones().into()),
        ExtractU8 if operand(1).max < u64::from(bits / 8) => IntRange::any(8),
        ExtractU16 if operand(1).max < u64::from(bits / 16) => IntRange::any(16),
        Ubfe => IntRange::any(operand(2).max.min(31) as u8),
        UbitfieldExtract if operand(1).max + operand(2).max <= bits.into() => {
            IntRange::any(operand(2).max as u8)
        }
        _ => return None,
    })
}
