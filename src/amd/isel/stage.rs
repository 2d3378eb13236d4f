//! What differs between hardware stages, and the compute stage.

use super::{Selected, Selector};
use crate::amd::isa::{Argument, Header, Machine, Register, Registers};
use crate::amd::mir::Storage;
use crate::ir::Inst;
use crate::ops::Barrier;

/// The most SGPRs that a driver can fill for a compute shader.
const USER_SGPRS: u16 = 16;

/// A hardware stage's part in selection.
pub trait Stage {
    /// Whether every lane of every wave is active at the start.
    fn starts_with_every_lane(&self, _header: &Header) -> bool {
        false
    }

    /// Gives a register to each of `used`, which ends with the two arguments of scratch memory.
    /// Any others that it returns are listed in the header too.
    fn place_arguments(
        &self,
        used: &[Argument],
        machine: Machine,
    ) -> Result<Vec<(Registers, Argument)>, String>;

    /// Which of shared and output storage exist, or why the stage cannot have this barrier.
    fn barrier_storage(&self, _selector: &Selector, _barrier: Barrier) -> Selected<Storage> {
        Ok(Storage::SHARED)
    }

    /// Whether helper lanes must run, for derivatives. [`Selector::without_helpers`] hides them.
    fn needs_whole_quads(&self, _selector: &Selector) -> bool {
        false
    }

    /// Emits what comes before the shader's code.
    fn prologue(&self, _selector: &mut Selector) -> Selected {
        Ok(())
    }

    /// Emits what comes between the shader's code and `s_endpgm`.
    fn epilogue(&self, _selector: &mut Selector) -> Selected {
        Ok(())
    }

    /// Emits what a wave does before it ends early, with no lane left. It may use no VGPRs.
    fn all_lanes_killed(&self, _selector: &mut Selector) {}

    /// Gets first refusal of each intrinsic, texture operation and derivative, and tells whether
    /// it selected it.
    fn select(&self, _selector: &mut Selector, _inst: Inst) -> Selected<bool> {
        Ok(false)
    }
}

/// The CS hardware stage.
pub struct Compute;

impl Stage for Compute {
    fn starts_with_every_lane(&self, header: &Header) -> bool {
        header.invocations().is_multiple_of(header.machine.lanes())
    }

    /// The driver's SGPRs come first, and the hardware appends its own in a fixed order.
    fn place_arguments(
        &self,
        used: &[Argument],
        _machine: Machine,
    ) -> Result<Vec<(Registers, Argument)>, String> {
        let rank = |argument: &Argument| match *argument {
            Argument::ScratchBase => (0, 0),
            Argument::NumWorkgroupsAddress => (1, 0),
            Argument::DescriptorSet(set) => (2, set),
            Argument::PushConstants => (3, 0),
            Argument::PushConstantWord(word) => (4, word),
            Argument::WorkgroupId(axis) => (6, axis.into()),
            Argument::TgSize => (7, 0),
            Argument::ScratchOffset => (8, 0),
            Argument::LocalId(axis) => (9, axis.into()),
            Argument::LocalIdPacked => (9, 0),
            _ => (5, 0),
        };
        let mut sorted = used.to_vec();
        sorted.sort_by_key(rank);
        let from_driver = sorted.iter().filter(|argument| rank(argument).0 <= 5);
        let needed: u16 = from_driver.map(|argument| u16::from(argument.words())).sum();
        let mut spare = USER_SGPRS.checked_sub(needed).ok_or_else(|| {
            format!("the shader needs {needed} SGPRs of arguments, and there are {USER_SGPRS}")
        })?;
        let mut next = 0;
        let mut place = |argument: Argument| {
            let first = match argument {
                Argument::LocalId(axis) => return Register::vgpr(axis.into()).into(),
                Argument::LocalIdPacked => return Register::vgpr(0).into(),
                _ => Register::sgpr(next),
            };
            // A pointer is completed in place if the SGPR after it is free.
            let padding = u16::from(matches!(rank(&argument).0, 2 | 3) && spare > 0);
            (next, spare) = (next + u16::from(argument.words()) + padding, spare - padding);
            first.and_next(argument.words())
        };
        Ok(sorted.into_iter().map(|argument| (place(argument), argument)).collect())
    }
}
