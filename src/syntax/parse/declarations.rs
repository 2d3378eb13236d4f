//! The header, structs and functions' signatures.

use smallvec::SmallVec;

use super::reader::Action;
use super::scan::{items, words};
use super::{Range, Reader};
use crate::ir::{FuncId, Function, HeaderLine, MemberLayout, Param, Shape};
use crate::ops::{Dialect, Stage};

/// Classic text gives only a count, which must not cost memory.
const MAX_PARAMS: usize = 1024;

impl<'t> Reader<'t> {
    pub fn header_line(&mut self, range: Range) {
        self.statement(|reader| {
            let text = reader.text(range);
            let (key, value) = match text.split_once(':') {
                Some((key, value)) => (key.trim_end(), Some(value.trim())),
                None => (text, None),
            };
            if !reader.has_stage {
                return reader.stage_line(text, key, value);
            }
            if value.is_none() && !text.starts_with("Unhandled") {
                let first = text.split_whitespace().next().unwrap_or(text);
                let error = reader.error(first, "expected `key: value` or a declaration");
                return Err(error
                    .suggest(first, ["decl_var", "decl_function", "impl", "struct"])
                    .into());
            }
            if key == "source_sha1" && !reader.knows_dialect {
                reader.globals.dialect = Dialect::Classic;
            }
            let (key, value) = (key.to_owned(), value.map(|value| value.replace('\t', " ")));
            let span = reader.span(range);
            reader.globals.header.lines.push(HeaderLine { key, value, span });
            Ok(())
        });
    }

    fn stage_line(&mut self, text: &'t str, key: &str, value: Option<&'t str>) -> Action {
        let Some(name) = value.filter(|_| key == "shader") else {
            self.require_stage(text);
            return Ok(());
        };
        self.has_stage = true;
        self.globals.stage = Stage::parse(name).ok_or_else(|| {
            let known: Vec<String> =
                Stage::names().map(|name| format!("{}{name}", Stage::PREFIX)).collect();
            let error = self.error(name, format!("`{name}` is not a shader stage"));
            error.suggest(name, known.iter().map(String::as_str))
        })?;
        Ok(())
    }

    /// Text that does not start with a stage is not a shader, so nothing more is said of it.
    pub(super) fn require_stage(&mut self, at: &'t str) {
        if !std::mem::replace(&mut self.has_stage, true) {
            let error = self.error(at, "found no shader");
            self.give_up(
                error.help("a shader starts with its stage, as in `shader: MESA_SHADER_COMPUTE`"),
            );
        }
    }

    pub fn start_struct(&mut self, name: Range) {
        self.statement(|reader| {
            let name = reader.text(name);
            let ty = reader.parse_type(name)?;
            let types = &mut reader.globals.types;
            if !types.is_struct(ty) {
                return Err(reader.error(name, format!("`{name}` is a built-in type")).into());
            }
            if types.is_declared(ty) || !types.members(ty).is_empty() {
                return Err(reader
                    .error(name, format!("`{name}` has been declared or used already"))
                    .into());
            }
            types.declare(ty);
            reader.open_struct = Some(ty);
            Ok(())
        });
    }

    pub fn declare_member(&mut self, text: Range) {
        self.statement(|reader| {
            let (text, Some(owner)) = (reader.text(text), reader.open_struct) else { return Ok(()) };
            let all: SmallVec<[&str; 6]> = words(text).collect();
            let (ty, name, attributes) = match all[..] {
                [ty, name, ref attributes @ ..] => (ty, name, attributes),
                [ty] => (ty, "", &[][..]),
                [] => return Ok(()),
            };
            let mut layout = MemberLayout::default();
            for &word in attributes {
                match word.split_once('=').unwrap_or((word, "")) {
                    ("offset", value) => layout.offset = Some(reader.number(value)?),
                    ("stride", value) => layout.stride = Some(reader.number(value)?),
                    ("matrix_stride", value) => layout.matrix_stride = Some(reader.number(value)?),
                    ("row_major", "") => layout.row_major = true,
                    _ => {
                        let error = reader.error(word, format!("expected `;`, found `{word}`"));
                        return Err(error.note("a member may have `offset=`, `stride=`, `matrix_stride=` and `row_major`").into());
                    }
                }
            }
            // Derefs name members, so they could not tell two namesakes apart.
            if reader.globals.types.find_member(owner, name).is_some() {
                return Err(reader.error(text, format!("two members are called `{name}`")).into());
            }
            let ty = reader.parse_type(ty)?;
            reader.globals.types.add_member(owner, name, ty, layout);
            Ok(())
        });
    }

    pub fn end_struct(&mut self) {
        self.open_struct = None;
    }

    /// The first group is the parameters, and the others are attributes.
    pub fn declare_function(&mut self, name: Range, groups: Option<Range>) {
        self.statement(|reader| {
            let name = reader.text(name);
            if let Some(&first) = reader.function_ids.get(name) {
                let error = reader.error(name, format!("`{name}` is declared twice"));
                let first = reader.functions.get(first).map_or(reader.func.span, |func| func.span);
                return Err(error.label(first, "first declared here").into());
            }
            let id = reader.add_function(name);
            let groups = groups.map_or("", |groups| reader.text(groups)).split_terminator(')');
            for (position, group) in groups.enumerate() {
                match group.split_once('(').map_or("", |(_, inside)| inside.trim()) {
                    "entrypoint" => reader.functions[id].is_entrypoint = true,
                    list if position == 0 => reader.functions[id].params = reader.params(list)?,
                    word => reader.functions[id].attributes.push(reader.globals.names.intern(word)),
                }
            }
            Ok(())
        });
    }

    pub(super) fn add_function(&mut self, name: &'t str) -> FuncId {
        self.require_stage(name);
        let mut func = Function::new(self.globals.names.intern(name), self.globals.dialect);
        (func.span, func.has_body) = (self.span_of(name), false);
        let id = self.functions.push(func);
        self.function_ids.insert(name, id);
        id
    }

    /// `32 return, 32x3 position`, or `2 params`.
    fn params(&mut self, list: &'t str) -> Action<Vec<Param>> {
        if let Some(count) = list.strip_suffix("params") {
            if !self.knows_dialect {
                self.globals.dialect = Dialect::Classic;
            }
            return match self.number(count.trim())? {
                count @ ..=MAX_PARAMS => Ok(vec![Param { shape: Shape::NONE, name: None }; count]),
                _ => Err(self
                    .error(list, format!("a function has at most {MAX_PARAMS} parameters"))
                    .into()),
            };
        }
        let read = |item: &'t str| {
            let (size, name) = item
                .split_once([' ', '\t'])
                .map_or((item, None), |(size, name)| (size, Some(name.trim())));
            let (bits, components) = size.split_once('x').unwrap_or((size, "1"));
            Ok(Param {
                shape: self.shape(bits, components)?,
                name: name.map(|name| self.globals.names.intern(name)),
            })
        };
        items(list).map(read).collect()
    }

    pub fn preamble(&mut self, name: Range) {
        self.statement(|reader| {
            let name = reader.text(name);
            reader.require_function(name)?;
            reader.func.preamble = Some(reader.globals.names.intern(name));
            Ok(())
        });
    }
}
