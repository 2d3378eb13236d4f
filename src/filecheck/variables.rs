//! The names of string and numeric variables, and their values during a run.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::error::{Mistake, Parsed};
use super::integer::Integer;
use super::numeric::Format;
use super::text::lossy;

/// An index into [`Names`] and [`Values`].
pub type Variable = usize;

/// `@LINE`.
pub const LINE: Variable = 0;

/// What reading the check file has learnt about a name.
pub struct Declaration<'a> {
    pub name: &'a [u8],
    defined_as_string: bool,
    /// Set once the name is used or defined as a number.
    format: Option<Format>,
    /// The line whose numeric definition introduced the name.
    introduced_on: Option<u32>,
}

pub struct Names<'a> {
    by_name: FxHashMap<&'a [u8], Variable>,
    pub declarations: Vec<Declaration<'a>>,
}

impl<'a> Names<'a> {
    pub fn new() -> Self {
        let mut names = Self { by_name: FxHashMap::default(), declarations: Vec::new() };
        names.intern(b"@LINE");
        names
    }

    pub fn intern(&mut self, name: &'a [u8]) -> Variable {
        match self.by_name.entry(name) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let (format, introduced_on) = (None, None);
                let declaration =
                    Declaration { name, defined_as_string: false, format, introduced_on };
                self.declarations.push(declaration);
                *entry.insert(self.declarations.len() - 1)
            }
        }
    }

    pub fn define_string(&mut self, name: &'a [u8]) -> Parsed<'a, Variable> {
        let variable = self.intern(name);
        let declaration = &mut self.declarations[variable];
        if declaration.format.is_some() {
            return Err(Mistake::new(name, format!("`{}` is a numeric variable", lossy(name))));
        }
        declaration.defined_as_string = true;
        Ok(variable)
    }

    pub fn define_number(
        &mut self,
        name: &'a [u8],
        format: Format,
        line: Option<u32>,
    ) -> Parsed<'a, Variable> {
        let variable = self.intern(name);
        let declaration = &mut self.declarations[variable];
        if declaration.defined_as_string {
            return Err(Mistake::new(name, format!("`{}` is a string variable", lossy(name))));
        }
        match declaration.format {
            None => (declaration.format, declaration.introduced_on) = (Some(format), line),
            Some(earlier) if earlier == format => {}
            Some(earlier) => {
                let message = format!("`{}` had the format `{earlier}` before", lossy(name));
                return Err(Mistake::new(name, message));
            }
        }
        Ok(variable)
    }

    pub fn use_number(
        &mut self,
        name: &'a [u8],
        line: Option<u32>,
    ) -> Parsed<'a, (Variable, Format)> {
        let variable = self.intern(name);
        if name.starts_with(b"@") && variable != LINE {
            return Err(Mistake::new(name, "unknown pseudo variable").help("there is only `@LINE`"));
        }
        let declaration = &mut self.declarations[variable];
        if line.is_some() && declaration.introduced_on == line {
            let message = "a numeric variable cannot be used on the line that defines it";
            return Err(Mistake::new(name, message).help("move the use to a `-SAME` directive"));
        }
        Ok((variable, *declaration.format.get_or_insert_default()))
    }
}

/// Reads a name, with its `$` or `@`, from the start of `rest`.
pub fn take_name<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let sigil = usize::from(matches!(rest, [b'$' | b'@', ..]));
    let word = rest[sigil..].iter().take_while(|&&b| b == b'_' || b.is_ascii_alphanumeric());
    let length = word.count();
    if length == 0 || rest[sigil].is_ascii_digit() {
        return None;
    }
    rest.split_off(..sigil + length)
}

/// The value of each variable that has one.
#[derive(Clone, Default)]
pub struct Values<'a> {
    strings: Vec<Option<&'a [u8]>>,
    numbers: Vec<Option<Integer>>,
    /// The variables that were given a value since the scope began.
    assigned: Vec<Variable>,
}

impl<'a> Values<'a> {
    pub fn string(&self, variable: Variable) -> Option<&'a [u8]> {
        *self.strings.get(variable)?
    }

    pub fn number(&self, variable: Variable) -> Option<&Integer> {
        self.numbers.get(variable)?.as_ref()
    }

    pub fn set_string(&mut self, variable: Variable, value: &'a [u8]) {
        assign(&mut self.strings, &mut self.assigned, variable, value);
    }

    pub fn set_number(&mut self, variable: Variable, value: Integer) {
        assign(&mut self.numbers, &mut self.assigned, variable, value);
    }

    /// Forgets the variables whose names do not start with `$`.
    pub fn end_scope(&mut self, names: &Names) {
        for variable in self.assigned.drain(..) {
            if !names.declarations[variable].name.starts_with(b"$") {
                self.strings.get_mut(variable).map(Option::take);
                self.numbers.get_mut(variable).map(Option::take);
            }
        }
    }
}

fn assign<T>(
    table: &mut Vec<Option<T>>,
    assigned: &mut Vec<Variable>,
    variable: Variable,
    value: T,
) {
    if table.len() <= variable {
        table.resize_with(variable + 1, || None);
    }
    if table[variable].replace(value).is_none() {
        assigned.push(variable);
    }
}
