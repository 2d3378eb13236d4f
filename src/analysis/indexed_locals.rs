//! Local variables that stay in memory only because a loop indexes them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::loops::cost;
use crate::ir::{ArrayIndex, Block, Function, Inst, Node, Var};
use crate::ops::{IntrinsicOp, Modes};

#[derive(Clone, Copy, Default)]
struct Tally {
    run_time_indices: usize,
    /// The [`cost`] of the loads and stores.
    accesses: usize,
}

/// How a function uses each of its local variables.
pub struct IndexedLocals(FxHashMap<Var, Tally>);

/// The variables whose run-time indices are all in one loop.
#[derive(Default)]
pub struct Confined {
    pub variables: SmallVec<[Var; 4]>,
    /// The [`cost`] of their loads and stores outside it.
    pub cost_outside: usize,
}

impl IndexedLocals {
    pub fn new(func: &Function) -> Self {
        Self(tally(func, func.blocks().filter(|_| !func.locals.is_empty())))
    }

    pub fn confined_to(&self, func: &Function, node: Node) -> Confined {
        let mut confined = Confined::default();
        for (var, inside) in tally(func, func.blocks_in_node(node).filter(|_| !self.0.is_empty())) {
            let all = self.0.get(&var).copied().unwrap_or_default();
            if inside.run_time_indices > 0 && inside.run_time_indices == all.run_time_indices {
                confined.variables.push(var);
                confined.cost_outside += all.accesses.saturating_sub(inside.accesses);
            }
        }
        confined
    }
}

/// The local variable that a deref points into, or that a load or a store accesses.
pub fn local_of(func: &Function, inst: Inst) -> Option<Var> {
    let deref = match func.as_intrinsic(inst) {
        Some(IntrinsicOp::LoadDeref | IntrinsicOp::StoreDeref) => func.src(inst, 0),
        _ => inst,
    };
    let is_local = func.as_deref(deref)?.modes == Modes::FUNCTION_TEMP;
    is_local.then(|| func.deref_variable(deref))?
}

fn tally(func: &Function, blocks: impl Iterator<Item = Block>) -> FxHashMap<Var, Tally> {
    let mut tallies = FxHashMap::<Var, Tally>::default();
    for inst in blocks.flat_map(|block| func.insts(block)) {
        if let Some(var) = local_of(func, inst) {
            let tally = tallies.entry(var).or_default();
            tally.accesses += cost(func, inst);
            tally.run_time_indices +=
                usize::from(matches!(func.array_index(inst), Some(ArrayIndex::Value(_))));
        }
    }
    tallies
}
