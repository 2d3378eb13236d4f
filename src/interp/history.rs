//! The recent accesses to each piece of memory, which a new access must be ordered after.

use super::order::{Clock, Standing};

/// How many unordered reads or atomics of one piece are remembered.
const DEEPEST: u8 = 96;
/// The same, once they come from several workgroups, which little orders anyway.
const DEEPEST_ACROSS_WORKGROUPS: u8 = 16;

/// What an access does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Touch {
    #[default]
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

/// One access by one invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Witness {
    pub touch: Touch,
    /// The step of the program.
    pub site: u32,
    pub workgroup: u32,
    /// The invocation's position in its workgroup.
    pub position: u32,
    pub time: u32,
}

/// Accesses by some lanes of one subgroup, at one step and time.
#[derive(Clone, Copy, Debug, Default)]
struct Record {
    lanes: u64,
    workgroup: u32,
    time: u32,
    site: u32,
    next: u32,
    first: u16,
    touch: Touch,
    depth: u8,
}

/// The heads of one piece's lists of records; 0 is none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell {
    write: u32,
    reads: u32,
    atomic_writes: u32,
}

/// The access being made.
pub struct Visitor<'a> {
    pub standing: &'a Standing,
    pub lane: usize,
    pub known: &'a Clock,
    pub site: u32,
    pub touch: Touch,
}

impl Visitor<'_> {
    #[inline]
    fn is_in(&self, record: &Record) -> bool {
        record.workgroup == self.standing.workgroup
            && usize::from(record.first) == self.standing.first
    }

    /// A lane of `record` whose access does not happen before this one.
    #[inline]
    fn unordered_lane(&self, record: &Record) -> Option<usize> {
        let others = record.lanes & !(u64::from(self.is_in(record)) << self.lane);
        if others == 0 {
            return None;
        }
        let times = self.known.times(record.workgroup);
        let time_of = |lane| times.get(usize::from(record.first) + lane).copied().unwrap_or(0);
        super::lanes(others).find(|&lane| time_of(lane) < record.time)
    }
}

/// The records of one memory.
#[derive(Debug)]
pub struct History {
    records: Vec<Record>,
    free: u32,
}

impl Default for History {
    fn default() -> Self {
        Self { records: vec![Record::default()], free: 0 }
    }
}

impl History {
    pub fn bytes(&self) -> usize {
        self.records.len() * size_of::<Record>()
    }

    /// Notes an access, and returns an earlier one that it races with.
    #[inline]
    pub fn visit(&mut self, cell: &mut Cell, visitor: &Visitor) -> Option<Witness> {
        let with_write = self.rival(cell.write, visitor, false);
        match visitor.touch {
            Touch::Read => {
                cell.reads = self.add(cell.reads, visitor);
                with_write.or_else(|| self.rival(cell.atomic_writes, visitor, false))
            }
            Touch::AtomicRead => {
                cell.reads = self.add(cell.reads, visitor);
                with_write
            }
            Touch::AtomicWrite => {
                cell.atomic_writes = self.add(cell.atomic_writes, visitor);
                with_write.or_else(|| self.rival(cell.reads, visitor, true))
            }
            Touch::Write => {
                let rival = with_write
                    .or_else(|| self.rival(cell.reads, visitor, false))
                    .or_else(|| self.rival(cell.atomic_writes, visitor, false));
                for mut list in [cell.write, cell.reads, cell.atomic_writes] {
                    while list != 0 {
                        list = self.pop(list);
                    }
                }
                *cell = Cell { write: self.push(0, visitor), ..Cell::default() };
                rival
            }
        }
    }

    #[inline]
    fn rival(&self, mut list: u32, visitor: &Visitor, skip_atomics: bool) -> Option<Witness> {
        while list != 0 {
            let record = &self.records[list as usize];
            if !(skip_atomics && record.touch == Touch::AtomicRead)
                && let Some(lane) = visitor.unordered_lane(record)
            {
                let Record { touch, site, workgroup, time, first, .. } = *record;
                let position = u32::from(first) + lane as u32;
                return Some(Witness { touch, site, workgroup, position, time });
            }
            list = record.next;
        }
        None
    }

    /// Adds an access to a list, and drops the newest records if it stands in for them.
    #[inline]
    fn add(&mut self, mut list: u32, visitor: &Visitor) -> u32 {
        while list != 0 {
            let head = &mut self.records[list as usize];
            let is_alike = head.touch == visitor.touch;
            if is_alike && head.time == visitor.standing.time && visitor.is_in(head) {
                if head.site == visitor.site {
                    head.lanes |= 1 << visitor.lane;
                }
                if head.lanes >> visitor.lane & 1 != 0 {
                    return list;
                }
            }
            let is_foreign = head.workgroup != visitor.standing.workgroup;
            let is_full =
                head.depth >= if is_foreign { DEEPEST_ACROSS_WORKGROUPS } else { DEEPEST };
            if !is_full && (!is_alike || visitor.unordered_lane(head).is_some()) {
                break;
            }
            list = self.pop(list);
        }
        self.push(list, visitor)
    }

    #[inline]
    fn pop(&mut self, list: u32) -> u32 {
        let rest = std::mem::replace(&mut self.records[list as usize].next, self.free);
        self.free = list;
        rest
    }

    #[inline]
    fn push(&mut self, list: u32, visitor: &Visitor) -> u32 {
        let record = Record {
            lanes: 1 << visitor.lane,
            workgroup: visitor.standing.workgroup,
            time: visitor.standing.time,
            site: visitor.site,
            next: list,
            first: visitor.standing.first as u16,
            touch: visitor.touch,
            depth: self.records[list as usize].depth + 1,
        };
        if self.free == 0 {
            self.records.push(record);
            return self.records.len() as u32 - 1;
        }
        let at = self.free;
        self.free = std::mem::replace(&mut self.records[at as usize], record).next;
        at
    }
}
