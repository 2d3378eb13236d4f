//! What a process costs.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};

/// Runs stop at this much CPU time, and count as failed.
const LIMIT_SECONDS: u32 = 30;

/// CPU time, with that of any children, and peak memory.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let milliseconds = self.seconds * 1e3;
        let decimals = usize::from(milliseconds < 100.0);
        write!(f, "{milliseconds:.decimals$} ms, {:.0} MB", self.megabytes)
    }
}

/// The cheapest of several runs of a command, or `None` if it fails.
pub fn measure(words: &[&str], folder: &Path) -> Option<Cost> {
    let first = measure_once(words, folder)?;
    let repeats = ((4.0 / first.seconds) as usize).min(20);
    let cheaper = |a: Cost, b: Cost| if b.seconds < a.seconds { b } else { a };
    Some((0..repeats).filter_map(|_| measure_once(words, folder)).fold(first, cheaper))
}

/// A child's peak memory starts at its parent's, so a fresh copy of this program is the parent.
fn measure_once(words: &[&str], folder: &Path) -> Option<Cost> {
    let mut parent = Command::new(std::env::current_exe().ok()?);
    let output = parent.arg("--measure").args(words).current_dir(folder).output().ok()?;
    let (seconds, megabytes) = str::from_utf8(&output.stdout).ok()?.trim().split_once(' ')?;
    Some(Cost { seconds: seconds.parse().ok()?, megabytes: megabytes.parse().ok()? })
}

/// Runs a command, and prints its cost if it succeeds.
pub fn run_and_print_cost(words: &[String]) {
    let limit = libc::rlimit { rlim_cur: LIMIT_SECONDS.into(), rlim_max: LIMIT_SECONDS.into() };
    // SAFETY: the limit is a plain struct that outlives the call.
    unsafe { libc::setrlimit(libc::RLIMIT_CPU, &limit) };
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if command.status().is_ok_and(|status| status.success()) {
        // SAFETY: zeros are a valid `rusage`, which the call fills in.
        let usage = unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
            usage
        };
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        println!(
            "{} {}",
            seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss as f64 / 1024.0
        );
    }
}
