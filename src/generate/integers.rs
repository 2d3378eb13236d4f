//! Integer and boolean arithmetic, with operands kept within each operation's domain.

use smallvec::SmallVec;

use super::Features;
use super::state::Generator;
use super::values::{Class, Val};
use crate::ir::Shape;
use crate::ops::AluOp::{self, *};
use crate::ops::{AluFlags, AluType, BaseType};

/// These have a result for all operands. The common ones come more than once.
const COMMON: &[AluOp] = &[
    Iadd, Iadd, Iadd, Isub, Imul, Imul, Iand, Ior, Ixor, Ixor, Inot, Ineg, Ishl, Ishr, Ushr, Imin,
    Imax, Umin, Umax,
];
const RARE: &[AluOp] = &[
    Iabs,
    Isign,
    IaddSat,
    IsubSat,
    UaddSat,
    UsubSat,
    UaddCarry,
    UsubBorrow,
    Ihadd,
    Uhadd,
    Irhadd,
    Urhadd,
    ImulHigh,
    UmulHigh,
    Urol,
    Uror,
    BitCount,
    FindLsb,
    UfindMsb,
    BitfieldSelect,
];
const ON_WORDS: &[AluOp] = &[
    BitfieldReverse,
    IfindMsb,
    Uclz,
    Bfm,
    Bfi,
    Ubfe,
    Ibfe,
    Imul24,
    Umul24,
    Udot4x8Uadd,
    Sdot4x8Iadd,
];

impl Generator {
    pub fn integer_arithmetic(&mut self) {
        let shape = self.int_shape();
        let words = Shape::new(32, shape.components);
        match self.below(20) {
            0..=9 => self.any_of(COMMON, shape),
            10 | 11 => self.any_of(RARE, shape),
            12 => self.any_of(ON_WORDS, words),
            13 => self.division(shape),
            14 => self.bit_field(words),
            15 => self.repack(shape.components),
            16 => self.sum_without_wrap(shape),
            17 => {
                let condition = self.variable(Class::Bool, Shape::new(1, shape.components));
                self.convert(condition, BaseType::Bool, AluType::new(BaseType::Int, shape.bits));
            }
            _ => {
                let (val, bits) = (self.variable(Class::Int, shape), self.int_bits());
                self.convert_int(val, bits);
            }
        }
    }

    fn any_of(&mut self, ops: &[AluOp], shape: Shape) {
        let op = self.pick_op(ops);
        let mut operands = SmallVec::<[Val; 3]>::new();
        for input in op.info().inputs {
            let shape = Shape::new(input.ty.bits_or(shape.bits), shape.components);
            operands.push(match operands.len() {
                0 => self.variable(Class::Int, shape),
                _ if self.chance(25) => self.constant(Class::Int, shape),
                _ => self.operand(Class::Int, shape),
            });
        }
        self.apply(op, &operands, Class::Int);
    }

    /// Neither by 0, nor by -1, which can overflow.
    fn division(&mut self, shape: Shape) {
        let op = self.pick(&[Udiv, Umod, Idiv, Irem, Imod]);
        let dividend = self.variable(Class::Int, shape);
        let divisor = if self.chance(50) {
            let divisor = self.pick(&[1, 2, 3, 4, 5, 7, 10, 16, 60, 127, -2, -3, -7, -128]);
            self.int(shape.bits, divisor)
        } else {
            let any = self.variable(Class::Int, shape);
            let bound = self.pick(&[(Imax, 1), (Imin, -2)]);
            self.with_int(bound.0, any, bound.1)
        };
        self.apply(op, &[dividend, divisor], Class::Int);
    }

    fn bit_field(&mut self, shape: Shape) {
        let base = self.variable(Class::Int, shape);
        let op = self.pick(&[
            UbitfieldExtract,
            IbitfieldExtract,
            BitfieldInsert,
            ExtractU8,
            ExtractI8,
            InsertU8,
            ExtractU16,
            ExtractI16,
            InsertU16,
        ]);
        let mut operands = SmallVec::<[Val; 4]>::from_slice(&[base]);
        match op {
            ExtractU8 | ExtractI8 | InsertU8 | ExtractU16 | ExtractI16 | InsertU16 => {
                let count = if matches!(op, ExtractU8 | ExtractI8 | InsertU8) { 4 } else { 2 };
                let element = self.below(count);
                operands.push(self.int(32, element as i64));
            }
            _ => {
                if op == BitfieldInsert {
                    operands.push(self.operand(Class::Int, shape));
                }
                let most_skipped = self.pick(&[0, 8, 16, 24]);
                operands.push(self.at_most(most_skipped));
                operands.push(self.at_most(32 - most_skipped));
            }
        }
        self.apply(op, &operands, Class::Int);
    }

    /// A word from 0 to `limit`.
    pub fn at_most(&mut self, limit: u32) -> Val {
        if limit == 0 || self.chance(40) {
            let value = self.rng.u32(..=limit);
            return self.int(32, value.into());
        }
        let word = self.word();
        self.bounded(word, limit)
    }

    pub fn bounded(&mut self, word: Val, limit: u32) -> Val {
        match self.below(4) {
            0 => self.with_int(Umin, word, limit.into()),
            _ if (limit + 1).is_power_of_two() => self.with_int(Iand, word, limit.into()),
            _ => self.with_int(Umod, word, i64::from(limit) + 1),
        }
    }

    fn repack(&mut self, components: u8) {
        let (op, from, needs) = self.pick(&[
            (Pack642x32Split, 32, Features::WIDE),
            (Unpack642x32SplitX, 64, Features::WIDE),
            (Unpack642x32SplitY, 64, Features::WIDE),
            (Umul2x3264, 32, Features::WIDE),
            (Imul2x3264, 32, Features::WIDE),
            (Pack642x32, 32, Features::WIDE | Features::VECTORS),
            (Unpack642x32, 64, Features::WIDE | Features::VECTORS),
            (Pack322x16Split, 16, Features::NARROW),
            (Unpack322x16SplitX, 32, Features::NARROW),
            (Unpack322x16SplitY, 32, Features::NARROW),
            (Pack324x8, 8, Features::NARROW | Features::VECTORS),
            (Unpack324x8, 32, Features::NARROW | Features::VECTORS),
            (Unpack322x16, 32, Features::NARROW | Features::VECTORS),
        ]);
        if self.has(needs) {
            let widths =
                op.info().inputs.iter().map(|it| if it.size == 0 { components } else { it.size });
            let operands: SmallVec<[Val; 2]> =
                widths.map(|width| self.variable(Class::Int, Shape::new(from, width))).collect();
            self.apply(op, &operands, Class::Int);
        }
    }

    /// The wrap flags are promises, so the operands are cut down first.
    fn sum_without_wrap(&mut self, shape: Shape) {
        let operands = [(); 2].map(|()| {
            let any = self.variable(Class::Int, shape);
            self.with_int(Ushr, any, 2)
        });
        let flags =
            self.pick(&[AluFlags::NO_SIGNED_WRAP, AluFlags::NO_UNSIGNED_WRAP, AluFlags::NO_WRAP]);
        self.apply_with(Iadd, &operands, Class::Int, flags);
    }

    pub fn convert_int(&mut self, val: Val, bits: u8) -> Val {
        let base = self.pick(&[BaseType::Int, BaseType::Uint]);
        self.convert(val, base, AluType::new(base, bits))
    }

    fn convert(&mut self, val: Val, from: BaseType, to: AluType) -> Val {
        self.apply(AluOp::conversion(from, to).expect("a width of the type"), &[val], Class::Int)
    }

    pub fn comparison(&mut self, components: u8) -> Val {
        let shape = Shape::new(self.int_bits(), components);
        let (left, op) =
            (self.variable(Class::Int, shape), self.pick(&[Ilt, Ige, Ult, Uge, Ieq, Ine]));
        if self.chance(50) {
            return self.test(left);
        }
        let right = self.operand(Class::Int, shape);
        self.apply(op, &[left, right], Class::Bool)
    }

    /// A test of an integer that goes both ways even when its bits are random.
    pub fn test(&mut self, val: Val) -> Val {
        let (mask, op) = (self.pick(&[1, 2, 3, 4, 6, 8, 16, 33]), self.pick(&[Ieq, Ine]));
        let masked = self.with_int(Iand, val, mask);
        self.with_int(op, masked, 0)
    }

    pub fn logic(&mut self) {
        let shape = Shape::new(1, self.components());
        match self.below(6) {
            0 | 1 => _ = self.comparison(shape.components),
            2 if shape.components > 1 => {
                let ops = [
                    [BallIequal2, BanyInequal2],
                    [BallIequal3, BanyInequal3],
                    [BallIequal4, BanyInequal4],
                ];
                let op = self.pick(&ops[usize::from(shape.components) - 2]);
                let words = Shape::new(32, shape.components);
                let operands = [(); 2].map(|()| self.operand(Class::Int, words));
                self.apply(op, &operands, Class::Bool);
            }
            _ => {
                let op = self.pick(&[Iand, Ior, Ixor, Inot, Ieq, Ine]);
                let operands: SmallVec<[Val; 2]> =
                    op.info().inputs.iter().map(|_| self.operand(Class::Bool, shape)).collect();
                self.apply(op, &operands, Class::Bool);
            }
        }
    }
}
