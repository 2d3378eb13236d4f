//! Which words are live at the end of each block.
//!
//! Each word is followed back from its uses to its definitions, so the work is the size of the
//! answer.

use smallvec::SmallVec;

use super::{BlockId, Program};

pub struct Liveness {
    live_out: Vec<Vec<u32>>,
}

impl Liveness {
    pub fn new(program: &Program) -> Self {
        let blocks = &program.blocks;
        let mut live_out = vec![Vec::new(); blocks.len()];
        if blocks.len() == 1 {
            return Self { live_out };
        }
        let mut lane_predecessors = vec![SmallVec::<[BlockId; 2]>::new(); blocks.len()];
        for (id, block) in blocks.iter().enumerate() {
            block.lane_successors.iter().for_each(|&next| lane_predecessors[next].push(id));
            for &(from, source) in block.phis.iter().flat_map(|phi| &phi.sources) {
                live_out[from].extend(source.indices().map(|word| word as u32));
            }
        }
        let graphs = [program.predecessors(), lane_predecessors];
        let (mut exposed, defined) = uses_and_definitions(program);
        exposed.sort_unstable();

        // Each holds the last word that was found to be so in the block.
        let [mut is_defined, mut is_live_in, mut is_live_out] =
            [(); 3].map(|()| vec![u32::MAX; blocks.len()]);
        let mut pending = Vec::new();
        for uses in exposed.chunk_by(|a, b| a.0 == b.0) {
            let word = uses[0].0;
            let definitions = &defined[defined.partition_point(|it| it.0 < word)..];
            definitions
                .iter()
                .take_while(|it| it.0 == word)
                .for_each(|it| is_defined[it.1 as usize] = word);
            let predecessors =
                &graphs[usize::from(program.temps.file(word as usize).follows_lanes())];
            pending.extend(uses.iter().map(|it| it.1 as usize));
            while let Some(id) = pending.pop() {
                if std::mem::replace(&mut is_live_in[id], word) == word {
                    continue;
                }
                for &before in &predecessors[id] {
                    if std::mem::replace(&mut is_live_out[before], word) != word {
                        live_out[before].push(word);
                        pending.extend((is_defined[before] != word).then_some(before));
                    }
                }
            }
        }
        Self { live_out }
    }

    pub fn live_out(&self, block: BlockId) -> impl Iterator<Item = usize> + '_ {
        self.live_out[block].iter().map(|&word| word as usize)
    }
}

type WordsInBlocks = Vec<(u32, u32)>;

/// The words that each block reads before it writes them, and, sorted, where those are written.
fn uses_and_definitions(program: &Program) -> (WordsInBlocks, WordsInBlocks) {
    let (mut exposed, mut defined) = (Vec::new(), Vec::new());
    let mut seen_in = vec![u32::MAX; program.temps.word_count()];
    let mut is_exposed = vec![false; seen_in.len()];
    for (id, block) in (0..).zip(&program.blocks) {
        let mut define = |seen_in: &mut [u32], word: usize| {
            seen_in[word] = id;
            defined.push((word as u32, id));
        };
        block
            .phis
            .iter()
            .flat_map(|phi| phi.result.indices())
            .for_each(|word| define(&mut seen_in, word));
        for inst in &block.insts {
            for word in inst.reads().filter(|reg| reg.is_virtual()).flat_map(|reg| reg.indices()) {
                if std::mem::replace(&mut seen_in[word], id) != id {
                    exposed.push((word as u32, id));
                    is_exposed[word] = true;
                }
            }
            inst.written_words().for_each(|word| define(&mut seen_in, word));
        }
    }
    defined.retain(|it| is_exposed[it.0 as usize]);
    defined.sort_unstable();
    (exposed, defined)
}
