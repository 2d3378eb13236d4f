//! A short, seeded run of each fuzz target. `NIRT_FUZZ_RUNS` and `NIRT_FUZZ_SEED` make others.

#[path = "../../tools/fuzz/mutate.rs"]
mod mutate;
#[path = "../../tools/fuzz/targets.rs"]
mod targets;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn fuzz(name: &str) {
    let target = targets::find(name);
    let seeds = (target.seeds)();
    let mut rng = fastrand::Rng::with_seed(setting("NIRT_FUZZ_SEED", 0));
    let mut failures = Vec::new();
    for run in 0..setting("NIRT_FUZZ_RUNS", 300) {
        let [text, donor] = [(); 2].map(|()| rng.choice(&seeds).unwrap());
        let input = mutate::mutate(text, donor, &mut rng);
        // It is there beforehand, in case of a hang or a stack overflow.
        let path = format!("{}/{name}.input", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, &input).unwrap();
        if std::panic::catch_unwind(|| (target.run)(&input)).is_err() {
            failures.push(format!("{path}.{run}"));
            std::fs::rename(&path, &failures[failures.len() - 1]).unwrap();
        }
    }
    assert!(failures.is_empty(), "these inputs fail: {failures:#?}");
}

macro_rules! tests {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            fuzz(&stringify!($name).replace('_', "-"));
        }
    )*};
}
tests!(nir, passes, interpreter, back_end, assembly, rules, case, check, run_line);
