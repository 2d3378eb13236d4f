//! Moves each loop's continue construct into its body.
//!
//! Where one path leads to the construct, it goes to the end of that path. Where several do, they
//! must meet before it runs, so it goes to the top of the loop, in an if that the first iteration
//! skips.

use rustc_hash::FxHashSet;

use super::convert_to_lcssa::{close_loop, route};
use super::opt_dead_cf::remove_unreachable;
use super::surgery::{self, incoming, insert_phi, phis_of, take_srcs};
use crate::analysis::structure::{self, falls_through};
use crate::diag::Diagnostic;
use crate::ir::{
    Block, Cursor, Function, Inst, Jump, Loop, MAX_NESTING, Node, Progress, Region, Shader, Shape,
    Value,
};
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::shader("lower-continue-constructs", "Moves continue constructs into their loops", run)
        .differences("Values stay in SSA form throughout, and the flag is a phi.")
        .idempotent();

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let mut lowered = 0;
    for func in shader.functions.iter_mut() {
        lowered += lower_continue_constructs(func)?;
    }
    cx.count("continue constructs lowered", lowered);
    Ok((lowered > 0).into())
}

/// Returns how many there were.
pub fn lower_continue_constructs(func: &mut Function) -> Result<usize, Diagnostic> {
    let loops: Vec<(Node, Loop)> =
        func.loops_inside_out().filter(|(_, repeat)| repeat.continuing.is_some()).collect();
    if !loops.is_empty() {
        let _ = remove_unreachable(func);
    }
    for &(node, Loop { body, continuing }) in &loops {
        if let Some(continuing) = continuing.filter(|_| func.is_live_node(node)) {
            lower(func, node, body, continuing)?;
        }
    }
    Ok(loops.len())
}

fn lower(func: &mut Function, node: Node, body: Region, rest: Region) -> Result<(), Diagnostic> {
    let continues = structure::jumps(func, body, Jump::Continue);
    let mut entries: Vec<Block> = continues.iter().map(|&jump| func.block_of(jump)).collect();
    let last = func.last_block(body);
    let is_last_dead = func.jump_of(last).is_none() && !falls_through(func, body);
    entries.extend((func.jump_of(last).is_none() && !is_last_dead).then_some(last));
    let goes_on = func.jump_of(func.last_block(rest)).is_none();
    let fits_at =
        |func: &Function, depth: usize| depth + structure::height(func, rest) <= MAX_NESTING;
    match entries[..] {
        [] => {
            func.forget_edges_from(func.last_block(rest));
            let code = func.take_continue_construct(node).expect("a continue construct");
            func.delete_fragment(code);
        }
        [entry] if goes_on && fits_at(func, structure::depth(func, entry)) => {
            move_to_entry(func, node, body, rest, entry);
        }
        _ if fits_at(func, structure::depth(func, last) + 1) => {
            entries.extend(is_last_dead.then_some(last));
            move_to_top(func, node, body, rest, &entries);
            return Ok(());
        }
        _ => return Err(surgery::too_deep(func.node_span(node))),
    }
    if is_last_dead {
        surgery::add_undefined_srcs(func, func.last_block(body));
    }
    Ok(())
}

fn move_to_entry(func: &mut Function, node: Node, body: Region, rest: Region, entry: Block) {
    surgery::resolve_phis(func, func.first_block(rest), entry);
    func.retarget_phi_srcs(func.first_block(body), func.last_block(rest), entry);
    let code = func.take_continue_construct(node).expect("a continue construct");
    func.insert_fragment(code, func.before_jump(entry));
}

fn move_to_top(func: &mut Function, node: Node, body: Region, rest: Region, entries: &[Block]) {
    let (before, span) = (func.block_before(node), func.node_span(node));
    // The construct's breaks will come before the body, whose values it then has only by phis.
    if !structure::jumps(func, rest, Jump::Break).is_empty() {
        close_loop(func, node);
    }
    let values: Vec<Value> = func.blocks_in(body).flat_map(|block| func.insts(block)).collect();
    let beyond: FxHashSet<Block> = func.blocks_in(rest).collect();
    route(func, &values, |block| beyond.contains(&block), func.first_block(rest), entries);

    let (header, end) = (func.first_block(body), func.last_block(rest));
    let goes_on = func.jump_of(end).is_none();
    let carried = phis_of(func, func.first_block(rest));
    let old_phis: Vec<(Inst, Value, Option<Value>)> = (func.phis(header))
        .map(|phi| (phi, incoming(func, phi, before), func.phi_src_from(phi, end)))
        .collect();
    old_phis.iter().for_each(|&(phi, ..)| _ = take_srcs(func, phi));

    let flag = insert_phi(func, func.start_of(header), Shape::BOOL, span);
    let mut builder = func.builder(func.end_of(before));
    let (first, later) = (builder.boolean(false), builder.boolean(true));
    func.add_phi_src(flag, before, first);
    entries.iter().for_each(|&entry| func.add_phi_src(flag, entry, later));
    for phi in carried {
        func.move_inst(phi, func.before(flag));
        let undefined = surgery::undef(func, func.shape(phi));
        func.add_phi_src(phi, before, undefined);
    }

    let cursor = Cursor { block: header, before: func.next_inst(flag) };
    let (test, branch) = func.insert_if(cursor, flag);
    func.set_node_span(test, span);
    let code = func.take_continue_construct(node).expect("a continue construct");
    func.insert_fragment(code, func.end_of(func.first_block(branch.then_arm)));
    for (phi, initial, next) in old_phis {
        if let Some(next) = next.filter(|_| goes_on) {
            func.add_phi_src(phi, func.last_block(branch.then_arm), next);
        }
        func.add_phi_src(phi, func.last_block(branch.else_arm), initial);
    }
}
