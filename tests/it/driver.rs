//! The main command, and the library as a user's own binary sees it.

#[allow(dead_code)]
#[path = "../../examples/lower_isub.rs"]
mod example;

use nirt::passes::{Pipeline, Settings};

use crate::support::nirt;

#[test]
fn a_pass_of_ones_own_runs_beside_ours() {
    let text = "shader: compute
        impl main {
            32 %a = @load_subgroup_id
            32 %b = @load_subgroup_size
            32 %c = isub %a, %b
            @store_shared (%c, %a)
        }";
    let mut shader = nirt::syntax::parse(text).unwrap();
    let pipeline = Pipeline::builtin("lower-isub,opt-dce", &example::registry());
    assert!(pipeline.run(&mut shader, Settings::default(), &mut []).unwrap().is_changed());
    let mut printed = String::new();
    nirt::syntax::print(&shader, &mut printed);
    for line in ["%0 = ineg %b", "%1 = iadd %a, %0", "@store_shared (%1, %a)"] {
        assert!(printed.contains(line), "{printed}");
    }
}

#[test]
fn a_wrong_pipeline_is_wrong_usage() {
    let pipelines = [
        "opt-barrier",
        "opt-barriers:combin=memory",
        "opt-barriers:combine=memroy",
        "opt-dce:limit=3",
        "repeat(opt-dce",
        "opt-dce)",
    ];
    let messages = pipelines.map(|text| {
        let output = nirt(&["--pass", text], "");
        assert_eq!(output.code, 2, "{text}");
        format!("--pass={text}\n{}", output.stderr)
    });
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn parts_come_out_in_order_however_they_are_scheduled() {
    let part = |number: usize| {
        let padding = "@nop\n".repeat(if number.is_multiple_of(3) { 600 } else { 1 });
        format!("shader: compute\nimpl main {{\n32 %{number} = undefined\n{padding}}}\n")
    };
    let parts: Vec<String> = (0..100).map(part).collect();
    let alone: Vec<String> = parts.iter().map(|text| nirt(&["-"], text).success()).collect();
    let together = nirt(&["--split-input-file"], parts.join("// -----\n")).success();
    assert!(together == alone.join("// -----\n"));
}

#[test]
fn a_part_that_fails_at_any_stage_leaves_its_neighbours_alone() {
    let faults = [
        "",
        "32 %1 = iadd %9, %9",
        "",
        "32 %1 = @load_scalar_arg_amd (base=0)",
        "@no_such_intrinsic",
    ];
    let part = |number: usize| {
        let (fault, padding) = (faults[number % faults.len()], "\n".repeat(1000));
        let code = format!("64 %0 = load_const ({number})\n@store_global (%0, %0)\n{fault}");
        format!("shader: compute\nworkgroup_size: 1\nimpl main {{\n{code}{padding}}}\n")
    };
    let parts: Vec<String> = (0..100).map(part).collect();
    let alone = parts.iter().map(|text| nirt(&["-", "--emit=asm"], text));
    let (compiled, failed): (Vec<_>, Vec<_>) = alone.partition(|it| it.code == 0);
    assert_eq!((compiled.len(), failed.len()), (40, 60));
    let together = nirt(&["--split-input-file", "--emit=asm"], parts.join("// -----\n"));
    let expected: Vec<String> = compiled.into_iter().map(|it| it.stdout).collect();
    assert!(together.code == 1 && together.stdout == expected.join("// -----\n"));
    let errors = |text: &str| text.lines().filter(|line| line.starts_with("error")).count();
    assert_eq!(errors(&together.stderr), failed.iter().map(|it| errors(&it.stderr)).sum::<usize>());
}

#[test]
fn help_is_short_and_has_examples() {
    insta::assert_snapshot!(nirt(&["-h"], "").success());
    let manual = nirt(&["man"], "").success();
    assert!(manual.contains(".SH NIRT EQUIV") && manual.contains("\\-\\-verify\\-each"));
    assert!(nirt(&["completions", "bash"], "").success().contains("opt-barrier-modes"));
}

#[test]
fn a_closed_pipe_does_not_hide_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let [one, two] = [1, 2].map(|word| {
        let path = folder.path().join(format!("{word}.nir"));
        let text = format!(
            "// EXPECT buffer 0.0: 1\nshader: compute\nimpl main {{\n32 %0 = load_const (0)\n\
             32 %1 = load_const ({word})\n@store_ssbo (%1, %0, %0)\n}}\n"
        );
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    });
    let status = |args: &[&str]| {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = crate::support::nirt_process();
        command.args(args).stdout(closed).output().unwrap().status.code()
    };
    assert_eq!(status(&["run", &one]), Some(0));
    assert_eq!(status(&["run", &two]), Some(1));
    assert_eq!(status(&["diff", &one, &two]), Some(1));
    assert_eq!(status(&["equiv", &one, &two]), Some(1));
}
