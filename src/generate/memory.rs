//! Paths into variables and buffers, and the loads, stores and copies through them.

use smallvec::SmallVec;

use super::Features;
use super::sharing::{Exchange, Phase};
use super::state::Generator;
use super::values::{Class, Val};
use crate::ir::{
    ArrayIndex, Deref, DerefKind, Initializer, Inst, Shape, Type, TypeKind, Value, Var,
};
use crate::ops::{Access, AluOp, IntrinsicOp, Modes, Stage, WriteMask, idx};

#[derive(Clone, Copy)]
pub(super) enum Root {
    Variable(Var),
    /// Reached through its descriptor.
    Buffer(Var),
    /// A parameter.
    Pointer(Value),
}

/// How memory may be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Private,
    /// Read-only, and the same for all invocations.
    Constant,
    Input,
    /// An input whose first index is a vertex.
    Vertices,
    /// An input whose values are [`Class::Loose`].
    Interpolated,
    /// A geometry shader's output, which holds nothing after a vertex is emitted.
    WriteOnly,
    /// An array with a part for each invocation.
    Parted(Option<Exchange>),
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub root: Root,
    pub ty: Type,
    pub modes: Modes,
    pub usage: Use,
}

impl Place {
    pub fn variable(self) -> Option<Var> {
        match self.root {
            Root::Variable(var) | Root::Buffer(var) => Some(var),
            Root::Pointer(_) => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Member(u32),
    Index(ArrayIndex),
}

/// A way into a place, from which derefs are built each time that it is used.
#[derive(Clone)]
pub(super) struct Path {
    pub place: Place,
    steps: SmallVec<[Step; 4]>,
    pub ty: Type,
    is_uniform: bool,
    /// Whether it may lead to another invocation's part.
    pub is_foreign: bool,
}

impl Path {
    pub fn whole(place: Place) -> Self {
        let is_uniform = place.usage == Use::Constant;
        Self { place, steps: SmallVec::new(), ty: place.ty, is_uniform, is_foreign: false }
    }
}

impl Generator {
    pub fn step(&self, mut path: Path, step: Step) -> Path {
        let types = &self.globals.types;
        path.ty = match step {
            Step::Member(member) => types.members(path.ty)[member as usize].ty,
            Step::Index(_) => types.element(path.ty).expect("a type with elements"),
        };
        path.steps.push(step);
        path
    }

    pub fn element(&self, path: Path, index: impl Into<ArrayIndex>) -> Path {
        self.step(path, Step::Index(index.into()))
    }

    /// The whole place, or the part that the invocation owns.
    pub fn own(&self, place: Place) -> Path {
        let path = Path::whole(place);
        let known = |index: Option<Value>| index.expect("the stage numbers its invocations");
        match (place.usage, place.root) {
            (Use::Parted(_), Root::Buffer(_)) => {
                self.element(self.step(path, Step::Member(0)), known(self.frame.global_index))
            }
            (Use::Parted(_), _) => self.element(path, known(self.frame.local_index)),
            _ => path,
        }
    }

    /// Like [`Self::own`], but for any vertex, and any part that may be read now.
    fn enter(&mut self, place: Place, is_write: bool) -> Path {
        match place.usage {
            Use::Vertices => {
                let vertex = self.vertex_index();
                self.element(Path::whole(place), vertex)
            }
            Use::Parted(Some(exchange))
                if !is_write && self.phase(exchange) == Phase::Published =>
            {
                let is_buffer = matches!(place.root, Root::Buffer(_));
                let (parts, index) = (Path::whole(place), self.neighbour(is_buffer));
                let parts = if is_buffer { self.step(parts, Step::Member(0)) } else { parts };
                Path { is_foreign: true, ..self.element(parts, index) }
            }
            _ => self.own(place),
        }
    }

    fn vertex_index(&mut self) -> ArrayIndex {
        if self.globals.stage == Stage::Geometry {
            let vertex = self.at_most(2);
            return self.whole(vertex).into();
        }
        if self.chance(40) {
            return 0.into();
        }
        let (word, mut b) = (self.word(), self.b());
        let count = b.load(IntrinsicOp::LoadPatchVerticesIn, Shape::WORD);
        let count = b.with_int(AluOp::Umin, count, 32);
        let count = b.with_int(AluOp::Umax, count, 1);
        b.umod(word.src, count).into()
    }

    /// Takes one random step, unless the path ends at a scalar.
    fn descend(&mut self, path: Path) -> Path {
        let types = &self.globals.types;
        let (members, length) = (types.members(path.ty).len(), types.length(path.ty));
        let Some(length) = length else {
            let member = (members > 0).then(|| Step::Member(self.below(members) as u32));
            return member.into_iter().fold(path, |path, step| self.step(path, step));
        };
        if self.chance(if path.place.usage == Use::Private { 75 } else { 45 }) {
            let at = self.rng.u32(..length);
            return self.element(path, at);
        }
        let word = self.word();
        let index = self.bounded(word, length - 1);
        let is_uniform = path.is_uniform && index.is_uniform;
        Path { is_uniform, ..self.element(path, index.src.value) }
    }

    /// Goes on to a scalar or a vector, and now and then to a component.
    pub fn descend_to_leaf(&mut self, mut path: Path) -> Path {
        while self.globals.types.shape(path.ty).is_none() {
            path = self.descend(path);
        }
        if self.chance(12) { self.descend(path) } else { path }
    }

    fn is_permitted(&self, path: &Path, is_write: bool) -> bool {
        match path.place.usage {
            Use::Private | Use::Parted(None) => true,
            Use::Constant | Use::Input | Use::Vertices | Use::Interpolated => !is_write,
            Use::WriteOnly => is_write,
            Use::Parted(Some(exchange)) => match self.phase(exchange) {
                Phase::Owned => !path.is_foreign,
                Phase::Published => !is_write,
                Phase::Unknown => false,
            },
        }
    }

    /// The start of a path that may be read or written here. It may take a barrier to get one.
    pub fn any_start(&mut self, is_write: bool) -> Option<Path> {
        for _ in 0..6 {
            let (globals, locals) = (self.interface.places.len(), self.frame.places.len());
            let place = if locals > 0 && self.chance(45) {
                let at = self.recent(locals);
                self.frame.places[at]
            } else {
                let at = self.below(globals);
                self.interface.places[at]
            };
            if let Use::Parted(Some(exchange)) = place.usage {
                self.seek_phase(exchange, is_write);
            }
            if self.is_permitted(&Path::whole(place), is_write) {
                return Some(self.enter(place, is_write));
            }
        }
        None
    }

    /// A path to a scalar or a vector. Often it is a recent one, for passes to forward.
    pub fn any_leaf(&mut self, is_write: bool) -> Option<Path> {
        if !self.frame.paths.is_empty() && self.chance(45) {
            let at = self.recent(self.frame.paths.len());
            let path = self.frame.paths[at].clone();
            if self.is_permitted(&path, is_write) {
                return Some(if self.chance(10) { self.descend(path) } else { path });
            }
        }
        let start = self.any_start(is_write)?;
        let path = self.descend_to_leaf(start);
        self.frame.paths.push(path.clone());
        Some(path)
    }

    pub fn deref(&mut self, path: &Path) -> Inst {
        let Place { root, ty, modes, .. } = path.place;
        let pointer = match root {
            Root::Variable(var) => Err(var),
            Root::Buffer(var) => Ok(self.descriptor(var)),
            Root::Pointer(pointer) => Ok(pointer),
        };
        let (mut b, types) = (self.frame.builder(), &self.globals.types);
        let kind = DerefKind::Cast { ptr_stride: 0, align_mul: 0, align_offset: 0 };
        let start = match pointer {
            Ok(value) => b.deref(Deref { kind, modes, ty }, b.func.shape(value), Some(value), None),
            Err(var) => b.deref_var(&self.globals, var),
        };
        path.steps.iter().fold(start, |parent, &step| match step {
            Step::Member(member) => b.deref_member(types, parent, member),
            Step::Index(index) => b.deref_array(types, parent, index),
        })
    }

    /// What another invocation will read must not linger in a cache.
    pub fn access(&mut self, place: Place) -> Access {
        let is_coherent = place.usage == Use::Parted(Some(Exchange::Buffer))
            && self.interface.is_exchanged[Exchange::Buffer as usize];
        let is_volatile = (Modes::SSBO | Modes::SHARED).contains(place.modes) && self.chance(3);
        let flags = [(is_coherent, Access::COHERENT), (is_volatile, Access::VOLATILE)];
        flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag).collect()
    }

    pub fn leaf_kind(&self, ty: Type) -> (Class, Shape) {
        let numeric = self.globals.types.as_numeric(ty).expect("a scalar or a vector");
        (Class::of(numeric.scalar), numeric.shape())
    }

    /// The caller decides whether to keep the value.
    pub fn load(&mut self, path: &Path) -> Val {
        let (deref, access) = (self.deref(path), self.access(path.place));
        let value = self.frame.builder().load_deref(&self.globals.types, deref);
        self.frame.func.set_index(value, idx::ACCESS, access);
        let is_loose = path.place.usage == Use::Interpolated;
        Val::new(
            value,
            if is_loose { Class::Loose } else { self.leaf_kind(path.ty).0 },
            path.is_uniform,
        )
    }

    pub fn store(&mut self, path: &Path, value: Value) -> Inst {
        let (deref, access) = (self.deref(path), self.access(path.place));
        let store = self.b().store_deref(deref, value);
        self.frame.func.set_index(store, idx::ACCESS, access);
        store
    }

    /// A value whose every bit is certain.
    pub fn storable(&mut self, class: Class, shape: Shape) -> Value {
        let val = self.operand(class, shape);
        if class == Class::Strict { self.canonical(val) } else { self.whole(val) }
    }

    pub fn any_load(&mut self) {
        if let Some(path) = self.any_leaf(false) {
            let val = self.load(&path);
            self.frame.values.push(val);
        }
    }

    pub fn any_store(&mut self) {
        let Some(path) = self.any_leaf(true) else { return };
        let (class, shape) = self.leaf_kind(path.ty);
        // Partial stores in a row are what `opt-combine-stores` looks for.
        loop {
            let value = self.storable(class, shape);
            let store = self.store(&path, value);
            if shape.components == 1 || self.chance(50) {
                return;
            }
            let mask = WriteMask(self.rng.u16(1..=shape.mask()));
            self.frame.func.set_index(store, idx::WRITE_MASK, mask);
            if self.chance(40) {
                return;
            }
        }
    }

    /// Stores to every scalar and vector in `path`.
    pub fn initialize(&mut self, path: Path) {
        let types = &self.globals.types;
        if types.shape(path.ty).is_some() {
            let (class, shape) = self.leaf_kind(path.ty);
            let value = match self.chance(50) {
                true => self.constant(class, shape).src.value,
                false => self.storable(class, shape),
            };
            self.store(&path, value);
        } else if types.kind(path.ty) == TypeKind::Struct {
            for member in 0..types.members(path.ty).len() as u32 {
                self.initialize(self.step(path.clone(), Step::Member(member)));
            }
        } else {
            for at in 0..types.length(path.ty).unwrap_or(0) {
                self.initialize(self.element(path.clone(), at));
            }
        }
    }

    /// Declares a local variable, and gives it a value.
    pub fn local(&mut self, ty: Type) -> Place {
        let place = self.declare_place("local", ty, Modes::FUNCTION_TEMP, Use::Private);
        match place.variable().filter(|_| self.chance(15)) {
            Some(var) => self.globals.variables[var].initializer = Some(Initializer::Null),
            None => self.initialize(Path::whole(place)),
        }
        self.frame.places.push(place);
        place
    }

    pub fn any_local(&mut self) {
        let ty = self.private_type();
        self.local(ty);
    }

    /// Looks for a way from `path` to something that is like `ty`.
    pub fn descend_to(&mut self, mut path: Path, ty: Type) -> Option<Path> {
        while !self.globals.types.similar(path.ty, ty) {
            if self.globals.types.shape(path.ty).is_some() {
                return None;
            }
            path = self.descend(path);
        }
        Some(path)
    }

    pub fn any_copy(&mut self) {
        let Some(mut source) = self.any_start(false) else { return };
        // A whole block is too large to be worth copying.
        let is_block = |path: &Path| path.place.usage == Use::Constant && path.steps.is_empty();
        while self.globals.types.shape(source.ty).is_none()
            && (is_block(&source) || self.extent(source.ty).size > 128 || self.chance(25))
        {
            source = self.descend(source);
        }
        let mut destination = None;
        for _ in 0..3 {
            if destination.is_none() {
                destination =
                    self.any_start(true).and_then(|start| self.descend_to(start, source.ty));
            }
        }
        // The search may have passed a barrier.
        if source.place.usage == Use::Interpolated || !self.is_permitted(&source, false) {
            return;
        }
        let destination = match destination {
            Some(path) => path,
            None if self.has(Features::VARIABLES) => {
                let place =
                    self.declare_place("copy", source.ty, Modes::FUNCTION_TEMP, Use::Private);
                self.frame.places.push(place);
                Path::whole(place)
            }
            None => return,
        };
        self.copy(&destination, &source);
    }

    fn copy(&mut self, destination: &Path, source: &Path) {
        let mut derefs = [self.deref(destination), self.deref(source)];
        if self.globals.types.is_array(source.ty) && self.chance(40) {
            derefs =
                derefs.map(|array| self.frame.builder().deref_wildcard(&self.globals.types, array));
        }
        let (written, read) = (self.access(destination.place), self.access(source.place));
        let copy = self.b().copy_deref(derefs[0], derefs[1]);
        self.frame.func.set_index(copy, idx::DST_ACCESS, written);
        self.frame.func.set_index(copy, idx::SRC_ACCESS, read);
    }
}
