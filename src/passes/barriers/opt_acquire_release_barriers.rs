//! Removes the barriers between atomics that each come with their own release and acquire.
//!
//! ```text
//! release, atomic, acquire, release, atomic, acquire  →  release, atomic, atomic, acquire
//! ```
//!
//! Both results must be unused, all four barriers must have the atomic's mode alone, no execution
//! scope and one memory scope, and nothing between the two may touch that mode or synchronize.

use super::timeline::Point;
use crate::diag::Diagnostic;
use crate::ir::{Changes, Function, Globals, Inst, Progress};
use crate::ops::{Barrier, Effect, Modes, Scope, Semantics};
use crate::passes::memory::aliasing_modes;
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::function(
    "opt-acquire-release-barriers",
    "Removes the inner barriers of a run of acquire-release atomics",
    run,
)
.differences(
    "It also takes lowered and image atomics, and arithmetic may lie between an atomic and its \
     barriers. Control barriers stay, and any access or call between the atomics is seen.",
)
.options(&[PassOption {
    name: "max-scope",
    kind: OptionKind::Scope,
    default: "QUEUE_FAMILY",
    help: "the widest memory scope of a barrier that may go",
}])
.depends_on(&[Changes::DEREF, Changes::INTRINSIC, Changes::CONTROL_FLOW, Changes::LOST_USE])
.idempotent();

/// A release, an atomic and an acquire.
#[derive(Clone, Copy)]
struct Triplet {
    insts: [Inst; 3],
    barriers: [Barrier; 2],
    modes: Modes,
}

impl Triplet {
    fn at(func: &Function, points: &[(Inst, Point)]) -> Option<Self> {
        let &[(release, first), (atomic, point), (acquire, second), ..] = points else {
            return None;
        };
        let barriers = [first.barrier?, second.barrier?];
        let is_triplet = matches!(func.as_intrinsic(atomic)?.info().effect, Effect::Atomic(_))
            && barriers.map(|it| it.semantics) == [Semantics::RELEASE, Semantics::ACQUIRE];
        is_triplet.then(|| Self {
            insts: [release, atomic, acquire],
            barriers,
            modes: point.modes(),
        })
    }

    fn obstacle(&self, func: &Function, scope: Scope, max_scope: Scope) -> Option<&'static str> {
        let any = |test: &dyn Fn(&Barrier) -> bool| self.barriers.iter().any(test);
        Some(if func.is_used(self.insts[1]) {
            "this atomic's result is used"
        } else if any(&|it| it.is_control()) {
            "a barrier of this atomic has an execution scope"
        } else if any(&|it| it.modes != self.modes) {
            "a barrier of this atomic has other modes than the atomic"
        } else if any(&|it| it.memory_scope != scope) {
            "a barrier of this atomic has another memory scope"
        } else if scope > max_scope {
            "the barriers of this atomic are wider than `max-scope`"
        } else {
            return None;
        })
    }
}

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let max_scope = cx.options.scope("max-scope").unwrap_or(Scope::QueueFamily);
    let mut removed = Vec::new();
    let mut points = Vec::new();
    for block in func.blocks() {
        points.clear();
        points.extend(func.insts(block).filter_map(|inst| Some((inst, Point::of(func, inst)?))));
        // The last triplet, and what has disturbed it since.
        let mut previous: Option<(Triplet, Option<Inst>)> = None;
        let mut rest = &points[..];
        while let Some(&(inst, point)) = rest.first() {
            let Some(second) = Triplet::at(func, rest) else {
                if let Some((first, between @ None)) = &mut previous {
                    let synchronizes = point.barrier.is_some()
                        || point.is_boundary
                        || point.listens
                        || point.signals;
                    let touches = point.modes().intersects(aliasing_modes(first.modes));
                    *between = (synchronizes || touches).then_some(inst);
                }
                rest = &rest[1..];
                continue;
            };
            rest = &rest[3..];
            let Some((first, between)) = previous.replace((second, None)) else { continue };
            let scope = first.barriers[0].memory_scope;
            let own = |it: &Triplet| Some((it.insts[1], it.obstacle(func, scope, max_scope)?));
            let obstacle = between
                .map(|inst| (inst, "this lies between the atomics"))
                .or_else(|| own(&first))
                .or_else(|| own(&second))
                .or((first.modes != second.modes)
                    .then_some((first.insts[1], "this atomic has another mode")));
            let remark = |text: &str| Diagnostic::remark(text).at(func.span(second.insts[0]));
            match obstacle {
                Some((cause, text)) => {
                    cx.remark(|| remark(&format!("not removed: {text}")).at(func.span(cause)));
                }
                None => {
                    cx.remark(|| {
                        remark("removed").label(func.span(first.insts[2]), "with this acquire")
                    });
                    removed.extend([first.insts[2], second.insts[0]]);
                }
            }
        }
    }
    removed.iter().for_each(|&barrier| func.remove(barrier));
    cx.count("barriers removed", removed.len());
    (!removed.is_empty()).into()
}
