//! Holds each access against those before it, and lets atomics order them.

use super::Executor;
use crate::interp::fault::{Cause, FaultKind};
use crate::interp::generator::mix;
use crate::interp::history::{Touch, Visitor, Witness};
use crate::interp::memory::Location;
use crate::interp::program::{Access, Class, Space};
use crate::interp::slack::{Sample, Slack};

/// A word that is given more values than this may end up as anything.
const MAX_CONTENDERS: usize = 64;

impl Executor<'_, '_, '_> {
    /// The class in which the access can race with anything.
    pub(super) fn racing_class(&self, access: &Access) -> Option<Class> {
        let is_alone = self.run.launch.is_single_invocation();
        access.class.filter(|&class| self.run.program.written.has(class) && !is_alone)
    }

    /// `stored` is the value that a plain write is about to leave.
    #[inline(always)]
    pub(super) fn check_race(
        &mut self,
        access: &Access,
        class: Class,
        location: Location,
        lane: usize,
        touch: Touch,
        stored: Option<u64>,
    ) {
        let (order, site) = (&self.subgroup.order, self.subgroup.site());
        let visitor = Visitor {
            standing: &order.standing,
            lane,
            known: order.known(class, lane),
            site,
            touch,
        };
        let (memory, grain) = match access.place.space {
            Space::Shared => (&mut *self.shared, self.run.program.grains[0]),
            _ => (&mut self.run.outcome.memory, self.run.program.grains[1]),
        };
        if let Some(earlier) = memory.visit(location, access.size(), grain, &visitor) {
            let is_harmless = earlier.touch == Touch::Write
                && stored.is_some_and(|it| it == memory.read(location, access.size(), None).0);
            self.race(
                access,
                class,
                location,
                self.subgroup.witness(lane, touch),
                earlier,
                is_harmless,
            );
        }
    }

    #[cold]
    fn race(
        &mut self,
        access: &Access,
        class: Class,
        location: Location,
        later: Witness,
        earlier: Witness,
        is_harmless: bool,
    ) {
        let words = (0..access.size() as u64).step_by(4).map(|at| location.plus(at).word());
        self.run.outcome.races.extend(words.filter(|_| !is_harmless));
        self.run.outcome.racy_modes |= class.modes();
        if self.run.is_news(FaultKind::DataRace, later.site, earlier.site) {
            let barrier = self.subgroup.last_barrier.filter(|_| later.time > earlier.time);
            let memory = self.byte_name(access, location);
            self.run.fault(later, Cause::Race { memory, modes: class.modes(), earlier, barrier });
        }
    }

    /// Remembers a value that a word with a race could be left with.
    pub(super) fn note_contender(
        &mut self,
        access: &Access,
        location: Location,
        value: u64,
        slack: Slack,
    ) {
        let is_whole = access.size() == 4 && !access.is_atomic && location == location.word();
        for word in [location.word(), location.plus(access.size() as u64 - 1).word()] {
            if self.run.options.is_racy(word) {
                let contenders = self.run.outcome.contenders.entry(word).or_default();
                let is_known = is_whole && contenders.len() < MAX_CONTENDERS;
                let sample = Sample { value, bits: 32, slack };
                match is_known {
                    true if contenders.contains(&sample) => {}
                    true => contenders.push(sample),
                    false => *contenders = vec![Sample { slack: Slack::ARBITRARY, ..sample }],
                }
            }
        }
    }

    /// An atomic hands on what was released before it, and picks up what others handed on.
    pub(super) fn synchronize(
        &mut self,
        access: &Access,
        location: Location,
        lane: usize,
        touches: &[Touch],
    ) {
        let order = &mut self.subgroup.order;
        let row = self.subgroup.first_row + lane as u64;
        self.run.outcome.atomic_order = mix(self.run.outcome.atomic_order, row);
        let mailboxes = match access.place.space {
            Space::Shared => &mut self.shared.mailboxes,
            _ => &mut self.run.outcome.memory.mailboxes,
        };
        if touches.contains(&Touch::AtomicRead)
            && let Some(mailbox) = mailboxes.get(&location)
        {
            self.run.outcome.steps += order.collect(lane, mailbox) as u64;
        }
        if touches.contains(&Touch::AtomicWrite) && order.has_offers() {
            order.post(lane, mailboxes.entry(location).or_default());
            self.run.event_bytes += 64;
        }
    }
}
