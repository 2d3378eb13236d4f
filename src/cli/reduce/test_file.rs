//! `--as-test`: a reduced shader with RUN and CHECK lines.

use super::Arguments;
use super::condition::{Condition, Invocation};
use super::race::Race;
use crate::bless::{Request, Run, bless};
use crate::case::Case;
use crate::cli::command::join;
use crate::cli::opt::{PipelineArguments, flags};
use crate::cli::{Exit, Failure};
use crate::debug::{Candidate, Culprit, Fault, Hunt};
use crate::diag::{Diagnostic, Source};
use crate::filecheck::Options;
use crate::passes::Pipeline;

pub fn write(
    arguments: &Arguments,
    source: &Source,
    condition: &Condition,
    best: &Candidate,
) -> Result<String, Failure> {
    let passes = &arguments.passes;
    match condition {
        Condition::Fault { hunt, culprit } => Ok(failing_test(*hunt, culprit, passes, best)),
        Condition::Race(race) => Ok(race_test(arguments, source, race, best)),
        Condition::Command(_, invocation) => output_test(invocation, None, best),
        Condition::Matches(pattern, invocation) => {
            let output = invocation.run(&best.text).1;
            let line = pattern.find(&output).map(|found| {
                let start = output[..found.start()].rfind('\n').map_or(0, |at| at + 1);
                output[start..].lines().next().unwrap_or_default().trim()
            });
            output_test(invocation, line, best)
        }
    }
}

/// `%` starts a substitution in a RUN line.
fn command(flags: impl IntoIterator<Item = String>) -> String {
    join(["nirt".to_owned()].into_iter().chain(flags)).replace('%', "%%") + " %s"
}

fn blessed(test: &str, output: &str) -> Result<String, Failure> {
    let runs = [Run {
        options: Options { match_full_lines: true, ..Options::default() },
        output: output.into(),
    }];
    let refusal = |error: Diagnostic| Failure { exit: Exit::Failure, diagnostic: Some(error) };
    Ok(bless(&Request { test, runs: &runs, ..Request::default() }).map_err(refusal)?.text)
}

/// The output is wrong, so the check says no more than that there is some.
fn failing_test(
    hunt: Hunt,
    culprit: &Culprit,
    passes: &PipelineArguments,
    best: &Candidate,
) -> String {
    let alone = Pipeline::of_step(&culprit.step);
    let fails_alone =
        Hunt { pipeline: &alone, ..hunt }.run(&best.shader).is_some_and(|c| c.is_like(culprit));
    let passes =
        if fails_alone { flags(&[alone.to_string()], hunt.settings) } else { passes.flags() };
    let check =
        if culprit.fault == Fault::Miscompile { "--verify-each" } else { "--validate-each" };
    let command = command(passes.into_iter().chain([check.to_owned()]));
    let (pass, verb) = (culprit.step.pass.name, culprit.fault.verb());
    let entry = best.shader.entrypoint().map(|id| best.shader.functions[id].name);
    let entry = entry.map_or("main", |name| &best.shader.globals.names[name]);
    format!(
        "// Fails if {pass} {verb}.\n// RUN: {command} | FileCheck %s\n\
         // CHECK{{LITERAL}}: impl {entry}\n\n{}",
        best.text
    )
}

fn race_test(arguments: &Arguments, source: &Source, race: &Race, best: &Candidate) -> String {
    let case = arguments.condition.case.iter().map(|path| format!("--case={}", path.display()));
    let run = command(["run".to_owned()].into_iter().chain(flags(&[], race.settings)).chain(case));
    let given = Case::given_comments(&source.text);
    let commands = match race.has_passes() {
        false => format!("not {run}"),
        // Passes drop comments, so the GIVEN lines go in again.
        true => {
            let transform = command(arguments.passes.flags());
            let run = run.strip_suffix("%s").unwrap_or(&run);
            format!(
                "{transform} -o %t\n// RUN: sed -n '/^.. GIVEN /p' %s >> %t\n// RUN: not {run}%t"
            )
        }
    };
    let message = &race.report.message;
    format!(
        "// RUN: {commands} 2>&1 | FileCheck %s\n// CHECK{{LITERAL}}: {message}\n{given}\n{}",
        best.text
    )
}

/// Checks what nirt prints today. `matched` is the line that the pattern found.
fn output_test(
    invocation: &Invocation,
    matched: Option<&str>,
    best: &Candidate,
) -> Result<String, Failure> {
    let (exit, messages, output) = invocation.run_apart(&best.text);
    let not = if exit == Exit::Success { "" } else { "not " };
    let command = command(invocation.flags.iter().cloned());
    // Messages quote the test's lines and their numbers, so only the one that matched is checked.
    let message = matched
        .filter(|line| messages.contains(line))
        .or(messages.lines().next().filter(|_| output.is_empty()));
    let mut test = String::new();
    if !output.is_empty() {
        test += &format!("// RUN: {not}{command} | FileCheck %s --match-full-lines\n");
    }
    if let Some(line) = message {
        test += &format!("// RUN: {not}{command} 2>&1 | FileCheck %s --check-prefix=MESSAGE\n");
        test += &format!("// MESSAGE{{LITERAL}}: {line}\n");
    }
    test.extend(["\n", &best.text]);
    if output.is_empty() { Ok(test) } else { blessed(&test, &output) }
}
