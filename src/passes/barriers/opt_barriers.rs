//! Merges barriers that are next to each other in a block.

use crate::diag::Diagnostic;
use crate::ir::{Content, Function, Globals, Inst, Progress};
use crate::ops::Barrier;
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::function("opt-barriers", "Merges neighbouring barriers", run)
    .aliases(&["opt_combine_barriers", "opt_combine_memory_barriers:combine=memory"])
    .options(&[PassOption {
        name: "combine",
        kind: OptionKind::Choice(&["all", "memory"]),
        default: "all",
        help: "`memory` merges only barriers that have no execution scope",
    }])
    .idempotent();

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let merges_control = cx.options.choice("combine") != Some("memory");
    combine_barriers(func, cx, |first, second| {
        let is_control = first.is_control() || second.is_control();
        (merges_control || !is_control).then(|| first.union(second))
    })
}

/// Replaces two neighbouring barriers by the one that `combine` returns, if it returns one.
pub fn combine_barriers(
    func: &mut Function,
    cx: &mut Context,
    mut combine: impl FnMut(Barrier, Barrier) -> Option<Barrier>,
) -> Progress {
    let mut progress = Progress::Unchanged;
    let barriers: Vec<(Inst, Barrier)> =
        func.all(Content::Fence).filter_map(|inst| Some((inst, func.as_barrier(inst)?))).collect();
    let mut previous: Option<(Inst, Barrier)> = None;
    for (inst, barrier) in barriers {
        let Some((kept, first)) = previous.replace((inst, barrier)) else { continue };
        if func.block_of(kept) != func.block_of(inst) {
            continue;
        }
        let remark = |text: &str| {
            Diagnostic::remark(text)
                .at(func.span(inst))
                .label(func.span(kept), "the earlier barrier")
        };
        if let Some(between) = func.next_inst(kept).filter(|&next| next != inst) {
            cx.remark(|| {
                remark("not merged: the barriers are not neighbours")
                    .label(func.span(between), "this lies between the barriers")
            });
        } else if let Some(merged) = combine(first, barrier) {
            cx.remark(|| remark("merged into the earlier barrier"));
            cx.count("barriers merged", 1);
            func.set_barrier(kept, merged);
            func.remove(inst);
            previous = Some((kept, merged));
            progress = Progress::Changed;
        } else {
            cx.remark(|| remark("not merged: the `combine` policy keeps them apart"));
        }
    }
    progress
}
