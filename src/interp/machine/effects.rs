//! Steps whose effect is not a store: emitted vertices, shader calls and discards.

use super::{Executor, Run};
use crate::case::Resource;
use crate::interp::fault::Detour;
use crate::interp::memory::Location;
use crate::interp::program::{DUAL_SOURCE_ROW, Signal, Slot};
use crate::interp::slack::Slack;
use crate::interp::{Event, Output, lanes};

const ROW_BYTES: u64 = 16;

impl Run<'_, '_> {
    pub(super) fn mark_reached(&mut self, site: u32) {
        self.outcome.reached.insert(site as usize);
    }

    fn output_row(&mut self, location: u32, row: u64) -> Location {
        Location { resource: self.inputs.id(&Resource::Output(location)), address: row * ROW_BYTES }
    }

    /// The outputs of one row, which are undefined afterwards.
    fn take_outputs(&mut self, row: u64) -> Vec<Output> {
        let mut outputs = Vec::new();
        for location in self.outputs.clone() {
            let start = self.output_row(location, row);
            for component in 0..4 {
                let word = start.plus(u64::from(component) * 4);
                let Some(sample) = self.outcome.memory.written(word, 4) else { continue };
                outputs.push(Output { location, component, sample });
                if self.options.undefined().is_arbitrary() {
                    self.outcome.memory.set_slack(word, 4, Slack::ARBITRARY);
                }
            }
        }
        outputs
    }

    /// What a helper or a discarded fragment stored, or a geometry shader did not emit, goes nowhere.
    pub(super) fn drop_discarded_outputs(&mut self) {
        self.outcome.discarded.sort_unstable();
        let mut rows = self.outcome.discarded.clone();
        if self.program.stage == crate::ops::Stage::Geometry && self.outcome.stop.is_none() {
            rows.extend(0..self.launch.workgroup_count() * self.launch.invocations() as u64);
        }
        let (real, all) =
            (self.launch.invocations() as u64, self.launch.lanes_per_workgroup() as u64);
        if real < all {
            let helpers = |workgroup| workgroup * all + real..(workgroup + 1) * all;
            rows.extend(
                (0..self.launch.workgroup_count().min(self.outcome.steps)).flat_map(helpers),
            );
        }
        for location in self.outputs.clone() {
            for row in rows.iter().flat_map(|&row| [row, row + DUAL_SOURCE_ROW]) {
                let start = self.output_row(location, row);
                self.outcome.memory.forget(start, ROW_BYTES as u8);
            }
        }
    }
}

impl Executor<'_, '_, '_> {
    pub(super) fn signal(&mut self, signal: &Signal) {
        self.run.mark_reached(self.subgroup.site());
        for lane in lanes(self.subgroup.active & !self.subgroup.helpers) {
            let invocation = self.subgroup.first_row + lane as u64;
            let sample = |&(slot, bits): &(Slot, u8)| self.subgroup.sample(slot, lane, bits);
            let arguments: Vec<_> = signal.arguments.iter().map(sample).collect();
            let outputs = if signal.emits { self.run.take_outputs(invocation) } else { Vec::new() };
            self.run.event_bytes += 256 + (arguments.len() + outputs.len()) * size_of::<Output>();
            self.run.outcome.steps += 1 + outputs.len() as u64 / 4;
            let span = self.span();
            let name = signal.name.clone();
            self.run.outcome.events.push(Event { invocation, name, arguments, outputs, span });
        }
        if self.run.launch.callees_write_memory {
            signal.exposes.iter().for_each(|&exposure| self.run.calls[exposure as usize] += 1);
        }
    }

    pub(super) fn discard(&mut self, condition: Slot, ends: bool) {
        let chosen = self.decide(condition);
        let subgroup = &mut *self.subgroup;
        if chosen != 0 {
            self.run.mark_reached(subgroup.site());
        }
        let rows = lanes(chosen & !subgroup.helpers).map(|lane| subgroup.first_row + lane as u64);
        self.run.outcome.discarded.extend(rows);
        subgroup.helpers |= chosen;
        if ends {
            subgroup.active &= !chosen;
            subgroup.note_detour(chosen, Detour::Left);
        }
    }

    pub(super) fn trace(&mut self, slots: &[Slot], bits: u8) {
        let Some(tracer) = &mut self.run.tracer else { return };
        let subgroup = &*self.subgroup;
        let lane = tracer.invocation.wrapping_sub(subgroup.first_row);
        if lane < 64 && subgroup.active >> lane & 1 != 0 {
            let values: Vec<_> =
                slots.iter().map(|&it| subgroup.sample(it, lane as usize, bits)).collect();
            (tracer.show)(self.run.program.spans[subgroup.site() as usize], &values);
        }
    }
}
