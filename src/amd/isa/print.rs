//! Writes an instruction as LLVM's assembler reads it.

use std::fmt::{self, Display, Write};

use super::digits::push_decimal;
use super::immediates::{DELAY_SKIPS, DELAYS, GEOMETRY_OPERATIONS};
use super::modifiers::write_list;
use super::{
    Class, Constant, Dimension, Dpp, DppControl, Encoding, Flags, Form, HardwareRegister,
    Instruction, Message, Modifiers, Operand, Operation, Options, OutputScale, Register, Sdwa,
    Slot, Target, Type, Value, WaitCounts, op,
};

struct Printer<'a> {
    instruction: &'a Instruction,
    target: Target,
}

impl Instruction {
    /// Appends the text without indentation or a newline. The caller puts ` :: ` between a dual pair.
    pub fn write(&self, out: &mut String, target: Target) -> fmt::Result {
        let printer = Printer { instruction: self, target };
        printer.mnemonic(out)?;
        printer.operands(out)?;
        printer.modifiers(out)
    }

    pub fn display(&self, target: Target) -> impl Display {
        fmt::from_fn(move |out| {
            let mut text = String::new();
            self.write(&mut text, target)?;
            out.write_str(&text)
        })
    }
}

impl Printer<'_> {
    fn mnemonic(&self, out: &mut String) -> fmt::Result {
        let info = self.instruction.opcode.info();
        let name = info.name(self.target).unwrap_or(info.id);
        let is_short = info.encoding(self.target).is_short_valu();
        let suffix = match self.instruction.modifiers.form {
            Form::DualFirst | Form::DualSecond => return write!(out, "v_dual{}", &name[1..]),
            Form::Plain if is_short && !info.has(Flags::ONE_FORM) => "_e32",
            Form::Vop3 if is_short => "_e64",
            Form::Plain | Form::Vop3 => "",
            Form::Sdwa(_) => "_sdwa",
            Form::Dpp(_) if is_short => "_dpp",
            Form::Dpp(_) | Form::Vop3Dpp(_) => "_e64_dpp",
        };
        out.write_str(name)?;
        out.write_str(suffix)?;
        self.instruction.modifiers.export.map_or(Ok(()), |target| write!(out, " {target}"))
    }

    fn operands(&self, out: &mut String) -> fmt::Result {
        let Instruction { opcode, results, sources, modifiers } = self.instruction;
        let is_dual = matches!(modifiers.form, Form::DualFirst | Form::DualSecond);
        let (info, start) = (opcode.info(), out.len());
        let is_named = |slot: &Slot| !is_dual || slot.ty != Type::Mask;
        let separate = |out: &mut String| {
            if out.len() > start {
                out.push(',');
            }
            out.push(' ');
        };
        for (&result, slot) in results.iter().zip(info.results()).filter(|it| is_named(it.1)) {
            separate(out);
            result.write(out);
            self.half(out, &result.into(), slot, Modifiers::HIGH_RESULT);
        }
        for (position, (source, slot)) in sources.iter().zip(info.sources()).enumerate() {
            if is_named(slot) {
                separate(out);
                self.source(out, source, slot, 1 << position & !Modifiers::HIGH_RESULT)?;
            }
        }
        Ok(())
    }

    /// `half` is its bit in `op_sel`.
    fn source(&self, out: &mut String, source: &Operand, slot: &Slot, half: u8) -> fmt::Result {
        let brackets = match (source.sext, source.neg, source.abs) {
            (false, false, false) => None,
            (true, ..) => Some(["sext(", ")"]),
            (_, true, true) => Some(["-|", "|"]),
            (_, true, false) if matches!(source.value, Value::Constant(_)) => Some(["neg(", ")"]),
            (_, true, false) => Some(["-", ""]),
            (_, false, true) => Some(["|", "|"]),
        };
        brackets.map_or(Ok(()), |[open, _]| out.write_str(open))?;
        self.value(out, source.value, slot)?;
        self.half(out, source, slot, half);
        brackets.map_or(Ok(()), |[_, close]| out.write_str(close))
    }

    #[inline]
    fn half(&self, out: &mut String, operand: &Operand, slot: &Slot, half: u8) {
        if slot.ty.is_16_bit() && self.target.info().has_true16 && operand.is_vgpr() {
            out.push_str(if self.instruction.modifiers.op_sel & half != 0 { ".h" } else { ".l" });
        }
    }

    fn value(&self, out: &mut String, value: Value, slot: &Slot) -> fmt::Result {
        match value {
            Value::Registers(registers) => registers.write(out),
            Value::Constant(constant) if slot.class == Class::Literal => {
                let unused = 64 - slot.ty.constant_bits();
                write!(out, "{:#x}", constant.bits(slot.ty) << unused >> unused)?;
            }
            Value::Constant(Constant::Float(8)) if slot.ty.constant_bits() < 64 => {
                out.push_str("0.15915494");
            }
            Value::Constant(constant) => constant.write(out),
            Value::Immediate(bits) => self.immediate(out, bits)?,
            Value::Label(number) => write!(out, "BB{number}")?,
            Value::Off => out.push_str("off"),
            Value::Attribute { index, channel } => {
                write!(out, "attr{index}.{}", ['x', 'y', 'z', 'w'][usize::from(channel & 3)])?;
            }
            Value::Scattered { vgprs, count } => {
                for (index, &number) in vgprs[..count.into()].iter().enumerate() {
                    let separator = if index == 0 { "[" } else { ", " };
                    write!(out, "{separator}{}", Register::vgpr(number.into()))?;
                }
                out.push(']');
            }
        }
        Ok(())
    }

    fn immediate(&self, out: &mut String, bits: u32) -> fmt::Result {
        match self.instruction.opcode {
            op::s_waitcnt => self.wait_counts(out, bits),
            op::s_delay_alu => delays(out, bits),
            op::s_sendmsg => self.message(out, bits),
            op::s_getreg_b32 | op::s_setreg_b32 | op::s_setreg_imm32_b32 => {
                hardware_register(out, bits)
            }
            op::s_nop | op::s_sleep | op::s_setprio => write!(out, "{bits}"),
            op::v_interp_mov_f32 => out.write_str(["p10", "p20", "p0"][bits.min(2) as usize]),
            _ => write!(out, "{:#x}", bits & 0xffff),
        }
    }

    fn wait_counts(&self, out: &mut String, bits: u32) -> fmt::Result {
        let (counts, max) = (WaitCounts::decode(bits, self.target), self.target.info().max_counts);
        let fields = [
            ("vmcnt", counts.vm, max.vm),
            ("expcnt", counts.exp, max.exp),
            ("lgkmcnt", counts.lgkm, max.lgkm),
        ];
        let shown = fields.into_iter().filter(|&(_, count, limit)| count < limit || counts == max);
        for (index, (name, count, _)) in shown.enumerate() {
            out.extend((index > 0).then_some(' '));
            out.push_str(name);
            out.push('(');
            push_decimal(out, count.into());
            out.push(')');
        }
        Ok(())
    }

    fn message(&self, out: &mut String, bits: u32) -> fmt::Result {
        match Message::decode(bits, self.target) {
            Some(Message::Geometry { emit, cut, stream }) => {
                let operation = GEOMETRY_OPERATIONS[usize::from(emit) << 1 | usize::from(cut)];
                write!(out, "sendmsg(MSG_GS, {operation}, {stream})")
            }
            Some(Message::GeometryDone) => out.write_str("sendmsg(MSG_GS_DONE, GS_OP_NOP)"),
            Some(Message::Allocate) => out.write_str("sendmsg(MSG_GS_ALLOC_REQ)"),
            Some(Message::DeallocateVgprs) => out.write_str("sendmsg(MSG_DEALLOC_VGPRS)"),
            None => write!(out, "{bits}"),
        }
    }

    /// The assembler wants them in this order.
    fn modifiers(&self, out: &mut String) -> fmt::Result {
        let modifiers = &self.instruction.modifiers;
        if modifiers.are_default() && self.encoding() != Encoding::Vop3p {
            return self.wait(out);
        }
        let addressing = Options::IDXEN | Options::OFFEN;
        if modifiers.dmask != 0 {
            write!(out, " dmask:{:#x}", modifiers.dmask)?;
        }
        if let Some(dimension) = modifiers.dimension {
            write!(out, " dim:SQ_RSRC_IMG_{}", Dimension::ALL[dimension as usize].1)?;
        }
        words(out, modifiers.options & addressing)?;
        self.offsets(out)?;
        self.halves(out)?;
        words(out, modifiers.options - addressing)?;
        out.write_str(match modifiers.output_scale {
            OutputScale::One => "",
            OutputScale::Two => " mul:2",
            OutputScale::Four => " mul:4",
            OutputScale::Half => " div:2",
        })?;
        match modifiers.form {
            Form::Sdwa(sdwa) => self.sdwa(out, sdwa),
            Form::Dpp(dpp) | Form::Vop3Dpp(dpp) => write_dpp(out, dpp),
            _ => self.wait(out),
        }
    }

    fn encoding(&self) -> Encoding {
        self.instruction.encoding(self.target)
    }

    fn wait(&self, out: &mut String) -> fmt::Result {
        match self.encoding() {
            Encoding::Vinterp => write!(out, " wait_exp:{}", self.instruction.modifiers.wait),
            Encoding::LdsParameter => write!(out, " wait_vdst:{}", self.instruction.modifiers.wait),
            _ => Ok(()),
        }
    }

    fn offsets(&self, out: &mut String) -> fmt::Result {
        let Modifiers { offset, offset1, .. } = self.instruction.modifiers;
        let is_pair = matches!(
            self.instruction.opcode.info().operation,
            Operation::LoadPair { .. } | Operation::StorePair { .. }
        );
        if offset != 0 {
            out.push_str(if is_pair { " offset0:" } else { " offset:" });
            push_decimal(out, offset);
        }
        if offset1 != 0 { write!(out, " offset1:{offset1}") } else { Ok(()) }
    }

    /// The bits of `op_sel` that `.l` and `.h` already give.
    fn suffixed_halves(&self) -> u8 {
        let Instruction { opcode, sources, .. } = self.instruction;
        let halves = sources.iter().zip(opcode.info().sources()).zip([1, 2, 4]);
        let suffixed = halves.filter(|((source, slot), _)| source.is_vgpr() && slot.ty.is_16_bit());
        let bits = suffixed.fold(Modifiers::HIGH_RESULT, |bits, (_, half)| bits | half);
        if self.target.info().has_true16 { bits } else { 0 }
    }

    fn halves(&self, out: &mut String) -> fmt::Result {
        let Instruction { opcode, modifiers, results, .. } = self.instruction;
        let mut list = |name: &str, bits: u8, count: usize, with_result: bool| {
            let sources = (0..count).map(|index| bits >> index & 1);
            out.write_char(' ')?;
            write_list(out, name, sources.chain(with_result.then_some(bits >> 3 & 1)))
        };
        let count = opcode.info().sources().iter().filter(|slot| slot.ty != Type::Mask).count();
        match self.encoding() {
            _ if matches!(*opcode, op::v_permlane16_b32 | op::v_permlanex16_b32) => {
                list("op_sel", modifiers.op_sel, 2, false)
            }
            Encoding::Vop3 if modifiers.op_sel & !self.suffixed_halves() != 0 => list(
                "op_sel",
                modifiers.op_sel,
                count,
                results.first().is_some_and(|r| r.is_vector()),
            ),
            Encoding::Vop3p => {
                let fields = [
                    ("op_sel", modifiers.op_sel, 0),
                    ("op_sel_hi", modifiers.op_sel_hi, Modifiers::usual(*opcode).op_sel_hi),
                    ("neg_lo", modifiers.neg_lo, 0),
                    ("neg_hi", modifiers.neg_hi, 0),
                ];
                let unusual = |&(_, bits, usual): &(_, u8, u8)| (bits ^ usual) % (1 << count) != 0;
                fields
                    .into_iter()
                    .filter(unusual)
                    .try_for_each(|(name, bits, _)| list(name, bits, count, false))
            }
            _ => Ok(()),
        }
    }

    fn sdwa(&self, out: &mut String, sdwa: Sdwa) -> fmt::Result {
        if self.encoding() != Encoding::Vopc {
            write!(out, " dst_sel:{} dst_unused:{}", sdwa.result, sdwa.unused)?;
        }
        let selects = sdwa.sources.iter().take(self.instruction.sources.len());
        selects.enumerate().try_for_each(|(index, select)| write!(out, " src{index}_sel:{select}"))
    }
}

fn words(out: &mut String, options: Options) -> fmt::Result {
    for (name, _) in options.iter_names() {
        out.write_char(' ')?;
        name.chars().try_for_each(|letter| out.write_char(letter.to_ascii_lowercase()))?;
    }
    Ok(())
}

fn write_dpp(out: &mut String, dpp: Dpp) -> fmt::Result {
    write!(out, " {}", dpp.control)?;
    if !matches!(dpp.control, DppControl::EightPermute(_)) {
        write!(out, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask)?;
        out.write_str(if dpp.bound_ctrl { " bound_ctrl:1" } else { "" })?;
    }
    out.write_str(if dpp.fetch_inactive { " fi:1" } else { "" })
}

fn delays(out: &mut String, bits: u32) -> fmt::Result {
    let field = |names: &[&'static str], shift: u32, mask: u32| {
        names.get((bits >> shift & mask) as usize).copied()
    };
    match (field(&DELAYS, 0, 15), field(&DELAY_SKIPS, 4, 7), field(&DELAYS, 7, 15)) {
        (Some(first), _, Some("NO_DEP")) => write!(out, "instid0({first})"),
        (Some(first), Some(skip), Some(second)) => {
            write!(out, "instid0({first}) | instskip({skip}) | instid1({second})")
        }
        _ => write!(out, "{bits:#x}"),
    }
}

fn hardware_register(out: &mut String, bits: u32) -> fmt::Result {
    let HardwareRegister { id, offset, size } = HardwareRegister::decode(bits);
    match HardwareRegister::NAMES.iter().find(|&&(_, known)| known == id) {
        Some((name, _)) => write!(out, "hwreg({name}")?,
        None => write!(out, "hwreg({id}")?,
    }
    if (offset, size) == (0, 32) { out.write_char(')') } else { write!(out, ", {offset}, {size})") }
}
