//! The observer behind the flags that show what a pipeline does.

use std::fmt::Write;

use anstyle::Style;
use rustc_hash::FxHashSet;

use super::{Diff, Statistics, Timeline, TimelineStep};
use crate::diag::{Diagnostic, Source, Span};
use crate::ir::Shader;
use crate::passes::{Observer, Report, Step};
use crate::syntax::{print, to_text};

/// Which passes a flag applies to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum PassFilter {
    #[default]
    None,
    All,
    Named(Vec<&'static str>),
}

impl PassFilter {
    fn accepts(&self, step: &Step) -> bool {
        match self {
            Self::None => false,
            Self::All => true,
            Self::Named(names) => names.contains(&step.pass.name),
        }
    }
}

/// How a pass's change is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeStyle {
    Whole,
    Diff,
}

/// What to show. By default, nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WatchOptions {
    pub print_before: PassFilter,
    pub print_after: PassFilter,
    pub print_changed: Option<ChangeStyle>,
    pub explain: PassFilter,
    /// Leaves remarks in [`Watch::remarks`], and out of the log.
    pub keeps_remarks: bool,
    pub has_statistics: bool,
    pub has_timeline: bool,
    /// The most passes that may run.
    pub limit: Option<usize>,
}

impl WatchOptions {
    pub fn is_idle(&self) -> bool {
        *self == Self { keeps_remarks: self.keeps_remarks, ..Self::default() }
    }
}

/// Watches one run of a pipeline.
pub struct Watch<'a> {
    options: &'a WatchOptions,
    source: &'a Source,
    color: bool,
    /// Dumps, diffs and remarks, in order.
    pub log: String,
    pub remarks: Vec<Diagnostic>,
    /// Each step that has run, if there is a limit.
    pub passes: Vec<String>,
    pub statistics: Statistics,
    pub timeline: Option<Timeline>,
    /// A pass in a loop declines the same thing in each round.
    seen_remarks: FxHashSet<(String, Option<Span>)>,
    /// The shader as the last pass left it, if anything compares it.
    text: String,
    instructions: usize,
}

/// Appends a comment that introduces a dump or a diff.
pub fn write_banner(out: &mut String, color: bool, text: &str) {
    let style = if color { Style::new().bold() } else { Style::new() };
    let _ = writeln!(out, "{style}// *** {text} ***{style:#}");
}

impl<'a> Watch<'a> {
    /// `shader` is the pipeline's input, which was read from `source`.
    pub fn new(
        options: &'a WatchOptions,
        source: &'a Source,
        shader: &Shader,
        color: bool,
    ) -> Self {
        let mut watch = Self {
            options,
            source,
            color,
            log: String::new(),
            remarks: Vec::new(),
            passes: Vec::new(),
            statistics: Statistics::default(),
            timeline: options.has_timeline.then(|| Timeline::new(&source.name)),
            seen_remarks: FxHashSet::default(),
            text: String::new(),
            instructions: shader.instruction_count(),
        };
        if watch.compares() {
            watch.text = to_text(shader);
        }
        if let Some(timeline) = &mut watch.timeline {
            let step = TimelineStep::new("input", watch.instructions);
            timeline.push(step, Some(&Diff::new(&watch.text, &watch.text)));
        }
        watch
    }

    fn compares(&self) -> bool {
        self.options.has_timeline || self.options.print_changed == Some(ChangeStyle::Diff)
    }

    fn dump(&mut self, banner: &str, shader: &Shader) {
        write_banner(&mut self.log, self.color, banner);
        print(shader, &mut self.log);
    }

    /// Returns the new remarks as plain text, if the timeline needs them.
    fn explain(&mut self, report: &Report) -> Vec<String> {
        let mut plain = Vec::new();
        for remark in report.remarks {
            let key = (remark.message.clone(), remark.span());
            if !self.seen_remarks.insert(key) {
                continue;
            }
            let remark = remark.clone().with_code(report.step.pass.name);
            if self.timeline.is_some() {
                plain.push(remark.render(self.source, false));
            }
            match self.options.explain.accepts(report.step) {
                true if self.options.keeps_remarks => self.remarks.push(remark),
                true => self.log.extend([&remark.render(self.source, self.color), "\n"]),
                false => {}
            }
        }
        plain
    }
}

impl Observer for Watch<'_> {
    fn allows(&mut self, number: usize, step: &Step) -> bool {
        let name = format_args!("pass {number}, {}", step.text);
        if self.options.limit.is_some_and(|limit| number > limit) {
            write_banner(&mut self.log, self.color, &format!("stopped before {name}"));
            return false;
        }
        self.passes.extend(self.options.limit.map(|_| step.text.clone()));
        if self.options.print_before.accepts(step) {
            write_banner(&mut self.log, self.color, &format!("before {name}"));
        }
        true
    }

    fn wants_remarks(&self, step: &Step) -> bool {
        self.options.has_timeline || self.options.explain.accepts(step)
    }

    fn before(&mut self, step: &Step, shader: &Shader) {
        if self.options.print_before.accepts(step) {
            print(shader, &mut self.log);
        }
    }

    fn after(&mut self, report: &Report, shader: &Shader) -> Result<(), Vec<Diagnostic>> {
        let (options, is_changed) = (self.options, report.progress.is_changed());
        let remarks = self.explain(report);
        let instructions_before = self.instructions;
        if is_changed {
            self.instructions = shader.instruction_count();
        }
        if options.has_statistics {
            self.statistics.add(report, self.instructions as isize - instructions_before as isize);
        }

        let banner = format!("after pass {}, {}", report.number, report.step.text);
        if options.print_after.accepts(report.step)
            || is_changed && options.print_changed == Some(ChangeStyle::Whole)
        {
            self.dump(&banner, shader);
        }
        let before = (is_changed && self.compares())
            .then(|| std::mem::replace(&mut self.text, to_text(shader)));
        let diff = before.as_ref().map(|before| Diff::new(before, &self.text));
        if let Some(diff) =
            diff.as_ref().filter(|_| options.print_changed == Some(ChangeStyle::Diff))
        {
            write_banner(&mut self.log, self.color, &banner);
            diff.write(&mut self.log, Diff::CONTEXT, self.color);
        }
        if let Some(timeline) = &mut self.timeline {
            let mut step = TimelineStep::new(&report.step.text, self.instructions);
            step.number = Some(report.number);
            step.facts = report.counts.iter().map(|(what, n)| format!("{what}: {n}")).collect();
            step.remarks = remarks;
            timeline.push(step, diff.as_ref());
        }
        Ok(())
    }
}
