//! The commands that belong to the shell itself, and so cannot be part of a pipeline.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path};

use super::Flags;
use super::echo::{Dialect, echo};
use crate::lit::glob;
use crate::lit::shell::{Abort, Shell, Status};
use crate::lit::streams::Plumbing;
use crate::lit::syntax::{Redirect, Word};

type Outcome = Result<Status, Abort>;
type Builtin = fn(&mut Shell, &[Word], &[Redirect], &mut Plumbing) -> Outcome;

const SUCCESS: Outcome = Ok(Status::Exited(0));

pub fn of_the_shell(name: &str) -> Option<Builtin> {
    Some(match name {
        ":" => |_, _, _, _| SUCCESS,
        "cd" => |shell, words, _, _| change_folder(shell, only_argument("cd", words)?),
        "pushd" => |shell, words, _, _| {
            shell.folder_stack.push(shell.folder.clone());
            change_folder(shell, only_argument("pushd", words)?)
        },
        "popd" => |shell, words, _, _| {
            let folder = shell.folder_stack.pop().filter(|_| words.is_empty());
            shell.folder = folder
                .ok_or_else(|| Abort::fail("`popd` takes no arguments, and needs a `pushd`"))?;
            SUCCESS
        },
        "export" => |shell, words, _, _| {
            shell.environment.update([only_argument("export", words)?]);
            SUCCESS
        },
        "umask" => |shell, words, _, _| umask(shell, only_argument("umask", words)?),
        "ulimit" => |shell, words, _, _| ulimit(shell, words),
        "echo" => lone_echo,
        "mkdir" => mkdir,
        "rm" => rm,
        _ => return None,
    })
}

fn only_argument<'a>(name: &str, words: &'a [Word]) -> Result<&'a str, Abort> {
    match words {
        [word] => without_glob(name, word),
        _ => Err(Abort::fail(format!("`{name}` takes one argument"))),
    }
}

fn without_glob<'a>(name: &str, word: &'a Word) -> Result<&'a str, Abort> {
    match word.glob {
        None => Ok(&word.text),
        Some(_) => {
            Err(Abort::unresolved(format!("`{name}` does not expand `{}`; quote it", word.text)))
        }
    }
}

/// As in lit, the folder need not exist until a command runs in it.
fn change_folder(shell: &mut Shell, path: &str) -> Outcome {
    for component in Path::new(path).components() {
        match component {
            Component::ParentDir => drop(shell.folder.pop()),
            Component::CurDir => {}
            other => shell.folder.push(other),
        }
    }
    SUCCESS
}

fn umask(shell: &mut Shell, mask: &str) -> Outcome {
    let mask =
        u32::from_str_radix(mask, 8).map_err(|_| Abort::fail("`umask` takes an octal number"))?;
    shell.environment.limits.push(format!("umask {mask:o}"));
    SUCCESS
}

fn ulimit(shell: &mut Shell, words: &[Word]) -> Outcome {
    let usage =
        || Abort::fail("`ulimit` takes `-v`, `-n`, `-s` or `-f`, and a number or `unlimited`");
    let [Word { text: flag, .. }, Word { text: limit, .. }] = words else { return Err(usage()) };
    // lit counts a file's size in bytes, and `sh` in blocks.
    let unit = match flag.as_str() {
        "-v" | "-n" | "-s" => 1,
        "-f" => 512,
        _ => return Err(usage()),
    };
    let limit = match limit.as_str() {
        "unlimited" => limit.clone(),
        number => number.parse::<u64>().map_err(|_| usage())?.div_ceil(unit).to_string(),
    };
    shell.environment.limits.push(format!("ulimit -S {flag} {limit}"));
    SUCCESS
}

fn lone_echo(
    shell: &mut Shell,
    words: &[Word],
    redirects: &[Redirect],
    plumbing: &mut Plumbing,
) -> Outcome {
    for redirect in redirects {
        plumbing.redirect(redirect, &shell.folder)?;
    }
    if redirects.iter().any(|redirect| !matches!(redirect.operator.as_str(), ">" | ">>")) {
        return Err(Abort::fail("only the standard output of `echo` can be redirected"));
    }
    let words = words.iter().map(|word| without_glob("echo", word).map(str::to_owned));
    let text = echo(&words.collect::<Result<Vec<_>, _>>()?, Dialect::Lit);
    plumbing
        .stdout
        .write_all(&text)
        .map_err(|error| Abort::unresolved(format!("echo: {error}")))?;
    SUCCESS
}

fn mkdir(shell: &mut Shell, words: &[Word], _: &[Redirect], plumbing: &mut Plumbing) -> Outcome {
    let mut blocked = None;
    let status = for_each_path("mkdir", &["p"], shell, words, plumbing, |flags, path| {
        if flags.has("p") {
            return fs::create_dir_all(path).inspect_err(|error| blocked = Some(error.to_string()));
        }
        if path.is_dir() { Ok(()) } else { fs::create_dir(path) }
    });
    blocked.map_or(status, |error| Err(Abort::unresolved(format!("mkdir: {error}"))))
}

fn rm(shell: &mut Shell, words: &[Word], _: &[Redirect], plumbing: &mut Plumbing) -> Outcome {
    for_each_path("rm", &["f", "r", "R", "recursive"], shell, words, plumbing, |flags, path| {
        let recursive = flags.given.iter().any(|&(flag, _)| flag != "f");
        match path.symlink_metadata() {
            Err(_) if flags.has("f") => Ok(()),
            Ok(found) if found.is_dir() && recursive => fs::remove_dir_all(path),
            _ => fs::remove_file(path),
        }
    })
}

fn for_each_path(
    name: &str,
    known_flags: &[&str],
    shell: &Shell,
    words: &[Word],
    plumbing: &mut Plumbing,
    mut action: impl FnMut(&Flags, &Path) -> io::Result<()>,
) -> Outcome {
    let arguments: Vec<String> =
        words.iter().flat_map(|word| glob::expand(word, &shell.folder)).collect();
    let flags = Flags::parse(&arguments, known_flags)
        .map_err(|error| Abort::fail(format!("{name}: {error}")))?;
    if flags.operands.is_empty() {
        return Err(Abort::fail(format!("`{name}` needs a path")));
    }
    let mut succeeded = true;
    for path in &flags.operands {
        if let Err(error) = action(&flags, &shell.folder.join(path)) {
            let _ = writeln!(plumbing.stderr, "{name}: {path}: {error}");
            succeeded = false;
        }
    }
    Ok(Status::from_success(succeeded))
}
