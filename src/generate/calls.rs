//! Functions and calls. A function calls only those before it, so nothing recurses.

use super::Features;
use super::memory::{Path, Place, Root, Step, Use};
use super::sharing::{Phase, Phases};
use super::state::{Frame, Generator};
use super::values::Class;
use crate::ir::{FuncId, Function, InstKind, Param, Shape, Src, Type};
use crate::ops::{AluOp, Index, IntrinsicOp, Modes, idx};

/// The most instructions that all executions of one call may take.
const MAX_CALL_COST: usize = 2000;

#[derive(Clone, Copy)]
enum Parameter {
    Value(Class, Shape),
    /// To a local variable of the caller. Two may point to the same.
    Pointer(Type),
}

#[derive(Clone)]
pub(super) struct Callee {
    id: FuncId,
    parameters: Vec<Parameter>,
    /// The phases that it needs and keeps, or `None` if it has barriers that change them.
    phases: Option<Phases>,
    cost: usize,
}

impl Generator {
    pub fn define_functions(&mut self, size: usize) {
        let count = if self.has(Features::CALLS) { self.below(3).max(self.below(3)) } else { 0 };
        let budget = (size / 8).min(80);
        for name in ["first", "second"].into_iter().take(count) {
            self.define_callee(name, budget);
        }
        self.begin("main", true, Phases::default());
        self.frame.func.is_entrypoint = true;
        self.prologue();
        self.statements(size - count * budget);
        self.observe_since(0);
        self.epilogue();
        self.end();
    }

    fn begin(&mut self, name: &str, is_uniform: bool, phases: Phases) {
        let func = Function::new(self.globals.names.intern(name), self.globals.dialect);
        self.frame = Frame::new(func, is_uniform, phases);
        let varying = self.number_invocations();
        self.locate_hashes();
        let constants = self.interface.constants.expect("the buffers are declared");
        let uniform = self.load(&self.step(Path::whole(constants), Step::Member(0)));
        // An index alone has few bits that differ.
        let mut b = self.b();
        let spread = b.with_int(AluOp::Imul, varying, 0x2545_f491);
        let mixed = b.ixor(spread, uniform.src);
        self.keep(varying, Class::Int, false);
        self.frame.values.push(uniform);
        self.frame.seeds = vec![self.keep(mixed, Class::Int, false), uniform];
    }

    fn end(&mut self) -> FuncId {
        let empty = Function::new(self.frame.func.name, self.globals.dialect);
        self.functions.push(std::mem::replace(&mut self.frame.func, empty))
    }

    fn define_callee(&mut self, name: &str, budget: usize) {
        let unknown = self.unknown_phases();
        let phases = match self.below(3) {
            0 if unknown != Phases::default() => None,
            1 => Some(Phases::default()),
            _ => Some(unknown),
        };
        self.begin(name, phases.is_none(), phases.unwrap_or(unknown));
        let parameters: Vec<Parameter> =
            (0..self.rng.u32(..4)).map(|at| self.parameter(at)).collect();
        self.statements(budget);
        self.observe_since(0);
        let (cost, id) = (self.frame.cost + self.frame.func.inst_capacity(), self.end());
        self.callees.push(Callee { id, parameters, phases, cost });
    }

    fn parameter(&mut self, position: u32) -> Parameter {
        let (class, shape) = self.any_kind();
        let pointee = (self.has(Features::VARIABLES) && self.chance(55)).then(|| self.any_type());
        let shape = if pointee.is_some() { Shape::WORD } else { shape };
        let declared = if self.is_classic() { Shape::NONE } else { shape };
        self.frame.func.params.push(Param { shape: declared, name: None });
        let index = Index::new(idx::PARAM_IDX, position);
        let value = self.b().intrinsic(IntrinsicOp::LoadParam, shape, &[], &[index]);
        let Some(ty) = pointee else {
            self.keep(value, class, false);
            return Parameter::Value(class, shape);
        };
        let (root, modes) = (Root::Pointer(value), Modes::FUNCTION_TEMP);
        self.frame.places.push(Place { root, ty, modes, usage: Use::Private });
        Parameter::Pointer(ty)
    }

    pub fn any_call(&mut self) {
        if self.callees.is_empty() {
            return;
        }
        let at = self.below(self.callees.len());
        let Callee { id, parameters, phases, cost } = self.callees[at].clone();
        let flow = self.frame.flow;
        let is_allowed = match phases {
            Some(needed) => {
                (0..2).all(|at| [Phase::Unknown, flow.phases[at]].contains(&needed[at]))
            }
            None => self.can_switch_phases(),
        };
        if !is_allowed || cost * flow.repeats > MAX_CALL_COST {
            return;
        }
        let argument = |parameter| match parameter {
            Parameter::Value(class, shape) => {
                let val = self.operand(class, shape);
                self.whole(val).into()
            }
            Parameter::Pointer(ty) => {
                let path = self.local_of_type(ty);
                self.deref(&path).into()
            }
        };
        let arguments: Vec<Src> = parameters.into_iter().map(argument).collect();
        let call = self.frame.func.create(InstKind::Call(id), Shape::NONE, &arguments);
        self.b().insert(call);
        self.frame.cost += cost * flow.repeats;
        if phases.is_none() {
            self.frame.flow.phases = self.unknown_phases();
        }
    }

    /// A local variable, or a part of one, that has exactly this type and its layout.
    pub fn local_of_type(&mut self, ty: Type) -> Path {
        for _ in 0..self.frame.places.len().min(4) {
            let at = self.recent(self.frame.places.len());
            let whole = Path::whole(self.frame.places[at]);
            // A column of a row-major matrix has gaps that a pointer cannot describe.
            let may_descend =
                self.globals.types.shape(ty).is_none_or(|shape| shape.components == 1);
            let found = if may_descend { self.descend_to(whole, ty) } else { Some(whole) };
            if let Some(path) = found.filter(|path| path.ty == ty) {
                return path;
            }
        }
        Path::whole(self.local(ty))
    }
}
