//! `split-file FILE FOLDER`: writes the text after each `//--- NAME` or `#--- NAME` to a file.

use std::fs;
use std::io;
use std::path::{Component, Path};

use indexmap::IndexMap;

use super::Invocation;

pub fn split_file(invocation: &mut Invocation) -> io::Result<i32> {
    let mut keeps_line_numbers = false;
    let mut operands = Vec::new();
    for argument in invocation.arguments {
        match argument.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) {
            Some("leading-lines") => keeps_line_numbers = true,
            Some("no-leading-lines") => {}
            Some("") | None => operands.push(argument.as_str()),
            Some(_) => return Err(io::Error::other(format!("unknown option `{argument}`"))),
        }
    }
    let [file, folder] = operands[..] else {
        return Err(io::Error::other("expected a file and a folder"));
    };
    let text = invocation.read(file)?;
    let parts = parts(&text, keeps_line_numbers)
        .map_err(|error| io::Error::other(format!("{file}:{error}")))?;
    if Path::new(folder).is_file() {
        fs::remove_file(folder)?;
    }
    for (name, contents) in parts {
        let path = Path::new(folder).join(name.trim_start_matches('/'));
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, contents)?;
    }
    Ok(0)
}

fn parts(text: &[u8], keeps_line_numbers: bool) -> Result<IndexMap<String, Vec<u8>>, String> {
    let mut parts = IndexMap::<String, Vec<u8>>::new();
    for (line, number) in text.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        let after_marker = line.strip_prefix(b"//").or(line.get(1..));
        let Some(name) = after_marker.and_then(|rest| rest.strip_prefix(b"--- ")) else {
            if let Some((_, contents)) = parts.last_mut() {
                contents.extend_from_slice(line);
            }
            continue;
        };
        let name = String::from_utf8_lossy(name);
        let name = name.lines().next().unwrap_or_default();
        let problem = if name.is_empty() || name.trim() != name {
            "is empty, or has space around it"
        } else if Path::new(name).components().any(|component| component == Component::ParentDir) {
            "leads out of the folder"
        } else if parts.contains_key(name) {
            "is used twice"
        } else {
            parts.insert(name.to_owned(), vec![b'\n'; if keeps_line_numbers { number } else { 0 }]);
            continue;
        };
        return Err(format!("{number}: the part name `{name}` {problem}"));
    }
    if parts.is_empty() { Err(" no `//--- NAME` line starts a part".to_owned()) } else { Ok(parts) }
}
