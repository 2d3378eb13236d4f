//! Fragment shaders.
//!
//! Each quad lies in a triangle of its own, whose vertices are at its first three pixels and have
//! their rows as inputs. The fourth pixel's inputs follow from those.

use std::ops::Range;

use super::rings::address;
use super::vertex::exported;
use super::{Batch, Draw, Drawn, bad_export, chunks, count, gather};
use crate::amd::emu::device::Device;
use crate::amd::emu::export::{PRIMITIVE_MASK, Terms};
use crate::amd::emu::group::Group;
use crate::amd::emu::memory::Region;
use crate::amd::emu::wave::{JUNK, Wave};
use crate::amd::isa::{Argument, ExportTarget, Home, Options, Ring, Target, Varying, VaryingFlags};
use crate::case::{Resource, WORDS_PER_ROW};
use crate::interp::{DUAL_SOURCE_ROW, Usage, VIEW_ROWS};
use crate::num::mask;
use crate::ops::slot;

const MAX_SAMPLES: usize = 16;

fn built_in(device: &mut Device, location: u32, row: u64, component: u8, usage: Usage) -> u32 {
    device.given(&Resource::Input(location), row * WORDS_PER_ROW + u64::from(component), usage)
}

impl Draw<'_, '_> {
    pub(super) fn fragments(&mut self) -> Drawn {
        self.open_ring(Ring::SamplePositions, 0);
        let centers =
            Region::writable("the sample positions", &[0.5_f32.to_bits(); 2 * MAX_SAMPLES]);
        self.device.memory.map(address(Ring::SamplePositions), centers);
        let each = u64::from(self.invocations());
        for first in (0..self.items).map(|item| item * each) {
            for part in chunks(each, self.header.machine.lanes()) {
                let rows = first + part.start..first + part.end;
                let quads = rows.start..rows.start + u64::from(count(&rows).next_multiple_of(4));
                let mut group = self.start(&Batch { first: rows.clone(), ..Batch::default() }, 0);
                self.pass_fragments(&mut group, &quads);
                group.waves[0].port.attributes =
                    quads.step_by(4).map(|row| self.attributes(row)).collect();
                self.launch(&mut group)?;
                self.record_fragments(&group.waves[0], rows)?;
            }
        }
        Ok(())
    }

    fn pass_fragments(&mut self, group: &mut Group, rows: &Range<u64>) {
        self.pass(group, Argument::PrimitiveMask, |_, _| PRIMITIVE_MASK);
        for &(_, argument) in self.header.arguments.iter().filter(|it| it.1.is_per_lane()) {
            self.pass_lanes(group, argument, rows, |device, row, word| match argument {
                Argument::Barycentric(_) => (((row - rows.start) >> word & 1) as f32).to_bits(),
                Argument::FragCoord(3) => {
                    f32::from_bits(built_in(device, slot::POS, row, 3, Usage::FLOAT))
                        .recip()
                        .to_bits()
                }
                Argument::FragCoord(axis) => built_in(device, slot::POS, row, axis, Usage::FLOAT),
                Argument::FrontFace => {
                    let is_front = built_in(device, slot::FACE, row, 0, Usage::BOOL) != 0;
                    (if is_front { 1.0_f32 } else { -1.0 }).to_bits()
                }
                Argument::Ancillary => {
                    let sample =
                        device.system_value("sample_id", row, Usage::INDEX) % MAX_SAMPLES as u32;
                    sample << 8 | built_in(device, slot::LAYER, row, 0, Usage::INDEX) << 16
                }
                Argument::SampleCoverage => {
                    device.system_value("sample_mask_in", row, Usage::empty())
                }
                _ => JUNK,
            });
        }
    }

    /// The attributes of the quad that starts at `row`.
    fn attributes(&mut self, row: u64) -> Vec<[Terms; 4]> {
        let inputs = &self.header.linkage.inputs;
        let mut attributes =
            vec![[[JUNK; 3]; 4]; inputs.iter().map(|it| it.index as usize + 1).max().unwrap_or(0)];
        for varying in inputs {
            for component in varying.each_component() {
                attributes[varying.index as usize][component as usize] =
                    self.terms(varying, row, component);
            }
        }
        attributes
    }

    fn terms(&mut self, varying: &Varying, row: u64, component: u32) -> Terms {
        let mut read = |step: u64| {
            [0, 1, 2].map(|vertex| self.device.input(varying, row + vertex * step, component))
        };
        if varying.flags.contains(VaryingFlags::EXPLICIT) {
            return read(VIEW_ROWS);
        }
        if varying.flags.contains(VaryingFlags::FLAT) {
            return [read(0)[0], 0, 0];
        }
        let [first, second, third] = read(1).map(f32::from_bits);
        [first, second - first, third - first].map(f32::to_bits)
    }

    fn record_fragments(&mut self, wave: &Wave, rows: Range<u64>) -> Drawn {
        let needed = if wave.machine.target < Target::Gfx1100 {
            Options::DONE | Options::VM
        } else {
            Options::DONE
        };
        let Some(last) = wave.port.exports.last().filter(|export| export.options.contains(needed))
        else {
            return Err(bad_export(
                "a fragment wave must end with an export that is `done`, with `vm` before gfx1100",
            ));
        };
        if last.lanes & !mask(count(&rows) as u8) != 0 {
            return Err(bad_export("a helper lane is active at the last export"));
        }
        for (lane, row) in rows.enumerate() {
            if last.lanes >> lane & 1 == 0 {
                self.report.discarded.push(row);
                continue;
            }
            for varying in &self.header.linkage.outputs {
                let outputs = gather([varying], |varying, component| match varying.home {
                    Home::Depth => exported(wave, lane, ExportTarget::Depth, varying.index),
                    _ => exported(wave, lane, ExportTarget::Color(varying.index as u8), component),
                })?;
                let is_second = varying.flags.contains(VaryingFlags::DUAL);
                self.record(row + if is_second { DUAL_SOURCE_ROW } else { 0 }, outputs);
            }
        }
        Ok(())
    }
}
