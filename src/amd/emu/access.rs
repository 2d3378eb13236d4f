//! Scalar loads, and the buffer, global, flat and scratch instructions.

use super::atomic;
use super::code::Step;
use super::counters::Queue;
use super::descriptor::BufferDescriptor;
use super::device::{Device, RINGS};
use super::fault::{Fault, Outcome};
use super::group::Core;
use super::lds::Accessor;
use super::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::wave::each_lane;
use crate::amd::isa::{
    Encoding, Instruction, Operand, Operation, Options, Part, Register, Target, Transfer, Type,
};
use crate::num::{mask, sign_extend};

/// Where one lane's access starts.
#[derive(Clone, Copy)]
enum Place {
    Global(u64),
    Buffer { descriptor: BufferDescriptor, index: u64, offset: u32, scalar_offset: u64 },
    Scratch { lane: u64, offset: u32 },
    Lds(u32, Accessor),
}

/// Puts loaded bytes into their part of a register that held `old`.
pub(super) fn extend(loaded: u128, transfer: Transfer, old: u32) -> u128 {
    let word = match transfer.signed {
        true => sign_extend(loaded as u64, 8 * transfer.bytes) as u32,
        false => loaded as u32,
    };
    match transfer.part {
        Part::Whole if transfer.signed => word.into(),
        Part::Whole => loaded,
        Part::Low => (old & 0xffff_0000 | word & 0xffff).into(),
        Part::High => (old & 0xffff | word << 16).into(),
    }
}

pub(super) fn stored_part(data: u128, transfer: Transfer) -> u128 {
    if transfer.part == Part::High { data >> 16 } else { data }
}

impl Core<'_, '_> {
    pub fn scalar_load(&mut self, step: &Step) -> Outcome {
        let (instruction, wave) = (step.instruction, &mut *self.wave);
        let Some(&result) = instruction.results.first() else { return Ok(()) };
        wave.counters.issue(Queue::Scalar);
        wave.counters.will_write(Queue::Scalar, result, u64::MAX, wave.statement);
        let [base, offset] = &instruction.sources[..] else {
            wave.set_scalars(result, self.device.executed_instructions);
            return Ok(());
        };
        // A constant is signed, and a register is not.
        let bits = wave.uniform(offset, Type::B32);
        let offset =
            if offset.registers().is_some() { bits } else { i64::from(bits as i32) as u64 };
        let offset = offset.wrapping_add_signed(instruction.modifiers.offset.into());
        let (start, size) = match step.info.sources()[0].ty {
            Type::B64 => (wave.uniform(base, Type::B64), u64::MAX),
            _ => {
                let descriptor = BufferDescriptor(wave.descriptor(base));
                (descriptor.base(), descriptor.records() * descriptor.stride().max(1))
            }
        };
        for (register, word) in result.iter().zip(0..) {
            let at = (offset & !3).wrapping_add(4 * word);
            let address = (start & !3).wrapping_add(at);
            let word = if at.saturating_add(4) <= size {
                self.device.memory.load(address, 4)?
            } else {
                0
            };
            wave.set_scalar(register, word);
        }
        Ok(())
    }

    /// Counts a vector memory instruction, which then owns its results.
    pub fn issue_vector_memory(&mut self, step: &Step) {
        let wave = &mut *self.wave;
        let queue = if step.writes.is_empty() { wave.counters.store_queue } else { Queue::Vector };
        wave.counters.issue(queue);
        for &result in &step.writes {
            wave.counters.will_write(Queue::Vector, result, wave.exec(), wave.statement);
        }
    }

    pub fn vector_access(&mut self, step: &Step) -> Outcome {
        let instruction = step.instruction;
        if instruction.sources.is_empty() {
            // There are no caches to invalidate.
            return Ok(());
        }
        self.issue_vector_memory(step);
        if step.encoding == Encoding::Buffer && self.formatted_access(step)? {
            return Ok(());
        }
        let data = &instruction.sources
            [usize::from(step.encoding != Encoding::Buffer).min(instruction.sources.len() - 1)];
        let mut lds_access = None;
        for lane in each_lane(self.wave.exec()) {
            let place = self.place(step, lane, &mut lds_access);
            let loaded = match step.info.operation {
                Operation::Load(transfer) => {
                    let old = self.wave.vector(instruction.results[0].first)[lane];
                    extend(self.load(place, transfer.bytes)?, transfer, old)
                }
                Operation::Store(transfer) => {
                    let value = stored_part(self.wave.in_lane(data, lane), transfer);
                    self.store(place, transfer.bytes, value)?;
                    continue;
                }
                Operation::Atomic { op, bytes } => {
                    let operands = atomic::operands(self.wave.in_lane(data, lane), bytes);
                    let old = self.load(place, bytes)?;
                    self.store(
                        place,
                        bytes,
                        atomic::apply(op, old as u64, operands, bytes).into(),
                    )?;
                    old
                }
                _ => return Err(Fault::unsupported(step.info.id)),
            };
            if let Some(&result) = step.writes.first() {
                self.wave.set_in_lane(result, lane, loaded);
            }
        }
        Ok(())
    }

    /// `lds_access` is filled when the first lane of a flat instruction reaches LDS.
    fn place(&mut self, step: &Step, lane: usize, lds_access: &mut Option<Accessor>) -> Place {
        let (instruction, wave) = (step.instruction, &*self.wave);
        if step.encoding == Encoding::Buffer {
            return self.buffer_place(instruction, lane);
        }
        let last = &instruction.sources[instruction.sources.len() - 1];
        let base = if last.is_vgpr() { 0 } else { wave.uniform(last, Type::B64) };
        let address = (wave.in_lane(&instruction.sources[0], lane) as u64)
            .wrapping_add(base)
            .wrapping_add_signed(instruction.modifiers.offset.into());
        match (step.encoding, address & !mask(32)) {
            (Encoding::Scratch, _) | (Encoding::Flat, PRIVATE_APERTURE) => {
                Place::Scratch { lane: lane as u64, offset: address as u32 }
            }
            (Encoding::Flat, SHARED_APERTURE) => {
                Place::Lds(address as u32, *lds_access.get_or_insert_with(|| self.issue_lds(step)))
            }
            _ => Place::Global(address),
        }
    }

    fn buffer_place(&self, instruction: &Instruction, lane: usize) -> Place {
        let (wave, modifiers) = (&*self.wave, &instruction.modifiers);
        let [address, descriptor, scalar_offset]: &[Operand; 3] =
            instruction.sources.last_chunk().expect("a buffer access has three address operands");
        let descriptor = BufferDescriptor(wave.descriptor(descriptor));
        let address = wave.in_lane(address, lane) as u64;
        let (index, offset) = match modifiers.has(Options::IDXEN) {
            true => (address & mask(32), address >> 32),
            false => (0, address),
        };
        Place::Buffer {
            descriptor,
            index: index + if descriptor.adds_lane() { lane as u64 } else { 0 },
            offset: (offset as u32).wrapping_add(modifiers.offset as u32),
            scalar_offset: wave.uniform(scalar_offset, Type::B32),
        }
    }

    fn load(&mut self, place: Place, bytes: u8) -> Outcome<u128> {
        if let Place::Lds(address, by) = place {
            return self.lds.load(address, bytes, by);
        }
        let mut value = 0;
        for (at, size) in pieces(place, bytes) {
            if let Some(address) = self.resolve(place, at, size)? {
                value |= u128::from(self.device.memory.load(address, size)?) << (8 * at);
            }
        }
        Ok(value)
    }

    fn store(&mut self, place: Place, bytes: u8, value: u128) -> Outcome {
        if let Place::Lds(address, by) = place {
            return self.lds.store(address, bytes, value, by);
        }
        for (at, size) in pieces(place, bytes) {
            if let Some(address) = self.resolve(place, at, size)? {
                self.device.memory.store(address, size, (value >> (8 * at)) as u32)?;
                if address >> 40 == RINGS >> 40 {
                    self.wave.counters.note_ring_store(self.wave.statement);
                }
            }
        }
        Ok(())
    }

    /// The address of `size` bytes at `at` from `place`; `None` past the end of a buffer.
    fn resolve(&self, place: Place, at: u8, size: u8) -> Outcome<Option<u64>> {
        let (at, size) = (u64::from(at), u64::from(size));
        Ok(match place {
            Place::Global(address) => Some(address.wrapping_add(at)),
            Place::Lds(..) => None,
            Place::Scratch { lane, offset } => {
                let offset = u64::from(offset) + at;
                let interleaved = (offset / 4 * self.wave.lanes() as u64 + lane) * 4 + offset % 4;
                Some(self.scratch_base(offset + size)? + interleaved)
            }
            Place::Buffer { descriptor, index, offset, scalar_offset } => {
                let (stride, offset) = (descriptor.stride(), u64::from(offset) + at);
                let target = self.wave.machine.target;
                let counts_bytes =
                    stride == 0 || target == Target::Gfx803 && descriptor.swizzle(target).is_none();
                let is_inside = match counts_bytes {
                    true => index * stride + offset + scalar_offset + size <= descriptor.records(),
                    false => index < descriptor.records(),
                };
                is_inside.then(|| descriptor.address(index, offset, target) + scalar_offset)
            }
        })
    }

    /// The start of the wave's scratch memory, if it has `needed` bytes for each lane.
    fn scratch_base(&self, needed: u64) -> Outcome<u64> {
        let declared = self.device.header.scratch_bytes;
        if needed > declared.next_multiple_of(4).into() {
            return Err(Fault::out_of_bounds(format!(
                "scratch byte {} is past the {declared} that `scratch_bytes` declares",
                needed - 1
            )));
        }
        let base = self.wave.scalars(Register::FLAT_SCRATCH.and_next(2));
        if base != Device::scratch_address(self.wave.index) {
            return Err(Fault::out_of_bounds("`flat_scratch` does not point at the wave's memory")
                .help("set it to the sum of the arguments `scratch_base` and `scratch_offset`"));
        }
        Ok(base)
    }
}

/// Splits an access into offsets and sizes that each lie together in memory and have one
/// range check: words, or bytes where interleaved memory is reached off a word's boundary.
fn pieces(place: Place, bytes: u8) -> impl Iterator<Item = (u8, u8)> {
    let size = match place {
        Place::Scratch { offset, .. } if offset % 4 != 0 => 1,
        Place::Buffer { descriptor, offset, .. } if descriptor.adds_lane() && offset % 4 != 0 => 1,
        _ => bytes.min(4),
    };
    (0..bytes).step_by(size.into()).map(move |at| (at, size))
}
