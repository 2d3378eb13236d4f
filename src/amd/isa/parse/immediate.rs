//! Reads the 16-bit immediates that have a syntax of their own.

use super::cursor::{Cursor, Parsed};
use crate::amd::isa::immediates::{DELAY_SKIPS, DELAYS, GEOMETRY_OPERATIONS};
use crate::amd::isa::{Dependencies, HardwareRegister, Opcode, Target, WaitCounts, op};

pub(super) fn read(line: &mut Cursor, opcode: Opcode, target: Target) -> Parsed<u32> {
    match opcode {
        op::v_interp_mov_f32 => {
            Ok(line.choice("`p0`, `p10` or `p20`", &["p10", "p20", "p0"])? as u32)
        }
        _ if line.sees_number() => Ok(line.integer(-0x8000..=0xffff_i32)? as u32 & 0xffff),
        op::s_waitcnt => wait_counts(line, target),
        op::s_waitcnt_depctr => dependencies(line),
        op::s_delay_alu => delays(line),
        op::s_sendmsg => message(line),
        op::s_getreg_b32 | op::s_setreg_b32 | op::s_setreg_imm32_b32 => hardware_register(line),
        _ => Err(line.expected("a number")),
    }
}

/// Reads `name(…)` up to the end of the line, giving `field` the name's place in `names`.
fn fields(
    line: &mut Cursor,
    names: &[&str],
    mut field: impl FnMut(&mut Cursor, usize) -> Parsed<()>,
) -> Parsed<()> {
    loop {
        let index = line.choice(&crate::diag::one_of(names), names)?;
        line.expect("(")?;
        field(line, index)?;
        line.expect(")")?;
        if !["&", ",", "|"].iter().any(|separator| line.eat(separator)) && line.at_end() {
            return Ok(());
        }
    }
}

fn wait_counts(line: &mut Cursor, target: Target) -> Parsed<u32> {
    let max = target.info().max_counts;
    let mut counts = [max.vm, max.exp, max.lgkm];
    fields(line, &["vmcnt", "expcnt", "lgkmcnt"], |line, index| {
        counts[index] = line.integer(0..=counts[index])?;
        Ok(())
    })?;
    let [vm, exp, lgkm] = counts;
    Ok(WaitCounts { vm, exp, lgkm }.encode(target))
}

fn dependencies(line: &mut Cursor) -> Parsed<u32> {
    let known: Vec<_> = Dependencies::all().iter_names().collect();
    let names: Vec<_> =
        known.iter().map(|(name, _)| format!("depctr_{}", name.to_lowercase())).collect();
    let mut bits = 0xffff;
    fields(line, &names.iter().map(String::as_str).collect::<Vec<_>>(), |line, index| {
        let mask = known[index].1.bits();
        let shift = mask.trailing_zeros();
        bits = bits & !mask | line.integer(0..=mask >> shift)? << shift;
        Ok(())
    })?;
    Ok(bits)
}

fn delays(line: &mut Cursor) -> Parsed<u32> {
    let mut bits = 0;
    fields(line, &["instid0", "instskip", "instid1"], |line, index| {
        let names: &[&str] = if index == 1 { &DELAY_SKIPS } else { &DELAYS };
        bits |= (line.choice("a kind of delay", names)? as u32) << [0, 4, 7][index];
        Ok(())
    })?;
    Ok(bits)
}

fn message(line: &mut Cursor) -> Parsed<u32> {
    const NAMES: [&str; 4] = ["MSG_GS", "MSG_GS_DONE", "MSG_DEALLOC_VGPRS", "MSG_GS_ALLOC_REQ"];
    line.expect("sendmsg")?;
    line.expect("(")?;
    let mut bits = [2, 3, 3, 9][line.choice("a message", &NAMES)?];
    if line.eat(",") {
        bits |= (line.choice("a geometry operation", &GEOMETRY_OPERATIONS)? as u32) << 4;
    }
    if line.eat(",") {
        bits |= line.integer(0..=3)? << 8;
    }
    line.expect(")").map(|()| bits)
}

fn hardware_register(line: &mut Cursor) -> Parsed<u32> {
    line.expect("hwreg")?;
    line.expect("(")?;
    let mut register = HardwareRegister::whole(if line.sees_number() {
        line.integer(0..=63)?
    } else {
        let names = HardwareRegister::NAMES.map(|(name, _)| name);
        HardwareRegister::NAMES[line.choice("a hardware register", &names)?].1
    });
    if line.eat(",") {
        register.offset = line.integer(0..=31)?;
        line.expect(",")?;
        register.size = line.integer(1..=32)?;
    }
    line.expect(")").map(|()| register.encode())
}

/// Reads the offset of `ds_swizzle_b32` after `swizzle(`.
pub(super) fn swizzle(line: &mut Cursor) -> Parsed<i32> {
    const MODES: [&str; 6] =
        ["QUAD_PERM", "BITMASK_PERM", "SWAP", "REVERSE", "BROADCAST", "ROTATE"];
    let mode = MODES[line.choice("a swizzle mode", &MODES)?];
    let mut next = |last: i32| line.expect(",").and_then(|()| line.integer(0..=last));
    let masks = |and: i32, or: i32, xor: i32| and & 31 | (or & 31) << 5 | (xor & 31) << 10;
    let bits = match mode {
        "QUAD_PERM" => 0x8000 | next(3)? | next(3)? << 2 | next(3)? << 4 | next(3)? << 6,
        "SWAP" => masks(31, 0, next(16)?),
        "REVERSE" => masks(31, 0, next(32)? - 1),
        "BROADCAST" => masks(32 - next(32)?, next(31)?, 0),
        "ROTATE" => 0xc000 | next(1)? << 10 | next(31)? << 5,
        _ => {
            line.expect(",").and_then(|()| line.expect("\""))?;
            let pattern = line.word("a bit pattern")?;
            if pattern.len() != 5 || pattern.contains(|c| !"01pi".contains(c)) {
                return Err(line.error("expected five of `0`, `1`, `p` and `i`"));
            }
            line.expect("\"")?;
            let mask = |set: &str| {
                pattern.chars().fold(0, |mask, c| mask << 1 | i32::from(set.contains(c)))
            };
            masks(mask("pi"), mask("1"), mask("i"))
        }
    };
    line.expect(")").map(|()| bits)
}
