//! The parts of a case that describe memory other than whole buffers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Resource, is_default};

/// Consecutive words of one memory.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Data {
    pub name: Resource,
    /// The index of the first word.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: u64,
    pub words: Vec<u32>,
}

impl Data {
    /// Groups words, which come in the order of their indices.
    pub fn runs(name: &Resource, words: impl IntoIterator<Item = (u64, u32)>) -> Vec<Self> {
        let mut runs: Vec<Self> = Vec::new();
        for (index, word) in words {
            match runs.last_mut() {
                Some(run) if run.start + run.words.len() as u64 == index => run.words.push(word),
                _ => runs.push(Self { name: name.clone(), start: index, words: vec![word] }),
            }
        }
        runs
    }

    /// Each word with its index.
    pub fn indexed(&self) -> impl Iterator<Item = (u64, u32)> + '_ {
        (0..).map(|at| self.start.wrapping_add(at)).zip(self.words.iter().copied())
    }
}

/// A made-up layout of a struct, in a buffer and among locations.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct StructLayout {
    pub bytes: u64,
    pub slots: u32,
    /// By `name: type`.
    pub members: BTreeMap<String, MemberPlace>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemberPlace {
    pub offset: u64,
    pub slot: u32,
}
