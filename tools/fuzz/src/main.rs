//! Runs the target that `NIRT_FUZZ` names under libFuzzer. docs/limits.md has the commands.

#![no_main]

mod mutate;
mod targets;

use std::sync::LazyLock;

use targets::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("NIRT_FUZZ").unwrap_or_default();
    let names = || TARGETS.iter().map(|target| target.name).collect::<Vec<_>>();
    let found = TARGETS.iter().find(|target| target.name == name);
    found.unwrap_or_else(|| panic!("set NIRT_FUZZ to one of {:?}", names()))
});
static SEEDS: LazyLock<Vec<String>> = LazyLock::new(|| (TARGET.seeds)());

libfuzzer_sys::fuzz_target!(|data: &[u8]| (TARGET.run)(&String::from_utf8_lossy(data)));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let donor = &SEEDS[rng.usize(..SEEDS.len())];
    let text = match rng.u8(..16) {
        0..=2 => return libfuzzer_sys::fuzzer_mutate(data, size, max_size),
        3 => donor.clone(),
        _ => mutate::mutate(&String::from_utf8_lossy(&data[..size]), donor, &mut rng),
    };
    let size = text.len().min(max_size);
    data[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
});
