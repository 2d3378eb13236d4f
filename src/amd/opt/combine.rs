//! Fuses an instruction with the one that computes an operand of it, in the same block.

use super::dead_code::{Uses, remove_dead_code};
use super::extracts::absorb_extract;
use super::legalize::copies_needed;
use crate::amd::isa::{Flags, FloatMode, Header, Modifiers, Opcode, Options, Target, op};
use crate::amd::mir::{BlockId, File, Inst, Marks, Operand, Program, Reg, Temps};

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

/// The last opcode of the row that starts with `pair`.
#[inline(always)]
fn find(table: &[[Opcode; 3]], pair: [Opcode; 2]) -> Option<Opcode> {
    table.iter().find(|row| [row[0], row[1]] == pair).map(|row| row[2])
}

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
    let (neg, abs) = (inst.neg >> position & 1 != 0, inst.abs >> position & 1 != 0);
    Term { operand: inst.sources.get(position).copied().unwrap_or(Operand::Undef), neg, abs }
}

/// The vector opcode that computes what `inst` does.
fn normalized(inst: &Inst, uses: &Uses) -> Option<Opcode> {
    Some(match inst.opcode()? {
        op::v_add_co_u32 if uses.is_unused(inst.results[1]) => op::v_add_nc_u32,
        op::s_add_u32 => op::v_add_nc_u32,
        op::s_lshl_b32 => op::v_lshlrev_b32,
        op::s_mul_i32 if inst.marks.contains(Marks::NARROW) => op::v_mul_u32_u24,
        op::s_and_b32 => op::v_and_b32,
        op::s_or_b32 => op::v_or_b32,
        op::s_xor_b32 => op::v_xor_b32,
        opcode => opcode,
    })
}

/// The first word of a result.
#[derive(Clone, Copy, Default)]
struct Word {
    /// The block and the position of the arithmetic that computes it.
    origin: Option<(u32, u32)>,
    /// How many of its uses could absorb that.
    willing_uses: u32,
}

struct Combiner<'a> {
    header: &'a Header,
    temps: &'a Temps,
    uses: Uses,
    words: Vec<Word>,
    is_in_loop: bool,
    /// That comes last, since an instruction with a half as a source fuses no further.
    absorbs_halves: bool,
}

pub fn combine(program: &mut Program) {
    let mut uses = Uses::new(program);
    remove_dead_code(program, &mut uses);
    let mut combiner = Combiner {
        header: &program.header,
        temps: &program.temps,
        uses,
        words: vec![Word::default(); program.temps.word_count()],
        is_in_loop: false,
        absorbs_halves: false,
    };
    let (mut carries, mut outers) = (Vec::new(), Vec::with_capacity(combiner.words.len()));
    for (id, block) in program.blocks.iter_mut().enumerate() {
        combiner.is_in_loop = block.loop_depth > 0;
        for absorbs_halves in [false, true] {
            combiner.absorbs_halves = absorbs_halves;
            let converts_halves = combiner.survey(id, &block.insts, &mut outers);
            for at in outers.drain(..) {
                let has_fused = combiner.absorb_sources(id, &mut block.insts[..=at]);
                let inst = &block.insts[at];
                if has_fused && inst.is(op::v_add_co_ci_u32) && inst.results.len() == 1 {
                    carries.push((id, at));
                }
            }
            if !converts_halves {
                break;
            }
        }
    }
    let mut uses = combiner.uses;
    for (id, at) in carries {
        let carry = program.temps.create(File::Scalar, program.machine().wave_size.mask_words());
        program.blocks[id].insts[at].results.push(carry);
    }
    uses.grow(&program.temps);
    remove_dead_code(program, &mut uses);
}

impl Combiner<'_> {
    /// Adds to `outers` the instructions of a block that read its arithmetic. An operand with
    /// several uses is absorbed only if all of them can, so those are counted. Tells whether any
    /// converts a half.
    fn survey(&mut self, id: BlockId, insts: &[Inst], outers: &mut Vec<usize>) -> bool {
        let mut converts_halves = false;
        for (at, inst) in insts.iter().enumerate() {
            if !inst.has(Flags::VALU | Flags::SALU) {
                continue;
            }
            converts_halves |= inst.is(op::v_cvt_f32_f16);
            let mut is_outer = false;
            for (position, &source) in inst.sources.iter().enumerate().take(3) {
                let Some((reg, inner)) = self.inner(id, insts, source) else { continue };
                is_outer = true;
                if self.uses.count(reg) > 1 && self.fuse(inst, position, inner).is_some() {
                    self.words[reg.first as usize].willing_uses += 1;
                }
            }
            outers.extend(is_outer.then_some(at));
            if let Some(&result) = inst.results.first()
                && inst.is_arithmetic()
                && self.temps.is_ssa(result)
            {
                self.words[result.first as usize].origin = Some((id as u32, at as u32));
            }
        }
        converts_halves
    }

    /// `source` and the arithmetic that computes just that, if it is in this block.
    fn inner<'i>(
        &self,
        id: BlockId,
        insts: &'i [Inst],
        source: Operand,
    ) -> Option<(Reg, &'i Inst)> {
        let reg = source.virtual_reg()?;
        let (_, at) = self.words[reg.first as usize].origin.filter(|it| it.0 == id as u32)?;
        Some((reg, &insts[at as usize])).filter(|(_, inner)| inner.results[0] == reg)
    }

    /// Fuses the last of `insts` with what it can, and tells whether there was any.
    fn absorb_sources(&mut self, id: BlockId, insts: &mut [Inst]) -> bool {
        let Some((outer, earlier)) = insts.split_last_mut() else { return false };
        let mut has_fused = false;
        for position in 0..3 {
            let Some(&source) = outer.sources.get(position) else { break };
            let Some((reg, inner)) = self.inner(id, earlier, source) else { continue };
            let count = self.uses.count(reg);
            if (count == 1 || count <= self.words[reg.first as usize].willing_uses)
                && let Some(fused) = self.fuse(outer, position, inner)
            {
                self.uses.add_reads(&fused, 1);
                self.uses.add_reads(outer, -1);
                (*outer, has_fused) = (fused, true);
            }
        }
        has_fused
    }

    /// One instruction for `outer`, whose source at `position` is the result of `inner`.
    fn fuse(&self, outer: &Inst, position: usize, inner: &Inst) -> Option<Inst> {
        if inner.is(op::v_cvt_f32_f16) && !self.absorbs_halves {
            return None;
        }
        let is_usable =
            |inst: &Inst| inst.opcode().is_some() && inst.is_arithmetic() && !inst.reads_result();
        let is_outer_usable = is_usable(outer);
        if !is_outer_usable && !outer.has(Flags::WRITES_EXEC) {
            return None;
        }
        let machine = self.header.machine;
        let fused = match is_outer_usable && outer.modifiers.are_default() {
            true => self
                .logic(outer, position, inner)
                .or_else(|| self.arithmetic(outer, position, inner)),
            false => self.saturation(outer, position, inner),
        };
        let fused = fused.or_else(|| absorb_extract(outer, position, inner, self.header))?;
        let can_move = is_usable(inner)
            && inner.modifiers.are_default()
            && !inner.marks.contains(Marks::FEEDS_SCC)
            && inner.reads().all(|reg| self.temps.is_ssa(reg));
        if !can_move || !fused.opcode().is_some_and(|opcode| opcode.exists_on(machine.target)) {
            return None;
        }
        // A constant's copy is made once, before the loop.
        let added = copies_needed(&fused, machine).saturating_sub(self.is_in_loop.into());
        let saved = || copies_needed(outer, machine) + copies_needed(inner, machine);
        (added == 0 || added <= saved()).then_some(fused)
    }

    fn rebuilt(outer: &Inst, opcode: Opcode, terms: &[Term]) -> Inst {
        let bits = |pick: fn(&Term) -> bool| {
            terms.iter().rev().fold(0, |bits, it| bits << 1 | u8::from(pick(it)))
        };
        let mut fused = Inst::new(opcode, &outer.results[..1], &[]).at(outer.span);
        terms.iter().for_each(|term| fused.sources.push(term.operand));
        (fused.neg, fused.abs, fused.marks) =
            (bits(|it| it.neg), bits(|it| it.abs), outer.marks - Marks::NARROW);
        fused
    }

    fn logic(&self, outer: &Inst, position: usize, inner: &Inst) -> Option<Inst> {
        let (pair, other) = ([outer.opcode()?, inner.opcode()?], term(outer, position ^ 1));
        let (a, b) = (term(inner, 0), term(inner, 1));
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
                (find(&WITH_COMPLEMENT, pair)?, &[other, a])
            }
            _ => (find(&COMPLEMENTED, pair)?, &[a, b]),
        };
        Some(Self::rebuilt(outer, opcode, terms))
    }

    fn arithmetic(&self, outer: &Inst, position: usize, inner: &Inst) -> Option<Inst> {
        let target = self.header.machine.target;
        let outer_opcode = normalized(outer, &self.uses).filter(|_| outer.is_valu())?;
        let inner_opcode = normalized(inner, &self.uses)?;
        let first = usize::from(inner.is(op::v_lshlrev_b32));
        let (mut a, mut b) = (term(inner, first), term(inner, first ^ 1));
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
            _ => Self::median(pair, [a, b], other).or_else(|| find(FUSIONS, pair))?,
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
        let (last, first) = (constant(other)?, inner.into_iter().find_map(constant)?);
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
