//! Derefs, with their whole path in a comment.

use smallvec::SmallVec;

use super::Printer;
use crate::ir::{ArrayIndex, Deref, DerefKind, Inst, MAX_NESTING, Precision, Var};
use crate::ops::write_decimal;

type Path = SmallVec<[(Inst, Deref); 8]>;

impl Printer<'_> {
    fn first_source(&self, inst: Inst) -> Option<Inst> {
        self.func.srcs(inst).first().map(|src| src.value)
    }

    /// From the deref back to its variable or cast, or as far as a broken path goes.
    fn path_back(&self, inst: Inst, deref: Deref) -> Path {
        let parent = |&(step, deref): &(Inst, Deref)| match deref.kind {
            DerefKind::Var(_) | DerefKind::Cast { .. } => None,
            _ => self.first_source(step).and_then(|up| Some((up, self.func.as_deref(up)?))),
        };
        std::iter::successors(Some((inst, deref)), parent).take(MAX_NESTING + 1).collect()
    }

    /// The variable that a path starts at, through any casts.
    fn variable_behind(&self, root: (Inst, Deref)) -> Option<Var> {
        let parent = |&(step, _): &(Inst, Deref)| {
            self.first_source(step).and_then(|up| Some((up, self.func.as_deref(up)?)))
        };
        match std::iter::successors(Some(root), parent).take(MAX_NESTING).last()?.1.kind {
            DerefKind::Var(var) => Some(var),
            _ => None,
        }
    }

    fn write_parent(&self, out: &mut String, inst: Inst) {
        if let Some(parent) = self.first_source(inst) {
            self.write_value(out, parent, None);
        }
    }

    /// A step, without what it starts from. `arrow` leads to a member.
    fn write_step(&self, out: &mut String, inst: Inst, deref: Deref, arrow: &str) {
        let types = &self.globals.types;
        match deref.kind {
            DerefKind::Var(var) => out.push_str(self.globals.variable_name(var)),
            DerefKind::Cast { .. } => {
                out.push('(');
                types.write_name(deref.ty, out);
                out.push_str(" *)");
                self.write_parent(out, inst);
            }
            DerefKind::Member(position) => {
                let parent = self.first_source(inst).and_then(|up| self.func.as_deref(up));
                let member = parent.and_then(|up| types.members(up.ty).get(position as usize));
                out.push_str(arrow);
                out.push_str(member.map_or("?", |member| types.member_name(member)));
            }
            DerefKind::Wildcard => out.push_str("[*]"),
            DerefKind::Array { .. } | DerefKind::PtrAsArray { .. } => {
                out.push('[');
                match self.func.array_index(inst) {
                    Some(ArrayIndex::Constant(index)) => write_decimal(out, index),
                    Some(ArrayIndex::Value(index)) => self.write_value(out, index, None),
                    None => {}
                }
                out.push(']');
            }
        }
    }

    /// A step from a pointer, as C spells it: `%3->member` or `(*%3)[1]`.
    fn write_step_from_pointer(
        &self,
        out: &mut String,
        (inst, deref): (Inst, Deref),
        cast: Option<(Inst, Deref)>,
    ) {
        let (open, close) = match deref.kind {
            DerefKind::Member(_) if cast.is_none() => ("", ""),
            DerefKind::Member(_) => ("(", ")"),
            _ => ("(*", ")"),
        };
        out.push_str(open);
        match cast {
            Some((inst, cast)) => self.write_step(out, inst, cast, ""),
            None => self.write_parent(out, inst),
        }
        out.push_str(close);
        self.write_step(out, inst, deref, "->");
    }

    fn write_path(&self, out: &mut String, path: &[(Inst, Deref)]) {
        let rest = match *path {
            [ref rest @ .., step, root] if matches!(root.1.kind, DerefKind::Cast { .. }) => {
                self.write_step_from_pointer(out, step, Some(root));
                rest
            }
            _ => path,
        };
        rest.iter().rev().for_each(|&(inst, deref)| self.write_step(out, inst, deref, "."));
    }

    pub(super) fn write_deref(&self, out: &mut String, inst: Inst, deref: Deref) {
        out.push_str(match deref.kind {
            DerefKind::Var(_) => "deref_var &",
            DerefKind::Array { .. } | DerefKind::Wildcard => "deref_array &",
            DerefKind::PtrAsArray { .. } => "deref_ptr_as_array &",
            DerefKind::Member(_) => "deref_struct &",
            DerefKind::Cast { .. } => "deref_cast ",
        });
        let is_root = matches!(deref.kind, DerefKind::Var(_) | DerefKind::Cast { .. });
        if is_root {
            self.write_step(out, inst, deref, "");
        } else {
            self.write_step_from_pointer(out, (inst, deref), None);
        }

        let path = self.path_back(inst, deref);
        out.push_str(" (");
        deref.modes.write_words(out, "|");
        if let Some(var) = path.last().and_then(|&root| self.variable_behind(root))
            && let precision = self.globals.variables[var].precision
            && precision != Precision::None
            && !self.is_classic
        {
            out.extend([" ", precision.name()]);
        }
        out.push(' ');
        self.globals.types.write_name(deref.ty, out);
        out.push_str(if self.is_classic { ") " } else { ")" });

        match deref.kind {
            DerefKind::Cast { ptr_stride, align_mul, align_offset } => {
                out.push_str(if self.is_classic { " /* ptr_stride=" } else { "  (ptr_stride=" });
                write_decimal(out, ptr_stride);
                out.push_str(", align_mul=");
                write_decimal(out, align_mul);
                out.push_str(", align_offset=");
                write_decimal(out, align_offset);
                out.push_str(if self.is_classic { " */" } else { ")" });
            }
            DerefKind::Array { in_bounds: true } | DerefKind::PtrAsArray { in_bounds: true } => {
                out.push_str(if self.is_classic { "(in bounds) " } else { "  (in bounds)" });
            }
            _ => {}
        }
        if !is_root {
            out.push_str(if self.is_classic { "/* &" } else { "  // &" });
            self.write_path(out, &path);
            out.push_str(if self.is_classic { " */" } else { "" });
        }
    }
}
