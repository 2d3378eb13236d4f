//! Dominance.
//!
//! Structured control flow is reducible, and the text's order is topological but for back
//! edges, so one pass of Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm" is
//! enough.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::Cfg;
use crate::ir::Block;

#[derive(Clone, Copy, Default)]
struct Entry {
    parent: PackedOption<Block>,
    /// The block's subtree has the numbers from `first` to before `first + size`.
    first: u32,
    /// 0 for a block that is not reachable.
    size: u32,
}

/// The dominator tree of the reachable blocks.
pub struct Dominance {
    entries: SecondaryMap<Block, Entry>,
}

impl Dominance {
    pub fn new(cfg: &Cfg) -> Self {
        let mut tree = Self { entries: SecondaryMap::new() };
        tree.entries.resize(cfg.block_capacity());
        let reachable = || cfg.blocks().iter().copied().filter(|&block| cfg.is_reachable(block));
        for block in reachable() {
            let is_earlier = |&each: &Block| tree.entries[each].size > 0;
            // Going backwards, each step up the tree is taken once however many edges there are.
            let earlier = cfg.predecessors(block).iter().rev().copied().filter(is_earlier);
            let parent = earlier.reduce(|a, b| tree.common_dominator(cfg, a, b)).into();
            tree.entries[block] = Entry { parent, first: 0, size: 1 };
        }
        // Each block's subtree gets its place within its parent's, then its own numbers.
        for block in reachable().rev() {
            if let Some(parent) = tree.parent(block) {
                tree.entries[block].first = tree.entries[parent].size;
                tree.entries[parent].size += tree.entries[block].size;
            }
        }
        for block in reachable() {
            if let Some(parent) = tree.parent(block) {
                tree.entries[block].first += tree.entries[parent].first;
            }
        }
        tree
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.entries[block].parent.expand()
    }

    /// Whether every path to `block` goes through `dominator`. That holds of the block itself,
    /// and of everything if there is no path.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (outer, inner) = (self.entries[dominator], self.entries[block]);
        inner.size == 0 || inner.first.wrapping_sub(outer.first) < outer.size
    }

    /// The preorder numbers of the blocks that a reachable block dominates, starting with its own.
    pub fn subtree(&self, block: Block) -> Option<std::ops::Range<u32>> {
        let Entry { first, size, .. } = self.entries[block];
        (size > 0).then_some(first..first + size)
    }

    /// The last block that dominates two reachable blocks.
    pub fn common_dominator(&self, cfg: &Cfg, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if cfg.number(a) > cfg.number(b) { &mut a } else { &mut b };
            *later = self.parent(*later).expect("the entry block dominates both");
        }
        a
    }

    /// For each block, the blocks where its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<Block, SmallVec<[Block; 4]>> {
        let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 4]>>::new();
        frontiers.resize(cfg.block_capacity());
        for &join in cfg.blocks() {
            for &predecessor in cfg.predecessors(join).iter().filter(|&&b| cfg.is_reachable(b)) {
                let mut next = Some(predecessor);
                while let Some(block) = next.filter(|&block| Some(block) != self.parent(join)) {
                    if frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                    next = self.parent(block);
                }
            }
        }
        frontiers
    }
}
