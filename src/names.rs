//! Interned strings.

use std::hash::BuildHasher;

use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A string in a [`Names`] table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

/// The strings of one shader. Index it with a [`Symbol`].
#[derive(Clone)]
pub struct Names {
    text: String,
    ranges: PrimaryMap<Symbol, (usize, usize)>,
    table: HashTable<Symbol>,
}

impl Default for Names {
    /// With room for a small shader's.
    fn default() -> Self {
        const COUNT: usize = 48;
        Self {
            text: String::with_capacity(8 * COUNT),
            ranges: PrimaryMap::with_capacity(COUNT),
            table: HashTable::with_capacity(COUNT),
        }
    }
}

impl Names {
    pub fn intern(&mut self, name: &str) -> Symbol {
        let hash = FxBuildHasher.hash_one(name);
        if let Some(&symbol) = self.table.find(hash, |&symbol| &self[symbol] == name) {
            return symbol;
        }
        let symbol = self.ranges.push((self.text.len(), self.text.len() + name.len()));
        self.text.push_str(name);
        let Self { text, ranges, table } = self;
        table.insert_unique(hash, symbol, |&other| {
            let (start, end) = ranges[other];
            FxBuildHasher.hash_one(&text[start..end])
        });
        symbol
    }

    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.table.find(FxBuildHasher.hash_one(name), |&symbol| &self[symbol] == name).copied()
    }
}

impl std::ops::Index<Symbol> for Names {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        let (start, end) = self.ranges[symbol];
        &self.text[start..end]
    }
}
