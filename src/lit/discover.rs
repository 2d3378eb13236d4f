//! Finds the tests under some paths.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use walkdir::{DirEntry, WalkDir};

/// Each file of `paths`, and the `*.nir` and `*.test` files in each folder, in order of name.
/// Hidden entries and folders named `Inputs` or `Output` are passed over.
pub fn discover(paths: &[impl AsRef<Path>]) -> io::Result<Vec<PathBuf>> {
    let mut tests = IndexSet::new();
    for path in paths {
        let walk = WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry)) {
            let entry = entry.map_err(io::Error::other)?;
            let has_suffix =
                entry.path().extension().is_some_and(|suffix| suffix == "nir" || suffix == "test");
            if (has_suffix || entry.depth() == 0)
                && (entry.file_type().is_file() || entry.path().is_file())
            {
                tests.insert(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned());
            }
        }
    }
    Ok(tests.into_iter().collect())
}

fn is_passed_over(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name.as_encoded_bytes().starts_with(b".") || name == "Inputs" || name == "Output"
}
