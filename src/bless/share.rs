//! Decides which prefix checks each section, so that runs with the same output share their checks.

use std::cmp::Reverse;

use indexmap::IndexSet;

use super::Run;
use super::outline::Section;
use crate::diag::Diagnostic;

/// The prefixes of `runs`, in order of first use.
pub fn prefixes<'a>(runs: &[&'a Run]) -> Vec<&'a str> {
    let all = runs.iter().flat_map(|run| run.options.active_prefixes());
    all.collect::<IndexSet<_>>().into_iter().collect()
}

/// The runs that have none of the `frozen` prefixes, and share none with a run that has.
pub fn without_prefixes<'a>(runs: &[&'a Run], mut frozen: Vec<&'a str>) -> Vec<&'a Run> {
    let mut free = runs.to_vec();
    while let Some(prefix) = frozen.pop() {
        for run in free.extract_if(.., |run| run.options.active_prefixes().contains(&prefix)) {
            frozen.extend(run.options.active_prefixes());
        }
    }
    free
}

/// Each section to write and its prefix, in order. Every run sees all of its own, once.
pub fn assign<'a>(
    runs: &[&'a Run],
    outlines: &'a [Vec<Section>],
) -> Result<Vec<(&'a str, &'a Section)>, Diagnostic> {
    let users = |prefix| -> Vec<usize> {
        let has_prefix = |&index: &usize| runs[index].options.active_prefixes().contains(&prefix);
        (0..runs.len()).filter(has_prefix).collect()
    };
    let mut candidates: Vec<_> = prefixes(runs).into_iter().map(|p| (p, users(p))).collect();
    candidates.sort_by_key(|(_, users)| Reverse(users.len()));
    let labels = |run: usize| outlines[run].iter().map(|section| (section.part, section.label()));
    // Outputs with the same labels are shared section by section, and others only as a whole.
    let are_parallel = (1..runs.len()).all(|run| labels(run).eq(labels(0)));
    let mut assigned = Vec::new();
    for index in 0..if are_parallel { outlines[0].len() } else { 1 } {
        let of = |run: usize| match are_parallel {
            true => &outlines[run][index..=index],
            false => &outlines[run][..],
        };
        let mut covered = vec![false; runs.len()];
        for (prefix, users) in &candidates {
            if users.iter().all(|&run| !covered[run] && of(run) == of(users[0])) {
                users.iter().for_each(|&run| covered[run] = true);
                assigned.extend(of(users[0]).iter().map(|section| (*prefix, section)));
            }
        }
        if let Some(run) = covered.iter().position(|covered| !covered) {
            let list = runs[run].options.active_prefixes().join(",");
            let message = format!("RUN lines with different outputs share the checks of `{list}`");
            return Err(Diagnostic::error(message).help(format!(
                "give each a prefix of its own as well, as in `--check-prefixes={list},FIRST`"
            )));
        }
    }
    Ok(assigned)
}
