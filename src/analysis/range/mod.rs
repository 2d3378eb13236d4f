//! Bounds on the values of scalars.
//!
//! They are worked out on demand from definitions alone, so they hold wherever a value is used,
//! and outlive edits that keep values the same. Nothing is assumed of an undefined result.

mod float;
mod int;

use rustc_hash::FxHashMap;

use crate::ir::{Function, Globals, Src, Value};
use crate::ops::Stage;
pub use float::FloatRange;
pub use int::IntRange;

/// How many definitions one question follows in a row.
const MAX_DEPTH: usize = 32;

/// The ranges that have been asked for in one function.
pub struct Ranges {
    workgroup_size: Option<[u32; 3]>,
    invocations: Option<u64>,
    ints: FxHashMap<(Value, u8), IntRange>,
    floats: FxHashMap<(Value, u8), FloatRange>,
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
        let (ints, floats) = Default::default();
        Self { workgroup_size, invocations, ints, floats, depth: 0 }
    }

    /// The range of the first component of `src`, read as an unsigned integer.
    pub fn int(&mut self, func: &Function, src: Src) -> IntRange {
        let (value, component) = (src.value, src.swizzle.get(0));
        if let Some(values) = func.constant(value) {
            return IntRange::exactly(values[usize::from(component)]);
        }
        let unknown = IntRange::any(func.bits(value));
        let compute = |ranges: &mut Self| ranges.compute_int(func, value, component);
        self.remembered(|ranges| &mut ranges.ints, (value, component), unknown, compute)
    }

    /// The range of the first component of `src`, read as a float.
    pub fn float(&mut self, func: &Function, src: Src) -> FloatRange {
        let (value, component) = (src.value, src.swizzle.get(0));
        if let Some(values) = func.constant(value) {
            return FloatRange::exactly(values[usize::from(component)], func.bits(value));
        }
        let compute = |ranges: &mut Self| ranges.compute_float(func, value, component);
        self.remembered(|ranges| &mut ranges.floats, (value, component), FloatRange::ANY, compute)
    }

    fn remembered<T: Copy>(
        &mut self,
        table: impl Fn(&mut Self) -> &mut FxHashMap<(Value, u8), T>,
        key: (Value, u8),
        unknown: T,
        compute: impl FnOnce(&mut Self) -> Option<T>,
    ) -> T {
        if let Some(&known) = table(self).get(&key) {
            return known;
        }
        if self.depth == MAX_DEPTH {
            return unknown;
        }
        // A loop's phi may come back to itself.
        table(self).insert(key, unknown);
        self.depth += 1;
        let range = compute(self);
        self.depth -= 1;
        range.inspect(|&range| _ = table(self).insert(key, range)).unwrap_or(unknown)
    }
}
