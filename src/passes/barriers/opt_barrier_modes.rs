//! Drops the modes that a barrier cannot be ordering, and narrows a barrier over shared memory
//! alone to the workgroup.
//!
//! A barrier orders a mode only if an access to it can come first: on a path to the barrier, or in
//! another invocation that signals through an atomic which this one has read.

use super::timeline::{Direction, Side, Timeline};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Progress, Shader};
use crate::ops::{Barrier, Modes, Scope, Semantics};
use crate::passes::memory::aliasing_modes;
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::shader("opt-barrier-modes", "Drops the modes that a barrier cannot be ordering", run)
        .differences(
            "It counts accesses in earlier iterations, in callers and callees, and in invocations \
             that signal through atomics, and it sees lowered accesses as well as derefs.",
        )
        .depends_on(&[Changes::DEREF, Changes::INTRINSIC, Changes::CONTROL_FLOW])
        .idempotent();

const DROPPABLE: Modes = Modes::BUFFER.union(Modes::IMAGE).union(Modes::SHARED);

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let Some(timeline) = Timeline::new(shader, |it| it.modes.intersects(DROPPABLE)) else {
        return Ok(Progress::Unchanged);
    };
    let before = Side::new(&timeline, Direction::Forwards, DROPPABLE);
    let mut progress = Progress::Unchanged;
    for (at, id, inst, barrier) in timeline.barriers() {
        let span = shader.functions[id].span(inst);
        let earlier = before.modes(at);
        // A barrier that names only `ssbo` or only `global` stands for both.
        let mut needed = earlier | aliasing_modes(earlier - barrier.modes);
        if barrier.semantics.contains(Semantics::VISIBLE) {
            // It also makes the writes of earlier shaders visible.
            needed |= aliasing_modes(timeline.modes_read) - Modes::SHARED;
        }
        let dropped = (barrier.modes & DROPPABLE) - needed;
        let mut narrowed = Barrier { modes: barrier.modes - dropped, ..barrier };
        if !dropped.is_empty() {
            cx.count("modes dropped", dropped.iter().count());
            cx.remark(|| {
                Diagnostic::remark(format!("dropped {dropped}: no such access comes first"))
                    .at(span)
            });
        }
        if narrowed.modes == Modes::SHARED && narrowed.memory_scope > Scope::Workgroup {
            narrowed.memory_scope = Scope::Workgroup;
            cx.count("scopes narrowed", 1);
            cx.remark(|| {
                Diagnostic::remark("narrowed to the workgroup: only shared is left").at(span)
            });
        }
        for mode in narrowed.modes & DROPPABLE {
            if let Some(witness) = before.witness(at, mode) {
                cx.remark(|| explain(shader, &timeline, at, witness, mode));
            }
        }
        shader.functions[id].set_barrier(inst, narrowed);
        progress |= (narrowed != barrier).into();
    }
    Ok(progress)
}

fn explain(
    shader: &Shader,
    timeline: &Timeline,
    at: usize,
    witness: u32,
    mode: Modes,
) -> Diagnostic {
    let (barrier, point) = (timeline.points[at], timeline.points[witness as usize]);
    let remark = |text: &str| {
        Diagnostic::remark(format!("kept {mode}: {text}")).at(timeline.span(shader, at as u32))
    };
    let Some((owner, _)) = point.inst else { return remark("the caller may have accessed it") };
    let access = point.noun();
    let text = if !point.modes().intersects(aliasing_modes(mode)) {
        format!("this {access} may hear from an invocation that has accessed it")
    } else if barrier.inst.is_some_and(|(id, _)| id != owner) {
        format!("this {access} in another function")
    } else if witness as usize > at {
        format!("this {access} in the previous iteration")
    } else {
        format!("this {access} comes first")
    };
    remark(&text).label(timeline.span(shader, witness), format!("the {access}"))
}
