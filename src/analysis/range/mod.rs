//! Bounds on the values of scalars.
//!
//! They are worked out on demand from definitions alone, so they hold wherever a value is used,
//! and outlive edits that keep values the same. Nothing is assumed of an undefined result.

mod float;
mod int;

use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::ir::{Function, Globals, Src, Value};
use crate::ops::Stage;
pub use float::FloatRange;
pub use int::IntRange;

/// How many definitions one question follows in a row.
const MAX_DEPTH: usize = 32;

/// What has been worked out for each component of each value.
struct Memo<T> {
    /// Where a value's components are in `entries`.
    places: Vec<Range<u32>>,
    entries: Vec<Option<T>>,
}

impl<T: Copy> Memo<T> {
    const NEW: Self = Self { places: Vec::new(), entries: Vec::new() };

    fn get(&self, value: Value, component: u8) -> Option<T> {
        self.entries[self.places.get(value.index())?.clone().nth(component.into())? as usize]
    }

    /// The position of a component in `entries`.
    fn place(&mut self, func: &Function, value: Value, component: u8) -> usize {
        if value.index() >= self.places.len() {
            self.places.resize(func.inst_capacity(), 0..0);
            self.entries.reserve(func.inst_capacity() / 4);
        }
        let place = &mut self.places[value.index()];
        if place.len() <= component.into() {
            let start = self.entries.len() as u32;
            *place = start..start + u32::from(func.components(value).max(component + 1));
            self.entries.resize(place.end as usize, None);
        }
        place.start as usize + usize::from(component)
    }
}

/// The ranges that have been asked for in one function.
pub struct Ranges {
    workgroup_size: Option<[u32; 3]>,
    invocations: Option<u64>,
    ints: Memo<IntRange>,
    floats: Memo<FloatRange>,
    depth: usize,
}

impl Ranges {
    pub fn new(globals: &Globals) -> Self {
        let has_workgroups = globals.stage.has_workgroups();
        let workgroup_size = has_workgroups.then(|| globals.header.workgroup_size()).flatten();
        // RADV launches a lowered mesh shader with more invocations than its header says, and
        // tells the extra ones by their index.
        let invocations =
            workgroup_size.filter(|_| globals.stage != Stage::Mesh).and_then(|size| {
                size.into_iter().try_fold(1u64, |total, count| total.checked_mul(count.into()))
            });
        Self { workgroup_size, invocations, ints: Memo::NEW, floats: Memo::NEW, depth: 0 }
    }

    /// The range of the first component of `src`, read as an unsigned integer.
    #[inline]
    pub fn int(&mut self, func: &Function, src: Src) -> IntRange {
        let (value, component) = (src.value, src.swizzle.get(0));
        match func.constant(value) {
            Some(values) => IntRange::exactly(values[usize::from(component)]),
            None => (self.ints.get(value, component))
                .unwrap_or_else(|| self.new_int(func, value, component)),
        }
    }

    #[inline(never)]
    fn new_int(&mut self, func: &Function, value: Value, component: u8) -> IntRange {
        let unknown = IntRange::any(func.bits(value));
        let compute = |ranges: &mut Self| ranges.compute_int(func, value, component);
        let place = self.ints.place(func, value, component);
        self.remembered(|ranges| &mut ranges.ints.entries[place], unknown, compute)
    }

    /// The range of the first component of `src`, read as a float.
    pub fn float(&mut self, func: &Function, src: Src) -> FloatRange {
        let (value, component) = (src.value, src.swizzle.get(0));
        if let Some(values) = func.constant(value) {
            return FloatRange::exactly(values[usize::from(component)], func.bits(value));
        }
        let compute = |ranges: &mut Self| ranges.compute_float(func, value, component);
        let place = self.floats.place(func, value, component);
        self.remembered(|ranges| &mut ranges.floats.entries[place], FloatRange::ANY, compute)
    }

    fn remembered<T: Copy>(
        &mut self,
        entry: impl Fn(&mut Self) -> &mut Option<T>,
        unknown: T,
        compute: impl FnOnce(&mut Self) -> Option<T>,
    ) -> T {
        if let Some(known) = *entry(self) {
            return known;
        }
        if self.depth == MAX_DEPTH {
            return unknown;
        }
        // A loop's phi may come back to itself.
        *entry(self) = Some(unknown);
        self.depth += 1;
        let range = compute(self);
        self.depth -= 1;
        *entry(self).insert(range.unwrap_or(unknown))
    }
}
