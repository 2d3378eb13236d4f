//! Vertex fetches, interpolation and derivatives.

use crate::amd::isa::{Argument, Dpp, DppControl, Opcode, Options, Target, op};
use crate::amd::isel::{Selected, Selector, Words};
use crate::amd::mir::{self, Marks, Operand};
use crate::ir::{Function, Inst};
use crate::ops::{AluOp, IntrinsicOp, idx};

pub(super) const FORMAT_LOADS: [Opcode; 4] = [
    op::buffer_load_format_x,
    op::buffer_load_format_xy,
    op::buffer_load_format_xyz,
    op::buffer_load_format_xyzw,
];

/// The three words of an attribute's channel: the first vertex's value, and the others' less that.
#[derive(Clone, Copy)]
enum Term {
    First,
    Second,
    Third,
}

/// For a derivative: the lane of its quad that each lane subtracts from, and the one that it
/// subtracts.
pub(super) fn derivative(func: &Function, inst: Inst) -> Option<[[u8; 4]; 2]> {
    use {AluOp as Alu, IntrinsicOp as Call};
    Some(match (func.as_intrinsic(inst), func.alu_op(inst)) {
        (Some(Call::Ddx | Call::DdxCoarse), _) | (_, Some(Alu::Fddx | Alu::FddxCoarse)) => {
            [[1; 4], [0; 4]]
        }
        (Some(Call::Ddy | Call::DdyCoarse), _) | (_, Some(Alu::Fddy | Alu::FddyCoarse)) => {
            [[2; 4], [0; 4]]
        }
        (Some(Call::DdxFine), _) | (_, Some(Alu::FddxFine)) => [[1, 1, 3, 3], [0, 0, 2, 2]],
        (Some(Call::DdyFine), _) | (_, Some(Alu::FddyFine)) => [[2, 3, 2, 3], [0, 1, 0, 1]],
        _ => return None,
    })
}

fn within_quad(lanes: [u8; 4]) -> Dpp {
    Dpp { bound_ctrl: true, ..Dpp::new(DppControl::QuadPermute(lanes)) }
}

impl Selector<'_> {
    /// The attribute's descriptor has its format, so the load converts it.
    pub(super) fn vertex_input(&mut self, inst: Inst) {
        let (attribute, count) =
            (self.func.index(inst, idx::BASE) as u32, self.func.components(inst));
        let table = self.pointer(Argument::VertexBuffers);
        let descriptor = self.scalar_load(table, Operand::word(16 * attribute), 4);
        let (index, result) = (self.vertex_index(), self.vgprs(count));
        let opcode = FORMAT_LOADS[usize::from(count) - 1];
        let load = self.emit(mir::Inst::new(
            opcode,
            &[result],
            &[index, descriptor.into(), Operand::ZERO],
        ));
        (load.modifiers.options, load.marks) = (Options::IDXEN, Marks::CONSTANT);
        self.define_tuple(inst, result);
    }

    pub(super) fn fragment_input(&mut self, inst: Inst, op: IntrinsicOp) -> Selected {
        let (index, channel) =
            (self.func.index(inst, idx::BASE), self.func.index(inst, idx::COMPONENT));
        let attribute = Operand::Attribute { index: index as u8, channel: channel as u8 };
        let primitives = self.argument(Argument::PrimitiveMask).into();
        self.set_m0(primitives);
        let mut source = attribute;
        if self.machine.target >= Target::Gfx1100 {
            if self.func.parent(self.block).is_some() {
                return Err(self.unsupported("loading an attribute inside control flow"));
            }
            source = self.op(op::lds_param_load, &[attribute]);
        }
        let words: Words = match op {
            IntrinsicOp::LoadInterpolatedInput => {
                let weights = self.func.src(inst, 0);
                let weights = [0, 1].map(|at| self.in_vgpr(self.word(weights.component(at))));
                [self.interpolate(source, weights)][..].into()
            }
            IntrinsicOp::LoadInput => [self.term(source, Term::First)][..].into(),
            _ => {
                [Term::First, Term::Third, Term::Second].map(|it| self.term(source, it))[..].into()
            }
        };
        self.define(inst, &words);
        Ok(())
    }

    /// `source` is an attribute, or on gfx1100 the VGPR that has its terms in each quad.
    fn interpolate(&mut self, source: Operand, [i, j]: [Operand; 2]) -> Operand {
        if source.is_vgpr() {
            let partial = self.op(op::v_interp_p10_f32, &[source, i, source]);
            return self.op(op::v_interp_p2_f32_inreg, &[source, j, partial]);
        }
        let partial = self.op(op::v_interp_p1_f32, &[i, source]);
        self.op_into(op::v_interp_p2_f32, partial, &[j, source])
    }

    fn term(&mut self, source: Operand, term: Term) -> Operand {
        if source.is_vgpr() {
            return self.quad_permute(source, [term as u8; 4]);
        }
        self.op(op::v_interp_mov_f32, &[Operand::Immediate((term as u32 + 2) % 3), source])
    }

    pub(super) fn derivative(&mut self, inst: Inst, [from, subtracted]: [[u8; 4]; 2]) -> Selected {
        let subtract = match self.func.bits(inst) {
            16 => op::v_sub_f16,
            32 => op::v_sub_f32,
            bits => return Err(self.unsupported(format_args!("a derivative of {bits} bits"))),
        };
        let (source, count) = (self.func.srcs(inst)[0], self.func.components(inst));
        let difference = |at| {
            let word = self.in_vgpr(self.word(source.component(at)));
            let other = self.quad_permute(word, subtracted);
            self.op_dpp(subtract, &[word, other], within_quad(from))
        };
        let words: Words = (0..count).map(difference).collect();
        self.define(inst, &words);
        Ok(())
    }
}
