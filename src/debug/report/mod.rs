//! `--report`: one self-contained page with every step of a pipeline or a log.
//!
//! The page gets its content as JSON, in which each distinct line appears once. Its script
//! draws only the rows that are in view, and only ever as text.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::{Change, Diff};
use crate::diag::{Diagnostic, Source};
use crate::ir::Shader;
use crate::syntax::value_name;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// One entry of a [`Timeline`].
#[derive(Default, Serialize)]
pub struct TimelineStep {
    pub name: String,
    /// Its number in the pipeline or the log.
    pub number: Option<usize>,
    pub instructions: usize,
    /// Short phrases, shown beside the name.
    pub facts: Vec<String>,
    /// Rendered diagnostics.
    pub remarks: Vec<String>,
    /// Whether something went wrong here.
    pub failed: bool,
    /// The same for all steps of one shader, where a log has several.
    pub series: usize,
    /// If values have other names in this step: each one's function, old name and new name.
    pub renames: Option<Vec<[String; 3]>>,
    assembly: bool,
    /// Runs of rows: a change, a first line and a count. None if the text is the last step's.
    runs: Option<Vec<[usize; 3]>>,
    /// A row, and a range in UTF-16 units.
    emphasis: Vec<[usize; 3]>,
}

impl TimelineStep {
    pub fn new(name: &str, instructions: usize) -> Self {
        Self { name: name.to_owned(), instructions, ..Self::default() }
    }
}

/// The steps that a shader went through.
pub struct Timeline {
    title: String,
    lines: IndexSet<Box<str>, FxBuildHasher>,
    steps: Vec<TimelineStep>,
}

impl Timeline {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), lines: IndexSet::default(), steps: Vec::new() }
    }

    /// `diff` leads up to the step. Without one, the step changed nothing.
    pub fn push(&mut self, mut step: TimelineStep, diff: Option<&Diff>) {
        for (position, row) in diff.iter().flat_map(|diff| diff.rows.iter().enumerate()) {
            let known = self.lines.get_index_of(row.text);
            let line = known.unwrap_or_else(|| self.lines.insert_full(row.text.into()).0);
            let change = match row.change {
                Change::Same => 0,
                Change::Removed => 1,
                Change::Added => 2,
            };
            let runs = step.runs.get_or_insert_default();
            match runs.last_mut() {
                Some([kind, first, count]) if *kind == change && *first + *count == line => {
                    *count += 1
                }
                _ => runs.push([change, line, 1]),
            }
            let units = |offset| row.text[..offset].encode_utf16().count();
            step.emphasis
                .extend(row.emphasis.iter().map(|e| [position, units(e.start), units(e.end)]));
        }
        self.steps.push(step);
    }

    /// Adds a last step with the assembly of `shader`, whose comments quote lines of `source`, or
    /// else with the reasons why there is none.
    pub fn push_assembly(
        &mut self,
        assembly: Result<String, Vec<Diagnostic>>,
        shader: &Shader,
        source: &Source,
    ) {
        let mut step = TimelineStep { assembly: true, ..TimelineStep::new("assembly", 0) };
        let text = assembly.unwrap_or_else(|errors| {
            step.remarks = errors.iter().map(|error| error.render(source, false)).collect();
            "; The back end refuses this shader.".to_owned()
        });
        let is_instruction = |line: &&str| {
            line.starts_with([' ', '\t']) && line.trim_start().starts_with(char::is_alphabetic)
        };
        step.instructions = text.lines().filter(is_instruction).count();
        step.renames = Some(quoted_names(shader, source));
        self.push(step, Some(&Diff::new(&text, &text)));
    }

    /// Marks the last step as the one at which the pipeline failed.
    pub fn fail(&mut self, errors: impl IntoIterator<Item = String>) {
        if let Some(step) = self.steps.last_mut() {
            step.failed = true;
            step.remarks.splice(0..0, errors);
        }
    }

    pub fn to_html(mut self) -> String {
        self.steps.sort_by_key(|step| step.series);
        let lines: Vec<&str> = self.lines.iter().map(|line| &**line).collect();
        let data = serde_json::json!({ "title": self.title, "lines": lines, "steps": self.steps });
        // No text of the user's may end the element that holds it.
        let data = data.to_string().replace('<', "\\u003c");
        PAGE.replace("/* style */", STYLE)
            .replace("/* script */", SCRIPT)
            .replace("/* data */", &data)
    }
}

/// For each value that a pass made, the value of the line that it was made for.
fn quoted_names(shader: &Shader, source: &Source) -> Vec<[String; 3]> {
    let mut names = Vec::new();
    for (_, func) in shader.functions.iter() {
        names.extend(func.all_insts().filter(|&inst| func.has_result(inst)).filter_map(|value| {
            let (result, _) = source.text.get(func.span(value).range())?.split_once('=')?;
            let quoted = result.split_whitespace().next_back().filter(|_| !result.contains('('))?;
            let own = value_name(&shader.globals, func, value);
            (own != quoted)
                .then(|| [shader.globals.names[func.name].to_owned(), own, quoted.to_owned()])
        }));
    }
    names
}
