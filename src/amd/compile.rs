//! The back end's pipeline.

use super::isa::{FloatMode, Header, MAX_SCRATCH_BYTES, Machine};
use super::isel::{self, Compute, Stage};
use super::lower::{self, DescriptorLayout};
use super::mir::Program;
use crate::diag::{Diagnostic, Span};
use crate::ir::{FuncId, Globals, Shader};
use crate::num::Rounding;
use crate::ops;
use crate::passes::Settings;

const MAX_INVOCATIONS: u32 = 1024;

/// The steps of the back end, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Step {
    /// NIR as selection reads it
    Lower,
    /// Instruction selection, with control flow through `exec`
    Isel,
}

/// A shader whose NIR is ready for selection.
pub struct Lowered<'a> {
    shader: &'a Shader,
    entry: FuncId,
    layout: DescriptorLayout,
    header: Header,
    stage: Box<dyn Stage>,
}

impl<'a> Lowered<'a> {
    pub fn new(
        shader: &'a mut Shader,
        machine: Machine,
        settings: Settings,
    ) -> Result<Self, Vec<Diagnostic>> {
        let entry = lower::prepare(shader, settings)?;
        let mut header = compute_header(&shader.globals, machine).map_err(|error| vec![error])?;
        let mut layout = DescriptorLayout::default();
        layout.add_buffers(&shader.functions[entry], &shader.globals);
        header.bindings = layout.place().map_err(|error| vec![error])?;
        lower::finish(shader, entry, &layout, machine, settings)?;
        add_memory_and_modes(&mut header, &shader.globals).map_err(|error| vec![error])?;
        Ok(Self { shader, entry, layout, header, stage: Box::new(Compute) })
    }

    pub fn shader(&self) -> &Shader {
        self.shader
    }

    /// Runs the steps up to and including `last`.
    pub fn compile(&self, _last: Step) -> Result<Program, Box<Diagnostic>> {
        let (func, globals) = (&self.shader.functions[self.entry], &self.shader.globals);
        isel::select(func, globals, &self.layout, &*self.stage, self.header.clone())
    }
}

fn header_span(globals: &Globals, key: &str) -> Span {
    globals.header.line(key).map_or(Span::NONE, |line| line.span)
}

fn compute_header(globals: &Globals, machine: Machine) -> Result<Header, Diagnostic> {
    if globals.stage != ops::Stage::Compute {
        return Err(Diagnostic::error(format!(
            "a {} shader cannot be compiled",
            globals.stage.name()
        )));
    }
    let span = header_span(globals, "workgroup_size");
    let Some(workgroup_size) = globals.header.workgroup_size() else {
        return Err(Diagnostic::error("the workgroup's size must be known")
            .at(span)
            .help("give it in the header, as in `workgroup_size: 64, 1, 1`"));
    };
    let header = Header { workgroup_size, ..Header::new(machine) };
    if header.invocations() > MAX_INVOCATIONS {
        let message = format!("a workgroup has at most {MAX_INVOCATIONS} invocations");
        return Err(Diagnostic::error(message).at(span));
    }
    Ok(header)
}

/// What lowering has laid out, and the float mode that the shader asks for.
fn add_memory_and_modes(header: &mut Header, globals: &Globals) -> Result<(), Diagnostic> {
    let (nir, machine) = (&globals.header, header.machine);
    let within = |bytes: u64, limit: u32, key: &str, what: &str| {
        u32::try_from(bytes).ok().filter(|&bytes| bytes <= limit).ok_or_else(|| {
            let message = format!(
                "the shader needs {bytes} bytes of {what}, and {} has {limit}",
                machine.target
            );
            Diagnostic::error(message).at(header_span(globals, key))
        })
    };
    let shared =
        within(nir.shared_size(), machine.info().lds_bytes, "shared_size", "shared memory")?;
    header.lds_bytes = header.lds_bytes.max(shared);
    let scratch = nir.number("scratch").unwrap_or(0).saturating_add(3) & !3;
    header.scratch_bytes = within(scratch, MAX_SCRATCH_BYTES, "scratch", "scratch memory")?;

    let [half, single, double] = nir.float_modes().0;
    let rounds_to_zero = |mode: crate::num::FloatMode| mode.rounding == Rounding::TowardZero;
    let keeps_others = nir.preserves_denormals(16)
        || nir.preserves_denormals(64)
        || !(half.flush_denormals || double.flush_denormals);
    let fields = [
        (FloatMode::ROUND_32_TOWARD_ZERO, rounds_to_zero(single)),
        (FloatMode::ROUND_16_64_TOWARD_ZERO, rounds_to_zero(half) || rounds_to_zero(double)),
        (FloatMode::KEEP_DENORMALS_32, nir.preserves_denormals(32)),
        (FloatMode::KEEP_DENORMALS_16_64, keeps_others),
    ];
    header.float_mode = FloatMode(fields.into_iter().filter(|it| it.1).map(|it| it.0).sum());
    Ok(())
}
