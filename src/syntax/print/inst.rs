//! One instruction's line.

use std::fmt::Write;

use smallvec::SmallVec;

use super::folding::{Role, register_access};
use super::{Printer, digits, pad, write_list};
use crate::ir::{
    FuncId, Globals, Inst, InstKind, Name, Shape, Spelling, Src, Tex, TexFlags, Value,
};
use crate::ops::{AluFlags, AluOp, BaseType, Dialect, component_letters, write_decimal};

const ALL_COMPONENTS: u16 = u16::MAX;

pub fn write_name(out: &mut String, globals: &Globals, name: Name) {
    match name {
        Name::Number(number) => {
            if globals.dialect == Dialect::Classic {
                out.push_str("ssa_")
            } else {
                out.push('%')
            }
            write_decimal(out, number);
        }
        Name::Word(word) => {
            out.push('%');
            out.push_str(&globals.names[word]);
        }
        Name::Register(number) => {
            out.push('r');
            write_decimal(out, number);
        }
    }
}

pub fn write_shape(out: &mut String, shape: Shape) {
    write_decimal(out, shape.bits);
    if shape.components != 1 {
        out.push('x');
        write_decimal(out, shape.components);
    }
}

impl Printer<'_> {
    /// `name_width` lines the result's name up with others.
    pub(super) fn write_inst(&self, out: &mut String, inst: Inst, name_width: Option<usize>) {
        if self.has_registers() {
            if self.is_register(inst) {
                return self.write_register_declaration(out, inst);
            }
            if let Some(access) = register_access(self.func, inst)
                && let Some(stored) = access.stored
            {
                return self.write_register_store(out, access, stored);
            }
        }
        if self.func.has_result(inst) {
            self.write_result(out, inst, name_width);
        }
        self.write_operation(out, inst, ALL_COMPONENTS);
    }

    fn write_result(&self, out: &mut String, inst: Inst, name_width: Option<usize>) {
        let (shape, name) = (self.func.shape(inst), self.func.value_name(inst));
        let is_divergent = self.func.is_marked_divergent(inst);
        if self.is_classic {
            out.push_str("vec");
            write_decimal(out, shape.components);
            out.push_str(if shape.bits < 10 && name_width.is_some() { "  " } else { " " });
            write_decimal(out, shape.bits);
            out.push(' ');
            self.write_divergence(out, is_divergent);
        } else {
            self.write_divergence(out, is_divergent);
            let start = out.len();
            write_shape(out, shape);
            let length = match name {
                Name::Number(number) | Name::Register(number) => digits(number),
                Name::Word(word) => self.globals.names[word].len(),
            };
            let taken = out.len() - start + length;
            let room = name_width.map_or(0, |width| "32x16".len() + width);
            pad(out, 1 + room.saturating_sub(taken));
        }
        write_name(out, self.globals, name);
        out.push_str(" = ");
    }

    /// What follows the `=`. `mask` tells which components of the result are kept.
    pub(super) fn write_operation(&self, out: &mut String, inst: Inst, mask: u16) {
        let func = self.func;
        match func.kind(inst) {
            InstKind::Alu(_) | InstKind::UnknownAlu(..) => match func.srcs(inst) {
                [only] if self.folding.role(only.value) == Role::Operation => {
                    self.write_alu(out, only.value, mask, true);
                }
                _ => self.write_alu(out, inst, mask, false),
            },
            InstKind::Const => {
                self.write_definition(out, inst, func.constant(inst).unwrap_or_default());
            }
            InstKind::Undef => out.push_str("undefined"),
            InstKind::Phi => self.write_phi(out, inst),
            InstKind::Deref(deref) => self.write_deref(out, inst, deref),
            InstKind::Intrinsic(_) | InstKind::UnknownIntrinsic(_) => {
                match self.has_registers().then(|| register_access(func, inst)).flatten() {
                    Some(load) => {
                        out.push_str("mov ");
                        self.write_register(out, load);
                    }
                    None => self.write_intrinsic(out, inst),
                }
            }
            InstKind::Tex => {
                func.as_tex(inst).into_iter().for_each(|t| self.write_tex(out, inst, t))
            }
            InstKind::Call(callee) => self.write_call(out, inst, callee),
            InstKind::Jump(jump) => out.push_str(jump.name()),
            InstKind::Condition(node) => self.write_node_head(out, node),
        }
    }

    /// A source, without a swizzle.
    pub(super) fn write_value(&self, out: &mut String, value: Value, read_as: Option<BaseType>) {
        if self.folding.role(value) == Role::Operand
            && let Some(load) = register_access(self.func, value)
        {
            return self.write_register(out, load);
        }
        write_name(out, self.globals, self.func.value_name(value));
        if !self.is_classic
            && let Some(values) = self.func.constant(value)
        {
            self.write_inline(out, value, values, read_as);
        }
    }

    /// `mask` tells which positions of the swizzle are read.
    pub(super) fn write_alu_source(
        &self,
        out: &mut String,
        mut src: Src,
        read_as: Option<BaseType>,
        mask: u16,
    ) {
        let func = self.func;
        let mut close = "";
        while self.folding.role(src.value) == Role::Operand
            && let Some(op) = func.alu_op(src.value)
        {
            out.push_str(if op == AluOp::Fneg { "-" } else { "abs(" });
            close = if op == AluOp::Fneg { close } else { ")" };
            src = func.srcs(src.value)[0].swizzled(src.swizzle);
        }
        self.write_value(out, src.value, read_as);
        let shape = func.shape(src.value);
        if !func.is_whole(src) || shape.mask() & !mask != 0 {
            out.push('.');
            let highest = (u16::BITS - src.swizzle.mask().leading_zeros()) as u8;
            let letters = component_letters(shape.components.max(highest));
            for position in (0..func.width(src).min(16)).filter(|at| mask >> at & 1 != 0) {
                out.push(char::from(letters[usize::from(src.swizzle.get(position))] & 0x7f));
            }
        }
        out.push_str(close);
    }

    fn write_alu(&self, out: &mut String, inst: Inst, mask: u16, saturates: bool) {
        let (name, inputs, flags) = match self.func.kind(inst) {
            InstKind::Alu(alu) => (alu.op.name(), alu.op.info().inputs, alu.flags),
            InstKind::UnknownAlu(name, flags) => (&self.globals.names[name], &[][..], flags),
            _ => return,
        };
        out.push_str(name);
        let has_bang = flags.contains(AluFlags::BANG)
            || self.is_classic && flags.contains(AluFlags::EXACT | AluFlags::PRESERVE_ALL);
        for (applies, suffix) in [
            (has_bang, "!"),
            (saturates, ".sat"),
            (flags.contains(AluFlags::NO_SIGNED_WRAP), ".nsw"),
            (flags.contains(AluFlags::NO_UNSIGNED_WRAP), ".nuw"),
        ] {
            if applies {
                out.push_str(suffix);
            }
        }
        out.push(' ');
        write_list(out, self.func.srcs(inst).iter().enumerate(), |out, (position, &src)| {
            let input = inputs.get(position);
            let mask =
                if input.is_some_and(|input| input.size > 0) { ALL_COMPONENTS } else { mask };
            self.write_alu_source(out, src, input.map(|input| input.ty.base), mask);
        });
        if !has_bang && !flags.float_controls().is_empty() {
            out.push_str(" // ");
            flags.write_float_controls(out);
        }
    }

    fn write_phi(&self, out: &mut String, phi: Inst) {
        out.push_str("phi ");
        let mut sources: SmallVec<[_; 4]> = self.func.phi_srcs(phi).collect();
        if self.func.spelling(phi) != Spelling::Unsorted {
            sources.sort_by_key(|&(block, _)| self.cfg.number(block));
        }
        write_list(out, sources, |out, (block, value)| {
            self.write_label(out, block);
            out.push_str(": ");
            self.write_value(out, value, None);
        });
    }

    fn write_call(&self, out: &mut String, call: Inst, callee: FuncId) {
        let (callee, names) = (self.shader.functions.get(callee), &self.globals.names);
        out.extend(["call ", callee.map_or("?", |callee| &names[callee.name]), " "]);
        write_list(out, self.func.srcs(call).iter().enumerate(), |out, (position, src)| {
            let name = callee.and_then(|callee| Some(&names[callee.params.get(position)?.name?]));
            if let Some(name) = name.filter(|&name| name != "return" && !self.is_classic) {
                out.extend([name, " "]);
            }
            self.write_value(out, src.value, None);
        });
    }

    fn write_tex(&self, out: &mut String, inst: Inst, tex: &Tex) {
        if let Some(ty) = tex.dest_type {
            out.extend(["(", ty.base.name()]);
            if ty.is_sized() {
                write_decimal(out, ty.bits);
            }
            out.push(')');
        }
        out.push_str(tex.unknown_name.map_or(tex.op.name(), |name| &self.globals.names[name]));
        out.push(' ');
        write_list(out, self.func.tex_srcs(inst), |out, (role, value)| {
            self.write_value(out, value, Some(role.base_type(tex.op)));
            out.extend([" (", role.name(), ")"]);
        });
        let write_number = |out: &mut String, number: Option<u32>, role: &str| {
            if let Some(number) = number {
                out.push_str(", ");
                write_decimal(out, number);
                out.push_str(role);
            }
        };
        let write_flags = |out: &mut String, flags: TexFlags| {
            out.extend(flags.words().flat_map(|word| [", ", word]));
        };
        write_flags(out, tex.flags & TexFlags::IMPLICIT_LOD);
        write_number(out, tex.gather_component.map(u32::from), " (gather_component)");
        if let Some(offsets) = tex.gather_offsets {
            out.push_str(", { ");
            write_list(out, offsets, |out, [x, y]| _ = write!(out, "({x}, {y})"));
            out.push_str(" } (offsets)");
        }
        write_number(out, tex.texture_index, " (texture)");
        write_number(out, tex.sampler_index, " (sampler)");
        write_flags(out, tex.flags - TexFlags::IMPLICIT_LOD);
        if tex.backend_flags != 0 {
            let _ = write!(out, ", backend_flags=0x{:X}", tex.backend_flags);
        }
        if let Some(dim) = tex.dim {
            out.extend([", ", dim.name()]);
        }
    }
}
