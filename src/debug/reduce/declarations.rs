//! The lines of a shader that are not code.

use rustc_hash::FxHashSet;

use super::edits::Target;
use crate::ir::{DerefKind, FuncId, Function, Initializer, Shader, Var};

/// Header lines, structs, and the variables and functions that nothing uses.
pub fn unused(shader: &Shader) -> Vec<Target> {
    let globals = &shader.globals;
    let functions = || shader.functions.iter().map(|(_, func)| func);
    let derefs =
        functions().flat_map(|func| func.all_insts().filter_map(|inst| func.as_deref(inst)));
    let named = derefs.filter_map(|deref| match deref.kind {
        DerefKind::Var(var) => Some(var),
        _ => None,
    });
    let pointed_to = globals.variables.values().filter_map(|variable| match variable.initializer {
        Some(Initializer::Pointer(var)) => Some(var),
        _ => None,
    });
    let used: FxHashSet<Var> = named.chain(pointed_to).collect();
    let called: FxHashSet<FuncId> =
        functions().flat_map(Function::callees).chain(shader.entrypoint()).collect();

    let variables = globals.declared.iter().chain(functions().flat_map(|func| &func.locals));
    let ids = shader.functions.declarations().map(|(id, _)| id);
    (0..globals.header.lines.len())
        .map(Target::HeaderLine)
        .chain(globals.types.declared().iter().copied().map(Target::Struct))
        .chain(variables.filter(|var| !used.contains(var)).copied().map(Target::Variable))
        .chain(ids.filter(|id| !called.contains(id)).map(Target::Function))
        .collect()
}

pub fn remove(shader: &mut Shader, targets: &[Target]) {
    let mut variables = FxHashSet::default();
    for &target in targets.iter().rev() {
        match target {
            Target::HeaderLine(position) => _ = shader.globals.header.lines.remove(position),
            Target::Struct(ty) => shader.globals.types.undeclare(ty),
            Target::Variable(var) => _ = variables.insert(var),
            Target::Function(id) => _ = shader.functions.remove(id),
            _ => {}
        }
    }
    shader.globals.declared.retain(|var| !variables.contains(var));
    shader.functions.iter_mut().for_each(|func| func.locals.retain(|var| !variables.contains(var)));
}
