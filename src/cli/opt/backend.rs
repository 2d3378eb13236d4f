//! The flags of the AMD back end, and what they print.

use std::fmt::Write;

use super::job::Finished;
use super::stage::StageArguments;
use crate::amd::isa::{Machine, Target, WaveSize};
use crate::amd::{Lowered, Step};
use crate::cli::Failure;
use crate::diag::{Diagnostic, Source};
use crate::ir::Shader;
use crate::passes::Settings;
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
    /// Print the machine IR after this step. The default is `isel`
    #[arg(long, value_enum, value_name = "STEP")]
    pub stop_after: Option<Step>,
    /// Put each NIR instruction above its code
    #[arg(long)]
    annotate: bool,
}

impl BackendArguments {
    /// Refuses flags that no shader could satisfy.
    pub fn check(&self) -> Result<(), Failure> {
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

    pub fn emit(
        &self,
        shader: &mut Shader,
        settings: Settings,
        source: &Source,
        finished: &mut Finished,
    ) -> Result<(), Vec<Diagnostic>> {
        let machine = self.machine(shader);
        let placement = self.stage.placement(shader, machine, settings, finished)?;
        let lowered = Lowered::placed(shader, machine, placement, settings)?;
        let step = self.stop_after.unwrap_or(Step::Isel);
        if step == Step::Lower {
            syntax::print(lowered.shader(), &mut finished.output);
            return Ok(());
        }
        let program = lowered.compile(step).map_err(|error| vec![*error])?;
        let annotation = self.annotate.then_some(source.text.as_str());
        let _ = write!(finished.output, "{}", program.display(annotation));
        Ok(())
    }
}
