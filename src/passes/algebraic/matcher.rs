//! Finds the first rule that applies to an instruction.

use smallvec::SmallVec;

use super::controls::Controls;
use super::index::{Candidate, Head};
use super::rule::{Aspects, MAX_NODES, MAX_OPERANDS, NodeKind, Part, Rule};
use super::rule_set::RuleSet;
use super::values::{Knowledge, Values};
use crate::analysis::{FloatRange, IntRange, Ranges};
use crate::ir::{Function, Globals, Inst, InstKind, MAX_COMPONENTS, Src, Swizzle};
use crate::num::mask;
use crate::ops::{AluOp, Dialect};

/// Longer chains of copies are left to copy propagation.
const MAX_COPIES: usize = 16;

/// Follows `src` through `mov` and `vec` for as long as it reads a single value.
#[inline]
pub(super) fn look_through(func: &Function, src: Src) -> Src {
    if func.is_copy(src.value) { look_through_copies(func, src) } else { src }
}

#[inline(never)]
fn look_through_copies(func: &Function, mut src: Src) -> Src {
    for _ in 0..MAX_COPIES {
        let parts = || func.srcs(src.value);
        src = match func.alu_op(src.value) {
            Some(AluOp::Mov) => parts()[0].swizzled(src.swizzle),
            Some(op) if op.is_vec() => {
                let read = src.swizzle.iter().map(|component| parts()[usize::from(component)]);
                let value = parts()[usize::from(src.swizzle.get(0))].value;
                if read.clone().any(|part| part.value != value) {
                    break;
                }
                Src { value, swizzle: read.map(|part| part.swizzle.get(0)).collect() }
            }
            _ => break,
        };
    }
    src
}

pub(super) fn is_splat(swizzle: Swizzle) -> bool {
    swizzle == Swizzle::splat(swizzle.get(0), swizzle.len())
}

/// The components that `src` reads of a constant.
fn constant_lanes(func: &Function, src: Src) -> Option<impl Iterator<Item = u64>> {
    let values = func.constant(src.value)?;
    Some(src.swizzle.iter().map(|component| values[usize::from(component)]))
}

/// Why a rule that matched was not applied.
#[derive(Clone, Copy)]
pub(super) enum Blocker {
    /// This instruction needs what the rule ignores.
    Controls(Inst, Aspects),
    /// Other code needs the matched instructions, so the replacement would add to them.
    Shared,
}

pub(super) struct Matcher<'a> {
    sets: &'a [&'a RuleSet],
    dialect: Dialect,
    pub controls: Controls,
    ranges: Ranges,
    /// Those of the instruction at hand.
    operands: [Src; MAX_OPERANDS],
    /// What each node of the pattern matched, with a component for each lane.
    pub matched: [Src; MAX_NODES],
    pub values: Values<MAX_COMPONENTS>,
    /// The first rule that the last search passed over although it matched.
    pub declined: Option<(&'a RuleSet, &'a Rule, Blocker)>,
}

struct Analysis<'a> {
    func: &'a Function,
    ranges: &'a mut Ranges,
    matched: &'a [Src],
}

impl Knowledge for Analysis<'_> {
    fn int_range(&mut self, node: usize, lane: usize) -> IntRange {
        self.ranges.int(self.func, self.matched[node].component(lane as u8))
    }

    fn float_range(&mut self, node: usize, lane: usize) -> FloatRange {
        self.ranges.float(self.func, self.matched[node].component(lane as u8))
    }
}

impl<'a> Matcher<'a> {
    /// Serves one function.
    pub fn new(sets: &'a [&'a RuleSet], globals: &Globals) -> Self {
        let controls = Controls::new(&globals.header);
        Self {
            sets,
            dialect: globals.dialect,
            ranges: Ranges::new(globals),
            operands: [Inst::from_u32(0).into(); MAX_OPERANDS],
            matched: [Inst::from_u32(0).into(); MAX_NODES],
            values: Values::new(controls.modes),
            controls,
            declined: None,
        }
    }

    /// Finds a rule for the components of an instruction that `root` reads, and leaves the match
    /// and the constants of the replacement in `self`.
    pub fn find(&mut self, func: &Function, root: Src) -> Option<(&'a RuleSet, &'a Rule)> {
        self.declined = None;
        let op = func.alu_op(root.value)?;
        let srcs = func.srcs(root.value);
        let mut heads = [Head::OTHER; MAX_OPERANDS];
        for ((head, operand), src) in heads.iter_mut().zip(&mut self.operands).zip(srcs) {
            *operand = look_through(func, src.swizzled(root.swizzle));
            *head = Head::of(func, *operand);
        }
        self.matched[0] = root;
        self.values.lanes = root.swizzle.len().into();
        self.values.bits[0] = func.bits(root.value);
        self.sets.iter().find_map(|&set| {
            let accept = |rule, candidate| self.match_root(func, set, rule, candidate);
            Some((set, set.find(op, &heads[..srcs.len()], accept)?))
        })
    }

    fn match_root(
        &mut self,
        func: &Function,
        set: &'a RuleSet,
        rule: &'a Rule,
        candidate: Candidate,
    ) -> bool {
        let root = &rule.nodes[0];
        for position in 0..root.arity.into() {
            self.matched[root.operand(position)] = self.operands[position];
        }
        root.widths & self.values.bits[0] != 0
            && (candidate.is_straight && self.match_from(func, set, rule, 1)
                || candidate.is_swapped && {
                    self.matched.swap(root.operand(0), root.operand(1));
                    self.match_from(func, set, rule, 1)
                })
    }

    /// Matches the pattern's nodes from `first` on. Each gets its operand from its user, which
    /// comes earlier, so going back to try another order needs no undoing.
    fn match_from(
        &mut self,
        func: &Function,
        set: &'a RuleSet,
        rule: &'a Rule,
        first: usize,
    ) -> bool {
        for (position, node) in (first..MAX_NODES).zip(&rule.pattern()[first..]) {
            let src = self.matched[position];
            let bits = func.bits(src.value);
            self.values.bits[position] = bits;
            if node.widths & bits == 0 || self.values.bits[usize::from(node.leader)] != bits {
                return false;
            }
            let is_match = match node.kind {
                NodeKind::Variable => {
                    !node.is_constant || matches!(func.kind(src.value), InstKind::Const)
                }
                NodeKind::Same => {
                    let other = self.matched[node.operand(0)];
                    let constants = || constant_lanes(func, src).zip(constant_lanes(func, other));
                    src == other || constants().is_some_and(|(a, b)| a.eq(b))
                }
                NodeKind::Literal(literal) => constant_lanes(func, src).is_some_and(|mut lanes| {
                    let wanted = literal.to_bits(bits);
                    lanes.all(|value| value == wanted)
                }),
                NodeKind::Op(op) if func.alu_op(src.value) == Some(op) => {
                    for (operand, each) in node.operands().zip(func.srcs(src.value)) {
                        self.matched[operand] = look_through(func, each.swizzled(src.swizzle));
                    }
                    if op.info().commutative {
                        if self.match_from(func, set, rule, position + 1) {
                            return true;
                        }
                        self.matched.swap(node.operand(0), node.operand(1));
                    }
                    true
                }
                NodeKind::Op(_) | NodeKind::Fact(_) => false,
            };
            if !is_match {
                return false;
            }
        }
        self.accept(func, set, rule)
    }

    /// Decides on a rule whose pattern has matched.
    #[inline(never)]
    fn accept(&mut self, func: &Function, set: &'a RuleSet, rule: &'a Rule) -> bool {
        if !self.conditions_hold(func, rule) || !rule.built().all(|op| op.exists_in(self.dialect)) {
            return false;
        }
        let blocker = self.blocker(func, rule);
        self.declined = self.declined.or(blocker.map(|blocker| (set, rule, blocker)));
        blocker.is_none()
    }

    fn conditions_hold(&mut self, func: &Function, rule: &Rule) -> bool {
        self.values.reserve(rule);
        for position in rule.constants_in(0..rule.pattern_len) {
            let (src, column) = (self.matched[position], &mut self.values.columns[position]);
            let values = func.constant(src.value).unwrap_or_default();
            for lane in 0..src.swizzle.len() {
                column[usize::from(lane)] = values[usize::from(src.swizzle.get(lane))];
            }
            self.values.undefined[position] = 0;
        }
        let every_lane = mask(self.values.lanes as u8);
        rule.conditions.iter().all(|condition| {
            self.compute_constants(func, rule, condition);
            self.values.lanes_where(condition.result, |value| value != 0) == every_lane
        }) && self.compute_constants(func, rule, &rule.replacement)
    }

    /// Tells whether all are defined.
    fn compute_constants(&mut self, func: &Function, rule: &Rule, part: &Part) -> bool {
        let mut analysis = Analysis { func, ranges: &mut self.ranges, matched: &self.matched };
        let mut undefined = 0;
        for position in rule.constants_in(part.nodes.clone()) {
            self.values.infer_bits(rule, position);
            self.values.compute(position, &rule.nodes[position], &mut analysis);
            undefined |= self.values.undefined[position];
        }
        undefined == 0
    }

    /// The instructions that the pattern's operations matched.
    pub fn instructions(&self, rule: &Rule) -> impl Iterator<Item = Inst> {
        let pairs = rule.pattern().iter().zip(&self.matched);
        pairs.filter(|(node, _)| node.instruction().is_some()).map(|(_, src)| src.value)
    }

    fn blocker(&self, func: &Function, rule: &Rule) -> Option<Blocker> {
        if !rule.ignores.is_empty() {
            for inst in self.instructions(rule) {
                let conflict = self.controls.needs(func, inst) & rule.ignores;
                if !conflict.is_empty() {
                    return Some(Blocker::Controls(inst, conflict));
                }
            }
        }
        let may_grow = rule.built().nth(1).is_some() && !rule.is_lowering();
        (may_grow && self.work_added(rule) > self.work_removed(func, rule))
            .then_some(Blocker::Shared)
    }

    /// The nodes that have the same value in every lane, and so are built as scalars.
    pub fn scalar_nodes(&self, rule: &Rule) -> u64 {
        let pattern = 0..rule.pattern_len;
        pattern.chain(rule.replacement.nodes.clone()).fold(0, |scalars, position| {
            let node = &rule.nodes[position];
            let column = self.values.column(position);
            let is_scalar = match () {
                () if node.is_constant => column.iter().all(|&value| value == column[0]),
                () if position < rule.pattern_len => is_splat(self.matched[position].swizzle),
                () => node.operands().all(|operand| scalars >> operand & 1 != 0),
            };
            scalars | u64::from(is_scalar) << position
        })
    }

    /// The scalar operations in the replacement.
    fn work_added(&self, rule: &Rule) -> usize {
        let scalars = self.scalar_nodes(rule) & !(1 << rule.replacement.result);
        let nodes = rule.replacement.nodes.clone();
        let built = nodes.filter(|&each| rule.nodes[each].instruction().is_some());
        built.map(|each| if scalars >> each & 1 != 0 { 1 } else { self.values.lanes }).sum()
    }

    /// The scalar operations that only the root needs. Those outside its loop do not count.
    fn work_removed(&self, func: &Function, rule: &Rule) -> usize {
        let kept = rule.nodes[rule.replacement.nodes.clone()].iter();
        let kept = kept.filter(|node| !node.is_constant).flat_map(|node| node.operands());
        let kept = kept.filter(|&operand| operand < rule.pattern_len);
        let root = self.matched[0].value;
        let loop_of = |inst| func.innermost_loop(func.block_of(inst));
        let mut removed = SmallVec::<[Inst; 8]>::from_elem(root, 1);
        for inst in self.instructions(rule) {
            if !removed.contains(&inst)
                && func.users(inst).all(|user| removed.contains(&user))
                && kept.clone().all(|operand| self.matched[operand].value != inst)
                && (func.block_of(inst) == func.block_of(root) || loop_of(inst) == loop_of(root))
            {
                removed.push(inst);
            }
        }
        let inner = removed[1..].iter().map(|&inst| usize::from(func.components(inst)));
        self.values.lanes + inner.sum::<usize>()
    }
}
