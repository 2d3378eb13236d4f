//! Replaces a loop whose iterations can be counted by a copy of each.
//!
//! By default that happens only where the copies, without what is constant in them, are less
//! code than the loop. Other exits become nested ifs.

use cranelift_entity::SecondaryMap;

use super::convert_to_lcssa::close_loop;
use super::opt_dead_cf::{remove_unreachable, sweep_loop};
use super::surgery::{phis_of, take_srcs};
use crate::analysis::loops::{SimpleLoop, Trips, Uncounted, node_cost};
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
    if func.loops_inside_out().next().is_none() {
        return Progress::Unchanged;
    }
    let mut progress = remove_unreachable(func);
    let policy = Policy {
        modes: globals.header.float_modes(),
        limit: cx.options.number("limit").unwrap_or(0) as usize,
        max_repeats: cx.options.number("max-iterations").unwrap_or(0) as usize,
    };
    let mut inner_levels = SecondaryMap::<Node, u32>::new();
    for (node, _) in func.loops_inside_out().collect::<Vec<_>>() {
        let (span, around) = (func.node_span(node), func.innermost_loop(func.block_before(node)));
        if let Some(around) = around {
            inner_levels[around] = inner_levels[around].max(inner_levels[node] + 1);
        }
        match policy.judge(func, node, inner_levels[node]) {
            Ok((simple, trips)) => {
                cx.remark(|| {
                    Diagnostic::remark(format!("unrolled: {}", sizes(func, node, &trips))).at(span)
                });
                cx.count("loops unrolled", 1);
                unroll(func, simple, &trips);
                progress = Progress::Changed;
            }
            Err(blocker) => cx.remark(|| policy.remark(func, node, blocker)),
        }
    }
    progress
}

#[derive(Clone, Copy)]
enum Blocker {
    Hint,
    Shape,
    Nest,
    Uncounted(SimpleLoop, Uncounted),
}

struct Policy {
    modes: FloatModes,
    limit: usize,
    max_repeats: usize,
}

impl Policy {
    fn judge(
        &self,
        func: &Function,
        node: Node,
        levels: u32,
    ) -> Result<(SimpleLoop, Trips), Blocker> {
        let limit = match func.hint(node) {
            _ if levels > MAX_INNER_LEVELS => return Err(Blocker::Nest),
            Hint::DontUnroll => return Err(Blocker::Hint),
            Hint::Unroll => self.limit.saturating_mul(HINT_FACTOR),
            _ => self.limit,
        };
        let simple = SimpleLoop::new(func, node).ok_or(Blocker::Shape)?;
        let max_cost = limit.max(node_cost(func, node) - 1);
        let trips = Trips::count(func, self.modes, simple, self.max_repeats(func, node), max_cost);
        Ok((simple, trips.map_err(|why| Blocker::Uncounted(simple, why))?))
    }

    fn max_repeats(&self, func: &Function, node: Node) -> usize {
        let size: usize =
            func.blocks_in_node(node).map(|block| 1 + func.insts(block).count()).sum();
        self.max_repeats.min((MAX_COPIED / size).saturating_sub(1))
    }

    fn remark(&self, func: &Function, node: Node, blocker: Blocker) -> Diagnostic {
        let remark = |reason: &str| {
            Diagnostic::remark(format!("not unrolled: {reason}")).at(func.node_span(node))
        };
        let max_repeats = self.max_repeats(func, node);
        match blocker {
            Blocker::Hint => remark("it is marked `don't unroll`"),
            Blocker::Nest => {
                remark(&format!("it holds more than {MAX_INNER_LEVELS} levels of loops"))
            }
            Blocker::Shape => match func.regions_of(node) {
                (_, Some(_)) => remark("it has a continue construct")
                    .help("run `lower-continue-constructs` and `opt-loop` first"),
                (body, None) => match structure::jumps(func, body, Jump::Continue).first() {
                    Some(&jump) => remark("it repeats from more than one place")
                        .label(func.span(jump), "this continues")
                        .help("`opt-loop` removes most continues"),
                    None => remark("it never repeats").help("`opt-dead-cf` unwraps such loops"),
                },
            },
            // Running past the limit on cost tells more.
            Blocker::Uncounted(simple, Uncounted::TooCostly) => {
                match Trips::count(func, self.modes, simple, max_repeats, usize::MAX) {
                    Ok(trips) => remark(&sizes(func, node, &trips))
                        .help(format!("`limit={}` would allow that", trips.cost)),
                    Err(why) => self.remark(func, node, Blocker::Uncounted(simple, why)),
                }
            }
            Blocker::Uncounted(_, Uncounted::TooMany) => {
                remark(&format!("it may repeat more than {}", plural(max_repeats, "time")))
            }
            Blocker::Uncounted(_, Uncounted::Unknown) => {
                let breaks = structure::breaks(func, node);
                let test =
                    breaks.first().and_then(|&jump| func.as_if(func.parent(func.block_of(jump))?));
                let span = test.map_or(Span::NONE, |test| func.span(func.condition(test)));
                remark("constants do not decide when it ends").label(span, "this is not known")
            }
        }
    }
}

fn sizes(func: &Function, node: Node, trips: &Trips) -> String {
    let repeats = plural(trips.iterations.len() - 1, "time");
    let (copies, original) = (plural(trips.cost, "operation"), node_cost(func, node));
    format!("it repeats {repeats}, which takes {copies} in place of {original}")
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
