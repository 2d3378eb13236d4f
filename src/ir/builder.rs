//! Building values and control flow at a cursor.

use smallvec::SmallVec;

use super::{Alu, Block, Function, Inst, InstKind, Jump, Node, Shape, Src, Swizzle, Value};
use crate::diag::Span;
use crate::num::float_from_f64;
use crate::ops::{AluFlags, AluOp, AluType, BaseType, for_each_alu_op};

/// A place between instructions. [`Function::before`] and its neighbours make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub block: Block,
    /// `None` at the end of the block.
    pub before: Option<Inst>,
}

/// Inserts instructions at a cursor, each after the last.
///
/// It has a method for every ALU operation. Operands are values or swizzled [`Src`]s, and a
/// scalar is repeated to the width of the others.
pub struct Builder<'f> {
    pub func: &'f mut Function,
    pub cursor: Cursor,
    /// Given to each new ALU instruction.
    pub flags: AluFlags,
    /// Given to each new instruction.
    pub span: Span,
}

impl Function {
    pub fn builder(&mut self, cursor: Cursor) -> Builder<'_> {
        Builder { func: self, cursor, flags: AluFlags::empty(), span: Span::NONE }
    }

    /// A builder for the code that replaces `inst`, with its span and float controls.
    pub fn builder_for(&mut self, inst: Inst) -> Builder<'_> {
        let cursor = if self.is_phi(inst) { self.after(inst) } else { self.before(inst) };
        let flags = self.as_alu(inst).map_or(AluFlags::empty(), |alu| alu.flags.float_controls());
        Builder { cursor, flags, span: self.span(inst), func: self }
    }
}

macro_rules! alu_methods {
    ($(($name:ident, $variant:ident $(, $operand:ident)*))*) => {
        #[allow(clippy::too_many_arguments)]
        impl Builder<'_> {$(
            pub fn $name(&mut self $(, $operand: impl Into<Src>)*) -> Value {
                self.alu(AluOp::$variant, &[$($operand.into()),*])
            }
        )*}
    };
}
for_each_alu_op!(alu_methods);

impl Builder<'_> {
    /// Inserts an instruction that was just created.
    pub fn insert(&mut self, inst: Inst) -> Inst {
        self.func.set_span(inst, self.span);
        self.func.insert(inst, self.cursor);
        inst
    }

    pub fn alu(&mut self, op: AluOp, operands: &[Src]) -> Value {
        let info = op.info();
        debug_assert_eq!(operands.len(), info.inputs.len(), "operands of {op}");
        let (mut widest, mut unsized_bits) = (0, None);
        for (input, &operand) in info.inputs.iter().zip(operands) {
            if input.size == 0 {
                widest = widest.max(self.func.width(operand));
            }
            if !input.ty.is_sized() {
                unsized_bits.get_or_insert(self.func.bits(operand.value));
            }
        }
        let components = if info.output_size == 0 { widest } else { info.output_size };
        let mut srcs = SmallVec::<[Src; 4]>::new();
        for (input, &operand) in info.inputs.iter().zip(operands) {
            let wanted = if input.size == 0 { components } else { input.size };
            let swizzle = match self.func.width(operand) {
                1 => Swizzle::splat(operand.swizzle.get(0), wanted),
                _ => operand.swizzle.then(Swizzle::identity(wanted)),
            };
            srcs.push(Src { swizzle, ..operand });
        }
        let shape = Shape::new(info.output.bits_or(unsized_bits.unwrap_or(32)), components.max(1));
        let inst = self.func.create(InstKind::Alu(Alu { op, flags: self.flags }), shape, &srcs);
        self.insert(inst)
    }

    pub fn constant(&mut self, bits: u8, values: &[u64]) -> Value {
        let inst = self.func.create_const(bits, values);
        self.insert(inst)
    }

    /// A scalar integer, cut to `bits`.
    pub fn int(&mut self, bits: u8, value: i64) -> Value {
        self.constant(bits, &[value as u64])
    }

    pub fn word(&mut self, value: u32) -> Value {
        self.constant(32, &[value.into()])
    }

    pub fn float(&mut self, bits: u8, value: f64) -> Value {
        self.constant(bits, &[float_from_f64(value, bits)])
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant(1, &[value.into()])
    }

    pub fn zero(&mut self, shape: Shape) -> Value {
        self.constant(shape.bits, &[0; super::MAX_COMPONENTS][..shape.components.into()])
    }

    pub fn undef(&mut self, shape: Shape) -> Value {
        let inst = self.func.create(InstKind::Undef, shape, &[]);
        self.insert(inst)
    }

    /// What `src` reads, as a value: a `mov`, unless it is a whole value already.
    pub fn value(&mut self, src: Src) -> Value {
        if self.func.is_whole(src) { src.value } else { self.mov(src) }
    }

    pub fn channel(&mut self, vector: Value, component: u8) -> Value {
        self.value(vector.component(component))
    }

    /// Gathers scalars, of which there are 1 to 5, 8 or 16.
    pub fn vec(&mut self, scalars: &[Src]) -> Value {
        match scalars {
            &[only] => self.value(only.component(0)),
            _ => self.alu(AluOp::vec(scalars.len() as u8).expect("a vector's width"), scalars),
        }
    }

    /// `op` of `value` and an integer of its width.
    pub fn with_int(&mut self, op: AluOp, value: impl Into<Src>, constant: i64) -> Value {
        let value = value.into();
        let bits = op.info().inputs[1].ty.bits_or(self.func.bits(value.value));
        let constant = self.int(bits, constant);
        self.alu(op, &[value, constant.into()])
    }

    /// Adds a constant, unless it is 0.
    pub fn iadd_imm(&mut self, value: Value, addend: i64) -> Value {
        if addend == 0 { value } else { self.with_int(AluOp::Iadd, value, addend) }
    }

    /// Multiplies by a constant, or shifts, unless it is 1.
    pub fn imul_imm(&mut self, value: Value, factor: u64) -> Value {
        match factor {
            1 => value,
            _ if factor.is_power_of_two() && factor.ilog2() < self.func.bits(value).into() => {
                self.with_int(AluOp::Ishl, value, factor.ilog2().into())
            }
            _ => self.with_int(AluOp::Imul, value, factor as i64),
        }
    }

    /// Converts a number of type `base` to another width, unless it has that width.
    pub fn resize(&mut self, value: Value, base: BaseType, bits: u8) -> Value {
        if self.func.bits(value) == bits {
            return value;
        }
        let op = AluOp::conversion(base, AluType::new(base, bits)).expect("a width of the type");
        self.alu(op, &[value.into()])
    }

    pub fn jump(&mut self, jump: Jump) -> Inst {
        let inst = self.func.create(InstKind::Jump(jump), Shape::NONE, &[]);
        self.insert(inst)
    }

    /// Builds an if, and moves the cursor after it. Returns what the arms returned.
    pub fn branch<T, E>(
        &mut self,
        condition: Value,
        then_arm: impl FnOnce(&mut Self) -> T,
        else_arm: impl FnOnce(&mut Self) -> E,
    ) -> (Node, T, E) {
        let (node, branch) = self.func.insert_if(self.cursor, condition);
        self.func.set_node_span(node, self.span);
        self.cursor = self.func.end_of(self.func.first_block(branch.then_arm));
        let from_then = then_arm(self);
        self.cursor = self.func.end_of(self.func.first_block(branch.else_arm));
        let from_else = else_arm(self);
        self.cursor = self.func.start_of(self.func.block_after(node));
        (node, from_then, from_else)
    }

    /// Builds an if with an empty else arm.
    pub fn when(&mut self, condition: Value, then_arm: impl FnOnce(&mut Self)) -> Node {
        self.branch(condition, then_arm, |_| {}).0
    }

    /// The phi of a value from each arm of the if that was just built.
    pub fn if_phi(&mut self, node: Node, from_then: Value, from_else: Value) -> Value {
        let branch = self.func.as_if(node).expect("an if");
        let phi = self.func.create_phi(self.func.block_after(node), self.func.shape(from_then));
        self.func.set_span(phi, self.span);
        self.func.add_phi_src(phi, self.func.last_block(branch.then_arm), from_then);
        self.func.add_phi_src(phi, self.func.last_block(branch.else_arm), from_else);
        phi
    }

    /// Builds a loop, and moves the cursor after it.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self, Node)) -> Node {
        let (node, repeat) = self.func.insert_loop(self.cursor);
        self.func.set_node_span(node, self.span);
        self.cursor = self.func.end_of(self.func.first_block(repeat.body));
        body(self, node);
        self.cursor = self.func.start_of(self.func.block_after(node));
        node
    }
}
