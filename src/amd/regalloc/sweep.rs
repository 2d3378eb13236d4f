//! Which registers are free, for groups that come in the order of their starts.

use std::cmp::Reverse;

use super::coalesce::Occupied;

/// A search passes over this many registers at once if all are busy.
const ROW: usize = 32;

#[derive(Default)]
struct Bookings {
    /// The end of the last that has started.
    busy_until: u32,
    /// The others, from the last to the first.
    ahead: Vec<Occupied>,
}

impl Bookings {
    fn catch_up(&mut self, now: u32) {
        while let Some(started) = self.ahead.pop_if(|next| next.start <= now) {
            self.busy_until = started.end;
        }
    }
}

#[derive(Default)]
pub struct Sweep {
    /// It only moves forward.
    pub now: u32,
    registers: Vec<Bookings>,
    /// For each row of registers, a point before which none of them is free.
    rows: Vec<u32>,
}

impl Sweep {
    /// Starts with the registers that are `taken`, each for a timeline.
    pub fn new<'a>(taken: impl Iterator<Item = (u32, &'a [Occupied])>) -> Self {
        let mut this = Self::default();
        taken.for_each(|(number, timeline)| this.bookings(number).ahead.extend(timeline));
        this.registers.iter_mut().for_each(|it| it.ahead.sort_by_key(|it| Reverse(it.start)));
        this
    }

    /// The first register from `number` on that is free now.
    pub fn next_idle(&mut self, number: u32) -> u32 {
        let (now, number) = (self.now, number as usize);
        for (row, free_from) in self.rows.iter_mut().enumerate().skip(number / ROW) {
            if *free_from > now {
                continue;
            }
            let registers = &mut self.registers[row * ROW..][..ROW];
            let passed = number.saturating_sub(row * ROW);
            for (offset, bookings) in registers.iter_mut().enumerate().skip(passed) {
                if bookings.busy_until <= now {
                    bookings.catch_up(now);
                    if bookings.busy_until <= now {
                        return (row * ROW + offset) as u32;
                    }
                }
            }
            *free_from = registers.iter().map(|it| it.busy_until).min().unwrap_or(0);
        }
        number.max(self.registers.len()) as u32
    }

    pub fn is_free(&self, number: u32, timeline: &[Occupied]) -> bool {
        let Some(Bookings { busy_until, ahead }) = self.registers.get(number as usize) else {
            return true;
        };
        timeline.iter().all(|wanted| {
            let earlier = ahead.partition_point(|it| it.start >= wanted.end);
            *busy_until <= wanted.start
                && ahead.get(earlier).is_none_or(|it| it.end <= wanted.start)
        })
    }

    pub fn take(&mut self, number: u32, timeline: &[Occupied]) {
        let (now, bookings) = (self.now, self.bookings(number));
        bookings.catch_up(now);
        let rest = match timeline {
            [first, rest @ ..] if first.start <= now => {
                bookings.busy_until = first.end;
                rest
            }
            _ => timeline,
        };
        if let Some(last) = rest.last() {
            let later = bookings.ahead.partition_point(|it| it.start > last.start);
            let is_interleaved = later < bookings.ahead.len();
            bookings.ahead.extend(rest.iter().rev());
            if is_interleaved {
                bookings.ahead[later..].sort_by_key(|it| Reverse(it.start));
            }
        }
    }

    fn bookings(&mut self, number: u32) -> &mut Bookings {
        let number = number as usize;
        if number >= self.registers.len() {
            self.rows.resize(number / ROW + 1, 0);
            self.registers.resize_with(self.rows.len() * ROW, Bookings::default);
        }
        &mut self.registers[number]
    }
}
