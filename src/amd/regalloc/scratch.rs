//! Scratch memory: its set-up at the start of a program, and its size.

use crate::amd::isa::{Argument, HardwareRegister, MAX_SCRATCH_BYTES, Register, Target, op};
use crate::amd::mir::{File, Inst, Marks, Op, Operand, Program};
use crate::diag::Diagnostic;

/// Points the hardware at this wave's scratch memory, once the program turns out to use any.
pub fn set_up(program: &mut Program) -> Result<(), Diagnostic> {
    let machine = program.machine();
    let is_used = program.header.scratch_bytes > 0
        || program.spills.vgprs > 0
        || program.scratch_descriptor.is_some();
    let is_done = machine.target >= Target::Gfx1100
        || program.header.registers_of(Argument::ScratchBase).is_some();
    if is_used && is_done {
        keep_set_up_first(program);
    }
    if !is_used || is_done {
        return Ok(());
    }
    let registers = program
        .scratch_arguments
        .ok_or_else(|| Diagnostic::error("this hardware stage cannot use scratch memory"))?;
    program
        .header
        .arguments
        .extend(registers.into_iter().zip([Argument::ScratchBase, Argument::ScratchOffset]));
    let [base, offset, low, high] =
        [2, 1, 1, 1].map(|count| program.temps.create(File::Scalar, count));
    program.blocks[0].insts[0].results.extend([base, offset]);
    let [low, high] = match machine.target {
        Target::Gfx900 => [0, 1].map(|half| Register::FLAT_SCRATCH.plus(half).into()),
        _ => [low, high],
    };
    let mut code = vec![
        Inst::new(op::s_add_u32, &[low], &[base.slice(0, 1).into(), offset.into()]),
        Inst::new(op::s_addc_u32, &[high], &[base.slice(1, 1).into(), Operand::ZERO]),
    ];
    if let Some(format) = machine.info().scratch_descriptor_format {
        let words = [low.into(), high.into(), Operand::word(u32::MAX), Operand::word(format)];
        code.push(Inst::pseudo(Op::Copy, &[program.scratch_descriptor()], &words));
    } else if machine.target == Target::Gfx1030 {
        for (id, half) in
            [(HardwareRegister::FLAT_SCRATCH_LO, low), (HardwareRegister::FLAT_SCRATCH_HI, high)]
        {
            let field = Operand::Immediate(HardwareRegister::whole(id).encode());
            code.push(Inst::new(op::s_setreg_b32, &[], &[field, half.into()]));
        }
    }
    code.iter_mut().filter(|inst| !inst.is_copy()).for_each(|inst| inst.marks |= Marks::PINNED);
    program.blocks[0].insts.splice(1..1, code);
    Ok(())
}

/// An argument is spilled where it is defined, which is before scratch memory can be used.
fn keep_set_up_first(program: &mut Program) {
    let length = match program.machine().target {
        Target::Gfx803 => 3,
        Target::Gfx900 => 2,
        Target::Gfx1030 => 4,
        Target::Gfx1100 => return,
    };
    let code = &mut program.blocks[0].insts[1..];
    let is_spill = |inst: &&Inst| {
        inst.is_copy() && matches!(inst.results[0].file, File::ScalarSlot | File::VectorSlot)
    };
    let spills = code.iter().take_while(is_spill).count();
    code[..spills + length].rotate_left(spills);
}

/// The slots come after the shader's own scratch memory.
pub fn add_slots(program: &mut Program, slots: u32) -> Result<(), Diagnostic> {
    let bytes = program.header.scratch_bytes.saturating_add(4 * slots);
    if bytes > MAX_SCRATCH_BYTES {
        let message = format!(
            "with its spills, the shader needs {bytes} bytes of scratch memory, and there are {MAX_SCRATCH_BYTES}"
        );
        return Err(Diagnostic::error(message));
    }
    program.header.scratch_bytes = bytes;
    Ok(())
}
