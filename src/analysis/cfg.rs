//! The control-flow graph.

use cranelift_entity::EntityRef;

use crate::ir::{Block, Function, Node};

#[derive(Clone, Copy, Default)]
struct Entry {
    number: u32,
    is_reachable: bool,
    /// Ranges of [`Cfg::edges`].
    predecessors: [u32; 2],
    successors: [u32; 2],
}

/// Blocks in the order of the text, and the edges between them.
///
/// Only an edge to a loop's header goes backwards in this order.
pub struct Cfg {
    order: Vec<Block>,
    entries: Vec<Entry>,
    /// Every block's successors, and then every block's predecessors.
    edges: Vec<Block>,
}

impl Cfg {
    pub fn new(func: &Function) -> Self {
        let mut order = Vec::with_capacity(func.block_capacity());
        order.extend(func.blocks().chain([func.end_block()]));
        let mut entries = vec![Entry::default(); func.block_capacity()];
        let mut edges = Vec::with_capacity(4 * order.len());
        entries[func.entry_block().index()].is_reachable = true;
        for (number, &block) in (0..).zip(&order) {
            let (start, is_reachable) = (edges.len() as u32, entries[block.index()].is_reachable);
            for &successor in &func.successors(block) {
                edges.push(successor);
                entries[successor.index()].predecessors[1] += 1;
                entries[successor.index()].is_reachable |= is_reachable;
            }
            let entry = &mut entries[block.index()];
            (entry.number, entry.successors) = (number, [start, edges.len() as u32]);
        }
        // So far, the predecessors have only been counted.
        let mut end = edges.len() as u32;
        for block in &order {
            end += std::mem::replace(&mut entries[block.index()].predecessors, [end, end])[1];
        }
        edges.resize(end as usize, func.end_block());
        for &block in &order {
            let [start, end] = entries[block.index()].successors;
            for edge in start..end {
                let filled = &mut entries[edges[edge as usize].index()].predecessors[1];
                edges[*filled as usize] = block;
                *filled += 1;
            }
        }
        Self { order, entries, edges }
    }

    /// A block that was made later has no edges.
    fn entry(&self, block: Block) -> Entry {
        self.entries.get(block.index()).copied().unwrap_or_default()
    }

    /// The length of a table indexed by its blocks.
    pub fn block_capacity(&self) -> usize {
        self.entries.len()
    }

    /// Every block, with the end block last.
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    /// The block's position in [`Self::blocks`], which is its label when it is printed.
    pub fn number(&self, block: Block) -> u32 {
        self.entry(block).number
    }

    /// In order, and whether they are reachable or not.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let [start, end] = self.entry(block).predecessors;
        &self.edges[start as usize..end as usize]
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        let [start, end] = self.entry(block).successors;
        &self.edges[start as usize..end as usize]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.entry(block).is_reachable
    }

    /// Whether `block` is inside the if or loop, at any depth.
    pub fn is_inside(&self, func: &Function, block: Block, node: Node) -> bool {
        let number = self.number(block);
        self.number(func.block_before(node)) < number
            && number < self.number(func.block_after(node))
    }
}
