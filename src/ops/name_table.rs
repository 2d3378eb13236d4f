//! Finds an operation by name, in a hash table that is filled in at compile time.

const SLOTS: usize = 2048;

pub(super) struct NameTable {
    names: &'static [&'static str],
    slots: [Option<u16>; SLOTS],
}

impl NameTable {
    pub const fn new(names: &'static [&'static str]) -> Self {
        let mut slots = [None; SLOTS];
        let mut position = 0;
        while position < names.len() {
            let mut slot = first_slot(names[position]);
            while slots[slot].is_some() {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = Some(position as u16);
            position += 1;
        }
        Self { names, slots }
    }

    /// The position of `name` among the names.
    pub fn find(&self, name: &str) -> Option<usize> {
        let mut slot = first_slot(name);
        loop {
            let position = usize::from(self.slots[slot]?);
            if self.names[position] == name {
                return Some(position);
            }
            slot = (slot + 1) % SLOTS;
        }
    }
}

/// Names differ at their ends or in their length, so a long one's middle is not read.
const fn first_slot(name: &str) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let name = name.as_bytes();
    let word = if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
        u64::from_le_bytes(*first).wrapping_mul(ODD) ^ u64::from_le_bytes(*last)
    } else if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
        (u32::from_le_bytes(*first) as u64) << 32 | u32::from_le_bytes(*last) as u64
    } else if let [first, .., last] = *name {
        u16::from_le_bytes([first, last]) as u64
    } else {
        0
    };
    let hash = (word ^ word >> 29).wrapping_add(name.len() as u64).wrapping_mul(ODD);
    (hash >> (u64::BITS - SLOTS.ilog2())) as usize
}
