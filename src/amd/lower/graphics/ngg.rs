//! NGG, where a workgroup asks for room and then exports its own vertices and primitives.
//!
//! A vertex or evaluation shader passes each primitive on as it came. A geometry shader emits
//! into LDS, where each invocation has room for all that it may emit. Then each lane looks at one
//! such place, the vertices that exist are numbered without gaps, and as many lanes export them.

use super::build::{Half, Local, at_end, at_start, guard};
use super::exports::{ExportFlags, VertexExports};
use super::geometry::{Event, MAX_GROUP_PRIMITIVES, Topology, input_area};
use super::outputs::{Channels, Outputs};
use super::pieces::{self, Coverage};
use super::{Lowered, Lowering, MAX_GROUP_LANES, Upstream};
use crate::amd::isa::{ExportTarget, Fact, Message};
use crate::diag::Diagnostic;
use crate::ir::{Builder, Globals, Jump, Rewrite, Shape, Src, Value};
use crate::ops::IntrinsicOp::*;
use crate::ops::{AluOp, Barrier, Scope};

/// The LDS that emitted vertices take, unless one invocation needs more.
const OUTPUT_LDS_BYTES: u32 = 16 << 10;
/// A word for each wave's number of vertices.
const COUNT_BYTES: u32 = 4 * MAX_GROUP_LANES / 32;

/// An emitted vertex starts with one more than its place in its strip, or 0 if there is none.
const PLACE_IN_STRIP: u32 = 0;
/// In vertex N: where the vertex with the number N is.
const SOURCE: u32 = 4;
const WORDS: u32 = 8;

const INDEX_BITS: i64 = 10;
const NULL_PRIMITIVE: u32 = 1 << 31;

/// Where a geometry shader's vertices are in LDS.
struct Emitted<'a> {
    topology: Topology,
    written: &'a Coverage,
    counts: u32,
    stride: u32,
}

impl Emitted<'_> {
    fn start(&self) -> u32 {
        self.counts + COUNT_BYTES
    }

    fn address(&self, b: &mut Builder, vertex: Value) -> Value {
        b.imul_imm(vertex, self.stride.into())
    }

    /// The address of this invocation's vertex `count`.
    fn own_address(&self, b: &mut Builder, count: Value) -> Value {
        let (lane, each) = (b.system(LoadLocalInvocationIndex), b.word(self.topology.vertices_out));
        let vertex = b.scaled_sum(lane, each, count);
        self.address(b, vertex)
    }

    /// Only the components that are written take room.
    fn byte_of(&self, location: u32, component: u8) -> u32 {
        let earlier = self.written.locations().take_while(|&other| other < location);
        let words: u32 = earlier.map(|other| self.written.mask(other).count_ones()).sum();
        let within = (self.written.mask(location) & ((1 << component) - 1)).count_ones();
        self.start() + WORDS + 4 * (words + within)
    }

    fn store(&self, b: &mut Builder, address: Value, location: u32, channels: Channels) {
        for run in pieces::runs(self.written.mask(location)) {
            let words = channels[run.start.into()..run.end.into()].iter().flatten();
            let words = b.vec(&words.map(|&word| word.into()).collect::<Vec<Src>>());
            b.store_lds(words, address, self.byte_of(location, run.start));
        }
    }

    fn load(&self, b: &mut Builder, address: Value, location: u32) -> Channels {
        let mut channels = [None; 4];
        for run in pieces::runs(self.written.mask(location)) {
            let words = b.load_lds(address, self.byte_of(location, run.start), run.len() as u8);
            for at in run.clone() {
                channels[usize::from(at)] = Some(b.channel(words, at - run.start));
            }
        }
        channels
    }
}

fn allocate(b: &mut Builder, counts: impl FnOnce(&mut Builder) -> [Value; 2]) {
    let wave = b.system(LoadSubgroupId);
    let is_first = b.equals(wave, 0);
    b.when(is_first, |b| {
        let [vertices, primitives] = counts(b);
        let high = b.with_int(AluOp::Ishl, primitives, 12);
        let both = b.ior(high, vertices);
        b.send(Message::Allocate, both);
    });
}

fn export_primitive(b: &mut Builder, packed: Value) {
    b.export(ExportTarget::Primitive, [Some(packed), None, None, None], ExportFlags::DONE);
}

impl Lowering<'_> {
    /// For a vertex or evaluation shader.
    pub(super) fn export_through_ngg(&mut self) -> Lowered {
        self.export_vertex()?;
        guard(self.func, Half::First);
        let b = &mut at_start(self.func);
        allocate(b, |b| {
            [LoadWorkgroupNumInputVerticesAmd, LoadWorkgroupNumInputPrimitivesAmd]
                .map(|op| b.system(op))
        });
        let has_primitive = b.runs_half(Half::Second);
        b.when(has_primitive, |b| {
            let packed = b.system(LoadPackedPassthroughPrimitiveAmd);
            export_primitive(b, packed);
        });
        Ok(())
    }

    /// For a geometry shader. Returns the bytes of LDS that a workgroup needs.
    pub(super) fn emit_through_ngg(&mut self, upstream: &Upstream) -> Lowered<u32> {
        self.refuse_transform_feedback()?;
        if let Some(&(inst, _)) = self.stream_events()?.iter().find(|event| event.1 != 0) {
            return Err(Diagnostic::error(
                "NGG rasterizes stream 0, and has no use for the others",
            )
            .at(self.func.span(inst))
            .help("up to gfx1030, `--hw-stage=gs` writes every stream to its ring"));
        }
        let (topology, barriers) = (self.topology()?, self.workgroup_barriers()?);
        let outputs = Outputs::gather(self)?;
        let exports = VertexExports::new(&outputs, self.machine)?;
        let words: u32 =
            outputs.written.locations().map(|it| outputs.written.mask(it).count_ones()).sum();
        let emitted = Emitted {
            topology,
            written: &outputs.written,
            counts: input_area(upstream.stride).1,
            stride: super::slots::lds_stride(WORDS + 4 * words),
        };
        let lds_bytes = self.size_group(&emitted)?;
        self.emit_to_lds(&emitted, &outputs);
        guard(self.func, Half::Second);
        let b = &mut at_end(self.func);
        keep_pace(b, barriers);
        compact_and_export(b, &emitted, &exports, MAX_GROUP_LANES / self.machine.lanes());
        self.linkage.outputs = exports.varyings();
        Ok(lds_bytes)
    }

    fn size_group(&mut self, emitted: &Emitted) -> Lowered<u32> {
        let vertices = emitted.topology.vertices_out.max(1);
        let each = vertices * emitted.stride;
        let primitives = (OUTPUT_LDS_BYTES / each).min(MAX_GROUP_LANES / vertices);
        let primitives = primitives.clamp(1, MAX_GROUP_PRIMITIVES);
        let bytes = emitted.start() + primitives * each;
        if vertices > MAX_GROUP_LANES || bytes > self.machine.info().lds_bytes {
            let message = "the vertices of one invocation do not fit an NGG workgroup";
            return Err(Diagnostic::error(message).at(self.line_span("vertices_out")));
        }
        self.linkage.facts.insert(Fact::GroupPrimitives, primitives);
        Ok(bytes)
    }

    /// How many barriers of its own the shader waits at.
    fn workgroup_barriers(&self) -> Lowered<usize> {
        let func = &*self.func;
        let waits = |&inst: &_| {
            func.as_barrier(inst).is_some_and(|it| it.execution_scope >= Scope::Workgroup)
        };
        match func.all_insts().filter(waits).find(|&it| func.parent(func.block_of(it)).is_some()) {
            Some(inst) => {
                Err(Diagnostic::error("this barrier would hang waves without primitives")
                    .at(func.span(inst))
                    .help("a geometry shader's workgroup barrier must be outside control flow"))
            }
            None => Ok(func.all_insts().filter(waits).count()),
        }
    }

    fn emit_to_lds(&mut self, emitted: &Emitted, outputs: &Outputs) {
        let counter = Local::counter(self.func, self.globals, "emitted");
        let strip = Local::counter(self.func, self.globals, "in_strip");
        let (globals, room) = (&*self.globals, emitted.topology.vertices_out);
        let _ = self.func.rewrite_intrinsics(|b, _, op| {
            match Event::of(op) {
                Some(Event::Emit) => {
                    let count = counter.get(b, globals);
                    let has_room = b.below(count, room);
                    b.when(has_room, |b| {
                        let address = emitted.own_address(b, count);
                        for location in outputs.written.locations() {
                            let channels = outputs.read(b, globals, location);
                            emitted.store(b, address, location, channels);
                        }
                        let place = increment(b, globals, strip);
                        b.store_lds(place, address, emitted.start() + PLACE_IN_STRIP);
                        increment(b, globals, counter);
                    });
                }
                Some(Event::Cut) => {
                    let zero = b.word(0);
                    strip.set(b, globals, zero);
                }
                Some(Event::Count) => {}
                None => return Rewrite::Keep,
            }
            Rewrite::Remove
        });
        at_end(self.func).repeat(|b, _| {
            let count = counter.get(b, globals);
            let is_full = b.with_int(AluOp::Uge, count, room.into());
            b.when(is_full, |b| _ = b.jump(Jump::Break));
            let (address, none) = (emitted.own_address(b, count), b.word(0));
            b.store_lds(none, address, emitted.start() + PLACE_IN_STRIP);
            increment(b, globals, counter);
        });
    }
}

fn increment(b: &mut Builder, globals: &Globals, local: Local) -> Value {
    let old = local.get(b, globals);
    let new = b.iadd_imm(old, 1);
    local.set(b, globals, new);
    new
}

/// A wave that skipped the shader passes as many barriers as the others did there.
fn keep_pace(b: &mut Builder, barriers: usize) {
    if barriers > 0 {
        let lanes = b.lanes_of_half(Half::Second);
        let has_skipped = b.equals(lanes, 0);
        let barrier = Barrier { execution_scope: Scope::Workgroup, ..Barrier::default() };
        b.when(has_skipped, |b| (0..barriers).for_each(|_| _ = b.barrier(barrier)));
    }
}

fn compact_and_export(b: &mut Builder, emitted: &Emitted, exports: &VertexExports, waves: u32) {
    b.lds_barrier();
    let (lane, inputs) =
        (b.system(LoadLocalInvocationIndex), b.system(LoadWorkgroupNumInputPrimitivesAmd));
    let (places, own) =
        (b.imul_imm(inputs, emitted.topology.vertices_out.into()), emitted.address(b, lane));
    let has_place = b.ult(lane, places);
    let read_place = |b: &mut Builder| b.load_lds(own, emitted.start() + PLACE_IN_STRIP, 1);
    let (node, read, none) = b.branch(has_place, read_place, |b| b.word(0));
    let place = b.if_phi(node, read, none);
    let exists = b.with_int(AluOp::Ine, place, 0);
    let [number, total] = number_vertices(b, exists, emitted.counts, waves);

    // A workgroup without vertices may have no primitives, not even null ones.
    let (is_empty, zero) = (b.equals(total, 0), b.word(0));
    let primitives = b.bcsel(is_empty, zero, places);
    allocate(b, |_| [total, primitives]);
    b.when(exists, |b| {
        let address = emitted.address(b, number);
        b.store_lds(own, address, emitted.start() + SOURCE);
    });
    b.lds_barrier();

    let has_primitive = b.ult(lane, primitives);
    b.when(has_primitive, |b| {
        let packed = primitive_ending_at(b, number, place, emitted.topology.primitive_vertices);
        export_primitive(b, packed);
    });
    let has_vertex = b.ult(lane, total);
    b.when(has_vertex, |b| {
        let source = b.load_lds(own, emitted.start() + SOURCE, 1);
        exports.emit(b, |b, location| emitted.load(b, source, location));
    });
}

/// How many lanes of the workgroup before this one have a vertex, and how many have in all.
fn number_vertices(b: &mut Builder, exists: Value, counts: u32, waves: u32) -> [Value; 2] {
    let lanes = b.intrinsic(Ballot, Shape::new(32, 4), &[exists], &[]);
    let [in_wave, mut before] = [BallotBitCountReduce, BallotBitCountExclusive]
        .map(|op| b.intrinsic(op, Shape::WORD, &[lanes], &[]));
    let (wave, lane) = (b.system(LoadSubgroupId), b.system(LoadSubgroupInvocation));
    let is_first = b.equals(lane, 0);
    b.when(is_first, |b| {
        let address = b.imul_imm(wave, 4);
        b.store_lds(in_wave, address, counts);
    });
    b.lds_barrier();
    let (present, zero) = (b.system(LoadNumSubgroups), b.word(0));
    let mut total = zero;
    for first in (0..waves).step_by(4) {
        let four = b.load_lds(zero, counts + 4 * first, 4);
        for at in 0..4 {
            let other = b.word(first + u32::from(at));
            for (sum, limit) in [(&mut before, wave), (&mut total, present)] {
                let is_counted = b.ult(other, limit);
                let count = b.bcsel(is_counted, four.component(at), zero);
                *sum = b.iadd(*sum, count);
            }
        }
    }
    [before, total]
}

/// The primitive that the vertex `last` completes, at `place` from 1 in its strip, or a null one.
fn primitive_ending_at(b: &mut Builder, last: Value, place: Value, vertices: u32) -> Value {
    let mut indices: Vec<Value> =
        (0..vertices).rev().map(|back| b.iadd_imm(last, -i64::from(back))).collect();
    if let [_, second, third] = &mut indices[..] {
        // Every other triangle of a strip is turned over, keeping its first vertex.
        let parity = b.with_int(AluOp::Iand, place, 1);
        let turn = b.with_int(AluOp::Ixor, parity, 1);
        (*second, *third) = (b.iadd(*second, turn), b.isub(*third, turn));
    }
    let packed = indices.into_iter().rev().reduce(|later, index| {
        let shifted = b.with_int(AluOp::Ishl, later, INDEX_BITS);
        b.ior(shifted, index)
    });
    let (is_incomplete, null) = (b.below(place, vertices), b.word(NULL_PRIMITIVE));
    b.bcsel(is_incomplete, null, packed.unwrap_or(null))
}
