//! Every graphics stage, on every target: its code assembles, and does what the interpreter does.

use std::path::{Path, PathBuf};

use nirt::amd::isa::{Machine, Target};

use crate::support::{Output, nirt, run};

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("test-corpus/amd/graphics/programs/{name}.nir"))
}

fn has_stage(target: Target, stage: &str) -> bool {
    match stage {
        "ngg" => target.info().has_ngg,
        "vs" | "gs" => target.info().has_legacy_geometry,
        _ => true,
    }
}

fn equiv(shader: &Path, merge: Option<&str>, assembly: &str) -> Output {
    let args = ["equiv", "--trials=4", shader.to_str().unwrap(), "-"];
    nirt(&args.into_iter().chain(merge).collect::<Vec<_>>(), assembly)
}

fn compile(shader: &Path, merge: Option<&str>, machine: Machine, stage: &str) -> String {
    let Machine { target, wave_size } = machine;
    let flags = format!(
        "--emit=asm --validate-each --target={target} --wave-size={wave_size} --hw-stage={stage}"
    );
    nirt(&flags.split(' ').chain(shader.to_str()).chain(merge).collect::<Vec<_>>(), "").success()
}

/// Checks `name`, after `first` if there is one, as each of `stages` wherever it can run.
fn check(first: Option<&str>, name: &str, stages: &[&str]) {
    let (shader, merge) =
        (program(name), first.map(|it| format!("--merge-with={}", program(it).display())));
    for machine in Machine::all().filter(|machine| first.is_none() || machine.info().merges_stages)
    {
        for stage in stages.iter().filter(|stage| has_stage(machine.target, stage)) {
            let assembly = compile(&shader, merge.as_deref(), machine, stage);
            let verdict = equiv(&shader, merge.as_deref(), &assembly);
            assert_eq!(verdict.code, 0, "{name} as {stage} on {machine:?}:\n{}", verdict.stderr);
            assert!(verdict.stdout.contains("on 4 inputs"), "{name}: {}", verdict.stdout);
            if let Some(mut llvm_mc) = crate::llvm::tool("llvm-mc") {
                llvm_mc.args([
                    "-triple=amdgcn",
                    "-filetype=null",
                    &format!("-mcpu={}", machine.target),
                ]);
                run(llvm_mc.arg(format!("-mattr=+wavefrontsize{}", machine.wave_size)), &assembly)
                    .success();
            }
        }
    }
}

#[test]
fn vertex() {
    check(None, "vertex", &["ls", "es", "vs", "ngg"]);
}

#[test]
fn tessellation() {
    check(None, "tess-ctrl", &["hs"]);
    check(None, "tess-eval", &["es", "vs", "ngg"]);
}

#[test]
fn geometry() {
    check(None, "geometry", &["gs", "ngg"]);
}

#[test]
fn merged_stages() {
    check(Some("vertex"), "tess-ctrl", &["hs"]);
    check(Some("vertex"), "geometry", &["gs", "ngg"]);
    check(Some("tess-eval"), "geometry", &["gs", "ngg"]);
}

#[test]
fn fragment() {
    check(None, "fragment-inputs", &["fs"]);
    check(None, "fragment-helpers", &["fs"]);
}

#[test]
fn textures_and_images() {
    check(None, "textures", &["fs"]);
    check(None, "images", &["cs"]);
}

#[test]
fn generated_shaders() {
    let folder = tempfile::tempdir().unwrap();
    let shader = folder.path().join("generated.nir");
    let stages = [
        ("vertex", "ls"),
        ("tess-ctrl", "hs"),
        ("tess-eval", "es"),
        ("geometry", "gs"),
        ("geometry", "ngg"),
        ("fragment", "fs"),
    ];
    for (machine, seed) in Machine::all().zip(0..) {
        for (name, stage) in
            stages.into_iter().filter(|(_, stage)| has_stage(machine.target, stage))
        {
            let flags = format!("gen --size=80 --seed={seed} --stage={name}");
            std::fs::write(&shader, nirt(&flags.split(' ').collect::<Vec<_>>(), "").success())
                .unwrap();
            let verdict = equiv(&shader, None, &compile(&shader, None, machine, stage));
            assert_eq!(verdict.code, 0, "`nirt {flags}` on {machine:?}:\n{}", verdict.stderr);
        }
    }
}

/// The comparison is worth something only if it notices a broken program.
#[test]
fn planted_faults_are_found() {
    let faults = [
        ("vertex", None, Gfx900, "vs", " done", "", "not `done`"),
        ("vertex", None, Gfx900, "vs", "exp param4", "exp param9", "does not export"),
        (
            "vertex",
            None,
            Gfx1100,
            "ngg",
            "s_waitcnt_vscnt null, 0",
            "s_nop 0",
            "read a ring too early",
        ),
        ("vertex", None, Gfx1030, "ngg", "s_sendmsg", "s_nop 0 ;", "must allocate once"),
        ("tess-ctrl", Some("vertex"), Gfx900, "hs", "s_barrier", "s_nop 0", "data-race"),
        (
            "tess-ctrl",
            Some("vertex"),
            Gfx900,
            "hs",
            "s_mov_b64 exec, -1",
            "s_nop 0",
            "the interpreter has",
        ),
        ("geometry", None, Gfx803, "gs", "GS_OP_CUT", "GS_OP_EMIT_CUT", "more than its"),
        ("fragment-helpers", None, Gfx900, "fs", "s_wqm_b64", "s_mov_b64", "the interpreter has"),
        ("textures", None, Gfx1030, "fs", "dmask:0x4", "dmask:0x2", "the interpreter has"),
    ];
    use Target::*;
    for (name, first, target, stage, old, new, message) in faults {
        let merge = first.map(|it| format!("--merge-with={}", program(it).display()));
        let machine = Machine::new(target, "64".parse().unwrap()).unwrap();
        let assembly = compile(&program(name), merge.as_deref(), machine, stage);
        assert!(assembly.contains(old), "{name} has no `{old}`");
        let verdict = equiv(&program(name), merge.as_deref(), &assembly.replace(old, new));
        assert!(
            verdict.code == 1 && verdict.stderr.contains(message),
            "{name} without `{old}`: {verdict:?}"
        );
    }
}
