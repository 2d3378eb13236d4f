//! Builds the subgroup operations that the hardware lacks from ballots, shuffles and reductions.

use super::split;
use crate::ir::{Builder, Inst, Shape, Src, Value};
use crate::ops::IntrinsicOp::{self, *};
use crate::ops::{AluOp, BaseType, idx};

/// The result may need lowering in its turn.
pub(super) fn lower(b: &mut Builder, inst: Inst, op: IntrinsicOp, lanes: u8) -> Option<Value> {
    match op {
        LoadSubgroupSize => Some(b.word(lanes.into())),
        _ => mask_query(b, inst, op, lanes)
            .or_else(|| lane_mask(b, inst, op, lanes))
            .or_else(|| vote(b, inst, op))
            .or_else(|| shuffle(b, inst, op, lanes))
            .or_else(|| widen(b, inst, op, lanes)),
    }
}

fn own_lane(b: &mut Builder) -> Value {
    b.load(LoadSubgroupInvocation, Shape::WORD)
}

/// The bits of a ballot that belong to lanes, as one integer.
fn as_integer(b: &mut Builder, ballot: Value, lanes: u8) -> Value {
    let low = b.channel(ballot, 0);
    match b.func.shape(ballot) {
        Shape { bits: 32, components: 2.. } if lanes == 64 => {
            b.pack_64_2x32_split(low, ballot.component(1))
        }
        _ => b.resize(low, BaseType::Uint, lanes),
    }
}

fn mask_query(b: &mut Builder, inst: Inst, op: IntrinsicOp, lanes: u8) -> Option<Value> {
    let mask = match op {
        LastInvocation => {
            let yes = b.boolean(true);
            b.intrinsic(Ballot, Shape::scalar(lanes), &[yes], &[])
        }
        BallotBitCountReduce
        | BallotFindLsb
        | BallotFindMsb
        | BallotBitfieldExtract
        | BallotBitCountExclusive
        | BallotBitCountInclusive => as_integer(b, b.func.src(inst, 0), lanes),
        _ => return None,
    };
    Some(match op {
        BallotBitCountReduce => b.bit_count(mask),
        BallotFindLsb => b.find_lsb(mask),
        BallotFindMsb | LastInvocation => b.ufind_msb(mask),
        BallotBitfieldExtract => b.bitnz(mask, b.func.src(inst, 1)),
        _ => {
            let own = match op {
                BallotBitCountExclusive => b.word(0),
                _ => {
                    let lane = own_lane(b);
                    let is_set = b.bitnz(mask, lane);
                    b.b2i32(is_set)
                }
            };
            b.intrinsic(MbcntAmd, Shape::WORD, &[mask, own], &[])
        }
    })
}

fn lane_mask(b: &mut Builder, inst: Inst, op: IntrinsicOp, lanes: u8) -> Option<Value> {
    let (pattern, is_inverted) = match op {
        LoadSubgroupEqMask => (1, false),
        LoadSubgroupGeMask => (-1, false),
        LoadSubgroupGtMask => (-2, false),
        LoadSubgroupLeMask => (-2, true),
        LoadSubgroupLtMask => (-1, true),
        _ => return None,
    };
    let (pattern, lane, shape) = (b.int(lanes, pattern), own_lane(b), b.func.shape(inst));
    let shifted = b.ishl(pattern, lane);
    let mask = if is_inverted { b.inot(shifted) } else { shifted };
    let mut parts = vec![Src::from(b.int(shape.bits, 0)); 16];
    if (shape.bits, lanes) == (32, 64) {
        parts[..2].copy_from_slice(&split(b, mask).map(Src::from));
    } else {
        parts[0] = b.resize(mask, BaseType::Uint, shape.bits).into();
    }
    Some(b.vec(&parts[..shape.components.into()]))
}

fn vote(b: &mut Builder, inst: Inst, op: IntrinsicOp) -> Option<Value> {
    if !matches!(op, VoteIeq | VoteFeq | QuadVoteAll) {
        return None;
    }
    let own = b.func.src(inst, 0);
    if op == QuadVoteAll {
        let dissents = b.inot(own);
        let any_dissents = b.intrinsic(QuadVoteAny, Shape::BOOL, &[dissents], &[]);
        return Some(b.inot(any_dissents));
    }
    let first = b.intrinsic(ReadFirstInvocation, b.func.shape(own), &[own], &[]);
    let same =
        b.alu(if op == VoteIeq { AluOp::Ieq } else { AluOp::Feq }, &[own.into(), first.into()]);
    let start = b.channel(same, 0);
    let all = (1..b.func.components(own)).fold(start, |all, at| b.iand(all, same.component(at)));
    Some(b.intrinsic(VoteAll, Shape::BOOL, &[all], &[]))
}

fn shuffle(b: &mut Builder, inst: Inst, op: IntrinsicOp, lanes: u8) -> Option<Value> {
    if !matches!(op, ShuffleXor | ShuffleUp | ShuffleDown | Rotate | QuadBroadcast) {
        return None;
    }
    let (value, delta, shape) = (b.func.src(inst, 0), b.func.src(inst, 1), b.func.shape(inst));
    match (op, b.func.const_scalar(delta)) {
        (QuadBroadcast, Some(_)) => return None,
        (ShuffleXor, Some(distance @ 1..=3)) => {
            let swap =
                [QuadSwapHorizontal, QuadSwapVertical, QuadSwapDiagonal][distance as usize - 1];
            return Some(b.intrinsic(swap, shape, &[value], &[]));
        }
        _ => {}
    }
    let (lane, delta) = (own_lane(b), b.resize(delta, BaseType::Uint, 32));
    let (from, cluster) = match op {
        ShuffleXor => (b.ixor(lane, delta), 0),
        ShuffleUp => (b.isub(lane, delta), 0),
        QuadBroadcast => (delta, 4),
        _ => (b.iadd(lane, delta), b.func.index(inst, idx::CLUSTER_SIZE)),
    };
    let from = match cluster {
        1.. if cluster < lanes.into() => {
            let within = b.word(cluster - 1);
            b.bitfield_select(within, from, lane)
        }
        _ => b.with_int(AluOp::Iand, from, i64::from(lanes) - 1),
    };
    Some(b.intrinsic(Shuffle, shape, &[value, from], &[]))
}

/// Booleans move between lanes as words, and narrow integers are reduced as words.
fn widen(b: &mut Builder, inst: Inst, op: IntrinsicOp, lanes: u8) -> Option<Value> {
    let reduces = matches!(op, Reduce | InclusiveScan | ExclusiveScan);
    let moves = matches!(op, ReadFirstInvocation | AsUniform | ReadInvocation | Shuffle)
        || matches!(op, QuadBroadcast | QuadSwapHorizontal | QuadSwapVertical | QuadSwapDiagonal);
    let shape = b.func.shape(inst);
    let operator = reduces.then(|| b.func.index(inst, idx::REDUCTION_OP));
    let is_integer = operator.is_some_and(|op| op.info().output.base != BaseType::Float);
    if !(moves && shape.bits == 1 || is_integer && shape.bits < 32) {
        return None;
    }
    let mut sources: Vec<Value> = b.func.srcs(inst).iter().map(|src| src.value).collect();
    let is_whole =
        op == Reduce && !(1..lanes.into()).contains(&b.func.index(inst, idx::CLUSTER_SIZE));
    if let (Shape::BOOL, true, Some(operator @ (AluOp::Iand | AluOp::Ior))) =
        (shape, is_whole, operator)
    {
        let vote = if operator == AluOp::Iand { VoteAll } else { VoteAny };
        return Some(b.intrinsic(vote, shape, &sources, &[]));
    }
    // At the top of a word, a minimum's and a maximum's identities are the narrow ones too.
    let is_ordered =
        matches!(operator, Some(AluOp::Imin | AluOp::Imax | AluOp::Umin | AluOp::Umax));
    let gap = if is_ordered { 32 - i64::from(shape.bits) } else { 0 };
    let word = if shape.bits == 1 { b.b2i32(sources[0]) } else { b.u2u32(sources[0]) };
    sources[0] = b.with_int(AluOp::Ishl, word, gap);
    let indices = b.func.indices(inst).to_vec();
    let wide = b.intrinsic(op, Shape::new(32, shape.components), &sources, &indices);
    Some(match shape.bits {
        1 => b.with_int(AluOp::Bitnz, wide, gap),
        bits => {
            let low = b.with_int(AluOp::Ushr, wide, gap);
            b.resize(low, BaseType::Uint, bits)
        }
    })
}
