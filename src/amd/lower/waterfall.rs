//! A descriptor is in SGPRs, so an access to a buffer that differs between lanes becomes a loop.
//! Each round serves the lanes that agree with the first one left.

use crate::analysis::Divergence;
use crate::ir::{Function, Inst, Jump, Progress, Src};
use crate::ops::IntrinsicOp;

pub(super) fn lower(func: &mut Function) -> Progress {
    let handle = |inst| Some((inst, func.as_intrinsic(inst)?.info().src_named("buffer")?));
    let mut accesses: Vec<_> = func.all_insts().filter_map(handle).collect();
    accesses.retain(|&(inst, position)| func.constant(func.src(inst, position)).is_none());
    if !accesses.is_empty() {
        let divergence = Divergence::new(func);
        accesses.retain(|&(inst, position)| {
            divergence.is_divergent_at(func, func.src(inst, position), func.block_of(inst))
        });
    }
    accesses.iter().for_each(|&(inst, position)| serve_in_turn(func, inst, &[position]));
    (!accesses.is_empty()).into()
}

/// Puts `inst` in a loop in which its sources at `positions` are uniform.
pub(super) fn serve_in_turn(func: &mut Function, inst: Inst, positions: &[usize]) {
    func.builder_for(inst).repeat(|b, _| {
        let mut agreements = Vec::new();
        for &position in positions {
            let own = b.func.src(inst, position);
            let first = b.intrinsic(IntrinsicOp::AsUniform, b.func.shape(own), &[own], &[]);
            b.func.set_src(inst, position, Src::from(first));
            let components = 0..b.func.components(own);
            agreements.extend(components.map(|at| b.ieq(own.component(at), first.component(at))));
        }
        let agrees = agreements.into_iter().reduce(|all, one| b.iand(all, one)).expect("a source");
        b.when(agrees, |b| {
            b.func.move_inst(inst, b.cursor);
            b.jump(Jump::Break);
        });
    });
}
