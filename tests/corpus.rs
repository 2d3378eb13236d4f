//! Runs each `*.nir` and `*.test` under test-corpus/ as a named test, through nirt's own runner.

#[path = "it/llvm.rs"]
mod llvm;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use nirt::lit::{Code, Runner, Settings, discover};

const CORPUS: &str = "test-corpus";

/// Each is a feature, for `REQUIRES`, if it is installed.
const LLVM_TOOLS: [&str; 2] = ["llvm-mc", "llvm-objdump"];

fn main() -> std::io::Result<ExitCode> {
    let runner = Arc::new(Runner::new(settings(), None)?);
    let trials = discover(&[CORPUS])?.into_iter().map(|path| {
        let name = path.strip_prefix(CORPUS).unwrap_or(&path).display().to_string();
        let runner = Arc::clone(&runner);
        Trial::ignorable_test(name, move || run(&runner, &path))
    });
    Ok(libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code())
}

fn settings() -> Settings {
    let mut settings = Settings {
        program: env!("CARGO_BIN_EXE_nirt").into(),
        timeout: Some(Duration::from_secs(120)),
        ..Settings::default()
    };
    for name in LLVM_TOOLS {
        if let Some(tool) = llvm::tool(name) {
            settings.features.push(name.to_owned());
            settings.search_path.extend(Path::new(tool.get_program()).parent().map(Path::to_owned));
        }
    }
    settings.search_path.dedup();
    settings
}

fn run(runner: &Runner, path: &Path) -> Result<Completion, Failed> {
    let result = runner.run(path);
    match result.code {
        Code::Unsupported => Ok(Completion::ignored_with(result.output.trim_end())),
        code if code.is_failure() => {
            let rerun = format!("to reproduce: cargo run -- test -v {}", result.name);
            Err(format!("{}\n{}{rerun}", code.name(), result.cause()).into())
        }
        _ => Ok(Completion::Completed),
    }
}
