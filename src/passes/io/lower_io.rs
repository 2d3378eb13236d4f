//! Turns accesses to inputs, outputs and uniforms into intrinsics that name a location.
//!
//! This file follows each path to a slot and a component. `varying_access.rs` builds the access.

use super::assign_io_locations::checked_location;
use super::derefs::{
    Lowered, accesses, finish, remove_dead_derefs, require_no_initializer, root_variable, select,
    switch, unknown_slots,
};
use super::varying_access::{Spot, Target, VaryingAccess};
use crate::diag::Diagnostic;
use crate::ir::{
    ArrayIndex, Builder, DerefKind, Function, Globals, Inst, MissingLayout, Progress, Shader,
    Slots, Streams, Value, Var, VarFlags,
};
use crate::ops::{BaseType, Dialect, InterpMode, IntrinsicOp, Modes, Stage, idx, slot};
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass =
    Pass::shader("lower-io", "Turns derefs of inputs and outputs into accesses by location", run)
        .options(&[
            PassOption {
                name: "modes",
                kind: OptionKind::Modes(Modes::VARYING.union(Modes::UNIFORM)),
                default: "shader_in+shader_out",
                help: "the variables to lower",
            },
            PassOption {
                name: "interpolate",
                kind: OptionKind::Flag,
                default: "true",
                help: "read a fragment's inputs with `load_interpolated_input`, not `load_input`",
            },
            PassOption {
                name: "lower-64bit-to-32",
                kind: OptionKind::Flag,
                default: "false",
                help: "split a 64-bit access into a 32-bit one for each slot",
            },
        ])
        .differences(
            "Offsets count slots of four components. A run-time index into a compact array or a \
             vector chooses among accesses at constant indices. View indices stay as they are.",
        )
        .idempotent();

/// The options of the pass.
#[derive(Clone, Copy)]
pub struct LowerIo {
    pub modes: Modes,
    pub interpolate: bool,
    pub splits_64bit: bool,
}

impl Default for LowerIo {
    fn default() -> Self {
        Self { modes: Modes::VARYING, interpolate: true, splits_64bit: false }
    }
}

fn run(shader: &mut Shader, cx: &mut Context) -> Lowered<Progress> {
    let options = LowerIo {
        modes: cx.options.modes("modes"),
        interpolate: cx.options.flag("interpolate"),
        splits_64bit: cx.options.flag("lower-64bit-to-32"),
    };
    let (lowered, removed) = lower_io(shader, options)?;
    cx.count("accesses lowered", lowered);
    cx.count("derefs removed", removed);
    Ok((lowered + removed > 0).into())
}

/// Returns how many accesses were lowered, and how many derefs went.
pub fn lower_io(shader: &mut Shader, options: LowerIo) -> Lowered<(usize, usize)> {
    let has_streams = has_several_streams(shader);
    let globals = &shader.globals;
    let mut lowering =
        Lowering { globals, options, has_streams, slots: Slots::new(&globals.types) };
    let (mut lowered, mut removed) = (0, 0);
    for func in shader.functions.iter_mut() {
        for (inst, op) in accesses(func, options.modes)? {
            let is_plain = matches!(op, IntrinsicOp::LoadDeref | IntrinsicOp::StoreDeref);
            if is_plain || options.interpolate {
                let result = lowering.lower(&mut func.builder_for(inst), inst, op)?;
                finish(func, inst, result);
                lowered += 1;
            }
        }
        removed += remove_dead_derefs(func, options.modes);
    }
    Ok((lowered, removed))
}

fn has_several_streams(shader: &Shader) -> bool {
    let emits_elsewhere = |(_, func): (_, &Function)| {
        func.all_insts().any(|inst| func.index(inst, idx::STREAM_ID) != 0)
    };
    shader.globals.stage == Stage::Geometry
        && match shader.globals.header.number("active_stream_mask") {
            // Mesa has not gathered the mask yet.
            Some(0) => shader.functions.iter().any(emits_elsewhere),
            mask => mask.is_some_and(|mask| mask > 1),
        }
}

/// The last index of a path, where it picks a component and not a slot.
#[derive(Clone, Copy)]
struct Component {
    index: ArrayIndex,
    count: u32,
}

struct Lowering<'s> {
    globals: &'s Globals,
    options: LowerIo,
    has_streams: bool,
    slots: Slots<'s>,
}

impl<'s> Lowering<'s> {
    fn lower(&mut self, b: &mut Builder, inst: Inst, op: IntrinsicOp) -> Lowered<Option<Value>> {
        let var = root_variable(b.func, inst)?;
        let target = self.target(var, op)?;
        let path = b.func.deref_path(b.func.src(inst, 0));
        if path.windows(2).any(|step| self.is_outside(b.func, step[0], step[1])) {
            return Ok(b.func.has_result(inst).then(|| b.zero(b.func.shape(inst))));
        }
        let pointee = b.func.as_deref(path[path.len() - 1]).map(|deref| deref.ty);
        let numeric = pointee.and_then(|ty| self.globals.types.as_numeric(ty));
        let refusal = |why: &str| {
            let name = self.globals.variable_name(var);
            Diagnostic::error(format!("this access to `{name}` {why}")).at(b.span)
        };
        let numeric = numeric.ok_or_else(|| refusal("is not to a scalar or a vector"))?;
        let is_step = |&step: &Inst| {
            let kind = b.func.as_deref(step).map(|deref| deref.kind);
            matches!(kind, Some(DerefKind::Array { .. } | DerefKind::Member(_)))
        };
        if !path[1..].iter().all(is_step) {
            return Err(refusal("uses pointer arithmetic"));
        }
        let variable = &self.globals.variables[var];
        let names_vertex = self.globals.is_arrayed(var) || op == IntrinsicOp::InterpDerefAtVertex;
        if variable.interpolation == InterpMode::Explicit
            && (self.globals.stage, variable.mode) == (Stage::Fragment, Modes::SHADER_IN)
            && self.options.interpolate
            && !names_vertex
        {
            return Err(refusal("names no vertex, which explicit interpolation needs"));
        }
        let (spot, component) = self
            .follow(b, var, &path, target.slots)
            .map_err(|missing| unknown_slots(self.globals, var, missing))?;
        let access = VaryingAccess { target, inst, op, scalar: numeric.scalar };
        let Some(Component { index, count }) = component else { return Ok(access.build(b, spot)) };
        Ok(match index {
            _ if variable.mode == Modes::UNIFORM => {
                let vector = access.load_components(b, spot, count as u8);
                Some(select(b, index, count, |b, at| b.channel(vector, at as u8)))
            }
            ArrayIndex::Constant(at) => access.build(b, access.at_component(spot, at as u32)),
            _ if variable.mode == Modes::SHADER_IN => {
                Some(select(b, index, count, |b, at| access.load(b, access.at_component(spot, at))))
            }
            // Another invocation may be writing the other components of an output.
            ArrayIndex::Value(index) => {
                switch(b, index, 0..count, &|b, at| access.build(b, access.at_component(spot, at)))
            }
        })
    }

    /// Whether `step` has a constant index that `parent` lacks. Such a load gives zero, and such
    /// a store is dropped.
    fn is_outside(&self, func: &Function, parent: Inst, step: Inst) -> bool {
        let length = func.as_deref(parent).and_then(|parent| self.globals.types.length(parent.ty));
        match (func.array_index(step), length) {
            (Some(ArrayIndex::Constant(at)), Some(length)) => !(0..length.into()).contains(&at),
            _ => false,
        }
    }

    fn target(&mut self, var: Var, op: IntrinsicOp) -> Lowered<Target<'s>> {
        let globals = self.globals;
        let (variable, name) = (&globals.variables[var], globals.variable_name(var));
        let error = |message: String| Diagnostic::error(message).at(variable.span);
        require_no_initializer(globals, var)?;
        let is_uniform = variable.mode == Modes::UNIFORM;
        if !is_uniform {
            checked_location(globals, var, 0)?;
        }
        let ty = globals.type_per_vertex(var);
        let range = self.slots.count(ty).map_err(|missing| unknown_slots(globals, var, missing))?;
        let slots = if is_flat_index_array(globals, var) { 1 } else { range };
        let location = if is_uniform { 0 } else { checked_location(globals, var, slots)? };
        if variable.flags.contains(VarFlags::COMPACT)
            && globals.types.element(ty).and_then(|element| globals.types.shape(element)).is_none()
        {
            return Err(error(format!("`{name}` is compact, but not an array of scalars")));
        }
        let base = variable.driver_location.ok_or_else(|| {
            let modes = if is_uniform { ":modes=uniform" } else { "" };
            error(format!("`{name}` has no driver location"))
                .help(format!("run `assign-io-locations{modes}` first"))
        })?;
        if self.has_streams && op == IntrinsicOp::StoreDeref && variable.streams.is_none() {
            return Err(error(format!("the stream of `{name}` is not known"))
                .note("the shader uses a stream other than 0")
                .help("add `stream=N` to the declaration"));
        }
        let streams = variable.streams.filter(|_| globals.stage == Stage::Geometry);
        let streams = streams.unwrap_or(Streams::One(0));
        Ok(Target {
            globals,
            variable,
            options: self.options,
            base,
            range,
            location,
            slots,
            streams,
        })
    }

    /// Builds the arithmetic for the indices in `path`.
    fn follow(
        &mut self,
        b: &mut Builder,
        var: Var,
        mut path: &[Inst],
        slots: u32,
    ) -> Result<(Spot, Option<Component>), MissingLayout> {
        let (globals, types) = (self.globals, &self.globals.types);
        let variable = &globals.variables[var];
        let mut spot = Spot { component: variable.component.into(), ..Spot::default() };
        if globals.is_arrayed(var) {
            path = &path[1..];
            spot.vertex = b.func.array_index(path[0]).map(|index| match index {
                ArrayIndex::Constant(at) => b.int(32, at),
                ArrayIndex::Value(value) => b.resize(value, BaseType::Int, 32),
            });
        }
        let is_compact = variable.flags.contains(VarFlags::COMPACT);
        // An index into one slot can only be 0, as modern Mesa concludes too.
        let ignores_indices = slots == 1
            && globals.dialect == Dialect::Modern
            && variable.mode != Modes::UNIFORM
            && !is_flat_index_array(globals, var);
        for step in path.windows(2) {
            let [Some(parent), Some(deref)] = [0, 1].map(|at| b.func.as_deref(step[at])) else {
                continue;
            };
            if let DerefKind::Member(member) = deref.kind {
                spot.slot = spot.slot.wrapping_add(self.slots.before_member(parent.ty, member)?);
            }
            let Some(index) = b.func.array_index(step[1]) else { continue };
            if types.shape(parent.ty).is_some() || is_compact {
                let count = types.length(parent.ty).unwrap_or(1);
                return Ok((spot, Some(Component { index, count })));
            }
            let stride = self.slots.count(deref.ty)?;
            match index {
                ArrayIndex::Constant(at) => {
                    spot.slot = spot.slot.wrapping_add((at as u32).wrapping_mul(stride));
                }
                ArrayIndex::Value(_) if ignores_indices => {}
                ArrayIndex::Value(value) => {
                    let value = b.resize(value, BaseType::Int, 32);
                    let term = b.imul_imm(value, stride.into());
                    spot.indirect = Some(spot.indirect.map_or(term, |sum| b.iadd(sum, term)));
                }
            }
        }
        Ok((spot, None))
    }
}

/// NV_mesh_shader's primitive indices, which take one location however many there are.
fn is_flat_index_array(globals: &Globals, var: Var) -> bool {
    globals.stage == Stage::Mesh
        && globals.variables[var].slot() == Some(slot::PRIMITIVE_INDICES)
        && !globals.is_arrayed(var)
}
