//! Expands `*`, `?` and `[...]` in a word.

use std::path::{Path, PathBuf};

use super::syntax::{Word, reveal};

/// The sorted paths that `word` matches from `folder`, or the word itself if there are none.
pub fn expand(word: &Word, folder: &Path) -> Vec<String> {
    let mut found =
        word.glob.as_ref().map(|pattern| matching_paths(pattern, folder)).unwrap_or_default();
    if found.is_empty() {
        found.push(word.text.clone());
    }
    found.sort();
    found
}

fn matching_paths(pattern: &str, folder: &Path) -> Vec<String> {
    let mut paths =
        vec![if pattern.starts_with('/') { PathBuf::from("/") } else { folder.to_owned() }];
    for component in pattern.split('/') {
        if component.contains(['*', '?', '[']) {
            let component: Vec<char> = component.chars().collect();
            paths = paths.iter().flat_map(|path| matching_entries(path, &component)).collect();
        } else {
            let name: String = component.chars().map(reveal).collect();
            paths.iter_mut().for_each(|path| path.push(&name));
        }
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

fn matching_entries(folder: &Path, pattern: &[char]) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| {
            let name: Vec<char> = entry.file_name().to_string_lossy().chars().collect();
            (name[0] != '.' || pattern[0] == '.') && matches(pattern, &name)
        })
        .map(|entry| entry.path())
}

fn matches(mut pattern: &[char], mut name: &[char]) -> bool {
    // After a mismatch, the last `*` takes one more character.
    let mut retry = None;
    while let [next, rest @ ..] = name {
        if let ['*', after @ ..] = pattern {
            pattern = after;
            retry = Some((after, rest));
        } else if let Some(after) = match_one(pattern, *next) {
            (pattern, name) = (after, rest);
        } else if let Some((after, later)) = retry {
            (pattern, name) = (after, later);
            retry = later.get(1..).map(|later| (after, later));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&c| c == '*')
}

/// The rest of `pattern`, if its first element matches `character`.
fn match_one(pattern: &[char], character: char) -> Option<&[char]> {
    let (&first, rest) = pattern.split_first()?;
    let negated = rest.first() == Some(&'!');
    let inside = &rest[usize::from(negated)..];
    let length = (first == '[').then(|| inside.iter().skip(1).position(|&c| c == ']')).flatten();
    let Some(length) = length else {
        return (first == '?' || reveal(first) == character).then_some(rest);
    };
    let mut members = &inside[..=length];
    let mut found = false;
    loop {
        let (range, others) = match members {
            [low, '-', high, others @ ..] => (*low..=*high, others),
            [only, others @ ..] => (*only..=*only, others),
            [] => return (found != negated).then_some(&inside[length + 2..]),
        };
        found |= range.contains(&character);
        members = others;
    }
}
