//! Issues loads early, so that their latency is hidden.
//!
//! Each load moves up in its block with the arithmetic of its address. It stops behind the last
//! load of its kind, at what it may not cross, or where it would take too many registers.

use smallvec::SmallVec;

use crate::amd::isa::Flags;
use crate::amd::mir::{File, Inst, Liveness, Marks, Op, Pressure, Program, Reg, Temps, peak};
use crate::amd::occupancy;
use crate::small::CollectSmall;

/// How many instructions a load may cross.
const WINDOW: usize = 48;
const MAX_ADDRESS_INSTRUCTIONS: usize = 4;
/// How many more SGPRs and VGPRs than the program needs anyway may be spent.
const EXTRA_WORDS: [u32; 2] = [16, 8];
const SGPR_BUDGET: u32 = 80;

pub fn schedule(program: &mut Program) {
    let liveness = Liveness::new(program);
    let at_points = liveness.pressure(&program.temps, |_| true);
    // What is live after each instruction of each block.
    let mut pressure = Vec::with_capacity(at_points.len() / 2);
    for (id, block) in program.blocks.iter().enumerate() {
        pressure.extend((1..=block.insts.len()).map(|next| at_points[liveness.point(id, next)]));
    }
    let [sgprs, vgprs] = peak(&pressure);
    let keeps_occupancy =
        occupancy::vgprs_with_same_occupancy(&program.header, vgprs).min(program.limits.vgprs);
    let budget = [
        (sgprs + EXTRA_WORDS[0]).min(SGPR_BUDGET),
        (vgprs + EXTRA_WORDS[1]).min(keeps_occupancy.saturating_sub(4)),
    ];
    let mut pressure = &mut pressure[..];
    for block in &mut program.blocks {
        for at in 1..block.insts.len() {
            if block.insts[at].is_load() && is_movable(&block.insts[at], &program.temps) {
                raise(&mut block.insts[..=at], &mut pressure[..=at], budget, &program.temps);
            }
        }
        pressure = &mut pressure[block.insts.len()..];
    }
}

fn slot(file: File) -> usize {
    usize::from(file != File::Scalar)
}

fn is_movable(inst: &Inst, temps: &Temps) -> bool {
    !inst.marks.intersects(Marks::PINNED | Marks::FEEDS_SCC)
        && !inst.has(Flags::READS_SCC | Flags::READS_VCC | Flags::READS_M0)
        && inst.names_only(|reg| temps.is_ssa(reg))
}

fn blocks_load(earlier: &Inst, load: &Inst) -> bool {
    let is_same_unit = earlier.has(load.flags() & (Flags::LDS | Flags::VMEM | Flags::SMEM));
    let is_fence = matches!(earlier.op, Op::Barrier(_)) || earlier.marks.contains(Marks::PINNED);
    let may_change = !load.marks.contains(Marks::CONSTANT);
    matches!(earlier.op, Op::Start)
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
    let mut needed: SmallVec<[Reg; 8]> = insts[last].reads().collect_small();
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
            inst.for_each_read(|reg| needed.push(reg));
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
