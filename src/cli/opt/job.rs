//! One shader, from its text to its output.

use std::ops::Range;

use super::{Arguments, Emit, crash};
use crate::cli::Exit;
use crate::cli::shader::read_shader;
use crate::debug::{
    Statistics, Timeline, ValidateEach, VerifyEach, Watch, WatchOptions, catch_panic, write_dot,
};
use crate::diag::{Diagnostic, Source};
use crate::ir::Shader;
use crate::passes::{Observer, Pipeline};
use crate::syntax;
use crate::validate::{expected, validate_changed};

/// A file, or a part of one. Jobs run in parallel, so they write to strings.
pub struct Job<'a> {
    pub arguments: &'a Arguments,
    pub pipeline: &'a Pipeline,
    pub watch: &'a WatchOptions,
    pub source: &'a Source,
    pub part: Range<usize>,
    /// Whether messages are coloured.
    pub color: bool,
}

#[derive(Default)]
pub struct Finished {
    pub output: String,
    /// For standard error.
    pub messages: String,
    pub exit: Exit,
    pub statistics: Statistics,
    pub timeline: Option<Timeline>,
    /// The steps that ran, if there was a limit.
    pub passes: Vec<String>,
}

impl Job<'_> {
    pub fn run(&self) -> Finished {
        let (mut finished, mut diagnostics) = (Finished::default(), Vec::new());
        if let Some(mut shader) = self.read(&mut diagnostics) {
            let outcome = self
                .watch_passes(&mut shader, &mut finished, &mut diagnostics)
                .and_then(|()| self.emit(&mut shader, &mut finished));
            let errors = outcome.err().unwrap_or_default();
            if let Some(timeline) = finished.timeline.as_mut().filter(|_| !errors.is_empty()) {
                timeline.fail(errors.iter().map(|error| error.render(self.source, false)));
            }
            diagnostics.extend(errors);
        }
        if self.arguments.verify_diagnostics {
            diagnostics = expected::check(self.source, self.part.clone(), &diagnostics);
        }
        for diagnostic in &diagnostics {
            finished.messages.extend([&diagnostic.render(self.source, self.color), "\n"]);
        }
        let exit = Exit::from_success(!diagnostics.iter().any(Diagnostic::is_error));
        Finished { exit: exit.max(finished.exit), ..finished }
    }

    fn read(&self, diagnostics: &mut Vec<Diagnostic>) -> Option<Shader> {
        read_shader(self.source, self.part.clone(), self.arguments.shader, diagnostics)
    }

    /// Runs the passes, and keeps what the debugging flags ask for even if one of them panics.
    fn watch_passes(
        &self,
        shader: &mut Shader,
        finished: &mut Finished,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<(), Vec<Diagnostic>> {
        let mut watch = (!self.watch.is_idle())
            .then(|| Watch::new(self.watch, self.source, shader, self.color));
        let layout = self.arguments.passes.settings().layout;
        let mut verify_each = self.arguments.verify_each.then(|| VerifyEach::new(layout));
        let outcome = catch_panic(|| self.transform(shader, watch.as_mut(), verify_each.as_mut()));
        diagnostics.extend(verify_each.iter().flat_map(VerifyEach::warnings));
        if let Some(watch) = watch {
            diagnostics.extend(watch.remarks);
            (finished.messages, finished.passes) = (watch.log, watch.passes);
            (finished.statistics, finished.timeline) = (watch.statistics, watch.timeline);
        }
        outcome.unwrap_or_else(|panic| {
            finished.exit = Exit::Crash;
            finished.messages.extend(panic.backtrace.as_ref().map(|trace| format!("{trace}\n")));
            let (input, settings) = (self.read(&mut Vec::new()), self.arguments.passes.settings());
            Err(input
                .iter()
                .map(|input| crash::report(&panic, input, self.pipeline, settings))
                .collect())
        })
    }

    fn transform(
        &self,
        shader: &mut Shader,
        watch: Option<&mut Watch>,
        verify_each: Option<&mut VerifyEach>,
    ) -> Result<(), Vec<Diagnostic>> {
        let mut validate_each = self.arguments.validate_each.then(ValidateEach::default);
        let mut observers: Vec<&mut dyn Observer> = Vec::new();
        observers.extend(watch.map(|watch| watch as &mut dyn Observer));
        observers.extend(validate_each.as_mut().map(|each| each as &mut dyn Observer));
        observers.extend(verify_each.map(|each| each as &mut dyn Observer));
        let progress =
            self.pipeline.run(shader, self.arguments.passes.settings(), &mut observers)?;
        let errors = if progress.is_changed() { validate_changed(shader) } else { Vec::new() };
        let blame =
            |error: Diagnostic| error.note("a pass broke the shader; --validate-each names it");
        if errors.is_empty() { Ok(()) } else { Err(errors.into_iter().map(blame).collect()) }
    }

    fn emit(&self, shader: &mut Shader, finished: &mut Finished) -> Result<(), Vec<Diagnostic>> {
        if let Some(timeline) = &mut finished.timeline {
            let assembly = self.annotated_assembly(shader.clone());
            timeline.push_assembly(assembly, shader, self.source);
        }
        match self.arguments.emit {
            Emit::Nir => {
                finished.output.reserve(self.part.len().min(1 << 26));
                syntax::print(shader, &mut finished.output);
            }
            Emit::Dot => write_dot(shader, &mut finished.output),
            Emit::Asm | Emit::Mir => self.compile(shader, finished)?,
            Emit::None => {}
        }
        Ok(())
    }
}
