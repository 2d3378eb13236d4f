//! Subgroup operations that read only active invocations, at any subgroup size from 4 to 64.

use super::Features;
use super::state::Generator;
use super::values::Class;
use crate::ir::{Shape, Value};
use crate::ops::IntrinsicOp::{self, *};
use crate::ops::{AluOp, Index, idx};

impl Generator {
    pub fn subgroup_operation(&mut self) {
        let shape = self.int_shape();
        let (value, class) = match self.below(10) {
            0 => (self.b().load(Elect, Shape::BOOL), Class::Bool),
            1 => (self.vote(shape), Class::Bool),
            2 => (self.ballot(), Class::Int),
            3 => {
                let op = self.pick(&[LoadSubgroupInvocation, LoadSubgroupId, LoadNumSubgroups]);
                (self.b().load(op, Shape::WORD), Class::Int)
            }
            4..=6 => (self.reduction(shape), Class::Int),
            _ => (self.permutation(shape), Class::Int),
        };
        self.keep(value, class, false);
    }

    fn on_operand(&mut self, op: IntrinsicOp, class: Class, shape: Shape, result: Shape) -> Value {
        let operand = self.storable(class, shape);
        self.b().intrinsic(op, result, &[operand], &[])
    }

    fn vote(&mut self, shape: Shape) -> Value {
        match self.pick(&[VoteAny, VoteAll, VoteIeq]) {
            VoteIeq => self.on_operand(VoteIeq, Class::Int, shape, Shape::BOOL),
            op => self.on_operand(op, Class::Bool, Shape::BOOL, Shape::BOOL),
        }
    }

    fn ballot(&mut self) -> Value {
        if self.has(Features::WIDE) && self.chance(30) {
            return self.on_operand(Ballot, Class::Bool, Shape::BOOL, Shape::scalar(64));
        }
        let mask = self.on_operand(Ballot, Class::Bool, Shape::BOOL, Shape::new(32, 4));
        match self.pick(&[
            Ballot,
            BallotBitCountReduce,
            BallotBitCountExclusive,
            BallotBitCountInclusive,
        ]) {
            Ballot => mask,
            op => self.b().intrinsic(op, Shape::WORD, &[mask], &[]),
        }
    }

    fn reduction(&mut self, shape: Shape) -> Value {
        use AluOp::{Iadd, Iand, Imax, Imin, Imul, Ior, Ixor, Umax, Umin};
        let combine = self.pick(&[Iadd, Iadd, Iadd, Imul, Imin, Imax, Umin, Umax, Iand, Ior, Ixor]);
        let op = self.pick(&[Reduce, Reduce, InclusiveScan, ExclusiveScan]);
        let cluster = Index::new(idx::CLUSTER_SIZE, self.pick(&[0, 0, 0, 2, 4]));
        let operand = self.storable(Class::Int, shape);
        self.b().intrinsic(
            op,
            shape,
            &[operand],
            &[Index::new(idx::REDUCTION_OP, combine), cluster],
        )
    }

    fn permutation(&mut self, shape: Shape) -> Value {
        // Every aligned run of this many invocations is active.
        let run = if self.frame.is_converged() {
            1 << self.interface.group_size.trailing_zeros()
        } else {
            1
        };
        let (op, lane) = match self.below(6) {
            0..=2 if run >= 64 => {
                let (word, mut b) = (self.word(), self.b());
                let size = b.load(LoadSubgroupSize, Shape::WORD);
                let last = b.iadd_imm(size, -1);
                (Shuffle, b.iand(word.src, last))
            }
            3 if run >= 4 => {
                let op = self.pick(&[QuadSwapHorizontal, QuadSwapVertical, QuadSwapDiagonal]);
                return self.on_operand(op, Class::Int, shape, shape);
            }
            4 if run >= 4 => {
                let lane = self.rng.u32(..4);
                (self.pick(&[ShuffleXor, QuadBroadcast]), self.b().word(lane))
            }
            roll if roll % 2 == 0 => {
                return self.on_operand(ReadFirstInvocation, Class::Int, shape, shape);
            }
            _ => {
                let own = self.b().load(LoadSubgroupInvocation, Shape::WORD);
                let first = self.b().intrinsic(ReadFirstInvocation, Shape::WORD, &[own], &[]);
                (self.pick(&[Shuffle, ReadInvocation]), first)
            }
        };
        let operand = self.storable(Class::Int, shape);
        self.b().intrinsic(op, shape, &[operand, lane], &[])
    }
}
