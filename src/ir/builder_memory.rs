//! Building intrinsics and derefs.

use smallvec::SmallVec;

use super::{
    ArrayIndex, Builder, Deref, DerefKind, Globals, Inst, InstKind, Shape, Src, Type, Types, Value,
    Var,
};
use crate::ops::{Barrier, Index, IndexKind, IntrinsicOp, Modes, Stage, WriteMask, idx};
use crate::small::CollectSmall;

impl Builder<'_> {
    /// An intrinsic with the indices that the function's dialect has, in Mesa's order.
    ///
    /// Those not in `given` are zero, but for a write mask, which is full, and an alignment,
    /// which is one component's. `shape` is [`Shape::NONE`] if there is no result.
    pub fn intrinsic(
        &mut self,
        op: IntrinsicOp,
        shape: Shape,
        srcs: &[Value],
        given: &[Index],
    ) -> Inst {
        let info = op.info();
        let data = info.value_src.map_or(shape, |position| self.func.shape(srcs[position]));
        let mut indices = SmallVec::<[Index; 8]>::new();
        for &(kind, presence) in info.indices {
            if presence.in_dialect(self.func.dialect) {
                let given = given.iter().copied().find(|index| index.kind == kind);
                indices.push(given.unwrap_or_else(|| data.default_index(kind)));
            }
        }
        let srcs: SmallVec<[Src; 4]> = srcs.iter().copied().map(Src::from).collect_small();
        let inst = self.func.create_intrinsic(InstKind::Intrinsic(op), shape, &srcs, &indices);
        self.insert(inst)
    }

    /// A system value or another intrinsic without sources and indices.
    pub fn load(&mut self, op: IntrinsicOp, shape: Shape) -> Value {
        self.intrinsic(op, shape, &[], &[])
    }

    pub fn barrier(&mut self, barrier: Barrier) -> Inst {
        let inst = self.intrinsic(IntrinsicOp::Barrier, Shape::NONE, &[], &[]);
        self.func.set_barrier(inst, barrier);
        inst
    }

    pub fn deref(
        &mut self,
        deref: Deref,
        shape: Shape,
        parent: Option<Value>,
        index: Option<ArrayIndex>,
    ) -> Inst {
        let inst = self.func.create_deref(deref, shape, parent, index);
        self.insert(inst)
    }

    pub fn deref_var(&mut self, globals: &Globals, var: Var) -> Inst {
        let (modes, ty) = (globals.variables[var].mode, globals.variables[var].ty);
        let deref = Deref { kind: DerefKind::Var(var), modes, ty };
        self.deref(deref, globals.deref_shape(var), None, None)
    }

    fn step(&mut self, parent: Inst, kind: DerefKind, ty: Type, index: Option<ArrayIndex>) -> Inst {
        let modes = self.func.as_deref(parent).expect("a deref").modes;
        self.deref(Deref { kind, modes, ty }, self.func.shape(parent), Some(parent), index)
    }

    fn pointee(&self, deref: Inst) -> Type {
        self.func.as_deref(deref).expect("a deref").ty
    }

    /// An element of an array, a column of a matrix or a component of a vector.
    pub fn deref_array(
        &mut self,
        types: &Types,
        parent: Inst,
        index: impl Into<ArrayIndex>,
    ) -> Inst {
        let element = types.element(self.pointee(parent)).expect("a type with elements");
        self.step(parent, DerefKind::Array { in_bounds: false }, element, Some(index.into()))
    }

    pub fn deref_wildcard(&mut self, types: &Types, parent: Inst) -> Inst {
        let element = types.element(self.pointee(parent)).expect("a type with elements");
        self.step(parent, DerefKind::Wildcard, element, None)
    }

    pub fn deref_member(&mut self, types: &Types, parent: Inst, member: u32) -> Inst {
        let ty = types.members(self.pointee(parent))[member as usize].ty;
        self.step(parent, DerefKind::Member(member), ty, None)
    }

    /// Loads the scalar or vector that `deref` points to.
    pub fn load_deref(&mut self, types: &Types, deref: Inst) -> Value {
        let shape = types.shape(self.pointee(deref)).expect("a scalar or a vector");
        self.intrinsic(IntrinsicOp::LoadDeref, shape, &[deref], &[])
    }

    /// Stores every component. Set `idx::WRITE_MASK` afterwards to store fewer.
    pub fn store_deref(&mut self, deref: Inst, value: Value) -> Inst {
        self.intrinsic(IntrinsicOp::StoreDeref, Shape::NONE, &[deref, value], &[])
    }

    pub fn copy_deref(&mut self, destination: Inst, source: Inst) -> Inst {
        self.intrinsic(IntrinsicOp::CopyDeref, Shape::NONE, &[destination, source], &[])
    }
}

impl Globals {
    /// The shape of a new deref of `var`.
    pub fn deref_shape(&self, var: Var) -> Shape {
        let is_wide = self.stage == Stage::Kernel || self.variables[var].mode == Modes::GLOBAL;
        Shape::scalar(if is_wide { 64 } else { 32 })
    }
}

impl Shape {
    /// What an index that is left out means, for an access to a value of this shape.
    pub fn default_index(self, kind: IndexKind) -> Index {
        match kind {
            IndexKind::WriteMask => Index::new(idx::WRITE_MASK, WriteMask(self.mask())),
            IndexKind::AlignMul if self.bits < 8 => Index::new(idx::ALIGN_MUL, 4),
            IndexKind::AlignMul => Index::new(idx::ALIGN_MUL, u32::from(self.bits / 8)),
            _ => Index::zero(kind),
        }
    }
}
