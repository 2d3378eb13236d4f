//! `nirt diff`.

use std::path::PathBuf;

use super::status::ignore_closed_pipe;
use super::{Exit, Failure, Io, Outcome};
use crate::debug::{Diff, align_names};
use crate::diag::Diagnostic;
use crate::syntax::to_text;

/// Compare two shaders, whatever their values and blocks are called
///
/// Exits with 0 if they are the same and with 1 if they differ. The diff uses A's names.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  nirt diff before.nir after.nir
  nirt -O in.nir | nirt diff expected.nir - --ignore-header")]
pub struct Arguments {
    /// The old shader; `-` is standard input
    a: PathBuf,
    /// The new shader
    b: PathBuf,
    /// Show this many unchanged lines around each change
    #[arg(short = 'U', long, value_name = "LINES", default_value_t = Diff::CONTEXT)]
    context: usize,
    /// Leave out the lines between the stage and the declarations
    #[arg(long)]
    ignore_header: bool,
    /// Print nothing
    #[arg(short, long)]
    quiet: bool,
}

impl Arguments {
    pub fn run(&self, io: &mut Io) -> Outcome {
        if self.a.as_os_str() == "-" && self.b.as_os_str() == "-" {
            return Err(Failure::usage(Diagnostic::error("only one shader can come from `-`")));
        }
        let (old_source, old) = io.load_shader(&self.a, None)?;
        let (new_source, mut new) = io.load_shader(&self.b, None)?;
        new.globals.dialect = old.globals.dialect;
        if self.ignore_header {
            new.globals.header = old.globals.header.clone();
        }
        let (old_text, as_named) = (to_text(&old), to_text(&new));
        align_names(&mut new, &old);
        let renamed = to_text(&new);
        let [plain, aligned] = [&as_named, &renamed].map(|new| Diff::new(&old_text, new));
        let diff = if plain.size() <= aligned.size() { plain } else { aligned };
        if !diff.is_empty() && !self.quiet {
            let mut text = format!("--- {}\n+++ {}\n", old_source.name, new_source.name);
            diff.write(&mut text, self.context, io.color_stdout);
            ignore_closed_pipe(io.stdout.write_all(text.as_bytes()))?;
        }
        Ok(Exit::from_success(diff.is_empty()))
    }
}
