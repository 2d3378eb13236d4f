//! A record of accesses that answers "has anything touched this path since then?".
//!
//! Each access stamps its time on a few counters, and a question reads a few. Nothing is ever
//! searched for or struck out, so a barrier costs the same however much is known.

use cranelift_entity::EntityRef;

use super::{Aliases, Path, Scoped, Touch, aliasing_modes};
use crate::ir::{Function, Inst};
use crate::ops::Modes;

/// How many paths a question visits before it assumes the worst.
const MAX_VISITS: u32 = 96;

/// The number of events so far.
pub type Time = u32;

/// What an event touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    Path(Path),
    Modes(Modes),
}

impl Area {
    pub fn of(aliases: &mut Aliases, func: &Function, touch: &Touch) -> Self {
        aliases.touched_path(func, touch).map_or(Self::Modes(touch.modes), Self::Path)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub area: Area,
    pub inst: Inst,
}

/// The latest event of some kind, and the latest from another root than that one's.
#[derive(Clone, Copy, Default)]
struct Latest {
    time: Time,
    root: Option<Path>,
    other: Time,
}

impl Latest {
    fn then(self, time: Time, root: Path) -> Self {
        Self { time, root: Some(root), other: self.except(root) }
    }

    fn except(self, root: Path) -> Time {
        if self.root == Some(root) { self.other } else { self.time }
    }
}

#[derive(Clone, Copy, Default)]
struct ModeStamps {
    /// Events that have no path.
    anywhere: Time,
    /// Events through pointers to no known object.
    loose: Time,
    all: Latest,
}

#[derive(Clone, Copy, Default)]
struct PathStamps {
    whole: Time,
    /// The path or any part of it.
    within: Time,
    /// Parts behind a step that is not constant.
    indexed: Time,
}

/// The events on the way to one point of a function.
#[derive(Default)]
pub struct Journal {
    events: Vec<Event>,
    modes: Scoped<ModeStamps>,
    objects: Scoped<Latest>,
    paths: Scoped<PathStamps>,
}

/// An earlier state of a [`Journal`].
#[derive(Clone, Copy)]
pub struct Mark([usize; 4]);

fn positions(modes: Modes) -> impl Iterator<Item = usize> {
    let rest = |&bits: &u32| Some(bits & (bits - 1)).filter(|&bits| bits != 0);
    let first = Some(modes.bits()).filter(|&bits| bits != 0);
    std::iter::successors(first, rest).map(|bits| bits.trailing_zeros() as usize)
}

impl Journal {
    pub fn now(&self) -> Time {
        self.events.len() as Time
    }

    pub fn record(&mut self, aliases: &Aliases, area: Area, inst: Inst) {
        if area == Area::Modes(Modes::empty()) {
            return;
        }
        self.events.push(Event { area, inst });
        let now = self.now();
        match area {
            Area::Path(path) => self.stamp(aliases, path, now),
            Area::Modes(modes) => {
                for mode in positions(aliasing_modes(modes)) {
                    self.modes.set(mode, ModeStamps { anywhere: now, ..*self.modes.get(mode) });
                }
            }
        }
    }

    fn stamp(&mut self, aliases: &Aliases, path: Path, now: Time) {
        let node = &aliases.nodes[path];
        for mode in positions(node.modes) {
            let old = *self.modes.get(mode);
            let loose = if node.object.is_none() { now } else { old.loose };
            self.modes.set(mode, ModeStamps { loose, all: old.all.then(now, node.root), ..old });
        }
        if let Some(object) = node.object.expand().map(Path::index) {
            self.objects.set(object, self.objects.get(object).then(now, node.root));
        }
        let mut is_indexed = false;
        for each in aliases.ancestors(path) {
            let old = *self.paths.get(each.index());
            let whole = if each == path { now } else { old.whole };
            let indexed = if is_indexed { now } else { old.indexed };
            self.paths.set(each.index(), PathStamps { whole, within: now, indexed });
            is_indexed = !aliases.step(each).is_constant();
        }
    }

    /// An instruction after `since` that may have touched `path`.
    pub fn touched(&self, aliases: &Aliases, path: Path, since: Time) -> Option<Inst> {
        if since == self.now() {
            return None;
        }
        let node = &aliases.nodes[path];
        let object = node.object.expand();
        let from_other_roots = positions(node.modes)
            .map(|mode| self.modes.get(mode))
            .map(|stamps| match object {
                Some(_) => stamps.anywhere.max(stamps.loose),
                None => stamps.anywhere.max(stamps.all.except(node.root)),
            })
            .chain(object.map(|object| self.objects.get(object.index()).except(node.root)));
        let time = from_other_roots.max().filter(|&time| time > since).or_else(|| {
            let mut search = Search { journal: self, aliases, since, visits: 0 };
            search.visit(node.root, &aliases.lineage(path)[1..])
        })?;
        Some(self.events[time as usize - 1].inst)
    }

    pub fn mark(&self) -> Mark {
        Mark([self.events.len(), self.modes.mark(), self.objects.mark(), self.paths.mark()])
    }

    /// Forgets the events since `mark`, and returns at least one for each area.
    pub fn roll_back(&mut self, Mark([events, modes, objects, paths]): Mark) -> Vec<Event> {
        self.modes.roll_back(modes);
        self.objects.roll_back(objects);
        self.paths.roll_back(paths);
        let mut forgotten = self.events.split_off(events);
        if forgotten.len() > 16 {
            let mut seen = rustc_hash::FxHashSet::default();
            forgotten.retain(|event| seen.insert(event.area));
        }
        forgotten
    }

    pub fn replay(&mut self, aliases: &Aliases, events: &[Event]) {
        events.iter().for_each(|event| self.record(aliases, event.area, event.inst));
    }
}

/// A walk down the paths of one root that may overlap a given one.
struct Search<'a> {
    journal: &'a Journal,
    aliases: &'a Aliases<'a>,
    since: Time,
    visits: u32,
}

impl Search<'_> {
    /// `rest` holds the steps of the given path that lie below the level of `path`.
    fn visit(&mut self, path: Path, rest: &[Path]) -> Option<Time> {
        let (aliases, stamps) = (self.aliases, self.journal.paths.get(path.index()));
        if stamps.within <= self.since {
            return None;
        }
        let Some((&next, rest)) = rest.split_first() else { return Some(stamps.within) };
        if stamps.whole > self.since {
            return Some(stamps.whole);
        }
        let step = aliases.step(next);
        let [constant, indexed] = aliases.nodes[path].children.map(|first| first.expand());
        let mut lists = [indexed.filter(|_| stamps.indexed > self.since), constant];
        if step.is_constant() {
            lists[1] = None;
            let is_own = aliases.parent(next) == Some(path);
            let same = if is_own { Some(next) } else { aliases.find_child(path, step) };
            if let Some(time) = same.and_then(|child| self.visit(child, rest)) {
                return Some(time);
            }
        }
        let siblings = |&child: &Path| aliases.nodes[child].sibling.expand();
        for child in lists.into_iter().flat_map(|first| std::iter::successors(first, siblings)) {
            self.visits += 1;
            if self.visits > MAX_VISITS {
                return Some(stamps.within);
            }
            if step.may_meet(aliases.step(child))
                && let Some(time) = self.visit(child, rest)
            {
                return Some(time);
            }
        }
        None
    }
}
