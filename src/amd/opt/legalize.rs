//! Copies each operand that an instruction cannot encode into a register that it can.
//!
//! The limits are the operand's class, one literal for an instruction, and the constant bus. On
//! GCN only the one-word encodings have room for a literal, as their first source.

use smallvec::SmallVec;

use crate::amd::isa::{Class, Constant, Flags, Form, Machine, op};
use crate::amd::mir::{File, Inst, Op, Operand, Program};

/// The sources to copy, each with the file that it goes to.
type Copies = SmallVec<[(usize, File); 4]>;

pub fn legalize(program: &mut Program) {
    let machine = program.machine();
    let mut made = Vec::new();
    for block in &mut program.blocks {
        for (at, inst) in block.insts.iter_mut().enumerate() {
            if prefers_swap(inst) {
                inst.swap_sources(machine.target);
            }
            for &(position, file) in &plan(inst, machine) {
                let slot = inst.opcode().map(|opcode| opcode.info().sources()[position]);
                let source = inst.sources[position];
                let words = source
                    .reg()
                    .map(|reg| reg.count)
                    .or(slot.and_then(|it| it.ty.words(machine.wave_size)));
                let in_whole_wave = !inst.names_only(|reg| reg.file != File::Wave);
                let file = if file == File::Vector && in_whole_wave { File::Wave } else { file };
                let copy = program.temps.create(file, words.unwrap_or(1));
                made.push((at, Inst::copy(copy, source).at(inst.span)));
                inst.sources[position] = copy.into();
            }
        }
        block.insert_all(&mut made);
    }
}

/// The second source of a one-word encoding must be a VGPR.
fn prefers_swap(inst: &Inst) -> bool {
    matches!(inst.sources[..], [first, second, ..] if first.is_vgpr() && !second.is_vgpr())
        && inst.is_valu()
}

/// How many copies [`legalize`] would make for `inst`.
pub(super) fn copies_needed(inst: &Inst, machine: Machine) -> usize {
    if !prefers_swap(inst) {
        return plan(inst, machine).len();
    }
    let mut swapped = inst.clone();
    swapped.swap_sources(machine.target);
    plan(&swapped, machine).len()
}

fn plan(inst: &Inst, machine: Machine) -> Copies {
    let (Op::Machine(opcode), mut copies) = (inst.op, Copies::new()) else { return Copies::new() };
    let mut order = SmallVec::<[usize; 4]>::new();
    for (position, source) in inst.sources.iter().enumerate() {
        if matches!(source, Operand::Reg(_) | Operand::Const(_)) && !source.is_vgpr() {
            order.push(position);
        }
    }
    if order.is_empty() {
        return copies;
    }
    let (is_valu, is_sdwa) = (inst.is_valu(), matches!(inst.modifiers.form, Form::Sdwa(_)));
    let mut bus = match opcode {
        _ if !is_valu => usize::MAX,
        op::v_lshlrev_b64 | op::v_lshrrev_b64 | op::v_ashrrev_i64 => 1,
        _ => machine.info().constant_bus_limit - usize::from(inst.has(Flags::READS_VCC)),
    };
    let slots = opcode.info().sources();
    // Those with no choice get the bus first. Constants come last, as their copies can be shared.
    order.sort_by_key(|&at| (slots[at].class == Class::Any, inst.sources[at].reg().is_none()));
    let (mut on_bus, mut literal) = (SmallVec::<[Operand; 4]>::new(), None);
    for &position in &order {
        let (source, class) = (inst.sources[position], slots[position].class);
        if matches!(class, Class::Vgpr | Class::VgprOrOff)
            || is_sdwa && !machine.info().has_scalar_sdwa
        {
            copies.push((position, File::Vector));
            continue;
        }
        let mut needs_register = false;
        if let Operand::Const(bits) = source {
            match inst.encode_constant(position, bits, machine) {
                Some(_) if inst.is_smem() => {
                    needs_register = !machine.info().scalar_load_offsets.contains(&(bits as i32))
                }
                Some(Constant::Literal(word))
                    if literal == Some(word) && (!is_valu || machine.info().has_vop3_literal) =>
                {
                    continue;
                }
                Some(Constant::Literal(word))
                    if literal.is_none() && bus > 0 && takes_literal(inst, position, machine) =>
                {
                    (literal, bus) = (Some(word), bus - 1);
                    continue;
                }
                Some(Constant::Literal(_)) | None => needs_register = true,
                Some(_) => continue,
            }
        } else if on_bus.contains(&source) {
            continue;
        }
        if bus == 0 && class == Class::Any {
            copies.push((position, File::Vector));
            continue;
        }
        bus = bus.saturating_sub(1);
        on_bus.push(source);
        if needs_register {
            copies.push((position, File::Scalar));
        }
    }
    copies
}

fn takes_literal(inst: &Inst, position: usize, machine: Machine) -> bool {
    if !inst.is_valu() || inst.modifiers.form != Form::Plain {
        return inst.is_salu();
    }
    if inst.has(Flags::ONE_FORM) && !inst.is(op::v_writelane_b32) {
        return false;
    }
    // LLVM's assembler takes no literal where a source may be a half or a single.
    if machine.info().has_vop3_literal {
        return !inst.is(op::v_fma_mix_f32);
    }
    let is_vgpr = |at: usize| inst.sources.get(at).is_none_or(|source| source.is_vgpr());
    let is_unmodified = (inst.neg | inst.abs) == 0 && inst.modifiers.are_default();
    let is_short = inst.encoding(machine.target).is_some_and(|encoding| encoding.is_short_valu());
    let is_wide = inst
        .opcode()
        .is_some_and(|opcode| opcode.info().sources()[position].ty.constant_bits() == 64);
    is_unmodified
        && match position {
            // `v_madmk_f32` and `v_madak_f32`.
            0 if inst.is(op::v_mad_f32) => is_vgpr(1) && is_vgpr(2),
            2 if inst.is(op::v_mad_f32) => is_vgpr(1),
            _ => position == 0 && is_short && is_vgpr(1) && !is_wide,
        }
}
