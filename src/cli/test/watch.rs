//! `--watch`: runs a test again when it changes, and all tests when anything else does.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::Arguments;
use crate::cli::{Io, Outcome};
use crate::diag::Source;
use crate::lit::Settings;

const INTERVAL: Duration = Duration::from_millis(200);

/// When each file was changed, and its size.
type Snapshot = BTreeMap<PathBuf, (SystemTime, u64)>;

pub fn watch(arguments: &Arguments, settings: &Settings, io: &mut Io) -> Outcome {
    let mut tests = arguments.tests()?;
    let mut seen = snapshot(arguments, settings);
    loop {
        if !tests.is_empty() {
            arguments.run_tests(&tests, settings, io)?;
        }
        writeln!(io.stdout, "watching for changes; press Ctrl-C to stop")?;
        io.stdout.flush()?;
        let now = next_change(arguments, settings, &seen);
        let changed = |path: &PathBuf| now.get(path) != seen.get(path);
        tests = arguments.tests().unwrap_or_else(|failure| {
            io.report_all(&Source::default(), failure.diagnostic.as_slice());
            Vec::new()
        });
        let changed_tests: Vec<PathBuf> =
            tests.iter().filter(|test| changed(test)).cloned().collect();
        if !changed_tests.is_empty()
            && changed_tests.len() == now.keys().filter(|path| changed(path)).count()
        {
            tests = changed_tests;
        }
        seen = now;
    }
}

/// Waits until the files differ from `seen` and have stopped changing.
fn next_change(arguments: &Arguments, settings: &Settings, seen: &Snapshot) -> Snapshot {
    let mut previous = seen.clone();
    loop {
        std::thread::sleep(INTERVAL);
        let now = snapshot(arguments, settings);
        if now != *seen && now == previous && settings.program.exists() {
            return now;
        }
        previous = now;
    }
}

fn snapshot(arguments: &Arguments, settings: &Settings) -> Snapshot {
    let own_files = [&arguments.output, &arguments.junit, &arguments.scratch];
    let own_names: Vec<_> =
        own_files.iter().filter_map(|path| path.as_ref()?.file_name()).collect();
    let entries = arguments.paths.iter().chain([&settings.program]).flat_map(|root| {
        WalkDir::new(root).into_iter().filter_entry(|entry| {
            let name = entry.file_name();
            entry.depth() == 0
                || !(name.as_encoded_bytes().starts_with(b".") || own_names.contains(&name))
        })
    });
    let stamps = entries.flatten().filter_map(|entry| {
        let metadata = entry.path().metadata().ok().filter(|metadata| metadata.is_file())?;
        let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
        Some((path.to_owned(), (metadata.modified().ok()?, metadata.len())))
    });
    stamps.collect()
}
