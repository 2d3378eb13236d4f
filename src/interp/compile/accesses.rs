//! Loads, stores and atomics, whatever gave their address.

use super::pointers::Pointer;
use super::{Compiled, Compiler};
use crate::interp::generator::{Hint, Usage};
use crate::interp::program::{Access, Class, Exposure, Part, Place, Slot, Slots, Space, Step};
use crate::ir::{Inst, Shape, Type, VarFlags};
use crate::ops::{self, AluOp, BaseType, Modes, Stage, idx};

impl Compiler<'_> {
    /// An access to `place` in memory of `mode`, without its parts.
    pub(super) fn access(
        &mut self,
        place: Place,
        mode: Modes,
        bits: u8,
        flags: ops::Access,
    ) -> Access {
        let shares_outputs = matches!(self.globals.stage, Stage::TessCtrl | Stage::Mesh);
        let class = match mode {
            Modes::SHARED => Some(Class::Shared),
            Modes::SSBO => Some(Class::Ssbo),
            Modes::GLOBAL => Some(Class::Global),
            Modes::BUFFER => Some(Class::AnyBuffer),
            Modes::IMAGE => Some(Class::Image),
            Modes::TASK_PAYLOAD => Some(Class::TaskPayload),
            Modes::SHADER_OUT if shares_outputs => Some(Class::Output),
            _ => None,
        };
        let is_fixed = flags.intersects(ops::Access::READONLY | ops::Access::REORDERABLE);
        let exposure = match mode {
            Modes::SHADER_CALL_DATA | Modes::RAY_HIT_ATTRIB => Some(Exposure::RayData),
            _ if (Modes::BUFFER | Modes::IMAGE).contains(mode) && !is_fixed => {
                Some(Exposure::Buffers)
            }
            _ => None,
        };
        Access {
            place,
            bits,
            parts: Default::default(),
            class,
            exposure,
            is_atomic: flags.contains(ops::Access::ATOMIC),
            may_overrun: flags.contains(ops::Access::SPECULATABLE),
            is_robust: Modes::READ_ONLY.contains(mode),
            fetches: false,
            limit: None,
        }
    }

    /// Loads components from these offsets.
    pub(super) fn load(
        &mut self,
        mut access: Access,
        offsets: impl Iterator<Item = u64>,
        hint: Hint,
    ) -> Slots {
        access.parts = offsets
            .map(|offset| Part { slot: self.slot(), offset, hint, is_needed: true })
            .collect();
        let slots = access.parts.iter().map(|part| part.slot).collect();
        self.push(Step::Load(Box::new(access)));
        slots
    }

    /// Loads a vector whose components are `stride` bytes apart.
    pub(super) fn load_vector(
        &mut self,
        access: Access,
        count: u8,
        stride: u64,
        usage: Usage,
    ) -> Slots {
        let hint = Hint::new(usage, access.bits);
        self.load(access, (0..count.into()).map(|at: u64| at.wrapping_mul(stride)), hint)
    }

    /// Stores the components in `write_mask`, `stride` bytes apart.
    pub(super) fn store(
        &mut self,
        mut access: Access,
        values: &[Slot],
        write_mask: u16,
        stride: u64,
    ) {
        let written = values.iter().zip(0u64..).filter(|&(_, at)| write_mask >> at & 1 != 0);
        let part = |(&slot, at): (&Slot, u64)| Part {
            slot,
            offset: at.wrapping_mul(stride),
            hint: Hint::WORD,
            is_needed: true,
        };
        access.parts = written.map(part).collect();
        self.note_write(&access);
        self.push(Step::Store(Box::new(access)));
    }

    fn note_write(&mut self, access: &Access) {
        self.program.written =
            access.class.into_iter().fold(self.program.written, |all, it| all.with(it));
    }

    /// Returns the old value.
    pub(super) fn atomic(
        &mut self,
        mut access: Access,
        op: ops::AtomicOp,
        operand: Slot,
        comparand: Slot,
    ) -> Slot {
        let is_float = op.name().starts_with('f');
        let hint = Hint::new(if is_float { Usage::FLOAT } else { Usage::empty() }, access.bits);
        let slot = self.slot();
        access.parts.push(Part { slot, offset: 0, hint, is_needed: true });
        access.is_atomic = true;
        self.note_write(&access);
        self.push(Step::Atomic { access: Box::new(access), op, operand, comparand });
        slot
    }

    /// Does the load, store or atomic that `inst` is.
    pub(super) fn perform(
        &mut self,
        inst: Inst,
        access: Access,
        stride: u64,
        usage: Usage,
    ) -> Compiled<Slots> {
        let func = self.func();
        let Some(value) = func.stored_value(inst) else {
            return Ok(self.load_vector(access, func.components(inst), stride, usage));
        };
        let values = self.scalars(value)?;
        if !func.has_result(inst) {
            self.store(access, &values, func.write_mask(inst), stride);
            return Ok(Slots::new());
        }
        if matches!(access.place.space, Space::Private) {
            return Err("an atomic on private memory".into());
        }
        let comparand = self.named_source(inst, "compare")?.map_or(values[0], |it| it[0]);
        let old = self.atomic(access, func.index(inst, idx::ATOMIC_OP), values[0], comparand);
        Ok(Slots::from_slice(&[old]))
    }

    /// The width of what `inst` loads or stores.
    pub(super) fn accessed_bits(&self, inst: Inst) -> u8 {
        self.func().bits(self.func().stored_value(inst).unwrap_or(inst))
    }

    pub(super) fn access_through(
        &mut self,
        pointer: &Pointer,
        bits: u8,
        flags: ops::Access,
    ) -> Compiled<Access> {
        if matches!(pointer.place.space, Space::Handle) {
            return Err(format!("a load or store of `{}`", self.globals.types.name(pointer.ty)));
        }
        let declared = pointer.variable.map(|var| self.globals.variables[var].access);
        let flags = flags | declared.unwrap_or_default() & ops::Access::READONLY;
        let is_fetched =
            |var| self.globals.variables[var].flags.contains(VarFlags::FB_FETCH_OUTPUT);
        let fetches = pointer.variable.is_some_and(is_fetched);
        Ok(Access { fetches, ..self.access(pointer.place.clone(), pointer.mode, bits, flags) })
    }

    pub(super) fn usage_of(&self, ty: Type) -> Usage {
        match self.globals.types.as_numeric(ty).map(|it| it.scalar.alu_type().base) {
            Some(BaseType::Float) => Usage::FLOAT,
            _ => Usage::empty(),
        }
    }

    /// A load, store or atomic through the deref in source 0.
    pub(super) fn deref_access(&mut self, inst: Inst) -> Compiled<Slots> {
        let deref = self.func().src(inst, 0);
        if let Some(var) = self.func().deref_variable(deref)
            && self.globals.variables[var].mode == Modes::SYSTEM
        {
            return self.system_variable(inst, var);
        }
        let (pointer, bits) = (self.pointer(deref)?, self.accessed_bits(inst));
        let access = self.access_through(&pointer, bits, self.func().index(inst, idx::ACCESS))?;
        self.perform(inst, access, pointer.component_stride(bits), self.usage_of(pointer.ty))
    }

    /// The number of elements in a buffer's last, unsized array.
    pub(super) fn array_length(&mut self, inst: Inst) -> Compiled<Slot> {
        let pointer = self.pointer(self.func().src(inst, 0))?;
        let Space::Buffer(buffer) = pointer.place.space else {
            return Err("the length of an array that is in no buffer".into());
        };
        let distance = self.arranger.stride(pointer.arrangement, pointer.ty)?;
        let stride = self.note_distance(&pointer, distance);
        let (size, start) =
            (self.buffer_size(buffer), self.address_of(&pointer, Shape::new(32, 2))?[1]);
        let rest = self.op(AluOp::UsubSat, 32, &[size, start]);
        Ok(self.op_with(AluOp::Udiv, 32, rest, stride.max(1)))
    }
}
