//! The shell commands and patterns with which users judge a shader.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::Failure;

/// What shells exit with when they cannot start a program.
const NOT_RUN: [i32; 2] = [126, 127];

pub struct TestCommand<'a> {
    text: &'a str,
    timeout: Option<Duration>,
}

impl<'a> TestCommand<'a> {
    pub fn new(text: &'a str, timeout: Option<Duration>) -> Self {
        Self { text, timeout }
    }

    /// Runs the command with the path of a file that holds `contents`. Running out of time fails.
    pub fn succeeds_on(&self, contents: &str, extension: &str) -> Result<bool, Failure> {
        let failed = |cause| Failure::new(format!("cannot run `{}`: {cause}", self.text));
        match self.run(contents, extension).map_err(|error| failed(error.to_string()))? {
            Some(code) if NOT_RUN.contains(&code) => Err(failed("it is not a program".to_owned())),
            code => Ok(code == Some(0)),
        }
    }

    fn run(&self, contents: &str, extension: &str) -> io::Result<Option<i32>> {
        let suffix = format!(".{extension}");
        let mut file = tempfile::Builder::new().prefix("nirt-").suffix(&suffix).tempfile()?;
        file.write_all(contents.as_bytes())?;
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!("{} \"$1\"", self.text.trim_end()))
            .arg("sh")
            .arg(file.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        match self.timeout {
            Some(timeout) => wait_at_most(command.process_group(0).spawn()?, timeout),
            None => Ok(command.status()?.code()),
        }
    }
}

/// `child` leads a process group, all of which ends when the time is up.
fn wait_at_most(mut child: Child, timeout: Duration) -> io::Result<Option<i32>> {
    let start = Instant::now();
    while start.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(status.code());
        }
        let pause = start.elapsed() / 16;
        std::thread::sleep(pause.clamp(Duration::from_micros(200), Duration::from_millis(20)));
    }
    crate::lit::kill_group(child.id());
    child.wait().map(|_| None)
}

/// Words as one would type them into a shell.
pub fn join(words: impl IntoIterator<Item = String>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+:,./%".contains(c);
    let quote = |word: String| match word.chars().all(is_plain) && !word.is_empty() {
        true => word,
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// A regular expression in which `^` and `$` match at each line.
pub fn parse_pattern(text: &str) -> Result<Regex, String> {
    parse_regex(text, syntax::Config::new().multi_line(true))
}

pub fn parse_regex(text: &str, config: syntax::Config) -> Result<Regex, String> {
    let built = Regex::builder().syntax(config).build(text);
    built.map_err(|error| error.syntax_error().map_or(error.to_string(), ToString::to_string))
}
