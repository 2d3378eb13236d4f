//! The page of `--report`, in a real browser where there is one.

use std::io::Write;
use std::process::Command;

use crate::support::{nirt, run};

const MARKUP: &str = "</script><img src=x>";

/// The report of a shader with over 10,000 lines, and with markup in its name.
fn page() -> String {
    let padding: String =
        (0..10_000).map(|n| format!("@store_shared (%id, %id) (base={n})\n")).collect();
    let barrier = "@barrier (memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)";
    let shader = format!(
        "shader: compute\nworkgroup_size: 256\nname: {MARKUP}\nimpl main {{\n32 %id = @load_subgroup_id\n{padding}\
         32 %once = ineg %id\n32 %again = ineg %id\n{barrier}\n@store_shared (%again, %once)\n{barrier}\n}}\n"
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    nirt(&["--pass=opt-undef,opt-cse,opt-barriers", "--emit=none", "--report", path], shader)
        .success();
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn the_page_stands_alone_and_keeps_markup_out() {
    let page = page();
    assert!(page.contains(r"\u003c/script>\u003cimg src=x>") && !page.contains(MARKUP));
    assert!(!page.contains("://"));
}

#[test]
fn the_page_works_in_chromium() {
    let has = |name: &&str| {
        Command::new(name).arg("--version").output().is_ok_and(|o| o.status.success())
    };
    let Some(browser) = ["chromium", "google-chrome"].into_iter().find(has) else {
        // Unlike `eprintln!`, this is shown for a test that passes.
        let _ = writeln!(std::io::stderr(), "skipped: a test needs Chromium");
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    std::fs::write(
        &path,
        format!("{}<script>{}</script>", page(), include_str!("report_checks.js")),
    )
    .unwrap();
    let mut command = Command::new(browser);
    command.args([
        "--headless",
        "--no-first-run",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-background-networking",
    ]);
    // Chromium refuses to start as root with its sandbox on.
    // SAFETY: the call has no preconditions.
    command.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let dom = run(command.args(["--window-size=1200,800", "--dump-dom"]).arg(path), "").success();
    let seen = dom.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    insta::assert_snapshot!(seen.expect("the script ran to its end").0);
}
