//! ALU instructions, intrinsics, phis, calls and jumps.

use cranelift_entity::EntityRef;

use super::operands::Destination;
use super::reader::{Action, PendingCall};
use super::structure::PendingPhiSrc;
use super::{Range, Reader};
use crate::ir::{Alu, FuncId, Inst, InstKind, Jump, Shape, Spelling, Swizzle};
use crate::ops::{AluFlags, AluOp, ClassicName, Dialect, IntrinsicOp};

impl<'t> Reader<'t> {
    /// Takes the instruction that the line is about.
    pub(super) fn emit(&mut self, inst: Inst) -> Action {
        self.line.inst = Some(inst);
        Ok(())
    }

    fn create(&mut self, kind: InstKind) -> Action {
        let inst = self.func.create(kind, self.line.shape, &self.line.srcs);
        self.emit(inst)
    }

    #[inline]
    pub fn finish_instruction(&mut self, range: Range) {
        self.step(|reader| {
            if !reader.body.takes_code() {
                reader.require_function(reader.text(range))?;
                reader.require_open_block(reader.text(range))?;
            }
            let inst = reader.line.inst.expect("the line made an instruction");
            reader.func.append(inst, reader.body.block);
            reader.func.set_span(inst, reader.span(range));
            reader.define(inst)
        });
        self.end_line(range);
    }

    /// Gets ready for the next line.
    #[inline]
    pub(super) fn end_line(&mut self, range: Range) {
        let span = self.span(range);
        while let Some(inst) = self.body.folded.pop() {
            self.func.set_span(inst, span);
        }
        if self.is_line_broken {
            self.add_stand_in();
        }
        self.line.clear();
        self.is_line_broken = false;
    }

    /// Defines the result of a broken line, whose uses are not at fault.
    #[cold]
    fn add_stand_in(&mut self) {
        if let Destination::Value(name) = self.line.destination
            && self.values.get(name).is_none()
        {
            let stand_in = self.func.create(InstKind::Undef, self.line.shape, &[]);
            let _ = self.name_value(name, stand_in);
        }
    }

    pub fn exact_flag(&mut self) {
        self.line.flags |= AluFlags::FLOAT_CONTROLS;
    }

    pub fn alu_flag(&mut self, suffix: Range) {
        self.step(|reader| {
            match reader.text(suffix) {
                ".nsw" => reader.line.flags |= AluFlags::NO_SIGNED_WRAP,
                ".nuw" => reader.line.flags |= AluFlags::NO_UNSIGNED_WRAP,
                ".sat" => reader.line.saturate = true,
                other => {
                    let error = reader.error(other, format!("`{other}` is not a flag"));
                    return Err(error.note("the flags are `!`, `.nsw`, `.nuw` and `.sat`").into());
                }
            }
            Ok(())
        });
    }

    #[inline]
    pub fn alu(&mut self, opcode: Range, controls: Option<Range>) {
        self.step(|reader| {
            let name = reader.text(opcode);
            let controls =
                controls.and_then(|text| AluFlags::parse_float_controls(reader.text(text)));
            let flags = reader.line.flags | controls.unwrap_or_default();
            let op = AluOp::from_name(name);
            reader.complete_swizzles(op);
            let kind = match op {
                Some(op) => InstKind::Alu(Alu { op, flags }),
                None => InstKind::UnknownAlu(reader.unknown_opcode(name)?, flags),
            };
            reader.create(kind)
        });
    }

    #[cold]
    fn unknown_opcode(&mut self, name: &'t str) -> Action<crate::names::Symbol> {
        if IntrinsicOp::from_name(name).is_some() {
            let error = self.error(name, format!("`{name}` is an intrinsic"));
            return Err(error.help(format!("write `@{name} (…)`")).into());
        }
        self.warn_unknown("opcode", name, AluOp::ALL.iter().map(|op| op.name()));
        Ok(self.globals.names.intern(name))
    }

    /// Lists the components of each operand that has no swizzle. Under a register's write mask,
    /// the text gives only those that are written.
    fn complete_swizzles(&mut self, op: Option<AluOp>) {
        let (mask, width) = (self.line.partial_mask(), self.line.shape.components);
        for (position, src) in self.line.srcs.iter_mut().enumerate() {
            let is_per_component = || {
                op.and_then(|op| op.info().inputs.get(position))
                    .is_some_and(|input| input.size == 0)
            };
            if src.swizzle.is_empty() {
                src.swizzle = Swizzle::identity(self.func.components(src.value));
            }
            if let Some(mask) = mask
                && is_per_component()
                && u32::from(src.swizzle.len()) == mask.count_ones()
            {
                let written_before = |at: u8| (mask & ((1 << at) - 1)).count_ones() as u8;
                let given = |at: u8| if mask >> at & 1 == 1 { written_before(at) } else { 0 };
                src.swizzle = (0..width).map(|at| src.swizzle.get(given(at))).collect();
            }
        }
    }

    pub fn undefined(&mut self) {
        self.step(|reader| reader.create(InstKind::Undef));
    }

    pub fn phi_source(&mut self, label: Range, value: Range) {
        let phi = Inst::new(self.func.inst_capacity());
        self.body.phi_srcs.push(PendingPhiSrc {
            phi,
            label: self.text(label),
            value: self.text(value),
        });
    }

    /// Its sources wait for the end of the function.
    pub fn phi(&mut self) {
        self.step(|reader| reader.create(InstKind::Phi));
    }

    pub fn jump(&mut self, word: Range) {
        let jump = Jump::from_name(self.text(word)).expect("the token is a jump");
        self.step(|reader| reader.create(InstKind::Jump(jump)));
    }

    pub fn call(&mut self, callee: Range) {
        self.step(|reader| {
            let callee = reader.text(callee);
            let caller = reader.require_function(callee)?;
            let inst =
                reader.func.create(InstKind::Call(FuncId::new(0)), Shape::NONE, &reader.line.srcs);
            reader.calls.push(PendingCall { caller, inst, callee });
            reader.emit(inst)
        });
    }

    #[inline]
    pub fn intrinsic(&mut self, token: Range, indices: Option<Range>) {
        self.step(|reader| {
            let token = reader.text(token);
            let (name, dialect) = match token.strip_prefix('@') {
                Some(name) => (name, Dialect::Modern),
                None => (token["intrinsic".len()..].trim_ascii_start(), Dialect::Classic),
            };
            reader.see_dialect(dialect);
            let (known, is_classic_name) = match IntrinsicOp::from_name(name) {
                Some(op) => (Some(ClassicName { op, atomic_op: None }), false),
                None => (ClassicName::parse(name), true),
            };
            let kind = match known {
                Some(known) => InstKind::Intrinsic(known.op),
                None => {
                    reader.warn_unknown(
                        "intrinsic",
                        name,
                        IntrinsicOp::ALL.iter().map(|op| op.name()),
                    );
                    InstKind::UnknownIntrinsic(reader.globals.names.intern(name))
                }
            };
            let stored = known.and_then(|known| reader.line.srcs.get(known.op.info().value_src?));
            let data = stored.map_or(reader.line.shape, |src| reader.func.shape(src.value));
            let text = indices.map_or("", |group| reader.inside(group));
            let indices = reader.indices(known, text, data)?;
            let indices = reader.index_cache.get(indices);
            let inst =
                reader.func.create_intrinsic(kind, reader.line.shape, &reader.line.srcs, indices);
            let is_classic = reader.globals.dialect == Dialect::Classic;
            if known.is_some_and(|known| is_classic_name != is_classic && has_two_names(known.op)) {
                reader.func.set_spelling(inst, Spelling::OtherDialect);
            }
            reader.emit(inst)
        });
    }
}

fn has_two_names(op: IntrinsicOp) -> bool {
    op == IntrinsicOp::Barrier || op.info().has_index(crate::ops::IndexKind::AtomicOp)
}
