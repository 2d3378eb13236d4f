//! The members of structs: declared, or learnt from the derefs that use them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{MAX_NESTING, Type, TypeKind, Types};
use crate::names::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    name: Symbol,
    pub ty: Type,
    pub layout: MemberLayout,
}

/// What a declaration says, in our own syntax, of where a member lies. The strides and
/// `row_major` are also in the member's type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemberLayout {
    pub offset: Option<u32>,
    /// Between the elements of its outermost array.
    pub stride: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub row_major: bool,
}

impl Types {
    /// The members that are known. Unless the struct [is declared](Self::is_declared), there
    /// may be others, and their order means nothing.
    pub fn members(&self, ty: Type) -> &[Member] {
        self.data(ty).map_or(&[], |data| &data.members)
    }

    pub fn member_name(&self, member: &Member) -> &str {
        &self.names[member.name]
    }

    pub fn is_declared(&self, ty: Type) -> bool {
        self.data(ty).is_some_and(|data| data.is_declared)
    }

    /// The declared structs, in order.
    pub fn declared(&self) -> &[Type] {
        &self.declared
    }

    /// Whether every struct in `ty` is declared, so that all of its contents are known.
    pub fn is_complete(&self, ty: Type) -> bool {
        !self.any_struct_in(ty, |each| !self.is_declared(each))
    }

    fn any_struct_in(&self, ty: Type, test: impl Fn(Type) -> bool) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = smallvec::SmallVec::<[Type; 8]>::from_slice(&[ty]);
        while let Some(next) = pending.pop().map(|each| self.without_arrays(each)) {
            if self.is_struct(next) && seen.insert(next) {
                if test(next) {
                    return true;
                }
                pending.extend(self.members(next).iter().map(|member| member.ty));
            }
        }
        false
    }

    pub fn find_member(&self, owner: Type, name: &str) -> Option<u32> {
        self.first_member_named.get(&(owner, self.names.find(name)?)).copied()
    }

    /// Starts a struct's declaration. [`Self::add_member`] continues it.
    pub fn declare(&mut self, owner: Type) {
        self.data_mut(owner).is_declared = true;
        self.declared.push(owner);
    }

    /// Forgets that the struct's members are all known, so that it is no longer printed.
    pub fn undeclare(&mut self, owner: Type) {
        self.data_mut(owner).is_declared = false;
        self.declared.retain(|&each| each != owner);
    }

    pub fn add_member(&mut self, owner: Type, name: &str, ty: Type, layout: MemberLayout) -> u32 {
        let name = self.names.intern(name);
        // Older text gives different structs one name, so that one seems to contain itself.
        let is_cyclic = self.any_struct_in(ty, |each| each == owner);
        let ty = self.variant(ty, layout, is_cyclic);
        let position = self.members(owner).len() as u32;
        self.data_mut(owner).members.push(Member { name, ty, layout });
        self.first_member_named.entry((owner, name)).or_insert(position);
        position
    }

    /// A type that is printed as `ty` is, with a layout, or with a new struct at its heart.
    fn variant(&mut self, ty: Type, layout: MemberLayout, new_struct: bool) -> Type {
        let (kind, stride, row_major) = match self.kind(ty) {
            TypeKind::Array { element, length } => {
                let inner =
                    self.variant(element, MemberLayout { stride: None, ..layout }, new_struct);
                if inner == element && layout.stride.is_none() {
                    return ty;
                }
                (TypeKind::Array { element: inner, length }, layout.stride, false)
            }
            TypeKind::Struct if new_struct => (TypeKind::Struct, None, false),
            kind @ TypeKind::Numeric(numeric)
                if numeric.is_matrix() && (layout.row_major || layout.matrix_stride.is_some()) =>
            {
                let stride = layout.matrix_stride.or(self.explicit_stride(ty));
                (kind, stride, layout.row_major || self.is_row_major(ty))
            }
            _ => return ty,
        };
        let name = self.name_symbol(ty);
        let variant = self.push(kind, name);
        let data = self.data_mut(variant);
        (data.stride, data.row_major) = (stride, row_major);
        variant
    }

    /// The member of `owner` with this name whose type is printed as `ty` is. Structs that
    /// share a name can each have a member of one name, with different types.
    fn find_typed_member(&self, owner: Type, name: Symbol, ty: Type) -> Option<u32> {
        self.members_named(owner, name).find(|(_, m)| self.same_name(m.ty, ty)).map(|(at, _)| at)
    }

    fn members_named(&self, owner: Type, name: Symbol) -> impl Iterator<Item = (u32, &Member)> {
        let first = self.first_member_named.get(&(owner, name)).copied();
        let rest = first.map_or(&[][..], |first| &self.members(owner)[first as usize..]);
        (first.unwrap_or(0)..).zip(rest).filter(move |(_, member)| member.name == name)
    }

    /// The position of a member that a deref uses. It is added if the struct is not declared.
    pub fn learn_member(&mut self, owner: Type, name: &str, ty: Type) -> Option<u32> {
        if self.is_declared(owner) {
            return self.find_member(owner, name);
        }
        let known = self.names.find(name).and_then(|name| self.find_typed_member(owner, name, ty));
        Some(known.unwrap_or_else(|| self.add_member(owner, name, ty, MemberLayout::default())))
    }

    /// Takes note that an element of `array` was printed as `element`, a namesake of what the
    /// array's name suggests. Returns the type for the deref.
    pub fn learn_element(&mut self, array: Type, element: Type) -> Type {
        match self.kind(array) {
            TypeKind::Array { element: known, .. } if self.same_name(known, element) => known,
            TypeKind::Array { element: known, length } if self.similar(known, element) => {
                let uses_array =
                    |each| self.members(each).iter().any(|m| self.has_array(m.ty, array));
                if !self.any_struct_in(element, uses_array) {
                    self.data_mut(array).kind = TypeKind::Array { element, length };
                }
                element
            }
            _ => element,
        }
    }

    fn has_array(&self, ty: Type, array: Type) -> bool {
        let inner = |&each: &Type| self.element(each).filter(|_| self.is_array(each));
        std::iter::successors(Some(ty), inner).any(|each| each == array)
    }

    /// The member of `other` that a copy pairs with member `position` of `owner`.
    pub fn matching_member(&self, owner: Type, position: u32, other: Type) -> Option<u32> {
        if owner == other || self.is_declared(owner) && self.is_declared(other) {
            return Some(position).filter(|&at| (at as usize) < self.members(other).len());
        }
        let Member { name, ty, .. } = self.members(owner)[position as usize];
        let similar = || self.members_named(other, name).find(|(_, m)| self.similar(m.ty, ty));
        self.find_typed_member(other, name, ty).or_else(|| similar().map(|(at, _)| at))
    }

    /// Gives each of two types that are copied to each other the members that only the other
    /// is known to have. Tells whether there were any.
    pub fn share_members(&mut self, a: Type, b: Type) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![(a, b), (b, a)];
        let mut learnt = false;
        while let Some((from, to)) = pending.pop() {
            let (from, to) = (self.without_arrays(from), self.without_arrays(to));
            if from == to || !self.is_struct(to) || !seen.insert((from, to)) {
                continue;
            }
            for position in 0..self.members(from).len() as u32 {
                let Member { name, ty, .. } = self.members(from)[position as usize];
                match self.matching_member(from, position, to) {
                    Some(other) => pending.push((ty, self.members(to)[other as usize].ty)),
                    None if self.is_declared(to) || self.any_struct_in(ty, |each| each == to) => {}
                    None => {
                        let name = self.names[name].to_owned();
                        self.add_member(to, &name, ty, MemberLayout::default());
                        learnt = true;
                    }
                }
            }
        }
        learnt
    }

    /// A type that nests more than [`MAX_NESTING`] deep, if there is one.
    pub fn find_too_deep(&self) -> Option<Type> {
        let mut depths = FxHashMap::default();
        self.iter().find(|&ty| self.depth(ty, MAX_NESTING, &mut depths).is_none())
    }

    fn depth(&self, ty: Type, limit: usize, depths: &mut FxHashMap<Type, usize>) -> Option<usize> {
        if let Some(&depth) = depths.get(&ty) {
            return (depth <= limit).then_some(depth);
        }
        let element = self.element(ty).filter(|_| self.is_array(ty));
        let mut depth = 0;
        for part in self.members(ty).iter().map(|member| member.ty).chain(element) {
            depth = depth.max(1 + self.depth(part, limit.checked_sub(1)?, depths)?);
        }
        depths.insert(ty, depth);
        Some(depth)
    }
}
