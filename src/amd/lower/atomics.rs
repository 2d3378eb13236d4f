//! A float atomic that the target lacks becomes a loop around a compare-and-swap.

use crate::amd::isa::{Encoding, Target};
use crate::amd::isel::atomic_opcodes;
use crate::ir::{Builder, Inst, Jump, Value};
use crate::ops::{AtomicOp, IntrinsicOp, idx};

pub(super) fn lower(b: &mut Builder, inst: Inst, op: IntrinsicOp, target: Target) -> Option<Value> {
    let (swap, encoding) = match op {
        IntrinsicOp::SsboAtomic => (IntrinsicOp::SsboAtomicSwap, Encoding::Buffer),
        IntrinsicOp::GlobalAtomic => (IntrinsicOp::GlobalAtomicSwap, Encoding::Flat),
        IntrinsicOp::SharedAtomic => (IntrinsicOp::SharedAtomicSwap, Encoding::Ds),
        _ => return None,
    };
    let (atomic, shape) = (b.func.index(inst, idx::ATOMIC_OP), b.func.shape(inst));
    let exists = |op| atomic_opcodes(op, shape.bits, encoding, target).next().is_some();
    let update = atomic.alu_op().filter(|_| !exists(atomic) && exists(AtomicOp::Cmpxchg))?;
    let mut sources: Vec<Value> = b.func.srcs(inst).iter().map(|src| src.value).collect();
    let (operand, indices) = (sources.pop().expect("an operand"), b.func.indices(inst).to_vec());
    let (guess, mut found) = (b.zero(shape), inst);
    b.repeat(|b, node| {
        let expected = b.func.create_phi(b.cursor.block, shape);
        let updated = b.alu(update, &[expected.into(), operand.into()]);
        sources.extend([expected, updated]);
        found = b.intrinsic(swap, shape, &sources, &indices);
        b.func.set_index(found, idx::ATOMIC_OP, AtomicOp::Cmpxchg);
        let is_done = b.ieq(found, expected);
        b.when(is_done, |b| _ = b.jump(Jump::Break));
        b.func.add_phi_src(expected, b.func.block_before(node), guess);
        b.func.add_phi_src(expected, b.cursor.block, found);
    });
    Some(found)
}
