//! `diff`, with the options that lit's has. Differences are always shown in the unified format.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::time::Duration;

use regex_automata::meta::Regex;
use similar::TextDiff;

use super::{Flags, Invocation};

pub fn diff(invocation: &mut Invocation) -> io::Result<i32> {
    let flags =
        Flags::parse(invocation.arguments, &["b", "w", "u", "r", "U:", "I:", "strip-trailing-cr"])?;
    let [old, new] = flags.operands[..] else { return Err(io::Error::other("expected two files")) };
    let context =
        flags.value("U").map_or(Ok(3), str::parse::<u32>).map_err(io::Error::other)? as usize;
    let ignored = flags
        .value("I")
        .map(|regex| Regex::new(&format!("^(?:{regex})")).map_err(io::Error::other));
    let comparison = Comparison { context, ignored: ignored.transpose()?, flags };
    Ok(i32::from(comparison.paths_differ(invocation, Path::new(old), Path::new(new))?))
}

struct Comparison<'a> {
    flags: Flags<'a>,
    context: usize,
    ignored: Option<Regex>,
}

impl Comparison<'_> {
    fn paths_differ(
        &self,
        invocation: &mut Invocation,
        old: &Path,
        new: &Path,
    ) -> io::Result<bool> {
        if !(self.flags.has("r") && old.is_dir() && new.is_dir()) {
            return self.files_differ(invocation, &old.to_string_lossy(), &new.to_string_lossy());
        }
        let entries = old.read_dir()?.chain(new.read_dir()?);
        let names: io::Result<BTreeSet<_>> = entries.map(|entry| Ok(entry?.file_name())).collect();
        let mut differ = false;
        for name in names? {
            match [old, new].map(|folder| folder.join(&name).exists()) {
                [true, true] => {
                    differ |= self.paths_differ(invocation, &old.join(&name), &new.join(&name))?
                }
                [in_old, _] => {
                    let folder = if in_old { old } else { new };
                    writeln!(
                        invocation.streams.stdout,
                        "Only in {}: {}",
                        folder.display(),
                        name.display()
                    )?;
                    differ = true;
                }
            }
        }
        Ok(differ)
    }

    fn files_differ(&self, invocation: &mut Invocation, old: &str, new: &str) -> io::Result<bool> {
        let contents = [invocation.read(old)?, invocation.read(new)?];
        if contents[0] == contents[1] {
            return Ok(false);
        }
        let [Ok(before), Ok(after)] = contents.each_ref().map(|bytes| str::from_utf8(bytes)) else {
            writeln!(invocation.streams.stdout, "Binary files {old} and {new} differ")?;
            return Ok(true);
        };
        let [before, after] = [before, after].map(|text| self.normalize(text));
        let changes =
            TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&before, &after);
        let mut unified = changes.unified_diff();
        write!(
            invocation.streams.stdout,
            "{}",
            unified.context_radius(self.context).header(old, new)
        )?;
        Ok(before != after)
    }

    fn normalize(&self, text: &str) -> String {
        let is_kept =
            |line: &&str| !self.ignored.as_ref().is_some_and(|regex| regex.is_match(*line));
        text.split_inclusive('\n').filter(is_kept).map(|line| self.normalize_line(line)).collect()
    }

    fn normalize_line<'a>(&self, line: &'a str) -> Cow<'a, str> {
        if self.flags.has("w") || self.flags.has("b") {
            let separator = if self.flags.has("w") { "" } else { " " };
            (line.split_whitespace().collect::<Vec<_>>().join(separator) + "\n").into()
        } else if self.flags.has("strip-trailing-cr") {
            line.replace("\r\n", "\n").into()
        } else {
            line.into()
        }
    }
}
