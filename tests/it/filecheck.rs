//! `nirt check`: its verdicts, its messages and its limits.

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
