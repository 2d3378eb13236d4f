//! Replaces an instruction by an equal one that dominates it.
//!
//! The walk is in the order of the text. The table keeps the latest instruction of each kind,
//! which is the one most likely to dominate those that follow.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::analysis::{Cfg, Dominance};
use crate::ir::{Alu, Block, Changes, Function, Globals, Inst, InstKind, Progress, Region};
use crate::ops::{Effect, IndexKind, IntrinsicOp, Traits};
use crate::passes::flow::hoisting::common_place;
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::function("opt-cse", "Shares equal computations", run)
    .options(&[PassOption {
        name: "hoist",
        kind: OptionKind::Flag,
        default: "false",
        help: "Also share between branches, by moving one instruction to before both",
    }])
    .differences(
        "It also shares undefined values, and subgroup operations within a block where no \
         invocation can end between them.",
    )
    .depends_on(&[Changes::NEW_CODE, Changes::CONTROL_FLOW]);

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    inst: Inst,
    block: Block,
    /// Which invocations are active can change only where this does.
    stretch: u32,
}

impl Entry {
    /// The table looks at both ends of a hash.
    fn wide_hash(&self) -> u64 {
        u64::from(self.hash) << 32 | u64::from(self.hash)
    }
}

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    let hoists = cx.options.flag("hoist");
    let mut table = HashTable::<Entry>::with_capacity(func.inst_count());
    let dominance = OnceCell::new();
    let (mut shared, mut stretch) = (0, 0);
    let mut next_block = Some(func.entry_block());
    while let Some(block) = next_block {
        stretch += 1;
        let mut next = func.first_inst(block);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            if !can_share(func, inst) {
                stretch += u32::from(may_end_invocations(func, inst));
                continue;
            }
            let entry = Entry { hash: hash(func, inst) as u32, inst, block, stretch };
            let is_equal =
                |other: &Entry| other.hash == entry.hash && are_equal(func, other.inst, inst);
            match table.find_mut(entry.wide_hash(), is_equal) {
                Some(earlier) if is_available(func, &dominance, *earlier, entry) => {
                    merge(func, earlier.inst, inst);
                    shared += 1;
                }
                Some(earlier)
                    if hoists
                        && let Some(place) =
                            common_place(func, &globals.types, earlier.inst, inst) =>
                {
                    func.move_inst(earlier.inst, place);
                    earlier.block = place.block;
                    merge(func, earlier.inst, inst);
                    shared += 1;
                }
                Some(earlier) => *earlier = entry,
                None => _ = table.insert_unique(entry.wide_hash(), entry, Entry::wide_hash),
            }
        }
        next_block = func.next_block(block);
    }
    cx.count("instructions shared", shared);
    (shared > 0).into()
}

fn can_share(func: &Function, inst: Inst) -> bool {
    match func.kind(inst) {
        InstKind::Phi | InstKind::Intrinsic(IntrinsicOp::LoadParam) => true,
        InstKind::Intrinsic(op) if op.is(Traits::CONVERGENT) => {
            op.is(Traits::REMOVABLE) && op.info().effect == Effect::None
        }
        _ => func.is_pure(inst),
    }
}

fn may_end_invocations(func: &Function, inst: Inst) -> bool {
    match func.kind(inst) {
        InstKind::Intrinsic(op) => {
            op.is(Traits::KILLS) || matches!(op.info().effect, Effect::Opaque(_))
        }
        _ => true,
    }
}

fn is_available(
    func: &Function,
    dominance: &OnceCell<Dominance>,
    earlier: Entry,
    later: Entry,
) -> bool {
    if earlier.stretch == later.stretch {
        return true;
    }
    let region = func.region_of(earlier.block);
    let around = func.ancestors(later.block).map(|node| func.block_before(node));
    let encloses =
        [later.block].into_iter().chain(around).any(|block| func.region_of(block) == region);
    match func.kind(later.inst) {
        InstKind::Intrinsic(op) if op.is(Traits::CONVERGENT) => false,
        // A derivative that was taken with more invocations active is at least as well defined.
        _ if encloses || func.is_convergent(later.inst) => encloses,
        _ if is_bypassed(func, region) => false,
        _ => dominance
            .get_or_init(|| Dominance::new(&Cfg::new(func)))
            .dominates(earlier.block, later.block),
    }
}

/// Whether `region` is an arm of an if whose other arm goes on, which saves working out dominance.
fn is_bypassed(func: &Function, region: Region) -> bool {
    let branch = func.region_parent(region).and_then(|node| func.as_if(node));
    let other = branch.map(|branch| branch.arm(region == branch.else_arm));
    other.is_some_and(|other| func.jump_of(func.last_block(other)).is_none())
}

fn merge(func: &mut Function, kept: Inst, removed: Inst) {
    if let (Some(first), Some(second)) = (func.as_alu(kept), func.as_alu(removed))
        && first.flags != second.flags
    {
        func.set_kind(kept, InstKind::Alu(Alu { flags: first.flags.merge(second.flags), ..first }));
    }
    func.replace(removed, kept);
}

#[inline(always)]
fn hash_of(item: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    item.hash(&mut hasher);
    hasher.finish()
}

fn hash(func: &Function, inst: Inst) -> u64 {
    // Sources are summed, so that their order does not matter.
    let sources = || func.srcs(inst).iter().map(hash_of).fold(0, u64::wrapping_add);
    match func.kind(inst) {
        InstKind::Alu(alu) => hash_of((alu.op, sources())),
        InstKind::Const => {
            let values = func.constant(inst).unwrap_or_default().iter();
            values.fold(func.bits(inst).into(), |hash, value| hash_of(hash ^ value.rotate_left(8)))
        }
        InstKind::Phi => hash_of((func.block_of(inst), sources())),
        InstKind::Deref(deref) => {
            let parent = func.srcs(inst).first().map(|src| src.value);
            hash_of((deref.kind, deref.ty, parent, func.array_index(inst)))
        }
        kind => {
            let indices =
                func.indices(inst).iter().fold(0u64, |sum, index| sum.rotate_left(7) ^ index.bits);
            hash_of((kind, func.shape(inst), sources(), indices))
        }
    }
}

fn are_equal(func: &Function, a: Inst, b: Inst) -> bool {
    let (left, right) = (func.srcs(a), func.srcs(b));
    func.shape(a) == func.shape(b)
        && match (func.kind(a), func.kind(b)) {
            (InstKind::Alu(first), InstKind::Alu(second)) => {
                let are_swapped =
                    || left[0] == right[1] && left[1] == right[0] && left[2..] == right[2..];
                first.op == second.op
                    && (left == right || first.op.info().commutative && are_swapped())
            }
            (first, second) if first != second => false,
            (InstKind::Phi, _) => {
                let mut pairs = func.phi_srcs(a).zip(func.phi_srcs(b));
                func.block_of(a) == func.block_of(b)
                    && pairs.all(|(x, y)| x == y || func.phi_src_from(b, x.0) == Some(x.1))
            }
            (InstKind::Deref(_), _) => {
                left.first() == right.first() && func.array_index(a) == func.array_index(b)
            }
            (InstKind::Tex, _) => {
                func.as_tex(a) == func.as_tex(b) && func.tex_srcs(a).eq(func.tex_srcs(b))
            }
            _ => {
                let meanings = |inst| {
                    let indices = func.indices(inst).iter();
                    indices.map(|index| {
                        (
                            index.kind,
                            index.bits,
                            index.written.filter(|_| index.kind == IndexKind::Unknown),
                        )
                    })
                };
                left == right && func.constant(a) == func.constant(b) && meanings(a).eq(meanings(b))
            }
        }
}
