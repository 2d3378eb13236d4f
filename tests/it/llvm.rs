//! Finds LLVM's tools for the tests that compare with them.

use std::path::PathBuf;
use std::process::Command;

/// The command for a tool of LLVM 22, or `None` after saying that the test is skipped.
///
/// With `NIRT_REQUIRE_LLVM` set, a missing tool fails the test instead.
pub fn tool(name: &str) -> Option<Command> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let versioned = std::env::split_paths(&path).map(|folder| folder.join(format!("{name}-22")));
    let debian = PathBuf::from("/usr/lib/llvm-22/bin").join(name);
    let found = versioned.chain([debian]).find(|candidate| candidate.is_file());
    if found.is_none() {
        assert!(std::env::var_os("NIRT_REQUIRE_LLVM").is_none(), "LLVM 22's {name} is required");
        eprintln!("skipped: LLVM 22's {name} is not installed");
    }
    found.map(Command::new)
}
