//! Verdicts, and the files that report them.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde::{Deserialize, Serialize};

/// A test's verdict, named as in lit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Code {
    Pass,
    /// Passed on a retry.
    FlakyPass,
    ExpectedFailure,
    Unsupported,
    Fail,
    UnexpectedPass,
    /// The test itself is malformed.
    Unresolved,
    Timeout,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::FlakyPass => "FLAKYPASS",
            Self::ExpectedFailure => "XFAIL",
            Self::Unsupported => "UNSUPPORTED",
            Self::Fail => "FAIL",
            Self::UnexpectedPass => "XPASS",
            Self::Unresolved => "UNRESOLVED",
            Self::Timeout => "TIMEOUT",
        }
    }

    /// What a summary says of the tests that have this verdict.
    pub fn participle(self) -> &'static str {
        match self {
            Self::Pass => "passed",
            Self::FlakyPass => "passed on a retry",
            Self::ExpectedFailure => "failed as expected",
            Self::Unsupported => "unsupported",
            Self::Fail => "failed",
            Self::UnexpectedPass => "passed unexpectedly",
            Self::Unresolved => "unresolved",
            Self::Timeout => "timed out",
        }
    }

    /// Whether this fails the run.
    pub fn is_failure(self) -> bool {
        self >= Self::Fail
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestResult {
    pub name: String,
    pub code: Code,
    /// The commands that ran, and what they printed.
    pub output: String,
    /// Where in `output` the cause of the verdict starts.
    pub(super) cause_start: usize,
    /// What blessing changed in the test, as a unified diff.
    pub changes: String,
    /// Whether blessing passed over checks that were written by hand.
    pub kept_hand_written: bool,
    pub elapsed: Duration,
}

impl TestResult {
    pub fn new(code: Code, output: String) -> Self {
        Self {
            name: String::new(),
            code,
            output,
            cause_start: 0,
            changes: String::new(),
            kept_hand_written: false,
            elapsed: Duration::ZERO,
        }
    }

    /// A test that could not be run.
    pub fn error(message: impl std::fmt::Display) -> Self {
        Self::new(Code::Unresolved, format!("error: {message}\n"))
    }

    /// The output from the last RUN line that was started.
    pub fn cause(&self) -> &str {
        &self.output[self.cause_start..]
    }

    pub(super) fn expect_failure(&mut self) {
        match self.code {
            Code::Fail => self.code = Code::ExpectedFailure,
            Code::Pass => {
                self.code = Code::UnexpectedPass;
                self.cause_start = self.output.len();
                self.output += "the test passes, though `XFAIL:` says that it fails\n";
            }
            _ => {}
        }
    }
}

/// The results in the form of `lit -o`.
pub fn to_json(results: &[TestResult], elapsed: Duration) -> String {
    let tests = results.iter().map(|result| {
        serde_json::json!({
            "name": result.name,
            "code": result.code.name(),
            "elapsed": result.elapsed.as_secs_f64(),
            "output": result.output,
        })
    });
    let report =
        serde_json::json!({ "elapsed": elapsed.as_secs_f64(), "tests": tests.collect::<Vec<_>>() });
    format!("{report:#}\n")
}

/// The results as JUnit XML.
pub fn to_junit(results: &[TestResult], elapsed: Duration) -> std::io::Result<String> {
    let mut suite = TestSuite::new("nirt");
    suite.set_time(elapsed).add_test_cases(results.iter().map(junit_case));
    let mut report = Report::new("nirt");
    report.set_time(elapsed).add_test_suite(suite);
    report.to_string().map_err(std::io::Error::other)
}

fn junit_case(result: &TestResult) -> TestCase {
    let mut status = match result.code {
        Code::Pass | Code::FlakyPass | Code::ExpectedFailure => TestCaseStatus::success(),
        Code::Unsupported => TestCaseStatus::skipped(),
        Code::Fail | Code::UnexpectedPass | Code::Timeout => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        Code::Unresolved => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(result.code.name()).set_description(result.output.as_str());
    let (folder, file) = result.name.rsplit_once('/').unwrap_or((".", &result.name));
    let mut case = TestCase::new(file, status);
    case.set_classname(folder).set_time(result.elapsed);
    case
}
