//! Shaders, from their text to their output.

use std::ops::Range;

use super::{Arguments, Emit, crash};
use crate::amd::Lowered;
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

/// A job that is under way.
struct Running<'a> {
    job: &'a Job<'a>,
    finished: Finished,
    diagnostics: Vec<Diagnostic>,
}

/// Takes all the jobs through each stage before the next. For small shaders that saves a tenth of
/// the time, since a stage's code then stays in the processor's caches.
pub fn run_together(jobs: &[Job]) -> Vec<Finished> {
    let start = |job| Running { job, finished: Finished::default(), diagnostics: Vec::new() };
    let mut all: Vec<Running> = jobs.iter().map(start).collect();
    let read = all.iter_mut().map(|it| it.job.read(&mut it.diagnostics)).collect();
    let mut shaders = stage(&mut all, read, |it, mut shader| {
        it.job.watch_passes(&mut shader, &mut it.finished, &mut it.diagnostics)?;
        Ok(Some(shader))
    });
    let shaders = shaders.iter_mut().map(Option::as_mut).collect();
    let lowered = stage(&mut all, shaders, |it, shader| it.job.emit(shader, &mut it.finished));
    stage(&mut all, lowered, |it, lowered| {
        it.job.compile(&lowered, &mut it.finished).map(|()| None::<()>)
    });
    all.into_iter().map(Running::finish).collect()
}

/// Runs `step` for each job that has an input. A job that fails has no output.
fn stage<I, O>(
    all: &mut [Running],
    inputs: Vec<Option<I>>,
    step: impl Fn(&mut Running, I) -> Result<Option<O>, Vec<Diagnostic>>,
) -> Vec<Option<O>> {
    let run = |(it, input): (&mut Running, Option<I>)| {
        step(it, input?).map_err(|errors| it.fail(errors)).ok()?
    };
    all.iter_mut().zip(inputs).map(run).collect()
}

impl Running<'_> {
    fn fail(&mut self, errors: Vec<Diagnostic>) {
        if let Some(timeline) = self.finished.timeline.as_mut().filter(|_| !errors.is_empty()) {
            timeline.fail(errors.iter().map(|error| error.render(self.job.source, false)));
        }
        self.diagnostics.extend(errors);
    }

    fn finish(self) -> Finished {
        let Self { job, mut finished, mut diagnostics } = self;
        if job.arguments.verify_diagnostics {
            diagnostics = expected::check(job.source, job.part.clone(), &diagnostics);
        }
        for diagnostic in &diagnostics {
            finished.messages.extend([&diagnostic.render(job.source, job.color), "\n"]);
        }
        let exit = Exit::from_success(!diagnostics.iter().any(Diagnostic::is_error));
        Finished { exit: exit.max(finished.exit), ..finished }
    }
}

impl Job<'_> {
    pub fn run(&self) -> Finished {
        run_together(std::slice::from_ref(self)).remove(0)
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

    /// Writes the output, or else returns what the back end is to compile.
    fn emit<'s>(
        &self,
        shader: &'s mut Shader,
        finished: &mut Finished,
    ) -> Result<Option<Lowered<'s>>, Vec<Diagnostic>> {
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
            Emit::Asm | Emit::Mir => return self.lower(shader, finished).map(Some),
            Emit::None => {}
        }
        Ok(None)
    }
}
