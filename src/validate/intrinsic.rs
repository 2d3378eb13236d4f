//! Intrinsics against their signatures.

use super::{Checked, Checker, require};
use crate::diag::plural;
use crate::ir::{Inst, Shape, Value};
use crate::ops::{Effect, IntrinsicOp, Width, idx};

impl Checker<'_> {
    pub(super) fn check_intrinsic(&self, inst: Inst, op: IntrinsicOp) -> Checked {
        self.check_signature(inst, op)?;
        self.check_indices(inst, op)?;
        self.check_deref_access(inst, op)?;
        match op {
            IntrinsicOp::LoadParam => self.check_parameter(inst),
            IntrinsicOp::DeclReg => self.check_register(inst),
            IntrinsicOp::LoadReg | IntrinsicOp::LoadRegIndirect => {
                self.check_register_access(inst, self.func.src(inst, 0), inst)
            }
            IntrinsicOp::StoreReg | IntrinsicOp::StoreRegIndirect => {
                self.check_register_access(inst, self.func.src(inst, 1), self.func.src(inst, 0))
            }
            _ if matches!(op.info().effect, Effect::Atomic(_)) => self.check_atomic(inst, op),
            _ => Ok(()),
        }
    }

    fn check_signature(&self, inst: Inst, op: IntrinsicOp) -> Checked {
        let (func, info, name) = (self.func, op.info(), op.name());
        let (sources, shape) = (func.srcs(inst), func.shape(inst));
        let left_out = info.srcs.get(sources.len()..);
        if !left_out.is_some_and(|rest| rest.iter().all(|src| src.is_optional)) {
            let wanted = plural(info.srcs.len(), "source");
            let error = self.error(inst, format!("`{name}` takes {wanted}, not {}", sources.len()));
            let roles: Vec<_> = info.srcs.iter().map(|src| src.name).collect();
            return Err(error.note(format!("its form is `{name} ({})`", roles.join(", "))));
        }

        let mut vector = None;
        if let Some(dest) = info.dest {
            let has_result = func.has_result(inst);
            require!(
                self,
                inst,
                has_result,
                "`{name}` has a result, which needs a size and a name"
            );
            let wanted = Shape {
                bits: dest.bits.unwrap_or(shape.bits),
                components: if let Width::Fixed(count) = dest.width {
                    count
                } else {
                    shape.components
                },
            };
            require!(self, inst, shape == wanted, "`{name}` gives a `{wanted}`, not a `{shape}`");
            vector = (dest.width == Width::Vector).then_some(shape.components);
        } else {
            require!(self, inst, !func.has_result(inst), "`{name}` has no result");
        }

        for (src, role) in sources.iter().zip(info.srcs) {
            if role.is_deref {
                self.expect_deref(inst, src.value)?;
            }
            let wanted = match role.width {
                Width::Fixed(count) => count,
                Width::Vector => *vector.get_or_insert(func.components(src.value)),
                Width::Any => continue,
            };
            self.check_width(inst, src.value, role.name, wanted)?;
        }
        Ok(())
    }

    fn check_atomic(&self, inst: Inst, op: IntrinsicOp) -> Checked {
        let (func, info) = (self.func, op.info());
        let compare = info.src_named("compare");
        if let Some(atomic) = func.find_index(inst, idx::ATOMIC_OP) {
            let fits = atomic.is_swap() == compare.is_some();
            require!(self, inst, fits, "`{}` cannot do `{atomic}`", op.name());
        }
        let operands = [compare, info.value_src].into_iter().flatten();
        for operand in operands.map(|position| func.src(inst, position)) {
            if func.has_result(inst) && func.bits(operand) != func.bits(inst) {
                let (bits, name) = (func.bits(inst), self.name(operand));
                let message = format!("an atomic on {bits} bits cannot take `{name}`");
                return Err(self.source_error(inst, operand, message));
            }
        }
        Ok(())
    }

    fn check_parameter(&self, inst: Inst) -> Checked {
        let (params, position) = (&self.func.params, self.func.index(inst, idx::PARAM_IDX));
        let Some(param) = params.get(position as usize) else {
            let count = plural(params.len(), "parameter");
            let error = self.error(inst, format!("there is no parameter {position}"));
            return Err(error.label(self.func.span, format!("this function has {count}")));
        };
        let (wanted, found) = (param.shape, self.func.shape(inst));
        let fits = wanted == Shape::NONE || wanted == found;
        require!(self, inst, fits, "parameter {position} is a `{wanted}`, not a `{found}`");
        Ok(())
    }

    fn register_shape(&self, register: Inst) -> Shape {
        let read = |key| u8::try_from(self.func.index::<u32>(register, key)).unwrap_or(0);
        Shape::new(read(idx::BIT_SIZE), read(idx::NUM_COMPONENTS))
    }

    fn check_register(&self, register: Inst) -> Checked {
        let shape = self.register_shape(register);
        require!(self, register, shape.is_valid(), "`{shape}` is not a size of register");
        for user in self.func.users(register) {
            let effect = self.func.as_intrinsic(user).map(|op| op.info().effect);
            let is_access = effect == Some(Effect::Register);
            require!(self, user, is_access, "a register can only be loaded and stored");
        }
        Ok(())
    }

    fn check_register_access(&self, inst: Inst, register: Value, moved: Value) -> Checked {
        let (func, name) = (self.func, || self.name(register));
        let is_register = func.as_intrinsic(register) == Some(IntrinsicOp::DeclReg);
        require!(self, inst, is_register, "`{}` is not a `decl_reg`", name());
        let (wanted, found) = (self.register_shape(register), func.shape(moved));
        require!(self, inst, wanted == found, "`{}` holds a `{wanted}`, not a `{found}`", name());
        let (element, length) =
            (func.index(inst, idx::BASE), func.index(register, idx::NUM_ARRAY_ELEMS));
        let is_inside = element.cast_unsigned() < length.max(1);
        require!(self, inst, is_inside, "`{}` has no element {element}", name());
        Ok(())
    }
}
