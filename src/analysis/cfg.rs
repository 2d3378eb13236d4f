//! The control-flow graph.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::{Block, Function, Node};

#[derive(Clone, Default)]
struct Edges {
    number: u32,
    is_reachable: bool,
    predecessors: SmallVec<[Block; 4]>,
    successors: SmallVec<[Block; 2]>,
}

/// Blocks in the order of the text, and the edges between them.
///
/// Only an edge to a loop's header goes backwards in this order.
pub struct Cfg {
    order: Vec<Block>,
    edges: SecondaryMap<Block, Edges>,
}

impl Cfg {
    pub fn new(func: &Function) -> Self {
        let order: Vec<Block> = func.blocks().chain([func.end_block()]).collect();
        let mut edges = SecondaryMap::<Block, Edges>::new();
        edges.resize(func.block_capacity());
        edges[func.entry_block()].is_reachable = true;
        for (number, &block) in (0..).zip(&order) {
            let successors = func.successors(block);
            let is_reachable = edges[block].is_reachable;
            for &successor in &successors {
                edges[successor].predecessors.push(block);
                edges[successor].is_reachable |= is_reachable;
            }
            (edges[block].number, edges[block].successors) = (number, successors);
        }
        Self { order, edges }
    }

    /// Every block, with the end block last.
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    /// The block's position in [`Self::blocks`], which is its label when it is printed.
    pub fn number(&self, block: Block) -> u32 {
        self.edges[block].number
    }

    /// In order, and whether they are reachable or not.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.edges[block].predecessors
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        &self.edges[block].successors
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.edges[block].is_reachable
    }

    /// Whether `block` is inside the if or loop, at any depth.
    pub fn is_inside(&self, func: &Function, block: Block, node: Node) -> bool {
        let number = self.number(block);
        self.number(func.block_before(node)) < number
            && number < self.number(func.block_after(node))
    }
}
