//! Removes variables that nothing uses, and temporary or shared ones that nothing reads.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::derefs::{Role, is_copy, remove_access, role};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Function, Globals, Initializer, Inst, Progress, Shader, Var};
use crate::ops::{Access, IntrinsicOp, Modes, idx};
use crate::passes::memory::shared_blocks_may_overlap;
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::shader("remove-dead-variables", "Removes unused variables", run)
    .differences(
        "A buffer stays while a descriptor names its binding. A variable that is only copied to \
         dead ones goes in the same run.",
    )
    .options(&[PassOption {
        name: "modes",
        kind: OptionKind::Modes(Modes::all()),
        default: "function_temp+shader_temp",
        help: "the variables that may be removed",
    }])
    .depends_on(&[Changes::DEREF]);

#[derive(Default)]
struct Usage {
    is_live: SecondaryMap<Var, bool>,
    /// The variables that are copied to each, and so live if it does.
    sources: SecondaryMap<Var, Vec<Var>>,
    /// Live variables whose sources have not been visited.
    pending: Vec<Var>,
    /// The bindings that descriptors name.
    bindings: FxHashSet<u32>,
    /// Derefs of each function, in order, with their variables.
    derefs: Vec<Vec<(Inst, Var)>>,
}

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let modes = cx.options.modes("modes");
    let Shader { globals, functions } = shader;
    let has_locals = functions.iter().any(|(_, func)| !func.locals.is_empty());
    if !has_locals && globals.variables_in(modes).next().is_none() {
        return Ok(Progress::Unchanged);
    }
    // The modes in which a write matters only if the shader reads it through the variable.
    let mut private = Modes::TEMP;
    private
        .set(Modes::SHARED, modes.contains(Modes::SHARED) && !shared_blocks_may_overlap(globals));
    let mut usage = Usage::default();
    functions.iter().for_each(|(_, func)| usage.scan(func, modes, private & modes));
    usage.settle(globals, modes);

    let mut removed = 0;
    let mut keep = |var: &Var| {
        let variable = &globals.variables[*var];
        let is_dead = modes.contains(variable.mode) && !usage.is_live[*var];
        if is_dead {
            cx.remark(|| Diagnostic::remark("removed: nothing reads it").at(variable.span));
            removed += 1;
        }
        !is_dead
    };
    globals.declared.retain(&mut keep);
    for (func, derefs) in functions.iter_mut().zip(&usage.derefs) {
        func.locals.retain(&mut keep);
        for &(deref, _) in derefs.iter().rev().filter(|&&(_, var)| !usage.is_live[var]) {
            while let Some(write) = { func.users(deref).next() } {
                remove_access(func, write);
            }
            if func.is_placed(deref) {
                func.remove(deref);
            }
        }
    }
    cx.count("variables removed", removed);
    Ok((removed > 0).into())
}

impl Usage {
    fn keep(&mut self, var: Var) {
        if !std::mem::replace(&mut self.is_live[var], true) {
            self.pending.push(var);
        }
    }

    fn scan(&mut self, func: &Function, modes: Modes, private: Modes) {
        let is_volatile = |inst| {
            let keys = [idx::ACCESS, idx::DST_ACCESS, idx::SRC_ACCESS];
            keys.into_iter().any(|key| func.index(inst, key).contains(Access::VOLATILE))
        };
        let private_variable = |deref| {
            let is_private = func.as_deref(deref).is_some_and(|it| private.contains(it.modes));
            func.deref_variable(deref).filter(|_| is_private)
        };
        let mut derefs = Vec::new();
        for inst in func.all_insts() {
            if func.as_intrinsic(inst) == Some(IntrinsicOp::VulkanResourceIndex) {
                self.bindings.extend(
                    modes
                        .intersects(Modes::SSBO | Modes::UBO)
                        .then(|| func.index(inst, idx::BINDING)),
                );
            }
            let Some(deref) = func.as_deref(inst).filter(|it| modes.contains(it.modes)) else {
                continue;
            };
            let Some(var) = func.deref_variable(inst).filter(|&var| !self.is_live[var]) else {
                continue;
            };
            derefs.push((inst, var));
            for each in func.uses(inst) {
                match role(func, each) {
                    Role::Step => {}
                    _ if is_volatile(each.user) => self.keep(var),
                    Role::Write if private.contains(deref.modes) => {}
                    Role::Read if is_copy(func, each.user) => {
                        match private_variable(func.src(each.user, 0)) {
                            Some(destination) => self.sources[destination].push(var),
                            None => self.keep(var),
                        }
                    }
                    _ => self.keep(var),
                }
            }
        }
        self.derefs.push(derefs);
    }

    fn settle(&mut self, globals: &Globals, modes: Modes) {
        for (var, variable) in &globals.variables {
            let is_buffer = matches!(variable.mode, Modes::SSBO | Modes::UBO);
            let is_bound = is_buffer && self.bindings.contains(&variable.binding);
            let sets_output = variable.mode == Modes::SHADER_OUT && variable.initializer.is_some();
            if is_bound || sets_output || !modes.contains(variable.mode) {
                self.keep(var);
            }
        }
        while let Some(var) = self.pending.pop() {
            let sources = self.sources.get(var).cloned().unwrap_or_default();
            sources.into_iter().for_each(|source| self.keep(source));
            if let Some(Initializer::Pointer(target)) = globals.variables[var].initializer {
                self.keep(target);
            }
        }
    }
}
