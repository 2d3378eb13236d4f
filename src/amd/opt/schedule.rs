//! Issues loads early, so that their latency is hidden.
//!
//! Each load moves up in its block with the arithmetic of its address. It stops behind the last
//! load of its kind, at what it may not cross, or where it would take too many registers.

use smallvec::SmallVec;

use crate::amd::isa::Flags;
use crate::amd::mir::{File, Inst, Liveness, Marks, Op, Program, Reg, Temps};
use crate::amd::occupancy;

/// How many instructions a load may cross.
const WINDOW: usize = 48;
const MAX_ADDRESS_INSTRUCTIONS: usize = 4;
/// How many more SGPRs and VGPRs than the program needs anyway may be spent.
const EXTRA_WORDS: [u32; 2] = [16, 8];
const SGPR_BUDGET: u32 = 80;

/// Live SGPRs and VGPRs.
type Pressure = [u32; 2];

pub fn schedule(program: &mut Program) {
    let mut pressures = pressures(program);
    let peak = |file: usize| pressures.iter().flatten().map(|it| it[file]).max().unwrap_or(0);
    let keeps_occupancy =
        occupancy::vgprs_with_same_occupancy(&program.header, peak(1)).min(program.limits.vgprs);
    let budget = [
        (peak(0) + EXTRA_WORDS[0]).min(SGPR_BUDGET),
        (peak(1) + EXTRA_WORDS[1]).min(keeps_occupancy.saturating_sub(4)),
    ];
    for (block, pressure) in program.blocks.iter_mut().zip(&mut pressures) {
        for at in 1..block.insts.len() {
            if block.insts[at].is_load() && is_movable(&block.insts[at], &program.temps) {
                raise(&mut block.insts[..=at], &mut pressure[..=at], budget, &program.temps);
            }
        }
    }
}

fn slot(file: File) -> usize {
    usize::from(file != File::Scalar)
}

/// What is live after each instruction.
fn pressures(program: &Program) -> Vec<Vec<Pressure>> {
    let (liveness, temps) = (Liveness::new(program), &program.temps);
    let mut live_in = vec![usize::MAX; temps.word_count()];
    let of_block = |(id, block): (usize, &crate::amd::mir::Block)| {
        let (mut now, mut after) = ([0_u32; 2], vec![[0; 2]; block.insts.len()]);
        let mut set = |now: &mut Pressure, word: usize, is_live: bool| {
            let was_live =
                std::mem::replace(&mut live_in[word], if is_live { id } else { usize::MAX }) == id;
            let count = &mut now[slot(temps.file(word))];
            *count = *count + u32::from(is_live) - u32::from(was_live);
        };
        liveness.live_out(id).for_each(|word| set(&mut now, word, true));
        for (inst, after) in block.insts.iter().zip(&mut after).rev() {
            *after = now;
            inst.written_words().for_each(|word| set(&mut now, word, false));
            inst.read_words().for_each(|word| set(&mut now, word, true));
        }
        after
    };
    program.blocks.iter().enumerate().map(of_block).collect()
}

fn is_movable(inst: &Inst, temps: &Temps) -> bool {
    let mut regs = inst.reads().chain(inst.results.iter().copied());
    !inst.marks.intersects(Marks::PINNED | Marks::FEEDS_SCC)
        && !inst.has(Flags::READS_SCC | Flags::READS_VCC | Flags::READS_M0)
        && regs.all(|reg| temps.is_ssa(reg))
}

fn blocks_load(earlier: &Inst, load: &Inst) -> bool {
    let is_same_unit =
        [Inst::is_lds, Inst::is_vmem, Inst::is_smem].iter().any(|is| is(earlier) && is(load));
    let is_fence = matches!(earlier.op, Op::Barrier(_)) || earlier.marks.contains(Marks::PINNED);
    let may_change = !load.marks.contains(Marks::CONSTANT);
    earlier.op == Op::Start
        || earlier.writes_exec()
        || is_same_unit && (may_change || earlier.is_load())
        || is_fence && may_change
}

/// Moves the last of `insts` up.
fn raise(insts: &mut [Inst], pressure: &mut [Pressure], budget: Pressure, temps: &Temps) {
    let last = insts.len() - 1;
    let words = |inst: &Inst, extra: &mut Pressure| {
        inst.results.iter().for_each(|result| extra[slot(result.file)] += u32::from(result.count));
    };
    let mut needed: SmallVec<[Reg; 8]> = insts[last].reads().collect();
    let mut moving = SmallVec::<[usize; 8]>::from_slice(&[last]);
    let (mut extra, mut top, mut writes_scc) = ([0; 2], last, false);
    words(&insts[last], &mut extra);
    for at in (last.saturating_sub(WINDOW)..last).rev() {
        let inst = &insts[at];
        if inst.results.iter().any(|result| needed.iter().any(|it| it.overlaps(*result))) {
            if !inst.is_arithmetic()
                || !is_movable(inst, temps)
                || moving.len() > MAX_ADDRESS_INSTRUCTIONS
            {
                break;
            }
            needed.extend(inst.reads());
            writes_scc |= inst.has(Flags::WRITES_SCC);
            moving.push(at);
        } else {
            let is_crowded = (0..2)
                .any(|file| extra[file] > 0 && pressure[at][file] + extra[file] > budget[file]);
            if is_crowded
                || blocks_load(inst, &insts[last])
                || writes_scc && inst.has(Flags::READS_SCC)
            {
                break;
            }
        }
        top = at;
    }
    pressure[top..last].iter_mut().for_each(|it| *it = [it[0] + extra[0], it[1] + extra[1]]);
    for (to, &from) in (top..).zip(moving.iter().rev()) {
        insts[to..=from].rotate_right(1);
        let there = pressure[to];
        pressure[to..=from].rotate_right(1);
        pressure[to] = there;
    }
}
