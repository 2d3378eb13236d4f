//! The text of the machine IR.

use std::fmt::{self, Display, Formatter, Write};

use super::{Block, BlockId, Exit, File, Inst, Op, Operand, Program, Reg};
use crate::amd::isa::{Form, Instruction, Target, op};
use crate::diag::Span;

impl Program {
    /// The text of the program. With the `source` of its NIR, each line of that is above its code.
    pub fn display<'a>(&'a self, source: Option<&'a str>) -> impl Display {
        fmt::from_fn(move |out| {
            write!(out, "{}", self.header)?;
            let mut annotator = Annotator::new(source);
            let mut blocks = self.blocks.iter().enumerate();
            blocks.try_for_each(|(id, block)| self.write_block(out, id, block, &mut annotator))
        })
    }

    fn write_block(
        &self,
        out: &mut Formatter,
        id: BlockId,
        block: &Block,
        annotator: &mut Annotator,
    ) -> fmt::Result {
        writeln!(out, "BB{id}:")?;
        for phi in &block.phis {
            write!(out, "\t{} = p_phi", self.reg(phi.result))?;
            for (position, &(from, source)) in phi.sources.iter().enumerate() {
                write!(out, "{}BB{from}: {}", separator(position), self.reg(source))?;
            }
            out.write_char('\n')?;
        }
        for inst in &block.insts {
            annotator.annotate(out, inst.span)?;
            writeln!(out, "\t{}", self.inst(inst))?;
        }
        match block.exit {
            Exit::End => out.write_str("\ts_endpgm")?,
            Exit::Jump(target) => write!(out, "\tp_jump BB{target}")?,
            Exit::Branch { opcode, taken, otherwise } => {
                write!(out, "\t{opcode:?} BB{taken}, else BB{otherwise}")?;
            }
        }
        if block.lane_successors.iter().any(|&next| !block.exit.leads_to(next)) {
            out.write_str(" ; lanes go to")?;
            block.lane_successors.iter().try_for_each(|next| write!(out, " BB{next}"))?;
        }
        out.write_char('\n')
    }

    /// One instruction, without indentation.
    pub fn inst<'a>(&'a self, inst: &'a Inst) -> impl Display {
        fmt::from_fn(move |out| {
            for (position, &result) in inst.results.iter().enumerate() {
                write!(out, "{}{}", if position == 0 { "" } else { ", " }, self.reg(result))?;
            }
            out.write_str(if inst.results.is_empty() { "" } else { " = " })?;
            let target = self.machine().target;
            if let Some(wait) =
                inst.is(op::s_waitcnt).then(|| inst.to_isa(self.machine())).flatten()
            {
                return wait.display(target).fmt(out);
            }
            match inst.op {
                Op::Machine(opcode) => {
                    out.write_str(opcode.info().name(target).unwrap_or(opcode.info().id))?;
                }
                Op::Start => out.write_str("p_start")?,
                Op::Copy => out.write_str("p_copy")?,
                Op::Barrier(barrier) => barrier.fmt(out)?,
            }
            for (position, &source) in inst.sources.iter().enumerate() {
                let [neg, abs, sext] = [inst.neg, inst.abs, inst.sext]
                    .map(|bits| bits.unbounded_shr(position as u32) & 1 != 0);
                let (open, close) = [("", ""), ("|", "|"), ("sext(", ")")]
                    [usize::from(abs) + 2 * usize::from(sext)];
                write!(out, "{}{}{open}", separator(position), if neg { "-" } else { "" })?;
                self.write_operand(out, source)?;
                out.write_str(close)?;
            }
            write_modifiers(out, inst, target)
        })
    }

    fn write_operand(&self, out: &mut Formatter, operand: Operand) -> fmt::Result {
        match operand {
            Operand::Reg(reg) => self.reg(reg).fmt(out),
            Operand::Const(bits @ 0..=64) => bits.fmt(out),
            Operand::Const(u64::MAX | 0xffff_ffff) => out.write_str("-1"),
            Operand::Const(bits) => write!(out, "{bits:#x}"),
            Operand::Immediate(bits) => write!(out, "{bits:#x}"),
            Operand::Undef => out.write_str("undef"),
            Operand::Off => out.write_str("off"),
            Operand::Attribute { index, channel } => {
                write!(out, "attr{index}.{}", ['x', 'y', 'z', 'w'][usize::from(channel & 3)])
            }
        }
    }

    /// `%v7`, or `%s4[2:3]` for part or all of a wider temporary.
    pub fn reg(&self, reg: Reg) -> impl Display {
        fmt::from_fn(move |out| {
            let letter = match reg.file {
                File::Scalar => 's',
                File::Vector => 'v',
                File::Wave => 'w',
                File::ScalarSlot => 'l',
                File::VectorSlot => 'm',
                File::Physical => return reg.physical().map_or(Ok(()), |it| it.fmt(out)),
            };
            let (temp, offset) = (self.temps.owner(reg.first as usize), self.temps.offset(reg));
            write!(out, "%{letter}{}", temp.first)?;
            match reg.count {
                _ if temp.count == 1 => Ok(()),
                1 => write!(out, "[{offset}]"),
                count => write!(out, "[{offset}:{}]", offset + count - 1),
            }
        })
    }
}

fn separator(position: usize) -> &'static str {
    if position == 0 { " " } else { ", " }
}

/// The assembly printer writes these after the mnemonic of an instruction without operands.
fn write_modifiers(out: &mut Formatter, inst: &Inst, target: Target) -> fmt::Result {
    let Some(opcode) = inst.opcode() else { return Ok(()) };
    let bare = Instruction { modifiers: inst.modifiers, ..Instruction::new(opcode, [], []) };
    let text = bare.display(target).to_string();
    out.write_str(text.find(' ').map_or("", |end| &text[end..]))?;
    if let Form::Sdwa(sdwa) = inst.modifiers.form {
        let mut selects = sdwa.sources.iter().take(inst.sources.len()).enumerate();
        selects.try_for_each(|(position, select)| write!(out, " src{position}_sel:{select}"))?;
    }
    Ok(())
}

/// Writes a line of NIR as a comment each time that the code moves on to another.
pub(in crate::amd) struct Annotator<'a> {
    source: Option<&'a str>,
    last: Span,
}

impl<'a> Annotator<'a> {
    pub fn new(source: Option<&'a str>) -> Self {
        Self { source, last: Span::NONE }
    }

    pub fn annotate(&mut self, out: &mut impl Write, span: Span) -> fmt::Result {
        let Some(source) = self.source.filter(|_| span != Span::NONE && span != self.last) else {
            return Ok(());
        };
        self.last = span;
        let line = source.get(span.range()).and_then(|text| text.lines().next());
        out.write_str("\t;")?;
        line.unwrap_or("").split_whitespace().try_for_each(|word| write!(out, " {word}"))?;
        out.write_char('\n')
    }
}
