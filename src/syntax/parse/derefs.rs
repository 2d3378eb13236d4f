//! Derefs, and what they tell of types and variables.

use super::reader::Action;
use super::scan::items;
use super::{Range, Reader};
use crate::diag::Diagnostic;
use crate::ir::{ArrayIndex, Deref, DerefKind, Precision, Type, Value};
use crate::ops::Modes;

impl<'t> Reader<'t> {
    /// Reads `(ssbo mediump vec4)`. The precision is the variable's.
    fn pointee(&mut self, group: Range) -> Action<(Modes, Type)> {
        let text = self.inside(group);
        if let Some(&known) = self.pointees.get(text) {
            return Ok(known);
        }
        let pointee = self.new_pointee(text.trim_ascii())?;
        self.pointees.insert(text, pointee);
        Ok(pointee)
    }

    fn new_pointee(&mut self, text: &'t str) -> Action<(Modes, Type)> {
        let (modes, mut name) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        name = name.trim_ascii_start();
        let (first, rest) = name.split_once([' ', '\t']).unwrap_or((name, ""));
        if first.ends_with('p') && Precision::from_name(first).is_some() {
            name = rest.trim_ascii_start();
        }
        let modes = match Modes::from_word(modes) {
            Some(mode) => mode,
            None => modes.split('|').map(|word| self.mode(word)).collect::<Action<_>>()?,
        };
        Ok((modes, self.parse_type(name)?))
    }

    fn mode(&self, word: &'t str) -> Action<Modes> {
        Modes::from_word_or_group(word).ok_or_else(|| {
            let error = self.error(word, format!("`{word}` is not a variable mode"));
            error.suggest(word, Modes::all().words()).into()
        })
    }

    fn optional_pointee(&mut self, group: Option<Range>) -> Action<Option<(Modes, Type)>> {
        group.map(|group| self.pointee(group)).transpose()
    }

    fn emit_deref(&mut self, deref: Deref, index: Option<ArrayIndex>) -> Action {
        let parent = self.line.srcs.first().map(|src| src.value);
        let inst = self.func.create_deref(deref, self.line.shape, parent, index);
        self.emit(inst)
    }

    /// The declared type if the written one is printed alike, as it may also have a layout.
    fn prefer(&self, known: Type, written: Type) -> Type {
        if self.globals.types.same_name(known, written) { known } else { written }
    }

    fn parent(&self, at: &'t str) -> Action<Deref> {
        let parent: Value = self.line.srcs[0].value;
        self.func.as_deref(parent).ok_or_else(|| {
            let error = self.error(at, "the parent of this deref is not a deref");
            error
                .label(self.func.span(parent), "the parent")
                .help("make one with `deref_cast`")
                .into()
        })
    }

    /// A step from the result of a broken line has no fault of its own.
    fn skip_if_parent_is_broken(&mut self) {
        let parent = self.line.srcs.first();
        self.is_line_broken |= parent.is_some_and(|parent| !self.func.is_placed(parent.value));
    }

    pub fn deref_variable(&mut self, name: Range, pointee: Option<Range>) {
        self.step(|reader| {
            let written = reader.optional_pointee(pointee)?;
            let var = reader.use_variable(reader.text(name), written)?;
            let variable = &reader.globals.variables[var];
            let (modes, ty) = written.unwrap_or((variable.mode, variable.ty));
            let ty = reader.prefer(variable.ty, ty);
            reader.emit_deref(Deref { kind: DerefKind::Var(var), modes, ty }, None)
        });
    }

    pub fn deref_member(&mut self, name: Range, pointee: Option<Range>) {
        self.skip_if_parent_is_broken();
        self.step(|reader| {
            let name = reader.text(name);
            let parent = reader.parent(name)?;
            let written = reader.optional_pointee(pointee)?;
            let types = &mut reader.globals.types;
            let member = match written {
                _ if !types.is_struct(parent.ty) => None,
                Some((_, ty)) => types.learn_member(parent.ty, name, ty),
                None => types.find_member(parent.ty, name),
            };
            let member = member.ok_or_else(|| reader.no_member(parent.ty, name))?;
            let known = reader.globals.types.members(parent.ty)[member as usize].ty;
            let (modes, ty) = written.unwrap_or((parent.modes, known));
            let ty = reader.prefer(known, ty);
            reader.emit_deref(Deref { kind: DerefKind::Member(member), modes, ty }, None)
        });
    }

    fn no_member(&self, owner: Type, name: &'t str) -> Diagnostic {
        let types = &self.globals.types;
        let error = self.error(name, format!("`{}` has no member `{name}`", types.name(owner)));
        if types.is_struct(owner) && !types.is_declared(owner) {
            return error
                .help("declare the struct, or add the mode and the type, as in `(shared uint)`");
        }
        error.suggest(name, types.members(owner).iter().map(|member| types.member_name(member)))
    }

    pub fn deref_element(
        &mut self,
        keyword: Range,
        index: Option<Range>,
        groups: Option<(Range, Option<Range>)>,
    ) {
        let (first, second) = groups.map_or((None, None), |(first, second)| (Some(first), second));
        self.skip_if_parent_is_broken();
        self.step(|reader| {
            let keyword = reader.text(keyword);
            let parent = reader.parent(keyword)?;
            let is_in_bounds = |group: &Range| {
                let rest = reader.inside(*group).trim_ascii().strip_prefix("in");
                rest.is_some_and(|rest| rest != "bounds" && rest.trim_ascii() == "bounds")
            };
            if let Some(other) = second.filter(|group| !is_in_bounds(group)) {
                return Err(reader.error(reader.text(other), "expected `(in bounds)`").into());
            }
            let in_bounds = second.or(first).as_ref().is_some_and(is_in_bounds);
            let written =
                reader.optional_pointee(first.filter(|_| second.is_some() || !in_bounds))?;
            let index = match index.map(|index| reader.text(index)) {
                Some("*") => None,
                Some(number) => Some(ArrayIndex::Constant(reader.number(number)?)),
                None => Some(ArrayIndex::Value(reader.line.srcs[1].value)),
            };
            let (kind, known) = match (keyword, index) {
                ("deref_ptr_as_array", Some(_)) => {
                    (DerefKind::PtrAsArray { in_bounds }, Some(parent.ty))
                }
                (_, Some(_)) => {
                    (DerefKind::Array { in_bounds }, reader.globals.types.element(parent.ty))
                }
                (_, None) => (DerefKind::Wildcard, reader.globals.types.element(parent.ty)),
            };
            let (modes, ty) = match (written, known) {
                (Some((modes, ty)), Some(known)) if reader.prefer(known, ty) == known => {
                    (modes, known)
                }
                (Some((modes, ty)), _) if matches!(kind, DerefKind::PtrAsArray { .. }) => {
                    (modes, ty)
                }
                (Some((modes, ty)), _) => {
                    (modes, reader.globals.types.learn_element(parent.ty, ty))
                }
                (None, Some(known)) => (parent.modes, known),
                (None, None) => {
                    let message =
                        format!("`{}` has no elements", reader.globals.types.name(parent.ty));
                    return Err(reader.error(keyword, message).into());
                }
            };
            reader.emit_deref(Deref { kind, modes, ty }, index)
        });
    }

    pub fn deref_cast(&mut self, pointee: Range, attributes: Option<Range>) {
        self.step(|reader| {
            const KEYS: [&str; 3] = ["ptr_stride", "align_mul", "align_offset"];
            let (modes, ty) = reader.pointee(pointee)?;
            let mut values = [0; 3];
            for item in items(attributes.map_or("", |group| reader.inside(group))) {
                let (key, value) = item.split_once('=').unwrap_or((item, ""));
                let position =
                    KEYS.iter().position(|&known| known == key.trim()).ok_or_else(|| {
                        reader
                            .error(key, format!("a cast has no attribute `{key}`"))
                            .suggest(key, KEYS)
                    })?;
                values[position] = reader.number(value)?;
            }
            let [ptr_stride, align_mul, align_offset] = values;
            let kind = DerefKind::Cast { ptr_stride, align_mul, align_offset };
            reader.emit_deref(Deref { kind, modes, ty }, None)
        });
    }
}
