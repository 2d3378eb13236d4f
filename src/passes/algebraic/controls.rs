//! What an instruction needs of float arithmetic, by its own flags and by the shader's header.

use super::rule::Aspects;
use crate::ir::{Function, Header, Inst};
use crate::num::{FloatModes, Rounding};
use crate::ops::BaseType;

pub(super) struct Controls {
    pub modes: FloatModes,
    /// What the header asks of 16-, 32- and 64-bit floats.
    by_width: [Aspects; 3],
}

impl Controls {
    pub fn new(header: &Header) -> Self {
        if header.line("float_controls_execution_mode").is_none() {
            return Self { modes: FloatModes::default(), by_width: Default::default() };
        }
        let modes = header.float_modes();
        let by_width = [16, 32, 64].map(|bits| {
            let mut needed = Aspects::needed_by(header.float_controls(bits));
            needed.set(Aspects::FLUSH, modes.at(bits).flush_denormals);
            if modes.at(bits).rounding != Rounding::NearestEven {
                needed |= Aspects::ROUNDING;
            }
            needed
        });
        Self { modes, by_width }
    }

    pub fn needs(&self, func: &Function, inst: Inst) -> Aspects {
        let Some(alu) = func.as_alu(inst) else { return Aspects::empty() };
        let info = alu.op.info();
        let inputs = info.inputs.iter().zip(func.srcs(inst));
        let typed = inputs.map(|(input, src)| (input.ty, src.value)).chain([(info.output, inst)]);
        let floats = typed.filter(|(ty, _)| ty.base == BaseType::Float);
        let by_header = floats.map(|(_, value)| self.by_width[usize::from(func.bits(value) / 32)]);
        Aspects::needed_by(alu.flags) | by_header.collect()
    }
}
