//! Turns `control_barrier` and the `memory_barrier` family into scoped barriers.

use crate::ir::{Changes, Function, Globals, Progress, Rewrite};
use crate::ops::{Barrier, Modes};
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::function("lower-legacy-barriers", "Turns unscoped barriers into scoped ones", run)
        .differences("Mesa has no such pass: its front ends stopped making these barriers.")
        .depends_on(&[Changes::INTRINSIC])
        .idempotent();

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    func.rewrite_intrinsics(|b, _, op| {
        let Some(mut barrier) = Barrier::of_legacy(op) else { return Rewrite::Keep };
        if barrier.modes.iter().count() > 1 && !globals.stage.has_workgroups() {
            barrier.modes -= Modes::SHARED;
        }
        b.barrier(barrier);
        cx.count("barriers lowered", 1);
        Rewrite::Remove
    })
}
