//! Respells a command line written for an LLVM tool, so that clap can read it.
//!
//! LLVM takes one dash or two, `--flag=false`, values that start with a dash, and `@FILE` for the
//! words in a file. `-D` takes its value only in the same word.

use std::ffi::OsString;

use clap::error::ErrorKind;

/// Flags that every LLVM tool has and that mean nothing here.
const IGNORED: [&str; 8] = [
    "stats",
    "stats-json",
    "disable-symbolication",
    "sort-timers",
    "track-memory",
    "print-options",
    "crash-diagnostics-dir",
    "rng-seed",
];

pub fn respell(
    command: &clap::Command,
    words: Vec<OsString>,
) -> Result<Vec<OsString>, clap::Error> {
    let mut words = words.into_iter().flat_map(expand_response_file);
    let mut respelt: Vec<OsString> = Vec::new();
    while let Some(word) = words.next() {
        let flag =
            word.to_str().and_then(|word| word.strip_prefix('-')).filter(|flag| !flag.is_empty());
        let Some(flag) = flag.filter(|&flag| flag != "-") else {
            let ends_flags = word == "--";
            respelt.push(word);
            if ends_flags {
                respelt.extend(&mut words);
            }
            continue;
        };
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let (name, value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let known = command.get_arguments().find(|argument| argument.get_long() == Some(name));
        if known.is_some_and(|argument| argument.get_action().takes_values()) {
            let mut joined = OsString::from(format!("--{name}="));
            joined.push(
                value
                    .map(OsString::from)
                    .or_else(|| words.next())
                    .ok_or_else(|| needs_value(name))?,
            );
            respelt.push(joined);
        } else if known.is_some() || (!name.is_empty() && name.bytes().all(|letter| letter == b'v'))
        {
            let switch =
                OsString::from(format!("{}{name}", if known.is_some() { "--" } else { "-" }));
            respelt.retain(|earlier| *earlier != switch);
            respelt.extend(is_true(name, value)?.then_some(switch));
        } else if let Some(definition) = flag.strip_prefix('D') {
            let definition =
                Some(definition).filter(|text| !text.is_empty()).ok_or_else(|| needs_value("D"))?;
            respelt.push(format!("-D={definition}").into());
        } else if name.starts_with("help") || name == "h" {
            respelt.push("--help".into());
        } else if !IGNORED.contains(&name) {
            respelt.push(format!("--{flag}").into());
        }
    }
    Ok(respelt)
}

fn expand_response_file(word: OsString) -> Vec<OsString> {
    let text = word.to_str().and_then(|word| std::fs::read_to_string(word.strip_prefix('@')?).ok());
    match text.and_then(|text| shlex::split(&text)) {
        Some(words) => words.into_iter().map(OsString::from).collect(),
        None => vec![word],
    }
}

fn needs_value(name: &str) -> clap::Error {
    let hint = if name == "D" { " in the same word, as in `-DNAME=text`" } else { "" };
    clap::Error::raw(ErrorKind::InvalidValue, format!("`-{name}` needs a value{hint}\n"))
}

fn is_true(name: &str, value: Option<&str>) -> Result<bool, clap::Error> {
    match value {
        None | Some("" | "1" | "true" | "True" | "TRUE") => Ok(true),
        Some("0" | "false" | "False" | "FALSE") => Ok(false),
        Some(other) => Err(clap::Error::raw(
            ErrorKind::InvalidValue,
            format!("`--{name}` is true or false, not `{other}`\n"),
        )),
    }
}
