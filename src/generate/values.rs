//! The values that later instructions can use, and how far each can be trusted.

use smallvec::SmallVec;

use super::Features;
use super::floats::Grid;
use super::state::Generator;
use crate::ir::{Scalar, Shape, Src, Value};
use crate::num::{int_max, int_min};
use crate::ops::{AluFlags, AluOp, BaseType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Int,
    Bool,
    /// Any float. It only meets operations that are correctly rounded and carry every float
    /// control, so all its bits are certain unless it is a NaN.
    Strict,
    /// A float so small and round that no operation on it has rounded. However they are fused or
    /// regrouped, only the sign of a zero can change, so they need no float controls.
    Tame(Grid),
    /// Something that correct compilers may round differently.
    Loose,
}

impl Class {
    /// The class of what memory holds.
    pub fn of(scalar: Scalar) -> Self {
        match scalar.alu_type().base {
            BaseType::Float => Self::Strict,
            BaseType::Bool => Self::Bool,
            _ => Self::Int,
        }
    }

    fn is_within(self, wanted: Self) -> bool {
        match (self, wanted) {
            (Self::Tame(grid), Self::Tame(limit)) => grid.digits() <= limit.digits(),
            _ => self == wanted,
        }
    }
}

/// An operand.
#[derive(Clone, Copy)]
pub(super) struct Val {
    pub src: Src,
    pub class: Class,
    /// Whether it is the same in the whole workgroup.
    pub is_uniform: bool,
}

impl Val {
    pub fn new(value: Value, class: Class, is_uniform: bool) -> Self {
        Self { src: value.into(), class, is_uniform }
    }
}

impl Generator {
    /// Offers a value to later instructions.
    pub fn keep(&mut self, value: Value, class: Class, is_uniform: bool) -> Val {
        let val = Val::new(value, class, is_uniform);
        self.frame.values.push(val);
        val
    }

    pub fn shape_of(&self, val: Val) -> Shape {
        let func = &self.frame.func;
        Shape::new(func.bits(val.src.value), func.width(val.src))
    }

    /// The operand without a swizzle, as all but ALU instructions need it.
    pub fn whole(&mut self, val: Val) -> Value {
        self.b().value(val.src)
    }

    pub fn components(&mut self) -> u8 {
        if self.has(Features::VECTORS) { self.pick(&[1, 1, 1, 1, 1, 2, 2, 3, 4]) } else { 1 }
    }

    fn bits_among(&mut self, widths: &[u8]) -> u8 {
        match self.pick(widths) {
            8 | 16 if !self.has(Features::NARROW) => 32,
            64 if !self.has(Features::WIDE) => 32,
            bits => bits,
        }
    }

    pub fn int_bits(&mut self) -> u8 {
        self.bits_among(&[32, 32, 32, 32, 32, 32, 8, 16, 64, 64])
    }

    pub fn float_bits(&mut self) -> u8 {
        self.bits_among(&[32, 32, 32, 32, 16, 64])
    }

    pub fn int_shape(&mut self) -> Shape {
        Shape::new(self.int_bits(), self.components())
    }

    pub fn float_shape(&mut self) -> Shape {
        Shape::new(self.float_bits(), self.components())
    }

    /// A class and shape that can go round a loop or into a call.
    pub fn any_kind(&mut self) -> (Class, Shape) {
        match self.below(8) {
            0 => (Class::Bool, Shape::new(1, self.components())),
            1 if self.has(Features::FLOATS) => (Class::Strict, self.float_shape()),
            _ => (Class::Int, self.int_shape()),
        }
    }

    /// Bits that are likelier than most to be mishandled.
    pub fn interesting(&mut self, bits: u8) -> u64 {
        let power = 1u64 << self.below(bits.into());
        match self.below(12) {
            0..=3 => self.below(9) as u64,
            4 => -(self.below(17) as i64) as u64,
            5 => power,
            6 => power - 1,
            7 => self.pick(&[int_min(bits), int_max(bits), -1]) as u64,
            8 => self.pick(&[15, 16, 24, 31, 32, 33, 63, 64, 65, 0xff, 0xffff, 0xff_ffff]),
            _ => self.rng.u64(..),
        }
    }

    pub fn int(&mut self, bits: u8, value: i64) -> Val {
        Val::new(self.b().int(bits, value), Class::Int, true)
    }

    pub fn constant(&mut self, class: Class, shape: Shape) -> Val {
        if !matches!(class, Class::Int | Class::Bool) {
            return self.float_constant(class, shape);
        }
        let values: SmallVec<[u64; 4]> =
            (0..shape.components).map(|_| self.interesting(shape.bits)).collect();
        Val::new(self.b().constant(shape.bits, &values), class, true)
    }

    /// A known value that `accept`s, with a swizzle that gives it `components`.
    pub fn find(&mut self, components: u8, accept: impl Fn(Val, u8) -> bool) -> Option<Val> {
        let mut found = None;
        for _ in 0..self.frame.values.len().min(12) {
            let at = self.recent(self.frame.values.len());
            let val = self.frame.values[at];
            if accept(val, self.frame.func.bits(val.src.value)) {
                found = Some(val);
                if !self.frame.func.is_used(val.src.value) || self.chance(60) {
                    break;
                }
            }
        }
        found.map(|val| self.swizzle(val, components))
    }

    fn swizzle(&mut self, val: Val, components: u8) -> Val {
        let width = self.shape_of(val).components;
        if width == components && self.chance(60) {
            return val;
        }
        let swizzle = (0..components).map(|_| self.rng.u8(..width)).collect();
        Val { src: val.src.swizzled(swizzle), ..val }
    }

    /// Any value of this class and shape, old or new.
    pub fn operand(&mut self, class: Class, shape: Shape) -> Val {
        if self.chance(12) { self.constant(class, shape) } else { self.variable(class, shape) }
    }

    /// Like [`Self::operand`], but not a constant.
    pub fn variable(&mut self, class: Class, shape: Shape) -> Val {
        let fits = |val: Val, bits| bits == shape.bits && val.class.is_within(class);
        self.find(shape.components, fits).unwrap_or_else(|| match class {
            Class::Int => self.fresh_int(shape),
            Class::Bool => self.comparison(shape.components),
            _ => self.fresh_float(class, shape),
        })
    }

    pub fn word(&mut self) -> Val {
        self.variable(Class::Int, Shape::WORD)
    }

    pub fn uniform_word(&mut self) -> Val {
        let fits = |val: Val, bits| bits == 32 && val.class == Class::Int && val.is_uniform;
        self.find(1, fits).unwrap_or(self.frame.seeds[1])
    }

    fn fresh_int(&mut self, shape: Shape) -> Val {
        let word = self.find(shape.components, |val, bits| bits == 32 && val.class == Class::Int);
        let word = word.unwrap_or_else(|| {
            let seed = self.below(2);
            self.swizzle(self.frame.seeds[seed], shape.components)
        });
        match shape.bits {
            32 => word,
            64 if self.chance(60) => {
                let high = self.operand(Class::Int, Shape::new(32, shape.components));
                self.apply(AluOp::Pack642x32Split, &[word, high], Class::Int)
            }
            bits => self.convert_int(word, bits),
        }
    }

    /// Builds an instruction whose result has `class`, and keeps the result.
    pub fn apply(&mut self, op: AluOp, operands: &[Val], class: Class) -> Val {
        self.apply_with(op, operands, class, AluFlags::empty())
    }

    pub fn apply_with(
        &mut self,
        op: AluOp,
        operands: &[Val],
        class: Class,
        flags: AluFlags,
    ) -> Val {
        let srcs: SmallVec<[Src; 4]> = operands.iter().map(|val| val.src).collect();
        let mut b = self.b();
        b.flags = flags;
        let value = b.alu(op, &srcs);
        self.keep(value, class, operands.iter().all(|val| val.is_uniform))
    }

    /// `op` of an integer and a constant.
    pub fn with_int(&mut self, op: AluOp, val: Val, constant: i64) -> Val {
        let value = self.b().with_int(op, val.src, constant);
        let is_bool = op.info().output.base == BaseType::Bool;
        self.keep(value, if is_bool { Class::Bool } else { Class::Int }, val.is_uniform)
    }

    /// One of `ops` that the dialect has.
    pub fn pick_op(&mut self, ops: &[AluOp]) -> AluOp {
        loop {
            let op = self.pick(ops);
            if if self.is_classic() { op.info().classic } else { op.info().modern } {
                return op;
            }
        }
    }

    /// Selects, gathers or swizzles, which works on any class.
    pub fn rearrange(&mut self) {
        let (class, shape) = self.any_kind();
        match self.below(4) {
            0 if shape.components > 1 => {
                let scalars: SmallVec<[Val; 4]> = (0..shape.components)
                    .map(|_| self.operand(class, Shape::scalar(shape.bits)))
                    .collect();
                self.apply(AluOp::vec(shape.components).unwrap_or(AluOp::Mov), &scalars, class);
            }
            1 => {
                let val = self.variable(class, shape);
                self.apply(AluOp::Mov, &[val], class);
            }
            _ => {
                let condition = self.variable(Class::Bool, Shape::new(1, shape.components));
                let (yes, no) = (self.operand(class, shape), self.operand(class, shape));
                self.apply(AluOp::Bcsel, &[condition, yes, no], class);
            }
        }
    }
}
