//! Reads one instruction: its mnemonic and operands.

use super::cursor::{Cursor, Number, Parsed};
use super::{Labels, immediate, modifier};
use crate::amd::isa::{
    Class, Constant, Dpp, DppControl, Encoding, ExportTarget, Flags, Form, Instruction, Machine,
    Modifiers, Opcode, Operand, Operation, Registers, Sdwa, Slot, Statement, Target, Type, Unused,
    Value, op,
};
use crate::diag::Diagnostic;
use crate::num::float_from_f64;

/// `dual` is the form that a `v_dual_` mnemonic has here.
pub(super) fn read<'a>(
    line: &mut Cursor<'a>,
    machine: Machine,
    labels: &mut Labels<'a>,
    dual: Form,
) -> Parsed<Statement> {
    let start = line.offset();
    let (opcode, form) = mnemonic(line, machine.target, dual)?;
    let mut instruction = Instruction::new(opcode, [], []);
    instruction.modifiers.form = form.unwrap_or_default();
    OperandReader { line, machine, labels, instruction: &mut instruction }.operands()?;
    modifier::read_all(line, &mut instruction)?;
    let span = line.span_from(start);
    let mut verdict = instruction.check(machine);
    if verdict.is_err() && form.is_none() && has_vop3_form(opcode, machine.target) {
        instruction.modifiers.form = instruction.modifiers.dpp().map_or(Form::Vop3, Form::Vop3Dpp);
        verdict = instruction.check(machine).or(verdict);
    }
    match verdict {
        Ok(()) => Ok(Statement { instruction, span }),
        Err(why) => Err(Diagnostic::error(format!("invalid instruction: {why}")).at(span)),
    }
}

fn has_vop3_form(opcode: Opcode, target: Target) -> bool {
    opcode.info().encoding(target).is_short_valu() && !opcode.info().has(Flags::ONE_FORM)
}

/// The form is `None` when the mnemonic leaves it to the operands.
fn mnemonic(line: &mut Cursor, target: Target, dual: Form) -> Parsed<(Opcode, Option<Form>)> {
    let word = line.word("an instruction")?;
    if let Some(rest) = word.strip_prefix("v_dual_") {
        return Ok((opcode_named(&format!("v_{rest}"), line, target)?, Some(dual)));
    }
    let dpp = Dpp::new(DppControl::QuadPermute([0, 1, 2, 3]));
    let suffixes = [
        ("_e64_dpp", Form::Vop3Dpp(dpp)),
        ("_dpp", Form::Dpp(dpp)),
        ("_sdwa", Form::Sdwa(Sdwa { unused: Unused::Preserve, ..Sdwa::default() })),
        ("_e64", Form::Vop3),
        ("_e32", Form::Plain),
    ];
    let suffixed =
        suffixes.iter().find_map(|&(suffix, form)| Some((word.strip_suffix(suffix)?, Some(form))));
    let (name, form) = suffixed.unwrap_or((word, None));
    let opcode = opcode_named(name, line, target)?;
    let is_long = matches!(opcode.info().encoding(target), Encoding::Vop3 | Encoding::Vop3p);
    Ok(match form {
        Some(Form::Vop3) if is_long => (opcode, Some(Form::Plain)),
        Some(Form::Vop3Dpp(dpp)) if is_long => (opcode, Some(Form::Dpp(dpp))),
        _ => (opcode, form),
    })
}

fn opcode_named(name: &str, line: &Cursor, target: Target) -> Parsed<Opcode> {
    if let Some(opcode) = Opcode::from_name(name, target) {
        return Ok(opcode);
    }
    let elsewhere = Target::ALL.into_iter().rev().find_map(|other| Opcode::from_name(name, other));
    let Some(opcode) = elsewhere else {
        let known = Opcode::all().filter_map(|opcode| opcode.info().name(target));
        return Err(line.error(format!("unknown instruction `{name}`")).suggest(name, known));
    };
    match opcode.info().name(target) {
        // The assembler knows gfx1100's opcodes by their former names too.
        Some(_)
            if target == Target::Gfx1100 && opcode.info().name(Target::Gfx1030) == Some(name) =>
        {
            Ok(opcode)
        }
        Some(here) => Err(line
            .error(format!("{target} has no `{name}`"))
            .help(format!("it calls it `{here}`"))),
        None => Err(line.error(format!("{target} has no `{name}`"))),
    }
}

struct OperandReader<'a, 'r> {
    line: &'r mut Cursor<'a>,
    machine: Machine,
    labels: &'r mut Labels<'a>,
    instruction: &'r mut Instruction,
}

impl OperandReader<'_, '_> {
    fn operands(&mut self) -> Parsed<()> {
        let opcode = self.instruction.opcode;
        if opcode == op::exp {
            self.instruction.modifiers.export = Some(self.export_target()?);
        }
        let results = if self.has_optional_result() {
            opcode.info().results()
        } else {
            self.instruction.result_slots(self.machine.target)
        };
        for (index, slot) in results.iter().chain(opcode.info().sources()).enumerate() {
            let is_dual =
                matches!(self.instruction.modifiers.form, Form::DualFirst | Form::DualSecond);
            if is_dual && slot.ty == Type::Mask {
                self.instruction.sources.push(Registers::vcc(self.machine.wave_size).into());
                continue;
            }
            if index > 0 {
                self.line.expect(",")?;
            }
            match index.checked_sub(results.len()) {
                None => self.result()?,
                Some(source) => self.source(slot, 1 << source)?,
            }
        }
        Ok(())
    }

    /// Whether a global or flat atomic has the comma that only a returning one has.
    fn has_optional_result(&self) -> bool {
        let info = self.instruction.opcode.info();
        matches!(info.operation, Operation::Atomic { .. })
            && self.line.count(',') >= info.sources().len()
    }

    fn result(&mut self) -> Parsed<()> {
        let (registers, high) =
            self.line.registers()?.ok_or_else(|| self.line.expected("a register"))?;
        self.instruction.results.push(registers);
        self.instruction.modifiers.op_sel |= if high { Modifiers::HIGH_RESULT } else { 0 };
        Ok(())
    }

    /// `half` is the source's bit in `op_sel`.
    fn source(&mut self, slot: &Slot, half: u8) -> Parsed<()> {
        let line = &mut *self.line;
        let sext = line.eat_call("sext");
        let neg_call = line.eat_call("neg");
        let neg = neg_call || !line.sees_number() && line.eat("-");
        let abs_call = line.eat_call("abs");
        let bars = !abs_call && line.eat("|");
        let value = self.value(slot, half)?;
        for (opened, close) in [(bars, "|"), (abs_call, ")"), (neg_call, ")"), (sext, ")")] {
            if opened {
                self.line.expect(close)?;
            }
        }
        self.instruction.sources.push(Operand { value, neg, abs: abs_call || bars, sext });
        Ok(())
    }

    fn value(&mut self, slot: &Slot, half: u8) -> Parsed<Value> {
        match slot.class {
            Class::Immediate => {
                let bits =
                    immediate::read(self.line, self.instruction.opcode, self.machine.target)?;
                return Ok(Value::Immediate(bits));
            }
            Class::Label => return self.label(),
            Class::Attribute => return self.attribute(),
            _ => {}
        }
        if let Some((registers, high)) = self.line.registers()? {
            self.instruction.modifiers.op_sel |= if high { half } else { 0 };
            Ok(Value::Registers(registers))
        } else if self.line.peek_word() == "off" && self.line.eat("off") {
            Ok(Value::Off)
        } else if self.line.eat("[") {
            self.scattered()
        } else if self.line.eat_call("lit") {
            let word = self.line.integer(i64::from(i32::MIN)..=u32::MAX.into())?;
            self.line.expect(")")?;
            Ok(Value::Constant(Constant::Literal(word as u32)))
        } else if self.line.sees_number() {
            let number = self.line.number()?;
            let constant = constant(number, slot.ty);
            constant
                .map(Value::Constant)
                .ok_or_else(|| self.line.error("the constant does not fit the operand"))
        } else {
            Err(self.line.expected("a register or a constant"))
        }
    }

    fn label(&mut self) -> Parsed<Value> {
        let start = self.line.offset();
        let name = self.line.word("a label")?;
        self.labels.uses.push((name, self.line.span_from(start)));
        Ok(Value::Label(self.labels.uses.len() as u32 - 1))
    }

    fn attribute(&mut self) -> Parsed<Value> {
        let parts = self
            .line
            .word("an attribute")?
            .strip_prefix("attr")
            .and_then(|rest| rest.split_once('.'));
        let attribute = parts.and_then(|(index, channel)| {
            let channel = ["x", "y", "z", "w"].iter().position(|name| *name == channel)? as u8;
            Some(Value::Attribute {
                index: index.parse().ok().filter(|&index| index <= 32)?,
                channel,
            })
        });
        attribute.ok_or_else(|| self.line.error("expected an attribute such as `attr0.x`"))
    }

    fn scattered(&mut self) -> Parsed<Value> {
        let (mut vgprs, mut count) = ([0; 13], 0);
        loop {
            let next = self.line.registers()?.filter(|(registers, _)| registers.is_vector());
            for register in next.ok_or_else(|| self.line.expected("a VGPR"))?.0.iter() {
                let place = vgprs.get_mut(usize::from(count));
                *place.ok_or_else(|| self.line.error("the address is too long"))? =
                    register.number() as u8;
                count += 1;
            }
            if !self.line.eat(",") {
                return self.line.expect("]").map(|()| Value::Scattered { vgprs, count });
            }
        }
    }

    fn export_target(&mut self) -> Parsed<ExportTarget> {
        let word = self.line.word("an export target")?;
        let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
        Ok(match (name, word[name.len()..].parse().ok()) {
            ("mrt", Some(index @ 0..8)) => ExportTarget::Color(index),
            ("mrtz", None) => ExportTarget::Depth,
            ("null", None) => ExportTarget::Null,
            ("pos", Some(index @ 0..5)) => ExportTarget::Position(index),
            ("prim", None) => ExportTarget::Primitive,
            ("dual_src_blend", Some(index @ 0..2)) => ExportTarget::DualSource(index),
            ("param", Some(index @ 0..32)) => ExportTarget::Parameter(index),
            _ => return Err(self.line.error("unknown export target")),
        })
    }
}

/// What the assembler encodes for `number` in an operand of type `ty`.
fn constant(number: Number, ty: Type) -> Option<Constant> {
    let bits = ty.constant_bits();
    let fits = |value: i128, bits: u32| (-(1 << (bits - 1))..1 << bits).contains(&value);
    match number {
        // The assembler reads a mixed operand as a half, whatever `op_sel_hi` makes of it.
        Number::Integer(value) if ty == Type::Mixed && fits(value, 16) => {
            Constant::encode(value as u64, Type::F16)
        }
        Number::Integer(value) if bits < 64 => {
            Constant::encode(value as u64, ty).filter(|_| fits(value, bits))
        }
        Number::Integer(value) => {
            let exact = Constant::encode(value as u64, ty);
            let inline = exact.filter(|constant| !constant.is_literal());
            inline.or(fits(value, 32).then_some(Constant::Literal(value as u32))).or(exact)
        }
        Number::Float(value) => Constant::inline_float(value).or_else(|| match ty {
            Type::F16 | Type::F16x2 | Type::Mixed => {
                Constant::encode(float_from_f64(value, 16), Type::F16)
            }
            Type::F64 => Constant::encode(value.to_bits() >> 32 << 32, ty),
            _ => (bits == 32).then(|| Constant::word((value as f32).to_bits())),
        }),
    }
}
