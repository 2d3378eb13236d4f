//! A descriptor is in SGPRs, so an access to a buffer that differs between lanes becomes a loop.
//! Each round serves the lanes that agree with the first one left.

use crate::analysis::Divergence;
use crate::ir::{Function, Inst, InstKind, Jump, Progress, Src};
use crate::ops::{IntrinsicOp, TexSrc};

pub(super) fn lower(func: &mut Function) -> Progress {
    let mut handles = Vec::new();
    for inst in func.all_insts() {
        for position in handle_positions(func, inst).into_iter().flatten() {
            if func.constant(func.src(inst, position)).is_none() {
                handles.push((inst, position));
            }
        }
    }
    if !handles.is_empty() {
        let divergence = Divergence::new(func);
        handles.retain(|&(inst, position)| {
            divergence.is_divergent_at(func, func.src(inst, position), func.block_of(inst))
        });
    }
    for of_one in handles.chunk_by(|a, b| a.0 == b.0) {
        serve_in_turn(func, of_one[0].0, &of_one.iter().map(|it| it.1).collect::<Vec<_>>());
    }
    (!handles.is_empty()).into()
}

/// The sources of `inst` that name a buffer, an image, a texture or a sampler.
fn handle_positions(func: &Function, inst: Inst) -> [Option<usize>; 2] {
    match func.kind(inst) {
        InstKind::Intrinsic(op) => [op.info().src_named("buffer"), op.info().src_named("image")],
        InstKind::Tex => [TexSrc::TextureHandle, TexSrc::SamplerHandle]
            .map(|role| func.tex_srcs(inst).position(|it| it.0 == role)),
        _ => [None; 2],
    }
}

/// Puts `inst` in a loop in which its sources at `positions` are uniform.
fn serve_in_turn(func: &mut Function, inst: Inst, positions: &[usize]) {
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
