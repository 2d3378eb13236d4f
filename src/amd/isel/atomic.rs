//! Atomics.

use super::memory::Memory;
use super::{Selected, Selector, Words};
use crate::amd::isa::{self, Encoding, Opcode, Operation, Options, Target};
use crate::amd::mir::Marks;
use crate::ir::Inst;
use crate::ops::{AtomicOp, IntrinsicOp, idx};

/// The hardware's name for a NIR atomic.
pub fn hardware_atomic(op: AtomicOp) -> Option<isa::AtomicOp> {
    use isa::AtomicOp as Hardware;
    Some(match op {
        AtomicOp::Iadd => Hardware::Add,
        AtomicOp::Isub => Hardware::Subtract,
        AtomicOp::Imin => Hardware::SignedMin,
        AtomicOp::Umin => Hardware::UnsignedMin,
        AtomicOp::Imax => Hardware::SignedMax,
        AtomicOp::Umax => Hardware::UnsignedMax,
        AtomicOp::Iand => Hardware::And,
        AtomicOp::Ior => Hardware::Or,
        AtomicOp::Ixor => Hardware::Xor,
        AtomicOp::Xchg => Hardware::Swap,
        AtomicOp::Fadd => Hardware::FloatAdd,
        AtomicOp::Fmin => Hardware::FloatMin,
        AtomicOp::Fmax => Hardware::FloatMax,
        AtomicOp::Cmpxchg => Hardware::CompareSwap,
        AtomicOp::Fcmpxchg => Hardware::FloatCompareSwap,
        AtomicOp::IncWrap => Hardware::WrappingIncrement,
        AtomicOp::DecWrap => Hardware::WrappingDecrement,
        AtomicOp::OrderedAdd => return None,
    })
}

/// The opcodes for an atomic on `bits` bits. In LDS, the one without a result comes first.
pub fn atomic_opcodes(
    op: AtomicOp,
    bits: u8,
    encoding: Encoding,
    target: Target,
) -> impl Iterator<Item = Opcode> {
    let operation = hardware_atomic(op).map(|op| Operation::Atomic { op, bytes: bits / 8 });
    operation.into_iter().flat_map(move |operation| Opcode::family(target, encoding, operation))
}

impl Selector<'_> {
    pub(super) fn atomic(&mut self, inst: Inst, op: IntrinsicOp) -> Selected {
        let (func, mut at) = (self.func, self.location(inst, op)?);
        let (atomic, bits) = (func.index(inst, idx::ATOMIC_OP), func.bits(inst));
        let (encoding, is_used) = (self.encoding_for(at.memory), func.is_used(inst));
        let mut opcodes = atomic_opcodes(atomic, bits, encoding, self.machine.target);
        let Some(opcode) = (if is_used { opcodes.last() } else { opcodes.next() }) else {
            return Err(
                self.unsupported(format_args!("an atomic `{}` of {bits} bits", atomic.name()))
            );
        };
        let compare = op.info().src_named("compare").map(|position| func.src(inst, position));
        let operands = func.stored_value(inst).into_iter().chain(compare);
        let mut operands: Vec<Words> = operands.map(|value| self.words(value)).collect();
        let is_shared = matches!(at.memory, Memory::Shared { .. });
        let returns = if is_shared { !opcode.info().results().is_empty() } else { is_used };
        at.options = if returns { Options::GLC } else { Options::empty() };
        at.marks = Marks::PINNED;
        let result = self.without_helpers(|this| {
            let (result, data) = if is_shared {
                if this.machine.target < Target::Gfx1100 {
                    operands.reverse();
                }
                (this.vgprs(bits / 32), operands.iter().map(|it| this.vgpr_tuple(it)).collect())
            } else if encoding == Encoding::Buffer && returns {
                let data = this.mutable_vgprs(&operands.concat());
                (data.slice(0, bits / 32), vec![data.into()])
            } else {
                (this.vgprs(bits / 32), vec![this.vgpr_tuple(&operands.concat())])
            };
            this.access(opcode, at, &[result][..usize::from(returns)], &data);
            result
        });
        self.define_tuple(inst, result);
        Ok(())
    }
}
