//! Makes one function of the two halves of a merged stage.

use super::build::at_start;
use crate::diag::Span;
use crate::ir::{CopyMap, Function, Inst, Rewrite, Shape};
use crate::ops::{Index, IndexKind, IntrinsicOp, idx};

/// Where an evaluation shader finds its patch when the geometry shader has `primitive_id`.
const PATCH_ID_VGPR: i32 = 8;

/// Puts `first`, and a barrier for what it stores in LDS, before the code of `second`. Neither may
/// have variables left.
pub fn merge(mut first: Function, second: &mut Function) {
    let _ = first.rewrite_intrinsics(|b, _, op| match op {
        IntrinsicOp::LoadPrimitiveId => {
            let register = Index::new(idx::BASE, PATCH_ID_VGPR);
            Rewrite::Replace(b.intrinsic(
                IntrinsicOp::LoadVectorArgAmd,
                Shape::WORD,
                &[],
                &[register],
            ))
        }
        _ => Rewrite::Keep,
    });
    for inst in first.all_insts().collect::<Vec<_>>() {
        forget_text(&mut first, inst);
    }
    for node in first.nodes().collect::<Vec<_>>() {
        first.set_node_span(node, Span::NONE);
    }
    let copy = second.copy_region(Some(&first), first.body(), &mut CopyMap::default());
    let b = &mut at_start(second);
    b.cursor = b.func.insert_fragment(copy, b.cursor);
    b.lds_barrier();
}

/// Spans and words belong to the file that an instruction came from.
fn forget_text(func: &mut Function, inst: Inst) {
    func.set_span(inst, Span::NONE);
    let plain = |index: &Index| match index.kind {
        IndexKind::Format | IndexKind::ResourceType => Index::zero(index.kind),
        _ => Index { written: None, ..*index },
    };
    let known = func.indices(inst).iter().filter(|index| index.kind != IndexKind::Unknown);
    let indices: Vec<Index> = known.map(plain).collect();
    if func.as_intrinsic(inst).is_some() {
        func.set_indices(inst, &indices);
    }
}
