//! One shader, from its text to its output.

use std::ops::Range;

use super::{Arguments, Emit};
use crate::cli::Exit;
use crate::cli::shader::read_shader;
use crate::debug::ValidateEach;
use crate::diag::{Diagnostic, Source};
use crate::ir::Shader;
use crate::passes::{Observer, Pipeline};
use crate::syntax;
use crate::validate::{expected, validate_changed};

/// A file, or a part of one. Jobs run in parallel, so they write to strings.
pub struct Job<'a> {
    pub arguments: &'a Arguments,
    pub pipeline: &'a Pipeline,
    pub source: &'a Source,
    pub part: Range<usize>,
    /// Whether messages are coloured.
    pub color: bool,
}

pub struct Finished {
    pub output: String,
    /// For standard error.
    pub messages: String,
    pub exit: Exit,
}

impl Job<'_> {
    pub fn run(&self) -> Finished {
        let mut finished =
            Finished { output: String::new(), messages: String::new(), exit: Exit::Success };
        let mut diagnostics = Vec::new();
        if let Some(mut shader) =
            read_shader(self.source, self.part.clone(), self.arguments.shader, &mut diagnostics)
        {
            let outcome =
                self.transform(&mut shader).and_then(|()| self.emit(&shader, &mut finished));
            diagnostics.extend(outcome.err().into_iter().flatten());
        }
        if self.arguments.verify_diagnostics {
            diagnostics = expected::check(self.source, self.part.clone(), &diagnostics);
        }
        for diagnostic in &diagnostics {
            finished.messages.extend([&diagnostic.render(self.source, self.color), "\n"]);
        }
        finished.exit = Exit::from_success(!diagnostics.iter().any(Diagnostic::is_error));
        finished
    }

    fn transform(&self, shader: &mut Shader) -> Result<(), Vec<Diagnostic>> {
        let mut validate_each = self.arguments.validate_each.then(ValidateEach::default);
        let mut observers: Vec<&mut dyn Observer> = Vec::new();
        observers.extend(validate_each.as_mut().map(|each| each as &mut dyn Observer));
        let progress =
            self.pipeline.run(shader, self.arguments.passes.settings(), &mut observers)?;
        let errors = if progress.is_changed() { validate_changed(shader) } else { Vec::new() };
        let blame =
            |error: Diagnostic| error.note("a pass broke the shader; --validate-each names it");
        if errors.is_empty() { Ok(()) } else { Err(errors.into_iter().map(blame).collect()) }
    }

    fn emit(&self, shader: &Shader, finished: &mut Finished) -> Result<(), Vec<Diagnostic>> {
        match self.arguments.emit {
            Emit::Nir => {
                finished.output.reserve(self.part.len().min(1 << 26));
                syntax::print(shader, &mut finished.output);
            }
            Emit::None => {}
        }
        Ok(())
    }
}
