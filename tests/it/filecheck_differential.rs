//! Gives seeded random cases to `nirt check --lenient` and to LLVM's FileCheck.
//!
//! `NIRT_SEEDS=FIRST..END` tries other seeds.

use fastrand::Rng;

use crate::filecheck::check;
use crate::llvm;
use crate::support::run;

const WORDS: [&str; 16] = [
    "a", "b", "ab", "abb", "A", "add", "%1", "%12", "7", "8", "-3", "0x1f", "1F", "007", "=", "[x]",
];
const SUFFIXES: [&str; 14] = [
    "",
    "",
    "",
    "-NEXT",
    "-NEXT",
    "-SAME",
    "-NOT",
    "-NOT",
    "-DAG",
    "-DAG",
    "-DAG",
    "-LABEL",
    "-COUNT-2",
    "{LITERAL}",
];
const FLAGS: [&str; 12] = [
    "--match-full-lines",
    "--strict-whitespace",
    "--ignore-case",
    "--enable-var-scope",
    "--allow-deprecated-dag-overlap",
    "--allow-empty",
    "--implicit-check-not=abb",
    "--implicit-check-not={{%[0-9][0-9]}}",
    "--check-prefixes=CHECK,ALSO",
    "--allow-unused-prefixes",
    "-DY=ab",
    "-D#%x,M=30+1",
];

#[derive(Debug)]
struct Case {
    checks: String,
    input: String,
    flags: Vec<&'static str>,
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

fn repeat(rng: &mut Rng, most: usize, mut one: impl FnMut(&mut Rng) -> String) -> Vec<String> {
    (0..rng.usize(1..=most)).map(|_| one(rng)).collect()
}

fn regex(rng: &mut Rng, depth: usize) -> String {
    let branches = repeat(rng, 2, |rng| {
        let atoms = repeat(rng, 3, |rng| {
            let atom = match rng.u8(..12) {
                0 | 1 if depth > 0 => format!("({})", regex(rng, depth - 1)),
                // LLVM misses a word boundary that touches another assertion.
                2 => return pick(rng, &["^", "$", " [[:<:]]a", "b[[:>:]] ", " "]).to_owned(),
                3 => pick(rng, &["[[:space:]]", "[[:alnum:]]", "[]a]", "\\[", "\\d"]).to_owned(),
                _ => pick(rng, &["a", "a", "b", "b", ".", "[ab]", "[^a ]", "[0-9]"]).to_owned(),
            };
            atom + pick(rng, &["", "", "", "*", "+", "?", "{1,2}a?"])
        });
        atoms.concat()
    });
    branches.join("|")
}

fn number(rng: &mut Rng) -> String {
    let format = pick(rng, &["", "", "", "%d,", "%u,", "%x,", "%X,", "%#x,", "%.3u,"]);
    let definition = pick(rng, &["", "N:", "N:", "M:", "$G:"]);
    let expressions = [
        "",
        "",
        "",
        "N",
        "N+1",
        "M-10",
        "@LINE",
        "max(N,8)",
        "div(16,N-5)",
        "(3+4)",
        "==010",
        "$G",
    ];
    format!("[[#{format}{definition}{}]]", pick(rng, &expressions))
}

/// A pattern that often matches `word`.
fn pattern_for(rng: &mut Rng, word: &str) -> String {
    match rng.u8(..24) {
        0 => format!("{{{{{}}}}}", regex(rng, 1)),
        1 | 2 => format!("[[{}:[^ ]+]]", pick(rng, &["X", "Y", "$Z"])),
        3 => format!("[[{}]]", pick(rng, &["X", "Y", "$Z", "@LINE+1"])),
        4 => "{{.*}}".to_owned(),
        5..15 if word.ends_with(|c: char| c.is_ascii_digit()) => number(rng),
        _ => word.to_owned(),
    }
}

/// Directives of every kind, made from the lines of the input so that many get far.
fn directives(rng: &mut Rng) -> Case {
    let line = |rng: &mut Rng| match rng.u8(..8) {
        0 => String::new(),
        _ => repeat(rng, 3, |rng| pick(rng, &WORDS).to_owned()).join(pick(rng, &[" ", " ", " \t"])),
    };
    let lines = repeat(rng, 8, line);
    let mut checks = String::new();
    for line in &lines {
        if rng.u8(..3) == 0 {
            continue;
        }
        let prefix = pick(rng, &["CHECK", "// CHECK", "; CHECK", "CHECK", "ALSO", "COM: CHECK"]);
        let suffix = if line.is_empty() { "-EMPTY" } else { pick(rng, &SUFFIXES) };
        let line = if rng.u8(..5) == 0 { &lines[rng.usize(..lines.len())] } else { line };
        let words: Vec<_> = line.split(' ').map(|word| pattern_for(rng, word)).collect();
        checks += &format!("{prefix}{suffix}: {}\n", words.join(" "));
    }
    let mut flags: Vec<_> = FLAGS.into_iter().filter(|_| rng.u8(..9) == 0).collect();
    flags.extend(["-DX=a", "-D#N=7"].into_iter().filter(|_| rng.bool()));
    let ending = pick(rng, &["\n", "\n", "\r\n"]);
    let checks = format!("CHECK: {{{{^}}}}\n{checks}");
    Case { checks, input: lines.join(ending) + pick(rng, &["", ending]), flags }
}

/// Two regexes side by side. The next line repeats a guess at what the first one captures.
fn captures(rng: &mut Rng) -> Case {
    let text = repeat(rng, 7, |rng| pick(rng, &["a", "a", "b", "b", "1", " "]).to_owned()).concat();
    let start = if rng.bool() { 0 } else { rng.usize(..text.len()) };
    let guess = &text[start..rng.usize(start..=text.len())];
    let (first, second, again) = (regex(rng, 1), regex(rng, 1), pick(rng, &["", "", "[[X]]"]));
    // LLVM wants the `^` of a group to hold again at a back-reference to it.
    let again = if first.replace("[^", "").contains('^') { "" } else { again };
    let checks = format!("CHECK: [[X:{first}]]{{{{{second}}}}}{again}\nCHECK: <[[X]]>\n");
    Case { checks, input: format!("{text}\n<{guess}>\n"), flags: Vec::new() }
}

/// A case with one character of its checks replaced, which mostly makes them malformed.
fn damaged(rng: &mut Rng) -> Case {
    let mut case = directives(rng);
    let at = rng.usize(..case.checks.len());
    let characters = ["", "", "[", "]", "{", "}", "(", ":", "#", "-", "_", "\\", "*", "\r", ","];
    case.checks.replace_range(at..=at, pick(rng, &characters));
    case
}

fn compare(make: fn(&mut Rng) -> Case) {
    if llvm::tool("FileCheck").is_none() {
        return;
    }
    let seeds = std::env::var("NIRT_SEEDS").unwrap_or_else(|_| "0..150".to_owned());
    let (first, end) = seeds.split_once("..").expect("NIRT_SEEDS is a range");
    let file = tempfile::NamedTempFile::new().unwrap();
    let (mut statuses, mut differences) = ([0; 3], String::new());
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let case = make(&mut Rng::with_seed(seed));
        std::fs::write(&file, &case.checks).unwrap();
        let mut command = llvm::tool("FileCheck").unwrap();
        let theirs = run(command.arg(file.path()).args(&case.flags), &case.input).code;
        let ours = check(&case.checks, &case.input, &[&["--lenient"], &case.flags[..]].concat());
        // LLVM's regex library can crash.
        let Ok(status) = usize::try_from(theirs) else { continue };
        statuses[status] += 1;
        if ours.code != theirs {
            differences += &format!("seed {seed}: {}, LLVM {theirs}: {case:?}\n", ours.code);
        }
    }
    assert!(differences.is_empty(), "{differences}");
    assert!(statuses[0] > 0 && statuses[1] > 0, "the verdicts are one-sided: {statuses:?}");
    println!("cases for each exit status: {statuses:?}");
}

#[test]
fn directives_get_llvms_verdict() {
    compare(directives);
}

#[test]
fn regexes_capture_what_llvms_do() {
    compare(captures);
}

#[test]
fn malformed_checks_get_llvms_verdict() {
    compare(damaged);
}
