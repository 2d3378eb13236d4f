//! The registers in which each graphics stage gets its arguments.

use super::Graphics;
use crate::amd::isa::Argument::{self, *};
use crate::amd::isa::{HardwareStage, Machine, Register, Registers, Target, Weights};
use crate::ops::Stage;

/// In a merged stage, hardware fills this many SGPRs before the driver's.
const MERGED_SGPRS: u16 = 8;

/// A run of registers, one argument after another. `None` is a register that holds nothing.
type Row = Vec<Option<Argument>>;

fn row<const N: usize>(arguments: [Argument; N]) -> Row {
    arguments.map(Some).into()
}

impl Graphics {
    pub(super) fn place(
        &self,
        used: &[Argument],
        machine: Machine,
    ) -> Result<Vec<(Registers, Argument)>, String> {
        let needs_scratch = machine.target < Target::Gfx1100;
        let mut used = used.to_vec();
        used.retain(|it| needs_scratch || !matches!(it, ScratchBase | ScratchOffset));
        if self.hardware == HardwareStage::Fs && !used.iter().any(|it| matches!(it, Barycentric(_)))
        {
            // Hardware hangs without any.
            used.push(Barycentric(Weights::PerspectiveCenter));
        }
        let (system, vgprs) = (self.system_sgprs(machine), self.vgprs(&used, machine));
        let mut driver = used.clone();
        driver.retain(|&it| !it.is_per_lane() && !system.contains(&Some(it)));
        driver.sort_by_key(|argument| match *argument {
            ScratchBase => (0, 0),
            DescriptorSet(set) => (1, set),
            PushConstantWord(word) => (3, word),
            _ => (2, 0),
        });
        let needed: u16 = driver.iter().map(|argument| u16::from(argument.words())).sum();
        let limit = if machine.info().merges_stages { 32 } else { 16 };
        if needed > limit {
            return Err(format!(
                "the shader needs {needed} SGPRs of arguments, and there are {limit}"
            ));
        }
        let driver: Row = driver.into_iter().map(Some).collect();
        let rows = match self.hardware.is_merged(machine) {
            true => [(Register::sgpr(0), system), (Register::sgpr(MERGED_SGPRS), driver)],
            false => [(Register::sgpr(0), driver), (Register::sgpr(needed), system)],
        };
        let all = rows.into_iter().chain([(Register::vgpr(0), vgprs)]);
        let placed: Vec<_> = all
            .flat_map(|(first, row)| lay_out(first, row))
            .filter(|it| used.contains(&it.1))
            .collect();
        match used.iter().find(|&&argument| !placed.iter().any(|it| it.1 == argument)) {
            Some(missing) => Err(format!("the {} stage has no `{missing}`", self.hardware)),
            None => Ok(placed),
        }
    }

    /// The SGPRs that hardware fills.
    fn system_sgprs(&self, machine: Machine) -> Row {
        use HardwareStage::*;
        let is_newest = machine.target >= Target::Gfx1100;
        if self.hardware.is_merged(machine) {
            let last = |newest| if is_newest { newest } else { ScratchOffset };
            let first = if self.hardware == Ngg { GroupInfo } else { GsVsOffset };
            return match self.hardware {
                Ls | Hs => row([
                    ScratchBase,
                    OffchipOffset,
                    MergedWaveInfo,
                    TessFactorOffset,
                    last(HsWaveId),
                ]),
                _ => {
                    row([ScratchBase, first, MergedWaveInfo, OffchipOffset, last(AttributeOffset)])
                }
            };
        }
        let mut sgprs = match (self.hardware, self.runs(Stage::TessEval)) {
            (Hs, _) => row([OffchipOffset, TessFactorOffset]),
            (Es, true) => vec![Some(OffchipOffset), None, Some(EsGsOffset)],
            (Es, false) => row([EsGsOffset]),
            (Gs, _) => row([GsVsOffset, GsWaveId]),
            (Vs, true) => vec![None, Some(OffchipOffset)],
            (Fs, _) => row([PrimitiveMask]),
            _ => Row::new(),
        };
        sgprs.push(Some(ScratchOffset));
        sgprs
    }

    fn vgprs(&self, used: &[Argument], machine: Machine) -> Row {
        use HardwareStage::*;
        let is_merged = self.hardware.is_merged(machine);
        let second = match self.hardware {
            Fs => return fragment_vgprs(used),
            Ls if !is_merged => Row::new(),
            Ls | Hs => row([PatchId, ControlIds]),
            Gs if !is_merged => {
                let vertices = [2, 3, 4, 5].map(GsVertex);
                return [
                    row([GsVertex(0), GsVertex(1), PrimitiveId]),
                    row(vertices),
                    row([InvocationId]),
                ]
                .concat();
            }
            Ngg if !self.runs(Stage::Geometry) => {
                vec![Some(PackedPrimitive), None, None, None, None]
            }
            _ if is_merged => {
                row([GsVertex(0), GsVertex(1), PrimitiveId, InvocationId, GsVertex(2)])
            }
            _ => Row::new(),
        };
        [second, self.first_shader_vgprs(machine.target)].concat()
    }

    fn first_shader_vgprs(&self, target: Target) -> Row {
        let (vertex, instance) = (Some(VertexId), Some(InstanceId));
        match (self.shaders[0], matches!(self.hardware, HardwareStage::Ls | HardwareStage::Hs)) {
            (Stage::TessEval, _) => row([TessCoord, RelativePatchId, PatchId]),
            (Stage::Vertex, true) if target < Target::Gfx1030 => {
                row([VertexId, RelativeVertexId, InstanceId])
            }
            (Stage::Vertex, true) if target == Target::Gfx1030 => {
                vec![vertex, Some(RelativeVertexId), None, instance]
            }
            (Stage::Vertex, _) if target < Target::Gfx1030 => vec![vertex, instance],
            (Stage::Vertex, _) => vec![vertex, None, None, instance],
            _ => Row::new(),
        }
    }
}

/// Only the inputs that are enabled take registers.
fn fragment_vgprs(used: &[Argument]) -> Row {
    use Weights::*;
    let weights = [
        PerspectiveSample,
        PerspectiveCenter,
        PerspectiveCentroid,
        LinearSample,
        LinearCenter,
        LinearCentroid,
    ];
    let all = [
        row(weights.map(Barycentric)),
        row([0, 1, 2, 3].map(FragCoord)),
        row([FrontFace, Ancillary, SampleCoverage]),
    ];
    all.concat()
        .into_iter()
        .filter(|argument| argument.is_some_and(|it| used.contains(&it)))
        .collect()
}

fn lay_out(first: Register, row: Row) -> impl Iterator<Item = (Registers, Argument)> {
    let placed = row.into_iter().scan(first, |next, argument| {
        let registers = next.and_next(argument.map_or(1, Argument::words));
        *next = next.plus(registers.count.into());
        Some(argument.map(|argument| (registers, argument)))
    });
    placed.flatten()
}
