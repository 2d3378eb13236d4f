//! Where a command of a RUN line reads and writes.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::rc::Rc;

use super::glob;
use super::shell::Abort;
use super::syntax::Redirect;

/// The most that a command may write to a pipe.
const MAX_PIPE_BYTES: usize = 256 << 20;

/// The standard streams of a command that runs in this process.
pub struct Streams<'a> {
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
}

#[derive(Clone)]
pub enum Input {
    Pipe(Rc<Vec<u8>>),
    File(Rc<File>),
}

#[derive(Clone)]
pub enum Sink {
    Pipe(Rc<RefCell<Vec<u8>>>),
    File(Rc<File>),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Pipe(pipe) => Bounded(&mut pipe.borrow_mut()).write(bytes),
            Self::File(file) => (&**file).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Appends to a buffer, as far as a pipe may hold.
pub struct Bounded<'a>(pub &'a mut Vec<u8>);

impl Write for Bounded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_PIPE_BYTES {
            return Err(io::Error::other(format!(
                "more than {} MiB went into a pipe",
                MAX_PIPE_BYTES >> 20
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A command's streams once its redirections are applied.
pub struct Plumbing {
    pub stdin: Input,
    pub stdout: Sink,
    pub stderr: Sink,
    /// What goes on to the next command, and what goes to the transcript.
    pipes: [Rc<RefCell<Vec<u8>>>; 2],
}

impl Plumbing {
    pub fn new(input: Vec<u8>) -> Self {
        let pipes: [Rc<_>; 2] = Default::default();
        let [stdout, stderr] = pipes.clone().map(Sink::Pipe);
        Self { stdin: Input::Pipe(Rc::new(input)), stdout, stderr, pipes }
    }

    pub fn redirect(
        &mut self,
        Redirect { operator, target }: &Redirect,
        folder: &Path,
    ) -> Result<(), Abort> {
        let open = || {
            let [name] = &glob::expand(target, folder)[..] else {
                return Err(Abort::fail(format!("`{}` matches several files", target.text)));
            };
            let (reads, appends) = (operator == "<", operator.ends_with(">>"));
            let mut options = File::options();
            options
                .read(reads)
                .write(!reads)
                .create(!reads)
                .append(appends)
                .truncate(!reads && !appends);
            let file = options.open(folder.join(name));
            file.map(Rc::new)
                .map_err(|error| Abort::unresolved(format!("cannot open {name}: {error}")))
        };
        match (operator.as_str(), target.text.as_str()) {
            ("<", _) => self.stdin = Input::File(open()?),
            (">" | ">>", _) => self.stdout = Sink::File(open()?),
            ("2>" | "2>>", _) => self.stderr = Sink::File(open()?),
            ("2>&", "1") => self.stderr = self.stdout.clone(),
            ("2>&", "2") => {}
            (">&" | "&>", _) => {
                self.stdout = Sink::File(open()?);
                self.stderr = self.stdout.clone();
            }
            (_, name) => {
                return Err(Abort::fail(format!(
                    "the redirection `{operator}{name}` is not supported"
                )));
            }
        }
        Ok(())
    }

    pub fn with_streams<T>(&mut self, command: impl FnOnce(Streams) -> T) -> T {
        let stdin: &mut dyn Read = match &self.stdin {
            Input::Pipe(bytes) => &mut bytes.as_slice(),
            Input::File(file) => &mut &**file,
        };
        command(Streams { stdin, stdout: &mut self.stdout, stderr: &mut self.stderr })
    }

    /// What was not redirected: the output and the errors.
    pub fn finish(self) -> [Vec<u8>; 2] {
        self.pipes.map(|pipe| pipe.take())
    }
}
