//! Shrinks a shader while it stays interesting.
//!
//! This is delta debugging (Zeller and Hildebrandt) over edits of the IR, not over lines. Each
//! kind of edit is tried on all of its targets at once, then on halves, quarters and so on, and
//! all kinds get their coarse turn before any gets a fine one. A candidate is judged as the text
//! that would be written, and only if that text is valid and smaller.
//!
//! Candidates are judged in parallel, and the first in order wins, so the result does not depend
//! on the number of threads.

mod declarations;
mod edits;
mod stand_in;
mod terse;

use std::hash::BuildHasher;

use rayon::ThreadPool;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::catch_panic;
use crate::ir::{Function, InstKind, Jump, Node, Shader};
use crate::ops::IntrinsicOp;
use crate::syntax::{parse, to_text};
use crate::validate::validate;
use edits::{EDITS, Edit, Target};

/// A valid shader, as it would be written.
pub struct Candidate {
    pub text: String,
    /// What reading `text` gives.
    pub shader: Shader,
    weight: usize,
}

/// Whether a candidate still shows what is being hunted.
pub type Interesting<'a> = dyn Fn(&Candidate) -> bool + Sync + 'a;

/// Is told of each smaller candidate, and of the number of tests so far. An error ends the work.
pub type OnProgress<'a, E> = dyn FnMut(&Candidate, usize) -> Result<(), E> + 'a;

impl Candidate {
    fn new(shader: &Shader, is_terse: bool) -> Option<Self> {
        let text = to_text(shader);
        let text = if is_terse { terse::shorten(&text) } else { text };
        let shader = parse(&text).ok().filter(|shader| validate(shader).is_empty())?;
        Some(Self { weight: weight(&shader), text, shader })
    }

    fn size(&self) -> (usize, usize) {
        (self.weight, self.text.len())
    }
}

/// A measure that every useful edit lowers. Stand-ins weigh less than what they replace.
fn weight(shader: &Shader) -> usize {
    let of_function = |func: &Function| {
        let of_inst = |inst| match func.kind(inst) {
            InstKind::Const | InstKind::Undef => 2,
            InstKind::Intrinsic(IntrinsicOp::LoadPushConstant) => 3,
            InstKind::Call(_) => 32,
            _ => 5 + func.srcs(inst).len(),
        };
        let of_node = |node| if func.as_loop(node).is_some() { 32 } else { 16 };
        let code: usize = func.all_insts().map(of_inst).chain(func.nodes().map(of_node)).sum();
        16 + 4 * func.locals.len() + code
    };
    let functions: usize = shader.functions.declarations().map(|(_, func)| of_function(func)).sum();
    let globals = &shader.globals;
    functions
        + 4 * (globals.header.lines.len() + globals.declared.len() + globals.types.declared().len())
}

/// The number of loops that nothing leaves. A test would only wait for them.
fn endless_loops(shader: &Shader) -> usize {
    let in_function = |func: &Function| {
        let exits = func.blocks().filter(|&b| func.jump_of(b).is_some_and(|j| j != Jump::Continue));
        let left: FxHashSet<Node> = exits.filter_map(|block| func.innermost_loop(block)).collect();
        func.nodes().filter(|&node| func.as_loop(node).is_some()).count() - left.len()
    };
    shader.functions.iter().map(|(_, func)| in_function(func)).sum()
}

/// One reduction.
pub struct Reducer<'a> {
    is_interesting: &'a Interesting<'a>,
    pool: &'a ThreadPool,
    pub best: Candidate,
    /// Whether comments and labels that the printer derives are left out.
    is_terse: bool,
    /// Hashes of the texts that are not interesting.
    refused: FxHashSet<u64>,
    pub tests: usize,
}

enum Verdict {
    Untested,
    Refused(u64),
    Accepted(Box<Candidate>),
}

impl<'a> Reducer<'a> {
    /// `None` if the shader is not interesting to begin with.
    pub fn new(
        shader: &Shader,
        is_interesting: &'a Interesting<'a>,
        pool: &'a ThreadPool,
    ) -> Option<Self> {
        [true, false].into_iter().zip(1..).find_map(|(is_terse, tests)| {
            let best = Candidate::new(shader, is_terse).filter(is_interesting)?;
            Some(Self {
                is_interesting,
                pool,
                best,
                is_terse,
                refused: FxHashSet::default(),
                tests,
            })
        })
    }

    /// Takes a shader from elsewhere as the best so far, if it is smaller and interesting.
    pub fn offer(&mut self, shader: &Shader) -> bool {
        let verdict = self.judge(shader);
        self.record(verdict)
    }

    /// Goes on until no single edit helps.
    pub fn run<E>(&mut self, on_progress: &mut OnProgress<E>) -> Result<(), E> {
        let mut parts = 1;
        loop {
            let before = self.best.size();
            let mut is_finest = true;
            for edit in EDITS {
                is_finest &= self.sweep(*edit, parts, on_progress)?;
            }
            if is_finest && self.best.size() == before {
                return Ok(());
            }
            // Coarse edits are cheap, so they get another turn for as long as they pay well.
            if !is_finest && 4 * self.best.weight > 3 * before.0 {
                parts *= 2;
            }
        }
    }

    /// Tries an edit on each of about `parts` runs of its targets, from the last, so that users
    /// go before what they use. Tells whether the runs were single targets.
    fn sweep<E>(
        &mut self,
        edit: Edit,
        parts: usize,
        on_progress: &mut OnProgress<E>,
    ) -> Result<bool, E> {
        let mut targets = edit.targets(&self.best.shader);
        let is_finest = targets.len() <= parts;
        if edit.is_exclusive() && !is_finest {
            return Ok(false);
        }
        let length = targets.len().div_ceil(parts).max(1);
        let mut end = targets.len();
        while end > 0 {
            let runs: Vec<&[Target]> =
                targets[..end].rchunks(length).take(self.pool.current_num_threads()).collect();
            let verdicts: Vec<Verdict> =
                self.pool.install(|| runs.par_iter().map(|run| self.attempt(edit, run)).collect());
            let is_smaller = runs.iter().zip(verdicts).any(|(run, verdict)| {
                end -= run.len();
                self.record(verdict)
            });
            if is_smaller {
                on_progress(&self.best, self.tests)?;
                targets = edit.targets(&self.best.shader);
                end = end.min(targets.len());
            }
        }
        Ok(is_finest)
    }

    fn attempt(&self, edit: Edit, targets: &[Target]) -> Verdict {
        // Some edits are passes, and one of those may be what is broken.
        match catch_panic(|| edit.apply(&self.best.shader, targets)) {
            Ok(Some(shader)) => self.judge(&shader),
            _ => Verdict::Untested,
        }
    }

    fn judge(&self, shader: &Shader) -> Verdict {
        let is_promising = weight(shader) <= self.best.weight
            && validate(shader).is_empty()
            && endless_loops(shader) <= endless_loops(&self.best.shader);
        let candidate = is_promising.then(|| Candidate::new(shader, self.is_terse)).flatten();
        let Some(candidate) = candidate.filter(|each| each.size() < self.best.size()) else {
            return Verdict::Untested;
        };
        let hash = FxBuildHasher.hash_one(&candidate.text);
        if self.refused.contains(&hash) {
            Verdict::Untested
        } else if (self.is_interesting)(&candidate) {
            Verdict::Accepted(candidate.into())
        } else {
            Verdict::Refused(hash)
        }
    }

    /// Tells whether there is a new best.
    fn record(&mut self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Untested => false,
            Verdict::Refused(hash) => {
                self.tests += usize::from(self.refused.insert(hash));
                false
            }
            Verdict::Accepted(candidate) => {
                self.tests += 1;
                self.best = *candidate;
                true
            }
        }
    }
}
