//! Sends each intrinsic to the code for its family, and compiles those that have none.

use super::{Compiled, Compiler, Operand};
use crate::interp::program::{Exposure, Signal, Slot, Slots, Step};
use crate::ir::Inst;
use crate::ops::{
    AluOp, Barrier, BaseType, Effect, IntrinsicOp as Op, Modes, Place, RoundingMode, Scope, Stage,
    Traits, idx,
};

impl Compiler<'_> {
    /// The source that the table of intrinsics calls `name`.
    pub(super) fn named_source(&mut self, inst: Inst, name: &str) -> Compiled<Option<Slots>> {
        let position = self.func().as_intrinsic(inst).and_then(|op| op.info().src_named(name));
        let position = position.filter(|&at| at < self.func().srcs(inst).len());
        position.map(|at| self.source(inst, at)).transpose()
    }

    /// A one-bit truth as the result of `inst`, which may be a wider boolean.
    pub(super) fn boolean(&mut self, inst: Inst, truth: Slot) -> Slots {
        Slots::from_slice(&[self.convert(truth, BaseType::Bool, 1, self.func().bits(inst))])
    }

    /// A boolean source, as one bit.
    pub(super) fn condition(&mut self, inst: Inst, position: usize) -> Compiled<Slot> {
        let (slot, bits) =
            (self.scalar(inst, position)?, self.func().bits(self.func().src(inst, position)));
        Ok(self.convert(slot, BaseType::Bool, bits, 1))
    }

    pub(super) fn intrinsic(&mut self, inst: Inst, op: Op) -> Compiled<Slots> {
        let (func, name) = (self.func(), op.name());
        let one = |slot| Slots::from_slice(&[slot]);
        let nothing = |()| Slots::new();
        let is_image = op.info().src_named("image") == Some(0);
        if is_image || op.is(Traits::CONVERGENT) || name.contains("ballot") {
            self.program.interface.intrinsics.insert(op);
        }
        match op {
            Op::LoadDeref | Op::StoreDeref | Op::DerefAtomic | Op::DerefAtomicSwap => {
                self.deref_access(inst)
            }
            Op::CopyDeref => self.copy(inst).map(nothing),
            Op::MemcpyDeref => self.copy_bytes(inst).map(nothing),
            Op::DerefBufferArrayLength => self.array_length(inst).map(one),
            Op::DerefModeIs => {
                let mode = self.pointer(func.src(inst, 0))?.mode;
                let truth =
                    self.constant(func.index(inst, idx::MEMORY_MODES).contains(mode).into());
                Ok(self.boolean(inst, truth))
            }
            Op::LoadParam => match self.argument(inst) {
                Some(Operand::Scalars(slots)) => Ok(slots.clone()),
                Some(_) => Ok(self.undefined(func.shape(inst))),
                None => Err("an entry point that has parameters".into()),
            },
            Op::DeclReg => self.register(inst, op),
            Op::VulkanResourceIndex | Op::VulkanResourceReindex | Op::LoadVulkanDescriptor => {
                self.descriptor_operation(inst, op)
            }
            Op::GetSsboSize | Op::GetUboSize => self.size_query(inst).map(one),
            Op::LoadUniform => self.uniform(inst),
            Op::IsHelperInvocation => {
                let is_helper = self.is_helper();
                Ok(self.boolean(inst, is_helper))
            }
            Op::Discard
            | Op::Demote
            | Op::Terminate
            | Op::DiscardIf
            | Op::DemoteIf
            | Op::TerminateIf => {
                let condition =
                    if name.ends_with("_if") { self.condition(inst, 0)? } else { self.constant(1) };
                self.push(Step::Discard { condition, ends: !name.starts_with("demote") });
                Ok(Slots::new())
            }
            Op::BeginInvocationInterlock | Op::EndInvocationInterlock => {
                self.program.is_sequential = true;
                Ok(Slots::new())
            }
            Op::ConvertAluTypes => self.conversion(inst),
            Op::ShaderClock => Ok(self.undefined(func.shape(inst))),
            Op::Nop | Op::Use | Op::NopAmd | Op::SleepAmd | Op::DebugBreak => Ok(Slots::new()),
            Op::OptimizationBarrierVgprAmd
            | Op::OptimizationBarrierSgprAmd
            | Op::StrictWqmCoordAmd
            | Op::DerefTextureSrc => self.source(inst, 0),
            Op::IsSparseTexelsResident => {
                let code = self.scalar(inst, 0)?;
                let is_resident = self.op_with(AluOp::Ieq, func.bits(func.src(inst, 0)), code, 0);
                Ok(self.boolean(inst, is_resident))
            }
            Op::SparseResidencyCodeAnd | Op::BytePermuteAmd => {
                let sources: Compiled<Slots> =
                    (0..func.srcs(inst).len()).map(|at| self.scalar(inst, at)).collect();
                let op = if op == Op::BytePermuteAmd { AluOp::BytePermAmd } else { AluOp::Ior };
                Ok(one(self.op(op, 32, &sources?)))
            }
            Op::LoadStack | Op::StoreStack | Op::LoadFsInputInterpDeltas => {
                Err(format!("`@{name}`"))
            }
            _ if name.starts_with("interp_deref") => self.interpolate_deref(inst, op),
            _ if name.starts_with("load_barycentric") && func.components(inst) == 2 => {
                self.barycentric(inst)
            }
            _ if is_image => self.image(inst, op),
            _ if let Some(result) = self.subgroup_operation(inst, op)? => Ok(result),
            _ if let Some(result) = self.ray_operation(inst, op)? => Ok(result),
            _ => self.by_effect(inst, op),
        }
    }

    fn by_effect(&mut self, inst: Inst, op: Op) -> Compiled<Slots> {
        let (func, info) = (self.func(), op.info());
        match info.effect {
            Effect::Register => self.register(inst, op),
            Effect::Fence(_) => {
                let barrier = self.barrier(inst, op);
                self.push(Step::Barrier(barrier));
                Ok(Slots::new())
            }
            Effect::Load(place) | Effect::Store(place) | Effect::Atomic(place) => match place {
                Place::Fixed(mode @ (Modes::SHADER_IN | Modes::SHADER_OUT)) => {
                    self.varying_access(inst, mode)
                }
                Place::Fixed(mode) => self.explicit_access(inst, op, mode),
                _ => self.explicit_access(inst, op, func.index(inst, idx::MEMORY_MODES)),
            },
            Effect::None | Effect::Opaque(Modes::SHADER_OUT | Modes::TASK_PAYLOAD)
                if info.dest.is_none() =>
            {
                self.effect(inst, op).map(|()| Slots::new())
            }
            Effect::None if info.srcs.is_empty() && !op.is(Traits::CONVERGENT) => {
                self.system_intrinsic(inst, op)
            }
            Effect::None if op.is(Traits::PURE) && !info.name.contains("mode_is") => {
                self.unknown_function(inst, op)
            }
            _ => Err(format!("`@{}`", info.name)),
        }
    }

    fn barrier(&self, inst: Inst, op: Op) -> Barrier {
        let workgroup = Scope::Workgroup;
        let mut barrier =
            self.func().as_barrier(inst).or(Barrier::of_legacy(op)).unwrap_or_default();

        // Old releases give a tessellation barrier no memory scope, and mean the patch.
        let is_patch_barrier =
            self.globals.stage == Stage::TessCtrl && barrier.execution_scope >= workgroup;
        if is_patch_barrier && barrier.memory_scope == Scope::Invocation {
            barrier.memory_scope = workgroup;
        }
        barrier
    }

    /// The first `count` sources, as the arguments of a signal.
    pub(super) fn arguments(&mut self, inst: Inst, count: usize) -> Compiled<Vec<(Slot, u8)>> {
        let sources = self.func().srcs(inst).iter().take(count).map(|src| self.sized(src.value));
        Ok(sources.collect::<Compiled<Vec<_>>>()?.concat())
    }

    pub(super) fn signal(
        &mut self,
        name: &str,
        arguments: Vec<(Slot, u8)>,
        exposes: &'static [Exposure],
    ) {
        let emits = name.starts_with("emit_vertex");
        self.push(Step::Signal(Box::new(Signal { name: name.into(), arguments, emits, exposes })));
    }

    /// An intrinsic that tells the fixed-function hardware something.
    fn effect(&mut self, inst: Inst, op: Op) -> Compiled<()> {
        let func = self.func();
        let (name, count) = match op {
            Op::EmitVertex | Op::EmitVertexWithCounter => ("emit_vertex", 0),
            Op::EndPrimitive | Op::EndPrimitiveWithCounter => ("end_primitive", 0),
            Op::LaunchMeshWorkgroups | Op::LaunchMeshWorkgroupsWithPayloadDeref => {
                ("launch_mesh_workgroups", 1)
            }
            Op::SetVertexAndPrimitiveCount if self.globals.stage == Stage::Mesh => (op.name(), 2),
            // A geometry shader's counts only repeat what it has emitted.
            Op::SetVertexAndPrimitiveCount => return Ok(()),
            _ => {
                self.relies_on(&format!("`@{}`", op.name()));
                (op.name(), usize::MAX)
            }
        };
        let mut arguments = self.arguments(inst, count)?;
        let channels = func.find_index(inst, idx::ENABLED_CHANNELS);
        let channels =
            channels.or(func.find_index(inst, idx::WRITE_MASK).map(|mask| mask.0.into()));
        if let Some(channels) = channels.filter(|_| name.starts_with("export")) {
            let width = usize::from(func.components(func.src(inst, 0)));
            let is_kept = |at: usize| {
                op == Op::ExportRowAmd && at >= width || channels >> (at % width) & 1 != 0
            };
            // A compressed export enables each word's two halves.
            let is_compressed = func.index(inst, idx::FLAGS) & 1 != 0;
            let keep =
                |at: usize| if is_compressed { at < 2 && is_kept(2 * at) } else { is_kept(at) };
            arguments = arguments
                .iter()
                .enumerate()
                .filter(|&(at, _)| keep(at))
                .map(|(_, it)| *it)
                .collect();
        }
        let base = func
            .find_index(inst, idx::BASE)
            .filter(|_| count == usize::MAX)
            .map(|base| base as u32);
        let number = func.find_index(inst, idx::TARGET).or(base);
        match number.or(func.find_index(inst, idx::STREAM_ID).filter(|&stream| stream > 0)) {
            Some(number) => self.signal(&format!("{name} {number}"), arguments, &[]),
            None => self.signal(name, arguments, &[]),
        }
        if op.is(Traits::KILLS) && op != Op::DemoteSamples {
            self.push(Step::Halt);
        }
        Ok(())
    }

    fn conversion(&mut self, inst: Inst) -> Compiled<Slots> {
        let func = self.func();
        let refusal = "a `convert_alu_types` that saturates, or has this rounding";
        let types = func.index(inst, idx::SRC_TYPE).zip(func.index(inst, idx::DEST_TYPE));
        let (from, mut to) =
            types.filter(|_| func.index(inst, idx::SATURATE) == 0).ok_or(refusal)?;
        to.bits = func.bits(inst);
        let rounding = func.index(inst, idx::ROUNDING_MODE);
        let is_float = (from.base == BaseType::Float, to.base == BaseType::Float);
        let (first, op) = match (rounding, is_float) {
            (RoundingMode::Up, (true, false)) => {
                (Some(AluOp::Fceil), AluOp::conversion(from.base, to))
            }
            (RoundingMode::Down, (true, false)) => {
                (Some(AluOp::Ffloor), AluOp::conversion(from.base, to))
            }
            (RoundingMode::NearestEven, (true, false)) => {
                (Some(AluOp::FroundEven), AluOp::conversion(from.base, to))
            }
            (RoundingMode::Undefined | RoundingMode::NearestEven, _) | (_, (_, false)) => {
                (None, AluOp::conversion(from.base, to))
            }
            (_, (true, true)) => (None, AluOp::from_name(&format!("f2f{}_{rounding}", to.bits))),
            _ => (None, None),
        };
        let (op, bits) = (op.ok_or(refusal)?, func.bits(func.src(inst, 0)));
        let mut values = self.source(inst, 0)?;
        for op in first.into_iter().chain([op]) {
            values.iter_mut().for_each(|value| *value = self.op(op, bits, &[*value]));
        }
        Ok(values)
    }
}
