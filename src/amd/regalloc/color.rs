//! Gives the groups of one file their registers.

use std::cmp::Reverse;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::coalesce::{Groups, alignment};
use super::intervals::Intervals;
use crate::amd::isa::{Register, Type};
use crate::amd::mir::{File, Program, Reg};
use crate::amd::occupancy::allocated_vgprs;

const UNPLACED: u32 = u32::MAX;
const VCC: u32 = Register::VCC.0 as u32;

/// One attempt.
struct Coloring<'a> {
    groups: &'a Groups,
    point_count: usize,
    /// The points at which each register is taken.
    taken: Vec<FixedBitSet>,
    /// The first points of the last group to take each register. Most candidates fail on these.
    recent: Vec<Range<u32>>,
    /// For each word that leads a group.
    places: Vec<u32>,
    used: u32,
}

/// Sets the number of each word of `file` in `places`, and returns how many registers that takes.
pub fn color(
    program: &Program,
    intervals: &Intervals,
    groups: &Groups,
    file: File,
    places: &mut [u32],
) -> u32 {
    let start = |group: Reg| {
        group.indices().filter_map(|word| groups.timeline(word).first()).map(|it| it.start).min()
    };
    let in_file = program.temps.iter().filter(|temp| temp.file == file);
    let mut order: Vec<(u32, Reg)> =
        in_file.filter_map(|group| Some((start(group)?, group))).collect();
    if order.is_empty() {
        return 0;
    }
    let mut wishes = FxHashMap::<u32, Vec<[u32; 2]>>::default();
    for [a, b] in groups.wishes.iter().map(|pair| pair.map(|word| groups.leader(word))) {
        for [own, other] in [[a, b], [b, a]] {
            let group = program.temps.owner(own as usize);
            wishes.entry(group.first).or_default().push([own - group.first, other]);
        }
    }
    let masks = if file == File::Scalar { masks_wanting_vcc(program, groups) } else { Vec::new() };
    let attempt = |order: &[(u32, Reg)]| {
        let places = vec![UNPLACED; places.len()];
        let mut coloring = Coloring {
            groups,
            point_count: intervals.point_count,
            taken: Vec::new(),
            recent: Vec::new(),
            places,
            used: 0,
        };
        order
            .iter()
            .filter_map(|it| Some((it.1, groups.fixed(it.1)?)))
            .for_each(|(group, first)| coloring.take(group, first));
        if file == File::Scalar {
            coloring.give_vcc(intervals, &masks);
        }
        for &(_, group) in order {
            coloring.place(group, wishes.get(&group.first).map_or(&[], Vec::as_slice));
        }
        coloring
    };
    // In the order of their starts, single words never need more registers than are live at once.
    // Tuples can leave gaps, and then it may be better to place them first.
    order.sort_unstable_by_key(|&(start, group)| (start, group.first));
    let mut best = attempt(&order);
    let is_worth_retrying = match file {
        File::Vector => {
            allocated_vgprs(&program.header, best.used)
                > allocated_vgprs(&program.header, intervals.peak(file))
        }
        _ => file == File::Scalar && best.used > 64.min(program.limits.sgprs / 2),
    };
    if is_worth_retrying {
        order.sort_by_key(|it| Reverse(it.1.count));
        best = std::cmp::min_by_key(best, attempt(&order), |it| it.used);
    }
    for (word, place) in places.iter_mut().enumerate().filter(|it| program.temps.file(it.0) == file)
    {
        *place = Some(best.places[groups.leader(word as u32) as usize])
            .filter(|&it| it != UNPLACED)
            .unwrap_or(0);
    }
    best.used
}

/// The lane masks that would make an instruction shorter from `vcc`. Those whose instruction has a
/// literal come first, since on GCN it cannot be long, and then those that hold it for least time.
fn masks_wanting_vcc(program: &Program, groups: &Groups) -> Vec<Reg> {
    let (machine, mut masks) = (program.machine(), Vec::new());
    for inst in program
        .insts()
        .filter(|inst| inst.encoding(machine.target).is_some_and(|it| it.is_short_valu()))
    {
        let Some(info) = inst.opcode().map(|opcode| opcode.info()) else { continue };
        let results = inst.results.iter().map(|&result| Some(result)).zip(info.results());
        let operands =
            results.chain(inst.sources.iter().map(|source| source.reg()).zip(info.sources()));
        for mask in operands
            .filter(|it| it.1.ty == Type::Mask)
            .filter_map(|it| it.0)
            .filter(|it| it.is_virtual())
        {
            let group = program.temps.owner(groups.leader(mask.first) as usize);
            let length: u32 =
                groups.timeline(group.first as usize).iter().map(|it| it.end - it.start).sum();
            let may_be_long = machine.info().has_vop3_literal || inst.literal(machine).is_none();
            masks.extend((group.count == mask.count).then_some((
                inst.modifiers.dpp().is_none(),
                may_be_long,
                length,
                group,
            )));
        }
    }
    masks.sort_by_key(|it| (it.0, it.1, it.2));
    masks.into_iter().map(|it| it.3).collect()
}

impl Coloring<'_> {
    fn register(&mut self, number: u32) -> &mut FixedBitSet {
        self.taken.resize_with(self.taken.len().max(number as usize + 1), FixedBitSet::new);
        let points = &mut self.taken[number as usize];
        points.grow(self.point_count);
        points
    }

    fn is_free(&self, group: Reg, first: u32) -> bool {
        group.indices().zip(first as usize..).all(|(word, number)| {
            let Some(points) = self.taken.get(number).filter(|points| !points.is_empty()) else {
                return true;
            };
            let timeline = self.groups.timeline(word);
            !timeline.iter().any(|it| {
                points.contains(it.start as usize)
                    || points.contains_any_in_range(it.start as usize..it.end as usize)
            })
        })
    }

    fn take(&mut self, group: Reg, first: u32) {
        for (word, number) in group.indices().zip(first..) {
            self.places[word] = number;
            let (timeline, points) = (self.groups.timeline(word), self.register(number));
            timeline.iter().for_each(|it| points.insert_range(it.start as usize..it.end as usize));
            self.recent.resize(self.taken.len(), 0..0);
            self.recent[number as usize] = timeline.first().map_or(0..0, |it| it.start..it.end);
        }
    }

    fn give_vcc(&mut self, intervals: &Intervals, masks: &[Reg]) {
        for points in &intervals.vcc {
            (VCC..VCC + 2).for_each(|number| self.register(number).insert_range(points.clone()));
        }
        for &mask in masks {
            if self.places[mask.first as usize] == UNPLACED && self.is_free(mask, VCC) {
                self.take(mask, VCC);
            }
        }
    }

    /// Each of `wishes` is a word's offset in `group`, and a word that it is copied to or from.
    fn place(&mut self, group: Reg, wishes: &[[u32; 2]]) {
        let (count, step) = (u32::from(group.count), alignment(group));
        let mut first = self.places[group.first as usize];
        let is_vcc = |first: u32| group.file == File::Scalar && first == VCC;
        if first == UNPLACED {
            let wished = wishes
                .iter()
                .filter_map(|&[offset, other]| self.places[other as usize].checked_sub(offset));
            let wished = wished.filter(|&first| first <= self.used && first.is_multiple_of(step));
            let start =
                self.groups.timeline(group.first as usize).first().map_or(u32::MAX, |it| it.start);
            let is_free = |&first: &u32| {
                !self.recent.get(first as usize).is_some_and(|it| it.contains(&start))
                    && self.is_free(group, first)
            };
            first =
                wished.chain((0..).map(|number| number * step)).find(is_free).unwrap_or(UNPLACED);
            self.take(group, first);
        } else if is_vcc(first) {
            return;
        }
        self.used = self.used.max(first + count);
    }
}
