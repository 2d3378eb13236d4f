//! Picks the shortest encoding of each instruction, now that its registers are known.

use crate::amd::isa::{
    Constant, Flags, Form, Machine, Opcode, Options, OutputScale, Register, Registers, Type, op,
};
use crate::amd::mir::{Inst, Op, Operand, Program};

/// A three-source opcode, and its forms that accumulate, have a literal factor and a literal addend.
const MULTIPLY_ADDS: [[Opcode; 4]; 3] = [
    [op::v_mad_f32, op::v_mac_f32, op::v_madmk_f32, op::v_madak_f32],
    [op::v_fma_f32, op::v_fmac_f32, op::v_fmamk_f32, op::v_fmaak_f32],
    [op::v_fma_f16, op::v_fmac_f16, op::v_fmamk_f16, op::v_fmaak_f16],
];

/// `spare` is an SGPR that holds nothing between instructions.
pub fn choose_forms(program: &mut Program, spare: Register) {
    let (machine, mut extra) = (program.machine(), Vec::new());
    for block in &mut program.blocks {
        for (at, inst) in block.insts.iter_mut().enumerate() {
            if inst.is_salu() {
                shorten_scalar(inst);
            } else if inst.is_valu() {
                let before = choose_vector_form(inst, machine, spare);
                extra.extend(before.map(|before| (at, before.at(inst.span))));
            }
        }
        block.insert_all(&mut extra);
    }
}

fn shorten_scalar(inst: &mut Inst) {
    let Some(bits) = inst.sources.last().and_then(|source| source.constant()) else { return };
    if !Constant::word(bits).is_literal() || i16::try_from(bits as i32).is_err() {
        return;
    }
    let is_in_place = inst.results.first().is_some_and(|&result| inst.sources[0] == result.into());
    inst.op = Op::Machine(match inst.opcode() {
        Some(op::s_mov_b32) => op::s_movk_i32,
        Some(op::s_mul_i32) if is_in_place => op::s_mulk_i32,
        _ => return,
    });
    inst.sources = [Operand::Immediate(bits & 0xffff)][..].into();
}

/// Returns an instruction that has to come first, if there is one.
fn choose_vector_form(inst: &mut Inst, machine: Machine, spare: Register) -> Option<Inst> {
    if inst.modifiers.form == Form::Plain {
        subtract_instead_of_negating(inst);
        shorten_multiply_add(inst, machine);
    }
    if !inst.encoding(machine.target)?.is_short_valu()
        || inst.has(Flags::ONE_FORM)
        || fits_one_word(inst, machine)
    {
        return None;
    }
    match inst.modifiers.form {
        Form::Plain => inst.modifiers.form = Form::Vop3,
        Form::Dpp(dpp) => inst.modifiers.form = Form::Vop3Dpp(dpp),
        _ => return None,
    }
    // Legalization counted on `vcc`. An SGPR takes the literal's place on the constant bus.
    let literal = inst.literal(machine).filter(|_| !machine.info().has_vop3_literal)?;
    inst.sources[0] = spare.into();
    Some(Inst::new(op::s_mov_b32, &[spare.into()], &[Operand::word(literal)]))
}

fn subtract_instead_of_negating(inst: &mut Inst) {
    let opcode = match (inst.opcode(), inst.neg, inst.abs) {
        (Some(op::v_add_f32), 2, 0) => op::v_sub_f32,
        (Some(op::v_add_f32), 1, 0) => op::v_subrev_f32,
        (Some(op::v_add_f16), 2, 0) => op::v_sub_f16,
        (Some(op::v_add_f16), 1, 0) => op::v_subrev_f16,
        _ => return,
    };
    (inst.op, inst.neg) = (Op::Machine(opcode), 0);
}

fn shorten_multiply_add(inst: &mut Inst, machine: Machine) {
    let Some(&[_, accumulate, with_factor, with_addend]) =
        MULTIPLY_ADDS.iter().find(|row| inst.is(row[0]))
    else {
        return;
    };
    let is_plain = (inst.neg | inst.abs) == 0 && inst.modifiers.are_default();
    if !is_plain
        || !accumulate.exists_on(machine.target)
        || !inst.sources[1].is_vgpr()
        || has_high_half(inst, machine)
    {
        return;
    }
    let is_literal = |at: usize| matches!(inst.sources[at], Operand::Const(bits) if inst.encode_constant(at, bits, machine).is_some_and(Constant::is_literal));
    let opcode = if inst.sources[2] == inst.results[0].into() {
        inst.sources.pop();
        accumulate
    } else if is_literal(2) && !is_literal(0) {
        with_addend
    } else if is_literal(0) && inst.sources[2].is_vgpr() {
        inst.sources.swap(0, 1);
        with_factor
    } else {
        return;
    };
    inst.op = Op::Machine(opcode);
}

/// Where halves have names of their own, the one-word encodings reach only the first 128 VGPRs.
fn has_high_half(inst: &Inst, machine: Machine) -> bool {
    let is_high = |operand: Operand| {
        operand.reg().is_some_and(|reg| reg.first >= Register::vgpr(128).0.into())
    };
    machine.info().has_true16
        && inst.typed_operands().any(|(operand, ty)| ty.is_16_bit() && is_high(operand))
}

fn fits_one_word(inst: &Inst, machine: Machine) -> bool {
    let (modifiers, vcc) = (&inst.modifiers, Operand::from(Registers::vcc(machine.wave_size)));
    (inst.neg | inst.abs == 0 || modifiers.dpp().is_some())
        && !modifiers.has(Options::CLAMP)
        && modifiers.output_scale == OutputScale::One
        && inst.sources.get(1).is_none_or(|second| second.is_vgpr())
        && (!inst.has(Flags::NAMES_MASK)
            || inst.typed_operands().all(|(operand, ty)| ty != Type::Mask || operand == vcc))
        && !has_high_half(inst, machine)
}
