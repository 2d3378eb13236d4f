//! What a shader finds in memory before it writes there.
//!
//! A word that no case gave is made up when it is first read, and then remembered, so
//! that a second shader finds the same and a case can be written that replays the run.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::generator::{Generator, Hint, Usage, mix_text};
use crate::case::{Buffer, Case, Data, Resource};

/// The longest buffer that is written to a case whole, gaps included.
const LONGEST_DENSE_WORDS: u64 = 1 << 14;

/// A [`Resource`] in one [`Inputs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(u32);

#[derive(Clone, Debug, Default)]
struct Contents {
    dense: Vec<u32>,
    sparse: FxHashMap<u64, u32>,
    /// In bytes, if it has an end.
    size: Option<u64>,
    salt: u64,
}

/// The initial contents of every memory.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    contents: IndexMap<Resource, Contents, FxBuildHasher>,
    /// Without one, what is not given is zero.
    generator: Option<Generator>,
    /// Whether a buffer that has not been seen yet is empty instead of endless.
    buffers_are_listed: bool,
}

impl Inputs {
    /// Inputs that are all made up.
    pub fn generated(generator: Generator) -> Self {
        Self { generator: Some(generator), ..Self::default() }
    }

    /// What a case gives, and generated values for the rest.
    pub fn from_case(case: &Case) -> Self {
        let mut inputs = Self::generated(Generator { seed: case.seed, ..Generator::default() });
        for buffer in &case.buffers {
            let resource = Resource::buffer(buffer.set, buffer.binding);
            inputs.set(&resource.size(), 0, buffer.words.len() as u32 * 4);
            inputs.give(&resource, &buffer.words);
        }
        if !case.push_constants.is_empty() {
            inputs.give(&Resource::PushConstants, &case.push_constants);
        }
        for data in &case.data {
            data.indexed().for_each(|(index, word)| inputs.set(&data.name, index, word));
        }
        inputs.buffers_are_listed = !case.buffers.is_empty();
        inputs
    }

    fn give(&mut self, resource: &Resource, words: &[u32]) {
        let id = self.id(resource);
        let contents = &mut self.contents[id.0 as usize];
        (contents.dense, contents.size) = (words.to_vec(), Some(words.len() as u64 * 4));
    }

    /// Fixes one word.
    pub fn set(&mut self, resource: &Resource, index: u64, word: u32) {
        let id = self.id(resource);
        let contents = &mut self.contents[id.0 as usize];
        match contents.dense.get_mut(index as usize) {
            Some(given) => *given = word,
            None => drop(contents.sparse.insert(index, word)),
        }
    }

    pub fn id(&mut self, resource: &Resource) -> ResourceId {
        let index = self.contents.get_index_of(resource).unwrap_or_else(|| {
            let is_absent = self.buffers_are_listed && matches!(resource, Resource::Buffer { .. });
            let salt = mix_text(&resource.to_string());
            let contents = Contents { size: is_absent.then_some(0), salt, ..Contents::default() };
            self.contents.insert_full(resource.clone(), contents).0
        });
        ResourceId(index as u32)
    }

    /// Every memory that has been named, in that order.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.contents.keys()
    }

    pub fn resource(&self, id: ResourceId) -> &Resource {
        self.contents.get_index(id.0 as usize).expect("an id comes from these inputs").0
    }

    /// The number of bytes in a memory that has an end.
    pub fn size(&self, id: ResourceId) -> Option<u64> {
        self.contents[id.0 as usize].size
    }

    /// One word, which `hint` shapes if it has to be made up.
    pub fn word(&mut self, id: ResourceId, index: u64, hint: Hint) -> u32 {
        let contents = &mut self.contents[id.0 as usize];
        if let Some(&word) = contents.dense.get(index as usize) {
            return word;
        }
        let make = || self.generator.as_ref().map_or(0, |it| it.word(contents.salt, index, hint));
        *contents.sparse.entry(index).or_insert_with(make)
    }

    /// [`Self::word`] of a memory of 32-bit values that may not have been named yet.
    pub fn word_of(&mut self, resource: &Resource, index: u64, usage: Usage) -> u32 {
        let id = self.id(resource);
        self.word(id, index, Hint::new(usage, 32))
    }

    /// [`Self::known_word`] of a memory that may never have been named.
    pub fn known(&self, resource: &Resource, index: u64) -> Option<u32> {
        self.known_word(ResourceId(self.contents.get_index_of(resource)? as u32), index)
    }

    /// One word, if it was given or has been read.
    pub fn known_word(&self, id: ResourceId, index: u64) -> Option<u32> {
        let contents = &self.contents[id.0 as usize];
        contents.dense.get(index as usize).or_else(|| contents.sparse.get(&index)).copied()
    }

    /// Every word that has been made up or set, in a fixed order.
    pub fn words(&self) -> Vec<(ResourceId, u64, u32)> {
        let mut words = Vec::new();
        for (id, contents) in (0..).map(ResourceId).zip(self.contents.values()) {
            words.extend(contents.sparse.iter().map(|(&at, &word)| (id, at, word)));
        }
        words.sort_unstable();
        words
    }

    /// Inputs with the same identifiers that hold `words`, and zeros elsewhere.
    pub fn with_only(&self, words: impl IntoIterator<Item = (ResourceId, u64, u32)>) -> Self {
        let empty = self.contents.keys().map(|resource| (resource.clone(), Contents::default()));
        let mut inputs = Self { contents: empty.collect(), ..Self::default() };
        for (id, at, word) in words {
            inputs.contents[id.0 as usize].sparse.insert(at, word);
        }
        inputs
    }

    /// Makes a buffer at least this many bytes long, in what [`Self::record`] writes.
    pub fn extend_buffer(&mut self, id: ResourceId, bytes: u64) {
        if matches!(self.resource(id), Resource::Buffer { .. }) {
            let size = &mut self.contents[id.0 as usize].size;
            *size = Some(bytes).max(*size);
        }
    }

    /// Writes into `case` all that has been made up or set.
    pub fn record(&self, case: &mut Case) {
        let mut sorted: Vec<_> = self.contents.iter().collect();
        sorted.sort_unstable_by_key(|(resource, _)| *resource);
        for (resource, contents) in sorted {
            let read = contents.sparse.keys().max().map_or(0, |last| last + 1);
            let length = read.max(contents.size.unwrap_or(0).div_ceil(4));
            let dense = || (0..length).map(|at| *contents.sparse.get(&at).unwrap_or(&0)).collect();
            match *resource {
                Resource::Buffer { set, binding, element: 0 } if length <= LONGEST_DENSE_WORDS => {
                    case.buffers.push(Buffer { set, binding, words: dense() });
                }
                Resource::PushConstants if length <= LONGEST_DENSE_WORDS => {
                    case.push_constants = dense();
                }
                _ => {
                    let mut words: Vec<_> = contents.sparse.iter().map(|(a, w)| (*a, *w)).collect();
                    if words.is_empty() && length > 0 {
                        // A buffer that is not mentioned would be empty in the replay.
                        words.push((0, 0));
                    }
                    words.sort_unstable();
                    case.data.extend(Data::runs(resource, words));
                }
            }
        }
    }
}
