//! `nirt test`: its verdicts, its reports and its workers.

use crate::support::{nirt_process, run};

#[test]
fn finding_no_test_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let output = run(nirt_process().arg("test").arg(folder.path()), "");
    assert_eq!(output.code, 2);
    assert!(output.stderr.contains("no test was found"), "{output:?}");
}
