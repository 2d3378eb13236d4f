//! Deref chains as nodes of a tree, so that equal chains are one [`Path`].
//!
//! A root is a variable, a buffer binding or a pointer. Roots belong to objects, and two roots
//! overlap only if they belong to one object, or one of them may point anywhere.

use std::hash::Hash;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::aliasing_modes;
use crate::ir::{ArrayIndex, Deref, DerefKind, Function, Globals, Inst, Src, Type, Value, Var};
use crate::num::sign_extend;
use crate::ops::{Access, AluOp, IntrinsicOp, Modes, idx};
use crate::small::CollectSmall;

/// How many casts of derefs, or additions in an index, are looked through.
const MAX_HOPS: usize = 8;
/// Tables start with room for this many paths of each kind.
const USUAL_PATHS: usize = 48;

/// A part of memory that a deref points to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(u32);
entity_impl!(Path, "path");

/// The way from a path to one of its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Member(u32),
    Element(i64),
    /// The element at a component of a value, plus a constant.
    Indexed(Value, u8, i64),
    /// Every element.
    Wildcard,
}

impl Step {
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Member(_) | Self::Element(_))
    }

    /// Whether two steps from one path may lead to the same part.
    pub fn may_meet(self, other: Self) -> bool {
        match (self, other) {
            (Self::Indexed(a, i, _), Self::Indexed(b, j, _)) if (a, i) == (b, j) => self == other,
            _ => self == other || !self.is_constant() || !other.is_constant(),
        }
    }

    fn at(func: &Function, index: Value) -> Self {
        let (mut scalar, mut offset) = (func.chase_scalar(index), 0u64);
        let wrap = |offset| sign_extend(offset, func.bits(index));
        for _ in 0..MAX_HOPS {
            if let Some(constant) = func.const_scalar(scalar) {
                return Self::Element(wrap(offset.wrapping_add(constant)));
            }
            let Some((rest, constant)) = split_constant(func, scalar, AluOp::Iadd) else { break };
            (scalar, offset) = (rest, offset.wrapping_add(constant));
        }
        Self::Indexed(scalar.value, scalar.swizzle.get(0), wrap(offset))
    }
}

/// The two scalars from which `op` computes `scalar`.
pub(super) fn operands(func: &Function, scalar: Src, op: AluOp) -> Option<[Src; 2]> {
    let srcs = (func.alu_op(scalar.value) == Some(op)).then(|| func.srcs(scalar.value))?;
    Some([0, 1].map(|side| func.chase_scalar(srcs[side].component(scalar.swizzle.get(0)))))
}

/// The variable and the constant operand of a commutative `op`.
pub(super) fn split_constant(func: &Function, scalar: Src, op: AluOp) -> Option<(Src, u64)> {
    let [a, b] = operands(func, scalar, op)?;
    func.const_scalar(b).map(|b| (a, b)).or_else(|| Some((b, func.const_scalar(a)?)))
}

/// The components of a vector that a load or a store goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub vector: Path,
    /// The vector's own deref.
    pub deref: Inst,
    /// The component that the first one of the value goes to.
    pub first: u8,
    /// The components of the whole vector.
    pub width: u8,
}

/// A root that is not a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Binding {
        binding: (u32, u32),
        element: Step,
        ty: Type,
        modes: Modes,
    },
    Pointer(Value, Type, Modes),
    /// The object of all variables of a mode that may be bound to the same memory.
    Unrestricted(Modes),
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub parent: PackedOption<Path>,
    pub root: Path,
    /// `None` for a pointer that may point anywhere in its modes.
    pub object: PackedOption<Path>,
    pub step: Step,
    pub modes: Modes,
    /// The newest child with a constant step, and with another.
    pub children: [PackedOption<Path>; 2],
    pub sibling: PackedOption<Path>,
    ty: Type,
    variable: PackedOption<Var>,
    access: Access,
    is_direct: bool,
}

/// What the variables at one binding have in common.
#[derive(Clone, Copy)]
struct Bound {
    first: Var,
    access: Access,
}

/// The alias analysis of one function. Its answers hold while no value changes its meaning.
pub struct Aliases<'g> {
    pub globals: &'g Globals,
    pub(super) nodes: PrimaryMap<Path, Node>,
    variables: FxHashMap<Var, Path>,
    roots: FxHashMap<Key, Path>,
    children: FxHashMap<(Path, Step), Path>,
    bindings: Option<FxHashMap<(u32, u32), Bound>>,
    shared_overlaps: Option<bool>,
}

/// Whether the shared variables may be blocks with an explicit layout, which lie on top of each
/// other. The text does not say, but then all of them are structs.
pub fn shared_blocks_may_overlap(globals: &Globals) -> bool {
    let is_struct = |var| {
        let ty: Type = globals.variables[var].ty;
        globals.types.is_struct(globals.types.without_arrays(ty))
    };
    globals.variables_in(Modes::SHARED).all(is_struct)
        && globals.variables_in(Modes::SHARED).nth(1).is_some()
}

/// The set and binding of a buffer's descriptor, and which of the binding's buffers it is.
pub(super) fn descriptor(func: &Function, value: Value) -> Option<((u32, u32), Step)> {
    let is = |value, op| func.as_intrinsic(value) == Some(op);
    let index = is(value, IntrinsicOp::LoadVulkanDescriptor).then(|| func.src(value, 0))?;
    is(index, IntrinsicOp::VulkanResourceIndex).then(|| {
        let binding = (func.index(index, idx::DESC_SET), func.index(index, idx::BINDING));
        (binding, Step::at(func, func.src(index, 0)))
    })
}

impl<'g> Aliases<'g> {
    pub fn new(globals: &'g Globals) -> Self {
        Self {
            globals,
            nodes: PrimaryMap::new(),
            variables: FxHashMap::default(),
            roots: FxHashMap::default(),
            children: FxHashMap::default(),
            bindings: None,
            shared_overlaps: None,
        }
    }

    /// What a deref points to.
    pub fn path(&mut self, func: &Function, deref: Inst) -> Path {
        self.path_within(func, deref, MAX_HOPS)
    }

    fn path_within(&mut self, func: &Function, inst: Inst, hops: usize) -> Path {
        let deref = func.as_deref(inst).expect("a deref");
        let step = match deref.kind {
            DerefKind::Var(var) => return self.variable_path(var),
            DerefKind::Cast { .. } => return self.cast_path(func, inst, deref, hops),
            DerefKind::Member(position) => Some(Step::Member(position)),
            DerefKind::Wildcard => Some(Step::Wildcard),
            DerefKind::PtrAsArray { .. } => None,
            DerefKind::Array { .. } => func.array_index(inst).map(|index| match index {
                ArrayIndex::Constant(index) => Step::Element(index),
                ArrayIndex::Value(index) => Step::at(func, index),
            }),
        };
        let source = func.src(inst, 0);
        let parent = self.path_within(func, source, hops);
        let owner = func.as_deref(source).expect("a deref").ty;
        match step.and_then(|step| self.translate(step, owner, parent)) {
            Some(step) if !self.is_array_of_aliased_blocks(parent) => self.child(parent, step),
            _ => self.view(Key::Pointer(inst, deref.ty, deref.modes), deref.ty, parent),
        }
    }

    /// Two elements of such an array may be bound to one buffer.
    fn is_array_of_aliased_blocks(&self, path: Path) -> bool {
        let (node, types) = (&self.nodes[path], &self.globals.types);
        node.modes == Modes::SSBO
            && node.variable.is_some()
            && node.root == path
            && !node.access.contains(Access::RESTRICT)
            && types.is_array(node.ty)
            && types.is_struct(types.without_arrays(node.ty))
    }

    /// The step from `path` that matches `step` from a similar type.
    pub fn translate(&self, step: Step, from: Type, path: Path) -> Option<Step> {
        let Step::Member(position) = step else { return Some(step) };
        self.globals.types.matching_member(from, position, self.ty(path)).map(Step::Member)
    }

    #[inline]
    pub fn variable_path(&mut self, var: Var) -> Path {
        self.variables.get(&var).copied().unwrap_or_else(|| self.add_variable(var))
    }

    fn add_variable(&mut self, var: Var) -> Path {
        let globals = self.globals;
        let variable = &globals.variables[var];
        let is_aliased = match variable.mode {
            Modes::SSBO => !variable.access.contains(Access::RESTRICT),
            Modes::SHARED => {
                *self.shared_overlaps.get_or_insert_with(|| shared_blocks_may_overlap(globals))
            }
            _ => false,
        };
        let object = is_aliased.then(|| self.unrestricted(variable.mode));
        let path = add_root(&mut self.nodes, variable.ty, variable.mode);
        with_room(&mut self.variables).insert(var, path);
        let node = &mut self.nodes[path];
        node.object = object.unwrap_or(path).into();
        (node.variable, node.access) = (var.into(), variable.access);
        path
    }

    fn unrestricted(&mut self, modes: Modes) -> Path {
        self.root(Key::Unrestricted(modes), Type::UINT, modes)
    }

    fn cast_path(&mut self, func: &Function, inst: Inst, cast: Deref, hops: usize) -> Path {
        let (source, Deref { ty, modes, .. }) = (func.src(inst, 0), cast);
        if let Some(parent) = func.as_deref(source).filter(|_| hops > 0)
            && parent.modes.intersects(modes)
        {
            let path = self.path_within(func, source, hops - 1);
            let is_same = parent.ty == ty;
            return if is_same {
                path
            } else {
                self.view(Key::Pointer(source, ty, modes), ty, path)
            };
        }
        if let Some((binding, element)) = descriptor(func, source)
            && matches!(modes, Modes::SSBO | Modes::UBO)
        {
            let (object, access) = self.bound_object(binding, modes);
            let path = self.root(Key::Binding { binding, element, ty, modes }, ty, modes);
            (self.nodes[path].object, self.nodes[path].access) = (object.into(), access);
            return path;
        }
        // A parameter is cast to `function_temp` even if it points to a global.
        let temporaries = if modes.intersects(Modes::TEMP) { Modes::TEMP } else { Modes::empty() };
        self.root(Key::Pointer(source, ty, modes), ty, aliasing_modes(modes) | temporaries)
    }

    /// The object that is bound at a set and binding, and its qualifiers.
    pub(super) fn bound_object(&mut self, binding: (u32, u32), modes: Modes) -> (Path, Access) {
        let globals = self.globals;
        let bindings = self.bindings.get_or_insert_with(|| bound_buffers(globals));
        match bindings.get(&binding).copied().filter(|_| modes == Modes::SSBO) {
            Some(Bound { first, access }) if access.contains(Access::RESTRICT) => {
                (self.variable_path(first), access)
            }
            bound => (self.unrestricted(modes), bound.map_or(Access::empty(), |it| it.access)),
        }
    }

    /// A root somewhere in the object that `within` is part of.
    fn view(&mut self, key: Key, ty: Type, within: Path) -> Path {
        let Node { object, modes, access, .. } = self.nodes[within];
        let path = self.root(key, ty, modes);
        (self.nodes[path].object, self.nodes[path].access) = (object, access);
        path
    }

    fn root(&mut self, key: Key, ty: Type, modes: Modes) -> Path {
        *with_room(&mut self.roots)
            .entry(key)
            .or_insert_with(|| add_root(&mut self.nodes, ty, modes))
    }

    pub fn child(&mut self, parent: Path, step: Step) -> Path {
        *with_room(&mut self.children).entry((parent, step)).or_insert_with(|| {
            let (path, types) = (self.nodes.next_key(), &self.globals.types);
            let above = &mut self.nodes[parent];
            let ty = match step {
                Step::Member(position) => types.members(above.ty)[position as usize].ty,
                _ => types.element(above.ty).unwrap_or(above.ty),
            };
            let list = &mut above.children[usize::from(!step.is_constant())];
            let sibling = std::mem::replace(list, path.into());
            let is_direct = above.is_direct && step.is_constant();
            let (parent, children) = (parent.into(), [None.into(); 2]);
            let node = Node { parent, step, ty, sibling, children, is_direct, ..*above };
            self.nodes.push(node)
        })
    }

    pub(super) fn find_child(&self, parent: Path, step: Step) -> Option<Path> {
        self.children.get(&(parent, step)).copied()
    }

    /// Like [`Self::path`], but a constant component counts as part of its vector.
    pub fn lanes(&mut self, func: &Function, deref: Inst, components: u8) -> Lanes {
        let path = self.path(func, deref);
        if let (Some(vector), Step::Element(lane)) = (self.parent(path), self.step(path))
            && let Some(shape) = self.globals.types.shape(self.ty(vector))
            && (0..shape.components.into()).contains(&lane)
            && let Some(deref) = func.deref_parent(deref)
        {
            return Lanes { vector, deref, first: lane as u8, width: shape.components };
        }
        Lanes { vector: path, deref, first: 0, width: components }
    }

    /// The path with a wildcard for each index that is not constant.
    pub fn generalized(&mut self, path: Path) -> Path {
        let Some(parent) = self.parent(path).filter(|_| !self.is_direct(path)) else { return path };
        let (parent, step) = (self.generalized(parent), self.step(path));
        self.child(parent, if step.is_constant() { step } else { Step::Wildcard })
    }

    pub fn parent(&self, path: Path) -> Option<Path> {
        self.nodes[path].parent.expand()
    }

    /// The step from its parent, if it has one.
    pub fn step(&self, path: Path) -> Step {
        self.nodes[path].step
    }

    pub fn root_of(&self, path: Path) -> Path {
        self.nodes[path].root
    }

    /// `path`, then each path that it is part of.
    pub fn ancestors(&self, path: Path) -> impl Iterator<Item = Path> + '_ {
        std::iter::successors(Some(path), |&each| self.parent(each))
    }

    /// The paths from the root to `path`, both included.
    pub fn lineage(&self, path: Path) -> SmallVec<[Path; 8]> {
        let mut lineage: SmallVec<_> = self.ancestors(path).collect_small();
        lineage.reverse();
        lineage
    }

    pub fn ty(&self, path: Path) -> Type {
        self.nodes[path].ty
    }

    pub fn modes(&self, path: Path) -> Modes {
        self.nodes[path].modes
    }

    /// The variable that the path starts at, unless a cast lies between.
    pub fn variable(&self, path: Path) -> Option<Var> {
        self.nodes[path].variable.expand()
    }

    /// The qualifiers of its variable.
    pub fn access(&self, path: Path) -> Access {
        self.nodes[path].access
    }

    /// Whether every step is constant.
    pub fn is_direct(&self, path: Path) -> bool {
        self.nodes[path].is_direct
    }
}

/// Saves a table that is used at all its first rounds of growth.
fn with_room<K: Eq + Hash>(table: &mut FxHashMap<K, Path>) -> &mut FxHashMap<K, Path> {
    if table.is_empty() {
        table.reserve(USUAL_PATHS);
    }
    table
}

fn add_root(nodes: &mut PrimaryMap<Path, Node>, ty: Type, modes: Modes) -> Path {
    nodes.reserve(USUAL_PATHS.saturating_sub(nodes.len()));
    nodes.push(Node {
        parent: None.into(),
        root: nodes.next_key(),
        object: None.into(),
        step: Step::Wildcard,
        modes,
        children: [None.into(); 2],
        sibling: None.into(),
        ty,
        variable: None.into(),
        access: Access::empty(),
        is_direct: true,
    })
}

fn bound_buffers(globals: &Globals) -> FxHashMap<(u32, u32), Bound> {
    let mut bindings = FxHashMap::<_, Bound>::default();
    for var in globals.variables_in(Modes::SSBO) {
        let variable = &globals.variables[var];
        let bound = bindings
            .entry((variable.descriptor_set.unwrap_or(0), variable.binding))
            .or_insert(Bound { first: var, access: variable.access });
        let restrict = bound.access & variable.access & Access::RESTRICT;
        bound.access = (bound.access | variable.access).difference(Access::RESTRICT) | restrict;
    }
    bindings
}
