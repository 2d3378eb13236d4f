//! Texture instructions.

use super::reader::Action;
use super::{Range, Reader};
use crate::ir::TexFlags;
use crate::num::parse_word;
use crate::ops::{Dim, TexOp, TexSrc};

impl<'t> Reader<'t> {
    pub fn texture(&mut self, ty: Range, name: Range) {
        let mut tex = std::mem::take(&mut self.line.tex);
        let srcs = std::mem::take(&mut self.line.tex_srcs);
        self.step(|reader| {
            let (ty, name) = (reader.inside(ty).trim(), reader.text(name));
            if ty != "invalid" {
                tex.dest_type =
                    Some(ty.parse().map_err(|message: String| reader.error(ty, message))?);
            }
            if name.is_empty() {
                return Err(reader
                    .error(ty, "expected a texture operation after this type")
                    .into());
            }
            tex.op = TexOp::from_name(name).unwrap_or(TexOp::Unknown);
            if tex.op == TexOp::Unknown {
                reader.warn_unknown("texture operation", name, TexOp::names());
                tex.unknown_name = Some(reader.globals.names.intern(name));
            }
            let inst = reader.func.create_tex(tex, reader.line.shape, &srcs);
            reader.emit(inst)
        });
    }

    pub fn texture_operand(&mut self, role: Range) {
        self.step(|reader| {
            let name = reader.inside(role).trim();
            let role = TexSrc::from_name(name).ok_or_else(|| {
                let error = reader.error(name, format!("`{name}` is not a texture source"));
                error.suggest(name, TexSrc::names())
            })?;
            let src = reader.line.srcs.pop().expect("the operand was read");
            reader.line.tex_srcs.push((role, src.value));
            Ok(())
        });
    }

    pub fn texture_attribute(&mut self, text: Range) {
        self.step(|reader| {
            let text = reader.text(text);
            let labelled = text.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
            let (value, label) =
                labelled.map_or((text, ""), |(value, label)| (value.trim(), label));
            let flags = text.strip_prefix("backend_flags=").and_then(parse_word);
            match label {
                "gather_component" => {
                    reader.line.tex.gather_component = Some(reader.number(value)?)
                }
                "texture" => reader.line.tex.texture_index = Some(reader.number(value)?),
                "sampler" => reader.line.tex.sampler_index = Some(reader.number(value)?),
                "offsets" => reader.line.tex.gather_offsets = Some(reader.gather_offsets(value)?),
                _ => match (TexFlags::from_word(text), Dim::from_name(text), flags) {
                    (Some(flag), ..) => reader.line.tex.flags |= flag,
                    (_, Some(dim), _) => reader.line.tex.dim = Some(dim),
                    (.., Some(flags)) => reader.line.tex.backend_flags = flags,
                    _ => {
                        let error = reader
                            .error(text, format!("`{text}` is not part of a texture instruction"));
                        return Err(error
                            .suggest(text, TexFlags::all().words().chain(Dim::names()))
                            .into());
                    }
                },
            }
            Ok(())
        });
    }

    /// `{ (1, 2), (3, 4), (5, 6), (7, 8) }`.
    fn gather_offsets(&self, text: &'t str) -> Action<[[i8; 2]; 4]> {
        let numbers =
            text.split(['{', '}', '(', ')', ',']).map(str::trim).filter(|word| !word.is_empty());
        let numbers = numbers.map(|number| self.number(number)).collect::<Action<Vec<i8>>>()?;
        let pairs = numbers.as_chunks().0.try_into().ok().filter(|_| numbers.len() == 8);
        pairs.ok_or_else(|| self.error(text, "a gather has four pairs of offsets").into())
    }
}
