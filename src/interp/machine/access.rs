//! Loads, stores and atomics on memory that other invocations see.

use super::Executor;
use super::address::{Addresses, from_memory};
use super::sampling::NO_TEXEL;
use crate::case::Resource;
use crate::interp::fault::{Cause, FaultKind};
use crate::interp::generator::mix;
use crate::interp::history::Touch;
use crate::interp::inputs::ResourceId;
use crate::interp::lanes;
use crate::interp::memory::{Location, Memory};
use crate::interp::program::{
    Access, LOCATIONS, MADE_UP_RANGES, Part, ROW_SHIFT, Slot, Space, indexed_buffer,
};
use crate::interp::slack::Slack;
use crate::num::{float_to_f64, mask};
use crate::ops::{AluOp, AtomicOp};

/// The resource that the previous lane went to, since the next one usually does too.
#[derive(Clone, Copy)]
struct Recent {
    selector: u64,
    resource: ResourceId,
    end: u64,
}

impl Executor<'_, '_, '_> {
    #[inline(always)]
    fn memory(&mut self, access: &Access) -> &mut Memory {
        match access.place.space {
            Space::Shared => self.shared,
            _ => &mut self.run.outcome.memory,
        }
    }

    /// The byte that a part of one lane's access starts at, unless it is out of bounds.
    #[inline(always)]
    fn locate(
        &mut self,
        access: &Access,
        part: &Part,
        addresses: &Addresses,
        lane: usize,
        touch: Touch,
        recent: &mut Option<Recent>,
    ) -> Option<Location> {
        let address = addresses.of_lane[lane].wrapping_add(part.offset);
        let (selector, address) = match access.place.space {
            _ if addresses.outside >> lane & 1 != 0 => return None,
            Space::Input | Space::Output => {
                ((address & mask(ROW_SHIFT)) / 16, (address >> ROW_SHIFT) * 16 + address % 16)
            }
            Space::Global if indexed_buffer(address >> 32).is_some() => {
                (address >> 32, address & mask(32))
            }
            Space::Image(_) if address >= NO_TEXEL => return None,
            ref space => {
                (space.selector().map_or(0, |slot| self.subgroup.value(slot, lane)), address)
            }
        };
        let Recent { resource, end, .. } = match *recent {
            Some(recent) if recent.selector == selector => recent,
            _ => *recent.insert(self.open(access, selector, touch)),
        };
        if address.saturating_add(access.size() as u64) <= end {
            return Some(Location { resource, address });
        }
        if self.minds_overrun(access, part, lane) {
            let name = |this: &Self| this.memory_name(access, resource);
            self.overrun(lane, touch, &name, address, Some(end));
        }
        None
    }

    fn open(&mut self, access: &Access, selector: u64, touch: Touch) -> Recent {
        let buffer = || indexed_buffer(selector).unwrap_or(Resource::buffer(0, selector as u32));
        let mut end = access.limit;
        let mut resource = match &access.place.space {
            Space::Fixed(resource) => resource.clone(),
            Space::Global if selector == 0 => Resource::Global,
            Space::Global | Space::Buffer(_) => buffer(),
            Space::BufferSize(_) => buffer().size(),

            Space::Image(_) => Resource::Image(selector as u32),
            Space::Input | Space::Output
                if selector >= ((MADE_UP_RANGES + 1) * LOCATIONS).into() =>
            {
                end = Some(0);
                Resource::Input(selector as u32)
            }
            Space::Input => Resource::Input(selector as u32),
            Space::Output => {
                if let Err(at) = self.run.outputs.binary_search(&(selector as u32)) {
                    self.run.outputs.insert(at, selector as u32);
                }
                Resource::Output(selector as u32)
            }
            // Each workgroup has a `Memory` of its own for this.
            Space::Shared | Space::Private | Space::Handle => Resource::Output(u32::MAX),
        };
        if let Some(calls @ 1..) = access.exposure.map(|it| self.run.calls[it as usize]) {
            resource = Resource::named(format!("after call {calls}: {resource}"));
        }
        let is_bounded = matches!(resource, Resource::Buffer { .. })
            && touch == Touch::Read
            && !self.may_overrun(access);
        let resource = self.run.inputs.id(&resource);
        let ends = self.run.options.buffer_ends.filter(|_| is_bounded);
        let size = ends.map(|ends| ends.get(&resource).copied().unwrap_or(0));
        let end = end.or(self.run.inputs.size(resource)).or(size).unwrap_or(u64::MAX);
        Recent { selector, resource, end }
    }

    fn memory_name(&self, access: &Access, resource: ResourceId) -> String {
        match access.place.space {
            Space::Shared => "shared memory".to_owned(),
            _ => self.run.inputs.resource(resource).describe(self.run.program.stage),
        }
    }

    pub(super) fn byte_name(&self, access: &Access, location: Location) -> String {
        match (&access.place.space, &access.place.variable) {
            (Space::Shared, Some((name, start))) => {
                format!("byte {} of shared `{name}`", location.address.wrapping_sub(*start))
            }
            (Space::Shared, None) => format!("byte {} of shared memory", location.address),
            _ => self
                .run
                .inputs
                .resource(location.resource)
                .describe_byte(location.address, self.run.program.stage),
        }
    }

    /// The raw bytes at a location, after checking that something wrote them if it must have.
    #[inline(always)]
    fn read(
        &mut self,
        access: &Access,
        part: &Part,
        location: Location,
        lane: usize,
    ) -> (u64, Slack) {
        let size = access.size();
        let (value, is_filled) = match access.place.space {
            Space::Shared => self.shared.read(location, size, None),
            Space::Output if !access.fetches => self.run.outcome.memory.read(location, size, None),
            _ => self.run.outcome.memory.read(location, size, Some((part.hint, self.run.inputs))),
        };
        if !is_filled {
            return self.read_unwritten(access, part, location, lane, value);
        }
        if !self.subgroup.tracks_slack() {
            return (value, Slack::EXACT);
        }
        let is_unreliable = self.run.options.is_racy(location)
            || access.is_atomic && self.run.options.doubts_atomic_order();
        (
            value,
            if is_unreliable {
                Slack::ARBITRARY
            } else {
                self.memory(access).slack(location, size)
            },
        )
    }

    #[cold]
    fn read_unwritten(
        &mut self,
        access: &Access,
        part: &Part,
        location: Location,
        lane: usize,
        value: u64,
    ) -> (u64, Slack) {
        if !self.is_checked(access, part) {
            return (value, self.run.options.undefined());
        }
        let culprit = self.subgroup.witness(lane, Touch::Read);
        if matches!(access.place.space, Space::Shared)
            && self.run.is_news(FaultKind::UninitializedRead, culprit.site, culprit.site)
        {
            let memory = self.byte_name(access, location);
            self.run.fault(culprit, Cause::Uninitialized { memory });
        }
        let digest = &mut self.run.outcome.unwritten_reads;
        *digest =
            digest.wrapping_add(mix(self.subgroup.first_row + lane as u64, access.bits.into()));
        let is_free = self.run.options.slack.is_some_and(|it| it.frees_unwritten);
        (value, Slack::arbitrary_if(is_free || self.run.options.is_racy(location)))
    }

    #[inline(always)]
    fn write(&mut self, access: &Access, location: Location, value: u64, slack: Slack) {
        self.memory(access).write(location, access.size(), value);
        if self.subgroup.tracks_slack() {
            self.memory(access).set_slack(location, access.size(), slack);
            if !matches!(access.place.space, Space::Shared) {
                self.note_contender(access, location, value, slack);
            }
            let watch = self.run.options.slack.and_then(|it| it.watch);
            if (0..access.size() as u64).any(|byte| Some(location.plus(byte)) == watch) {
                self.run.outcome.last_writer = Some(self.span());
            }
        }
    }

    pub(super) fn load(&mut self, access: &Access) {
        if let Some(start) = self.fixed_private_address(access) {
            return self.load_fixed(access, start);
        }
        let addresses = self.begin(access, Touch::Read);
        if matches!(access.place.space, Space::Private) {
            return self.load_private(access, &addresses);
        }
        let touch = if access.is_atomic { Touch::AtomicRead } else { Touch::Read };
        let (class, mut recent) = (self.racing_class(access), None);
        self.subgroup.has_polled |= access.is_atomic;
        for part in &access.parts {
            let class = class.filter(|_| self.is_checked(access, part));
            for lane in lanes(self.subgroup.active) {
                let Some(location) =
                    self.locate(access, part, &addresses, lane, touch, &mut recent)
                else {
                    let is_image = matches!(access.place.space, Space::Image(_));
                    let is_uncertain = addresses.uncertain >> lane & 1 != 0;
                    let robust = (0, Slack::arbitrary_if(is_uncertain));
                    let (value, slack) =
                        if is_image { robust } else { self.undefined(access.bits) };
                    self.subgroup.set(part.slot, lane, value, slack);
                    continue;
                };
                let is_helper = self.subgroup.helpers >> lane & 1 != 0;
                if let Some(class) = class.filter(|_| !is_helper) {
                    self.check_race(access, class, location, lane, touch, None);
                }
                if access.is_atomic {
                    self.synchronize(access, location, lane, &[touch]);
                }
                let (value, slack) = self.read(access, part, location, lane);
                // A helper's reads are ordered with nothing.
                let is_uncertain = addresses.uncertain >> lane & 1 != 0
                    || is_helper && access.class.is_some_and(|it| self.run.program.written.has(it));
                let slack = if is_uncertain { Slack::ARBITRARY } else { slack };
                self.subgroup.set(part.slot, lane, from_memory(value, access.bits), slack);
            }
        }
    }

    pub(super) fn store(&mut self, access: &Access) {
        if let Some(start) = self.fixed_private_address(access) {
            return self.store_fixed(access, start);
        }
        let addresses = self.begin(access, Touch::Write);
        if matches!(access.place.space, Space::Private) {
            return self.store_private(access, &addresses);
        }
        self.run.mark_reached(self.subgroup.site());
        let touch = if access.is_atomic { Touch::AtomicWrite } else { Touch::Write };
        let (class, mut recent) = (self.racing_class(access), None);
        let is_output = matches!(access.place.space, Space::Output);
        let writers =
            self.subgroup.active & if is_output { u64::MAX } else { !self.subgroup.helpers };
        let is_unordered = access.is_atomic && self.run.options.doubts_atomic_order();
        // Lowering widens a boolean output to all ones, and one in a buffer to 1.
        let scale = if access.bits == 1 && is_output { mask(32) } else { 1 };
        for part in &access.parts {
            for lane in lanes(writers) {
                let Some(location) =
                    self.locate(access, part, &addresses, lane, touch, &mut recent)
                else {
                    continue;
                };
                let value = self.subgroup.value(part.slot, lane) * scale;
                if let Some(class) = class {
                    self.check_race(access, class, location, lane, touch, Some(value));
                }
                if access.is_atomic {
                    self.synchronize(access, location, lane, &[touch]);
                }
                let slack = if is_unordered {
                    Slack::ARBITRARY
                } else {
                    self.subgroup.slack(part.slot, lane)
                };
                self.write(access, location, value, slack);
            }
        }
    }

    pub(super) fn atomic(&mut self, access: &Access, op: AtomicOp, operand: Slot, comparand: Slot) {
        let (part, touch) = (&access.parts[0], Touch::AtomicWrite);
        let addresses = self.begin(access, touch);
        let (class, mut recent) = (self.racing_class(access), None);
        self.run.mark_reached(self.subgroup.site());
        self.subgroup.has_polled = true;
        self.run.outcome.steps += 4;
        for lane in lanes(self.subgroup.active) {
            let is_helper = self.subgroup.helpers >> lane & 1 != 0;
            let location = self.locate(access, part, &addresses, lane, touch, &mut recent);
            let Some(location) = location.filter(|_| !is_helper) else {
                let (value, slack) = self.undefined(access.bits);
                self.subgroup.set(part.slot, lane, value, slack);
                continue;
            };
            if let Some(class) = class {
                self.check_race(access, class, location, lane, touch, None);
            }
            self.synchronize(access, location, lane, &[Touch::AtomicRead, touch]);
            let [operand, comparand] = [operand, comparand]
                .map(|it| (self.subgroup.value(it, lane), self.subgroup.slack(it, lane)));
            // An exchange that nobody looks at does not depend on the old value.
            let part = &Part { is_needed: part.is_needed || op != AtomicOp::Xchg, ..*part };
            let (old, old_slack) = self.read(access, part, location, lane);
            let mut slack = old_slack;
            if self.run.options.doubts_atomic_order() {
                // The total of one commutative operation is the same in any order.
                let commutes = op.alu_op().is_some_and(|it| it.info().commutative);
                let is_alike = self.run.last_atomics.insert(location, op).is_none_or(|it| it == op);
                slack = self.memory(access).slack(location, access.size());
                slack = if commutes && is_alike { slack } else { Slack::ARBITRARY };
            }
            let (new, new_slack) = self.apply(op, access.bits, (old, slack), operand, comparand);
            self.write(access, location, new, new_slack);
            self.subgroup.set(part.slot, lane, old, old_slack);
        }
    }

    fn apply(
        &mut self,
        op: AtomicOp,
        bits: u8,
        old: (u64, Slack),
        operand: (u64, Slack),
        comparand: (u64, Slack),
    ) -> (u64, Slack) {
        let is_certain = [old, comparand].iter().all(|it| it.1.is_exact());
        let choose = |swaps: bool| match if swaps { operand } else { old } {
            (value, slack) if is_certain => (value, slack),
            (value, _) => (value, Slack::ARBITRARY),
        };
        let computed = |value: u64| (value & mask(bits), Slack::arbitrary_if(!is_certain));
        match op {
            AtomicOp::Xchg if self.run.options.doubts_atomic_order() => {
                (operand.0, Slack::ARBITRARY)
            }
            AtomicOp::Xchg => operand,
            AtomicOp::Cmpxchg => choose(old.0 == comparand.0),
            AtomicOp::Fcmpxchg => {
                choose(float_to_f64(old.0, bits) == float_to_f64(comparand.0, bits))
            }
            AtomicOp::IncWrap => computed(if old.0 >= operand.0 { 0 } else { old.0 + 1 }),
            AtomicOp::DecWrap => {
                computed(if old.0 == 0 || old.0 > operand.0 { operand.0 } else { old.0 - 1 })
            }
            _ => self.combine(op.alu_op().unwrap_or(AluOp::Iadd), bits, [old, operand]),
        }
    }
}
