//! Moves temporaries to spill slots.
//!
//! Copies and phis work on slots directly. Any other instruction gets a short-lived temporary, with
//! a copy before it or after it.

use smallvec::SmallVec;

use super::intervals::{Intervals, Segment};
use crate::amd::mir::{File, Inst, Op, Operand, Program, Reg, Temps};

/// A temporary, with those that phis tie it to.
#[derive(Default)]
struct Candidate {
    members: SmallVec<[Reg; 1]>,
    segments: Vec<Segment>,
    /// Its reads and writes, weighted by their loops.
    cost: f32,
}

/// Spills until at most `goal` words of `file` are live at once. Words from `first_reload` on came
/// from spilling, and stay.
pub fn spill(
    program: &mut Program,
    intervals: &Intervals,
    file: File,
    goal: u32,
    first_reload: usize,
) {
    let mut pressure = intervals.pressure(&program.temps, file);
    let slots = if file == File::Scalar { File::ScalarSlot } else { File::VectorSlot };
    for candidate in candidates(program, intervals, file, first_reload) {
        if candidate.segments.iter().any(|it| pressure[it.points()].iter().any(|&live| live > goal))
        {
            for segment in &candidate.segments {
                pressure[segment.points()].iter_mut().for_each(|live| *live -= 1);
            }
            candidate.members.iter().for_each(|&temp| program.temps.set_file(temp, slots));
            let count = if file == File::Scalar {
                &mut program.spills.sgprs
            } else {
                &mut program.spills.vgprs
            };
            *count += u32::from(candidate.members[0].count);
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

/// The cheapest for the room that they make come first.
fn candidates(
    program: &Program,
    intervals: &Intervals,
    file: File,
    first_reload: usize,
) -> Vec<Candidate> {
    let temps = &program.temps;
    let mut index: Vec<usize> =
        (0..temps.word_count()).map(|word| temps.owner(word).first as usize).collect();
    for phi in program.blocks.iter().flat_map(|block| &block.phis) {
        phi.sources
            .iter()
            .for_each(|(_, source)| index[source.indices()].fill(phi.result.first as usize));
    }
    let mut all: Vec<Candidate> =
        std::iter::repeat_with(Candidate::default).take(index.len()).collect();
    let may_spill = |temp: &Reg| {
        temp.file == file
            && (temp.first as usize) < first_reload
            && Some(*temp) != program.scratch_descriptor
    };
    temps
        .iter()
        .filter(may_spill)
        .for_each(|temp| all[index[temp.first as usize]].members.push(temp));
    intervals
        .segments
        .iter()
        .for_each(|&segment| all[index[segment.word as usize]].segments.push(segment));
    for block in &program.blocks {
        let weight = 8_f32.powi(block.loop_depth.min(6).into());
        let words =
            block.insts.iter().flat_map(|inst| inst.read_words().chain(inst.written_words()));
        words.for_each(|word| all[index[word]].cost += weight);
    }
    all.retain(|it| !it.members.is_empty() && !it.segments.is_empty());
    for it in &mut all {
        it.cost /= it.segments.iter().map(|segment| segment.points().len()).sum::<usize>() as f32;
    }
    all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    all
}

/// Calls `insert` with 0 and each copy that goes before `inst`, and then with 1 and those after it.
fn rewrite(inst: &mut Inst, temps: &mut Temps, mut insert: impl FnMut(usize, Inst)) {
    let slot = |temps: &Temps, reg: Reg| {
        let file = reg.is_virtual().then(|| temps.file(reg.first as usize));
        file.filter(|&file| file != reg.file).map(|file| Reg { file, ..reg })
    };
    if inst.op == Op::Copy {
        let sources = inst
            .sources
            .iter_mut()
            .filter_map(|source| if let Operand::Reg(reg) = source { Some(reg) } else { None });
        sources.chain(&mut inst.results).for_each(|reg| *reg = slot(temps, *reg).unwrap_or(*reg));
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
