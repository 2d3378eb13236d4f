//! Creating, placing, changing and removing instructions.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::function::{InstData, Link, Slice, Slot, Written};
use super::{
    ArrayIndex, Block, Changes, Content, Cursor, Deref, Function, Inst, InstKind, Name, Shape,
    Spelling, Src, Swizzle, Tex, Use, Value,
};
use crate::diag::Span;
use crate::ops::{Barrier, Index, IndexType, Key, TexSrc, idx};
use crate::small::CollectSmall;

/// Each of these makes an instruction that is in no block until it is [inserted](Self::insert).
/// [`Builder`](super::Builder) does both, and works out shapes and swizzles.
impl Function {
    #[inline]
    pub fn create(&mut self, kind: InstKind, shape: Shape, srcs: &[Src]) -> Inst {
        let name = Name::Number(self.next_number);
        self.next_number += u32::from(shape != Shape::NONE);
        self.written.push(Written {
            spelling: Spelling::Usual,
            divergent: false,
            name,
            span: Span::NONE,
        });
        let inst = self.insts.push(InstData {
            kind,
            content: Content::of(kind),
            class: Changes::of(kind),
            shape,
            edited: self.now,
            srcs: Slice { start: self.srcs.len() as u32, len: srcs.len() as u32 },
            data: Slice::default(),
            first_use: None.into(),
            run: None.into(),
            prev: None.into(),
            next: None.into(),
        });
        self.push_slots(inst, srcs);
        inst
    }

    pub fn create_const(&mut self, bits: u8, values: &[u64]) -> Value {
        let inst = self.create(InstKind::Const, Shape::new(bits, values.len() as u8), &[]);
        self.store_constants(inst, values);
        inst
    }

    /// `kind` is a known or unknown intrinsic, which gets exactly these indices.
    pub fn create_intrinsic(
        &mut self,
        kind: InstKind,
        shape: Shape,
        srcs: &[Src],
        indices: &[Index],
    ) -> Inst {
        let inst = self.create(kind, shape, srcs);
        self.insts[inst].data = Slice::append(&mut self.indices, indices.iter().copied());
        inst
    }

    pub fn create_deref(
        &mut self,
        deref: Deref,
        shape: Shape,
        parent: Option<Value>,
        index: Option<ArrayIndex>,
    ) -> Inst {
        let inst = self.create(InstKind::Deref(deref), shape, parent.map(Src::from).as_slice());
        match index {
            Some(ArrayIndex::Value(value)) => self.push_src(inst, value.into(), 0),
            Some(ArrayIndex::Constant(index)) => {
                self.insts[inst].data = Slice::append(&mut self.constants, [index as u64]);
            }
            None => {}
        }
        inst
    }

    pub fn create_tex(&mut self, tex: Tex, shape: Shape, srcs: &[(TexSrc, Value)]) -> Inst {
        let inst = self.create(InstKind::Tex, shape, &[]);
        self.insts[inst].data = Slice::append(&mut self.textures, [tex]);
        srcs.iter().for_each(|&(role, value)| self.push_src(inst, value.into(), role as u32));
        inst
    }
}

/// Placement.
impl Function {
    /// Puts an instruction that is in no block at `cursor`.
    pub fn insert(&mut self, inst: Inst, cursor: Cursor) {
        debug_assert!(self.insts[inst].run.is_none());
        let run = self.blocks[cursor.block].run;
        let prev = match cursor.before {
            Some(next) => std::mem::replace(&mut self.insts[next].prev, inst.into()),
            None => std::mem::replace(&mut self.runs[run].last, inst.into()),
        };
        match prev.expand() {
            Some(prev) => self.insts[prev].next = inst.into(),
            None => self.runs[run].first = inst.into(),
        }
        let data = &mut self.insts[inst];
        (data.run, data.prev, data.next) = (run.into(), prev, cursor.before.into());
        self.census[data.content as usize] += 1;
        (data.edited, self.runs[run].edited) = (self.now, self.now);
        self.changes |= data.class | Changes::NEW_CODE;
    }

    pub fn append(&mut self, inst: Inst, block: Block) {
        self.insert(inst, Cursor { block, before: None });
    }

    pub fn move_inst(&mut self, inst: Inst, cursor: Cursor) {
        if cursor.before != Some(inst) {
            self.unplace(inst);
            self.insert(inst, cursor);
        }
    }

    fn unplace(&mut self, inst: Inst) {
        let data = &mut self.insts[inst];
        let Some(run) = data.run.take() else { return };
        self.census[data.content as usize] -= 1;
        let (prev, next) = (data.prev.take(), data.next.take());
        self.runs[run].edited = self.now;
        match prev {
            Some(prev) => self.insts[prev].next = next.into(),
            None => self.runs[run].first = next.into(),
        }
        match next {
            Some(next) => self.insts[next].prev = prev.into(),
            None => self.runs[run].last = prev.into(),
        }
    }

    /// Removes an instruction and drops its sources. Its own uses must go too.
    pub fn remove(&mut self, inst: Inst) {
        self.changes |= self.insts[inst].class;
        self.unplace(inst);
        self.clear_srcs(inst);
    }

    /// Removes an instruction, and then those that only it needed.
    pub fn remove_with_dead_srcs(&mut self, inst: Inst) {
        let mut pending: SmallVec<[Value; 8]> =
            self.srcs(inst).iter().map(|s| s.value).collect_small();
        self.remove(inst);
        while let Some(value) = pending.pop() {
            if self.is_placed(value) && !self.is_used(value) && self.is_removable(value) {
                pending.extend(self.srcs(value).iter().map(|src| src.value));
                self.remove(value);
            }
        }
    }

    /// Gives every use of `old` to `new`, and removes `old`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replace_uses(old, new);
        self.remove(old);
    }

    /// Records an edit to `inst` in [`Self::take_changes`].
    #[inline]
    pub(super) fn touch(&mut self, inst: Inst) {
        self.stamp(inst);
        self.changes |= self.insts[inst].class | Changes::NEW_CODE;
    }
}

/// Sources and use lists.
impl Function {
    #[inline]
    fn link(&mut self, slot: Slot, value: Value) {
        let next = std::mem::replace(&mut self.insts[value].first_use, slot.into());
        let link = &mut self.links[slot];
        (link.prev, link.next) = (None.into(), next);
        if let Some(next) = next.expand() {
            self.links[next].prev = slot.into();
        }
    }

    #[inline]
    fn unlink(&mut self, slot: Slot) {
        let Link { prev, next, .. } = self.links[slot];
        let value = &mut self.insts[self.srcs[slot.index()].value];
        match prev.expand() {
            Some(prev) => self.links[prev].next = next,
            None => value.first_use = next,
        }
        if let Some(next) = next.expand() {
            self.links[next].prev = prev;
        }
        if matches!(value.kind, InstKind::Alu(_)) {
            value.edited = self.now;
        }
        self.changes |= Changes::LOST_USE;
    }

    fn slot(&self, inst: Inst, position: usize) -> Slot {
        let srcs = self.insts[inst].srcs;
        assert!(position < srcs.len as usize);
        Slot::new(srcs.start as usize + position)
    }

    pub(super) fn push_src(&mut self, inst: Inst, src: Src, role: u32) {
        let old = self.insts[inst].srcs.range();
        if old.end != self.srcs.len() {
            // Only the last sources in the pool can grow.
            self.insts[inst].srcs.start = self.srcs.len() as u32;
            for slot in old.map(Slot::new) {
                self.unlink(slot);
                self.push_slot(inst, self.srcs[slot.index()], self.links[slot].role);
            }
        }
        self.push_slot(inst, src, role);
        self.insts[inst].srcs.len += 1;
    }

    #[inline(always)]
    pub(super) fn push_slot(&mut self, user: Inst, src: Src, role: u32) {
        self.srcs.push(src);
        let slot = self.links.push(Link { user, prev: None.into(), next: None.into(), role });
        self.link(slot, src.value);
    }

    #[inline(always)]
    fn push_slots(&mut self, user: Inst, srcs: &[Src]) {
        for &src in srcs {
            self.push_slot(user, src, 0);
        }
    }

    fn clear_srcs(&mut self, inst: Inst) {
        std::mem::take(&mut self.insts[inst].srcs)
            .range()
            .for_each(|at| self.unlink(Slot::new(at)));
    }

    /// Sets a source's value and swizzle.
    pub fn set_src(&mut self, inst: Inst, position: usize, src: Src) {
        let slot = self.slot(inst, position);
        self.srcs[slot.index()].swizzle = src.swizzle;
        self.set_slot(Use { user: inst, position }, slot, src.value);
    }

    #[inline]
    fn set_slot(&mut self, Use { user, position }: Use, slot: Slot, value: Value) {
        self.unlink(slot);
        let old = std::mem::replace(&mut self.srcs[slot.index()].value, value);
        self.link(slot, value);
        let is_stored =
            self.as_intrinsic(user).is_some_and(|op| op.info().value_src == Some(position));
        if is_stored && [old, value].iter().all(|&each| self.as_deref(each).is_none()) {
            self.stamp(user);
            self.changes |= Changes::STORED_VALUE | Changes::NEW_CODE;
        } else {
            self.touch(user);
        }
    }

    /// Sets a source's value, and keeps its swizzle.
    pub fn set_use(&mut self, each: Use, value: Value) {
        self.set_slot(each, self.slot(each.user, each.position), value);
    }

    /// Replaces all sources of an instruction that is not a phi or a texture.
    pub fn set_srcs(&mut self, inst: Inst, srcs: &[Src]) {
        self.clear_srcs(inst);
        self.insts[inst].srcs = Slice { start: self.srcs.len() as u32, len: srcs.len() as u32 };
        self.push_slots(inst, srcs);
        self.touch(inst);
    }

    /// Removes one source of a phi or a texture. The last source takes its position.
    pub fn swap_remove_src(&mut self, inst: Inst, position: usize) {
        let last = self.slot(inst, self.srcs(inst).len() - 1);
        let slot = self.slot(inst, position);
        self.links[slot].role = self.links[last].role;
        self.set_src(inst, position, self.srcs[last.index()]);
        self.unlink(last);
        self.insts[inst].srcs.len -= 1;
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        self.replace_uses_if(old, new, |_, _| true);
    }

    pub fn replace_uses_if(
        &mut self,
        old: Value,
        new: Value,
        mut pick: impl FnMut(&Self, Use) -> bool,
    ) {
        let mut next = self.insts[old].first_use.expand().filter(|_| old != new);
        while let Some(slot) = next {
            let Link { user, next: after, .. } = self.links[slot];
            let each = Use { user, position: slot.index() - self.insts[user].srcs.start as usize };
            if pick(self, each) {
                self.set_slot(each, slot, new);
            }
            next = after.expand();
        }
    }
}

/// Phis. Splitting and joining blocks keeps their sources right; a pass that adds or removes an
/// edge updates them itself.
impl Function {
    /// Adds a phi without sources after the other phis of `block`.
    pub fn create_phi(&mut self, block: Block, shape: Shape) -> Value {
        let phi = self.create(InstKind::Phi, shape, &[]);
        self.insert(phi, self.after_phis(block));
        phi
    }

    /// Adds a phi without sources at the top of `block`, however many phis it has.
    pub fn prepend_phi(&mut self, block: Block, shape: Shape) -> Value {
        let phi = self.create(InstKind::Phi, shape, &[]);
        self.insert(phi, self.start_of(block));
        phi
    }

    /// Takes constant time when a phi's sources are added one after another.
    pub fn add_phi_src(&mut self, phi: Inst, predecessor: Block, value: Value) {
        let src = Src { value, swizzle: Swizzle::WHOLE };
        self.push_src(phi, src, self.blocks[predecessor].exit.as_u32());
        self.touch(phi);
    }

    /// Removes the source for `predecessor` from each phi of `block`.
    pub fn remove_phi_srcs(&mut self, block: Block, predecessor: Block) {
        self.for_phi_srcs(block, predecessor, Self::swap_remove_src);
    }

    /// Makes each phi of `block` take from `new` what it took from `old`.
    pub fn retarget_phi_srcs(&mut self, block: Block, old: Block, new: Block) {
        self.for_phi_srcs(block, old, |func, phi, position| {
            let slot = func.slot(phi, position);
            func.links[slot].role = func.blocks[new].exit.as_u32();
            func.touch(phi);
        });
    }

    fn for_phi_srcs(&mut self, block: Block, from: Block, edit: impl Fn(&mut Self, Inst, usize)) {
        let mut next = self.first_inst(block);
        while let Some(phi) = next.filter(|&inst| self.is_phi(inst)) {
            let position = self.phi_srcs(phi).position(|(each, _)| each == from);
            if let Some(position) = position {
                edit(self, phi, position);
            }
            next = self.next_inst(phi);
        }
    }
}

/// The rest of an instruction.
impl Function {
    /// Changes the operation, flags, deref or callee, within one variant of [`InstKind`].
    pub fn set_kind(&mut self, inst: Inst, kind: InstKind) {
        let old = self.replace_kind(inst, kind);
        debug_assert_eq!(std::mem::discriminant(&old), std::mem::discriminant(&kind));
        self.written[inst].spelling = Spelling::Usual;
        self.touch(inst);
    }

    /// Makes `inst` compute the same value another way. Its name, place and uses stay.
    pub fn redefine(&mut self, inst: Inst, kind: InstKind, srcs: &[Src]) {
        debug_assert!(matches!(kind, InstKind::Alu(_) | InstKind::Undef | InstKind::Const));
        self.touch(inst);
        self.replace_kind(inst, kind);
        self.written[inst].spelling = Spelling::Usual;
        self.set_srcs(inst, srcs);
        let mut next = self.insts[inst].first_use;
        while let Some(slot) = next.expand() {
            self.touch(self.links[slot].user);
            next = self.links[slot].next;
        }
    }

    /// [Redefines](Self::redefine) an instruction that is not a phi as a constant.
    pub fn turn_into_const(&mut self, inst: Inst, values: &[u64]) {
        self.redefine(inst, InstKind::Const, &[]);
        self.insts[inst].shape.components = values.len() as u8;
        self.store_constants(inst, values);
    }

    fn store_constants(&mut self, inst: Inst, values: &[u64]) {
        let mask = crate::num::mask(self.bits(inst));
        let values = values.iter().map(|value| value & mask);
        self.insts[inst].data = Slice::append(&mut self.constants, values);
    }

    pub fn set_shape(&mut self, value: Value, shape: Shape) {
        self.insts[value].shape = shape;
        self.touch(value);
    }

    pub fn set_span(&mut self, inst: Inst, span: Span) {
        self.written[inst].span = span;
    }

    pub fn set_value_name(&mut self, value: Value, name: Name) {
        self.written[value].name = name;
    }

    /// Gives `value` a number that no other has had.
    pub fn set_fresh_name(&mut self, value: Value) {
        self.written[value].name = Name::Number(self.next_number);
        self.next_number += 1;
    }

    pub fn set_spelling(&mut self, inst: Inst, spelling: Spelling) {
        self.written[inst].spelling = spelling;
    }

    pub fn mark_divergent(&mut self, value: Value, divergent: bool) {
        self.written[value].divergent = divergent;
    }

    /// Sets an index, and tells whether the instruction has it: older releases lack some.
    pub fn set_index<T: IndexType>(&mut self, inst: Inst, key: Key<T>, value: T) -> bool {
        let position = self.indices(inst).iter().position(|index| index.kind == key.kind);
        if let Some(position) = position {
            let index = &mut self.indices[self.insts[inst].data.start as usize + position];
            if index.bits != value.to_bits() {
                *index = Index::new(key, value);
                self.touch(inst);
            }
        }
        position.is_some()
    }

    /// Replaces all indices of an intrinsic.
    pub fn set_indices(&mut self, inst: Inst, indices: &[Index]) {
        self.insts[inst].data = Slice::append(&mut self.indices, indices.iter().copied());
        self.touch(inst);
    }

    pub fn set_barrier(&mut self, inst: Inst, barrier: Barrier) {
        self.set_index(inst, idx::EXECUTION_SCOPE, barrier.execution_scope);
        self.set_index(inst, idx::MEMORY_SCOPE, barrier.memory_scope);
        self.set_index(inst, idx::MEMORY_SEMANTICS, barrier.semantics);
        self.set_index(inst, idx::MEMORY_MODES, barrier.modes);
    }
}
