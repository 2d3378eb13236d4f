//! Whether each constant is used as an integer or as a float, which decides how it is printed.
//!
//! Copies, selects and phis join values into classes that share their uses. A constant takes
//! on the uses of each class that it feeds, and passes nothing on from one to another.

use cranelift_entity::EntityRef;

use crate::ir::{Function, Globals, Inst, InstKind, Value};
use crate::ops::{AluOp, BaseType, IntrinsicOp, idx};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Use: u8 {
        const INTEGER = 1;
        const FLOAT = 2;
    }
}

pub struct Usage {
    /// A union-find forest over the values.
    parents: Vec<u32>,
    uses: Vec<Use>,
    /// Each constant that is copied, with the copy.
    copied_constants: Vec<(Value, Value)>,
}

fn pointee_type(globals: &Globals, func: &Function, inst: Inst) -> Option<BaseType> {
    let deref = func.as_deref(func.srcs(inst).first()?.value)?;
    Some(globals.types.as_numeric(deref.ty)?.scalar.alu_type().base)
}

/// How an intrinsic reads a source, in the cases where Mesa's printer knows.
pub fn source_type(
    globals: &Globals,
    func: &Function,
    inst: Inst,
    position: usize,
) -> Option<BaseType> {
    match (func.as_intrinsic(inst)?, position) {
        (IntrinsicOp::StoreDeref, 1) => pointee_type(globals, func, inst),
        (IntrinsicOp::StoreOutput, 0) => Some(func.index(inst, idx::SRC_TYPE)?.base),
        (op, _) => {
            let info = op.info();
            let is_texel =
                position == 1 && info.srcs.get(1).is_some_and(|src| src.name == "coordinates");
            (is_texel || info.offset_src == Some(position)).then_some(BaseType::Int)
        }
    }
}

fn result_type(globals: &Globals, func: &Function, inst: Inst) -> Option<BaseType> {
    match func.as_intrinsic(inst)? {
        IntrinsicOp::LoadDeref => pointee_type(globals, func, inst),
        IntrinsicOp::LoadInput | IntrinsicOp::LoadPerPrimitiveInput | IntrinsicOp::LoadUniform => {
            Some(func.index(inst, idx::DEST_TYPE)?.base)
        }
        _ => None,
    }
}

impl Usage {
    pub fn new(values: usize) -> Self {
        Self {
            parents: (0..values as u32).collect(),
            uses: vec![Use::empty(); values],
            copied_constants: Vec::new(),
        }
    }

    /// The uses of a constant, after [`Self::finish`].
    pub fn of(&self, constant: Value) -> Use {
        self.uses.get(constant.index()).copied().unwrap_or_default()
    }

    fn class(&mut self, value: Value) -> usize {
        let mut at = value.index();
        while self.parents[at] as usize != at {
            self.parents[at] = self.parents[self.parents[at] as usize];
            at = self.parents[at] as usize;
        }
        at
    }

    fn mark(&mut self, value: Value, base: impl Into<Option<BaseType>>) {
        if let Some(base) = base.into() {
            let class = self.class(value);
            self.uses[class] |= if base == BaseType::Float { Use::FLOAT } else { Use::INTEGER };
        }
    }

    fn join(&mut self, func: &Function, source: Value, copy: Value) {
        match func.kind(source) {
            InstKind::Const => self.copied_constants.push((source, copy)),
            InstKind::Undef => {}
            _ => {
                let (kept, joined) = (self.class(source), self.class(copy));
                self.parents[joined] = kept as u32;
                self.uses[kept] = self.uses[kept] | self.uses[joined];
            }
        }
    }

    pub fn add(&mut self, globals: &Globals, func: &Function, inst: Inst) {
        let mut sources = func.srcs(inst).iter().map(|src| src.value);
        match func.kind(inst) {
            InstKind::Phi => sources.for_each(|source| self.join(func, source, inst)),
            InstKind::Alu(alu) => {
                let is_select = matches!(alu.op, AluOp::Bcsel | AluOp::B32csel);
                if is_select && let Some(condition) = sources.next() {
                    self.mark(condition, BaseType::Bool);
                }
                if is_select || alu.op.is_copy() {
                    return sources.for_each(|source| self.join(func, source, inst));
                }
                let info = alu.op.info();
                sources.zip(info.inputs).for_each(|(src, input)| self.mark(src, input.ty.base));
                self.mark(inst, info.output.base);
            }
            InstKind::Intrinsic(_) => {
                for (position, source) in sources.enumerate() {
                    self.mark(source, source_type(globals, func, inst, position));
                }
                self.mark(inst, result_type(globals, func, inst));
            }
            _ => {
                let Some(tex) = func.as_tex(inst) else { return };
                func.tex_srcs(inst).for_each(|(role, src)| self.mark(src, role.base_type(tex.op)));
                self.mark(inst, tex.dest_type.map(|ty| ty.base));
            }
        }
    }

    pub fn finish(&mut self) {
        for (constant, copy) in std::mem::take(&mut self.copied_constants) {
            let class = self.class(copy);
            self.uses[constant.index()] = self.uses[constant.index()] | self.uses[class];
        }
    }
}
