//! Joins temporaries into groups that share registers, so that copies between them vanish.
//!
//! Two words may share a register where both are live if they hold the same value (Boissinot and
//! others, "Revisiting Out-of-SSA Translation", 2009). A group is as wide as its widest member.

use smallvec::SmallVec;

use crate::amd::isa::{Registers, op};
use crate::amd::mir::{File, Liveness, Op, Operand, Program, Reg, Segment};

/// Points at which a register holds `value`.
#[derive(Clone, Copy)]
pub struct Occupied {
    pub start: u32,
    pub end: u32,
    value: u32,
}

/// Sorted and disjoint.
type Timeline = SmallVec<[Occupied; 2]>;

/// A group is named by its widest temporary, whose words stand for its registers.
pub struct Groups {
    /// For each word, one that it shares a register with, or itself.
    parents: Vec<u32>,
    timelines: Vec<Timeline>,
    /// For the first word of a group, the number of the register in which it arrives.
    fixed: Vec<Option<u16>>,
    /// Pairs of words with a copy between them, which could not be joined.
    pub wishes: Vec<[u32; 2]>,
}

impl Groups {
    pub fn new(program: &Program, liveness: &Liveness) -> Self {
        let (count, Copies { values, pairs }) = (program.temps.word_count(), Copies::new(program));
        let timeline = |(word, value)| {
            let occupied = |&Segment { start, end }| Occupied { start, end, value };
            match liveness.segments(word) {
                [only] => Timeline::from_buf_and_len([occupied(only); 2], 1),
                segments => Timeline::from_vec(segments.iter().map(occupied).collect()),
            }
        };
        let timelines = values.into_iter().enumerate().map(timeline).collect();
        let mut this = Self {
            parents: (0..count as u32).collect(),
            timelines,
            fixed: vec![None; count],
            wishes: Vec::new(),
        };
        let arguments = program.blocks[0].insts[0].results.iter().zip(&program.header.arguments);
        for (temp, (registers, _)) in arguments {
            this.fixed[temp.first as usize] = Some(registers.first.number() as u16);
        }
        for phi in program.blocks.iter().flat_map(|block| &block.phis) {
            for (_, source) in &phi.sources {
                let is_joined = this.join(program, [phi.result.first, source.first]);
                assert!(is_joined, "a phi's source is live only at the end of its block");
            }
        }
        for (_, pair) in pairs {
            if !this.join(program, pair) {
                this.wishes.push(pair);
            }
        }
        for word in 0..count as u32 {
            this.find(word);
        }
        this
    }

    /// The word of its group that `word` shares a register with.
    pub fn leader(&self, word: u32) -> u32 {
        self.parents[word as usize]
    }

    pub fn timeline(&self, leader: usize) -> &[Occupied] {
        &self.timelines[leader]
    }

    pub fn fixed(&self, group: Reg) -> Option<u32> {
        self.fixed[group.first as usize].map(u32::from)
    }

    fn find(&mut self, mut word: u32) -> u32 {
        let mut leader = word;
        while self.parents[leader as usize] != leader {
            leader = self.parents[leader as usize];
        }
        while word != leader {
            word = std::mem::replace(&mut self.parents[word as usize], leader);
        }
        leader
    }

    /// Makes two words share a register, if the narrower group fits within the wider.
    fn join(&mut self, program: &Program, words: [u32; 2]) -> bool {
        let leaders = [self.find(words[0]), self.find(words[1])];
        let side = |leader: u32| (leader, program.temps.owner(leader as usize));
        let mut sides = [side(leaders[0]), side(leaders[1])];
        let rank = |&(leader, group): &(u32, Reg)| {
            (group.count, self.fixed(group).is_some(), self.timelines[leader as usize].len())
        };
        if rank(&sides[0]) < rank(&sides[1]) {
            sides.reverse();
        }
        let [(kept, wide), (absorbed, narrow)] = sides;
        if wide == narrow {
            return kept == absorbed;
        }
        let Some(offset) = (kept - wide.first).checked_sub(absorbed - narrow.first) else {
            return false;
        };
        let fits = offset + u32::from(narrow.count) <= wide.count.into()
            && (offset + self.fixed(wide).unwrap_or(0)).is_multiple_of(alignment(narrow));
        if !fits || self.fixed(narrow).is_some() {
            return false;
        }
        let pairs = || wide.slice(offset as u8, narrow.count).indices().zip(narrow.indices());
        if pairs().any(|(into, from)| conflict(&self.timelines[into], &self.timelines[from])) {
            return false;
        }
        for (into, from) in pairs() {
            self.parents[from] = into as u32;
            for &part in &std::mem::take(&mut self.timelines[from]) {
                insert(&mut self.timelines[into], part);
            }
        }
        true
    }
}

/// What the number of a group's first register must be a multiple of.
pub fn alignment(group: Reg) -> u32 {
    if group.file == File::Scalar { Registers::scalar_alignment(group.count).into() } else { 1 }
}

fn overlapping(timeline: &[Occupied], part: Occupied) -> std::ops::Range<usize> {
    let first = timeline.partition_point(|it| it.end <= part.start);
    first..first + timeline[first..].iter().take_while(|it| it.start < part.end).count()
}

fn conflict(long: &[Occupied], short: &[Occupied]) -> bool {
    short.iter().any(|&part| long[overlapping(long, part)].iter().any(|it| it.value != part.value))
}

fn insert(timeline: &mut Timeline, part: Occupied) {
    if timeline.last().is_none_or(|last| last.end <= part.start) {
        return timeline.push(part);
    }
    let equal = overlapping(timeline, part);
    if equal.is_empty() {
        return timeline.insert(equal.start, part);
    }
    let start = part.start.min(timeline[equal.start].start);
    let end = part.end.max(timeline[equal.end - 1].end);
    timeline[equal.start] = Occupied { start, end, ..part };
    timeline.drain(equal.start + 1..equal.end);
}

struct Copies {
    /// For each word, the first of the chain of copies that it ends.
    values: Vec<u32>,
    /// The pairs of words that would like to share a register, the weightiest first.
    pairs: Vec<(u32, [u32; 2])>,
}

impl Copies {
    fn new(program: &Program) -> Self {
        let temps = &program.temps;
        let mut values: Vec<u32> = (0..temps.word_count() as u32).collect();
        let mut pairs = Vec::with_capacity(values.len() / 2);
        let alike =
            |result: Reg, source: Operand| source.virtual_reg().filter(|it| it.file == result.file);
        for block in &program.blocks {
            for inst in &block.insts {
                match inst.op {
                    Op::Copy => inst.copied_words().for_each(|(result, source)| {
                        let Some(source) = alike(result, source) else { return };
                        pairs.push((1 + u32::from(block.loop_depth), [result.first, source.first]));
                        if temps.is_ssa(source) && temps.is_ssa(result) {
                            values[result.first as usize] = values[source.first as usize];
                        }
                    }),
                    // These have a shorter form that accumulates in place.
                    Op::Machine(op::v_fma_f32 | op::v_mad_f32 | op::v_fma_f16) => {
                        let addend = alike(inst.results[0], inst.sources[2]);
                        pairs.extend(addend.map(|it| (0, [inst.results[0].first, it.first])));
                    }
                    _ => {}
                }
            }
        }
        pairs.sort_by_key(|it| std::cmp::Reverse(it.0));
        Self { values, pairs }
    }
}
