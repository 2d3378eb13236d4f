//! `nirt check`: its verdicts, its messages and its limits.

use insta::assert_snapshot;

use crate::support::{Output, nirt};

/// Runs `nirt check` with the check file called `test.nir` in its messages.
pub fn check(checks: &str, input: &str, flags: &[&str]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, checks).unwrap();
    let path = file.path().to_str().unwrap();
    let output = nirt(&[&["check", path], flags].concat(), input);
    Output { stderr: output.stderr.replace(path, "test.nir"), ..output }
}

#[test]
fn a_match_is_silent() {
    let output =
        check("CHECK: [[X:%[0-9]+]] = ineg\nCHECK: use [[X]]\n", "%7 = ineg\nuse %7\n", &[]);
    assert_eq!(output.stderr, "");
    assert_eq!(output.success(), "");
}

const SHADER: &str = "\
impl main {
    32 %0 = @load_subgroup_id
    32 %1 = ineg %0
    32 %2 = iadd %0, %1
    @barrier (execution_scope=WORKGROUP)
}
";

/// The message of a check that must end with `code`.
#[track_caller]
fn message(code: i32, checks: &str, flags: &[&str]) -> String {
    let output = check(checks, SHADER, flags);
    assert_eq!(output.code, code, "{}", output.stderr);
    output.stderr
}

#[test]
fn a_miss_shows_the_range_the_variables_and_the_nearest_line() {
    let checks = "// CHECK: [[N:%[0-9]+]] = ineg\n// CHECK: = iadd [[N]], %1\n";
    assert_snapshot!(message(1, checks, &[]));
}

#[test]
fn each_kind_of_failure_is_explained() {
    let failures = [
        "CHECK: impl\nCHECK-NEXT: iadd\n",
        "CHECK: impl\nCHECK-NOT: ineg\nCHECK: barrier\n",
        "CHECK-DAG: = i\nCHECK-DAG: ineg\n",
        "CHECK-COUNT-4: 32\n",
        "CHECK: [[VALUE:%0]]\nCHECK: [[VALEU]]\n",
        "CHECK: %[[#N:]]\nCHECK: [[#N-1]]\n",
    ];
    assert_snapshot!(failures.map(|checks| message(1, checks, &["--dump-input=never"])).concat());
}

#[test]
fn a_dump_marks_matches_and_discarded_matches() {
    let checks = "CHECK-DAG: 32\nCHECK-DAG: 32\nCHECK-NOT: fadd\nCHECK: barrier\n";
    assert_snapshot!(message(0, checks, &["--dump-input=always", "-vv"]));
}

#[test]
fn malformed_checks_are_located() {
    let malformed =
        ["CHECK: {{a{2}}}\n", "CHECK: [[1X]]\n", "CHECK-NEXT: a\n", "CHECK: [[#N+]]\n", "none\n"];
    assert_snapshot!(malformed.map(|checks| message(2, checks, &[])).concat());
}

#[test]
fn typos_are_refused_with_a_fix_unless_lenient() {
    let typos = "CHECK-NXT: CHECK-NEXT CHEKC: check: CHECK-DAG-NEXT: CHECK-COUNT: CHECK{LITREAL}:";
    let mut messages = String::new();
    for typo in typos.split(' ').chain(["CHECK :", "CHECK NEXT:"]) {
        let checks = format!("// CHECK: impl\n// {typo} fmul\n");
        assert_eq!(message(0, &checks, &["--lenient"]), "");
        messages += &message(2, &checks, &[]);
    }
    let malformed = "--implicit-check-not={{(}}";
    message(0, "CHECK: impl\n", &[malformed, "--lenient"]);
    assert_snapshot!(messages + &message(2, "CHECK: impl\n", &[malformed]));
}

#[test]
fn a_typo_is_reported_beside_a_failure() {
    assert!(message(2, "CHECK: impl\nCHECK-NEXT never\n", &[]).contains("needs a colon"));
    let both = message(1, "CHECK: absent\nCHECK-NXT: impl\n", &[]);
    assert!(both.contains("is not a directive") && both.contains("not found"), "{both}");
}

#[test]
fn prose_is_no_typo() {
    let prose = [
        "Check that the barrier stays.",
        "Check: the barrier must stay where it is.",
        "check that nothing moves",
        "CHECK lines below cover both forms.",
        "CHECK-NEXT is too strict here, so use CHECK-DAG",
        "CHECK-DAG never backtracks.",
        "CHECK-SAME only works forwards",
        "The second CHECK matters most.",
        "CHECKS for the loop follow.",
        "NOTE: a barrier",
        "COM: CHECK-NXT: switched off",
        "CHECK-GFX9: another prefix",
    ];
    for comment in prose {
        assert_eq!(message(0, &format!("// {comment}\n// CHECK: impl\n"), &[]), "");
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let checks = "CHECK: impl main {\nCHECK-NEXT: 32 %0 = @load_subgroup_id\n";
    let forms = |text: &str| [text.replace('\n', "\r\n"), format!("\u{feff}{text}")];
    for (checks, input) in forms(checks).iter().zip(forms(SHADER)) {
        check(checks, &input, &["--match-full-lines"]).success();
        assert_eq!(check(&checks.replace("-NEXT", "-NXT"), &input, &[]).code, 2);
    }
}

#[test]
fn thousands_of_unordered_checks_each_take_their_own_line() {
    let input: String = (0..5000).map(|n| format!("%{n} = @load_input (base={n})\n")).collect();
    let distinct: String = (0..5000).rev().map(|n| format!("CHECK-DAG: (base={n})\n")).collect();
    let alike = "CHECK-DAG: {{%[0-9]+}} = @load\n".repeat(5000);
    for checks in [distinct, alike] {
        check(&checks, &input, &[]).success();
        let once_more = checks.clone() + checks.split_inclusive('\n').next().unwrap();
        assert_eq!(check(&once_more, &input, &[]).code, 1);
    }
}

#[test]
fn a_pathological_regex_gets_a_verdict_or_a_refusal() {
    let input = format!("{}\n", "a".repeat(3000));
    assert_eq!(check("CHECK: {{(a*)*(a|aa)+[bc]}}\n", &input, &[]).code, 1);
    let refused = [
        ("{{(a*)*(a*)*\\1\\2[bc]}}".to_owned(), "too costly"),
        ("{{(((a{255}b){255}){255})}}".to_owned(), "too large"),
        (format!("{{{{{}}}}}", "(".repeat(100_000)), "nested"),
        (format!("[[#{}]]", "(".repeat(100_000)), "nested"),
    ];
    for (pattern, reason) in refused {
        let output = check(&format!("CHECK: {pattern}\n"), &input, &[]);
        assert!(output.code == 2 && output.stderr.contains(reason), "{output:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_named_filecheck_is_filecheck() {
    let folder = tempfile::tempdir().unwrap();
    let [link, checks] = ["FileCheck", "checks"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_nirt"), &link).unwrap();
    std::fs::write(&checks, "A: ineg\n").unwrap();
    let mut command = std::process::Command::new(link);
    command.arg(checks).args(["-check-prefix", "A"]);
    assert_eq!(["ineg", "iadd"].map(|input| crate::support::run(&mut command, input).code), [0, 1]);
}
