//! Printed NIR as one would write it by hand: without what the reader can derive.

use rustc_hash::FxHashSet;

const PLAIN_MAINS: [&str; 3] = [
    "decl_function main () (entrypoint)",
    "decl_function main ()",
    "decl_function main (0 params)",
];
const DERIVED: [&str; 6] = ["// preds:", "// succs:", "/* preds:", "/* succs:", "// &", "/* &"];

fn label_of(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace().skip_while(|word| matches!(*word, "div" | "con"));
    words.next().filter(|&word| word == "block")?;
    words.next()?.split(':').next()
}

/// Drops blank lines, derived comments, empty else arms, labels that no phi names, and the
/// declaration of a lone `main`.
pub fn shorten(text: &str) -> String {
    let has_one_function = text.matches("\ndecl_function ").count() == 1;
    let mut lines: Vec<&str> = Vec::new();
    for function in text.split_inclusive("\n}\n") {
        let phis = function.lines().filter_map(|line| Some(line.split_once(" = phi ")?.1));
        let named: FxHashSet<&str> = phis
            .flat_map(str::split_whitespace)
            .filter_map(|word| word.strip_suffix(':'))
            .collect();
        for line in function.lines() {
            let is_derived =
                |&at: &usize| DERIVED.iter().any(|start| line[at..].starts_with(start));
            let end = memchr::memchr_iter(b'/', line.as_bytes()).find(is_derived);
            let line = line[..end.unwrap_or(line.len())].trim_end();
            let is_needless = line.is_empty()
                || label_of(line).is_some_and(|label| !named.contains(label))
                || has_one_function && PLAIN_MAINS.contains(&line);
            if line.trim() == "}" && lines.last().is_some_and(|last| last.trim() == "} else {") {
                lines.pop();
            }
            if !is_needless {
                lines.push(line);
            }
        }
    }
    lines.join("\n") + "\n"
}
