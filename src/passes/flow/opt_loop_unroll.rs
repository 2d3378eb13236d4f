//! Replaces a loop whose iterations can be counted by a copy of each.
//!
//! By default that happens only where the copies, without what is constant in them, are less
//! code than the loop. A local array that only this loop indexes counts as gone, since
//! `lower-vars-to-ssa` can then take it. Other exits become nested ifs.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use super::convert_to_lcssa::close_loop;
use super::opt_dead_cf::{remove_unreachable, sweep_loop};
use super::surgery::{phis_of, take_srcs};
use crate::analysis::indexed_locals::{Confined, IndexedLocals};
use crate::analysis::loops::{Budget, Counter, SimpleLoop, Trips, Uncounted, node_cost};
use crate::analysis::structure;
use crate::diag::{Diagnostic, Span, plural};
use crate::ir::{CopyMap, Function, Globals, Hint, Inst, Jump, Node, Progress, Value};
use crate::num::FloatModes;
use crate::passes::{Context, OptionKind, Pass, PassOption};

/// The most instructions and blocks that are copied for one loop, whatever the options say.
pub const MAX_COPIED: usize = 50_000;
/// A loop with more levels of loops inside is not looked at, so that a deep nest is walked only
/// a few times.
const MAX_INNER_LEVELS: u32 = 3;
/// How many times `limit` a loop marked `unroll` gets.
const HINT_FACTOR: usize = 8;

pub const PASS: Pass = Pass::function("opt-loop-unroll", "Unrolls loops of known length", run)
    .options(&[
        PassOption {
            name: "limit",
            kind: OptionKind::Number,
            default: "0",
            help: "Also unroll a loop that grows, to this many scalar operations; \
                   to eight times as many if it is marked `unroll`",
        },
        PassOption {
            name: "max-iterations",
            kind: OptionKind::Number,
            default: "32",
            help: "The most times that an unrolled loop repeats",
        },
    ])
    .differences(
        "Without `limit`, it unrolls only where that leaves less code. It counts iterations by \
         running the loop on its constants, and never unrolls part of a loop.",
    );

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if !func.loops_inside_out().any(|(node, _)| func.is_node_edited(node)) {
        return Progress::Unchanged;
    }
    let mut progress = remove_unreachable(func);
    let mut policy = Policy {
        modes: globals.header.float_modes(),
        limit: cx.options.number("limit").unwrap_or(0) as usize,
        max_repeats: cx.options.number("max-iterations").unwrap_or(0) as usize,
        locals: OnceCell::new(),
        counter: Counter::default(),
    };
    let mut inner_levels = SecondaryMap::<Node, u32>::new();
    for (node, _) in func.loops_inside_out().collect::<Vec<_>>() {
        let (span, around) = (func.node_span(node), func.innermost_loop(func.block_before(node)));
        if let Some(around) = around {
            inner_levels[around] = inner_levels[around].max(inner_levels[node] + 1);
        }
        if !func.is_node_edited(node) {
            continue;
        }
        match policy.judge(func, node, inner_levels[node], cx.is_explaining()) {
            Ok(plan) => {
                cx.remark(|| Diagnostic::remark(format!("unrolled: {plan}")).at(span));
                cx.count("loops unrolled", 1);
                unroll(func, plan.simple, &plan.trips);
                progress = Progress::Changed;
            }
            Err(blocker) => cx.remark(|| blocker.remark(func, node)),
        }
    }
    progress
}

struct Plan {
    simple: SimpleLoop,
    trips: Trips,
    /// The cost of the code that would go.
    saved: usize,
}

impl std::fmt::Display for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let repeats = plural(self.trips.iterations.len() - 1, "time");
        let copies = plural(self.trips.cost, "operation");
        write!(f, "it repeats {repeats}, which takes {copies} in place of {}", self.saved)
    }
}

enum Blocker {
    Hint,
    Shape,
    Nest,
    Unknown,
    TooMany(usize),
    /// Has the plan only if it is to be explained.
    Larger(Option<Plan>),
}

struct Policy {
    modes: FloatModes,
    limit: usize,
    max_repeats: usize,
    locals: OnceCell<IndexedLocals>,
    counter: Counter,
}

impl Policy {
    fn judge(
        &mut self,
        func: &Function,
        node: Node,
        levels: u32,
        explains: bool,
    ) -> Result<Plan, Blocker> {
        let limit = match func.hint(node) {
            _ if levels > MAX_INNER_LEVELS => return Err(Blocker::Nest),
            Hint::DontUnroll => return Err(Blocker::Hint),
            Hint::Unroll => self.limit.saturating_mul(HINT_FACTOR),
            _ => self.limit,
        };
        let simple = SimpleLoop::new(func, node).ok_or(Blocker::Shape)?;
        if !simple.may_be_counted(func) {
            return Err(Blocker::Unknown);
        }
        let size: usize =
            func.blocks_in_node(node).map(|block| 1 + func.insts(block).count()).sum();
        let repeats = self.max_repeats.min((MAX_COPIED / size).saturating_sub(1));
        let own_cost = node_cost(func, node);
        let mut confined =
            self.locals.get_or_init(|| IndexedLocals::new(func)).confined_to(func, node);
        loop {
            let saved = own_cost + confined.cost_outside;
            let allowed = limit.max(saved - 1);
            let cost = if explains { usize::MAX } else { allowed };
            let budget = Budget { repeats, cost, promoted: &confined.variables };
            match self.counter.count(func, self.modes, simple, budget) {
                Ok(trips) if trips.cost <= allowed => return Ok(Plan { simple, trips, saved }),
                Ok(trips) => return Err(Blocker::Larger(Some(Plan { simple, trips, saved }))),
                Err(Uncounted::Index) => confined = Confined::default(),
                Err(Uncounted::Unknown) => return Err(Blocker::Unknown),
                Err(Uncounted::TooMany) => return Err(Blocker::TooMany(repeats)),
                Err(Uncounted::TooCostly) => return Err(Blocker::Larger(None)),
            }
        }
    }
}

impl Blocker {
    fn remark(self, func: &Function, node: Node) -> Diagnostic {
        let remark = |reason: &str| {
            Diagnostic::remark(format!("not unrolled: {reason}")).at(func.node_span(node))
        };
        match self {
            Self::Hint => remark("it is marked `don't unroll`"),
            Self::Nest => remark(&format!("it holds more than {MAX_INNER_LEVELS} levels of loops")),
            Self::Shape => match func.regions_of(node) {
                (_, Some(_)) => remark("it has a continue construct")
                    .help("run `lower-continue-constructs` and `opt-loop` first"),
                (body, None) => match structure::jumps(func, body, Jump::Continue).first() {
                    Some(&jump) => remark("it repeats from more than one place")
                        .label(func.span(jump), "this continues")
                        .help("`opt-loop` removes most continues"),
                    None => remark("it never repeats").help("`opt-dead-cf` unwraps such loops"),
                },
            },
            Self::Larger(None) => remark("that would be more code"),
            Self::Larger(Some(plan)) => remark(&plan.to_string())
                .help(format!("`limit={}` would allow that", plan.trips.cost)),
            Self::TooMany(repeats) => {
                remark(&format!("it may repeat more than {}", plural(repeats, "time")))
            }
            Self::Unknown => {
                let breaks = structure::breaks(func, node);
                let test =
                    breaks.first().and_then(|&jump| func.as_if(func.parent(func.block_of(jump))?));
                let span = test.map_or(Span::NONE, |test| func.span(func.condition(test)));
                remark("constants do not decide when it ends").label(span, "this is not known")
            }
        }
    }
}

/// Puts the copies one after another in the loop, which then never repeats.
fn unroll(func: &mut Function, simple: SimpleLoop, trips: &Trips) {
    close_loop(func, simple.node);
    let carried: Vec<(Value, [Value; 2])> = (func.phis(simple.header(func)))
        .filter_map(|phi| Some((phi, simple.carried(func, phi)?)))
        .collect();
    let mut results = Vec::new();
    for phi in phis_of(func, func.block_after(simple.node)) {
        let by_jump = |func: &Function, (block, value)| Some((func.last_inst(block)?, value));
        let srcs = take_srcs(func, phi).into_iter().filter_map(|src| by_jump(func, src));
        results.push((phi, srcs.collect::<Vec<(Inst, Value)>>(), Vec::new()));
    }
    let original = func.extract_region(simple.body);
    let mut map = CopyMap::default();
    map.values.reserve(func.blocks_in(original.region()).flat_map(|it| func.insts(it)).count());
    for (number, iteration) in trips.iterations.iter().enumerate() {
        let edge = usize::from(number > 0);
        let state: Vec<_> =
            carried.iter().map(|&(phi, srcs)| (phi, map.value(srcs[edge]))).collect();
        map.values.clear();
        map.values.extend(state);
        let copy = func.copy_region(None, original.region(), &mut map);
        func.insert_fragment(copy, func.end_of(simple.latch(func)));
        for (value, constant) in &iteration.constants {
            func.turn_into_const(map.value(*value), constant);
        }
        for &(branch, condition) in &iteration.conditions {
            let test = map.value(branch.test);
            let constant = func.builder(func.before(test)).boolean(condition);
            func.set_src(test, 0, constant.into());
        }
        for (_, srcs, copies) in &mut results {
            copies.extend(srcs.iter().map(|&(jump, value)| (map.value(jump), map.value(value))));
        }
    }
    for (phi, _, copies) in results {
        copies
            .into_iter()
            .for_each(|(jump, value)| func.add_phi_src(phi, func.block_of(jump), value));
    }
    func.delete_fragment(original);
    sweep_loop(func, simple.node, simple.body);
}
