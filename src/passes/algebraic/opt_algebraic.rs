//! Applies algebraic rules until none applies, and folds the constants that they uncover.
//!
//! Instructions are visited in order, so a pattern always meets operands that have settled. What a
//! rule builds is visited at once. Only a rule that waits for a value to lose its other uses needs
//! a second look.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::matcher::{Blocker, Matcher, is_splat, look_through};
use super::rule::{Aspects, Rule, is_componentwise};
use super::{RuleSet, replace, vectors};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Function, Inst, Progress, Shader, Src, Swizzle};
use crate::ops::AluOp;
use crate::passes::scalar::opt_constant_folding::fold_alu;
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::shader("opt-algebraic", "Simplifies arithmetic by rules", run)
    .differences(
        "The rules are our own (`nirt rules show`) and depend on no driver's options. \
         Subtractions stay, and a vector is split where one component can be simplified.",
    )
    .options(&[
        PassOption {
            name: "rules",
            kind: OptionKind::File(|source| Ok(Arc::new(RuleSet::parse(source)?))),
            default: "",
            help: "Rules to try before the built-in ones",
        },
        PassOption {
            name: "builtin",
            kind: OptionKind::Flag,
            default: "true",
            help: "Use the built-in rules",
        },
    ])
    .depends_on(&[Changes::ALU, Changes::PHI, Changes::LOST_USE]);

/// Rules that are still at work after this many rewrites of each instruction undo one another.
const REWRITES_PER_INSTRUCTION: usize = 32;
const SPARE_REWRITES: usize = 1000;
/// How often the rules that wait for a value to lose its other uses are tried again.
const MAX_SECOND_LOOKS: usize = 8;
/// When the pass runs again, it looks this many instructions downstream of each edit.
const REACH: u8 = 6;

fn run(shader: &mut Shader, cx: &mut Context) -> Result<Progress, Diagnostic> {
    let own: Option<&RuleSet> = cx.options.file("rules");
    let builtin = cx.options.flag("builtin").then(RuleSet::builtin);
    let sets: SmallVec<[&RuleSet; 2]> = own.into_iter().chain(builtin).collect();
    let mut progress = Progress::Unchanged;
    for func in shader.functions.iter_mut() {
        let mut pending: Vec<Inst> = func.collect_insts(|inst| func.as_alu(inst).is_some());
        pending.reverse();
        let mut simplifier = Simplifier {
            budget: pending.len() * REWRITES_PER_INSTRUCTION + SPARE_REWRITES,
            matcher: Matcher::new(&sets, &shader.globals),
            reach: vec![0; func.inst_capacity()],
            func,
            cx,
            pending,
            waiting: Vec::new(),
            recent: [None; 2],
            rewrites: 0,
        };
        if let Err(last) = simplifier.settle()
            && own.is_some()
        {
            return Err(simplifier.endless(last));
        }
        progress |= (simplifier.rewrites > 0).into();
    }
    Ok(progress)
}

struct Simplifier<'a, 'c> {
    func: &'a mut Function,
    cx: &'a mut Context<'c>,
    matcher: Matcher<'a>,
    /// The next is last.
    pending: Vec<Inst>,
    /// How much further downstream of each instruction an edit can matter.
    reach: Vec<u8>,
    /// Instructions whose rule was blocked by other uses.
    waiting: Vec<Inst>,
    /// The last two different rules that were applied.
    recent: [Option<(&'a RuleSet, &'a Rule)>; 2],
    rewrites: usize,
    budget: usize,
}

impl Simplifier<'_, '_> {
    /// Fails with the instruction at which the budget ran out.
    fn settle(&mut self) -> Result<(), Inst> {
        let mut users = Vec::new();
        for look in 0..=MAX_SECOND_LOOKS {
            let earlier = self.rewrites;
            while let Some(inst) = self.pending.pop() {
                let Some(op) = self.func.alu_op(inst).filter(|_| self.func.is_placed(inst)) else {
                    continue;
                };
                if look == 0 && !self.is_near_edit(inst) {
                    continue;
                }
                let first_new = self.func.inst_capacity();
                users.clear();
                if look > 0 {
                    users.extend(self.func.users(inst));
                }
                if !self.simplify(inst, op, look == 0) {
                    continue;
                }
                self.rewrites += 1;
                if self.rewrites > self.budget {
                    return Err(inst);
                }
                self.pending.append(&mut users);
                self.pending.push(inst);
                self.pending.extend((first_new..self.func.inst_capacity()).rev().map(Inst::new));
            }
            if self.rewrites == earlier {
                break;
            }
            self.pending.extend(self.waiting.drain(..).rev());
        }
        Ok(())
    }

    fn is_near_edit(&mut self, inst: Inst) -> bool {
        let reach = |value: Inst| {
            if self.func.is_edited(value) { REACH } else { self.reach[value.index()] }
        };
        let upstream = self.func.srcs(inst).iter().map(|src| reach(src.value));
        let furthest = if self.func.is_edited(inst) { REACH } else { upstream.max().unwrap_or(0) };
        if let Some(entry) = self.reach.get_mut(inst.index()) {
            *entry = furthest.saturating_sub(1);
        }
        furthest > 0
    }

    fn simplify(&mut self, inst: Inst, op: AluOp, explains_refusal: bool) -> bool {
        if fold_alu(self.func, inst, op, self.matcher.controls.modes) {
            self.cx.count("instructions folded", 1);
            return true;
        }
        if !is_componentwise(op) {
            let needs = |func: &Function| self.matcher.controls.needs(func, inst);
            let Some(reason) = vectors::simplify(self.func, inst, needs) else { return false };
            self.cx.count("vector operations simplified", 1);
            self.cx.remark(|| Diagnostic::remark(reason).at(self.func.span(inst)));
            return true;
        }
        let swizzle = Swizzle::identity(self.func.components(inst));
        if let Some((set, rule)) = self.matcher.find(self.func, Src { value: inst, swizzle }) {
            self.cx.count("rules applied", 1);
            self.cx.remark(|| {
                let remark = Diagnostic::remark(format!("applied {}", set.describe(rule)));
                self.matcher.instructions(rule).fold(remark, |it, each| it.at(self.func.span(each)))
            });
            if self.recent[1].is_none_or(|(_, last)| !std::ptr::eq(last, rule)) {
                self.recent = [self.recent[1], Some((set, rule))];
            }
            replace::apply(self.func, &self.matcher, rule);
            return true;
        }
        if let Some((set, rule, blocker)) = self.matcher.declined {
            if matches!(blocker, Blocker::Shared) {
                self.waiting.push(inst);
            }
            if explains_refusal {
                self.cx.remark(|| refusal(self.func, inst, &set.describe(rule), blocker));
            }
        }
        self.split_if_useful(inst, op)
    }

    /// Splits a vector instruction whose components differ in a way that matters to a rule.
    fn split_if_useful(&mut self, inst: Inst, op: AluOp) -> bool {
        let func = &*self.func;
        let is_mixed = |&src: &Src| {
            let src = look_through(func, src);
            func.alu_op(src.value).is_some_and(AluOp::is_vec)
                || func.constant(src.value).is_some() && !is_splat(src.swizzle)
        };
        if func.components(inst) == 1 || op == AluOp::Mov || !func.srcs(inst).iter().any(is_mixed) {
            return false;
        }
        let can_simplify = |component| {
            let operand = |src: &Src| look_through(func, src.component(component)).value;
            func.srcs(inst).iter().all(|src| func.constant(operand(src)).is_some())
                || self.matcher.find(func, inst.component(component)).is_some()
        };
        if !(0..func.components(inst)).any(can_simplify) {
            return false;
        }
        self.cx.count("vectors split", 1);
        vectors::split(self.func, inst);
        true
    }

    fn endless(&self, last: Inst) -> Diagnostic {
        let message = format!("the rules have not settled after {} rewrites", self.budget);
        let error = Diagnostic::error(message).label(self.func.span(last), "rewritten last");
        let recent = self.recent.iter().flatten().map(|(set, rule)| set.describe(rule));
        recent
            .fold(error, |error, rule| error.note(format!("still applying {rule}")))
            .help("if a built-in rule undoes yours, add `:builtin=false`")
    }
}

fn refusal(func: &Function, root: Inst, rule: &str, blocker: Blocker) -> Diagnostic {
    let remark = Diagnostic::remark(format!("not applied: {rule}"));
    match blocker {
        Blocker::Shared => remark.label(func.span(root), "its operands have other uses"),
        Blocker::Controls(inst, conflict) => {
            let found = Aspects::WORDS.iter().find(|(aspect, ..)| conflict.contains(*aspect));
            let remark = if inst == root { remark } else { remark.at(func.span(root)) };
            remark.label(func.span(inst), format!("this {}", found.map_or("", |row| row.2)))
        }
    }
}
