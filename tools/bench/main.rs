//! Times every command and every pass, and looks for cliffs. It prints Markdown tables.
//!
//! ```sh
//! cargo bench -- [commands] [peers] [passes] [scaling] [pass-scaling]
//! ```
//!
//! `NIRT` names another binary to time, and `NIRT_LLVM_BIN` the folder of LLVM's tools.

mod measure;
mod shapes;

use std::path::Path;
use std::process::Command;

use measure::{Cost, measure};
use shapes::SHADERS;

/// Generated shaders, by their `--size`. They have no jumps, which would leave most code dead.
const SIZES: [(&str, usize); 3] = [("tiny", 10), ("typical", 1_000), ("huge", 50_000)];
/// Ten times the input may cost this many times as much.
const MAX_GROWTH: f64 = 13.0;

struct Bench {
    nirt: String,
    llvm: String,
    folder: tempfile::TempDir,
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == "--measure") {
        return measure::run_and_print_cost(&arguments[1..]);
    }
    // `cargo test --all-targets` runs this without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let bench = Bench {
        nirt: std::env::var("NIRT").unwrap_or_else(|_| env!("CARGO_BIN_EXE_nirt").to_owned()),
        llvm: std::env::var("NIRT_LLVM_BIN").unwrap_or_else(|_| "/usr/lib/llvm-22/bin".to_owned()),
        folder: tempfile::tempdir().expect("a scratch folder"),
    };
    bench.write_inputs();
    let tables = [
        ("commands", Bench::commands as fn(&Bench)),
        ("peers", Bench::peers),
        ("passes", Bench::passes),
        ("scaling", Bench::scaling),
        ("pass-scaling", Bench::pass_scaling),
    ];
    let is_chosen = |name: &str| arguments.len() == 1 || arguments.iter().any(|each| each == name);
    for (name, table) in tables.into_iter().filter(|(name, _)| is_chosen(name)) {
        println!("\n## {name}\n");
        table(&bench);
    }
}

fn heading(cells: &[&str]) {
    println!("| {} |\n|{}", cells.join(" | "), "---|".repeat(cells.len()));
}

fn cell(cost: Option<Cost>) -> String {
    cost.map_or("fails".to_owned(), |cost| cost.to_string())
}

/// The large input's cost, and how many times the small one's that is.
fn growth(small: Option<Cost>, large: Option<Cost>) -> (String, bool) {
    let (Some(small), Some(large)) = (small, large) else { return (cell(None), true) };
    let (time, memory) = (large.seconds / small.seconds, large.megabytes / small.megabytes);
    (format!("{large} ({time:.1}×, {memory:.1}×)"), time.max(memory) > MAX_GROWTH)
}

fn pass_names() -> Vec<&'static str> {
    nirt::passes::Registry::standard().passes().map(|pass| pass.name).collect()
}

impl Bench {
    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
        std::fs::write(path, text).expect("a writable file");
    }

    fn output(&self, program: &str, arguments: &str) -> Option<std::process::Output> {
        Command::new(program)
            .args(arguments.split(' '))
            .current_dir(self.folder.path())
            .output()
            .ok()
    }

    fn save_output(&self, name: &str, arguments: &str) -> String {
        let output = self.output(&self.nirt, arguments).expect("nirt starts");
        self.write(name, &output.stdout);
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn cost(&self, program: &str, arguments: &str) -> Option<Cost> {
        let words: Vec<&str> = [program].into_iter().chain(arguments.split(' ')).collect();
        measure(&words, self.folder.path())
    }

    fn nirt(&self, arguments: &str) -> Option<Cost> {
        self.cost(&self.nirt, arguments)
    }

    fn write_inputs(&self) {
        for (name, size) in SIZES {
            let text = self.save_output(
                &format!("{name}.nir"),
                &format!("gen --without=jumps --size={size} --case={name}.json"),
            );
            let optimized = self.save_output(&format!("{name}.opt.nir"), &format!("-O {name}.nir"));
            self.save_output(&format!("{name}.s"), &format!("--emit=asm {name}.opt.nir"));
            self.write(&format!("{name}.log"), format!("{text}nir_opt_algebraic\n{optimized}"));
            let lines = optimized.lines().filter(|line| !line.trim().is_empty());
            self.write(
                &format!("{name}.check"),
                lines.map(|line| format!("CHECK{{LITERAL}}: {line}\n")).collect::<String>(),
            );
        }
        self.write("shape.json", shapes::case());
    }

    fn commands(&self) {
        const COMMANDS: [&str; 15] = [
            "X.nir",
            "-O X.nir",
            "-O --validate-each X.nir",
            "-O --verify-each X.nir",
            "-O --print-changed=diff X.nir",
            "-O --report=out.html X.nir",
            "-O --emit=asm X.nir",
            "--emit=dot X.nir",
            "run X.nir --case X.json",
            "run X.s --case X.json",
            "equiv X.nir X.opt.nir",
            "diff X.nir X.nir",
            "log X.log",
            "check X.check --input-file X.opt.nir",
            "reduce X.nir -o out.nir --matches=load_deref",
        ];
        heading(&["nirt", "Tiny", "Typical", "Huge"]);
        for command in COMMANDS {
            let costs = SIZES.map(|(name, _)| cell(self.nirt(&command.replace('X', name))));
            println!("| `{command}` | {} |", costs.join(" | "));
        }
        let costs = SIZES.map(|(_, size)| cell(self.nirt(&format!("gen --size={size}"))));
        println!("| `gen` | {} |", costs.join(" | "));
    }

    fn write_suite(&self, name: &str, count: usize) {
        let test = shapes::test();
        (0..count).for_each(|number| self.write(&format!("{name}/{number}.nir"), &test));
    }

    fn write_dag(&self, count: usize) -> String {
        let (checks, input) = shapes::dag_checks(count);
        self.write("dag.check", checks);
        self.write("dag.txt", input);
        "dag.check --input-file dag.txt".to_owned()
    }

    fn peers(&self) {
        let tool = |name: &str| format!("{}/{name}", self.llvm);
        let Some(stress) = self.output(&tool("llvm-stress"), "-size=20000 -seed=1") else {
            return println!("LLVM's tools are not in {}", self.llvm);
        };
        heading(&["Job", "Peer", "nirt", "Times as fast"]);
        let row = |job: &str, peer: Option<Cost>, ours: Option<Cost>, scale: f64| {
            let ratio =
                peer.zip(ours).map_or(f64::NAN, |(peer, ours)| scale * peer.seconds / ours.seconds);
            println!("| {job} | {} | {} | {ratio:.1} |", cell(peer), cell(ours));
        };
        self.write("stress.ll", &stress.stdout);
        let lines = |name: &str| {
            std::fs::read_to_string(self.folder.path().join(name))
                .map_or(0, |text| text.lines().count()) as f64
        };
        let scale = lines("huge.nir") / lines("stress.ll");
        row(
            "Read and print, by the line (`opt -S`)",
            self.cost(&tool("opt"), "-S stress.ll"),
            self.nirt("huge.nir"),
            scale,
        );
        let dag = self.write_dag(5_000);
        for (job, files) in [
            ("A CHECK for each line", "huge.check --input-file huge.opt.nir"),
            ("5,000 CHECK-DAG lines", &dag),
        ] {
            row(
                &format!("{job} (FileCheck)"),
                self.cost(&tool("FileCheck"), files),
                self.nirt(&format!("check {files}")),
                1.0,
            );
        }
        self.write_suite("suite", 300);
        let ours = self.nirt("test -j1 suite");
        let path = format!(
            "{}:{}",
            Path::new(&self.nirt).parent().unwrap_or(Path::new(".")).display(),
            self.llvm
        );
        let settings = "config.name = 'suite'\nconfig.suffixes = ['.nir']\nconfig.test_format = lit.formats.ShTest()";
        self.write(
            "suite/lit.cfg",
            format!("import lit.formats\n{settings}\nconfig.environment['PATH'] = {path:?}\n"),
        );
        row("300 tests (lit)", self.cost(&tool("lit"), "-j1 suite"), ours, 1.0);
    }

    /// The pass alone, as `--time-passes` has it.
    fn passes(&self) {
        heading(&["Pass, in ms", "Tiny", "Typical", "Huge"]);
        for pass in pass_names() {
            let time = |(name, _): (&str, usize)| {
                let output = self.output(
                    &self.nirt,
                    &format!("--pass={pass} --time-passes --emit=none {name}.nir"),
                )?;
                let table = String::from_utf8_lossy(&output.stderr).into_owned();
                Some(
                    table
                        .lines()
                        .find(|line| line.starts_with(pass))?
                        .split_whitespace()
                        .nth(2)?
                        .to_owned(),
                )
            };
            println!(
                "| `{pass}` | {} |",
                SIZES.map(|size| time(size).unwrap_or_else(|| "refuses".to_owned())).join(" | ")
            );
        }
    }

    fn write_shape(&self, shape: &shapes::Shape) {
        self.write("small.nir", (shape.make)(shape.large / 10));
        self.write("large.nir", (shape.make)(shape.large));
    }

    fn grow(&self, command: &str) -> (String, bool) {
        growth(self.nirt(&command.replace('X', "small")), self.nirt(&command.replace('X', "large")))
    }

    fn scaling(&self) {
        const COMMANDS: [&str; 4] =
            ["X.nir", "-O X.nir", "run X.nir --case shape.json", "-O --emit=asm X.nir"];
        heading(&["Input", "Read and print", "`-O`", "`run`", "`-O --emit=asm`"]);
        for shape in SHADERS {
            self.write_shape(shape);
            println!(
                "| {} {} | {} |",
                shape.large,
                shape.name,
                COMMANDS.map(|command| self.grow(command).0).join(" | ")
            );
        }
        let [small, large] =
            [500, 5_000].map(|count| self.nirt(&format!("check {}", self.write_dag(count))));
        println!("\n5000 CHECK-DAG lines: {}", growth(small, large).0);
        self.write_suite("small", 1_000);
        self.write_suite("large", 10_000);
        println!("\n10000 tests: {}", self.grow("test X").0);
    }

    /// Lists only the cliffs. Each pass sees each shape as it is written, and in SSA form.
    fn pass_scaling(&self) {
        heading(&["Input", "Form", "Pass", "Cost"]);
        for shape in SHADERS {
            self.write_shape(shape);
            for form in ["as written", "SSA"] {
                for pass in pass_names() {
                    if let (cost, true) = self.grow(&format!("--pass={pass} --emit=none X.nir")) {
                        println!("| {} {} | {form} | `{pass}` | {cost} |", shape.large, shape.name);
                    }
                }
                for file in ["small.nir", "large.nir"] {
                    let passes =
                        "inline-functions,remove-non-entrypoints,opt-deref,lower-vars-to-ssa";
                    self.save_output(file, &format!("--pass={passes} {file}"));
                }
            }
        }
    }
}
