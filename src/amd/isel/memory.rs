//! Addresses, and the instructions that move bytes at them.

use smallvec::SmallVec;

use super::wide::Halves;
use super::{Selector, Words};
use crate::amd::isa::{Encoding, Opcode, Operation, Options, Target, Transfer, op};
use crate::amd::mir::{File, Inst, Marks, Operand, Reg};
use crate::small::CollectSmall;

/// A place in memory, to which each access adds a constant.
#[derive(Clone, Copy)]
pub enum Memory {
    Shared {
        offset: Operand,
    },
    Buffer {
        descriptor: Operand,
        offset: Operand,
    },
    /// `offset` is unsigned, and is added at 64 bits.
    Global {
        base: Halves,
        offset: Operand,
    },
    Scratch {
        offset: Operand,
    },
}

/// Where a run of bytes starts, and how it is accessed.
#[derive(Clone, Copy)]
pub struct Location {
    pub memory: Memory,
    pub constant: i64,
    /// The address is `align.1` more than a multiple of `align.0`.
    pub align: (u32, u32),
    pub options: Options,
    pub marks: Marks,
}

impl Location {
    /// Aligned to a word, with no cache policy.
    pub fn new(memory: Memory, constant: i64) -> Self {
        Self { memory, constant, align: (4, 0), options: Options::empty(), marks: Marks::empty() }
    }

    pub(super) fn plus(self, bytes: u32) -> Self {
        let align = (self.align.0, self.align.1.wrapping_add(bytes) % self.align.0);
        Self { constant: self.constant + i64::from(bytes), align, ..self }
    }

    pub(super) fn alignment(self) -> u32 {
        1 << (self.align.0 | self.align.1).trailing_zeros()
    }
}

/// Words, each with the number of bytes that it holds.
pub type Held = SmallVec<[(Operand, u8); 4]>;

/// One instruction's share of an access.
#[derive(Clone, Copy)]
enum Piece {
    Whole(u8),
    /// Two LDS elements of this size, which need only be aligned to it.
    Pair(u8),
}

impl Piece {
    fn bytes(self) -> u8 {
        match self {
            Self::Whole(bytes) => bytes,
            Self::Pair(bytes) => 2 * bytes,
        }
    }
}

impl Selector<'_> {
    pub(super) fn encoding_for(&self, memory: Memory) -> Encoding {
        let is_old = self.machine.target == Target::Gfx803;
        match memory {
            Memory::Shared { .. } => Encoding::Ds,
            Memory::Global { .. } if is_old => Encoding::Flat,
            Memory::Global { .. } => Encoding::Global,
            Memory::Scratch { .. } if !is_old => Encoding::Scratch,
            Memory::Buffer { .. } | Memory::Scratch { .. } => Encoding::Buffer,
        }
    }

    fn memory_opcode(&self, memory: Memory, operation: Operation) -> Opcode {
        let mut family = Opcode::family(self.machine.target, self.encoding_for(memory), operation);
        family.next().expect("every size of piece has an opcode")
    }

    /// The largest piece of at most `left` bytes that can start at `at`.
    fn piece(&self, at: Location, left: u32) -> Piece {
        let fits = |bytes: u32, alignment: u32| left >= bytes && at.alignment() >= alignment;
        let is_swizzled = self.machine.target == Target::Gfx803;
        match at.memory {
            _ if !fits(4, 4) => Piece::Whole(if fits(2, 2) { 2 } else { 1 }),
            Memory::Shared { .. } if fits(16, 16) => Piece::Whole(16),
            Memory::Shared { .. } if fits(16, 8) => Piece::Pair(8),
            Memory::Shared { .. } if fits(12, 16) => Piece::Whole(12),
            Memory::Shared { .. } if fits(8, 8) => Piece::Whole(8),
            Memory::Shared { .. } if fits(8, 4) => Piece::Pair(4),
            Memory::Shared { .. } => Piece::Whole(4),
            Memory::Scratch { .. } if is_swizzled => Piece::Whole(4),
            _ => Piece::Whole(left.min(16) as u8 & !3),
        }
    }

    pub fn load_bytes(&mut self, start: Location, bytes: u32) -> Held {
        let (mut words, mut done) = (Held::new(), 0);
        while done < bytes {
            let at = start.plus(done);
            let piece = self.piece(at, bytes - done);
            let operation = match piece {
                Piece::Whole(bytes) => Operation::Load(Transfer::of(bytes)),
                Piece::Pair(bytes) => Operation::LoadPair { bytes, stride: 1 },
            };
            let result = self.vgprs(piece.bytes().div_ceil(4));
            self.access(self.memory_opcode(at.memory, operation), at, &[result], &[]);
            let held = piece.bytes().min(4);
            self.bounded(result.slice(0, 1).into(), crate::num::mask(8 * held));
            result.words().for_each(|word| words.push((word.into(), held)));
            done += u32::from(piece.bytes());
        }
        words
    }

    /// Stores `parts`, each of which holds `part_bytes`: 1, 2 or 4.
    pub fn store_parts(&mut self, start: Location, parts: &[Operand], part_bytes: u8) {
        let (total, mut done) = (parts.len() as u32 * u32::from(part_bytes), 0);
        let held: Held = parts.iter().map(|&part| (part, part_bytes)).collect_small();
        while done < total {
            let at = start.plus(done);
            let piece = self.piece(at, total - done);
            let size = u32::from(piece.bytes());
            let words: Words = (0..size.div_ceil(4))
                .map(|word| self.gather_bytes(&held, done + 4 * word, size.min(4)))
                .collect_small();
            let (operation, per_operand) = match piece {
                Piece::Whole(bytes) => (Operation::Store(Transfer::of(bytes)), words.len()),
                Piece::Pair(bytes) => (Operation::StorePair { bytes, stride: 1 }, words.len() / 2),
            };
            let data: Words =
                words.chunks(per_operand).map(|it| self.vgpr_tuple(it)).collect_small();
            self.access(self.memory_opcode(at.memory, operation), at, &[], &data);
            done += size;
        }
    }

    /// A word whose low `count` bytes are those from `first` on of the bytes that `held` hold.
    pub(super) fn gather_bytes(
        &mut self,
        held: &[(Operand, u8)],
        first: u32,
        count: u32,
    ) -> Operand {
        let locate = |mut byte: u32| {
            let found = held.iter().find(|&&(_, size)| {
                let is_here = byte < u32::from(size);
                byte -= if is_here { 0 } else { size.into() };
                is_here
            });
            let &(word, size) = found.expect("a byte of the value");
            (word, byte, u32::from(size) - byte)
        };
        if let (word, 0, left) = locate(first)
            && left >= count
        {
            return word;
        }
        let is_whole = |unit: u32| (0..count / unit).all(|at| locate(first + at * unit).2 >= unit);
        let unit = [count, count.min(2)].into_iter().find(|&unit| is_whole(unit)).unwrap_or(1);
        let parts: Words = (0..count / unit)
            .map(|at| locate(first + at * unit))
            .map(|(word, byte, _)| self.shr(word, Operand::word(8 * byte)))
            .collect_small();
        self.pack(&parts, 8 * unit as u8)
    }

    /// Splits `offset + constant` into a register and an immediate of at most `limit`, which is
    /// one less than a power of two.
    fn split_offset(&mut self, offset: Operand, constant: i64, limit: u32) -> (Operand, i32) {
        let (offset, constant) = match offset.constant() {
            Some(offset) => (Operand::ZERO, offset.wrapping_add(constant as u32)),
            None => (offset, constant as u32),
        };
        let immediate = if constant.cast_signed() < 0 { 0 } else { constant & limit };
        (self.add(offset, Operand::word(constant - immediate)), immediate as i32)
    }

    /// Emits a memory instruction, with its address in the form that its encoding has.
    pub(super) fn access(
        &mut self,
        opcode: Opcode,
        at: Location,
        results: &[Reg],
        data: &[Operand],
    ) {
        let mut inst = Inst::new(opcode, results, &[]);
        (inst.modifiers.options, inst.marks) = (at.options, at.marks);
        match at.memory {
            Memory::Shared { offset } => self.address_lds(&mut inst, offset, at.constant, data),
            Memory::Global { base, offset } => {
                self.address_global(&mut inst, base, offset, at.constant, data);
            }
            Memory::Buffer { descriptor, offset } => {
                self.address_buffer(&mut inst, descriptor, offset, at.constant, data);
            }
            Memory::Scratch { offset } => {
                self.address_scratch(&mut inst, offset, at.constant, data)
            }
        }
        self.emit(inst);
    }

    /// Scratch memory's address arithmetic does not wrap around.
    fn address_scratch(
        &mut self,
        inst: &mut Inst,
        offset: Operand,
        constant: i64,
        data: &[Operand],
    ) {
        let (info, is_small) = (self.machine.info(), self.bound(offset) >> 30 == 0);
        let is_buffer = info.scratch_descriptor_format.is_some();
        let limit = if is_buffer { 4095 } else { *info.global_offsets.end() as u32 };
        let (offset, immediate) =
            self.split_offset(offset, constant, if is_small { limit } else { 0 });
        let needs_address = offset != Operand::ZERO || self.machine.target == Target::Gfx900;
        let [vector, scalar] = match offset {
            _ if !needs_address => [Operand::Off; 2],
            _ if is_buffer || offset.is_vgpr() => [self.in_vgpr(offset), Operand::Off],
            _ => [Operand::Off, offset],
        };
        (inst.modifiers.offset, inst.marks) = (immediate, inst.marks | Marks::PRIVATE);
        if is_buffer {
            let descriptor = self.program.scratch_descriptor().into();
            inst.modifiers.options.set(Options::OFFEN, needs_address);
            inst.sources.extend(data.iter().copied().chain([vector, descriptor, Operand::ZERO]));
        } else {
            inst.sources.extend([vector].into_iter().chain(data.iter().copied()).chain([scalar]));
        }
    }

    fn address_lds(&mut self, inst: &mut Inst, offset: Operand, constant: i64, data: &[Operand]) {
        let element = match inst.operation() {
            Operation::LoadPair { bytes, .. } | Operation::StorePair { bytes, .. } => bytes.into(),
            _ => 0,
        };
        let total = constant + i64::from(offset.constant().unwrap_or(0));
        let limit = match element {
            0 => 0xffff,
            _ if total % i64::from(element) != 0 => 0,
            _ if total / i64::from(element) < 255 => 256 * element - 1,
            _ => 128 * element - 1,
        };
        let (address, immediate) = self.split_offset(offset, constant, limit);
        inst.modifiers.offset = immediate / element.max(1) as i32;
        inst.modifiers.offset1 = if element == 0 { 0 } else { inst.modifiers.offset as u8 + 1 };
        inst.modifiers.options = Options::empty();
        inst.sources.push(self.in_vgpr(address));
        inst.sources.extend_from_slice(data);
    }

    /// The immediate wraps around together with a VGPR's offset, but not with an SGPR's.
    fn address_buffer(
        &mut self,
        inst: &mut Inst,
        descriptor: Operand,
        offset: Operand,
        constant: i64,
        data: &[Operand],
    ) {
        let may_split = offset.is_vgpr() || self.bound(offset) >> 31 == 0;
        let (offset, immediate) =
            self.split_offset(offset, constant, if may_split { 4095 } else { 0 });
        inst.modifiers.offset = immediate;
        inst.modifiers.options.set(Options::OFFEN, offset.is_vgpr());
        inst.sources.extend_from_slice(data);
        inst.sources.extend(match offset.is_vgpr() {
            true => [offset, descriptor, Operand::ZERO],
            false => [Operand::Off, descriptor, offset],
        });
    }

    fn address_global(
        &mut self,
        inst: &mut Inst,
        mut base: Halves,
        offset: Operand,
        constant: i64,
        data: &[Operand],
    ) {
        if self.machine.info().global_offsets.contains(&i32::try_from(constant).unwrap_or(i32::MAX))
        {
            inst.modifiers.offset = constant as i32;
        } else {
            base = self.add_wide(base, Operand::Const(constant as u64).halves());
        }
        let has_base = self.machine.target > Target::Gfx803;
        let (address, base) = if has_base && !base.iter().any(|half| half.is_vgpr()) {
            (self.in_vgpr(offset), self.sgpr_tuple(&base))
        } else {
            let address = self.add_wide(base, [offset, Operand::ZERO]);
            (self.vgpr_tuple(&address), Operand::Off)
        };
        inst.sources.push(address);
        inst.sources.extend(data.iter().copied().chain(has_base.then_some(base)));
    }

    /// Loads 1, 2, 4, 8 or 16 words that never change, through a pointer or a buffer descriptor.
    pub fn scalar_load(&mut self, base: Operand, offset: Operand, count: u8) -> Reg {
        self.scalar_load_at(base, offset, 0, count)
    }

    pub(super) fn scalar_load_at(
        &mut self,
        base: Operand,
        offset: Operand,
        constant: i64,
        count: u8,
    ) -> Reg {
        const OPCODES: [[Opcode; 2]; 5] = [
            [op::s_load_b32, op::s_buffer_load_b32],
            [op::s_load_b64, op::s_buffer_load_b64],
            [op::s_load_b128, op::s_buffer_load_b128],
            [op::s_load_b256, op::s_buffer_load_b256],
            [op::s_load_b512, op::s_buffer_load_b512],
        ];
        let is_buffer = base.reg().is_some_and(|reg| reg.count == 4);
        let may_split = offset.constant().is_none()
            && self.machine.info().has_scalar_load_sum
            && self.bound(offset) >> 31 == 0;
        let (offset, immediate) =
            self.split_offset(offset, constant, if may_split { 0xffff } else { 0 });
        let result = self.program.temps.create(File::Scalar, count);
        let opcode = OPCODES[count.ilog2() as usize][usize::from(is_buffer)];
        let inst = self.emit(Inst::new(opcode, &[result], &[base, offset]));
        inst.modifiers.offset = immediate;
        inst.marks = Marks::CONSTANT;
        inst.marks.set(Marks::HARMLESS, is_buffer);
        result
    }
}
