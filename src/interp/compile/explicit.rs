//! Descriptors, and accesses by offset or address.

use super::{Compiled, Compiler};
use crate::case::Resource;
use crate::interp::generator::Usage;
use crate::interp::program::{Access, Place, Preset, Slot, Slots, Space, buffer_index};
use crate::ir::{Inst, Shape};
use crate::num::mask;
use crate::ops::{self, AluOp, AtomicOp, IntrinsicOp as Op, Modes, idx};

/// Between two workgroups' task payloads.
const TASK_PAYLOAD_BYTES: u64 = 1 << 24;
/// Between the elements of a structured buffer, whose real stride is in a generated descriptor.
const ELEMENT_BYTES: u64 = 256;
/// Between two invocations' parts of a swizzled buffer.
const SWIZZLED_BYTES: u64 = 1 << 20;

impl Compiler<'_> {
    pub(super) fn buffer_index(&mut self, set: u32, binding: u32) -> Compiled<Slot> {
        let index = buffer_index(set, binding);
        Ok(self.constant(index.ok_or_else(|| format!("a buffer in set {set}, binding {binding}"))?))
    }

    /// A buffer's index in the shape that the address format has.
    fn descriptor(&mut self, index: Slot, shape: Shape) -> Slots {
        let zero = self.constant(0);
        let mut words = match (shape.bits, shape.components) {
            (64, _) => Slots::from_slice(&[self.op(AluOp::Pack642x32Split, 32, &[zero, index])]),
            (_, 4) => Slots::from_slice(&[zero, index, self.buffer_size(index)]),
            _ => Slots::from_slice(&[index]),
        };
        words.resize(shape.components.into(), zero);
        words
    }

    fn index_in_descriptor(&mut self, inst: Inst) -> Compiled<Slot> {
        let words = self.source(inst, 0)?;
        Ok(match (self.func().bits(self.func().src(inst, 0)), words.len()) {
            (64, _) => self.op(AluOp::Unpack642x32SplitY, 64, &words[..1]),
            (_, 4) => words[1],
            _ => words[0],
        })
    }

    pub(super) fn descriptor_operation(&mut self, inst: Inst, op: Op) -> Compiled<Slots> {
        let func = self.func();
        let index = match op {
            Op::VulkanResourceIndex => {
                let first = self.buffer_index(
                    func.index(inst, idx::DESC_SET),
                    func.index(inst, idx::BINDING),
                )?;
                let element = self.scalar(inst, 0)?;
                self.reindex(first, element)
            }
            Op::VulkanResourceReindex => {
                let (index, delta) = (self.index_in_descriptor(inst)?, self.scalar(inst, 1)?);
                self.reindex(index, delta)
            }
            _ => self.index_in_descriptor(inst)?,
        };
        Ok(self.descriptor(index, func.shape(inst)))
    }

    pub(super) fn buffer_size(&mut self, buffer: Slot) -> Slot {
        let access = self.access(
            Place::new(Space::BufferSize(buffer), 0),
            Modes::CONSTANT,
            32,
            ops::Access::empty(),
        );
        self.load_vector(access, 1, 0, Usage::SIZE)[0]
    }

    pub(super) fn size_query(&mut self, inst: Inst) -> Compiled<Slot> {
        Ok(match self.source(inst, 0)?[..] {
            [_, _, size, _] => size,
            ref words => self.buffer_size(words[0]),
        })
    }

    /// Adds an unsigned multiple of `stride`.
    pub(super) fn offset(&self, place: Place, slot: Slot, stride: u64) -> Place {
        match self.known(slot) {
            Some(count) => place.plus(count.wrapping_mul(stride)),
            None => place.plus_scaled(slot, stride),
        }
    }

    /// What an address of one or two words points to.
    pub(super) fn global(&mut self, address: &[Slot]) -> Place {
        let address = match address {
            [_, _] => self.op(AluOp::Pack642x32Split, 32, address),
            _ => address[0],
        };
        Place::new(Space::Global, 0).plus_base(address)
    }

    pub(super) fn task_payload(&mut self) -> Place {
        let place = Place::new(Space::Fixed(Resource::named("payload of task")), 0);
        place.plus_scaled(self.preset(Preset::WorkgroupIndex), TASK_PAYLOAD_BYTES)
    }

    /// The start of the memory that `inst` accesses, and the modes that order it.
    fn start_of_memory(&mut self, inst: Inst, op: Op, mode: Modes) -> Compiled<(Place, Modes)> {
        let word_sized = |space| Place { bits: 32, ..Place::new(space, 0) };
        if let Some(address) = self.named_source(inst, "address")? {
            let is_any_buffer = mode == Modes::GLOBAL && op.name().ends_with("_amd");
            return Ok((self.global(&address), if is_any_buffer { Modes::BUFFER } else { mode }));
        }
        let place = match (self.named_source(inst, "buffer")?.as_deref(), mode) {
            (Some(&[low, high, _, _]), _) => {
                self.relies_on("hardware descriptors");
                let high = self.op_with(AluOp::Iand, 32, high, 0xffff);
                let mode = if mode.intersects(Modes::BUFFER) { Modes::BUFFER } else { mode };
                return Ok((self.global(&[low, high]), mode));
            }
            (Some(words), _) => word_sized(Space::Buffer(words[0])),
            (_, Modes::SHARED) => word_sized(Space::Shared),
            (_, Modes::TEMP) => word_sized(Space::Private),
            (_, Modes::TASK_PAYLOAD) => self.task_payload(),
            (_, Modes::PUSH_CONST | Modes::UNIFORM) => {
                word_sized(Space::Fixed(Resource::PushConstants))
            }
            (_, Modes::CONSTANT) => {
                self.relies_on("constant data, which a dump leaves out");
                word_sized(Space::Fixed(Resource::named("constants")))
            }
            _ => return Err(format!("`@{}`", op.name())),
        };
        Ok((place, mode))
    }

    fn lowered_access(&mut self, inst: Inst, op: Op, mode: Modes) -> Compiled<Access> {
        let (func, flags) = (self.func(), self.func().index(inst, idx::ACCESS));
        self.program.interface.explicit |= mode;
        let (mut place, mode) = self.start_of_memory(inst, op, mode)?;
        let unit: u64 = if op == Op::LoadUboVec4 { 16 } else { 1 };
        let base = (i64::from(func.index(inst, idx::BASE)) as u64).wrapping_mul(unit);
        place = place.plus(base).plus(u64::from(func.index(inst, idx::COMPONENT)) * 4);
        let scale = unit << func.index(inst, idx::OFFSET_SHIFT).min(31);
        for (name, stride) in [("offset", scale), ("scalar_offset", 1), ("element", ELEMENT_BYTES)]
        {
            if let Some(term) = self.named_source(inst, name)? {
                place = self.offset(place, term[0], stride);
            }
        }
        if flags.contains(ops::Access::IS_SWIZZLED_AMD) || func.index(inst, idx::IS_SWIZZLED) != 0 {
            place = place.plus_scaled(self.preset(Preset::Row), SWIZZLED_BYTES);
        }
        place.offset &= mask(place.bits);
        let mut access = self.access(place, mode, self.accessed_bits(inst), flags);
        let shared_bytes = self.globals.header.shared_size();
        access.limit = match access.place.space {
            Space::Private => Some(self.storage.scratch_bytes),
            // In other stages the driver adds room that the header does not count.
            Space::Shared if self.globals.stage == ops::Stage::Compute && shared_bytes > 0 => {
                Some(shared_bytes)
            }
            _ => None,
        };
        Ok(access)
    }

    pub(super) fn explicit_access(&mut self, inst: Inst, op: Op, mode: Modes) -> Compiled<Slots> {
        let func = self.func();
        let mut access = self.lowered_access(inst, op, mode)?;
        let size = access.size() as u64;
        match op {
            Op::LoadShared2Amd | Op::StoreShared2Amd => {
                let unit = if func.index(inst, idx::ST64) == 0 { size } else { 64 * size };
                let [first, second] =
                    [idx::OFFSET0, idx::OFFSET1].map(|key| u64::from(func.index(inst, key)) * unit);
                access.place = access.place.plus(first);
                self.perform(inst, access, second.wrapping_sub(first), Usage::empty())
            }
            Op::SharedAppendAmd | Op::SharedConsumeAmd => {
                let step = self.constant(if op == Op::SharedAppendAmd { 1 } else { mask(32) });
                let old = self.atomic(access, AtomicOp::Iadd, step, step);
                Ok(self.read_first(&[old], 32))
            }
            Op::LoadGlobalBounded | Op::LoadGlobalConstantBounded => {
                let end = self.scalar(inst, 1)?;
                let end =
                    self.op_with(AluOp::UaddSat, 32, end, size * u64::from(func.components(inst)));
                let (bound, zero) = (self.scalar(inst, 2)?, self.constant(0));
                let fits = self.op(AluOp::Uge, 32, &[bound, end]);
                let values = self.perform(
                    inst,
                    Access { may_overrun: true, ..access },
                    size,
                    Usage::empty(),
                )?;
                Ok(values
                    .iter()
                    .map(|&it| self.op(AluOp::Bcsel, func.bits(inst), &[fits, it, zero]))
                    .collect())
            }
            _ => self.perform(inst, access, size, Usage::empty()),
        }
    }

    /// A register is an array in private memory, and stands for its address.
    pub(super) fn register(&mut self, inst: Inst, op: Op) -> Compiled<Slots> {
        let func = self.func();
        let size = |declaration| u64::from(func.index(declaration, idx::NUM_COMPONENTS)) * 8;
        if op == Op::DeclReg {
            let length = u64::from(func.index(inst, idx::NUM_ARRAY_ELEMS).max(1));
            let address = self.storage.reserve_private(size(inst).saturating_mul(length))?;
            return Ok(Slots::from_slice(&[self.constant(address)]));
        }
        let position = op.info().src_named("register").ok_or("`@parallel_copy`")?;
        let (declaration, address) = (func.src(inst, position), self.scalar(inst, position)?);
        let address = self.known(address).ok_or("a register that is not declared")?;
        let mut index = self.constant(u64::from(func.index(inst, idx::BASE) as u32));
        if let Some(element) = self.named_source(inst, "element")? {
            index = self.op(AluOp::Iadd, 32, &[index, element[0]]);
        }
        let place = Place {
            variable: Some(("register".into(), address)),
            ..Place::new(Space::Private, address)
        };
        let length = func.index(declaration, idx::NUM_ARRAY_ELEMS).max(1);
        let place = self.indexed(place, (index, 32), size(declaration), Some(length));
        let bits = self.accessed_bits(inst);
        let access = self.access(place, Modes::FUNCTION_TEMP, bits, ops::Access::empty());
        let modify = |this: &mut Self, mut values: Slots, key, op| {
            if func.index::<u32>(inst, key) != 0 {
                values.iter_mut().for_each(|value| *value = this.op(op, bits, &[*value]));
            }
            values
        };
        if let Some(values) = self.named_source(inst, "value")? {
            let values = modify(self, values, idx::LEGACY_FSAT, AluOp::Fsat);
            self.store(access, &values, func.write_mask(inst), 8);
            return Ok(Slots::new());
        }
        let values = self.load_vector(access, func.components(inst), 8, Usage::empty());
        let values = modify(self, values, idx::LEGACY_FABS, AluOp::Fabs);
        Ok(modify(self, values, idx::LEGACY_FNEG, AluOp::Fneg))
    }
}
