//! The rule language and its checker, and algebra on random expressions.

use std::fmt::Write;

use nirt::analysis::Ranges;
use nirt::diag::Source;
use nirt::ir::{Inst, Shader};
use nirt::num::{FloatModes, float_from_f64, float_to_f64, mask};
use nirt::ops::{AluOp, BaseType};
use nirt::passes::algebraic::{BUILTIN_FILES, RuleSet};
use nirt::passes::scalar::opt_constant_folding::fold_alu;
use nirt::passes::{Pipeline, Registry, Settings};

use crate::support::nirt;

fn complaints(rules: &str) -> String {
    let output = nirt(&["rules", "check", "-"], rules);
    assert_eq!(output.code, 1, "{rules}");
    output.stderr
}

#[test]
fn every_built_in_rule_holds() {
    let report = nirt(&["rules", "check"], "").success();
    assert_eq!(report.lines().count(), BUILTIN_FILES.len());
}

#[test]
fn reading_built_in_rules_on_demand_finds_them_all() {
    let text: String = BUILTIN_FILES.iter().map(|(_, text)| *text).collect();
    let all = RuleSet::parse(&Source::new("all.rules", text)).unwrap();
    for &op in AluOp::ALL {
        assert_eq!(RuleSet::builtin().rules_for(op), all.rules_for(op), "{op}");
    }
}

#[test]
fn wrong_rules_get_a_counterexample() {
    insta::assert_snapshot!(complaints(
        "ishr(ishl(a, 1), 1) => a
         ushr(a, #b) => 0 if b >= width(a)
         umin(a, b) => max(a) if max(a) <= min(b)
         imul(a, 0) => imul(udiv(a, a), ineg(isub(a, a) + 1)) + 1
         fadd(a, 0.0) => a ignoring flush
         fmul(a, 1.0) => a
         fsub(1.0, fsat(a)) => fsat(fsub(1.0, a)) ignoring sz
         fmul(fmul(a, #b), #c) => fmul(a, fadd(b, c)) ignoring rounding, inf, nan, sz
         iadd(a, #b) => a if b < 0"
    ));
}

#[test]
fn mistakes_in_a_rule_are_located() {
    insta::assert_snapshot!(complaints(
        "iadd(a) => a
         iadd(a, 0) => b
         fdot3(a, b) => a
         fmul(a, 1) => a
         iadd(a, b) => a if b == 0
         iadd(a, #b) => a if b + 1
         ieq(a, b) => iadd(a, b)
         iadd(a:12, 0) => a
         iadd(max(a), 0) => a
         iadd(a, #b) => #b
         fadd(a, 0.0) => a ignoring nans
         for op, unit in (iadd, 0), (imull, 1), (imull, 1) { op(a, unit) => a }
         for op, unit in iadd { op(a, unit) => a }"
    ));
}

#[test]
fn syntax_errors_say_what_was_expected() {
    let texts = ["iadd(a, 0) a", "iadd(a, 0 => a", "iadd(a, 0) =>", "=> a", "iadd(a, $)"];
    insta::assert_snapshot!(texts.map(complaints).concat());
}

#[test]
fn huge_rules_are_refused() {
    let deep = format!("{}a{} => a", "ineg(".repeat(100_000), ")".repeat(100_000));
    assert!(complaints(&deep).contains("at most 64 operations"));
    assert!(
        complaints(&("for a in b { ".repeat(100_000) + &"}".repeat(100_000))).contains("nested")
    );
    let wide = "for a in 0, 1, 2, 3, 4, 5, 6, 7 { ".repeat(16) + &"}".repeat(16);
    assert!(complaints(&wide).contains("more than 100000 rules"));
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = "// Twice.\niadd(a, a)\n    => ishl(a, 1)\n";
    let check = |text: &str| nirt(&["rules", "check", "-"], text).success();
    assert_eq!(check(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), check(text));
    assert_eq!(check(&text.replace('\n', "\r")), check(text));
}

/// A straight-line shader whose `undefined` values stand for inputs.
struct Expressions {
    text: String,
    /// The names of the numbers and of the booleans, which all have three components.
    values: [Vec<String>; 2],
}

const INTEGER_OPS: &str = "iadd iadd isub isub imul ineg inot iand iand ior ixor ishl ushr ishr \
    umin umax imin imax iabs udiv umod idiv irem imod ieq ine ult uge ilt ige bcsel bcsel b2i32";
const FLOAT_OPS: &str = "fadd fsub fmul ffma fneg fabs fmin fmax fsat ffloor ffract fsign fsqrt \
    flt fge feq fneu bcsel b2f32";

fn edge_value(rng: &mut fastrand::Rng, is_float: bool) -> u64 {
    let floats = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -2.5, 1e30, 1e-40, f64::INFINITY, f64::NAN];
    match rng.u8(..4) {
        _ if is_float => float_from_f64(floats[rng.usize(..floats.len())], 32),
        0 => rng.u64(..) & mask(32),
        1 => mask(rng.u8(..=32)),
        2 => 1 << rng.u8(..32),
        _ => rng.u64(..5),
    }
}

impl Expressions {
    fn random(rng: &mut fastrand::Rng, is_float: bool) -> Shader {
        let text = "shader: compute\nimpl main {\n".to_owned();
        let mut this = Self { text, values: [Vec::new(), Vec::new()] };
        [false, false, true].into_iter().for_each(|is_bool| _ = this.define(is_bool, "undefined"));
        let ops: Vec<_> = if is_float { FLOAT_OPS } else { INTEGER_OPS }.split(' ').collect();
        for _ in 0..16 {
            let op = AluOp::from_name(ops[rng.usize(..ops.len())]).unwrap();
            this.operation(rng, op, is_float);
        }
        for name in this.values[0].iter().rev().take(3) {
            writeln!(this.text, "@store_shared ({name}, %at) (align_mul=4)").unwrap();
        }
        let text = this.text.replacen("{\n", "{\n32 %at = load_const (0)\n", 1) + "}\n";
        nirt::syntax::parse(&text).unwrap()
    }

    fn define(&mut self, is_bool: bool, text: &str) -> String {
        let name = format!("%v{}", self.text.len());
        writeln!(self.text, "{}x3 {name} = {text}", if is_bool { 1 } else { 32 }).unwrap();
        self.values[usize::from(is_bool)].push(name.clone());
        name
    }

    fn operation(&mut self, rng: &mut fastrand::Rng, op: AluOp, is_float: bool) {
        let divides = op.name().ends_with("div") || matches!(op.name(), "umod" | "imod" | "irem");
        let mut operands = Vec::new();
        for (position, input) in op.info().inputs.iter().enumerate() {
            let is_bool = input.ty.base == BaseType::Bool;
            let name = if !is_bool && position > 0 && (divides || rng.bool()) {
                // No divisor is 0 or -1, so every result is defined.
                let limits = if divides { 1..=mask(32) - 1 } else { 0..=mask(32) };
                let [x, y, z] = [(); 3]
                    .map(|()| edge_value(rng, is_float).clamp(*limits.start(), *limits.end()));
                self.define(false, &format!("load_const ({x:#x}, {y:#x}, {z:#x})"));
                self.values[0].pop().unwrap()
            } else {
                let known = &self.values[usize::from(is_bool)];
                known[known.len() - 1 - rng.usize(..known.len().min(3))].clone()
            };
            operands.push(name + ["", "", ".xxx", ".zxy", ".yyx"][rng.usize(..5)]);
        }
        let text = format!("{op}{} {}", if is_float { "!" } else { "" }, operands.join(", "));
        self.define(op.info().output.base == BaseType::Bool, &text);
    }
}

/// Gives the inputs values, and folds the whole shader.
fn fold_with_inputs(shader: &mut Shader, seed: u64, is_float: bool) {
    let func = shader.functions.iter_mut().next().unwrap();
    for inst in func.all_insts().collect::<Vec<_>>() {
        if let Some(op) = func.alu_op(inst) {
            assert!(fold_alu(func, inst, op, FloatModes::default()));
        } else if func.is_undef(inst) {
            let mut rng = fastrand::Rng::with_seed(seed ^ u64::from(inst.as_u32()) << 32);
            func.turn_into_const(inst, &[(); 3].map(|()| edge_value(&mut rng, is_float)));
        }
    }
}

fn stored(mut shader: Shader, seed: u64, is_float: bool) -> Vec<u64> {
    fold_with_inputs(&mut shader, seed, is_float);
    let (_, func) = shader.functions.iter().next().unwrap();
    let values = func.all_insts().filter_map(|inst| func.constant(func.stored_value(inst)?));
    let without_payload = |&bits| float_from_f64(float_to_f64(bits, 32), 32);
    values.flatten().map(|bits| if is_float { without_payload(bits) } else { *bits }).collect()
}

fn after(passes: &str, shader: &Shader) -> Shader {
    let mut shader = shader.clone();
    let pipeline = Pipeline::builtin(passes, &Registry::standard());
    let _ = pipeline.run(&mut shader, Settings::default(), &mut []).unwrap();
    shader
}

#[test]
fn random_expressions_keep_their_values_and_settle_in_one_run() {
    for seed in 0..3000 {
        let is_float = seed % 3 == 0;
        let shader = Expressions::random(&mut fastrand::Rng::with_seed(seed), is_float);
        let simplified = after("opt-algebraic", &shader);
        let text = nirt::syntax::to_text(&simplified);
        assert_eq!(
            text,
            nirt::syntax::to_text(&after("opt-algebraic", &simplified)),
            "seed {seed}"
        );
        let divided = after("opt-idiv-const", &simplified);
        for inputs in 0..4 {
            let [before, after] =
                [&shader, &divided].map(|it| stored(it.clone(), inputs, is_float));
            assert_eq!(before, after, "seed {seed}:\n{}\n{text}", nirt::syntax::to_text(&shader));
        }
    }
}

#[test]
fn ranges_contain_the_values() {
    for seed in 0..3000 {
        let is_float = seed % 2 == 0;
        let shader = Expressions::random(&mut fastrand::Rng::with_seed(seed), is_float);
        let mut folded = shader.clone();
        fold_with_inputs(&mut folded, seed, is_float);
        let (id, func) = shader.functions.iter().next().unwrap();
        let mut ranges = Ranges::new(&shader.globals);
        for inst in func.all_insts().filter(|&inst: &Inst| func.bits(inst) == 32) {
            for (at, &value) in (0..).zip(folded.functions[id].constant(inst).unwrap()) {
                let is_inside = match is_float {
                    true => {
                        ranges.float(func, inst.component(at)).contains(float_to_f64(value, 32))
                    }
                    false => ranges.int(func, inst.component(at)).contains(value),
                };
                assert!(is_inside, "{inst:?} of:\n{}", nirt::syntax::to_text(&shader));
            }
        }
    }
}

/// Compares each kind of division of 16 numbers with what replaces it.
fn check_division(bits: u8, dividends: [u64; 16], divisor: u64) {
    let hidden = dividends.map(|value| format!("{:#x}", !value & mask(bits))).join(", ");
    let mut text = format!(
        "shader: compute\nimpl main {{\n32 %at = load_const (0)\n\
         {bits}x16 %hidden = load_const ({hidden})\n{bits}x16 %n = inot %hidden\n\
         {bits} %d = load_const ({divisor:#x})\n"
    );
    // The signed ones overflow on -1.
    let ops = ["udiv", "umod", "idiv", "irem", "imod"];
    for op in &ops[..if divisor == mask(bits) { 2 } else { 5 }] {
        writeln!(text, "{bits}x16 %{op} = {op} %n, %d.{}", "x".repeat(16)).unwrap();
        writeln!(text, "@store_shared (%{op}, %at) (align_mul=8)").unwrap();
    }
    let shader = nirt::syntax::parse(&(text + "}\n")).unwrap();
    let replaced = after("opt-idiv-const", &shader);
    let (_, func) = replaced.functions.iter().next().unwrap();
    assert!(func.all_insts().filter_map(|it| func.alu_op(it)).all(|op| !ops.contains(&op.name())));
    assert_eq!(stored(replaced, 0, false), stored(shader, 0, false), "{dividends:?} / {divisor}");
}

#[test]
fn division_by_a_constant_is_exact() {
    let mut rng = fastrand::Rng::with_seed(1);
    for bits in [8, 16, 32, 64] {
        for round in 1..256u64 {
            let random = rng.u64(..) >> rng.u8(..64);
            let choices = [round, round.wrapping_neg(), random, 1 << (round % u64::from(bits))];
            let divisor = (choices[if bits == 8 { 0 } else { rng.usize(..4) }] & mask(bits)).max(1);
            // The error is largest next to the last multiples, at either end.
            let ends = [mask(bits), mask(bits - 1), mask(bits - 1) + 1, rng.u64(..) & mask(bits)];
            let dividends = std::array::from_fn(|at| {
                let multiple = ends[at / 4] - ends[at / 4] % divisor;
                let below = multiple.wrapping_sub(1);
                [ends[at / 4], multiple, below, below.wrapping_neg()][at % 4] & mask(bits)
            });
            check_division(bits, dividends, divisor);
        }
    }
}
