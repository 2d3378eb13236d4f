//! What is left behind when a pass panics.

use std::io::Write;

use super::pipeline::flags;
use crate::cli::command::join;
use crate::debug::{Hunt, Panic};
use crate::diag::Diagnostic;
use crate::ir::Shader;
use crate::passes::{Pipeline, Settings};
use crate::syntax::to_text;

/// Runs the pipeline on `input` again, to save what the guilty pass was given. A run that does
/// not panic then pays nothing for this.
pub fn report(
    panic: &Panic,
    input: &Shader,
    pipeline: &Pipeline,
    settings: Settings,
) -> Diagnostic {
    let error =
        Diagnostic::error(format!("nirt panicked at {}: {}", panic.location, panic.message));
    let Some(culprit) = Hunt { pipeline, settings, suspect: None, effort: None }.run(input) else {
        return error.note("this is a bug in nirt, though not in one of its passes");
    };
    let error =
        error.note(format!("this is a bug: `{}` {}", culprit.step.pass.name, culprit.fault.verb()));

    let file = tempfile::Builder::new().prefix("nirt-crash-").suffix(".nir").tempfile();
    let saved = file.and_then(|mut file| {
        file.write_all(to_text(&culprit.input).as_bytes())?;
        Ok(file.keep()?.1)
    });
    match saved {
        Ok(path) => {
            let words = flags(&[culprit.step.text], settings).into_iter();
            let arguments = join(words.chain([path.display().to_string()]));
            error
                .help(format!("reproduce it with: nirt {arguments}"))
                .help(format!("shrink it with: nirt reduce {arguments} -o small.nir"))
        }
        Err(cause) => error.note(format!("its input could not be saved: {cause}")),
    }
}
