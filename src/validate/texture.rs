//! Texture instructions.

use super::{Checked, Checker, require};
use crate::ir::Inst;
use crate::ops::{TexOp, TexSrc};

impl Checker<'_> {
    pub(super) fn check_texture(&self, inst: Inst) -> Checked {
        let func = self.func;
        let Some(tex) = func.as_tex(inst) else { return Ok(()) };
        let mut seen = 0_u64;
        const { assert!(TexSrc::ALL.len() <= u64::BITS as usize) };
        for (role, value) in func.tex_srcs(inst) {
            require!(self, inst, seen >> role as u8 & 1 == 0, "`({role})` is given twice");
            seen |= 1 << role as u8;
            match role {
                TexSrc::TextureDeref | TexSrc::SamplerDeref => {
                    _ = self.expect_deref(inst, value)?
                }
                TexSrc::Projector | TexSrc::Comparator | TexSrc::Bias | TexSrc::Lod => {
                    self.check_width(inst, value, role.name(), 1)?;
                }
                TexSrc::MinLod
                | TexSrc::MsIndex
                | TexSrc::TextureOffset
                | TexSrc::SamplerOffset => {
                    self.check_width(inst, value, role.name(), 1)?;
                }
                _ => {}
            }
        }
        if tex.op == TexOp::Txd
            && let Some(ddx) = func.tex_src(inst, TexSrc::Ddx)
        {
            let Some(ddy) = func.tex_src(inst, TexSrc::Ddy) else {
                return Err(self.error(inst, "`(ddx)` needs a `(ddy)` with it".into()));
            };
            self.check_width(inst, ddy, "ddy", func.components(ddx))?;
        }
        if let Some(ty) = tex.dest_type {
            let bits = func.bits(inst);
            require!(
                self,
                inst,
                ty.bits_or(bits) == bits,
                "a `{ty}` result cannot have {bits} bits"
            );
        }
        let component = tex.gather_component.unwrap_or(0);
        require!(self, inst, component < 4, "a texel has no component {component} to gather");
        Ok(())
    }
}
