//! Arguments, files and exit codes.

mod check;
mod command;
mod diff;
mod equiv;
mod generate;
mod install;
mod io;
mod llvm_flags;
mod log;
mod opt;
mod passes;
mod reduce;
mod rules;
mod run;
mod shader;
mod status;
mod test;

use std::ffi::OsString;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use clap::{CommandFactory, Parser};

use crate::diag::Source;
use crate::passes::Registry;
pub use io::{Io, write_atomically};
pub use status::{Exit, Failure, Outcome};

const EXAMPLES: &str = "\
Examples:
  nirt --pass=opt-barriers in.nir             Run one pass
  nirt -O --print-changed=diff in.nir         See what each pass of -O does
  nirt -O --verify-each --emit=none in.nir    Test that no pass miscompiles
  nirt --shader=3 driver.log -o in.nir        Take a shader out of a log
  nirt -O --emit=asm --target=gfx1030 in.nir  Compile for an AMD GPU
  nirt test in.nir --bless                    Write a test's CHECK lines

Exit status:
  0 success, 1 the input is at fault or a check failed, 2 wrong usage, 3 equiv could not decide";

/// Read, transform, test, run and compile Mesa's NIR shader IR
#[derive(Parser)]
#[command(name = "nirt", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    opt: opt::Arguments,
}

#[derive(clap::Subcommand)]
enum Command {
    Check(check::Arguments),
    Run(run::Arguments),
    Equiv(equiv::Arguments),
    Test(test::Arguments),
    Gen(generate::Arguments),
    Passes(passes::Arguments),
    Completions(install::Completions),
    Man(install::Man),
    Rules(rules::Arguments),
    Log(log::Arguments),
    Diff(diff::Arguments),
    Reduce(reduce::Arguments),
}

/// The passes that `nirt` comes with. Add your own, and give the result to [`main`].
pub fn registry() -> Registry {
    let mut registry = Registry::standard();
    registry.add("AMD graphics stages", crate::amd::lower::graphics::PASSES);
    registry
}

/// Runs the process's command line on its standard streams.
pub fn main(registry: &Registry) -> ExitCode {
    let (mut stdout, mut stderr) = (std::io::stdout(), std::io::stderr());
    let mut io = Io {
        color_stdout: AutoStream::choice(&stdout) != ColorChoice::Never,
        color_stderr: AutoStream::choice(&stderr) != ColorChoice::Never,
        stdin: &mut std::io::stdin(),
        stdout: &mut stdout,
        stderr: &mut stderr,
    };
    let args: Vec<OsString> = std::env::args_os().collect();
    ExitCode::from(run(&args, registry, &mut io) as u8)
}

/// Runs one command line, whose first word is the program's name.
pub fn run(args: &[OsString], registry: &Registry, io: &mut Io) -> Exit {
    let outcome = dispatch(args, registry, io).and_then(|exit| {
        status::ignore_closed_pipe(io.stdout.flush())?;
        Ok(exit)
    });
    outcome.unwrap_or_else(|failure| {
        if let Some(diagnostic) = &failure.diagnostic {
            io.report(&Source::default(), diagnostic);
        }
        failure.exit
    })
}

fn dispatch(args: &[OsString], registry: &Registry, io: &mut Io) -> Outcome {
    if let Some(own) = check::own_arguments(args) {
        return check::run(own, io);
    }
    let arguments = match Arguments::try_parse_from(args) {
        Ok(arguments) => arguments,
        Err(error) => return print_clap_message(&error, io),
    };
    match arguments.command {
        Some(Command::Check(arguments)) => arguments.run(io),
        Some(Command::Equiv(arguments)) => arguments.run(io),
        Some(Command::Run(arguments)) => arguments.run(io),
        Some(Command::Test(arguments)) => arguments.run(&|args, io| run(args, registry, io), io),
        Some(Command::Gen(arguments)) => arguments.run(io),
        Some(Command::Passes(arguments)) => arguments.run(registry, io),
        Some(Command::Log(arguments)) => arguments.run(io),
        Some(Command::Diff(arguments)) => arguments.run(io),
        Some(Command::Reduce(arguments)) => arguments.run(registry, io),
        Some(Command::Completions(arguments)) => arguments.run(Arguments::command(), registry, io),
        Some(Command::Man(arguments)) => arguments.run(Arguments::command(), io),
        Some(Command::Rules(arguments)) => arguments.run(io),
        None => arguments.opt.run(registry, io),
    }
}

/// Prints help, the version or a usage error.
fn print_clap_message(error: &clap::Error, io: &mut Io) -> Outcome {
    let (stream, color, exit): (&mut dyn std::io::Write, _, _) = if error.use_stderr() {
        (io.stderr, io.color_stderr, Exit::Usage)
    } else {
        (io.stdout, io.color_stdout, Exit::Success)
    };
    let message = error.render();
    if color {
        write!(stream, "{}", message.ansi())?;
    } else {
        write!(stream, "{message}")?;
    }
    Ok(exit)
}
