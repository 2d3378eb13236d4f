//! Bugs planted in passes, which `--verify-each` must pin on them.

use nirt::case::Case;
use nirt::equiv::{Settings, Verdict, compare};
use nirt::generate::{Config, Features, STAGES, generate};
use nirt::ir::{Alu, Function, Inst, InstKind, Progress, Shader};
use nirt::ops::{AluOp, IntrinsicOp, Modes, WriteMask, idx};
use nirt::passes::Pass;
use nirt::{cli, interp, syntax};

use crate::support::{nirt, nirt_with};

const SEEDS: u64 = 12;

/// Offers each instruction to `edit`, which tells whether it changed anything.
fn edit_all(func: &mut Function, edit: impl Fn(&mut Function, Inst) -> bool) -> Progress {
    let insts: Vec<Inst> = func.all_insts().collect();
    (insts.into_iter().filter(|&inst| edit(func, inst)).count() > 0).into()
}

fn confuse(func: &mut Function, pairs: &[(AluOp, AluOp)]) -> Progress {
    edit_all(func, |func, inst| {
        let wrong =
            |alu: Alu| pairs.iter().find(|it| it.0 == alu.op).map(|it| Alu { op: it.1, ..alu });
        func.as_alu(inst)
            .and_then(wrong)
            .map(|alu| func.set_kind(inst, InstKind::Alu(alu)))
            .is_some()
    })
}

const BUGS: &[&Pass] = &[
    &Pass::function("ignore-signs", "Takes signed operations for unsigned ones", |func, _, _| {
        use AluOp::*;
        confuse(func, &[(Ishr, Ushr), (Ilt, Ult), (Ige, Uge), (Imin, Umin), (Imax, Umax)])
    }),
    &Pass::function("flip-signs", "Loses the sign of a float", |func, _, _| {
        confuse(
            func,
            &[(AluOp::Fsub, AluOp::Fadd), (AluOp::Fadd, AluOp::Fsub), (AluOp::Fneg, AluOp::Fabs)],
        )
    }),
    &Pass::function("swap-selects", "Picks the other operand", |func, _, _| {
        edit_all(func, |func, inst| match (func.alu_op(inst), func.srcs(inst)) {
            (Some(AluOp::Bcsel), &[test, a, b]) if a != b => {
                func.set_srcs(inst, &[test, b, a]);
                true
            }
            _ => false,
        })
    }),
    &Pass::function(
        "drop-shared-mode",
        "Thinks that no barrier orders shared memory",
        |func, _, _| {
            edit_all(func, |func, inst| {
                let modes = func.index(inst, idx::MEMORY_MODES) - Modes::SHARED;
                func.as_barrier(inst).is_some() && func.set_index(inst, idx::MEMORY_MODES, modes)
            })
        },
    ),
    &Pass::function(
        "narrow-stores",
        "Stores only the first component of a vector",
        |func, _, _| {
            edit_all(func, |func, inst| {
                let is_store = func.as_intrinsic(inst) == Some(IntrinsicOp::StoreDeref);
                is_store
                    && func.write_mask(inst) & 3 == 3
                    && func.set_index(inst, idx::WRITE_MASK, WriteMask(1))
            })
        },
    ),
];

#[test]
fn verify_each_names_the_pass_with_a_planted_bug() {
    let mut registry = cli::registry();
    registry.add("Planted bugs", BUGS);
    for bug in BUGS {
        let passes = format!("--pass=opt-cse,opt-dce,{},opt-copy-prop", bug.name);
        let blame = format!("pass 3, `{}`, miscompiles", bug.name);
        let is_caught = |&seed: &u64| {
            let text = syntax::to_text(&generate(seed, &Config::default()).shader);
            let output = nirt_with(&registry, &[&passes, "--verify-each", "--emit=none"], text);
            assert_eq!(
                output.code != 0,
                output.stderr.contains(&blame),
                "seed {seed}:\n{}",
                output.stderr
            );
            output.code != 0
        };
        // Not every shader has the operation, or lets its result show.
        let caught = (0..SEEDS).filter(is_caught).take(3).count();
        assert_eq!(caught, 3, "`{}` went unnoticed", bug.name);
    }
}

#[test]
fn verify_each_confirms_every_step_on_generated_shaders() {
    for (seed, &stage) in (0..).zip(STAGES.iter().chain(STAGES)) {
        let config = Config { stage, features: Features::all(), size: 200, ..Config::default() };
        let text = syntax::to_text(&generate(seed, &config).shader);
        let output = nirt(&["-O", "--verify-each", "--emit=none"], text);
        assert_eq!((output.code, &*output.stderr), (0, ""), "seed {seed}, {stage}");
    }
}

fn outcome(shader: &Shader, case: &Case) -> (usize, nirt::case::Report) {
    let finished = interp::run(shader, case, interp::Settings::default(), None).expect("it runs");
    (finished.outcome.faults.len(), finished.report)
}

#[test]
fn the_case_of_a_difference_shows_it_again() {
    let mut differences = 0;
    for (seed, &stage) in (0..).zip(STAGES) {
        let before = generate(seed, &Config { stage, size: 150, ..Config::default() }).shader;
        let mut after = before.clone();
        after.functions.iter_mut().for_each(|func| _ = confuse(func, &[(AluOp::Ixor, AluOp::Ior)]));
        if let Verdict::Different(difference) = compare(&before, &after, Settings::default()) {
            let source = nirt::diag::Source::new("case", difference.case.to_json());
            let case = Case::parse(&source).expect("a case reads back");
            let (old, new) = (outcome(&before, &case), outcome(&after, &case));
            assert_eq!(old.0, 0, "seed {seed}");
            assert_eq!(case.check_report(&old.1), [], "seed {seed}");
            assert_ne!(old, new, "seed {seed}");
            differences += 1;
        }
    }
    assert!(differences >= STAGES.len() / 2, "only {differences} shaders changed");
}
