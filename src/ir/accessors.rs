//! Reading instructions.

use cranelift_entity::EntityRef;

use super::control_flow::Exit;
use super::function::Slot;
use super::{
    Alu, Block, Function, Inst, InstKind, Jump, Name, Shape, Spelling, Src, Tex, Use, Value,
};
use crate::diag::Span;
use crate::ops::{
    Access, AluOp, Barrier, Effect, Index, IndexKind, IndexType, IntrinsicOp, Key, Modes, Place,
    TexOp, TexSrc, Traits, idx,
};

impl Function {
    pub fn kind(&self, inst: Inst) -> InstKind {
        self.insts[inst].kind
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.insts[value].shape
    }

    pub fn bits(&self, value: Value) -> u8 {
        self.shape(value).bits
    }

    pub fn components(&self, value: Value) -> u8 {
        self.shape(value).components
    }

    pub fn has_result(&self, inst: Inst) -> bool {
        self.shape(inst) != Shape::NONE
    }

    /// The text that it came from, or that of the instruction that it was made for.
    pub fn span(&self, inst: Inst) -> Span {
        self.written[inst].span
    }

    pub fn value_name(&self, value: Value) -> Name {
        self.written[value].name
    }

    pub fn spelling(&self, inst: Inst) -> Spelling {
        self.written[inst].spelling
    }

    /// Whether it is printed as `div`. Edits do not keep this up to date.
    pub fn is_marked_divergent(&self, value: Value) -> bool {
        self.written[value].divergent
    }

    pub fn srcs(&self, inst: Inst) -> &[Src] {
        &self.srcs[self.insts[inst].srcs.range()]
    }

    /// The value of source `position`, without its swizzle.
    pub fn src(&self, inst: Inst, position: usize) -> Value {
        self.srcs(inst)[position].value
    }

    /// The number of components that `src` reads.
    pub fn width(&self, src: Src) -> u8 {
        if src.swizzle.is_empty() { self.components(src.value) } else { src.swizzle.len() }
    }

    /// Whether `src` reads all of its value, in order.
    pub fn is_whole(&self, src: Src) -> bool {
        src.swizzle.is_identity() && self.width(src) == self.components(src.value)
    }

    /// Every use of `value`, in no useful order.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + Clone + '_ {
        let next = |&slot: &Slot| self.links[slot].next.expand();
        std::iter::successors(self.insts[value].first_use.expand(), next).map(|slot| {
            let user = self.links[slot].user;
            Use { user, position: slot.index() - self.insts[user].srcs.start as usize }
        })
    }

    /// The user of each use.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.uses(value).map(|each| each.user)
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.insts[value].first_use.is_some()
    }

    pub fn only_use(&self, value: Value) -> Option<Use> {
        let mut uses = self.uses(value);
        uses.next().filter(|_| uses.next().is_none())
    }

    /// A bit for each component that some use reads.
    pub fn components_read(&self, value: Value) -> u16 {
        let swizzles = self.uses(value).map(|each| self.srcs(each.user)[each.position].swizzle);
        let whole = self.shape(value).mask();
        swizzles.fold(0, |mask, it| mask | if it.is_empty() { whole } else { it.mask() })
    }

    /// The block in which the value is needed: for a phi, the predecessor.
    pub fn block_of_use(&self, Use { user, position }: Use) -> Block {
        match self.kind(user) {
            InstKind::Phi => self.phi_predecessor(user, position),
            _ => self.block_of(user),
        }
    }

    pub fn as_alu(&self, inst: Inst) -> Option<Alu> {
        if let InstKind::Alu(alu) = self.insts[inst].kind { Some(alu) } else { None }
    }

    pub fn alu_op(&self, inst: Inst) -> Option<AluOp> {
        self.as_alu(inst).map(|alu| alu.op)
    }

    pub fn as_intrinsic(&self, inst: Inst) -> Option<IntrinsicOp> {
        if let InstKind::Intrinsic(op) = self.insts[inst].kind { Some(op) } else { None }
    }

    pub fn as_jump(&self, inst: Inst) -> Option<Jump> {
        if let InstKind::Jump(jump) = self.insts[inst].kind { Some(jump) } else { None }
    }

    pub fn as_tex(&self, inst: Inst) -> Option<&Tex> {
        let data = &self.insts[inst];
        matches!(data.kind, InstKind::Tex).then(|| &self.textures[data.data.start as usize])
    }

    /// Whether it is a `mov` or a `vec`.
    pub fn is_copy(&self, inst: Inst) -> bool {
        self.alu_op(inst).is_some_and(AluOp::is_copy)
    }

    pub fn is_phi(&self, inst: Inst) -> bool {
        matches!(self.insts[inst].kind, InstKind::Phi)
    }

    pub fn is_undef(&self, value: Value) -> bool {
        matches!(self.insts[value].kind, InstKind::Undef)
    }

    /// The components of a `load_const`, zero-extended.
    pub fn constant(&self, value: Value) -> Option<&[u64]> {
        let data = &self.insts[value];
        matches!(data.kind, InstKind::Const).then(|| &self.constants[data.data.range()])
    }

    /// The value of every component that `src` reads of a `load_const`, if they are all equal.
    #[inline]
    pub fn const_scalar(&self, src: impl Into<Src>) -> Option<u64> {
        let src = src.into();
        let values = self.constant(src.value)?;
        let read = |position| values[usize::from(src.swizzle.get(position))];
        (1..self.width(src)).all(|position| read(position) == read(0)).then(|| read(0))
    }

    /// Follows the first component of `src` through `mov` and `vec` to where it is computed.
    #[inline]
    pub fn chase_scalar(&self, src: impl Into<Src>) -> Src {
        let mut scalar = src.into().component(0);
        loop {
            let component = scalar.swizzle.get(0);
            scalar = match self.alu_op(scalar.value) {
                Some(AluOp::Mov) => self.srcs(scalar.value)[0].component(component),
                Some(op) if op.is_vec() => self.srcs(scalar.value)[usize::from(component)],
                _ => return scalar,
            };
        }
    }

    fn role(&self, inst: Inst, position: usize) -> usize {
        self.links[Slot::new(self.insts[inst].srcs.start as usize + position)].role as usize
    }

    pub fn phi_predecessor(&self, phi: Inst, position: usize) -> Block {
        self.exits[Exit::new(self.role(phi, position))]
    }

    pub fn phi_srcs(&self, phi: Inst) -> impl Iterator<Item = (Block, Value)> + Clone + '_ {
        let srcs = self.srcs(phi).iter().enumerate();
        srcs.map(move |(position, src)| (self.phi_predecessor(phi, position), src.value))
    }

    pub fn phi_src_from(&self, phi: Inst, predecessor: Block) -> Option<Value> {
        self.phi_srcs(phi).find(|&(block, _)| block == predecessor).map(|(_, value)| value)
    }

    pub fn tex_srcs(&self, tex: Inst) -> impl Iterator<Item = (TexSrc, Value)> + Clone + '_ {
        let srcs = self.srcs(tex).iter().enumerate();
        srcs.map(move |(position, src)| (TexSrc::ALL[self.role(tex, position)], src.value))
    }

    pub fn tex_src(&self, tex: Inst, role: TexSrc) -> Option<Value> {
        self.tex_srcs(tex).find(|&(each, _)| each == role).map(|(_, value)| value)
    }

    /// An intrinsic's indices, in the order in which they are printed.
    pub fn indices(&self, inst: Inst) -> &[Index] {
        let data = &self.insts[inst];
        match data.kind {
            InstKind::Intrinsic(_) | InstKind::UnknownIntrinsic(_) => {
                &self.indices[data.data.range()]
            }
            _ => &[],
        }
    }

    pub fn find_index<T: IndexType>(&self, inst: Inst, key: Key<T>) -> Option<T> {
        self.index_bits(inst, key.kind).map(T::from_bits)
    }

    /// An index, or its type's zero if the instruction lacks it.
    pub fn index<T: IndexType>(&self, inst: Inst, key: Key<T>) -> T {
        T::from_bits(self.index_bits(inst, key.kind).unwrap_or(0))
    }

    fn index_bits(&self, inst: Inst, kind: IndexKind) -> Option<u64> {
        self.indices(inst).iter().find(|index| index.kind == kind).map(|index| index.bits)
    }

    /// The value that a store writes, or that an atomic is given.
    pub fn stored_value(&self, inst: Inst) -> Option<Value> {
        Some(self.src(inst, self.as_intrinsic(inst)?.info().value_src?))
    }

    /// The components that a store writes.
    pub fn write_mask(&self, store: Inst) -> u16 {
        let whole = || self.stored_value(store).map_or(0, |value| self.shape(value).mask());
        self.find_index(store, idx::WRITE_MASK).map_or_else(whole, |mask| mask.0)
    }

    /// The indices of a scoped `barrier`.
    pub fn as_barrier(&self, inst: Inst) -> Option<Barrier> {
        (self.as_intrinsic(inst) == Some(IntrinsicOp::Barrier)).then(|| Barrier {
            execution_scope: self.index(inst, idx::EXECUTION_SCOPE),
            memory_scope: self.index(inst, idx::MEMORY_SCOPE),
            semantics: self.index(inst, idx::MEMORY_SEMANTICS),
            modes: self.index(inst, idx::MEMORY_MODES),
        })
    }

    /// Whether it may go when its result is unused.
    #[inline]
    pub fn is_removable(&self, inst: Inst) -> bool {
        match self.insts[inst].kind {
            InstKind::Alu(_) | InstKind::Const | InstKind::Undef => true,
            InstKind::Phi | InstKind::Deref(_) => true,
            _ => self.is_removable_access(inst),
        }
    }

    #[inline(never)]
    fn is_removable_access(&self, inst: Inst) -> bool {
        match self.insts[inst].kind {
            InstKind::Tex => self.as_tex(inst).is_some_and(|tex| tex.op != TexOp::Unknown),
            InstKind::Intrinsic(op) => op.is(Traits::REMOVABLE) && !self.is_volatile(inst),
            _ => false,
        }
    }

    pub fn is_volatile(&self, inst: Inst) -> bool {
        self.index(inst, idx::ACCESS).contains(Access::VOLATILE)
    }

    /// Whether it has no effect and reads nothing that changes, so that it gives the same result
    /// wherever its sources do. A [convergent](Self::is_convergent) one also needs the same
    /// invocations to be active.
    #[inline]
    pub fn is_pure(&self, inst: Inst) -> bool {
        match self.insts[inst].kind {
            InstKind::Intrinsic(op) => self.is_pure_intrinsic(inst, op),
            InstKind::Phi => false,
            _ => self.is_removable(inst),
        }
    }

    #[inline(never)]
    fn is_pure_intrinsic(&self, inst: Inst, op: IntrinsicOp) -> bool {
        let is_read_only = || match op.info().effect {
            _ if self.index(inst, idx::ACCESS).contains(Access::REORDERABLE) => true,
            Effect::Load(Place::Deref) => self
                .as_deref(self.src(inst, 0))
                .is_some_and(|deref| Modes::READ_ONLY.contains(deref.modes)),
            _ => false,
        };
        self.is_removable(inst) && (op.is(Traits::PURE) || is_read_only())
    }

    /// Whether it depends on which other invocations execute it.
    pub fn is_convergent(&self, inst: Inst) -> bool {
        match self.insts[inst].kind {
            InstKind::Alu(alu) => alu.op.is_derivative(),
            InstKind::Intrinsic(op) => op.is(Traits::CONVERGENT),
            InstKind::Tex => self.as_tex(inst).is_some_and(|tex| {
                tex.op.has_implicit_derivatives()
                    || tex.flags.contains(super::TexFlags::IMPLICIT_LOD)
            }),
            InstKind::Call(_) | InstKind::UnknownAlu(..) | InstKind::UnknownIntrinsic(_) => true,
            _ => false,
        }
    }
}
