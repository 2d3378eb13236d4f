//! Scalar writes that change nothing or that nothing reads, most of them to `exec`.

use smallvec::SmallVec;

use crate::amd::isa::{Machine, Register, Registers, op};
use crate::amd::mir::{Block, Inst, Operand, Program};

/// A bit for each scalar register, and one for SCC.
fn scalar_bits(registers: Registers) -> u128 {
    const SCC_BIT: u32 = 120;
    match registers.first {
        first if first.is_vector() => 0,
        Register::SCC => 1 << SCC_BIT,
        Register(first @ ..128) => u128::from((1_u32 << registers.count) - 1) << first,
        _ => 0,
    }
}

/// What an instruction does to the scalar registers.
#[derive(Clone, Copy)]
struct Effect {
    reads: u128,
    writes: u128,
    is_removable: bool,
    is_needed: bool,
}

impl Effect {
    fn of(inst: &Inst, machine: Machine) -> Self {
        let is_removable = inst.is_salu() && (inst.is_arithmetic() || inst.writes_exec());
        let (mut reads, mut writes) = (0, 0);
        inst.for_each_physical_read(machine, |read| reads |= scalar_bits(read));
        inst.for_each_physical_write(machine, |written| writes |= scalar_bits(written));
        Self { reads, writes, is_removable, is_needed: false }
    }

    /// What is live before it, given what is live after it.
    fn step_back(&mut self, live: u128) -> u128 {
        self.is_needed = !self.is_removable || self.writes & live != 0;
        if self.is_needed { live & !self.writes | self.reads } else { live }
    }
}

pub fn remove_idle_scalar_writes(program: &mut Program) {
    let (machine, count) = (program.machine(), program.blocks.len());
    let mut effects = Vec::with_capacity(program.blocks.iter().map(|it| it.insts.len() + 1).sum());
    let (mut starts, mut is_loop_top) = (Vec::with_capacity(count + 1), vec![false; count]);
    for (id, block) in program.blocks.iter().enumerate() {
        starts.push(effects.len());
        effects.extend(block.insts.iter().map(|inst| Effect::of(inst, machine)));
        effects.extend(block.exit.test().map(|test| Effect::of(&test, machine)));
        block.exit.successors().for_each(|next| is_loop_top[next] |= next <= id);
    }
    starts.push(effects.len());

    let (mut live_in, mut has_grown) = (vec![0_u128; count], true);
    while std::mem::take(&mut has_grown) {
        for (id, block) in program.blocks.iter().enumerate().rev() {
            let live_out = block.exit.successors().fold(0, |live, next| live | live_in[next]);
            let own = effects[starts[id]..starts[id + 1]].iter_mut();
            let live = own.rfold(live_out, |live, effect| effect.step_back(live));
            has_grown |= std::mem::replace(&mut live_in[id], live) != live && is_loop_top[id];
        }
    }
    for (block, start) in program.blocks.iter_mut().zip(starts) {
        remove_idle(block, &effects[start..]);
    }
}

/// Removes what is not needed, and the copies between registers that are equal already.
fn remove_idle(block: &mut Block, effects: &[Effect]) {
    // Each is a destination, a source, and the registers of both.
    let mut known = SmallVec::<[(Operand, Operand, u128); 8]>::new();
    let mut effects = effects.iter();
    block.insts.retain(|inst| {
        let Some(effect) = effects.next().filter(|effect| effect.is_needed) else { return false };
        if effect.writes == 0 {
            return true;
        }
        let copy = matches!(inst.opcode(), Some(op::s_mov_b32 | op::s_mov_b64))
            .then(|| (inst.results[0].into(), inst.sources[0]));
        if copy.is_some_and(|(to, from)| {
            known.iter().any(|it| [(to, from), (from, to)].contains(&(it.0, it.1)))
        }) {
            return false;
        }
        known.retain(|it| it.2 & effect.writes == 0);
        if let Some((to, from)) = copy {
            known.push((to, from, effect.reads | effect.writes));
        }
        true
    });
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
