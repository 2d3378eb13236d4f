//! Comparing two paths, or two instructions.

use super::address::Word;
use super::paths::descriptor;
use super::{Address, Aliases, Effects, Path, Step, Target, Touch, aliasing_modes};
use crate::ir::{Function, Inst};
use crate::ops::{Access, Modes};

impl Aliases<'_> {
    /// Whether two paths may share a byte.
    pub fn may_overlap(&self, a: Path, b: Path) -> bool {
        let (first, second) = (&self.nodes[a], &self.nodes[b]);
        if first.root == second.root {
            let pairs = self.lineage(a).into_iter().zip(self.lineage(b));
            return pairs.skip(1).all(|(a, b)| self.step(a).may_meet(self.step(b)));
        }
        first.modes.intersects(second.modes)
            && (first.object.is_none() || second.object.is_none() || first.object == second.object)
    }

    /// Whether all of `inner` is surely in `outer`.
    pub fn contains(&self, outer: Path, inner: Path) -> bool {
        let (outer, inner) = (self.lineage(outer), self.lineage(inner));
        let covers =
            |(&a, &b): (&Path, &Path)| [self.step(b), Step::Wildcard].contains(&self.step(a));
        outer[0] == inner[0] && outer.len() <= inner.len() && outer.iter().zip(&inner).all(covers)
    }

    /// The longest start of `path` that has no wildcard.
    pub fn before_wildcards(&self, path: Path) -> Path {
        let wildcards = self.ancestors(path).filter(|&each| self.step(each) == Step::Wildcard);
        wildcards.filter_map(|each| self.parent(each)).last().unwrap_or(path)
    }

    /// The path that holds all that an access goes to, if it goes through a deref.
    pub fn touched_path(&mut self, func: &Function, touch: &Touch) -> Option<Path> {
        match touch.target {
            Target::Deref(deref) => Some(self.path(func, deref)),
            Target::From(deref) => {
                let path = self.path(func, deref);
                Some(self.root_of(path))
            }
            Target::Address | Target::Anywhere => None,
        }
    }

    /// Whether the order of two instructions matters to memory, when `first` runs first.
    pub fn must_precede(&mut self, func: &Function, first: Inst, second: Inst) -> bool {
        let (Some(a), Some(b)) = (Effects::of(func, first), Effects::of(func, second)) else {
            return false;
        };
        let synchronize = |fence: &Effects, other: &Effects| {
            fence.is_fence() && (other.is_fence() || other.may_signal())
        };
        let conflict = |x: &Touch| {
            b.touches.iter().any(|y| {
                (x.access & y.access).intersects(Access::VOLATILE | Access::ATOMIC)
                    || (x.writes || y.writes) && self.may_alias(func, (first, x), (second, y))
            })
        };
        a.may_exit
            || aliasing_modes(a.acquires).intersects(b.modes())
            || aliasing_modes(b.releases).intersects(a.modes())
            || synchronize(&a, &b)
            || synchronize(&b, &a)
            || a.touches.iter().any(conflict)
    }

    /// Whether two accesses, each with its instruction, may share a byte.
    pub fn may_alias(&mut self, func: &Function, a: (Inst, &Touch), b: (Inst, &Touch)) -> bool {
        let ((first, x), (second, y)) = (a, b);
        if (x.access | y.access).contains(Access::REORDERABLE) {
            return false;
        }
        if let (Some(a), Some(b)) = (self.touched_path(func, x), self.touched_path(func, y)) {
            return self.may_overlap(a, b);
        }
        if !aliasing_modes(x.modes).intersects(y.modes) {
            return false;
        }
        let (Some(a), Some(b)) = (Address::of(func, first), Address::of(func, second)) else {
            return true;
        };
        a.overlaps(&b).unwrap_or_else(|| {
            let is_restrict = (x.access | y.access).contains(Access::RESTRICT);
            !(x.modes == Modes::SSBO && y.modes == Modes::SSBO)
                || self.may_be_one_buffer(func, &a, &b, is_restrict)
        })
    }

    fn may_be_one_buffer(
        &mut self,
        func: &Function,
        a: &Address,
        b: &Address,
        is_restrict: bool,
    ) -> bool {
        match (&a.buffer[..], &b.buffer[..]) {
            ([Word::Constant(a)], [Word::Constant(b)]) => a == b || !is_restrict,
            ([Word::Value(a), ..], [Word::Value(b), ..]) => {
                let (Some((a, _)), Some((b, _))) =
                    (descriptor(func, a.value), descriptor(func, b.value))
                else {
                    return true;
                };
                let [first, second] = [a, b].map(|each| self.bound_object(each, Modes::SSBO).0);
                a == b || !is_restrict && first == second
            }
            _ => true,
        }
    }
}
