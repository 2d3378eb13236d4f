//! Runs RUN lines.
//!
//! The commands of a pipeline run one after another, each on the whole output of the one before.
//! lit also reads every pipe to its end, so that no command sees its reader leave.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use super::builtins::{self, Invocation};
use super::process::{self, Environment};
use super::streams::{Plumbing, Streams};
use super::substitute::RunLine;
use super::syntax::{Command, Connector, List, Word};
use super::transcript::Transcript;
use super::{Code, Job, TestResult, Tools, glob};

/// How a Rust program exits after a panic.
const PANIC_STATUS: i32 = 101;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(i32),
    /// By a signal or a panic.
    Crashed,
}

impl Status {
    pub fn from_success(success: bool) -> Self {
        Self::Exited(i32::from(!success))
    }

    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
}

/// Ends a test at once, whatever `not` or `||` surrounds the command.
pub struct Abort {
    code: Code,
    message: String,
}

impl Abort {
    pub fn fail(message: impl Into<String>) -> Self {
        Self { code: Code::Fail, message: message.into() }
    }

    pub fn unresolved(message: impl Into<String>) -> Self {
        Self { code: Code::Unresolved, message: message.into() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Negation {
    Not,
    NotCrash,
    Bang,
}

/// A command without the `env` and `not` in front of it.
struct Call {
    words: Vec<Word>,
    negations: Vec<Negation>,
    /// Set by `env`.
    environment: Option<Environment>,
}

pub struct Shell<'a> {
    job: &'a Job,
    tools: &'a mut dyn Tools,
    transcript: Transcript,
    pub(super) folder: PathBuf,
    pub(super) folder_stack: Vec<PathBuf>,
    pub(super) environment: Environment,
}

impl<'a> Shell<'a> {
    pub fn new(job: &'a Job, tools: &'a mut dyn Tools) -> Self {
        Self {
            job,
            tools,
            transcript: Transcript::default(),
            folder: job.scratch.clone(),
            folder_stack: Vec::new(),
            environment: Environment::default(),
        }
    }

    pub fn run(mut self, lines: &[RunLine]) -> TestResult {
        for line in lines {
            self.transcript.start_line(line);
            match self.list(&line.list) {
                Ok(true) => {}
                Ok(false) => return self.transcript.finish(Code::Fail),
                Err(abort) => {
                    self.transcript.error(&abort.message);
                    return self.transcript.finish(abort.code);
                }
            }
        }
        self.transcript.finish(Code::Pass)
    }

    fn list(&mut self, list: &List) -> Result<bool, Abort> {
        let mut succeeded = true;
        for (connector, pipeline) in list {
            match (connector, succeeded) {
                (Connector::Background, _) => return Err(Abort::fail("`&` is not supported")),
                (Connector::And, false) | (Connector::Or, true) => {}
                _ => succeeded = self.pipeline(pipeline)?,
            }
        }
        Ok(succeeded)
    }

    fn pipeline(&mut self, commands: &[Command]) -> Result<bool, Abort> {
        let mut succeeded = true;
        let mut piped = Vec::new();
        for (index, command) in commands.iter().enumerate() {
            let call = self.unwrap_call(command)?;
            let mut plumbing = Plumbing::new(piped);
            let status = self.dispatch(command, &call, commands.len() == 1, &mut plumbing)?;
            let status = negate(status, &call.negations);
            let [output, errors] = plumbing.finish();
            let is_shown = index + 1 == commands.len() || !status.is_success();
            self.transcript.command(command, status, if is_shown { &output } else { &[] }, &errors);
            succeeded &= status.is_success();
            piped = output;
        }
        Ok(succeeded)
    }

    fn unwrap_call(&self, command: &Command) -> Result<Call, Abort> {
        let mut words = command
            .words
            .iter()
            .map(|word| self.read_files(word))
            .collect::<Result<Vec<_>, _>>()?;
        let (mut negations, mut environment) = (Vec::new(), None);
        let mut start = 0;
        loop {
            let mut texts = words[start..].iter().map(|word| word.text.as_str()).peekable();
            match texts.next() {
                Some("env") => {
                    start +=
                        environment.get_or_insert_with(|| self.environment.clone()).update(texts);
                    if start + 1 == words.len() {
                        words[start] = Word { text: "env".to_owned(), glob: None };
                        break;
                    }
                }
                Some("not") if texts.peek() == Some(&"--crash") => {
                    negations.push(Negation::NotCrash);
                    start += 1;
                }
                Some("not") => negations.push(Negation::Not),
                Some("!") => negations.push(Negation::Bang),
                Some(_) => break,
                None => return Err(Abort::fail("`not` needs a command")),
            }
            start += 1;
        }
        words.drain(..start);
        Ok(Call { words, negations, environment })
    }

    /// Replaces each `%{readfile:PATH}` by the file's text.
    fn read_files(&self, word: &Word) -> Result<Word, Abort> {
        let (mut text, mut rest) = (String::new(), word.text.as_str());
        while let Some((before, after)) = rest.split_once("%{readfile:")
            && let Some((path, after)) = after.split_once('}')
        {
            text += before;
            text += &std::fs::read_to_string(self.folder.join(path))
                .map_err(|error| Abort::fail(format!("cannot read {path}: {error}")))?;
            rest = after;
        }
        Ok(Word { text: text + rest, glob: word.glob.clone() })
    }

    fn dispatch(
        &mut self,
        command: &Command,
        call: &Call,
        is_alone: bool,
        plumbing: &mut Plumbing,
    ) -> Result<Status, Abort> {
        let name = call.words[0].text.as_str();
        if let Some(builtin) = builtins::of_the_shell(name).filter(|_| is_alone || name != "echo") {
            if !is_alone
                || call.environment.is_some()
                || call.negations.contains(&Negation::NotCrash)
            {
                let message =
                    format!("`{name}` cannot be in a pipeline, or follow `env` or `not --crash`");
                return Err(Abort::fail(message));
            }
            return builtin(self, &call.words[1..], &command.redirects, plumbing);
        }
        let words: Vec<String> =
            call.words.iter().flat_map(|word| glob::expand(word, &self.folder)).collect();
        for redirect in &command.redirects {
            plumbing.redirect(redirect, &self.folder)?;
        }
        std::env::set_current_dir(&self.folder).map_err(|error| {
            Abort::fail(format!("cannot enter {}: {error}", self.folder.display()))
        })?;
        let environment = call.environment.as_ref().unwrap_or(&self.environment).clone();
        self.program(&words, call.negations.len() % 2 == 1, &environment, plumbing)
    }

    fn program(
        &mut self,
        words: &[String],
        is_negated: bool,
        environment: &Environment,
        plumbing: &mut Plumbing,
    ) -> Result<Status, Abort> {
        let (name, settings) = (words[0].as_str(), &self.job.settings);
        if let Some(utility) = builtins::utility(name) {
            let run = |streams: Streams| {
                Invocation { name, arguments: &words[1..], streams, environment, settings }
                    .run(utility)
            };
            return Ok(plumbing.with_streams(run));
        }
        let is_tool = matches!(name, "nirt" | "FileCheck");
        // The environment of this process cannot be changed for one command.
        if is_tool
            && (environment.is_unchanged()
                || (name == "FileCheck" && !environment.changes("FILECHECK_OPTS")))
        {
            let run =
                || plumbing.with_streams(|streams| self.tools.run(words, is_negated, streams));
            return Ok(catch_unwind(AssertUnwindSafe(run)).map_or(Status::Crashed, Status::Exited));
        }
        let program = match is_tool {
            true => Some(settings.program.clone()),
            false => environment.find_program(name, &self.folder, settings),
        };
        let program = program.ok_or_else(|| Abort::fail(format!("`{name}`: command not found")))?;
        let mut command = environment.command(&program, settings);
        command.args((name == "FileCheck").then_some("check")).args(&words[1..]);
        match process::run(command, plumbing) {
            Ok(Status::Exited(PANIC_STATUS)) if is_tool => Ok(Status::Crashed),
            outcome => {
                outcome.map_err(|error| Abort::fail(format!("cannot run `{name}`: {error}")))
            }
        }
    }
}

/// `not` does not turn a crash into a success, except in lit's chains of plain negations.
fn negate(status: Status, negations: &[Negation]) -> Status {
    let minds_crashes = negations == [Negation::Not] || negations.contains(&Negation::NotCrash);
    negations.iter().rev().fold(status, |status, negation| match (negation, status) {
        (Negation::NotCrash, _) => Status::from_success(status == Status::Crashed),
        (_, Status::Crashed) if minds_crashes => Status::Crashed,
        _ => Status::from_success(!status.is_success()),
    })
}
