//! Removes instructions that have no effect and whose results nothing needs, cycles of phis too.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use crate::ir::{Function, Globals, Inst, Progress};
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::function("opt-dce", "Removes unused instructions", run).idempotent();

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    let removed = remove_dead_code(func);
    cx.count("instructions removed", removed);
    (removed > 0).into()
}

/// Returns how many instructions went.
pub fn remove_dead_code(func: &mut Function) -> usize {
    let mut live = FixedBitSet::with_capacity(func.inst_capacity());
    // Going backwards, users come before definitions, but for the back edges of loops.
    let mut passed_over = Vec::with_capacity(func.inst_capacity() / 4);
    let mut late = Vec::new();
    let mut next = Some(func.last_block(func.body()));
    while let Some(block) = next {
        if let Some(branch) = func.node_after(block).and_then(|node| func.as_if(node)) {
            live.insert(func.condition(branch).index());
        }
        for inst in func.insts_backwards(block) {
            if live.contains(inst.index()) || !func.is_removable(inst) {
                live.insert(inst.index());
                let is_phi = func.is_phi(inst);
                for src in func.srcs(inst) {
                    if !live.put(src.value.index()) && is_phi {
                        late.push(src.value);
                    }
                }
            } else {
                passed_over.push(inst);
            }
        }
        next = func.prev_block(block);
    }
    while let Some(inst) = late.pop().filter(|_| !passed_over.is_empty()) {
        late.extend(func.srcs(inst).iter().map(|src| src.value).filter(|v| !live.put(v.index())));
    }
    passed_over.retain(|inst: &Inst| !live.contains(inst.index()));
    passed_over.iter().for_each(|&inst| func.remove(inst));
    passed_over.len()
}
