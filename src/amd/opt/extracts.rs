//! Lets an instruction read a byte or a half of a register itself, by its opcode or through SDWA.

use crate::amd::isa::{
    Class, Flags, FloatMode, Form, Header, Instruction, Modifiers, Sdwa, Select, Type, op,
};
use crate::amd::mir::{Inst, Op, Operand};

/// The register, the part of it and whether it is signed, if `inst` only extracts that.
fn as_extract(inst: &Inst) -> Option<(Operand, Select, bool)> {
    let constant = |position: usize| inst.sources[position].constant();
    let (source, offset, count, is_signed) = match inst.opcode()? {
        op::v_bfe_u32 | op::v_bfe_i32 => {
            (inst.sources[0], constant(1)?, constant(2)?, inst.is(op::v_bfe_i32))
        }
        op::v_lshrrev_b32 | op::v_ashrrev_i32 => (
            inst.sources[1],
            constant(0)? & 31,
            32 - (constant(0)? & 31),
            inst.is(op::v_ashrrev_i32),
        ),
        op::v_and_b32 => {
            let mask = constant(1).filter(|mask| matches!(mask, 0xff | 0xffff))?;
            (inst.sources[0], 0, mask.count_ones(), false)
        }
        _ => return None,
    };
    let select = match (offset, count) {
        (0 | 8 | 16 | 24, 8) => Select::Byte(offset as u8 / 8),
        (0 | 16, 16) => Select::Word(offset as u8 / 16),
        _ => return None,
    };
    source.is_vgpr().then_some((source, select, is_signed))
}

/// `outer`, reading what `inner` extracts or converts for its source at `position`.
pub(super) fn absorb_extract(
    outer: &Inst,
    position: usize,
    inner: &Inst,
    header: &Header,
) -> Option<Inst> {
    if inner.is(op::v_cvt_f32_f16) {
        return absorb_half(outer, position, inner, header);
    }
    let (source, select, is_signed) = as_extract(inner)?;
    let (opcode, machine) = (outer.opcode()?, header.machine);
    let (info, slot) = (opcode.info(), opcode.info().sources().get(position)?);
    let reading = |modifiers: Modifiers| {
        let mut fused = Inst { modifiers, ..outer.clone() };
        fused.sources[position] = source;
        fused
    };
    let high_half =
        || Modifiers { op_sel: outer.modifiers.op_sel | 1 << position, ..outer.modifiers };
    match (opcode, select, outer.modifiers.form) {
        (op::v_cvt_f32_u32 | op::v_cvt_f32_i32, Select::Byte(byte), Form::Plain) if !is_signed => {
            let opcodes = [
                op::v_cvt_f32_ubyte0,
                op::v_cvt_f32_ubyte1,
                op::v_cvt_f32_ubyte2,
                op::v_cvt_f32_ubyte3,
            ];
            return Some(
                Inst::new(opcodes[usize::from(byte)], &outer.results, &[source]).at(outer.span),
            );
        }
        (op::v_fma_mix_f32, Select::Word(1), Form::Plain)
            if (outer.modifiers.op_sel_hi & !outer.modifiers.op_sel) >> position & 1 != 0 =>
        {
            return Some(reading(high_half()));
        }
        (_, Select::Word(1), Form::Plain)
            if slot.ty == Type::F16
                && slot.class == Class::Any
                && outer.modifiers.op_sel >> position & 1 == 0
                && Instruction::takes_op_sel(opcode, machine.target) =>
        {
            return Some(reading(high_half()));
        }
        _ => {}
    }
    // SDWA's lane masks must be `vcc`, which is not known yet.
    let is_simple = |ty: Type| ty != Type::Mask && ty.constant_bits() <= 32;
    let is_integer_or_half =
        !slot.ty.is_float() || slot.ty == Type::F16 && matches!(select, Select::Word(_));
    let has_form = machine.info().has_sdwa
        && info.encoding(machine.target).is_short_valu()
        && !info.has(Flags::ONE_FORM | Flags::READS_RESULT)
        && info.results().iter().chain(info.sources()).all(|slot| is_simple(slot.ty));
    let mut sdwa = match outer.modifiers.form {
        Form::Plain => Sdwa::default(),
        Form::Sdwa(sdwa) => sdwa,
        _ => return None,
    };
    if !has_form || !is_integer_or_half || sdwa.sources[position] != Select::Dword {
        return None;
    }
    sdwa.sources[position] = select;
    let mut fused = reading(Modifiers { form: Form::Sdwa(sdwa), ..outer.modifiers });
    fused.sext |= u8::from(is_signed && !slot.ty.is_float()) << position;
    Some(fused)
}

/// `v_fma_mix_f32` converts its sources from halves on the way in.
fn absorb_half(outer: &Inst, position: usize, inner: &Inst, header: &Header) -> Option<Inst> {
    let keeps_denormals = header.float_mode.0 & FloatMode::KEEP_DENORMALS_16_64 != 0;
    if !keeps_denormals || (inner.neg | inner.abs) != 0 || !inner.sources[0].is_vgpr() {
        return None;
    }
    let mut fused = outer.clone();
    let position = match outer.opcode()? {
        op::v_fma_mix_f32 if outer.modifiers.op_sel_hi >> position & 1 == 0 => position,
        _ if !outer.modifiers.are_default() => return None,
        op::v_fma_f32 => position,
        op::v_mul_f32 => {
            fused.sources.push(Operand::ZERO);
            fused.neg |= 4;
            position
        }
        op::v_add_f32 => {
            fused.sources.insert(0, Operand::float(1.0));
            (fused.neg, fused.abs) = (outer.neg << 1, outer.abs << 1);
            position + 1
        }
        _ => return None,
    };
    fused.op = Op::Machine(op::v_fma_mix_f32);
    fused.sources[position] = inner.sources[0];
    fused.modifiers.op_sel_hi |= 1 << position;
    Some(fused)
}
