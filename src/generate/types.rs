//! Random types. Every struct is declared with its offsets and strides, so none needs `--layout`.

use super::Features;
use super::state::Generator;
use crate::ir::{Extent, LayoutRule, Layouts, MemberLayout, Numeric, Scalar, Type, TypeKind};
use crate::ops::{AluType, BaseType};

/// The most scalars and vectors in a type, since a variable of it is set with a store for each.
const MAX_LEAVES: u32 = 8;

impl Generator {
    pub fn declare_types(&mut self) {
        self.types.push(Type::UINT);
        for _ in 0..3 {
            let leaf = self.leaf_type();
            self.types.push(leaf);
        }
        if !self.has(Features::AGGREGATES) {
            return;
        }
        for name in ["Inner", "Outer"] {
            let members: Vec<Type> = (0..self.rng.u8(2..=3)).map(|_| self.member_type(3)).collect();
            let ty = self.declare_struct(name, &members);
            self.types.push(ty);
            let element = self.member_type(MAX_LEAVES / 2);
            if !self.globals.types.is_array(element) {
                let length = self.rng.u32(2..=MAX_LEAVES / self.leaves(element));
                let array = self.globals.types.array(element, Some(length));
                self.types.push(array);
            }
        }
    }

    fn leaf_type(&mut self) -> Type {
        let ty = match self.below(4) {
            0 if self.has(Features::FLOATS) => AluType::new(BaseType::Float, self.float_bits()),
            1 => AluType::new(BaseType::Int, self.int_bits()),
            _ => AluType::new(BaseType::Uint, self.int_bits()),
        };
        let components = self.components().max(self.components());
        Type::vector(Scalar::from_alu_type(ty).unwrap_or(Scalar::Uint), components)
    }

    pub fn any_type(&mut self) -> Type {
        let at = self.below(self.types.len());
        self.types[at]
    }

    /// A type that a buffer can hold, with at most `leaves` scalars and vectors.
    pub fn member_type(&mut self, leaves: u32) -> Type {
        let ty = self.any_type();
        let is_leaf = self.globals.types.shape(ty).is_some();
        match self.below(8) {
            _ if self.leaves(ty) > leaves => Type::UINT,
            0 | 1 if is_leaf && self.has(Features::AGGREGATES) => {
                let length = self.rng.u32(2..=leaves.min(5));
                self.globals.types.array(ty, Some(length))
            }
            2 if self.has(Features::AGGREGATES | Features::FLOATS | Features::VECTORS) => {
                let (rows, columns) = (self.rng.u8(2..=4), self.rng.u8(2..=3));
                Type::numeric(Numeric { scalar: Scalar::Float, rows, columns })
            }
            _ => ty,
        }
    }

    /// Memory that the outside does not see may also hold booleans and arrays of arrays.
    pub fn private_type(&mut self) -> Type {
        let ty = self.any_type();
        match self.below(10) {
            0 => Type::vector(Scalar::Bool, self.components()),
            1 if self.has(Features::AGGREGATES) && self.leaves(ty) <= MAX_LEAVES / 2 => {
                self.globals.types.array(ty, Some(2))
            }
            _ => ty,
        }
    }

    fn leaves(&self, ty: Type) -> u32 {
        let types = &self.globals.types;
        match types.kind(ty) {
            TypeKind::Numeric(numeric) => numeric.columns.into(),
            TypeKind::Array { element, length } => self.leaves(element) * length.unwrap_or(1),
            _ => types.members(ty).iter().map(|member| self.leaves(member.ty)).sum(),
        }
    }

    pub fn extent(&self, ty: Type) -> Extent {
        let mut layouts = Layouts::external(&self.globals.types, Some(LayoutRule::Std430));
        layouts.extent(ty).expect("every struct is declared")
    }

    pub fn declare_struct(&mut self, name: &str, members: &[Type]) -> Type {
        let names = ["a", "b", "c", "d", "e", "f"];
        self.declare_named(
            name,
            &names.into_iter().zip(members.iter().copied()).collect::<Vec<_>>(),
        )
    }

    /// Lays the members out as std430 does.
    pub fn declare_named(&mut self, name: &str, members: &[(&str, Type)]) -> Type {
        let owner = self.globals.types.parse(name).expect("a struct's name");
        self.globals.types.declare(owner);
        let mut end = 0u32;
        for &(name, ty) in members {
            let types = &self.globals.types;
            let element =
                types.element(ty).filter(|_| types.is_array(ty)).map(|it| self.extent(it));
            let matrix = types.as_numeric(types.without_arrays(ty)).filter(|it| it.is_matrix());
            // The two orders take the same room if the matrix is square.
            let row_major = matrix.is_some_and(|it| it.rows == it.columns) && self.chance(60);
            let Extent { size, align } = self.extent(ty);
            let layout = MemberLayout {
                offset: Some(end.next_multiple_of(align)),
                stride: element.map(|it| (it.size as u32).next_multiple_of(it.align)),
                matrix_stride: matrix.map(|it| 4 * u32::from(it.rows).next_power_of_two()),
                row_major,
            };
            end = end.next_multiple_of(align) + size as u32;
            self.globals.types.add_member(owner, name, ty, layout);
        }
        owner
    }
}
