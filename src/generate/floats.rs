//! Float arithmetic, in the three [classes](Class) that floats have.

use smallvec::SmallVec;

use super::Features;
use super::state::Generator;
use super::values::{Class, Val};
use crate::ir::{Shape, Value};
use crate::num::float_from_f64;
use crate::ops::AluOp::{self, *};
use crate::ops::{AluFlags, AluType, BaseType};

/// The multiples of `2^-fraction` whose magnitude is at most `2^whole`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Grid {
    pub whole: u8,
    pub fraction: u8,
}

impl Grid {
    pub const fn new(whole: u8, fraction: u8) -> Self {
        Self { whole, fraction }
    }

    /// For a multiple of a quarter.
    pub fn of(value: f64) -> Self {
        let fraction = [1.0, 2.0].iter().take_while(|&&scale| (value * scale).fract() != 0.0);
        Self::new(value.abs().max(1.0).log2().ceil() as u8, fraction.count() as u8)
    }

    pub fn digits(self) -> u8 {
        self.whole + self.fraction
    }

    /// The most digits that a float of this width holds, and that fit in a word.
    pub fn capacity(bits: u8) -> u8 {
        match bits {
            16 => 10,
            32 => 23,
            _ => 30,
        }
    }

    fn either(self, other: Self) -> Self {
        Self::new(self.whole.max(other.whole), self.fraction.max(other.fraction))
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.either(other).whole + 1, self.either(other).fraction)
    }

    fn times(self, other: Self) -> Self {
        Self::new(self.whole + other.whole, self.fraction + other.fraction)
    }

    /// A grid that holds the result, and every step of any sensible way to compute it.
    fn after(op: AluOp, operands: &[Self]) -> Self {
        match (op, operands) {
            (Fadd | Fsub, &[a, b]) => a.plus(b),
            (Fmul, &[a, b]) => a.times(b),
            (Ffma, &[a, b, c]) => a.times(b).plus(c),
            (Flrp, &[a, b, t]) => a.plus(b).times(t.plus(t)).plus(a),
            (Fdot2 | Fdot3 | Fdot4, &[a, b]) => a.times(b).times(Self::new(2, 0)),
            _ => operands.iter().copied().fold(Self::default(), Self::either),
        }
    }
}

const CORRECTLY_ROUNDED: &[AluOp] = &[
    Fadd, Fadd, Fsub, Fmul, Fmul, Ffma, Fneg, Fabs, Fmin, Fmax, Fsat, Ffloor, Fceil, Ftrunc,
    FroundEven, Flt, Fge, Feq, Fneu,
];
const EXACT_WHEN_TAME: &[AluOp] = &[Ffract, Fsign, Flrp, Fdot2, Fdot3, Fdot4];
const ROUND_NUMBERS: &[f64] = &[0.0, 1.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 0.25, 3.0, 4.0];
const AWKWARD_NUMBERS: &[f64] =
    &[-0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 0.1, 1e-40, 65504.0, 3.4e38, 16777217.0];

impl Generator {
    pub fn float_arithmetic(&mut self) {
        let shape = self.float_shape();
        let class = self.float_class(shape.bits, 2);
        match self.below(10) {
            0 if self.has(Features::APPROXIMATE) => self.approximation(shape.components),
            1 => self.leave_floats(class, shape),
            2 => self.convert_float(class, shape),
            roll => {
                let is_wider = roll == 3 && class != Class::Strict && self.has(Features::VECTORS);
                let op = self.pick_op(if is_wider { EXACT_WHEN_TAME } else { CORRECTLY_ROUNDED });
                let mut operands = SmallVec::<[Val; 3]>::new();
                for input in op.info().inputs {
                    let width = if input.size == 0 { shape.components } else { input.size };
                    operands.push(self.operand(class, Shape::new(shape.bits, width)));
                }
                self.float_op(op, &operands);
            }
        }
    }

    /// Strict, or so tame that `factors` of them can be multiplied.
    pub fn float_class(&mut self, bits: u8, factors: u8) -> Class {
        let digits = (Grid::capacity(bits) - 1) / factors;
        if self.chance(45) { Class::Strict } else { Class::Tame(Grid::new(digits, 0)) }
    }

    pub fn strict_flags(&self) -> AluFlags {
        match self.is_classic() {
            true => AluFlags::FLOAT_CONTROLS,
            false => AluFlags::EXACT | AluFlags::PRESERVE_ALL,
        }
    }

    fn any_flags(&mut self) -> AluFlags {
        match self.below(8) {
            0 => self.strict_flags(),
            1 | 2 if !self.is_classic() => self.pick(&[
                AluFlags::EXACT,
                AluFlags::NO_CONTRACT,
                AluFlags::NO_REASSOC,
                AluFlags::PRESERVE_SIGNED_ZERO,
                AluFlags::PRESERVE_NAN,
                AluFlags::PRESERVE_INF | AluFlags::PRESERVE_NAN,
            ]),
            _ => AluFlags::empty(),
        }
    }

    /// Builds an operation on floats of one class, and works out the class of its result.
    pub fn float_op(&mut self, op: AluOp, operands: &[Val]) -> Val {
        let is_test = op.info().output.base == BaseType::Bool;
        if operands.iter().any(|val| val.class == Class::Strict) {
            // Hardware tells quiet NaNs from signalling ones in these.
            let is_picky = matches!(op, Fmin | Fmax | Fsat);
            let operands: SmallVec<[Val; 3]> =
                operands.iter().map(|&val| if is_picky { self.quiet(val) } else { val }).collect();
            let class = if is_test { Class::Bool } else { Class::Strict };
            let flags = if op == Bcsel { AluFlags::empty() } else { self.strict_flags() };
            return self.apply_with(op, &operands, class, flags);
        }
        let grid_of = |val: &Val| if let Class::Tame(grid) = val.class { Some(grid) } else { None };
        let grids: SmallVec<[Grid; 3]> = operands.iter().filter_map(grid_of).collect();
        let (grid, bits) =
            (Grid::after(op, &grids), self.shape_of(operands[operands.len() - 1]).bits);
        let class = match is_test {
            _ if operands.iter().any(|val| val.class == Class::Loose) => Class::Loose,
            true => Class::Bool,
            false if grid.digits() <= Grid::capacity(bits) => Class::Tame(grid),
            false => Class::Loose,
        };
        let flags = if op == Bcsel { AluFlags::empty() } else { self.any_flags() };
        self.apply_with(op, operands, class, flags)
    }

    fn quiet(&mut self, val: Val) -> Val {
        match self.frame.func.alu_op(val.src.value) {
            Some(Fadd | Fmul | Ffma) => val,
            _ if self.frame.func.constant(val.src.value).is_some() => val,
            _ => Val::new(self.canonical(val), val.class, val.is_uniform),
        }
    }

    /// A strict float with one fixed NaN in the place of any other, so that every bit is certain.
    pub fn canonical(&mut self, val: Val) -> Value {
        let (bits, flags) = (self.shape_of(val).bits, self.strict_flags());
        let mut b = self.b();
        let nan = b.float(bits, f64::NAN);
        b.flags = flags;
        let is_number = b.feq(val.src, val.src);
        b.flags = AluFlags::empty();
        b.bcsel(is_number, val.src, nan)
    }

    /// A constant of the same class as `like`.
    pub fn float(&mut self, like: Class, bits: u8, value: f64) -> Val {
        let class = if like == Class::Strict { like } else { Class::Tame(Grid::of(value)) };
        Val::new(self.b().float(bits, value), class, true)
    }

    pub fn float_constant(&mut self, mut class: Class, shape: Shape) -> Val {
        let mut grid = Grid::default();
        let mut values = SmallVec::<[u64; 4]>::new();
        for _ in 0..shape.components {
            let is_awkward = class == Class::Strict && self.chance(30);
            let value = self.pick(if is_awkward { AWKWARD_NUMBERS } else { ROUND_NUMBERS });
            grid = if is_awkward { grid } else { grid.either(Grid::of(value)) };
            values.push(float_from_f64(value, shape.bits));
        }
        if let Class::Tame(_) = class {
            class = Class::Tame(grid);
        }
        Val::new(self.b().constant(shape.bits, &values), class, true)
    }

    pub fn fresh_float(&mut self, class: Class, shape: Shape) -> Val {
        match class {
            Class::Tame(limit) => self.fresh_tame(limit.digits(), shape),
            Class::Strict if self.chance(35) => Val { class, ..self.variable(Class::Int, shape) },
            Class::Strict => {
                // Adding 0 leaves only the positive zero.
                let tame = self.fresh_tame(8, shape);
                let zero = self.float(class, shape.bits, 0.0);
                self.float_op(Fadd, &[tame, zero])
            }
            _ => Val { class, ..self.fresh_tame(6, shape) },
        }
    }

    fn fresh_tame(&mut self, most_digits: u8, shape: Shape) -> Val {
        let digits = self.rng.u8(2..=most_digits.clamp(2, 9));
        let word = self.variable(Class::Int, Shape::new(32, shape.components));
        let (base, small) = if self.chance(50) {
            (BaseType::Uint, self.with_int(Iand, word, (1 << digits) - 1))
        } else {
            let high = self.with_int(Ishl, word, (31 - digits).into());
            (BaseType::Int, self.with_int(Ishr, high, (31 - digits).into()))
        };
        let op = AluOp::conversion(base, AluType::new(BaseType::Float, shape.bits));
        let whole =
            self.apply(op.expect("a float's width"), &[small], Class::Tame(Grid::new(digits, 0)));
        if self.chance(40) {
            return whole;
        }
        let quarter = self.float(whole.class, shape.bits, 0.25);
        self.apply(Fmul, &[whole, quarter], Class::Tame(Grid::new(digits - 2, 2)))
    }

    fn leave_floats(&mut self, class: Class, shape: Shape) {
        let val = self.variable(class, shape);
        if class == Class::Strict {
            let bits = self.canonical(val);
            self.keep(bits, Class::Int, val.is_uniform);
        } else if self.chance(50) {
            let op =
                if self.has(Features::WIDE) { self.pick(&[F2i32, F2i32, F2i64]) } else { F2i32 };
            self.apply(op, &[val], Class::Int);
        } else {
            let magnitude = self.float_op(Fabs, &[val]);
            self.apply(F2u32, &[magnitude], Class::Int);
        }
    }

    fn convert_float(&mut self, class: Class, shape: Shape) {
        let strict = self.strict_flags();
        if class == Class::Strict && shape.bits > 16 && self.chance(30) {
            let word = self.variable(Class::Int, Shape::new(32, shape.components));
            let op = self.pick(if shape.bits == 32 { &[I2f32, U2f32] } else { &[I2f64, U2f64] });
            self.apply_with(op, &[word], class, strict);
            return;
        }
        let (val, bits) = (self.variable(class, shape), self.float_bits());
        let op = match (shape.bits, bits) {
            (32, 16) => self.pick(&[F2f16Rtne, F2f16Rtz]),
            (16 | 64, 32) => F2f32,
            (16 | 32, 64) => F2f64,
            _ => return,
        };
        match val.class {
            Class::Strict => _ = self.apply_with(op, &[val], class, strict),
            Class::Tame(grid) if grid.digits() <= Grid::capacity(bits) => {
                self.apply(op, &[val], val.class);
            }
            _ => {}
        }
    }

    /// Stays far from poles and overflows, where a rounding error would grow without bound.
    fn approximation(&mut self, components: u8) {
        let shape = Shape::new(32, components);
        let [a, b] = [(); 2].map(|()| {
            let val = self.variable(Class::Tame(Grid::new(4, 0)), shape);
            let (magnitude, one) = (self.float_op(Fabs, &[val]), self.float(val.class, 32, 1.0));
            Val { class: Class::Loose, ..self.float_op(Fadd, &[magnitude, one]) }
        });
        let op = self.pick(&[Fsin, Fcos, Fexp2, Flog2, Frcp, Frsq, Fsqrt, Fdiv, Fpow]);
        let result = self.float_op(op, &[a, b][..op.info().inputs.len()]);
        let (other, op) = (self.operand(Class::Loose, shape), self.pick(&[Fadd, Fmin, Fmax]));
        self.float_op(op, &[result, other]);
    }
}
