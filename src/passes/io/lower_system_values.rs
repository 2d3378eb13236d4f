//! Replaces loads of `system` variables by the intrinsics that they stand for.

use super::derefs::{Lowered, accesses, finish, remove_dead_derefs, root_variable, select};
use crate::diag::Diagnostic;
use crate::ir::{
    ArrayIndex, Builder, Function, Globals, Inst, Location, Progress, Shader, Shape, SystemValue,
    Value, Var,
};
use crate::ops::{BaseType, Index, IndexKind, IntrinsicOp, Modes, Width, idx};
use crate::passes::{Context, Pass};

pub const PASS: Pass =
    Pass::shader("lower-system-values", "Turns system-value variables into intrinsics", run)
        .differences(
            "Classic text has no locations for system values, so GLSL's names stand in. The \
             workgroup ID and the global invocation ID get no base added.",
        )
        .idempotent();

fn run(shader: &mut Shader, cx: &mut Context) -> Lowered<Progress> {
    let (lowered, progress) = lower_system_values(shader)?;
    cx.count("loads lowered", lowered);
    Ok(progress)
}

/// Returns how many loads were lowered, and whether anything changed.
pub fn lower_system_values(shader: &mut Shader) -> Lowered<(usize, Progress)> {
    let globals = &mut shader.globals;
    let (mut lowered, mut removed) = (0, 0);
    let mut still_used = rustc_hash::FxHashSet::default();
    for func in shader.functions.iter_mut() {
        for (inst, op) in accesses(func, Modes::SYSTEM)? {
            let value = lower(&mut func.builder_for(inst), globals, inst, op)?;
            finish(func, inst, Some(value));
            lowered += 1;
        }
        if globals.variables_in(Modes::SYSTEM).next().is_some() {
            removed += remove_dead_derefs(func, Modes::SYSTEM);
            still_used.extend(used_variables(func));
        }
    }
    let declared = globals.declared.len();
    let is_kept =
        |var: &Var| globals.variables[*var].mode != Modes::SYSTEM || still_used.contains(var);
    globals.declared.retain(is_kept);
    Ok((lowered, (lowered + removed > 0 || globals.declared.len() < declared).into()))
}

fn used_variables(func: &Function) -> impl Iterator<Item = Var> + '_ {
    let is_system = |&inst: &Inst| func.as_deref(inst).is_some_and(|it| it.modes == Modes::SYSTEM);
    func.all_insts().filter(is_system).filter_map(|deref| func.deref_variable(deref))
}

fn lower(b: &mut Builder, globals: &Globals, inst: Inst, op: IntrinsicOp) -> Lowered<Value> {
    let var = root_variable(b.func, inst)?;
    let system_value = globals.system_value(var).ok_or_else(|| unknown(globals, var))?;
    let mut path = b.func.deref_path(b.func.src(inst, 0));
    let types = &globals.types;
    let shape_at = |func: &Function, deref| types.shape(func.as_deref(deref)?.ty);
    // A component is taken out of the vector that holds it.
    let vector = path.len().checked_sub(2).and_then(|parent| shape_at(b.func, path[parent]));
    let component = vector.and_then(|_| b.func.array_index(path.pop()?));
    let shape = vector.unwrap_or(b.func.shape(inst));
    let length = types.length(globals.variables[var].ty).unwrap_or(1);
    let element = path.get(1).and_then(|&step| b.func.array_index(step));
    let read = Read { inst, op, shape, element, length };
    let is_readable = path.len() == 1 + usize::from(element.is_some()) && shape != Shape::NONE;
    let value = is_readable.then(|| read.build(b, system_value)).flatten().ok_or_else(|| {
        let name = globals.variable_name(var);
        Diagnostic::error(format!("the system value `{name}` cannot be accessed like this"))
            .at(b.span)
            .label(globals.variables[var].span, "declared here")
    })?;
    Ok(match component {
        Some(index) => {
            select(b, index, shape.components.into(), |b, at| b.channel(value, at as u8))
        }
        None => value,
    })
}

fn unknown(globals: &Globals, var: Var) -> Diagnostic {
    let (variable, name) = (&globals.variables[var], globals.variable_name(var));
    match variable.location {
        Location::Named(location) if &globals.names[location] != "UNKNOWN" => {
            let location = &globals.names[location];
            Diagnostic::error(format!("no known intrinsic reads `{location}`")).at(variable.span)
        }
        _ => Diagnostic::error(format!("the text does not say which system value `{name}` is"))
            .at(variable.span)
            .help("add its location, as in `(SYSTEM_VALUE_VERTEX_ID)`"),
    }
}

/// A read of a scalar or a vector: a whole variable, or one of its `length` elements.
struct Read {
    inst: Inst,
    op: IntrinsicOp,
    shape: Shape,
    element: Option<ArrayIndex>,
    length: u32,
}

impl Read {
    /// `None` if the variable's type or the access does not suit the system value.
    fn build(&self, b: &mut Builder, system_value: SystemValue) -> Option<Value> {
        use IntrinsicOp as Op;
        let Self { inst, shape, .. } = *self;
        match (system_value, self.element) {
            (SystemValue::Barycentric(at_rest, mode), None) => {
                let op = match self.op {
                    Op::LoadDeref => at_rest,
                    Op::InterpDerefAtCentroid => Op::LoadBarycentricCoordCentroid,
                    Op::InterpDerefAtSample => Op::LoadBarycentricCoordAtSample,
                    Op::InterpDerefAtOffset => Op::LoadBarycentricCoordAtOffset,
                    _ => return None,
                };
                let position = b.func.srcs(inst).get(1).map(|src| src.value);
                let mode = Index::new(idx::INTERP_MODE, mode);
                fits(op, shape).then(|| b.intrinsic(op, shape, position.as_slice(), &[mode]))
            }
            _ if self.op != Op::LoadDeref => None,
            (SystemValue::InstanceIndex, None) if shape == Shape::WORD => {
                let instance = b.load(Op::LoadInstanceId, shape);
                let base = b.load(Op::LoadBaseInstance, shape);
                Some(b.iadd(instance, base))
            }
            // Only a volatile load sees that the invocation was demoted.
            (SystemValue::Load(Op::LoadHelperInvocation), None) if b.func.is_volatile(inst) => {
                fits(Op::IsHelperInvocation, shape).then(|| b.load(Op::IsHelperInvocation, shape))
            }
            (SystemValue::Load(op), Some(index)) => self.build_element(b, op, index),
            (SystemValue::Load(op), None) if op.info().srcs.is_empty() => {
                let word = Shape::new(32, shape.components);
                let loaded = [shape, word].into_iter().find(|&each| fits(op, each))?;
                let value = b.load(op, loaded);
                Some(b.resize(value, BaseType::Uint, shape.bits))
            }
            _ => None,
        }
    }

    fn build_element(&self, b: &mut Builder, op: IntrinsicOp, index: ArrayIndex) -> Option<Value> {
        let Self { shape, length, .. } = *self;
        if op == IntrinsicOp::LoadMeshViewIndices {
            let offset = match index {
                ArrayIndex::Constant(at) => b.int(32, at),
                ArrayIndex::Value(value) => b.resize(value, BaseType::Int, 32),
            };
            return Some(b.intrinsic(op, shape, &[offset], &[Index::new(idx::RANGE, 4)]));
        }
        if length > 4 {
            return None;
        }
        if op.info().has_index(IndexKind::Column) {
            let column =
                |b: &mut Builder, at| b.intrinsic(op, shape, &[], &[Index::new(idx::COLUMN, at)]);
            return fits(op, shape).then(|| select(b, index, length, column));
        }
        let whole = Shape::new(shape.bits, length as u8);
        let vector = (shape.components == 1 && fits(op, whole)).then(|| b.load(op, whole))?;
        Some(select(b, index, length, |b, at| b.channel(vector, at as u8)))
    }
}

/// Whether `op` can have a result of this shape.
fn fits(op: IntrinsicOp, shape: Shape) -> bool {
    op.info().dest.is_some_and(|dest| {
        dest.bits.is_none_or(|bits| bits == shape.bits)
            && !matches!(dest.width, Width::Fixed(width) if width != shape.components)
    })
}
