//! Moves temporaries to spill slots.
//!
//! Copies and phis work on slots directly. Any other instruction gets a short-lived temporary, with
//! a copy before it or after it.

use smallvec::SmallVec;

use super::crowding::Crowding;
use crate::amd::mir::{
    Block, BlockId, File, Inst, Liveness, Operand, Program, Reg, Segment, Temps,
};

/// A temporary, with the sources of the phi that defines it.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    temp: Reg,
    sources: &'a [(BlockId, Reg)],
}

impl Candidate<'_> {
    fn members(self) -> impl Iterator<Item = Reg> {
        std::iter::once(self.temp).chain(self.sources.iter().map(|source| source.1))
    }

    fn segments(self, liveness: &Liveness) -> impl Iterator<Item = Segment> {
        self.members().flat_map(Reg::indices).flat_map(|word| liveness.segments(word)).copied()
    }
}

/// Spills until `file` is crowded nowhere. Words from `first_reload` on came from spilling, and stay.
pub fn spill(
    program: &mut Program,
    liveness: &Liveness,
    file: File,
    mut crowding: Crowding,
    first_reload: usize,
) {
    let (slots, count) = match file {
        File::Scalar => (File::ScalarSlot, &mut program.spills.sgprs),
        _ => (File::VectorSlot, &mut program.spills.vgprs),
    };
    let may_spill = |temp: Reg| {
        temp.file == file
            && (temp.first as usize) < first_reload
            && Some(temp) != program.scratch_descriptor
    };
    for (_, candidate) in candidates(&program.blocks, &program.temps, liveness, may_spill) {
        if crowding.is_over() {
            break;
        }
        if candidate.segments(liveness).any(|segment| crowding.is_crowded(segment)) {
            candidate.segments(liveness).for_each(|segment| crowding.relieve(segment));
            candidate.members().for_each(|temp| program.temps.set_file(temp, slots));
            *count += u32::from(candidate.temp.count);
        }
    }
    let mut copies = Vec::new();
    for block in &mut program.blocks {
        for phi in &mut block.phis {
            phi.result.file = program.temps.file(phi.result.first as usize);
            phi.sources.iter_mut().for_each(|(_, source)| source.file = phi.result.file);
        }
        for (at, inst) in block.insts.iter_mut().enumerate() {
            rewrite(inst, &mut program.temps, |offset, copy| copies.push((at + offset, copy)));
        }
        block.insert_all(&mut copies);
    }
}

/// Each with the cost of the room that it makes, the cheapest first.
fn candidates<'a>(
    blocks: &'a [Block],
    temps: &Temps,
    liveness: &Liveness,
    may_spill: impl Fn(Reg) -> bool,
) -> Vec<(f32, Candidate<'a>)> {
    // The reads and writes of each word, weighted by their loops.
    let mut costs = vec![0_f32; temps.word_count()];
    let mut sources = vec![Some(&[][..]); costs.len()];
    for block in blocks {
        for phi in &block.phis {
            sources[phi.result.first as usize] = Some(&phi.sources);
            phi.sources.iter().for_each(|(_, source)| sources[source.first as usize] = None);
        }
        let weight = 8_f32.powi(block.loop_depth.min(6).into());
        for inst in &block.insts {
            let mut count = |reg: Reg| reg.virtual_indices().for_each(|word| costs[word] += weight);
            inst.for_each_read(&mut count);
            inst.results.iter().copied().for_each(count);
        }
    }
    let with_cost = |temp: Reg| {
        let candidate = Candidate { temp, sources: sources[temp.first as usize]? };
        let cost: f32 = candidate.members().flat_map(Reg::indices).map(|word| costs[word]).sum();
        let length: usize = candidate.segments(liveness).map(|it| it.points().len()).sum();
        (length > 0).then(|| (cost / length as f32, candidate))
    };
    let mut all: Vec<_> = temps.iter().filter(|&it| may_spill(it)).filter_map(with_cost).collect();
    // Positive floats are ordered as their bits are.
    all.sort_by_key(|it| it.0.to_bits());
    all
}

/// Calls `insert` with 0 and each copy that goes before `inst`, and then with 1 and those after it.
fn rewrite(inst: &mut Inst, temps: &mut Temps, mut insert: impl FnMut(usize, Inst)) {
    let slot = |temps: &Temps, reg: Reg| {
        let file = reg.is_virtual().then(|| temps.file(reg.first as usize));
        file.filter(|&file| file != reg.file).map(|file| Reg { file, ..reg })
    };
    if inst.is_copy() {
        let sources = inst
            .sources
            .iter_mut()
            .filter_map(|source| if let Operand::Reg(reg) = source { Some(reg) } else { None });
        sources.chain(&mut inst.results).for_each(|reg| *reg = slot(temps, *reg).unwrap_or(*reg));
        return;
    }
    if inst.names_only(|reg| slot(temps, reg).is_none()) {
        return;
    }
    // A result that is also read stays in the registers that were reloaded for it.
    let mut reloads = SmallVec::<[(Reg, Reg); 4]>::new();
    let reloaded = |reloads: &[(Reg, Reg)], reg: Reg, is_whole: bool| {
        let holds = |it: &&(Reg, Reg)| {
            it.0.first == reg.first
                && (it.0.count == reg.count || !is_whole && it.0.count > reg.count)
        };
        reloads.iter().find(holds).map(|it| it.1.slice(0, reg.count)).filter(|_| reg.is_virtual())
    };
    for reg in inst.reads() {
        if let Some(slot) = slot(temps, reg).filter(|_| reloaded(&reloads, reg, true).is_none()) {
            let temp = temps.create_mutable(reg.file, reg.count);
            insert(0, Inst::copy(temp, slot.into()).at(inst.span));
            reloads.push((reg, temp));
        }
    }
    for source in &mut inst.sources {
        *source = source
            .reg()
            .and_then(|reg| reloaded(&reloads, reg, true))
            .map_or(*source, Operand::from);
    }
    for result in &mut inst.results {
        if let Some(slot) = slot(temps, *result) {
            *result = reloaded(&reloads, *result, false)
                .unwrap_or_else(|| temps.create(result.file, result.count));
            insert(1, Inst::copy(slot, (*result).into()).at(inst.span));
        }
    }
}
