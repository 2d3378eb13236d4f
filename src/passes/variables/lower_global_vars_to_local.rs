//! Makes a `shader_temp` variable that only one entry point uses local to it.

use cranelift_entity::SecondaryMap;

use super::derefs::deref_of;
use crate::diag::Diagnostic;
use crate::ir::{
    Changes, Deref, DerefKind, FuncId, Function, Initializer, Inst, InstKind, Progress, Shader, Var,
};
use crate::ops::Modes;
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::shader("lower-global-vars-to-local", "Makes the globals of one function local", run)
        .differences(
            "Only a function that nothing calls gets them: a callee's locals would not last from \
             one call to the next.",
        )
        .depends_on(&[Changes::DEREF])
        .idempotent();

#[derive(Clone, Copy, Default, PartialEq)]
enum Home {
    #[default]
    Unused,
    Only(FuncId),
    /// It has to stay global, for this reason.
    Shared(&'static str),
}

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    if shader.globals.variables_in(Modes::SHADER_TEMP).next().is_none() {
        return Ok(Progress::Unchanged);
    }
    let homes = find_homes(shader);
    let Shader { globals, functions } = shader;
    let mut moved = 0;
    globals.declared.retain(|&var| {
        let variable = &mut globals.variables[var];
        match homes[var] {
            _ if variable.mode != Modes::SHADER_TEMP => {}
            Home::Unused => {}
            Home::Shared(reason) => {
                cx.remark(|| {
                    Diagnostic::remark(format!("kept global: {reason}")).at(variable.span)
                });
            }
            Home::Only(id) => {
                variable.mode = Modes::FUNCTION_TEMP;
                functions[id].locals.push(var);
                moved += 1;
                return false;
            }
        }
        true
    });
    for func in functions.iter_mut().filter(|_| moved > 0) {
        for inst in global_derefs(func) {
            let deref = deref_of(func, inst);
            let modes = match deref.kind {
                DerefKind::Var(var) => Some(globals.variables[var].mode),
                _ => func.as_deref(func.src(inst, 0)).map(|parent| parent.modes),
            };
            if let Some(modes @ Modes::FUNCTION_TEMP) = modes {
                func.set_kind(inst, InstKind::Deref(Deref { modes, ..deref }));
            }
        }
    }
    cx.count("variables made local", moved);
    Ok((moved > 0).into())
}

fn global_derefs(func: &Function) -> Vec<Inst> {
    let is_global =
        |&inst: &Inst| func.as_deref(inst).is_some_and(|it| it.modes == Modes::SHADER_TEMP);
    func.all_insts().filter(is_global).collect()
}

fn find_homes(shader: &Shader) -> SecondaryMap<Var, Home> {
    let mut is_called = SecondaryMap::<FuncId, bool>::new();
    shader
        .functions
        .iter()
        .flat_map(|(_, func)| func.callees())
        .for_each(|id| is_called[id] = true);
    let main = shader.entrypoint();
    let mut homes = SecondaryMap::<Var, Home>::new();
    for (id, func) in shader.functions.iter() {
        let runs_once = !is_called[id] && (func.is_entrypoint || Some(id) == main);
        for inst in global_derefs(func) {
            let DerefKind::Var(var) = deref_of(func, inst).kind else { continue };
            homes[var] = match homes[var] {
                Home::Unused if runs_once => Home::Only(id),
                Home::Unused => Home::Shared("a function other than the entry point uses it"),
                Home::Only(other) if other != id => Home::Shared("several functions use it"),
                home => home,
            };
        }
    }
    for variable in shader.globals.variables.values() {
        if let Some(Initializer::Pointer(target)) = variable.initializer {
            homes[target] = Home::Shared("an initializer points to it");
        }
    }
    homes
}
