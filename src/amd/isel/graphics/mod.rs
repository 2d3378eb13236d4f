//! Selects what the graphics lowerings leave: system values, attributes, rings, exports and
//! messages; and textures and images in every stage.

mod attributes;
mod exports;
mod images;
mod registers;
mod system;
mod textures;

use super::{Selected, Selector, Stage};
use crate::amd::isa::{
    Argument, ExportTarget, HardwareStage, Header, Machine, Register, Registers, Target,
};
use crate::amd::lower::graphics::ExportFlags;
use crate::amd::mir::{self, Operand, Storage};
use crate::amd::stage;
use crate::ir::{Inst, Value};
use crate::ops::{self, Barrier, IntrinsicOp};

/// A hardware stage other than CS, with the API stages that run in it.
pub struct Graphics {
    pub hardware: HardwareStage,
    pub shaders: Vec<ops::Stage>,
}

impl Graphics {
    fn runs(&self, stage: ops::Stage) -> bool {
        self.shaders.contains(&stage)
    }
}

impl Stage for Graphics {
    fn place_arguments(
        &self,
        used: &[Argument],
        machine: Machine,
    ) -> Result<Vec<(Registers, Argument)>, String> {
        self.place(used, machine)
    }

    fn barrier_storage(&self, selector: &Selector, _barrier: Barrier) -> Selected<Storage> {
        let mut storage = Storage::empty();
        storage.set(Storage::SHARED, stage::uses_lds(self.hardware, selector.machine));
        storage.set(Storage::OUTPUT, stage::has_outputs_in_memory(selector.globals.stage));
        Ok(storage)
    }

    fn needs_whole_quads(&self, selector: &Selector) -> bool {
        use IntrinsicOp::*;
        let func = selector.func;
        let loads_by_quad = selector.machine.target >= Target::Gfx1100;
        let needs_quad = |inst| match func.as_intrinsic(inst) {
            Some(LoadInput | LoadInterpolatedInput | LoadFsInputInterpDeltas) => loads_by_quad,
            Some(QuadBroadcast | QuadSwapHorizontal | QuadSwapVertical | QuadSwapDiagonal) => true,
            Some(QuadVoteAny | QuadVoteAll | QuadSwizzleAmd) => true,
            Some(_) => attributes::derivative(func, inst).is_some(),
            None => func.is_convergent(inst),
        };
        self.hardware == HardwareStage::Fs && func.all_insts().any(needs_quad)
    }

    /// A merged stage's first instruction sees to that.
    fn starts_with_every_lane(&self, header: &Header) -> bool {
        self.hardware.is_merged(header.machine)
    }

    fn all_lanes_killed(&self, selector: &mut Selector) {
        let target = ExportTarget::nothing(selector.machine.target);
        selector.emit_export(target, [Operand::Off; 4], ExportFlags::all());
    }

    fn select(&self, selector: &mut Selector, inst: Inst) -> Selected<bool> {
        let is_fragment = self.hardware == HardwareStage::Fs;
        if let Some(lanes) = attributes::derivative(selector.func, inst).filter(|_| is_fragment) {
            return selector.derivative(inst, lanes).map(|()| true);
        }
        let Some(op) = selector.func.as_intrinsic(inst) else { return Ok(false) };
        match op {
            IntrinsicOp::LoadInput if self.runs(ops::Stage::Vertex) => selector.vertex_input(inst),
            IntrinsicOp::LoadInput
            | IntrinsicOp::LoadInterpolatedInput
            | IntrinsicOp::LoadFsInputInterpDeltas
                if is_fragment =>
            {
                selector.fragment_input(inst, op)?;
            }
            IntrinsicOp::LoadBufferAmd | IntrinsicOp::StoreBufferAmd => selector.ring_access(inst),
            IntrinsicOp::ExportAmd => selector.export(inst)?,
            IntrinsicOp::SendmsgAmd => selector.message(inst),
            _ => return Ok(self.system_value(selector, inst, op)),
        }
        Ok(true)
    }
}

impl Selector<'_> {
    /// A bit for each component of `value` that something reads.
    fn components_read(&self, value: Value) -> u16 {
        let read = |each: crate::ir::Use| match self.func.srcs(each.user)[each.position].swizzle {
            swizzle if swizzle.is_empty() => self.func.shape(value).mask(),
            swizzle => swizzle.mask(),
        };
        self.func.uses(value).map(read).fold(0, |all, mask| all | mask)
    }

    fn set_m0(&mut self, word: Operand) {
        let word = self.uniform(word);
        self.emit(mir::Inst::copy(Register::M0.into(), word));
    }
}
