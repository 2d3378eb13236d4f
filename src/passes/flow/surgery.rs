//! Edits to control flow that keep phis and uses right.

use smallvec::SmallVec;

use crate::diag::{Diagnostic, Span};
use crate::ir::{
    Block, Cursor, Fragment, Function, Inst, InstKind, Jump, MAX_NESTING, Node, Region, Shape,
    Value,
};

pub type Insts = SmallVec<[Inst; 8]>;

/// The phis of `block`, to be visited while it is edited.
pub fn phis_of(func: &Function, block: Block) -> Insts {
    func.phis(block).collect()
}

/// Whether the function has neither ifs nor loops.
pub fn is_straight(func: &Function) -> bool {
    func.only_block(func.body()).is_some()
}

/// Whether it is a constant or undefined, and so can stand anywhere at no cost.
pub fn is_immediate(func: &Function, inst: Inst) -> bool {
    matches!(func.kind(inst), InstKind::Const | InstKind::Undef)
}

/// Whether they are one value, or equal constants.
pub fn is_same(func: &Function, a: Value, b: Value) -> bool {
    a == b
        || func.shape(a) == func.shape(b)
            && func.constant(a).is_some_and(|values| func.constant(b) == Some(values))
}

/// An undefined value that can be used anywhere.
pub fn undef(func: &mut Function, shape: Shape) -> Value {
    func.builder(func.start_of(func.entry_block())).undef(shape)
}

/// A phi without sources at `cursor`, which must be among or just after the block's phis.
pub fn insert_phi(func: &mut Function, cursor: Cursor, shape: Shape, span: Span) -> Value {
    let phi = func.create(InstKind::Phi, shape, &[]);
    func.set_span(phi, span);
    func.insert(phi, cursor);
    phi
}

/// The position of the phi's source for `predecessor`.
pub fn position_in(func: &Function, phi: Inst, predecessor: Block) -> usize {
    let position = func.phi_srcs(phi).position(|(block, _)| block == predecessor);
    position.expect("a phi has a source for each predecessor")
}

/// The phi's source for `predecessor`.
pub fn incoming(func: &Function, phi: Inst, predecessor: Block) -> Value {
    func.src(phi, position_in(func, phi, predecessor))
}

/// Removes all sources of a phi, and returns them.
pub fn take_srcs(func: &mut Function, phi: Inst) -> Vec<(Block, Value)> {
    let srcs: Vec<_> = func.phi_srcs(phi).collect();
    (0..srcs.len()).rev().for_each(|position| func.swap_remove_src(phi, position));
    srcs
}

/// Replaces each phi of `block` by its source for `predecessor`, the only edge that will be left.
pub fn resolve_phis(func: &mut Function, block: Block, predecessor: Block) {
    for phi in phis_of(func, block) {
        func.replace(phi, incoming(func, phi, predecessor));
    }
}

/// Gives each phi at the end of a new edge from `block` an undefined source.
pub fn add_undefined_srcs(func: &mut Function, block: Block) {
    for successor in func.successors(block) {
        for phi in phis_of(func, successor) {
            let value = undef(func, func.shape(phi));
            func.add_phi_src(phi, block, value);
        }
    }
}

/// Ends `block` with a jump. The caller updates the phis.
pub fn append_jump(func: &mut Function, block: Block, jump: Jump, span: Span) -> Inst {
    let mut builder = func.builder(func.end_of(block));
    builder.span = span;
    builder.jump(jump)
}

/// Moves instructions to `cursor`, in order.
pub fn move_all(func: &mut Function, insts: &[Inst], cursor: Cursor) {
    insts.iter().for_each(|&inst| func.move_inst(inst, cursor));
}

/// Takes out everything from the start of `block` to the end of its region.
pub fn extract_rest(func: &mut Function, block: Block) -> Fragment {
    let last = func.last_block(func.region_of(block));
    func.extract(func.start_of(block), func.end_of(last))
}

/// Moves everything in `region` to `cursor`.
pub fn move_region(func: &mut Function, region: Region, cursor: Cursor) -> Cursor {
    let code = func.extract_region(region);
    func.insert_fragment(code, cursor)
}

/// Deletes an if or a loop whose block after has no phis, and returns the block that is left.
pub fn delete_node(func: &mut Function, node: Node) -> Block {
    let before = func.block_before(node);
    forget_jumps(func, func.blocks_in_node(node).collect());
    let code = func.extract_node(node);
    delete(func, code);
    before
}

/// Empties `block` and makes it the last of its region. Its edge has no phi sources afterwards.
pub fn delete_rest(func: &mut Function, block: Block) {
    let last = func.last_block(func.region_of(block));
    func.forget_edges_from(last);
    forget_jumps(func, func.blocks_from(block, last).filter(|&each| each != last).collect());
    let code = extract_rest(func, block);
    delete(func, code);
}

fn forget_jumps(func: &mut Function, blocks: SmallVec<[Block; 8]>) {
    for block in blocks {
        if func.jump_of(block).is_some() {
            func.forget_edges_from(block);
        }
    }
}

/// A use that is left is itself out of reach, and becomes undefined.
fn delete(func: &mut Function, code: Fragment) {
    let insts: Insts = func.blocks_in(code.region()).flat_map(|block| func.insts(block)).collect();
    func.delete_fragment(code);
    for value in insts {
        if func.is_used(value) {
            let undefined = undef(func, func.shape(value));
            func.replace_uses(value, undefined);
        }
    }
}

/// Replaces an if by the arm for `condition`, and returns the block in which the arm now starts.
pub fn fold_if(func: &mut Function, node: Node, condition: bool) -> Block {
    let arm = func.as_if(node).expect("an if").arm(condition);
    let (end, after) = (func.last_block(arm), func.block_after(node));
    if func.jump_of(end).is_none() {
        let start = func.block_before(node);
        resolve_phis(func, after, end);
        move_region(func, arm, func.end_of(start));
        delete_node(func, node);
        return start;
    }
    delete_rest(func, after);
    let code = func.extract_region(arm);
    let block = delete_node(func, node);
    func.insert_fragment(code, func.end_of(block));
    block
}

/// The refusal of a pass that has to add a level.
pub fn too_deep(span: Span) -> Diagnostic {
    let message = format!("control flow would be nested more than {MAX_NESTING} deep");
    Diagnostic::error(message).at(span)
}
