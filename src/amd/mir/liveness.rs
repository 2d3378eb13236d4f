//! Where in the code each word is live.
//!
//! Points count through the blocks in order. An instruction reads at an even point, and writes at
//! the odd one after it. A block's phis and its exit take two points each.

use std::ops::Range;

use super::paths::{Paths, Stretch};
use super::{BlockId, File, Inst, Program, Reg, Temps};
use crate::amd::isa::{Flags, Register, Target, op};

/// The points from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
}

impl Segment {
    pub fn points(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Grows to hold `other` too, if they touch.
    fn absorb(&mut self, other: Self) -> bool {
        let touches = other.start <= self.end && self.start <= other.end;
        if touches {
            *self = Self { start: self.start.min(other.start), end: self.end.max(other.end) };
        }
        touches
    }
}

/// Live SGPRs and VGPRs.
pub type Pressure = [u32; 2];

pub struct Liveness {
    /// Those of each word are in order, with gaps between them.
    segments: Vec<Segment>,
    /// Where each word's segments start, and then where the last word's end.
    word_starts: Vec<u32>,
    /// The first point of each block, and then the number of points.
    block_starts: Vec<u32>,
    /// Where `vcc` is used by name.
    pub vcc: Vec<Segment>,
}

impl Liveness {
    pub fn new(program: &Program) -> Self {
        let (local, mut paths) = (Local::new(program), Paths::new(program));
        let (words, starts) = (local.latest.len(), &local.block_starts);
        let mut segments = Vec::with_capacity(words + words / 4);
        let mut word_starts = Vec::with_capacity(words + 1);
        let (mut found, mut homes, mut origins) = (Found::default(), Vec::new(), Vec::new());
        for (word, last) in local.latest.iter().enumerate() {
            word_starts.push(segments.len() as u32);
            if last.is_definition && last.earlier == NONE {
                segments.push(last.segment);
                continue;
            }
            for piece in local.pieces(word).filter(|piece| piece.is_definition) {
                homes.push(piece.block as BlockId);
                origins.push(piece.segment.start);
            }
            paths.start_word(program.temps.file(word).follows_lanes());
            for piece in local.pieces(word) {
                let is_reached = piece.is_definition || found.covers(piece.segment.start);
                found.add(piece.segment);
                if is_reached {
                    continue;
                }
                paths.search(piece.block as BlockId, &homes, |stretch| {
                    let (start, end) = match stretch {
                        Stretch::Throughout(blocks) => (starts[blocks.start], starts[blocks.end]),
                        Stretch::AfterDefinition(at) => (origins[at], starts[homes[at] + 1]),
                    };
                    found.add(Segment { start, end });
                });
            }
            found.move_to(&mut segments);
            homes.clear();
            origins.clear();
        }
        word_starts.push(segments.len() as u32);
        Self { segments, word_starts, block_starts: local.block_starts, vcc: local.vcc }
    }

    pub fn segments(&self, word: usize) -> &[Segment] {
        &self.segments[self.word_starts[word] as usize..self.word_starts[word + 1] as usize]
    }

    pub fn point_count(&self) -> usize {
        self.block_starts[self.block_starts.len() - 1] as usize
    }

    /// The point at which an instruction reads.
    pub fn point(&self, block: BlockId, position: usize) -> usize {
        self.block_starts[block] as usize + 2 + 2 * position
    }

    /// How many words are live at each point, of the scalar file and of those that are `vector`.
    pub fn pressure(&self, temps: &Temps, vector: impl Fn(File) -> bool) -> Vec<Pressure> {
        let mut changes = vec![[0_u32; 2]; self.point_count() + 1];
        for (file, range) in temps.files().zip(self.word_starts.windows(2)) {
            let file = match file {
                File::Scalar => 0,
                file if vector(file) => 1,
                _ => continue,
            };
            for segment in &self.segments[range[0] as usize..range[1] as usize] {
                let Range { start, end } = segment.points();
                changes[start][file] = changes[start][file].wrapping_add(1);
                changes[end][file] = changes[end][file].wrapping_sub(1);
            }
        }
        let mut live = [0_u32; 2];
        for change in &mut changes {
            live = [live[0].wrapping_add(change[0]), live[1].wrapping_add(change[1])];
            *change = live;
        }
        changes
    }
}

/// The most words of each file that are live at once.
pub fn peak(pressure: &[Pressure]) -> Pressure {
    pressure.iter().fold([0; 2], |peak, live| [peak[0].max(live[0]), peak[1].max(live[1])])
}

/// The segments of one word. They mostly come from the last to the first, and touch.
#[derive(Default)]
struct Found(Vec<Segment>);

impl Found {
    fn add(&mut self, new: Segment) {
        if !self.0.last_mut().is_some_and(|last| last.absorb(new)) {
            self.0.push(new);
        }
    }

    /// Whether the segment that was found last has `point`.
    fn covers(&self, point: u32) -> bool {
        self.0.last().is_some_and(|last| (last.start..last.end).contains(&point))
    }

    fn move_to(&mut self, segments: &mut Vec<Segment>) {
        self.0.sort_unstable_by_key(|it| it.start);
        self.0.dedup_by(|next, kept| kept.absorb(*next));
        segments.append(&mut self.0);
    }
}

const NONE: u32 = u32::MAX;

/// From a definition, or else from the start of a block, to the last read in that block.
#[derive(Clone, Copy)]
struct Piece {
    segment: Segment,
    block: u32,
    is_definition: bool,
    /// The word's piece before this one, in [`Local::earlier`].
    earlier: u32,
}

impl Piece {
    const ABSENT: Self = Self {
        segment: Segment { start: 0, end: 0 },
        block: NONE,
        is_definition: false,
        earlier: NONE,
    };
}

/// What each block shows by itself.
struct Local {
    /// Each word's last piece, which for most is the only one.
    latest: Vec<Piece>,
    earlier: Vec<Piece>,
    block_starts: Vec<u32>,
    vcc: Vec<Segment>,
}

impl Local {
    fn new(program: &Program) -> Self {
        let (words, target) = (program.temps.word_count(), program.machine().target);
        let mut this = Self {
            latest: vec![Piece::ABSENT; words],
            earlier: Vec::with_capacity(words / 2),
            block_starts: Vec::with_capacity(program.blocks.len() + 1),
            vcc: Vec::new(),
        };
        let mut point = 0;
        for (id, block) in (0..).zip(&program.blocks) {
            let start = point;
            this.block_starts.push(start);
            block.phis.iter().for_each(|phi| this.write(phi.result, id, start, start + 1));
            point += 2;
            for inst in &block.insts {
                inst.for_each_read(|reg| this.read(reg, id, start, point + 1));
                if inst.has(Flags::READS_VCC) {
                    this.read_vcc(start, point + 1);
                }
                let written = point + u32::from(!writes_early(inst, target));
                point += 2;
                for &result in &inst.results {
                    this.write(result, id, written, point);
                }
            }
            if block.exit.has(Flags::READS_VCC) {
                this.read_vcc(start, point);
            }
            point += 2;
        }
        this.block_starts.push(point);
        for phi in program.blocks.iter().flat_map(|block| &block.phis) {
            for &(from, source) in &phi.sources {
                this.keep_until(source, this.block_starts[from + 1]);
            }
        }
        // Spill code needs the descriptor, wherever it turns out to be.
        program.scratch_descriptor.into_iter().for_each(|reg| this.keep_until(reg, point));
        this
    }

    /// From the last to the first.
    fn pieces(&self, word: usize) -> impl Iterator<Item = &Piece> {
        let last = Some(&self.latest[word]).filter(|piece| piece.block != NONE);
        std::iter::successors(last, |piece| self.earlier.get(piece.earlier as usize))
    }

    #[inline(always)]
    fn add(&mut self, word: usize, block: u32, segment: Segment, is_definition: bool) {
        let (latest, mut earlier) = (&mut self.latest[word], NONE);
        if latest.block != NONE {
            earlier = self.earlier.len() as u32;
            self.earlier.push(*latest);
        }
        *latest = Piece { segment, block, is_definition, earlier };
    }

    #[inline(always)]
    fn write(&mut self, reg: Reg, block: u32, start: u32, end: u32) {
        if reg.is_virtual() {
            reg.indices().for_each(|word| self.add(word, block, Segment { start, end }, true));
        } else if reg.overlaps(Register::VCC.and_next(2).into()) {
            self.vcc.push(Segment { start, end });
        }
    }

    /// `start` is that of the block.
    #[inline(always)]
    fn read(&mut self, reg: Reg, block: u32, start: u32, end: u32) {
        for word in reg.virtual_indices() {
            match &mut self.latest[word] {
                piece if piece.block == block => piece.segment.end = end,
                _ => self.add(word, block, Segment { start, end }, false),
            }
        }
    }

    fn read_vcc(&mut self, start: u32, end: u32) {
        if let Some(segment) = self.vcc.last_mut().filter(|it| it.start >= start) {
            segment.end = end;
        }
    }

    fn keep_until(&mut self, reg: Reg, end: u32) {
        reg.indices().for_each(|word| self.latest[word].segment.end = end);
    }
}

/// On gfx1100, a 64-bit multiply-add may write its result before it has read every source.
fn writes_early(inst: &Inst, target: Target) -> bool {
    target == Target::Gfx1100 && (inst.is(op::v_mad_u64_u32) || inst.is(op::v_mad_i64_i32))
}
