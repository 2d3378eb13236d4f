//! Runs the examples in the README and the manual.
//!
//! - A `nir` block must be a valid shader, and must pass if it has RUN lines.
//! - A block whose fence has a second word, as in `nir in.nir`, is saved under that name.
//! - In a `console` block, each `$ ` line runs in the folder of the page's files. The lines
//!   under it must be in what it prints, in order; `...` stands for any text.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{nirt, run};

struct Block<'t> {
    language: &'t str,
    file: Option<&'t str>,
    text: String,
}

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> =
        docs.filter(|path| path.extension().is_some_and(|e| e == "md")).collect();
    pages.push("README.md".into());
    pages
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let mut lines = page.lines();
    let mut found = Vec::new();
    while let Some(fence) = lines.find_map(|line| line.strip_prefix("```")) {
        let mut words = fence.split_whitespace();
        let text = lines
            .by_ref()
            .take_while(|&line| line != "```")
            .flat_map(|line| [line, "\n"])
            .collect();
        found.push(Block { language: words.next().unwrap_or(""), file: words.next(), text });
    }
    found
}

/// Its status, and both of its streams.
fn shell(command: &str, folder: &Path) -> (i32, String) {
    let program = Path::new(env!("CARGO_BIN_EXE_nirt")).parent().unwrap();
    let path = format!("{}:{}", program.display(), std::env::var("PATH").unwrap());
    let script = format!("exec 2>&1; {command}");
    let output =
        run(Command::new("sh").args(["-c", &script]).env("PATH", path).current_dir(folder), "");
    (output.code, output.stdout)
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn check_session(page: &Path, session: &str, folder: &Path) {
    for step in format!("\n{session}").replace("\\\n", "").split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let (code, printed) = shell(command, folder);
        let context = format!("{}: $ {command}\n{printed}", page.display());
        assert!(code == 0 || !shown.trim().is_empty(), "a failure is not shown in {context}");
        let printed = squeezed(&printed);
        let mut rest = printed.as_str();
        for piece in shown.lines().flat_map(|line| line.split("...")).map(squeezed) {
            let at = rest
                .find(&piece)
                .unwrap_or_else(|| panic!("`{piece}` is not printed by {context}"));
            rest = &rest[at + piece.len()..];
        }
    }
}

#[test]
fn examples_work() {
    for page in pages() {
        let folder = tempfile::tempdir().unwrap();
        for Block { language, file, text } in blocks(&std::fs::read_to_string(&page).unwrap()) {
            let name = file.unwrap_or("example.nir");
            std::fs::write(folder.path().join(name), &text).unwrap();
            let command = match language {
                "nir" if text.contains("RUN:") => format!("nirt test {name}"),
                "nir" => format!("nirt --emit=none {name}"),
                "console" => {
                    check_session(&page, &text, folder.path());
                    continue;
                }
                _ => continue,
            };
            let (code, printed) = shell(&command, folder.path());
            assert_eq!(code, 0, "{}:\n{text}\n{printed}", page.display());
        }
    }
}

#[test]
fn links_lead_somewhere() {
    for page in pages() {
        for link in std::fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            let is_file = target.contains('.') && !target.contains([':', ' ', '*', '%']);
            assert!(
                !is_file || page.with_file_name(target).exists(),
                "{}: {target}",
                page.display()
            );
        }
    }
}

#[test]
fn the_page_of_passes_is_the_registry() {
    let page = std::fs::read_to_string("docs/passes.md").unwrap();
    let is_current = page == nirt(&["passes", "--markdown"], "").success();
    assert!(is_current, "run `cargo run -- passes --markdown > docs/passes.md`");
}

#[test]
fn imports_follow_the_order_of_the_architecture_page() {
    let page = std::fs::read_to_string("docs/architecture.md").unwrap();
    let table = page.split("\n## ").find(|section| section.starts_with("Modules")).unwrap();
    let order: Vec<&str> =
        table.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    for entry in walkdir::WalkDir::new("src").into_iter().map(Result::unwrap) {
        let module = Path::new(entry.path().iter().nth(1).unwrap_or_default())
            .file_stem()
            .unwrap_or_default();
        if entry.path().extension().is_none_or(|it| it != "rs")
            || module == "lib"
            || module == "main"
        {
            continue;
        }
        let rank = order.iter().position(|&name| module == name).expect("the module is listed");
        for path in std::fs::read_to_string(entry.path()).unwrap().split("crate::").skip(1) {
            let imported = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
            assert!(
                !order[rank + 1..].contains(&imported),
                "{} uses `{imported}`",
                entry.path().display()
            );
        }
    }
}
