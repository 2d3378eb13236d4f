//! Scalar writes that change nothing or that nothing reads, most of them to `exec`.

use crate::amd::isa::{Machine, Register, Registers, op};
use crate::amd::mir::{Block, Inst, Operand, Program};

/// A bit for each scalar register, and one for SCC.
fn scalar_bits(registers: Registers) -> u128 {
    const SCC_BIT: u32 = 120;
    match registers.first {
        Register::SCC => 1 << SCC_BIT,
        Register(first @ ..128) => ((1 << registers.count) - 1) << first,
        _ => 0,
    }
}

/// What an instruction does to the scalar registers.
#[derive(Clone, Copy)]
struct Effect {
    reads: u128,
    writes: u128,
    is_removable: bool,
}

impl Effect {
    fn of(inst: &Inst, machine: Machine) -> Self {
        let is_removable = inst.is_salu() && (inst.is_arithmetic() || inst.writes_exec());
        let mut effect = Self { reads: 0, writes: 0, is_removable };
        inst.for_each_physical_read(machine, |read| effect.reads |= scalar_bits(read));
        inst.for_each_physical_write(machine, |written| effect.writes |= scalar_bits(written));
        effect
    }

    /// Updates what is live from after it to before it, and tells whether it is needed.
    fn step_back(self, live: &mut u128) -> bool {
        let is_needed = !self.is_removable || self.writes & *live != 0;
        if is_needed {
            *live = *live & !self.writes | self.reads;
        }
        is_needed
    }
}

pub fn remove_idle_scalar_writes(program: &mut Program) {
    let machine = program.machine();
    let effects = |block: &Block| -> Vec<Effect> {
        block.insts.iter().chain(&block.exit.test()).map(|inst| Effect::of(inst, machine)).collect()
    };
    let effects: Vec<_> = program.blocks.iter().map(effects).collect();
    let mut live_in = vec![0_u128; effects.len()];
    let live_out = |block: &Block, live_in: &[u128]| {
        block.exit.successors().iter().fold(0, |live, &next| live | live_in[next])
    };
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (id, block) in program.blocks.iter().enumerate().rev() {
            let mut live = live_out(block, &live_in);
            effects[id].iter().rev().for_each(|effect| _ = effect.step_back(&mut live));
            has_grown |= std::mem::replace(&mut live_in[id], live) != live;
        }
    }
    for (block, effects) in program.blocks.iter_mut().zip(&effects) {
        let mut live = live_out(block, &live_in);
        let mut is_needed: Vec<bool> =
            effects.iter().rev().map(|effect| effect.step_back(&mut live)).collect();
        // Each is a destination, a source, and the registers of both.
        let mut known: Vec<(Operand, Operand, u128)> = Vec::new();
        let mut effects = effects.iter();
        block.insts.retain(|inst| {
            let (Some(effect), Some(true)) = (effects.next(), is_needed.pop()) else {
                return false;
            };
            let copy = matches!(inst.opcode(), Some(op::s_mov_b32 | op::s_mov_b64))
                .then(|| (inst.results[0].into(), inst.sources[0]));
            if copy.is_some_and(|(to, from)| {
                known.iter().any(|it| [(to, from), (from, to)].contains(&(it.0, it.1)))
            }) {
                return false;
            }
            known.retain(|it| it.2 & effect.writes == 0);
            known.extend(copy.map(|(to, from)| (to, from, effect.reads | effect.writes)));
            true
        });
    }
}

/// On gfx803, LDS addresses must be below `m0`.
pub fn set_lds_limit(program: &mut Program) {
    if !program.machine().info().lds_limit_in_m0 || !program.insts().any(Inst::is_lds) {
        return;
    }
    let unlimited = Inst::new(op::s_mov_b32, &[Register::M0.into()], &[Operand::ONES]);
    if !program.insts().any(|inst| inst.results.contains(&Register::M0.into())) {
        return program.blocks[0].insts.insert(0, unlimited);
    }
    for block in &mut program.blocks {
        let accesses = block.insts.iter().enumerate().filter(|it| it.1.is_lds());
        let mut resets = accesses.map(|(at, inst)| (at, unlimited.clone().at(inst.span))).collect();
        block.insert_all(&mut resets);
    }
}
