//! Shader calls, whose callees are opaque, and ray queries.

use super::{Compiled, Compiler};
use crate::case::Resource;
use crate::interp::generator::Usage;
use crate::interp::program::{Exposure, Place, Preset, Slots, Space, Step};
use crate::ir::{Inst, Value};
use crate::ops::{self, AluOp, IntrinsicOp as Op, Modes, idx};

/// An address in a payload's memory is the invocation, the call and a digest of the member.
const INVOCATION_BYTES: u64 = 1 << 52;
const CALL_BYTES: u64 = 1 << 42;
const VECTOR_BYTES: u64 = 128;

impl Compiler<'_> {
    /// `None` if `op` is of another family.
    pub(super) fn ray_operation(&mut self, inst: Inst, op: Op) -> Compiled<Option<Slots>> {
        let func = self.func();
        let mut result = Slots::new();
        match op {
            Op::TraceRay | Op::ExecuteCallable => {
                let payload = func.srcs(inst).len() - 1;
                let arguments = self.arguments(inst, payload)?;
                self.exchange_payload(func.src(inst, payload))?;
                self.signal(op.name(), arguments, &[Exposure::Buffers]);
                self.count_call();
            }
            Op::ReportRayIntersection => {
                let arguments = self.arguments(inst, 2)?;
                self.signal(op.name(), arguments, &[Exposure::Buffers, Exposure::RayData]);
                let place = self.of_this_call("ray accepted");
                let access = self.access(place, Modes::SYSTEM, 1, ops::Access::empty());
                let is_accepted = self.load_vector(access, 1, 0, Usage::BOOL)[0];
                result = self.boolean(inst, is_accepted);
                self.count_call();
            }
            Op::IgnoreRayIntersection | Op::AcceptRayIntersection | Op::TerminateRay => {
                self.signal(op.name(), Vec::new(), &[]);
                self.push(Step::Halt);
            }
            _ if op.name().starts_with("rq_") => result = self.ray_query(inst, op)?,
            _ => return Ok(None),
        }
        Ok(Some(result))
    }

    fn count_call(&mut self) {
        let next = self.op_with(AluOp::Iadd, 32, self.call_count, 1);
        self.push(Step::Move([(next, self.call_count)].into()));
    }

    fn of_this_call(&mut self, name: &str) -> Place {
        Place::new(Space::Fixed(Resource::named(name)), 0)
            .plus_scaled(self.preset(Preset::Row), INVOCATION_BYTES)
            .plus_scaled(self.call_count, CALL_BYTES)
    }

    /// What the callee reads is an output, and what it leaves is an input.
    fn exchange_payload(&mut self, payload: Value) -> Compiled<()> {
        let (pointer, plain) = (self.pointer(payload)?, ops::Access::empty());
        for (leaf, shape, path) in self.leaves(&pointer)? {
            let [sent, returned] = ["payload sent", "payload returned"].map(|name| {
                let place =
                    self.of_this_call(name).plus(path % CALL_BYTES / VECTOR_BYTES * VECTOR_BYTES);
                self.access(place, Modes::SYSTEM, shape.bits, plain)
            });
            let own = self.access_through(&leaf, shape.bits, plain)?;
            let (stride, usage) = (leaf.component_stride(shape.bits), self.usage_of(leaf.ty));
            let old = self.load_vector(own.clone(), shape.components, stride, usage);
            self.store(sent, &old, u16::MAX, stride);
            let new = self.load_vector(returned, shape.components, stride, usage);
            self.store(own, &new, u16::MAX, stride);
        }
        Ok(())
    }

    /// A query's variable holds a digest of all that was done to it, which decides its answers.
    fn ray_query(&mut self, inst: Inst, op: Op) -> Compiled<Slots> {
        let func = self.func();
        let pointer = self.pointer(func.src(inst, 0))?;
        let access = self.access_through(&pointer, 32, ops::Access::empty())?;
        let mut history = vec![(self.constant(op as u64), 32)];
        if op != Op::RqInitialize {
            history.push((self.load_vector(access.clone(), 1, 0, Usage::empty())[0], 32));
        }
        for src in &func.srcs(inst)[1..] {
            history.extend(self.sized(src.value)?);
        }
        if op == Op::RqLoad {
            let value =
                func.index(inst, idx::RAY_QUERY_VALUE).map_or("", |it| &self.globals.names[it]);
            let numbers = [
                func.index(inst, idx::BASE) as u32,
                func.index(inst, idx::COMMITTED),
                func.index(inst, idx::COLUMN),
            ];
            history.extend(numbers.map(|number| (self.constant(number.into()), 32)));
            return Ok(self.looked_up(
                format!("ray query {value}").trim_end(),
                history,
                func.shape(inst),
            ));
        }
        let state = self.hash(history);
        self.store(access, &[state], 1, 0);
        if op != Op::RqProceed {
            return Ok(Slots::new());
        }
        let goes_on = self.op_with(AluOp::Bitnz, 32, state, 0);
        Ok(self.boolean(inst, goes_on))
    }
}
