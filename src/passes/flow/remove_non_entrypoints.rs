//! Removes the functions that no entry point needs.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::diag::Diagnostic;
use crate::ir::{FuncId, Progress, Shader};
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::shader("remove-non-entrypoints", "Removes functions that no entry point needs", run)
        .differences(
            "A function that is still called stays, and so does a preamble. \
             Where nothing is marked as the entry point, it is `main`.",
        )
        .idempotent();

/// The functions that are run from outside the shader.
pub(super) fn entrypoints(shader: &Shader) -> Vec<FuncId> {
    let marked = shader.functions.iter().filter(|(_, func)| func.is_entrypoint);
    let marked: Vec<FuncId> = marked.map(|(id, _)| id).collect();
    if marked.is_empty() { shader.entrypoint().into_iter().collect() } else { marked }
}

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let mut pending = entrypoints(shader);
    let functions = &shader.functions;
    if pending.is_empty() || pending.len() == functions.declarations().count() {
        return Ok(Progress::Unchanged);
    }
    let by_name: FxHashMap<_, _> = functions.declarations().map(|(id, f)| (f.name, id)).collect();
    let mut needed = EntitySet::new();
    while let Some(id) = pending.pop() {
        if needed.insert(id) {
            pending.extend(functions[id].callees());
            pending.extend(functions[id].preamble.and_then(|name| by_name.get(&name)));
        }
    }
    let all = functions.declarations().map(|(id, _)| id);
    let unneeded: Vec<FuncId> = all.filter(|&id| !needed.contains(id)).collect();
    unneeded.iter().for_each(|&id| _ = shader.functions.remove(id));
    cx.count("functions removed", unneeded.len());
    Ok((!unneeded.is_empty()).into())
}
