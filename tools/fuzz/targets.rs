//! One target for each kind of file that nirt reads. A target panics if nirt misbehaves.
//!
//! They run commands in this process. No target runs a RUN line.

use std::ffi::OsString;
use std::sync::LazyLock;

use nirt::cli::{self, Exit, Io};

pub struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<String>,
    pub run: fn(&str),
}

const TARGETS: &[Target] = &[
    Target { name: "nir", seeds: shaders, run: read_and_print },
    Target { name: "passes", seeds: shaders, run: run_passes },
    Target { name: "interpreter", seeds: shaders, run: interpret },
    Target { name: "back-end", seeds: shaders, run: compile },
    Target { name: "assembly", seeds: assembly, run: emulate },
    Target { name: "rules", seeds: rules, run: apply_rules },
    Target { name: "case", seeds: cases, run: run_case },
    Target { name: "check", seeds: tests, run: check },
    Target { name: "run-line", seeds: tests, run: read_run_lines },
];

pub fn find(name: &str) -> &'static Target {
    let names: Vec<&str> = TARGETS.iter().map(|target| target.name).collect();
    let found = TARGETS.iter().find(|target| target.name == name);
    found.unwrap_or_else(|| panic!("the targets are {}", names.join(", ")))
}

/// How messages about a fault of our own start.
const OUR_BUGS: [&str; 3] = ["error: after pass ", "note: a pass broke", "error: internal"];
const FUEL: &str = "--fuel=200000";

/// The status and the standard output.
fn nirt(arguments: &str, stdin: &str) -> (Exit, String) {
    let words: Vec<OsString> =
        ["nirt"].into_iter().chain(arguments.split(' ')).map(Into::into).collect();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let stdin = &mut stdin.as_bytes();
    let mut io = Io {
        stdin,
        stdout: &mut stdout,
        stderr: &mut stderr,
        color_stdout: false,
        color_stderr: false,
    };
    let exit = cli::run(&words, &cli::registry(), &mut io);
    let messages = String::from_utf8_lossy(&stderr);
    assert!(exit <= Exit::Undecided, "nirt {arguments}\n{messages}");
    assert!(
        exit == Exit::Success || !(messages.is_empty() && stdout.is_empty()),
        "nirt {arguments} fails silently"
    );
    assert!(!OUR_BUGS.iter().any(|sign| messages.contains(sign)), "nirt {arguments}\n{messages}");
    (exit, String::from_utf8_lossy(&stdout).into_owned())
}

/// Writes a file of this thread's, and returns its path.
fn file(name: &str, text: &str) -> String {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    let path = FOLDER.with(|folder| folder.path().join(name));
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

/// Choices depend only on the input, so that a failure repeats.
fn choices(text: &str) -> fastrand::Rng {
    fastrand::Rng::with_seed(
        text.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(31) ^ u64::from(byte)),
    )
}

fn tests() -> Vec<String> {
    let paths = nirt::lit::discover(&["test-corpus"]).unwrap();
    paths.iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect()
}

fn generated(flags: &str) -> Vec<String> {
    nirt(&format!("gen {flags}"), "").1.split("// -----\n").map(str::to_owned).collect()
}

fn shaders() -> Vec<String> {
    let mut shaders = generated("--count=20 --size=25 --stage=any");
    shaders.extend(generated("--count=8 --size=25 --stage=any --syntax=classic"));
    for test in tests() {
        let is_code = |line: &&str| !line.trim_start().starts_with("//");
        for excerpt in nirt::syntax::find_shaders(&test, 0..test.len())
            .into_iter()
            .filter(|each| each.stage.is_some())
        {
            shaders.push(
                test[excerpt.range].lines().filter(is_code).flat_map(|line| [line, "\n"]).collect(),
            );
        }
    }
    shaders
}

fn read_and_print(text: &str) {
    if let (Exit::Success, printed) = nirt("-", text) {
        let (exit, again) = nirt("-", &printed);
        assert!(exit == Exit::Success, "this is printed, but is not valid:\n{printed}");
        assert!(
            again.split_whitespace().eq(printed.split_whitespace()),
            "this:\n{printed}\nbecomes:\n{again}"
        );
        nirt("--emit=dot", text);
    }
}

fn run_passes(text: &str) {
    let names: Vec<&str> = cli::registry().passes().map(|pass| pass.name).collect();
    let mut rng = choices(text);
    let some: Vec<&str> = (0..4).filter_map(|_| rng.choice(&names).copied()).collect();
    for pipeline in ["-O".to_owned(), format!("--layout=std430 --pass={}", some.join(","))] {
        if let (Exit::Success, printed) =
            nirt(&format!("{pipeline} --validate-each --explain"), text)
        {
            assert!(
                nirt("--emit=none", &printed).0 == Exit::Success,
                "{pipeline} gives:\n{printed}"
            );
        }
    }
}

fn interpret(text: &str) {
    nirt(&format!("run - {FUEL}"), text);
}

fn compile(text: &str) {
    let mut rng = choices(text);
    let target = rng.choice(["gfx803", "gfx900", "gfx1030", "gfx1100"]).unwrap();
    nirt(
        &format!(
            "{}--emit=asm --target={target} --layout=std430",
            if rng.bool() { "-O " } else { "" }
        ),
        text,
    );
}

/// A small compute shader, and the case that it runs on.
static KERNEL: LazyLock<(String, String)> = LazyLock::new(|| {
    let case = file("kernel.json", "");
    (
        nirt(&format!("gen --seed=1 --size=40 --case={case}"), "").1,
        std::fs::read_to_string(case).unwrap(),
    )
});

fn assembly() -> Vec<String> {
    let targets = ["gfx803", "gfx900", "gfx1030", "gfx1100"];
    let mut programs = targets
        .map(|target| nirt(&format!("-O --emit=asm --target={target}"), &KERNEL.0).1)
        .to_vec();
    let stages = generated("--count=24 --size=10 --stage=any");
    for (shader, target) in stages.iter().zip(targets.iter().flat_map(|it| [it; 6]).cycle()) {
        programs.push(nirt(&format!("-O --emit=asm --target={target}"), shader).1);
    }
    programs.retain(|program| !program.is_empty());
    for test in tests() {
        let parts = test.split("//--- ").filter_map(|part| Some(&part[part.find("; target:")?..]));
        programs.extend(parts.map(str::to_owned));
    }
    programs
}

fn emulate(text: &str) {
    nirt(&format!("run {} --case {} {FUEL}", file("in.s", text), file("case.json", &KERNEL.1)), "");
}

fn rules() -> Vec<String> {
    let text = nirt("rules show", "").1;
    text.split("\n\n").map(|paragraph| format!("{paragraph}\n")).collect()
}

fn apply_rules(text: &str) {
    nirt(
        &format!("--pass=opt-algebraic:rules={} --validate-each", file("in.rules", text)),
        &KERNEL.0,
    );
}

fn cases() -> Vec<String> {
    vec![KERNEL.1.replace('{', "\n{").replace("\"words", "\n\"words")]
}

fn run_case(text: &str) {
    nirt(&format!("run - --case {} {FUEL}", file("case.json", text)), &KERNEL.0);
}

/// The input is the file without its directives, so that many patterns match.
fn check(text: &str) {
    let input: String = text
        .lines()
        .flat_map(|line| [line.split_once(": ").map_or(line, |(_, rest)| rest), "\n"])
        .collect();
    let flags = choices(text)
        .choice(["", " --lenient", " --match-full-lines", " -vv --dump-input=always"])
        .unwrap();
    nirt(&format!("check {}{flags}", file("in.check", text)), &input);
}

fn read_run_lines(text: &str) {
    let (name, settings) = ("in.test".to_owned(), nirt::lit::Settings::default());
    let job =
        nirt::lit::Job { path: name.clone().into(), name, scratch: "scratch".into(), settings };
    if let Err(error) = nirt::lit::read_commands(&job, text) {
        error.render(&nirt::diag::Source::new("in.test", text), false);
    }
}
