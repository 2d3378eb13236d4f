//! Takes out the jumps to the end of a region: the returns of a function, the continues of a
//! loop, or the breaks of a loop that never repeats.
//!
//! The code after an if moves into the arm that goes on. Where both arms go on and one may
//! also jump, a flag tells afterwards whether it did. The same invocations run each instruction
//! together as before.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::surgery::{self, Insts, incoming, is_immediate, phis_of};
use crate::analysis::structure::{self, falls_through, final_jump};
use crate::ir::{Block, Function, If, Inst, Jump, MAX_NESTING, Node, Region, Shape, Value};

/// Each if that holds a jump can put the code after it one level deeper. Past this many levels,
/// the jumps read and compile better.
const MAX_ADDED_DEPTH: usize = 64;

/// The jumps of one kind that leave a region in which all code can be reached.
pub struct Exits {
    region: Region,
    jump: Jump,
    /// The ifs that have one inside.
    holders: FxHashSet<Node>,
    pub count: usize,
    pub needs_flag: bool,
}

impl Exits {
    pub fn find(func: &Function, region: Region, jump: Jump) -> Self {
        let holders = FxHashSet::default();
        let mut exits = Self { region, jump, holders, count: 0, needs_flag: false };
        exits.survey(func, region, false);
        exits
    }

    /// How many ifs have a jump inside. Each may need a phi for each one at the jumps' target.
    pub fn ifs(&self) -> usize {
        self.holders.len()
    }

    /// Whether the code would stay shallow enough.
    pub fn fits(&self, func: &Function) -> bool {
        let depth = || structure::depth(func, func.first_block(self.region));
        self.ifs() == 0
            || self.ifs() <= MAX_ADDED_DEPTH
                && depth() + structure::height(func, self.region) + self.ifs() <= MAX_NESTING
    }

    /// `is_followed` says that there is code to run between the region and the jumps' target.
    fn survey(&mut self, func: &Function, region: Region, is_followed: bool) {
        let ends_in_exit = final_jump(func, region, self.jump).is_some();
        for node in func.top_nodes(region) {
            let Some(branch) = func.as_if(node) else { continue };
            let is_followed = is_followed && !ends_in_exit || !self.is_last(func, node);
            let earlier = self.count;
            branch.arms().into_iter().for_each(|arm| self.survey(func, arm, is_followed));
            if self.count > earlier {
                self.holders.insert(node);
                self.needs_flag |= is_followed && both_go_on(func, branch);
            }
        }
        self.count += usize::from(ends_in_exit);
    }

    /// Whether nothing has to run after `node` in its region.
    fn is_last(&self, func: &Function, node: Node) -> bool {
        let after = func.block_after(node);
        let is_free = |inst| {
            func.is_phi(inst) || is_immediate(func, inst) || func.as_jump(inst) == Some(self.jump)
        };
        func.node_after(after).is_none() && func.insts(after).all(is_free)
    }

    /// Removes the jumps, and the sources that the phis at their target have from the region.
    /// Returns the value for each of these phis at the region's end.
    pub fn remove(self, func: &mut Function, phis: &[Inst]) -> Vec<Value> {
        let (region, end) = (self.region, func.last_block(self.region));
        let jumps = structure::jumps(func, region, self.jump);
        let mut by_block: FxHashMap<Block, Outputs> =
            jumps.iter().map(|&jump| (func.block_of(jump), Outputs::new())).collect();
        if func.jump_of(end).is_none() {
            by_block.insert(end, Outputs::new());
        }
        for &phi in phis {
            for position in (0..func.srcs(phi).len()).rev() {
                if let Some(outputs) = by_block.get_mut(&func.phi_predecessor(phi, position)) {
                    outputs.push(Output::of(func, func.src(phi, position)));
                    func.swap_remove_src(phi, position);
                }
            }
        }
        let mut take = |block| by_block.remove(&block).unwrap_or_default();
        let at_jump = jumps.iter().map(|&jump| (jump, take(func.block_of(jump)))).collect();
        let mut onward = take(end);
        onward.resize(phis.len(), Output::Any);
        let renamed = FxHashMap::default();
        let mut lowering = Lowering { func, exits: self, at_jump, renamed, width: phis.len() };
        let outputs = lowering.lower(region, onward).unwrap_or(smallvec![Output::Any; phis.len()]);
        let end = lowering.func.last_block(region);
        let pairs = outputs.into_iter().zip(phis);
        pairs.map(|(output, &phi)| lowering.value(output, lowering.func.shape(phi), end)).collect()
    }
}

fn both_go_on(func: &Function, branch: If) -> bool {
    branch.arms().into_iter().all(|arm| falls_through(func, arm))
}

/// What one path hands to the end of a region.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Output {
    Any,
    Flag(bool),
    Value(Value),
}

impl Output {
    fn of(func: &Function, value: Value) -> Self {
        if func.is_undef(value) { Self::Any } else { Self::Value(value) }
    }
}

/// The values for the phis at the jumps' target. In an arm of an if that needs a flag, the flag
/// and the values for the if's own phis follow.
type Outputs = SmallVec<[Output; 4]>;

struct Lowering<'f> {
    func: &'f mut Function,
    exits: Exits,
    at_jump: FxHashMap<Inst, Outputs>,
    /// What became of the phis that an [`Output`] may still name.
    renamed: FxHashMap<Value, Value>,
    /// The number of phis at the jumps' target.
    width: usize,
}

impl Lowering<'_> {
    /// Returns the outputs at the region's end, if it can be reached. `onward` has those of
    /// the path that gets there without a jump.
    fn lower(&mut self, region: Region, onward: Outputs) -> Option<Outputs> {
        let holder = self.func.top_nodes(region).find(|node| self.exits.holders.contains(node));
        let Some(mut node) = holder else {
            let jumped = self.take_jump(region, onward.len());
            return jumped.or_else(|| falls_through(self.func, region).then_some(onward));
        };
        if !self.exits.is_last(self.func, node) && both_go_on(self.func, self.branch(node)) {
            node = self.flag_jumps(node);
        }
        let onward = match self.exits.is_last(self.func, node) {
            true => {
                let onward = self.take_jump(region, onward.len()).unwrap_or(onward);
                self.split_outputs(node, &onward)
            }
            false => {
                self.move_rest_into_arm(node);
                [onward.clone(), onward]
            }
        };
        self.lower_arms(node, onward)
    }

    fn branch(&self, node: Node) -> If {
        self.func.as_if(node).expect("only ifs hold jumps")
    }

    /// Removes the jump that ends `region`, and returns `count` outputs for it.
    fn take_jump(&mut self, region: Region, count: usize) -> Option<Outputs> {
        let jump = final_jump(self.func, region, self.exits.jump)?;
        self.func.remove(jump);
        let mut outputs = self.at_jump.remove(&jump).unwrap_or_default();
        outputs.push(Output::Flag(true));
        outputs.resize(count, Output::Any);
        Some(outputs)
    }

    /// Lowers an if that has code after it, and returns a new `if flag { jump }` that follows.
    fn flag_jumps(&mut self, node: Node) -> Node {
        let after = self.func.block_after(node);
        let phis = phis_of(self.func, after);
        let onward = self.branch(node).arms().map(|arm| {
            let end = self.func.last_block(arm);
            let mut outputs: Outputs = smallvec![Output::Any; self.width];
            outputs.push(Output::Flag(false));
            outputs.extend(
                phis.iter().map(|&phi| Output::of(self.func, incoming(self.func, phi, end))),
            );
            outputs
        });
        let mut outputs = self.lower_arms(node, onward).expect("both arms go on");
        let before = self.func.block_before(node);
        for (&phi, output) in phis.iter().zip(outputs.drain(self.width + 1..)) {
            let value = self.value(output, self.func.shape(phi), before);
            self.rename(phi, value);
        }
        let flag = outputs.remove(self.width);
        let flag = self.value(flag, Shape::BOOL, before);
        let span = self.func.node_span(node);
        let (test, branch) = self.func.insert_if(self.func.after_phis(after), flag);
        self.func.set_node_span(test, span);
        let block = self.func.first_block(branch.then_arm);
        let jump = surgery::append_jump(self.func, block, self.exits.jump, span);
        self.at_jump.insert(jump, outputs);
        test
    }

    /// Empties the block after `node`, and returns what `onward` is at the end of each arm.
    fn split_outputs(&mut self, node: Node, onward: &Outputs) -> [Outputs; 2] {
        let (func, after) = (&*self.func, self.func.block_after(node));
        let split = self.branch(node).arms().map(|arm| {
            let in_arm = |&output: &Output| match self.current(output) {
                Output::Value(phi) if func.is_phi(phi) && func.block_of(phi) == after => {
                    let value = func.phi_src_from(phi, func.last_block(arm));
                    value.map_or(Output::Any, |value| Output::of(func, value))
                }
                other => other,
            };
            onward.iter().map(in_arm).collect()
        });
        let (phis, immediates): (Insts, Insts) = func.insts(after).partition(|&i| func.is_phi(i));
        let before = func.end_of(func.block_before(node));
        surgery::move_all(self.func, &immediates, before);
        phis.into_iter().for_each(|phi| self.func.remove(phi));
        split
    }

    fn move_rest_into_arm(&mut self, node: Node) {
        let (branch, after) = (self.branch(node), self.func.block_after(node));
        let end = self.func.last_block(branch.arm(falls_through(self.func, branch.then_arm)));
        for phi in phis_of(self.func, after) {
            self.rename(phi, incoming(self.func, phi, end));
        }
        let rest = surgery::extract_rest(self.func, after);
        self.func.insert_fragment(rest, self.func.end_of(end));
    }

    fn lower_arms(&mut self, node: Node, [for_then, for_else]: [Outputs; 2]) -> Option<Outputs> {
        let branch = self.branch(node);
        match (self.lower(branch.then_arm, for_then), self.lower(branch.else_arm, for_else)) {
            (Some(from_then), Some(from_else)) => {
                let pairs = from_then.into_iter().zip(from_else);
                Some(pairs.map(|(a, b)| self.merge(node, [a, b])).collect())
            }
            (from_then, from_else) => from_then.or(from_else),
        }
    }

    /// The output after an if, from those of its arms.
    fn merge(&mut self, node: Node, outputs: [Output; 2]) -> Output {
        let (func, branch) = (&*self.func, self.branch(node));
        let is_outside = |output| match output {
            Output::Value(value) => !structure::is_inside(func, func.block_of(value), node),
            _ => true,
        };
        let outputs = outputs.map(|output| self.current(output));
        let shape = match outputs {
            [a, b] if a == b => return a,
            [Output::Any, known] | [known, Output::Any] if is_outside(known) => return known,
            [Output::Flag(true), Output::Flag(false)] if func.bits(func.condition(branch)) == 1 => {
                return Output::Value(func.condition(branch));
            }
            [Output::Value(value), _] | [_, Output::Value(value)] => func.shape(value),
            _ => Shape::BOOL,
        };
        let (cursor, span) = (func.start_of(func.block_after(node)), func.node_span(node));
        let phi = surgery::insert_phi(self.func, cursor, shape, span);
        for (arm, output) in branch.arms().into_iter().zip(outputs) {
            let end = self.func.last_block(arm);
            let value = self.value(output, shape, end);
            self.func.add_phi_src(phi, end, value);
        }
        Output::Value(phi)
    }

    /// The output as a value that is there at the end of `block`.
    fn value(&mut self, output: Output, shape: Shape, block: Block) -> Value {
        match self.current(output) {
            Output::Any => surgery::undef(self.func, shape),
            Output::Flag(flag) => self.func.builder(self.func.before_jump(block)).boolean(flag),
            Output::Value(value) => value,
        }
    }

    fn rename(&mut self, phi: Value, value: Value) {
        self.func.replace(phi, value);
        self.renamed.insert(phi, value);
    }

    fn current(&self, output: Output) -> Output {
        let Output::Value(mut value) = output else { return output };
        while let Some(&newer) = self.renamed.get(&value) {
            value = newer;
        }
        Output::Value(value)
    }
}

/// Replaces a loop that never repeats by its body, and returns the block after that code.
///
/// `exits` are its breaks. If they need a flag, only phis may use the loop's values after it.
pub fn unwrap_loop(func: &mut Function, node: Node, exits: Exits) -> Block {
    let (body, before) = (exits.region, func.block_before(node));
    surgery::resolve_phis(func, func.first_block(body), before);
    let phis = phis_of(func, func.block_after(node));
    for (&phi, value) in phis.iter().zip(exits.remove(func, &phis)) {
        func.replace(phi, value);
    }
    surgery::move_region(func, body, func.end_of(before));
    surgery::delete_node(func, node)
}
