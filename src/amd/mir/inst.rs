//! Instructions.

use smallvec::SmallVec;

use super::{Barrier, File, Operand, Reg};
use crate::amd::isa::{
    self, Class, Constant, Encoding, Flags, Form, Instruction, Machine, Modifiers, Opcode,
    Operation, Register, Registers, Slot, Target, Type, op,
};
use crate::diag::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A tag of its own is quicker to test than one packed into the barrier.
#[repr(u8)]
pub enum Op {
    Machine(Opcode),
    /// `p_start`: defines the arguments, in the order of the header's.
    Start,
    /// `p_copy`: reads one source for each word of its results, and then writes them all.
    Copy,
    Barrier(Barrier),
}

bitflags::bitflags! {
    /// What is known about an instruction beyond its opcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u8 {
        /// It must round as written, and so is not fused.
        const EXACT = 1 << 0;
        /// It writes only part of its first result, a mutable temporary.
        const PARTIAL = 1 << 1;
        /// A later instruction reads the SCC that it writes.
        const FEEDS_SCC = 1 << 2;
        /// A load of memory that does not change.
        const CONSTANT = 1 << 3;
        /// A load that cannot fault, wherever it is moved.
        const HARMLESS = 1 << 4;
        /// It is neither moved nor removed.
        const PINNED = 1 << 5;
        /// A shift or a product of numbers that fit in 24 bits.
        const NARROW = 1 << 6;
        /// An access to memory that no other lane sees.
        const PRIVATE = 1 << 7;
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    /// A buffer or image atomic that returns has the start of its data as a result.
    pub results: SmallVec<[Reg; 2]>,
    pub sources: SmallVec<[Operand; 4]>,
    pub modifiers: Modifiers,
    /// Bit N applies to source N.
    pub neg: u8,
    pub abs: u8,
    pub sext: u8,
    pub marks: Marks,
    /// The NIR text that it was made for.
    pub span: Span,
}

impl Inst {
    #[inline]
    pub fn pseudo(op: Op, results: &[Reg], sources: &[Operand]) -> Self {
        Self {
            op,
            results: SmallVec::from_slice(results),
            sources: SmallVec::from_slice(sources),
            modifiers: Modifiers::default(),
            neg: 0,
            abs: 0,
            sext: 0,
            marks: Marks::empty(),
            span: Span::NONE,
        }
    }

    #[inline]
    pub fn new(opcode: Opcode, results: &[Reg], sources: &[Operand]) -> Self {
        let modifiers = Modifiers::usual(opcode);
        Self { modifiers, ..Self::pseudo(Op::Machine(opcode), results, sources) }
    }

    /// Copies a register or a constant that is as wide as `result`.
    pub fn copy(result: Reg, source: Operand) -> Self {
        let mut copy = Self::pseudo(Op::Copy, &[result], &[]);
        (0..result.count).for_each(|at| copy.sources.push(source.part(at)));
        copy
    }

    /// A SOPP instruction.
    pub fn with_immediate(opcode: Opcode, immediate: u32) -> Self {
        Self::new(opcode, &[], &[Operand::Immediate(immediate)])
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    /// Leaves a copy of nothing in its place, for [`super::Block::drop_erased`].
    pub fn erase(&mut self) {
        self.op = Op::Copy;
        self.results.clear();
        self.sources.clear();
    }

    pub fn is_copy(&self) -> bool {
        matches!(self.op, Op::Copy)
    }

    pub(super) fn is_erased(&self) -> bool {
        self.is_copy() && self.results.is_empty()
    }

    pub fn opcode(&self) -> Option<Opcode> {
        if let Op::Machine(opcode) = self.op { Some(opcode) } else { None }
    }

    pub fn is(&self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn flags(&self) -> Flags {
        self.opcode().map_or(Flags::empty(), |opcode| opcode.info().flags)
    }

    /// Whether its opcode has any of `flags`.
    pub fn has(&self, flags: Flags) -> bool {
        self.flags().intersects(flags)
    }

    /// The encoding in the opcode table, whatever the form.
    pub fn encoding(&self, target: Target) -> Option<Encoding> {
        self.opcode().map(|opcode| opcode.info().encoding(target))
    }

    pub fn operation(&self) -> Operation {
        self.opcode().map_or(Operation::Other, |opcode| opcode.info().operation)
    }

    pub fn is_valu(&self) -> bool {
        self.has(Flags::VALU)
    }

    pub fn is_salu(&self) -> bool {
        self.has(Flags::SALU)
    }

    pub fn is_smem(&self) -> bool {
        self.has(Flags::SMEM)
    }

    pub fn is_lds(&self) -> bool {
        self.has(Flags::LDS)
    }

    pub fn is_vmem(&self) -> bool {
        self.has(Flags::VMEM)
    }

    /// Whether it only reads memory.
    pub fn is_load(&self) -> bool {
        self.has(Flags::LOAD)
    }

    /// Whether it is arithmetic or a copy, with no effect but its results and SCC.
    pub fn is_arithmetic(&self) -> bool {
        let computes = self.is_copy()
            || self.has(Flags::VALU | Flags::SALU)
                && (!self.results.is_empty() || self.has(Flags::WRITES_SCC));
        computes && !self.has(Flags::WRITES_EXEC) && !self.marks.contains(Marks::PINNED)
    }

    /// Whether a lane's result depends on other lanes, or on which of them are active.
    pub fn is_convergent(&self) -> bool {
        self.modifiers.dpp().is_some() || self.has(Flags::CONVERGENT)
    }

    /// Whether the old value of the first result matters.
    pub fn reads_result(&self) -> bool {
        self.marks.contains(Marks::PARTIAL) || self.has(Flags::READS_RESULT)
    }

    /// The first result, if its old value matters.
    fn kept_result(&self) -> Option<Reg> {
        if self.reads_result() { self.results.first().copied() } else { None }
    }

    /// The registers that it names and reads.
    pub fn reads(&self) -> impl Iterator<Item = Reg> + '_ {
        self.sources.iter().filter_map(|source| source.reg()).chain(self.kept_result())
    }

    /// [`Self::reads`] as plain loops, for the passes that see every instruction.
    #[inline(always)]
    pub fn for_each_read(&self, mut visit: impl FnMut(Reg)) {
        for source in &self.sources {
            if let Operand::Reg(reg) = source {
                visit(*reg);
            }
        }
        self.kept_result().into_iter().for_each(visit);
    }

    /// Whether every register that it names passes `test`.
    pub fn names_only(&self, test: impl Fn(Reg) -> bool) -> bool {
        self.results.iter().all(|&result| test(result))
            && self.sources.iter().all(|source| source.reg().is_none_or(&test))
    }

    /// The virtual words that it writes.
    pub fn written_words(&self) -> impl Iterator<Item = usize> + '_ {
        self.results.iter().flat_map(|reg| reg.virtual_indices())
    }

    /// Its results and then its sources, each with the type that its opcode gives it.
    pub fn typed_operands(&self) -> impl Iterator<Item = (Operand, Type)> + '_ {
        let info = self.opcode().map(Opcode::info);
        let (results, sources) = info.map_or((&[][..], &[][..]), |it| (it.results(), it.sources()));
        let results = self.results.iter().map(|&result| result.into()).zip(results);
        results.chain(self.sources.iter().copied().zip(sources)).map(|(it, slot)| (it, slot.ty))
    }

    /// Exchanges the first two sources, if an opcode then computes the same.
    pub fn swap_sources(&mut self, target: Target) {
        const REVERSED: [[Opcode; 2]; 4] = [
            [op::v_sub_nc_u32, op::v_subrev_nc_u32],
            [op::v_sub_co_u32, op::v_subrev_co_u32],
            [op::v_sub_co_ci_u32, op::v_subrev_co_ci_u32],
            [op::v_sub_f32, op::v_subrev_f32],
        ];
        let Some(opcode) = self.opcode().filter(|_| self.modifiers.dpp().is_none()) else { return };
        let swapped = match opcode.info().operation {
            _ if self.encoding(target) == Some(Encoding::Vop3p) || self.is(op::v_fmaak_f32) => None,
            _ if self.has(Flags::COMMUTATIVE) => Some(opcode),
            Operation::Compare(condition) => {
                let ty = opcode.info().sources()[0].ty;
                Opcode::vector_compare(condition.swapped(), ty, self.has(Flags::WRITES_EXEC))
            }
            _ => REVERSED
                .iter()
                .find(|it| it.contains(&opcode))
                .map(|it| it[usize::from(it[0] == opcode)]),
        };
        let Some(swapped) = swapped else { return };
        self.op = Op::Machine(swapped);
        self.sources.swap(0, 1);
        for bits in [&mut self.neg, &mut self.abs, &mut self.sext, &mut self.modifiers.op_sel] {
            *bits = *bits & !3 | (*bits & 1) << 1 | *bits >> 1 & 1;
        }
        if let Form::Sdwa(sdwa) = &mut self.modifiers.form {
            sdwa.sources.reverse();
        }
    }

    /// The word of the first constant that is not inline.
    pub fn literal(&self, machine: Machine) -> Option<u32> {
        self.sources.iter().enumerate().find_map(|(position, source)| match *source {
            Operand::Const(bits) => match self.encode_constant(position, bits, machine)? {
                Constant::Literal(word) => Some(word),
                _ => None,
            },
            _ => None,
        })
    }

    /// Each word that a copy writes, with its source.
    pub fn copied_words(&self) -> impl Iterator<Item = (Reg, Operand)> + '_ {
        self.results.iter().flat_map(|result| result.words()).zip(self.sources.iter().copied())
    }

    /// Visits the physical registers that it reads, named or not, with a vector operation's `exec`.
    #[inline]
    pub fn for_each_physical_read(&self, machine: Machine, mut visit: impl FnMut(Registers)) {
        self.for_each_read(|reg| reg.physical().into_iter().for_each(&mut visit));
        let Op::Machine(opcode) = self.op else {
            if self.results.iter().any(|it| it.is_vgpr() || it.file == File::VectorSlot) {
                visit(Registers::exec(machine.wave_size));
            }
            return;
        };
        let info = opcode.info();
        let ignores_exec = info.has(Flags::SALU | Flags::SMEM)
            || matches!(opcode, op::v_readlane_b32 | op::v_writelane_b32);
        if !ignores_exec || info.has(Flags::READS_EXEC) {
            visit(Registers::exec(machine.wave_size));
        }
        if info.has(Flags::READS_SCC) {
            visit(Register::SCC.into());
        }
        if info.has(Flags::READS_VCC) {
            visit(Registers::vcc(machine.wave_size));
        }
        if info.has(Flags::READS_M0) || info.has(Flags::LDS) && machine.info().lds_limit_in_m0 {
            visit(Register::M0.into());
        }
    }

    /// Visits the physical registers that it writes, named or not.
    #[inline]
    pub fn for_each_physical_write(&self, machine: Machine, mut visit: impl FnMut(Registers)) {
        for result in &self.results {
            result.physical().into_iter().for_each(&mut visit);
        }
        if self.is(op::v_swap_b32) {
            self.sources[0].reg().and_then(Reg::physical).into_iter().for_each(&mut visit);
        }
        if self.has(Flags::WRITES_SCC) {
            visit(Register::SCC.into());
        }
        if self.has(Flags::WRITES_EXEC) {
            visit(Registers::exec(machine.wave_size));
        }
    }

    pub fn writes_exec(&self) -> bool {
        let exec = Reg::from(Register::EXEC.and_next(2));
        self.has(Flags::WRITES_EXEC) || self.results.iter().any(|result| result.overlaps(exec))
    }

    /// The encoding of `bits` as source `position`, if it has one.
    pub fn encode_constant(
        &self,
        position: usize,
        bits: u64,
        machine: Machine,
    ) -> Option<Constant> {
        let Slot { class, ty } = *self.opcode()?.info().sources().get(position)?;
        let ty = match ty {
            Type::Mask if machine.lanes() == 32 => Type::B32,
            Type::Mixed if self.modifiers.op_sel_hi >> position & 1 != 0 => Type::F16,
            ty => ty,
        };
        let is_allowed = matches!(class, Class::Scalar | Class::Any | Class::Literal);
        // Assemblers disagree on how a literal with its top bit set is widened to 64 bits.
        let is_portable = |constant: &Constant| {
            !(constant.is_literal() && matches!(ty, Type::B64 | Type::I64) && bits >> 31 != 0)
        };
        Constant::encode(bits, ty).filter(is_portable).filter(|_| is_allowed)
    }

    /// The machine instruction, once every register is physical and every constant legal.
    pub fn to_isa(&self, machine: Machine) -> Option<Instruction> {
        let mut encoded = Instruction::new(op::s_nop, [], []);
        self.encode(machine, &mut encoded).map(|()| encoded)
    }

    /// [`Self::to_isa`], in the place of another instruction.
    pub fn encode(&self, machine: Machine, encoded: &mut Instruction) -> Option<()> {
        let opcode = self.opcode()?;
        (encoded.opcode, encoded.modifiers) = (opcode, self.modifiers);
        encoded.results.clear();
        encoded.sources.clear();
        for result in self.results.iter().take(opcode.info().results().len()) {
            encoded.results.push(result.physical()?);
        }
        for (position, source) in self.sources.iter().enumerate() {
            let value = match *source {
                Operand::Reg(reg) => isa::Value::Registers(reg.physical()?),
                Operand::Const(bits) => {
                    isa::Value::Constant(self.encode_constant(position, bits, machine)?)
                }
                Operand::Immediate(bits) => isa::Value::Immediate(bits),
                Operand::Off => isa::Value::Off,
                Operand::Attribute { index, channel } => isa::Value::Attribute { index, channel },
                Operand::Undef => return None,
            };
            let is_set = |bits: u8| bits >> position & 1 != 0;
            let (neg, abs, sext) = (is_set(self.neg), is_set(self.abs), is_set(self.sext));
            encoded.sources.push(isa::Operand { value, neg, abs, sext });
        }
        Some(())
    }
}
