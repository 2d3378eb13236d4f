//! Removes phis whose sources are all one value, or all the same constant or operation.
//!
//! A source that is the phi itself does not count. Neither does an undefined one, where the value
//! is there on every path.

use std::cell::OnceCell;

use super::surgery::{self, is_same};
use crate::analysis::{Cfg, Dominance};
use crate::ir::{Block, Changes, Content, Function, Globals, Inst, InstKind, Progress, Value};
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::function("opt-remove-phis", "Removes phis that choose nothing", run)
    .differences("One run also removes the phis that its own work makes trivial.")
    .depends_on(&[Changes::ALU, Changes::PHI, Changes::CONTROL_FLOW]);

fn run(func: &mut Function, _: &mut Globals, cx: &mut Context) -> Progress {
    if !func.has(Content::Phi) {
        return Progress::Unchanged;
    }
    let mut pending: Vec<Inst> = func.blocks().flat_map(|block| func.phis(block)).collect();
    pending.reverse();
    let paths = Paths::default();
    let mut removed = 0;
    while let Some(phi) = pending.pop() {
        if func.is_placed(phi)
            && let Some(value) = simplify(func, phi, &paths)
        {
            pending.extend(func.users(phi).filter(|&user| func.is_phi(user)));
            func.replace(phi, value);
            removed += 1;
        }
    }
    cx.count("phis removed", removed);
    (removed > 0).into()
}

/// Dominance, which most functions never ask for.
#[derive(Default)]
struct Paths(OnceCell<(Cfg, Dominance)>);

impl Paths {
    /// Whether every path to the start of `block` computes `value`.
    fn has(&self, func: &Function, value: Value, block: Block) -> bool {
        let (cfg, dominance) = self.0.get_or_init(|| {
            let cfg = Cfg::new(func);
            let dominance = Dominance::new(&cfg);
            (cfg, dominance)
        });
        let home = func.block_of(value);
        home != block && cfg.is_reachable(block) && dominance.dominates(home, block)
    }
}

fn simplify(func: &mut Function, phi: Inst, paths: &Paths) -> Option<Value> {
    let (mut first, mut is_one_value, mut has_undefined) = (None, true, false);
    for value in func.srcs(phi).iter().map(|src| src.value).filter(|&value| value != phi) {
        match first {
            _ if func.is_undef(value) => has_undefined = true,
            None => first = Some(value),
            Some(first) if first == value => {}
            Some(first) if is_twin(func, first, value) => is_one_value = false,
            Some(_) => return None,
        }
    }
    let Some(value) = first else { return Some(surgery::undef(func, func.shape(phi))) };
    let block = func.block_of(phi);
    let is_there = |value| !has_undefined || paths.has(func, value, block);
    if is_one_value && is_there(value) {
        return Some(value);
    }
    // Computing an operation on the undefined paths too would be more work there.
    let is_copyable = func.constant(value).is_some() || !has_undefined;
    is_copyable.then(|| func.duplicate(value, func.after(phi)))
}

/// Whether two instructions are the same constant, or the same operation on the same sources.
fn is_twin(func: &Function, a: Value, b: Value) -> bool {
    is_same(func, a, b)
        || matches!(func.kind(a), InstKind::Alu(_))
            && func.kind(a) == func.kind(b)
            && func.srcs(a) == func.srcs(b)
            && !func.is_convergent(a)
}
