//! The bytes that a lowered access goes to, as a sum of values and a constant.

use smallvec::SmallVec;

use super::paths::{operands, split_constant};
use crate::ir::{Function, Inst, Src, Value};
use crate::num::sign_extend;
use crate::ops::{AluOp, IntrinsicOp, Modes, idx};
use crate::small::CollectSmall;

/// How many operations of an offset are looked at.
const MAX_OPERATIONS: u32 = 24;

/// One component of a buffer's index or descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Constant(u64),
    Value(Src),
}

/// Where a load, store or atomic with an offset in bytes goes.
#[derive(Clone, Debug)]
pub struct Address {
    modes: Modes,
    pub(super) buffer: SmallVec<[Word; 2]>,
    /// Scalars and their factors, sorted.
    terms: SmallVec<[(Src, i64); 2]>,
    /// The width at which the sum wraps.
    bits: u8,
    /// The constant part, with any `base`.
    pub offset: i64,
    pub size: u32,
}

fn counts_bytes(op: IntrinsicOp) -> bool {
    use IntrinsicOp::*;
    matches!(op, LoadUbo | LoadPushConstant | LoadConstant | LoadKernelInput | LoadGlobalConstant)
        || matches!(op, LoadSsbo | StoreSsbo | SsboAtomic | SsboAtomicSwap)
        || matches!(op, LoadShared | StoreShared | SharedAtomic | SharedAtomicSwap)
        || matches!(op, LoadGlobal | StoreGlobal | GlobalAtomic | GlobalAtomicSwap)
        || matches!(op, LoadTaskPayload | StoreTaskPayload | LoadScratch | StoreScratch)
        || matches!(op, TaskPayloadAtomic | TaskPayloadAtomicSwap)
}

impl Address {
    pub fn of(func: &Function, inst: Inst) -> Option<Self> {
        let info = func.as_intrinsic(inst).filter(|&op| counts_bytes(op))?.info();
        let offset = func.src(inst, info.offset_src?);
        let shape = func.shape(func.stored_value(inst).unwrap_or(inst));
        if func.index(inst, idx::OFFSET_SHIFT) != 0 || shape.bits < 8 {
            return None;
        }
        let word = |scalar| func.const_scalar(scalar).map_or(Word::Value(scalar), Word::Constant);
        let words = |buffer: Value| {
            let scalars = (0..func.components(buffer)).map(|at| buffer.component(at));
            scalars.map(|scalar| word(func.chase_scalar(scalar))).collect_small()
        };
        let buffer = info.src_named("buffer").map(|position| func.src(inst, position));
        let mut address = Self {
            modes: info.effect.fixed_modes(),
            buffer: buffer.map_or_else(SmallVec::new, words),
            terms: SmallVec::new(),
            bits: func.bits(offset),
            offset: func.index(inst, idx::BASE).into(),
            size: u32::from(shape.bits / 8) * u32::from(shape.components),
        };
        address.add(func, func.chase_scalar(offset), 1, &mut { MAX_OPERATIONS });
        address.offset = address.wrap(address.offset);
        address.terms.sort_unstable();
        Some(address)
    }

    fn wrap(&self, number: i64) -> i64 {
        sign_extend(number as u64, self.bits)
    }

    fn add(&mut self, func: &Function, scalar: Src, factor: i64, budget: &mut u32) {
        if let Some(constant) = func.const_scalar(scalar) {
            self.offset = self.offset.wrapping_add(factor.wrapping_mul(constant as i64));
            return;
        }
        if let Some(rest) = budget.checked_sub(1) {
            *budget = rest;
            if let Some(sides) = operands(func, scalar, AluOp::Iadd) {
                return sides.into_iter().for_each(|side| self.add(func, side, factor, budget));
            }
            let shifted = || {
                let [value, count] = operands(func, scalar, AluOp::Ishl)?;
                Some((value, 1 << (func.const_scalar(count)? % u64::from(self.bits))))
            };
            let product = split_constant(func, scalar, AluOp::Imul)
                .or_else(|| split_constant(func, scalar, AluOp::Amul));
            if let Some((value, scale)) = product.or_else(shifted) {
                return self.add(func, value, factor.wrapping_mul(scale as i64), budget);
            }
        }
        let earlier = self.terms.iter().position(|term| term.0 == scalar);
        let earlier = earlier.map_or(0, |position| self.terms.swap_remove(position).1);
        self.terms.push((scalar, self.wrap(earlier.wrapping_add(factor))));
    }

    pub fn is_constant(&self) -> bool {
        self.terms.is_empty()
    }

    /// Whether none of the values that it names has been removed since.
    pub fn is_current(&self, func: &Function) -> bool {
        let is_gone = |word: &Word| matches!(word, Word::Value(it) if !func.is_placed(it.value));
        self.terms.iter().all(|term| func.is_placed(term.0.value))
            && !self.buffer.iter().any(is_gone)
    }

    /// The [distance](Self::distance_to) of bytes that overlap or adjoin these.
    #[inline]
    pub fn distance_to_neighbour(&self, other: &Self) -> Option<i64> {
        let distance = self.wrap(other.offset.wrapping_sub(self.offset));
        let may_touch = (-i64::from(other.size)..=i64::from(self.size)).contains(&distance);
        may_touch.then(|| self.distance_to(other))?
    }

    /// How many bytes after this one `other` starts, if that is a constant.
    pub fn distance_to(&self, other: &Self) -> Option<i64> {
        let is_comparable = (self.modes, self.bits) == (other.modes, other.bits)
            && self.terms == other.terms
            && self.buffer == other.buffer;
        is_comparable.then(|| self.wrap(other.offset.wrapping_sub(self.offset)))
    }

    /// Whether the two share a byte, if their distance is known.
    pub fn overlaps(&self, other: &Self) -> Option<bool> {
        let distance = self.distance_to(other)?;
        Some(-i64::from(other.size) < distance && distance < i64::from(self.size))
    }
}
