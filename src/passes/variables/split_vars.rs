//! Splits temporary variables: a struct into its members, or an array into its elements at each
//! level that only constants index. The other levels stay, so `s[i].x` becomes `s_x[i]`.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::copies::{Pieces, Splitter, copies_in, is_leaf};
use super::derefs::{deref_of, escape, written_index};
use crate::diag::{Diagnostic, Span};
use crate::ir::{
    ArrayIndex, Changes, Deref, DerefKind, Function, Globals, Initializer, Inst, Progress, Shader,
    Type, TypeKind, Types, Var, Variable,
};
use crate::num::mask as low_bits;
use crate::ops::Modes;
use crate::passes::memory::{Aliases, Step};
use crate::passes::{Context, OptionKind, Pass, PassOption};

const OPTIONS: &[PassOption] = &[PassOption {
    name: "modes",
    kind: OptionKind::Modes(Modes::TEMP),
    default: "all",
    help: "the variables that are split",
}];

pub const STRUCTS: Pass = Pass::shader(
    "split-struct-vars",
    "Gives each member of a struct its own variable",
    |shader, cx| Ok(run(shader, Kind::Structs, cx)),
)
.differences("Only the members that are used get a variable, and copies need not be split first.")
.options(OPTIONS)
.depends_on(&[Changes::DEREF]);

pub const ARRAYS: Pass = Pass::shader(
    "split-array-vars",
    "Gives each element of an array its own variable",
    |shader, cx| Ok(run(shader, Kind::Arrays, cx)),
)
.differences("Only the elements that are used get a variable. Arrays of structs are split too.")
.options(OPTIONS)
.depends_on(&[Changes::DEREF]);

/// The most pieces that a copy may have and still be taken apart.
const MAX_COPIED: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Structs,
    Arrays,
}

impl Kind {
    /// A bit for each level of arrays and columns that can be split, or 1 for structs.
    fn levels(self, types: &Types, ty: Type) -> u64 {
        let element = |&ty: &Type| types.element(ty).filter(|_| !is_leaf(types, ty));
        match self {
            Self::Structs => types.is_struct(types.without_arrays(ty)).into(),
            Self::Arrays => {
                low_bits(std::iter::successors(element(&ty), element).take(64).count() as u8)
            }
        }
    }

    fn pieces(self) -> Pieces {
        if self == Self::Structs { Pieces::Wildcards } else { Pieces::Accesses }
    }

    /// The levels that a copy of `deref` covers whole.
    fn spanned(self, func: &Function, types: &Types, deref: Inst) -> u64 {
        if self == Self::Structs {
            return self.levels(types, deref_of(func, deref).ty);
        }
        let steps = &func.deref_path(deref)[1..];
        let wildcards =
            (0..64).zip(steps).filter(|it| deref_of(func, *it.1).kind == DerefKind::Wildcard);
        wildcards.fold(!low_bits(steps.len().min(64) as u8), |mask, it| mask | 1 << it.0)
    }
}

/// The levels at which each variable is split. None for most.
type Plan = SecondaryMap<Var, u64>;

fn run(shader: &mut Shader, kind: Kind, cx: &mut Context) -> Progress {
    let Shader { globals, functions } = shader;
    let modes = cx.options.modes("modes");
    let locals = functions.iter().flat_map(|(_, func)| func.locals.iter());
    let mut plan = Plan::new();
    let mut candidates: Vec<Var> = globals.declared.iter().chain(locals).copied().collect();
    candidates.retain(|&var| {
        let variable = &globals.variables[var];
        if modes.contains(variable.mode) && variable.initializer.is_none() {
            plan[var] = kind.levels(&globals.types, variable.ty);
        }
        plan[var] != 0
    });
    if candidates.is_empty() {
        return Progress::Unchanged;
    }
    for variable in globals.variables.values() {
        if let Some(Initializer::Pointer(target)) = variable.initializer {
            plan[target] = 0;
        }
    }
    functions.iter().for_each(|(_, func)| restrict(func, globals, kind, &mut plan, cx));
    let split = candidates.iter().filter(|&&var| plan[var] != 0).count();
    let mut parts = Parts::default();
    for func in functions.iter_mut().filter(|_| split > 0) {
        split_copies(func, &globals.types, kind, &plan);
        rewrite(func, globals, kind, &plan, &mut parts);
        func.locals.retain(|&var| plan[var] == 0);
    }
    globals.declared.retain(|&var| plan[var] == 0);
    cx.count("variables split", split);
    (split > 0).into()
}

/// The derefs of the variables that are split, in order.
fn planned_derefs(func: &Function, plan: &Plan) -> Vec<(Inst, Var)> {
    let derefs = func.all_insts().filter_map(|inst| Some((inst, func.deref_variable(inst)?)));
    derefs.filter(|&(_, var)| plan[var] != 0).collect()
}

/// Takes out of the plan what this function's uses forbid.
fn restrict(func: &Function, globals: &Globals, kind: Kind, plan: &mut Plan, cx: &mut Context) {
    let mut forbid = |plan: &mut Plan, var: Var, levels: u64, span: Span, text: &str| {
        if plan[var] & levels != 0 {
            plan[var] &= !levels;
            let name = globals.variable_name(var);
            cx.remark(|| Diagnostic::remark(format!("`{name}` is not split: {text}")).at(span));
        }
    };
    let mut aliases = Aliases::new(globals);
    for (deref, var) in planned_derefs(func, plan) {
        let path = aliases.path(func, deref);
        let stranger = aliases.variable(path).is_none().then_some(deref);
        if let Some(user) = escape(func, deref).or(stranger) {
            forbid(plan, var, u64::MAX, func.span(user), "its address escapes here");
        } else if let (Kind::Arrays, Some(ArrayIndex::Value(_))) = (kind, func.array_index(deref)) {
            let level = 1u64.checked_shl(aliases.ancestors(path).count() as u32 - 2).unwrap_or(0);
            forbid(plan, var, level, func.span(deref), "this index is not constant");
        }
    }
    let mut splitter = Splitter::new(&globals.types);
    for copy in copies_in(func) {
        for deref in [0, 1].map(|side| func.src(copy, side)) {
            if let Some(var) = func.deref_variable(deref).filter(|&var| plan[var] != 0)
                && !can_split(func, &globals.types, &mut splitter, copy, kind)
            {
                let levels = kind.spanned(func, &globals.types, deref);
                forbid(plan, var, levels, func.span(copy), "this copy cannot be taken apart");
            }
        }
    }
}

fn can_split(
    func: &Function,
    types: &Types,
    splitter: &mut Splitter,
    copy: Inst,
    kind: Kind,
) -> bool {
    let ty = types.without_arrays(deref_of(func, func.src(copy, 0)).ty);
    (kind == Kind::Structs || types.kind(ty) != TypeKind::Opaque)
        && splitter.check(func, copy, kind.pieces(), MAX_COPIED).is_ok()
}

fn split_copies(func: &mut Function, types: &Types, kind: Kind, plan: &Plan) {
    let mut copies = copies_in(func);
    copies.retain(|&copy| {
        func.srcs(copy).iter().any(|side| {
            let levels = func.deref_variable(side.value).map_or(0, |var| plan[var]);
            levels != 0 && levels & kind.spanned(func, types, side.value) != 0
        })
    });
    copies.into_iter().for_each(|copy| Splitter::new(types).split(func, copy, kind.pieces()));
}

/// The new variable for each old one and the steps that are split off.
type Parts = FxHashMap<(Var, SmallVec<[Step; 4]>), Var>;

/// A deref that takes the last step that is split off.
struct Cut {
    deref: Inst,
    var: Var,
    taken: SmallVec<[Step; 4]>,
    /// The array derefs before it that stay.
    kept: SmallVec<[Inst; 4]>,
}

fn rewrite(func: &mut Function, globals: &mut Globals, kind: Kind, plan: &Plan, parts: &mut Parts) {
    let derefs = planned_derefs(func, plan);
    let (mut aliases, types) = (Aliases::new(globals), &globals.types);
    let mut cuts = Vec::new();
    for &(deref, var) in derefs.iter().filter(|it| func.is_used(it.0)) {
        let (steps, own) = (func.deref_path(deref), deref_of(func, deref));
        let is_cut = match kind {
            Kind::Structs => {
                matches!(own.kind, DerefKind::Member(_)) && kind.levels(types, own.ty) == 0
            }
            Kind::Arrays => steps.len() as u32 == plan[var].ilog2() + 2,
        };
        if !is_cut {
            continue;
        }
        let mut cut = Cut { deref, var, taken: SmallVec::new(), kept: SmallVec::new() };
        let path = aliases.path(func, deref);
        for (level, (&inst, &path)) in
            steps[1..].iter().zip(&aliases.lineage(path)[1..]).enumerate()
        {
            match (kind, aliases.step(path)) {
                (Kind::Structs, step @ Step::Member(_)) => cut.taken.push(step),
                (Kind::Arrays, step) if plan[var] >> level & 1 != 0 => cut.taken.push(step),
                _ => cut.kept.push(inst),
            }
        }
        cuts.push(cut);
    }
    for cut in cuts {
        let part = *parts
            .entry((cut.var, cut.taken.clone()))
            .or_insert_with(|| create(func, globals, &cut));
        let own = deref_of(func, cut.deref);
        let shape = func.shape(cut.deref);
        let mut b = func.builder_for(cut.deref);
        // Member numbers below the cut belong to the type that it had.
        let step = |kind, ty, depth| Deref {
            kind,
            ty: if depth == cut.kept.len() { own.ty } else { ty },
            ..own
        };
        let mut ty = globals.variables[part].ty;
        let mut deref = b.deref(step(DerefKind::Var(part), ty, 0), shape, None, None);
        for (depth, &old) in (1..).zip(&cut.kept) {
            ty = globals.types.element(ty).expect("a level that stays");
            let (kind, index) = (deref_of(b.func, old).kind, written_index(b.func, old));
            deref = b.deref(step(kind, ty, depth), shape, Some(deref), index);
        }
        func.replace_uses(cut.deref, deref);
    }
    for &(deref, _) in derefs.iter().rev() {
        if !func.is_used(deref) {
            func.remove(deref);
        }
    }
}

fn create(func: &mut Function, globals: &mut Globals, cut: &Cut) -> Var {
    let whole = globals.variables[cut.var].clone();
    let mut name = globals.names[whole.name].replace(['#', '@'], "");
    for step in func.deref_path(cut.deref).into_iter().skip(1).filter(|it| !cut.kept.contains(it)) {
        let (types, owner) = (&globals.types, deref_of(func, func.src(step, 0)).ty);
        _ = match (deref_of(func, step).kind, func.array_index(step)) {
            (DerefKind::Member(at), _) => {
                write!(name, "_{}", types.member_name(&types.members(owner)[at as usize]))
            }
            (_, Some(ArrayIndex::Constant(index))) => write!(name, "_{index}"),
            _ => Ok(()),
        };
    }
    let ty = cut.kept.iter().rev().fold(deref_of(func, cut.deref).ty, |element, &step| {
        let length = globals.types.length(deref_of(func, func.src(step, 0)).ty);
        globals.types.array(element, length)
    });
    let part = globals.create_variable(&name, ty, whole.mode);
    let name = globals.variables[part].name;
    globals.variables[part] = Variable { name, ty, is_declared: true, ..whole };
    let is_local = globals.variables[part].mode == Modes::FUNCTION_TEMP;
    if is_local { &mut func.locals } else { &mut globals.declared }.push(part);
    part
}
