//! Sends each intrinsic to its selection, and selects barriers and system values.

use super::{Selected, Selector, Words};
use crate::amd::isa::{Argument, HardwareRegister, op};
use crate::amd::mir::{self, Marks, Op, Operand, Storage};
use crate::ir::Inst;
use crate::ops::IntrinsicOp::{self, *};
use crate::ops::{Barrier, Modes, Semantics};

/// Vulkan's guaranteed limit, which RADV exceeds only along x.
const MAX_WORKGROUPS_YZ: u64 = 65535;

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst, op: IntrinsicOp) -> Selected {
        let first = self.func.srcs(inst).first().copied();
        match op {
            LoadUbo | LoadSsbo | LoadShared | LoadGlobal | LoadGlobalConstant | LoadScratch
            | LoadPushConstant => return self.load(inst, op),
            StoreSsbo | StoreShared | StoreGlobal | StoreScratch => return self.store(inst, op),
            SsboAtomic | SsboAtomicSwap | SharedAtomic | SharedAtomicSwap | GlobalAtomic
            | GlobalAtomicSwap => return self.atomic(inst, op),
            IntrinsicOp::Barrier => {
                return self.barrier(self.func.as_barrier(inst).unwrap_or_default());
            }
            GetSsboSize | GetUboSize => {
                let descriptor = self.buffer_descriptor(self.func.src(inst, 0))?;
                self.define(inst, &[descriptor.part(2)]);
            }
            Demote | DemoteIf => self.kill(first, false),
            Terminate | TerminateIf | Discard | DiscardIf => self.kill(first, true),
            IsHelperInvocation | LoadHelperInvocation if self.func.bits(inst) == 1 => {
                let helpers = self.helper_lanes();
                self.define(inst, &[helpers]);
            }
            _ if op.info().src_named("image").is_some() => return self.image(inst, op),
            Nop | Use => {}
            _ => {
                let words = self.system_value(inst, op).or_else(|| self.subgroup(inst, op));
                let words = words.ok_or_else(|| self.unselectable(inst, op))?;
                self.define(inst, &words);
            }
        }
        Ok(())
    }

    fn unselectable(&self, inst: Inst, op: IntrinsicOp) -> Box<crate::diag::Diagnostic> {
        let deref = self.func.srcs(inst).first().and_then(|src| self.func.as_deref(src.value));
        match deref {
            Some(deref) => {
                self.unsupported(format_args!("`{}` of {} memory", op.name(), deref.modes))
            }
            None => self.unsupported(format_args!("`{}`", op.name())),
        }
    }

    fn system_value(&mut self, inst: Inst, op: IntrinsicOp) -> Option<Words> {
        let is_compute = self.globals.stage == crate::ops::Stage::Compute;
        let (bits, header) = (self.func.bits(inst), &self.program.header);
        let words: Words = match op {
            LoadSubgroupSize => [Operand::word(self.machine.lanes())][..].into(),
            LoadSubgroupInvocation => [self.lane_index()][..].into(),
            ShaderClock => self.clock()[..].into(),
            _ if !is_compute => return None,
            LoadNumSubgroups => [Operand::word(header.waves())][..].into(),
            LoadWorkgroupSize => header.workgroup_size.map(Operand::word)[..].into(),
            LoadSubgroupId => [self.wave_index()][..].into(),
            LoadLocalInvocationIndex => [self.local_index()][..].into(),
            LoadLocalInvocationId => (0..3).map(|axis| self.local_id(axis)).collect(),
            LoadWorkgroupId | LoadWorkgroupIdZeroBase => {
                (0..3).map(|axis| self.workgroup_id(inst, axis)).collect()
            }
            LoadBaseWorkgroupId | LoadBaseGlobalInvocationId => [Operand::ZERO; 3][..].into(),
            LoadNumWorkgroups => {
                self.workgroup_counts().words().take(3).map(Operand::from).collect()
            }
            _ => return None,
        };
        let used = words.into_iter().take(self.func.components(inst).into());
        Some(
            used.flat_map(|word| [word, Operand::ZERO].into_iter().take(bits.div_ceil(32).into()))
                .collect(),
        )
    }

    /// An axis that nothing reads takes no SGPR.
    fn workgroup_id(&mut self, inst: Inst, axis: u8) -> Operand {
        let func = self.func;
        let reads = |each: crate::ir::Use| {
            let swizzle = func.srcs(each.user)[each.position].swizzle;
            swizzle.is_empty() || swizzle.mask() >> axis & 1 != 0
        };
        if !func.uses(inst).any(reads) {
            return Operand::Undef;
        }
        let id = self.argument(Argument::WorkgroupId(axis)).into();
        self.bounded(id, if axis == 0 { u64::MAX } else { MAX_WORKGROUPS_YZ })
    }

    fn clock(&mut self) -> [Operand; 2] {
        let halves = if self.has(op::s_memtime) {
            self.op(op::s_memtime, &[]).halves()
        } else {
            let cycles =
                HardwareRegister { id: HardwareRegister::SHADER_CYCLES, offset: 0, size: 20 };
            [self.op(op::s_getreg_b32, &[Operand::Immediate(cycles.encode())]), Operand::ZERO]
        };
        self.last().marks |= Marks::PINNED;
        halves
    }

    /// Emits the `p_barrier` for a NIR barrier.
    pub fn barrier(&mut self, barrier: Barrier) -> Selected {
        if barrier.semantics.intersects(Semantics::AVAILABLE | Semantics::VISIBLE) {
            let error = self.refuse("a barrier with AVAILABLE or VISIBLE cannot be selected");
            return Err(error
                .help("`lower-memory-model` turns them into coherent accesses")
                .into());
        }
        let in_stage = self.stage.barrier_storage(self, barrier)?;
        let by_mode = [
            (Modes::BUFFER, Storage::BUFFER | Storage::IMAGE),
            (Modes::IMAGE, Storage::IMAGE),
            (Modes::SHARED, in_stage & Storage::SHARED),
            (Modes::SHADER_OUT, in_stage & Storage::OUTPUT),
            (Modes::TASK_PAYLOAD, Storage::TASK_PAYLOAD),
        ];
        let named = by_mode.into_iter().filter(|&(modes, _)| barrier.modes.intersects(modes));
        let barrier = mir::Barrier {
            storage: named.map(|(_, storage)| storage).collect(),
            orders_memory: barrier.semantics.intersects(Semantics::ACQ_REL),
            scope: barrier.memory_scope,
            execution_scope: barrier.execution_scope,
        };
        self.emit(mir::Inst::pseudo(Op::Barrier(barrier), &[], &[]));
        Ok(())
    }
}
