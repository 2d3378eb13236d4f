//! Which registers are free, for groups that come in the order of their starts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::coalesce::Occupied;

/// When a register is taken, from the last time to the first. The past drops off the end.
type Bookings = SmallVec<[Occupied; 2]>;

#[derive(Default)]
pub struct Sweep {
    now: u32,
    registers: Vec<Bookings>,
    /// A bit for each register that has been found taken now, which a search passes over.
    busy: Vec<u64>,
    /// The point at which each of those becomes free, and its number.
    releases: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Sweep {
    /// Starts with the registers that are `taken`, each for a timeline.
    pub fn new<'a>(taken: impl Iterator<Item = (u32, &'a [Occupied])>) -> Self {
        let mut this = Self::default();
        taken.for_each(|(number, timeline)| this.bookings(number).extend_from_slice(timeline));
        this.registers.iter_mut().for_each(|it| it.sort_by_key(|it| Reverse(it.start)));
        this
    }

    pub fn advance_to(&mut self, point: u32) {
        self.now = point;
        while let Some(&Reverse((_, number))) = self.releases.peek().filter(|it| it.0.0 <= point) {
            self.busy[number as usize / 64] &= !(1 << (number % 64));
            self.releases.pop();
        }
    }

    /// The first register from `number` on that is free now.
    pub fn next_idle(&mut self, mut number: u32) -> u32 {
        loop {
            let (chunk, bit) = (number as usize / 64, number % 64);
            let busy = self.busy.get(chunk).map_or(0, |bits| (bits >> bit).trailing_ones());
            if busy > 0 {
                number += busy;
                continue;
            }
            let now = self.now;
            match self.bookings(number).last() {
                Some(&Occupied { start, end, .. }) if start <= now => {
                    self.releases.push(Reverse((end, number)));
                    self.busy[chunk] |= 1 << bit;
                }
                _ => return number,
            }
        }
    }

    pub fn is_free(&self, number: u32, timeline: &[Occupied]) -> bool {
        let Some(bookings) = self.registers.get(number as usize) else { return true };
        timeline.iter().all(|wanted| {
            let earlier = bookings.partition_point(|it| it.start >= wanted.end);
            bookings.get(earlier).is_none_or(|it| it.end <= wanted.start)
        })
    }

    pub fn take(&mut self, number: u32, timeline: &[Occupied]) {
        let (Some(last), bookings) = (timeline.last(), self.bookings(number)) else { return };
        let later = bookings.partition_point(|it| it.start > last.start);
        let is_interleaved = later < bookings.len();
        timeline.iter().rev().for_each(|&part| bookings.push(part));
        if is_interleaved {
            bookings[later..].sort_by_key(|it| Reverse(it.start));
        }
    }

    /// Those that have not ended.
    fn bookings(&mut self, number: u32) -> &mut Bookings {
        let number = number as usize;
        if number >= self.registers.len() {
            self.registers.resize_with(number + 1, Bookings::new);
            self.busy.resize(number / 64 + 1, 0);
        }
        let bookings = &mut self.registers[number];
        while bookings.last().is_some_and(|it| it.end <= self.now) {
            bookings.pop();
        }
        bookings
    }
}
