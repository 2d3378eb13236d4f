//! The inputs and outputs of the two tessellation shaders.
//!
//! LDS holds the input vertices of all patches, and then each patch's outputs as far as the
//! control shader needs them again. The off-chip ring holds one slot of every vertex after
//! another, and then one slot of every patch after another.

use super::build::{Half, RingPlace, at_end, guard};
use super::pieces::{self, Coverage, Piece};
use super::slots::{Slots, fixed_slot, is_per_patch};
use super::{Lowered, Lowering, Upstream};
use crate::amd::isa::{Fact, Home, Target, TessMode, Varying};
use crate::diag::Diagnostic;
use crate::ir::{Builder, Rewrite, Shape, Src, TypeKind, Value};
use crate::ops::IntrinsicOp::{self, *};
use crate::ops::{Barrier, Modes, Scope, Semantics, slot};

/// The LDS that the driver shares out among the patches of a workgroup.
pub(super) const TESSELLATION_LDS_BYTES: u32 = 32 << 10;
const MAX_PATCH_VERTICES: u64 = 32;
/// On gfx803, the first word of a workgroup's factors says that they come from a shader.
const DYNAMIC_FACTORS: u32 = 1 << 31;

/// The outputs that a control shader keeps in LDS.
struct PatchLayout {
    vertices: u32,
    /// Those of a vertex that are read back; then all of the patch's.
    per_vertex: Coverage,
    per_patch: Coverage,
    input_stride: Option<u32>,
}

impl PatchLayout {
    fn vertex_bytes(&self) -> u32 {
        16 * self.per_vertex.locations().count() as u32
    }

    fn bytes(&self) -> u32 {
        self.vertices * self.vertex_bytes() + 16 * self.per_patch.locations().count() as u32
    }

    fn start(&self, b: &mut Builder) -> Value {
        let (patches, vertices) = (b.system(LoadTcsNumPatchesAmd), b.system(LoadPatchVerticesIn));
        let (vertices, stride) = (b.imul(patches, vertices), input_stride(b, self.input_stride));
        let patch = b.system(LoadTessRelPatchIdAmd);
        let within = b.imul_imm(patch, self.bytes().into());
        b.scaled_sum(vertices, stride, within)
    }

    fn patch_byte(&self, location: u32) -> u32 {
        self.vertices * self.vertex_bytes() + 16 * self.per_patch.rank(location)
    }

    /// The address of a piece and the constant to add, if it is in LDS.
    fn place(&self, b: &mut Builder, piece: &Piece) -> Option<(Value, u32)> {
        if piece.row.is_some() && self.per_vertex.mask(piece.location) == 0 {
            return None;
        }
        let start = self.start(b);
        let (address, base) = match piece.row {
            Some(vertex) => {
                let stride = b.word(self.vertex_bytes());
                (b.scaled_sum(vertex, stride, start), 16 * self.per_vertex.rank(piece.location))
            }
            None => (start, self.patch_byte(piece.location)),
        };
        Some((b.plus_offset(address, piece, 16), base + 4 * u32::from(piece.component)))
    }
}

fn input_stride(b: &mut Builder, known: Option<u32>) -> Value {
    match known {
        Some(bytes) => b.word(bytes),
        None => b.system(LoadLshsVertexStrideAmd),
    }
}

/// Slot `slot + offset` of this patch in the off-chip ring, or of one of its `vertices`.
fn offchip(
    b: &mut Builder,
    slot: u32,
    offset: Option<Value>,
    vertex: Option<[Value; 2]>,
) -> RingPlace {
    let ring = b.ring(LoadRingTessOffchipAmd, Some(LoadRingTessOffchipOffsetAmd));
    let (patch, patches) = (b.system(LoadTessRelPatchIdAmd), b.system(LoadTcsNumPatchesAmd));
    let (row, rows, start) = match vertex {
        Some([vertex, vertices]) => {
            (b.scaled_sum(patch, vertices, vertex), b.imul(patches, vertices), ring.offset)
        }
        None => (patch, patches, b.system(LoadHsOutPatchDataOffsetAmd)),
    };
    let slot = match offset {
        Some(offset) => b.iadd_imm(offset, slot.into()),
        None => b.word(slot),
    };
    let (entry, size) = (b.scaled_sum(slot, rows, row), b.word(16));
    RingPlace { offset: b.scaled_sum(entry, size, start), ..ring }
}

fn check_homes(pieces: &[Piece]) -> Lowered {
    let is_misplaced = |it: &&Piece| is_per_patch(it.location) == it.row.is_some();
    match pieces.iter().find(is_misplaced) {
        Some(piece) if piece.row.is_some() => Err(piece.refuse("this location belongs to a patch")),
        Some(piece) => Err(piece.refuse("this location belongs to a vertex, not to a patch")),
        None => Ok(()),
    }
}

impl Lowering<'_> {
    pub(super) fn load_control_inputs(&mut self, upstream: &Upstream) -> Lowered {
        let loads = pieces::survey(self.func, Modes::SHADER_IN, &[LoadPerVertexInput])?;
        check_homes(&loads)?;
        self.linkage.inputs = upstream.slots.varyings(&Coverage::of(&loads));
        pieces::rewrite(self.func, Modes::SHADER_IN, |b, piece, _| {
            let (patch, vertices) =
                (b.system(LoadTessRelPatchIdAmd), b.system(LoadPatchVerticesIn));
            let (vertex, stride) =
                (b.scaled_sum(patch, vertices, piece.row?), input_stride(b, upstream.stride));
            let start = b.imul(vertex, stride);
            let address = b.plus_offset(start, piece, 16);
            Some(b.load_lds(address, upstream.slots.byte_of(piece)?, piece.count))
        })
    }

    /// A vertex's outputs go to the ring at once. Several invocations may write a patch's, so the
    /// first copies them from LDS at the end.
    pub(super) fn store_control_outputs(&mut self, upstream: &Upstream) -> Lowered {
        let allowed = [StoreOutput, LoadOutput, StorePerVertexOutput, LoadPerVertexOutput];
        let all = pieces::survey(self.func, Modes::SHADER_OUT, &allowed)?;
        check_homes(&all)?;
        let of_vertices = || all.iter().filter(|piece| piece.row.is_some());
        let vertices = self.patch_vertices(of_vertices().next())?;
        let is_read_back = of_vertices().any(|piece| !piece.is_store());
        let in_lds = |it: &&Piece| !it.is_store() || is_read_back && it.offset.is_some();
        let layout = PatchLayout {
            vertices,
            per_vertex: Coverage::of(of_vertices().filter(in_lds)),
            per_patch: Coverage::of(all.iter().filter(|piece| piece.row.is_none())),
            input_stride: upstream.stride,
        };
        pieces::rewrite(self.func, Modes::SHADER_OUT, |b, piece, words| {
            let place = layout.place(b, piece);
            let Some(words) = words else {
                return place.map(|(address, base)| b.load_lds(address, base, piece.count));
            };
            if let Some((address, base)) = place {
                b.store_lds(words, address, base);
            }
            let vertex = [piece.row?, b.word(vertices)];
            let ring = offchip(b, fixed_slot(piece.location), piece.offset, Some(vertex));
            b.store_ring(words, ring, 4 * u32::from(piece.component));
            None
        })?;
        self.order_outputs_in_lds();
        let written = Coverage::of(all.iter().filter(|piece| piece.is_store()));
        self.linkage.outputs = Slots::Fixed.varyings(&written);
        self.linkage.facts.insert(Fact::PatchBytes, layout.bytes());
        self.finish_patch(&layout);
        if self.machine.info().merges_stages {
            guard(self.func, Half::Second);
        }
        Ok(())
    }

    /// Classic text tells the number only by the length of an output array.
    fn patch_vertices(&mut self, needed_by: Option<&Piece>) -> Lowered<u32> {
        let globals = &*self.globals;
        let arrays = globals.variables_in(Modes::SHADER_OUT).filter(|&var| globals.is_arrayed(var));
        let mut lengths =
            arrays.filter_map(|var| match globals.types.kind(globals.variables[var].ty) {
                TypeKind::Array { length, .. } => length.map(u64::from),
                _ => None,
            });
        let stated = globals.header.number("tcs_vertices_out").filter(|&count| count > 0);
        match (stated.or_else(|| lengths.next()), needed_by) {
            (Some(count @ 1..=MAX_PATCH_VERTICES), _) => {
                self.linkage.facts.insert(Fact::VerticesOut, count as u32);
                Ok(count as u32)
            }
            (Some(count), _) => {
                let message =
                    format!("a patch has 1 to {MAX_PATCH_VERTICES} vertices, not {count}");
                Err(Diagnostic::error(message).at(self.line_span("tcs_vertices_out")))
            }
            (None, Some(piece)) => Err(piece
                .refuse("the shader does not say how many vertices its patch has")
                .help("add a line such as `tcs_vertices_out: 3` to the header")),
            (None, None) => Ok(0),
        }
    }

    /// A barrier on outputs becomes one on shared memory.
    fn order_outputs_in_lds(&mut self) {
        let _ = self.func.rewrite_intrinsics(|b, inst, _| match b.func.as_barrier(inst) {
            Some(barrier) if barrier.modes.contains(Modes::SHADER_OUT) => {
                let in_lds = Barrier {
                    modes: (barrier.modes - Modes::SHADER_OUT) | Modes::SHARED,
                    memory_scope: barrier.memory_scope.max(Scope::Workgroup),
                    semantics: barrier.semantics | Semantics::ACQ_REL,
                    ..barrier
                };
                b.func.set_barrier(inst, in_lds);
                Rewrite::Changed
            }
            _ => Rewrite::Keep,
        });
    }

    fn finish_patch(&mut self, layout: &PatchLayout) {
        let (mode, target) = (self.tess_mode(), self.machine.target);
        let varyings = self.linkage.outputs.iter().filter(|varying| varying.home == Home::Patch);
        let b = &mut at_end(self.func);
        if layout.vertices != 1 && layout.per_patch.locations().next().is_some() {
            b.lds_barrier();
        }
        let invocation = b.system(LoadInvocationId);
        let is_first = b.equals(invocation, 0);
        b.when(is_first, |b| {
            let (start, zero) = (layout.start(b), b.word(0));
            let mut levels = [[Src::from(zero); 4]; 2];
            for &Varying { location, components, index, .. } in varyings {
                let ring = offchip(b, index, None, None);
                for run in pieces::runs(components) {
                    let byte = 4 * u32::from(run.start);
                    let words =
                        b.load_lds(start, layout.patch_byte(location) + byte, run.len() as u8);
                    b.store_ring(words, ring, byte);
                    for (level, at) in levels
                        .get_mut(index as usize)
                        .into_iter()
                        .flatten()
                        .skip(run.start.into())
                        .zip(0..run.len())
                    {
                        *level = words.component(at as u8);
                    }
                }
            }
            let modes = mode.as_ref().map_or(&TessMode::ALL[..], std::slice::from_ref);
            store_factors_by_mode(b, modes, levels, target);
        });
    }

    fn tess_mode(&mut self) -> Option<TessMode> {
        let mode = self.globals.header.number("primitive_mode").and_then(TessMode::from_number)?;
        self.linkage.facts.insert(Fact::TessMode, mode as u32);
        Some(mode)
    }

    pub(super) fn load_evaluation_inputs(&mut self) -> Lowered {
        let mode = self.tess_mode();
        let _ = self.func.rewrite_intrinsics(|b, inst, op| match op {
            LoadTessCoord => Rewrite::Replace(tess_coord(b, mode)),
            LoadTessLevelOuter | LoadTessLevelInner => {
                let location = slot::TESS_LEVEL_OUTER + u32::from(op == LoadTessLevelInner);
                let (zero, indices) = (b.word(0), super::vertex::attribute_indices(0, location, 0));
                Rewrite::Replace(b.intrinsic(LoadInput, b.func.shape(inst), &[zero], &indices))
            }
            _ => Rewrite::Keep,
        });
        let loads = pieces::survey(self.func, Modes::SHADER_IN, &[LoadInput, LoadPerVertexInput])?;
        check_homes(&loads)?;
        self.linkage.inputs = Slots::Fixed.varyings(&Coverage::of(&loads));
        pieces::rewrite(self.func, Modes::SHADER_IN, |b, piece, _| {
            let vertex = piece.row.map(|vertex| [vertex, b.system(LoadPatchVerticesIn)]);
            let ring = offchip(b, fixed_slot(piece.location), piece.offset, vertex);
            Some(b.load_ring(ring, 4 * u32::from(piece.component), piece.count))
        })
    }
}

fn has_mode(b: &mut Builder, mode: TessMode) -> Value {
    let actual = b.system(IntrinsicOp::LoadTcsPrimitiveModeAmd);
    b.equals(actual, mode as u32)
}

/// Hardware gives two coordinates. Only a triangle has a third.
fn tess_coord(b: &mut Builder, mode: Option<TessMode>) -> Value {
    let given = b.load(LoadTessCoordXy, Shape::new(32, 2));
    let [u, v] = [0, 1].map(|axis| given.component(axis));
    let (zero, one, sum) = (b.float(32, 0.0), b.float(32, 1.0), b.fadd(u, v));
    let rest = b.fsub(one, sum);
    let is_triangle = match mode {
        Some(mode) => b.boolean(mode == TessMode::Triangles),
        None => has_mode(b, TessMode::Triangles),
    };
    let w = b.bcsel(is_triangle, rest, zero);
    b.vec(&[u, v, w.into()])
}

fn store_factors_by_mode(
    b: &mut Builder,
    modes: &[TessMode],
    levels: [[Src; 4]; 2],
    target: Target,
) {
    match *modes {
        [] => {}
        [mode] => store_factors(b, mode, levels, target),
        [mode, ref others @ ..] => {
            let is_it = has_mode(b, mode);
            b.branch(
                is_it,
                |b| store_factors(b, mode, levels, target),
                |b| store_factors_by_mode(b, others, levels, target),
            );
        }
    }
}

fn store_factors(b: &mut Builder, mode: TessMode, levels: [[Src; 4]; 2], target: Target) {
    let factors: Vec<Src> = mode.factors().iter().map(|&(level, at)| levels[level][at]).collect();
    let (ring, patch) = (
        b.ring(LoadRingTessFactorsAmd, Some(LoadRingTessFactorsOffsetAmd)),
        b.system(LoadTessRelPatchIdAmd),
    );
    let has_control_word = target == Target::Gfx803;
    if has_control_word {
        let is_first = b.equals(patch, 0);
        b.when(is_first, |b| {
            let word = b.word(DYNAMIC_FACTORS);
            b.store_ring(word, ring, 0);
        });
    }
    let ring = RingPlace { offset: b.imul_imm(patch, 4 * factors.len() as u64), ..ring };
    for (part, base) in factors.chunks(4).zip((4 * u32::from(has_control_word)..).step_by(16)) {
        let words = b.vec(part);
        b.store_ring(words, ring, base);
    }
}
