//! Steps that compute on registers, within a lane or across the subgroup.

use smallvec::SmallVec;

use super::Executor;
use crate::interp::error_bounds::{Evaluation, Liberties};
use crate::interp::generator::mix;
use crate::interp::lanes;
use crate::interp::program::{Alu, Extent, Fold, Slot};
use crate::interp::slack::Slack;
use crate::num::{FloatFormat, float_from_f64, float_to_f64, int_max, mask, sign_bit};
use crate::ops::{AluContext, AluFlags, AluOp, MAX_LANES};

impl Executor<'_, '_, '_> {
    pub(super) fn context(&self, bits: u8, component: u8) -> AluContext {
        AluContext { bits, modes: self.run.program.float_modes, component }
    }

    fn liberties(&self) -> Liberties {
        let splits_fma = self.run.options.slack.is_some_and(|it| it.may_split_fma);
        Liberties {
            flushes_denormals: self.run.program.keeps_denormals.map(|keeps| !keeps),
            splits_fma,
            ignores_nans: self.run.options.slack.is_none_or(|it| it.ignores_nans),
        }
    }

    /// A result never has the slot of a source.
    #[inline(always)]
    pub(super) fn alu(&mut self, alu: &Alu) {
        let context = self.context(alu.bits, alu.component);
        let subgroup = &mut *self.subgroup;
        let (width, active) = (subgroup.width, subgroup.active);
        let first = active.trailing_zeros() as usize;
        let count = MAX_LANES - active.leading_zeros() as usize - first;
        let (earlier, rest) = subgroup.storage.values.split_at_mut(alu.result.0 as usize * width);
        let (results, later) = rest.split_at_mut(width);
        let column = |slot: &Slot| match slot.0.checked_sub(alu.result.0 + 1) {
            Some(further) => &later[further as usize * width + first..][..count],
            None => &earlier[slot.0 as usize * width + first..][..count],
        };
        let results = &mut results[first..first + count];
        let evaluate = |results: &mut [u64]| match &alu.sources[..] {
            [a] => alu.op.evaluate_lanes(&context, &[column(a)], results),
            [a, b] => alu.op.evaluate_lanes(&context, &[column(a), column(b)], results),
            all => {
                let columns: SmallVec<[&[u64]; 8]> = all.iter().map(column).collect();
                alu.op.evaluate_lanes(&context, &columns, results)
            }
        };
        let undefined = if active >> first == mask(count as u8) {
            evaluate(results)
        } else {
            // Lanes that have left a loop keep the values that they left with.
            let mut all = [0; MAX_LANES];
            let undefined = evaluate(&mut all[..count]);
            lanes(active >> first).for_each(|lane| results[lane] = all[lane]);
            undefined
        };

        if subgroup.tracks_slack() {
            self.alu_slack(alu, &context, undefined << first);
        }
    }

    #[inline(never)]
    fn alu_slack(&mut self, alu: &Alu, context: &AluContext, undefined: u64) {
        for lane in lanes(self.subgroup.active) {
            let operand =
                |&slot| (self.subgroup.value(slot, lane), self.subgroup.slack(slot, lane));
            let operands: SmallVec<[_; 8]> = alu.sources.iter().map(operand).collect();
            let result = self.subgroup.value(alu.result, lane);
            let evaluation = Evaluation {
                op: alu.op,
                context,
                flags: alu.flags,
                operands: &operands,
                result,
                liberties: self.liberties(),
            };
            let mut slack = evaluation.slack();
            let is_undefined = undefined >> lane & 1 != 0
                || alu.flags.intersects(AluFlags::NO_WRAP) && evaluation.wraps();
            if is_undefined && self.run.options.undefined().is_arbitrary() {
                slack = Slack::ARBITRARY;
            }
            self.run.outcome.has_arbitrary_value |= slack.is_arbitrary();
            self.subgroup.set(alu.result, lane, result, slack);
        }
    }

    /// One application of a binary operation that may be regrouped.
    pub(super) fn combine(
        &mut self,
        op: AluOp,
        bits: u8,
        operands: [(u64, Slack); 2],
    ) -> (u64, Slack) {
        let context = &self.context(bits, 0);
        let mut result = [0];
        op.evaluate_lanes(context, &[&[operands[0].0], &[operands[1].0]], &mut result);
        let ([result], flags) = (result, AluFlags::empty());
        if !self.subgroup.tracks_slack() {
            return (result, Slack::EXACT);
        }
        (
            result,
            Evaluation {
                op,
                context,
                flags,
                operands: &operands,
                result,
                liberties: self.liberties(),
            }
            .slack(),
        )
    }

    /// The moves are ordered so that none overwrites the source of a later one.
    pub(super) fn move_all(&mut self, moves: &[(Slot, Slot)]) {
        let subgroup = &mut *self.subgroup;
        let width = subgroup.width;
        for &(from, to) in moves {
            if subgroup.active == subgroup.present && !subgroup.tracks_slack() {
                let start = from.0 as usize * width;
                subgroup.storage.values.copy_within(start..start + width, to.0 as usize * width);
                continue;
            }
            for lane in lanes(subgroup.active) {
                subgroup.set(to, lane, subgroup.value(from, lane), subgroup.slack(from, lane));
            }
        }
        self.run.outcome.steps += moves.len() as u64 / 4;
    }

    pub(super) fn hash(&mut self, sources: &[(Slot, u8)], result: Slot) {
        for lane in lanes(self.subgroup.active) {
            let samples =
                sources.iter().map(|&(slot, bits)| self.subgroup.sample(slot, lane, bits));
            let (hash, is_certain) = samples.fold((0, true), |(hash, is_certain), it| {
                (mix(hash, it.value), is_certain && it.slack.fixes_bits(it.value, it.bits))
            });
            self.subgroup.set(result, lane, hash >> 32, Slack::arbitrary_if(!is_certain));
        }
    }

    pub(super) fn shuffle(&mut self, source: Slot, from: Slot, bits: u8, result: Slot) {
        let subgroup = &mut *self.subgroup;
        for lane in lanes(subgroup.active) {
            let other = subgroup.value(from, lane);
            let (value, slack) = if other < 64 && subgroup.active >> other & 1 != 0 {
                (subgroup.value(source, other as usize), subgroup.slack(source, other as usize))
            } else {
                (self.run.launch.undefined_value(bits), self.run.options.undefined())
            };
            let slack = if subgroup.is_uncertain(from, lane) { Slack::ARBITRARY } else { slack };
            subgroup.set(result, lane, value, slack);
        }
    }

    /// Whether a product of these lanes' floats overflows or underflows in some order.
    fn may_leave_range(&self, fold: &Fold, cluster: u64) -> bool {
        if fold.op != AluOp::Fmul || !self.subgroup.tracks_slack() {
            return false;
        }
        let format = FloatFormat::of(fold.bits);
        let sizes = || {
            lanes(cluster)
                .map(|lane| float_to_f64(self.subgroup.value(fold.source, lane), fold.bits).abs())
        };
        sizes().filter(|&size| size > 1.0).product::<f64>() > format.max()
            || sizes().filter(|&size| size > 0.0 && size < 1.0).product::<f64>()
                < format.min_normal()
    }

    pub(super) fn fold(&mut self, fold: &Fold) {
        for start in (0..self.subgroup.width).step_by(fold.cluster.into()) {
            let cluster = self.subgroup.active & mask(fold.cluster) << start;
            let (mut total, depends_on_order) = (None, self.may_leave_range(fold, cluster));
            for lane in lanes(cluster) {
                let own = (
                    self.subgroup.value(fold.source, lane),
                    self.subgroup.slack(fold.source, lane),
                );
                let including = total.map_or(own, |it| self.combine(fold.op, fold.bits, [it, own]));
                let including =
                    if depends_on_order { (including.0, Slack::ARBITRARY) } else { including };
                let (value, slack) = match fold.extent {
                    Extent::Exclusive => total.unwrap_or_else(|| identity(fold.op, fold.bits)),
                    Extent::All | Extent::Inclusive => including,
                };
                self.subgroup.set(fold.result, lane, value, slack);
                total = Some(including);
            }
            if let (Extent::All, Some((value, slack))) = (fold.extent, total) {
                lanes(cluster).for_each(|lane| self.subgroup.set(fold.result, lane, value, slack));
            }
        }
        self.run.outcome.steps += 4;
    }
}

/// What an exclusive scan gives its first lane.
fn identity(op: AluOp, bits: u8) -> (u64, Slack) {
    let float = |number| (float_from_f64(number, bits), Slack::SAME_NUMBER);
    let value = match op {
        AluOp::Fadd => return float(0.0),
        AluOp::Fmul => return float(1.0),
        AluOp::Fmin => return float(f64::INFINITY),
        AluOp::Fmax => return float(f64::NEG_INFINITY),
        AluOp::Imul => 1,
        AluOp::Iand | AluOp::Umin => mask(bits),
        AluOp::Imin => int_max(bits) as u64,
        AluOp::Imax => sign_bit(bits),
        _ => 0,
    };
    (value, Slack::EXACT)
}
