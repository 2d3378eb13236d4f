//! The lowerings as passes that can be run one at a time.

use super::slots::Slots;
use super::{Lowered, Lowering, Upstream};
use crate::amd::isa::{HardwareStage, Machine, Target, WaveSize};
use crate::amd::stage;
use crate::diag::Diagnostic;
use crate::ir::{Progress, Shader};
use crate::ops::Stage;
use crate::passes::{Context, OptionKind, Pass, PassOption};

const OPTIONS: &[PassOption] = &[
    PassOption {
        name: "target",
        kind: OptionKind::Choice(&["gfx803", "gfx900", "gfx1030", "gfx1100"]),
        default: "gfx1030",
        help: "the GPU to lower for",
    },
    PassOption {
        name: "wave-size",
        kind: OptionKind::Choice(&["32", "64"]),
        default: "64",
        help: "the lanes of a wave",
    },
];

/// Declares a pass that runs `$work` on a shader of one of `$stages` that runs as `$hardware`.
macro_rules! lowering {
    ($name:literal, $summary:literal, [$($stages:ident),*] as $hardware:expr, $work:expr) => {
        &Pass::shader($name, $summary, |shader, cx| {
            run(shader, cx, $name, &[$(Stage::$stages),*], $hardware, $work)
        })
        .options(OPTIONS)
    };
}

pub const PASSES: &[&Pass] = &[
    lowering!(
        "lower-ls-outputs-to-mem",
        "Stores a vertex in LDS for the tessellation control shader",
        [Vertex] as Some(HardwareStage::Ls),
        |it| it.store_vertex(&Slots::Fixed, true).map(drop)
    ),
    lowering!(
        "lower-hs-inputs-to-mem",
        "Loads a tessellation control shader's inputs from LDS",
        [TessCtrl] as None,
        |it| it.load_control_inputs(&Upstream::UNKNOWN)
    ),
    lowering!(
        "lower-hs-outputs-to-mem",
        "Moves a patch's outputs to LDS and the off-chip ring, and writes its factors",
        [TessCtrl] as None,
        |it| it.store_control_outputs(&Upstream::UNKNOWN)
    ),
    lowering!(
        "lower-tes-inputs-to-mem",
        "Loads a tessellation evaluation shader's inputs from the off-chip ring",
        [TessEval] as None,
        |it| it.load_evaluation_inputs()
    ),
    lowering!(
        "lower-es-outputs-to-mem",
        "Stores a vertex for the geometry shader: in a ring on gfx803, and later in LDS",
        [Vertex, TessEval] as Some(HardwareStage::Es),
        |it| it.store_vertex(&Slots::Fixed, it.machine.info().merges_stages).map(drop)
    ),
    lowering!(
        "lower-gs-inputs-to-mem",
        "Loads a geometry shader's inputs from the ring or from LDS",
        [Geometry] as None,
        |it| it.load_geometry_inputs(&Upstream::UNKNOWN)
    ),
    lowering!(
        "lower-legacy-vs",
        "Exports a vertex's positions and parameters",
        [Vertex, TessEval] as Some(HardwareStage::Vs),
        |it| it.export_vertex()
    ),
    lowering!(
        "lower-legacy-gs",
        "Writes emitted vertices to their stream's ring, and sends the messages for them",
        [Geometry] as Some(HardwareStage::Gs),
        |it| it.emit_to_ring()
    ),
    lowering!(
        "lower-ngg",
        "Allocates and exports vertices and primitives, after compacting a geometry shader's",
        [Vertex, TessEval, Geometry] as Some(HardwareStage::Ngg),
        |it| match it.globals.stage {
            Stage::Geometry => it.emit_through_ngg(&Upstream::UNKNOWN).map(drop),
            _ => it.export_through_ngg(),
        }
    ),
    lowering!(
        "lower-fs-inputs",
        "Numbers a fragment's attributes, and moves barycentric coordinates to offsets and samples",
        [Fragment] as None,
        |it| it.load_fragment_inputs()
    ),
    lowering!(
        "lower-fs-outputs",
        "Exports a fragment's colours, depth, stencil and sample mask",
        [Fragment] as None,
        |it| it.export_fragment()
    ),
];

fn run(
    shader: &mut Shader,
    cx: &mut Context,
    name: &str,
    stages: &[Stage],
    hardware: Option<HardwareStage>,
    work: fn(&mut Lowering) -> Lowered,
) -> Lowered<Progress> {
    let target =
        cx.options.choice("target").and_then(|it| it.parse().ok()).unwrap_or(Target::Gfx1030);
    let lanes = cx.options.choice("wave-size").and_then(|it| it.parse().ok());
    let machine =
        Machine::new(target, lanes.unwrap_or(WaveSize::Wave64)).map_err(Diagnostic::error)?;
    if !stages.contains(&shader.globals.stage) {
        let nouns: Vec<_> = stages.iter().map(|&it| stage::noun(it)).collect();
        let (wanted, given) = (nouns.join(" or a "), stage::noun(shader.globals.stage));
        return Err(Diagnostic::error(format!("`{name}` is for a {wanted}, not a {given}")));
    }
    stage::choose(&shader.globals, target, hardware)?;
    let Some(entry) = shader.entrypoint() else { return Ok(Progress::Unchanged) };
    let before = shader.functions[entry].inst_capacity();
    work(&mut Lowering::new(shader, entry, machine)?)?;
    if shader.functions[entry].inst_capacity() == before {
        return Ok(Progress::Unchanged);
    }
    crate::amd::lower::tidy_stage(shader, cx.settings)?;
    Ok(Progress::Changed)
}
