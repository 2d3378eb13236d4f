//! Computes the IDs and indices of a workgroup's invocations from the local and workgroup IDs.

use crate::ir::{Builder, Function, Globals, Progress, Shape, Src, Value};
use crate::ops::{BaseType, IntrinsicOp};
use crate::passes::{Context, Pass};

pub const PASS: Pass = Pass::function(
    "lower-compute-system-values",
    "Computes global IDs and invocation indices from the local and workgroup IDs",
    run,
)
.differences(
    "There are no driver options: every ID starts at 0, and the local ID is the given one.",
)
.idempotent();

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    let lowered = lower_compute_system_values(func, globals);
    cx.count("loads lowered", lowered);
    (lowered > 0).into()
}

/// Returns how many loads were replaced.
pub fn lower_compute_system_values(func: &mut Function, globals: &Globals) -> usize {
    let mut lowered = 0;
    if globals.stage.has_workgroups() {
        let size = globals.header.workgroup_size();
        let _ = func.rewrite_intrinsics(|b, inst, op| {
            let value = Grid { size, bits: b.func.bits(inst) }.lower(b, op);
            lowered += usize::from(value.is_some());
            value.into()
        });
    }
    lowered
}

/// Builds integers of one width.
struct Grid {
    /// Of a workgroup, unless it is chosen at run time.
    size: Option<[u32; 3]>,
    bits: u8,
}

impl Grid {
    fn lower(&self, b: &mut Builder, op: IntrinsicOp) -> Option<Value> {
        use IntrinsicOp as Op;
        Some(match op {
            Op::LoadWorkgroupSize if self.size.is_some() => self.workgroup_size(b),
            Op::LoadGlobalSize => self.global_size(b),
            Op::LoadGlobalInvocationId | Op::LoadGlobalInvocationIdZeroBase => self.global_id(b),
            Op::LoadLocalInvocationIndex => {
                let id = self.load(b, Op::LoadLocalInvocationId);
                if let Some([_, 1, 1]) = self.size {
                    return Some(b.channel(id, 0));
                }
                let size = self.workgroup_size(b);
                linear_index(b, id, size)
            }
            Op::LoadGlobalInvocationIndex => {
                let (id, size) = (self.global_id(b), self.global_size(b));
                linear_index(b, id, size)
            }
            _ => return None,
        })
    }

    fn load(&self, b: &mut Builder, op: IntrinsicOp) -> Value {
        let words = b.load(op, Shape::new(32, 3));
        b.resize(words, BaseType::Uint, self.bits)
    }

    fn workgroup_size(&self, b: &mut Builder) -> Value {
        match self.size {
            Some(size) => b.constant(self.bits, &size.map(u64::from)),
            None => self.load(b, IntrinsicOp::LoadWorkgroupSize),
        }
    }

    fn global_size(&self, b: &mut Builder) -> Value {
        let (count, size) = (self.load(b, IntrinsicOp::LoadNumWorkgroups), self.workgroup_size(b));
        b.imul(count, size)
    }

    fn global_id(&self, b: &mut Builder) -> Value {
        let (group, size) = (self.load(b, IntrinsicOp::LoadWorkgroupId), self.workgroup_size(b));
        let (first, local) =
            (b.imul(group, size), self.load(b, IntrinsicOp::LoadLocalInvocationId));
        b.iadd(first, local)
    }
}

/// `x + width * (y + height * z)`.
fn linear_index(b: &mut Builder, id: Value, size: Value) -> Value {
    let index = [1, 0].into_iter().fold(id.component(2), |outer: Src, axis| {
        let skipped = b.imul(outer, size.component(axis));
        b.iadd(skipped, id.component(axis)).into()
    });
    index.value
}
