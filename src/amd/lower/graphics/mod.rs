//! Turns the inputs and outputs of a graphics shader into what its hardware stage does: accesses
//! to LDS and rings, exports, and messages. Each value is placed by its `io_semantics`.

mod build;
mod exports;
mod fragment;
mod geometry;
mod merge;
mod ngg;
mod outputs;
mod passes;
mod pieces;
mod slots;
mod tessellation;
mod vertex;

pub use exports::ExportFlags;
pub use fragment::hoist_attribute_loads;
pub use merge::merge;
pub use passes::PASSES;

use crate::amd::isa::{Fact, HardwareStage, Header, Linkage, Machine};
use crate::diag::{Diagnostic, Span};
use crate::ir::{FuncId, Function, Globals, InstKind, Jump, Shader};
use crate::ops::{IntrinsicOp, Modes, Stage};
use slots::Slots;

type Lowered<T = ()> = Result<T, Diagnostic>;

/// The most invocations that a workgroup of any graphics stage has.
const MAX_GROUP_LANES: u32 = 256;

/// One shader on its way to a hardware stage.
struct Lowering<'a> {
    func: &'a mut Function,
    globals: &'a mut Globals,
    machine: Machine,
    linkage: Linkage,
}

/// How the shader before this one has stored its vertices.
struct Upstream {
    slots: Slots,
    /// `None` if that shader is compiled apart, so that the driver passes it.
    stride: Option<u32>,
}

impl Upstream {
    const UNKNOWN: Self = Self { slots: Slots::Fixed, stride: None };
}

impl<'a> Lowering<'a> {
    /// The code that is added at the end of the function must run, and see every access.
    fn new(shader: &'a mut Shader, entry: FuncId, machine: Machine) -> Lowered<Self> {
        let (func, globals) = (&mut shader.functions[entry], &mut shader.globals);
        for inst in func.all_insts() {
            let (what, passes) = match func.kind(inst) {
                InstKind::Call(_) => ("a call", "inline-functions"),
                InstKind::Jump(Jump::Return) => ("a return", "lower-returns"),
                InstKind::Jump(Jump::Halt) if globals.stage != Stage::Fragment => {
                    return Err(Diagnostic::error("only a fragment can halt").at(func.span(inst)));
                }
                InstKind::Deref(it)
                    if it.modes.intersects(Modes::VARYING) && func.is_used(inst) =>
                {
                    ("a deref of an input or output", "lower-io")
                }
                _ => continue,
            };
            return Err(Diagnostic::error(format!("{what} is in the way of the stage's lowering"))
                .at(func.span(inst))
                .help(format!("run `{passes}` first")));
        }
        let linkage = Linkage { shaders: vec![globals.stage], ..Linkage::default() };
        Ok(Self { func, globals, machine, linkage })
    }

    fn line_span(&self, key: &str) -> Span {
        self.globals.header.line(key).map_or(Span::NONE, |line| line.span)
    }

    /// A shader that has been through these lowerings would be wrapped up twice.
    fn refuse_lowered(&self) -> Lowered {
        use IntrinsicOp::{
            ExportAmd, LoadBufferAmd, LoadMergedWaveInfoAmd, SendmsgAmd, StoreBufferAmd,
        };
        let is_late = |op| {
            matches!(
                op,
                ExportAmd | LoadBufferAmd | LoadMergedWaveInfoAmd | SendmsgAmd | StoreBufferAmd
            )
        };
        match self.func.all_insts().find(|&inst| self.func.as_intrinsic(inst).is_some_and(is_late))
        {
            Some(inst) => {
                Err(Diagnostic::error("the shader is already lowered to a hardware stage")
                    .at(self.func.span(inst))
                    .help("compile it as it was while it still had `store_output`"))
            }
            None => Ok(()),
        }
    }

    fn load_inputs(&mut self, upstream: &Upstream) -> Lowered {
        self.refuse_lowered()?;
        match self.globals.stage {
            Stage::Vertex => self.fetch_vertex_inputs(),
            Stage::TessCtrl => self.load_control_inputs(upstream),
            Stage::TessEval => self.load_evaluation_inputs(),
            Stage::Geometry => self.load_geometry_inputs(upstream),
            _ => self.load_fragment_inputs(),
        }
    }

    /// Lowers the whole shader, and fills in what the header says about its launch.
    fn run(mut self, upstream: &Upstream, header: &mut Header) -> Lowered {
        self.load_inputs(upstream)?;
        let is_merged = header.stage.is_merged(self.machine);
        header.lds_bytes = match header.stage {
            HardwareStage::Ls => {
                self.store_vertex(&Slots::Fixed, true)?;
                tessellation::TESSELLATION_LDS_BYTES
            }
            HardwareStage::Hs => {
                self.store_control_outputs(upstream)?;
                tessellation::TESSELLATION_LDS_BYTES
            }
            HardwareStage::Es => {
                let stride = self.store_vertex(&Slots::Fixed, is_merged)?;
                if is_merged { self.reserve_inputs(Some(stride)) } else { 0 }
            }
            HardwareStage::Gs => {
                self.emit_to_ring()?;
                if is_merged { self.reserve_inputs(upstream.stride) } else { 0 }
            }
            HardwareStage::Ngg if self.globals.stage == Stage::Geometry => {
                self.reserve_inputs(upstream.stride);
                self.emit_through_ngg(upstream)?
            }
            HardwareStage::Ngg => self.export_through_ngg().map(|()| 0)?,
            HardwareStage::Vs => self.export_vertex().map(|()| 0)?,
            HardwareStage::Fs | HardwareStage::Cs => self.export_fragment().map(|()| 0)?,
        };
        let has_group = is_merged || matches!(header.stage, HardwareStage::Ls | HardwareStage::Hs);
        header.workgroup_size =
            [if has_group { MAX_GROUP_LANES } else { self.machine.lanes() }, 1, 1];
        header.linkage = self.linkage;
        Ok(())
    }

    /// Sets the limits of a geometry workgroup, and returns the LDS that its inputs take.
    fn reserve_inputs(&mut self, stride: Option<u32>) -> u32 {
        let (vertices, bytes) = geometry::input_area(stride);
        self.linkage.facts.insert(Fact::GroupVertices, vertices);
        self.linkage.facts.insert(Fact::GroupPrimitives, geometry::MAX_GROUP_PRIMITIVES);
        bytes
    }
}

/// Whether shaders of this stage have inputs and outputs that [`lower`] places.
pub fn applies_to(stage: Stage) -> bool {
    use Stage::*;
    matches!(stage, Vertex | TessCtrl | TessEval | Geometry | Fragment)
}

/// Lowers a shader, or both halves of a merged stage, to the hardware stage in `header`, and says
/// there how it is launched. [`merge`] later makes one function of two halves.
pub fn lower(halves: &mut [(&mut Shader, FuncId)], header: &mut Header) -> Lowered {
    let machine = header.machine;
    let mut halves = halves.iter_mut().rev().map(|half| Lowering::new(half.0, half.1, machine));
    let Some(second) = halves.next().transpose()? else { return Ok(()) };
    let Some(mut first) = halves.next().transpose()? else {
        return second.run(&Upstream::UNKNOWN, header);
    };
    let loads = pieces::survey(second.func, Modes::SHADER_IN, &[IntrinsicOp::LoadPerVertexInput])?;
    let slots = Slots::between(&first.stored_outputs()?, &loads);
    first.load_inputs(&Upstream::UNKNOWN)?;
    let stride = first.store_vertex(&slots, true)?;
    second.run(&Upstream { slots, stride: Some(stride) }, header)?;
    let linkage = &mut header.linkage;
    linkage.shaders.insert(0, first.globals.stage);
    linkage.inputs = first.linkage.inputs;
    linkage.facts.extend(first.linkage.facts);
    Ok(())
}
