//! Takes copies of arrays and structs apart.
//!
//! A struct that is not declared may have members that no deref names. A copy of one comes apart
//! only if it goes to a local variable from which those members can never be read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::derefs::{deref_of, escape, is_copy, remove_access, repeat_step};
use crate::diag::Diagnostic;
use crate::ir::{
    Builder, Content, Deref, DerefKind, Function, Inst, Shape, Type, TypeKind, Types, Var,
};
use crate::ops::{Access, Index, IntrinsicOp, Modes, idx};

/// The most loads and stores that one copy or initializer becomes.
pub const MAX_PIECES: u64 = 1 << 16;

/// What a copy becomes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pieces {
    /// Copies of vectors, with `[*]` for each array.
    Wildcards,
    /// A load and a store for each vector.
    Accesses,
}

/// Why a copy has to stay whole.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Undeclared(Type),
    Unsized(Type),
    TooLarge(Type),
}

impl Obstacle {
    pub fn explain(self, types: &Types, diagnostic: Diagnostic) -> Diagnostic {
        match self {
            Self::Undeclared(ty) => {
                let name = types.name(ty);
                diagnostic
                    .note(format!("`{name}` may have members that this shader never names"))
                    .help(format!("declare `struct {name} {{ … }}`"))
            }
            Self::Unsized(ty) => diagnostic.note(format!("`{}` has no length", types.name(ty))),
            Self::TooLarge(ty) => {
                diagnostic.note(format!("`{}` has too many parts", types.name(ty)))
            }
        }
    }
}

/// Counts the vectors in a type, and stops past `limit`.
pub struct Census<'t> {
    pub types: &'t Types,
    pub pieces: Pieces,
    /// Whether the members that are known may stand for all.
    pub is_private: bool,
    pub limit: u64,
}

impl Census<'_> {
    pub fn count(&self, ty: Type) -> Result<u64, Obstacle> {
        let types = self.types;
        let count = match types.kind(ty) {
            TypeKind::Struct if !self.is_private && !types.is_declared(ty) => {
                return Err(Obstacle::Undeclared(ty));
            }
            TypeKind::Struct => types.members(ty).iter().try_fold(0, |sum, member| {
                // An empty struct counts too, since it takes time to visit.
                let sum = sum + self.count(member.ty)?.max(1);
                if sum > self.limit { Err(Obstacle::TooLarge(ty)) } else { Ok(sum) }
            })?,
            _ if is_leaf(types, ty) => 1,
            _ => self.repeats(ty)? * types.element(ty).map_or(Ok(1), |it| self.count(it))?.max(1),
        };
        if count > self.limit { Err(Obstacle::TooLarge(ty)) } else { Ok(count) }
    }

    fn repeats(&self, array: Type) -> Result<u64, Obstacle> {
        let length = self.types.length(array).ok_or(Obstacle::Unsized(array))?;
        Ok(if self.pieces == Pieces::Wildcards { 1 } else { length.into() })
    }
}

/// Whether a type has no parts but components.
pub fn is_leaf(types: &Types, ty: Type) -> bool {
    types.shape(ty).is_some() || types.kind(ty) == TypeKind::Opaque
}

/// The local variables whose unnamed members may be read: by a callee, or after a copy.
pub fn exposed_locals(func: &Function, types: &Types) -> FxHashSet<Var> {
    let mut pending = Vec::new();
    let mut sources = FxHashMap::<Var, Vec<Var>>::default();
    let local = |deref| {
        func.deref_variable(deref).filter(|_| deref_of(func, deref).modes == Modes::FUNCTION_TEMP)
    };
    for inst in func.all_insts() {
        if func.as_deref(inst).is_some() && escape(func, inst).is_some() {
            pending.extend(local(inst));
        } else if is_copy(func, inst) && !types.is_complete(deref_of(func, func.src(inst, 0)).ty) {
            let source = local(func.src(inst, 1));
            match local(func.src(inst, 0)) {
                Some(destination) => sources.entry(destination).or_default().extend(source),
                None => pending.extend(source),
            }
        }
    }
    let mut exposed = FxHashSet::default();
    while let Some(var) = pending.pop() {
        exposed.insert(var);
        pending.extend(sources.remove(&var).unwrap_or_default());
    }
    exposed
}

/// Takes the copies of one function apart.
pub struct Splitter<'t> {
    types: &'t Types,
    exposed: Option<FxHashSet<Var>>,
}

impl<'t> Splitter<'t> {
    pub fn new(types: &'t Types) -> Self {
        Self { types, exposed: None }
    }

    /// Whether a copy can become at most `limit` pieces.
    pub fn check(
        &mut self,
        func: &Function,
        copy: Inst,
        pieces: Pieces,
        limit: u64,
    ) -> Result<(), Obstacle> {
        let (types, destination) = (self.types, func.src(copy, 0));
        let Deref { ty, modes, .. } = deref_of(func, destination);
        let is_private = !types.is_complete(ty)
            && modes == Modes::FUNCTION_TEMP
            && func.deref_variable(destination).is_some_and(|var| {
                !self.exposed.get_or_insert_with(|| exposed_locals(func, types)).contains(&var)
            });
        let census = Census { types, pieces, is_private, limit };
        let mut count = census.count(ty)?;
        for step in func.deref_path(destination) {
            if deref_of(func, step).kind == DerefKind::Wildcard {
                let array = deref_of(func, func.src(step, 0)).ty;
                count *= census.repeats(array)?;
                if count > limit {
                    return Err(Obstacle::TooLarge(array));
                }
            }
        }
        self.check_members(ty, deref_of(func, func.src(copy, 1)).ty)
    }

    /// Structs of one name can differ, and then their members cannot be paired.
    fn check_members(&self, to: Type, from: Type) -> Result<(), Obstacle> {
        let types = self.types;
        let (to, from) = (types.without_arrays(to), types.without_arrays(from));
        for (position, member) in (0..).zip(types.members(to)).filter(|_| to != from) {
            let other = types.matching_member(to, position, from);
            let other = other.map(|at| types.members(from)[at as usize].ty);
            let other = other.filter(|&other| types.similar(member.ty, other));
            self.check_members(member.ty, other.ok_or(Obstacle::Undeclared(from))?)?;
        }
        Ok(())
    }

    /// Whether the copy is already one of `pieces`. An opaque value cannot be loaded.
    pub fn is_done(&self, func: &Function, copy: Inst, pieces: Pieces) -> bool {
        let ty = deref_of(func, func.src(copy, 0)).ty;
        self.types.kind(ty) == TypeKind::Opaque
            || pieces == Pieces::Wildcards && is_leaf(self.types, ty)
    }

    /// Replaces a copy that has passed [`Self::check`].
    pub fn split(&self, func: &mut Function, copy: Inst, pieces: Pieces) {
        let sides = [0, 1].map(|side| func.src(copy, side));
        let access = [idx::DST_ACCESS, idx::SRC_ACCESS].map(|key| func.index(copy, key));
        let paths = sides.map(|deref| func.deref_path(deref));
        let mut emitter = Emitter { b: func.builder_for(copy), types: self.types, pieces, access };
        match pieces {
            Pieces::Wildcards => emitter.by_type(sides),
            Pieces::Accesses => emitter.by_path([0, 1].map(|at| (paths[at][0], &paths[at][1..]))),
        }
        remove_access(func, copy);
    }
}

/// Every pair is a destination and a source.
struct Emitter<'a> {
    b: Builder<'a>,
    types: &'a Types,
    pieces: Pieces,
    access: [Access; 2],
}

impl Emitter<'_> {
    /// Each side is a deref and the steps that follow it, of which some may be wildcards.
    fn by_path(&mut self, sides: [(Inst, &[Inst]); 2]) {
        let sides = sides.map(|(mut deref, mut steps)| {
            while let Some((&step, rest)) = steps.split_first()
                && deref_of(self.b.func, step).kind != DerefKind::Wildcard
            {
                (deref, steps) = (repeat_step(&mut self.b, deref, step), rest);
            }
            (deref, steps)
        });
        if sides[0].1.is_empty() {
            return self.by_type(sides.map(|side| side.0));
        }
        for index in 0..self.types.length(deref_of(self.b.func, sides[0].0).ty).unwrap_or(0) {
            let elements = sides.map(|(array, steps)| {
                let kind = DerefKind::Array { in_bounds: false };
                let element = Deref { kind, ..deref_of(self.b.func, steps[0]) };
                let shape = self.b.func.shape(array);
                (self.b.deref(element, shape, Some(array), Some(index.into())), &steps[1..])
            });
            self.by_path(elements);
        }
    }

    fn by_type(&mut self, sides: [Inst; 2]) {
        let types = self.types;
        let [to, from] = sides.map(|deref| deref_of(self.b.func, deref).ty);
        if is_leaf(types, to) {
            self.leaf(sides, types.shape(to));
        } else if types.is_struct(to) {
            for position in 0..types.members(to).len() as u32 {
                let other = types.matching_member(to, position, from).expect("it was checked");
                let members = [(sides[0], position), (sides[1], other)]
                    .map(|(owner, position)| self.b.deref_member(types, owner, position));
                self.by_type(members);
            }
        } else if self.pieces == Pieces::Wildcards {
            let elements = sides.map(|array| self.b.deref_wildcard(types, array));
            self.by_type(elements);
        } else {
            for index in 0..types.length(to).unwrap_or(0) {
                let elements = sides.map(|array| self.b.deref_array(types, array, index));
                self.by_type(elements);
            }
        }
    }

    fn leaf(&mut self, [to, from]: [Inst; 2], shape: Option<Shape>) {
        let (b, [write, read]) = (&mut self.b, self.access);
        if let Some(shape) = shape.filter(|_| self.pieces == Pieces::Accesses) {
            let [write, read] = [write, read].map(|access| [Index::new(idx::ACCESS, access)]);
            let value = b.intrinsic(IntrinsicOp::LoadDeref, shape, &[from], &read);
            b.intrinsic(IntrinsicOp::StoreDeref, Shape::NONE, &[to, value], &write);
        } else {
            let access = [Index::new(idx::DST_ACCESS, write), Index::new(idx::SRC_ACCESS, read)];
            b.intrinsic(IntrinsicOp::CopyDeref, Shape::NONE, &[to, from], &access);
        }
    }
}

/// The copies of a function, in order.
pub fn copies_in(func: &Function) -> Vec<Inst> {
    func.all(Content::CopyDeref).filter(|&inst| is_copy(func, inst)).collect()
}
