//! Replaces a boolean by a constant wherever an if has decided it: in the arms, and after an if
//! one of whose arms jumps.

use rustc_hash::FxHashMap;

use super::conditions::{Claim, claim, negated};
use super::surgery::{phis_of, position_in};
use crate::ir::{Block, Function, If, Inst, Node, NodeKind, Region, Shape, Src, Use, Value};
use crate::ops::AluOp;

/// How many levels of `iand` and `ior` are taken apart.
const MAX_DEPTH: usize = 4;

/// Returns how many uses were replaced.
pub fn propagate(func: &mut Function) -> usize {
    let mut walk = Walk { func, known: FxHashMap::default(), learnt: Vec::new(), replaced: 0 };
    walk.region(walk.func.body());
    walk.replaced
}

struct Walk<'f> {
    func: &'f mut Function,
    known: FxHashMap<Claim, bool>,
    /// The keys of `known`, in order.
    learnt: Vec<Claim>,
    replaced: usize,
}

impl Walk<'_> {
    /// What it learns stays known until the caller forgets it.
    fn region(&mut self, region: Region) {
        let mut block = self.func.first_block(region);
        loop {
            self.block(block);
            let Some(node) = self.func.node_after(block) else { return };
            match self.func.node_kind(node) {
                NodeKind::If(branch) => self.branch(node, branch),
                NodeKind::Loop(repeat) => {
                    for part in std::iter::once(repeat.body).chain(repeat.continuing) {
                        let outer = self.learnt.len();
                        self.region(part);
                        self.forget_since(outer);
                    }
                }
            }
            block = self.func.block_after(node);
        }
    }

    fn block(&mut self, block: Block) {
        let mut next = self.func.first_inst(block).filter(|_| !self.known.is_empty());
        while let Some(user) = next {
            let is_boolean = |src: &Src| self.func.shape(src.value) == Shape::BOOL;
            if self.func.srcs(user).iter().any(is_boolean) && !self.func.is_phi(user) {
                (0..self.func.srcs(user).len()).for_each(|position| self.visit(user, position));
            }
            next = self.func.next_inst(user);
        }
    }

    fn branch(&mut self, node: Node, branch: If) {
        self.visit(branch.test, 0);
        let condition = self.func.condition(branch);
        let mut going_on = [true, false].map(Some);
        for (taken, goes_on) in [true, false].into_iter().zip(&mut going_on) {
            let outer = self.learnt.len();
            self.learn(condition, taken, MAX_DEPTH);
            self.region(branch.arm(taken));
            let end = self.func.last_block(branch.arm(taken));
            if self.func.jump_of(end).is_some() {
                *goes_on = None;
            } else {
                for phi in phis_of(self.func, self.func.block_after(node)) {
                    self.visit(phi, position_in(self.func, phi, end));
                }
            }
            self.forget_since(outer);
        }
        if let [Some(taken), None] | [None, Some(taken)] = going_on {
            self.learn(condition, taken, MAX_DEPTH);
        }
    }

    fn learn(&mut self, value: Value, truth: bool, depth: usize) {
        if self.func.shape(value) != Shape::BOOL || self.func.constant(value).is_some() {
            return;
        }
        let (claim, affirms) = claim(self.func, value);
        if let std::collections::hash_map::Entry::Vacant(entry) = self.known.entry(claim) {
            entry.insert(truth == affirms);
            self.learnt.push(claim);
        }
        let Some(depth) = depth.checked_sub(1) else { return };
        if let Some(inner) = negated(self.func, value) {
            self.learn(inner, !truth, depth);
        } else if self.func.alu_op(value) == Some(if truth { AluOp::Iand } else { AluOp::Ior }) {
            self.learn(self.func.src(value, 0), truth, depth);
            self.learn(self.func.src(value, 1), truth, depth);
        }
    }

    fn forget_since(&mut self, count: usize) {
        self.learnt.drain(count..).for_each(|claim| _ = self.known.remove(&claim));
    }

    fn visit(&mut self, user: Inst, position: usize) {
        let value = self.func.src(user, position);
        if self.func.shape(value) != Shape::BOOL {
            return;
        }
        let (claim, affirms) = claim(self.func, value);
        // A subgroup operation may read the value of an invocation that went the other way.
        if let Some(&truth) = self.known.get(&claim).filter(|_| !self.func.is_convergent(user)) {
            let each = Use { user, position };
            let constant = self.func.builder(self.func.before_use(each)).boolean(truth == affirms);
            self.func.set_use(each, constant);
            self.replaced += 1;
        }
    }
}
