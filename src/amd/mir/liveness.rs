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
        let (mut local, mut paths) = (Local::new(program), Paths::new(program));
        let mut this = Self {
            segments: Vec::with_capacity(local.pieces.len()),
            word_starts: Vec::with_capacity(local.latest.len() + 1),
            block_starts: std::mem::take(&mut local.block_starts),
            vcc: std::mem::take(&mut local.vcc),
        };
        let (mut found, mut homes, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        for word in 0..local.latest.len() {
            this.word_starts.push(this.segments.len() as u32);
            let Some(last) = local.pieces(word).next() else { continue };
            if last.is_definition && last.earlier == NONE {
                this.segments.push(last.segment);
                continue;
            }
            for piece in local.pieces(word) {
                found.push(piece.segment);
                if piece.is_definition {
                    homes.push(piece.block as BlockId);
                    origins.push(piece.segment.start);
                }
            }
            let need = local.pieces(word).filter(|it| !it.is_definition).map(|it| it.block as _);
            let starts = &this.block_starts;
            paths.search(program.temps.file(word).follows_lanes(), need, &homes, |stretch| {
                let (start, end) = match stretch {
                    Stretch::Throughout(blocks) => (starts[blocks.start], starts[blocks.end]),
                    Stretch::AfterDefinition(at) => (origins[at], starts[homes[at] + 1]),
                };
                found.push(Segment { start, end });
            });
            merge(&mut found);
            this.segments.append(&mut found);
            homes.clear();
            origins.clear();
        }
        this.word_starts.push(this.segments.len() as u32);
        this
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
        for word in 0..temps.word_count() {
            let file = match temps.file(word) {
                File::Scalar => 0,
                file if vector(file) => 1,
                _ => continue,
            };
            for segment in self.segments(word) {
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

/// Sorts `segments`, and joins those that touch.
fn merge(segments: &mut Vec<Segment>) {
    segments.sort_unstable_by_key(|it| it.start);
    segments.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
}

const NONE: u32 = u32::MAX;

/// From a definition, or else from the start of a block, to the last read in that block.
#[derive(Clone, Copy)]
struct Piece {
    segment: Segment,
    block: u32,
    is_definition: bool,
    /// The word's piece before this one.
    earlier: u32,
}

/// What each block shows by itself.
struct Local {
    pieces: Vec<Piece>,
    /// Each word's last piece.
    latest: Vec<u32>,
    block_starts: Vec<u32>,
    vcc: Vec<Segment>,
}

impl Local {
    fn new(program: &Program) -> Self {
        let (words, target) = (program.temps.word_count(), program.machine().target);
        let mut this = Self {
            pieces: Vec::with_capacity(2 * words),
            latest: vec![NONE; words],
            block_starts: Vec::with_capacity(program.blocks.len() + 1),
            vcc: Vec::new(),
        };
        let mut point = 0;
        for block in &program.blocks {
            this.block_starts.push(point);
            block.phis.iter().for_each(|phi| this.write(phi.result, point, point + 1));
            point += 2;
            for inst in &block.insts {
                inst.reads().for_each(|reg| this.read(reg, point + 1));
                if inst.has(Flags::READS_VCC) {
                    this.read_vcc(point + 1);
                }
                let written = point + u32::from(!writes_early(inst, target));
                point += 2;
                inst.results.iter().for_each(|&result| this.write(result, written, point));
            }
            if block.exit.has(Flags::READS_VCC) {
                this.read_vcc(point);
            }
            point += 2;
        }
        this.block_starts.push(point);
        for &(from, source) in
            program.blocks.iter().flat_map(|it| &it.phis).flat_map(|it| &it.sources)
        {
            this.keep_until(source, this.block_starts[from + 1]);
        }
        // Spill code needs the descriptor, wherever it turns out to be.
        program.scratch_descriptor.into_iter().for_each(|reg| this.keep_until(reg, point));
        this
    }

    /// From the last to the first.
    fn pieces(&self, word: usize) -> impl Iterator<Item = &Piece> {
        let last = self.pieces.get(self.latest[word] as usize);
        std::iter::successors(last, |piece| self.pieces.get(piece.earlier as usize))
    }

    fn block(&self) -> usize {
        self.block_starts.len() - 1
    }

    fn add(&mut self, word: usize, segment: Segment, is_definition: bool) {
        let earlier = std::mem::replace(&mut self.latest[word], self.pieces.len() as u32);
        self.pieces.push(Piece { segment, block: self.block() as u32, is_definition, earlier });
    }

    fn write(&mut self, reg: Reg, start: u32, end: u32) {
        reg.virtual_indices().for_each(|word| self.add(word, Segment { start, end }, true));
        if reg.overlaps(Register::VCC.and_next(2).into()) {
            self.vcc.push(Segment { start, end });
        }
    }

    fn read(&mut self, reg: Reg, end: u32) {
        let block = self.block();
        for word in reg.virtual_indices() {
            match self.pieces.get_mut(self.latest[word] as usize) {
                Some(piece) if piece.block as usize == block => piece.segment.end = end,
                _ => self.add(word, Segment { start: self.block_starts[block], end }, false),
            }
        }
    }

    fn read_vcc(&mut self, end: u32) {
        let start = self.block_starts[self.block()];
        if let Some(segment) = self.vcc.last_mut().filter(|it| it.start >= start) {
            segment.end = end;
        }
    }

    fn keep_until(&mut self, reg: Reg, end: u32) {
        for word in reg.indices() {
            if let Some(piece) = self.pieces.get_mut(self.latest[word] as usize) {
                piece.segment.end = end;
            }
        }
    }
}

/// On gfx1100, a 64-bit multiply-add may write its result before it has read every source.
fn writes_early(inst: &Inst, target: Target) -> bool {
    target == Target::Gfx1100 && (inst.is(op::v_mad_u64_u32) || inst.is(op::v_mad_i64_i32))
}
