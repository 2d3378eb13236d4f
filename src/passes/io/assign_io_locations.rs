//! Numbers the locations that variables use, in order and without gaps.

use rustc_hash::FxHashMap;

use super::derefs::{Lowered, unknown_slots};
use crate::diag::Diagnostic;
use crate::ir::{Globals, Location, Progress, Shader, Slots, TypeKind, Var, VarFlags};
use crate::ops::Modes;
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass =
    Pass::shader("assign-io-locations", "Gives inputs and outputs their driver locations", run)
        .aliases(&["assign_io_var_locations", "assign_var_locations:modes=uniform"])
        .options(&[PassOption {
            name: "modes",
            kind: OptionKind::Modes(Modes::VARYING.union(Modes::UNIFORM)),
            default: "shader_in+shader_out",
            help: "the variables to number; uniforms go in the order of their declarations",
        }])
        .differences("The declarations keep their order.")
        .idempotent();

/// One more than the last location that `io_semantics` can hold.
pub(super) const LOCATION_LIMIT: u32 = 128;

fn run(shader: &mut Shader, cx: &mut Context) -> Lowered<Progress> {
    let (assigned, progress) = assign_locations(&mut shader.globals, cx.options.modes("modes"))?;
    cx.count("driver locations changed", assigned);
    Ok(progress)
}

/// Returns how many variables moved, and whether they or the header's counts changed.
pub fn assign_locations(globals: &mut Globals, modes: Modes) -> Lowered<(usize, Progress)> {
    let (mut moved, mut is_header_changed) = (0, false);
    let keys = [
        (Modes::SHADER_IN, "inputs"),
        (Modes::SHADER_OUT, "outputs"),
        (Modes::UNIFORM, "uniforms"),
    ];
    for (mode, key) in keys.into_iter().filter(|&(mode, _)| modes.contains(mode)) {
        let (places, total) = match mode {
            Modes::UNIFORM => number_uniforms(globals)?,
            _ => number_varyings(globals, mode)?,
        };
        // Without variables, the header may count accesses that are lowered already.
        if !places.is_empty() {
            is_header_changed |= globals.header.set(key, total);
        }
        for (var, place) in places {
            let variable = &mut globals.variables[var];
            moved += usize::from(variable.driver_location.replace(place) != Some(place));
            if variable.location == Location::None {
                variable.location = Location::Unassigned;
            }
        }
    }
    Ok((moved, (moved > 0 || is_header_changed).into()))
}

/// The variable's location, if all of its `slots` can be named.
pub(super) fn checked_location(globals: &Globals, var: Var, slots: u32) -> Lowered<u32> {
    let (variable, name) = (&globals.variables[var], globals.variable_name(var));
    let error = |message: String| Diagnostic::error(message).at(variable.span);
    let block = globals.types.without_arrays(variable.ty);
    let is_built_in = |member| globals.types.member_name(member).starts_with("gl_");
    if globals.types.members(block).iter().any(is_built_in) {
        let message = format!("the members of `{name}` have locations that the text does not give");
        return Err(error(message).help("use a dump from after `nir_split_per_member_structs`"));
    }
    match variable.slot() {
        Some(location) if location.saturating_add(slots) <= LOCATION_LIMIT => Ok(location),
        Some(_) => Err(error(format!("`{name}` reaches past location {}", LOCATION_LIMIT - 1))),
        None => Err(error(format!("`{name}` has no location"))
            .help("give it one, as in `(VARYING_SLOT_VAR0.xyzw, 0, 0)`")),
    }
}

fn number_uniforms(globals: &Globals) -> Lowered<(Vec<(Var, u32)>, u32)> {
    let mut slots = Slots::new(&globals.types);
    let (mut places, mut next) = (Vec::new(), 0u32);
    for var in globals.variables_in(Modes::UNIFORM) {
        let ty = globals.variables[var].ty;
        if globals.types.kind(globals.types.without_arrays(ty)) != TypeKind::Opaque {
            places.push((var, next));
            let count = slots.count(ty).map_err(|missing| unknown_slots(globals, var, missing))?;
            next = next.saturating_add(count);
        }
    }
    Ok((places, next))
}

/// Variables that share a location share its number. Per-primitive ones come last.
fn number_varyings(globals: &Globals, mode: Modes) -> Lowered<(Vec<(Var, u32)>, u32)> {
    let mut slots = Slots::new(&globals.types);
    let mut spans = Vec::new();
    for var in globals.variables_in(mode) {
        let (variable, ty) = (&globals.variables[var], globals.type_per_vertex(var));
        let location = checked_location(globals, var, 0)?;
        let mut count = slots.count(ty).map_err(|missing| unknown_slots(globals, var, missing))?;
        if variable.flags.contains(VarFlags::COMPACT) {
            count = count.saturating_add(variable.component.into()).div_ceil(4);
        }
        let is_per_primitive = variable.flags.contains(VarFlags::PER_PRIMITIVE);
        spans.push(((is_per_primitive, location, variable.component), var, count));
    }
    spans.sort_by_key(|&(key, ..)| key);
    // For each bank of locations, the end of the last run and what turns a location in that run
    // into its number.
    let mut runs = FxHashMap::<_, (u32, u32)>::default();
    let (mut places, mut next) = (Vec::new(), 0u32);
    for ((is_per_primitive, location, _), var, count) in spans {
        let bank = (is_per_primitive, globals.variables[var].dual_source_index.unwrap_or(0));
        let (end, shift) = runs.entry(bank).or_default();
        if location >= *end {
            *shift = next.wrapping_sub(location);
        }
        let place = location.wrapping_add(*shift);
        *end = location.saturating_add(count).max(*end);
        next = place.saturating_add(count).max(next);
        places.push((var, place));
    }
    Ok((places, next))
}
