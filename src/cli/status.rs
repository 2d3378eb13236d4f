//! How a command ends.

use std::io;

use crate::diag::Diagnostic;

/// A command's exit status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    #[default]
    Success = 0,
    /// The input is at fault, or a check failed.
    Failure = 1,
    Usage = 2,
    /// `equiv` could not decide.
    Undecided = 3,
    /// A pass panicked.
    Crash = 101,
}

impl Exit {
    pub fn from_success(success: bool) -> Self {
        if success { Self::Success } else { Self::Failure }
    }
}

/// An error that ends a command and points into no source.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    /// `None` when there is nothing more to say.
    pub diagnostic: Option<Diagnostic>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { exit: Exit::Failure, diagnostic: Some(Diagnostic::error(message)) }
    }

    pub fn usage(diagnostic: Diagnostic) -> Self {
        Self { exit: Exit::Usage, diagnostic: Some(diagnostic) }
    }

    /// Ends the command after its errors were reported.
    pub fn reported() -> Self {
        Self { exit: Exit::Failure, diagnostic: None }
    }
}

/// For writes to standard output, where a closed pipe means that the reader has seen enough.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self { exit: Exit::Success, diagnostic: None },
            _ => Self::new(format!("cannot write the output: {error}")),
        }
    }
}

/// For the output of a command with a verdict, which stands even if the reader has left.
pub(super) fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

/// What every command returns.
pub type Outcome = Result<Exit, Failure>;
