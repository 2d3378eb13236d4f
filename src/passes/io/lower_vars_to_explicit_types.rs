//! Gives each shared, temporary, task-payload and kernel-input variable its offset.
//!
//! The offset is the variable's driver location, as in `(~0, 16, 0)`. The types stay as they are,
//! since the text has no place for their strides: [`layouts_for`] lays them out on demand.

use rustc_hash::FxHashSet;

use super::derefs::Lowered;
use super::pointer_uses::{Usage, is_opaque};
use crate::diag::{Diagnostic, Span};
use crate::ir::{Extent, Globals, LayoutRule, Layouts, Location, Progress, Shader, Var};
use crate::ops::{Modes, Stage};
use crate::passes::{Context, OptionKind, Pass, PassOption};

/// The modes whose variables the shader itself arranges.
pub(super) const ARRANGED: Modes =
    Modes::SHARED.union(Modes::TEMP).union(Modes::TASK_PAYLOAD).union(Modes::UNIFORM);

pub const PASS: Pass = Pass::shader(
    "lower-vars-to-explicit-types",
    "Lays out shared, scratch and kernel-input variables",
    run,
)
.options(&[PassOption {
    name: "modes",
    kind: OptionKind::Modes(ARRANGED),
    default: "",
    help: "the variables to lay out; by default shared ones, temporaries and a kernel's inputs",
}])
.differences(
    "Each offset is printed as the driver location. A struct that is not declared is laid out \
     from the members that are used. A variable that must remain one, such as a ray payload, \
     gets no space.",
)
.idempotent();

fn run(shader: &mut Shader, cx: &mut Context) -> Lowered<Progress> {
    let modes = chosen_modes(&shader.globals, cx, Modes::SHARED | Modes::TEMP)?;
    let arranged = arrange(shader, modes, cx.settings.layout)?;
    cx.count("variables laid out", arranged.placed);
    Ok(arranged.progress)
}

/// The `modes` option, or else `default` and a kernel's inputs.
pub(super) fn chosen_modes(globals: &Globals, cx: &Context, default: Modes) -> Lowered<Modes> {
    let (modes, is_kernel) = (cx.options.modes("modes"), globals.stage == Stage::Kernel);
    if modes.is_empty() {
        return Ok(if is_kernel { default | Modes::UNIFORM } else { default });
    }
    if modes.contains(Modes::UNIFORM) && !is_kernel {
        let first = globals.variables_in(Modes::UNIFORM).next();
        return Err(Diagnostic::error("`uniform` variables have addresses only in a kernel")
            .at(first.map_or(Span::NONE, |var| globals.variables[var].span))
            .note(format!("this is a {}{} shader", Stage::PREFIX, globals.stage))
            .help("`lower-io:modes=uniform` lowers them to `load_uniform`"));
    }
    Ok(modes)
}

/// With `VK_KHR_workgroup_memory_explicit_layout`, shared variables are blocks that overlap.
fn is_overlaid(globals: &Globals, mode: Modes) -> bool {
    mode == Modes::SHARED && globals.header.flag("shared_memory_explicit_layout")
}

/// How types lie in memory of `mode`. `rule` is the user's choice for what the outside sees.
pub(super) fn layouts_for(globals: &Globals, mode: Modes, rule: Option<LayoutRule>) -> Layouts<'_> {
    let types = &globals.types;
    match mode {
        // The mesh shader must agree, so every member counts.
        Modes::TASK_PAYLOAD => Layouts::external(types, Some(LayoutRule::Scalar)),
        _ if (Modes::SHARED | Modes::TEMP).contains(mode) && !is_overlaid(globals, mode) => {
            Layouts::private(types)
        }
        _ => Layouts::external(types, rule),
    }
}

/// What [`arrange`] did.
#[derive(Default)]
pub(super) struct Arranged {
    pub placed: usize,
    pub progress: Progress,
    /// See [`Usage::pinned`].
    pub pinned: FxHashSet<Var>,
}

/// Gives an offset to each variable of `modes` that has none, and updates the header's sizes.
pub(super) fn arrange(
    shader: &mut Shader,
    modes: Modes,
    rule: Option<LayoutRule>,
) -> Lowered<Arranged> {
    let usage = Usage::of(shader, modes & ARRANGED)?;
    let mut arranged = Arranged::default();
    for memory in [Modes::SHARED, Modes::TEMP, Modes::TASK_PAYLOAD, Modes::UNIFORM] {
        if !memory.intersects(modes) {
            continue;
        }
        let globals = &shader.globals;
        let locals = shader.functions.iter().flat_map(|(_, func)| func.locals.iter().copied());
        let locals = locals.filter(|_| memory == Modes::TEMP);
        let variables: Vec<Var> = globals.variables_in(memory).chain(locals).collect();
        let (offsets, size) = lay_out(globals, memory, modes, rule, &variables, &usage)?;
        let globals = &mut shader.globals;
        for &(var, offset) in &offsets {
            let variable = &mut globals.variables[var];
            let mut is_moved = variable.driver_location.replace(offset) != Some(offset);
            if variable.location == Location::None {
                (variable.location, is_moved) = (Location::Unassigned, true);
            }
            // Only a declaration can show the offset.
            arranged.placed += usize::from(is_moved && variable.is_declared);
        }
        if size > memory_size(globals, memory) {
            match memory {
                Modes::SHARED => globals.header.set_shared_size(size, globals.dialect),
                _ => globals.header.set(size_key(memory), size),
            };
            arranged.progress = Progress::Changed;
        }
    }
    arranged.progress |= (arranged.placed > 0).into();
    Ok(Arranged { pinned: usage.pinned, ..arranged })
}

fn size_key(memory: Modes) -> &'static str {
    match memory {
        Modes::SHARED => "shared_size",
        Modes::TASK_PAYLOAD => "task_payload_size",
        Modes::UNIFORM => "uniforms",
        _ => "scratch",
    }
}

pub(super) fn memory_size(globals: &Globals, memory: Modes) -> u64 {
    match memory {
        Modes::SHARED => globals.header.shared_size(),
        _ => globals.header.number(size_key(memory)).unwrap_or(0),
    }
}

/// Returns the new offsets, and where the last variable ends.
fn lay_out(
    globals: &Globals,
    memory: Modes,
    modes: Modes,
    rule: Option<LayoutRule>,
    variables: &[Var],
    usage: &Usage,
) -> Lowered<(Vec<(Var, u32)>, u64)> {
    let mut layouts = layouts_for(globals, memory, rule);
    let mut extent = |var: Var| extent_of(globals, &mut layouts, var, usage.used.contains(&var));
    let old_size = memory_size(globals, memory);
    // Mesa always prints a kernel input's driver location, so only the size tells if it is set.
    let has_offset = |var: Var| {
        globals.variables[var].driver_location.filter(|_| memory != Modes::UNIFORM || old_size > 0)
    };
    let addressed = usage.addressed.iter().find(|(each, _)| *each == memory).map(|&(_, at)| at);
    let mut end = if addressed.is_some() { old_size } else { 0 };
    let mut pending = Vec::new();
    for &var in variables {
        let variable = &globals.variables[var];
        // A dump still declares the variables whose accesses Mesa has lowered.
        let is_leftover = addressed.is_some() && !usage.used.contains(&var);
        if is_leftover || usage.pinned.contains(&var) || is_opaque(globals, variable.ty) {
            continue;
        }
        match has_offset(var) {
            Some(offset) => end = end.max(extent(var)?.size.saturating_add(offset.into())),
            None if modes.contains(variable.mode) => pending.push(var),
            None => {}
        }
    }
    let is_overlaid = is_overlaid(globals, memory) || memory == Modes::TASK_PAYLOAD;
    if let Some(span) = addressed.filter(|_| old_size == 0 && !pending.is_empty() && !is_overlaid) {
        let key = size_key(memory);
        return Err(Diagnostic::error(
            "the size of the memory that is in use already is not known",
        )
        .label(span, "this access has an address")
        .help(format!("add `{key}: N` to the header")));
    }
    let mut offsets = Vec::new();
    for var in pending {
        let Extent { size, align } = extent(var)?;
        let start = if is_overlaid { 0 } else { end.next_multiple_of(align.max(1).into()) };
        end = end.max(start.saturating_add(size));
        if end > i32::MAX as u64 {
            let message = format!("`{}` does not fit in 2 GiB", globals.variable_name(var));
            return Err(Diagnostic::error(message).at(globals.variables[var].span));
        }
        offsets.push((var, start as u32));
    }
    Ok((offsets, end))
}

fn extent_of(globals: &Globals, layouts: &mut Layouts, var: Var, is_used: bool) -> Lowered<Extent> {
    let (variable, types) = (&globals.variables[var], &globals.types);
    if is_used && types.is_array(variable.ty) && types.length(variable.ty).is_none() {
        let message = format!("the length of `{}` is not known", globals.variable_name(var));
        return Err(Diagnostic::error(message).at(variable.span).help("write it in the brackets"));
    }
    match types.as_numeric(variable.ty) {
        // OpenCL aligns a vector to its size, and gives three components the room of four.
        Some(vector) if variable.mode == Modes::UNIFORM && !vector.is_matrix() => {
            let align =
                u32::from(vector.scalar.bytes()) * u32::from(vector.rows).next_power_of_two();
            Ok(Extent { size: align.into(), align })
        }
        _ => {
            layouts.extent(variable.ty).map_err(|missing| missing.diagnostic(types, variable.span))
        }
    }
}
