//! Makes results visible, by mixing the values that nothing uses into running hashes.

use super::Features;
use super::interface::HASHES;
use super::memory::{Path, Step};
use super::state::Generator;
use super::values::{Class, Val};
use crate::ir::{Src, Value};
use crate::ops::{AluOp, BaseType, Stage};

impl Generator {
    fn trace(&self, member: u32) -> Path {
        let trace = self.interface.trace.expect("the buffers are declared");
        self.step(self.own(trace), Step::Member(member))
    }

    /// Covers the values from position `first` on. A few stay dead, for passes to remove.
    pub fn observe_since(&mut self, first: usize) {
        let (mut sum, mut estimate) = (None, None);
        for at in first..self.frame.values.len() {
            let val = self.frame.values[at];
            if self.frame.func.is_used(val.src.value) || self.chance(6) {
                continue;
            }
            if val.class == Class::Loose {
                estimate = Some(val).filter(|&val| self.shape_of(val).bits == 32).or(estimate);
                continue;
            }
            let words = self.words_of(val);
            let count = self.frame.func.components(words);
            // Odd factors lose no bits, and tell the components apart.
            let factors: Vec<u64> = (0..count).map(|_| (self.rng.u8(..) | 1).into()).collect();
            let mut b = self.b();
            let factors = (count > 1 || sum.is_none()).then(|| b.constant(32, &factors));
            let terms = factors.map_or(words, |factors| b.imul(words, factors));
            for term in (0..count).map(|component| terms.component(component)) {
                sum = Some(sum.map_or(term, |sum: Src| b.iadd(sum, term).into()));
            }
        }
        if let Some(sum) = sum {
            self.mix(sum);
        }
        if self.has(Features::APPROXIMATE) || self.globals.stage == Stage::Fragment {
            self.observe_estimate(estimate);
        }
    }

    fn mix(&mut self, word: Src) {
        let (at, types) = (self.rng.u32(..HASHES), &self.globals.types);
        let hashes = self.frame.hashes.expect("the function has begun");
        let mut b = self.frame.builder();
        let hash = b.deref_array(types, hashes, at);
        let old = b.load_deref(types, hash);
        let scaled = b.with_int(AluOp::Imul, old, 31);
        let new = b.iadd(scaled, word);
        b.store_deref(hash, new);
    }

    pub fn locate_hashes(&mut self) {
        self.frame.hashes = Some(self.deref(&self.trace(0)));
    }

    fn observe_estimate(&mut self, estimate: Option<Val>) {
        if let Some(val) = estimate {
            let component = self.rng.u8(..self.shape_of(val).components);
            let scalar = self.b().value(val.src.component(component));
            self.store(&self.trace(1), scalar);
        }
    }

    /// A word for each component, which changes if the component does.
    fn words_of(&mut self, val: Val) -> Value {
        let bits = self.shape_of(val).bits;
        let value = if val.class == Class::Strict { self.canonical(val) } else { self.whole(val) };
        let mut b = self.b();
        match (val.class, bits) {
            (Class::Bool, _) => b.b2i32(value),
            (Class::Tame(grid), _) => {
                let scale = b.float(bits, f64::from(1 << grid.fraction));
                let whole = b.fmul(value, scale);
                b.f2i32(whole)
            }
            (_, 64) => {
                let (low, high) =
                    (b.unpack_64_2x32_split_x(value), b.unpack_64_2x32_split_y(value));
                b.isub(low, high)
            }
            _ => b.resize(value, BaseType::Uint, 32),
        }
    }

    /// Starts the trace of a stage that keeps it in a variable.
    pub fn initialize_trace(&mut self) {
        if self.interface.trace_outputs.is_some() {
            let zero = self.b().word(0);
            (0..HASHES).for_each(|at| _ = self.store(&self.element(self.trace(0), at), zero));
            self.store(&self.trace(1), zero);
        }
    }

    /// Writes such a trace to the outputs.
    pub fn publish_trace(&mut self) {
        let Some([hashes, estimate]) = self.interface.trace_outputs else { return };
        let words: Vec<Src> =
            (0..HASHES).map(|at| self.load(&self.element(self.trace(0), at)).src).collect();
        let vector = self.b().vec(&words);
        self.store(&self.own(hashes), vector);
        let scalar = self.load(&self.trace(1)).src.value;
        self.store(&self.own(estimate), scalar);
    }
}
