//! Keeps apart the instructions between which the hardware has no interlock.
//!
//! Each hazard is a row: an instruction that opens it on some registers, one that must not touch
//! them too soon, and what to put between.

use smallvec::SmallVec;

use super::dataflow::{State, insert_by_state};
use super::waitcnt::wait_for_stores;
use crate::amd::isa::{
    Dependencies, Encoding, Flags, Machine, Operation, Register, Registers, Target, Type, op,
};
use crate::amd::mir::{Exit, Inst, Operand, Program, Reg};

type List = SmallVec<[Registers; 4]>;

/// What ends a hazard.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cure {
    /// This many instructions of any kind, as `s_nop` counts them.
    WaitStates(u8),
    /// This many VALU instructions, or the wait for these dependencies.
    Valus(u8, Dependencies),
    /// One VALU instruction.
    AnyValu,
    /// Only the wait for these dependencies.
    Wait(Dependencies),
    /// Only the wait for all stores.
    StoreWait,
}

struct Hazard {
    /// The registers on which an instruction opens it.
    opens: fn(&Inst, Machine) -> List,
    /// For a hazard of three instructions: those on which the second one arms it.
    arms: Option<fn(&Inst, Machine) -> List>,
    /// Those on which an instruction would suffer from it.
    suffers: fn(&Inst, Machine) -> List,
    cure: Cure,
}

impl Hazard {
    const fn new(
        opens: fn(&Inst, Machine) -> List,
        suffers: fn(&Inst, Machine) -> List,
        cure: Cure,
    ) -> Self {
        Self { opens, arms: None, suffers, cure }
    }

    const fn armed_by(self, arms: fn(&Inst, Machine) -> List) -> Self {
        Self { arms: Some(arms), ..self }
    }
}

/// Stands in for the registers of a hazard that is about none in particular.
const EVERY_VGPR: Registers = Register::vgpr(0).and_next(255);

fn writes_if(holds: bool, inst: &Inst, machine: Machine) -> List {
    let mut list = List::new();
    if holds {
        inst.for_each_physical_write(machine, |written| list.push(written));
    }
    list
}

fn reads_if(holds: bool, inst: &Inst) -> List {
    if holds { inst.reads().filter_map(Reg::physical).collect() } else { List::new() }
}

fn only_if(holds: bool, registers: Registers) -> List {
    holds.then_some(registers).into_iter().collect()
}

fn valu_scalar_writes(inst: &Inst, machine: Machine) -> List {
    let mut list = writes_if(inst.is_valu(), inst, machine);
    list.retain(|written| !written.is_vector());
    list
}

fn valu_vector_writes(inst: &Inst, machine: Machine) -> List {
    let mut list = writes_if(inst.is_valu(), inst, machine);
    list.retain(|written| written.is_vector());
    list
}

fn salu_writes(inst: &Inst, machine: Machine) -> List {
    writes_if(inst.is_salu(), inst, machine)
}

fn lane_select(inst: &Inst, _: Machine) -> List {
    let selects = inst.is(op::v_readlane_b32) || inst.is(op::v_writelane_b32);
    inst.sources
        .get(1)
        .filter(|_| selects)
        .and_then(|lane| lane.reg()?.physical())
        .into_iter()
        .collect()
}

/// The data of a store of more than two words is read a cycle late.
fn wide_store_data(inst: &Inst, _: Machine) -> List {
    let stores = inst.is_vmem() && !inst.is_load() && inst.operation() != Operation::Other;
    let mut list = reads_if(stores, inst);
    list.retain(|read| read.is_vector() && read.count > 2);
    list
}

fn masks_read(inst: &Inst, _: Machine) -> List {
    let sources = inst.typed_operands().skip(inst.results.len());
    sources
        .filter(|it| it.1 == Type::Mask && inst.is_valu())
        .filter_map(|it| it.0.reg()?.physical())
        .collect()
}

fn is_branch(inst: &Inst) -> bool {
    inst.is(op::s_branch)
}

const GCN: &[Hazard] = &[
    Hazard::new(valu_scalar_writes, |inst, _| reads_if(inst.is_vmem(), inst), Cure::WaitStates(5)),
    Hazard::new(valu_scalar_writes, lane_select, Cure::WaitStates(4)),
    Hazard::new(
        valu_scalar_writes,
        |inst, _| only_if(inst.is_valu() && inst.has(Flags::READS_VCC), Register::VCC.into()),
        Cure::WaitStates(4),
    ),
    Hazard::new(
        valu_scalar_writes,
        |inst, _| only_if(inst.modifiers.dpp().is_some(), Register::EXEC.into()),
        Cure::WaitStates(5),
    ),
    Hazard::new(
        valu_vector_writes,
        |inst, _| reads_if(inst.modifiers.dpp().is_some(), inst),
        Cure::WaitStates(2),
    ),
    Hazard::new(
        salu_writes,
        |inst, _| only_if(inst.has(Flags::READS_M0), Register::M0.into()),
        Cure::WaitStates(1),
    ),
    Hazard::new(wide_store_data, valu_vector_writes, Cure::WaitStates(1)),
];

/// Across a branch, LDS and vector memory accesses can overtake each other.
const RDNA2: &[Hazard] = &[
    Hazard::new(
        |inst, _| only_if(inst.is_lds(), EVERY_VGPR),
        |inst, _| only_if(inst.is_vmem(), EVERY_VGPR),
        Cure::StoreWait,
    )
    .armed_by(|inst, _| only_if(is_branch(inst), EVERY_VGPR)),
    Hazard::new(
        |inst, _| only_if(inst.is_vmem(), EVERY_VGPR),
        |inst, _| only_if(inst.is_lds(), EVERY_VGPR),
        Cure::StoreWait,
    )
    .armed_by(|inst, _| only_if(is_branch(inst), EVERY_VGPR)),
];

/// The first three hold in both wave sizes.
const RDNA3: &[Hazard] = &[
    Hazard::new(
        |inst, machine| writes_if(inst.has(Flags::TRANSCENDENTAL), inst, machine),
        |inst, _| reads_if(inst.is_valu(), inst),
        Cure::Valus(6, Dependencies::VA_VDST),
    ),
    Hazard::new(
        |inst, _| only_if(inst.is_valu() && inst.writes_exec(), EVERY_VGPR),
        |inst, _| {
            only_if(
                matches!(
                    inst.opcode(),
                    Some(op::v_permlane16_b32 | op::v_permlanex16_b32 | op::v_permlane64_b32)
                ),
                EVERY_VGPR,
            )
        },
        Cure::AnyValu,
    ),
    Hazard::new(
        |inst, _| only_if(inst.is_vmem() || inst.is_lds(), EVERY_VGPR),
        |inst, machine| {
            only_if(inst.encoding(machine.target) == Some(Encoding::LdsParameter), EVERY_VGPR)
        },
        Cure::Wait(Dependencies::VM_VSRC),
    ),
    // A mask that the SALU overwrites while the second half of a wave still reads it.
    Hazard::new(
        masks_read,
        |inst, _| reads_if(inst.is_salu() || inst.is_valu(), inst),
        Cure::Wait(Dependencies::SA_SDST),
    )
    .armed_by(salu_writes),
    // A result that is forwarded across a change of `exec`, along with another.
    Hazard::new(
        valu_vector_writes,
        |inst, _| {
            reads_if(inst.is_valu() && inst.reads().filter(|reg| reg.is_vgpr()).count() > 1, inst)
        },
        Cure::Valus(8, Dependencies::VA_VDST),
    )
    .armed_by(|inst, _| only_if(inst.is_salu() && inst.writes_exec(), EVERY_VGPR)),
];

fn hazards(machine: Machine) -> &'static [Hazard] {
    match machine.target {
        Target::Gfx803 | Target::Gfx900 => GCN,
        Target::Gfx1030 => RDNA2,
        Target::Gfx1100 if machine.lanes() == 32 => &RDNA3[..3],
        Target::Gfx1100 => RDNA3,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Open {
    row: usize,
    registers: Registers,
    is_armed: bool,
    /// The most instructions that it may still last.
    left: u8,
}

#[derive(Clone)]
struct Hazards {
    machine: Machine,
    open: Vec<Open>,
}

pub fn avoid_hazards(program: &mut Program) {
    let needs_lds_and_branches =
        hazards(program.machine()).iter().all(|hazard| hazard.cure == Cure::StoreWait);
    if needs_lds_and_branches && (program.blocks.len() == 1 || !program.insts().any(Inst::is_lds)) {
        return;
    }
    // A stand-in for each exit that is an instruction lets the rows see it.
    for (id, block) in program.blocks.iter_mut().enumerate() {
        if ![Exit::End, Exit::Jump(id + 1)].contains(&block.exit) {
            block.insts.push(Inst::new(op::s_branch, &[], &[]));
        }
    }
    insert_by_state(program, Hazards { machine: program.machine(), open: Vec::new() });
    program.blocks.iter_mut().for_each(|block| _ = block.insts.pop_if(|last| is_branch(last)));
}

impl State for Hazards {
    fn join(&mut self, other: &Self) -> bool {
        other.open.iter().fold(false, |is_new, &open| self.add(open) | is_new)
    }

    fn step(&mut self, issue: &[Inst], before: &mut Vec<Inst>) {
        let (machine, rows) = (self.machine, hazards(self.machine));
        let meets = |list: List, open: &Open| {
            list.iter().any(|it| {
                open.registers == EVERY_VGPR || *it == EVERY_VGPR || it.overlaps(open.registers)
            })
        };
        let bites = |open: &&Open| {
            open.is_armed
                && issue.iter().any(|inst| meets((rows[open.row].suffers)(inst, machine), open))
        };
        while let Some(&open) = self.open.iter().filter(bites).max_by_key(|open| open.left) {
            let cure = match rows[open.row].cure {
                Cure::WaitStates(_) => Inst::with_immediate(op::s_nop, u32::from(open.left) - 1),
                Cure::Valus(_, wait) | Cure::Wait(wait) => {
                    Inst::with_immediate(op::s_waitcnt_depctr, wait.encode())
                }
                Cure::AnyValu => Inst::new(op::v_nop, &[], &[]),
                Cure::StoreWait => wait_for_stores(),
            };
            self.pass(&cure);
            before.push(cure);
        }
        self.pass(&issue[0]);
        for inst in issue {
            for open in self.open.iter_mut().filter(|open| !open.is_armed) {
                open.is_armed =
                    rows[open.row].arms.is_some_and(|arms| meets(arms(inst, machine), open));
            }
            for (row, hazard) in rows.iter().enumerate() {
                let left = if let Cure::WaitStates(count) | Cure::Valus(count, _) = hazard.cure {
                    count
                } else {
                    1
                };
                for registers in (hazard.opens)(inst, machine) {
                    self.add(Open { row, registers, is_armed: hazard.arms.is_none(), left });
                }
            }
        }
    }
}

impl Hazards {
    /// Tells whether `new` adds anything.
    fn add(&mut self, new: Open) -> bool {
        match self.open.iter_mut().find(|it| Open { left: new.left, ..**it } == new) {
            Some(known) if known.left >= new.left => return false,
            Some(known) => known.left = new.left,
            None => self.open.push(new),
        }
        true
    }

    fn pass(&mut self, inst: &Inst) {
        let immediate =
            if let Some(&Operand::Immediate(bits)) = inst.sources.last() { bits } else { 0 };
        let waits_for =
            |wait| inst.is(op::s_waitcnt_depctr) && Dependencies::decode(immediate).contains(wait);
        let rows = hazards(self.machine);
        self.open.retain_mut(|open| {
            open.left = open.left.saturating_sub(match rows[open.row].cure {
                Cure::WaitStates(_) if inst.is(op::s_nop) => immediate as u8 + 1,
                Cure::WaitStates(_) => 1,
                Cure::Valus(_, wait) | Cure::Wait(wait) if waits_for(wait) => u8::MAX,
                Cure::Valus(..) | Cure::AnyValu => inst.is_valu().into(),
                Cure::Wait(_) => 0,
                Cure::StoreWait => (inst.is(op::s_waitcnt_vscnt) && immediate == 0).into(),
            });
            open.left > 0
        });
    }
}
