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

const fn first_slot(name: &str) -> usize {
    let mut hash = 0u32;
    let mut rest = name.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u32).wrapping_mul(0x9e37_79b1);
        rest = tail;
    }
    (hash >> 16) as usize % SLOTS
}
