//! Happens-before, kept as vector clocks for each class of memory.
//!
//! A release records what an invocation has done and knows. A control barrier, or an atomic
//! write that is read, hands that record to other invocations, whose acquire makes it known.
//! The lanes of a subgroup share one state, a cohort, until they synchronize differently.

use std::rc::Rc;

use smallvec::SmallVec;

use super::program::{Class, Classes};
use crate::ops::{Scope, Semantics};

/// For each invocation, the time up to which its accesses are covered. Sorted by workgroup.
#[derive(Clone, Debug, Default)]
pub struct Clock(SmallVec<[(u32, Rc<[u32]>); 1]>);

impl Clock {
    /// The times of one workgroup's invocations; empty if none is covered.
    #[inline]
    pub fn times(&self, workgroup: u32) -> &[u32] {
        self.0.binary_search_by_key(&workgroup, |piece| piece.0).map_or(&[], |at| &self.0[at].1)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn is_same(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|(a, b)| Rc::ptr_eq(&a.1, &b.1))
    }

    fn join(&mut self, other: &Self) {
        for (workgroup, theirs) in &other.0 {
            match self.0.binary_search_by_key(workgroup, |piece| piece.0) {
                Err(at) => self.0.insert(at, (*workgroup, theirs.clone())),
                Ok(at) => join_times(&mut self.0[at].1, theirs),
            }
        }
    }

    /// Covers what `lanes` of a subgroup have done so far.
    fn with_own(&self, place: &Standing, lanes: u64) -> Self {
        let mut clock = self.clone();
        let found = clock.0.binary_search_by_key(&place.workgroup, |piece| piece.0);
        let at = found.unwrap_or_else(|at| {
            clock.0.insert(at, (place.workgroup, vec![0; place.workgroup_size].into()));
            at
        });
        let times = Rc::make_mut(&mut clock.0[at].1);
        super::lanes(lanes).for_each(|lane| times[place.first + lane] = place.time);
        clock
    }

    /// The part that concerns invocations within `reach` of a subgroup.
    fn within(&self, place: &Standing, reach: Reach) -> Self {
        let own = place.first..place.first + place.width;
        let mut clock = self.clone();
        clock.0.retain(|piece| reach == Reach::Device || piece.0 == place.workgroup);
        if let (Reach::Subgroup, Some((_, times))) = (reach, clock.0.first_mut()) {
            let keep = |(at, time): (usize, &u32)| if own.contains(&at) { *time } else { 0 };
            *times = times.iter().enumerate().map(keep).collect();
        }
        clock
    }
}

/// Keeps sharing one of the two where it covers the other.
fn join_times(ours: &mut Rc<[u32]>, theirs: &Rc<[u32]>) {
    let covers = |a: &[u32], b: &[u32]| a.iter().zip(b).all(|(a, b)| a >= b);
    if Rc::ptr_eq(ours, theirs) {
        return;
    }
    if covers(theirs, ours) {
        *ours = theirs.clone();
    } else if !covers(ours, theirs) {
        Rc::make_mut(ours).iter_mut().zip(theirs.iter()).for_each(|(a, b)| *a = (*a).max(*b));
    }
}

/// The scopes that order anything between invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Subgroup,
    Workgroup,
    Device,
}

impl Reach {
    fn of(scope: Scope) -> Option<Self> {
        match scope {
            Scope::None | Scope::Invocation | Scope::ShaderCall => None,
            Scope::Subgroup => Some(Self::Subgroup),
            Scope::Workgroup => Some(Self::Workgroup),
            Scope::QueueFamily | Scope::Device => Some(Self::Device),
        }
    }
}

/// Where a subgroup stands among the invocations, and in time.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub workgroup: u32,
    pub workgroup_size: usize,
    /// The position of lane 0 in its workgroup.
    pub first: usize,
    pub width: usize,
    /// Grows at each barrier.
    pub time: u32,
}

/// What a release has made ready to be handed on.
#[derive(Clone, Debug, Default)]
struct Offer {
    /// From a release alone: the receiver has to acquire it.
    released: Clock,
    /// From a full fence: as in GLSL, a control barrier is enough.
    flushed: Clock,
}

impl Offer {
    fn join(&mut self, other: &Self) {
        self.released.join(&other.released);
        self.flushed.join(&other.flushed);
    }

    fn is_empty(&self) -> bool {
        self.released.is_empty() && self.flushed.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
struct Cohort {
    lanes: u64,
    known: Clock,
    /// Handed to these lanes, but not yet acquired.
    pending: Clock,
    /// By [`Reach`].
    offers: [Offer; 3],
}

impl Cohort {
    fn is_same(&self, other: &Self) -> bool {
        let same_offer = |(a, b): (&Offer, &Offer)| {
            a.released.is_same(&b.released) && a.flushed.is_same(&b.flushed)
        };
        self.known.is_same(&other.known)
            && self.pending.is_same(&other.pending)
            && self.offers.iter().zip(&other.offers).all(same_offer)
    }

    fn receive(&mut self, offer: &Offer) {
        self.known.join(&offer.flushed);
        self.pending.join(&offer.released);
    }
}

/// What atomic writes to one location have offered, by class, reach and who is in reach.
#[derive(Debug, Default)]
pub struct Mailbox(Vec<((Class, Reach, u64), Clock)>);

/// The ordering state of one subgroup.
#[derive(Debug)]
pub struct Order {
    pub standing: Standing,
    cohorts: [Vec<Cohort>; Class::ALL.len()],
}

impl Order {
    /// The state at the start, for the classes that the shader writes.
    pub fn new(standing: Standing, lanes: u64, classes: Classes) -> Self {
        let start = |class| classes.has(class).then(|| Cohort { lanes, ..Cohort::default() });
        Self { standing, cohorts: Class::ALL.map(|class| start(class).into_iter().collect()) }
    }

    /// The accesses in `class` that happen before the present in `lane`.
    #[inline]
    pub fn known(&self, class: Class, lane: usize) -> &Clock {
        let mut cohorts = self.cohorts[class as usize].iter();
        &cohorts.find(|it| it.lanes >> lane & 1 != 0).expect("each lane has a cohort").known
    }

    /// The cohorts of `class` that make up `lanes`, split off where needed.
    fn select(&mut self, class: Class, lanes: u64) -> impl Iterator<Item = &mut Cohort> {
        let cohorts = &mut self.cohorts[class as usize];
        for at in 0..cohorts.len() {
            let (inside, outside) = (cohorts[at].lanes & lanes, cohorts[at].lanes & !lanes);
            if inside != 0 && outside != 0 {
                cohorts[at].lanes = inside;
                cohorts.push(Cohort { lanes: outside, ..cohorts[at].clone() });
            }
        }
        cohorts.iter_mut().filter(move |cohort| cohort.lanes & lanes != 0)
    }

    /// Acquires, then releases, as `semantics` says.
    pub fn fence(&mut self, lanes: u64, classes: Classes, scope: Scope, semantics: Semantics) {
        let Some(reach) = Reach::of(scope) else { return };
        let standing = self.standing;
        for class in classes.iter() {
            for cohort in self.select(class, lanes) {
                if semantics.contains(Semantics::ACQUIRE) && !cohort.pending.is_empty() {
                    cohort.known.join(&cohort.pending.within(&standing, reach));
                }
                if semantics.contains(Semantics::RELEASE) {
                    let clock = cohort.known.with_own(&standing, cohort.lanes);
                    let narrowest = (reach as usize).min(Reach::Workgroup as usize);
                    for offer in &mut cohort.offers[narrowest..=reach as usize] {
                        match semantics.contains(Semantics::ACQUIRE) {
                            true => offer.flushed.join(&clock),
                            false => offer.released.join(&clock),
                        }
                    }
                }
            }
        }
    }

    /// Hands round what `lanes` have released, as a control barrier in the subgroup does.
    pub fn meet_in_subgroup(&mut self, lanes: u64) {
        for class in Class::ALL {
            let mut all = Offer::default();
            for cohort in self.select(class, lanes) {
                cohort.offers[..=Reach::Workgroup as usize].iter().for_each(|it| all.join(it));
            }
            self.select(class, lanes).for_each(|cohort| cohort.receive(&all));
            self.merge_cohorts(class);
        }
    }

    /// Hands round what all subgroups have released, as a control barrier in the workgroup does.
    pub fn meet_in_workgroup(orders: &mut [&mut Self]) {
        for order in orders.iter_mut() {
            let mut cohorts = order.cohorts.iter().flatten();
            if cohorts.any(|cohort| !cohort.offers[Reach::Subgroup as usize].is_empty()) {
                order.meet_in_subgroup(u64::MAX);
            }
        }
        for class in Class::ALL {
            let (mut near, mut far) = (Offer::default(), Offer::default());
            for cohort in orders.iter().flat_map(|order| &order.cohorts[class as usize]) {
                near.join(&cohort.offers[Reach::Workgroup as usize]);
                far.join(&cohort.offers[Reach::Device as usize]);
            }
            for order in orders.iter_mut() {
                for cohort in &mut order.cohorts[class as usize] {
                    cohort.receive(&near);
                    // One invocation's atomic may now speak for the whole workgroup's fences.
                    cohort.offers = [Offer::default(), Offer::default(), far.clone()];
                }
                order.merge_cohorts(class);
            }
        }
    }

    fn merge_cohorts(&mut self, class: Class) {
        self.cohorts[class as usize].dedup_by(|later, earlier| {
            let is_same = later.is_same(earlier);
            earlier.lanes |= if is_same { later.lanes } else { 0 };
            is_same
        });
    }

    /// Whether an atomic write would have anything to hand on.
    pub fn has_offers(&self) -> bool {
        self.cohorts.iter().flatten().flat_map(|cohort| &cohort.offers).any(|it| !it.is_empty())
    }

    /// Tells apart the subgroups or workgroups that `reach` confines an offer to.
    fn audience(&self, reach: Reach) -> u64 {
        let workgroup = u64::from(self.standing.workgroup) << 32;
        match reach {
            Reach::Subgroup => workgroup | self.standing.first as u64,
            Reach::Workgroup => workgroup,
            Reach::Device => 0,
        }
    }

    /// An atomic write by `lane`.
    pub fn post(&self, lane: usize, mailbox: &mut Mailbox) {
        for class in Class::ALL {
            let cohorts = self.cohorts[class as usize].iter();
            let offers = cohorts.filter(|it| it.lanes >> lane & 1 != 0).flat_map(|it| &it.offers);
            let reaches = [Reach::Subgroup, Reach::Workgroup, Reach::Device];
            for (offer, reach) in offers.zip(reaches).filter(|(offer, _)| !offer.is_empty()) {
                let key = (class, reach, self.audience(reach));
                let at = mailbox.0.iter().rposition(|entry| entry.0 == key).unwrap_or_else(|| {
                    mailbox.0.push((key, Clock::default()));
                    mailbox.0.len() - 1
                });
                mailbox.0[at].1.join(&offer.released);
                mailbox.0[at].1.join(&offer.flushed);
            }
        }
    }

    /// An atomic read by `lane`. Returns a measure of the work that it took.
    pub fn collect(&mut self, lane: usize, mailbox: &Mailbox) -> usize {
        let mut work = mailbox.0.len();
        for &((class, reach, audience), ref clock) in &mailbox.0 {
            if audience == self.audience(reach) {
                self.select(class, 1 << lane).for_each(|cohort| cohort.pending.join(clock));
                work += clock.0.len();
            }
        }
        work
    }
}
