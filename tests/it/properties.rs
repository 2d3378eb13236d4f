//! What must hold of every generated shader. `NIRT_SEED=N` tries other shaders.

use fastrand::Rng;
use nirt::generate::{Config, Features, Generated, STAGES, generate};
use nirt::ops::{Dialect, Stage};
use nirt::syntax::{parse, to_text};
use nirt::validate::validate;

use crate::support::{Output, nirt};

/// Many passes have more to do once calls and variables are gone.
const TO_SSA: &str = "lower-variable-initializers,inline-functions,remove-non-entrypoints,\
    lower-returns,lower-continue-constructs,opt-copy-prop,opt-deref,lower-var-copies,\
    lower-global-vars-to-local,lower-vars-to-ssa";
const LOWERING: &str = "lower-variable-initializers,lower-var-copies,lower-system-values,\
    lower-compute-system-values,assign-io-locations,lower-io,opt-constant-folding,\
    io-add-const-offset-to-base,lower-vars-to-explicit-types,lower-explicit-io";

/// One shader, and how to make it again.
struct Sample {
    seed: u64,
    config: Config,
    generated: Generated,
    text: String,
}

impl Sample {
    /// Every other shader is a compute shader, and every third is classic.
    fn new(number: u64, size: usize, features: Features) -> Self {
        let first: u64 = std::env::var("NIRT_SEED").map_or(0, |seed| seed.parse().unwrap());
        let seed = first + number;
        let stage = match seed % 2 {
            0 => Stage::Compute,
            _ => STAGES[1 + (seed / 2) as usize % (STAGES.len() - 1)],
        };
        let dialect = if seed.is_multiple_of(3) { Dialect::Classic } else { Dialect::Modern };
        let config = Config { stage, dialect, size, features };
        let generated = generate(seed, &config);
        Self { seed, config, text: to_text(&generated.shader), generated }
    }

    /// All features, or for some shaders a random half of them.
    fn varied(number: u64) -> Self {
        let kept = if number % 4 == 3 { Rng::with_seed(number).u32(..) } else { u32::MAX };
        Self::new(number, 400, Features::from_bits_truncate(kept))
    }

    fn run_checked(&self, passes: &str) -> Output {
        let passes = format!("--pass={passes}");
        nirt(&["-", &passes, "--validate-each", "--verify-each"], &self.text)
    }

    /// A pass may refuse a shader, for instance one whose copies are not lowered yet.
    #[track_caller]
    fn assert_survives(&self, passes: &str) {
        let Output { code, stderr, .. } = self.run_checked(passes);
        let is_refused = code == 1 && stderr.contains("` needs this");
        assert!(code == 0 || is_refused, "--pass={passes} on {self}:\n{stderr}");
    }
}

impl std::fmt::Display for Sample {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "seed {} of {:?}", self.seed, self.config)
    }
}

fn pass_names() -> Vec<&'static str> {
    nirt::cli::registry().passes().map(|pass| pass.name).collect()
}

#[test]
fn generated_shaders_are_valid() {
    for sample in (0..200).map(Sample::varied) {
        assert_eq!(validate(&sample.generated.shader), [], "{sample}");
    }
}

#[test]
fn a_seed_fixes_the_shader_and_its_case() {
    let [first, again, other] = [0, 0, 6].map(Sample::varied);
    assert_eq!((&first.text, &first.generated.case), (&again.text, &again.generated.case));
    assert_ne!(first.text, other.text);
}

#[test]
fn printing_then_parsing_changes_nothing() {
    for sample in (0..100).map(Sample::varied) {
        let shader = parse(&sample.text).unwrap_or_else(|errors| panic!("{sample}: {errors:?}"));
        assert_eq!(shader.globals.dialect, sample.config.dialect);
        assert_eq!(validate(&shader), [], "{sample}");
        assert!(to_text(&shader) == sample.text, "{sample} comes back changed");
    }
}

#[test]
fn generated_shaders_run_without_faults_and_show_results() {
    let directory = tempfile::tempdir().unwrap();
    let case = directory.path().join("case.json");
    for sample in (0..44).map(Sample::varied) {
        let inputs = &sample.generated.case;
        std::fs::write(&case, inputs.to_json()).unwrap();
        let output = nirt(&["run", "-", "--json", "--case", case.to_str().unwrap()], &sample.text);
        assert!(output.code == 0 && output.stderr.is_empty(), "{sample}:\n{}", output.stderr);
        if sample.config.stage == Stage::Compute {
            let report: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
            assert_ne!(report["buffers"], serde_json::json!(inputs.buffers), "{sample}");
        }
    }
}

#[test]
fn every_pass_alone_keeps_the_meaning() {
    for (number, pass) in (0..).step_by(2).zip(pass_names()) {
        for number in [number, number + 1] {
            Sample::new(number, 250, Features::all()).assert_survives(pass);
        }
    }
}

#[test]
fn random_pipelines_keep_the_meaning() {
    let passes = pass_names();
    for number in 1000..1016 {
        let sample = Sample::new(number, 250, Features::all());
        let mut rng = Rng::with_seed(sample.seed);
        let start = rng.bool().then_some(TO_SSA);
        let chosen = (0..12).map(|_| passes[rng.u32(..passes.len() as u32) as usize]);
        sample.assert_survives(&start.into_iter().chain(chosen).collect::<Vec<_>>().join(","));
    }
}

#[test]
fn lowering_is_judged_and_leaves_no_deref() {
    for number in 2000..2022 {
        let sample = Sample::new(number, 150, Features::all());
        let Output { code, stdout, stderr } = sample.run_checked(LOWERING);
        assert!(code == 0 && stderr.is_empty(), "{sample}:\n{stderr}");
        // Payloads and hit attributes remain variables.
        assert!(sample.config.stage.is_ray_tracing() || !stdout.contains("deref"), "{sample}");
    }
}
