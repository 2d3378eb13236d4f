//! Brings any NIR into the form that selection reads: one function of scalar operations that the
//! target has, with memory accessed by address.

mod alu;
mod atomics;
mod conversions;
mod descriptors;
mod division;
mod floats;
pub mod graphics;
mod images;
mod offsets;
mod passes;
mod subgroups;
mod waterfall;

use cranelift_entity::EntityRef;

use super::isa::{Header, Machine, Target};
use crate::diag::Diagnostic;
use crate::ir::{Builder, FuncId, Function, Inst, InstKind, Progress, Shader, Src, Value};
use crate::ops::{Effect, IntrinsicOp, Stage};
use crate::passes::Settings;
pub use descriptors::DescriptorLayout;
pub use images::{IS_ARRAY, dimension};
use passes::{Needs, Passes};

type Lowered<T = ()> = Result<T, Vec<Diagnostic>>;

/// The part of lowering that comes before any that belongs to a hardware stage.
pub fn prepare(shader: &mut Shader, settings: Settings) -> Lowered<FuncId> {
    refuse_final_form(shader).map_err(|error| vec![error])?;
    let needs = Needs::of(shader);
    if needs.variables {
        Passes::Variables.run(shader, settings)?;
    }
    while needs.unrolling && Passes::Unroll.changes(shader, settings)? {
        Passes::AfterUnroll.run(shader, settings)?;
    }
    if needs.barriers {
        Passes::Barriers.run(shader, settings)?;
    }
    Passes::Addresses.run(shader, settings)?;
    shader
        .entrypoint()
        .ok_or_else(|| vec![Diagnostic::error("the shader has no function to compile")])
}

/// Lowers a graphics shader, or the two halves of a merged stage, to the stage in `header`.
pub fn to_stage(
    halves: &mut [(&mut Shader, FuncId)],
    header: &mut Header,
    settings: Settings,
) -> Lowered {
    if !halves.iter().all(|half| graphics::applies_to(half.0.globals.stage)) {
        return Ok(());
    }
    for (shader, _) in halves.iter_mut() {
        Passes::BeforeStage.run(shader, settings)?;
    }
    graphics::lower(halves, header)?;
    Ok(halves.iter_mut().try_for_each(|half| tidy_stage(half.0, settings))?)
}

fn tidy_stage(shader: &mut Shader, settings: Settings) -> Result<(), Diagnostic> {
    Passes::AfterStage.run(shader, settings).map_err(|mut errors| errors.remove(0))
}

/// The rest of lowering.
pub fn finish(
    shader: &mut Shader,
    entry: FuncId,
    layout: &DescriptorLayout,
    machine: Machine,
    settings: Settings,
) -> Lowered {
    let func = &mut shader.functions[entry];
    if layout.has_images() {
        images::lower(func, &shader.globals, layout)?;
    }
    let may_lower = |kind| matches!(kind, InstKind::Intrinsic(op) if !is_load_or_store(op));
    let _ = lower_fully(func, may_lower, |b, inst| {
        let op = b.func.as_intrinsic(inst)?;
        descriptors::lower(b, inst, op, layout)
            .or_else(|| subgroups::lower(b, inst, op, machine.lanes() as u8))
            .or_else(|| atomics::lower(b, inst, op, machine.target))
    });
    Passes::Split.run(shader, settings)?;
    if shader.globals.stage != Stage::Compute {
        Passes::Simplify.run(shader, settings)?;
    }
    Passes::Join.run(shader, settings)?;
    let func = &mut shader.functions[entry];
    let _ = alu::lower(func, &shader.globals.header, machine.target) | offsets::fold(func);
    Passes::Tidy.run(shader, settings)?;
    if shader.globals.stage == Stage::Fragment && machine.target >= Target::Gfx1100 {
        graphics::hoist_attribute_loads(&mut shader.functions[entry]);
    }
    let _ = waterfall::lower(&mut shader.functions[entry]);
    Ok(())
}

fn is_load_or_store(op: IntrinsicOp) -> bool {
    matches!(op.info().effect, Effect::Load(_) | Effect::Store(_))
}

/// RADV's last dump reads arguments by their position in a list that it does not print.
fn refuse_final_form(shader: &Shader) -> Result<(), Diagnostic> {
    use IntrinsicOp::{LoadScalarArgAmd, LoadVectorArgAmd};
    for (_, func) in shader.functions.iter() {
        let reads_argument = |&inst: &Value| {
            matches!(func.as_intrinsic(inst), Some(LoadScalarArgAmd | LoadVectorArgAmd))
        };
        if let Some(inst) = func.all_insts().find(reads_argument) {
            return Err(Diagnostic::error(
                "this is RADV's final form, which does not say where its arguments are",
            )
            .label(func.span(inst), "the text does not tell which register this is")
            .help(
                "take an earlier dump: run with `NIR_DEBUG=print`, and pick a shader from before \
                     `radv_nir_apply_pipeline_layout` with `nirt log` and `--shader`",
            ));
        }
    }
    Ok(())
}

/// The low and the high word of a 64-bit scalar.
fn split(b: &mut Builder, value: impl Into<Src>) -> [Value; 2] {
    let value = value.into();
    [b.unpack_64_2x32_split_x(value), b.unpack_64_2x32_split_y(value)]
}

/// Replaces each instruction that `pick` accepts and `lower` gives a value for, and then those
/// that this has made.
fn lower_fully(
    func: &mut Function,
    pick: impl Fn(InstKind) -> bool,
    mut lower: impl FnMut(&mut Builder, Inst) -> Option<Value>,
) -> Progress {
    let (mut picked, mut progress) =
        (func.collect_insts(|it| pick(func.kind(it))), Progress::Unchanged);
    while !picked.is_empty() {
        let first_new = func.inst_capacity();
        progress |= func.rewrite_each(picked, |b, inst| lower(b, inst).into());
        let made = (first_new..func.inst_capacity()).map(Inst::new);
        picked = made.filter(|&inst| pick(func.kind(inst))).collect();
    }
    progress
}
