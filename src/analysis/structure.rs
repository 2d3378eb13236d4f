//! Questions about jumps and nesting that the control-flow tree answers without a graph.

use smallvec::SmallVec;

use crate::ir::{Block, Function, Inst, Jump, Node, NodeKind, Region};

/// The instructions in `region` that make this jump, and are in no loop within it.
pub fn jumps(func: &Function, region: Region, jump: Jump) -> SmallVec<[Inst; 4]> {
    fn collect(func: &Function, region: Region, jump: Jump, found: &mut SmallVec<[Inst; 4]>) {
        for branch in func.top_nodes(region).filter_map(|node| func.as_if(node)) {
            branch.arms().into_iter().for_each(|arm| collect(func, arm, jump, found));
        }
        found.extend(final_jump(func, region, jump));
    }
    let mut found = SmallVec::new();
    collect(func, region, jump, &mut found);
    found
}

/// The last instruction of `region`, if it makes this jump.
pub fn final_jump(func: &Function, region: Region, jump: Jump) -> Option<Inst> {
    func.last_inst(func.last_block(region)).filter(|&last| func.as_jump(last) == Some(jump))
}

/// The breaks that leave a loop.
pub fn breaks(func: &Function, node: Node) -> SmallVec<[Inst; 4]> {
    regions(func, node).flat_map(|region| jumps(func, region, Jump::Break)).collect()
}

/// An if's arms, or a loop's body and continue construct.
pub fn regions(func: &Function, node: Node) -> impl Iterator<Item = Region> + use<> {
    let (first, second) = func.regions_of(node);
    std::iter::once(first).chain(second)
}

/// Whether control that enters `region` can run off its end. There must be no code that cannot
/// be reached.
pub fn falls_through(func: &Function, region: Region) -> bool {
    let last = func.last_block(region);
    if func.first_inst(last).is_some() {
        return func.jump_of(last).is_none();
    }
    func.node_before(last).is_none_or(|node| match func.node_kind(node) {
        NodeKind::If(branch) => branch.arms().into_iter().any(|arm| falls_through(func, arm)),
        NodeKind::Loop(_) => !breaks(func, node).is_empty(),
    })
}

/// How many levels of ifs and loops there are in `region`.
pub fn height(func: &Function, region: Region) -> usize {
    let inner = func.top_nodes(region).flat_map(|node| regions(func, node));
    inner.map(|region| 1 + height(func, region)).max().unwrap_or(0)
}

/// How many ifs and loops are around `block`.
pub fn depth(func: &Function, block: Block) -> usize {
    func.ancestors(block).count()
}

/// Whether `block` is in the if or loop, at any depth.
pub fn is_inside(func: &Function, block: Block, node: Node) -> bool {
    func.ancestors(block).any(|each| each == node)
}

/// Whether `block` is in `region`, at any depth.
pub fn is_in_region(func: &Function, block: Block, region: Region) -> bool {
    let outer = func.ancestors(block).map(|node| func.block_before(node));
    std::iter::once(block).chain(outer).any(|each| func.region_of(each) == region)
}
