//! Computes each value once: moves what a loop does not change before it, and replaces an
//! instruction by an equal one that dominates it.
//!
//! Selection and legalization repeat addresses, descriptors and copies of constants freely, and
//! rely on this.

use std::hash::BuildHasher;

use hashbrown::hash_table::{Entry, HashTable};
use rustc_hash::FxBuildHasher;

use crate::amd::isa::{Flags, op};
use crate::amd::mir::{Block, BlockId, File, Inst, Marks, Operand, Program, Temps};

/// How many SGPRs and VGPRs may be filled before one loop.
const HOISTED_WORDS: [u32; 2] = [32, 24];

/// An instruction whose results may be used again.
#[derive(Clone, Copy)]
struct Available {
    hash: u64,
    block: BlockId,
    at: u32,
    /// How many instructions have been kept before it.
    rank: u32,
    /// For a vector instruction after `exec` was narrowed within its block, which change that was.
    narrowing: u32,
}

/// With `is_thrifty`, a value is kept only within its block, so as to need few registers.
pub fn reuse(program: &mut Program, is_thrifty: bool) {
    let Program { blocks, temps, .. } = program;
    let mut renamed: Vec<u32> = (0..temps.word_count() as u32).collect();
    let mut defined_in = vec![0; renamed.len()];
    let mut feeds_phi = vec![false; renamed.len()];
    for &(_, source) in blocks.iter().flat_map(|block| &block.phis).flat_map(|phi| &phi.sources) {
        feeds_phi[source.first as usize] = true;
    }
    let mut room = vec![if is_thrifty { [0; 2] } else { HOISTED_WORDS }; blocks.len()];
    let mut table = HashTable::<Available>::with_capacity(renamed.len() / 2);
    let (mut narrowings, mut rank) = (0, 0);
    for id in 0..blocks.len() {
        blocks[id].phis.iter().for_each(|phi| defined_in[phi.result.indices()].fill(id));
        let mut narrowing = 0;
        for at in 0..blocks[id].insts.len() {
            for source in &mut blocks[id].insts[at].sources {
                if let Operand::Reg(reg) = source
                    && reg.is_virtual()
                {
                    reg.first = renamed[reg.first as usize];
                }
            }
            let (inst, mut home) = (&blocks[id].insts[at], id);
            if inst.is(op::s_wqm_b32) || inst.is(op::s_wqm_b64) {
                table.retain(|_| !inst.writes_exec());
            } else if inst.writes_exec() && !(at == 0 && restores_lanes(inst)) {
                narrowings += 1;
                narrowing = narrowings;
            } else if is_reusable(inst, temps) && !feeds_phi[inst.results[0].first as usize] {
                let hash = FxBuildHasher.hash_one((inst.op, &inst.sources));
                let entry = table.entry(hash, |it| it.hash == hash, |it| it.hash);
                if let Entry::Occupied(found) = &entry {
                    let it = found.get();
                    let is_in_reach = match is_thrifty {
                        true => it.block == id && rank - it.rank < 16,
                        false => id <= blocks[it.block].scope_end,
                    };
                    let earlier = &blocks[it.block].insts[it.at as usize];
                    if is_in_reach
                        && [0, narrowing].contains(&it.narrowing)
                        && is_same(earlier, inst)
                    {
                        let words = inst.written_words().zip(earlier.written_words());
                        words.for_each(|(new, old)| renamed[new] = old as u32);
                        blocks[id].insts[at].erase();
                        continue;
                    }
                }
                home = hoisted(inst, id, blocks, &defined_in, &mut room);
                let is_per_lane = inst.is_valu() || inst.results[0].is_vgpr();
                let narrowing = if home == id && is_per_lane { narrowing } else { 0 };
                let at = if home == id { at } else { blocks[home].insts.len() } as u32;
                // An equal entry that is out of reach now stays so.
                entry.insert(Available { hash, block: home, at, rank, narrowing });
            }
            for result in &inst.results {
                result.virtual_indices().for_each(|word| defined_in[word] = home);
            }
            rank += 1;
            if home != id {
                let moved = inst.clone();
                blocks[home].insts.push(moved);
                blocks[id].insts[at].erase();
            }
        }
    }
    blocks.iter_mut().for_each(Block::drop_erased);
}

fn restores_lanes(inst: &Inst) -> bool {
    matches!(inst.opcode(), Some(op::s_mov_b32 | op::s_mov_b64 | op::s_or_b32 | op::s_or_b64))
}

fn is_reusable(inst: &Inst, temps: &Temps) -> bool {
    let is_pure = inst.is_arithmetic() || inst.is_smem() && inst.marks.contains(Marks::CONSTANT);
    is_pure
        && !inst.results.is_empty()
        && !inst.is_convergent()
        && !inst.marks.contains(Marks::FEEDS_SCC)
        && !inst.has(Flags::READS_SCC | Flags::READS_VCC | Flags::READS_M0)
        && inst.names_only(|reg| temps.is_ssa(reg) && reg.file != File::Wave)
        && (!inst.is_copy() || inst.results.len() == 1)
}

fn is_same(a: &Inst, b: &Inst) -> bool {
    (a.op, &a.sources, a.neg, a.abs, a.sext) == (b.op, &b.sources, b.neg, b.abs, b.sext)
        && a.modifiers == b.modifiers
        && a.results[0].file == b.results[0].file
}

/// The outermost preheader that `inst` may move to, or its own block.
fn hoisted(
    inst: &Inst,
    id: BlockId,
    blocks: &[Block],
    defined_in: &[BlockId],
    room: &mut [[u32; 2]],
) -> BlockId {
    if blocks[id].preheader.is_none() || inst.is_smem() && !inst.marks.contains(Marks::HARMLESS) {
        return id;
    }
    let ready = inst.reads().map(|reg| defined_in[reg.first as usize]).max().unwrap_or(0);
    let (file, words) = (usize::from(inst.results[0].is_vgpr()), u32::from(inst.results[0].count));
    let mut home = id;
    while let Some(before) =
        blocks[home].preheader.filter(|&it| ready <= it && room[it][file] >= words)
    {
        room[before][file] -= words;
        home = before;
    }
    home
}
