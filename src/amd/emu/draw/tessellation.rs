//! The two tessellation shaders, and the off-chip ring between them.

use std::ops::Range;

use super::rings::{START, slot_bytes};
use super::{Batch, Draw, Drawn, MAX_GROUP_LANES, bad_export, chunks, count, gather};
use crate::amd::emu::descriptor::BufferDescriptor;

use crate::amd::emu::group::Group;
use crate::amd::isa::{Argument, Fact, Home, Ring, Target, TessMode, Varying};
use crate::case::Resource;
use crate::diag::Diagnostic;
use crate::interp::{ROWS_PER_WORKGROUP, Usage};
use crate::ops::{Stage, slot};

const MAX_PATCHES: u32 = 40;
const MAX_PATCH_VERTICES: u32 = 32;

/// A workgroup's part of the off-chip ring.
#[derive(Clone, Copy)]
struct Offchip {
    ring: BufferDescriptor,
    patches: u32,
    vertices: u32,
    patch_data: u32,
}

impl Offchip {
    fn offset(self, varying: &Varying, patch: u32, vertex: u32, component: u32) -> u32 {
        let (start, rows, row) = match varying.home {
            Home::Patch => (self.patch_data, self.patches, patch),
            _ => (0, self.patches * self.vertices, patch * self.vertices + vertex),
        };
        start + 16 * (varying.index * rows + row) + 4 * component
    }

    /// The rows that a patch has for `varying`.
    fn rows(self, varying: &Varying) -> Range<u32> {
        0..if varying.home == Home::Patch { 1 } else { self.vertices }
    }
}

impl Draw<'_, '_> {
    /// A uniform system value that has a usual value unless the case gives it.
    fn setting(&self, name: &str) -> Option<u32> {
        self.device.memory.inputs.known(&Resource::system(name), 0)
    }

    fn patch_vertices(&mut self) -> Drawn<u32> {
        match self.setting("patch_vertices_in").unwrap_or(MAX_PATCH_VERTICES) {
            count @ 1..=MAX_PATCH_VERTICES => Ok(count),
            count => Err(Diagnostic::error(format!(
                "a patch has 1 to {MAX_PATCH_VERTICES} vertices, not {count}"
            ))),
        }
    }

    fn tess_mode(&mut self) -> TessMode {
        let number = self.header.linkage.fact(Fact::TessMode).or_else(|| self.setting("tess_mode"));
        number.and_then(|it| TessMode::from_number(it.into())).unwrap_or(TessMode::Triangles)
    }

    fn open_offchip(
        &mut self,
        group: &mut Group,
        varyings: &[Varying],
        patches: u32,
        vertices: u32,
    ) -> Offchip {
        let patch_data = slot_bytes(varyings, Home::Slot) * patches * vertices;
        let ring = self
            .open_ring(Ring::TessOffchip, patch_data + slot_bytes(varyings, Home::Patch) * patches);
        let mode = self.tess_mode();
        self.pass(group, Argument::OffchipOffset, |_, _| START);
        self.pass(group, Argument::PatchCount, |_, _| patches);
        self.pass(group, Argument::PatchDataOffset, |_, _| patch_data);
        self.pass(group, Argument::TessMode, |_, _| mode as u32);
        Offchip { ring, patches, vertices, patch_data }
    }

    /// Each patch has `per_patch` of the `rows`.
    pub(super) fn feed_evaluation(
        &mut self,
        group: &mut Group,
        rows: &Range<u64>,
        per_patch: u32,
    ) -> Drawn {
        let (inputs, per_patch) = (&self.header.linkage.inputs, u64::from(per_patch));
        let (patches, vertices) =
            (rows.start / per_patch..rows.end.div_ceil(per_patch), self.patch_vertices()?);
        let offchip = self.open_offchip(group, inputs, count(&patches), vertices);
        for ((patch, within), varying) in
            patches.clone().zip(0..).flat_map(|patch| inputs.iter().map(move |it| (patch, it)))
        {
            for (vertex, component) in offchip
                .rows(varying)
                .flat_map(|row| varying.each_component().map(move |it| (row, it)))
            {
                let word = self.device.input(
                    varying,
                    patch * ROWS_PER_WORKGROUP + u64::from(vertex),
                    component,
                );
                self.write_ring(
                    offchip.ring,
                    offchip.offset(varying, within, vertex, component),
                    word,
                )?;
            }
        }
        self.pass(group, Argument::PatchVertices, |_, _| vertices);
        self.pass_lanes(group, Argument::RelativePatchId, rows, |_, row, _| {
            (row / per_patch - patches.start) as u32
        });
        self.pass_lanes(group, Argument::TessCoord, rows, |device, row, axis| {
            device.system_value("tess_coord", 3 * row + axis, Usage::FLOAT)
        });
        self.pass_primitive_ids(group, Argument::PatchId, rows);
        Ok(())
    }

    pub(super) fn pass_primitive_ids(
        &mut self,
        group: &mut Group,
        argument: Argument,
        rows: &Range<u64>,
    ) {
        self.pass_lanes(group, argument, rows, |device, row, _| {
            device.system_value("primitive_id", row, Usage::INDEX)
        });
    }

    /// A program that ends with a control shader.
    pub(super) fn patches(&mut self) -> Drawn {
        let (linkage, vertices_in) = (&self.header.linkage, self.patch_vertices()?);
        let vertices = linkage
            .fact(Fact::VerticesOut)
            .unwrap_or(self.invocations())
            .clamp(1, MAX_PATCH_VERTICES);
        let is_merged = linkage.has(Stage::Vertex);
        let stride = if is_merged {
            self.fact(Fact::VertexStride)?
        } else {
            slot_bytes(&linkage.inputs, Home::Slot) + 4
        };
        let fitting =
            self.header.lds_bytes / (vertices_in * stride + self.fact(Fact::PatchBytes)?).max(1);
        if fitting == 0 {
            return Err(Diagnostic::error(format!(
                "a patch of {vertices_in} vertices does not fit LDS"
            )));
        }
        for patches in chunks(
            self.items,
            fitting.min(MAX_PATCHES).min(MAX_GROUP_LANES / vertices_in.max(vertices)),
        ) {
            let rows = |each: u32| patches.start * u64::from(each)..patches.end * u64::from(each);
            let batch = Batch {
                first: if is_merged { rows(vertices_in) } else { 0..0 },
                second: rows(vertices),
            };
            let mut group = self.start(&batch, 0);
            self.feed_first_shader(&mut group, &batch.first, vertices_in)?;
            for (row, thread) in rows(vertices_in).zip(0..).filter(|_| !is_merged) {
                let (patch, vertex) = (row / u64::from(vertices_in), row % u64::from(vertices_in));
                self.fill_lds(&mut group, thread * stride, patch * ROWS_PER_WORKGROUP + vertex)?;
            }
            self.pass(&mut group, Argument::PatchVertices, |_, _| vertices_in);
            self.pass(&mut group, Argument::InputStride, |_, _| stride);
            self.pass(&mut group, Argument::TessFactorOffset, |_, _| START);
            self.pass_primitive_ids(&mut group, Argument::PatchId, &batch.second);
            self.pass_lanes(&mut group, Argument::ControlIds, &batch.second, |_, row, _| {
                let thread = (row - batch.second.start) as u32;
                (thread / vertices) | (thread % vertices) << 8
            });
            let offchip =
                self.open_offchip(&mut group, &linkage.outputs, count(&patches), vertices);
            let factors = self.open_ring(Ring::TessFactors, 4 + 24 * count(&patches));
            self.launch(&mut group)?;
            for (patch, within) in patches.zip(0..) {
                self.record_patch(offchip, patch, within)?;
                self.check_factors(factors, offchip, within)?;
            }
        }
        Ok(())
    }

    fn record_patch(&mut self, offchip: Offchip, patch: u64, within: u32) -> Drawn {
        for varying in &self.header.linkage.outputs {
            for vertex in offchip.rows(varying) {
                let outputs = gather([varying], |varying, component| {
                    self.read_ring(
                        offchip.ring,
                        0,
                        offchip.offset(varying, within, vertex, component),
                    )
                })?;
                self.record(patch * ROWS_PER_WORKGROUP + u64::from(vertex), outputs);
            }
        }
        Ok(())
    }

    /// The tessellator must get the levels that the evaluation shader gets.
    fn check_factors(&mut self, ring: BufferDescriptor, offchip: Offchip, patch: u32) -> Drawn {
        let (factors, has_control_word) =
            (self.tess_mode().factors(), self.header.machine.target == Target::Gfx803);
        if has_control_word && self.read_ring(ring, 0, 0)? != 1 << 31 {
            return Err(bad_export(
                "the ring of tessellation factors does not start with its control word",
            ));
        }
        for (&(level, component), word) in
            factors.iter().zip(u32::from(has_control_word) + patch * factors.len() as u32..)
        {
            let is_it = |it: &&Varying| {
                it.location == slot::TESS_LEVEL_OUTER + level as u32
                    && it.components >> component & 1 != 0
            };
            if let Some(varying) = self.header.linkage.outputs.iter().find(is_it) {
                let level = self.read_ring(
                    offchip.ring,
                    0,
                    offchip.offset(varying, patch, 0, component as u32),
                )?;
                if self.read_ring(ring, 0, 4 * word)? != level {
                    return Err(bad_export(format!(
                        "word {word} of the tessellation factors is not its level"
                    )));
                }
            }
        }
        Ok(())
    }
}
