//! Removes every `return`, so that a function ends by running off its end.
//!
//! A return in a loop becomes a break, and a flag makes the code after the loop return. The code
//! after a return's if then moves into the other arm.

use rustc_hash::FxHashSet;

use super::convert_to_lcssa::close_some;
use super::exits::Exits;
use super::opt_dead_cf::remove_unreachable;
use super::surgery::{self, append_jump, phis_of};
use crate::analysis::structure;
use crate::diag::Diagnostic;
use crate::ir::{Function, Inst, InstKind, Jump, MAX_NESTING, Node, Progress, Shader, Shape};
use crate::ops::IntrinsicOp;
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::shader("lower-returns", "Replaces returns by ifs and breaks", run)
    .differences(
        "The flag is a phi, not a variable. A function with more than 64 ifs around returns \
         is wrapped in a loop that they break out of, so that it is not nested deeply.",
    )
    .idempotent();

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let mut lowered = 0;
    for func in shader.functions.iter_mut() {
        lowered += lower_returns(func)?;
    }
    cx.count("returns lowered", lowered);
    Ok((lowered > 0).into())
}

/// Returns how many there were.
pub fn lower_returns(func: &mut Function) -> Result<usize, Diagnostic> {
    let count = func.blocks().filter(|&block| func.jump_of(block) == Some(Jump::Return)).count();
    if count == 0 {
        return Ok(0);
    }
    let _ = remove_unreachable(func);
    let mut holders = FxHashSet::default();
    for block in func.blocks().filter(|&block| func.jump_of(block) == Some(Jump::Return)) {
        func.ancestors(block).take_while(|&node| holders.insert(node)).for_each(drop);
    }
    close_some(func, false, &|node| holders.contains(&node));
    for (node, _) in func.loops_inside_out().collect::<Vec<_>>() {
        return_after_loop(func, node);
    }
    let exits = Exits::find(func, func.body(), Jump::Return);
    if exits.fits(func) {
        exits.remove(func, &[]);
    } else {
        wrap_in_loop(func)?;
    }
    Ok(count)
}

/// Only phis may use the values of the loop after it.
fn return_after_loop(func: &mut Function, node: Node) {
    let returns: Vec<Inst> = structure::regions(func, node)
        .flat_map(|region| structure::jumps(func, region, Jump::Return))
        .collect();
    let Some(span) = returns.first().map(|&jump| func.span(jump)) else { return };
    let (breaks, after) = (structure::breaks(func, node), func.block_after(node));
    if breaks.is_empty() {
        turn_into_breaks(func, &returns);
        func.forget_edges_from(after);
        append_jump(func, after, Jump::Return, span);
        return;
    }
    turn_into_breaks(func, &returns);
    for phi in phis_of(func, after) {
        let undefined = surgery::undef(func, func.shape(phi));
        returns.iter().for_each(|&jump| func.add_phi_src(phi, func.block_of(jump), undefined));
    }
    let flag = surgery::insert_phi(func, func.after_phis(after), Shape::BOOL, span);
    for (jumps, has_returned) in [(&breaks[..], false), (&returns[..], true)] {
        let value = func.builder(func.end_of(func.block_before(node))).boolean(has_returned);
        jumps.iter().for_each(|&jump| func.add_phi_src(flag, func.block_of(jump), value));
    }
    let mut builder = func.builder(func.after_phis(after));
    builder.span = span;
    builder.when(flag, |builder| _ = builder.jump(Jump::Return));
}

fn turn_into_breaks(func: &mut Function, returns: &[Inst]) {
    returns.iter().for_each(|&jump| func.set_kind(jump, InstKind::Jump(Jump::Break)));
}

fn wrap_in_loop(func: &mut Function) -> Result<(), Diagnostic> {
    let (body, entry) = (func.body(), func.entry_block());
    let returns = structure::jumps(func, body, Jump::Return);
    let span = returns.first().map_or(func.span, |&jump| func.span(jump));
    if structure::height(func, body) >= MAX_NESTING {
        return Err(surgery::too_deep(span));
    }
    let is_register = |&inst: &Inst| func.as_intrinsic(inst) == Some(IntrinsicOp::DeclReg);
    let registers: Vec<Inst> = func.insts(entry).filter(is_register).collect();
    let code = func.extract_region(body);
    surgery::move_all(func, &registers, func.end_of(entry));
    let (node, repeat) = func.insert_loop(func.end_of(entry));
    func.set_node_span(node, span);
    func.insert_fragment(code, func.end_of(func.first_block(repeat.body)));
    turn_into_breaks(func, &returns);
    let last = func.last_block(repeat.body);
    if func.jump_of(last).is_none() {
        append_jump(func, last, Jump::Break, span);
    }
    Ok(())
}
