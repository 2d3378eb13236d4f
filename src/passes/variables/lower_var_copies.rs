//! Turns each `copy_deref` into loads and stores.

use super::copies::{MAX_PIECES, Pieces, Splitter, copies_in};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Progress, Shader};
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::shader("lower-var-copies", "Turns copies into loads and stores", run)
    .differences(
        "Copies need not be split first. One of an undeclared struct is refused if the members \
         that the text never names could be read later.",
    )
    .depends_on(&[Changes::DEREF])
    .idempotent();

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let lowered = lower_copies(shader)?;
    cx.count("copies lowered", lowered);
    Ok((lowered > 0).into())
}

/// Returns how many copies there were.
pub fn lower_copies(shader: &mut Shader) -> Result<usize, Diagnostic> {
    let types = &shader.globals.types;
    let mut lowered = 0;
    for func in shader.functions.iter_mut() {
        let mut splitter = Splitter::new(types);
        for copy in copies_in(func) {
            if splitter.is_done(func, copy, Pieces::Accesses) {
                continue;
            }
            splitter.check(func, copy, Pieces::Accesses, MAX_PIECES).map_err(|obstacle| {
                let error = Diagnostic::error("this copy cannot become loads and stores");
                obstacle.explain(types, error.at(func.span(copy)))
            })?;
            splitter.split(func, copy, Pieces::Accesses);
            lowered += 1;
        }
    }
    Ok(lowered)
}
