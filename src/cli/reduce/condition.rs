//! What a reduced shader must still do.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use regex_automata::meta::Regex;

use super::race::Race;
use crate::case::Case;
use crate::cli::command::{TestCommand, parse_pattern};
use crate::cli::opt::PipelineArguments;
use crate::cli::{Exit, Failure, Io};
use crate::debug::{Candidate, Culprit, Fault, Hunt};
use crate::diag::Diagnostic;
use crate::equiv::Effort;
use crate::ir::Shader;
use crate::passes::{Pipeline, Registry};
use crate::syntax::to_text;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Symptom {
    /// A pass changes what the shader computes
    Miscompile,
    /// A pass leaves the shader invalid
    Invalid,
    /// A pass panics
    Panic,
    /// Running the shader, after any passes, reports the same data race
    Race,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to keep")]
pub struct ConditionArguments {
    /// Keep this
    #[arg(long, value_enum, value_name = "WHAT", group = "condition")]
    keep: Option<Symptom>,
    /// The inputs for --keep=race [default: the file's GIVEN lines, or made-up ones]
    #[arg(long, value_name = "CASE.json", requires = "keep")]
    pub case: Option<PathBuf>,
    /// Keep COMMAND succeeding; the candidate's path is appended to it
    #[arg(long, value_name = "COMMAND", group = "condition")]
    test: Option<String>,
    /// Give COMMAND this long [default: ten times its first run, and at least 2]
    #[arg(long, value_name = "SECONDS", requires = "test")]
    timeout: Option<u32>,
    /// Keep nirt's output or messages matching this regular expression
    #[arg(long, value_name = "PATTERN", group = "condition", value_parser = parse_pattern)]
    matches: Option<Regex>,
    /// More flags for the nirt that --matches runs, such as --explain or --emit=asm
    #[arg(last = true, value_name = "FLAGS", requires = "matches")]
    flags: Vec<String>,
}

/// The main command, with the flags that the user chose.
pub struct Invocation<'a> {
    pub flags: Vec<String>,
    registry: &'a Registry,
}

impl Invocation<'_> {
    /// Its exit status, and its messages followed by its output.
    pub fn run(&self, shader: &str) -> (Exit, String) {
        let (exit, messages, output) = self.run_apart(shader);
        (exit, messages + &output)
    }

    pub fn run_apart(&self, shader: &str) -> (Exit, String, String) {
        let words = ["nirt"].into_iter().chain(self.flags.iter().map(String::as_str));
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let mut io = Io {
            stdin: &mut shader.as_bytes(),
            stdout: &mut stdout,
            stderr: &mut stderr,
            color_stdout: false,
            color_stderr: false,
        };
        let exit =
            crate::cli::run(&words.map(OsString::from).collect::<Vec<_>>(), self.registry, &mut io);
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        (exit, text(&stderr), text(&stdout))
    }
}

pub enum Condition<'a> {
    Fault { hunt: Hunt<'a>, culprit: Box<Culprit> },
    Race(Box<Race<'a>>),
    Command(TestCommand<'a>, Invocation<'a>),
    Matches(&'a Regex, Invocation<'a>),
}

impl ConditionArguments {
    pub fn check_usage(&self, pipeline: &Pipeline) -> Result<(), Failure> {
        let needs_passes =
            self.test.is_none() && self.matches.is_none() && self.keep != Some(Symptom::Race);
        if needs_passes && pipeline.is_empty() {
            let error = Diagnostic::error("there is nothing to keep while the shader shrinks")
                .help("give the passes that go wrong, or --test, --matches or --keep=race");
            return Err(Failure::usage(error));
        }
        Ok(())
    }

    /// Fails unless the condition holds for `shader`.
    pub fn prepare<'a>(
        &'a self,
        shader: &Shader,
        pipeline: &'a Pipeline,
        passes: &PipelineArguments,
        registry: &'a Registry,
        read_case: impl FnOnce() -> Result<Case, Failure>,
    ) -> Result<Condition<'a>, Failure> {
        let flags = [passes.flags(), self.flags.clone()].concat();
        let invocation = Invocation { flags, registry };
        if let Some(text) = &self.test {
            let (start, given) =
                (Instant::now(), self.timeout.map(|s| Duration::from_secs(s.into())));
            if !TestCommand::new(text, given).succeeds_on(&to_text(shader), "nir")? {
                return Err(Failure::new(format!(
                    "`{text}` fails on the input; it must succeed while the bug shows"
                )));
            }
            let timeout = given.unwrap_or((10 * start.elapsed()).max(Duration::from_secs(2)));
            return Ok(Condition::Command(TestCommand::new(text, Some(timeout)), invocation));
        }
        if let Some(pattern) = &self.matches {
            return match invocation.run(&to_text(shader)) {
                (Exit::Usage, message) => Err(Failure::usage(
                    Diagnostic::error("nirt does not take the flags after `--`")
                        .note(message.lines().next().unwrap_or_default()),
                )),
                (_, output) if pattern.is_match(&output) => {
                    Ok(Condition::Matches(pattern, invocation))
                }
                _ => Err(Failure::new("the pattern does not match the output for the input")),
            };
        }
        let wanted = match self.keep {
            None => None,
            Some(Symptom::Miscompile) => Some(Fault::Miscompile),
            Some(Symptom::Invalid) => Some(Fault::Invalid),
            Some(Symptom::Panic) => Some(Fault::Panic),
            Some(Symptom::Race) => {
                let race = Race::find(shader, pipeline, passes.settings(), read_case()?)?;
                return Ok(Condition::Race(race.into()));
            }
        };
        let compares = wanted.is_none_or(|fault| fault == Fault::Miscompile);
        let effort = compares.then_some(Effort { shrinks: false, ..Effort::QUICK });
        let hunt = Hunt { pipeline, settings: passes.settings(), suspect: None, effort };
        let culprit =
            hunt.run(shader).ok_or_else(|| Failure::new("no pass goes wrong on the input"))?;
        if wanted.is_some_and(|fault| fault != culprit.fault) {
            let (pass, verb) = (&culprit.step.text, culprit.fault.verb());
            return Err(Failure::new(format!("something else goes wrong first: `{pass}` {verb}")));
        }
        let hunt = cheapest(hunt, shader, &culprit);
        Ok(Condition::Fault { hunt, culprit: culprit.into() })
    }
}

/// The quickest hunt that still finds `culprit`. Many candidates never end, and each of those
/// burns all the fuel that it is given.
fn cheapest<'a>(hunt: Hunt<'a>, shader: &Shader, culprit: &Culprit) -> Hunt<'a> {
    const FUELS: [u64; 3] = [4_000, 25_000, 150_000];
    let Some(effort) = hunt.effort.filter(|_| culprit.fault == Fault::Miscompile) else {
        return Hunt { effort: None, ..hunt };
    };
    let mut hunts =
        FUELS.into_iter().map(|fuel| Hunt { effort: Some(Effort { fuel, ..effort }), ..hunt });
    hunts.find(|each| each.run(shader).is_some_and(|found| found.is_like(culprit))).unwrap_or(hunt)
}

impl Condition<'_> {
    pub fn holds(&self, candidate: &Candidate) -> bool {
        match self {
            Self::Fault { hunt, culprit } => {
                let hunt = Hunt { suspect: Some(&culprit.step), ..*hunt };
                hunt.run(&candidate.shader).is_some_and(|found| found.is_like(culprit))
            }
            Self::Race(race) => race.is_in(&candidate.shader),
            Self::Command(command, _) => {
                command.succeeds_on(&candidate.text, "nir").unwrap_or(false)
            }
            Self::Matches(pattern, invocation) => {
                pattern.is_match(&invocation.run(&candidate.text).1)
            }
        }
    }
}
