//! Exports, messages, and accesses to rings.

use crate::amd::isa::{Encoding, ExportTarget, Opcode, Operation, Options, Target, Transfer, op};
use crate::amd::isel::{Selected, Selector};
use crate::amd::lower::graphics::ExportFlags;
use crate::amd::mir::{self, Marks, Operand};
use crate::ir::Inst;
use crate::ops::idx;

/// The bits of an offset that a buffer instruction holds itself.
const IMMEDIATE_OFFSET: u32 = 4095;

impl Selector<'_> {
    pub(super) fn export(&mut self, inst: Inst) -> Selected {
        let func = self.func;
        let target = ExportTarget::decode(func.index(inst, idx::TARGET));
        let target = target.ok_or_else(|| self.unsupported("an export to this target"))?;
        self.drop_helpers();
        let (words, enabled) =
            (self.words(func.src(inst, 0)), func.index(inst, idx::ENABLED_CHANNELS));
        let channels =
            [0, 1, 2, 3].map(|at| match words.get(at).filter(|_| enabled >> at & 1 != 0) {
                Some(&word) => self.in_vgpr(word),
                None => Operand::Off,
            });
        self.emit_export(
            target,
            channels,
            ExportFlags::from_bits_truncate(func.index(inst, idx::FLAGS)),
        );
        Ok(())
    }

    pub(super) fn emit_export(
        &mut self,
        target: ExportTarget,
        channels: [Operand; 4],
        flags: ExportFlags,
    ) {
        let has_valid_mask =
            flags.contains(ExportFlags::VALID_MASK) && self.machine.target < Target::Gfx1100;
        let export = self.emit(mir::Inst::new(op::exp, &[], &channels));
        export.modifiers.export = Some(target);
        export.modifiers.options.set(Options::DONE, flags.contains(ExportFlags::DONE));
        export.modifiers.options.set(Options::VM, has_valid_mask);
        export.marks = Marks::PINNED;
    }

    pub(super) fn message(&mut self, inst: Inst) {
        self.set_m0(self.word(self.func.src(inst, 0)));
        let message = self.func.index(inst, idx::BASE) as u32;
        self.emit(mir::Inst::with_immediate(op::s_sendmsg, message)).marks = Marks::PINNED;
    }

    /// `load_buffer_amd` and `store_buffer_amd`, of up to four words.
    pub(super) fn ring_access(&mut self, inst: Inst) {
        let (func, stored) = (self.func, self.func.stored_value(inst));
        let first = usize::from(stored.is_some());
        let descriptor = self.sgpr_tuple(&self.words(func.src(inst, first)));
        let [offset, scalar_offset, index] =
            [1, 2, 3].map(|at| self.word(func.src(inst, first + at)));
        let (offset, constant) = match (offset.constant(), func.index(inst, idx::BASE) as u32) {
            (Some(offset), base) => (Operand::ZERO, offset.wrapping_add(base)),
            (None, base) => (offset, base),
        };
        let offset = self.add(offset, Operand::word(constant & !IMMEDIATE_OFFSET));
        let parts = [(Options::IDXEN, index), (Options::OFFEN, offset)];
        let (mut options, words): (Options, Vec<_>) =
            parts.into_iter().filter(|it| it.1 != Operand::ZERO).unzip();
        options |= self.cache_policy(inst, stored.is_none());
        let address = if words.is_empty() { Operand::Off } else { self.vgpr_tuple(&words) };
        let mut sources = vec![address, descriptor, self.uniform(scalar_offset)];
        let count = func.components(stored.unwrap_or(inst));
        let (operation, result) = match stored {
            Some(value) => {
                sources.insert(0, self.vgpr_tuple(&self.words(value)));
                (Operation::Store(Transfer::of(4 * count)), None)
            }
            None => (Operation::Load(Transfer::of(4 * count)), Some(self.vgprs(count))),
        };
        let opcode = Opcode::family(self.machine.target, Encoding::Buffer, operation).next();
        let access = mir::Inst::new(
            opcode.expect("an access of up to four words"),
            result.as_slice(),
            &sources,
        );
        let access = self.emit(access);
        (access.modifiers.options, access.modifiers.offset) =
            (options, (constant & IMMEDIATE_OFFSET) as i32);
        if let Some(result) = result {
            access.marks = Marks::CONSTANT;
            self.define_tuple(inst, result);
        }
    }
}
