//! Where in the code each word is live.
//!
//! Points count through the blocks in order. An instruction reads at an even point, and writes at
//! the odd one after it.

use std::ops::Range;

use crate::amd::isa::{Flags, Register, Target, op};
use crate::amd::mir::{File, Inst, Liveness, Program, Reg, Temps};

/// The points from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub word: u32,
    pub start: u32,
    pub end: u32,
}

impl Segment {
    pub fn points(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub struct Intervals {
    /// Those of each word are disjoint, and come from the last to the first.
    pub segments: Vec<Segment>,
    /// Where `vcc` is used by name.
    pub vcc: Vec<Range<usize>>,
    pub point_count: usize,
    /// The most SGPRs and VGPRs that are live at once.
    peaks: [u32; 2],
}

impl Intervals {
    pub fn new(program: &Program) -> Self {
        let liveness = Liveness::new(program);
        let point_count: usize = program.blocks.iter().map(|block| 2 * block.insts.len() + 4).sum();
        let mut this = Self {
            segments: Vec::with_capacity(point_count),
            vcc: Vec::new(),
            point_count,
            peaks: [0; 2],
        };
        // For each word that is live at the point, where its segment ends.
        let (mut ends, mut live) = (vec![0; program.temps.word_count()], Vec::new());
        let (mut point, vcc) = (point_count as u32, Reg::from(Register::VCC.and_next(2)));
        for (id, block) in program.blocks.iter().enumerate().rev() {
            // Spill code needs the descriptor, wherever it turns out to be.
            let descriptor = program.scratch_descriptor.into_iter().flat_map(Reg::indices);
            live.extend(liveness.live_out(id).chain(descriptor));
            live.iter().for_each(|&word| ends[word] = point);
            point -= 2;
            let mut vcc_end =
                block.exit.test().filter(|test| test.has(Flags::READS_VCC)).map(|_| point);
            for inst in block.insts.iter().rev() {
                point -= 2;
                let written = point + u32::from(!writes_early(inst, program.machine().target));
                for word in inst.written_words() {
                    let end = std::mem::take(&mut ends[word]).max(point + 2);
                    this.segments.push(Segment { word: word as u32, start: written, end });
                }
                if inst.results.iter().any(|result| result.overlaps(vcc)) {
                    this.vcc.push(written as usize..vcc_end.take().unwrap_or(point + 2) as usize);
                }
                if inst.has(Flags::READS_VCC) {
                    vcc_end.get_or_insert(point + 1);
                }
                for word in inst.read_words() {
                    if ends[word] == 0 {
                        ends[word] = point + 1;
                        live.push(word);
                    }
                }
            }
            point -= 2;
            for word in block.phis.iter().flat_map(|phi| phi.result.indices()) {
                ends[word] = ends[word].max(point + 1);
                live.push(word);
            }
            for word in live.drain(..) {
                if let end @ 1.. = std::mem::take(&mut ends[word]) {
                    this.segments.push(Segment { word: word as u32, start: point, end });
                }
            }
        }
        this.peaks = [File::Scalar, File::Vector]
            .map(|file| this.pressure(&program.temps, file).into_iter().max().unwrap_or(0));
        this
    }

    /// The most words of the scalar or the vector file that are live at once.
    pub fn peak(&self, file: File) -> u32 {
        self.peaks[usize::from(file == File::Vector)]
    }

    /// How many words of `file` are live at each point.
    pub fn pressure(&self, temps: &Temps, file: File) -> Vec<u32> {
        let mut changes = vec![0_u32; self.point_count + 1];
        for segment in self.segments.iter().filter(|it| temps.file(it.word as usize) == file) {
            let Range { start, end } = segment.points();
            (changes[start], changes[end]) =
                (changes[start].wrapping_add(1), changes[end].wrapping_sub(1));
        }
        let mut live = 0_u32;
        for change in &mut changes {
            live = live.wrapping_add(*change);
            *change = live;
        }
        changes
    }
}

/// On gfx1100, a 64-bit multiply-add may write its result before it has read every source.
fn writes_early(inst: &Inst, target: Target) -> bool {
    target == Target::Gfx1100 && (inst.is(op::v_mad_u64_u32) || inst.is(op::v_mad_i64_i32))
}
