//! Simple values that take the place of computed ones.

use crate::ir::{Function, Inst, Shape, Src, Value};
use crate::num::float_from_f64;
use crate::ops::{Index, IntrinsicOp, idx};
use crate::passes::flow::surgery;

/// How far into a function the search for a value to reuse goes.
const MAX_SEARCHED: usize = 64;

#[derive(Clone, Copy)]
pub enum StandIn {
    /// A push constant, which no pass can fold.
    Input,
    Integer(u64),
    FloatOne,
    /// The value's own source at this position.
    Source(usize),
    /// The function's first value of the same shape that is not a constant.
    Earliest,
}

/// Whether another value could stand in for this one.
pub fn is_data(func: &Function, inst: Inst) -> bool {
    let is_register = func.as_intrinsic(inst) == Some(IntrinsicOp::DeclReg);
    func.has_result(inst) && func.as_deref(inst).is_none() && !is_register
}

impl StandIn {
    pub fn build(self, func: &mut Function, inst: Inst) -> Option<Value> {
        let shape = func.shape(inst);
        match self {
            Self::Input => input(func, inst),
            Self::Integer(value) => Some(splat(func, shape, value)),
            Self::FloatOne if shape.bits < 16 => None,
            Self::FloatOne => Some(splat(func, shape, float_from_f64(1.0, shape.bits))),
            Self::Source(position) => source(func, inst, position),
            Self::Earliest => func.all_insts().take(MAX_SEARCHED).find(|&each| {
                func.shape(each) == shape
                    && is_data(func, each)
                    && !surgery::is_immediate(func, each)
            }),
        }
    }
}

/// A constant at the top of the function.
fn splat(func: &mut Function, shape: Shape, bits: u64) -> Value {
    let (entry, values) = (func.entry_block(), vec![bits; shape.components.into()]);
    let is_equal =
        |&each: &Value| func.shape(each) == shape && func.constant(each) == Some(&values);
    let Some(known) = func.insts(entry).take(MAX_SEARCHED).find(is_equal) else {
        return func.builder(func.start_of(entry)).constant(shape.bits, &values);
    };
    func.move_inst(known, func.start_of(entry));
    known
}

pub fn zero_word(func: &mut Function) -> Value {
    splat(func, Shape::WORD, 0)
}

fn input(func: &mut Function, inst: Inst) -> Option<Value> {
    const PLACES: u32 = 8;
    const PLACE_BYTES: u32 = 16;
    let shape = func.shape(inst);
    if shape.bits == 1 || func.as_intrinsic(inst) == Some(IntrinsicOp::LoadPushConstant) {
        return None;
    }
    let base = inst.as_u32() % PLACES * PLACE_BYTES;
    let bytes = u32::from(shape.bits / 8) * u32::from(shape.components);
    let indices = [Index::new(idx::BASE, base.cast_signed()), Index::new(idx::RANGE, bytes)];
    let offset = zero_word(func);
    let mut builder = func.builder(func.after(inst));
    Some(builder.intrinsic(IntrinsicOp::LoadPushConstant, shape, &[offset], &indices))
}

fn source(func: &mut Function, inst: Inst, position: usize) -> Option<Value> {
    let (shape, source) = (func.shape(inst), *func.srcs(inst).get(position)?);
    let fits = is_data(func, source.value) && func.bits(source.value) == shape.bits;
    if !fits || func.shape(source.value) == shape {
        return fits.then_some(source.value);
    }
    let last = func.width(source) - 1;
    let swizzle = (0..shape.components).map(|at| source.swizzle.get(at.min(last))).collect();
    Some(func.builder(func.after(inst)).mov(Src { value: source.value, swizzle }))
}
