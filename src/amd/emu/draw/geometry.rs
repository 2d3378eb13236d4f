//! Geometry shaders. What they emit is reported as events, as the interpreter does.

use std::ops::Range;

use super::rings::{BY_LANE, START, slot_bytes};
use super::vertex::{allocation, exported_primitives};
use super::{
    Batch, Draw, Drawn, MAX_GROUP_LANES, Outputs, bad_export, chunks, count, gather, locate,
};
use crate::amd::emu::descriptor::{BufferDescriptor, Swizzle};
use crate::amd::emu::group::Group;
use crate::amd::isa::{Argument, Fact, HardwareStage, Home, Message, Ring};
use crate::case::{Data, Event, Resource};
use crate::diag::Diagnostic;
use crate::interp::ROWS_PER_WORKGROUP;

const STREAMS: u8 = 4;

impl Draw<'_, '_> {
    /// A program that ends with a geometry shader.
    pub(super) fn primitives(&mut self) -> Drawn {
        let (header, lanes) = (self.header, self.header.machine.lanes());
        let (vertices_in, invocations) =
            (self.fact(Fact::VerticesIn)?, self.fact(Fact::Invocations)?);
        let (is_ngg, vertices_out) =
            (header.stage == HardwareStage::Ngg, self.fact(Fact::VerticesOut)?);
        let most_threads = header.linkage.fact(Fact::GroupPrimitives).unwrap_or(lanes);
        let most_primitives =
            header.linkage.fact(Fact::GroupVertices).unwrap_or(MAX_GROUP_LANES) / vertices_in;
        if is_ngg && most_threads * vertices_out > MAX_GROUP_LANES || most_primitives == 0 {
            return Err(Diagnostic::error(
                "the header's limits do not leave a workgroup that can run",
            ));
        }
        // A primitive's invocations are parted only if they must be.
        let whole = (most_threads / invocations).min(most_primitives);
        let runs = chunks(self.items, whole).flat_map(|primitives| {
            let first = primitives.start * u64::from(invocations);
            let parts = chunks((count(&primitives) * invocations).into(), most_threads);
            parts.map(move |part| (primitives.clone(), first + part.start..first + part.end))
        });
        for (primitives, rows) in runs {
            let vertices =
                primitives.start * u64::from(vertices_in)..primitives.end * u64::from(vertices_in);
            let is_merged = header.linkage.shaders.len() > 1;
            let batch = Batch {
                first: if is_merged { vertices.clone() } else { 0..0 },
                second: rows.clone(),
            };
            let mut group =
                self.start(&batch, if is_ngg { count(&rows) * vertices_out } else { 0 });
            if is_merged {
                self.feed_first_shader(&mut group, &vertices, vertices_in)?;
            } else {
                self.provide_vertices(&mut group, &vertices, vertices_in)?;
            }
            self.pass_vertices(&mut group, &rows, |row| {
                (row / u64::from(invocations) - primitives.start) as u32 * vertices_in
            });
            self.pass_primitive_ids(&mut group, Argument::PrimitiveId, &rows);
            self.pass_lanes(&mut group, Argument::InvocationId, &rows, |_, row, _| {
                (row % u64::from(invocations)) as u32
            });
            if is_ngg {
                self.run_ngg(&mut group, rows.start)?;
            } else {
                self.run_legacy(&mut group, &rows, vertices_out)?;
            }
        }
        Ok(())
    }

    /// On gfx803, the word at which a vertex starts in the ring, from [`START`].
    fn ring_word(&self, vertex: u32) -> u32 {
        let words = slot_bytes(&self.header.linkage.inputs, Home::Slot) / 4;
        vertex / BY_LANE.records * BY_LANE.records * words + vertex % BY_LANE.records
    }

    /// Stands in for ES.
    fn provide_vertices(&mut self, group: &mut Group, vertices: &Range<u64>, each: u32) -> Drawn {
        let inputs = &self.header.linkage.inputs;
        let bytes = slot_bytes(inputs, Home::Slot);
        let ring = self
            .open_ring(Ring::EsGsRead, count(vertices).next_multiple_of(BY_LANE.records) * bytes);
        self.pass(group, Argument::InputStride, |_, _| bytes + 4);
        for (vertex, index) in vertices.clone().zip(0..) {
            let row = vertex / u64::from(each) * ROWS_PER_WORKGROUP + vertex % u64::from(each);
            if self.header.machine.info().merges_stages {
                self.fill_lds(group, index * (bytes + 4), row)?;
                continue;
            }
            for (varying, component) in
                inputs.iter().flat_map(|it| it.each_component().map(move |at| (it, at)))
            {
                let word = self.device.input(varying, row, component);
                let at = self.ring_word(index) + BY_LANE.records * (4 * varying.index + component);
                self.write_ring(ring, 4 * at, word)?;
            }
        }
        Ok(())
    }

    /// `first_of` gives the index of a row's first vertex.
    fn pass_vertices(
        &mut self,
        group: &mut Group,
        rows: &Range<u64>,
        first_of: impl Fn(u64) -> u32,
    ) {
        for number in 0..6 {
            let word = |row| match self.header.machine.info().merges_stages {
                true => (first_of(row) + 2 * number) * 0x1_0001 + 0x1_0000,
                false => START / 4 + self.ring_word(first_of(row) + number),
            };
            let words: Vec<u32> = rows.clone().map(word).collect();
            self.pass_lanes(group, Argument::GsVertex(number), rows, |_, row, _| {
                words[(row - rows.start) as usize]
            });
        }
    }

    fn run_legacy(&mut self, group: &mut Group, rows: &Range<u64>, room: u32) -> Drawn {
        let (varyings, lanes) = (&self.header.linkage.outputs, self.header.machine.lanes());
        let of_stream = |stream| varyings.iter().filter(move |varying| varying.stream == stream);
        let words =
            varyings.iter().map(|it| it.index + it.components.count_ones()).max().unwrap_or(0);
        let (stride, threads) = (4 * words * room, group.waves.len() as u32 * lanes);
        if stride >= 1 << 14 {
            return Err(super::rings::outside("the largest stride of a ring"));
        }
        let swizzle = Swizzle { element: 4, records: 16 };
        let rings: Vec<BufferDescriptor> = (0..STREAMS)
            .map(|it| self.open_swizzled(Ring::GsVs(it), threads, stride, swizzle))
            .collect();
        self.pass(group, Argument::GsVsOffset, |_, wave| START + wave * lanes * stride);
        self.launch(group)?;
        if group.waves.iter().any(|wave| {
            wave.port.signals.last().is_none_or(|it| it.message != Message::GeometryDone)
        }) {
            return Err(bad_export("a geometry wave must end with `MSG_GS_DONE`"));
        }
        for (row, thread) in rows.clone().zip(0..) {
            let ((wave, lane), mut emitted) =
                (locate(&mut group.waves, thread), [0; STREAMS as usize]);
            for signal in wave.port.signals.iter().filter(|signal| signal.lanes >> lane & 1 != 0) {
                let Message::Geometry { emit, cut, stream } = signal.message else { continue };
                let vertex = &mut emitted[usize::from(stream)];
                if emit && *vertex >= room {
                    return Err(bad_export(format!(
                        "an invocation emits more than its {room} vertices"
                    )));
                }
                if emit {
                    let outputs = gather(of_stream(stream), |varying, component| {
                        let word = varying.index
                            + (varying.components & ((1 << component) - 1)).count_ones();
                        self.read_ring(
                            rings[usize::from(stream)],
                            thread,
                            4 * (word * room + *vertex),
                        )
                    })?;
                    self.report.events.push(event(row, stream, Some(outputs)));
                    *vertex += 1;
                }
                self.report.events.extend(cut.then(|| event(row, stream, None)));
            }
        }
        Ok(())
    }

    /// Strips are gone by now, so each primitive is reported as one of its own, from `row`.
    fn run_ngg(&mut self, group: &mut Group, row: u64) -> Drawn {
        let (ring, corners) =
            (self.open_attribute_ring(group), self.fact(Fact::PrimitiveVertices)?);
        self.launch(group)?;
        let [vertices, primitives] = allocation(group)?;
        if vertices == 0 && primitives > 0 {
            return Err(bad_export("a workgroup without vertices allocates primitives"));
        }
        for packed in
            exported_primitives(group, primitives)?.into_iter().filter(|packed| packed >> 31 == 0)
        {
            for index in (0..corners).map(|corner| packed >> (10 * corner) & 0x1ff) {
                if index >= vertices {
                    return Err(bad_export(format!(
                        "a primitive has vertex {index} of {vertices}"
                    )));
                }
                let outputs = self.exported_vertex(group, ring, index)?;
                self.report.events.push(event(row, 0, Some(outputs)));
            }
            self.report.events.push(event(row, 0, None));
        }
        Ok(())
    }
}

/// An emitted vertex, or without one the end of a strip.
fn event(invocation: u64, stream: u8, vertex: Option<Outputs>) -> Event {
    let what = if vertex.is_some() { "emit_vertex" } else { "end_primitive" };
    let name = if stream == 0 { what.to_owned() } else { format!("{what} {stream}") };
    let words: Vec<_> = vertex.into_iter().flatten().collect();
    let outputs = words.chunk_by(|a, b| a.0.0 == b.0.0).flat_map(|words| {
        Data::runs(
            &Resource::Output(words[0].0.0),
            words.iter().map(|&((_, at), word)| (at.into(), word)),
        )
    });
    Event { invocation, name, arguments: Vec::new(), outputs: outputs.collect() }
}
