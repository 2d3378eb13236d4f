//! Classic registers and modifiers, which are instructions in the IR and parts of a line in text.
//!
//! An instruction is folded into the line of its only user while nothing else stands between
//! them. A register's load or store that a pass has parted from its line is printed as a `mov`.

use cranelift_entity::SecondaryMap;

use super::Printer;
use super::inst::write_name;
use crate::ir::{Function, Inst, InstKind, Name, Spelling, Src, Use, Value};
use crate::ops::{AluOp, IntrinsicOp, component_letters, idx, write_decimal};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// Has its own line.
    #[default]
    Line,
    /// A register's declaration, printed before the first block.
    Register,
    /// Printed as a source of its user: `r0`, `-x` or `abs(x)`.
    Operand,
    /// Printed after the `=` on the line of its user, which saturates or stores it.
    Operation,
}

#[derive(Default)]
pub struct Folding {
    roles: SecondaryMap<Inst, Role>,
    registers: Vec<Inst>,
}

fn is_register(func: &Function, inst: Inst) -> bool {
    matches!(func.value_name(inst), Name::Register(_))
        && func.as_intrinsic(inst) == Some(IntrinsicOp::DeclReg)
}

/// A load or store of a classic register.
#[derive(Clone, Copy)]
pub struct Access {
    inst: Inst,
    register: Inst,
    element: Option<Value>,
    pub stored: Option<Value>,
}

pub fn register_access(func: &Function, inst: Inst) -> Option<Access> {
    let value = |src: &Src| src.value;
    let (stored, register, element) = match (func.as_intrinsic(inst)?, func.srcs(inst)) {
        (IntrinsicOp::LoadReg, [register]) => (None, register, None),
        (IntrinsicOp::LoadRegIndirect, [register, at]) => (None, register, Some(at)),
        (IntrinsicOp::StoreReg, [stored, register]) => (Some(stored), register, None),
        (IntrinsicOp::StoreRegIndirect, [stored, register, at]) => {
            (Some(stored), register, Some(at))
        }
        _ => return None,
    };
    let (register, element, stored) = (register.value, element.map(value), stored.map(value));
    is_register(func, register).then_some(Access { inst, register, element, stored })
}

fn modifier(func: &Function, inst: Inst) -> Option<AluOp> {
    let is_folded = func.spelling(inst) == Spelling::Folded && func.srcs(inst).len() == 1;
    func.alu_op(inst).filter(|_| is_folded)
}

fn is_alu(func: &Function, inst: Inst) -> bool {
    matches!(func.kind(inst), InstKind::Alu(_) | InstKind::UnknownAlu(..))
}

impl Folding {
    pub fn new(func: &Function) -> Self {
        let mut folding = Self::default();
        // The last instruction of the line that each instruction is on.
        let mut line_of = SecondaryMap::<Inst, Option<Inst>>::new();
        for block in func.blocks() {
            let mut line = func.node_after(block).and_then(|node| Some(func.as_if(node)?.test));
            if let Some(test) = line {
                line_of[test] = line;
            }
            for inst in func.insts_backwards(block) {
                let near_use = func.only_use(inst).filter(|each| line_of[each.user] == line);
                let role = match near_use {
                    _ if is_register(func, inst) => Role::Register,
                    Some(each) if line.is_some() => folding.role_for(func, inst, each),
                    _ => Role::Line,
                };
                if matches!(role, Role::Line | Role::Register) {
                    line = Some(inst);
                }
                (folding.roles[inst], line_of[inst]) = (role, line);
            }
        }
        folding.registers = func.all_insts().filter(|&inst| is_register(func, inst)).collect();
        folding
    }

    fn role_for(&self, func: &Function, inst: Inst, Use { user, position }: Use) -> Role {
        let as_role = |role, applies: bool| if applies { role } else { Role::Line };
        let is_folded = func.spelling(inst) == Spelling::Folded;
        let store = register_access(func, user).filter(|access| access.stored.is_some());
        let user_is_operand = self.roles[user] == Role::Operand;
        if let Some(access) = register_access(func, inst) {
            // An element is never itself an array's element, which bounds the nesting.
            let is_nested = access.element.is_some() && user_is_operand && !is_alu(func, user);
            return as_role(Role::Operand, is_folded && !func.is_phi(user) && !is_nested);
        }
        match modifier(func, inst) {
            Some(op @ (AluOp::Fneg | AluOp::Fabs)) => {
                let is_negated_abs = op == AluOp::Fabs && func.alu_op(user) == Some(AluOp::Fneg);
                as_role(Role::Operand, is_alu(func, user) && (!user_is_operand || is_negated_abs))
            }
            own if modifier(func, user) == Some(AluOp::Fsat) => {
                let is_whole = func.is_whole(func.srcs(user)[0]);
                as_role(Role::Operation, is_alu(func, inst) && is_whole && own.is_none())
            }
            _ if store.is_some() && position == 0 => {
                let writes_all = func.write_mask(user) == func.shape(inst).mask();
                let has_destination = matches!(
                    func.kind(inst),
                    InstKind::Intrinsic(_) | InstKind::UnknownIntrinsic(_) | InstKind::Tex
                );
                as_role(Role::Operation, is_alu(func, inst) || has_destination && writes_all)
            }
            _ => Role::Line,
        }
    }

    pub fn role(&self, inst: Inst) -> Role {
        self.roles[inst]
    }

    /// Whether it has no line in its block.
    pub fn is_hidden(&self, inst: Inst) -> bool {
        self.roles[inst] != Role::Line
    }

    pub fn registers(&self) -> &[Inst] {
        &self.registers
    }
}

impl Printer<'_> {
    pub(super) fn is_register(&self, inst: Inst) -> bool {
        self.folding.role(inst) == Role::Register
    }

    pub(super) fn has_registers(&self) -> bool {
        !self.folding.registers.is_empty()
    }

    pub(super) fn write_register_declaration(&self, out: &mut String, register: Inst) {
        let func = self.func;
        out.push_str("decl_reg vec");
        write_decimal(out, func.index(register, idx::NUM_COMPONENTS));
        out.push(' ');
        write_decimal(out, func.index(register, idx::BIT_SIZE));
        out.push(' ');
        write_name(out, self.globals, func.value_name(register));
        if let length @ 1.. = func.index(register, idx::NUM_ARRAY_ELEMS) {
            out.push('[');
            write_decimal(out, length);
            out.push(']');
        }
    }

    /// `r0`, or `r0[2 + ssa_1]` for an array.
    pub(super) fn write_register(&self, out: &mut String, access: Access) {
        write_name(out, self.globals, self.func.value_name(access.register));
        if self.func.index(access.register, idx::NUM_ARRAY_ELEMS) > 0 {
            out.push('[');
            write_decimal(out, self.func.index(access.inst, idx::BASE));
            if let Some(element) = access.element {
                out.push_str(" + ");
                self.write_value(out, element, None);
            }
            out.push(']');
        }
    }

    /// The line of a store to a register.
    pub(super) fn write_register_store(&self, out: &mut String, access: Access, stored: Value) {
        let (shape, mask) = (self.func.shape(stored), self.func.write_mask(access.inst));
        self.write_register(out, access);
        if mask != shape.mask() {
            out.push('.');
            let letters = component_letters(shape.components).iter().enumerate();
            out.extend(letters.filter(|(at, _)| mask >> at & 1 != 0).map(|(_, &l)| char::from(l)));
        }
        out.push_str(" = ");
        if self.folding.role(stored) == Role::Operation {
            self.write_operation(out, stored, mask);
        } else {
            out.push_str("mov ");
            self.write_alu_source(out, stored.into(), None, mask);
        }
    }
}
