//! Reductions and scans, as DPP steps over the whole wave.
//!
//! Inactive lanes take part with the operation's identity. Their registers may hold values of
//! other paths, so the steps use VGPRs of their own unless every lane is known to be active.

use super::boolean::OR_SAVE_EXEC;
use super::float::direct_opcode;
use super::wide::Halves;
use super::{Selector, Words};
use crate::amd::isa::DppControl::{self, *};
use crate::amd::isa::{Condition, Dpp, Form, Opcode, Type, op};
use crate::amd::mir::{File, Inst, Marks, Operand};
use crate::ir::Value;
use crate::num::{float_from_f64, mask, sign_bit};
use crate::ops::{AluOp, IntrinsicOp, idx};

/// An associative operation on values of 32 or 64 bits, or on halves.
#[derive(Clone, Copy)]
struct Operator {
    op: AluOp,
    bits: u8,
    identity: Halves,
}

impl Operator {
    fn new(op: AluOp, bits: u8) -> Option<Self> {
        let identity = match op {
            AluOp::Iadd | AluOp::Ior | AluOp::Ixor | AluOp::Umax => 0,
            AluOp::Imul => 1,
            AluOp::Iand | AluOp::Umin => mask(bits),
            AluOp::Imin => sign_bit(bits) - 1,
            AluOp::Imax | AluOp::Fadd => sign_bit(bits),
            AluOp::Fmul => float_from_f64(1.0, bits),
            AluOp::Fmin => float_from_f64(f64::INFINITY, bits),
            AluOp::Fmax => float_from_f64(f64::NEG_INFINITY, bits),
            _ => return None,
        };
        let is_supported = bits >= 32 || direct_opcode(op, bits).is_some();
        is_supported.then_some(Self { op, bits, identity: Operand::Const(identity).halves() })
    }

    /// Applies `step` to each word of a value.
    fn each_word(self, mut step: impl FnMut(usize) -> Operand) -> Halves {
        let low = step(0);
        [low, if self.bits == 64 { step(1) } else { low }]
    }
}

impl Selector<'_> {
    /// A copy of `word` whose other lanes may be written.
    pub(super) fn in_whole_wave_vgpr(&mut self, word: Operand) -> Operand {
        if self.is_exec_full() {
            return self.in_vgpr(word);
        }
        let copy = self.program.temps.create(File::Wave, 1);
        self.emit(Inst::copy(copy, word));
        copy.into()
    }

    /// Emits `code` for every lane. It is given the active ones, and may read no ordinary VGPR.
    pub(super) fn with_whole_wave<T>(&mut self, code: impl FnOnce(&mut Self, Operand) -> T) -> T {
        if self.is_exec_full() {
            return code(self, Operand::ONES);
        }
        let active = self.op(self.for_masks(OR_SAVE_EXEC), &[Operand::ONES]);
        self.in_whole_wave = true;
        let result = code(self, active);
        self.in_whole_wave = false;
        self.set_exec(active);
        result
    }

    pub(super) fn reduction(&mut self, inst: Value, kind: IntrinsicOp) -> Option<Words> {
        let (func, lanes) = (self.func, self.machine.lanes());
        let operator = Operator::new(func.index(inst, idx::REDUCTION_OP), func.bits(inst))?;
        let cluster = match func.index(inst, idx::CLUSTER_SIZE) {
            0 => lanes,
            size => size.min(lanes),
        };
        let mut words = Words::new();
        for component in 0..func.components(inst) {
            let source = self.halves(func.src(inst, 0).component(component));
            let result = self.without_helpers(|this| this.reduce(kind, operator, source, cluster));
            words.extend_from_slice(&result[..usize::from(operator.bits.div_ceil(32))]);
        }
        Some(words)
    }

    fn reduce(
        &mut self,
        kind: IntrinsicOp,
        operator: Operator,
        source: Halves,
        cluster: u32,
    ) -> Halves {
        let copy = operator.each_word(|at| self.in_whole_wave_vgpr(source[at]));
        let result = self.with_whole_wave(|this, active| {
            let value = operator.each_word(|at| match active {
                Operand::ONES => copy[at],
                _ => this.op(op::v_cndmask_b32, &[operator.identity[at], copy[at], active]),
            });
            match kind {
                IntrinsicOp::Reduce => this.reduce_clusters(operator, value, cluster),
                IntrinsicOp::InclusiveScan => this.scan(operator, value),
                _ => {
                    let shifted =
                        operator.each_word(|at| this.shift_up(value[at], operator.identity[at]));
                    this.scan(operator, shifted)
                }
            }
        });
        operator.each_word(|at| match result[at].reg() {
            Some(reg) if reg.file == File::Wave => self.vgpr_tuple(&[result[at]]),
            _ => result[at],
        })
    }

    fn reduce_clusters(&mut self, operator: Operator, mut value: Halves, cluster: u32) -> Halves {
        let lanes = self.machine.lanes();
        let in_row =
            [QuadPermute([1, 0, 3, 2]), QuadPermute([2, 3, 0, 1]), RowHalfMirror, RowMirror];
        for control in in_row.into_iter().take(cluster.ilog2() as usize) {
            value = self.step(operator, value, Dpp::new(control), true);
        }
        if cluster <= 16 {
            return value;
        }
        if cluster == lanes && self.machine.info().has_wave_dpp {
            value = self.broadcast_rows(operator, value);
        } else {
            let other = operator.each_word(|at| self.other_row(value[at]));
            value = self.combine(operator, value, other);
            if cluster < lanes {
                return value;
            }
            if lanes == 64 {
                let low_half = operator.each_word(|at| self.read_lane(value[at], Operand::ZERO));
                value = self.combine(operator, low_half, value);
            }
        }
        operator.each_word(|at| self.read_lane(value[at], Operand::word(lanes - 1)))
    }

    fn scan(&mut self, operator: Operator, mut value: Halves) -> Halves {
        for distance in [1, 2, 4, 8] {
            value = self.step(operator, value, Dpp::new(RowShiftRight(distance)), false);
        }
        if self.machine.info().has_wave_dpp {
            return self.broadcast_rows(operator, value);
        }
        let before = operator.each_word(|at| self.other_row(value[at]));
        value = self.combine_in_rows(operator, value, before, 0b1010);
        if self.machine.lanes() == 64 {
            let before = operator.each_word(|at| self.read_lane(value[at], Operand::word(31)));
            value = self.combine_in_rows(operator, value, before, 0b1100);
        }
        value
    }

    /// Adds the last lane of each row to the rows after it.
    fn broadcast_rows(&mut self, operator: Operator, value: Halves) -> Halves {
        let steps = [(RowBroadcast15, 0b1010), (RowBroadcast31, 0b1100)];
        steps.into_iter().fold(value, |value, (control, row_mask)| {
            self.step(operator, value, Dpp { row_mask, ..Dpp::new(control) }, false)
        })
    }

    /// The last lane of the other row in each 32 lanes.
    fn other_row(&mut self, word: Operand) -> Operand {
        if self.has(op::v_permlanex16_b32) {
            return self.op(op::v_permlanex16_b32, &[word, Operand::ONES, Operand::ONES]);
        }
        const KEEP_ROW_THEN_LAST_THEN_FLIP: i32 = 0x10 | 0xf << 5 | 0x10 << 10;
        let result = self.op(op::ds_swizzle_b32, &[word]);
        self.last().modifiers.offset = KEEP_ROW_THEN_LAST_THEN_FLIP;
        result
    }

    /// Moves each lane's word to the next lane, and gives the first lane `identity`.
    fn shift_up(&mut self, word: Operand, identity: Operand) -> Operand {
        if self.machine.info().has_wave_dpp {
            return self.fetch(word, identity, Dpp::new(WaveShiftRight));
        }
        let shifted = self.fetch(word, identity, Dpp::new(RowShiftRight(1)));
        (16..self.machine.lanes()).step_by(16).fold(shifted, |shifted, lane| {
            let carried = self.read_lane(word, Operand::word(lane - 1));
            self.op_into(op::v_writelane_b32, shifted, &[carried, Operand::word(lane)])
        })
    }

    /// What `dpp` fetches of `word`, or `otherwise` where it fetches nothing.
    fn fetch(&mut self, word: Operand, otherwise: Operand, dpp: Dpp) -> Operand {
        let word = self.in_vgpr(word);
        let result = self.op_into(op::v_mov_b32, otherwise, &[word]);
        self.last().modifiers.form = Form::Dpp(dpp);
        result
    }

    fn combine_in_rows(
        &mut self,
        operator: Operator,
        value: Halves,
        other: Halves,
        rows: u8,
    ) -> Halves {
        let dpp = Dpp { row_mask: rows, ..Dpp::new(DppControl::QuadPermute([0, 1, 2, 3])) };
        self.combine_fetched(operator, value, other, dpp, false)
    }

    fn step(&mut self, operator: Operator, value: Halves, dpp: Dpp, is_total: bool) -> Halves {
        self.combine_fetched(operator, value, value, dpp, is_total)
    }

    /// Combines `value` with what `dpp` fetches of `other`, which is something for every lane if
    /// `is_total`.
    fn combine_fetched(
        &mut self,
        operator: Operator,
        value: Halves,
        other: Halves,
        dpp: Dpp,
        is_total: bool,
    ) -> Halves {
        let Some(opcode) = self.short_opcode(operator) else {
            let fetched = operator.each_word(|at| match is_total {
                true => self.op_dpp(op::v_mov_b32, &[other[at]], dpp),
                false => self.fetch(other[at], operator.identity[at], dpp),
            });
            return self.combine(operator, fetched, value);
        };
        if is_total || dpp.row_mask == 15 && operator.identity[0] == Operand::ZERO {
            return [self.op_dpp(opcode, &[other[0], value[0]], Dpp { bound_ctrl: true, ..dpp });
                2];
        }
        let result = self.mutable_vgprs(&value[..1]);
        let fetched = if other == value { result.into() } else { other[0] };
        self.op_dpp(opcode, &[fetched, result.into()], dpp);
        let inst = self.last();
        inst.results[0] = result;
        inst.marks |= Marks::PARTIAL;
        [result.into(); 2]
    }

    /// The one-word instruction for `operator`, which can have DPP.
    fn short_opcode(&self, operator: Operator) -> Option<Opcode> {
        Some(match operator.op {
            _ if operator.bits == 64 => return None,
            AluOp::Iadd if self.has(op::v_add_nc_u32) => op::v_add_nc_u32,
            AluOp::Iand => op::v_and_b32,
            AluOp::Ior => op::v_or_b32,
            AluOp::Ixor => op::v_xor_b32,
            AluOp::Umin => op::v_min_u32,
            AluOp::Umax => op::v_max_u32,
            AluOp::Imin => op::v_min_i32,
            AluOp::Imax => op::v_max_i32,
            AluOp::Iadd => op::v_add_co_u32,
            _ if operator.bits == 16 && self.machine.info().has_true16 => return None,
            op => return direct_opcode(op, operator.bits),
        })
    }

    fn combine(&mut self, operator: Operator, a: Halves, b: Halves) -> Halves {
        let Operator { op, bits, .. } = operator;
        if bits < 64 {
            let result = match direct_opcode(op, bits) {
                Some(opcode) => Some(self.op(opcode, &[a[0], b[0]])),
                None => self.word_alu(op, bits, [a[0], b[0], Operand::Undef]),
            };
            return [result.expect("an operation with an identity"); 2];
        }
        if let Some(result) = self.wide_alu(op, a, b) {
            return result;
        }
        let pairs = [self.pair(a), self.pair(b)];
        if let Some(opcode) = direct_opcode(op, bits) {
            return self.op(opcode, &pairs).halves();
        }
        let ty = if matches!(op, AluOp::Imin | AluOp::Imax) { Type::I64 } else { Type::B64 };
        let wins = if matches!(op, AluOp::Imin | AluOp::Umin) {
            Condition::LESS
        } else {
            Condition::GREATER
        };
        let compare = Opcode::vector_compare(wins, ty, false).expect("a comparison of 64 bits");
        let first_wins = self.op(compare, &pairs);
        operator.each_word(|at| self.op(op::v_cndmask_b32, &[b[at], a[at], first_wins]))
    }
}
