//! Takes `AVAILABLE` and `VISIBLE` off barriers. The writes that can come before the one and the
//! reads that can come after the other become `coherent`.

use super::timeline::{Direction, Timeline};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Progress, Shader};
use crate::ops::{Access, Barrier, Modes, Scope, Semantics, idx};
use crate::passes::memory::aliasing_modes;
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::shader(
    "lower-memory-model",
    "Replaces AVAILABLE and VISIBLE on barriers by coherent accesses",
    run,
)
.differences(
    "It follows calls and the back edges of loops, and also marks copies and accesses that are \
     `readonly` or `writeonly`.",
)
.depends_on(&[Changes::INTRINSIC])
.idempotent();

const LOWERED: Semantics = Semantics::AVAILABLE.union(Semantics::VISIBLE);

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let Some(timeline) = Timeline::new(shader, |it| it.semantics.intersects(LOWERED)) else {
        return Ok(Progress::Unchanged);
    };
    for semantics in LOWERED {
        let barriers = timeline.barriers().filter(|it| it.3.semantics.contains(semantics));
        let modes: Modes = barriers.map(|it| aliasing_modes(it.3.modes)).collect();
        modes.iter().for_each(|mode| mark_covered(shader, &timeline, semantics, mode, cx));
    }
    for (_, id, inst, barrier) in
        timeline.barriers().filter(|it| it.3.semantics.intersects(LOWERED))
    {
        let semantics = barrier.semantics - LOWERED;
        if semantics.is_empty() && barrier.execution_scope <= Scope::Invocation {
            shader.functions[id].remove(inst);
        } else {
            shader.functions[id].set_barrier(inst, Barrier { semantics, ..barrier });
        }
        cx.count("barriers lowered", 1);
    }
    Ok(Progress::Changed)
}

fn mark_covered(
    shader: &mut Shader,
    timeline: &Timeline,
    semantics: Semantics,
    mode: Modes,
    cx: &mut Context,
) {
    let is_for_reads = semantics == Semantics::VISIBLE;
    let (direction, copy_key, text) = match is_for_reads {
        true => (Direction::Forwards, idx::SRC_ACCESS, "this barrier makes it visible"),
        false => (Direction::Backwards, idx::DST_ACCESS, "this barrier makes it available"),
    };
    let covering = timeline.reach(direction, |point| {
        point.barrier.is_some_and(|barrier| {
            barrier.semantics.contains(semantics) && aliasing_modes(barrier.modes).contains(mode)
        })
    });
    for (point, barrier) in timeline.points.iter().zip(covering) {
        let modes = if is_for_reads { point.reads } else { point.writes };
        let (Some((id, inst)), Some(barrier), true) = (point.inst, barrier, modes.contains(mode))
        else {
            continue;
        };
        let barrier = timeline.span(shader, barrier);
        let func = &mut shader.functions[id];
        for key in [idx::ACCESS, copy_key] {
            if let Some(access) = func.find_index(inst, key)
                && !access.intersects(Access::COHERENT | Access::REORDERABLE)
            {
                func.set_index(inst, key, access | Access::COHERENT);
                cx.count("accesses made coherent", 1);
                cx.remark(|| {
                    Diagnostic::remark("made coherent").at(func.span(inst)).label(barrier, text)
                });
            }
        }
    }
}
