//! Builds SSA form for values that have several definitions.
//!
//! Phis may go on the iterated dominance frontier of the definitions (Cytron et al., "Efficiently
//! Computing Static Single Assignment Form and the Control Dependence Graph"), but each is made
//! only when something reads it. Instead of a renaming walk, the definition that dominates a
//! block is found by binary search, so a variable costs nothing in blocks that do not mention it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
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
    marks: Vec<[PackedOption<Slot>; 2]>,
    /// The blocks of the slot that is being declared, each after its preorder number.
    found: Vec<(u32, Block)>,
    unfilled: Vec<(Slot, Value)>,
}

impl SsaBuilder {
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominance = Dominance::new(&cfg);
        let frontiers = dominance.frontiers(&cfg);
        let blocks = func.block_capacity();
        Self {
            cfg,
            dominance,
            frontiers,
            slots: PrimaryMap::with_capacity(func.locals.len()),
            sites: PrimaryMap::with_capacity(2 * blocks),
            spans: Vec::with_capacity(4 * blocks),
            marks: vec![[None.into(); 2]; blocks],
            found: Vec::new(),
            unfilled: Vec::new(),
        }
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
        self.found.clear();
        blocks.into_iter().for_each(|block| self.find(block, mark));
        let mut next = 0;
        while let Some(&(_, block)) = self.found.get(next) {
            for position in 0..self.frontiers[block].len() {
                let join = self.frontiers[block][position];
                self.marks[join.index()][1] = mark;
                self.find(join, mark);
            }
            next += 1;
        }
        self.found.sort_unstable_by_key(|&(number, _)| number);

        let start = self.spans.len();
        let mut open = None;
        for position in 0..self.found.len() {
            let (number, block) = self.found[position];
            let above = self.close_spans(open, number).into();
            let is_join = self.marks[block.index()][1] == mark;
            open = Some(self.sites.push(SiteData { block, is_join, value: None.into(), above }));
            self.spans.push((number, open.into()));
        }
        self.close_spans(open, u32::MAX);
        self.slots.push(SlotData { shape, spans: start..self.spans.len(), undefined: None.into() })
    }

    /// Adds a slot that every block sets before it gets it, and which so needs no phis.
    pub fn declare_within_blocks(&mut self, shape: Shape) -> Slot {
        let (block, value, above) = (self.cfg.blocks()[0], None.into(), None.into());
        let site = self.sites.push(SiteData { block, is_join: false, value, above });
        let start = self.spans.len();
        self.spans.push((0, site.into()));
        self.slots.push(SlotData { shape, spans: start..start + 1, undefined: None.into() })
    }

    #[inline]
    fn find(&mut self, block: Block, mark: PackedOption<Slot>) {
        if std::mem::replace(&mut self.marks[block.index()][0], mark) != mark {
            self.found.push((self.subtree(block).start, block));
        }
    }

    /// Ends the spans of `open` and the sites above it, up to one that dominates block `number`.
    fn close_spans(&mut self, mut open: Option<Site>, number: u32) -> Option<Site> {
        while let Some(site) = open
            && let end = self.subtree(self.sites[site].block).end
            && end <= number
        {
            open = self.sites[site].above.expand();
            self.spans.push((end, open.into()));
        }
        open
    }

    fn nearest_site(&self, slot: Slot, block: Block) -> Option<Site> {
        let spans = &self.spans[self.slots[slot].spans.clone()];
        if let [(0, everywhere)] = spans {
            return everywhere.expand();
        }
        let number = self.subtree(block);
        spans[..spans.partition_point(|span| span.0 <= number.start)].last()?.1.expand()
    }

    /// Defines the slot in one of the blocks that it was declared with.
    pub fn set(&mut self, slot: Slot, block: Block, value: Value) {
        let site = self.nearest_site(slot, block).expect("the block was declared");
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
