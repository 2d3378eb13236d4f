//! A geometry shader's inputs, and the outputs of one that runs without NGG.

use super::build::{Half, Local, RingPlace, at_end, guard};
use super::outputs::Outputs;
use super::pieces::{self, Coverage};
use super::slots::{USUAL_SLOTS, lds_stride};
use super::{Lowered, Lowering, Upstream};
use crate::amd::isa::{Fact, Home, Message, Varying};
use crate::diag::Diagnostic;
use crate::ir::{Builder, Inst, Rewrite, Shape, Src, Value};
use crate::ops::IntrinsicOp::{self, *};
use crate::ops::{Index, Modes, idx};

/// The LDS that the vertices from ES may take.
const INPUT_LDS_BYTES: u32 = 16 << 10;
const MAX_GROUP_VERTICES: u32 = 192;
pub(super) const MAX_GROUP_PRIMITIVES: u32 = 64;
/// The ring from ES interleaves the words of this many lanes.
const RING_LANES: u32 = 64;
/// The largest stride that a ring's descriptor holds.
const MAX_RING_STRIDE: u32 = (1 << 14) - 1;

/// What a geometry shader's header says.
#[derive(Clone, Copy)]
pub(super) struct Topology {
    pub vertices_in: u32,
    pub vertices_out: u32,
    pub primitive_vertices: u32,
}

/// How many vertices of `stride` bytes a workgroup gets, and the LDS that they take.
pub(super) fn input_area(stride: Option<u32>) -> (u32, u32) {
    let stride = stride.unwrap_or(lds_stride(16 * USUAL_SLOTS));
    let vertices = (INPUT_LDS_BYTES / stride).min(MAX_GROUP_VERTICES);
    (vertices, vertices * stride)
}

/// What an intrinsic does to a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Emit,
    Cut,
    /// The counts of `lower-gs-intrinsics`, which are worked out again here.
    Count,
}

impl Event {
    pub fn of(op: IntrinsicOp) -> Option<Self> {
        match op {
            EmitVertex | EmitVertexWithCounter => Some(Self::Emit),
            EndPrimitive | EndPrimitiveWithCounter => Some(Self::Cut),
            SetVertexAndPrimitiveCount => Some(Self::Count),
            _ => None,
        }
    }
}

impl Lowering<'_> {
    fn header_fact(
        &mut self,
        fact: Fact,
        value: Option<u64>,
        key: &str,
        example: &str,
    ) -> Lowered<u32> {
        let range = fact.range();
        let Some(value) = value else {
            return Err(Diagnostic::error(format!(
                "a geometry shader needs `{key}` in its header"
            ))
            .at(self.line_span(key))
            .help(format!("add a line such as `{key}: {example}`")));
        };
        let value =
            u32::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(|| {
                let message = format!("`{key}` must be from {} to {}", range.start(), range.end());
                Diagnostic::error(message).at(self.line_span(key))
            })?;
        self.linkage.facts.insert(fact, value);
        Ok(value)
    }

    /// A shader that neither reads nor emits a vertex need not say how many it would.
    pub(super) fn topology(&mut self) -> Lowered<Topology> {
        let (func, header) = (&*self.func, &self.globals.header);
        let uses = |wanted: fn(IntrinsicOp) -> bool| {
            func.all_insts().any(|inst| func.as_intrinsic(inst).is_some_and(wanted))
        };
        let unless_read = (!uses(|op| op == LoadPerVertexInput)).then_some(1);
        let unless_emitted = (!uses(|op| Event::of(op) == Some(Event::Emit))).then_some(1);
        let primitive = match header.get("output_primitive") {
            Some("POINTS") => Some(1),
            Some("LINE_STRIP") => Some(2),
            Some("TRIANGLE_STRIP") => Some(3),
            _ => unless_emitted,
        };
        let vertices_in = header.number("vertices_in").filter(|&it| it > 0).or(unless_read);
        let vertices_out = header.number("vertices_out").or(unless_emitted);
        let invocations = header.number("invocations").unwrap_or(1).max(1);
        self.header_fact(Fact::Invocations, Some(invocations), "invocations", "1")?;
        Ok(Topology {
            vertices_in: self.header_fact(Fact::VerticesIn, vertices_in, "vertices_in", "3")?,
            vertices_out: self.header_fact(Fact::VerticesOut, vertices_out, "vertices_out", "3")?,
            primitive_vertices: self.header_fact(
                Fact::PrimitiveVertices,
                primitive,
                "output_primitive",
                "POINTS",
            )?,
        })
    }

    pub(super) fn load_geometry_inputs(&mut self, upstream: &Upstream) -> Lowered {
        let vertices = self.topology()?.vertices_in;
        let loads = pieces::survey(self.func, Modes::SHADER_IN, &[LoadPerVertexInput])?;
        self.linkage.inputs = upstream.slots.varyings(&Coverage::of(&loads));
        let is_in_lds = self.machine.info().merges_stages;
        pieces::rewrite(self.func, Modes::SHADER_IN, |b, piece, _| {
            let (vertex, base) =
                (vertex_offset(b, piece.row?, vertices), upstream.slots.byte_of(piece)?);
            if is_in_lds {
                let stride = match upstream.stride {
                    Some(bytes) => b.word(bytes),
                    None => b.system(LoadEsgsVertexStrideAmd),
                };
                let start = b.imul(vertex, stride);
                let address = b.plus_offset(start, piece, 16);
                return Some(b.load_lds(address, base, piece.count));
            }
            let (ring, start) = (b.ring(LoadRingEsgsAmd, None), b.imul_imm(vertex, 4));
            let ring = RingPlace { offset: b.plus_offset(start, piece, 16 * RING_LANES), ..ring };
            let word =
                |at: u8| b.load_ring(ring, (base + 4 * u32::from(at)) * RING_LANES, 1).into();
            let words: Vec<Src> = (0..piece.count).map(word).collect();
            Some(b.vec(&words))
        })
    }

    /// Each emit, cut and count, with its stream.
    pub(super) fn stream_events(&self) -> Lowered<Vec<(Inst, u8)>> {
        let func = &*self.func;
        let events =
            func.all_insts().filter(|&it| func.as_intrinsic(it).and_then(Event::of).is_some());
        let with_stream = |inst| match func.index(inst, idx::STREAM_ID) {
            stream @ 0..4 => Ok((inst, stream as u8)),
            _ => Err(Diagnostic::error("there are four streams").at(func.span(inst))),
        };
        events.map(with_stream).collect()
    }

    /// Each stream has a ring that holds one word of every vertex after another.
    pub(super) fn emit_to_ring(&mut self) -> Lowered {
        let (vertices, events) = (self.topology()?.vertices_out, self.stream_events()?);
        let outputs = Outputs::gather(self)?;
        self.linkage.outputs = ring_words(&outputs);
        let end = |it: &Varying| it.index + it.components.count_ones();
        if 4 * vertices * self.linkage.outputs.iter().map(end).max().unwrap_or(0) > MAX_RING_STRIDE
        {
            let message = "the vertices of one invocation take 16 KiB or more";
            return Err(Diagnostic::error(message).at(self.line_span("vertices_out")));
        }
        let counts = [0, 1, 2, 3].map(|stream| {
            let is_used = events.iter().any(|event| event.1 == stream);
            is_used.then(|| Local::counter(self.func, self.globals, &format!("emitted{stream}")))
        });
        let (globals, varyings) = (&*self.globals, &self.linkage.outputs);
        let _ = self.func.rewrite_intrinsics(|b, inst, op| {
            let stream = b.func.index(inst, idx::STREAM_ID) as u8;
            match (Event::of(op), counts.get(usize::from(stream))) {
                (Some(Event::Emit), Some(&Some(counter))) => {
                    let count = counter.get(b, globals);
                    let has_room = b.below(count, vertices);
                    b.when(has_room, |b| {
                        let ring = stream_ring(b, stream, count);
                        for varying in varyings.iter().filter(|it| it.stream == stream) {
                            let channels = outputs.read(b, globals, varying.location);
                            let words =
                                varying.each_component().filter_map(|at| channels[at as usize]);
                            for (word, index) in words.zip(varying.index..) {
                                b.store_ring(word, ring, 4 * vertices * index);
                            }
                        }
                        signal(b, Message::Geometry { emit: true, cut: false, stream });
                        let next = b.iadd_imm(count, 1);
                        counter.set(b, globals, next);
                    });
                }
                (Some(Event::Cut), _) => {
                    signal(b, Message::Geometry { emit: false, cut: true, stream })
                }
                (Some(_), _) => {}
                (None, _) => return Rewrite::Keep,
            }
            Rewrite::Remove
        });
        if self.machine.info().merges_stages {
            guard(self.func, Half::Second);
        }
        let b = &mut at_end(self.func);
        b.finish_ring_stores();
        signal(b, Message::GeometryDone);
        Ok(())
    }
}

/// Where the input `vertex`, one of `count`, is in the ring or in LDS.
fn vertex_offset(b: &mut Builder, vertex: Value, count: u32) -> Value {
    let of = |b: &mut Builder, number: u32| {
        b.intrinsic(
            LoadGsVertexOffsetAmd,
            Shape::WORD,
            &[],
            &[Index::new(idx::BASE, number as i32)],
        )
    };
    if let Some(number) = b.func.const_scalar(b.func.chase_scalar(vertex)) {
        return of(b, number.min((count - 1).into()) as u32);
    }
    let first = of(b, 0);
    (1..count).fold(first, |other, number| {
        let (is_it, offset) = (b.equals(vertex, number), of(b, number));
        b.bcsel(is_it, offset, other)
    })
}

fn ring_words(outputs: &Outputs) -> Vec<Varying> {
    let mut varyings = Vec::new();
    for stream in 0..4 {
        let mut next = 0;
        for location in outputs.written.locations() {
            let stores = outputs.stores.iter().filter(|it| it.locations().contains(&location));
            let components = stores.flat_map(|piece| {
                piece
                    .components()
                    .filter(move |&at| piece.stream_of(at) == stream)
                    .map(|at| 1 << at)
            });
            let components: u8 = components.fold(0, |all, bit| all | bit);
            if components != 0 {
                let whole = outputs.written.varying(location, Home::Word, next);
                varyings.push(Varying { components, stream, ..whole });
                next += components.count_ones();
            }
        }
    }
    varyings
}

fn stream_ring(b: &mut Builder, stream: u8, vertex: Value) -> RingPlace {
    let stream = Index::new(idx::STREAM_ID, stream.into());
    RingPlace {
        descriptor: b.amd(LoadRingGsvsAmd, Shape::new(32, 4), &[], &[stream]),
        offset: b.imul_imm(vertex, 4),
        scalar_offset: b.system(LoadRingGs2vsOffsetAmd),
        index: b.word(0),
    }
}

fn signal(b: &mut Builder, message: Message) {
    let wave = b.system(LoadGsWaveIdAmd);
    b.send(message, wave);
}
