//! Starts the commands that are not built in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, PipeReader, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use super::Settings;
use super::shell::Status;
use super::streams::{Bounded, Input, Plumbing, Sink};

/// How a test has changed the environment that the worker has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    cleared: bool,
    changes: BTreeMap<String, Option<String>>,
    /// `umask` and `ulimit` commands, checked to hold only flags and numbers.
    pub limits: Vec<String>,
}

impl Environment {
    pub fn is_unchanged(&self) -> bool {
        *self == Self::default()
    }

    pub fn changes(&self, name: &str) -> bool {
        self.changes.contains_key(name)
    }

    /// Applies the leading `-i`, `-u NAME` and `NAME=value` words, and gives their number.
    pub fn update<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) -> usize {
        let mut unsets_next = false;
        let applied = words.into_iter().take_while(|&word| {
            if word == "-i" {
                self.cleared = true;
                self.changes.clear();
            } else if std::mem::replace(&mut unsets_next, word == "-u") {
                self.changes.insert(word.to_owned(), None);
            } else if let Some((name, value)) = word.split_once('=') {
                self.changes.insert(name.to_owned(), Some(value.to_owned()));
            } else {
                return unsets_next;
            }
            true
        });
        applied.count()
    }

    pub fn variables(&self, settings: &Settings) -> BTreeMap<OsString, OsString> {
        let mut variables = BTreeMap::new();
        if !self.cleared {
            variables.extend(std::env::vars_os());
            variables.insert("PATH".into(), search_path(settings));
        }
        for (name, value) in &self.changes {
            match value {
                Some(value) => variables.insert(name.into(), value.into()),
                None => variables.remove(&OsString::from(name)),
            };
        }
        variables
    }

    /// Where the program called `name` is.
    pub fn find_program(&self, name: &str, folder: &Path, settings: &Settings) -> Option<PathBuf> {
        if name.contains('/') {
            return Some(folder.join(name)).filter(|path| path.is_file());
        }
        let changed = self.changes.get("PATH").cloned().flatten();
        let path = changed.map_or_else(|| search_path(settings), OsString::from);
        std::env::split_paths(&path)
            .map(|entry| folder.join(entry).join(name))
            .find(|path| path.is_file())
    }

    pub fn command(&self, program: &Path, settings: &Settings) -> Command {
        let mut command = Command::new(program);
        if !self.limits.is_empty() {
            command = Command::new("/bin/sh");
            command.arg("-c").arg(self.limits.join(" && ") + r#" && exec "$0" "$@""#).arg(program);
        }
        command.env_clear().envs(self.variables(settings));
        command
    }
}

/// `PATH` after the run's own folders and the folder of `nirt`, which scripts may call.
fn search_path(settings: &Settings) -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let own =
        settings.search_path.iter().cloned().chain(settings.program.parent().map(Path::to_owned));
    std::env::join_paths(own.chain(std::env::split_paths(&inherited))).unwrap_or(inherited)
}

/// Runs `command` to its end.
pub fn run(mut command: Command, plumbing: &mut Plumbing) -> io::Result<Status> {
    let (stdout, stdout_pipe) = connect(&plumbing.stdout)?;
    let (stderr, stderr_pipe) = match (&plumbing.stdout, &plumbing.stderr) {
        (Sink::Pipe(first), Sink::Pipe(second)) if Rc::ptr_eq(first, second) => {
            (stdout.try_clone()?, None)
        }
        (_, sink) => connect(sink)?,
    };
    let (stdin, input) = match &plumbing.stdin {
        Input::Pipe(bytes) => (Stdio::piped(), bytes.as_slice()),
        Input::File(file) => (file.try_clone()?.into(), &[][..]),
    };
    let mut child = command.stdin(stdin).stdout(stdout).stderr(stderr).spawn()?;
    // The pipes end only once our copies of their writing ends are closed.
    drop(command);
    let (output, errors) = std::thread::scope(|scope| {
        if let Some(mut pipe) = child.stdin.take().filter(|_| !input.is_empty()) {
            // A command need not read its input.
            scope.spawn(move || drop(pipe.write_all(input)));
        }
        let errors = scope.spawn(|| drain(stderr_pipe));
        (drain(stdout_pipe), errors.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let status = child.wait()?;
    plumbing.stdout.write_all(&output?)?;
    plumbing.stderr.write_all(&errors?)?;
    Ok(status.code().map_or(Status::Crashed, Status::Exited))
}

fn connect(sink: &Sink) -> io::Result<(OwnedFd, Option<PipeReader>)> {
    match sink {
        Sink::File(file) => Ok((file.try_clone()?.into(), None)),
        Sink::Pipe(_) => io::pipe().map(|(reader, writer)| (writer.into(), Some(reader))),
    }
}

fn drain(pipe: Option<PipeReader>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        io::copy(&mut pipe, &mut Bounded(&mut bytes))?;
    }
    Ok(bytes)
}
