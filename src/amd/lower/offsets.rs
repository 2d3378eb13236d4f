//! Moves the constants in each offset to its end, where an instruction's immediate can take them.
//!
//! `(i + 1) * 4` becomes `i * 4 + 4`, so that neighbouring accesses share one register.

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{Function, Inst, Progress, Src, Value};
use crate::ops::{AluOp, Effect};

const MAX_DEPTH: u8 = 12;

/// `base + constant`, modulo 2³².
#[derive(Clone, Copy)]
struct Sum {
    base: Option<Src>,
    constant: u32,
}

struct Folder<'f> {
    func: &'f mut Function,
    sums: FxHashMap<Value, Sum>,
}

pub(super) fn fold(func: &mut Function) -> Progress {
    let offset = |inst| {
        let info = func.as_intrinsic(inst)?.info();
        let position = info.src_named("offset").filter(|_| info.effect != Effect::None)?;
        (func.bits(func.src(inst, position)) == 32).then_some((inst, position))
    };
    let accesses: Vec<(Inst, usize)> = func.all_insts().filter_map(offset).collect();
    let sums = FxHashMap::with_capacity_and_hasher(2 * accesses.len(), FxBuildHasher);
    let mut folder = Folder { func, sums };
    let sum_of = |&(inst, position): &(Inst, usize)| {
        folder.split(folder.func.src(inst, position).component(0), MAX_DEPTH)
    };
    let sums: Vec<Sum> = accesses.iter().map(sum_of).collect();

    // Immediates are unsigned, so a base with several negative constants moves down to the lowest.
    let mut negatives = FxHashMap::<Src, [i32; 2]>::default();
    for &Sum { base, constant } in &sums {
        if let (Some(base), near @ -2048..0) = (base, constant as i32) {
            let [lowest, highest] = negatives.entry(base).or_insert([near; 2]);
            (*lowest, *highest) = (near.min(*lowest), near.max(*highest));
        }
    }
    let mut progress = Progress::Unchanged;
    for (&(inst, position), sum) in accesses.iter().zip(sums) {
        let Some(base) = sum.base else { continue };
        let low = match (sum.constant as i32, negatives.get(&base)) {
            (1.., _) => 0,
            (-2048..=-1, Some(&[lowest, highest])) if lowest < highest => lowest,
            _ => continue,
        };
        let mut b = func.builder_for(inst);
        let base = b.value(base);
        let start = b.iadd_imm(base, low.into());
        // Selection takes only the last constant for the immediate, so it is there even if it is 0.
        let offset = b.with_int(AluOp::Iadd, start, sum.constant.wrapping_sub(low as u32).into());
        func.set_src(inst, position, offset.into());
        progress = Progress::Changed;
    }
    progress
}

impl Folder<'_> {
    fn split(&mut self, src: Src, depth: u8) -> Sum {
        if let Some(constant) = self.func.const_scalar(src) {
            return Sum { base: None, constant: constant as u32 };
        }
        if let Some(&known) = self.sums.get(&src.value) {
            return known;
        }
        let whole = Sum { base: Some(src), constant: 0 };
        let (Some(op), &[left, right], 1..) =
            (self.func.alu_op(src.value), self.func.srcs(src.value), depth)
        else {
            return whole;
        };
        if self.func.components(src.value) > 1 {
            return whole;
        }
        let sum = self.split_operation(src.value, op, [left, right], depth - 1).unwrap_or(whole);
        self.sums.insert(src.value, sum);
        sum
    }

    fn split_operation(
        &mut self,
        value: Value,
        op: AluOp,
        sources: [Src; 2],
        depth: u8,
    ) -> Option<Sum> {
        let factor = |at: usize| self.func.const_scalar(sources[at]).map(|it| it as u32);
        let (op, operands, constant) = match op {
            AluOp::Iadd | AluOp::Isub => {
                let [a, b] = sources.map(|source| self.split(source, depth));
                let term = if op == AluOp::Iadd { b.constant } else { b.constant.wrapping_neg() };
                let constant = a.constant.wrapping_add(term);
                match (a.base, b.base) {
                    (base, None) => return Some(Sum { base, constant }),
                    (None, base) if op == AluOp::Iadd => return Some(Sum { base, constant }),
                    (a, b) => (op, [a?, b?], constant),
                }
            }
            AluOp::Ishl => {
                let (count, inner) = (factor(1)?, self.split(sources[0], depth));
                (op, [inner.base?, sources[1]], inner.constant.wrapping_shl(count))
            }
            AluOp::Imul | AluOp::Amul => {
                let at = usize::from(factor(1).is_some());
                let (factor, inner) = (factor(at)?, self.split(sources[1 - at], depth));
                (AluOp::Imul, [inner.base?, sources[at]], inner.constant.wrapping_mul(factor))
            }
            _ => return None,
        };
        (constant != 0).then(|| Sum {
            base: Some(self.func.builder_for(value).alu(op, &operands).component(0)),
            constant,
        })
    }
}
