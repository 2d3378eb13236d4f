//! Removes, merges and weakens barriers by data flow over the whole shader.
//!
//! A barrier without an execution scope orders the accesses to its modes, and the atomics through
//! which it synchronizes. One with an execution scope is taken to order every access, since it
//! also completes the barriers around it.

use indexmap::IndexSet;

use super::timeline::{Direction, Point, Side, Timeline};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Content, FuncId, Function, Inst, Progress, Shader};
use crate::ops::{Barrier, IntrinsicOp, Modes, Scope, Semantics};
use crate::passes::memory::{VISIBLE, aliasing_modes};
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass =
    Pass::shader("opt-redundant-barriers", "Removes, merges and weakens needless barriers", run)
        .differences("Mesa has no such pass.")
        .options(&[PassOption {
            name: "subgroup-size",
            kind: OptionKind::Number,
            default: "",
            help: "a workgroup of at most this many invocations needs only subgroup barriers",
        }])
        .depends_on(&[Changes::DEREF, Changes::INTRINSIC, Changes::CONTROL_FLOW]);

type Phase = fn(&Shader, &Timeline, &mut Context) -> Vec<(FuncId, Inst)>;

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let phases: [Phase; 3] = [
        find_idle,
        |shader, timeline, cx| find_covered(shader, timeline, Direction::Forwards, cx),
        |shader, timeline, cx| find_covered(shader, timeline, Direction::Backwards, cx),
    ];
    let Some(mut timeline) = Timeline::new(shader, |_| true) else {
        return Ok(Progress::Unchanged);
    };
    let mut progress = Progress::Unchanged;
    // A phase may rely only on the barriers that those before it have left.
    for phase in phases {
        let needless = phase(shader, &timeline, cx);
        needless.iter().for_each(|&(id, inst)| shader.functions[id].remove(inst));
        timeline.forget_removed(shader);
        cx.count("barriers removed", needless.len());
        progress |= (!needless.is_empty()).into();
    }
    let invocations = shader.globals.header.workgroup_size().map(|size| size.map(u64::from));
    let fits = shader.globals.stage.has_workgroups()
        && invocations.zip(cx.options.number("subgroup-size")).is_some_and(|(size, width)| {
            size.into_iter().fold(1, u64::saturating_mul) <= width.into()
        });
    for func in shader.functions.iter_mut().filter(|func| func.count(Content::Fence) > 1) {
        progress |= merge(func, cx);
    }
    for (_, id, inst, _) in timeline.barriers().filter(|_| fits) {
        progress |= weaken(&mut shader.functions[id], inst, cx);
    }
    Ok(progress)
}

/// The modes whose accesses must stay on their side of the barrier.
fn ordered_modes(barrier: Barrier) -> Modes {
    match barrier.is_control() {
        true => VISIBLE,
        false if barrier.semantics.is_empty() => Modes::empty(),
        false => aliasing_modes(barrier.modes) & VISIBLE,
    }
}

/// Whether it matters on which side of the barrier something lies.
fn orders(barrier: Barrier, point: &Point) -> bool {
    point.modes().intersects(ordered_modes(barrier))
        || point.listens
        || point.signals
        || point.is_boundary
        || point.barrier.is_some_and(|other| barrier.is_control() || other.is_control())
}

/// The barriers that have no two accesses, one of them a write, to put in order.
fn find_idle(shader: &Shader, timeline: &Timeline, cx: &mut Context) -> Vec<(FuncId, Inst)> {
    let [before, after] =
        [Direction::Forwards, Direction::Backwards].map(|it| Side::new(timeline, it, VISIBLE));
    // Through atomics, another shader's writes may arrive.
    let listens = timeline.points.iter().any(|point| point.listens);
    let written = if listens { VISIBLE } else { aliasing_modes(timeline.modes_written) };
    let mut idle = Vec::new();
    for (at, id, inst, barrier) in timeline.barriers() {
        let modes = before.modes(at) & after.modes(at) & written & ordered_modes(barrier);
        if modes.is_empty() && Semantics::ACQ_REL.contains(barrier.semantics) {
            let span = shader.functions[id].span(inst);
            cx.remark(|| Diagnostic::remark("removed: it has no two accesses to order").at(span));
            idle.push((id, inst));
        }
    }
    idle
}

/// The barriers that, on every path, have one at least as strong on the side that the flood comes
/// from, with nothing between that they order.
fn find_covered(
    shader: &Shader,
    timeline: &Timeline,
    direction: Direction,
    cx: &mut Context,
) -> Vec<(FuncId, Inst)> {
    // A subgroup barrier in a branch is passed by only some of the lanes that meet after it.
    let can_go = |it: &Barrier| !it.is_control() || it.execution_scope >= Scope::Workgroup;
    let kinds: IndexSet<Barrier> = timeline.barriers().map(|it| it.3).filter(can_go).collect();
    let mut covered = Vec::new();
    for kind in kinds {
        let covers = |point: &Point| point.barrier.is_some_and(|other| other.union(kind) == other);
        let exposed = timeline.flood(direction, |it| orders(kind, it) && !covers(it), covers);
        for (at, id, inst, _) in timeline.barriers().filter(|it| it.3 == kind) {
            if exposed[at].is_none() {
                let side = if direction == Direction::Forwards { "an earlier" } else { "a later" };
                cx.remark(|| {
                    Diagnostic::remark(format!("removed: {side} barrier covers it on every path"))
                        .at(shader.functions[id].span(inst))
                });
                covered.push((id, inst));
            }
        }
    }
    covered
}

/// Merges the barriers of a block where one can move to the other.
fn merge(func: &mut Function, cx: &mut Context) -> Progress {
    let mut progress = Progress::Unchanged;
    let mut between: Vec<(Inst, Point)> = Vec::new();
    for block in func.blocks().collect::<Vec<_>>() {
        let mut previous: Option<(Inst, Barrier)> = None;
        let mut next = func.first_inst(block);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            if previous.is_none() && func.as_intrinsic(inst) != Some(IntrinsicOp::Barrier) {
                continue;
            }
            let is_clock = func.as_intrinsic(inst) == Some(IntrinsicOp::ShaderClock);
            let clock = is_clock.then(|| Point { is_boundary: true, ..Point::default() });
            let Some(point) = clock.or_else(|| Point::of(func, inst)) else { continue };
            let Some(second) = point.barrier else {
                // One instruction of each kind is enough to decide, and to explain.
                if between.iter().all(|(_, seen)| *seen != point) {
                    between.push((inst, point));
                }
                continue;
            };
            let Some((earlier, first)) = previous.replace((inst, second)) else {
                between.clear();
                continue;
            };
            let blocker = |barrier| between.iter().find(|(_, point)| orders(barrier, point));
            let remark = |text: &str| {
                Diagnostic::remark(text)
                    .at(func.span(inst))
                    .label(func.span(earlier), "the earlier barrier")
            };
            let (kept, removed) = match (blocker(first), blocker(second)) {
                (_, None) => (earlier, inst),
                (None, _) => (inst, earlier),
                (Some(_), Some((cause, point))) => {
                    cx.remark(|| {
                        let noun = point.noun();
                        remark(&format!("not merged: this {noun} lies between the barriers"))
                            .label(func.span(*cause), format!("the {noun}"))
                    });
                    between.clear();
                    continue;
                }
            };
            cx.remark(|| remark("merged with the earlier barrier"));
            cx.count("barriers merged", 1);
            func.set_barrier(kept, first.union(second));
            func.remove(removed);
            previous = Some((kept, first.union(second)));
            between.retain(|_| kept == earlier);
            progress = Progress::Changed;
        }
    }
    progress
}

fn weaken(func: &mut Function, inst: Inst, cx: &mut Context) -> Progress {
    let Some(barrier) = func.as_barrier(inst).filter(|_| func.is_placed(inst)) else {
        return Progress::Unchanged;
    };
    let narrow = |scope| if scope == Scope::Workgroup { Scope::Subgroup } else { scope };
    let weaker = Barrier {
        execution_scope: narrow(barrier.execution_scope),
        memory_scope: narrow(barrier.memory_scope),
        ..barrier
    };
    if weaker != barrier {
        func.set_barrier(inst, weaker);
        cx.count("barriers weakened", 1);
        cx.remark(|| {
            Diagnostic::remark("weakened: the workgroup is one subgroup").at(func.span(inst))
        });
    }
    (weaker != barrier).into()
}
