//! The commands that need no process of their own.

mod diff;
mod echo;
mod session;
mod split_file;

use std::fs::File;
use std::io::{self, Read};

use super::Settings;
use super::process::Environment;
use super::shell::Status;
use super::streams::Streams;
pub use session::of_the_shell;

/// A stand-in for a program. An error is printed, and gives the status 1.
pub type Utility = fn(&mut Invocation) -> io::Result<i32>;

pub fn utility(name: &str) -> Option<Utility> {
    Some(match name {
        "true" => |_| Ok(0),
        "false" => |_| Ok(1),
        "cat" => cat,
        "count" => count,
        "diff" => diff::diff,
        "echo" => echo::in_pipeline,
        "env" => env,
        "split-file" => split_file::split_file,
        _ => return None,
    })
}

pub struct Invocation<'a, 's> {
    pub name: &'a str,
    pub arguments: &'a [String],
    pub streams: Streams<'s>,
    pub environment: &'a Environment,
    pub settings: &'a Settings,
}

impl Invocation<'_, '_> {
    pub fn run(mut self, utility: Utility) -> Status {
        Status::Exited(utility(&mut self).unwrap_or_else(|error| {
            let _ = writeln!(self.streams.stderr, "{}: {error}", self.name);
            1
        }))
    }

    /// Reads a file, or standard input for `-`.
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let limit = crate::diag::MAX_SOURCE_BYTES as u64;
        let mut bytes = Vec::new();
        let size = match path {
            "-" => self.streams.stdin.take(limit).read_to_end(&mut bytes),
            _ => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
        };
        match size.map_err(|error| io::Error::other(format!("cannot read {path}: {error}")))? {
            size if size as u64 == limit => Err(io::Error::other(format!("{path} is too large"))),
            _ => Ok(bytes),
        }
    }
}

/// A command line divided as by GNU `getopt`.
#[derive(Default)]
struct Flags<'a> {
    /// Each flag without its dashes, and its value if it takes one.
    given: Vec<(&'a str, &'a str)>,
    operands: Vec<&'a str>,
}

impl<'a> Flags<'a> {
    /// `known` lists the flags; a one-letter flag with a `:` after it takes a value.
    fn parse(arguments: &'a [String], known: &[&str]) -> io::Result<Self> {
        let mut flags = Self::default();
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let unknown = || io::Error::other(format!("the option `{argument}` is not supported"));
            if argument == "--" {
                flags.operands.extend(&mut arguments);
            } else if let Some(long) = argument.strip_prefix("--") {
                flags.given.push((
                    Some(long).filter(|long| known.contains(long)).ok_or_else(unknown)?,
                    "",
                ));
            } else if let Some(mut letters) =
                argument.strip_prefix('-').filter(|rest| !rest.is_empty())
            {
                while !letters.is_empty() {
                    let (letter, rest) = letters.split_at(letters.ceil_char_boundary(1));
                    letters = rest;
                    let value = if known.contains(&letter) {
                        ""
                    } else if known.contains(&format!("{letter}:").as_str()) {
                        let attached =
                            Some(std::mem::take(&mut letters)).filter(|value| !value.is_empty());
                        attached.or_else(|| arguments.next()).ok_or_else(unknown)?
                    } else {
                        return Err(unknown());
                    };
                    flags.given.push((letter, value));
                }
            } else {
                flags.operands.push(argument);
            }
        }
        Ok(flags)
    }

    fn value(&self, name: &str) -> Option<&'a str> {
        self.given.iter().rfind(|(given, _)| *given == name).map(|&(_, value)| value)
    }

    fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }
}

fn cat(invocation: &mut Invocation) -> io::Result<i32> {
    let mut flags = Flags::parse(invocation.arguments, &["v", "show-nonprinting"])?;
    if flags.operands.is_empty() {
        flags.operands.push("-");
    }
    for path in flags.operands {
        let mut bytes = invocation.read(path)?;
        if !flags.given.is_empty() {
            bytes = bytes.into_iter().flat_map(caret_notation).collect();
        }
        invocation.streams.stdout.write_all(&bytes)?;
    }
    Ok(0)
}

/// `^M` for a carriage return, and `M-` in front for the high bit.
fn caret_notation(byte: u8) -> impl Iterator<Item = u8> {
    let low = byte & 0x7f;
    let is_control = low.is_ascii_control() && !matches!(byte, b'\t' | b'\n');
    let meta = b"M-".iter().copied().filter(move |_| !byte.is_ascii());
    meta.chain(is_control.then_some(b'^')).chain([if is_control { low ^ 0x40 } else { low }])
}

fn count(invocation: &mut Invocation) -> io::Result<i32> {
    let expected = match invocation.arguments {
        [number] => number.parse::<usize>().ok(),
        _ => None,
    };
    let Some(expected) = expected else {
        writeln!(invocation.streams.stderr, "usage: count LINES")?;
        return Ok(2);
    };
    let found = memchr::memchr_iter(b'\n', &invocation.read("-")?).count();
    if found != expected {
        writeln!(invocation.streams.stderr, "Expected {expected} lines, got {found}.")?;
    }
    Ok(i32::from(found != expected))
}

fn env(invocation: &mut Invocation) -> io::Result<i32> {
    for (name, value) in invocation.environment.variables(invocation.settings) {
        writeln!(invocation.streams.stdout, "{}={}", name.display(), value.display())?;
    }
    Ok(0)
}
