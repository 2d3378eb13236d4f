//! The text being searched, and how literals are found in it.
//!
//! Thousands of `CHECK-DAG` or `CHECK-NOT` lines each scan the same text. Once scanning has cost
//! more than an index would, one is built, which keeps the total linear.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Range;

use memchr::memmem::Finder;

use super::program::{Landmark, Program};

/// How many times over the text is scanned before it is indexed.
const SCANS_BEFORE_INDEXING: usize = 48;
/// Shorter ranges are scanned faster than they are looked up.
const MIN_INDEXED_RANGE: usize = 2048;
const GRAM: usize = 6;

pub struct Haystack<'a> {
    pub(super) text: &'a [u8],
    /// The text in lower case, when case is ignored.
    pub(super) folded: Cow<'a, [u8]>,
    scanned: Cell<usize>,
    index: OnceCell<GramIndex>,
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a [u8], ignore_case: bool) -> Self {
        let folded = if ignore_case { text.to_ascii_lowercase().into() } else { text.into() };
        Self { text, folded, scanned: Cell::new(0), index: OnceCell::new() }
    }

    pub(super) fn count_scanned(&self, bytes: usize) {
        self.scanned.set(self.scanned.get() + bytes);
    }

    /// The best way to skip to the places in `range` where `program` may match.
    pub(super) fn scout<'p>(
        &'p self,
        program: &'p Program,
        range: &Range<usize>,
    ) -> Option<Scout<'p>> {
        let worth_indexing = range.len() >= MIN_INDEXED_RANGE
            && self.scanned.get() / SCANS_BEFORE_INDEXING > self.text.len();
        if worth_indexing {
            let index = self.index.get_or_init(|| GramIndex::new(&self.folded));
            let grams = program.landmarks().flat_map(|landmark| {
                let grams = landmark.text.array_windows().enumerate();
                grams.map(move |(offset, gram)| (landmark, offset, index.places(gram)))
            });
            if let Some((landmark, offset, places)) = grams.min_by_key(|gram| gram.2.len()) {
                return Some(Scout { landmark, method: Method::Index { places, offset } });
            }
        }
        let landmark = program.landmarks().max_by_key(|landmark| landmark.text.len())?;
        Some(Scout { landmark, method: Method::Scan(None) })
    }
}

/// Finds the occurrences of one landmark.
pub(super) struct Scout<'a> {
    pub landmark: Landmark<'a>,
    method: Method<'a>,
}

enum Method<'a> {
    Scan(Option<Box<Finder<'a>>>),
    /// The places of the gram that is `offset` bytes into the landmark.
    Index {
        places: &'a [u32],
        offset: usize,
    },
}

impl Scout<'_> {
    /// The first occurrence in `text` at or after `from`.
    pub fn next(&mut self, text: &[u8], from: usize) -> Option<usize> {
        /// Most directives match within this many bytes, sooner than a `Finder` is built.
        const NEARBY: usize = 48;
        let needle = self.landmark.text;
        let rest = text.get(from..)?;
        match &mut self.method {
            Method::Scan(finder) => {
                if finder.is_none() {
                    let mut starts =
                        memchr::memchr_iter(needle[0], &rest[..rest.len().min(NEARBY)]);
                    if let Some(at) = starts.find(|&at| rest[at..].starts_with(needle)) {
                        return Some(from + at);
                    }
                }
                let finder = finder.get_or_insert_with(|| Box::new(Finder::new(needle)));
                finder.find(rest).map(|at| from + at)
            }
            Method::Index { places, offset } => {
                let first = places.partition_point(|&place| (place as usize) < from + *offset);
                let starts = places[first..].iter().map(|&place| place as usize - *offset);
                starts.take_while(|&at| at < text.len()).find(|&at| text[at..].starts_with(needle))
            }
        }
    }
}

/// Every position of the text, grouped by a hash of the bytes there and then in order.
struct GramIndex {
    bucket_starts: Vec<u32>,
    places: Vec<u32>,
    hash_bits: u32,
}

impl GramIndex {
    fn new(text: &[u8]) -> Self {
        let hash_bits = (text.len().max(1).ilog2() - 2).clamp(8, 22);
        let mut bucket_starts = vec![0u32; (1 << hash_bits) + 1];
        for gram in text.array_windows() {
            bucket_starts[bucket(gram, hash_bits)] += 1;
        }
        let mut total = 0;
        for count in &mut bucket_starts {
            total += *count;
            *count = total;
        }
        let mut places = vec![0; total as usize];
        for (place, gram) in text.array_windows().enumerate().rev() {
            let start = &mut bucket_starts[bucket(gram, hash_bits)];
            *start -= 1;
            places[*start as usize] = place as u32;
        }
        Self { bucket_starts, places, hash_bits }
    }

    fn places(&self, gram: &[u8; GRAM]) -> &[u32] {
        let bucket = bucket(gram, self.hash_bits);
        &self.places[self.bucket_starts[bucket] as usize..self.bucket_starts[bucket + 1] as usize]
    }
}

fn bucket(gram: &[u8; GRAM], bits: u32) -> usize {
    let mut word = [0; 8];
    word[..GRAM].copy_from_slice(gram);
    (u64::from_le_bytes(word).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
}
