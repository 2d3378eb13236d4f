//! The vector ALU: reads sources through their modifiers, computes each lane, and writes back.

mod float;
mod integer;
mod lanes;
mod packed;

use super::code::Step;
use super::fault::{Fault, Outcome};
use super::wave::{Lanes, MAX_LANES, Wave, each_lane};
use crate::amd::isa::{
    Condition, Flags, Form, Instruction, Modifiers, Opcode, Operand, Operation, Options, Select,
    Target, Type, Unused, Value, op,
};
use crate::num::{mask, sign_bit, sign_extend};
use float::{FloatUnit, Precision};
pub(super) use integer::{compare_integers, leading_sign_bits, position_or_none};

/// What an opcode computes in one lane, from up to three sources.
#[derive(Clone, Copy)]
pub(super) enum Semantics {
    Word(fn(u32, u32, u32) -> u32),
    Wide(fn(u64, u64, u64) -> u64),
    /// The exact result from sources that are extended by their sign or by zeros. One that does
    /// not fit sets the carry, and saturates under `clamp`.
    Exact {
        signed: bool,
        exact: fn(i128, i128, i128) -> i128,
    },
    /// An integer source arrives as its signed value.
    Float(fn(Precision, f64, f64, f64) -> f64),
    FromFloat(fn(f64, f64, f64) -> u32),
    Compare(Condition),
    Class,
    DivideScale,
    DivideFused,
    /// The scalar opcode that is applied to each half.
    Packed(Opcode),
    Mixed,
    Dot,
}

impl Semantics {
    pub fn of(opcode: Opcode) -> Option<Self> {
        match opcode.info().operation {
            Operation::Compare(condition) => Some(Self::Compare(condition)),
            _ => integer::semantics(opcode)
                .or_else(|| float::semantics(opcode))
                .or_else(|| packed::semantics(opcode)),
        }
    }
}

/// The sources of every lane, after their modifiers.
type Sources = [Lanes<u64>; 3];

/// What an instruction is about to write.
struct Results {
    values: Lanes<u64>,
    /// The outcome of a comparison, or the carry.
    flags: u64,
    /// The lanes that take part.
    lanes: u64,
}

/// The operand types and modifiers under which [`Semantics`] is applied.
#[derive(Clone, Copy)]
struct Shape {
    sources: [Type; 3],
    result: Type,
    clamp: bool,
}

impl Shape {
    fn new(opcode: Opcode, modifiers: &Modifiers) -> Self {
        let info = opcode.info();
        let result = info.results().first().map_or(Type::B32, |slot| slot.ty);
        let sources = [0, 1, 2].map(|at| info.sources().get(at).map_or(result, |slot| slot.ty));
        Self { sources, result, clamp: modifiers.has(Options::CLAMP) }
    }
}

fn bits_of(ty: Type) -> u8 {
    ty.constant_bits() as u8
}

impl Wave {
    pub fn vector_alu(&mut self, step: &Step) -> Outcome {
        match step.semantics {
            Some(semantics) => {
                let results = self.compute(step.instruction, semantics);
                self.write_back(step, &results);
                Ok(())
            }
            None => self.move_between_lanes(step),
        }
    }

    /// Both halves of a `v_dual_*` pair read before either writes.
    pub fn dual(&mut self, first: &Step, second: &Step) -> Outcome {
        let compute = |step: &Step| {
            let semantics = step.semantics.ok_or_else(|| Fault::unsupported(step.info.id));
            semantics.map(|semantics| self.compute(step.instruction, semantics))
        };
        let results = [compute(first)?, compute(second)?];
        self.write_back(first, &results[0]);
        self.write_back(second, &results[1]);
        Ok(())
    }

    fn compute(&self, instruction: &Instruction, semantics: Semantics) -> Results {
        let mut results = Results { values: [0; MAX_LANES], flags: 0, lanes: self.exec() };
        let mut sources = [[0; MAX_LANES]; 3];
        self.read_sources(instruction, &mut sources, &mut results.lanes);
        match semantics {
            Semantics::Packed(half) => self.packed(instruction, half, &sources, &mut results),
            Semantics::Mixed => self.mixed(instruction, &sources, &mut results),
            Semantics::Dot => self.dot(instruction, &sources, &mut results),
            _ => self.apply(
                instruction.opcode,
                &instruction.modifiers,
                semantics,
                &sources,
                &mut results,
            ),
        }
        results
    }

    fn apply(
        &self,
        opcode: Opcode,
        modifiers: &Modifiers,
        semantics: Semantics,
        sources: &Sources,
        results: &mut Results,
    ) {
        let shape = Shape::new(opcode, modifiers);
        let unit = || FloatUnit::new(self, opcode, shape, modifiers.output_scale);
        match semantics {
            Semantics::Word(word) => results
                .fill(sources, |_, [a, b, c]| (word(a as u32, b as u32, c as u32).into(), false)),
            Semantics::Wide(wide) => results.fill(sources, |_, [a, b, c]| (wide(a, b, c), false)),
            Semantics::Exact { signed, exact } => results.fill(sources, |_, values| {
                let [a, b, c] = [0, 1, 2].map(|at| match signed {
                    true => sign_extend(values[at], bits_of(shape.sources[at])).into(),
                    false => values[at].into(),
                });
                integer::fit(exact(a, b, c), bits_of(shape.result), signed, shape.clamp)
            }),
            Semantics::Compare(condition) if !shape.sources[0].is_float() => {
                results.fill(sources, |_, [a, b, _]| {
                    (0, condition.contains(compare_integers(a, b, shape.sources[0])))
                });
            }
            _ => {
                let (unit, vcc) = (unit(), self.vcc());
                results.fill(sources, |lane, it| unit.apply(semantics, it, vcc >> lane & 1 != 0));
            }
        }
    }

    /// DPP takes the lanes out of `lanes` that have nothing to read.
    fn read_sources(&self, instruction: &Instruction, sources: &mut Sources, lanes: &mut u64) {
        let (info, modifiers) = (instruction.opcode.info(), &instruction.modifiers);
        for (at, (operand, slot)) in instruction.sources.iter().zip(info.sources()).enumerate() {
            let values = &mut sources[at];
            let is_half = slot.ty == Type::Mixed && modifiers.op_sel_hi >> at & 1 != 0;
            let ty = if is_half { Type::F16 } else { slot.ty };
            self.read(operand, ty, values);
            if let (0, Some(dpp)) = (at, modifiers.dpp()) {
                *lanes = lanes::apply_dpp(dpp, values, *lanes, self.lanes());
            }
            let select = match modifiers.form {
                Form::Sdwa(sdwa) if at < 2 => sdwa.sources[at],
                _ if ty.is_16_bit() => Select::Word(modifiers.op_sel >> at & 1),
                _ => Select::Dword,
            };
            modify(operand, select, bits_of(ty), values);
        }
        if let op::v_mbcnt_lo_u32_b32 | op::v_mbcnt_hi_u32_b32 = instruction.opcode {
            let shift = if instruction.opcode == op::v_mbcnt_hi_u32_b32 { 32 } else { 0 };
            sources[2] = std::array::from_fn(|lane| mask(lane as u8) >> shift);
        } else if info.has(Flags::READS_RESULT) && instruction.sources.len() == 2 {
            let (ty, result) = (info.results()[0].ty, Operand::from(instruction.results[0]));
            self.read(&result, ty, &mut sources[2]);
            if ty.is_16_bit() {
                let half = modifiers.op_sel & Modifiers::HIGH_RESULT != 0;
                modify(&result, Select::Word(half.into()), 16, &mut sources[2]);
            }
        }
    }

    fn read(&self, operand: &Operand, ty: Type, values: &mut Lanes<u64>) {
        match operand.value {
            Value::Registers(registers) if registers.is_vector() => {
                *values = self.vector(registers.first).map(u64::from);
                if registers.count > 1 {
                    let high = self.vector(registers.first.plus(1));
                    values
                        .iter_mut()
                        .zip(high)
                        .for_each(|(it, &high)| *it |= u64::from(high) << 32);
                }
            }
            _ if ty == Type::Mask => {
                let lanes = self.uniform(operand, ty);
                *values = std::array::from_fn(|lane| lanes >> lane & 1);
            }
            _ => values.fill(self.uniform(operand, ty)),
        }
    }

    fn write_back(&mut self, step: &Step, results: &Results) {
        let instruction = step.instruction;
        for (&registers, slot) in instruction.results.iter().zip(step.info.results()) {
            if !registers.is_vector() {
                self.set_scalars(registers, results.flags);
                continue;
            }
            let (select, unused) = self.placement(step, slot.ty);
            let width = mask(bits_of(slot.ty));
            for (word, register) in registers.iter().enumerate() {
                let register = self.vector_mut(register);
                for lane in each_lane(results.lanes) {
                    let value = ((results.values[lane] & width) >> (32 * word)) as u32;
                    register[lane] = place(value, register[lane], select, unused);
                }
            }
        }
        if step.info.has(Flags::WRITES_EXEC) {
            self.set_exec(results.flags);
        }
    }

    /// The part of its register that a result takes, and what becomes of the rest.
    fn placement(&self, step: &Step, ty: Type) -> (Select, Unused) {
        let (modifiers, machine) = (&step.instruction.modifiers, self.machine);
        let keeps_other_half = || {
            let opcode = step.instruction.opcode;
            let is_multiply_add =
                matches!(opcode, op::v_mac_f16 | op::v_madak_f16 | op::v_madmk_f16);
            machine.info().keeps_other_half
                || machine.target == Target::Gfx900
                    && (step.info.has(Flags::OP_SEL) || is_multiply_add)
        };
        match modifiers.form {
            Form::Sdwa(sdwa) => (sdwa.result, sdwa.unused),
            _ if ty.is_16_bit() && keeps_other_half() => {
                let half = modifiers.op_sel & Modifiers::HIGH_RESULT != 0;
                (Select::Word(half.into()), Unused::Preserve)
            }
            _ => (Select::Dword, Unused::Pad),
        }
    }
}

impl Results {
    /// Sets each lane's value and flag from its sources.
    #[inline(always)]
    fn fill(&mut self, [a, b, c]: &Sources, lane_result: impl Fn(usize, [u64; 3]) -> (u64, bool)) {
        for lane in each_lane(self.lanes) {
            let (value, flag) = lane_result(lane, [a[lane], b[lane], c[lane]]);
            self.values[lane] = value;
            self.flags |= u64::from(flag) << lane;
        }
    }
}

/// The first bit and the width of a part of a register.
fn field(select: Select) -> Option<(u8, u8)> {
    match select {
        Select::Byte(index) => Some((8 * index, 8)),
        Select::Word(index) => Some((16 * index, 16)),
        Select::Dword => None,
    }
}

/// Takes the selected part of each value as one of `bits`, and applies `|…|` and `-`.
fn modify(operand: &Operand, select: Select, bits: u8, values: &mut Lanes<u64>) {
    let part = field(select);
    if part.is_none() && bits >= 32 && !operand.abs && !operand.neg {
        return;
    }
    let kept = mask(bits) & !if operand.abs { sign_bit(bits) } else { 0 };
    let flipped = if operand.neg { sign_bit(bits) } else { 0 };
    for value in values {
        let selected = match part {
            Some((first, width)) if operand.sext => sign_extend(*value >> first, width) as u64,
            Some((first, width)) => *value >> first & mask(width),
            None => *value,
        };
        *value = selected & kept ^ flipped;
    }
}

#[inline(always)]
fn place(value: u32, old: u32, select: Select, unused: Unused) -> u32 {
    let Some((first, width)) = field(select) else { return value };
    let part = (mask(width) as u32) << first;
    match unused {
        Unused::Pad => value << first & part,
        Unused::SignExtend => (sign_extend(value.into(), width) as u32) << first,
        Unused::Preserve => value << first & part | old & !part,
    }
}
