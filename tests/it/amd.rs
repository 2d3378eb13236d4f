//! The AMD back end on generated shaders: against the interpreter, and against LLVM's assembler.
//!
//! `NIRT_AMD_SEEDS=FIRST..END` runs other seeds than the few that every test run does.

use std::fmt::Write;
use std::ops::Range;

use nirt::amd::isa::{self, Machine};
use nirt::amd::mir::{Liveness, RegisterCounts};
use nirt::amd::{Lowered, Step, emu, regalloc};
use nirt::case::Case;
use nirt::generate::{Config, Features, Generated, generate};
use nirt::interp;
use nirt::ir::Shader;
use nirt::ops::Dialect;
use nirt::passes::{OPTIMIZE, Pipeline, Registry, Settings};
use nirt::syntax;

use crate::llvm;
use crate::support::{nirt, run};

fn seeds(usual: u64) -> Range<u64> {
    let Ok(range) = std::env::var("NIRT_AMD_SEEDS") else { return 0..usual };
    let (first, end) = range.split_once("..").expect("FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

pub fn compile(shader: Shader, machine: Machine) -> Result<String, String> {
    compile_within(shader, machine, RegisterCounts::UNLIMITED)
}

fn compile_within(
    mut shader: Shader,
    machine: Machine,
    limits: RegisterCounts,
) -> Result<String, String> {
    let lowered = Lowered::new(&mut shader, machine, Settings::default());
    let mut lowered = lowered.map_err(|errors| errors[0].message.clone())?;
    lowered.limits = limits;
    let assembly = lowered.assemble(true);
    let mut text = String::new();
    assembly.map_err(|error| error.message)?.write(&mut text, None).unwrap();
    Ok(text)
}

/// Runs `original` on the interpreter, and its `code` on the emulator.
fn compare(original: &Shader, code: &str, case: &Case) -> Result<(), String> {
    let program = isa::parse(code).unwrap();
    let case = Case { subgroup_size: Some(program.header.machine.lanes()), ..case.clone() };
    let wanted = interp::run(original, &case, interp::Settings::default(), None).unwrap();
    if let Some(fault) = wanted.diagnostics.iter().find(|it| it.is_error()) {
        return Err(format!("the interpreter says: {}", fault.message));
    }
    let got = emu::run(&program, &case).map_err(|error| error.message)?;
    for (got, wanted) in got.buffers.iter().zip(&wanted.report.buffers) {
        if let Some(at) = (0..wanted.words.len()).find(|&at| got.words[at] != wanted.words[at]) {
            let (binding, got, wanted) = (got.binding, got.words[at], wanted.words[at]);
            return Err(format!("binding {binding}, word {at}: {got:#x}, wanted {wanted:#x}"));
        }
    }
    Ok(())
}

/// The seed also picks the machine, the dialect, whether `-O` runs first, and whether there are
/// so few registers that most shaders spill.
#[test]
fn generated_shaders_give_the_interpreters_results() {
    let (machines, mut failures) = (Vec::from_iter(Machine::all()), Vec::new());
    let optimize = Pipeline::builtin(OPTIMIZE, &Registry::standard());
    for seed in seeds(36) {
        let (machine, is_optimized) = (machines[seed as usize % machines.len()], seed / 6 % 2 == 1);
        let dialect = if seed / 12 % 3 == 2 { Dialect::Classic } else { Dialect::Modern };
        let Generated { shader, case } = generate(seed, &Config { dialect, ..Config::default() });
        let mut compiled = shader.clone();
        if is_optimized {
            let _ = optimize.run(&mut compiled, Settings::default(), &mut []).unwrap();
        }
        let limits = if seed % 5 == 0 {
            RegisterCounts { sgprs: 32, vgprs: 18 }
        } else {
            RegisterCounts::UNLIMITED
        };
        let code = compile_within(compiled, machine, limits);
        if let Err(why) = code.and_then(|code| compare(&shader, &code, &case)) {
            let Machine { target, wave_size } = machine;
            failures.push(format!(
                "seed {seed} {dialect:?} {target} {wave_size} -O={is_optimized}: {why}"
            ));
        }
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

/// Those with EXPECT lines give those results, and the others the interpreter's.
#[test]
fn text_tests_with_inputs_run_right_on_every_machine() {
    let mut ran = 0;
    for entry in std::fs::read_dir("test-corpus/amd/compute").unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        if !text.contains("// GIVEN") {
            continue;
        }
        let (shader, case) = (syntax::parse(&text).unwrap(), Case::from_comments(&text).unwrap());
        for machine in Machine::all() {
            let code = compile(shader.clone(), machine).unwrap();
            if text.contains("// EXPECT") {
                let program = isa::parse(&code).unwrap();
                assert_eq!(case.check_report(&emu::run(&program, &case).unwrap()), [], "{path:?}");
            } else if let Err(why) = compare(&shader, &code, &case) {
                panic!("{path:?} on {machine:?}: {why}");
            }
        }
        ran += 1;
    }
    assert!(ran >= 10);
}

pub fn assert_assembles(programs: &[String], machine: Machine) {
    let Some(mut assembler) = llvm::tool("llvm-mc") else { return };
    let relabelled =
        programs.iter().enumerate().map(|(n, text)| text.replace("BB", &format!("P{n}_")));
    assembler.args(["-triple=amdgcn", "-filetype=null"]);
    assembler.args([
        format!("-mcpu={}", machine.target),
        format!("-mattr=+wavefrontsize{}", machine.wave_size),
    ]);
    run(&mut assembler, relabelled.collect::<String>()).success();
}

#[test]
fn llvm_assembles_the_code_for_generated_shaders() {
    let config = Config { features: Features::all(), ..Config::default() };
    let shaders: Vec<Shader> = seeds(4).map(|seed| generate(seed, &config).shader).collect();
    for machine in Machine::all() {
        let programs: Vec<_> =
            shaders.iter().map(|it| compile(it.clone(), machine).unwrap()).collect();
        assert_assembles(&programs, machine);
    }
}

/// A loop that carries `count` values, uniform ones or not, each of which feeds the next.
fn crowded_loop(count: usize, is_uniform: bool) -> String {
    let mut text = String::from(
        "shader: compute\nworkgroup_size: 40, 1, 1\nimpl main {\nblock b0:
         32 %zero = load_const (0)\n32 %one = load_const (1)\n32 %three = load_const (3)
         32 %id = @load_local_invocation_index
         32 %rounds = @load_push_constant (%zero) (base=0, range=4)
         32x3 %index = @vulkan_resource_index (%zero) (desc_set=0, binding=0, desc_type=SSBO)
         32x3 %descriptor = @load_vulkan_descriptor (%index) (desc_type=SSBO)
         32x2 %buffer = mov %descriptor.xy\n",
    );
    let start = if is_uniform { "rounds" } else { "id" };
    for n in 0..count {
        writeln!(text, "32 %k{n} = load_const ({})\n32 %s{n} = ixor %{start}, %k{n}", 7 * n + 1)
            .unwrap();
    }
    text += "loop {\nblock b1:\n32 %i = phi b0: %zero, b4: %next\n";
    (0..count).for_each(|n| writeln!(text, "32 %p{n} = phi b0: %s{n}, b4: %n{n}").unwrap());
    text += "1 %done = uge %i, %rounds\nif %done {\nblock b2:\nbreak\n} else {\nblock b3:\n}\nblock b4:\n";
    for n in 0..count {
        // Every third only rotates, so that the edge's copy has cycles.
        let operation = if n % 3 == 0 {
            format!("mov %p{}", (n + 3) % count)
        } else {
            format!("iadd %p{n}, %p{}", (n + 1) % count)
        };
        writeln!(text, "32 %n{n} = {operation}").unwrap();
    }
    text += "32 %next = iadd %i, %one\n}\nblock b5:\n32 %h0 = mov %id\n";
    for n in 0..count {
        writeln!(text, "32 %m{n} = imul %h{n}, %three\n32 %h{} = ixor %m{n}, %p{n}", n + 1)
            .unwrap();
    }
    text + &format!(
        "32 %four = load_const (4)\n32 %offset = imul %id, %four
         @store_ssbo (%h{count}, %buffer, %offset) (wrmask=x, align_mul=4)\n}}\n"
    )
}

fn forty_words() -> Case {
    let case = format!(
        r#"{{"workgroups": [1, 1, 1], "push_constants": [3], "buffers": [{{"set": 0, "binding": 0, "words": {:?}}}]}}"#,
        [0; 40]
    );
    serde_json::from_str(&case).unwrap()
}

#[test]
fn spilled_values_come_back() {
    let case = forty_words();
    for (count, is_uniform, sign) in
        [(180, true, "v_writelane"), (300, false, "scratch_bytes"), (900, false, "scratch_bytes")]
    {
        let shader = syntax::parse(&crowded_loop(count, is_uniform)).unwrap();
        for machine in Machine::all() {
            let text = compile(shader.clone(), machine).unwrap();
            compare(&shader, &text, &case).unwrap();
            assert!(text.contains(sign), "{count} values fit on {machine:?}");
            assert_assembles(&[text], machine);
        }
    }
}

/// Defines a value before each of `count` divergent ifs and loops, and reads all at the end.
fn values_across_branches(count: usize) -> String {
    let mut text = String::from(
        "shader: compute\nworkgroup_size: 40, 1, 1\nimpl main {\ndecl_var uint counter
         32 %zero = load_const (0)\n32 %one = load_const (1)\n32 %four = load_const (4)
         32 %id = @load_local_invocation_index\n32 %offset = imul %id, %four
         32x3 %index = @vulkan_resource_index (%zero) (desc_set=0, binding=0, desc_type=SSBO)
         32x2 %buffer = mov %index.xy\n32 %i = deref_var &counter\n32 %h0 = mov %id\n",
    );
    for n in 0..count {
        let store = format!("@store_ssbo (%v{n}, %buffer, %offset)");
        let branch = match n % 2 {
            0 => format!("1 %c{n} = ult %id, %k{n}\nif %c{n} {{\n{store}\n}} else {{\n{store}\n}}"),
            _ => format!(
                "@store_deref (%i, %zero)\nloop {{\n32 %at{n} = @load_deref (%i)
                 1 %c{n} = ult %id, %at{n}\nif %c{n} {{\nbreak\n}}
                 32 %next{n} = iadd %at{n}, %k{n}\n@store_deref (%i, %next{n})\n{store}\n}}"
            ),
        };
        writeln!(text, "32 %k{n} = load_const ({})\n32 %v{n} = imul %id, %k{n}\n{branch}", n + 7)
            .unwrap();
    }
    for n in 0..count {
        writeln!(text, "32 %m{n} = urol %h{n}, %one\n32 %h{} = ixor %m{n}, %v{n}", n + 1).unwrap();
    }
    text + &format!("@store_ssbo (%h{count}, %buffer, %offset)\n}}\n")
}

/// A segment for each block that a value passes would make compile time quadratic.
#[test]
fn a_value_passes_many_branches_in_one_segment() {
    let shader = syntax::parse(&values_across_branches(300)).unwrap();
    for machine in Machine::all() {
        let mut lowered = shader.clone();
        let lowered = Lowered::new(&mut lowered, machine, Settings::default()).unwrap();
        let program = lowered.compile(Step::Schedule, false).unwrap();
        let (liveness, words) = (Liveness::new(&program), 0..program.temps.word_count());
        let most = words.map(|word| liveness.segments(word).len()).max().unwrap();
        assert!(most <= 3, "{most} segments on {machine:?}");
        compare(&shader, &compile(shader.clone(), machine).unwrap(), &forty_words()).unwrap();
    }
}

#[test]
fn the_checker_finds_two_live_values_in_one_register() {
    let mut shader = syntax::parse(&crowded_loop(6, false)).unwrap();
    let lowered =
        Lowered::new(&mut shader, Machine::all().next().unwrap(), Settings::default()).unwrap();
    let mut program = lowered.compile(Step::Schedule, false).unwrap();
    let mut places = regalloc::assign(&mut program, true).unwrap().unwrap().places;
    regalloc::check_assignment(&program, &places).unwrap();
    let phis = program.blocks.iter().flat_map(|block| &block.phis);
    let carried: Vec<_> = phis
        .filter(|phi| phi.result.is_vgpr())
        .map(|phi| places[phi.result.first as usize])
        .collect();
    places.iter_mut().filter(|place| **place == carried[1]).for_each(|place| *place = carried[2]);
    let error = regalloc::check_assignment(&program, &places).unwrap_err();
    assert!(error.contains("overwrites"), "{error}");
}

#[test]
fn flags_that_cannot_apply_are_usage_errors() {
    let misuses: [&[&str]; 4] = [
        &["--emit=asm", "--target=gfx900", "--wave-size=32"],
        &["--emit=asm", "--stop-after=isel"],
        &["--stats"],
        &["--annotate"],
    ];
    let outputs = misuses.map(|flags| nirt(flags, ""));
    assert!(outputs.iter().all(|output| output.code == 2));
    insta::assert_snapshot!(outputs.map(|output| output.stderr.trim().to_owned()).join("\n"), @r"
    error: gfx900 has only wave64; wave32 needs gfx1030 or later
    error: `--stop-after` needs `--emit=mir`
    error: `--stats` needs `--emit=asm`; `--pass-stats` is for passes
    error: `--annotate` needs `--emit=asm` or `--emit=mir`
    ");
}
