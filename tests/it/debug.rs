//! The debugging tools, on passes with planted bugs and on generated shaders.

use std::io::{BufReader, Read};

use nirt::debug::{Diff, LogReader, align_names};
use nirt::generate::{Config, generate};
use nirt::ir::{Function, Globals, Inst, Name, Progress, Shader};
use nirt::ops::{AluOp, Dialect};
use nirt::passes::{Context, Pass, Registry};
use nirt::syntax::{parse, to_text};

use crate::support::{Output, nirt_with};

fn products(func: &Function) -> Vec<Inst> {
    func.all_insts().filter(|&inst| func.alu_op(inst) == Some(AluOp::Imul)).collect()
}

fn drop_products(func: &mut Function, _: &mut Globals, _: &mut Context) -> Progress {
    let products = products(func);
    products.iter().for_each(|&product| func.remove(product));
    (!products.is_empty()).into()
}

fn fear_products(func: &mut Function, _: &mut Globals, _: &mut Context) -> Progress {
    assert!(products(func).is_empty(), "a product");
    Progress::Unchanged
}

fn rename_quietly(func: &mut Function, _: &mut Globals, _: &mut Context) -> Progress {
    products(func).into_iter().for_each(|product| func.set_fresh_name(product));
    Progress::Unchanged
}

/// Swaps the operands of a subtraction.
fn commute_isub(func: &mut Function, _: &mut Globals, _: &mut Context) -> Progress {
    func.rewrite_alu(|b, alu| match (alu.op, alu.srcs()) {
        (AluOp::Isub, &[lhs, rhs]) => Some(b.isub(rhs, lhs)),
        _ => None,
    })
}

const BROKEN: &[&Pass] = &[
    &Pass::function("drop-products", "Leaves their uses behind", drop_products),
    &Pass::function("fear-products", "Panics", fear_products),
    &Pass::function("rename-quietly", "Denies its progress", rename_quietly),
    &Pass::function("commute-isub", "Miscompiles", commute_isub),
    &Pass::function("boast", "Claims progress", |_, _, _| Progress::Changed),
];

fn nirt(args: &[&str], stdin: &str) -> Output {
    let mut registry: Registry = nirt::cli::registry();
    registry.add("Broken", BROKEN);
    nirt_with(&registry, args, stdin)
}

const PRODUCT: &str = "shader: compute
impl main {
    32 %id = @load_subgroup_id
    32 %unused = ineg %id
    32 %square = imul %id, %id
    @store_shared (%square, %id)
}
";

fn generated(seed: u64, dialect: Dialect) -> Shader {
    let shader = generate(seed, &Config { dialect, ..Config::default() }).shader;
    parse(&to_text(&shader)).unwrap()
}

/// A generated shader that still multiplies after `-O`.
fn large_shader() -> String {
    let texts = (0..).map(|seed| to_text(&generated(seed, Dialect::Modern)));
    let is_fit = |text: &String| {
        text.lines().count() > 200 && nirt(&["-O"], text).success().contains("= imul ")
    };
    texts.take(100).find(is_fit).unwrap()
}

#[test]
fn validate_each_names_the_culprit_and_checks_progress_both_ways() {
    let messages = ["drop-products", "rename-quietly", "boast"].map(|pass| {
        let output = nirt(&["--validate-each", &format!("--pass=opt-dce,{pass},opt-cse")], PRODUCT);
        assert_eq!((output.code, &*output.stdout), (1, ""));
        output.stderr
    });
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn a_panic_saves_the_input_of_its_pass_and_a_command_that_repeats_it() {
    let output = nirt(&["--pass=opt-dce,fear-products"], PRODUCT);
    assert_eq!(output.code, 101);
    let command =
        output.stderr.lines().find_map(|line| line.split_once("reproduce it with: nirt "));
    let words: Vec<&str> = command.expect(&output.stderr).1.split(' ').collect();
    assert_eq!(words[0], "--pass=fear-products");
    let saved = std::fs::read_to_string(words[1]).unwrap();
    std::fs::remove_file(words[1]).unwrap();
    assert_eq!(saved, nirt(&["--pass=opt-dce"], PRODUCT).success());
}

#[test]
fn reduce_keeps_the_fault_and_ignores_the_number_of_threads() {
    let shader = large_shader();
    for (pass, verb) in
        [("drop-products", "leaves the shader invalid"), ("fear-products", "panics")]
    {
        let passes = format!("--pass={pass}");
        let [alone, together] =
            ["-j1", "-j3"].map(|jobs| nirt(&["reduce", "-", "-O", &passes, jobs], &shader));
        assert!(alone.stderr.starts_with(&format!("`{pass}` {verb}\n")), "{}", alone.stderr);
        let small = alone.success();
        assert_eq!(small, together.success());
        assert!(small.lines().count() <= 8, "{small}");
        assert!(nirt(&["-O"], &small).success().contains("= imul "), "{small}");
    }
}

#[test]
fn a_miscompile_becomes_a_short_test_that_fails() {
    let flags = ["-O", "--pass=commute-isub"];
    let is_miscompiled =
        |text: &String| nirt(&[flags[0], flags[1], "--verify-each"], text).code == 1;
    let shader =
        (0..20).map(|seed| to_text(&generated(seed, Dialect::Modern))).find(is_miscompiled);
    let test = nirt(&["reduce", "-", flags[0], flags[1], "--as-test"], &shader.unwrap()).success();
    assert!(test.lines().count() < 25, "{test}");
    assert!(
        test.contains("// RUN: nirt --pass=commute-isub --verify-each %s | FileCheck %s\n"),
        "{test}"
    );
    let again = nirt(&[flags[1], "--verify-each"], &test);
    assert!(again.stderr.contains("`commute-isub`, miscompiles"), "{}", again.stderr);
}

#[test]
fn reduce_has_its_best_result_on_disk_whenever_a_test_runs() {
    let folder = tempfile::tempdir().unwrap();
    let [out, sizes] =
        ["out.nir", "sizes"].map(|name| folder.path().join(name).display().to_string());
    let test = format!("cat '{out}' | wc -l >> '{sizes}'; grep -q '= imul '");
    nirt(&["reduce", "-", "-j1", "-o", &out, "--test", &test], &large_shader()).success();
    let sizes = std::fs::read_to_string(sizes).unwrap();
    let sizes: Vec<usize> = sizes.lines().map(|line| line.trim().parse().unwrap()).collect();
    // The first two tests are of the input itself.
    assert!(sizes[2] > 100 && sizes[2..].iter().all(|&lines| lines > 0), "{sizes:?}");
    assert!(sizes.iter().any(|lines| (9..100).contains(lines)), "{sizes:?}");
    let small = std::fs::read_to_string(out).unwrap();
    assert!(small.lines().count() <= 8 && small.contains("= imul "), "{small}");
}

#[test]
fn renaming_is_no_difference_and_reading_another_value_is_one() {
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let model = generated(seed, [Dialect::Modern, Dialect::Classic][seed as usize % 2]);
        let differs = |mut shader: Shader| {
            align_names(&mut shader, &model);
            !Diff::new(&to_text(&model), &to_text(&shader)).is_empty()
        };
        let mut shader = model.clone();
        for func in shader.functions.iter_mut() {
            let mut insts: Vec<Inst> = func.all_insts().collect();
            random.shuffle(&mut insts);
            (0..)
                .zip(insts)
                .for_each(|(number, inst)| func.set_value_name(inst, Name::Number(number)));
        }
        assert!(!differs(shader.clone()), "seed {seed}");

        let entry = shader.entrypoint().unwrap();
        let func = &mut shader.functions[entry];
        let has_two = |&inst: &Inst| {
            func.as_alu(inst).is_some() && matches!(func.srcs(inst), [a, b] if a.value != b.value)
        };
        let inst = random.choice(func.all_insts().filter(has_two).collect::<Vec<_>>()).unwrap();
        func.set_src(inst, 0, func.srcs(inst)[1]);
        assert!(differs(shader), "seed {seed}");
    }
}

#[test]
fn a_coloured_diff_marks_the_words_that_changed() {
    let mut text = String::new();
    Diff::new("32 %1 = iadd %a, %b\n", "32 %1 = isub %a, %b\n").write(&mut text, 0, true);
    let shown = text.replace("\x1b[7m", "[").replace("\x1b[0m\x1b[3", "]\x1b[3");
    let plain = anstream::adapter::strip_str(&shown).to_string();
    assert_eq!(plain, "@@ -1,1 +1,1 @@\n-32 %1 = [iadd] %a, %b\n+32 %1 = [isub] %a, %b\n");
}

#[test]
fn a_log_reads_alike_however_it_was_saved() {
    let shader = nirt(&["-"], PRODUCT).success();
    let log = format!("nir_first_pass\n{shader}nir_idle_pass\nnir_second_pass\n{shader}s_endpgm\n");
    let prefixed = |prefix| log.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let listing = nirt(&["log", "-"], &log).success();
    assert!(listing.ends_with("4          nir_second_pass\n"), "{listing}");
    for form in [
        format!("\u{feff}{}", log.replace('\n', "\r\n")),
        prefixed("MESA: info: "),
        prefixed("    "),
    ] {
        assert_eq!(nirt(&["log", "-"], &form).success(), listing);
        assert_eq!(
            nirt(&["-"], &nirt(&["log", "-", "--shader=1"], &form).success()).success(),
            shader
        );
    }
}

#[test]
fn a_log_without_an_end_still_gives_its_first_steps() {
    let log = format!("nir_a\n{PRODUCT}nir_b\n{PRODUCT}");
    let endless = log.as_bytes().chain(&b"more\n"[..]).chain(std::io::repeat(b'\n'));
    let steps: Vec<_> =
        LogReader::new(BufReader::new(endless)).take(2).map(Result::unwrap).collect();
    assert_eq!(steps[1].before.as_ref().and_then(|dump| dump.pass.as_deref()), Some("nir_a"));
}
