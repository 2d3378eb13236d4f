//! The `key=value` options of a pass, checked before anything runs.

use std::any::Any;
use std::sync::Arc;

use super::{Pass, PipelineError};
use crate::diag::{Diagnostic, Source, one_of};
use crate::ops::{Modes, Scope};

/// What a pass made of a file that an option named.
pub type Loaded = Arc<dyn Any + Send + Sync>;
/// Reads a file, or says why it cannot.
pub type ReadFile<'a> = dyn FnMut(&str) -> Result<Source, Diagnostic> + 'a;

/// The values that an option takes.
#[derive(Clone, Copy)]
pub enum OptionKind {
    Number,
    /// `true` or `false`. The key alone means `true`.
    Flag,
    Choice(&'static [&'static str]),
    /// Some of these modes, joined by `+`.
    Modes(Modes),
    Scope,
    /// A path, and what reads the file's text.
    File(fn(&Source) -> Result<Loaded, Vec<Diagnostic>>),
}

/// An option that a pass takes.
#[derive(Clone, Copy)]
pub struct PassOption {
    pub name: &'static str,
    pub kind: OptionKind,
    /// As it would be written, or empty if the option may be absent.
    pub default: &'static str,
    pub help: &'static str,
}

#[derive(Clone)]
enum Value {
    Number(u32),
    Flag(bool),
    Choice(&'static str),
    Modes(Modes),
    Scope(Scope),
    File(Loaded),
}

impl PassOption {
    /// The form of its value, for help.
    pub fn syntax(&self) -> String {
        match self.kind {
            OptionKind::Number => "N".to_owned(),
            OptionKind::Flag => "true|false".to_owned(),
            OptionKind::Choice(choices) => choices.join("|"),
            OptionKind::Modes(_) => "MODE+MODE".to_owned(),
            OptionKind::Scope => "SCOPE".to_owned(),
            OptionKind::File(_) => "FILE".to_owned(),
        }
    }

    fn parse(&self, text: &str, read_file: &mut ReadFile) -> Result<Value, PipelineError> {
        let bad = |word: &str, choices: Vec<&str>| {
            let expected =
                if choices.is_empty() { "a number".to_owned() } else { one_of(&choices) };
            let message = format!("`{}` takes {expected}, not `{word}`", self.name);
            Diagnostic::error(message).suggest(word, choices)
        };
        Ok(match self.kind {
            OptionKind::Number => Value::Number(text.parse().map_err(|_| bad(text, vec![]))?),
            OptionKind::Flag if text.is_empty() => Value::Flag(true),
            OptionKind::Flag => {
                Value::Flag(text.parse().map_err(|_| bad(text, vec!["true", "false"]))?)
            }
            OptionKind::Choice(choices) => {
                let choice = choices.iter().find(|&&choice| choice == text);
                Value::Choice(choice.ok_or_else(|| bad(text, choices.to_vec()))?)
            }
            OptionKind::Modes(allowed) => {
                let mode = |word: &str| match Modes::from_word_or_group(word) {
                    Some(modes) if modes.intersects(allowed) => Ok(modes & allowed),
                    _ => Err(bad(word, allowed.words().collect())),
                };
                Value::Modes(text.split('+').map(mode).collect::<Result<_, _>>()?)
            }
            OptionKind::Scope => {
                let scope = Scope::from_name(&text.to_ascii_uppercase().replace('-', "_"));
                Value::Scope(scope.ok_or_else(|| bad(text, Scope::names().collect()))?)
            }
            OptionKind::File(load) => {
                let source = read_file(text)?;
                Value::File(load(&source).map_err(|errors| PipelineError::InFile(source, errors))?)
            }
        })
    }
}

/// The value of each option of one step. Asking for one that the pass does not declare, or
/// that has no default and is absent, gives `None`, `false` or nothing.
#[derive(Clone, Default)]
pub struct Options(Vec<(&'static str, Value)>);

impl Options {
    /// Reads `key=value` words, of which later ones win.
    pub(super) fn parse<'a>(
        pass: &Pass,
        words: impl Iterator<Item = &'a str>,
        read_file: &mut ReadFile,
    ) -> Result<Self, PipelineError> {
        let mut values = Vec::new();
        for option in pass.options.iter().filter(|option| !option.default.is_empty()) {
            values.push((option.name, option.parse(option.default, read_file)?));
        }
        for word in words {
            let (key, text) = word.split_once('=').unwrap_or((word, ""));
            let option = pass.options.iter().find(|option| option.name == key.replace('_', "-"));
            let option = option.ok_or_else(|| unknown_option(pass, key))?;
            values.push((option.name, option.parse(text, read_file)?));
        }
        Ok(Self(values))
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().rev().find(|(each, _)| *each == name).map(|(_, value)| value)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        if let Value::Number(number) = self.get(name)? { Some(*number) } else { None }
    }

    pub fn flag(&self, name: &str) -> bool {
        matches!(self.get(name), Some(Value::Flag(true)))
    }

    pub fn choice(&self, name: &str) -> Option<&'static str> {
        if let Value::Choice(choice) = self.get(name)? { Some(choice) } else { None }
    }

    pub fn modes(&self, name: &str) -> Modes {
        if let Some(Value::Modes(modes)) = self.get(name) { *modes } else { Modes::empty() }
    }

    pub fn scope(&self, name: &str) -> Option<Scope> {
        if let Value::Scope(scope) = self.get(name)? { Some(*scope) } else { None }
    }

    /// What the option's reader made of the file.
    pub fn file<T: Any>(&self, name: &str) -> Option<&T> {
        if let Value::File(loaded) = self.get(name)? { loaded.downcast_ref() } else { None }
    }
}

fn unknown_option(pass: &Pass, key: &str) -> Diagnostic {
    let names = || pass.options.iter().map(|option| option.name);
    let error = Diagnostic::error(format!("`{}` has no option `{key}`", pass.name));
    match pass.options {
        [] => error.note("it takes no options"),
        _ => error.note(format!("it takes {}", one_of(names()))).suggest(key, names()),
    }
}
