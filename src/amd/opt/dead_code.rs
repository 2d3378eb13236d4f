//! Removes instructions whose results nothing reads, and marks those whose SCC is read.

use crate::amd::isa::Flags;
use crate::amd::mir::{Inst, Marks, Program, Reg, Temps};

/// How many times each word is read.
pub struct Uses(Vec<u32>);

impl Uses {
    pub fn new(program: &Program) -> Self {
        let mut uses = Self(vec![0; program.temps.word_count()]);
        for block in &program.blocks {
            block.phis.iter().flat_map(|phi| &phi.sources).for_each(|&(_, reg)| uses.add(reg, 1));
            block.insts.iter().for_each(|inst| uses.add_reads(inst, 1));
        }
        uses
    }

    fn add(&mut self, reg: Reg, amount: i32) {
        reg.virtual_indices()
            .for_each(|word| self.0[word] = self.0[word].wrapping_add_signed(amount));
    }

    pub fn add_reads(&mut self, inst: &Inst, amount: i32) {
        inst.for_each_read(|reg| self.add(reg, amount));
    }

    /// Makes room for the temporaries that have been created since.
    pub fn grow(&mut self, temps: &Temps) {
        self.0.resize(temps.word_count(), 0);
    }

    /// The uses of the first word of a temporary.
    pub fn count(&self, reg: Reg) -> u32 {
        self.0[reg.first as usize]
    }

    pub fn is_unused(&self, reg: Reg) -> bool {
        reg.is_virtual() && self.0[reg.indices()].iter().all(|&count| count == 0)
    }
}

pub fn remove_dead_code(program: &mut Program, uses: &mut Uses) {
    // A dead phi at the top of a loop leaves dead code behind the sweep. Long chains of them are
    // rare, and harmless.
    for _ in 0..4 {
        if !sweep(program, uses) {
            break;
        }
    }
}

/// Tells whether it removed a phi that closed a loop.
fn sweep(program: &mut Program, uses: &mut Uses) -> bool {
    let mut opened_loop = false;
    for (id, block) in program.blocks.iter_mut().enumerate().rev() {
        let (mut needs_scc, mut has_erased) = (block.exit.has(Flags::READS_SCC), false);
        for inst in block.insts.iter_mut().rev() {
            let feeds_scc = needs_scc && inst.has(Flags::WRITES_SCC);
            inst.marks.set(Marks::FEEDS_SCC, feeds_scc);
            let is_dead = !feeds_scc
                && inst.results.iter().all(|&result| uses.is_unused(result))
                && (inst.is_arithmetic() || inst.is_load() && !inst.marks.contains(Marks::PINNED));
            if is_dead {
                uses.add_reads(inst, -1);
                inst.erase();
                has_erased = true;
                continue;
            }
            needs_scc = needs_scc && !feeds_scc || inst.has(Flags::READS_SCC);
            if inst.is_copy() && inst.results.iter().any(|&it| uses.is_unused(it)) {
                drop_dead_copies(inst, uses);
            }
        }
        if has_erased {
            block.drop_erased();
        }
        block.phis.retain(|phi| {
            let is_dead = uses.is_unused(phi.result);
            for &(from, source) in phi.sources.iter().filter(|_| is_dead) {
                uses.add(source, -1);
                opened_loop |= from >= id;
            }
            !is_dead
        });
    }
    opened_loop
}

fn drop_dead_copies(copy: &mut Inst, uses: &mut Uses) {
    uses.add_reads(copy, -1);
    let (mut sources, mut kept) = (std::mem::take(&mut copy.sources).into_iter(), Vec::new());
    copy.results.retain(|&mut result| {
        let is_used = !uses.is_unused(result);
        kept.extend(sources.by_ref().take(result.count.into()).filter(|_| is_used));
        is_used
    });
    copy.sources = kept.into();
    uses.add_reads(copy, 1);
}
