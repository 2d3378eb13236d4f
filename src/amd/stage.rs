//! Which hardware stage a shader runs as, and what a barrier means there.

use super::isa::{HardwareStage, Machine, Target};
use crate::diag::{Diagnostic, Span, one_of};
use crate::ir::{Function, Globals, Shader};
use crate::ops::{Scope, Stage};

/// Where a shader is asked to run.
#[derive(Clone, Default)]
pub struct Placement {
    pub stage: Option<HardwareStage>,
    /// The first half of a merged stage. It should be known to compile alone, since no message can
    /// point into it.
    pub earlier: Option<Shader>,
}

impl Placement {
    pub(super) fn choose(
        &self,
        globals: &Globals,
        machine: Machine,
    ) -> Result<HardwareStage, Diagnostic> {
        if let Some(earlier) = &self.earlier {
            first_half(&earlier.globals, globals, machine)?;
        }
        choose(globals, machine.target, self.stage)
    }
}

/// The stage that `first` runs as when it is merged with `second`.
pub fn first_half(
    first: &Globals,
    second: &Globals,
    machine: Machine,
) -> Result<HardwareStage, Diagnostic> {
    let Some(stage) = before(first.stage, second.stage) else {
        let (first, second) = (noun(first.stage), noun(second.stage));
        return Err(Diagnostic::error(format!("a {first} cannot be merged into a {second}"))
            .help("a vertex shader merges into a tessellation control or geometry shader, and an evaluation shader into a geometry shader"));
    };
    if !machine.info().merges_stages {
        return Err(Diagnostic::error(format!(
            "{} runs each stage in waves of its own",
            machine.target
        ))
        .help(format!(
            "stages merge from gfx900 on; here, compile the first with `--hw-stage={stage}`"
        )));
    }
    let controls = |it: &Globals| {
        (it.header.float_modes(), [16, 32, 64].map(|bits| it.header.preserves_denormals(bits)))
    };
    if controls(first) != controls(second) {
        return Err(Diagnostic::error(
            "the halves of a merged stage must round and flush floats alike",
        ));
    }
    Ok(stage)
}

/// What messages call an API stage.
pub fn noun(stage: Stage) -> &'static str {
    match stage {
        Stage::Compute => "compute shader",
        Stage::Vertex => "vertex shader",
        Stage::TessCtrl => "tessellation control shader",
        Stage::TessEval => "tessellation evaluation shader",
        Stage::Geometry => "geometry shader",
        Stage::Fragment => "fragment shader",
        Stage::Task => "task shader",
        Stage::Mesh => "mesh shader",
        Stage::Kernel => "kernel",
        _ => "ray-tracing shader",
    }
}

/// The hardware stages that an API stage can run as. The last is the default.
fn possible(stage: Stage, target: Target) -> Vec<HardwareStage> {
    use HardwareStage::*;
    let all: &[HardwareStage] = match stage {
        Stage::Vertex => &[Ls, Es, Vs, Ngg],
        Stage::TessCtrl => &[Hs],
        Stage::TessEval => &[Es, Vs, Ngg],
        Stage::Geometry => &[Gs, Ngg],
        Stage::Mesh => &[Ngg],
        Stage::Fragment => &[Fs],
        _ => &[Cs],
    };
    all.iter().copied().filter(|&it| why_absent(it, target).is_none()).collect()
}

fn why_absent(stage: HardwareStage, target: Target) -> Option<&'static str> {
    match stage {
        HardwareStage::Ngg if !target.info().has_ngg => Some("NGG needs gfx1030 or later"),
        HardwareStage::Vs | HardwareStage::Gs if !target.info().has_legacy_geometry => {
            Some("gfx1100 has no legacy VS or GS stage")
        }
        _ => None,
    }
}

/// The stage that `stage` must run as to feed `next`, if `next` can follow it and is not the
/// fragment shader.
fn before(stage: Stage, next: Stage) -> Option<HardwareStage> {
    match (stage, next) {
        (Stage::Vertex, Stage::TessCtrl) => Some(HardwareStage::Ls),
        (Stage::Vertex | Stage::TessEval, Stage::Geometry) => Some(HardwareStage::Es),
        _ => None,
    }
}

/// The stage that was asked for if it is possible, or else the one that suits the shader.
pub fn choose(
    globals: &Globals,
    target: Target,
    wanted: Option<HardwareStage>,
) -> Result<HardwareStage, Diagnostic> {
    let (stage, possible) = (globals.stage, possible(globals.stage, target));
    let next = globals.header.get("next_stage").and_then(Stage::parse);
    let usual = next.and_then(|next| before(stage, next)).or(possible.last().copied());
    let chosen = wanted.or(usual).unwrap_or(HardwareStage::Ngg);
    if possible.contains(&chosen) {
        return Ok(chosen);
    }
    let mut error =
        Diagnostic::error(format!("a {} cannot run as {chosen} on {target}", noun(stage)));
    if let Some(why) = why_absent(chosen, target) {
        error = error.note(why);
    }
    Err(match possible.is_empty() {
        true => error,
        false => error.help(format!("on {target}, `--hw-stage` can be {}", one_of(possible))),
    })
}

/// Whether a barrier on shared memory has anything to order.
pub fn uses_lds(stage: HardwareStage, machine: Machine) -> bool {
    match stage {
        HardwareStage::Cs | HardwareStage::Ls | HardwareStage::Hs | HardwareStage::Ngg => true,
        HardwareStage::Gs => machine.info().merges_stages,
        HardwareStage::Es | HardwareStage::Vs | HardwareStage::Fs => false,
    }
}

/// Whether a barrier on outputs has stores to memory to order.
pub fn has_outputs_in_memory(stage: Stage) -> bool {
    use Stage::*;
    matches!(stage, Vertex | TessCtrl | TessEval | Geometry | Task | Mesh)
}

/// Refuses a barrier that waits for the workgroup in a stage where that may never end.
pub fn check_barriers(func: &Function, stage: HardwareStage) -> Result<(), Diagnostic> {
    let waits =
        |&inst: &_| func.as_barrier(inst).is_some_and(|it| it.execution_scope >= Scope::Workgroup);
    if matches!(stage, HardwareStage::Cs | HardwareStage::Hs | HardwareStage::Ngg) {
        return Ok(());
    }
    let Some(barrier) = func.all_insts().find(waits) else { return Ok(()) };
    Err(Diagnostic::error(format!("a barrier cannot wait for the workgroup in the {stage} stage"))
        .at(func.span(barrier))
        .note("either half of a merged shader can have no threads, and the barrier would hang")
        .help("a workgroup execution scope is allowed only in cs, hs and ngg"))
}

/// Refuses the stages that have machine IR at most.
pub fn check_has_assembly(globals: &Globals) -> Result<(), Diagnostic> {
    let stage = globals.stage;
    if !(stage.is_ray_tracing() || matches!(stage, Stage::Task | Stage::Mesh | Stage::Kernel)) {
        return Ok(());
    }
    let span = globals.header.lines.first().map_or(Span::NONE, |line| line.span);
    Err(Diagnostic::error(format!("a {} cannot be compiled to assembly", noun(stage)))
        .at(span)
        .help("`--emit=mir --stop-after=isel` shows what its barriers become"))
}
