//! The flags that place a shader in a hardware stage.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::job::Finished;
use crate::amd::isa::{HardwareStage, Machine};
use crate::amd::stage::{Placement, first_half};
use crate::amd::{Lowered, Step};
use crate::cli::{Failure, Io};
use crate::diag::{Diagnostic, Source};
use crate::ir::Shader;
use crate::passes::{Pipeline, Settings};

#[derive(clap::Args)]
pub struct StageArguments {
    /// What the shader runs as: cs, ls, hs, es, gs, vs, ngg or fs. The default follows the target
    /// and `next_stage`
    #[arg(long, value_name = "STAGE")]
    hw_stage: Option<HardwareStage>,
    /// The vertex or evaluation shader that runs first in the same waves, from gfx900 on. The
    /// passes run on it too
    #[arg(long, value_name = "FILE")]
    merge_with: Option<PathBuf>,
    #[arg(skip)]
    earlier: OnceLock<(Source, Shader)>,
}

impl StageArguments {
    /// Reads the shader to merge with, and runs the passes on it.
    pub fn load(
        &self,
        pipeline: &Pipeline,
        settings: Settings,
        io: &mut Io,
    ) -> Result<(), Failure> {
        let Some(path) = &self.merge_with else { return Ok(()) };
        let (source, mut shader) = io.load_shader(path, None)?;
        if let Err(errors) = pipeline.run(&mut shader, settings, &mut []) {
            io.report_all(&source, &errors);
            return Err(Failure::reported());
        }
        self.earlier.get_or_init(|| (source, shader));
        Ok(())
    }

    /// The earlier shader is first compiled alone, so that messages can point into its file.
    pub fn placement(
        &self,
        shader: &Shader,
        machine: Machine,
        settings: Settings,
        finished: &mut Finished,
    ) -> Result<Placement, Vec<Diagnostic>> {
        let Some((source, earlier)) = self.earlier.get() else {
            return Ok(Placement { stage: self.hw_stage, earlier: None });
        };
        let stage = Some(first_half(&earlier.globals, &shader.globals, machine)?);
        let outcome = Lowered::placed(
            &mut earlier.clone(),
            machine,
            Placement { stage, earlier: None },
            settings,
        )
        .and_then(|alone| alone.compile(Step::Isel, false).map(drop).map_err(|error| vec![*error]));
        if let Err(errors) = outcome {
            finished.messages.extend(errors.iter().map(|error| error.render(source, false) + "\n"));
            return Err(Diagnostic::error(format!("{} cannot be merged", source.name)).into());
        }
        Ok(Placement { stage: self.hw_stage, earlier: Some(earlier.clone()) })
    }
}
