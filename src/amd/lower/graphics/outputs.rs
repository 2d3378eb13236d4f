//! Keeps a shader's outputs in local variables until a vertex or a fragment is complete.

use std::collections::BTreeMap;

use super::build::Local;
use super::pieces::{self, Coverage, Piece};
use super::{Lowered, Lowering};
use crate::diag::Span;
use crate::ir::{Builder, Globals, Src, Value};
use crate::ops::{IntrinsicOp, IoFlags, Modes};

/// The words of one location that were written.
pub(super) type Channels = [Option<Value>; 4];

/// Where the second source of blending is kept, past the locations of fragment results.
pub(super) const SECOND_SOURCE: u32 = 13;

pub(super) struct Outputs {
    pub stores: Vec<Piece>,
    pub written: Coverage,
    locals: BTreeMap<(u32, u8), Local>,
}

impl Outputs {
    /// Makes every access to an output one to a local variable.
    pub fn gather(lowering: &mut Lowering) -> Lowered<Self> {
        let Lowering { func, globals, .. } = lowering;
        let allowed = [IntrinsicOp::StoreOutput, IntrinsicOp::LoadOutput];
        let mut stores = pieces::survey(func, Modes::SHADER_OUT, &allowed)?;
        stores.retain(Piece::is_store);
        stores.iter_mut().for_each(|piece| *piece = redirected(piece));
        let (written, mut locals) = (Coverage::of(&stores), BTreeMap::new());
        for location in written.locations() {
            for component in (0..4).filter(|at| written.mask(location) >> at & 1 != 0) {
                let name =
                    format!("output{location}_{}", ['x', 'y', 'z', 'w'][usize::from(component)]);
                locals.insert((location, component), Local::new(func, globals, &name));
            }
        }
        let outputs = Self { stores, written, locals };
        pieces::rewrite(func, Modes::SHADER_OUT, |b, piece, words| match words {
            Some(words) => {
                outputs.store(b, globals, &redirected(piece), words);
                None
            }
            None => Some(outputs.load(b, globals, &redirected(piece))),
        })?;
        Ok(outputs)
    }

    fn store(&self, b: &mut Builder, globals: &Globals, piece: &Piece, words: Value) {
        for location in piece.locations() {
            let is_here = piece.offset.map(|offset| b.equals(offset, location - piece.location));
            for component in piece.components() {
                let local = self.locals[&(location, component)];
                let mut word = b.channel(words, component - piece.component);
                if let Some(is_here) = is_here {
                    let old = local.get(b, globals);
                    word = b.bcsel(is_here, word, old);
                }
                local.set(b, globals, word);
            }
        }
    }

    fn load(&self, b: &mut Builder, globals: &Globals, piece: &Piece) -> Value {
        piece.select(b, |b, location| {
            let channels = self.read(b, globals, location);
            let whole = vector(b, channels);
            b.components(whole, piece.components())
        })
    }

    /// What a location holds at the builder's cursor.
    pub fn read(&self, b: &mut Builder, globals: &Globals, location: u32) -> Channels {
        [0, 1, 2, 3].map(|at| self.locals.get(&(location, at)).map(|local| local.get(b, globals)))
    }

    /// The first store to a location.
    pub fn span(&self, location: u32) -> Span {
        let store = self.stores.iter().find(|piece| piece.locations().contains(&location));
        store.map_or(Span::NONE, |piece| piece.span)
    }
}

fn redirected(piece: &Piece) -> Piece {
    let mut piece = *piece;
    if piece.semantics.flags.contains(IoFlags::DUAL_SOURCE) {
        (piece.location, piece.offset, piece.reach) = (SECOND_SOURCE, None, 1);
    }
    piece
}

/// Four words, of which those that are absent are undefined.
pub(super) fn vector(b: &mut Builder, channels: Channels) -> Value {
    let undefined = channels.contains(&None).then(|| b.undef(crate::ir::Shape::WORD));
    let words = channels.map(|word| word.or(undefined).map(Src::from));
    b.vec(&words.map(|word| word.expect("a word or the undefined one")))
}
