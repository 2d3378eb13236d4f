//! Expands `%s`, `%t`, `%if` and the substitutions that a test defines.

use std::path::Path;

use super::Job;
use super::condition::evaluate;
use super::script::{Entry, Keyword, Script};
use super::syntax::{List, parse, shield};
use crate::diag::Diagnostic;

const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 200;
/// Stands for `%%` until every substitution is made.
const PERCENT: &str = "\u{f8fe}";

/// A RUN line, ready to run.
pub struct RunLine {
    pub number: usize,
    pub text: String,
    pub list: List,
}

pub fn expand(script: &Script, job: &Job, features: &[&str]) -> Result<Vec<RunLine>, Diagnostic> {
    let wants_real_paths = script.steps.iter().any(|step| step.text.contains(":real}"));
    let mut table = Table::new(job, wants_real_paths);
    let mut lines = Vec::new();
    for step in &script.steps {
        if step.keyword == Keyword::Run {
            let text = table.apply(&step.text, features).map_err(|message| step.error(message))?;
            let list = parse(&text).map_err(|message| step.error(message))?;
            lines.push(RunLine { number: step.line, text, list });
        } else {
            table.define(step)?;
        }
    }
    Ok(lines)
}

/// Names and values. The last is substituted first, so that it can use the earlier ones.
struct Table(Vec<(String, String)>);

impl Table {
    fn new(job: &Job, wants_real_paths: bool) -> Self {
        let text = |path: &Path| shield(&path.to_string_lossy());
        let name = job.path.file_name().unwrap_or_default();
        let folder = job.path.parent().unwrap_or(&job.path);
        let temporary = job.scratch.join(name).with_added_extension("tmp");
        let mut table = Vec::new();
        let mut add = |name: &str, value: &str| table.push((name.to_owned(), value.to_owned()));
        for (letter, path) in [('t', &*temporary), ('p', folder), ('S', folder), ('s', &job.path)] {
            let value = text(path);
            add(&format!("%{letter}"), &value);
            add(&format!("%/{letter}"), &value);
            add(&format!("%:{letter}"), value.trim_start_matches('/'));
            let escaped = path.to_string_lossy().replace('@', "\\@").replace('&', "\\&");
            add(&format!("%{{/{letter}:regex_replacement}}"), &shield(&escaped));
            if wants_real_paths {
                let real = path.canonicalize().map_or(value, |real| text(&real));
                add(&format!("%{{{letter}:real}}"), &real);
                add(&format!("%{{/{letter}:real}}"), &real);
            }
        }
        add("%/et", &text(&temporary));
        for key in ["%basename_t", "%{s:basename}", "%{t:stem}"] {
            add(key, &text(Path::new(name)));
        }
        for key in ["%{fs-src-root}", "%{fs-tmp-root}", "%{fs-sep}"] {
            add(key, std::path::MAIN_SEPARATOR_STR);
        }
        add("%{pathsep}", ":");
        for (name, value) in &job.settings.parameters {
            add(&format!("%{{{name}}}"), value);
        }
        Self(table)
    }

    fn define(&mut self, step: &Entry) -> Result<(), Diagnostic> {
        let (name, value) = step.definition()?;
        match (self.0.iter_mut().rfind(|(known, _)| known == name), step.keyword) {
            (None, Keyword::Define) => self.0.push((name.to_owned(), value.to_owned())),
            (Some((_, old)), Keyword::Redefine) => value.clone_into(old),
            (Some(_), _) => {
                return Err(step
                    .error(format!("`{name}` is already defined"))
                    .help("use `REDEFINE:`"));
            }
            (None, _) => {
                return Err(step
                    .error(format!("`{name}` is not defined yet"))
                    .help("use `DEFINE:`"));
            }
        }
        Ok(())
    }

    fn apply(&self, line: &str, features: &[&str]) -> Result<String, String> {
        let mut line = choose_branches(&mut line.replace("%%", PERCENT).as_str(), features, 0)?;
        for (name, value) in self.0.iter().rev() {
            if !line.contains(name.as_str()) {
                continue;
            }
            if line.len() + line.matches(name.as_str()).count() * value.len() > MAX_LINE_BYTES {
                return Err(format!("the line expands to more than {} MiB", MAX_LINE_BYTES >> 20));
            }
            line = line.replace(name.as_str(), value).replace("%%", PERCENT);
        }
        if line.contains("%T") {
            return Err("there is no `%T`; make a folder with `mkdir %t` instead".to_owned());
        }
        Ok(line.trim().replace(PERCENT, "%"))
    }
}

/// Resolves `%if CONDITION %{ ... %} %else %{ ... %}` up to the end of the enclosing branch.
fn choose_branches(rest: &mut &str, features: &[&str], depth: usize) -> Result<String, String> {
    if depth > MAX_NESTING {
        return Err(format!("`%if` is nested more than {MAX_NESTING} deep"));
    }
    let mut chosen = String::new();
    while let Some((text, after)) = rest.split_once('%') {
        chosen += text;
        *rest = after;
        if depth > 0 && after.starts_with('}') {
            *rest = &after[1..];
            return Ok(chosen);
        }
        let Some(conditional) = after.strip_prefix("if ") else {
            chosen.push('%');
            continue;
        };
        let (condition, branch) = conditional.split_once("%{").ok_or("`%if` needs a `%{`")?;
        *rest = branch;
        let then = choose_branches(rest, features, depth + 1)?;
        let mut otherwise = String::new();
        if let Some(after) = rest.trim_start().strip_prefix("%else") {
            *rest = after.trim_start().strip_prefix("%{").ok_or("`%else` needs a `%{`")?;
            otherwise = choose_branches(rest, features, depth + 1)?;
        }
        chosen += &if evaluate(condition, features)? { then } else { otherwise };
    }
    if depth > 0 { Err("a `%{` has no `%}`".to_owned()) } else { Ok(chosen + *rest) }
}
