//! A workgroup's LDS, and which wave may see which store.

use std::ops::Range;

use super::fault::{Fault, Outcome};
use super::wave::JUNK;

/// Who makes an access.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Accessor {
    pub wave: u8,
    pub is_atomic: bool,
    /// Its number among the wave's LDS accesses, from 1.
    pub number: u32,
    pub statement: u32,
}

/// The last accesses to one byte. An interval lasts from one barrier to the next, from 1.
#[derive(Clone, Copy, Default)]
struct History {
    writer: Accessor,
    written_in: u32,
    read_in: u32,
    /// A bit for each wave that read it in that interval.
    readers: u32,
    last_read: u32,
}

pub(super) struct Lds {
    bytes: Vec<u8>,
    /// Empty for a workgroup of one wave, which sees its own accesses in order.
    history: Vec<History>,
    interval: u32,
    /// For each wave, the last access that it had ordered when it came to the last barrier.
    published: Vec<u32>,
}

impl Lds {
    pub fn new(size: u32, waves: usize) -> Self {
        let size = size as usize;
        Self {
            bytes: JUNK.to_le_bytes().into_iter().cycle().take(size).collect(),
            history: vec![History::default(); if waves > 1 { size } else { 0 }],
            interval: 1,
            published: vec![0; waves],
        }
    }

    /// Passes a barrier, before which each wave had ordered this many accesses.
    pub fn publish(&mut self, ordered: impl Iterator<Item = u32>) {
        self.published.clear();
        self.published.extend(ordered);
        self.interval += 1;
    }

    pub fn load(&mut self, address: u32, size: u8, by: Accessor) -> Outcome<u128> {
        let range = self.range(address, size)?;
        for (history, at) in
            self.history.get_mut(range.clone()).into_iter().flatten().zip(address..)
        {
            let writer = history.writer;
            let is_concurrent = history.written_in == self.interval;
            // An atomic load is an ordinary instruction, so one may meet a concurrent atomic.
            let is_visible = writer.wave == by.wave
                || writer.number <= self.published[usize::from(writer.wave)]
                || writer.is_atomic && (is_concurrent || by.is_atomic);
            if !is_visible {
                return Err(unordered_store(at, writer, is_concurrent));
            }
            if !by.is_atomic {
                let others = if history.read_in == self.interval { history.readers } else { 0 };
                history.readers = others | 1 << by.wave;
                history.read_in = self.interval;
                if others == 0 || others != 1 << by.wave {
                    history.last_read = by.statement;
                }
            }
        }
        let mut bytes = [0; 16];
        bytes[..range.len()].copy_from_slice(&self.bytes[range]);
        Ok(u128::from_le_bytes(bytes))
    }

    pub fn store(&mut self, address: u32, size: u8, value: u128, by: Accessor) -> Outcome {
        let range = self.range(address, size)?;
        for (history, at) in
            self.history.get_mut(range.clone()).into_iter().flatten().zip(address..)
        {
            let others = history.readers & !(1 << by.wave);
            if history.read_in == self.interval && others != 0 && !by.is_atomic {
                let wave = others.trailing_zeros();
                let message =
                    format!("LDS byte {at} is stored while wave {wave} may be reading it");
                return Err(Fault::new("data-race", message)
                    .with(history.last_read, "no barrier follows this load"));
            }
            (history.writer, history.written_in) = (by, self.interval);
        }
        self.bytes[range].copy_from_slice(&value.to_le_bytes()[..size.into()]);
        Ok(())
    }

    /// A word, for the stages around the workgroup, which need no barrier.
    pub fn word(&mut self, address: u32) -> Option<&mut [u8; 4]> {
        self.bytes.get_mut(address as usize..)?.first_chunk_mut()
    }

    fn range(&self, address: u32, size: u8) -> Outcome<Range<usize>> {
        let (start, declared) = (address as usize, self.bytes.len());
        let end = start + usize::from(size);
        if end > declared {
            return Err(Fault::out_of_bounds(format!(
                "LDS bytes {start} to {} are past the {declared} that `lds_bytes` declares",
                end - 1
            )));
        }
        Ok(start..end)
    }
}

fn unordered_store(at: u32, writer: Accessor, is_concurrent: bool) -> Box<Fault> {
    let message =
        format!("LDS byte {at} is read, but nothing orders wave {}'s store before it", writer.wave);
    let fault = Fault::new("data-race", message);
    if is_concurrent {
        fault.with(writer.statement, "no barrier follows this store")
    } else {
        fault
            .with(writer.statement, "this store may still have been in flight at the barrier")
            .help("put `s_waitcnt lgkmcnt(0)` before `s_barrier`")
    }
}
