//! The system values of the graphics stages.

use super::Graphics;
use crate::amd::isa::{Argument, HardwareStage, Options, Ring, Target, Weights, op};
use crate::amd::isel::{Selector, Words};
use crate::amd::mir::{self, Marks, Operand};
use crate::ir::Inst;
use crate::ops::IntrinsicOp::{self, *};
use crate::ops::{InterpMode, Stage, idx};

/// Some bits of an argument, and the largest value that they have.
#[derive(Clone, Copy)]
struct Field {
    argument: Argument,
    first: u32,
    bits: u32,
    largest: u64,
}

fn whole(argument: Argument) -> Field {
    at_most(argument, u32::MAX)
}

fn at_most(argument: Argument, largest: u32) -> Field {
    Field { argument, first: 0, bits: 32, largest: largest.into() }
}

fn bits(argument: Argument, first: u32, bits: u32) -> Field {
    Field { argument, first, bits, largest: (1 << bits) - 1 }
}

impl Graphics {
    /// Selects `inst` if it is a system value that this stage has.
    pub(super) fn system_value(
        &self,
        selector: &mut Selector,
        inst: Inst,
        op: IntrinsicOp,
    ) -> bool {
        let number = selector.func.index(inst, idx::BASE) as u32;
        let words = match self.field_of(op, number, selector.machine.info().merges_stages) {
            Some(field) => Some([selector.argument_field(field)][..].into()),
            None if self.hardware == HardwareStage::Fs => selector.fragment_value(inst, op),
            None => self.computed_value(selector, inst, op),
        };
        let shape = selector.func.shape(inst);
        let fits = |words: &Words| {
            words.len() == usize::from(shape.components)
                && (shape.bits == 1) == (op == LoadFrontFace)
                && shape.bits <= 32
        };
        words.filter(fits).map(|words| selector.define(inst, &words)).is_some()
    }

    fn field_of(&self, op: IntrinsicOp, number: u32, merges: bool) -> Option<Field> {
        use Argument::*;
        let [is_vertex, is_control, is_evaluation, is_geometry, is_fragment] =
            [Stage::Vertex, Stage::TessCtrl, Stage::TessEval, Stage::Geometry, Stage::Fragment]
                .map(|it| self.runs(it));
        let has_waves = merges
            && matches!(self.hardware, HardwareStage::Es | HardwareStage::Gs | HardwareStage::Ngg);
        Some(match op {
            LoadViewIndex => whole(ViewIndex),
            LoadVertexIdZeroBase if is_vertex => whole(VertexId),
            LoadInstanceId if is_vertex => whole(InstanceId),
            LoadFirstVertex if is_vertex => whole(FirstVertex),
            LoadBaseVertex if is_vertex => whole(BaseVertex),
            LoadBaseInstance if is_vertex => whole(BaseInstance),
            LoadDrawId if is_vertex => whole(DrawId),
            LoadPrimitiveId if is_geometry => whole(PrimitiveId),
            LoadPrimitiveId | LoadVectorArgAmd if is_control || is_evaluation => whole(PatchId),
            LoadInvocationId if is_control => bits(ControlIds, 8, 5),
            LoadInvocationId if is_geometry => bits(InvocationId, 0, 7),
            LoadTessRelPatchIdAmd if is_control => bits(ControlIds, 0, 8),
            LoadTessRelPatchIdAmd => at_most(RelativePatchId, 255),
            LoadPatchVerticesIn if is_control || is_evaluation => at_most(PatchVertices, 32),
            LoadTcsNumPatchesAmd => at_most(PatchCount, 255),
            LoadHsOutPatchDataOffsetAmd => at_most(PatchDataOffset, 1 << 20),
            LoadTcsPrimitiveModeAmd => whole(TessMode),
            LoadLshsVertexStrideAmd | LoadEsgsVertexStrideAmd => at_most(InputStride, 2047),
            LoadRingTessOffchipOffsetAmd => whole(OffchipOffset),
            LoadRingTessFactorsOffsetAmd => whole(TessFactorOffset),
            LoadRingEs2gsOffsetAmd => whole(EsGsOffset),
            LoadRingGs2vsOffsetAmd => whole(GsVsOffset),
            LoadGsVertexOffsetAmd if merges => bits(GsVertex(number / 2), 16 * (number % 2), 16),
            LoadGsVertexOffsetAmd => whole(GsVertex(number)),
            LoadGsWaveIdAmd if merges => bits(MergedWaveInfo, 16, 8),
            LoadGsWaveIdAmd => whole(GsWaveId),
            LoadMergedWaveInfoAmd => whole(MergedWaveInfo),
            LoadSubgroupId if has_waves => bits(MergedWaveInfo, 24, 4),
            LoadNumSubgroups if has_waves => bits(MergedWaveInfo, 28, 4),
            LoadWorkgroupNumInputVerticesAmd => bits(GroupInfo, 12, 9),
            LoadWorkgroupNumInputPrimitivesAmd => bits(GroupInfo, 22, 9),
            LoadPackedPassthroughPrimitiveAmd => whole(PackedPrimitive),
            LoadSampleId if is_fragment => bits(Ancillary, 8, 4),
            LoadLayerId if is_fragment => bits(Ancillary, 16, 11),
            _ => return None,
        })
    }

    fn computed_value(
        &self,
        selector: &mut Selector,
        inst: Inst,
        op: IntrinsicOp,
    ) -> Option<Words> {
        let word = match op {
            LoadVertexId if self.runs(Stage::Vertex) => selector.vertex_index(),
            LoadLocalInvocationIndex if !self.runs(Stage::Mesh) => self.index_in_group(selector)?,
            LoadRingAttrOffsetAmd => {
                let units = selector.argument_field(bits(Argument::AttributeOffset, 0, 15));
                selector.shl(units, Operand::word(9))
            }
            LoadTessCoordXy if self.runs(Stage::TessEval) => {
                return Some(
                    selector.argument(Argument::TessCoord).words().map(Operand::from).collect(),
                );
            }
            _ => {
                let descriptor = selector.ring_descriptor(self.ring_of(selector, inst, op)?);
                return Some((0..4).map(|word| descriptor.part(word)).collect());
            }
        };
        Some([word][..].into())
    }

    fn ring_of(&self, selector: &Selector, inst: Inst, op: IntrinsicOp) -> Option<Ring> {
        Some(match op {
            LoadRingEsgsAmd if self.hardware == HardwareStage::Es => Ring::EsGsWrite,
            LoadRingEsgsAmd => Ring::EsGsRead,
            LoadRingTessFactorsAmd => Ring::TessFactors,
            LoadRingTessOffchipAmd => Ring::TessOffchip,
            LoadRingAttrAmd => Ring::Attributes,
            LoadRingGsvsAmd => Ring::GsVs(selector.func.index(inst, idx::STREAM_ID) as u8 & 3),
            _ => return None,
        })
    }

    fn index_in_group(&self, selector: &mut Selector) -> Option<Operand> {
        let wave = match self.hardware {
            HardwareStage::Ls | HardwareStage::Hs if selector.machine.target < Target::Gfx1100 => {
                return Some(selector.argument_field(at_most(Argument::RelativeVertexId, 255)));
            }
            HardwareStage::Ls | HardwareStage::Hs => bits(Argument::HsWaveId, 0, 3),
            stage if stage.is_merged(selector.machine) => bits(Argument::MergedWaveInfo, 24, 4),
            _ => return None,
        };
        let (wave, lane) = (selector.argument_field(wave), selector.lane_index());
        let first = selector.mul(wave, Operand::word(selector.machine.lanes()));
        Some(selector.add(first, lane))
    }
}

impl Selector<'_> {
    fn argument_field(&mut self, field: Field) -> Operand {
        let word = self.argument(field.argument).into();
        let word =
            if field.bits == 32 { word } else { self.field(word, field.first, field.bits, false) };
        self.bounded(word, field.largest)
    }

    pub(super) fn vertex_index(&mut self) -> Operand {
        let [id, first] = [Argument::VertexId, Argument::FirstVertex].map(|it| self.argument(it));
        self.add(id.into(), first.into())
    }

    fn ring_descriptor(&mut self, ring: Ring) -> Operand {
        let table = self.pointer(Argument::Rings);
        self.scalar_load(table, Operand::word(ring.offset()), 4).into()
    }

    fn fragment_value(&mut self, inst: Inst, op: IntrinsicOp) -> Option<Words> {
        let word = match op {
            LoadFragCoord => {
                let read = self.components_read(inst);
                let axis = |axis| {
                    if read >> axis & 1 != 0 { self.frag_coord(axis) } else { Operand::Undef }
                };
                return Some((0..4).map(axis).collect());
            }
            LoadFragCoordZ => self.frag_coord(2),
            LoadFragCoordW => self.frag_coord(3),
            LoadFrontFace => {
                let area = self.argument(Argument::FrontFace).into();
                self.op(op::v_cmp_lt_f32, &[Operand::ZERO, area])
            }
            LoadSampleMaskIn => self.sample_mask(),
            LoadSamplePositionsAmd => {
                let (table, result) = (self.ring_descriptor(Ring::SamplePositions), self.vgprs(2));
                let offset = self.shl(self.word(self.func.src(inst, 0)), Operand::word(3));
                let sources = [self.in_vgpr(offset), table, Operand::ZERO];
                let load = self.emit(mir::Inst::new(op::buffer_load_b64, &[result], &sources));
                (load.modifiers.options, load.marks) = (Options::OFFEN, Marks::CONSTANT);
                return Some(result.words().map(Operand::from).collect());
            }
            _ => {
                let weights = weights_of(op, self.func.index(inst, idx::INTERP_MODE))?;
                return Some(
                    self.argument(Argument::Barycentric(weights))
                        .words()
                        .map(Operand::from)
                        .collect(),
                );
            }
        };
        Some([word][..].into())
    }

    fn frag_coord(&mut self, axis: u8) -> Operand {
        let given = self.argument(Argument::FragCoord(axis)).into();
        if axis == 3 { self.op(op::v_rcp_f32, &[given]) } else { given }
    }

    /// Hardware gives the coverage of the whole pixel, even to a shader that runs for each sample.
    fn sample_mask(&mut self) -> Operand {
        let (func, coverage) = (self.func, self.argument(Argument::SampleCoverage).into());
        let is_per_sample =
            |inst| matches!(func.as_intrinsic(inst), Some(LoadSampleId | LoadBarycentricSample));
        if !self.globals.header.flag("uses_sample_shading") && !func.all_insts().any(is_per_sample)
        {
            return coverage;
        }
        let sample = self.argument_field(bits(Argument::Ancillary, 8, 4));
        let own = self.shl(Operand::word(1), sample);
        self.and(coverage, own)
    }
}

fn weights_of(op: IntrinsicOp, mode: InterpMode) -> Option<Weights> {
    let by_mode = match op {
        LoadBarycentricPixel => [Weights::PerspectiveCenter, Weights::LinearCenter],
        LoadBarycentricCentroid => [Weights::PerspectiveCentroid, Weights::LinearCentroid],
        LoadBarycentricSample => [Weights::PerspectiveSample, Weights::LinearSample],
        _ => return None,
    };
    Some(by_mode[usize::from(mode == InterpMode::NoPerspective)])
}
