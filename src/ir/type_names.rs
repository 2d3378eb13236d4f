//! Types from their names, and names from types.

use std::borrow::Cow;

use super::{MAX_NESTING, Numeric, Type, TypeKind, Types};
use crate::names::Symbol;

/// Splits off a `#3` that tells namesakes apart.
fn without_variant(name: &str) -> &str {
    match name.rsplit_once('#') {
        Some((base, digits)) if digits.parse::<u32>().is_ok() => base,
        _ => name,
    }
}

/// Reads `mat4x16a0BRM`: a type, its stride, its alignment, and whether it is row-major.
fn parse_strided(name: &str) -> Option<(Numeric, u32, bool)> {
    let (rest, row_major) = name.strip_suffix("RM").map_or((name, false), |rest| (rest, true));
    let (rest, alignment) = rest.strip_suffix('B')?.rsplit_once('a')?;
    let (numeric, stride) = rest.rsplit_once('x')?;
    alignment.parse::<u32>().ok()?;
    Some((Numeric::parse(numeric)?, stride.parse().ok()?, row_major))
}

fn is_opaque(name: &str) -> bool {
    const PREFIXES: [&str; 8] = ["", "i", "u", "v", "i64", "u64", "f16", "b"];
    const KINDS: [&str; 3] = ["sampler", "texture", "image"];
    const DIMS: [&str; 7] = ["1D", "2D", "3D", "Cube", "Buffer", "External", "Shadow"];
    const QUALIFIERS: [&str; 5] = ["Rect", "MS", "Array", "Shadow", "OES"];
    let is_shape = |rest: &str| {
        let rest = DIMS.iter().find_map(|dim| rest.strip_prefix(dim));
        let strip = |rest: &'_ str| {
            QUALIFIERS.iter().fold(rest, |rest, word| rest.strip_prefix(word).unwrap_or(rest)).len()
        };
        rest.is_some_and(|rest| strip(rest) == 0)
    };
    let is_resource = |name: &str| {
        matches!(
            name,
            "subpassInput" | "subpassInputMS" | "textureSubpassInput" | "textureSubpassInputMS"
        ) || KINDS.iter().any(|kind| name.strip_prefix(kind).is_some_and(is_shape))
    };
    matches!(name, "sampler" | "atomic_uint" | "void" | "vbuffer")
        || name.starts_with("coopmat<")
        || PREFIXES.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(is_resource))
}

impl Types {
    /// The type that is printed as `name`. The error says what is wrong with the name.
    pub fn parse(&mut self, name: &str) -> Result<Type, String> {
        if let Some(numeric) = Numeric::parse(name) {
            return Ok(Type::numeric(numeric));
        }
        let symbol = self.names.intern(name);
        if let Some(&ty) = self.by_name.get(&symbol) {
            return Ok(ty);
        }
        let base = without_variant(name);
        let strided = parse_strided(base);
        let kind = match Numeric::parse(base).or(strided.map(|(numeric, ..)| numeric)) {
            Some(numeric) => TypeKind::Numeric(numeric),
            None if base.ends_with(']') => self.parse_array(base)?,
            None if is_opaque(base) => TypeKind::Opaque,
            None => TypeKind::Struct,
        };
        let ty = self.push(kind, symbol);
        if let Some((_, stride, row_major)) = strided {
            let data = self.data_mut(ty);
            (data.stride, data.row_major) = (Some(stride).filter(|&stride| stride > 0), row_major);
        }
        self.by_name.insert(symbol, ty);
        Ok(ty)
    }

    /// `float[4][2]` is four of `float[2]`.
    fn parse_array(&mut self, name: &str) -> Result<TypeKind, String> {
        if name.matches('[').count() > MAX_NESTING {
            return Err(format!("arrays nest more than {MAX_NESTING} deep"));
        }
        let parts =
            name.split_once('[').and_then(|(stem, rest)| Some((stem, rest.split_once(']')?)));
        let (stem, (digits, inner)) = parts.ok_or_else(|| format!("`{name}` lacks a `[`"))?;
        let length = match digits.parse::<i32>() {
            _ if digits.is_empty() => None,
            Ok(length @ 0..) => Some(length as u32).filter(|&length| length > 0),
            _ => return Err(format!("an array's length is at most {}, not `{digits}`", i32::MAX)),
        };
        Ok(TypeKind::Array { element: self.parse(&[stem, inner].concat())?, length })
    }

    /// The array of `length` elements, or an unsized one.
    pub fn array(&mut self, element: Type, length: Option<u32>) -> Type {
        let inner = self.base_name(element);
        let (stem, dimensions) = inner.split_at(inner.find('[').unwrap_or(inner.len()));
        let digits = length.map(|length| length.to_string()).unwrap_or_default();
        let plain = format!("{stem}[{digits}]{dimensions}");
        let kind = TypeKind::Array { element, length };
        // The name may be taken by an array of a namesake of the element.
        for variant in 0.. {
            let name = if variant == 0 { plain.clone() } else { format!("{plain}#{variant}") };
            let symbol = self.names.intern(&name);
            match self.by_name.get(&symbol) {
                Some(&ty) if self.kind(ty) == kind => return ty,
                Some(_) => {}
                None => {
                    let ty = self.push(kind, symbol);
                    self.by_name.insert(symbol, ty);
                    return ty;
                }
            }
        }
        unreachable!("some name is free")
    }

    pub fn write_name(&self, ty: Type, out: &mut String) {
        match (self.data(ty), self.kind(ty)) {
            (Some(data), _) => out.push_str(&self.names[data.name]),
            (None, TypeKind::Numeric(numeric)) => numeric.write(out),
            (None, _) => unreachable!("only numbers are outside the table"),
        }
    }

    pub fn name(&self, ty: Type) -> Cow<'_, str> {
        if let Some(data) = self.data(ty) {
            return self.names[data.name].into();
        }
        let mut name = String::new();
        self.write_name(ty, &mut name);
        name.into()
    }

    /// The name without any `#3`.
    pub fn base_name(&self, ty: Type) -> Cow<'_, str> {
        match self.name(ty) {
            Cow::Borrowed(name) => without_variant(name).into(),
            plain => plain,
        }
    }

    /// Whether the two are printed alike.
    pub fn same_name(&self, a: Type, b: Type) -> bool {
        match (self.data(a), self.data(b)) {
            (Some(a), Some(b)) => a.name == b.name,
            (None, None) => a == b,
            _ => self.name(a) == self.name(b),
        }
    }

    pub(super) fn name_symbol(&mut self, ty: Type) -> Symbol {
        let name = self.name(ty).into_owned();
        self.names.intern(&name)
    }
}
