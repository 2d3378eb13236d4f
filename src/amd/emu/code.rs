//! A program, with what each instruction needs worked out once.

use smallvec::SmallVec;

use super::vector::Semantics;
use crate::amd::isa::{
    Encoding, Flags, Form, Header, Instruction, Machine, OpcodeInfo, Program, Register, Registers,
};

/// A set of registers of both files.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RegisterSet([u64; Register::COUNT / 64]);

impl RegisterSet {
    pub fn insert(&mut self, registers: Registers) {
        for index in registers.indices().filter(|_| registers.first != Register::NULL) {
            self.0[index / 64] |= 1 << (index % 64);
        }
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |shared, (a, b)| shared | a & b) != 0
    }
}

/// One statement, ready to run.
pub(super) struct Step<'a> {
    pub instruction: &'a Instruction,
    pub info: &'static OpcodeInfo,
    pub encoding: Encoding,
    pub reads: SmallVec<[Registers; 4]>,
    pub writes: SmallVec<[Registers; 2]>,
    pub touched: RegisterSet,
    /// What a VALU instruction computes in each lane, unless it moves data between lanes.
    pub semantics: Option<Semantics>,
    /// Whether it counts as an executed instruction.
    pub is_counted: bool,
}

pub(super) struct Code<'a> {
    pub program: &'a Program,
    pub steps: Vec<Step<'a>>,
    /// One more than the highest VGPR that is named.
    pub vgprs: usize,
}

impl<'a> Code<'a> {
    pub fn new(program: &'a Program) -> Self {
        let machine = program.header.machine;
        let steps: Vec<_> =
            program.statements.iter().map(|it| Step::new(&it.instruction, machine)).collect();
        let arguments = program.header.arguments.iter().map(|(registers, _)| registers);
        let named = steps.iter().flat_map(|step| step.reads.iter().chain(&step.writes));
        let ends = named.chain(arguments).filter(|registers| registers.is_vector());
        let vgprs = ends.map(|it| it.first.number() + usize::from(it.count)).max().unwrap_or(0);
        Self { program, steps, vgprs }
    }

    pub fn header(&self) -> &'a Header {
        &self.program.header
    }
}

impl<'a> Step<'a> {
    fn new(instruction: &'a Instruction, machine: Machine) -> Self {
        let info = instruction.opcode.info();
        let encoding = instruction.encoding(machine.target);
        let (mut reads, mut writes) = (SmallVec::new(), SmallVec::new());
        instruction.for_each_read(machine, |registers| reads.push(registers));
        instruction.for_each_write(machine, |registers| writes.push(registers));
        let mut touched = RegisterSet::default();
        reads.iter().chain(&writes).for_each(|&registers| touched.insert(registers));
        let semantics = encoding.is_valu().then(|| Semantics::of(instruction.opcode)).flatten();
        let is_counted =
            !info.has(Flags::BOOKKEEPING) && instruction.modifiers.form != Form::DualSecond;
        Self { instruction, info, encoding, reads, writes, touched, semantics, is_counted }
    }
}
