//! Runs a pipeline, and skips each pass for which nothing has changed.

use std::time::{Duration, Instant};

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::pipeline::Item;
use super::{Context, Pipeline, Run, Settings, Step};
use crate::diag::Diagnostic;
use crate::ir::{Changes, FuncId, Moment, Progress, Shader};

/// A `repeat` that has not settled by now stops anyway. The shader is valid after every pass.
const MAX_ROUNDS: usize = 100;

/// What one run of a pass did.
pub struct Report<'a> {
    pub step: &'a Step,
    /// How many passes have run, with this one.
    pub number: usize,
    pub progress: Progress,
    pub elapsed: Duration,
    /// Empty unless an observer [wants them](Observer::wants_remarks).
    pub remarks: &'a [Diagnostic],
    pub counts: &'a [(&'static str, usize)],
}

/// Watches a pipeline: to print, time, validate or verify its steps.
pub trait Observer {
    /// Whether to run pass `number`, counted from 1. The pipeline ends at the first refusal.
    fn allows(&mut self, _number: usize, _step: &Step) -> bool {
        true
    }

    fn wants_remarks(&self, _step: &Step) -> bool {
        false
    }

    fn before(&mut self, _step: &Step, _shader: &Shader) {}

    /// Errors end the pipeline.
    fn after(&mut self, _report: &Report, _shader: &Shader) -> Result<(), Vec<Diagnostic>> {
        Ok(())
    }
}

/// The edits to a function that a step has not seen.
#[derive(Clone, Copy)]
struct Unseen {
    changes: Changes,
    since: Moment,
}

struct Runner<'a, 'o> {
    pipeline: &'a Pipeline,
    shader: &'a mut Shader,
    settings: Settings,
    observers: &'a mut [&'o mut dyn Observer],
    /// For each function and step.
    unseen: SecondaryMap<FuncId, Vec<Unseen>>,
    runs: usize,
    is_stopped: bool,
}

impl Pipeline {
    /// Runs the passes on a valid shader. Fails if a pass refuses it or an observer objects.
    pub fn run(
        &self,
        shader: &mut Shader,
        settings: Settings,
        observers: &mut [&mut dyn Observer],
    ) -> Result<Progress, Vec<Diagnostic>> {
        shader.functions.iter_mut().for_each(|func| _ = func.take_changes());
        let unseen = SecondaryMap::with_default(vec![
            Unseen {
                changes: Changes::all(),
                since: Moment::default()
            };
            self.steps.len()
        ]);
        let mut runner = Runner {
            pipeline: self,
            shader,
            settings,
            observers,
            unseen,
            runs: 0,
            is_stopped: false,
        };
        runner.run_items(&self.items, false)
    }
}

impl Runner<'_, '_> {
    fn run_items(&mut self, items: &[Item], may_skip: bool) -> Result<Progress, Vec<Diagnostic>> {
        let mut progress = Progress::Unchanged;
        for item in items {
            match item {
                _ if self.is_stopped => break,
                Item::Step(position) => progress |= self.run_step(*position, may_skip)?,
                Item::Repeat(inner) => {
                    for _ in 0..MAX_ROUNDS {
                        if !self.run_items(inner, true)?.is_changed() {
                            break;
                        }
                        progress = Progress::Changed;
                    }
                }
            }
        }
        Ok(progress)
    }

    fn run_step(&mut self, position: usize, may_skip: bool) -> Result<Progress, Vec<Diagnostic>> {
        let step = &self.pipeline.steps[position];
        let has_work = |id: &FuncId| {
            !may_skip || self.unseen[*id][position].changes.intersects(step.pass.depends_on)
        };
        let due: SmallVec<[FuncId; 4]> =
            self.shader.functions.iter().map(|(id, _)| id).filter(has_work).collect();
        if due.is_empty() && may_skip {
            return Ok(Progress::Unchanged);
        }
        self.runs += 1;
        if !self.observers.iter_mut().all(|observer| observer.allows(self.runs, step)) {
            self.is_stopped = true;
            return Ok(Progress::Unchanged);
        }
        let mut context = Context::new(&step.options, self.settings);
        context.is_explaining = self.observers.iter().any(|observer| observer.wants_remarks(step));
        self.observers.iter_mut().for_each(|observer| observer.before(step, self.shader));
        self.show_unseen_edits(position, &due, may_skip);
        let start = (!self.observers.is_empty()).then(Instant::now);
        let progress = self
            .apply(position, &due, &mut context)
            .map_err(|error| vec![error.note(format!("`{}` needs this", step.pass.name))])?;
        self.shader.functions.iter_mut().for_each(|func| func.see_edits_since(Moment::default()));
        let report = Report {
            step,
            number: self.runs,
            progress,
            elapsed: start.map_or(Duration::ZERO, |start| start.elapsed()),
            remarks: &context.remarks,
            counts: &context.counts,
        };
        self.observers.iter_mut().try_for_each(|observer| observer.after(&report, self.shader))?;
        Ok(progress)
    }

    fn show_unseen_edits(&mut self, position: usize, due: &[FuncId], may_skip: bool) {
        for &id in due {
            let func = &mut self.shader.functions[id];
            let since = std::mem::replace(&mut self.unseen[id][position].since, func.tick());
            func.see_edits_since(if may_skip { since } else { Moment::default() });
        }
    }

    fn apply(
        &mut self,
        position: usize,
        due: &[FuncId],
        context: &mut Context,
    ) -> Result<Progress, Diagnostic> {
        match self.pipeline.steps[position].pass.run {
            Run::Function(run) => Ok(due
                .iter()
                .map(|&id| {
                    let progress =
                        run(&mut self.shader.functions[id], &mut self.shader.globals, context);
                    self.record(position, id, progress);
                    progress
                })
                .collect()),
            Run::Shader(run) => {
                let progress = run(self.shader, context)?;
                let ids: SmallVec<[FuncId; 4]> =
                    self.shader.functions.iter().map(|(id, _)| id).collect();
                ids.into_iter().for_each(|id| self.record(position, id, progress));
                Ok(progress)
            }
        }
    }

    fn record(&mut self, position: usize, id: FuncId, progress: Progress) {
        let mut changes = self.shader.functions[id].take_changes();
        let unseen = &mut self.unseen[id];
        unseen[position].changes = Changes::empty();
        if progress.is_changed() {
            if changes.is_empty() {
                // It changed variables or the header.
                changes = Changes::DEREF;
            }
            unseen.iter_mut().for_each(|each| each.changes |= changes);
            if self.pipeline.steps[position].pass.is_idempotent {
                unseen[position].changes = Changes::empty();
            }
        }
    }
}
