//! Launches the graphics stages, and plays the fixed parts of the pipeline around them.
//!
//! A case describes a draw as it does for the interpreter: `workgroups` patches or primitives, of
//! `invocations` each where the shader does not say, with inputs and outputs in rows. In a merged
//! stage, vertex V of patch or primitive P is the first shader's row P times their vertices plus V.

mod fragment;
mod geometry;
mod rings;
mod tessellation;
mod vertex;

use std::collections::BTreeMap;
use std::ops::Range;

use super::code::Code;
use super::device::Device;
use super::export::GS_WAVE_ID;
use super::group::Group;
use super::wave::Wave;
use crate::amd::isa::{Argument, Fact, HardwareStage, Header, Varying, VaryingFlags};
use crate::case::{Data, Report, Resource, WORDS_PER_ROW};
use crate::diag::Diagnostic;
use crate::interp::{DEFAULT_INVOCATIONS, Usage};
use crate::num::{float_from_f64, float_to_f64};
use crate::ops::Stage;

type Drawn<T = ()> = Result<T, Diagnostic>;

const MAX_INVOCATIONS: u64 = 1 << 20;
const MAX_GROUP_LANES: u32 = 256;

/// The words of one vertex or fragment, by location and component.
type Outputs = BTreeMap<(u32, u32), u32>;

struct Draw<'a, 'c> {
    code: &'a Code<'a>,
    header: &'a Header,
    device: &'a mut Device<'c>,
    /// The patches or primitives.
    items: u64,
    /// The words of each location.
    outputs: BTreeMap<u32, BTreeMap<u64, u32>>,
    report: Report,
    ring_table: Vec<u32>,
    groups_run: u32,
}

/// The invocations of one workgroup: the rows of its first shader, and of its second.
#[derive(Clone, Default)]
struct Batch {
    first: Range<u64>,
    second: Range<u64>,
}

fn count(rows: &Range<u64>) -> u32 {
    (rows.end - rows.start) as u32
}

/// `0..total` in runs of at most `size`.
fn chunks(total: u64, size: u32) -> impl Iterator<Item = Range<u64>> {
    let size = size.max(1);
    (0..total).step_by(size as usize).map(move |start| start..total.min(start + u64::from(size)))
}

fn bad_export(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(message).with_code("bad-export")
}

pub(super) fn run(code: &Code, device: &mut Device) -> Drawn<Report> {
    let header = code.header();
    let items = device.case.workgroups.iter().fold(1_u64, |all, &it| all.saturating_mul(it.into()));
    let report = Report::default();
    let mut draw = Draw {
        code,
        header,
        device,
        items,
        outputs: BTreeMap::new(),
        report,
        ring_table: Vec::new(),
        groups_run: 0,
    };
    if items.saturating_mul(draw.invocations().into()) > MAX_INVOCATIONS {
        return Err(Diagnostic::error(format!(
            "the emulator draws at most {MAX_INVOCATIONS} invocations"
        )));
    }
    draw.map_vertex_buffers();
    use {HardwareStage::*, Stage::*};
    match (header.stage, &header.linkage.shaders[..]) {
        (Ls, [Vertex]) | (Es | Vs | Ngg, [Vertex | TessEval]) => draw.vertices()?,
        (Hs, [TessCtrl] | [Vertex, TessCtrl]) => draw.patches()?,
        (Gs | Ngg, [Geometry] | [Vertex | TessEval, Geometry]) => draw.primitives()?,
        (Fs, [Fragment]) => draw.fragments()?,
        (stage, _) => {
            return Err(Diagnostic::error(format!(
                "the header does not name a shader that runs as {stage}"
            ))
            .help("add a line such as `; shader: vertex`"));
        }
    }
    let runs = |(location, words)| Data::runs(&Resource::Output(location), words);
    let stage = header.linkage.shaders[header.linkage.shaders.len() - 1];
    Ok(Report { data: draw.outputs.into_iter().flat_map(runs).collect(), stage, ..draw.report })
}

impl Draw<'_, '_> {
    fn invocations(&self) -> u32 {
        self.device.case.invocations.unwrap_or(DEFAULT_INVOCATIONS).max(1)
    }

    fn fact(&self, fact: Fact) -> Drawn<u32> {
        let missing = || Diagnostic::error(format!("the header needs a line `; {fact}:`"));
        self.header.linkage.fact(fact).ok_or_else(missing)
    }

    /// The waves for a batch, with the arguments that do not depend on the stage.
    fn start(&mut self, batch: &Batch, least_lanes: u32) -> Group {
        let lanes = self.header.machine.lanes();
        let [first, second] = [&batch.first, &batch.second].map(count);
        let mut group = Group::new(self.code, first.max(second).max(least_lanes));
        let waves = group.waves.len() as u32;
        for wave in &mut group.waves {
            self.device.start(wave);
            if self.header.stage.is_merged(self.header.machine) {
                wave.set_exec(0);
            }
        }
        self.pass(&mut group, Argument::MergedWaveInfo, |_, wave| {
            let [first, second] =
                [first, second].map(|all| all.saturating_sub(wave * lanes).min(lanes));
            first | second << 8 | GS_WAVE_ID << 16 | wave << 24 | waves << 28
        });
        self.pass(&mut group, Argument::GroupInfo, |_, _| first << 12 | second << 22);
        self.pass(&mut group, Argument::HsWaveId, |_, wave| wave);
        self.pass(&mut group, Argument::GsWaveId, |_, _| GS_WAVE_ID);
        for (argument, usage) in [
            (Argument::FirstVertex, Usage::BASE),
            (Argument::BaseVertex, Usage::BASE),
            (Argument::BaseInstance, Usage::BASE),
            (Argument::DrawId, Usage::INDEX),
            (Argument::ViewIndex, Usage::INDEX),
        ] {
            self.pass(&mut group, argument, |device, _| {
                device.system_value(&argument.to_string(), 0, usage)
            });
        }
        group
    }

    /// Fills an argument's SGPR in each wave, if the program has that argument.
    fn pass(
        &mut self,
        group: &mut Group,
        argument: Argument,
        mut of_wave: impl FnMut(&mut Device, u32) -> u32,
    ) {
        let Some(registers) = self.header.registers_of(argument) else { return };
        for wave in &mut group.waves {
            wave.set_scalar(registers.first, of_wave(self.device, wave.index as u32));
        }
    }

    /// Fills an argument's VGPRs in one lane for each of `rows`, given the row and the word.
    fn pass_lanes(
        &mut self,
        group: &mut Group,
        argument: Argument,
        rows: &Range<u64>,
        mut of_row: impl FnMut(&mut Device, u64, u64) -> u32,
    ) {
        let Some(registers) = self.header.registers_of(argument) else { return };
        for (row, thread) in rows.clone().zip(0..) {
            let (wave, lane) = locate(&mut group.waves, thread);
            for (register, word) in registers.iter().zip(0..) {
                wave.vector_mut(register)[lane] = of_row(self.device, row, word);
            }
        }
    }

    fn launch(&mut self, group: &mut Group) -> Drawn {
        self.groups_run += 1;
        group.run(self.code, self.device, &format!("workgroup {} of the draw", self.groups_run - 1))
    }

    fn record(&mut self, row: u64, outputs: Outputs) {
        for ((location, component), word) in outputs {
            let index = row * WORDS_PER_ROW + u64::from(component);
            self.outputs.entry(location).or_default().insert(index, word);
        }
    }
}

/// The wave and the lane of a workgroup's thread.
fn locate(waves: &mut [Wave], thread: u32) -> (&mut Wave, usize) {
    let lanes = waves[0].lanes();
    (&mut waves[thread as usize / lanes], thread as usize % lanes)
}

/// Reads each component of `varyings`, and gives it the width that it has in the shader.
fn gather<'v>(
    varyings: impl IntoIterator<Item = &'v Varying>,
    mut read: impl FnMut(&Varying, u32) -> Drawn<u32>,
) -> Drawn<Outputs> {
    let mut outputs = Outputs::new();
    for varying in varyings {
        for component in varying.each_component() {
            let mut word = read(varying, component)?;
            if varying.flags.contains(VaryingFlags::HALF) {
                word = float_from_f64(float_to_f64(word.into(), 32), 16) as u32;
            }
            outputs.insert((varying.location, component), word);
        }
    }
    Ok(outputs)
}
