//! Cuts accesses to inputs and outputs into runs of 32-bit words within one location.
//!
//! A 64-bit value is two words. A narrower one is widened to a word by its type.

use std::ops::Range;

use smallvec::SmallVec;

use super::Lowered;
use crate::amd::isa::{Varying, VaryingFlags};
use crate::diag::{Diagnostic, Span};
use crate::ir::{Builder, Function, Inst, Src, Value};
use crate::ops::{BaseType, Effect, IntrinsicOp, IoFlags, IoSemantics, Modes, Place, idx};

/// Consecutive components of one location, which an access reads or writes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub op: IntrinsicOp,
    pub span: Span,
    pub semantics: IoSemantics,
    pub location: u32,
    /// A run-time number of locations to add, which stays below `reach`.
    pub offset: Option<Value>,
    pub reach: u32,
    pub component: u8,
    pub count: u8,
    /// The vertex, or the barycentric coordinates.
    pub row: Option<Value>,
    pub is_half: bool,
    /// Which of the value's words it starts with.
    first_word: u8,
    words_per_component: u8,
}

impl Piece {
    pub fn locations(&self) -> Range<u32> {
        self.location..self.location + self.reach
    }

    pub fn components(&self) -> Range<u8> {
        self.component..self.component + self.count
    }

    pub fn mask(&self) -> u8 {
        ((1 << self.count) - 1) << self.component
    }

    pub fn is_store(&self) -> bool {
        self.op.info().dest.is_none()
    }

    /// The semantics give a stream for each component of the stored value.
    pub fn stream_of(&self, component: u8) -> u8 {
        self.semantics
            .stream((self.first_word + component - self.component) / self.words_per_component)
    }

    pub fn flags(&self) -> VaryingFlags {
        if self.is_half { VaryingFlags::HALF } else { VaryingFlags::empty() }
    }

    pub fn refuse(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span)
    }

    /// Chooses by the run-time offset among what `load` gives for each location.
    pub fn select(
        &self,
        b: &mut Builder,
        mut load: impl FnMut(&mut Builder, u32) -> Value,
    ) -> Value {
        let first = load(b, self.location);
        let Some(offset) = self.offset else { return first };
        (1..self.reach).fold(first, |other, step| {
            let (here, step) = (load(b, self.location + step), b.word(step));
            let is_here = b.ieq(offset, step);
            b.bcsel(is_here, here, other)
        })
    }
}

/// The components that some pieces reach in each location.
#[derive(Clone)]
pub(super) struct Coverage([(u8, VaryingFlags); Varying::LOCATIONS as usize]);

impl Coverage {
    pub fn of<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Self {
        let mut coverage = Self([(0, VaryingFlags::empty()); _]);
        for piece in pieces {
            for location in piece.locations() {
                let (mask, flags) = &mut coverage.0[location as usize];
                (*mask, *flags) = (*mask | piece.mask(), *flags | piece.flags());
            }
        }
        coverage
    }

    pub fn mask(&self, location: u32) -> u8 {
        self.0[location as usize].0
    }

    pub fn locations(&self) -> impl Iterator<Item = u32> + Clone + '_ {
        (0..Varying::LOCATIONS).filter(|&location| self.mask(location) != 0)
    }

    /// How many covered locations come before this one.
    pub fn rank(&self, location: u32) -> u32 {
        self.locations().take_while(|&other| other < location).count() as u32
    }

    pub fn varying(&self, location: u32, home: crate::amd::isa::Home, index: u32) -> Varying {
        let (mask, flags) = self.0[location as usize];
        Varying { flags, ..Varying::new(location, mask, home, index) }
    }
}

/// The runs of set bits in a mask of four components.
pub(super) fn runs(mask: u8) -> impl Iterator<Item = Range<u8>> {
    let is_set = move |at: u8| mask >> at & 1 != 0;
    let starts = (0..4).filter(move |&at| is_set(at) && (at == 0 || !is_set(at - 1)));
    starts.map(move |start| start..start + (mask >> start).trailing_ones() as u8)
}

fn accesses(func: &Function, mode: Modes) -> Vec<(Inst, IntrinsicOp)> {
    let reaches = |op: IntrinsicOp| match op.info().effect {
        Effect::Load(Place::Fixed(modes)) | Effect::Store(Place::Fixed(modes)) => modes == mode,
        _ => false,
    };
    let intrinsics = func.all_insts().filter_map(|inst| Some((inst, func.as_intrinsic(inst)?)));
    intrinsics.filter(|&(_, op)| reaches(op)).collect()
}

/// The pieces of every access to `mode`, which must be one of `allowed`.
pub(super) fn survey(func: &Function, mode: Modes, allowed: &[IntrinsicOp]) -> Lowered<Vec<Piece>> {
    let mut pieces = Vec::new();
    for (inst, op) in accesses(func, mode) {
        if !allowed.contains(&op) {
            let message = format!("`{}` cannot be compiled in this stage", op.name());
            return Err(Diagnostic::error(message).at(func.span(inst)));
        }
        pieces.extend(cut(func, inst, op)?);
    }
    Ok(pieces)
}

fn base_type(func: &Function, inst: Inst) -> BaseType {
    let ty = func.index(inst, idx::SRC_TYPE).or(func.index(inst, idx::DEST_TYPE));
    ty.map(|ty| ty.base).filter(|&base| base != BaseType::Bool).unwrap_or(BaseType::Uint)
}

fn cut(func: &Function, inst: Inst, op: IntrinsicOp) -> Lowered<SmallVec<[Piece; 2]>> {
    let (span, semantics) = (func.span(inst), func.index(inst, idx::IO_SEMANTICS));
    let refuse = |what: &str| Err(Diagnostic::error(format!("{what} cannot be compiled")).at(span));
    let unsupported = [
        (IoFlags::HIGH_16BITS, "the high half of a location"),
        (IoFlags::HIGH_DVEC2, "a vertex attribute of two slots"),
        (IoFlags::FB_FETCH, "reading the framebuffer"),
        (IoFlags::PER_VIEW, "a per-view output"),
    ];
    if let Some((_, what)) = unsupported.iter().find(|(flag, _)| semantics.flags.contains(*flag)) {
        return refuse(what);
    }
    let shape = func.shape(func.stored_value(inst).unwrap_or(inst));
    let mask = if func.has_result(inst) { shape.mask() } else { func.write_mask(inst) };
    let (per_component, first) = (shape.bits.div_ceil(32), func.index(inst, idx::COMPONENT));
    if shape.bits == 1 || shape.components > 4 || first > 3 {
        return refuse("an input or output of this shape");
    }
    let offset = func.src(inst, func.srcs(inst).len() - 1);
    let constant = func.const_scalar(func.chase_scalar(offset));
    let row = ["vertex", "barycentric"].iter().find_map(|name| op.info().src_named(name));
    let mut pieces = SmallVec::<[Piece; 2]>::new();
    for word in
        (0..shape.components * per_component).filter(|it| mask >> (it / per_component) & 1 != 0)
    {
        let (step, component) = (u32::from(first as u8 + word) / 4, (first as u8 + word) % 4);
        let location = u64::from(semantics.location + step).saturating_add(constant.unwrap_or(0));
        let slots = u32::from(semantics.slots).saturating_sub(step).max(1);
        let reach = if constant.is_some() { 1 } else { slots };
        if location.saturating_add(reach.into()) > Varying::LOCATIONS.into() {
            return refuse("an input or output at this location");
        }
        match pieces.last_mut() {
            Some(last) if component > 0 && last.first_word + last.count == word => last.count += 1,
            _ => pieces.push(Piece {
                op,
                span,
                semantics,
                location: location as u32,
                offset: (reach > 1).then_some(offset),
                reach,
                component,
                count: 1,
                row: row.map(|position| func.src(inst, position)),
                is_half: shape.bits == 16 && base_type(func, inst) == BaseType::Float,
                first_word: word,
                words_per_component: per_component,
            }),
        }
    }
    Ok(pieces)
}

/// Replaces each access to `mode` by what `lower` builds for its pieces. It gets the words of a
/// store, and returns those of a load.
pub(super) fn rewrite(
    func: &mut Function,
    mode: Modes,
    mut lower: impl FnMut(&mut Builder, &Piece, Option<Value>) -> Option<Value>,
) -> Lowered {
    for (inst, op) in accesses(func, mode) {
        let (pieces, base) = (cut(func, inst, op)?, base_type(func, inst));
        let b = &mut func.builder_for(inst);
        let stored = b.func.stored_value(inst).map(|value| to_words(b, value, base));
        let mut loaded = SmallVec::<[Src; 8]>::new();
        for piece in &pieces {
            let range = usize::from(piece.first_word)..usize::from(piece.first_word + piece.count);
            let words = stored.as_ref().map(|words| b.vec(&words[range]));
            let result = lower(b, piece, words);
            loaded.extend(result.iter().flat_map(|it| (0..piece.count).map(|at| it.component(at))));
        }
        if stored.is_none() {
            let value = from_words(b, &loaded, b.func.bits(inst), base);
            func.replace_uses(inst, value);
        }
        func.remove(inst);
    }
    Ok(())
}

fn to_words(b: &mut Builder, value: Value, base: BaseType) -> SmallVec<[Src; 8]> {
    let components = 0..b.func.components(value);
    if b.func.bits(value) == 64 {
        let halves = [b.unpack_64_2x32_split_x(value), b.unpack_64_2x32_split_y(value)];
        return components.flat_map(|at| halves.map(|half| half.component(at))).collect();
    }
    let wide = b.resize(value, base, 32);
    components.map(|at| wide.component(at)).collect()
}

fn from_words(b: &mut Builder, words: &[Src], bits: u8, base: BaseType) -> Value {
    if bits == 64 {
        let join = |&[low, high]: &[Src; 2]| Src::from(b.pack_64_2x32_split(low, high));
        let joined: SmallVec<[Src; 4]> = words.as_chunks().0.iter().map(join).collect();
        return b.vec(&joined);
    }
    let wide = b.vec(words);
    b.resize(wide, base, bits)
}
