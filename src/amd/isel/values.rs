//! The words of each NIR value.

use super::{Selector, Words};
use crate::amd::mir::{Inst, Operand, Reg};
use crate::ir::{Src, Value};
use crate::num::sign_extend;
use crate::ops::AluOp;

impl Selector<'_> {
    /// How many operands each component has. A lane mask is one operand in either wave size.
    fn stride(&self, value: Value) -> usize {
        1 + usize::from(self.func.bits(value) == 64)
    }

    fn operand_count(&self, value: Value) -> usize {
        self.stride(value) * usize::from(self.func.components(value))
    }

    pub fn define(&mut self, value: Value, words: &[Operand]) {
        debug_assert_eq!(words.len(), self.operand_count(value));
        self.values[value] = self.pool.len() as u32;
        words.iter().for_each(|&word| self.pool.push(word));
    }

    /// Defines a value of 32 or 64 bits a component as the first words of `tuple`.
    pub fn define_tuple(&mut self, value: Value, tuple: Reg) {
        self.values[value] = self.pool.len() as u32;
        self.pool.extend(tuple.words().take(self.operand_count(value)).map(Operand::from));
    }

    pub(super) fn define_all(&mut self, value: Value, word: Operand) {
        self.define(value, &Words::from_elem(word, self.operand_count(value)));
    }

    /// A narrow constant is extended by its sign, so that small negative ones stay inline.
    pub(super) fn constant(&mut self, value: Value) {
        let (bits, mut words) = (self.func.bits(value), Words::new());
        for &component in self.func.constant(value).unwrap_or_default() {
            match bits {
                1 => words.push(Operand::Const(component.wrapping_neg())),
                64 => words.extend(Operand::Const(component).halves()),
                _ => words.push(Operand::word(sign_extend(component, bits) as u32)),
            }
        }
        self.define(value, &words);
    }

    /// Where the words of `value` start in the pool, as they are read here.
    fn start(&self, value: Value) -> usize {
        let left = self.after_loops.get(&value).filter(|_| self.has_left_loop(value));
        left.copied().unwrap_or(self.values[value]) as usize
    }

    fn has_left_loop(&self, value: Value) -> bool {
        self.divergence.loop_left(self.func, value, self.block).is_some()
    }

    /// The words of every component that `src` reads. Some may be [`Operand::Undef`].
    pub fn words(&self, src: impl Into<Src>) -> Words {
        let src = src.into();
        let (start, stride) = (self.start(src.value), self.stride(src.value));
        let mut words = Words::new();
        for at in 0..self.func.width(src) {
            let first = start + usize::from(src.swizzle.get(at)) * stride;
            self.pool[first..first + stride].iter().for_each(|&word| words.push(word));
        }
        words
    }

    /// The first component that `src` reads: its word, its low word or its lane mask.
    pub fn word(&self, src: impl Into<Src>) -> Operand {
        self.halves(src)[0]
    }

    /// The first component that `src` reads, of 64 bits.
    #[inline]
    pub fn halves(&self, src: impl Into<Src>) -> [Operand; 2] {
        let src = src.into();
        let stride = self.stride(src.value);
        let first = self.start(src.value) + usize::from(src.swizzle.get(0)) * stride;
        let defined = |at: usize| match self.pool[at] {
            Operand::Undef => Operand::ZERO,
            word => word,
        };
        [defined(first), defined(first + stride - 1)]
    }

    /// The first component that `src` reads as one operand, of one word or two.
    pub fn operand(&mut self, src: impl Into<Src>) -> Operand {
        let src = src.into();
        if self.func.bits(src.value) == 64 { self.pair(self.halves(src)) } else { self.word(src) }
    }

    /// Whether every active lane has the same `value`.
    pub fn is_uniform(&self, value: Value) -> bool {
        !self.divergence.is_divergent_at(self.func, value, self.block)
    }

    /// The scalar ALU instruction behind `src`, if its own sources can be read from here.
    pub(super) fn producer(&self, src: Src) -> Option<(AluOp, &[Src])> {
        let op = self.func.alu_op(src.value)?;
        let is_near = self.func.components(src.value) == 1 && !self.has_left_loop(src.value);
        is_near.then(|| (op, self.func.srcs(src.value)))
    }

    /// An SGPR holds only the last iteration's value, so a value that is read after lanes have
    /// left its loop at different times is also kept for each lane.
    pub(super) fn keep_past_loops(&mut self, value: Value) {
        if !self.flow.is_in_divergent_loop() || !self.func.has_result(value) {
            return;
        }
        let (func, divergence) = (self.func, self.divergence);
        let left = |each| divergence.loop_left(func, value, func.block_of_use(each));
        let position = |&node: &_| divergence.cfg().number(func.block_before(node));
        let Some(outermost) = func.uses(value).filter_map(left).min_by_key(position) else {
            return;
        };
        let mut words = self.words(value);
        for word in words.iter_mut().filter(|word| word.reg().is_some()) {
            if func.bits(value) == 1 {
                let (kept, preheader) = (self.mutable_mask(), self.preheaders[outermost]);
                self.program.blocks[preheader].insts.push(Inst::copy(kept, Operand::Undef));
                self.merge_mask(kept, *word);
                *word = kept.into();
            } else {
                *word = self.in_vgpr(*word);
            }
        }
        self.after_loops.insert(value, self.pool.len() as u32);
        self.pool.extend(words);
    }
}
