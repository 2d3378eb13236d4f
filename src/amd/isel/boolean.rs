//! Booleans: lane masks, comparisons, and the ways that a condition reaches SCC or `exec`.
//!
//! A comparison is selected again wherever it is tested, since SCC and `exec` are too scarce to
//! keep it in. Its mask is removed later if nothing reads it.

use super::{Selector, Words};
use crate::amd::isa::{Condition, Opcode, Registers, Type, op};
use crate::amd::mir::{File, Inst, Operand, Reg};
use crate::ir::{Src, Value};
use crate::ops::AluOp;

pub(super) const MOVE: [Opcode; 2] = [op::s_mov_b32, op::s_mov_b64];
pub(super) const NOT: [Opcode; 2] = [op::s_not_b32, op::s_not_b64];
pub(super) const AND: [Opcode; 2] = [op::s_and_b32, op::s_and_b64];
pub(super) const OR: [Opcode; 2] = [op::s_or_b32, op::s_or_b64];
pub(super) const XOR: [Opcode; 2] = [op::s_xor_b32, op::s_xor_b64];
pub(super) const XNOR: [Opcode; 2] = [op::s_xnor_b32, op::s_xnor_b64];
pub(super) const AND_NOT: [Opcode; 2] = [op::s_and_not1_b32, op::s_and_not1_b64];
pub(super) const SELECT: [Opcode; 2] = [op::s_cselect_b32, op::s_cselect_b64];
pub(super) const WHOLE_QUADS: [Opcode; 2] = [op::s_wqm_b32, op::s_wqm_b64];
pub(super) const AND_SAVE_EXEC: [Opcode; 2] = [op::s_and_saveexec_b32, op::s_and_saveexec_b64];
pub(super) const OR_SAVE_EXEC: [Opcode; 2] = [op::s_or_saveexec_b32, op::s_or_saveexec_b64];

/// How many `iand`s deep a condition is applied to `exec` term by term.
const MAX_TERMS_DEPTH: u8 = 4;

/// A comparison of two numbers.
#[derive(Clone, Copy)]
struct Comparison {
    condition: Condition,
    ty: Type,
    bits: u8,
    sources: [Src; 2],
}

impl Comparison {
    fn of(op: AluOp, sources: &[Src], bits: u8) -> Option<Self> {
        const LESS: Condition = Condition::LESS;
        const EQUAL: Condition = Condition::EQUAL;
        const GREATER: Condition = Condition::GREATER;
        const NAN: Condition = Condition::UNORDERED;
        let (unsigned, signed) =
            ([Type::B32, Type::B32, Type::B64], [Type::I32, Type::I32, Type::I64]);
        let float = [Type::F16, Type::F32, Type::F64];
        let (condition, types) = match op {
            AluOp::Ieq => (EQUAL, unsigned),
            AluOp::Ine => (LESS | GREATER, unsigned),
            AluOp::Ult => (LESS, unsigned),
            AluOp::Uge => (GREATER | EQUAL, unsigned),
            AluOp::Ilt => (LESS, signed),
            AluOp::Ige => (GREATER | EQUAL, signed),
            AluOp::Feq => (EQUAL, float),
            AluOp::Fneu => (!EQUAL, float),
            AluOp::Flt => (LESS, float),
            AluOp::Fge => (GREATER | EQUAL, float),
            AluOp::Fequ => (EQUAL | NAN, float),
            AluOp::Fneo => (LESS | GREATER, float),
            AluOp::Fltu => (LESS | NAN, float),
            AluOp::Fgeu => (!LESS, float),
            AluOp::Ford => (!NAN, float),
            AluOp::Funord => (NAN, float),
            _ => return None,
        };
        let (ty, sources) = (types[usize::from(bits / 32)], [sources[0], sources[1]]);
        (bits > 1).then_some(Self { condition, ty, bits, sources })
    }

    fn inverted_if(self, is_inverted: bool) -> Self {
        let ordered = if self.ty.is_float() { Condition::all() } else { !Condition::UNORDERED };
        Self {
            condition: if is_inverted { self.condition ^ ordered } else { self.condition },
            ..self
        }
    }
}

impl Selector<'_> {
    pub(super) fn mutable_mask(&mut self) -> Reg {
        self.program.temps.create_mutable(File::Scalar, self.machine.wave_size.mask_words())
    }

    /// Sets the active lanes of `mask` to those of `source`.
    pub(super) fn merge_mask(&mut self, mask: Reg, source: Operand) {
        let exec = Operand::from(self.exec());
        let update = |this: &mut Self, opcodes, lanes| {
            this.emit(Inst::new(this.for_masks(opcodes), &[mask], &[mask.into(), lanes]));
        };
        match source {
            Operand::Undef => {}
            Operand::ZERO => update(self, AND_NOT, exec),
            Operand::ONES => update(self, OR, exec),
            _ => {
                let active = self.active_lanes(source);
                update(self, AND_NOT, exec);
                update(self, OR, active);
            }
        }
    }

    /// Adds to `mask` the active lanes in which `source` holds.
    pub(super) fn add_lanes(&mut self, mask: Reg, source: Src) {
        let lanes = match self.sole_vector_comparison(source) {
            // A mutable result is never shared with a comparison that had more lanes active.
            Some(comparison) => {
                self.vector_compare(comparison, false);
                self.last().results[0] = self.mutable_mask();
                self.last().results[0].into()
            }
            None => self.active_lanes(self.word(source)),
        };
        self.emit(Inst::new(self.for_masks(OR), &[mask], &[mask.into(), lanes]));
    }

    /// `mask` without its inactive lanes. SCC tells whether any is left.
    pub fn active_lanes(&mut self, mask: Operand) -> Operand {
        self.op(self.for_masks(AND), &[mask, self.exec().into()])
    }

    /// The mask that has SCC, or its inverse, in every lane.
    pub(super) fn mask_from_scc(&mut self, value: Value, is_inverted: bool) -> Operand {
        self.solid.insert(value);
        let arms = if is_inverted {
            [Operand::ZERO, Operand::ONES]
        } else {
            [Operand::ONES, Operand::ZERO]
        };
        self.op(self.for_masks(SELECT), &arms)
    }

    /// Looks through `inot`, and tells whether it did an odd number of times.
    fn without_nots(&self, mut src: Src) -> (Src, bool) {
        let mut is_inverted = false;
        while let Some((AluOp::Inot, &[inner])) = self.producer(src) {
            (src, is_inverted) = (inner, !is_inverted);
        }
        (src.component(0), is_inverted)
    }

    fn comparison(&self, src: Src) -> Option<Comparison> {
        let (op, sources) = self.producer(src)?;
        Comparison::of(op, sources, self.func.bits(sources.first()?.value))
    }

    /// The `s_cmp_*` for a comparison of SGPRs and constants.
    fn scalar_opcode(&self, comparison: Comparison) -> Option<Opcode> {
        let mut words = comparison.sources.into_iter().flat_map(|source| self.halves(source));
        let is_scalar = !comparison.ty.is_float() && !words.any(Operand::is_vgpr);
        is_scalar.then(|| Opcode::scalar_compare(comparison.condition, comparison.ty)).flatten()
    }

    fn is_scalar_comparison(&self, src: Src) -> bool {
        self.comparison(src).is_some_and(|it| self.scalar_opcode(it).is_some())
    }

    fn compared_integers(
        &mut self,
        Comparison { ty, bits, sources, .. }: Comparison,
    ) -> [Operand; 2] {
        sources.map(|source| match bits {
            64 => self.operand(source),
            _ => self.extend(self.word(source), bits, ty == Type::I32),
        })
    }

    fn scalar_compare(&mut self, comparison: Comparison) -> bool {
        let Some(opcode) = self.scalar_opcode(comparison) else { return false };
        let operands = self.compared_integers(comparison);
        self.op(opcode, &operands);
        true
    }

    /// With `writes_exec`, only the lanes in which it holds stay active.
    fn vector_compare(&mut self, comparison: Comparison, writes_exec: bool) -> Operand {
        let opcode = Opcode::vector_compare(comparison.condition, comparison.ty, writes_exec)
            .expect("every condition has an opcode");
        let result = if comparison.ty.is_float() {
            self.float_op(opcode, &comparison.sources)
        } else {
            let operands = self.compared_integers(comparison);
            self.op(opcode, &operands)
        };
        if writes_exec && !self.machine.info().cmpx_has_result {
            self.last().results.clear();
        }
        result
    }

    fn comparison_mask(&mut self, value: Value, comparison: Comparison) -> Operand {
        if self.scalar_compare(comparison) {
            return self.mask_from_scc(value, false);
        }
        self.vector_compare(comparison, false)
    }

    /// Selects an operation whose result is a boolean, if it is one of those that need no lowering.
    pub(super) fn boolean_alu(
        &mut self,
        value: Value,
        op: AluOp,
        sources: &[Src],
    ) -> Option<Operand> {
        let bits = self.func.bits(sources[0].value);
        if let Some(comparison) = Comparison::of(op, sources, bits) {
            return Some(self.comparison_mask(value, comparison));
        }
        if bits != 1 {
            return None;
        }
        if sources.iter().all(|source| self.is_solid(*source)) {
            self.solid.insert(value);
        }
        let masks: Words = sources.iter().map(|&source| self.word(source)).collect();
        Some(match op {
            AluOp::Inot => match self.comparison(sources[0]) {
                Some(comparison) if self.func.only_use(sources[0].value).is_some() => {
                    self.comparison_mask(value, comparison.inverted_if(true))
                }
                _ => self.op(self.for_masks(NOT), &masks),
            },
            AluOp::Iand | AluOp::Umin | AluOp::Imax | AluOp::Imul => self.connective(sources, true),
            AluOp::Ior | AluOp::Umax | AluOp::Imin => self.connective(sources, false),
            AluOp::Ixor | AluOp::Ine | AluOp::Iadd => self.op(self.for_masks(XOR), &masks),
            AluOp::Ieq => self.op(self.for_masks(XNOR), &masks),
            AluOp::Bcsel if self.is_solid(sources[0]) => {
                self.scalar_select(sources[0], self.for_masks(SELECT), masks[1], masks[2])
            }
            AluOp::Bcsel => {
                let chosen = self.op(self.for_masks(AND), &masks[..2]);
                let others = self.op(self.for_masks(AND_NOT), &[masks[2], masks[0]]);
                self.op(self.for_masks(OR), &[chosen, others])
            }
            _ => return None,
        })
    }

    fn is_solid(&self, src: Src) -> bool {
        let is_solid = self.solid.contains(src.value) && self.is_uniform(src.value);
        is_solid || self.func.constant(src.value).is_some()
    }

    /// `iand` or `ior`. A scalar comparison picks between the other side and a constant.
    fn connective(&mut self, sources: &[Src], is_and: bool) -> Operand {
        for (test, other) in [(sources[1], sources[0]), (sources[0], sources[1])] {
            if self.is_scalar_comparison(test) {
                let other = self.word(other);
                let arms = if is_and { [other, Operand::ZERO] } else { [Operand::ONES, other] };
                return self.scalar_select(test, self.for_masks(SELECT), arms[0], arms[1]);
            }
        }
        let masks = [self.word(sources[0]), self.word(sources[1])];
        self.op(self.for_masks(if is_and { AND } else { OR }), &masks)
    }

    /// Puts a uniform boolean in SCC, and tells whether it is inverted there.
    fn load_scc(&mut self, condition: Src) -> bool {
        let (src, is_inverted) = self.without_nots(condition);
        if self.scc != Some(src) {
            if !self.comparison(src).is_some_and(|comparison| self.scalar_compare(comparison)) {
                self.active_lanes(self.word(src));
            }
            self.scc = Some(src);
        }
        is_inverted
    }

    /// Chooses between two SGPRs or constants by a uniform condition.
    pub(super) fn scalar_select(
        &mut self,
        condition: Src,
        opcode: Opcode,
        when_true: Operand,
        when_false: Operand,
    ) -> Operand {
        let is_inverted = self.load_scc(condition);
        self.op(
            opcode,
            &if is_inverted { [when_false, when_true] } else { [when_true, when_false] },
        )
    }

    /// Chooses between two words.
    pub(super) fn select_word(&mut self, condition: Src, yes: Operand, no: Operand) -> Operand {
        match self.word(condition) {
            Operand::ZERO => return no,
            Operand::ONES => return yes,
            _ if yes == no => return yes,
            _ => {}
        }
        let result = if self.is_uniform(condition.value) && !yes.is_vgpr() && !no.is_vgpr() {
            self.scalar_select(condition, op::s_cselect_b32, yes, no)
        } else {
            let (src, is_inverted) = self.without_nots(condition);
            let [no, yes] = if is_inverted { [yes, no] } else { [no, yes] };
            self.op(op::v_cndmask_b32, &[no, yes, self.word(src)])
        };
        self.bounded(result, self.bound(yes).max(self.bound(no)).into())
    }

    /// Tests a uniform condition, and returns the branch that is taken when it is false.
    pub(super) fn uniform_test(&mut self, condition: Src) -> Opcode {
        let (src, is_inverted) = self.without_nots(condition);
        let comparison = self.comparison(src).filter(|&it| self.scalar_opcode(it).is_none());
        if let Some(comparison) = comparison {
            self.vector_compare(comparison.inverted_if(is_inverted), false);
            self.last().results[0] = Registers::vcc(self.machine.wave_size).into();
            return op::s_cbranch_vccz;
        }
        if self.load_scc(condition) { op::s_cbranch_scc1 } else { op::s_cbranch_scc0 }
    }

    /// The comparison behind `src`, if testing it again saves computing its mask.
    fn sole_vector_comparison(&self, src: Src) -> Option<Comparison> {
        let is_sole =
            self.func.only_use(src.value).is_some() && self.func.block_of(src.value) == self.block;
        self.comparison(src).filter(|&it| is_sole && self.scalar_opcode(it).is_none())
    }

    /// Keeps active only the lanes in which `condition` holds, or does not if `is_inverted`.
    pub(super) fn narrow_exec(&mut self, condition: Src, is_inverted: bool) {
        self.narrow_by_terms(condition, is_inverted, MAX_TERMS_DEPTH);
    }

    fn narrow_by_terms(&mut self, condition: Src, is_inverted: bool, depth: u8) {
        let (src, flips) = self.without_nots(condition);
        let is_inverted = is_inverted != flips;
        self.flow.exec_copy = None;
        if let Some(comparison) = self.sole_vector_comparison(src) {
            self.vector_compare(comparison.inverted_if(is_inverted), true);
            return;
        }
        let conjunction = if is_inverted { AluOp::Ior } else { AluOp::Iand };
        match self.producer(src) {
            Some((op, &[left, right]))
                if op == conjunction && depth > 0 && self.func.only_use(src.value).is_some() =>
            {
                self.narrow_by_terms(left, is_inverted, depth - 1);
                self.narrow_by_terms(right, is_inverted, depth - 1);
            }
            _ if self.is_scalar_comparison(src) => {
                let mut arms = [self.exec().into(), Operand::ZERO];
                arms.rotate_left(usize::from(self.load_scc(src) != is_inverted));
                self.update_exec(SELECT, arms[0], arms[1]);
            }
            _ => {
                let opcodes = if is_inverted { AND_NOT } else { AND };
                self.update_exec(opcodes, self.exec().into(), self.word(src));
            }
        }
    }

    /// [`Self::narrow_exec`], which also returns the lanes that were active before.
    pub(super) fn narrow_and_save(&mut self, condition: Src, is_inverted: bool) -> Operand {
        let is_plain_mask = !is_inverted
            && self.func.only_use(condition.value).is_none()
            && self.flow.exec_copy.is_none();
        if is_plain_mask {
            return self.op(self.for_masks(AND_SAVE_EXEC), &[self.word(condition)]);
        }
        let saved = self.saved_exec();
        self.narrow_exec(condition, is_inverted);
        saved
    }
}
