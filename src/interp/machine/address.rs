//! Each lane's address, and whether it stays inside its arrays.

use super::Executor;
use crate::interp::fault::{Cause, FaultKind};
use crate::interp::history::Touch;
use crate::interp::lanes;
use crate::interp::program::{Access, Part, Place, Slot, Space};
use crate::interp::slack::Slack;
use crate::num::{mask, sign_extend};
use crate::ops::MAX_LANES;

/// What a pointer past the end of its array becomes, so that using it is a fault.
const STRAY_POINTER: u64 = 1 << 31;

/// Where each lane's access starts.
pub(super) struct Addresses {
    pub of_lane: [u64; MAX_LANES],
    /// The lanes that index past an array.
    pub outside: u64,
    /// The lanes whose address has slack.
    pub uncertain: u64,
}

impl Executor<'_, '_, '_> {
    #[inline]
    pub(super) fn addresses(&self, place: &Place) -> Addresses {
        let subgroup = &*self.subgroup;
        let mut addresses = Addresses { of_lane: [0; MAX_LANES], outside: 0, uncertain: 0 };
        let of_lane = &mut addresses.of_lane[..subgroup.width];
        of_lane.fill(place.offset);
        for term in &place.terms {
            let last = term.length.map_or(u64::MAX, |length| u64::from(length) - 1);
            for (lane, (address, &index)) in
                of_lane.iter_mut().zip(subgroup.column(term.slot)).enumerate()
            {
                let index = sign_extend(index, term.sign_bits) as u64;
                addresses.outside |= u64::from(index > last) << lane;
                *address = address.wrapping_add(index.wrapping_mul(term.stride));
            }
        }
        if place.bits < 64 {
            of_lane.iter_mut().for_each(|address| *address &= mask(place.bits));
        }
        if subgroup.tracks_slack() {
            let slots = || place.terms.iter().map(|term| term.slot).chain(place.space.selector());
            let uncertain = |&lane: &usize| slots().any(|slot| subgroup.is_uncertain(slot, lane));
            addresses.uncertain = lanes(subgroup.active).filter(uncertain).map(|it| 1 << it).sum();
        }
        addresses.outside &= subgroup.active;
        addresses
    }

    pub(super) fn address(&mut self, place: &Place, bits: u8, result: Slot) {
        let addresses = self.addresses(place);
        let may_stray = matches!(place.space, Space::Private | Space::Shared);
        for lane in lanes(self.subgroup.active) {
            let is_outside = addresses.outside >> lane & 1 != 0;
            let address =
                if is_outside && may_stray { STRAY_POINTER } else { addresses.of_lane[lane] };
            let slack = Slack::arbitrary_if(addresses.uncertain >> lane & 1 != 0);
            self.subgroup.set(result, lane, address & mask(bits), slack);
        }
        if addresses.outside != 0 && !may_stray {
            self.doubt();
        }
    }

    /// Finds the addresses of an access, and reports an index that is outside its array.
    pub(super) fn begin(&mut self, access: &Access, touch: Touch) -> Addresses {
        let addresses = self.addresses(&access.place);
        self.run.outcome.steps += access.parts.len() as u64;
        if addresses.uncertain != 0 && touch != Touch::Read {
            self.doubt();
        }
        self.run.outcome.has_vague_read |= addresses.uncertain != 0;
        if let Some(lane) = lanes(addresses.outside & !self.subgroup.helpers).next()
            && !self.may_overrun(access)
            && access.parts.iter().any(|part| self.is_checked(access, part))
        {
            self.index_fault(&access.place, lane, touch);
        }
        addresses
    }

    pub(super) fn may_overrun(&self, access: &Access) -> bool {
        access.may_overrun || access.is_robust && !self.run.options.is_strict
    }

    /// Whether it is a fault for this lane to go past the end of its memory.
    pub(super) fn minds_overrun(&self, access: &Access, part: &Part, lane: usize) -> bool {
        !self.may_overrun(access)
            && self.is_checked(access, part)
            && self.subgroup.helpers >> lane & 1 == 0
    }

    /// The unused components of a load that was widened cannot go wrong.
    pub(super) fn is_checked(&self, access: &Access, part: &Part) -> bool {
        part.is_needed || self.run.options.is_strict && !access.parts.iter().any(|it| it.is_needed)
    }

    #[cold]
    pub(super) fn index_fault(&mut self, place: &Place, lane: usize, touch: Touch) {
        let culprit = self.subgroup.witness(lane, touch);
        let cause = place.terms.iter().find_map(|term| {
            let index = sign_extend(self.subgroup.value(term.slot, lane), term.sign_bits);
            let length = term.length.filter(|&length| index as u64 >= length.into())?;
            let variable = place.variable.as_ref().map(|(name, _)| name.clone());
            Some(Cause::Index { variable, index, length })
        });
        if let Some(cause) = cause
            && self.run.is_news(FaultKind::OutOfBounds, culprit.site, culprit.site)
        {
            self.run.fault(culprit, cause);
        }
    }

    #[cold]
    pub(super) fn overrun(
        &mut self,
        lane: usize,
        touch: Touch,
        memory: &dyn Fn(&Self) -> String,
        address: u64,
        size: Option<u64>,
    ) {
        let culprit = self.subgroup.witness(lane, touch);
        if self.run.is_news(FaultKind::OutOfBounds, culprit.site, culprit.site) {
            self.run.fault(culprit, Cause::Overrun { memory: memory(self), address, size });
        }
    }

    pub(super) fn undefined(&self, bits: u8) -> (u64, Slack) {
        (self.run.launch.undefined_value(bits), self.run.options.undefined())
    }
}

/// Any word but zero is true.
#[inline(always)]
pub(super) fn from_memory(value: u64, bits: u8) -> u64 {
    if bits == 1 { u64::from(value != 0) } else { value }
}
