//! Builds SSA form for values that have several definitions.
//!
//! Phis may go on the iterated dominance frontier of the definitions (Cytron et al., "Efficiently
//! Computing Static Single Assignment Form and the Control Dependence Graph"), but each is made
//! only when something reads it. Instead of a renaming walk, the definition that dominates a
//! block is found by binary search, so a variable costs nothing in blocks that do not mention it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::analysis::{Cfg, Dominance};
use crate::ir::{Block, Function, InstKind, Shape, Value};

/// A value with several definitions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// A block that defines a slot, or in which its definitions meet.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Site(u32);
entity_impl!(Site, "site");

struct SiteData {
    block: Block,
    is_join: bool,
    /// The latest definition, or else the phi, once there is one.
    value: PackedOption<Value>,
    /// The nearest site that dominates this one.
    above: PackedOption<Site>,
}

struct SlotData {
    shape: Shape,
    /// Its part of `SsaBuilder::spans`.
    spans: std::ops::Range<usize>,
    undefined: PackedOption<Value>,
}

/// [Declare](Self::declare) each slot, then [`set`](Self::set) and [`get`](Self::get) it in the
/// order of the text, then [`finish`](Self::finish). Control flow must not change meanwhile.
pub struct SsaBuilder {
    cfg: Cfg,
    dominance: Dominance,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    slots: PrimaryMap<Slot, SlotData>,
    sites: PrimaryMap<Site, SiteData>,
    /// From which preorder number on a site is the nearest that dominates.
    spans: Vec<(u32, PackedOption<Site>)>,
    /// The last slot that had a site in each block, and the last that had a join there.
    marks: SecondaryMap<Block, [PackedOption<Slot>; 2]>,
    unfilled: Vec<(Slot, Value)>,
}

impl SsaBuilder {
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominance = Dominance::new(&cfg);
        let frontiers = dominance.frontiers(&cfg);
        let (slots, sites, spans, marks, unfilled) = Default::default();
        Self { cfg, dominance, frontiers, slots, sites, spans, marks, unfilled }
    }

    /// The preorder numbers of the blocks that `block` dominates. One that is never reached
    /// stands alone.
    fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        self.dominance.subtree(block).unwrap_or_else(|| {
            let number = self.cfg.blocks().len() as u32 + self.cfg.number(block);
            number..number + 1
        })
    }

    /// Adds a slot that is set in `blocks`, which may repeat.
    pub fn declare(&mut self, shape: Shape, blocks: impl IntoIterator<Item = Block>) -> Slot {
        let slot = self.slots.next_key();
        let mark = PackedOption::from(slot);
        let mut found: SmallVec<[Block; 8]> = SmallVec::new();
        let is_new = |seen: &mut PackedOption<Slot>| std::mem::replace(seen, mark) != mark;
        found.extend(blocks.into_iter().filter(|&block| is_new(&mut self.marks[block][0])));
        let mut next = 0;
        while let Some(&block) = found.get(next) {
            for &join in &self.frontiers[block] {
                self.marks[join][1] = mark;
                found.extend(is_new(&mut self.marks[join][0]).then_some(join));
            }
            next += 1;
        }
        found.sort_unstable_by_key(|&block| self.subtree(block).start);

        let start = self.spans.len();
        let mut open: SmallVec<[(Site, u32); 8]> = SmallVec::new();
        for block in found.into_iter().map(Some).chain([None]) {
            let numbers = block.map_or(u32::MAX..u32::MAX, |block| self.subtree(block));
            while let Some(&(_, end)) = open.last().filter(|&&(_, end)| end <= numbers.start) {
                open.pop();
                self.spans.push((end, open.last().map(|outer| outer.0).into()));
            }
            if let Some(block) = block {
                let above = open.last().map(|outer| outer.0).into();
                let is_join = self.marks[block][1] == mark;
                let site = self.sites.push(SiteData { block, is_join, value: None.into(), above });
                self.spans.push((numbers.start, site.into()));
                open.push((site, numbers.end));
            }
        }
        self.slots.push(SlotData { shape, spans: start..self.spans.len(), undefined: None.into() })
    }

    fn nearest_site(&self, slot: Slot, block: Block) -> Option<Site> {
        let (spans, number) = (&self.spans[self.slots[slot].spans.clone()], self.subtree(block));
        spans[..spans.partition_point(|span| span.0 <= number.start)].last()?.1.expand()
    }

    /// Defines the slot in one of the blocks that it was declared with.
    pub fn set(&mut self, slot: Slot, block: Block, value: Value) {
        let site = self.nearest_site(slot, block).expect("the block was declared");
        debug_assert_eq!(self.sites[site].block, block);
        self.sites[site].value = value.into();
    }

    /// The slot's value in `block`, after the definitions so far.
    pub fn get(&mut self, func: &mut Function, slot: Slot, block: Block) -> Value {
        let shape = self.slots[slot].shape;
        let mut next = self.nearest_site(slot, block);
        while let Some(site) = next {
            let site = &mut self.sites[site];
            if site.value.is_none() && site.is_join {
                site.value = func.prepend_phi(site.block, shape).into();
                self.unfilled.extend(site.value.map(|phi| (slot, phi)));
            }
            if let Some(value) = site.value.expand() {
                return value;
            }
            next = site.above.expand();
        }
        self.slots[slot].undefined.expand().unwrap_or_else(|| {
            let undefined = func.create(InstKind::Undef, shape, &[]);
            func.insert(undefined, func.start_of(func.entry_block()));
            self.slots[slot].undefined = undefined.into();
            undefined
        })
    }

    /// Gives the phis their sources, and returns how many phis there are.
    pub fn finish(mut self, func: &mut Function) -> usize {
        let mut count = 0;
        let mut sources = Vec::new();
        while let Some((slot, phi)) = self.unfilled.pop() {
            let block = func.block_of(phi);
            for position in 0..self.cfg.predecessors(block).len() {
                let from = self.cfg.predecessors(block)[position];
                sources.push((from, self.get(func, slot, from)));
            }
            sources.drain(..).for_each(|(from, value)| func.add_phi_src(phi, from, value));
            count += 1;
        }
        count
    }
}
