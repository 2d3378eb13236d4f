//! Turns initializers into stores: a local's at the start of its function, and a global's at the
//! start of each entry point.

use super::copies::{Census, MAX_PIECES, Obstacle, Pieces, exposed_locals};
use super::derefs::deref_of;
use crate::diag::Diagnostic;
use crate::ir::{
    Builder, Changes, Function, Globals, Initializer, Inst, Progress, Shader, Type, Types, Var,
};
use crate::ops::{Modes, Stage};
use crate::passes::{Context, OptionKind, Pass, PassOption};

/// Memory that starts anew for each invocation.
const OWN: Modes = Modes::TEMP.union(Modes::SHADER_OUT);

pub const PASS: Pass = Pass::shader(
    "lower-variable-initializers",
    "Turns initializers into stores",
    run,
)
.differences(
    "An initializer stays if the text does not tell all that it sets, or if it is that of an \
             output which invocations share, where the stores would race.",
)
.options(&[PassOption {
    name: "modes",
    kind: OptionKind::Modes(OWN),
    default: "all",
    help: "the variables whose initializers are lowered",
}])
.depends_on(&[Changes::DEREF])
.idempotent();

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let mut modes = cx.options.modes("modes");
    if matches!(shader.globals.stage, Stage::TessCtrl | Stage::Mesh) {
        modes -= Modes::SHADER_OUT;
    }
    let is_due = |globals: &Globals, var: Var| {
        let variable = &globals.variables[var];
        variable.initializer.is_some() && modes.contains(variable.mode)
    };
    let mut lowered = Vec::new();
    let globals = &shader.globals;
    for func in shader.functions.iter_mut() {
        let mut due: Vec<Var> =
            func.locals.iter().copied().filter(|&var| is_due(globals, var)).collect();
        if !due.is_empty() {
            let exposed = exposed_locals(func, &globals.types);
            due.retain(|&var| can_lower(globals, var, !exposed.contains(&var), cx));
            initialize(func, globals, &due);
            lowered.extend(due);
        }
    }
    let mut due = globals.declared.clone();
    due.retain(|&var| is_due(globals, var) && can_lower(globals, var, false, cx));
    if let Some(main) = (!due.is_empty()).then(|| shader.entrypoint()).flatten() {
        let entries = shader.functions.iter().filter(|&(id, f)| f.is_entrypoint || id == main);
        for id in entries.map(|(id, _)| id).collect::<Vec<_>>() {
            initialize(&mut shader.functions[id], &shader.globals, &due);
        }
        lowered.extend(due);
    }
    lowered.iter().for_each(|&var| shader.globals.variables[var].initializer = None);
    cx.count("initializers lowered", lowered.len());
    Ok((!lowered.is_empty()).into())
}

fn can_lower(globals: &Globals, var: Var, is_private: bool, cx: &mut Context) -> bool {
    let (variable, types) = (&globals.variables[var], &globals.types);
    let is_private = is_private && variable.initializer == Some(Initializer::Null);
    let census = Census { types, pieces: Pieces::Accesses, is_private, limit: MAX_PIECES };
    let obstacle: Option<Obstacle> = census.count(variable.ty).err();
    let is_known = match &variable.initializer {
        Some(Initializer::Pointer(other)) => {
            let is_global = globals.variables[*other].mode != Modes::FUNCTION_TEMP;
            (is_global || variable.mode == Modes::FUNCTION_TEMP)
                && types.shape(variable.ty) == Some(globals.deref_shape(*other))
        }
        Some(Initializer::Constant { scalars: None, .. }) => false,
        _ => obstacle.is_none() && is_numeric(types, variable.ty),
    };
    if !is_known {
        cx.remark(|| {
            let remark = Diagnostic::remark("not lowered: the initializer's stores are not known");
            let remark = remark.at(variable.span);
            obstacle.into_iter().fold(remark, |remark, it| it.explain(types, remark))
        });
    }
    is_known
}

fn is_numeric(types: &Types, ty: Type) -> bool {
    let ty = types.without_arrays(ty);
    types.as_numeric(ty).is_some()
        || types.is_struct(ty) && types.members(ty).iter().all(|it| is_numeric(types, it.ty))
}

fn initialize(func: &mut Function, globals: &Globals, variables: &[Var]) {
    let mut b = func.builder(func.start_of(func.entry_block()));
    for &var in variables {
        b.span = globals.variables[var].span;
        let deref = b.deref_var(globals, var);
        match &globals.variables[var].initializer {
            Some(Initializer::Pointer(other)) => {
                let pointer = b.deref_var(globals, *other);
                b.store_deref(deref, pointer);
            }
            Some(Initializer::Constant { scalars: Some(scalars), .. }) => {
                store(&mut b, &globals.types, deref, &mut scalars.iter().copied());
            }
            _ => store(&mut b, &globals.types, deref, &mut std::iter::empty()),
        }
    }
}

/// Stores the next scalars, or zeros once there are none.
fn store(b: &mut Builder, types: &Types, deref: Inst, scalars: &mut dyn Iterator<Item = u64>) {
    let ty = deref_of(b.func, deref).ty;
    if let Some(shape) = types.shape(ty) {
        let values: Vec<u64> = (0..shape.components).map(|_| scalars.next().unwrap_or(0)).collect();
        let value = b.constant(shape.bits, &values);
        b.store_deref(deref, value);
        return;
    }
    for position in 0..types.members(ty).len() as u32 {
        let member = b.deref_member(types, deref, position);
        store(b, types, member, scalars);
    }
    for index in 0..types.length(ty).unwrap_or(0) {
        let element = b.deref_array(types, deref, index);
        store(b, types, element, scalars);
    }
}
