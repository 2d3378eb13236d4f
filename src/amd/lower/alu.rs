//! Rewrites each scalar ALU operation that selection does not know in terms of those it does.

use super::conversions::{self, clamp};
use super::division::{divide, high_product, sign_mask, with_sign_of};
use super::floats::{float, scale_denormals};
use super::{lower_fully, split};
use crate::amd::isa::{Target, op};
use crate::ir::{Builder, Function, Header, InstKind, Progress, Src, Value};
use crate::num::{Rounding, int_max, int_min, mask};
use crate::ops::AluOp::{self, *};
use crate::ops::BaseType;

pub(super) fn lower(func: &mut Function, header: &Header, target: Target) -> Progress {
    let rounds_to_zero = header.float_modes().at(16).rounding == Rounding::TowardZero;
    let may_lower = |kind| matches!(kind, InstKind::Alu(alu) if !is_always_selected(alu.op));
    let lowered = lower_fully(func, may_lower, |b, inst| {
        let alu = &b.func.alu_inst(inst)?;
        let source = |at: usize| alu.srcs().get(at).copied().unwrap_or(alu.srcs()[0]);
        let sources = [source(0), source(1), source(2), source(3)];
        let bits = b.func.bits(sources[0].value);
        integer(b, alu.op, sources, bits)
            .or_else(|| bitwise(b, alu.op, sources, bits))
            .or_else(|| dot_product(b, alu.op, sources, target))
            .or_else(|| float(b, alu.op, sources, bits))
            .or_else(|| conversions::lower(b, alu, rounds_to_zero))
    });
    match header.preserves_denormals(32) {
        true => lowered | func.rewrite_alu(scale_denormals),
        false => lowered,
    }
}

fn is_always_selected(op: AluOp) -> bool {
    op.is_copy()
        || matches!(op, Iadd | Isub | Imul | Ishl | Ushr | Ishr | Iand | Ior | Ixor | Inot | Bcsel)
        || matches!(op, Ieq | Ine | Ilt | Ige | Ult | Uge | Fadd | Fmul | Ffma | Fneg)
}

/// `op` on the sources widened to 32 bits, and its result narrowed again.
pub(super) fn in_words(b: &mut Builder, op: AluOp, sources: &[Src], base: BaseType) -> Value {
    let bits = b.func.bits(sources[0].value);
    let widen = |&source: &Src| {
        let value = b.value(source);
        Src::from(b.resize(value, base, 32))
    };
    let sources: Vec<Src> = sources[..op.info().inputs.len()].iter().map(widen).collect();
    let result = b.alu(op, &sources);
    if op.info().output.is_sized() { result } else { b.resize(result, base, bits) }
}

pub(super) fn choose(
    b: &mut Builder,
    test: AluOp,
    [x, y]: [Src; 2],
    yes: impl Into<Src>,
    no: impl Into<Src>,
) -> Value {
    let holds = b.alu(test, &[x, y]);
    b.bcsel(holds, yes, no)
}

fn integer(b: &mut Builder, op: AluOp, [x, y, z, _]: [Src; 4], bits: u8) -> Option<Value> {
    Some(match (op, bits) {
        (Udiv | Umod | Idiv | Irem | Imod, _) => {
            let [x, y] = [x, y].map(|it| b.value(it));
            divide(b, op, x, y)
        }
        (UmulHigh | ImulHigh, ..32 | 64) => {
            let [x, y] = [x, y].map(|it| b.value(it));
            high_product(b, x, y, op.info().output.base)
        }
        (Umin | Imin, 64) => choose(b, if op == Umin { Ult } else { Ilt }, [x, y], x, y),
        (Umax | Imax, 64) => choose(b, if op == Umax { Ult } else { Ilt }, [x, y], y, x),
        (Iabs, 64) => {
            let x = b.value(x);
            with_sign_of(b, x, x)
        }
        (Isign, _) => clamp(b, x, [-1, 1]),
        (Iadd3 | Imad | Umad24 | Umad24Relaxed, _) => {
            let first = b.alu(
                match op {
                    Iadd3 => Iadd,
                    Imad => Imul,
                    _ => Umul24,
                },
                &[x, y],
            );
            b.iadd(first, z)
        }
        (Umul24Relaxed, _) => b.umul24(x, y),
        (Imul24Relaxed, _) => b.imul24(x, y),
        (Imul32x16 | Umul32x16, _) => {
            let low = b.with_int(if op == Imul32x16 { ExtractI16 } else { ExtractU16 }, y, 0);
            b.imul(x, low)
        }
        (Umul16x16 | UmulLow, _) => {
            let [x, y] = [x, y].map(|it| b.with_int(ExtractU16, it, 0));
            b.imul(x, y)
        }
        (UdivAligned4, _) => b.with_int(Ushr, x, 2),
        (UaddCarry | UsubBorrow, _) => {
            let sum = b.iadd(x, y);
            let carries = if op == UaddCarry { b.ult(sum, x) } else { b.ult(x, y) };
            let carry = b.b2i32(carries);
            b.resize(carry, BaseType::Uint, bits)
        }
        (UaddSat, ..32 | 64) => {
            let room = b.inot(x);
            let addend = b.umin(room, y);
            b.iadd(x, addend)
        }
        (UsubSat, ..32 | 64) => {
            let larger = b.umax(x, y);
            b.isub(larger, y)
        }
        (IaddSat | IsubSat, _) => {
            let wrapped = if op == IaddSat { b.iadd(x, y) } else { b.isub(x, y) };
            let should_fall =
                if op == IaddSat { b.with_int(Ilt, y, 0) } else { b.with_int(Ige, y, 1) };
            let fell = b.ilt(wrapped, x);
            let (overflows, sign) = (b.ixor(should_fall, fell), sign_mask(b, wrapped));
            let limit = b.with_int(Ixor, sign, int_min(bits));
            b.bcsel(overflows, limit, wrapped)
        }
        (UabsIsub | UabsUsub, _) => {
            let ends = if op == UabsIsub { [Imax, Imin] } else { [Umax, Umin] };
            let [high, low] = ends.map(|op| b.alu(op, &[x, y]));
            b.isub(high, low)
        }
        (Ihadd | Uhadd | Irhadd | Urhadd, _) => {
            let differing = b.ixor(x, y);
            let half =
                b.with_int(if matches!(op, Ihadd | Irhadd) { Ishr } else { Ushr }, differing, 1);
            let [common, join] =
                if matches!(op, Ihadd | Uhadd) { [Iand, Iadd] } else { [Ior, Isub] };
            let common = b.alu(common, &[x, y]);
            b.alu(join, &[common.into(), half.into()])
        }
        (IcselEqz | I32cselGe | I32cselGt | Fcsel | FcselGe | FcselGt, _) => {
            let zero = b.int(bits, 0).into();
            let (test, operands) = match op {
                IcselEqz => (Ieq, [x, zero]),
                I32cselGe => (Ige, [x, zero]),
                I32cselGt => (Ilt, [zero, x]),
                Fcsel => (Fneu, [x, zero]),
                FcselGe => (Fge, [x, zero]),
                _ => (Flt, [zero, x]),
            };
            choose(b, test, operands, y, z)
        }
        _ => return None,
    })
}

fn bitwise(
    b: &mut Builder,
    op: AluOp,
    sources @ [x, y, z, _]: [Src; 4],
    bits: u8,
) -> Option<Value> {
    let width = i64::from(bits);
    Some(match (op, bits) {
        (Bitz | Bitnz, _) => {
            let one = b.int(bits, 1);
            let bit = b.ishl(one, y);
            let kept = b.iand(x, bit);
            b.with_int(if op == Bitz { Ieq } else { Ine }, kept, 0)
        }
        (Uror, 32) => b.shfr(x, x, y),
        (Urol, _) => {
            let back = b.ineg(y);
            b.uror(x, back)
        }
        (Uror, _) => {
            let back = b.ineg(y);
            let (low, high) = (b.ushr(x, y), b.ishl(x, back));
            b.ior(low, high)
        }
        (AlignbyteAmd, _) => {
            let count = b.with_int(Ishl, z, 3);
            b.shfr(x, y, count)
        }
        (BitCount | FindLsb | UfindMsb, 8 | 16) => in_words(b, op, &sources, BaseType::Uint),
        (BitCount, 64) => {
            let [low, high] = split(b, x).map(|half| b.bit_count(half));
            b.iadd(low, high)
        }
        (FindLsb | UfindMsb, 64) => {
            let [low, high] = split(b, x).map(|half| b.alu(op, &[half.into()]));
            let high = b.with_int(Ior, high, 32);
            if op == FindLsb { b.umin(low, high) } else { b.imax(low, high) }
        }
        (UfindMsb | IfindMsb, 32) | (UfindMsbRev, 8 | 16 | 64) => {
            let other = b.alu(
                match op {
                    UfindMsb => UfindMsbRev,
                    IfindMsb => IfindMsbRev,
                    _ => UfindMsb,
                },
                &[x],
            );
            let (flipped, none) = (b.with_int(Ixor, other, width - 1), b.word(u32::MAX));
            b.imax(flipped, none)
        }
        (Uclz, _) => {
            let zeros = b.ufind_msb_rev(x);
            b.with_int(Umin, zeros, 32)
        }
        (BitfieldReverse, 8 | 16) => {
            let word = b.u2u32(x);
            let reversed = b.bitfield_reverse(word);
            let low = b.with_int(Ushr, reversed, 32 - width);
            b.resize(low, BaseType::Uint, bits)
        }
        (BitfieldReverse, 64) => {
            let [low, high] = split(b, x).map(|half| b.bitfield_reverse(half));
            b.pack_64_2x32_split(high, low)
        }
        _ => return bit_field(b, op, sources, bits),
    })
}

fn bit_field(
    b: &mut Builder,
    op: AluOp,
    sources @ [x, y, z, w]: [Src; 4],
    bits: u8,
) -> Option<Value> {
    Some(match (op, bits) {
        (BitfieldSelect, 1 | 64) => {
            let differing = b.ixor(y, z);
            let taken = b.iand(differing, x);
            b.ixor(z, taken)
        }
        (Bfi, _) => {
            let offset = b.find_lsb(x);
            let moved = b.ishl(y, offset);
            b.bitfield_select(x, moved, z)
        }
        (UbitfieldExtract | IbitfieldExtract | BitfieldInsert, 8 | 16) => {
            in_words(b, op, &sources, op.info().output.base)
        }
        (UbitfieldExtract | IbitfieldExtract, 32) => {
            let (field, all) =
                (b.alu(if op == UbitfieldExtract { Ubfe } else { Ibfe }, &[x, y, z]), b.word(32));
            choose(b, Ult, [z, all.into()], field, x)
        }
        (UbitfieldExtract | IbitfieldExtract, _) => {
            let (end, down) = (b.iadd(y, z), b.ineg(z));
            let up = b.ineg(end);
            let top = b.ishl(x, up);
            let field =
                b.alu(if op == UbitfieldExtract { Ushr } else { Ishr }, &[top.into(), down.into()]);
            let (none, zero) = (b.word(0), b.int(bits, 0));
            choose(b, Ieq, [z, none.into()], zero, field)
        }
        (BitfieldInsert, _) => {
            let field = if bits == 32 {
                b.bfm(w, z)
            } else {
                let one = b.int(bits, 1);
                let above = b.ishl(one, w);
                let ones = b.iadd_imm(above, -1);
                b.ishl(ones, z)
            };
            let (moved, all) = (b.ishl(y, z), b.word(bits.into()));
            let inserted = b.bitfield_select(field, moved, x);
            choose(b, Ult, [w, all.into()], inserted, y)
        }
        (ExtractU8 | ExtractI8 | ExtractU16 | ExtractI16 | InsertU8 | InsertU16, _) => {
            return element(b, op, x, y, bits);
        }
        _ => return None,
    })
}

fn element(b: &mut Builder, op: AluOp, x: Src, index: Src, bits: u8) -> Option<Value> {
    let is_insert = matches!(op, InsertU8 | InsertU16);
    if !is_insert && bits < 64 && b.func.const_scalar(index).is_some() {
        return None;
    }
    let width = if matches!(op, ExtractU8 | ExtractI8 | InsertU8) { 8 } else { 16 };
    let index = b.u2u32(index);
    let offset = b.imul_imm(index, width.into());
    if is_insert {
        let low = b.with_int(Iand, x, mask(width) as i64);
        return Some(b.ishl(low, offset));
    }
    let (shifted, base) = (b.ushr(x, offset), op.info().output.base);
    let low = b.resize(shifted, base, width);
    Some(b.resize(low, base, bits))
}

fn dot_product(
    b: &mut Builder,
    op: AluOp,
    [x, y, addend, _]: [Src; 4],
    target: Target,
) -> Option<Value> {
    let (extracts, count) = match op {
        Udot4x8Uadd | Udot4x8UaddSat | Sdot4x8Iadd | Sdot4x8IaddSat
            if op::v_dot4_u32_u8.exists_on(target) =>
        {
            return None;
        }
        Udot4x8Uadd | Udot4x8UaddSat => ([ExtractU8; 2], 4),
        Sdot4x8Iadd | Sdot4x8IaddSat => ([ExtractI8; 2], 4),
        Sudot4x8Iadd | Sudot4x8IaddSat => ([ExtractI8, ExtractU8], 4),
        Udot2x16Uadd | Udot2x16UaddSat => ([ExtractU16; 2], 2),
        Sdot2x16Iadd | Sdot2x16IaddSat => ([ExtractI16; 2], 2),
        _ => return None,
    };
    let (is_signed, saturates) = (op.name().starts_with('s'), op.name().ends_with("_sat"));
    let base = if is_signed { BaseType::Int } else { BaseType::Uint };
    let addend = b.value(addend);
    let start = b.resize(addend, base, if saturates { 64 } else { 32 });
    let total = (0..count).fold(start, |total, at| {
        let factors =
            [(extracts[0], x), (extracts[1], y)].map(|(op, word)| b.with_int(op, word, at).into());
        let product = b.alu(if is_signed { Imul24 } else { Umul24 }, &factors);
        let product = b.resize(product, base, b.func.bits(total));
        b.iadd(total, product)
    });
    if !saturates {
        return Some(total);
    }
    let range = if is_signed { [int_min(32), int_max(32)] } else { [0, mask(32) as i64] };
    let clamped = clamp(b, total.into(), range);
    Some(b.u2u32(clamped))
}
