//! Joins two LDS accesses from one address register into an instruction with two offsets.

use crate::amd::isa::{Opcode, Target, op};
use crate::amd::mir::{File, Inst, Marks, Op, Operand, Program, Temps};

/// How many instructions apart the two may be.
const WINDOW: usize = 24;

/// An access, the bytes that it moves, and the pairs of it with a stride of 1 and of 64.
const PAIRS: [(Opcode, i32, [Opcode; 2]); 4] = [
    (op::ds_load_b32, 4, [op::ds_load_2addr_b32, op::ds_load_2addr_stride64_b32]),
    (op::ds_load_b64, 8, [op::ds_load_2addr_b64, op::ds_load_2addr_stride64_b64]),
    (op::ds_store_b32, 4, [op::ds_store_2addr_b32, op::ds_store_2addr_stride64_b32]),
    (op::ds_store_b64, 8, [op::ds_store_2addr_b64, op::ds_store_2addr_stride64_b64]),
];

/// How two offsets are encoded.
struct Offsets {
    opcode: Opcode,
    /// What is added to the address first. Neighbouring pairs share that sum.
    rebase: i32,
    fields: [i32; 2],
}

pub fn pair_lds_accesses(program: &mut Program) {
    let (target, mut extra) = (program.machine().target, Vec::new());
    for block in program.blocks.iter_mut().filter(|block| block.insts.iter().any(Inst::is_lds)) {
        for first in 0..block.insts.len() {
            let Some((second, offsets)) = partner(&block.insts, first, &program.temps) else {
                continue;
            };
            let (a, b) = (block.insts[first].clone(), block.insts[second].clone());
            // A load moves up, and a store down.
            let (at, other) = if a.is_load() { (first, second) } else { (second, first) };
            let mut pair = Inst::new(offsets.opcode, &[], &a.sources).at(a.span);
            (pair.modifiers.offset, pair.modifiers.offset1) =
                (offsets.fields[0], offsets.fields[1] as u8);
            if offsets.rebase != 0 {
                let sum =
                    rebased(a.sources[0], offsets.rebase, &mut program.temps, target).at(a.span);
                pair.sources[0] = sum.results[0].into();
                extra.push((at, sum));
            }
            block.insts[other].erase();
            if let (Some(&low), Some(&high)) = (a.results.first(), b.results.first()) {
                let both = program.temps.create(File::Vector, 2 * low.count);
                pair.results.push(both);
                extra.push((at + 1, Inst::copy(low, both.slice(0, low.count).into()).at(a.span)));
                block.insts[other] =
                    Inst::copy(high, both.slice(low.count, low.count).into()).at(b.span);
            } else {
                pair.sources.push(b.sources[1]);
            }
            block.insts[at] = pair;
        }
        extra.sort_by_key(|it| it.0);
        block.insert_all(&mut extra);
        block.drop_erased();
    }
}

fn rebased(address: Operand, by: i32, temps: &mut Temps, target: Target) -> Inst {
    let (sum, sources) = (temps.create(File::Vector, 1), [Operand::word(by as u32), address]);
    match op::v_add_nc_u32.exists_on(target) {
        true => Inst::new(op::v_add_nc_u32, &[sum], &sources),
        false => Inst::new(op::v_add_co_u32, &[sum, temps.create(File::Scalar, 2)], &sources),
    }
}

fn partner(insts: &[Inst], first: usize, temps: &Temps) -> Option<(usize, Offsets)> {
    let a = Some(&insts[first]).filter(|inst| inst.is_lds())?;
    let &(_, bytes, opcodes) = PAIRS.iter().find(|row| a.is(row.0))?;
    let is_free = |inst: &Inst| {
        !inst.marks.contains(Marks::PINNED) && inst.names_only(|reg| temps.is_ssa(reg))
    };
    for (second, b) in insts.iter().enumerate().skip(first + 1).take(WINDOW) {
        let is_match = b.op == a.op && b.sources[0] == a.sources[0] && is_free(a) && is_free(b);
        if let Some(offsets) =
            is_match.then(|| encode([a, b].map(|it| it.modifiers.offset), bytes, opcodes)).flatten()
        {
            return Some((second, offsets));
        }
        if b.writes_exec()
            || matches!(b.op, Op::Barrier(_))
            || b.is_lds() && !(a.is_load() && b.is_load())
        {
            break;
        }
    }
    None
}

fn encode(offsets: [i32; 2], bytes: i32, opcodes: [Opcode; 2]) -> Option<Offsets> {
    let lowest = offsets[0].min(offsets[1]);
    let mut choices =
        [(0, 1), (0, 64), (lowest & -(256 * bytes), 1), (lowest & (64 * bytes - 1), 64)]
            .into_iter();
    choices.find_map(|(rebase, stride)| {
        let (unit, near) = (bytes * stride, offsets.map(|offset| offset - rebase));
        let fits = near[0] != near[1]
            && near.iter().all(|offset| offset % unit == 0 && offset / unit < 256);
        fits.then(|| Offsets {
            opcode: opcodes[usize::from(stride == 64)],
            rebase,
            fields: near.map(|it| it / unit),
        })
    })
}
