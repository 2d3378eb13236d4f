//! Runs a pipeline, and skips each pass for which nothing has changed.

use std::time::{Duration, Instant};

use cranelift_entity::SecondaryMap;

use super::pipeline::Item;
use super::{Context, Pass, Pipeline, Run, Settings, Step};
use crate::diag::Diagnostic;
use crate::ir::{Changes, FuncId, Function, Moment, Progress, Shader};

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
    /// The functions in which the step at hand may have work.
    due: Vec<FuncId>,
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
        let everything = Unseen { changes: Changes::all(), since: Moment::default() };
        let unseen = SecondaryMap::with_default(vec![everything; self.steps.len()]);
        let mut runner = Runner {
            pipeline: self,
            shader,
            settings,
            observers,
            unseen,
            due: Vec::new(),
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
        self.due.clear();
        for (id, _) in self.shader.functions.iter() {
            if !may_skip || self.unseen[id][position].changes.intersects(step.pass.depends_on) {
                self.due.push(id);
            }
        }
        if self.due.is_empty() && may_skip {
            return Ok(Progress::Unchanged);
        }
        self.runs += 1;
        if !self.observers.iter_mut().all(|observer| observer.allows(self.runs, step)) {
            self.is_stopped = true;
            return Ok(Progress::Unchanged);
        }
        let mut context = Context::new(&step.options, self.settings);
        context.is_counting = !self.observers.is_empty();
        context.is_explaining = self.observers.iter().any(|observer| observer.wants_remarks(step));
        self.observers.iter_mut().for_each(|observer| observer.before(step, self.shader));
        self.show_unseen_edits(position, may_skip);
        let start = (!self.observers.is_empty()).then(Instant::now);
        let progress = self
            .apply(position, &mut context)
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

    fn show_unseen_edits(&mut self, position: usize, may_skip: bool) {
        for &id in &self.due {
            let func = &mut self.shader.functions[id];
            let since = std::mem::replace(&mut self.unseen[id][position].since, func.tick());
            func.see_edits_since(if may_skip { since } else { Moment::default() });
        }
    }

    fn apply(&mut self, position: usize, context: &mut Context) -> Result<Progress, Diagnostic> {
        let pass = self.pipeline.steps[position].pass;
        let mut record = |id, func: &mut Function, progress| {
            record(&mut self.unseen[id], position, pass, func.take_changes(), progress);
            progress
        };
        let shader = &mut *self.shader;
        match pass.run {
            Run::Function(run) => {
                let run_on = |&id: &FuncId| {
                    let progress = run(&mut shader.functions[id], &mut shader.globals, context);
                    record(id, &mut shader.functions[id], progress)
                };
                Ok(self.due.iter().map(run_on).collect())
            }
            Run::Shader(run) => {
                let progress = run(shader, context)?;
                self.due.clear();
                self.due.extend(shader.functions.iter().map(|(id, _)| id));
                self.due.iter().for_each(|&id| _ = record(id, &mut shader.functions[id], progress));
                Ok(progress)
            }
        }
    }
}

/// Tells each step what the one at `position` did to a function.
fn record(unseen: &mut [Unseen], position: usize, pass: &Pass, edits: Changes, progress: Progress) {
    unseen[position].changes = Changes::empty();
    if progress.is_changed() {
        // Without an edit to code, it changed variables or the header.
        let changes = if edits.is_empty() { Changes::DEREF } else { edits };
        unseen.iter_mut().for_each(|each| each.changes |= changes);
        if pass.is_idempotent {
            unseen[position].changes = Changes::empty();
        }
    }
}
