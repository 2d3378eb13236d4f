//! GLSL types, as far as the text tells them.
//!
//! The text gives a type's name and little else, so a type is identified by its printed name.
//! Modern Mesa tells types of one name apart as `Foo` and `Foo#3`, or `uint[4]#7`; they often
//! differ only in a layout that is not printed.

use cranelift_entity::{EntityRef, entity_impl};
use rustc_hash::FxHashMap;

use super::{Member, Numeric, Scalar, Shape};
use crate::names::{Names, Symbol};

/// A type in a shader's [`Types`]. Plain scalars, vectors and matrices need no table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);
entity_impl!(Type, "type");

/// Handles below this one spell out a [`Numeric`].
const FIRST_IN_TABLE: usize = 1 << 12;

impl Type {
    pub const BOOL: Self = Self::vector(Scalar::Bool, 1);
    pub const UINT: Self = Self::vector(Scalar::Uint, 1);

    pub const fn numeric(Numeric { scalar, rows, columns }: Numeric) -> Self {
        Self((scalar as u32) << 8 | (columns as u32) << 5 | rows as u32)
    }

    pub const fn vector(scalar: Scalar, rows: u8) -> Self {
        Self::numeric(Numeric { scalar, rows, columns: 1 })
    }

    /// The boolean or unsigned type that holds a value of this shape.
    pub fn holding(shape: Shape) -> Self {
        let scalar = match shape.bits {
            1 => Scalar::Bool,
            8 => Scalar::Uint8,
            16 => Scalar::Uint16,
            64 => Scalar::Uint64,
            _ => Scalar::Uint,
        };
        Self::vector(scalar, shape.components)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Numeric(Numeric),
    /// `length` is `None` for `[]`.
    Array {
        element: Type,
        length: Option<u32>,
    },
    /// Any name that is nothing else. See [`Types::members`].
    Struct,
    /// A sampler, texture, image, atomic counter or cooperative matrix. Its name says which.
    Opaque,
}

#[derive(Clone)]
pub(super) struct TypeData {
    pub kind: TypeKind,
    pub name: Symbol,
    pub members: Vec<Member>,
    pub is_declared: bool,
    pub stride: Option<u32>,
    pub row_major: bool,
}

/// The types of one shader.
#[derive(Clone, Default)]
pub struct Types {
    pub(super) table: Vec<TypeData>,
    /// Of types and members.
    pub(super) names: Names,
    pub(super) by_name: FxHashMap<Symbol, Type>,
    pub(super) first_member_named: FxHashMap<(Type, Symbol), u32>,
    pub(super) declared: Vec<Type>,
}

impl Types {
    pub(super) fn data(&self, ty: Type) -> Option<&TypeData> {
        self.table.get(ty.index().checked_sub(FIRST_IN_TABLE)?)
    }

    pub(super) fn data_mut(&mut self, ty: Type) -> &mut TypeData {
        &mut self.table[ty.index() - FIRST_IN_TABLE]
    }

    /// Adds a type that its name does not lead to.
    pub(super) fn push(&mut self, kind: TypeKind, name: Symbol) -> Type {
        let members = Vec::new();
        let data =
            TypeData { kind, name, members, is_declared: false, stride: None, row_major: false };
        self.table.push(data);
        Type::new(FIRST_IN_TABLE + self.table.len() - 1)
    }

    /// Every type that is not a plain [`Numeric`].
    pub fn iter(&self) -> impl Iterator<Item = Type> + use<> {
        (FIRST_IN_TABLE..FIRST_IN_TABLE + self.table.len()).map(Type::new)
    }

    pub fn kind(&self, ty: Type) -> TypeKind {
        match self.data(ty) {
            Some(data) => data.kind,
            None => TypeKind::Numeric(Numeric {
                scalar: Scalar::ALL[ty.index() >> 8],
                rows: ty.0 as u8 & 31,
                columns: ty.0 as u8 >> 5,
            }),
        }
    }

    pub fn as_numeric(&self, ty: Type) -> Option<Numeric> {
        if let TypeKind::Numeric(numeric) = self.kind(ty) { Some(numeric) } else { None }
    }

    pub fn is_array(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array { .. })
    }

    pub fn is_struct(&self, ty: Type) -> bool {
        self.kind(ty) == TypeKind::Struct
    }

    /// The shape of a scalar or a vector.
    pub fn shape(&self, ty: Type) -> Option<Shape> {
        self.as_numeric(ty).filter(|numeric| !numeric.is_matrix()).map(Numeric::shape)
    }

    /// What an array deref gives: an element, a column or a component.
    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Array { element, .. } => Some(element),
            TypeKind::Numeric(numeric) if numeric.is_matrix() => {
                Some(Type::vector(numeric.scalar, numeric.rows))
            }
            TypeKind::Numeric(numeric) if numeric.rows > 1 => Some(Type::vector(numeric.scalar, 1)),
            _ => None,
        }
    }

    /// The number of elements, columns or components. `None` for an unsized array too.
    pub fn length(&self, ty: Type) -> Option<u32> {
        match self.kind(ty) {
            TypeKind::Array { length, .. } => length,
            TypeKind::Numeric(numeric) if numeric.is_matrix() => Some(numeric.columns.into()),
            TypeKind::Numeric(numeric) if numeric.rows > 1 => Some(numeric.rows.into()),
            _ => None,
        }
    }

    pub fn without_arrays(&self, mut ty: Type) -> Type {
        while let TypeKind::Array { element, .. } = self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// The bytes between elements, between a matrix's vectors, or between the components of a
    /// row-major matrix's column, if a name such as `mat4x16a0B` or a declaration gave them.
    pub fn explicit_stride(&self, ty: Type) -> Option<u32> {
        self.data(ty)?.stride
    }

    pub fn is_row_major(&self, ty: Type) -> bool {
        self.data(ty).is_some_and(|data| data.row_major)
    }

    /// Whether two types may differ only in layout, so that one can be copied to the other.
    pub fn similar(&self, a: Type, b: Type) -> bool {
        use TypeKind::{Array, Numeric, Opaque, Struct};
        match (self.kind(a), self.kind(b)) {
            _ if a == b => true,
            (Numeric(a), Numeric(b)) => a == b,
            (Array { element: a, length: m }, Array { element: b, length: n }) => {
                m == n && self.similar(a, b)
            }
            (Struct, Struct) | (Opaque, Opaque) => {
                // A struct without a name is `type#3`, but is blank in the name of its array.
                let names = [a, b].map(|ty| self.base_name(ty));
                names[0] == names[1] || names.iter().all(|name| matches!(&**name, "" | "type"))
            }
            _ => false,
        }
    }
}
