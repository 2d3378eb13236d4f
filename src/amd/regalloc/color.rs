//! Gives each group the first registers that are free throughout its life.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::coalesce::{Groups, Occupied, alignment};
use super::sweep::Sweep;
use crate::amd::isa::{Encoding, Flags, Register, Type};
use crate::amd::mir::{File, Inst, Liveness, Program, Reg};
use crate::amd::occupancy::allocated_vgprs;

const UNPLACED: u32 = u32::MAX;
const VCC: u32 = Register::VCC.0 as u32;

#[derive(Clone, Copy)]
struct Group {
    words: Reg,
    /// The first point at which any word is live, and that word's offset.
    start: u32,
    lead: u32,
}

pub struct Coloring<'a> {
    program: &'a Program,
    groups: &'a Groups,
    /// The most VGPRs that are live at once.
    vector_peak: u32,
    /// For each file, the groups that are not in `vcc`.
    by_file: [Vec<Group>; File::Physical as usize],
    /// A word that leads a group, and one that it is copied to or from. Sorted by their group.
    wishes: Vec<[u32; 2]>,
    /// For each word that leads a group.
    places: Vec<u32>,
}

impl<'a> Coloring<'a> {
    pub fn new(
        program: &'a Program,
        liveness: &Liveness,
        groups: &'a Groups,
        vector_peak: u32,
    ) -> Self {
        let pairs = groups.wishes.iter().map(|pair| pair.map(|word| groups.leader(word)));
        let mut wishes: Vec<_> = pairs.flat_map(|[a, b]| [[a, b], [b, a]]).collect();
        wishes.sort_by_key(|it| program.temps.owner(it[0] as usize).first);
        let places = vec![UNPLACED; program.temps.word_count()];
        let mut this =
            Self { program, groups, vector_peak, by_file: <_>::default(), wishes, places };
        this.give_vcc(liveness);
        this.by_file[File::Vector as usize].reserve(this.places.len());
        for words in program.temps.iter().filter(|it| this.places[it.first as usize] == UNPLACED) {
            let start = |(word, offset)| Some((groups.timeline(word).first()?.start, offset));
            if let Some((start, lead)) = words.indices().zip(0..).filter_map(start).min() {
                this.by_file[words.file as usize].push(Group { words, start, lead });
            }
        }
        this
    }

    /// The number of `word` within its file, once that has been coloured.
    pub fn number(&self, word: usize) -> u32 {
        let place = self.places[self.groups.leader(word as u32) as usize];
        if place == UNPLACED { 0 } else { place }
    }

    /// Returns how many registers `file` takes.
    pub fn color(&mut self, file: File) -> u32 {
        let (program, mut order) = (self.program, std::mem::take(&mut self.by_file[file as usize]));
        // In the order of their starts, single words never need more registers than are live at
        // once. Tuples can leave gaps, and then it may be better to place them first.
        order.sort_by_key(|group| group.start);
        let used = self.attempt(&order);
        let is_worth_retrying = match file {
            File::Vector => {
                allocated_vgprs(&program.header, used)
                    > allocated_vgprs(&program.header, self.vector_peak)
            }
            _ => file == File::Scalar && used > 64.min(program.limits.sgprs / 2),
        };
        if !is_worth_retrying {
            return used;
        }
        let first_places = self.places.clone();
        order.sort_by_key(|group| Reverse(group.words.count));
        let retried = self.attempt(&order);
        if retried >= used {
            self.places = first_places;
        }
        retried.min(used)
    }

    fn attempt(&mut self, order: &[Group]) -> u32 {
        for &Group { words, .. } in order {
            match self.groups.fixed(words) {
                Some(first) => self.set_places(words, first),
                None => self.places[words.indices()].fill(UNPLACED),
            }
        }
        let mut used = 0;
        for run in order.chunk_by(|a, b| a.start <= b.start) {
            let placed = order.iter().map(|it| (it.words, self.places[it.words.first as usize]));
            let placed = placed.filter(|it| it.1 != UNPLACED);
            let mut sweep = Sweep::new(placed.flat_map(|(words, first)| self.claims(words, first)));
            for &group in run {
                let Group { words, start, .. } = group;
                if self.places[words.first as usize] == UNPLACED {
                    sweep.now = start;
                    let first = self.choose(group, &mut sweep, used);
                    self.claims(words, first).for_each(|(number, when)| sweep.take(number, when));
                    self.set_places(words, first);
                }
                used = used.max(self.places[words.first as usize] + u32::from(words.count));
            }
        }
        used
    }

    fn set_places(&mut self, words: Reg, first: u32) {
        words.indices().zip(first..).for_each(|(word, number)| self.places[word] = number);
    }

    /// Each register from `first` on that a group would take, and when.
    fn claims(
        &self,
        words: Reg,
        first: u32,
    ) -> impl Iterator<Item = (u32, &'a [Occupied])> + use<'a> {
        let groups = self.groups;
        (0..u32::from(words.count))
            .map(move |offset| (first + offset, groups.timeline((words.first + offset) as usize)))
    }

    /// The first register for `group`. A wish is granted if that adds little to those `used`.
    fn choose(&self, group: Group, sweep: &mut Sweep, used: u32) -> u32 {
        let (Group { words, lead, .. }, step) = (group, alignment(group.words));
        let fits = |sweep: &Sweep, first: u32| {
            first.is_multiple_of(step)
                && self.claims(words, first).all(|(number, when)| sweep.is_free(number, when))
        };
        let wishes = &self.wishes[self.wishes.partition_point(|it| it[0] < words.first)..];
        let wishes = wishes.iter().take_while(|it| words.indices().contains(&(it[0] as usize)));
        let mut wished = wishes
            .filter_map(|&[own, other]| self.places[other as usize].checked_sub(own - words.first));
        if let Some(first) = wished.find(|&first| first <= used && fits(sweep, first)) {
            return first;
        }
        let mut first = sweep.next_idle(lead) - lead;
        while !fits(sweep, first) {
            first = sweep.next_idle((first + 1).next_multiple_of(step) + lead) - lead;
        }
        first
    }

    fn give_vcc(&mut self, liveness: &Liveness) {
        let mut named = FixedBitSet::with_capacity(liveness.point_count());
        liveness.vcc.iter().for_each(|segment| named.insert_range(segment.points()));
        let mut halves = [named.clone(), named];
        let points = |part: &Occupied| part.start as usize..part.end as usize;
        for mask in masks_wanting_vcc(self.program, self.groups) {
            let is_free = |((_, when), taken): ((u32, &[Occupied]), &FixedBitSet)| {
                !when.iter().any(|part| taken.contains_any_in_range(points(part)))
            };
            if self.places[mask.first as usize] == UNPLACED
                && self.groups.fixed(mask).is_none()
                && self.claims(mask, VCC).zip(&halves).all(is_free)
            {
                for ((_, when), taken) in self.claims(mask, VCC).zip(&mut halves) {
                    when.iter().for_each(|part| taken.insert_range(points(part)));
                }
                self.set_places(mask, VCC);
            }
        }
    }
}

/// The lane masks that would make an instruction shorter from `vcc`. Those whose instruction has a
/// literal come first, since on GCN it cannot be long, and then those that hold it for least time.
fn masks_wanting_vcc(program: &Program, groups: &Groups) -> impl Iterator<Item = Reg> {
    let (machine, mut masks) = (program.machine(), Vec::new());
    let could_be_shorter = |inst: &&Inst| {
        inst.has(Flags::NAMES_MASK)
            && inst.encoding(machine.target).is_some_and(Encoding::is_short_valu)
    };
    for inst in program.insts().filter(could_be_shorter) {
        let operands = inst.typed_operands().filter(|it| it.1 == Type::Mask);
        for mask in operands.filter_map(|it| it.0.virtual_reg()) {
            let group = program.temps.owner(groups.leader(mask.first) as usize);
            let length: u32 =
                groups.timeline(group.first as usize).iter().map(|it| it.end - it.start).sum();
            let may_be_long = machine.info().has_vop3_literal || inst.literal(machine).is_none();
            let rank = (inst.modifiers.dpp().is_none(), may_be_long, length);
            masks.extend((group.count == mask.count).then_some((rank, group)));
        }
    }
    masks.sort_by_key(|it| it.0);
    masks.into_iter().map(|it| it.1)
}
