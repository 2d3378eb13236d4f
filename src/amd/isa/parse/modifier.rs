//! Reads the modifiers after an instruction's operands.

use smallvec::SmallVec;

use super::cursor::{Cursor, Parsed};
use super::immediate;
use crate::amd::isa::{
    Dimension, Dpp, DppControl, Encoding, Form, Instruction, Modifiers, Options, OutputScale, Sdwa,
    Select, Target, Unused, op,
};

pub(super) fn read_all(line: &mut Cursor, instruction: &mut Instruction) -> Parsed<()> {
    while !line.at_end() && !line.sees("::") {
        line.eat(",");
        let name = line.word("a modifier")?;
        let unknown = line.error(format!("unknown modifier `{name}`"));
        let is_known = if !line.sees("::") && line.eat(":") {
            with_value(line, name, instruction)?
        } else {
            without_value(name, &mut instruction.modifiers)
        };
        if !is_known {
            return Err(unknown);
        }
    }
    Ok(())
}

fn without_value(name: &str, modifiers: &mut Modifiers) -> bool {
    match name {
        "row_mirror" => update_dpp(modifiers, |dpp| dpp.control = DppControl::RowMirror),
        "row_half_mirror" => update_dpp(modifiers, |dpp| dpp.control = DppControl::RowHalfMirror),
        _ => {
            let option = Options::from_name(&name.to_ascii_uppercase());
            modifiers.options |= option.unwrap_or_default();
            return option.is_some();
        }
    }
    true
}

fn with_value(line: &mut Cursor, name: &str, instruction: &mut Instruction) -> Parsed<bool> {
    let modifiers = &mut instruction.modifiers;
    match name {
        "offset" if line.eat_call("swizzle") => modifiers.offset = immediate::swizzle(line)?,
        "offset" | "offset0" => modifiers.offset = line.integer(i32::MIN..=i32::MAX)?,
        "offset1" => modifiers.offset1 = line.integer(0..=255)?,
        "mul" | "div" => {
            modifiers.output_scale = match (name, line.integer(1..=4)?) {
                (_, 1) => OutputScale::One,
                ("mul", 2) => OutputScale::Two,
                ("mul", 4) => OutputScale::Four,
                ("div", 2) => OutputScale::Half,
                _ => return Err(line.error("the scale must be `mul:2`, `mul:4` or `div:2`")),
            }
        }
        "op_sel" => instruction.modifiers.op_sel |= op_sel(line, instruction)?,
        "op_sel_hi" => modifiers.op_sel_hi = bit_list(line)?.0,
        "neg_lo" => modifiers.neg_lo = bit_list(line)?.0,
        "neg_hi" => modifiers.neg_hi = bit_list(line)?.0,
        "dmask" => modifiers.dmask = line.integer(0..=15)?,
        "dim" => {
            line.eat("SQ_RSRC_IMG_");
            let names = Dimension::ALL.map(|(_, name)| name);
            modifiers.dimension = Some(Dimension::ALL[line.choice("a dimension", &names)?].0);
        }
        "wait_exp" => modifiers.wait = line.integer(0..=7)?,
        "wait_vdst" => modifiers.wait = line.integer(0..=15)?,
        "dst_sel" | "src0_sel" | "src1_sel" | "dst_unused" => sdwa(line, name, modifiers)?,
        _ => return dpp(line, name, modifiers),
    }
    Ok(true)
}

fn list(line: &mut Cursor, largest: u8) -> Parsed<SmallVec<[u8; 8]>> {
    line.expect("[")?;
    let mut items = SmallVec::new();
    while items.is_empty() || items.len() < 8 && line.eat(",") {
        items.push(line.integer(0..=largest)?);
    }
    line.expect("]").map(|()| items)
}

fn fixed_list<const N: usize>(line: &mut Cursor) -> Parsed<[u8; N]> {
    let items = list(line, N as u8 - 1)?;
    items.as_slice().try_into().map_err(|_| line.error(format!("expected {N} lanes")))
}

/// The first item is bit 0. Also gives the number of items.
fn bit_list(line: &mut Cursor) -> Parsed<(u8, usize)> {
    let items = list(line, 1)?;
    Ok((items.iter().rev().fold(0, |bits, item| bits << 1 | item), items.len()))
}

/// Outside VOP3P, the item after those of the sources is the result's.
fn op_sel(line: &mut Cursor, instruction: &Instruction) -> Parsed<u8> {
    let (bits, count) = bit_list(line)?;
    let has_result_item = instruction.opcode.info().encoding(Target::Gfx1100) != Encoding::Vop3p
        && !matches!(instruction.opcode, op::v_permlane16_b32 | op::v_permlanex16_b32)
        && count > instruction.sources.len();
    if !has_result_item {
        return Ok(bits & 7);
    }
    let last = count - 1;
    Ok(bits & 7 & !(1 << last) | ((bits >> last) * Modifiers::HIGH_RESULT))
}

fn sdwa(line: &mut Cursor, name: &str, modifiers: &mut Modifiers) -> Parsed<()> {
    use Select::{Byte, Dword, Word};
    let mut sdwa = match modifiers.form {
        Form::Sdwa(sdwa) => sdwa,
        _ => Sdwa { unused: Unused::Preserve, ..Sdwa::default() },
    };
    let mut select = || {
        let names = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
        let selects = [Byte(0), Byte(1), Byte(2), Byte(3), Word(0), Word(1), Dword];
        line.choice("a part such as `BYTE_0`", &names).map(|index| selects[index])
    };
    match name {
        "dst_sel" => sdwa.result = select()?,
        "src0_sel" => sdwa.sources[0] = select()?,
        "src1_sel" => sdwa.sources[1] = select()?,
        _ => {
            let names = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
            let index = line.choice("a rule such as `UNUSED_PAD`", &names)?;
            sdwa.unused = [Unused::Pad, Unused::SignExtend, Unused::Preserve][index];
        }
    }
    modifiers.form = Form::Sdwa(sdwa);
    Ok(())
}

fn update_dpp(modifiers: &mut Modifiers, change: impl FnOnce(&mut Dpp)) {
    let mut dpp = modifiers.dpp().unwrap_or(Dpp::new(DppControl::QuadPermute([0, 1, 2, 3])));
    change(&mut dpp);
    let is_vop3 = matches!(modifiers.form, Form::Vop3 | Form::Vop3Dpp(_));
    modifiers.form = if is_vop3 { Form::Vop3Dpp(dpp) } else { Form::Dpp(dpp) };
}

fn dpp(line: &mut Cursor, name: &str, modifiers: &mut Modifiers) -> Parsed<bool> {
    use DppControl::*;
    let control = match name {
        "quad_perm" => QuadPermute(fixed_list(line)?),
        "dpp8" => EightPermute(fixed_list(line)?),
        "row_shl" => RowShiftLeft(line.integer(1..=15)?),
        "row_shr" => RowShiftRight(line.integer(1..=15)?),
        "row_ror" => RowRotateRight(line.integer(1..=15)?),
        "row_share" => RowShare(line.integer(0..=15)?),
        "row_xmask" => RowXor(line.integer(0..=15)?),
        "wave_shl" => line.expect("1").map(|()| WaveShiftLeft)?,
        "wave_shr" => line.expect("1").map(|()| WaveShiftRight)?,
        "wave_rol" => line.expect("1").map(|()| WaveRotateLeft)?,
        "wave_ror" => line.expect("1").map(|()| WaveRotateRight)?,
        "row_bcast" => [RowBroadcast15, RowBroadcast31][line.choice("15 or 31", &["15", "31"])?],
        "row_mask" | "bank_mask" | "bound_ctrl" | "fi" => {
            let value = line.integer(0..=if name.ends_with("mask") { 15 } else { 1 })?;
            update_dpp(modifiers, |dpp| match name {
                "row_mask" => dpp.row_mask = value,
                "bank_mask" => dpp.bank_mask = value,
                // `bound_ctrl:0` is an old spelling of `bound_ctrl:1`.
                "bound_ctrl" => dpp.bound_ctrl = true,
                _ => dpp.fetch_inactive = value == 1,
            });
            return Ok(true);
        }
        _ => return Ok(false),
    };
    update_dpp(modifiers, |dpp| dpp.control = control);
    Ok(true)
}
