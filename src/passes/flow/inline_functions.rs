//! Replaces each call to a function that has a body by a copy of that body.
//!
//! The size and depth of the result are worked out first, so a refusal costs nothing. Callers are
//! done before their callees, each from the callees as they were, so the time is that of the
//! output.

use cranelift_entity::SecondaryMap;

use super::lower_returns::lower_returns;
use super::remove_non_entrypoints::entrypoints;
use super::surgery;
use crate::analysis::{CallGraph, CallSite, structure};
use crate::diag::Diagnostic;
use crate::ir::{
    CopyMap, FuncId, Function, Globals, Initializer, Inst, MAX_NESTING, Progress, Shader, Var,
    Variable,
};
use crate::ops::{IntrinsicOp, idx};
use crate::passes::{Context, OptionKind, Pass, PassOption};

/// The most instructions, blocks and variables that inlining may add to a shader.
pub const MAX_INLINED: usize = 2_000_000;
/// The most that it adds to functions other than entry points. A chain of calls makes them grow
/// with the square of its length.
const MAX_INLINED_ELSEWHERE: usize = 200_000;

pub const PASS: Pass = Pass::shader("inline-functions", "Replaces calls by the code they run", run)
    .options(&[PassOption {
        name: "into",
        kind: OptionKind::Choice(&["all", "entrypoints"]),
        default: "all",
        help: "`entrypoints` leaves the calls in other functions",
    }])
    .differences(
        "It lowers a callee's returns and runs its initializers itself, and refuses recursion. \
         Where other functions would grow by more than 200,000 instructions, only entry points \
         are done.",
    )
    .idempotent();

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    if shader.functions.declarations().nth(1).is_none()
        && shader.functions.iter().all(|(_, func)| func.callees().next().is_none())
    {
        return Ok(Progress::Unchanged);
    }
    let entrypoints = entrypoints(shader);
    let roots = match cx.options.choice("into") {
        Some("entrypoints") => entrypoints.clone(),
        _ => shader.functions.iter().map(|(id, _)| id).collect(),
    };
    let graph = CallGraph::new(&shader.functions);
    let order = graph.callees_first(&roots).map_err(|cycle| recursion(shader, &cycle))?;
    let mut progress = Progress::Unchanged;
    let mut callees: Vec<FuncId> =
        order.iter().flat_map(|&id| graph.calls(id)).map(|call| call.callee).collect();
    callees.sort_unstable();
    callees.dedup();
    for callee in callees {
        progress |= (lower_returns(&mut shader.functions[callee])? > 0).into();
    }
    // Lowering returns deletes the calls that cannot be reached.
    let graph = if progress.is_changed() { CallGraph::new(&shader.functions) } else { graph };

    let plans = plan(shader, &graph, &order)?;
    let growth =
        |ids: &[FuncId]| ids.iter().fold(0, |sum: usize, &id| sum.saturating_add(plans[id].growth));
    let is_cheap = growth(&roots) - growth(&entrypoints) <= MAX_INLINED_ELSEWHERE;
    let mut is_target = SecondaryMap::new();
    (if is_cheap { &roots } else { &entrypoints }).iter().for_each(|&id| is_target[id] = true);
    let targets: Vec<FuncId> = order.into_iter().rev().filter(|&id| is_target[id]).collect();
    check_limits(shader, &graph, &plans, &targets)?;

    for id in targets {
        let mut caller = shader.functions.remove(id);
        let mut pending: Vec<(Inst, FuncId)> =
            graph.calls(id).iter().rev().map(|call| (call.inst, call.callee)).collect();
        while let Some((call, callee)) = pending.pop() {
            let origin = &shader.functions[callee];
            let map = inline(&mut caller, call, origin, &plans[callee], &mut shader.globals);
            let inner = graph.calls(callee).iter().rev();
            pending.extend(inner.map(|call| (map.value(call.inst), call.callee)));
            cx.count("calls inlined", 1);
            progress = Progress::Changed;
        }
        shader.functions.restore(id, caller);
    }
    Ok(progress)
}

fn recursion(shader: &Shader, cycle: &[CallSite]) -> Diagnostic {
    let name = |id| &shader.globals.names[shader.functions[id].name];
    let message = format!("`{}` calls itself, so it cannot be inlined", name(cycle[0].caller));
    cycle.iter().take(4).fold(Diagnostic::error(message), |error, call| {
        let text = format!("`{}` calls `{}`", name(call.caller), name(call.callee));
        error.label(shader.functions[call.caller].span(call.inst), text)
    })
}

/// A function as it will be with all its calls inlined.
#[derive(Clone, Default)]
struct Plan {
    size: usize,
    growth: usize,
    height: usize,
    /// Its `load_param`s.
    parameters: Vec<Inst>,
    registers: Vec<Inst>,
    ends_in_jump: bool,
}

impl Plan {
    fn depth_at(&self, caller: &Function, call: Inst) -> usize {
        structure::depth(caller, caller.block_of(call))
            + usize::from(self.ends_in_jump)
            + self.height
    }
}

type Plans = SecondaryMap<FuncId, Plan>;

fn plan(shader: &Shader, graph: &CallGraph, order: &[FuncId]) -> Result<Plans, Diagnostic> {
    let mut plans = Plans::new();
    for &id in order {
        let func = &shader.functions[id];
        let mut plan = Plan {
            size: func.locals.len() + func.blocks().count(),
            height: structure::height(func, func.body()),
            ends_in_jump: func.jump_of(func.last_block(func.body())).is_some(),
            ..Plan::default()
        };
        for inst in func.all_insts() {
            plan.size += 1;
            match func.as_intrinsic(inst) {
                Some(IntrinsicOp::LoadParam) => plan.parameters.push(inst),
                Some(IntrinsicOp::DeclReg) => plan.registers.push(inst),
                _ => {}
            }
        }
        for call in graph.calls(id) {
            let callee = &plans[call.callee];
            check_arguments(shader, call, callee)?;
            plan.growth = plan.growth.saturating_add(callee.size);
            plan.height = plan.height.max(callee.depth_at(func, call.inst));
        }
        plan.size = plan.size.saturating_add(plan.growth);
        plans[id] = plan;
    }
    Ok(plans)
}

/// Classic text does not declare the sizes of parameters, so validation cannot compare them.
fn check_arguments(shader: &Shader, call: &CallSite, plan: &Plan) -> Result<(), Diagnostic> {
    let (caller, callee) = (&shader.functions[call.caller], &shader.functions[call.callee]);
    for &read in &plan.parameters {
        let (position, shape) = (callee.index(read, idx::PARAM_IDX), callee.shape(read));
        let argument = caller.srcs(call.inst).get(position as usize);
        if argument.is_none_or(|argument| caller.shape(argument.value) != shape) {
            let message = format!("this call has no argument {position} of size {shape}");
            let error = Diagnostic::error(message).at(caller.span(call.inst));
            return Err(error.label(callee.span(read), "the callee reads it here"));
        }
    }
    Ok(())
}

fn check_limits(
    shader: &Shader,
    graph: &CallGraph,
    plans: &Plans,
    targets: &[FuncId],
) -> Result<(), Diagnostic> {
    let mut added: usize = 0;
    for call in targets.iter().flat_map(|&id| graph.calls(id)) {
        let (caller, callee) = (&shader.functions[call.caller], &plans[call.callee]);
        added = added.saturating_add(callee.size);
        if added > MAX_INLINED {
            let message = format!("inlining would add more than {MAX_INLINED} instructions");
            return Err(Diagnostic::error(message).at(caller.span(call.inst)));
        }
        if callee.depth_at(caller, call.inst) > MAX_NESTING {
            return Err(surgery::too_deep(caller.span(call.inst)));
        }
    }
    Ok(())
}

fn inline(
    caller: &mut Function,
    call: Inst,
    callee: &Function,
    plan: &Plan,
    globals: &mut Globals,
) -> CopyMap {
    let mut map = CopyMap::default();
    for &read in &plan.parameters {
        map.values.insert(read, caller.src(call, callee.index(read, idx::PARAM_IDX) as usize));
    }
    copy_locals(caller, call, callee, globals, &mut map);
    let code = caller.copy_region(Some(callee), callee.body(), &mut map);
    let mut cursor = caller.before(call);
    if plan.ends_in_jump {
        // A `halt` has to end a region.
        let always = caller.builder(cursor).boolean(true);
        let (node, branch) = caller.insert_if(cursor, always);
        caller.set_node_span(node, caller.span(call));
        cursor = caller.end_of(caller.first_block(branch.then_arm));
    }
    caller.insert_fragment(code, cursor);
    caller.remove(call);
    for &register in &plan.registers {
        caller.move_inst(map.value(register), caller.start_of(caller.entry_block()));
    }
    map
}

fn copy_locals(
    caller: &mut Function,
    call: Inst,
    callee: &Function,
    globals: &mut Globals,
    map: &mut CopyMap,
) {
    for &local in &callee.locals {
        map.variables.insert(local, add_local(caller, globals, local));
    }
    for local in callee.locals.iter().map(|local| map.variables[local]) {
        let Some(initializer) = &mut globals.variables[local].initializer else { continue };
        if let Initializer::Pointer(target) = initializer {
            *target = map.variables.get(target).copied().unwrap_or(*target);
        }
        // An initializer runs once, when the caller starts, and this call may run again.
        if caller.innermost_loop(caller.block_of(call)).is_some() {
            let pristine = add_local(caller, globals, local);
            globals.variables[local].initializer = None;
            let mut builder = caller.builder_for(call);
            let (to, from) =
                (builder.deref_var(globals, local), builder.deref_var(globals, pristine));
            builder.copy_deref(to, from);
        }
    }
}

fn add_local(caller: &mut Function, globals: &mut Globals, model: Var) -> Var {
    let (original, name) =
        (globals.variables[model].clone(), globals.variable_name(model).to_owned());
    let local = globals.create_variable(&name, original.ty, original.mode);
    globals.variables[local] = Variable { name: globals.variables[local].name, ..original };
    caller.locals.push(local);
    local
}
