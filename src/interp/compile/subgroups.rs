//! Operations across a subgroup or a quad, in terms of shuffles and folds.

use super::{Compiled, Compiler};
use crate::interp::program::{Extent, Fold, Preset, Slot, Slots, Step};
use crate::ir::{Inst, Shape};
use crate::ops::{AluFlags, AluOp, BaseType, IntrinsicOp as Op, idx};

const WHOLE_SUBGROUP: u8 = 64;

impl Compiler<'_> {
    fn lane(&mut self) -> Slot {
        self.preset(Preset::Lane)
    }

    /// `lane op number`.
    fn lane_with(&mut self, op: AluOp, number: u64) -> Slot {
        let lane = self.lane();
        self.op_with(op, 32, lane, number)
    }

    /// Lane `index` of the aligned group of `size` that this lane is in.
    fn lane_in_group(&mut self, size: u64, index: Slot) -> Slot {
        let (low_bits, lane) = (self.constant(size - 1), self.lane());
        self.op(AluOp::BitfieldSelect, 32, &[low_bits, index, lane])
    }

    fn fold(&mut self, op: AluOp, bits: u8, extent: Extent, cluster: u8, source: Slot) -> Slot {
        let result = self.slot();
        self.push(Step::Fold(Fold { op, bits, extent, cluster, source, result }));
        result
    }

    fn reduce(&mut self, op: AluOp, bits: u8, source: Slot) -> Slot {
        self.fold(op, bits, Extent::All, WHOLE_SUBGROUP, source)
    }

    fn shuffle(&mut self, sources: &[Slot], bits: u8, lane: Slot) -> Slots {
        let shuffle = |&source: &Slot| {
            let result = self.slot();
            self.push(Step::Shuffle { source, lane, bits, result });
            result
        };
        sources.iter().map(shuffle).collect()
    }

    fn first_lane(&mut self) -> Slot {
        let lane = self.lane();
        self.reduce(AluOp::Umin, 32, lane)
    }

    pub(super) fn read_first(&mut self, sources: &[Slot], bits: u8) -> Slots {
        let first = self.first_lane();
        self.shuffle(sources, bits, first)
    }

    /// The difference across a quad that the operation called `name` takes.
    pub(super) fn derivative(
        &mut self,
        name: &str,
        sources: &[Slot],
        bits: u8,
        flags: AluFlags,
    ) -> Slots {
        let step = if name.contains("ddx") { 1 } else { 2 };
        let near = self.lane_with(AluOp::Iand, if name.ends_with("fine") { !step } else { !3 });
        let far = self.op_with(AluOp::Ior, 32, near, step);
        let (near, far) = (self.shuffle(sources, bits, near), self.shuffle(sources, bits, far));
        let subtract =
            |(far, near)| self.emit(AluOp::Fsub, bits, 0, flags, Slots::from_slice(&[far, near]));
        far.into_iter().zip(near).map(subtract).collect()
    }

    /// A 64-bit mask as a vector, from its low end.
    pub(super) fn split_mask(&mut self, mask: Slot, shape: Shape) -> Slots {
        let part = |at: u64| match at * u64::from(shape.bits) {
            64.. => self.constant(0),
            shift => {
                let shifted = self.op_with(AluOp::Ushr, 64, mask, shift);
                self.convert(shifted, BaseType::Uint, 64, shape.bits)
            }
        };
        (0..shape.components.into()).map(part).collect()
    }

    /// The 64-bit mask in source 0.
    fn joined_mask(&mut self, inst: Inst) -> Compiled<Slot> {
        let (parts, bits) = (self.source(inst, 0)?, self.func().bits(self.func().src(inst, 0)));
        let mut mask = self.convert(parts[0], BaseType::Uint, bits, 64);
        for (&part, shift) in parts.iter().zip((0..64).step_by(bits.into())).skip(1) {
            let part = self.convert(part, BaseType::Uint, bits, 64);
            let part = self.op_with(AluOp::Ishl, 64, part, shift);
            mask = self.op(AluOp::Ior, 64, &[mask, part]);
        }
        Ok(mask)
    }

    /// The lanes that are `eq`, `lt`, `le`, `gt` or `ge` to this one, or else all.
    pub(super) fn lane_mask(&mut self, relation: &str) -> Slot {
        let (one, ones, lane) = (self.constant(1), self.constant(u64::MAX), self.lane());
        let size = self.preset(Preset::SubgroupSize);
        let unused = self.op(AluOp::Ineg, 32, &[size]);
        let all = self.op(AluOp::Ushr, 64, &[ones, unused]);
        let own = self.op(AluOp::Ishl, 64, &[one, lane]);
        let below = self.op(AluOp::Isub, 64, &[own, one]);
        let up_to = self.op(AluOp::Ior, 64, &[below, own]);
        match relation {
            "eq" => own,
            "lt" => below,
            "le" => up_to,
            "gt" => self.op(AluOp::Ixor, 64, &[all, up_to]),
            "ge" => self.op(AluOp::Ixor, 64, &[all, below]),
            _ => all,
        }
    }

    /// `None` if `op` is of another family.
    pub(super) fn subgroup_operation(&mut self, inst: Inst, op: Op) -> Compiled<Option<Slots>> {
        let func = self.func();
        let bits = func.bits(inst);
        if let Some(lane) = self.shuffled_lane(inst, op)? {
            let sources = self.source(inst, 0)?;
            return Ok(Some(self.shuffle(&sources, bits, lane)));
        }
        if let Some(truth) = self.vote(inst, op)? {
            return Ok(Some(self.boolean(inst, truth)));
        }
        let one = |slot| Slots::from_slice(&[slot]);
        Ok(Some(match op {
            Op::FirstInvocation => one(self.first_lane()),
            Op::LastInvocation => {
                let lane = self.lane();
                one(self.reduce(AluOp::Umax, 32, lane))
            }
            Op::Ballot | Op::BallotRelaxed => {
                let (condition, lane) = (self.condition(inst, 0)?, self.lane());
                let bit = self.op(AluOp::B2i64, 1, &[condition]);
                let bit = self.op(AluOp::Ishl, 64, &[bit, lane]);
                let mask = self.reduce(AluOp::Ior, 64, bit);
                self.split_mask(mask, func.shape(inst))
            }
            Op::BallotBitCountReduce => one(self.count_in_mask(inst, "all", AluOp::BitCount)?),
            Op::BallotBitCountInclusive => one(self.count_in_mask(inst, "le", AluOp::BitCount)?),
            Op::BallotBitCountExclusive => one(self.count_in_mask(inst, "lt", AluOp::BitCount)?),
            Op::BallotFindLsb => one(self.count_in_mask(inst, "all", AluOp::FindLsb)?),
            Op::BallotFindMsb => one(self.count_in_mask(inst, "all", AluOp::UfindMsb)?),
            Op::MbcntAmd => {
                let terms =
                    [self.count_in_mask(inst, "lt", AluOp::BitCount)?, self.scalar(inst, 1)?];
                one(self.op(AluOp::Iadd, 32, &terms))
            }
            Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => {
                let extent = match op {
                    Op::Reduce => Extent::All,
                    Op::InclusiveScan => Extent::Inclusive,
                    _ => Extent::Exclusive,
                };
                let (operation, cluster) =
                    (func.index(inst, idx::REDUCTION_OP), self.cluster(inst)?);
                if !matches!(operation.info().inputs, [a, b] if a.size + b.size == 0) {
                    return Err(format!("a reduction by `{operation}`"));
                }
                let sources = self.source(inst, 0)?;
                sources.iter().map(|&it| self.fold(operation, bits, extent, cluster, it)).collect()
            }
            Op::WriteInvocationAmd => {
                let lanes = [self.lane(), self.scalar(inst, 2)?];
                let is_chosen = self.op(AluOp::Ieq, 32, &lanes);
                let pairs = self.source(inst, 1)?.into_iter().zip(self.source(inst, 0)?);
                pairs
                    .map(|(new, old)| self.op(AluOp::Bcsel, bits, &[is_chosen, new, old]))
                    .collect()
            }
            Op::Ddx | Op::Ddy | Op::DdxFine | Op::DdyFine | Op::DdxCoarse | Op::DdyCoarse => {
                let sources = self.source(inst, 0)?;
                self.derivative(op.name(), &sources, bits, func.index(inst, idx::FP_MATH_CTRL))
            }
            _ => return Ok(None),
        }))
    }

    fn cluster(&self, inst: Inst) -> Compiled<u8> {
        match self.func().index(inst, idx::CLUSTER_SIZE) {
            0 | 64.. => Ok(WHOLE_SUBGROUP),
            size if size.is_power_of_two() => Ok(size as u8),
            size => Err(format!("clusters of {size} invocations")),
        }
    }

    fn count_in_mask(&mut self, inst: Inst, relation: &str, op: AluOp) -> Compiled<Slot> {
        let masks = [self.joined_mask(inst)?, self.lane_mask(relation)];
        let mask = self.op(AluOp::Iand, 64, &masks);
        Ok(self.op(op, 64, &[mask]))
    }

    /// The lane that `op` takes its operand from, if that is all it does.
    fn shuffled_lane(&mut self, inst: Inst, op: Op) -> Compiled<Option<Slot>> {
        let func = self.func();
        let pattern = u64::from(func.index(inst, idx::SWIZZLE_MASK).0);
        let second = |this: &mut Self| -> Compiled<Slot> {
            let slot = this.scalar(inst, 1)?;
            Ok(this.convert(slot, BaseType::Uint, func.bits(func.src(inst, 1)), 32))
        };
        let relative = |this: &mut Self, op| -> Compiled<Slot> {
            let operands = [this.lane(), second(this)?];
            Ok(this.op(op, 32, &operands))
        };
        // Looks a lane up in a table of fields, one for each lane of its group.
        let by_table = |this: &mut Self, table: Slot, size: u64| {
            let position = this.lane_with(AluOp::Iand, size - 1);
            let shift = this.op_with(AluOp::Imul, 32, position, size.ilog2().into());
            let field = this.op(AluOp::Ushr, 64, &[table, shift]);
            let field = this.op(AluOp::U2u32, 64, &[field]);
            this.lane_in_group(size, field)
        };
        Ok(Some(match op {
            Op::ReadInvocation | Op::Shuffle => second(self)?,
            Op::ReadFirstInvocation | Op::AsUniform => self.first_lane(),
            Op::ShuffleXor => relative(self, AluOp::Ixor)?,
            Op::ShuffleUp => relative(self, AluOp::Isub)?,
            Op::ShuffleDown => relative(self, AluOp::Iadd)?,
            Op::Rotate => {
                let sum = relative(self, AluOp::Iadd)?;
                let lane = self.lane_in_group(self.cluster(inst)?.into(), sum);
                let size = self.preset(Preset::SubgroupSize);
                self.op(AluOp::Umod, 32, &[lane, size])
            }
            Op::QuadBroadcast => {
                let index = second(self)?;
                self.lane_in_group(4, index)
            }
            Op::QuadSwapHorizontal => self.lane_with(AluOp::Ixor, 1),
            Op::QuadSwapVertical => self.lane_with(AluOp::Ixor, 2),
            Op::QuadSwapDiagonal => self.lane_with(AluOp::Ixor, 3),
            Op::QuadSwizzleAmd => {
                let table = self.constant(pattern);
                by_table(self, table, 4)
            }
            Op::LanePermute16Amd => {
                let halves = [self.scalar(inst, 1)?, self.scalar(inst, 2)?];
                let table = self.op(AluOp::Pack642x32Split, 32, &halves);
                by_table(self, table, 16)
            }
            Op::MaskedSwizzleAmd => {
                let lane = self.lane_with(AluOp::Iand, pattern & 31 | 32);
                let lane = self.op_with(AluOp::Ior, 32, lane, pattern >> 5 & 31);
                self.op_with(AluOp::Ixor, 32, lane, pattern >> 10 & 31)
            }
            _ => return Ok(None),
        }))
    }

    /// The operations whose result is one truth.
    fn vote(&mut self, inst: Inst, op: Op) -> Compiled<Option<Slot>> {
        let func = self.func();
        Ok(Some(match op {
            Op::Elect => {
                let lanes = [self.lane(), self.first_lane()];
                self.op(AluOp::Ieq, 32, &lanes)
            }
            Op::VoteAny | Op::VoteAll | Op::QuadVoteAny | Op::QuadVoteAll => {
                let combine = if op.name().ends_with("any") { AluOp::Ior } else { AluOp::Iand };
                let cluster = if op.name().starts_with("quad") { 4 } else { WHOLE_SUBGROUP };
                let condition = self.condition(inst, 0)?;
                self.fold(combine, 1, Extent::All, cluster, condition)
            }
            Op::VoteIeq | Op::VoteFeq => {
                let (sources, bits) = (self.source(inst, 0)?, func.bits(func.src(inst, 0)));
                let compare = if op == Op::VoteIeq { AluOp::Ieq } else { AluOp::Feq };
                let mut all = self.constant(1);
                for (first, own) in self.read_first(&sources, bits).into_iter().zip(sources) {
                    let is_equal = self.op(compare, bits, &[first, own]);
                    all = self.op(AluOp::Iand, 1, &[all, is_equal]);
                }
                self.reduce(AluOp::Iand, 1, all)
            }
            Op::InverseBallot | Op::BallotBitfieldExtract => {
                let lane =
                    if op == Op::InverseBallot { self.lane() } else { self.scalar(inst, 1)? };
                let mask = self.joined_mask(inst)?;
                self.op(AluOp::Bitnz, 64, &[mask, lane])
            }
            Op::IsSubgroupInvocationLtAmd => {
                let count = self.scalar(inst, 0)?;
                let count =
                    self.op_with(AluOp::Ushr, 32, count, func.index(inst, idx::BASE) as u64);
                let operands = [self.lane(), self.op_with(AluOp::Iand, 32, count, 0xff)];
                self.op(AluOp::Ult, 32, &operands)
            }
            _ => return Ok(None),
        }))
    }
}
