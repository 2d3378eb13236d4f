//! Splits each phi of a vector into a phi for each component.

use smallvec::SmallVec;

use crate::diag::Span;
use crate::ir::{
    Block, Builder, Changes, Cursor, Function, Globals, Inst, InstKind, Progress, Shape, Src, Value,
};
use crate::passes::{Context, Pass};
use crate::small::CollectSmall;

pub const PASS: Pass = Pass::function("lower-phis-to-scalar", "Splits vector phis", run)
    .aliases(&["lower_all_phis_to_scalar"])
    .differences("It splits every phi, as Mesa's does when it is asked to lower all.")
    .depends_on(&[Changes::PHI])
    .idempotent();

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let mut split_count = 0;
    let has_vectors = |&block: &Block| func.phis(block).any(|phi| func.components(phi) > 1);
    for block in func.blocks().filter(has_vectors).collect::<Vec<_>>() {
        let phis: Vec<Inst> = func.phis(block).filter(|&phi| func.components(phi) > 1).collect();
        let gathered: Vec<_> = phis.iter().map(|&phi| (phi, split(func, phi))).collect();
        // Only now is it known what follows the phis: a source may have been put there.
        let cursor = func.after_phis(block);
        for (phi, scalars) in gathered {
            let vector = at(func, cursor, func.span(phi)).vec(&scalars);
            func.replace(phi, vector);
        }
        split_count += phis.len();
    }
    cx.count("phis split", split_count);
    (split_count > 0).into()
}

fn at(func: &mut Function, cursor: Cursor, span: Span) -> Builder<'_> {
    Builder { span, ..func.builder(cursor) }
}

fn split(func: &mut Function, phi: Inst) -> SmallVec<[Src; 4]> {
    let (shape, span) = (func.shape(phi), func.span(phi));
    let srcs: SmallVec<[(Block, Value); 4]> = func.phi_srcs(phi).collect_small();
    let one = |component| {
        let pick = |&(block, value): &(Block, Value)| {
            (block, at(func, func.before_jump(block), span).channel(value, component))
        };
        let scalars: SmallVec<[(Block, Value); 4]> = srcs.iter().map(pick).collect_small();
        let scalar = func.create(InstKind::Phi, Shape::scalar(shape.bits), &[]);
        at(func, func.before(phi), span).insert(scalar);
        scalars.into_iter().for_each(|(block, value)| func.add_phi_src(scalar, block, value));
        Src::from(scalar)
    };
    (0..shape.components).map(one).collect_small()
}
