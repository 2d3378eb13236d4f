//! Sparse, byte-addressed memory that remembers what was written, how exactly, and by whom.

use rustc_hash::FxHashMap;

use super::generator::Hint;
use super::history::{Cell, History, Visitor, Witness};
use super::inputs::{Inputs, ResourceId};
use super::order::Mailbox;
use super::slack::{ByteSlack, Sample, Slack};
use crate::num::mask;

const PAGE_BYTES: usize = 64;
const NO_CELLS: u32 = u32::MAX;

/// A byte of a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub resource: ResourceId,
    pub address: u64,
}

impl Location {
    #[inline]
    pub fn plus(self, bytes: u64) -> Self {
        Self { address: self.address.wrapping_add(bytes), ..self }
    }

    /// The start of the 32-bit word that it lies in.
    pub fn word(self) -> Self {
        Self { address: self.address & !3, ..self }
    }

    #[inline]
    fn page(self) -> Self {
        Self { address: self.address & !(PAGE_BYTES as u64 - 1), ..self }
    }

    #[inline]
    fn within_page(self) -> usize {
        self.address as usize % PAGE_BYTES
    }
}

#[derive(Debug)]
struct Page {
    start: Location,
    /// With room to move eight bytes at any offset.
    bytes: [u8; PAGE_BYTES + 8],
    /// The bytes that hold their initial contents or something newer.
    filled: u64,
    written: u64,
    slack: Option<Box<[ByteSlack; PAGE_BYTES]>>,
    first_cell: u32,
}

impl Page {
    #[cold]
    fn fill(&mut self, wanted: u64, hint: Hint, inputs: &mut Inputs) {
        for word in (0..PAGE_BYTES / 4).filter(|word| wanted >> (word * 4) & 15 != 0) {
            let index = self.start.address / 4 + word as u64;
            let initial = inputs.word(self.start.resource, index, hint).to_le_bytes();
            for byte in (word * 4..word * 4 + 4).filter(|byte| self.filled >> byte & 1 == 0) {
                self.bytes[byte] = initial[byte % 4];
            }
            self.filled |= 15 << (word * 4);
        }
    }
}

/// Reads `size` little-endian bytes from a slice that has eight.
#[inline(always)]
pub(super) fn get_bytes(bytes: &[u8], size: usize) -> u64 {
    u64::from_le_bytes(*bytes.first_chunk().expect("eight bytes of room")) & mask(size as u8 * 8)
}

/// Writes `size` little-endian bytes to a slice that has eight.
#[inline(always)]
pub(super) fn put_bytes(bytes: &mut [u8], size: usize, value: u64) {
    let chunk = bytes.first_chunk_mut().expect("eight bytes of room");
    let kept = u64::from_le_bytes(*chunk) & !mask(size as u8 * 8);
    *chunk = (kept | value & mask(size as u8 * 8)).to_le_bytes();
}

/// The memories of a device or of one workgroup.
#[derive(Debug, Default)]
pub struct Memory {
    pages: Vec<Page>,
    index: FxHashMap<Location, u32>,
    recent: usize,
    cells: Vec<Cell>,
    history: History,
    pub(super) mailboxes: FxHashMap<Location, Mailbox>,
    /// The byte that memory holds before anything is written or fetched.
    background: u8,
}

impl Memory {
    pub(super) fn new(background: u8) -> Self {
        Self { background, ..Self::default() }
    }

    /// Roughly how much of the host's memory it takes, the inputs that it fetched included.
    pub(super) fn footprint(&self) -> usize {
        self.pages.len() * size_of::<Page>() * 4
            + self.cells.len() * size_of::<Cell>()
            + self.history.bytes()
    }

    #[inline(always)]
    fn page_number(&mut self, location: Location) -> usize {
        if self.pages.get(self.recent).is_none_or(|page| page.start != location.page()) {
            self.turn_to(location.page());
        }
        self.recent
    }

    fn turn_to(&mut self, start: Location) {
        self.recent = *self.index.entry(start).or_insert_with(|| {
            let bytes = [self.background; PAGE_BYTES + 8];
            let page =
                Page { start, bytes, filled: 0, written: 0, slack: None, first_cell: NO_CELLS };
            self.pages.push(page);
            self.pages.len() as u32 - 1
        }) as usize;
    }

    fn find(&self, location: Location) -> Option<&Page> {
        self.index.get(&location.page()).map(|&at| &self.pages[at as usize])
    }

    /// Reads up to eight bytes, and tells whether all have contents. With `initial`, those
    /// that nothing wrote are fetched from the inputs.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        location: Location,
        size: usize,
        initial: Option<(Hint, &mut Inputs)>,
    ) -> (u64, bool) {
        let at = location.within_page();
        if at + size > PAGE_BYTES {
            return self.read_across_pages(location, size, initial);
        }
        let number = self.page_number(location);
        let page = &mut self.pages[number];
        let wanted = mask(size as u8) << at;
        if wanted & !page.filled != 0
            && let Some((hint, inputs)) = initial
        {
            page.fill(wanted, hint, inputs);
        }
        (get_bytes(&page.bytes[at..], size), wanted & !page.filled == 0)
    }

    #[cold]
    fn read_across_pages(
        &mut self,
        location: Location,
        size: usize,
        mut initial: Option<(Hint, &mut Inputs)>,
    ) -> (u64, bool) {
        (0..size as u64).fold((0, true), |(value, whole), byte| {
            let initial = initial.as_mut().map(|(hint, inputs)| (*hint, &mut **inputs));
            let (part, filled) = self.read(location.plus(byte), 1, initial);
            (value | part << (byte * 8), whole && filled)
        })
    }

    #[inline(always)]
    pub(super) fn write(&mut self, location: Location, size: usize, value: u64) {
        let at = location.within_page();
        if at + size > PAGE_BYTES {
            return self.write_across_pages(location, size, value);
        }
        let number = self.page_number(location);
        let page = &mut self.pages[number];
        put_bytes(&mut page.bytes[at..], size, value);
        page.filled |= mask(size as u8) << at;
        page.written |= mask(size as u8) << at;
    }

    #[cold]
    fn write_across_pages(&mut self, location: Location, size: usize, value: u64) {
        (0..size as u64).for_each(|byte| self.write(location.plus(byte), 1, value >> (byte * 8)));
    }

    /// Notes an access of `size` bytes in pieces of `1 << grain`, and returns one that it
    /// races with. A resource is always visited with the same grain.
    #[inline(always)]
    pub(super) fn visit(
        &mut self,
        location: Location,
        size: usize,
        grain: u8,
        visitor: &Visitor,
    ) -> Option<Witness> {
        let mut rival = None;
        let mut done = 0;
        while done < size as u64 {
            let piece = location.plus(done);
            let number = self.page_number(piece);
            let page = &mut self.pages[number];
            if page.first_cell == NO_CELLS {
                page.first_cell = self.cells.len() as u32;
                self.cells.resize(self.cells.len() + (PAGE_BYTES >> grain), Cell::default());
            }
            let cell = &mut self.cells[page.first_cell as usize + (piece.within_page() >> grain)];
            rival = rival.or(self.history.visit(cell, visitor));
            done += 1 << grain;
        }
        rival
    }

    fn byte_slack(&self, location: Location) -> ByteSlack {
        let slack = self.find(location).and_then(|page| page.slack.as_deref());
        slack.map_or_else(ByteSlack::default, |slack| slack[location.within_page()])
    }

    /// The slack of the value that would be loaded from here.
    pub fn slack(&self, location: Location, size: usize) -> Slack {
        let bytes = (0..size as u64).map(|byte| self.byte_slack(location.plus(byte)));
        ByteSlack::of_value(bytes, size as u8 * 8)
    }

    pub(super) fn set_slack(&mut self, location: Location, size: usize, slack: Slack) {
        for index in 0..size as u8 {
            let location = location.plus(index.into());
            let number = self.page_number(location);
            let page = &mut self.pages[number].slack;
            if page.is_some() || !slack.is_exact() {
                let bytes = page.get_or_insert_with(|| Box::new([ByteSlack::default(); _]));
                bytes[location.within_page()] = ByteSlack { slack, bits: size as u8 * 8, index };
            }
        }
    }

    /// The start and size of the inexact value that a byte is part of, or else the byte alone.
    pub fn value_around(&self, location: Location) -> (Location, usize) {
        let byte = self.byte_slack(location);
        if byte.slack.is_exact() {
            return (location, 1);
        }
        (location.plus(u64::from(byte.index).wrapping_neg()), usize::from(byte.bits / 8))
    }

    /// The byte that the shader left here, if it wrote one.
    pub fn written_byte(&self, location: Location) -> Option<u8> {
        let (page, at) = (self.find(location)?, location.within_page());
        (page.written >> at & 1 != 0).then(|| page.bytes[at])
    }

    /// The bytes that the shader left here, with zeros for the others, if it wrote any.
    pub fn written(&self, location: Location, size: usize) -> Option<Sample> {
        let bytes = (0..size as u64).filter_map(|byte| {
            self.written_byte(location.plus(byte)).map(|value| u64::from(value) << (byte * 8))
        });
        let value = bytes.reduce(|a, b| a | b)?;
        Some(Sample { value, bits: size as u8 * 8, slack: self.slack(location, size) })
    }

    /// The words that the shader wrote to, in order.
    pub fn written_words(&self) -> Vec<Location> {
        let mut pages: Vec<&Page> = self.pages.iter().filter(|page| page.written != 0).collect();
        pages.sort_unstable_by_key(|page| page.start);
        let words = |page: &Page| {
            let (start, written) = (page.start, page.written);
            let offsets = (0..PAGE_BYTES as u64).step_by(4);
            offsets.filter(move |at| written >> at & 15 != 0).map(move |at| start.plus(at))
        };
        pages.into_iter().flat_map(words).collect()
    }

    /// The bytes that were written here, and that `other` did not write the same to.
    pub fn writes_unlike<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Location> + 'a {
        self.pages.iter().filter(|page| page.written != 0).flat_map(|page| {
            let same = other.find(page.start).map_or(0, |theirs| {
                let equal = |at: usize| u64::from(page.bytes[at] == theirs.bytes[at]) << at;
                let all_equal = page.bytes == theirs.bytes;
                theirs.written & if all_equal { u64::MAX } else { (0..PAGE_BYTES).map(equal).sum() }
            });
            super::lanes(page.written & !same).map(|at| page.start.plus(at as u64))
        })
    }

    /// Whether any byte of this word was read or written.
    pub fn has_touched(&self, word: Location) -> bool {
        self.find(word).is_some_and(|page| page.filled >> word.within_page() & 15 != 0)
    }

    /// For each resource, where the last byte that was read or written ends.
    pub fn extents(&self) -> FxHashMap<ResourceId, u64> {
        let mut extents = FxHashMap::<_, u64>::default();
        for page in &self.pages {
            let end = page.start.address.saturating_add((64 - page.filled.leading_zeros()).into());
            let extent = extents.entry(page.start.resource).or_default();
            *extent = end.max(*extent);
        }
        extents
    }

    /// Takes back the writes to some bytes of a resource.
    pub(super) fn forget(&mut self, location: Location, size: u8) {
        let number = self.page_number(location);
        self.pages[number].written &= !(mask(size) << location.within_page());
    }
}
