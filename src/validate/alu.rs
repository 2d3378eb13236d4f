//! ALU instructions against their signatures.

use super::{Checked, Checker, require};
use crate::diag::{Diagnostic, plural};
use crate::ir::{Inst, Value};
use crate::ops::{AluOp, AluType, component_letters};

impl Checker<'_> {
    pub(super) fn check_alu(&self, inst: Inst, op: AluOp) -> Checked {
        let (func, info) = (self.func, op.info());
        let (sources, shape) = (func.srcs(inst), func.shape(inst));
        require!(
            self,
            inst,
            sources.len() == info.inputs.len(),
            "`{op}` takes {}, not {}",
            plural(info.inputs.len(), "source"),
            sources.len()
        );
        require!(
            self,
            inst,
            info.output_size == 0 || info.output_size == shape.components,
            "`{op}` gives {}, not {}",
            plural(info.output_size.into(), "component"),
            shape.components
        );
        self.check_swizzles(inst)?;

        let mut first_unsized = None;
        for (&src, input) in sources.iter().zip(info.inputs) {
            let wanted = if input.size == 0 { shape.components } else { input.size };
            if src.swizzle.len() != wanted {
                let (name, given) = (self.name(src.value), src.swizzle.len());
                let count = plural(wanted.into(), "component");
                let message =
                    format!("`{op}` reads {count} of `{name}` here, but is given {given}");
                let letters = component_letters(func.components(src.value));
                let last = func.components(src.value).max(1) - 1;
                let pick = |at: u8| char::from(letters[usize::from(at.min(last).min(15))]);
                let swizzle: String = (0..wanted).map(pick).collect();
                let help = format!("choose them with a swizzle, such as `{name}.{swizzle}`");
                return Err(self.source_error(inst, src.value, message).help(help));
            }
            self.check_operand_bits(inst, op, src.value, input.ty, &mut first_unsized)?;
        }
        self.check_operand_bits(inst, op, inst, info.output, &mut first_unsized)
    }

    /// `operand` is a source, or `inst` itself for the result.
    #[inline(always)]
    fn check_operand_bits(
        &self,
        inst: Inst,
        op: AluOp,
        operand: Value,
        ty: AluType,
        first_unsized: &mut Option<Value>,
    ) -> Checked {
        let bits = self.func.bits(operand);
        let model = if ty.is_sized() { operand } else { *first_unsized.get_or_insert(operand) };
        let wanted = ty.bits_or(self.func.bits(model));
        if bits == wanted && (model != operand || ty.base.has_width(bits)) {
            return Ok(());
        }
        Err(self.wrong_bits(inst, op, [operand, model], ty))
    }

    #[cold]
    fn wrong_bits(
        &self,
        inst: Inst,
        op: AluOp,
        [operand, model]: [Value; 2],
        ty: AluType,
    ) -> Diagnostic {
        let (name, found) = (self.name(operand), plural(self.func.bits(operand).into(), "bit"));
        let message = if model != operand {
            let (other, wanted) = (self.name(model), self.func.bits(model));
            format!(
                "`{op}` needs one bit size, but `{name}` has {found} and `{other}` has {wanted}"
            )
        } else if ty.is_sized() {
            let verb = if operand == inst { "gives" } else { "takes" };
            format!("`{op}` {verb} a `{ty}`, but `{name}` has {found}")
        } else {
            format!("`{op}` needs `{name}` to be a {ty}, and no {ty} has {found}")
        };
        match [operand, model].into_iter().find(|&each| each != inst) {
            Some(source) => self.source_error(inst, source, message),
            None => self.error(inst, message),
        }
    }

    #[inline(always)]
    pub(super) fn check_swizzles(&self, inst: Inst) -> Checked {
        for src in self.func.srcs(inst) {
            let components = self.func.components(src.value);
            if let Some(outside) = src.swizzle.iter().find(|&each| each >= components) {
                let letter = component_letters(components.max(outside + 1))[usize::from(outside)];
                let name = self.name(src.value);
                let message = format!("`{name}` has no component `{}`", char::from(letter));
                return Err(self.source_error(inst, src.value, message));
            }
        }
        Ok(())
    }
}
