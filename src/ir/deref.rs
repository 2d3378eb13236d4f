//! Derefs: paths into variables and through pointers.

use smallvec::SmallVec;

use super::{Function, Inst, InstKind, Type, Value, Var};
use crate::num::sign_extend;
use crate::ops::Modes;

/// A deref instruction, without its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Deref {
    pub kind: DerefKind,
    pub modes: Modes,
    /// The type of what it points to.
    pub ty: Type,
}

/// One step of a path. The first source of all but `Var` is the parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DerefKind {
    Var(Var),
    /// An element, column or component. See [`Function::array_index`].
    Array {
        in_bounds: bool,
    },
    /// Every element, in a copy.
    Wildcard,
    /// Pointer arithmetic. See [`Function::array_index`].
    PtrAsArray {
        in_bounds: bool,
    },
    /// A position in [`Types::members`](super::Types::members) of the parent's type.
    Member(u32),
    /// Its source may be any value.
    Cast {
        ptr_stride: u32,
        align_mul: u32,
        align_offset: u32,
    },
}

/// The index of an array deref.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayIndex {
    Constant(i64),
    Value(Value),
}

impl From<Value> for ArrayIndex {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<u32> for ArrayIndex {
    fn from(index: u32) -> Self {
        Self::Constant(index.into())
    }
}

impl Function {
    pub fn as_deref(&self, inst: Inst) -> Option<Deref> {
        if let InstKind::Deref(deref) = self.insts[inst].kind { Some(deref) } else { None }
    }

    /// The index of an `Array` or `PtrAsArray`: an immediate, or its second source, which
    /// counts as constant when it is a `load_const`.
    pub fn array_index(&self, deref: Inst) -> Option<ArrayIndex> {
        let (DerefKind::Array { .. } | DerefKind::PtrAsArray { .. }) = self.as_deref(deref)?.kind
        else {
            return None;
        };
        Some(match self.srcs(deref).get(1) {
            None => ArrayIndex::Constant(self.constants[self.insts[deref].data.range()][0] as i64),
            Some(src) => match self.constant(src.value) {
                Some(values) => ArrayIndex::Constant(sign_extend(values[0], self.bits(src.value))),
                None => ArrayIndex::Value(src.value),
            },
        })
    }

    /// The deref that this one steps from. A variable and a cast have none.
    pub fn deref_parent(&self, deref: Inst) -> Option<Inst> {
        match self.as_deref(deref)?.kind {
            DerefKind::Var(_) | DerefKind::Cast { .. } => None,
            _ => Some(self.src(deref, 0)),
        }
    }

    /// The variable deref or nearest cast that the path starts at.
    pub fn deref_root(&self, mut deref: Inst) -> Inst {
        while let Some(parent) = self.deref_parent(deref) {
            deref = parent;
        }
        deref
    }

    /// The steps from [`Self::deref_root`] to `deref`, both included.
    pub fn deref_path(&self, deref: Inst) -> SmallVec<[Inst; 6]> {
        let steps = std::iter::successors(Some(deref), |&step| self.deref_parent(step));
        let mut path: SmallVec<_> = steps.collect();
        path.reverse();
        path
    }

    /// The variable that a path without casts starts at.
    pub fn deref_variable(&self, deref: Inst) -> Option<Var> {
        match self.as_deref(self.deref_root(deref))?.kind {
            DerefKind::Var(var) => Some(var),
            _ => None,
        }
    }
}
