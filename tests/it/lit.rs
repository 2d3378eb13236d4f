//! `nirt test`: its verdicts, its reports and its workers.

use std::process::Command;

use insta::assert_snapshot;
use tempfile::TempDir;

use crate::support::{Output, nirt_process, run};

/// A folder of tests.
pub struct Suite(TempDir);

impl Suite {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let suite = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| suite.write(name, text));
        suite
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = nirt_process();
        command.current_dir(self.0.path()).args(["test", "."]).args(flags);
        command
    }

    /// Runs the tests. The folder's name and the time are left out of what is printed.
    pub fn run(&self, flags: &[&str]) -> Output {
        let output = run(&mut self.command(flags), "");
        let folder = self.0.path().canonicalize().unwrap();
        let mut stdout = output.stdout.replace(folder.to_str().unwrap(), "");
        if let (Some(start), Some(end)) = (stdout.rfind(" in "), stdout.rfind("s: ")) {
            stdout.replace_range(start..=end, "");
        }
        Output { stdout, ..output }
    }

    fn verdicts(&self, flags: &[&str]) -> Vec<String> {
        self.run(&[flags, &["-o", "results.json"]].concat());
        let results: serde_json::Value = serde_json::from_str(&self.read("results.json")).unwrap();
        let tests = results["tests"].as_array().unwrap().iter();
        tests.map(|test| test["code"].as_str().unwrap().to_owned()).collect()
    }
}

/// Runs each text as a test, and compares the verdicts.
#[track_caller]
fn assert_verdicts(flags: &[&str], tests: &[(&str, &str)]) {
    let suite = Suite::new(&[]);
    for (index, (_, text)) in tests.iter().enumerate() {
        suite.write(&format!("{index:05}.test"), text);
    }
    let verdicts = suite.verdicts(flags);
    assert_eq!(verdicts.len(), tests.len());
    for (verdict, (expected, text)) in verdicts.iter().zip(tests) {
        assert_eq!(verdict, expected, "{text}");
    }
}

#[test]
fn finding_no_test_is_an_error() {
    let output = Suite::new(&[("notes.txt", "RUN: true\n")]).run(&[]);
    assert_eq!(output.code, 2);
    assert!(output.stderr.contains("no test was found"), "{output:?}");
    assert_eq!(Suite::new(&[("a.test", "RUN: true\n")]).run(&["--filter=b"]).code, 2);
}

#[test]
fn verdicts_are_lits() {
    assert_verdicts(
        &["--param=fast", "--param=level=3"],
        &[
            ("FAIL", "RUN: false | true\n"),
            ("FAIL", "RUN: true\nRUN: false\nRUN: true\n"),
            ("FAIL", "RUN: true || true && false\n"),
            ("FAIL", "RUN: not --crash false\n"),
            ("FAIL", "RUN: not no-such-program\n"),
            ("XFAIL", "XFAIL: fast\nRUN: false\n"),
            ("XPASS", "XFAIL: *\nRUN: true\n"),
            ("PASS", "REQUIRES: fast && !slow\nRUN: echo %{level} | FileCheck %s\nCHECK: 3\n"),
            ("PASS", "RUN: echo 'a ; LOOP: b' | FileCheck %s\nCHECK: a ; LOOP: b\n"),
            ("UNSUPPORTED", "REQUIRES: nirt, slow\nRUN: false\n"),
            ("UNSUPPORTED", "UNSUPPORTED: slow || fast\nRUN: false\n"),
            ("UNRESOLVED", "no commands\n"),
            ("UNRESOLVED", "RUN: echo 'open\n"),
            ("UNRESOLVED", "RUN: echo \\\n"),
            ("UNRESOLVED", "REQUIRES: a &&\nRUN: true\n"),
            ("UNRESOLVED", "REDEFINE: %{a} = 1\nRUN: true\n"),
            ("FLAKYPASS", "ALLOW_RETRIES: 1\nRUN: echo >> %t\nRUN: count 2 < %t\n"),
            ("PASS", "\u{feff}// RUN: echo a \\\r\n// RUN: b | FileCheck %s\r\n// CHECK: a b\r\n"),
        ],
    );
}

#[test]
fn a_failure_shows_its_cause_and_how_to_reproduce_it() {
    let suite = Suite::new(&[
        ("good.test", "// RUN: true\n"),
        ("bad.test", "// RUN: true\n// RUN: echo imul | FileCheck %s\n// CHECK: umul\n"),
        ("malformed.test", "// RUN: echo a |\n"),
    ]);
    let output = suite.run(&["--param", "two words"]);
    assert_eq!(output.code, 1);
    assert_snapshot!(output.stdout);
}

#[test]
fn checks_that_check_nothing_fail_the_test() {
    let suite = Suite::new(&[
        (
            "orphan.test",
            "// RUN: echo a | FileCheck %s -check-prefix=GFX9\n// GFX9: a\n// GFX10: b\n",
        ),
        ("no-filecheck.test", "// RUN: echo a\n// CHECK: b\n"),
        ("negated.test", "// RUN: echo a | not FileCheck %s\n// CHECK: a\n// CHECK-NXT: b\n"),
    ]);
    assert_snapshot!(suite.run(&[]).stdout);
    assert_eq!(suite.verdicts(&["--lenient"]), ["FAIL", "PASS", "PASS"]);
}

#[cfg(unix)]
#[test]
fn a_worker_that_dies_or_hangs_fails_one_test() {
    assert_verdicts(
        &["-j1", "--timeout=2"],
        &[
            ("FAIL", "RUN: sh -c 'kill -KILL $PPID'\n"),
            ("PASS", "RUN: true\n"),
            ("TIMEOUT", "RUN: sleep 600\n"),
            ("PASS", "RUN: not --crash sh -c 'kill -KILL $$'\n"),
        ],
    );
}

#[test]
fn many_tests_are_reported_in_order() {
    let tests = [("PASS", "RUN: true\n"), ("FAIL", "RUN: false\n"), ("PASS", "RUN: echo > %t\n")];
    assert_verdicts(&["-j4"], &tests.repeat(200));
}

#[test]
fn scratch_files_stay_out_of_the_source_tree() {
    let suite = Suite::new(&[("a.test", "RUN: echo a > %t\nRUN: echo b > relative\n")]);
    suite.run(&[]).success();
    assert_eq!(suite.0.path().read_dir().unwrap().count(), 1);
}

#[test]
fn no_test_sees_the_files_of_another() {
    let tests = [("PASS", "RUN: true\n"), ("PASS", "RUN: not cat left\nRUN: echo > left\n")];
    assert_verdicts(&["-j1"], &tests.repeat(3));
}

#[test]
fn output_stays_text_in_junit() {
    let suite = Suite::new(&[("a&b.test", "RUN: echo '</failure>\u{1}'; false\n")]);
    suite.run(&["--junit=report.xml"]);
    let report = suite.read("report.xml");
    assert!(report.contains("a&amp;b.test") && report.contains("&lt;/failure&gt;"), "{report}");
    assert!(!report.contains('\u{1}'), "{report}");
}

#[test]
fn watching_runs_a_test_again_when_it_changes() {
    use std::io::{BufRead, BufReader};

    let suite = Suite::new(&[("a.test", "RUN: true\n"), ("b.test", "RUN: true\n")]);
    let mut child =
        suite.command(&["--watch"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let mut summaries = lines.filter(|line| line.starts_with(char::is_numeric));
    let first = summaries.next().unwrap();
    suite.write("b.test", "RUN: false\n");
    let second = summaries.next().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(first.ends_with(": 2 passed") && second.ends_with(": 1 failed"), "{first}\n{second}");
}
