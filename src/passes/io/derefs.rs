//! What the passes that remove derefs have in common.

use std::ops::Range;

use crate::diag::Diagnostic;
use crate::ir::{
    ArrayIndex, Builder, Function, Globals, Inst, InstKind, MissingLayout, Value, Var,
};
use crate::ops::{AluOp, Effect, IntrinsicOp, Modes, Place};

pub(super) type Lowered<T> = Result<T, Diagnostic>;

pub(super) fn is_deref_in(func: &Function, value: Value, modes: Modes) -> bool {
    func.as_deref(value).is_some_and(|deref| deref.modes.intersects(modes))
}

/// The instructions that read or write a variable of `modes` through its deref, in order.
/// A copy is an error, since each half needs an instruction of its own.
pub(super) fn accesses(func: &Function, modes: Modes) -> Lowered<Vec<(Inst, IntrinsicOp)>> {
    let mut found = Vec::new();
    for inst in func.all_insts() {
        let Some(op) = func.as_intrinsic(inst) else { continue };
        let reaches = |position| is_deref_in(func, func.src(inst, position), modes);
        match op.info().effect {
            Effect::Load(Place::Deref) | Effect::Store(Place::Deref) if reaches(0) => {
                found.push((inst, op));
            }
            Effect::Copy if reaches(0) || reaches(1) => return Err(copy_error(func, inst)),
            _ => {}
        }
    }
    Ok(found)
}

pub(super) fn copy_error(func: &Function, copy: Inst) -> Diagnostic {
    let error = Diagnostic::error("a copy must be loads and stores before it can be lowered");
    error.at(func.span(copy)).help("run `lower-var-copies` first")
}

/// The variable that an access's path starts at.
pub(super) fn root_variable(func: &Function, access: Inst) -> Lowered<Var> {
    let deref = func.src(access, 0);
    func.deref_variable(deref).ok_or_else(|| {
        Diagnostic::error("the variable behind this access is not known")
            .at(func.span(access))
            .label(func.span(func.deref_root(deref)), "its path starts at a cast")
            .help("run `inline-functions`, `opt-copy-prop` and `opt-deref` first")
    })
}

/// A lowered variable no longer gets its first value.
pub(super) fn require_no_initializer(globals: &Globals, var: Var) -> Lowered<()> {
    if globals.variables[var].initializer.is_none() {
        return Ok(());
    }
    let message = format!("`{}` still has an initializer", globals.variable_name(var));
    let error = Diagnostic::error(message).at(globals.variables[var].span);
    Err(match globals.variables[var].mode {
        mode if (Modes::TEMP | Modes::SHADER_OUT).contains(mode) => {
            error.help("run `lower-variable-initializers` first")
        }
        mode => error.note(format!("no pass turns the initializers of `{mode}` into stores")),
    })
}

/// The error for a variable whose locations cannot be counted.
pub(super) fn unknown_slots(globals: &Globals, var: Var, missing: MissingLayout) -> Diagnostic {
    let (MissingLayout::Declaration(ty) | MissingLayout::Rule(ty) | MissingLayout::Size(ty)) =
        missing;
    let (name, ty) = (globals.variable_name(var), globals.types.name(ty));
    Diagnostic::error(format!("the locations of `{name}` depend on the members of `{ty}`"))
        .at(globals.variables[var].span)
        .help(format!("declare `struct {ty} {{ … }}`"))
}

/// Removes the derefs of `modes` that nothing uses, and tells how many there were.
pub(super) fn remove_dead_derefs(func: &mut Function, modes: Modes) -> usize {
    let is_picked = |&inst: &Inst| matches!(func.kind(inst), InstKind::Deref(deref) if modes.contains(deref.modes));
    let derefs: Vec<Inst> = func.all_insts().filter(is_picked).collect();
    let mut removed = 0;
    for deref in derefs.into_iter().rev() {
        if !func.is_used(deref) {
            func.remove(deref);
            removed += 1;
        }
    }
    removed
}

/// The one of `count` values that `index` picks. Every one is computed.
pub(super) fn select(
    b: &mut Builder,
    index: ArrayIndex,
    count: u32,
    mut element: impl FnMut(&mut Builder, u32) -> Value,
) -> Value {
    let last = count.max(1) - 1;
    match index {
        ArrayIndex::Constant(at) => element(b, at.clamp(0, last.into()) as u32),
        ArrayIndex::Value(index) => (0..last).rev().fold(element(b, last), |rest, at| {
            let (value, is_picked) = (element(b, at), b.with_int(AluOp::Ieq, index, at.into()));
            b.bcsel(is_picked, value, rest)
        }),
    }
}

/// Branches on `index`, so that only the code for one element of `range` runs.
pub(super) fn switch(
    b: &mut Builder,
    index: Value,
    range: Range<u32>,
    element: &impl Fn(&mut Builder, u32) -> Option<Value>,
) -> Option<Value> {
    if range.len() <= 1 {
        return element(b, range.start);
    }
    let middle = range.start.midpoint(range.end);
    let is_low = b.with_int(AluOp::Ult, index, middle.into());
    let (node, low, high) = b.branch(
        is_low,
        |b| switch(b, index, range.start..middle, element),
        |b| switch(b, index, middle..range.end, element),
    );
    Some(b.if_phi(node, low?, high?))
}

/// Removes a lowered instruction, and gives its uses to `result`.
pub(super) fn finish(func: &mut Function, inst: Inst, result: Option<Value>) {
    match result {
        Some(value) => func.replace(inst, value),
        None => func.remove(inst),
    }
}
