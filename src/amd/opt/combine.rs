//! Fuses an instruction with the one that computes an operand of it, in the same block.

use super::dead_code::{Uses, remove_dead_code};
use super::extracts::absorb_extract;
use super::legalize::copies_needed;
use crate::amd::isa::{Flags, FloatMode, Header, Modifiers, Opcode, Options, Target, op};
use crate::amd::mir::{File, Inst, Marks, Op, Operand, Program, Temps};

/// `outer(inner(a, b), c)` is `fused(a, b, c)`. Each outer operation commutes, or is a shift, whose
/// value stands for its first source here. An inner one may also be its scalar twin.
#[rustfmt::skip]
const FUSIONS: &[[Opcode; 3]] = &[
    [op::v_add_nc_u32, op::v_lshlrev_b32, op::v_lshl_add_u32],
    [op::v_add_nc_u32, op::v_mul_u32_u24, op::v_mad_u32_u24],
    [op::v_add_nc_u32, op::v_mul_i32_i24, op::v_mad_i32_i24],
    [op::v_add_nc_u32, op::v_add_nc_u32, op::v_add3_u32],
    [op::v_add_nc_u32, op::v_xor_b32, op::v_xad_u32],
    [op::v_lshlrev_b32, op::v_add_nc_u32, op::v_add_lshl_u32],
    [op::v_or_b32, op::v_lshlrev_b32, op::v_lshl_or_b32],
    [op::v_or_b32, op::v_and_b32, op::v_and_or_b32],
    [op::v_or_b32, op::v_or_b32, op::v_or3_b32],
    [op::v_xor_b32, op::v_xor_b32, op::v_xor3_b32],
    [op::v_min_u32, op::v_min_u32, op::v_min3_u32],
    [op::v_max_u32, op::v_max_u32, op::v_max3_u32],
    [op::v_min_i32, op::v_min_i32, op::v_min3_i32],
    [op::v_max_i32, op::v_max_i32, op::v_max3_i32],
    [op::v_min_f32, op::v_min_f32, op::v_min3_f32],
    [op::v_max_f32, op::v_max_f32, op::v_max3_f32],
    [op::v_min_u32, op::v_max_u32, op::v_maxmin_u32],
    [op::v_max_u32, op::v_min_u32, op::v_minmax_u32],
    [op::v_min_i32, op::v_max_i32, op::v_maxmin_i32],
    [op::v_max_i32, op::v_min_i32, op::v_minmax_i32],
    [op::v_add_f32, op::v_mul_f32, op::v_fma_f32],
    [op::v_add_f16, op::v_mul_f16, op::v_fma_f16],
    [op::v_add_f64, op::v_mul_f64, op::v_fma_f64],
];

/// `outer(not(a), b)` is `fused(b, a)`.
const WITH_COMPLEMENT: [[Opcode; 3]; 6] = [
    [op::s_and_b32, op::s_not_b32, op::s_and_not1_b32],
    [op::s_and_b64, op::s_not_b64, op::s_and_not1_b64],
    [op::s_or_b32, op::s_not_b32, op::s_or_not1_b32],
    [op::s_or_b64, op::s_not_b64, op::s_or_not1_b64],
    [op::s_xor_b32, op::s_not_b32, op::s_xnor_b32],
    [op::v_xor_b32, op::v_not_b32, op::v_xnor_b32],
];

/// `not(inner(a, b))` is `fused(a, b)`.
const COMPLEMENTED: [[Opcode; 3]; 5] = [
    [op::s_not_b32, op::s_and_b32, op::s_nand_b32],
    [op::s_not_b64, op::s_and_b64, op::s_nand_b64],
    [op::s_not_b32, op::s_or_b32, op::s_nor_b32],
    [op::s_not_b64, op::s_or_b64, op::s_nor_b64],
    [op::v_not_b32, op::v_xor_b32, op::v_xnor_b32],
];

const SCALED_ADDITIONS: [Opcode; 4] =
    [op::s_lshl1_add_u32, op::s_lshl2_add_u32, op::s_lshl3_add_u32, op::s_lshl4_add_u32];

/// A source with its modifiers.
#[derive(Clone, Copy)]
struct Term {
    operand: Operand,
    neg: bool,
    abs: bool,
}

impl From<Operand> for Term {
    fn from(operand: Operand) -> Self {
        Self { operand, neg: false, abs: false }
    }
}

fn term(inst: &Inst, position: usize) -> Term {
    let [neg, abs] = [inst.neg, inst.abs].map(|bits| bits >> position & 1 != 0);
    Term { operand: inst.sources.get(position).copied().unwrap_or(Operand::Undef), neg, abs }
}

/// The vector opcode that computes what `inst` does, and its first two sources in the usual order.
fn normalized(inst: &Inst, uses: &Uses) -> Option<(Opcode, [Term; 2])> {
    let terms = [term(inst, 0), term(inst, 1)];
    let opcode = match inst.opcode()? {
        op::v_lshlrev_b32 => return Some((op::v_lshlrev_b32, [terms[1], terms[0]])),
        op::v_add_co_u32 if uses.is_unused(inst.results[1]) => op::v_add_nc_u32,
        op::s_add_u32 => op::v_add_nc_u32,
        op::s_lshl_b32 => op::v_lshlrev_b32,
        op::s_mul_i32 if inst.marks.contains(Marks::NARROW) => op::v_mul_u32_u24,
        op::s_and_b32 => op::v_and_b32,
        op::s_or_b32 => op::v_or_b32,
        op::s_xor_b32 => op::v_xor_b32,
        opcode => opcode,
    };
    Some((opcode, terms))
}

struct Combiner<'a> {
    header: &'a Header,
    temps: &'a Temps,
    uses: Uses,
    is_in_loop: bool,
    /// That comes last, since an instruction with a half as a source fuses no further.
    absorbs_halves: bool,
}

pub fn combine(program: &mut Program) {
    let uses = remove_dead_code(program);
    let mut combiner = Combiner {
        header: &program.header,
        temps: &program.temps,
        uses,
        is_in_loop: false,
        absorbs_halves: false,
    };
    let mut defined_at = vec![(usize::MAX, 0); program.temps.word_count()];
    let (mut willing_uses, mut carries) = (vec![0; defined_at.len()], Vec::new());
    for (id, block) in program.blocks.iter_mut().enumerate() {
        combiner.is_in_loop = block.loop_depth > 0;
        // An operand with several uses is absorbed only if all of them can, so they are counted first.
        let converts_halves = block.insts.iter().any(|inst| inst.is(op::v_cvt_f32_f16));
        for (round, is_counting) in [true, false, true, false]
            .into_iter()
            .enumerate()
            .take(if converts_halves { 4 } else { 2 })
        {
            combiner.absorbs_halves = round >= 2;
            for at in 0..block.insts.len() {
                let mut position = 0;
                while let Some(&source) =
                    block.insts[at].sources.get(position).filter(|_| position < 3)
                {
                    position += 1;
                    let Some(reg) = source.virtual_reg() else { continue };
                    let (word, count) = (reg.first as usize, combiner.uses.count(reg));
                    let (home, inner) = defined_at[word];
                    let may_absorb = if is_counting {
                        count > 1
                    } else {
                        count == 1 || count <= willing_uses[word]
                    };
                    if home != id || !may_absorb || block.insts[inner].results[0] != reg {
                        continue;
                    }
                    let Some(fused) =
                        combiner.fuse(&block.insts[at], position - 1, &block.insts[inner])
                    else {
                        continue;
                    };
                    if is_counting {
                        willing_uses[word] += 1;
                    } else {
                        if fused.is(op::v_add_co_ci_u32) && fused.results.len() == 1 {
                            carries.push((id, at));
                        }
                        combiner.uses.add_reads(&fused, 1);
                        combiner
                            .uses
                            .add_reads(&std::mem::replace(&mut block.insts[at], fused), -1);
                    }
                }
                let inst = &block.insts[at];
                if let Some(&result) = inst.results.first().filter(|&&it| {
                    inst.is_arithmetic() && inst.op != Op::Copy && program.temps.is_ssa(it)
                }) {
                    defined_at[result.first as usize] = (id, at);
                }
            }
        }
    }
    for (id, at) in carries {
        let carry = program.temps.create(File::Scalar, program.machine().wave_size.mask_words());
        program.blocks[id].insts[at].results.push(carry);
    }
    remove_dead_code(program);
}

impl Combiner<'_> {
    /// One instruction for `outer`, whose source at `position` is the result of `inner`.
    fn fuse(&self, outer: &Inst, position: usize, inner: &Inst) -> Option<Inst> {
        if inner.is(op::v_cvt_f32_f16) && !self.absorbs_halves {
            return None;
        }
        let is_usable =
            |inst: &Inst| inst.opcode().is_some() && inst.is_arithmetic() && !inst.reads_result();
        if !is_usable(outer) && !outer.has(Flags::WRITES_EXEC) || !is_usable(inner) {
            return None;
        }
        let is_plain = |inst: &Inst| inst.modifiers == Modifiers::default();
        if !is_plain(inner)
            || inner.marks.contains(Marks::FEEDS_SCC)
            || !inner.reads().all(|reg| self.temps.is_ssa(reg))
        {
            return None;
        }
        let machine = self.header.machine;
        let fused = match is_plain(outer) && is_usable(outer) {
            true => self
                .logic(outer, position, inner)
                .or_else(|| self.arithmetic(outer, position, inner)),
            false => self.saturation(outer, position, inner),
        };
        let fused = fused.or_else(|| absorb_extract(outer, position, inner, self.header))?;
        // A constant's copy is made once, before the loop.
        let allowance = copies_needed(outer, machine)
            + copies_needed(inner, machine)
            + usize::from(self.is_in_loop);
        let exists = fused.opcode().is_some_and(|opcode| opcode.exists_on(machine.target));
        (exists && copies_needed(&fused, machine) <= allowance).then_some(fused)
    }

    fn rebuilt(outer: &Inst, opcode: Opcode, terms: &[Term]) -> Inst {
        let bits = |pick: fn(&Term) -> bool| {
            terms.iter().rev().fold(0, |bits, it| bits << 1 | u8::from(pick(it)))
        };
        let mut fused = Inst::new(opcode, &outer.results[..1], &[]).at(outer.span);
        fused.sources.extend(terms.iter().map(|term| term.operand));
        (fused.neg, fused.abs, fused.marks) =
            (bits(|it| it.neg), bits(|it| it.abs), outer.marks - Marks::NARROW);
        fused
    }

    fn logic(&self, outer: &Inst, position: usize, inner: &Inst) -> Option<Inst> {
        let (pair, other) = ([outer.opcode()?, inner.opcode()?], term(outer, position ^ 1));
        let find =
            |table: &[[Opcode; 3]]| table.iter().find(|row| row[..2] == pair).map(|row| row[2]);
        let [a, b] = [term(inner, 0), term(inner, 1)];
        let (opcode, terms): (Opcode, &[Term]) = match pair {
            [op::v_and_b32, op::v_lshrrev_b32] => {
                let width = other
                    .operand
                    .constant()
                    .and_then(|mask| mask.checked_add(1))
                    .filter(|it| it.is_power_of_two())?
                    .ilog2();
                (op::v_bfe_u32, &[b, a, Operand::word(width).into()])
            }
            [op::v_and_b32, op::v_not_b32] => (op::v_bfi_b32, &[a, Operand::ZERO.into(), other]),
            [op::v_or_b32, op::v_not_b32] => (op::v_bfi_b32, &[a, other, Operand::ONES.into()]),
            [op::s_add_u32, op::s_lshl_b32] if !outer.marks.contains(Marks::FEEDS_SCC) => (
                *SCALED_ADDITIONS.get(b.operand.constant()?.checked_sub(1)? as usize)?,
                &[a, other],
            ),
            [_, op::s_not_b32 | op::s_not_b64 | op::v_not_b32] => {
                (find(&WITH_COMPLEMENT)?, &[other, a])
            }
            _ => (find(&COMPLEMENTED)?, &[a, b]),
        };
        Some(Self::rebuilt(outer, opcode, terms))
    }

    fn arithmetic(&self, outer: &Inst, position: usize, inner: &Inst) -> Option<Inst> {
        let target = self.header.machine.target;
        let (outer_opcode, _) = normalized(outer, &self.uses).filter(|_| outer.is_valu())?;
        let (inner_opcode, [mut a, mut b]) = normalized(inner, &self.uses)?;
        let (link, other) = (term(outer, position), term(outer, position ^ 1));
        let pair = [outer_opcode, inner_opcode];
        let opcode = match pair {
            [op::v_lshlrev_b32, _] if position == 0 => return None,
            [op::v_add_nc_u32, op::v_cndmask_b32]
                if inner.sources[..2] == [Operand::ZERO, Operand::word(1)] =>
            {
                let mut fused =
                    Self::rebuilt(outer, op::v_add_co_ci_u32, &[a, other, term(inner, 2)]);
                fused.results.extend(outer.results.get(1).copied());
                return Some(fused);
            }
            [op::v_add_nc_u32, op::v_bcnt_u32_b32] if b.operand == Operand::ZERO => {
                return Some(Self::rebuilt(outer, inner_opcode, &[a, other]));
            }
            [op::v_add_nc_u32, op::v_lshlrev_b32]
                if target == Target::Gfx803 && inner.marks.contains(Marks::NARROW) =>
            {
                b = Operand::word(1 << b.operand.constant().filter(|&count| count < 24)?).into();
                op::v_mad_u32_u24
            }
            _ => Self::median(pair, [a, b], other)
                .or_else(|| FUSIONS.iter().find(|row| row[..2] == pair).map(|row| row[2]))?,
        };
        if !matches!(opcode, op::v_fma_f16 | op::v_fma_f32 | op::v_fma_f64) {
            return (!link.neg && !link.abs).then(|| Self::rebuilt(outer, opcode, &[a, b, other]));
        }
        if link.abs {
            [a, b] = [a, b].map(|factor| Term { neg: false, abs: true, ..factor });
        }
        a.neg ^= link.neg;
        // `v_mad_f32` rounds the product, just as the two instructions do when they flush denormals.
        let flushes = self.header.float_mode.0 & FloatMode::KEEP_DENORMALS_32 == 0;
        let opcode = match opcode {
            op::v_fma_f32 if flushes && op::v_mad_f32.exists_on(target) => op::v_mad_f32,
            _ if (outer.marks | inner.marks).contains(Marks::EXACT) => return None,
            _ => opcode,
        };
        Some(Self::rebuilt(outer, opcode, &[a, b, other]))
    }

    /// A clamp between two constants is a median.
    fn median(pair: [Opcode; 2], inner: [Term; 2], other: Term) -> Option<Opcode> {
        let constant = |term: Term| term.operand.constant().filter(|_| !term.neg && !term.abs);
        let (first, last) = (inner.into_iter().find_map(constant)?, constant(other)?);
        let (is_ordered, opcode) = match pair {
            [op::v_min_u32, op::v_max_u32] => (first <= last, op::v_med3_u32),
            [op::v_max_u32, op::v_min_u32] => (last <= first, op::v_med3_u32),
            [op::v_min_i32, op::v_max_i32] => (first as i32 <= last as i32, op::v_med3_i32),
            [op::v_max_i32, op::v_min_i32] => (last as i32 <= first as i32, op::v_med3_i32),
            [op::v_min_f32, op::v_max_f32] => {
                (f32::from_bits(first) < f32::from_bits(last), op::v_med3_f32)
            }
            _ => return None,
        };
        is_ordered.then_some(opcode)
    }

    /// `fsat` is selected as a clamped product with 1, and most operations can clamp for themselves.
    fn saturation(&self, outer: &Inst, position: usize, inner: &Inst) -> Option<Inst> {
        let one = match (outer.opcode()?, inner.opcode()?) {
            (op::v_mul_f32, op::v_add_f32 | op::v_mul_f32 | op::v_fma_f32 | op::v_mad_f32)
            | (op::v_mul_f32, op::v_exp_f32 | op::v_rcp_f32 | op::v_sqrt_f32 | op::v_rsq_f32) => {
                Operand::float(1.0)
            }
            (op::v_mul_f16, op::v_add_f16 | op::v_mul_f16 | op::v_fma_f16) => Operand::word(0x3c00),
            _ => return None,
        };
        let clamp = Modifiers { options: Options::CLAMP, ..Modifiers::default() };
        let only_clamps = outer.modifiers == clamp
            && (outer.neg | outer.abs) == 0
            && outer.sources[position ^ 1] == one;
        only_clamps.then(|| Inst {
            results: outer.results.clone(),
            modifiers: clamp,
            ..inner.clone()
        })
    }
}
