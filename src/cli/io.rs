//! The streams and files that commands read and write.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::{Exit, Failure};
use crate::diag::{Diagnostic, MAX_SOURCE_BYTES, Source};

/// A command's standard streams: the process's own, or a test's buffers.
pub struct Io<'a> {
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    pub color_stdout: bool,
    pub color_stderr: bool,
}

impl Io<'_> {
    /// Reads a file, or standard input for `-`.
    pub fn read_bytes(&mut self, path: &Path) -> Result<Vec<u8>, Failure> {
        let limit = MAX_SOURCE_BYTES as u64;
        let too_large = || io::Error::other(format!("it is larger than {} MiB", limit >> 20));
        let mut bytes = Vec::new();
        let read = if is_dash(path) {
            self.stdin.take(limit + 1).read_to_end(&mut bytes)
        } else {
            File::open(path).and_then(|file| {
                let size = file.metadata()?.len();
                if size > limit {
                    return Err(too_large());
                }
                bytes.reserve_exact(size as usize + 1);
                file.take(limit + 1).read_to_end(&mut bytes)
            })
        };
        match read {
            Ok(size) if size as u64 > limit => Err(too_large()),
            read => read.map(|_| bytes),
        }
        .map_err(|error| Failure::new(format!("cannot read {}: {error}", display_name(path))))
    }

    /// Reads a file, or standard input for `-`, as text.
    pub fn read_source(&mut self, path: &Path) -> Result<Source, Failure> {
        let text = String::from_utf8(self.read_bytes(path)?)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Ok(Source::new(display_name(path), text))
    }

    /// Writes `bytes` to standard output, or whole or not at all to a file.
    pub fn write_output(&mut self, path: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
        match path.filter(|path| !is_dash(path)) {
            Some(path) => write_atomically(path, bytes),
            None => Ok(self.stdout.write_all(bytes)?),
        }
    }

    /// Prints a diagnostic about `source` on standard error.
    pub fn report(&mut self, source: &Source, diagnostic: &Diagnostic) {
        // There is nowhere left to report a failure of standard error.
        let _ = writeln!(self.stderr, "{}", diagnostic.render(source, self.color_stderr));
    }

    /// Prints diagnostics, and gives the status that they call for.
    pub fn report_all(&mut self, source: &Source, diagnostics: &[Diagnostic]) -> Exit {
        for diagnostic in diagnostics {
            self.report(source, diagnostic);
        }
        Exit::from_success(!diagnostics.iter().any(Diagnostic::is_error))
    }
}

fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn display_name(path: &Path) -> String {
    if is_dash(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Replaces the file at `path` in one step, keeping its permissions and any link to it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    replace_file(path, bytes)
        .map_err(|error| Failure::new(format!("cannot write {}: {error}", path.display())))
}

fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = std::fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|old| !old.is_file()) {
        // Devices and pipes cannot be replaced, only written to.
        return std::fs::write(path, bytes);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new(""));
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = existing {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.persist(target)?;
    Ok(())
}
