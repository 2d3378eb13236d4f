//! The header, types, variables and function signatures.

use cranelift_entity::SecondaryMap;

use super::{Checked, MAX_ERRORS};
use crate::diag::Diagnostic;
use crate::ir::{
    FuncId, Function, Globals, Header, Initializer, MAX_NESTING, Shader, Shape, Streams, Var,
};
use crate::ops::{Modes, Stage};

/// Far above any device's limit.
const MAX_WORKGROUP_INVOCATIONS: u64 = 1 << 16;

/// Where a variable is declared.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Owner {
    #[default]
    Nobody,
    Shader,
    Function(FuncId),
}

pub type Owners = SecondaryMap<Var, Owner>;

pub fn check(shader: &Shader, errors: &mut Vec<Diagnostic>) -> Owners {
    let globals = &shader.globals;
    let mut report = |checked: Checked| {
        errors.extend(checked.err().filter(|_| errors.len() < MAX_ERRORS));
    };
    report(check_workgroup_size(&globals.header));
    if let Some(ty) = globals.types.find_too_deep() {
        let name = globals.types.name(ty);
        report(Err(Diagnostic::error(format!("`{name}` nests more than {MAX_NESTING} deep"))));
    }

    let functions = shader.functions.declarations();
    let locals = functions.clone().map(|(id, func)| (Owner::Function(id), &func.locals));
    let lists = [(Owner::Shader, &globals.declared)].into_iter().chain(locals);
    let variables = lists.flat_map(|(owner, list)| list.iter().map(move |&var| (owner, var)));
    let mut owners = Owners::with_capacity(globals.variables.len());
    for (owner, var) in variables.clone() {
        if std::mem::replace(&mut owners[var], owner) != Owner::Nobody {
            report(Err(variable_error(globals, var, "is declared twice")));
        }
    }
    variables.for_each(|(_, var)| report(check_variable(globals, var, &owners)));
    functions.for_each(|(_, func)| report(check_signature(func)));
    owners
}

fn check_workgroup_size(header: &Header) -> Checked {
    let Some(line) = header.line("workgroup_size") else { return Ok(()) };
    let text = line.value.as_deref().unwrap_or_default();
    let counts = text.trim_end_matches("(variable)").split(',');
    let counts: Option<Vec<u32>> = counts.map(|count| count.trim().parse().ok()).collect();
    let Some(counts) = counts.filter(|counts| counts.len() <= 3) else {
        let error = Diagnostic::error(format!("`{text}` is not a workgroup size")).at(line.span);
        return Err(error.help("give up to three counts, as in `8, 8, 1`"));
    };
    let total = counts.iter().fold(1, |total: u64, &count| total.saturating_mul(count.into()));
    if total > MAX_WORKGROUP_INVOCATIONS {
        let message = format!("a workgroup has at most {MAX_WORKGROUP_INVOCATIONS} invocations");
        return Err(Diagnostic::error(message).at(line.span));
    }
    Ok(())
}

fn variable_error(globals: &Globals, var: Var, fault: &str) -> Diagnostic {
    let message = format!("`{}` {fault}", globals.variable_name(var));
    Diagnostic::error(message).at(globals.variables[var].span)
}

fn check_variable(globals: &Globals, var: Var, owners: &Owners) -> Checked {
    let (variable, stage) = (&globals.variables[var], globals.stage);
    let fail = |fault: &str| Err(variable_error(globals, var, fault));
    let is_local = matches!(owners[var], Owner::Function(_));
    let stage_error = |stages: &str| {
        let mode = variable.mode;
        let fault = format!("is `{mode}`, but a `{}{stage}` has no such memory", Stage::PREFIX);
        Err(variable_error(globals, var, &fault).note(format!("only {stages} shaders have it")))
    };
    match variable.mode {
        mode if mode.bits().count_ones() != 1 => return fail("must have exactly one mode"),
        Modes::FUNCTION_TEMP if is_local => {}
        _ if !variable.is_declared => return Ok(()),
        Modes::FUNCTION_TEMP => return fail("is `function_temp`, but is outside any function"),
        mode if is_local => return fail(&format!("is `{mode}`, but is declared in a function")),
        Modes::SHARED if !stage.has_workgroups() => {
            return stage_error("compute, kernel, task and mesh");
        }
        Modes::TASK_PAYLOAD if !matches!(stage, Stage::Task | Stage::Mesh) => {
            return stage_error("task and mesh");
        }
        _ => {}
    }
    if variable.component > 3 {
        return fail("starts after the four components of its location");
    }
    if variable.dual_source_index.is_some_and(|index| index > 1) {
        return fail("must have `index=0` or `index=1`");
    }
    if matches!(variable.streams, Some(Streams::One(4..))) {
        return fail("must have a stream from 0 to 3");
    }
    match variable.initializer {
        Some(Initializer::Pointer(other)) if owners[other] == Owner::Nobody => {
            fail("points to a variable that was removed")
        }
        _ => Ok(()),
    }
}

fn check_signature(func: &Function) -> Checked {
    let mut shapes = func.params.iter().map(|param| param.shape);
    match shapes.find(|&shape| shape != Shape::NONE && !shape.is_valid()) {
        Some(shape) => {
            Err(Diagnostic::error(format!("`{shape}` is not a size of parameter")).at(func.span))
        }
        None => Ok(()),
    }
}
