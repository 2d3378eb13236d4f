//! Vertex and evaluation shaders: their arguments, and where their vertices end up.

use std::ops::Range;

use super::rings::{BY_LANE, START, outside, slot_bytes};
use super::{
    Batch, Draw, Drawn, MAX_GROUP_LANES, Outputs, bad_export, chunks, count, gather, locate,
};
use crate::amd::emu::descriptor::{BufferDescriptor, Formatted, Swizzle};
use crate::amd::emu::device::Table;
use crate::amd::emu::group::Group;
use crate::amd::emu::wave::Wave;
use crate::amd::isa::{
    Argument, ExportTarget, Fact, HardwareStage, Home, Message, Options, Ring, Target,
};
use crate::interp::Usage;
use crate::ops::{Stage, slot};

/// The most vertices in a workgroup of an NGG stage without a geometry shader.
const NGG_VERTICES: u32 = 128;

impl Draw<'_, '_> {
    pub(super) fn map_vertex_buffers(&mut self) {
        let (inputs, mut words) = (&self.header.linkage.inputs, Vec::new());
        for (varying, position) in inputs.iter().zip(0..).filter(|it| it.0.home == Home::Attribute)
        {
            let at = 4 * varying.index as usize;
            words.resize(words.len().max(at + 4), 0);
            words[at..at + 4].copy_from_slice(
                &Formatted::Attribute(position).encode(self.header.machine.target),
            );
        }
        self.device.map_table(Table::VertexBuffers, "the vertex buffers", &words);
    }

    /// Gives a vertex or evaluation shader its arguments, if the program starts with one.
    pub(super) fn feed_first_shader(
        &mut self,
        group: &mut Group,
        rows: &Range<u64>,
        per_patch: u32,
    ) -> Drawn {
        if self.header.linkage.has(Stage::TessEval) {
            return self.feed_evaluation(group, rows, per_patch);
        }
        self.pass_lanes(group, Argument::VertexId, rows, |_, row, _| row as u32);
        self.pass_lanes(group, Argument::RelativeVertexId, rows, |_, row, _| {
            (row - rows.start) as u32
        });
        self.pass_lanes(group, Argument::InstanceId, rows, |device, row, _| {
            device.system_value("instance_id", row, Usage::INDEX)
        });
        Ok(())
    }

    /// A program that is one vertex or evaluation shader.
    pub(super) fn vertices(&mut self) -> Drawn {
        let (header, per_patch) = (self.header, self.invocations());
        let (stage, lanes) = (header.stage, header.machine.lanes());
        let is_in_lds = stage == HardwareStage::Ls
            || stage == HardwareStage::Es && stage.is_merged(header.machine);
        let stride = if matches!(stage, HardwareStage::Ls | HardwareStage::Es) {
            self.fact(Fact::VertexStride)?
        } else {
            0
        };
        let size = match stage {
            HardwareStage::Ngg => NGG_VERTICES,
            _ if is_in_lds => (header.lds_bytes / stride.max(1)).min(MAX_GROUP_LANES),
            _ => lanes,
        };
        for rows in chunks(
            self.items * u64::from(per_patch),
            if size > lanes { size - size % lanes } else { size },
        ) {
            let primitives = if stage == HardwareStage::Ngg { count(&rows).div_ceil(2) } else { 0 };
            let batch = Batch { first: rows.clone(), second: 0..primitives.into() };
            let mut group = self.start(&batch, 0);
            self.feed_first_shader(&mut group, &rows, per_patch)?;
            let primitive =
                |number: u64| (number as u32) | ((number as u32 + 1) % count(&rows)) << 10;
            self.pass_lanes(
                &mut group,
                Argument::PackedPrimitive,
                &batch.second,
                |_, number, _| primitive(number),
            );
            let ring = match stage {
                HardwareStage::Es => self.open_swizzled(Ring::EsGsWrite, lanes, stride, BY_LANE),
                _ => self.open_attribute_ring(&mut group),
            };
            self.pass(&mut group, Argument::EsGsOffset, |_, _| START);
            self.launch(&mut group)?;
            if stage == HardwareStage::Ngg {
                let passed_on: Vec<_> = batch.second.clone().map(primitive).collect();
                if allocation(&group)? != [count(&rows), primitives]
                    || exported_primitives(&mut group, primitives)? != passed_on
                {
                    return Err(bad_export(
                        "the workgroup does not pass on the vertices and primitives that it got",
                    ));
                }
            }
            for (row, thread) in rows.zip(0..) {
                let outputs = match stage {
                    HardwareStage::Vs | HardwareStage::Ngg => {
                        self.exported_vertex(&mut group, ring, thread)?
                    }
                    _ => gather(&header.linkage.outputs, |varying, component| {
                        let byte = 16 * varying.index + 4 * component;
                        if !is_in_lds {
                            return self.read_ring(ring, thread, byte);
                        }
                        let word = group.lds.word(thread * stride + byte);
                        word.map(|bytes| u32::from_le_bytes(*bytes))
                            .ok_or_else(|| outside("`lds_bytes`"))
                    })?,
                };
                self.record(row, outputs);
            }
        }
        Ok(())
    }

    pub(super) fn open_attribute_ring(&mut self, group: &mut Group) -> BufferDescriptor {
        self.pass(group, Argument::AttributeOffset, |_, _| START / 512);
        let threads = group.waves.len() as u32 * self.header.machine.lanes();
        let stride = slot_bytes(&self.header.linkage.outputs, Home::Parameter);
        self.open_swizzled(Ring::Attributes, threads, stride, Swizzle { element: 16, records: 32 })
    }

    /// What the rasterizer gets from a thread. An output that is both a position and a parameter
    /// must be the same in both, as far as the position has room for it.
    pub(super) fn exported_vertex(
        &mut self,
        group: &mut Group,
        ring: BufferDescriptor,
        thread: u32,
    ) -> Drawn<Outputs> {
        let (machine, varyings) = (self.header.machine, &self.header.linkage.outputs);
        let (wave, lane) = locate(&mut group.waves, thread);
        let last =
            wave.port.exports.iter().rfind(|it| matches!(it.target, ExportTarget::Position(_)));
        if !last.is_some_and(|export| export.options.contains(Options::DONE)) {
            return Err(bad_export("the last position export is not `done`"));
        }
        exported(wave, lane, ExportTarget::Position(0), 3)?;
        let of_home = |home| varyings.iter().filter(move |varying| varying.home == home);
        let mut outputs = gather(of_home(Home::Parameter), |varying, component| {
            match machine.info().has_attribute_ring {
                true => self.read_ring(ring, thread, 16 * varying.index + 4 * component),
                false => {
                    exported(wave, lane, ExportTarget::Parameter(varying.index as u8), component)
                }
            }
        })?;
        let positions = gather(of_home(Home::Position), |varying, component| {
            let read = |channel| {
                exported(wave, lane, ExportTarget::Position(varying.index as u8), channel)
            };
            match (varying.location, machine.target) {
                (slot::LAYER, _) => read(2).map(|word| word & 0xffff),
                (slot::VIEWPORT, Target::Gfx803) => read(3),
                (slot::VIEWPORT, _) => read(2).map(|word| word >> 16),
                _ => read(component),
            }
        })?;
        let has_room = [slot::LAYER, slot::VIEWPORT]
            .iter()
            .all(|&it| outputs.get(&(it, 0)).is_none_or(|&it| it <= 0xffff));
        for (key, word) in positions {
            if *outputs.entry(key).or_insert(word) != word && has_room {
                return Err(bad_export(format!(
                    "location {} differs between its position and its parameter",
                    key.0
                )));
            }
        }
        Ok(outputs)
    }
}

/// One channel of what a lane has sent to `target`.
pub(super) fn exported(wave: &Wave, lane: usize, target: ExportTarget, channel: u32) -> Drawn<u32> {
    let export =
        wave.port.exports.iter().rfind(|it| it.target == target && it.lanes >> lane & 1 != 0);
    let word =
        export.and_then(|export| Some(export.channels.get(channel as usize)?.as_ref()?[lane]));
    word.ok_or_else(|| {
        bad_export(format!(
            "lane {lane} of wave {} does not export channel {channel} of `{target}`",
            wave.index
        ))
    })
}

/// The vertices and primitives that an NGG workgroup has asked for, and then exported.
pub(super) fn allocation(group: &Group) -> Drawn<[u32; 2]> {
    let signals = group
        .waves
        .iter()
        .flat_map(|wave| wave.port.signals.iter().map(move |it| (wave.index, it)));
    let [(0, request)] =
        signals.filter(|it| it.1.message == Message::Allocate).collect::<Vec<_>>()[..]
    else {
        return Err(bad_export(
            "the first wave of an NGG workgroup, and only that, must allocate once",
        ));
    };
    let counts = [request.m0 & 0x7ff, request.m0 >> 12 & 0x7ff];
    for (count, target) in
        counts.into_iter().zip([ExportTarget::Position(0), ExportTarget::Primitive])
    {
        let exports = group.waves.iter().flat_map(|wave| &wave.port.exports);
        let sent: u32 =
            exports.filter(|it| it.target == target).map(|it| it.lanes.count_ones()).sum();
        if sent != count {
            return Err(bad_export(format!(
                "{sent} lanes export `{target}`, and {count} were allocated"
            )));
        }
    }
    Ok(counts)
}

pub(super) fn exported_primitives(group: &mut Group, count: u32) -> Drawn<Vec<u32>> {
    let primitive = |thread| {
        let (wave, lane) = locate(&mut group.waves, thread);
        exported(wave, lane, ExportTarget::Primitive, 0)
    };
    (0..count).map(primitive).collect()
}
