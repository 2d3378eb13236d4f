//! `decl_var`, and variables by name.
//!
//! ```text
//! decl_var FLAG… MODE INTERPOLATION ACCESS… FORMAT PRECISION TYPE NAME (LOCATION) KEY=VALUE… = INITIALIZER
//! ```
//!
//! Only the type is always there, and in old dumps even its name can be empty.

use smallvec::SmallVec;

use super::reader::Action;
use super::scan::{items, words};
use super::{Range, Reader};
use crate::ir::{Location, Precision, Streams, Type, TypeKind, Var, VarFlags, Variable};
use crate::ops::{Access, InterpMode, Modes, component_of_letter, parse_location};
use crate::small::CollectSmall;

fn is_qualifier(word: &str) -> bool {
    word == "none" || Access::from_any_word(word).is_some() || Precision::from_name(word).is_some()
}

fn is_attribute(word: &str) -> bool {
    word.contains('=')
}

impl<'t> Reader<'t> {
    pub fn declare_variable(&mut self, text: Range) {
        self.statement(|reader| {
            let text = reader.text(text);
            let is_equals = |word: &&str| word.starts_with('=');
            let all: SmallVec<[&str; 12]> = words(text).collect_small();
            let end = all.iter().position(is_equals).unwrap_or(all.len());
            let initializer = all.get(end).map(|equals| {
                let offset = reader.span_of(equals).start - reader.span_of(text).start;
                text[offset as usize + 1..].trim()
            });
            let is_local = reader.body.function.is_some();
            let temporary = if is_local { Modes::FUNCTION_TEMP } else { Modes::SHADER_TEMP };
            let mut variable = Variable::new(reader.func.name, Type::UINT, temporary);
            variable.span = reader.span_of(text);
            let rest = reader.read_prefix(&all[..end], &mut variable);
            let rest = reader.read_suffix(rest, &mut variable)?;
            let name = reader.read_type_and_name(rest, text, &mut variable)?;
            if is_local != (variable.mode == Modes::FUNCTION_TEMP) {
                let place = if is_local { "outside" } else { "inside" };
                return Err(reader
                    .error(
                        text,
                        format!("a `{}` variable is declared {place} a function", variable.mode),
                    )
                    .into());
            }
            // Globals are printed first, so one cannot share its name with an earlier local.
            let local = reader.earlier_locals.get(name).copied().filter(|_| !is_local);
            if let Some(first) = reader.find_variable(name).or(local).filter(|_| !name.is_empty()) {
                let error = reader.error(name, format!("`{name}` is declared twice"));
                return Err(error
                    .label(reader.globals.variables[first].span, "first declared here")
                    .into());
            }
            let var = reader.add_variable(name, variable);
            reader.initializers.extend(initializer.map(|text| (var, text)));
            Ok(())
        });
    }

    /// The flags, the mode and the interpolation.
    fn read_prefix<'w>(&self, mut words: &'w [&'t str], variable: &mut Variable) -> &'w [&'t str] {
        while let [word, rest @ ..] = words {
            if let Some(flag) = VarFlags::from_word(word) {
                variable.flags |= flag;
            } else if let Some(mode) = Modes::from_word(word) {
                variable.mode = mode;
            } else if let Some(interpolation) = InterpMode::from_name(word) {
                variable.interpolation = interpolation;
                return rest;
            } else {
                break;
            }
            words = rest;
        }
        words
    }

    /// The location, `compact`, and the attributes of our own.
    fn read_suffix<'w>(
        &mut self,
        mut words: &'w [&'t str],
        variable: &mut Variable,
    ) -> Action<&'w [&'t str]> {
        while let [rest @ .., word] = words {
            match *word {
                "compact" if rest.last().is_some_and(|group| group.starts_with('(')) => {
                    variable.flags |= VarFlags::COMPACT;
                }
                _ if word.starts_with('(') => {
                    self.read_location(
                        word.trim_start_matches('(').trim_end_matches(')'),
                        variable,
                    )?;
                    return Ok(rest);
                }
                _ if is_attribute(word) => self.read_attribute(word, variable)?,
                _ => break,
            }
            words = rest;
        }
        Ok(words)
    }

    fn read_attribute(&self, word: &'t str, variable: &mut Variable) -> Action {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        let below = |text: &'t str, limit: u8| match self.number(text)? {
            number if number < limit => Ok(number),
            _ => Action::Err(self.error(text, format!("`{key}` is at most {}", limit - 1)).into()),
        };
        match (key, value.strip_prefix("packed(").and_then(|rest| rest.strip_suffix(')'))) {
            ("set", _) => variable.descriptor_set = Some(self.number(value)?),
            ("index", _) => variable.dual_source_index = Some(below(value, 2)?),
            ("stream", None) => variable.streams = Some(Streams::One(below(value, 4)?)),
            ("stream", Some(list)) if items(list).count() <= 4 => {
                let mut packed = 0;
                for (component, stream) in items(list).enumerate() {
                    packed |= below(stream, 4)? << (2 * component);
                }
                variable.streams = Some(Streams::Packed(packed));
            }
            ("stream", Some(list)) => {
                return Err(self.error(list, "a slot has four components").into());
            }
            _ => {
                let error = self.error(key, format!("a variable has no attribute `{key}`"));
                return Err(error.note("it may have `set`, `index` and `stream`").into());
            }
        }
        Ok(())
    }

    /// `VARYING_SLOT_VAR0.yz, 3, 0`: the location, the driver's location and the binding.
    fn read_location(&mut self, text: &'t str, variable: &mut Variable) -> Action {
        let mut parts = items(text);
        let first = parts.next().unwrap_or(text);
        let (name, letters) = first.split_once('.').unwrap_or((first, ""));
        variable.location = match parse_location(name) {
            _ if name == "~0" => Location::Unassigned,
            Some(slot) => Location::Slot(slot),
            None if name.is_empty() => return Err(self.error(text, "expected a location").into()),
            None => Location::Named(self.globals.names.intern(name)),
        };
        variable.component = letters.bytes().next().and_then(component_of_letter).unwrap_or(0);
        let driver_location = parts.next().map(|number| self.number(number)).transpose()?;
        variable.driver_location =
            driver_location.or((variable.mode != Modes::SYSTEM).then_some(0));
        variable.binding = parts.next().map_or(Ok(0), |number| self.number(number))?;
        match parts.next() {
            Some(extra) => Err(self.error(extra, "expected `)` after the binding").into()),
            None => Ok(()),
        }
    }

    fn read_type_and_name(
        &mut self,
        words: &[&'t str],
        all: &'t str,
        variable: &mut Variable,
    ) -> Action<&'t str> {
        let is_image = |word: &str| word.contains("image") || word.contains("ubpass");
        let is_numbered = |word: &str| word.starts_with(['#', '@']);
        let nothing = &all[all.len()..];
        let (qualifiers, ty, name) = match *words {
            [ref rest @ .., ty, name]
                if !is_qualifier(ty)
                    && (variable.mode != Modes::IMAGE || is_image(ty) || !is_image(name)) =>
            {
                (rest, ty, name)
            }
            [ref rest @ .., name] if is_numbered(name) => (rest, nothing, name),
            [ref rest @ .., ty] if !is_qualifier(ty) => (rest, ty, nothing),
            _ if all.contains("INTERP_MODE") => (words, nothing, nothing),
            _ => return Err(self.error(all, "expected a type and a name").into()),
        };
        variable.ty = self.parse_type(ty)?;
        let types = &self.globals.types;
        let element = types.without_arrays(variable.ty);
        let has_format = types.kind(element) == TypeKind::Opaque && is_image(ty);
        for &word in qualifiers {
            match (Access::from_any_word(word), Precision::from_name(word)) {
                (Some(access), _) => variable.access |= access,
                (_, Some(precision)) => variable.precision = precision,
                _ if has_format => variable.format = Some(self.globals.names.intern(word)),
                _ if word == "none" => {}
                _ => {
                    let known = Modes::all()
                        .words()
                        .chain(VarFlags::all().words())
                        .chain(Access::all().words());
                    let error = self.error(
                        word,
                        format!("`{word}` is not a mode or a qualifier that can come here"),
                    );
                    return Err(error
                        .suggest(
                            word,
                            known.chain(InterpMode::names()).filter(|&each| each != word),
                        )
                        .into());
                }
            }
        }
        Ok(name)
    }

    pub(super) fn find_variable(&self, name: &str) -> Option<Var> {
        self.body.variables.get(name).or_else(|| self.global_variables.get(name)).copied()
    }

    fn add_variable(&mut self, name: &'t str, variable: Variable) -> Var {
        let var = self
            .globals
            .variables
            .push(Variable { name: self.globals.names.intern(name), ..variable });
        if self.globals.variables[var].mode == Modes::FUNCTION_TEMP {
            self.func.locals.push(var);
            self.body.variables.insert(name, var);
            self.earlier_locals.entry(name).or_insert(var);
        } else {
            self.globals.declared.push(var);
            self.global_variables.insert(name, var);
        }
        var
    }

    /// The variable of a deref, which is made if the deref tells enough.
    pub(super) fn use_variable(
        &mut self,
        name: &'t str,
        written: Option<(Modes, Type)>,
    ) -> Action<Var> {
        if let Some(var) = self.find_variable(name) {
            return Ok(var);
        }
        let Some((mode, ty)) = written.filter(|(mode, _)| mode.bits().is_power_of_two()) else {
            let visible = self.globals.declared.iter().chain(&self.func.locals);
            let error = self.error(name, format!("there is no variable `{name}`"));
            return Err(error
                .suggest(name, visible.map(|&var| self.globals.variable_name(var)))
                .into());
        };
        if let Some(var) = self.misread_declaration(name, mode, ty) {
            let variable = &mut self.globals.variables[var];
            (variable.name, variable.ty) = (self.globals.names.intern(name), ty);
            let scope = if mode == Modes::FUNCTION_TEMP {
                &mut self.body.variables
            } else {
                &mut self.global_variables
            };
            scope.insert(name, var);
            return Ok(var);
        }
        let variable = Variable::new(self.func.name, ty, mode);
        Ok(self.add_variable(
            name,
            Variable { is_declared: false, span: self.span_of(name), ..variable },
        ))
    }

    /// A declaration with one word was taken for a type without a name. It is the other way
    /// round if the word names a variable whose type has none.
    fn misread_declaration(&self, name: &str, mode: Modes, ty: Type) -> Option<Var> {
        let types = &self.globals.types;
        let visible = self.globals.declared.iter().chain(&self.func.locals).copied();
        Some(visible).filter(|_| types.name(ty).is_empty())?.find(|&var| {
            let variable = &self.globals.variables[var];
            variable.mode == mode
                && self.globals.variable_name(var).is_empty()
                && types.name(variable.ty) == name
        })
    }
}
