//! `nirt test --bless`: the checks that it writes, and what it does to the file.

use fastrand::Rng;
use insta::assert_snapshot;
use nirt::bless::{Request, Run, bless};
use nirt::filecheck::{Checks, Options, Text};

use crate::lit::Suite;

const MODERN: &str = "\
shader: MESA_SHADER_COMPUTE
source_blake3: {0x00000001, 0x00000002}
workgroup_size: 64, 1, 1
decl_var shared INTERP_MODE_NONE none uint b1
decl_function main () (entrypoint)

impl main {
    block b0:  // preds:
    32    %0 = load_const (0x00000001)
    32    %1 = deref_var &b1 (shared uint)
               // succs: b1
    loop {
        block b1:  // preds: b0 b1
        32    %2 = phi b0: %0 (0x1), b1: %3
        32    %3 = iadd %2, %0 (0x1)
                   @store_deref (%1, %3) (wrmask=x, access=none)
                   // succs: b1
    }
    block b2:  // preds:, succs: b3
    block b3:
}
";

const CLASSIC: &str = "\
shader: MESA_SHADER_COMPUTE
workgroup-size: 64, 1, 1
decl_function main (0 params)

impl main {
\tblock block_0:
\t/* preds: */
\tvec3 32 ssa_0 = intrinsic load_workgroup_id () ()
\tvec1 32 ssa_1 = ineg ssa_0.x
\tvec1 32 ssa_2 = deref_var &n (shared uint)\x20
\t/* succs: block_1 */
\tblock block_1:
}
";

const MACHINE_IR: &str = "\
bb0:
  %s0:s1 = s_mov_b32 0
  %v1:v1, %s2:s2 = v_add_co_u32 %s0, %v7
  branch %s2, bb1

bb1:
  export [%v1]
";

const ASSEMBLY: &str = "\
; target: gfx1030
; wave_size: 32
; arg: v0 local_id_x
\ts_cbranch_execz .LBB0_2
BB1:
\tds_write_b32 v0, v1 offset:4
\ts_cbranch_scc0 BB1
.LBB0_2:
\ts_endpgm
";

/// Everything that FileCheck, lit or `--split-input-file` would take for its own syntax.
const AWKWARD: &str = "\
a[[0]] = {{{1}}} [[[%1]]]
%1 = RUN: false ; OTHER: x // ----- CHECK-NOT: END.
 \t
\u{7}é\\
%2 = phi %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %12
%3 %4 %5 %6 %7 %8 %9 %10 %11
";

const RUN: &str = "// RUN: cat %S/out | FileCheck %s\n";

fn blessed(test: &str, output: &str, options: &Options) -> String {
    let runs = [Run { options: options.clone(), output: output.into() }];
    bless(&Request { test, runs: &runs, ..Request::default() }).unwrap().text
}

fn passes(test: &str, output: &str, options: &Options) -> bool {
    let (file, input) = (Text::new("test", test, options), Text::new("output", output, options));
    Checks::parse(&file, options).unwrap().run(&input).passed()
}

#[test]
fn values_and_blocks_are_captured_and_headers_left_out() {
    let outputs = [MODERN, CLASSIC, MACHINE_IR, ASSEMBLY, AWKWARD];
    let tests = outputs.map(|output| {
        let suite = Suite::new(&[("a.test", RUN), ("out", output)]);
        suite.run(&["--bless"]).success();
        suite.run(&[]).success();
        assert_eq!(suite.run(&["--bless"]).success(), "1 test: 1 passed\n");
        suite.read("a.test")
    });
    assert_snapshot!(tests.join("\n"));
}

#[test]
fn filechecks_flags_are_followed() {
    for (match_full_lines, strict_whitespace) in [(true, false), (false, true), (true, true)] {
        let options = Options { match_full_lines, strict_whitespace, ..Options::default() };
        for output in [MODERN, CLASSIC, ASSEMBLY] {
            let test = blessed(RUN, output, &options);
            assert_eq!(test.contains("{{$}}"), !match_full_lines);
            assert_eq!(passes(&test, &output.replace(' ', "  "), &options), !strict_whitespace);
            assert_eq!(blessed(&test, output, &options), test);
        }
    }
}

#[test]
fn a_refresh_keeps_names_and_comments_and_shows_the_diff() {
    let suite = Suite::new(&[("a.test", RUN), ("out", MODERN)]);
    suite.run(&["--bless"]).success();
    suite.write("a.test", &(suite.read("a.test").replace("[[PHI", "[[COUNTER") + "// The end.\n"));
    let added = "32 %9 = iadd %2, %0 (0x1)\n        32    %3 =";
    suite.write("out", &MODERN.replace("32    %3 =", added).replace("%2", "%40"));
    assert_eq!(suite.run(&[]).code, 1);
    assert_snapshot!(suite.run(&["--bless"]).success());
    assert!(suite.read("a.test").ends_with("// The end.\n"));
}

#[test]
fn runs_share_the_checks_of_equal_functions() {
    let test = "\
# RUN: cat %S/a | FileCheck %s --check-prefixes=ALL,A
# RUN: cat %S/b | FileCheck %s --check-prefixes=ALL,B
# RUN: FileCheck %s --check-prefixes=ALL,B,UNUSED --input-file=%S/b
";
    let a = "impl same {\n %1 = one\n}\nimpl other {\n %2 = iadd\n}\n";
    let b = a.replace("%1", "%5").replace("iadd", "imul");
    let suite = Suite::new(&[("a.test", test), ("a", a), ("b", &b)]);
    suite.run(&["--bless"]).success();
    assert_snapshot!(suite.read("a.test"));
    suite.write("b", a);
    suite.run(&["--bless"]).success();
    assert!(!suite.read("a.test").contains("B-NEXT"));
}

#[test]
fn each_part_of_a_split_file_gets_its_own_checks() {
    let part = |name| format!("shader: {name}\nimpl main {{\n}}\n");
    let output = [part("A"), part("B")].join("// -----\n");
    let test = format!("{RUN}first\n\n// -----\n\nsecond");
    let once = blessed(&test, &output, &Options::default());
    assert_eq!(blessed(&once, &output, &Options::default()), once);
    assert_snapshot!(once);
}

#[test]
fn hand_written_checks_are_replaced_only_when_asked() {
    let test = format!("{RUN}// Why.\ncode // CHECK: old\n// CHECK-NOT: older\n");
    let suite = Suite::new(&[("a.test", &test), ("out", "new\n")]);
    let output = suite.run(&["--bless"]);
    assert!(output.code == 1 && output.stdout.contains("--force"), "{output:?}");
    assert_eq!(suite.read("a.test"), test);
    suite.run(&["--bless", "--force"]).success();
    let forced = suite.read("a.test");
    assert!(forced.contains("// Why.\ncode\n") && !forced.contains("old"), "{forced}");
    let added = forced + "// CHECK-NOT: barrier\n";
    suite.write("a.test", &added);
    assert!(suite.run(&["--bless"]).success().contains("1 with hand-written checks kept"));
    assert_eq!(suite.read("a.test"), added);
}

#[test]
fn other_prefixes_stay_and_those_that_are_gone_go() {
    let own = "// RUN: echo kept | FileCheck %s --check-prefix=OWN\n// OWN: kept\n";
    let extra = "// RUN: echo x | FileCheck %s --check-prefix=EXTRA\n";
    let suite = Suite::new(&[("a.test", &[RUN, own, extra].concat()), ("out", "new\n")]);
    suite.run(&["--bless"]).success();
    suite.write("a.test", &suite.read("a.test").replace(extra, ""));
    suite.run(&["--bless"]).success();
    let test = suite.read("a.test");
    assert!(test.contains(own) && test.contains("new") && !test.contains("EXTRA"), "{test}");
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let options = Options::default();
    let clean = blessed(RUN, MODERN, &options);
    assert_eq!(blessed(&saved(RUN), &saved(MODERN), &options), saved(&clean));
}

#[test]
fn paths_are_not_spelt_and_sub_files_are_not_touched() {
    let test = "// RUN: split-file %s %t\n// RUN: echo %t %s | FileCheck %s\n//--- case.json\n{}\n";
    let suite = Suite::new(&[("a.test", test)]);
    suite.run(&["--bless"]).success();
    let test = suite.read("a.test");
    assert!(test.contains("{{.*}}/a.test.tmp {{.*}}/a.test{{$}}"), "{test}");
    assert!(test.ends_with("//--- case.json\n{}\n"), "{test}");
}

#[test]
fn a_test_that_cannot_be_blessed_is_left_as_it_was() {
    let tests = [
        ("conflict.test", "// RUN: echo a | FileCheck %s\n// RUN: echo b | FileCheck %s\n"),
        ("failing.test", "// RUN: echo a | FileCheck %s\n// RUN: false\n"),
        ("known-bug.test", "// XFAIL: *\n// RUN: echo a | FileCheck %s\n"),
        ("restless.test", "// RUN: cat %s | FileCheck %s\n"),
    ];
    let suite = Suite::new(&tests);
    assert_snapshot!(suite.run(&["--bless"]).stdout);
    tests.iter().for_each(|(name, text)| assert_eq!(suite.read(name), *text));
}

/// An instruction whose operands are the names of earlier ones.
#[derive(Clone, PartialEq)]
struct Instruction {
    name: usize,
    size: &'static str,
    operation: &'static str,
    operands: Vec<usize>,
}

fn instruction(rng: &mut Rng, name: usize, earlier: &[Instruction]) -> Instruction {
    let count = if earlier.is_empty() { 0 } else { rng.usize(..3) };
    Instruction {
        name,
        size: rng.choice(["8", "32", "32x8"]).unwrap(),
        operation: rng.choice(["add", "iadd", "iadd_sat"]).unwrap(),
        operands: (0..count).map(|_| rng.choice(earlier).unwrap().name).collect(),
    }
}

/// Numbers the values in order, as Mesa does.
fn print(program: &[Instruction], sigil: &str) -> String {
    let value = |name| format!("{sigil}{}", program.iter().position(|i| i.name == name).unwrap());
    let lines = program.iter().map(|Instruction { name, size, operation, operands }| {
        let operands: String = operands.iter().map(|&name| format!(" {}", value(name))).collect();
        format!("    {size} {} = {operation}{operands}\n", value(*name))
    });
    format!("impl main {{\n{}}}\n", lines.collect::<String>())
}

#[test]
fn blessed_checks_notice_every_change_and_an_addition_changes_little() {
    let options = Options::default();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let sigil = rng.choice(["%", "ssa_"]).unwrap();
        let mut program = Vec::new();
        for name in 0..rng.usize(1..30) {
            program.push(instruction(rng, name, &program));
        }
        let output = print(&program, sigil);
        let test = blessed(RUN, &output, &options);
        assert!(passes(&test, &output.replace(sigil, &format!("{sigil}10")), &options), "{seed}");
        for at in 0..program.len() {
            let mut changed = program.clone();
            changed[at] = instruction(rng, at, &program[..at]);
            let passed = passes(&test, &print(&changed, sigil), &options);
            assert_eq!(passed, changed == program, "seed {seed}, instruction {at}");
        }
        let at = rng.usize(..=program.len());
        program.insert(at, instruction(rng, program.len(), &program[..at]));
        assert!(!passes(&test, &print(&program, sigil), &options), "seed {seed}");
        let refreshed = blessed(&test, &print(&program, sigil), &options);
        let lost = test.lines().find(|old| !refreshed.lines().any(|new| new == *old));
        assert_eq!(lost, None, "seed {seed}\n{test}\n{refreshed}");
    }
}

#[test]
fn blessed_assembly_notices_any_changed_added_or_lost_line() {
    let options = Options::default();
    let test = blessed(RUN, ASSEMBLY, &options);
    assert!(passes(&test, &ASSEMBLY.replace("BB1", "BB7").replace("32\n", "64\n"), &options));
    for line in ASSEMBLY.lines().filter(|line| !line.starts_with(';')) {
        let changes =
            [format!("{line}0"), format!("\ts_nop\n{line}"), format!("{line}\n\ts_nop"), "".into()];
        for change in changes {
            assert!(!passes(&test, &ASSEMBLY.replace(line, &change), &options), "{change}");
        }
    }
}
