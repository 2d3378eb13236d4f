//! Finds LLVM's tools, for the tests that compare with them.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

const VERSION: &str = "22";

/// The command for an LLVM 22 tool, in `NIRT_LLVM_BIN` or where distributions put it.
///
/// Without one, this says that a test is skipped, or panics if `NIRT_REQUIRE_LLVM` is 1.
pub fn tool(name: &str) -> Option<Command> {
    let folders = match std::env::var_os("NIRT_LLVM_BIN") {
        Some(folder) => vec![PathBuf::from(folder)],
        None => ["/usr/lib/llvm-", "/usr/lib/llvm", "/usr/lib64/llvm", "/opt/homebrew/opt/llvm@"]
            .map(|stem| format!("{stem}{VERSION}/bin").into())
            .into(),
    };
    let found = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    if found.is_none() {
        let required = std::env::var_os("NIRT_REQUIRE_LLVM").is_some_and(|value| value == "1");
        assert!(!required, "NIRT_REQUIRE_LLVM is set, but LLVM {VERSION}'s {name} was not found");
        // Unlike `eprintln!`, this is shown for a test that passes.
        let _ = writeln!(std::io::stderr(), "skipped: a test needs LLVM {VERSION}'s {name}");
    }
    found.map(Command::new)
}
