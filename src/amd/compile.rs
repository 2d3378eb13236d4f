//! The back end's pipeline.

use super::isa::{FloatMode, HardwareStage, Header, Linkage, MAX_SCRATCH_BYTES, Machine};
use super::isel::{self, Compute, Graphics, Stage};
use super::lower::{self, DescriptorLayout, graphics};
use super::mir::{Program, RegisterCounts};
use super::stage::{self, Placement};
use super::{Assembly, finish, opt, regalloc};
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
    /// Fused operations, legal operands, and no repeated or dead code
    Optimize,
    /// Loads moved up
    Schedule,
    /// Spill code, still on virtual registers
    Spill,
    /// Physical registers, and moves for phis and copies
    Regalloc,
    /// Fewer branches, the shortest encodings, and dual issue
    Peephole,
    /// Waits for memory, and barriers as instructions
    Waitcnt,
    /// Whatever the target's hazards need
    Hazards,
}

/// A shader whose NIR is ready for selection.
pub struct Lowered<'a> {
    shader: &'a Shader,
    entry: FuncId,
    layout: DescriptorLayout,
    header: Header,
    stage: Box<dyn Stage>,
    /// The most registers to use. Whatever does not fit is spilled.
    pub limits: RegisterCounts,
}

impl<'a> Lowered<'a> {
    /// For the hardware stage that suits the shader.
    pub fn new(
        shader: &'a mut Shader,
        machine: Machine,
        settings: Settings,
    ) -> Result<Self, Vec<Diagnostic>> {
        Self::placed(shader, machine, Placement::default(), settings)
    }

    pub fn placed(
        shader: &'a mut Shader,
        machine: Machine,
        placement: Placement,
        settings: Settings,
    ) -> Result<Self, Vec<Diagnostic>> {
        let hardware = placement.choose(&shader.globals, machine)?;
        let entry = lower::prepare(shader, settings)?;
        stage::check_barriers(&shader.functions[entry], hardware)?;
        let mut header = first_header(&shader.globals, machine, hardware)?;
        let mut earlier = placement.earlier;
        let mut halves = vec![(&mut *shader, entry)];
        if let Some(earlier) = &mut earlier {
            let entry = lower::prepare(earlier, settings)?;
            halves.insert(0, (earlier, entry));
        }
        lower::to_stage(&mut halves, &mut header, settings)?;
        let mut layout = DescriptorLayout::default();
        for (half, entry) in &halves {
            layout.add_resources(&half.functions[*entry], &half.globals)?;
        }
        header.bindings = layout.place()?;
        for (half, entry) in &mut halves {
            lower::finish(half, *entry, &layout, machine, settings)?;
            add_memory_and_modes(&mut header, &half.globals)?;
        }
        if let [(first, first_entry), (second, _)] = &mut halves[..] {
            graphics::merge(first.functions.remove(*first_entry), &mut second.functions[entry]);
        }
        let stage: Box<dyn Stage> = match shader.globals.stage {
            ops::Stage::Compute => Box::new(Compute),
            _ => Box::new(Graphics { hardware, shaders: header.linkage.shaders.clone() }),
        };
        Ok(Self { shader, entry, layout, header, stage, limits: RegisterCounts::UNLIMITED })
    }

    pub fn shader(&self) -> &Shader {
        self.shader
    }

    /// Runs the steps up to and including `last`. With `verifies`, the register allocator's work
    /// is checked.
    pub fn compile(&self, last: Step, verifies: bool) -> Result<Program, Box<Diagnostic>> {
        if last > Step::Isel {
            stage::check_has_assembly(&self.shader.globals)?;
        }
        // Values are kept far from their uses only if that spills nothing.
        let mut is_thrifty = false;
        let (mut program, assignment) = loop {
            let mut program = self.on_virtual_registers(last, is_thrifty)?;
            if last < Step::Spill {
                return Ok(program);
            }
            match regalloc::assign(&mut program, is_thrifty)? {
                Some(assignment) => break (program, assignment),
                None => is_thrifty = true,
            }
        };
        if verifies {
            regalloc::check_assignment(&program, &assignment.places).map_err(|why| {
                Diagnostic::error(format!("register allocation went wrong: {why}"))
                    .note("this is a bug in nirt")
            })?;
        }
        if last >= Step::Regalloc {
            regalloc::apply(&mut program, &assignment)?;
        }
        if last >= Step::Peephole {
            finish::set_lds_limit(&mut program);
            if program.blocks.len() > 1 {
                finish::remove_idle_scalar_writes(&mut program);
                finish::simplify_branches(&mut program);
            }
            finish::remove_idle_scalar_writes(&mut program);
            finish::choose_forms(&mut program, assignment.spare_sgpr);
            finish::pair_dual_issue(&mut program);
        }
        if last >= Step::Waitcnt {
            finish::insert_waits(&mut program);
        }
        if last >= Step::Hazards {
            finish::avoid_hazards(&mut program);
        }
        Ok(program)
    }

    /// Runs every step. With `verifies`, each instruction is also checked against its encoding.
    pub fn assemble(&self, verifies: bool) -> Result<Assembly, Box<Diagnostic>> {
        Ok(Assembly::new(self.compile(Step::Hazards, verifies)?, verifies)?)
    }

    fn on_virtual_registers(
        &self,
        last: Step,
        is_thrifty: bool,
    ) -> Result<Program, Box<Diagnostic>> {
        let (func, globals) = (&self.shader.functions[self.entry], &self.shader.globals);
        let mut program =
            isel::select(func, globals, &self.layout, &*self.stage, self.header.clone())?;
        program.limits = self.limits;
        if last >= Step::Optimize {
            opt::combine(&mut program);
            if !is_thrifty {
                opt::pair_lds_accesses(&mut program);
            }
            opt::legalize(&mut program);
            opt::reuse(&mut program, is_thrifty);
        }
        if last >= Step::Schedule && !is_thrifty {
            opt::schedule(&mut program);
        }
        Ok(program)
    }
}

fn header_span(globals: &Globals, key: &str) -> Span {
    globals.header.line(key).map_or(Span::NONE, |line| line.span)
}

fn first_header(
    globals: &Globals,
    machine: Machine,
    stage: HardwareStage,
) -> Result<Header, Diagnostic> {
    if globals.stage != ops::Stage::Compute {
        let workgroup_size = globals.header.workgroup_size().unwrap_or([machine.lanes(), 1, 1]);
        let linkage = Linkage { shaders: vec![globals.stage], ..Linkage::default() };
        return Ok(Header { stage, workgroup_size, linkage, ..Header::new(machine) });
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
    let scratch = within(scratch, MAX_SCRATCH_BYTES, "scratch", "scratch memory")?;
    header.scratch_bytes = header.scratch_bytes.max(scratch);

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
