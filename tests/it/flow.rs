//! The control-flow passes, on random tangles of jumps and at their limits.

use std::fmt::Write;

use fastrand::Rng;

use crate::support::nirt;

const HEADER: &str = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 8, 1, 1\n";
const VARIABLES: [&str; 3] = ["a", "b", "c"];

/// Writes functions that are mostly control flow: every jump, continue constructs, calls, and code
/// that cannot be reached. Ballots show which invocations run together.
struct Tangle {
    rng: Rng,
    text: String,
    names: usize,
    /// The words and the booleans that dominate the place being written.
    words: Vec<String>,
    tests: Vec<String>,
    callees: usize,
    fuel: usize,
}

impl Tangle {
    fn shader(seed: u64) -> String {
        let (rng, text) = (Rng::with_seed(seed), HEADER.to_owned());
        let mut this =
            Self { rng, text, names: 0, words: vec![], tests: vec![], callees: 0, fuel: 0 };
        for number in 0..this.rng.usize(..3) {
            this.function(&format!("f{number}"), "(32)", 8);
            this.callees += 1;
        }
        this.function("main", "() (entrypoint)", 30);
        this.text
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn define(&mut self, shape: &str, operation: &str) -> String {
        self.names += 1;
        let name = format!("%{}", self.names);
        self.line(&format!("{shape} {name} = {operation}"));
        name
    }

    fn constant(&mut self, value: u32) -> String {
        self.define("32", &format!("load_const ({value})"))
    }

    fn load(&mut self, variable: &str) -> String {
        let place = self.define("32", &format!("deref_var &{variable} (function_temp uint)"));
        self.define("32", &format!("@load_deref ({place})"))
    }

    fn store(&mut self, variable: &str, value: &str) {
        let place = self.define("32", &format!("deref_var &{variable} (function_temp uint)"));
        self.line(&format!("@store_deref ({place}, {value})"));
    }

    fn function(&mut self, name: &str, signature: &str, fuel: usize) {
        self.line(&format!("decl_function {name} {signature}\nimpl {name} {{"));
        for variable in VARIABLES.into_iter().chain(["i0", "i1", "i2"]) {
            self.line(&format!("decl_var INTERP_MODE_NONE none uint {variable}"));
        }
        self.line(
            "32 %id = @load_local_invocation_index
             32 %zero = load_const (0)
             32 %four = load_const (4)
             32 %slot = imul %id, %four
             32x3 %index = @vulkan_resource_index (%zero) (desc_set=0, binding=0, desc_type=SSBO)
             32x3 %descriptor = @load_vulkan_descriptor (%index) (desc_type=SSBO)
             32x2 %out = mov %descriptor.xy",
        );
        (self.words, self.tests, self.fuel) = (vec!["%id".to_owned()], vec![], fuel);
        let input = if name == "main" { "mov %id" } else { "@load_param (param_idx=0)" };
        let input = self.define("32", input);
        VARIABLES
            .into_iter()
            .zip([&*input, "%zero", "%four"])
            .for_each(|(to, v)| self.store(to, v));
        while self.fuel > 0 {
            self.statement(0, &[]);
        }
        for variable in VARIABLES {
            let value = self.load(variable);
            self.record(&value);
        }
        self.jump(&[], 8);
        self.line("}");
    }

    fn word(&mut self) -> String {
        match self.rng.usize(..6) {
            0 => {
                let value = self.rng.u32(..5);
                self.constant(value)
            }
            1 | 2 => self.words
                [self.rng.usize(self.words.len().saturating_sub(4)..self.words.len())]
            .clone(),
            variable => self.load(VARIABLES[variable - 3]),
        }
    }

    fn test(&mut self) -> String {
        let earlier = self.rng.choice(self.tests.iter().rev().take(3)).cloned();
        let operation = match (self.rng.usize(..12), earlier) {
            (0, _) => format!("load_const ({})", self.rng.bool()),
            (1..=3, Some(earlier)) => return earlier,
            (4, Some(earlier)) => format!("inot {earlier}"),
            (5, Some(earlier)) => {
                format!("{} {earlier}, {}", self.pick(&["iand", "ior"]), self.test())
            }
            (6 | 7, _) => {
                format!("{} {}, {}", self.pick(&["ult", "uge", "ieq"]), self.word(), self.word())
            }
            _ => {
                let (word, bit) = (self.word(), 1 << self.rng.u32(..3));
                let bit = self.constant(bit);
                let masked = self.define("32", &format!("iand {word}, {bit}"));
                format!("{} {masked}, %zero", self.pick(&["ieq", "ine"]))
            }
        };
        let test = self.define("1", &operation);
        self.tests.push(test.clone());
        test
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Folds a value into the invocation's word of the buffer, so that order counts.
    fn record(&mut self, value: &str) {
        let old = self.define("32", "@load_ssbo (%out, %slot)");
        let factor = self.constant(31);
        let scaled = self.define("32", &format!("imul {old}, {factor}"));
        let new = self.define("32", &format!("iadd {scaled}, {value}"));
        self.line(&format!("@store_ssbo ({new}, %out, %slot)"));
    }

    /// Ends a region with a jump, one time in `odds`.
    fn jump(&mut self, jumps: &[&'static str], odds: usize) {
        if self.rng.usize(..odds) == 0 {
            let leaves = jumps.is_empty() || self.rng.usize(..6) == 0;
            let jump =
                self.pick(if leaves { &["return", "return", "return", "halt"] } else { jumps });
            self.line(jump);
        }
    }

    fn statements(&mut self, loops: usize, jumps: &[&'static str]) {
        for _ in 0..self.rng.usize(..4).min(self.fuel) {
            self.statement(loops, jumps);
        }
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let (words, tests) = (self.words.len(), self.tests.len());
        write(self);
        self.words.truncate(words);
        self.tests.truncate(tests);
    }

    fn statement(&mut self, loops: usize, jumps: &[&'static str]) {
        self.fuel = self.fuel.saturating_sub(1);
        match self.rng.usize(..16) {
            0..=5 => {
                let test = self.test();
                for opening in [format!("if {test} {{"), "} else {".to_owned()] {
                    self.line(&opening);
                    self.scoped(|this| {
                        if this.rng.usize(..3) > 0 {
                            this.statements(loops, jumps);
                        }
                        this.jump(jumps, if jumps.is_empty() { 12 } else { 4 });
                    });
                }
                self.line("}");
            }
            6 | 7 if loops < 3 => self.repeat(loops),
            8 if self.callees > 0 => {
                let (callee, argument) = (self.rng.usize(..self.callees), self.word());
                self.line(&format!("call f{callee} {argument}"));
            }
            9 => {
                let test = self.test();
                let mask = self.define("32", &format!("@ballot ({test})"));
                self.record(&mask);
            }
            10 => {
                let word = self.word();
                self.record(&word);
            }
            _ => {
                let operation = format!(
                    "{} {}, {}",
                    self.pick(&["iadd", "ixor", "imul"]),
                    self.word(),
                    self.word()
                );
                let (value, variable) = (self.define("32", &operation), self.pick(&VARIABLES));
                self.store(variable, &value);
                self.words.push(value);
            }
        }
    }

    /// What comes before the loop's first break can be used after it.
    fn repeat(&mut self, loops: usize) {
        let counter = format!("i{loops}");
        self.store(&counter, "%zero");
        self.line("loop {");
        if self.rng.usize(..4) == 0 {
            self.scoped(|this| (0..2).for_each(|_| this.statements(loops + 1, &["break"])));
            return self.line("break\n}");
        }
        let (count, trips) = (self.load(&counter), self.rng.u32(..4));
        let bound = if self.rng.usize(..3) == 0 { "%id".to_owned() } else { self.constant(trips) };
        let done = self.define("1", &format!("uge {count}, {bound}"));
        let exit = format!("if {done} {{\nbreak\n}}");
        self.words.push(count.clone());
        self.scoped(|this| {
            let step = |this: &mut Self| {
                let one = this.constant(1);
                let next = this.define("32", &format!("iadd {count}, {one}"));
                this.store(&counter, &next);
            };
            let (has_construct, tests_last) = (this.rng.bool(), this.rng.usize(..4) == 0);
            if !has_construct {
                step(this);
            }
            if !(has_construct && tests_last) {
                this.line(&exit);
            }
            this.scoped(|this| {
                (0..2).for_each(|_| this.statements(loops + 1, &["break", "continue"]));
                this.jump(&["break", "continue"], 6);
            });
            if has_construct {
                this.line("} continue {");
                let word = this.word();
                this.record(&word);
                step(this);
                this.line(if tests_last { &exit } else { "" });
            }
        });
        self.line("}");
    }
}

const FLOW_PASSES: &[&str] = &[
    "lower-returns",
    "inline-functions",
    "lower-continue-constructs",
    "convert-to-lcssa",
    "convert-to-lcssa:skip-invariants",
    "opt-remove-phis",
    "opt-dead-cf",
    "opt-if",
    "opt-peephole-select",
    "opt-loop",
    "opt-loop:test-at-end",
    "opt-loop-unroll",
    "opt-loop-unroll:limit=200",
    "opt-licm",
    "opt-sink",
    "opt-cse:hoist",
    "opt-copy-prop,opt-constant-folding,opt-dce",
];

/// `NIRT_FLOW_SEEDS=1000..9000` runs other seeds.
#[test]
fn passes_in_any_order_keep_the_meaning() {
    let seeds = std::env::var("NIRT_FLOW_SEEDS").unwrap_or_else(|_| "0..60".to_owned());
    let (first, last) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..last.parse().unwrap() {
        let (shader, mut rng) = (Tangle::shader(seed), Rng::with_seed(!seed));
        let passes: Vec<&str> = (0..16).map(|_| *rng.choice(FLOW_PASSES).unwrap()).collect();
        let passes = format!("--pass=lower-vars-to-ssa,opt-copy-prop,{}", passes.join(","));
        let output = nirt(&["--validate-each", "--verify-each", &passes, "-O", "-"], &shader);
        let problems = &output.stderr;
        assert!(
            output.code == 0 && problems.is_empty(),
            "{shader}\n// seed {seed}: {passes}\n{problems}"
        );
        let again = nirt(&["-O", "-"], &output.stdout).success();
        assert_eq!(again, output.stdout, "seed {seed}: -O stopped short of a fixed point");
    }
}

/// A shader whose function `fN` has the body that `body` gives for N. The first is the entry.
fn functions(count: usize, body: impl Fn(usize) -> String) -> String {
    let function = |n| {
        let mark = if n == 0 { " (entrypoint)" } else { "" };
        format!("decl_function f{n} (){mark}\nimpl f{n} {{\n{}\n}}\n", body(n))
    };
    HEADER.to_owned() + &(0..count).map(function).collect::<String>()
}

fn refusal(pass: &str, shader: &str) -> String {
    let output = nirt(&["--pass", pass, "-"], shader);
    assert_eq!((output.code, &*output.stdout), (1, ""));
    output.stderr
}

const TEST: &str = "1 %c = @elect\n";

fn nested(depth: usize, inside: &str) -> String {
    format!("{}{inside}\n{}", "if %c {\n".repeat(depth), "}\n".repeat(depth))
}

#[test]
fn recursion_is_refused() {
    let shader = functions(3, |n| format!("call f{}", [1, 2, 1][n]));
    insta::assert_snapshot!(refusal("inline-functions", &shader));
}

#[test]
fn inlining_that_doubles_at_each_level_is_refused() {
    let calls = |n: usize| format!("call f{}\n", n + 1).repeat(if n < 99 { 2 } else { 0 });
    insta::assert_snapshot!(refusal("inline-functions", &functions(100, calls)));
}

#[test]
fn inlining_stops_at_the_limit_on_nesting() {
    let shader = |inner: usize| {
        functions(2, |n| TEST.to_owned() + &[nested(300, "call f1"), nested(inner, "")][n])
    };
    let fits = nirt::ir::MAX_NESTING - 300;
    nirt(&["--pass=inline-functions", "--validate-each", "-"], shader(fits)).success();
    assert!(refusal("inline-functions", &shader(fits + 1)).contains("nested more than 512 deep"));
}

#[test]
fn a_long_chain_of_calls_is_inlined_into_the_entry_point_only() {
    let shader =
        functions(3000, |n| if n < 2999 { format!("call f{}", n + 1) } else { "@nop".into() });
    let output = nirt(&["--pass=inline-functions", "-"], shader).success();
    assert_eq!((output.matches("@nop").count(), output.matches("call ").count()), (2, 2998));
}

#[test]
fn many_returns_add_one_level() {
    let shader = functions(1, |_| TEST.to_owned() + &"if %c {\nreturn\n}\n@nop\n".repeat(1000));
    let output = nirt(&["--pass=lower-returns", "--validate-each", "-"], shader).success();
    let count = |word| output.matches(word).count();
    assert_eq!((count("return"), count("loop"), count("break")), (0, 1, 1001));
}
