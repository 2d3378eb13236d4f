//! Copying code, within a function or from another.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::function::{Slice, Slot, Written};
use super::{
    Block, Cursor, DerefKind, Fragment, Function, Inst, InstKind, NodeKind, Region, Src, Value, Var,
};

/// What stands for each original in a copy. Entries made beforehand substitute: an instruction
/// that has one is not copied. Anything without an entry stands for itself.
#[derive(Clone, Default)]
pub struct CopyMap {
    pub values: FxHashMap<Value, Value>,
    pub blocks: FxHashMap<Block, Block>,
    pub variables: FxHashMap<Var, Var>,
}

impl CopyMap {
    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }
}

impl Function {
    /// Copies one instruction that is not a phi to `cursor`, with the same sources.
    pub fn duplicate(&mut self, inst: Inst, cursor: Cursor) -> Inst {
        let copy = self.copy_inst(None, inst, &CopyMap::default());
        self.insert(copy, cursor);
        copy
    }

    /// Copies a region of `origin`, or of this function for `None`.
    ///
    /// Phis in the region's first block need entries in `map`. Inserting the fragment joins its
    /// first block to the cursor's, so that block's entry in `map` then goes stale.
    pub fn copy_region(
        &mut self,
        origin: Option<&Self>,
        region: Region,
        map: &mut CopyMap,
    ) -> Fragment {
        let fragment = self.create_fragment();
        let mut phis = Vec::new();
        self.copy_into(origin, region, fragment.region(), map, &mut phis);
        // A phi may name a block and a value that come later.
        for (phi, copy) in phis {
            let srcs: Vec<(Block, Value)> = origin.unwrap_or(self).phi_srcs(phi).collect();
            for (block, value) in srcs {
                self.add_phi_src(copy, map.block(block), map.value(value));
            }
        }
        fragment
    }

    fn copy_into(
        &mut self,
        origin: Option<&Self>,
        region: Region,
        target: Region,
        map: &mut CopyMap,
        phis: &mut Vec<(Inst, Inst)>,
    ) {
        let mut block = origin.unwrap_or(self).first_block(region);
        loop {
            let end = self.last_block(target);
            map.blocks.insert(block, end);
            self.copy_insts(origin, block, end, map, phis);
            let Some(node) = origin.unwrap_or(self).node_after(block) else { return };
            let data = origin.unwrap_or(self).nodes[node].clone();
            let (copy, regions) = match data.kind {
                NodeKind::If(old) => {
                    let condition = map.value(origin.unwrap_or(self).condition(old));
                    let (copy, new) = self.insert_if(self.end_of(end), condition);
                    map.values.insert(old.test, new.test);
                    (copy, [Some((old.then_arm, new.then_arm)), Some((old.else_arm, new.else_arm))])
                }
                NodeKind::Loop(old) => {
                    let (copy, new) = self.insert_loop(self.end_of(end));
                    let rest = old.continuing.map(|rest| (rest, self.add_continue_construct(copy)));
                    (copy, [Some((old.body, new.body)), rest])
                }
            };
            self.set_hint(copy, data.hint);
            self.set_node_span(copy, data.span);
            for (old, new) in regions.into_iter().flatten() {
                self.copy_into(origin, old, new, map, phis);
            }
            block = data.after;
        }
    }

    fn copy_insts(
        &mut self,
        origin: Option<&Self>,
        block: Block,
        target: Block,
        map: &mut CopyMap,
        phis: &mut Vec<(Inst, Inst)>,
    ) {
        let mut next = origin.unwrap_or(self).first_inst(block);
        while let Some(inst) = next {
            next = origin.unwrap_or(self).next_inst(inst);
            if !map.values.contains_key(&inst) {
                let copy = self.copy_inst(origin, inst, map);
                self.append(copy, target);
                map.values.insert(inst, copy);
                phis.extend(self.is_phi(copy).then_some((inst, copy)));
            }
        }
    }

    /// A copy that is in no block. A phi gets no sources.
    pub fn copy_inst(&mut self, origin: Option<&Self>, inst: Inst, map: &CopyMap) -> Inst {
        let mut data = origin.unwrap_or(self).insts[inst].clone();
        if let InstKind::Deref(deref) = &mut data.kind
            && let DerefKind::Var(var) = &mut deref.kind
        {
            *var = map.variables.get(var).copied().unwrap_or(*var);
        }
        let copy = self.create(data.kind, data.shape, &[]);
        let Written { span, divergent, .. } = origin.unwrap_or(self).written[inst];
        (self.written[copy].span, self.written[copy].divergent) = (span, divergent);
        self.insts[copy].data = match data.kind {
            InstKind::Const | InstKind::Deref(_) => {
                copy_slice(&mut self.constants, origin.map(|from| &*from.constants), data.data)
            }
            InstKind::Intrinsic(_) | InstKind::UnknownIntrinsic(_) => {
                copy_slice(&mut self.indices, origin.map(|from| &*from.indices), data.data)
            }
            InstKind::Tex => {
                copy_slice(&mut self.textures, origin.map(|from| &*from.textures), data.data)
            }
            _ => Slice::default(),
        };
        if matches!(data.kind, InstKind::Phi) {
            return copy;
        }
        self.insts[copy].srcs.len = data.srcs.len;
        for slot in data.srcs.range() {
            let from = origin.unwrap_or(self);
            let (src, role) = (from.srcs[slot], from.links[Slot::new(slot)].role);
            self.push_slot(copy, Src { value: map.value(src.value), ..src }, role);
        }
        copy
    }
}

fn copy_slice<T: Copy>(pool: &mut Vec<T>, origin: Option<&[T]>, slice: Slice) -> Slice {
    let start = pool.len() as u32;
    match origin {
        Some(origin) => pool.extend_from_slice(&origin[slice.range()]),
        None => pool.extend_from_within(slice.range()),
    }
    Slice { start, len: slice.len }
}
