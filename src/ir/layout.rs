//! Where the parts of a type lie in memory.

use rustc_hash::FxHashMap;

use super::{Numeric, Type, TypeKind, Types};
use crate::diag::{Diagnostic, Span};
use crate::ops::named::named_enum;

named_enum! {
    /// One of the layouts of Vulkan's buffers.
    pub enum LayoutRule {
        Std430 = "std430",
        Std140 = "std140",
        Scalar = "scalar",
    }
}

/// A size and an alignment, in bytes. Sizes saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub size: u64,
    pub align: u32,
}

/// A fact about a layout that the text does not give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingLayout {
    /// The struct is not declared.
    Declaration(Type),
    /// Nothing gives this type's offsets or strides, and no rule was chosen.
    Rule(Type),
    /// The type is opaque.
    Size(Type),
}

impl MissingLayout {
    /// The error for the instruction or variable at `span`, which needs the fact.
    pub fn diagnostic(self, types: &Types, span: Span) -> Diagnostic {
        let (Self::Declaration(ty) | Self::Rule(ty) | Self::Size(ty)) = self;
        let name = types.name(ty);
        let rules = "--layout=std140|std430|scalar";
        let error = Diagnostic::error(format!("the layout of `{name}` is not known")).at(span);
        match self {
            Self::Declaration(_) => error.help(format!(
                "declare `struct {name} {{ … }}`, and give its members `offset=` or choose {rules}"
            )),
            Self::Rule(_) if types.is_struct(ty) => {
                error.help(format!("choose {rules}, or give the members `offset=`"))
            }
            Self::Rule(_) => error
                .help(format!("choose {rules}, or give the member `stride=` or `matrix_stride=`")),
            Self::Size(_) => error.note("an opaque type has no size"),
        }
    }
}

/// Computes layouts under one rule. Explicit offsets and strides come first.
pub struct Layouts<'t> {
    types: &'t Types,
    rule: Option<LayoutRule>,
    /// Whether the members that are known may stand for all.
    is_private: bool,
    structs: FxHashMap<Type, (Extent, Vec<u64>)>,
}

type Found<T> = Result<T, MissingLayout>;

fn align_up(offset: u64, align: u32) -> u64 {
    offset.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX)
}

impl<'t> Layouts<'t> {
    /// For memory whose layout nothing outside the shader sees: packed, with each scalar
    /// aligned, from the members that are known.
    pub fn private(types: &'t Types) -> Self {
        Self { is_private: true, ..Self::external(types, Some(LayoutRule::Scalar)) }
    }

    /// For buffers and push constants, whose layout is never guessed.
    pub fn external(types: &'t Types, rule: Option<LayoutRule>) -> Self {
        Self { types, rule, is_private: false, structs: FxHashMap::default() }
    }

    fn rule_for(&self, ty: Type) -> Found<LayoutRule> {
        self.rule.ok_or(MissingLayout::Rule(ty))
    }

    fn vector(&self, numeric: Numeric, components: u8) -> Extent {
        let bytes = u32::from(numeric.scalar.bytes());
        let is_packed = matches!(self.rule, None | Some(LayoutRule::Scalar));
        let aligned = if is_packed { 1 } else { components.next_power_of_two() };
        Extent { size: u64::from(bytes * u32::from(components)), align: bytes * u32::from(aligned) }
    }

    /// The alignment of an array or struct whose parts need `align`.
    fn aggregate_align(&self, align: u32) -> u32 {
        if self.rule == Some(LayoutRule::Std140) { align.max(16) } else { align }
    }

    /// The stride and alignment of a sequence `ty` of `element`s.
    fn sequence(&self, ty: Type, element: Extent) -> Found<(u64, u32)> {
        let align = self.aggregate_align(element.align);
        match self.types.explicit_stride(ty) {
            Some(stride) => Ok((stride.into(), align)),
            None => self.rule_for(ty).map(|_| (align_up(element.size, align), align)),
        }
    }

    /// The stride and alignment of a matrix's columns, or rows if it is row-major, and how many
    /// there are.
    fn matrix(&self, ty: Type, matrix: Numeric) -> Found<(u64, u32, u8)> {
        let (length, count) = match self.types.is_row_major(ty) {
            true => (matrix.columns, matrix.rows),
            false => (matrix.rows, matrix.columns),
        };
        let (stride, align) = self.sequence(ty, self.vector(matrix, length))?;
        Ok((stride, align, count))
    }

    /// An unsized array has size 0.
    pub fn extent(&mut self, ty: Type) -> Found<Extent> {
        match self.types.kind(ty) {
            TypeKind::Numeric(matrix) if matrix.is_matrix() => {
                let (stride, align, count) = self.matrix(ty, matrix)?;
                Ok(Extent { size: stride * u64::from(count), align })
            }
            TypeKind::Numeric(vector) => Ok(self.vector(vector, vector.rows)),
            TypeKind::Array { element, length } => {
                let element = self.extent(element)?;
                let (stride, align) = self.sequence(ty, element)?;
                Ok(Extent { size: stride.saturating_mul(length.unwrap_or(0).into()), align })
            }
            TypeKind::Struct => self.lay_out_struct(ty).map(|(extent, _)| *extent),
            TypeKind::Opaque => Err(MissingLayout::Size(ty)),
        }
    }

    /// The bytes from one array deref of `ty` to the next. Those of a column's components
    /// depend on its matrix: see [`Self::column_component_stride`].
    pub fn stride(&mut self, ty: Type) -> Found<u64> {
        match self.types.kind(ty) {
            TypeKind::Numeric(matrix) if self.types.is_row_major(ty) => {
                Ok(matrix.scalar.bytes().into())
            }
            TypeKind::Numeric(matrix) if matrix.is_matrix() => Ok(self.matrix(ty, matrix)?.0),
            TypeKind::Numeric(vector) => {
                Ok(self.types.explicit_stride(ty).unwrap_or(vector.scalar.bytes().into()).into())
            }
            TypeKind::Array { element, .. } => match self.types.explicit_stride(ty) {
                Some(stride) => Ok(stride.into()),
                None => {
                    let element = self.extent(element)?;
                    Ok(self.sequence(ty, element)?.0)
                }
            },
            TypeKind::Struct | TypeKind::Opaque => Err(MissingLayout::Size(ty)),
        }
    }

    /// The bytes between the components of one column of the matrix `ty`.
    pub fn column_component_stride(&self, ty: Type) -> Found<u64> {
        let matrix = self.types.as_numeric(ty).ok_or(MissingLayout::Size(ty))?;
        match self.types.is_row_major(ty) {
            true => Ok(self.matrix(ty, matrix)?.0),
            false => Ok(matrix.scalar.bytes().into()),
        }
    }

    pub fn member_offset(&mut self, owner: Type, member: u32) -> Found<u64> {
        match self.types.members(owner)[member as usize].layout.offset {
            Some(offset) => Ok(offset.into()),
            None => Ok(self.lay_out_struct(owner)?.1[member as usize]),
        }
    }

    fn lay_out_struct(&mut self, ty: Type) -> Found<&(Extent, Vec<u64>)> {
        if !self.structs.contains_key(&ty) {
            if !self.is_private && !self.types.is_declared(ty) {
                return Err(MissingLayout::Declaration(ty));
            }
            let (mut next, mut end, mut align) = (0, 0, self.aggregate_align(1));
            let mut offsets = Vec::new();
            for member in self.types.members(ty) {
                let extent = self.extent(member.ty)?;
                let offset = match member.layout.offset {
                    Some(offset) => offset.into(),
                    None => self.rule_for(ty).map(|_| align_up(next, extent.align))?,
                };
                offsets.push(offset);
                next = offset.saturating_add(extent.size);
                (end, align) = (end.max(next), align.max(extent.align));
            }
            self.structs.insert(ty, (Extent { size: align_up(end, align), align }, offsets));
        }
        Ok(&self.structs[&ty])
    }
}
