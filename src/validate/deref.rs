//! Derefs, and the loads, stores and copies through them.

use cranelift_entity::EntityRef;

use super::declarations::Owner;
use super::{Checked, Checker, require};
use crate::diag::Diagnostic;
use crate::ir::{Deref, DerefKind, Inst, MAX_NESTING, Shape, Type, TypeKind, Value, Var};
use crate::ops::{IntrinsicOp, Modes};

impl Checker<'_> {
    /// `source`, which `inst` needs to be a deref.
    pub(super) fn expect_deref(&self, inst: Inst, source: Value) -> Result<Deref, Diagnostic> {
        self.func.as_deref(source).ok_or_else(|| {
            let error = self.error(inst, format!("`{}` is not a deref", self.name(source)));
            error.label(self.span(source), "defined here").help("make it one with `deref_cast`")
        })
    }

    pub(super) fn check_deref(&self, inst: Inst, deref: Deref) -> Checked {
        require!(self, inst, !deref.modes.is_empty(), "a deref needs a mode");
        let sources = self.func.srcs(inst).len();
        let counts = match deref.kind {
            DerefKind::Var(_) => 0..=0,
            DerefKind::Array { .. } | DerefKind::PtrAsArray { .. } => 1..=2,
            _ => 1..=1,
        };
        require!(self, inst, counts.contains(&sources), "this deref cannot have {sources} sources");
        match deref.kind {
            DerefKind::Var(var) => self.check_variable_deref(inst, deref, var),
            DerefKind::Cast { align_mul, align_offset, .. } => {
                self.check_alignment(inst, align_mul, align_offset)
            }
            _ => self.check_step(inst, deref),
        }
    }

    fn check_variable_deref(&self, inst: Inst, deref: Deref, var: Var) -> Checked {
        let (variable, types) = (&self.globals.variables[var], &self.globals.types);
        let fault = match self.owners[var] {
            Owner::Nobody => "was removed".to_owned(),
            Owner::Function(id) if id != self.id => "belongs to another function".to_owned(),
            _ if variable.mode != deref.modes => {
                format!("is `{}`, not `{}`", variable.mode, deref.modes)
            }
            _ if !types.similar(variable.ty, deref.ty) => {
                format!("has type `{}`, not `{}`", types.name(variable.ty), types.name(deref.ty))
            }
            _ => return Ok(()),
        };
        let message = format!("`{}` {fault}", self.globals.variable_name(var));
        Err(self.error(inst, message).label(variable.span, "declared here"))
    }

    fn check_step(&self, inst: Inst, deref: Deref) -> Checked {
        let (func, types) = (self.func, &self.globals.types);
        let source = func.src(inst, 0);
        let parent = self.expect_deref(inst, source)?;
        let fail = |message| Err(self.error(inst, message).label(self.span(source), "its parent"));
        if parent.modes != deref.modes {
            let (wanted, found) = (parent.modes, deref.modes);
            return fail(format!("this deref is `{found}`, but its parent is `{wanted}`"));
        }
        if func.shape(source) != func.shape(inst) {
            let (wanted, found) = (func.shape(source), func.shape(inst));
            return fail(format!("this deref is a `{found}`, but its parent is a `{wanted}`"));
        }
        let is_too_long = self.depths[source.index()] == Some(MAX_NESTING as u16);
        require!(self, inst, !is_too_long, "derefs nest more than {MAX_NESTING} deep");
        if let Some(index) = func.srcs(inst).get(1) {
            self.check_width(inst, index.value, "index", 1)?;
            require!(self, inst, func.bits(index.value) > 1, "an index cannot be a boolean");
        }

        let (part, lack) = match deref.kind {
            DerefKind::Member(position) => {
                (types.members(parent.ty).get(position as usize).map(|m| m.ty), "such member")
            }
            DerefKind::PtrAsArray { .. } => match parent.kind {
                DerefKind::Var(_) | DerefKind::Member(_) | DerefKind::Wildcard => {
                    return fail("pointer arithmetic starts from a cast or an element".into());
                }
                _ => (Some(parent.ty), ""),
            },
            _ if self.is_cooperative_matrix(parent.ty) => return Ok(()),
            _ => (types.element(parent.ty), "elements"),
        };
        match part {
            Some(part) if types.similar(part, deref.ty) => Ok(()),
            Some(part) => {
                let (wanted, found) = (types.name(part), types.name(deref.ty));
                fail(format!("this deref gives a `{wanted}`, not a `{found}`"))
            }
            None => fail(format!("`{}` has no {lack}", types.name(parent.ty))),
        }
    }

    fn is_cooperative_matrix(&self, ty: Type) -> bool {
        let types = &self.globals.types;
        types.kind(ty) == TypeKind::Opaque && types.name(ty).starts_with("coopmat")
    }

    /// An intrinsic whose deref sources are known to be derefs.
    pub(super) fn check_deref_access(&self, inst: Inst, op: IntrinsicOp) -> Checked {
        use IntrinsicOp as Op;
        let (func, types) = (self.func, &self.globals.types);
        let (moved, writes) = match op {
            Op::LoadDeref | Op::InterpDerefAtCentroid | Op::InterpDerefAtSample => (inst, false),
            Op::InterpDerefAtOffset | Op::InterpDerefAtVertex => (inst, false),
            Op::StoreDeref => (func.src(inst, 1), true),
            Op::DerefAtomic | Op::DerefAtomicSwap | Op::CopyDeref | Op::MemcpyDeref => (inst, true),
            _ => return Ok(()),
        };
        let source = func.src(inst, 0);
        let target = self.expect_deref(inst, source)?;
        let fail = |message| Err(self.error(inst, message).label(self.span(source), "the deref"));
        if writes && Modes::READ_ONLY.contains(target.modes) {
            return fail(format!("`{}` memory cannot be written", target.modes));
        }
        let name = || types.name(target.ty);
        match op {
            Op::MemcpyDeref => Ok(()),
            Op::CopyDeref => match self.expect_deref(inst, func.src(inst, 1))?.ty {
                from if types.similar(from, target.ty) => self.check_wildcards(inst),
                from => {
                    fail(format!("a `{}` cannot be copied to a `{}`", types.name(from), name()))
                }
            },
            // A bindless handle is loaded through its opaque type.
            _ if types.kind(target.ty) == TypeKind::Opaque => Ok(()),
            _ => match (types.shape(target.ty), func.shape(moved)) {
                _ if self.wildcard_lengths(source).next().is_some() => {
                    fail("only a copy can go through `[*]`".into())
                }
                (Some(wanted), found) if wanted == found => Ok(()),
                // Drivers widen booleans before they lower variables.
                (Some(Shape { bits: 1, components }), found)
                    if found == Shape::new(32, components) =>
                {
                    Ok(())
                }
                (Some(wanted), found) => {
                    fail(format!("a `{}` is a `{wanted}` value, not a `{found}`", name()))
                }
                (None, _) => {
                    fail(format!("`{}` needs a scalar or a vector, not a `{}`", op.name(), name()))
                }
            },
        }
    }

    /// The length of the array under each `[*]` of a path, from its end.
    fn wildcard_lengths(&self, deref: Inst) -> impl Iterator<Item = Option<u32>> {
        let func = self.func;
        let parent = |&step: &Inst| func.srcs(step).first().and_then(|_| func.deref_parent(step));
        std::iter::successors(Some(deref), parent).take(MAX_NESTING).filter_map(move |step| {
            func.as_deref(step).filter(|deref| deref.kind == DerefKind::Wildcard)?;
            Some(self.globals.types.length(func.as_deref(parent(&step)?)?.ty))
        })
    }

    fn check_wildcards(&self, copy: Inst) -> Checked {
        let [to, from] = [0, 1].map(|side| self.wildcard_lengths(self.func.src(copy, side)));
        require!(
            self,
            copy,
            to.eq(from),
            "the `[*]` of a copy's two sides must have equal lengths"
        );
        Ok(())
    }
}
