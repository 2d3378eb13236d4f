//! Replaces the system values that the header's workgroup size decides.
//!
//! An invocation's ID is 0 along an axis of size 1. In a workgroup that has just one longer axis,
//! the ID along it is the invocation's index, so the two are read as one value.

use smallvec::SmallVec;

use crate::ir::{
    Builder, Changes, Function, Globals, Inst, InstKind, Progress, Rewrite, Shape, Src,
};
use crate::ops::IntrinsicOp::{
    LoadLocalInvocationId, LoadLocalInvocationIndex, LoadNumSubgroups, LoadSubgroupId,
    LoadWorkgroupSize,
};
use crate::ops::Stage;
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::function("fold-workgroup-size", "Folds system values of a fixed workgroup size", run)
        .differences("Mesa does this within `nir_lower_compute_system_values`.")
        .depends_on(&[Changes::INTRINSIC])
        .idempotent();

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    let size = globals.stage.has_workgroups().then(|| globals.header.workgroup_size());
    let Some(size) = size.flatten() else { return Progress::Unchanged };
    // A driver may add invocations to a mesh shader's workgroup.
    let is_single = size == [1; 3] && globals.stage != Stage::Mesh;
    let is_decided = |kind| match kind {
        InstKind::Intrinsic(LoadWorkgroupSize | LoadLocalInvocationId) => true,
        InstKind::Intrinsic(LoadLocalInvocationIndex | LoadSubgroupId | LoadNumSubgroups) => {
            is_single
        }
        _ => false,
    };
    func.rewrite(is_decided, |b, inst| {
        let shape = b.func.shape(inst);
        let value = match b.func.as_intrinsic(inst) {
            Some(LoadLocalInvocationId) => local_id(b, inst, size),
            Some(LoadWorkgroupSize) => Some(b.constant(shape.bits, &size.map(u64::from))),
            Some(LoadNumSubgroups) => Some(b.int(shape.bits, 1)),
            _ => Some(b.zero(shape)),
        };
        cx.count("system values folded", value.iter().count());
        Rewrite::from(value)
    })
}

fn local_id(b: &mut Builder, id: Inst, size: [u32; 3]) -> Option<Inst> {
    let (bits, is_long) = (b.func.bits(id), size.map(|count| count > 1));
    let index = match is_long.iter().filter(|&&is_long| is_long).count() {
        0 => return Some(b.zero(b.func.shape(id))),
        1 => Some(b.intrinsic(LoadLocalInvocationIndex, Shape::scalar(bits), &[], &[])),
        _ => {
            let reads_a_zero = b.func.uses(id).any(|each| {
                let src = b.func.srcs(each.user)[each.position];
                (0..b.func.width(src)).any(|at| !is_long[usize::from(src.swizzle.get(at))])
            });
            if !reads_a_zero {
                return None;
            }
            b.cursor = b.func.after(id);
            None
        }
    };
    let zero = b.int(bits, 0);
    let axis = |(axis, is_long)| match is_long {
        true => index.map_or(id.component(axis), Src::from),
        false => zero.into(),
    };
    let axes: SmallVec<[Src; 3]> = (0..).zip(is_long).map(axis).collect();
    Some(b.vec(&axes))
}
