//! The flags of the AMD back end, and what they print.

use std::fmt::Write;

use clap::value_parser;

use super::Emit;
use super::job::{Finished, Job};
use super::stage::StageArguments;
use crate::amd::isa::{Machine, Target, WaveSize};
use crate::amd::{Lowered, Step};
use crate::cli::Failure;
use crate::diag::Diagnostic;
use crate::ir::Shader;
use crate::syntax;

#[derive(clap::Args)]
#[command(next_help_heading = "AMD back end (--emit=asm and --emit=mir)")]
pub struct BackendArguments {
    /// The GPU: gfx803, gfx900, gfx1030 or gfx1100
    #[arg(long, default_value = "gfx1030", value_name = "GPU")]
    target: Target,
    /// Lanes in a wave: 64, or from gfx1030 on 32. The default is the size that the shader
    /// requires, and otherwise 64
    #[arg(long, value_name = "LANES")]
    wave_size: Option<WaveSize>,
    #[command(flatten)]
    pub stage: StageArguments,
    /// Spill rather than use more SGPRs than this
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(32..))]
    max_sgprs: Option<u32>,
    /// Spill rather than use more VGPRs than this
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(24..))]
    max_vgprs: Option<u32>,
    /// Print the machine IR after this step. The default is `isel`
    #[arg(long, value_enum, value_name = "STEP")]
    stop_after: Option<Step>,
    /// Put each NIR instruction above its code
    #[arg(long)]
    annotate: bool,
    /// End the assembly with its instructions, code size, registers, memory and occupancy
    #[arg(long)]
    stats: bool,
}

impl BackendArguments {
    /// Refuses flags that no shader could satisfy.
    pub(super) fn check(&self, emit: Emit) -> Result<(), Failure> {
        let misuses = [
            (self.stop_after.is_some() && emit != Emit::Mir, "`--stop-after` needs `--emit=mir`"),
            (
                self.stats && emit != Emit::Asm,
                "`--stats` needs `--emit=asm`; `--pass-stats` is for passes",
            ),
            (
                self.annotate && !matches!(emit, Emit::Asm | Emit::Mir),
                "`--annotate` needs `--emit=asm` or `--emit=mir`",
            ),
        ];
        if let Some((_, message)) = misuses.into_iter().find(|misuse| misuse.0) {
            return Err(Failure::usage(Diagnostic::error(message)));
        }
        let machine = Machine::new(self.target, self.wave_size.unwrap_or(WaveSize::Wave64));
        machine.map(drop).map_err(|why| Failure::usage(Diagnostic::error(why)))
    }

    fn machine(&self, shader: &Shader) -> Machine {
        let header = &shader.globals.header;
        let largest = header.number("max_subgroup_size").or_else(|| header.number("subgroup_size"));
        let needs_wave32 = largest == Some(32) && self.target.info().has_wave32;
        let fitting = if needs_wave32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        Machine { target: self.target, wave_size: self.wave_size.unwrap_or(fitting) }
    }
}

impl Job<'_> {
    pub(super) fn lower<'s>(
        &self,
        shader: &'s mut Shader,
        finished: &mut Finished,
    ) -> Result<Lowered<'s>, Vec<Diagnostic>> {
        let (backend, settings) = (&self.arguments.backend, self.arguments.passes.settings());
        let machine = backend.machine(shader);
        let placement = backend.stage.placement(shader, machine, settings, finished)?;
        let mut lowered = Lowered::placed(shader, machine, placement, settings)?;
        lowered.limits.sgprs = backend.max_sgprs.unwrap_or(u32::MAX);
        lowered.limits.vgprs = backend.max_vgprs.unwrap_or(u32::MAX);
        Ok(lowered)
    }

    /// For the report, whatever is emitted.
    pub(super) fn annotated_assembly(&self, mut shader: Shader) -> Result<String, Vec<Diagnostic>> {
        let lowered = self.lower(&mut shader, &mut Finished::default())?;
        let assembly = lowered.assemble(false).map_err(|error| vec![*error])?;
        let mut text = String::new();
        let _ = assembly.write(&mut text, Some(&self.source.text));
        let _ = write!(text, "{}", assembly.statistics());
        Ok(text)
    }

    pub(super) fn compile(
        &self,
        lowered: &Lowered,
        finished: &mut Finished,
    ) -> Result<(), Vec<Diagnostic>> {
        let backend = &self.arguments.backend;
        let annotation = backend.annotate.then_some(self.source.text.as_str());
        let (out, verifies) = (&mut finished.output, self.arguments.validate_each);
        match backend.stop_after.or((self.arguments.emit == Emit::Mir).then_some(Step::Isel)) {
            Some(Step::Lower) => syntax::print(lowered.shader(), out),
            Some(step) => {
                let program = lowered.compile(step, verifies).map_err(|error| vec![*error])?;
                let _ = write!(out, "{}", program.display(annotation));
            }
            None => {
                let assembly = lowered.assemble(verifies).map_err(|error| vec![*error])?;
                let _ = assembly.write(out, annotation);
                if backend.stats {
                    let _ = write!(out, "{}", assembly.statistics());
                }
            }
        }
        Ok(())
    }
}
