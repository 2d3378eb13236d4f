//! Expressions that algebraic rules match, and near misses that they must not.
//!
//! Each is in prefix notation. `a`, `b` and `c` are integers, `x`, `y` and `z` floats, and `p` and
//! `q` booleans. `k` and `l` are constants, `pow` is a power of two, `top` the number of the sign
//! bit, and `s` and `t` are constant shifts. `b2i` and `b2f` take the expression's width.

use smallvec::SmallVec;

use super::Features;
use super::floats::Grid;
use super::state::Generator;
use super::values::{Class, Val};
use crate::ir::Shape;
use crate::ops::{AluOp, AluType, BaseType};

#[rustfmt::skip]
const ON_INTEGERS: &[&str] = &[
    "iadd a 0", "imul a 1", "imul a 0", "imul a -1", "imul a pow", "ineg ineg a", "inot inot a",
    "isub a a", "isub 0 a", "iadd a ineg a", "iadd ineg a iadd a b", "isub iadd a b b",
    "iadd iadd a k l", "iadd iadd a k iadd b l", "imul imul a k l", "imul iadd a k l",
    "iadd imul a b imul a c", "imul ineg a ineg b", "iadd inot a 1", "iabs ineg a", "iabs iabs a",
    "udiv a pow", "umod a pow", "idiv a pow", "irem a pow", "imod a pow", "udiv a 1", "umod a 1",
    "iand a a", "iand a 0", "iand a -1", "ior a 0", "ior a -1", "ixor a a", "ixor a -1",
    "iand a inot a", "ior a inot a", "ixor ixor a b b", "iand a ior a b", "ior a iand a b",
    "iand iand a k l", "ior iand a k iand a l", "ior iand a b iand inot a c", "iand inot a inot b",
    "ishl a 0", "ushr a 32", "ishl ishl a s t", "ushr ushr a s t", "ishr ishr a s t",
    "ushr ishl a s s", "ishl ushr a s s", "ishr ishl a s s", "ishr ishl a s t", "ishl iadd a k s",
    "ishl imul a k s", "iand ushr a s k", "iand ushr a 8 255", "ushr iand a k s", "ishr a top",
    "ushr a top", "ior ishl a s ushr a t", "imin a a", "umax a 0", "umin a 0", "umin a -1",
    "imax imin a k l", "umin umin a k l", "imin imax a b a", "imax a ineg a", "umin imax a 0 k",
    "ieq a a", "ilt a a", "ult a 0", "uge a 0", "ult 0 a", "ult a 1", "ieq iadd a k l",
    "ilt iadd a k l", "ieq isub a b 0", "ilt isub a b 0", "ine ixor a b 0", "ieq ineg a ineg b",
    "ilt ineg a ineg b", "ieq iand a pow pow", "ilt iabs a 0", "ult umin a b a", "ige imax a b a",
    "inot ilt a b", "inot uge a b", "inot ieq a b", "iand ilt a b ilt a c", "ior ult a k ult a l",
    "iand ieq a 0 ieq b 0", "ior ilt a b ieq a b", "iand ige a 0 ilt a k", "iand p inot p",
    "ior inot p inot q", "ine b2i p 0", "ieq b2i p 1", "ieq b2i p b2i q", "ineg b2i p",
    "imul b2i p b2i q", "imul a b2i p", "iand a ineg b2i p", "bcsel p a a", "bcsel p 1 0",
    "bcsel p -1 0", "bcsel inot p a b", "bcsel p bcsel p a b c", "bcsel p a bcsel q a b",
    "bcsel p p q", "bcsel ilt a b a b", "bcsel ult a b b a", "bcsel ieq a b a b",
    "bcsel ilt a 0 ineg a a", "iadd bcsel p k l 1", "ieq bcsel p k l k", "usub_sat a a",
    "bcsel ult a b 0 isub a b", "bcsel ult iadd a b a -1 iadd a b",
];

#[rustfmt::skip]
const ON_FLOATS: &[&str] = &[
    "fadd x 0.0", "fadd x -0.0", "fmul x 1.0", "fmul x 0.0", "fmul x -1.0", "fmul x 2.0",
    "fneg fneg x", "fabs fneg x", "fabs fabs x", "fadd x fneg x", "fadd fneg x fadd x y",
    "fadd fmul x y z", "fadd fmul x y fmul x z", "fadd fadd x 1.0 2.0", "fmul fmul x 2.0 0.5",
    "fmul fneg x fneg y", "fmul fabs x fabs x", "ffma x 0.0 y", "ffma x 1.0 y", "ffma x y 0.0",
    "fadd fmul x fadd 1.0 fneg z fmul y z", "fadd 1.0 fneg fsat x", "fsat fsat x", "fsat fneg fabs x",
    "fmin fmax x 0.0 1.0", "fmax fmin x 1.0 0.0", "fmin x x", "fmax x fneg x", "fmin fmin x y y",
    "fmax fabs x 0.0", "fmax fmul x x 0.0", "ffloor ffloor x", "ftrunc fceil x",
    "fadd x fneg ffloor x", "feq x x", "fneu x x", "flt x x", "inot flt x y", "inot fge x y",
    "inot feq x y", "flt fneg x fneg y", "flt fadd x y 0.0", "feq fadd x fneg y 0.0",
    "flt fadd x 1.0 2.0", "fge fabs x 0.0", "flt 0.0 fabs x", "flt fsat x 0.5", "flt fmin x y x",
    "iand flt x y flt x z", "ior fge x y fge x z", "bcsel flt x y x y", "bcsel fge x 0.0 x fneg x",
    "bcsel p 1.0 0.0", "fmul x b2f p", "fmul b2f p b2f q", "fneu b2f p 0.0", "fsat b2f p",
    "fadd 1.0 fneg b2f p", "fmax b2f p b2f q",
];

/// One pattern, as it is being built.
struct Expansion {
    words: std::str::Split<'static, char>,
    bound: SmallVec<[(&'static str, Val); 4]>,
    shape: Shape,
    floats: Class,
}

impl Generator {
    pub fn pattern(&mut self) {
        let is_float = self.has(Features::FLOATS) && self.chance(35);
        let words = self.pick(if is_float { ON_FLOATS } else { ON_INTEGERS }).split(' ');
        let shape = if is_float { self.float_shape() } else { self.int_shape() };
        let floats = self.float_class(shape.bits, 3);
        self.expand(&mut Expansion { words, bound: SmallVec::new(), shape, floats }, shape.bits);
    }

    /// Builds the next term. A number in it has `bits`.
    fn expand(&mut self, pattern: &mut Expansion, bits: u8) -> Val {
        let word = pattern.words.next().expect("an operand");
        let Expansion { shape, floats, .. } = *pattern;
        if let Some(&(_, val)) = pattern.bound.iter().find(|(name, _)| *name == word) {
            return val;
        }
        let val = match word {
            "a" | "b" | "c" => self.variable(Class::Int, shape),
            "x" | "y" | "z" => self.variable(floats, shape),
            "p" | "q" => self.variable(Class::Bool, Shape::new(1, shape.components)),
            "k" | "l" => self.constant(Class::Int, shape),
            "top" => self.int(32, (shape.bits - 1).into()),
            "s" | "t" | "pow" => {
                let shift = self.below(shape.bits.into());
                if word == "pow" { self.int(bits, 1 << shift) } else { self.int(32, shift as i64) }
            }
            _ => return self.expand_term(pattern, word, bits),
        };
        pattern.bound.push((word, val));
        val
    }

    fn expand_term(&mut self, pattern: &mut Expansion, word: &str, bits: u8) -> Val {
        let Expansion { shape, floats, .. } = *pattern;
        if let Ok(number) = word.parse() {
            return self.int(bits, number);
        }
        if let Ok(number) = word.parse() {
            return self.float(floats, bits, number);
        }
        let from_bool = |base| AluOp::conversion(BaseType::Bool, AluType::new(base, shape.bits));
        let op = match word {
            "b2i" => from_bool(BaseType::Int),
            "b2f" => from_bool(BaseType::Float),
            _ => AluOp::from_name(word),
        };
        let op = op.expect("an operation");
        let inputs = op.info().inputs.iter();
        let operands: SmallVec<[Val; 3]> =
            inputs.map(|input| self.expand(pattern, input.ty.bits_or(shape.bits))).collect();
        let last = operands[operands.len() - 1].class;
        let is_certain = operands.iter().all(|val| matches!(val.class, Class::Int | Class::Bool));
        let class = match (word, op.info().output.base) {
            _ if !is_certain => return self.float_op(op, &operands),
            ("b2i", _) => Class::Int,
            ("b2f", _) if floats == Class::Strict => floats,
            ("b2f", _) => Class::Tame(Grid::default()),
            (_, BaseType::Bool) => Class::Bool,
            _ => last,
        };
        self.apply(op, &operands, class)
    }
}
