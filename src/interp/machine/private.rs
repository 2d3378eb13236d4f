//! Memory that only one invocation sees: temporaries, scratch and registers.

use std::ops::Range;

use super::Executor;
use super::address::{Addresses, from_memory};
use crate::interp::history::Touch;
use crate::interp::lanes;
use crate::interp::memory::{get_bytes, put_bytes};
use crate::interp::program::{Access, Part, Space};
use crate::interp::slack::{ByteSlack, Slack};

impl Executor<'_, '_, '_> {
    pub(super) fn forget(&mut self, range: &Range<u32>) {
        let (size, storage) = (self.run.program.private_bytes, &mut self.subgroup.storage);
        let is_free = self.run.options.undefined().is_arbitrary();
        for lane in lanes(self.subgroup.active) {
            let bytes = lane * size + range.start as usize..lane * size + range.end as usize;
            storage.private[bytes.clone()].fill(self.run.launch.undefined_byte);
            if let Some(slacks) = storage.private_slacks.get_mut(bytes) {
                slacks.fill(if is_free { ByteSlack::ARBITRARY } else { ByteSlack::default() });
            }
        }
        self.run.outcome.steps += range.len() as u64 / 128;
    }

    /// Where a part lies in the subgroup's private memory.
    #[inline(always)]
    fn private_byte(
        &mut self,
        access: &Access,
        part: &Part,
        addresses: &Addresses,
        lane: usize,
        touch: Touch,
    ) -> Option<usize> {
        let size = self.run.program.private_bytes;
        let address = addresses.of_lane[lane].wrapping_add(part.offset);
        let end = access.limit.unwrap_or(size as u64);
        if addresses.outside >> lane & 1 != 0 {
            return None;
        }
        if address.saturating_add(access.size() as u64) > end {
            if self.minds_overrun(access, part, lane) {
                self.overrun(lane, touch, &|_| "private memory".into(), address, access.limit);
            }
            return None;
        }
        Some(lane * size + address as usize)
    }

    pub(super) fn load_private(&mut self, access: &Access, addresses: &Addresses) {
        let (size, tracks_slack) = (access.size(), self.subgroup.tracks_slack());
        for part in &access.parts {
            for lane in lanes(self.subgroup.active) {
                let at = self.private_byte(access, part, addresses, lane, Touch::Read);
                let storage = &self.subgroup.storage;
                let (value, slack) = match at {
                    Some(at) if tracks_slack => {
                        let bytes = storage.private_slacks[at..at + size].iter().copied();
                        let slack = ByteSlack::of_value(bytes, size as u8 * 8);
                        let is_uncertain = addresses.uncertain >> lane & 1 != 0;
                        (
                            get_bytes(&storage.private[at..], size),
                            if is_uncertain { Slack::ARBITRARY } else { slack },
                        )
                    }
                    Some(at) => (get_bytes(&storage.private[at..], size), Slack::EXACT),
                    None => self.undefined(access.bits),
                };
                self.subgroup.set(part.slot, lane, from_memory(value, access.bits), slack);
            }
        }
    }

    pub(super) fn store_private(&mut self, access: &Access, addresses: &Addresses) {
        let size = access.size();
        for part in &access.parts {
            for lane in lanes(self.subgroup.active) {
                let Some(at) = self.private_byte(access, part, addresses, lane, Touch::Write)
                else {
                    continue;
                };
                let (value, slack) =
                    (self.subgroup.value(part.slot, lane), self.subgroup.slack(part.slot, lane));
                let storage = &mut self.subgroup.storage;
                put_bytes(&mut storage.private[at..], size, value);
                if let Some(bytes) = storage.private_slacks.get_mut(at..at + size) {
                    for (byte, index) in bytes.iter_mut().zip(0..) {
                        *byte = ByteSlack { slack, bits: size as u8 * 8, index };
                    }
                }
            }
        }
    }

    /// The address of an access that needs no check, as most in a fresh shader do not.
    #[inline]
    pub(super) fn fixed_private_address(&self, access: &Access) -> Option<usize> {
        let place = &access.place;
        let is_plain = matches!(place.space, Space::Private)
            && place.terms.is_empty()
            && !self.subgroup.tracks_slack();
        let end = access.limit.unwrap_or(self.run.program.private_bytes as u64);
        let room = end.checked_sub(place.offset)?.checked_sub(access.size() as u64)?;
        (is_plain && access.parts.iter().all(|part| part.offset <= room))
            .then_some(place.offset as usize)
    }

    pub(super) fn load_fixed(&mut self, access: &Access, start: usize) {
        let (stride, size, width) =
            (self.run.program.private_bytes, access.size(), self.subgroup.width);
        let storage = &mut self.subgroup.storage;
        for part in &access.parts {
            let values = &mut storage.values[part.slot.0 as usize * width..][..width];
            let bytes = &storage.private[start + part.offset as usize..];
            for lane in lanes(self.subgroup.active) {
                values[lane] = from_memory(get_bytes(&bytes[lane * stride..], size), access.bits);
            }
        }
    }

    pub(super) fn store_fixed(&mut self, access: &Access, start: usize) {
        let (stride, size, width) =
            (self.run.program.private_bytes, access.size(), self.subgroup.width);
        let storage = &mut self.subgroup.storage;
        for part in &access.parts {
            let values = &storage.values[part.slot.0 as usize * width..][..width];
            let bytes = &mut storage.private[start + part.offset as usize..];
            lanes(self.subgroup.active)
                .for_each(|lane| put_bytes(&mut bytes[lane * stride..], size, values[lane]));
        }
    }
}
