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

/// The instructions that take a part in a hazard, and on which of their registers.
#[derive(Clone, Copy)]
struct Role {
    is: fn(&Inst) -> bool,
    on: On,
}

const fn role(is: fn(&Inst) -> bool, on: On) -> Role {
    Role { is, on }
}

#[derive(Clone, Copy)]
enum On {
    Reads,
    Writes,
    ScalarWrites,
    VectorWrites,
    /// The data of a store of more than two words, which is read a cycle late.
    WideData,
    MasksRead,
    SecondSource,
    Only(Register),
    Anything,
}

/// Stands in for the registers of a hazard that is about none in particular.
const EVERY_VGPR: Registers = Register::vgpr(0).and_next(255);

impl Role {
    #[inline]
    fn for_each(self, inst: &Inst, machine: Machine, mut visit: impl FnMut(Registers)) {
        if (self.is)(inst) {
            self.on.for_each(inst, machine, &mut visit);
        }
    }

    fn meets(self, inst: &Inst, machine: Machine, open: Registers) -> bool {
        let mut meets = false;
        self.for_each(inst, machine, |own| {
            meets |= open == EVERY_VGPR || own == EVERY_VGPR || own.overlaps(open);
        });
        meets
    }
}

impl On {
    fn for_each(self, inst: &Inst, machine: Machine, visit: &mut impl FnMut(Registers)) {
        let reads = || inst.reads().filter_map(Reg::physical);
        let physical = |operand: Operand| operand.reg()?.physical();
        match self {
            Self::Reads => reads().for_each(visit),
            Self::Writes => inst.for_each_physical_write(machine, visit),
            Self::ScalarWrites | Self::VectorWrites => {
                inst.for_each_physical_write(machine, |it| {
                    if it.is_vector() == matches!(self, Self::VectorWrites) {
                        visit(it);
                    }
                })
            }
            Self::WideData => reads().filter(|it| it.is_vector() && it.count > 2).for_each(visit),
            Self::MasksRead => {
                let sources = inst.typed_operands().skip(inst.results.len());
                sources
                    .filter(|it| it.1 == Type::Mask)
                    .filter_map(|it| physical(it.0))
                    .for_each(visit);
            }
            Self::SecondSource => physical(inst.sources[1]).into_iter().for_each(visit),
            Self::Only(register) => visit(register.into()),
            Self::Anything => visit(EVERY_VGPR),
        }
    }
}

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
    opens: Role,
    /// For a hazard of three instructions, the second.
    arms: Option<Role>,
    suffers: Role,
    cure: Cure,
}

impl Hazard {
    const fn new(opens: Role, suffers: Role, cure: Cure) -> Self {
        Self { opens, arms: None, suffers, cure }
    }

    const fn armed_by(self, arms: Role) -> Self {
        Self { arms: Some(arms), ..self }
    }
}

fn is_branch(inst: &Inst) -> bool {
    inst.is(op::s_branch)
}

fn has_dpp(inst: &Inst) -> bool {
    inst.modifiers.dpp().is_some()
}

fn selects_lane(inst: &Inst) -> bool {
    inst.is(op::v_readlane_b32) || inst.is(op::v_writelane_b32)
}

fn permutes_lanes(inst: &Inst) -> bool {
    matches!(
        inst.opcode(),
        Some(op::v_permlane16_b32 | op::v_permlanex16_b32 | op::v_permlane64_b32)
    )
}

fn is_vector_store(inst: &Inst) -> bool {
    inst.is_vmem() && !inst.is_load() && inst.operation() != Operation::Other
}

const VALU_WRITES_SGPR: Role = role(Inst::is_valu, On::ScalarWrites);
const VALU_WRITES_VGPR: Role = role(Inst::is_valu, On::VectorWrites);
const SALU_WRITES: Role = role(Inst::is_salu, On::Writes);
const LDS: Role = role(Inst::is_lds, On::Anything);
const VMEM: Role = role(Inst::is_vmem, On::Anything);
const BRANCH: Role = role(is_branch, On::Anything);

const GCN: &[Hazard] = &[
    Hazard::new(VALU_WRITES_SGPR, role(Inst::is_vmem, On::Reads), Cure::WaitStates(5)),
    Hazard::new(VALU_WRITES_SGPR, role(selects_lane, On::SecondSource), Cure::WaitStates(4)),
    Hazard::new(
        VALU_WRITES_SGPR,
        role(|inst| inst.is_valu() && inst.has(Flags::READS_VCC), On::Only(Register::VCC)),
        Cure::WaitStates(4),
    ),
    Hazard::new(VALU_WRITES_SGPR, role(has_dpp, On::Only(Register::EXEC)), Cure::WaitStates(5)),
    Hazard::new(VALU_WRITES_VGPR, role(has_dpp, On::Reads), Cure::WaitStates(2)),
    Hazard::new(
        SALU_WRITES,
        role(|inst| inst.has(Flags::READS_M0), On::Only(Register::M0)),
        Cure::WaitStates(1),
    ),
    Hazard::new(role(is_vector_store, On::WideData), VALU_WRITES_VGPR, Cure::WaitStates(1)),
];

/// Across a branch, LDS and vector memory accesses can overtake each other.
const RDNA2: &[Hazard] = &[
    Hazard::new(LDS, VMEM, Cure::StoreWait).armed_by(BRANCH),
    Hazard::new(VMEM, LDS, Cure::StoreWait).armed_by(BRANCH),
];

/// The first three hold in both wave sizes.
const RDNA3: &[Hazard] = &[
    Hazard::new(
        role(|inst| inst.has(Flags::TRANSCENDENTAL), On::Writes),
        role(Inst::is_valu, On::Reads),
        Cure::Valus(6, Dependencies::VA_VDST),
    ),
    Hazard::new(
        role(|inst| inst.is_valu() && inst.writes_exec(), On::Anything),
        role(permutes_lanes, On::Anything),
        Cure::AnyValu,
    ),
    Hazard::new(
        role(|inst| inst.has(Flags::VMEM | Flags::LDS), On::Anything),
        role(|inst| inst.encoding(Target::Gfx1100) == Some(Encoding::LdsParameter), On::Anything),
        Cure::Wait(Dependencies::VM_VSRC),
    ),
    // A mask that the SALU overwrites while the second half of a wave still reads it.
    Hazard::new(
        role(|inst| inst.is_valu() && inst.has(Flags::NAMES_MASK), On::MasksRead),
        role(|inst| inst.has(Flags::SALU | Flags::VALU), On::Reads),
        Cure::Wait(Dependencies::SA_SDST),
    )
    .armed_by(SALU_WRITES),
    // A result that is forwarded across a change of `exec`, along with another.
    Hazard::new(
        VALU_WRITES_VGPR,
        role(
            |inst| inst.is_valu() && inst.reads().filter(|it| it.is_vgpr()).count() > 1,
            On::Reads,
        ),
        Cure::Valus(8, Dependencies::VA_VDST),
    )
    .armed_by(role(|inst| inst.is_salu() && inst.writes_exec(), On::Anything)),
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
    row: u8,
    registers: Registers,
    is_armed: bool,
    /// The most instructions that it may still last.
    left: u8,
}

#[derive(Clone)]
struct Hazards<'a> {
    machine: Machine,
    /// Those that could occur in the program.
    rows: &'a [&'static Hazard],
    /// Whether they all are about memory accesses on either side of a branch.
    is_about_memory: bool,
    open: SmallVec<[Open; 8]>,
}

pub fn avoid_hazards(program: &mut Program) {
    let machine = program.machine();
    let occurs = |role: Role| program.insts().any(role.is);
    let could_occur = |hazard: &&Hazard| occurs(hazard.suffers) && occurs(hazard.opens);
    let rows: &[_] = &hazards(machine).iter().filter(could_occur).collect::<Vec<_>>();
    if rows.is_empty() {
        return;
    }
    let is_about_memory = rows.iter().all(|hazard| hazard.cure == Cure::StoreWait);
    // A stand-in for each exit that is an instruction lets the rows see it.
    for (id, block) in program.blocks.iter_mut().enumerate() {
        if ![Exit::End, Exit::Jump(id + 1)].contains(&block.exit) {
            block.insts.push(Inst::new(op::s_branch, &[], &[]));
        }
    }
    insert_by_state(program, Hazards { machine, rows, is_about_memory, open: SmallVec::new() });
    program.blocks.iter_mut().for_each(|block| _ = block.insts.pop_if(|last| is_branch(last)));
}

impl State for Hazards<'_> {
    fn join(&mut self, other: &Self) -> bool {
        other.open.iter().fold(false, |is_new, &open| self.add(open) | is_new)
    }

    fn concerns(&self, inst: &Inst) -> bool {
        !self.is_about_memory
            || inst.has(Flags::LDS | Flags::VMEM) | is_branch(inst) | inst.is(op::s_waitcnt_vscnt)
    }

    fn step(&mut self, issue: &[Inst], before: &mut Vec<Inst>) {
        let (machine, rows) = (self.machine, self.rows);
        let bites = |open: &&Open| {
            let suffers =
                |inst| rows[usize::from(open.row)].suffers.meets(inst, machine, open.registers);
            open.is_armed && issue.iter().any(suffers)
        };
        while let Some(&open) = self.open.iter().filter(bites).max_by_key(|open| open.left) {
            let cure = match rows[usize::from(open.row)].cure {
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
                open.is_armed = rows[usize::from(open.row)]
                    .arms
                    .is_some_and(|arms| arms.meets(inst, machine, open.registers));
            }
            for (row, hazard) in (0..).zip(rows) {
                hazard.opens.for_each(inst, machine, |registers| {
                    let left = match hazard.cure {
                        Cure::WaitStates(count) | Cure::Valus(count, _) => count,
                        _ => 1,
                    };
                    self.add(Open { row, registers, is_armed: hazard.arms.is_none(), left });
                });
            }
        }
    }
}

impl Hazards<'_> {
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
        let immediate = || match inst.sources.last() {
            Some(&Operand::Immediate(bits)) => bits,
            _ => 0,
        };
        let waits_for = |wait| {
            inst.is(op::s_waitcnt_depctr) && Dependencies::decode(immediate()).contains(wait)
        };
        let rows = self.rows;
        let mut has_ended = false;
        for open in &mut self.open {
            open.left = open.left.saturating_sub(match rows[usize::from(open.row)].cure {
                Cure::WaitStates(_) if inst.is(op::s_nop) => immediate() as u8 + 1,
                Cure::WaitStates(_) => 1,
                Cure::Valus(_, wait) | Cure::Wait(wait) if waits_for(wait) => u8::MAX,
                Cure::Valus(..) | Cure::AnyValu => inst.is_valu().into(),
                Cure::Wait(_) => 0,
                Cure::StoreWait => (inst.is(op::s_waitcnt_vscnt) && immediate() == 0).into(),
            });
            has_ended |= open.left == 0;
        }
        if has_ended {
            self.open.retain(|open| open.left > 0);
        }
    }
}
