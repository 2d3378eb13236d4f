//! A row of the registry.

use super::{Context, PassOption};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Function, Globals, Progress, Shader};

type FunctionPass = fn(&mut Function, &mut Globals, &mut Context) -> Progress;
type ShaderPass = fn(&mut Shader, &mut Context) -> Result<Progress, Diagnostic>;

/// A pass's code.
#[derive(Clone, Copy)]
pub enum Run {
    /// Runs on each function that has a body.
    Function(FunctionPass),
    /// Runs once, and may refuse the shader.
    Shader(ShaderPass),
}

/// A named transformation. Start from [`Pass::function`] or [`Pass::shader`].
#[derive(Clone, Copy)]
pub struct Pass {
    /// Also found as `nir_` and the name with underscores.
    pub name: &'static str,
    /// One line, without a full stop.
    pub summary: &'static str,
    /// How it differs from Mesa's pass, in whole sentences.
    pub differences: &'static str,
    /// Mesa's other names, without `nir_`, each with any options that it implies:
    /// `opt_combine_memory_barriers:combine=memory`.
    pub aliases: &'static [&'static str],
    pub options: &'static [PassOption],
    /// The edits that can give it new work. Without one, a pipeline does not run it again.
    pub depends_on: Changes,
    /// Whether its own edits give it no new work.
    pub is_idempotent: bool,
    pub run: Run,
}

impl Pass {
    pub const fn function(name: &'static str, summary: &'static str, run: FunctionPass) -> Self {
        Self::new(name, summary, Run::Function(run))
    }

    pub const fn shader(name: &'static str, summary: &'static str, run: ShaderPass) -> Self {
        Self::new(name, summary, Run::Shader(run))
    }

    const fn new(name: &'static str, summary: &'static str, run: Run) -> Self {
        let depends_on = Changes::all();
        Self {
            name,
            summary,
            differences: "",
            aliases: &[],
            options: &[],
            depends_on,
            is_idempotent: false,
            run,
        }
    }

    pub const fn differences(self, differences: &'static str) -> Self {
        Self { differences, ..self }
    }

    pub const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub const fn options(self, options: &'static [PassOption]) -> Self {
        Self { options, ..self }
    }

    pub const fn depends_on(self, changes: &[Changes]) -> Self {
        let (mut depends_on, mut position) = (Changes::empty(), 0);
        while position < changes.len() {
            depends_on = depends_on.union(changes[position]);
            position += 1;
        }
        Self { depends_on, ..self }
    }

    pub const fn idempotent(self) -> Self {
        Self { is_idempotent: true, ..self }
    }
}
