//! Inputs and outputs, which are known by row, location and component at every level.

use super::layouts::SLOT_BYTES;
use super::pointers::Pick;
use super::{Compiled, Compiler};
use crate::interp::generator::{Usage, mix_text};
use crate::interp::program::{
    DUAL_SOURCE_ROW, LOCATIONS, MADE_UP_RANGES, PIXEL_SLOPES, Place, Preset, ROW_SHIFT,
    ROWS_PER_WORKGROUP, Slot, Slots, Space, VIEW_ROWS,
};
use crate::ir::{Inst, Var, VarFlags};
use crate::num::float_from_f64;
use crate::ops::{self, AluOp, BaseType, IntrinsicOp, IoFlags, Modes, Stage, idx, slot};

const ROW: u64 = 1 << ROW_SHIFT;

impl Compiler<'_> {
    /// Whether a workgroup, patch or primitive has these in common.
    fn is_collective(&self, mode: Modes) -> bool {
        match self.globals.stage {
            Stage::TessCtrl | Stage::Mesh => true,
            Stage::TessEval | Stage::Geometry => mode == Modes::SHADER_IN,
            _ => false,
        }
    }

    /// A component in the invocation's or the workgroup's first row.
    pub(super) fn varying(&mut self, mode: Modes, location: u32, component: u32) -> Place {
        self.program.interface.varyings.insert((mode, location, component));
        let space = if mode == Modes::SHADER_IN { Space::Input } else { Space::Output };
        let place = Place::new(space, u64::from(location) * SLOT_BYTES + u64::from(component) * 4);
        match self.is_collective(mode) {
            true => {
                place.plus_scaled(self.preset(Preset::WorkgroupIndex), ROWS_PER_WORKGROUP * ROW)
            }
            false => place.plus_scaled(self.preset(Preset::Row), ROW),
        }
    }

    fn row_stride(&self, mode: Modes) -> u64 {
        if self.is_collective(mode) { ROW } else { VIEW_ROWS * ROW }
    }

    /// NV_mesh_shader has one flat array of indices, of any length, in one location.
    fn is_index_array(&self, location: u32) -> bool {
        self.globals.stage == Stage::Mesh && location == slot::PRIMITIVE_INDICES
    }

    pub(super) fn varying_variable(&mut self, var: Var) -> (Place, Pick) {
        let variable = &self.globals.variables[var];
        // A block whose members have locations of their own is printed with location 0.
        let types = &self.globals.types;
        let block = Some(types.without_arrays(variable.ty)).filter(|&ty| types.is_struct(ty));
        let location =
            variable.slot().filter(|&slot| slot != 0 || block.is_none()).unwrap_or_else(|| {
                let name = block.map_or(self.variable_stem(var).into(), |ty| types.base_name(ty));
                let location = (1 + mix_text(&name) as u32 % MADE_UP_RANGES) * LOCATIONS;
                self.program.interface.unplaced.insert(name.into_owned());
                location
            });
        let mut place = self.varying(variable.mode, location, variable.component.into());
        if variable.dual_source_index.is_some_and(|index| index > 0) {
            place = place.plus(DUAL_SOURCE_ROW * ROW);
        }
        let has_rows = self.globals.is_arrayed(var)
            || self.is_index_array(location) && self.globals.types.is_array(variable.ty);
        let pick = if has_rows {
            Pick::Row(self.row_stride(variable.mode))
        } else {
            self.pick_within_row(Some(var))
        };
        (place, pick)
    }

    pub(super) fn pick_within_row(&self, var: Option<Var>) -> Pick {
        let is_compact = |var| self.globals.variables[var].flags.contains(VarFlags::COMPACT);
        if var.is_some_and(is_compact) { Pick::Word } else { Pick::Element }
    }

    /// `load_input`, `store_output` and their kin.
    pub(super) fn varying_access(&mut self, inst: Inst, mode: Modes) -> Compiled<Slots> {
        let func = self.func();
        let io = func.index(inst, idx::IO_SEMANTICS);
        let has = |flag| u64::from(io.flags.contains(flag));
        let mut place = self
            .varying(mode, io.location, func.index(inst, idx::COMPONENT))
            .plus(has(IoFlags::DUAL_SOURCE) * DUAL_SOURCE_ROW * ROW)
            .plus(has(IoFlags::HIGH_DVEC2) * SLOT_BYTES + has(IoFlags::HIGH_16BITS) * 2);
        let mut slot_stride = if self.is_index_array(io.location) { ROW } else { SLOT_BYTES };
        for name in ["vertex", "primitive", "view"] {
            if let Some(row) = self.named_source(inst, name)? {
                place = self.indexed(place, (row[0], 32), self.row_stride(mode), None);
                slot_stride = SLOT_BYTES;
            }
        }
        if let Some(offset) = self.named_source(inst, "offset")? {
            let length = (io.slots > 1 && slot_stride == SLOT_BYTES).then_some(io.slots.into());
            place = self.indexed(place, (offset[0], 32), slot_stride, length);
        }
        self.program.interface.explicit |= mode;
        let bits = self.accessed_bits(inst);
        let mut access = self.access(place, mode, bits, ops::Access::empty());
        access.fetches = io.flags.contains(IoFlags::FB_FETCH);
        let values =
            self.perform(inst, access, u64::from(bits / 8).max(4), self.loaded_usage(inst))?;
        match self.named_source(inst, "barycentric")? {
            Some(position) => Ok(self.interpolate(values, bits, &position)),
            None => Ok(values),
        }
    }

    /// What the `dest_type` index tells of a load's result.
    pub(super) fn loaded_usage(&self, inst: Inst) -> Usage {
        match self.func().index(inst, idx::DEST_TYPE).map(|ty| ty.base) {
            Some(BaseType::Float) => Usage::FLOAT,
            Some(BaseType::Bool) => Usage::BOOL,
            _ => Usage::empty(),
        }
    }

    /// A pixel is wholly covered and has one sample, at its centre. A barycentric is the
    /// distance from there.
    pub(super) fn barycentric(&mut self, inst: Inst) -> Compiled<Slots> {
        let zero = self.constant(0);
        let mut position = self.offset_in_pixel(inst)?.unwrap_or_default();
        position.resize(self.func().components(inst).into(), zero);
        Ok(position)
    }

    fn offset_in_pixel(&mut self, inst: Inst) -> Compiled<Option<Slots>> {
        let Some(offset) = self.named_source(inst, "position")? else { return Ok(None) };
        let bits = self.func().srcs(inst).last().map_or(32, |src| self.func().bits(src.value));
        Ok(Some(offset.iter().map(|&it| self.convert(it, BaseType::Float, bits, 32)).collect()))
    }

    fn interpolate(&mut self, mut values: Slots, bits: u8, position: &[Slot]) -> Slots {
        for (&distance, slope) in position.iter().zip(PIXEL_SLOPES) {
            if self.known(distance) != Some(0) && bits >= 16 {
                let change = self.op_with(AluOp::Fmul, 32, distance, float_from_f64(slope, 32));
                let change = self.convert(change, BaseType::Float, 32, bits);
                values.iter_mut().for_each(|it| *it = self.op(AluOp::Fadd, bits, &[*it, change]));
            }
        }
        values
    }

    pub(super) fn interpolate_deref(&mut self, inst: Inst, op: IntrinsicOp) -> Compiled<Slots> {
        let (func, bits) = (self.func(), self.func().bits(inst));
        let mut pointer = (*self.pointer(func.src(inst, 0))?).clone();
        if op == IntrinsicOp::InterpDerefAtVertex {
            let vertex = self.scalar(inst, 1)?;
            pointer.place = self.indexed(pointer.place, (vertex, 32), VIEW_ROWS * ROW, None);
        }
        let access = self.access_through(&pointer, bits, ops::Access::empty())?;
        let values =
            self.perform(inst, access, pointer.component_stride(bits), self.usage_of(pointer.ty))?;
        let position = self.offset_in_pixel(inst)?.unwrap_or_default();
        Ok(self.interpolate(values, bits, &position))
    }

    /// Reads the variable that was lowered, if it is still declared.
    pub(super) fn uniform(&mut self, inst: Inst) -> Compiled<Slots> {
        let (globals, base) = (self.globals, self.func().index(inst, idx::BASE) as u32);
        let variables = globals
            .variables_in(Modes::UNIFORM)
            .filter(|&var| !self.is_opaque(globals.variables[var].ty));
        let starts =
            variables.filter_map(|var| Some((globals.variables[var].driver_location?, var)));
        let place = match starts.filter(|&(start, _)| start <= base).max_by_key(|&(start, _)| start)
        {
            Some((start, var)) => self.named_memory(var).plus(u64::from(base - start) * SLOT_BYTES),
            None => {
                self.relies_on("uniforms by driver location");
                let uniforms = crate::case::Resource::named("variable uniforms");
                Place::new(Space::Fixed(uniforms), u64::from(base) * SLOT_BYTES)
            }
        };
        self.program.interface.explicit |= Modes::UNIFORM;
        let (offset, bits) = (self.scalar(inst, 0)?, self.func().bits(inst));
        let place = self.offset(place, offset, SLOT_BYTES);
        let access = self.access(place, Modes::UNIFORM, bits, ops::Access::empty());
        self.perform(inst, access, u64::from(bits / 8).max(4), self.loaded_usage(inst))
    }
}
