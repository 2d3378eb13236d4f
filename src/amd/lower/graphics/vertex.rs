//! A vertex shader's inputs, and the outputs of LS and ES.

use std::collections::BTreeMap;

use super::build::{Half, RingPlace, at_start, guard};
use super::pieces::{self, Coverage, Piece};
use super::slots::{Slots, is_per_patch, lds_stride};
use super::{Lowered, Lowering};
use crate::amd::isa::{Fact, Home};
use crate::ir::{Builder, Shape, Value};
use crate::ops::{AluType, BaseType, Index, IntrinsicOp, IoSemantics, Modes, idx};

/// `load_input` and its relatives as selection takes them: words of the attribute `base`.
pub(super) fn attribute_indices(attribute: u32, location: u32, component: u8) -> [Index; 5] {
    [
        Index::new(idx::BASE, attribute as i32),
        Index::new(idx::RANGE, 1),
        Index::new(idx::COMPONENT, component.into()),
        Index::new(idx::DEST_TYPE, Some(AluType::new(BaseType::Float, 32))),
        Index::new(idx::IO_SEMANTICS, IoSemantics { location, slots: 1, ..IoSemantics::default() }),
    ]
}

impl Lowering<'_> {
    /// Fetches each attribute once, at the start.
    pub(super) fn fetch_vertex_inputs(&mut self) -> Lowered {
        let read =
            Coverage::of(&pieces::survey(self.func, Modes::SHADER_IN, &[IntrinsicOp::LoadInput])?);
        let b = &mut at_start(self.func);
        let width = |location| 8 - read.mask(location).leading_zeros() as u8;
        let stand_in = |location| (location, b.undef(Shape::new(32, width(location))));
        let attributes: BTreeMap<u32, Value> = read.locations().map(stand_in).collect();
        pieces::rewrite(self.func, Modes::SHADER_IN, |b, piece, _| {
            Some(
                piece.select(b, |b, location| {
                    b.components(attributes[&location], piece.components())
                }),
            )
        })?;
        for (index, (&location, &stand_in)) in (0..).zip(&attributes) {
            let b = &mut self.func.builder_for(stand_in);
            let (zero, indices) = (b.word(0), attribute_indices(index, location, 0));
            let words =
                b.intrinsic(IntrinsicOp::LoadInput, b.func.shape(stand_in), &[zero], &indices);
            self.func.replace(stand_in, words);
            self.linkage.inputs.push(read.varying(location, Home::Attribute, index));
        }
        Ok(())
    }

    pub(super) fn stored_outputs(&self) -> Lowered<Vec<Piece>> {
        let allowed = [IntrinsicOp::StoreOutput, IntrinsicOp::LoadOutput];
        let mut pieces = pieces::survey(self.func, Modes::SHADER_OUT, &allowed)?;
        pieces.retain(Piece::is_store);
        match pieces.iter().find(|piece| piece.locations().any(is_per_patch)) {
            Some(piece) => {
                Err(piece.refuse("only a tessellation control shader has patch outputs"))
            }
            None => Ok(pieces),
        }
    }

    /// Stores the vertex of an LS or ES for the next shader. Returns the bytes between vertices.
    pub(super) fn store_vertex(&mut self, slots: &Slots, is_in_lds: bool) -> Lowered<u32> {
        self.stored_outputs()?;
        let outputs = super::outputs::Outputs::gather(self)?;
        let bytes = slots.vertex_bytes(&outputs.written);
        let stride = if is_in_lds { lds_stride(bytes) } else { bytes };
        let b = &mut super::build::at_end(self.func);
        let place = if is_in_lds {
            let index = b.system(IntrinsicOp::LoadLocalInvocationIndex);
            Place::Lds(b.imul_imm(index, stride.into()))
        } else {
            Place::Ring(
                b.ring(IntrinsicOp::LoadRingEsgsAmd, Some(IntrinsicOp::LoadRingEs2gsOffsetAmd)),
            )
        };
        self.linkage.outputs = slots.varyings(&outputs.written);
        for varying in &self.linkage.outputs {
            b.span = outputs.span(varying.location);
            let channels = outputs.read(b, self.globals, varying.location);
            let words = super::outputs::vector(b, channels);
            place.store(b, words, varying.components, 16 * varying.index);
        }
        self.linkage.facts.insert(Fact::VertexStride, stride);
        if self.machine.info().merges_stages {
            guard(self.func, Half::First);
        }
        Ok(stride)
    }
}

#[derive(Clone, Copy)]
enum Place {
    Lds(Value),
    Ring(RingPlace),
}

impl Place {
    fn store(self, b: &mut Builder, words: Value, mask: u8, base: u32) {
        for run in pieces::runs(mask) {
            match self {
                Self::Lds(address) => {
                    let part = b.components(words, run.clone());
                    b.store_lds(part, address, base + 4 * u32::from(run.start));
                }
                // The ring interleaves the lanes' words.
                Self::Ring(ring) => run.for_each(|component| {
                    let word = b.channel(words, component);
                    b.store_ring(word, ring, base + 4 * u32::from(component));
                }),
            }
        }
    }
}
