//! Ballots, votes, and moves between lanes. Lowering builds the rest from these.

use super::boolean::{AND_NOT, OR, WHOLE_QUADS};
use super::{Selector, Words};
use crate::amd::isa::{Dpp, DppControl, Target, op};
use crate::amd::mir::Operand;
use crate::ir::Inst;
use crate::ops::IntrinsicOp::{self, *};

impl Selector<'_> {
    pub(super) fn subgroup(&mut self, inst: Inst, op: IntrinsicOp) -> Option<Words> {
        let func = self.func;
        let first = func.srcs(inst).first().map_or(Operand::Undef, |&src| self.word(src));
        let second = func.srcs(inst).get(1).map_or(Operand::Undef, |&src| self.word(src));
        let single = match op {
            Ballot | BallotRelaxed => {
                let mask = self.voters(first);
                let count = func.components(inst) * func.bits(inst).div_ceil(32);
                let word = |at| if at < self.mask_words() { mask.part(at) } else { Operand::ZERO };
                return Some((0..count).map(word).collect());
            }
            InverseBallot => {
                let words = self.words(func.src(inst, 0));
                let word = |at| words.get(usize::from(at)).copied().unwrap_or(Operand::ZERO);
                self.sgpr_tuple(&(0..self.mask_words()).map(word).collect::<Words>())
            }
            VoteAny => {
                self.voters_in_scc(first, false);
                self.mask_from_scc(inst, false)
            }
            VoteAll => {
                self.voters_in_scc(first, true);
                self.mask_from_scc(inst, true)
            }
            QuadVoteAny => {
                let active = self.active_lanes(first);
                self.op(self.for_masks(WHOLE_QUADS), &[active])
            }
            FirstInvocation => self.first_lane(),
            Elect => {
                let lane = self.first_lane();
                match lane.constant() {
                    Some(lane) => Operand::Const(1 << lane),
                    None => self.op(
                        self.for_masks([op::s_lshl_b32, op::s_lshl_b64]),
                        &[Operand::word(1), lane],
                    ),
                }
            }
            MbcntAmd => self.count_lanes_below(self.halves(func.src(inst, 0)), second),
            Reduce | InclusiveScan | ExclusiveScan => return self.reduction(inst, op),
            _ if func.srcs(inst).is_empty() || func.bits(inst) == 1 => return None,
            _ => {
                return self
                    .words(func.src(inst, 0))
                    .into_iter()
                    .map(|it| self.move_word(op, it, second))
                    .collect();
            }
        };
        Some([single][..].into())
    }

    /// The active lanes of `mask` that are not helpers.
    fn voters(&mut self, mask: Operand) -> Operand {
        match mask {
            Operand::ONES if !self.has_helpers() => self.saved_exec(),
            _ => self.without_helpers(|this| this.active_lanes(mask)),
        }
    }

    /// Sets SCC if any of the voters has `mask`, or lacks it if `is_inverted`.
    fn voters_in_scc(&mut self, mask: Operand, is_inverted: bool) {
        let helpers = self.helper_lanes();
        let mask = match (helpers, is_inverted) {
            (Operand::ZERO, _) => mask,
            (_, true) => self.op(self.for_masks(OR), &[mask, helpers]),
            (_, false) => self.op(self.for_masks(AND_NOT), &[mask, helpers]),
        };
        match is_inverted {
            true => self.op(self.for_masks(AND_NOT), &[self.exec().into(), mask]),
            false => self.active_lanes(mask),
        };
    }

    fn first_lane(&mut self) -> Operand {
        if self.is_exec_full() && !self.has_helpers() {
            return Operand::ZERO;
        }
        let lanes =
            if self.has_helpers() { self.voters(Operand::ONES) } else { self.exec().into() };
        self.op(self.for_masks([op::s_ctz_i32_b32, op::s_ctz_i32_b64]), &[lanes])
    }

    /// This lane's position in the wave.
    pub fn lane_index(&mut self) -> Operand {
        let index = self.count_lanes_below([Operand::word(u32::MAX); 2], Operand::ZERO);
        self.bounded(index, (self.machine.lanes() - 1).into())
    }

    /// `addend` plus the number of lanes below this one that are in `mask`.
    pub fn count_lanes_below(&mut self, mask: [Operand; 2], addend: Operand) -> Operand {
        let mut count = self.op(op::v_mbcnt_lo_u32_b32, &[mask[0], addend]);
        if self.machine.lanes() == 64 {
            count = self.op(op::v_mbcnt_hi_u32_b32, &[mask[1], count]);
        }
        self.bounded(count, u64::from(self.bound(addend)) + u64::from(self.machine.lanes()) - 1)
    }

    /// Gives each lane the `word` of another, as `op` says with its second source, `lane`.
    fn move_word(&mut self, op: IntrinsicOp, word: Operand, lane: Operand) -> Option<Operand> {
        let quad = match op {
            QuadSwapHorizontal => [1, 0, 3, 2],
            QuadSwapVertical => [2, 3, 0, 1],
            QuadSwapDiagonal => [3, 2, 1, 0],
            QuadBroadcast => [lane.constant()? as u8 & 3; 4],
            ReadFirstInvocation | AsUniform | ReadInvocation | Shuffle if !word.is_vgpr() => {
                return Some(word);
            }
            ReadFirstInvocation if self.has_helpers() => {
                let lane = self.first_lane();
                return Some(self.read_lane(word, lane));
            }
            ReadFirstInvocation | AsUniform => return Some(self.uniform(word)),
            Shuffle if lane.is_vgpr() => return Some(self.shuffle(word, lane)),
            ReadInvocation | Shuffle => return Some(self.read_lane(word, lane)),
            _ => return None,
        };
        Some(self.quad_permute(word, quad))
    }

    /// Gives lane N of each quad the `word` of lane `lanes[N]`.
    pub fn quad_permute(&mut self, word: Operand, lanes: [u8; 4]) -> Operand {
        if !word.is_vgpr() {
            return word;
        }
        let dpp = Dpp { bound_ctrl: true, ..Dpp::new(DppControl::QuadPermute(lanes)) };
        self.op_dpp(op::v_mov_b32, &[word], dpp)
    }

    pub(super) fn read_lane(&mut self, word: Operand, lane: Operand) -> Operand {
        let lane = lane.constant().map_or(lane, |lane| Operand::word(lane % self.machine.lanes()));
        let lane = self.uniform(lane);
        self.op(op::v_readlane_b32, &[word, lane])
    }

    /// RDNA's permute stays within 32 lanes, so wave64 also permutes a copy with its halves swapped.
    fn shuffle(&mut self, word: Operand, lane: Operand) -> Operand {
        let address = self.shl(lane, Operand::word(2));
        let near = self.op(op::ds_bpermute_b32, &[address, word]);
        if self.machine.info().permute_lanes >= self.machine.lanes() {
            return near;
        }
        let [address, word] = [address, word].map(|it| self.in_whole_wave_vgpr(it));
        let far = self.with_whole_wave(|this, _| {
            let swapped = this.swap_halves(word);
            this.op(op::ds_bpermute_b32, &[address, swapped])
        });
        let here = self.lane_index();
        let distance = self.xor(here, lane);
        let is_far = self.op(op::v_cmp_lt_u32, &[Operand::word(31), distance]);
        self.op(op::v_cndmask_b32, &[near, far, is_far])
    }

    /// gfx1030 has no instruction for this, so it goes through an SGPR lane by lane.
    fn swap_halves(&mut self, word: Operand) -> Operand {
        if self.machine.target >= Target::Gfx1100 {
            return self.op(op::v_permlane64_b32, &[word]);
        }
        let swapped = self.mutable_vgprs(&[Operand::Undef]);
        for lane in 0..64 {
            let value = self.read_lane(word, Operand::word(lane ^ 32));
            self.emit(crate::amd::mir::Inst::new(
                op::v_writelane_b32,
                &[swapped],
                &[value, Operand::word(lane)],
            ));
        }
        swapped.into()
    }
}
