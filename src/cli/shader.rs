//! Reading the one shader that a command works on.

use std::ops::Range;
use std::path::Path;

use super::{Failure, Io};
use crate::diag::{Diagnostic, Source, plural};
use crate::ir::Shader;
use crate::syntax::{Excerpt, find_shaders, parse_excerpt};
use crate::validate::validate;

/// How many shaders of a log an error lists.
const MAX_LISTED: usize = 12;

/// Finds, parses and validates shader `number` in `part` of a source, or else its only one.
pub fn read_shader(
    source: &Source,
    part: Range<usize>,
    number: Option<usize>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Shader> {
    let excerpts = find_shaders(&source.text, part);
    let excerpt = number.or((excerpts.len() == 1).then_some(0)).and_then(|at| excerpts.get(at));
    let Some(excerpt) = excerpt else {
        diagnostics.push(list_shaders(source, &excerpts, number));
        return None;
    };
    let parsed = parse_excerpt(&source.text, excerpt);
    diagnostics.extend(parsed.diagnostics);
    let shader = parsed.shader?;
    let errors = validate(&shader);
    let is_valid = !errors.iter().any(Diagnostic::is_error);
    diagnostics.extend(errors);
    is_valid.then_some(shader)
}

fn list_shaders(source: &Source, excerpts: &[Excerpt], number: Option<usize>) -> Diagnostic {
    let count = format!("{} has {}", source.name, plural(excerpts.len(), "shader"));
    let mut error = Diagnostic::error(match number {
        Some(number) => format!("there is no shader {number}: {count}, counted from 0"),
        None => count,
    });
    for (number, excerpt) in excerpts.iter().enumerate().take(MAX_LISTED) {
        let stage = excerpt.stage.map_or("unknown", |stage| stage.name()).to_ascii_lowercase();
        let line = source.line_number(excerpt.range.start);
        error = error.note(format!("--shader={number}: {stage}, at line {line}"));
    }
    if excerpts.len() > MAX_LISTED {
        error =
            error.note(format!("and {} more, which `nirt log` lists", excerpts.len() - MAX_LISTED));
    }
    error
        .help("choose one with --shader=N, or use --split-input-file if `// -----` lines part them")
}

impl Io<'_> {
    /// Reads a file's valid shader, and reports what is wrong with it.
    pub fn load_shader(
        &mut self,
        path: &Path,
        number: Option<usize>,
    ) -> Result<(Source, Shader), Failure> {
        let source = self.read_source(path)?;
        let shader = self.shader_in(&source, number)?;
        Ok((source, shader))
    }

    /// Like [`Self::load_shader`], for a file that has been read.
    pub fn shader_in(&mut self, source: &Source, number: Option<usize>) -> Result<Shader, Failure> {
        let mut diagnostics = Vec::new();
        let shader = read_shader(source, 0..source.text.len(), number, &mut diagnostics);
        self.report_all(source, &diagnostics);
        shader.ok_or_else(Failure::reported)
    }
}
