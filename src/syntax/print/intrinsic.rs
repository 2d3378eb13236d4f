//! Intrinsics, their indices, and the comment that names a lowered input or output.

use rustc_hash::FxHashMap;

use super::usage::source_type;
use super::{Printer, write_list};
use crate::ir::{Globals, Inst, InstKind, Slots, Spelling, Var, VarFlags};
use crate::ops::{
    ClassicName, Dialect, Index, IndexContext, IndexKind, IntrinsicOp, Modes, idx, write_decimal,
};

/// The variable at each mode, location and component.
pub struct IoNames(FxHashMap<(Modes, u32, u32), Var>);

/// How many locations an input or an output covers, as far as its type tells.
fn locations(globals: &Globals, var: Var) -> usize {
    const MAX_LOCATIONS: u32 = 32;
    let variable = &globals.variables[var];
    let count = Slots::new(&globals.types).count(globals.type_per_vertex(var)).unwrap_or(1);
    let count = if variable.flags.contains(VarFlags::COMPACT) { count.div_ceil(4) } else { count };
    count.clamp(1, MAX_LOCATIONS) as usize
}

impl IoNames {
    pub fn new(globals: &Globals) -> Self {
        let mut names = FxHashMap::default();
        let (types, is_classic) = (&globals.types, globals.dialect == Dialect::Classic);
        for var in globals.variables_in(Modes::VARYING | Modes::UNIFORM) {
            let variable = &globals.variables[var];
            let is_uniform = variable.mode == Modes::UNIFORM;
            let place =
                if is_classic || is_uniform { variable.driver_location } else { variable.slot() };
            let Some(place) = place.filter(|_| !globals.variable_stem(var).is_empty()) else {
                continue;
            };
            let ty = if is_classic { variable.ty } else { types.without_arrays(variable.ty) };
            let count = types.as_numeric(ty).map_or(0, |each| each.rows * each.columns);
            let first = u32::from(variable.component);
            let components = if is_uniform { 0..1 } else { first..first + u32::from(count) };
            // Modern Mesa remembers the name, so it has one for a variable's later locations too.
            let length = if is_classic || is_uniform { 1 } else { locations(globals, var) };
            for place in (place..u32::MAX).take(length) {
                for component in components.clone() {
                    names.entry((variable.mode, place, component)).or_insert(var);
                }
            }
        }
        Self(names)
    }
}

impl Printer<'_> {
    pub(super) fn write_intrinsic(&self, out: &mut String, inst: Inst) {
        let func = self.func;
        out.push_str(if self.is_classic { "intrinsic " } else { "@" });
        let mut has_classic_name = false;
        match func.kind(inst) {
            InstKind::Intrinsic(op) => {
                has_classic_name = self.is_classic
                    != (func.spelling(inst) == Spelling::OtherDialect)
                    && ClassicName { op, atomic_op: func.find_index(inst, idx::ATOMIC_OP) }
                        .write(out);
                out.push_str(if has_classic_name { "" } else { op.name() });
            }
            InstKind::UnknownIntrinsic(name) => out.push_str(&self.globals.names[name]),
            _ => {}
        }

        let sources = func.srcs(inst);
        if self.is_classic || !sources.is_empty() {
            out.push_str(" (");
            write_list(out, sources.iter().enumerate(), |out, (position, src)| {
                let is_inline = !self.is_classic && func.constant(src.value).is_some();
                let read_as = is_inline.then(|| source_type(self.globals, func, inst, position));
                self.write_value(out, src.value, read_as.flatten());
            });
            out.push(')');
        }

        let is_printed = |index: &&Index| !has_classic_name || index.kind != IndexKind::AtomicOp;
        let indices = func.indices(inst).iter().filter(is_printed);
        if self.is_classic || indices.clone().next().is_some() {
            let stored = func.as_intrinsic(inst).and_then(|op| sources.get(op.info().value_src?));
            let context = IndexContext {
                names: &self.globals.names,
                stage: self.globals.stage,
                dialect: self.globals.dialect,
                op: func.as_intrinsic(inst),
                components: stored.map_or(0, |src| func.components(src.value)),
            };
            out.push_str(" (");
            write_list(out, indices, |out, index| write_index(out, index, &context));
            out.push(')');
        }

        match self.accessed_variable(inst).map(|var| self.globals.variable_stem(var)) {
            Some(name) if self.is_classic => out.extend(["\t/* ", name, " */"]),
            Some(name) => out.extend(["  // ", name]),
            None => {}
        }
    }

    fn accessed_variable(&self, inst: Inst) -> Option<Var> {
        use IntrinsicOp as Op;
        let func = self.func;
        let mode = match func.as_intrinsic(inst)? {
            Op::LoadUniform => Modes::UNIFORM,
            Op::LoadInput | Op::LoadInterpolatedInput => Modes::SHADER_IN,
            Op::LoadPerVertexInput | Op::LoadPerPrimitiveInput => Modes::SHADER_IN,
            Op::LoadOutput | Op::StoreOutput => Modes::SHADER_OUT,
            Op::StorePerVertexOutput | Op::StorePerViewOutput => Modes::SHADER_OUT,
            _ => return None,
        };
        let place = match self.is_classic || mode == Modes::UNIFORM {
            true => func.index(inst, idx::BASE).cast_unsigned(),
            false => func.index(inst, idx::IO_SEMANTICS).location,
        };
        self.io_names.0.get(&(mode, place, func.index(inst, idx::COMPONENT))).copied()
    }
}

fn write_index(out: &mut String, index: &Index, context: &IndexContext) {
    if let Some(written) = index.written {
        return out.push_str(&context.names[written]);
    }
    match index.kind {
        IndexKind::FpMathCtrl | IndexKind::CmatDesc => {}
        IndexKind::Xfb | IndexKind::Xfb2 => out.push_str(index.kind.name()),
        kind => out.extend([kind.name(), "="]),
    }
    index.kind.write_value(index.bits, out, context);
    if context.dialect == Dialect::Classic
        && let Some(number) = index.kind.classic_number(index.bits)
    {
        out.push_str(" /*");
        write_decimal(out, number.cast_signed());
        out.push_str("*/");
    }
}
