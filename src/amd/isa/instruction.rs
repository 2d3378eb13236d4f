//! Machine instructions on physical registers, and programs of them.

use smallvec::SmallVec;

use super::{
    Class, Constant, Encoding, Flags, Form, Header, Machine, Modifiers, Opcode, Operation, Options,
    Register, Registers, Slot, Target, Type, op,
};
use crate::diag::Span;

/// What an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Registers(Registers),
    Constant(Constant),
    /// A 16-bit field of the instruction.
    Immediate(u32),
    /// Printed as `BB` and the number. In a parsed [`Program`], the index of a statement.
    Label(u32),
    Off,
    /// `attr3.y`
    Attribute {
        index: u8,
        channel: u8,
    },
    /// `[v4, v0, v9]`: an image address in the first `count` of these VGPRs.
    Scattered {
        vgprs: [u8; 13],
        count: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub value: Value,
    pub neg: bool,
    pub abs: bool,
    /// SDWA extends the selected part by its sign.
    pub sext: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// One for each of [`Self::result_slots`].
    pub results: SmallVec<[Registers; 2]>,
    /// One for each of the opcode's sources.
    pub sources: SmallVec<[Operand; 4]>,
    pub modifiers: Modifiers,
}

/// An instruction, and where it was read.
#[derive(Clone, Debug)]
pub struct Statement {
    pub instruction: Instruction,
    pub span: Span,
}

/// A parsed assembly file.
#[derive(Clone, Debug)]
pub struct Program {
    pub header: Header,
    pub statements: Vec<Statement>,
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self { value, neg: false, abs: false, sext: false }
    }
}

impl From<Registers> for Operand {
    fn from(registers: Registers) -> Self {
        Value::Registers(registers).into()
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        register.and_next(1).into()
    }
}

impl From<Constant> for Operand {
    fn from(constant: Constant) -> Self {
        Value::Constant(constant).into()
    }
}

impl Operand {
    pub fn registers(&self) -> Option<Registers> {
        match self.value {
            Value::Registers(registers) => Some(registers),
            _ => None,
        }
    }

    pub fn is_vgpr(&self) -> bool {
        self.registers().is_some_and(Registers::is_vector)
    }

    /// Each register that it names, in order.
    pub fn each_register(&self) -> SmallVec<[Register; 16]> {
        match self.value {
            Value::Registers(registers) => registers.iter().collect(),
            Value::Scattered { vgprs, count } => {
                vgprs[..count.into()].iter().map(|&number| Register::vgpr(number.into())).collect()
            }
            _ => SmallVec::new(),
        }
    }
}

impl Instruction {
    pub fn new(
        opcode: Opcode,
        results: impl IntoIterator<Item = Registers>,
        sources: impl IntoIterator<Item = Operand>,
    ) -> Self {
        Self {
            opcode,
            results: results.into_iter().collect(),
            sources: sources.into_iter().collect(),
            modifiers: Modifiers::usual(opcode),
        }
    }

    /// The encoding that this instruction has, given its form.
    pub fn encoding(&self, target: Target) -> Encoding {
        match self.modifiers.form {
            Form::Vop3 | Form::Vop3Dpp(_) => Encoding::Vop3,
            _ => self.opcode.info().encoding(target),
        }
    }

    /// The opcode's results, less those that this instruction does not name.
    pub fn result_slots(&self, target: Target) -> &'static [Slot] {
        let info = self.opcode.info();
        let is_absent = match info.encoding(target) {
            Encoding::Vopc => info.has(Flags::WRITES_EXEC) && !target.info().cmpx_has_result,
            Encoding::Global | Encoding::Flat => {
                matches!(info.operation, Operation::Atomic { .. })
                    && !self.modifiers.has(Options::GLC)
            }
            _ => false,
        };
        if is_absent { &[] } else { info.results() }
    }

    /// The value of the first 16-bit immediate, or 0.
    pub fn immediate(&self) -> u32 {
        let immediate = self.sources.iter().find_map(|source| match source.value {
            Value::Immediate(bits) => Some(bits),
            _ => None,
        });
        immediate.unwrap_or(0)
    }

    /// The word that follows the instruction, if one does.
    pub fn literal(&self, target: Target) -> Option<u32> {
        if self.encoding(target) == Encoding::Smem {
            return None;
        }
        let mut slots = self.sources.iter().zip(self.opcode.info().sources());
        slots.find_map(|(source, slot)| literal_word(source, slot))
    }

    /// Half of a dual pair counts for half of it; a literal that both have is counted in both.
    pub fn size_in_bytes(&self, target: Target) -> u32 {
        let encoding = self.encoding(target);
        let is_short = encoding.is_salu()
            || encoding.is_short_valu()
            || matches!(encoding, Encoding::Vintrp | Encoding::LdsParameter);
        let has_extension = matches!(self.modifiers.form, Form::Sdwa(_))
            || self.modifiers.dpp().is_some()
            || self.literal(target).is_some();
        let address_words = self.sources.iter().map(|source| match source.value {
            Value::Scattered { count, .. } => u32::from(count).saturating_sub(1).div_ceil(4),
            _ => 0,
        });
        4 * (2 - u32::from(is_short) + u32::from(has_extension) + address_words.sum::<u32>())
    }

    /// Calls `visit` with every register that is read, named or not, apart from a vector
    /// instruction's `exec`. A result that is only partly overwritten does not count.
    pub fn for_each_read(&self, machine: Machine, mut visit: impl FnMut(Registers)) {
        let info = self.opcode.info();
        for source in &self.sources {
            match source.value {
                Value::Registers(registers) => visit(registers),
                _ => source.each_register().into_iter().for_each(|one| visit(one.into())),
            }
        }
        let is_lds = info.encoding(machine.target) == Encoding::Ds;
        let keeps_half = matches!(info.operation, Operation::Load(_));
        let implicit = [
            (info.has(Flags::READS_SCC), Register::SCC.into()),
            (info.has(Flags::READS_VCC), Registers::vcc(machine.wave_size)),
            (info.has(Flags::READS_EXEC), Registers::exec(machine.wave_size)),
            (
                info.has(Flags::READS_M0) || is_lds && machine.info().lds_limit_in_m0,
                Register::M0.into(),
            ),
        ];
        implicit.into_iter().filter(|&(is_read, _)| is_read).for_each(|(_, read)| visit(read));
        if info.has(Flags::READS_RESULT) && !keeps_half {
            self.results.first().copied().into_iter().for_each(visit);
        }
    }

    /// Calls `visit` with every register that is written, named or not.
    pub fn for_each_write(&self, machine: Machine, mut visit: impl FnMut(Registers)) {
        let info = self.opcode.info();
        self.results.iter().copied().for_each(&mut visit);
        self.overwritten_source(machine.target).into_iter().for_each(&mut visit);
        if info.has(Flags::WRITES_SCC) {
            visit(Register::SCC.into());
        }
        if info.has(Flags::WRITES_EXEC) {
            visit(Registers::exec(machine.wave_size));
        }
    }

    /// The other side of a swap, or the part of its data that a buffer or image atomic returns into.
    pub fn overwritten_source(&self, target: Target) -> Option<Registers> {
        let info = self.opcode.info();
        let first = self.sources.first()?.registers()?;
        match (info.operation, info.encoding(target)) {
            (Operation::Atomic { op, .. }, Encoding::Buffer | Encoding::Image) => {
                let returned = first.first.and_next((first.count / op.value_count()).max(1));
                self.modifiers.has(Options::GLC).then_some(returned)
            }
            _ => matches!(self.opcode, op::v_swap_b32 | op::v_swap_b16).then_some(first),
        }
    }

    /// Whether `op_sel` can address halves, and a 16-bit result keeps the other half from gfx900 on.
    pub fn takes_op_sel(opcode: Opcode, target: Target) -> bool {
        let (info, target_info) = (opcode.info(), target.info());
        let has_half = || info.results().iter().chain(info.sources()).any(|s| s.ty.is_16_bit());
        let is_rdna_vop3 = target >= Target::Gfx1030 && info.encoding(target) == Encoding::Vop3;
        target_info.has_op_sel
            && (info.has(Flags::OP_SEL) || (target_info.has_true16 || is_rdna_vop3) && has_half())
    }
}

pub(super) fn literal_word(source: &Operand, slot: &Slot) -> Option<u32> {
    match source.value {
        Value::Constant(constant) if constant.is_literal() || slot.class == Class::Literal => {
            let bits = constant.bits(slot.ty);
            Some(if slot.ty == Type::F64 { bits >> 32 } else { bits } as u32)
        }
        _ => None,
    }
}
