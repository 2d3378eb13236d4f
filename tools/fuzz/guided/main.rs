//! Runs the target that `NIRT_FUZZ_TARGET` names under libFuzzer. `tools/fuzz/run` starts it.

#![no_main]

#[path = "../mutate.rs"]
mod mutate;
#[path = "../targets.rs"]
mod targets;

use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<&targets::Target> =
    LazyLock::new(|| targets::find(&std::env::var("NIRT_FUZZ_TARGET").unwrap()));

/// With `NIRT_FUZZ_WRITE_SEEDS`, the program only fills that folder.
fn write_seeds() {
    let Some(folder) = std::env::var_os("NIRT_FUZZ_WRITE_SEEDS") else { return };
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        std::fs::write(Path::new(&folder).join(format!("seed-{index}")), seed).unwrap();
    }
    std::process::exit(0);
}

/// Gives libFuzzer's handler a stack of its own, so that it can save an input that overflows ours.
fn prepare_for_overflow() {
    let stack = Vec::leak(vec![0u8; 1 << 20]);
    let stack =
        libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
    // SAFETY: the stack is never freed, and zeroes stand for the default action. libFuzzer keeps
    // the flag when it sets its own.
    unsafe {
        let action = libc::sigaction { sa_flags: libc::SA_ONSTACK, ..std::mem::zeroed() };
        libc::sigaltstack(&stack, std::ptr::null_mut());
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
    }
}

fn edit(input: &[u8], donor: &[u8], rng: &mut Rng) -> String {
    mutate::mutate(&String::from_utf8_lossy(input), &String::from_utf8_lossy(donor), rng)
}

/// Copies as much as fits, and returns how much that was.
fn store(text: &str, buffer: &mut [u8]) -> usize {
    let size = text.len().min(buffer.len());
    buffer[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
}

fuzz_target!(
    init: {
        write_seeds();
        prepare_for_overflow();
    },
    |input: &[u8]| (TARGET.run)(&String::from_utf8_lossy(input))
);

fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    // Edits by the byte seldom get past the parser, so they are the smaller share.
    if rng.u8(..4) == 0 {
        return fuzzer_mutate(buffer, size, max_size);
    }
    let edited = edit(&buffer[..size], &buffer[..size], &mut rng);
    store(&edited, &mut buffer[..max_size])
});

fuzz_crossover!(|input: &[u8], donor: &[u8], buffer: &mut [u8], seed: u32| {
    store(&edit(input, donor, &mut Rng::with_seed(seed.into())), buffer)
});
