//! `--validate-each`: finds the pass that breaks a shader or misreports its progress.

use rustc_hash::FxHashSet;

use super::{Change, Diff};
use crate::diag::Diagnostic;
use crate::ir::{InstKind, Shader, Value};
use crate::passes::{Observer, Report, Step};
use crate::syntax::{Printer, to_text, value_name};
use crate::validate::validate_changed;

/// Validates after every pass, and checks that a pass claims progress exactly when it makes some.
#[derive(Default)]
pub struct ValidateEach {
    before: Option<Snapshot>,
}

/// What tells two states of a shader apart.
#[derive(PartialEq, Eq)]
struct Snapshot {
    text: String,
    /// The text does not name an array's constant index, or a register's load.
    sources: Vec<Value>,
    /// Classic text does not show the divergence of blocks and loops.
    marks: Vec<bool>,
    /// Some variables have no declaration to print.
    variables: usize,
}

impl Snapshot {
    fn of(shader: &Shader) -> Self {
        let (mut sources, mut marks) = (Vec::new(), Vec::new());
        for (_, func) in shader.functions.iter() {
            sources.extend(func.all_insts().flat_map(|inst| func.srcs(inst)).map(|src| src.value));
            marks.push(func.shows_divergence);
            marks.extend(func.blocks().map(|block| func.is_block_marked_divergent(block)));
            marks.extend(func.nodes().map(|node| func.is_loop_marked_divergent(node)));
        }
        let locals: usize = shader.functions.iter().map(|(_, func)| func.locals.len()).sum();
        let variables = shader.globals.declared.len() + locals;
        Self { text: to_text(shader), sources, marks, variables }
    }
}

/// Faults that only an edit can bring about, and that are too slow to look for on every run.
fn check_bookkeeping(shader: &Shader) -> Option<Diagnostic> {
    for (_, func) in shader.functions.iter() {
        let mut names = FxHashSet::default();
        for value in func.all_insts().filter(|&inst| func.has_result(inst)) {
            let name = || value_name(&shader.globals, func, value);
            if !names.insert(func.value_name(value)) {
                let message = format!("two values are called `{}`", name());
                return Some(Diagnostic::error(message).at(func.span(value)));
            }
            let is_stray = |&user: &Value| match func.kind(user) {
                InstKind::Condition(node) => !func.is_live_node(node),
                _ => !func.is_placed(user),
            };
            if let Some(user) = func.users(value).find(is_stray) {
                let message = format!("`{}` is used by an instruction that is in no block", name());
                let text = Printer::new(shader, func).text(user);
                return Some(Diagnostic::error(message).at(func.span(value)).note(text));
            }
        }
    }
    None
}

fn check_progress(report: &Report, before: &Snapshot, after: &Snapshot) -> Option<Diagnostic> {
    match (report.progress.is_changed(), before == after) {
        (true, true) => Some(Diagnostic::error("the pass claims progress, but changed nothing")),
        (false, false) => {
            let error = Diagnostic::error("the pass claims no progress, but changed the shader");
            let rows = Diff::new(&before.text, &after.text).rows;
            let first =
                |change| rows.iter().find(|row| row.change == change).map(|row| row.text.trim());
            let removed = first(Change::Removed).map(|line| format!("it removed: {line}"));
            let added = first(Change::Added).map(|line| format!("it added: {line}"));
            Some(removed.into_iter().chain(added).fold(error, Diagnostic::note))
        }
        _ => None,
    }
}

impl Observer for ValidateEach {
    fn before(&mut self, _step: &Step, shader: &Shader) {
        self.before.get_or_insert_with(|| Snapshot::of(shader));
    }

    fn after(&mut self, report: &Report, shader: &Shader) -> Result<(), Vec<Diagnostic>> {
        let mut errors = validate_changed(shader);
        if errors.is_empty() {
            let after = Snapshot::of(shader);
            errors.extend(check_bookkeeping(shader));
            errors.extend(self.before.as_ref().and_then(|old| check_progress(report, old, &after)));
            self.before = Some(after);
        }
        if errors.is_empty() {
            return Ok(());
        }
        let culprit = format!("after pass {}, `{}`", report.number, report.step.pass.name);
        errors.iter_mut().for_each(|error| error.message = format!("{culprit}: {}", error.message));
        Err(errors)
    }
}
