//! The blocks on the paths from a word's definitions to its uses.
//!
//! A search goes back from each use, and leaps over the ifs and loops that do not define the word.
//! So a word that is live across a thousand of them costs little more than one that is not.

use std::ops::Range;

use super::program::Predecessors;
use super::{BlockId, Program};

/// Where a block leads in its chain of [`super::Block::follows`].
#[derive(Clone, Copy)]
struct Leaps {
    /// The block itself, at the top of a chain.
    near: BlockId,
    /// Spaced so that any block of the chain is a logarithmic number of leaps away (Myers, "An
    /// Applicative Random-Access Stack", 1983).
    far: BlockId,
    depth: u32,
}

pub(super) struct Paths {
    /// The wave's graph and the lanes'.
    graphs: [Predecessors; 2],
    leaps: Vec<Leaps>,
    /// The last word whose searches entered each block, counted from 1.
    entered_by: Vec<u32>,
    word: u32,
    follows_lanes: bool,
    pending: Vec<BlockId>,
}

/// Blocks in which a word is live.
pub(super) enum Stretch {
    Throughout(Range<BlockId>),
    /// From the word's definition with this index to the end of its block.
    AfterDefinition(usize),
}

impl Paths {
    pub fn new(program: &Program) -> Self {
        let mut leaps = Vec::<Leaps>::with_capacity(program.blocks.len());
        for (id, block) in program.blocks.iter().enumerate() {
            leaps.push(block.follows.map_or(Leaps { near: id, far: id, depth: 0 }, |near| {
                let (first, second) = (leaps[near], leaps[leaps[near].far]);
                let are_alike =
                    first.depth - second.depth == second.depth - leaps[second.far].depth;
                Leaps {
                    near,
                    far: if are_alike { second.far } else { near },
                    depth: first.depth + 1,
                }
            }));
        }
        Self {
            graphs: [program.predecessors(), program.lane_predecessors()],
            entered_by: vec![0; leaps.len()],
            leaps,
            word: 0,
            follows_lanes: false,
            pending: Vec::new(),
        }
    }

    pub fn start_word(&mut self, follows_lanes: bool) {
        (self.word, self.follows_lanes) = (self.word + 1, follows_lanes);
    }

    /// Reports where the word is live because block `user` needs it at its start, in stretches that
    /// may overlap. `definitions` has the block of each, from the last to the first.
    pub fn search(
        &mut self,
        user: BlockId,
        definitions: &[BlockId],
        mut report: impl FnMut(Stretch),
    ) {
        let last_before = |end: BlockId| definitions.partition_point(|&block| block >= end);
        self.pending.push(user);
        while let Some(id) = self.pending.pop() {
            if std::mem::replace(&mut self.entered_by[id], self.word) == self.word {
                continue;
            }
            let top = self.leap(id, definitions.get(last_before(id)).copied().unwrap_or(0));
            let predecessors = if top < id {
                report(Stretch::Throughout(top + 1..id));
                std::slice::from_ref(&top)
            } else {
                &self.graphs[usize::from(self.follows_lanes)][id]
            };
            for &before in predecessors {
                let index = last_before(before + 1);
                if definitions.get(index) == Some(&before) {
                    report(Stretch::AfterDefinition(index));
                } else {
                    report(Stretch::Throughout(before..before + 1));
                    self.pending.push(before);
                }
            }
        }
    }

    /// The earliest block of the chain from `id` that is not before `limit`.
    fn leap(&self, mut id: BlockId, limit: BlockId) -> BlockId {
        loop {
            let Leaps { near, far, .. } = self.leaps[id];
            if near == id || near < limit {
                return id;
            }
            id = if far >= limit { far } else { near };
        }
    }
}
