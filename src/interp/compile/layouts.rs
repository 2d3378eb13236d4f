//! Where the parts of a type lie, also when the text does not say.
//!
//! A dump seldom declares its structs, and each shader knows only the members that it uses. So
//! that two shaders agree, such a struct gets one made-up layout from the members of both.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Compiled;
use crate::case::{MemberPlace, StructLayout};
use crate::ir::{LayoutRule, Layouts, Member, MissingLayout, Shader, Slots, Type, TypeKind, Types};

/// The bytes of one location.
pub(super) const SLOT_BYTES: u64 = 16;
const INVENTED_ALIGNMENT: u64 = 16;

type Structs = BTreeMap<String, StructLayout>;

/// What shaders must be compiled with alike, to find the same things in the same inputs.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    /// How buffers are laid out where the text does not say. Without one, std430 is a guess.
    pub layout: Option<LayoutRule>,
    /// From [`invent_layouts`].
    pub structs: Structs,
}

/// Lays out each struct that one of `shaders` does not fully declare.
pub fn invent_layouts(shaders: &[&Shader]) -> Structs {
    let mut inventor = Inventor::default();
    for types in shaders.iter().map(|shader| &shader.globals.types) {
        for ty in types.iter().filter(|&ty| types.is_struct(ty)) {
            inventor
                .unvisited
                .entry(types.base_name(ty).into_owned())
                .or_default()
                .push((types, ty));
        }
    }
    while let Some((name, _)) = inventor.unvisited.first_key_value() {
        inventor.visit(&name.clone());
    }
    inventor.structs
}

#[derive(Default)]
struct Inventor<'s> {
    /// The structs of each name. Which of them is which cannot be told across shaders.
    unvisited: BTreeMap<String, Vec<(&'s Types, Type)>>,
    structs: Structs,
}

fn member_key(types: &Types, member: &Member) -> String {
    format!("{}: {}", types.member_name(member), types.base_name(member.ty))
}

fn inner_struct(types: &Types, ty: Type) -> Option<String> {
    let inner = types.without_arrays(ty);
    types.is_struct(inner).then(|| types.base_name(inner).into_owned())
}

impl Inventor<'_> {
    fn visit(&mut self, name: &str) {
        let Some(mut namesakes) = self.unvisited.remove(name) else { return };
        namesakes.sort_by_key(|&(types, ty)| !types.is_declared(ty));
        let mut members = Vec::new();
        for &(types, ty) in &namesakes {
            members.extend(types.members(ty).iter().map(|member| (types, member)));
        }
        let inner: Vec<String> =
            members.iter().filter_map(|(types, member)| inner_struct(types, member.ty)).collect();
        inner.iter().for_each(|name| self.visit(name));
        let is_known = namesakes.iter().all(|&(types, ty)| types.is_declared(ty))
            && !inner.iter().any(|name| self.structs.contains_key(name));
        if is_known {
            return;
        }
        let is_endless = |types: &Types, ty| types.is_array(ty) && types.length(ty).is_none();
        members.sort_by_key(|(types, member)| is_endless(types, member.ty));
        let mut layout = StructLayout::default();
        for (types, member) in members {
            // One that seems to contain its owner is left out, and cannot be run.
            let is_cyclic = inner_struct(types, member.ty).is_some_and(|inner| inner == name);
            let key = member_key(types, member);
            if let Some((bytes, align, slots)) = measure(&self.structs, types, member.ty)
                && !is_cyclic
                && !layout.members.contains_key(&key)
            {
                let offset = layout.bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
                layout.members.insert(key, MemberPlace { offset, slot: layout.slots });
                layout.bytes = offset.saturating_add(bytes);
                layout.slots = layout.slots.saturating_add(slots);
            }
        }
        layout.bytes =
            layout.bytes.max(1).checked_next_multiple_of(INVENTED_ALIGNMENT).unwrap_or(0);
        self.structs.insert(name.to_owned(), layout);
    }
}

/// The bytes, alignment and locations of a type, with std430 for all that was not made up.
fn measure(structs: &Structs, types: &Types, ty: Type) -> Option<(u64, u64, u32)> {
    let Some(layout) = inner_struct(types, ty).and_then(|name| structs.get(&name)) else {
        let extent = Layouts::external(types, Some(LayoutRule::Std430)).extent(ty).ok()?;
        return Some((extent.size, extent.align.into(), Slots::new(types).count(ty).ok()?));
    };
    let TypeKind::Array { element, length } = types.kind(ty) else {
        return Some((layout.bytes, INVENTED_ALIGNMENT, layout.slots));
    };
    let ((bytes, align, slots), length) = (measure(structs, types, element)?, length.unwrap_or(0));
    Some((bytes.saturating_mul(length.into()), align, slots.saturating_mul(length)))
}

/// The way in which a memory arranges types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrangement {
    /// Nothing outside the shader sees it.
    Private,
    Buffer,
    /// Payloads, with every scalar next to the last.
    Packed,
    /// Locations of four words.
    Slots,
    /// Textures, samplers and images, which count up by one.
    Handles,
}

/// A distance in bytes.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    pub bytes: u64,
    /// What the text would have to say for it to be the real one.
    pub missing: Option<MissingLayout>,
}

pub(super) struct Arranger<'s> {
    types: &'s Types,
    structs: &'s Structs,
    private: Layouts<'s>,
    packed: Layouts<'s>,
    stated: Layouts<'s>,
    assumed: Layouts<'s>,
    slots: Slots<'s>,
    invented: FxHashMap<Type, Option<&'s StructLayout>>,
}

type Query<'q> = &'q dyn Fn(&mut Layouts) -> Result<u64, MissingLayout>;

impl<'s> Arranger<'s> {
    pub fn new(types: &'s Types, conventions: &'s Conventions) -> Self {
        Self {
            types,
            structs: &conventions.structs,
            private: Layouts::private(types),
            packed: Layouts::external(types, Some(LayoutRule::Scalar)),
            stated: Layouts::external(types, conventions.layout),
            assumed: Layouts::external(types, Some(LayoutRule::Std430)),
            slots: Slots::new(types),
            invented: FxHashMap::default(),
        }
    }

    /// The made-up layout of the struct that `ty` is, or is an array of.
    fn invented(&mut self, arrangement: Arrangement, ty: Type) -> Option<&'s StructLayout> {
        let find = || self.structs.get(&inner_struct(self.types, ty)?);
        (arrangement != Arrangement::Private)
            .then(|| *self.invented.entry(ty).or_insert_with(find))?
    }

    fn failure(&self, ty: Type) -> String {
        format!("an access to `{}`, which has no layout", self.types.name(ty))
    }

    fn ask(&mut self, arrangement: Arrangement, ty: Type, query: Query) -> Compiled<Distance> {
        let (found, missing) = match arrangement {
            Arrangement::Buffer => match query(&mut self.stated) {
                Err(missing) => (query(&mut self.assumed), Some(missing)),
                found => (found, None),
            },
            Arrangement::Packed => (query(&mut self.packed), None),
            _ => (query(&mut self.private), None),
        };
        found.map(|bytes| Distance { bytes, missing }).map_err(|_| self.failure(ty))
    }

    fn in_slots(&self, ty: Type, count: Result<u32, MissingLayout>) -> Compiled<Distance> {
        let bytes = u64::from(count.map_err(|_| self.failure(ty))?) * SLOT_BYTES;
        Ok(Distance { bytes, missing: None })
    }

    pub fn size(&mut self, arrangement: Arrangement, ty: Type) -> Compiled<u64> {
        Ok(self.ask(arrangement, ty, &|layouts| Ok(layouts.extent(ty)?.size))?.bytes)
    }

    pub fn member(&mut self, arrangement: Arrangement, owner: Type, at: u32) -> Compiled<Distance> {
        if let Some(layout) = self.invented(arrangement, owner) {
            let key = member_key(self.types, &self.types.members(owner)[at as usize]);
            let place = layout.members.get(&key).ok_or_else(|| self.failure(owner))?;
            let is_slots = arrangement == Arrangement::Slots;
            let bytes = if is_slots { u64::from(place.slot) * SLOT_BYTES } else { place.offset };
            return Ok(Distance { bytes, missing: Some(MissingLayout::Declaration(owner)) });
        }
        if arrangement == Arrangement::Slots {
            let count = self.slots.before_member(owner, at);
            return self.in_slots(owner, count);
        }
        self.ask(arrangement, owner, &|layouts| layouts.member_offset(owner, at))
    }

    /// From one element or column of `ty` to the next.
    pub fn stride(&mut self, arrangement: Arrangement, ty: Type) -> Compiled<Distance> {
        let element = self.types.element(ty).ok_or_else(|| self.failure(ty))?;
        if self.invented(arrangement, ty).is_some() {
            let measures = measure(self.structs, self.types, element);
            let (bytes, _, slots) = measures.ok_or_else(|| self.failure(ty))?;
            let is_slots = arrangement == Arrangement::Slots;
            let bytes = if is_slots { u64::from(slots) * SLOT_BYTES } else { bytes };
            let missing = MissingLayout::Declaration(self.types.without_arrays(ty));
            return Ok(Distance { bytes, missing: Some(missing) });
        }
        match arrangement {
            Arrangement::Handles => Ok(Distance { bytes: self.count(element), missing: None }),
            Arrangement::Slots => {
                let count = self.slots.count(element);
                self.in_slots(ty, count)
            }
            _ => self.ask(arrangement, ty, &|layouts| layouts.stride(ty)),
        }
    }

    /// From one component of a column of `matrix` to the next.
    pub fn column_stride(&mut self, arrangement: Arrangement, matrix: Type) -> Compiled<Distance> {
        self.ask(arrangement, matrix, &|layouts| layouts.column_component_stride(matrix))
    }

    /// How many things an array of arrays holds; 1 for anything else.
    pub fn count(&self, ty: Type) -> u64 {
        match self.types.kind(ty) {
            TypeKind::Array { element, length } => {
                self.count(element).saturating_mul(length.unwrap_or(1).into())
            }
            _ => 1,
        }
    }
}
