//! Issues two independent VALU instructions as one `v_dual_*` pair.

use smallvec::SmallVec;

use crate::amd::isa::{Flags, Form, Machine, Registers, op};
use crate::amd::mir::{Inst, Operand, Program};

/// How far an instruction may move up to its partner.
const WINDOW: usize = 12;

/// The registers that some instructions read and write.
#[derive(Default)]
struct Touched {
    reads: SmallVec<[Registers; 16]>,
    writes: SmallVec<[Registers; 16]>,
}

impl Touched {
    fn add(&mut self, inst: &Inst, machine: Machine) {
        inst.for_each_physical_read(machine, |read| self.reads.push(read));
        inst.for_each_physical_write(machine, |written| self.writes.push(written));
    }

    fn lets_pass(&self, inst: &Inst, machine: Machine) -> bool {
        let (mut is_free, meets) =
            (true, |list: &[Registers], own: Registers| list.iter().any(|it| it.overlaps(own)));
        inst.for_each_physical_read(machine, |read| is_free &= !meets(&self.writes, read));
        inst.for_each_physical_write(machine, |own| {
            is_free &= !meets(&self.writes, own) && !meets(&self.reads, own)
        });
        is_free
    }
}

pub fn pair_dual_issue(program: &mut Program) {
    let machine = program.machine();
    if !machine.info().has_dual_issue || machine.lanes() != 32 {
        return;
    }
    for insts in program.blocks.iter_mut().map(|block| &mut block.insts) {
        for at in 0..insts.len() {
            if let Some((other, pair)) = partner(insts, at, machine) {
                insts[at + 1..=other].rotate_right(1);
                insts[at..at + 2].clone_from_slice(&pair);
            }
        }
    }
}

fn is_candidate(inst: &Inst) -> bool {
    inst.has(Flags::DUAL_SECOND) && inst.modifiers.form == Form::Plain && !inst.is(op::v_fmamk_f32)
}

fn partner(insts: &[Inst], at: usize, machine: Machine) -> Option<(usize, [Inst; 2])> {
    let first = Some(&insts[at]).filter(|it| is_candidate(it))?;
    let mut crossed = Touched::default();
    // Both halves read before either writes, so only the first one's result matters.
    first.for_each_physical_write(machine, |written| crossed.writes.push(written));
    for (other, second) in insts.iter().enumerate().skip(at + 1).take(WINDOW) {
        if is_candidate(second)
            && crossed.lets_pass(second, machine)
            && let Some(pair) = as_pair(first, second, machine)
        {
            return Some((other, pair));
        }
        crossed.add(second, machine);
    }
    None
}

fn as_pair(first: &Inst, second: &Inst, machine: Machine) -> Option<[Inst; 2]> {
    let mut scalars = SmallVec::<[Operand; 6]>::new();
    for inst in [first, second] {
        let registers = inst.reads().filter(|reg| !reg.is_vgpr()).map(Operand::from);
        scalars.extend(registers.chain(inst.literal(machine).map(Operand::word)));
    }
    let literals = [first, second].map(|inst| inst.literal(machine));
    let is_even = |inst: &Inst| inst.results[0].first.is_multiple_of(2);
    let distinct = (0..scalars.len()).filter(|&at| !scalars[..at].contains(&scalars[at])).count();
    if is_even(first) == is_even(second)
        || distinct > 2
        || matches!(literals, [Some(a), Some(b)] if a != b)
    {
        return None;
    }
    let order = if first.has(Flags::DUAL_FIRST) { [first, second] } else { [second, first] };
    let mut pair = order[0].has(Flags::DUAL_FIRST).then(|| order.map(Inst::clone))?;
    let bank = |inst: &Inst, port: usize| {
        inst.sources.get(port)?.reg().filter(|reg| reg.is_vgpr()).map(|reg| reg.first % 4)
    };
    for swapped in [0, 1, 0, 1] {
        if (0..2).all(|port| {
            bank(&pair[0], port).is_none() || bank(&pair[0], port) != bank(&pair[1], port)
        }) {
            [pair[0].modifiers.form, pair[1].modifiers.form] = [Form::DualFirst, Form::DualSecond];
            return Some(pair);
        }
        if pair[swapped].sources[0].is_vgpr() {
            pair[swapped].swap_sources(machine.target);
        }
    }
    None
}
