//! Turns derefs of memory that has addresses into arithmetic, and their loads, stores and atomics
//! into the intrinsics of that memory.
//!
//! A pointer that is passed on, to a call or a phi for instance, becomes its address, and the cast
//! at the other end reads it back.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::address::{Address, Addresses};
use super::derefs::{Lowered, copy_error, finish, remove_dead_derefs};
use super::lower_vars_to_explicit_types::{ARRANGED, arrange, chosen_modes, memory_size};
use super::pointer_uses::{Need, is_opaque, need, origins};
use crate::diag::Diagnostic;
use crate::ir::{
    Builder, Deref, Function, Globals, Inst, LayoutRule, Progress, Shader, Shape, Src, Use, Value,
    Var,
};
use crate::ops::{AluOp, BaseType, Index, IntrinsicOp, Modes, WriteMask, idx};
use crate::passes::{Context, OptionKind, Pass, PassOption};
use crate::small::CollectSmall;

const USUAL: Modes = Modes::GENERIC.union(Modes::PUSH_CONST).union(Modes::UBO).union(Modes::SSBO);

pub const PASS: Pass =
    Pass::shader("lower-explicit-io", "Turns derefs of memory into accesses by address", run)
        .options(&[PassOption {
            name: "modes",
            kind: OptionKind::Modes(USUAL.union(ARRANGED).union(Modes::CONSTANT)),
            default: "",
            help: "the memory to lower; by default all but `task_payload` and `constant`",
        }])
        .differences(
            "The shape of a pointer decides its address format. Variables that have no offset \
             yet are laid out first. Buffers and push constants need declared structs, with \
             explicit offsets or `--layout`. A deref stays where an instruction, such as \
             `trace_ray`, has no form that takes an address.",
        )
        .idempotent();

fn run(shader: &mut Shader, cx: &mut Context) -> Lowered<Progress> {
    let modes = chosen_modes(&shader.globals, cx, USUAL)?;
    let (lowered, progress) = lower_explicit_io(shader, modes, cx.settings.layout)?;
    cx.count("accesses lowered", lowered);
    Ok(progress)
}

/// Returns how many accesses were lowered, and whether anything changed.
pub fn lower_explicit_io(
    shader: &mut Shader,
    modes: Modes,
    rule: Option<LayoutRule>,
) -> Lowered<(usize, Progress)> {
    let arranged = arrange(shader, modes, rule)?;
    // A descriptor for a buffer variable needs one of these, once the globals cannot change.
    for resource_type in ["UBO", "RO-SSBO", "RW-SSBO"] {
        shader.globals.names.intern(resource_type);
    }
    let globals = &shader.globals;
    let addresses = Addresses::new(globals, rule);
    let mut lowering = Lowering { globals, modes, pinned: arranged.pinned, addresses, accesses: 0 };
    let mut progress = arranged.progress;
    for func in shader.functions.iter_mut() {
        progress |= lowering.function(func)?;
    }
    Ok((lowering.accesses, progress))
}

struct Lowering<'s> {
    globals: &'s Globals,
    modes: Modes,
    pinned: FxHashSet<Var>,
    addresses: Addresses<'s>,
    accesses: usize,
}

impl Lowering<'_> {
    fn function(&mut self, func: &mut Function) -> Lowered<Progress> {
        self.addresses.forget_derefs();
        let (mut pointers, mut accesses) = (Vec::new(), Vec::new());
        let origins = origins(func);
        let is_pinned =
            |deref| origins[deref].expand().is_some_and(|var| self.pinned.contains(&var));
        for user in func.all_insts() {
            for (position, src) in func.srcs(user).iter().enumerate() {
                if !self.is_lowered(func, src.value)? || is_pinned(src.value) {
                    continue;
                }
                match need(func, Use { user, position }) {
                    Need::Access => accesses.push(Use { user, position }),
                    Need::Pointer => pointers.push(Use { user, position }),
                    Need::Deref if func.as_intrinsic(user) == Some(IntrinsicOp::CopyDeref) => {
                        return Err(copy_error(func, user));
                    }
                    Need::Step | Need::Deref => {}
                }
            }
        }
        for &each in &pointers {
            self.pass_address(func, each)?;
        }
        for &Use { user, position } in &accesses {
            let deref = func.src(user, position);
            let address = self.addresses.of(func, deref)?;
            let deref = func.as_deref(deref).expect("a deref");
            let result = self.access(&mut func.builder_for(user), user, deref, address)?;
            finish(func, user, result);
        }
        self.accesses += accesses.len();
        Ok((remove_dead_derefs(func, self.modes) + pointers.len() + accesses.len() > 0).into())
    }

    /// Whether `value` is a deref of memory that is being lowered.
    fn is_lowered(&self, func: &Function, value: Value) -> Lowered<bool> {
        let Some(deref) = func.as_deref(value).filter(|it| it.modes.intersects(self.modes)) else {
            return Ok(false);
        };
        if !self.modes.contains(deref.modes)
            || deref.modes != Modes::TEMP && deref.modes.bits().count_ones() > 1
        {
            let message = format!("this pointer may lead to any of `{}`", deref.modes);
            return Err(Diagnostic::error(message)
                .at(func.span(value))
                .note("an address needs one"));
        }
        Ok(!is_opaque(self.globals, deref.ty))
    }

    fn pass_address(&mut self, func: &mut Function, each: Use) -> Lowered<()> {
        let deref = func.src(each.user, each.position);
        let address = self.addresses.of(func, deref)?;
        let (shape, b) = (func.shape(deref), &mut func.builder_for(deref));
        let pointer = address.pointer(b);
        if b.func.components(pointer) != shape.components || address.component_stride.is_some() {
            return Err(Diagnostic::error("this pointer is too small to hold its address")
                .at(b.span)
                .help("run `inline-functions`, `opt-copy-prop` and `opt-deref` first"));
        }
        let pointer = b.resize(pointer, BaseType::Uint, shape.bits);
        func.set_use(each, pointer);
        Ok(())
    }

    fn access(
        &mut self,
        b: &mut Builder,
        inst: Inst,
        deref: Deref,
        address: Address,
    ) -> Lowered<Option<Value>> {
        use IntrinsicOp as Op;
        let op = b.func.as_intrinsic(inst).expect("an intrinsic");
        let size = || memory_size(self.globals, deref.modes) as u32;
        if op == Op::DerefBufferArrayLength {
            return self.array_length(b, inst, deref, address).map(Some);
        }
        if op == Op::LaunchMeshWorkgroupsWithPayloadDeref {
            let (count, range) = (b.func.src(inst, 0), Index::new(idx::RANGE, size()));
            b.intrinsic(Op::LaunchMeshWorkgroups, Shape::NONE, &[count], &[range]);
            return Ok(None);
        }
        let lowered = lowered_op(op, deref.modes, address.buffer.is_some()).ok_or_else(|| {
            let message = format!("`{}` memory has no form of `{}`", deref.modes, op.name());
            Diagnostic::error(message).at(b.span)
        })?;
        let variable = address.variable.map(|var| &self.globals.variables[var]);
        let range = match (deref.modes, variable) {
            (Modes::UNIFORM, _) => size(),
            (Modes::PUSH_CONST, Some(variable)) => {
                let extent = self.addresses.layouts(deref.modes).extent(variable.ty).ok();
                let size = extent.and_then(|extent| u32::try_from(extent.size).ok());
                size.filter(|&size| size > 0).unwrap_or(u32::MAX)
            }
            _ => u32::MAX,
        };
        let qualifiers = variable.map(|variable| variable.access).unwrap_or_default();
        let indices = [
            Index::new(idx::ACCESS, b.func.index(inst, idx::ACCESS) | qualifiers),
            Index::new(idx::ATOMIC_OP, b.func.index(inst, idx::ATOMIC_OP)),
            Index::new(idx::RANGE, range),
        ];
        let access = MemoryAccess { op: lowered, indices };
        Ok(match op {
            Op::LoadDeref => Some(access.load(b, address, b.func.shape(inst))),
            Op::StoreDeref => {
                access.store(b, address, b.func.src(inst, 1), b.func.write_mask(inst));
                None
            }
            _ => Some(access.atomic(b, address, inst)),
        })
    }

    /// How many whole elements lie between `address` and the end of its buffer.
    fn array_length(
        &mut self,
        b: &mut Builder,
        inst: Inst,
        array: Deref,
        address: Address,
    ) -> Lowered<Value> {
        let stride = self.addresses.layouts(array.modes).stride(array.ty);
        let stride = stride.map_err(|missing| missing.diagnostic(&self.globals.types, b.span))?;
        let buffer = address.buffer.ok_or_else(|| {
            Diagnostic::error("a global address does not tell the size of its buffer").at(b.span)
        })?;
        let access = Index::new(idx::ACCESS, b.func.index(inst, idx::ACCESS));
        let size = b.intrinsic(IntrinsicOp::GetSsboSize, Shape::WORD, &[buffer], &[access]);
        let start = address.offset(b);
        let bytes = b.usub_sat(size, start);
        let length = b.with_int(AluOp::Udiv, bytes, stride.max(1) as i64);
        Ok(b.resize(length, BaseType::Uint, b.func.bits(inst)))
    }
}

fn lowered_op(op: IntrinsicOp, modes: Modes, has_descriptor: bool) -> Option<IntrinsicOp> {
    use IntrinsicOp::*;
    let forms: &[IntrinsicOp] = match modes {
        Modes::SSBO if has_descriptor => &[LoadSsbo, StoreSsbo, SsboAtomic, SsboAtomicSwap],
        Modes::SSBO | Modes::GLOBAL => &[LoadGlobal, StoreGlobal, GlobalAtomic, GlobalAtomicSwap],
        Modes::UBO if has_descriptor => &[LoadUbo],
        Modes::UBO | Modes::CONSTANT => &[LoadGlobalConstant],
        Modes::SHARED => &[LoadShared, StoreShared, SharedAtomic, SharedAtomicSwap],
        Modes::TASK_PAYLOAD => {
            &[LoadTaskPayload, StoreTaskPayload, TaskPayloadAtomic, TaskPayloadAtomicSwap]
        }
        Modes::PUSH_CONST => &[LoadPushConstant],
        Modes::UNIFORM => &[LoadKernelInput],
        _ => &[LoadScratch, StoreScratch],
    };
    let originals = [LoadDeref, StoreDeref, DerefAtomic, DerefAtomicSwap];
    forms.get(originals.iter().position(|&each| each == op)?).copied()
}

/// A lowered intrinsic, with the indices that do not depend on its address.
struct MemoryAccess {
    op: IntrinsicOp,
    indices: [Index; 3],
}

impl MemoryAccess {
    fn load(&self, b: &mut Builder, address: Address, shape: Shape) -> Value {
        if shape.bits == 1 {
            let words = self.load(b, address, Shape::new(32, shape.components));
            return b.with_int(AluOp::Ine, words, 0);
        }
        let Some(stride) = address.component_stride else {
            return self.build(b, address, shape, None, &[]);
        };
        let scalars: SmallVec<[Src; 4]> = (0..u64::from(shape.components))
            .map(|at| self.load(b, address.plus(at * stride), Shape::scalar(shape.bits)).into())
            .collect();
        b.vec(&scalars)
    }

    fn store(&self, b: &mut Builder, address: Address, value: Value, mask: u16) {
        let value = if b.func.bits(value) == 1 { b.b2i32(value) } else { value };
        let Some(stride) = address.component_stride else {
            self.build(b, address, Shape::NONE, Some((value, mask)), &[]);
            return;
        };
        for at in (0..b.func.components(value)).filter(|at| mask >> at & 1 != 0) {
            let scalar = b.channel(value, at);
            self.store(b, address.plus(u64::from(at) * stride), scalar, 1);
        }
    }

    fn atomic(&self, b: &mut Builder, address: Address, inst: Inst) -> Value {
        let operands: SmallVec<[Value; 2]> =
            b.func.srcs(inst)[1..].iter().map(|src| src.value).collect();
        self.build(b, address, b.func.shape(inst), None, &operands)
    }

    /// A stored value comes before the address, and an atomic's operands after it.
    fn build(
        &self,
        b: &mut Builder,
        address: Address,
        result: Shape,
        stored: Option<(Value, u16)>,
        operands: &[Value],
    ) -> Inst {
        let shape = stored.map_or(result, |(value, _)| b.func.shape(value));
        let bytes = u32::from(shape.bits / 8).max(1);
        let (align_mul, align_offset) = address.alignment.unwrap_or((bytes, 0));
        let mut indices = SmallVec::<[Index; 8]>::new();
        if address.is_direct {
            indices.push(Index::new(idx::RANGE_BASE, address.constant as u32));
            indices.push(Index::new(idx::RANGE, bytes * u32::from(shape.components)));
        }
        indices.extend(self.indices);
        indices.push(Index::new(idx::ALIGN_MUL, align_mul));
        indices.push(Index::new(idx::ALIGN_OFFSET, align_offset));
        indices.extend(stored.map(|(_, mask)| Index::new(idx::WRITE_MASK, WriteMask(mask))));
        let leading = [stored.map(|(value, _)| value), address.buffer, Some(address.offset(b))];
        let srcs: SmallVec<[Value; 4]> =
            leading.into_iter().flatten().chain(operands.iter().copied()).collect_small();
        b.intrinsic(self.op, result, &srcs, &indices)
    }
}
