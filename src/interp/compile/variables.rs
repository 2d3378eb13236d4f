//! Where variables live, what they start as, and copies of whole ones.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layouts::Arrangement;
use super::pointers::{Pick, Pointer};
use super::{Compiled, Compiler};
use crate::case::Resource;
use crate::interp::generator::{Usage, mix, mix_text};
use crate::interp::program::{Place, Preset, Slot, Space, Step};
use crate::interp::texture::binding_handle;
use crate::ir::{DerefKind, FuncId, Function, Initializer, Inst, Shader, Shape, TypeKind, Var};
use crate::ops::{self, Barrier, IntrinsicOp, Modes, Scope, Stage, idx};

/// The scratch of a shader whose header gives none.
const DEFAULT_SCRATCH_BYTES: u64 = 1024;
/// For one invocation.
const MAX_PRIVATE_BYTES: u64 = 1 << 24;
/// Shared variables lie above any offset that lowered accesses use.
const FIRST_SHARED_VARIABLE: u64 = 1 << 24;
/// Between two invocations' ray payloads or hit attributes.
const RAY_DATA_BYTES: u64 = 1 << 24;

/// The addresses that have been handed out.
pub(super) struct Storage {
    pub scratch_bytes: u64,
    pub private_bytes: u64,
    pub shared_arrangement: Arrangement,
    shared_bytes: u64,
    addresses: FxHashMap<Var, u64>,
    /// For each function, its locals that are used, and their bytes.
    locals: FxHashMap<FuncId, (Vec<Var>, Range<u32>)>,
}

fn used_variables(func: &Function) -> impl Iterator<Item = Var> + '_ {
    func.all_insts().filter_map(|inst| match func.as_deref(inst)?.kind {
        DerefKind::Var(var) => Some(var),
        _ => None,
    })
}

impl Storage {
    pub fn new(shader: &Shader) -> Self {
        let header = &shader.globals.header;
        let uses_scratch = || {
            let is_scratch =
                |op| matches!(op, IntrinsicOp::LoadScratch | IntrinsicOp::StoreScratch);
            let mut functions = shader.functions.iter();
            functions.any(|(_, func)| {
                func.all_insts().any(|it| func.as_intrinsic(it).is_some_and(is_scratch))
            })
        };
        let scratch_bytes = match header.number("scratch").filter(|&bytes| bytes > 0) {
            _ if !uses_scratch() => 0,
            bytes => bytes.unwrap_or(DEFAULT_SCRATCH_BYTES).min(MAX_PRIVATE_BYTES),
        };
        let has_blocks = header.flag("shared_memory_explicit_layout");
        Self {
            scratch_bytes,
            private_bytes: scratch_bytes,
            shared_arrangement: if has_blocks { Arrangement::Buffer } else { Arrangement::Private },
            shared_bytes: FIRST_SHARED_VARIABLE,
            addresses: FxHashMap::default(),
            locals: FxHashMap::default(),
        }
    }

    pub fn reserve_private(&mut self, bytes: u64) -> Compiled<u64> {
        let start = self.private_bytes.next_multiple_of(8);
        if start.saturating_add(bytes) > MAX_PRIVATE_BYTES {
            return Err(format!("more than {} MiB of private variables", MAX_PRIVATE_BYTES >> 20));
        }
        self.private_bytes = start + bytes;
        Ok(start)
    }
}

/// A scalar or vector within a variable, and a number that stands for the path to it.
pub(super) type Leaf = (Pointer, Shape, u64);

impl<'s> Compiler<'s> {
    /// A private or shared variable's address.
    fn allocate(&mut self, var: Var) -> Compiled<u64> {
        if let Some(&address) = self.storage.addresses.get(&var) {
            return Ok(address);
        }
        let variable = &self.globals.variables[var];
        let bytes = self.arranger.size(Arrangement::Private, variable.ty)?;
        let storage = &mut self.storage;
        let address = match variable.mode {
            // Blocks with an explicit layout overlap.
            Modes::SHARED if storage.shared_arrangement == Arrangement::Buffer => 0,
            Modes::SHARED => {
                let end = storage.shared_bytes + bytes.min(1 << 32).next_multiple_of(16);
                std::mem::replace(&mut storage.shared_bytes, end)
            }
            _ => storage.reserve_private(bytes)?,
        };
        storage.addresses.insert(var, address);
        Ok(address)
    }

    /// A variable's name, without what makes that unique.
    pub(super) fn variable_stem(&self, var: Var) -> &'s str {
        self.globals.variable_name(var).split(['#', '@']).next().unwrap_or_default()
    }

    pub(super) fn named_memory(&self, var: Var) -> Place {
        let name = format!("variable {}", self.variable_stem(var));
        Place::new(Space::Fixed(Resource::named(name)), 0)
    }

    pub(super) fn variable(&mut self, var: Var) -> Compiled<Pointer> {
        let (variable, types) = (&self.globals.variables[var], &self.globals.types);
        let (ty, set) = (variable.ty, variable.descriptor_set.unwrap_or(0));
        let is_table = variable.initializer.is_some() && Modes::READ_ONLY.contains(variable.mode);
        let mut pick = Pick::Element;
        let (place, arrangement) = match variable.mode {
            mode if Modes::TEMP.contains(mode) || is_table || mode == Modes::SHARED => {
                let (space, arrangement) = match mode {
                    Modes::SHARED => (Space::Shared, self.storage.shared_arrangement),
                    _ => (Space::Private, Arrangement::Private),
                };
                (Place::new(space, self.allocate(var)?), arrangement)
            }
            _ if self.is_opaque(ty) => {
                let handle = binding_handle(set, variable.binding);
                (Place::new(Space::Handle, handle.into()), Arrangement::Handles)
            }
            Modes::SSBO | Modes::UBO => {
                if types.is_array(ty) && types.is_struct(types.without_arrays(ty)) {
                    pick = Pick::Descriptor;
                }
                let buffer = self.buffer_index(set, variable.binding)?;
                (Place { bits: 32, ..Place::new(Space::Buffer(buffer), 0) }, Arrangement::Buffer)
            }
            Modes::PUSH_CONST => {
                (Place::new(Space::Fixed(Resource::PushConstants), 0), Arrangement::Buffer)
            }
            Modes::SHADER_IN | Modes::SHADER_OUT => {
                let place;
                (place, pick) = self.varying_variable(var);
                (place, Arrangement::Slots)
            }
            Modes::TASK_PAYLOAD => (self.task_payload(), Arrangement::Packed),
            Modes::SHADER_CALL_DATA | Modes::RAY_HIT_ATTRIB => {
                let row = self.preset(Preset::Row);
                (self.named_memory(var).plus_scaled(row, RAY_DATA_BYTES), Arrangement::Packed)
            }
            Modes::UNIFORM if self.globals.stage == Stage::Kernel => {
                let offset = self.kernel_argument_offset(var)?;
                (Place::new(Space::Fixed(Resource::PushConstants), offset), Arrangement::Packed)
            }
            Modes::UNIFORM | Modes::SYSTEM => (self.named_memory(var), Arrangement::Slots),
            Modes::CONSTANT | Modes::GLOBAL => (self.named_memory(var), Arrangement::Packed),
            mode => return Err(format!("an access to a `{mode}` variable")),
        };
        let named = Some((self.globals.variable_name(var).into(), place.offset));
        let pointer =
            Pointer::new(Place { variable: named, ..place }, ty, variable.mode, arrangement);
        Ok(Pointer { pick, variable: Some(var), ..pointer })
    }

    /// Arguments follow each other, aligned as in OpenCL, unless they have been laid out.
    fn kernel_argument_offset(&mut self, var: Var) -> Compiled<u64> {
        let globals = self.globals;
        if globals.header.number("uniforms").is_some_and(|bytes| bytes > 0) {
            return Ok(globals.variables[var].driver_location.unwrap_or(0).into());
        }
        let mut offset = 0u64;
        for each in globals.variables_in(Modes::UNIFORM) {
            let ty = globals.variables[each].ty;
            if self.is_opaque(ty) {
                continue;
            }
            let size = self.arranger.size(Arrangement::Private, ty)?.clamp(1, 1 << 32);
            if globals.types.shape(ty).is_none() {
                self.program.interface.guessed |= Modes::UNIFORM;
            }
            offset = offset.next_multiple_of(size.next_power_of_two());
            if each == var {
                break;
            }
            offset += size.next_power_of_two();
        }
        Ok(offset)
    }

    pub(super) fn initialize_globals(&mut self) {
        let globals = self.globals;
        let initialized =
            || globals.declared.iter().filter(|&&var| globals.variables[var].initializer.is_some());
        if initialized().next().is_none() {
            return;
        }
        let used: FxHashSet<Var> =
            self.shader.functions.iter().flat_map(|(_, it)| used_variables(it)).collect();
        let mut modes = Modes::empty();
        for &var in initialized() {
            let mode = globals.variables[var].mode;
            if used.contains(&var) || mode == Modes::SHADER_OUT {
                self.initialize(var);
                modes |= mode;
            }
        }
        if modes.intersects(Modes::SHARED | Modes::SHADER_OUT) {
            // A subgroup that starts late must not undo what another has stored.
            self.push(Step::Barrier(Barrier {
                execution_scope: Scope::Workgroup,
                ..Barrier::default()
            }));
        }
    }

    pub(super) fn initialize_locals(&mut self, id: FuncId) {
        if !self.storage.locals.contains_key(&id) {
            let used: FxHashSet<Var> = used_variables(self.func()).collect();
            let start = self.storage.private_bytes as u32;
            let mut locals = self.func().locals.clone();
            locals.retain(|&var| used.contains(&var) && self.allocate(var).is_ok());
            self.storage.locals.insert(id, (locals, start..self.storage.private_bytes as u32));
        }
        let (locals, bytes) = self.storage.locals[&id].clone();
        if self.constructs.len() > 1 && !bytes.is_empty() {
            self.push(Step::Forget(bytes));
        }
        locals.into_iter().for_each(|var| self.initialize(var));
    }

    fn initialize(&mut self, var: Var) {
        let variable = &self.globals.variables[var];
        let Some(initializer) = &variable.initializer else { return };
        self.span = variable.span;
        let stored = self.variable(var).and_then(|pointer| {
            let mut scalars = match initializer {
                Initializer::Null => [].iter(),
                Initializer::Constant { scalars: Some(scalars), .. } => scalars.iter(),
                _ => {
                    return Err(
                        "an initializer that is a pointer, or of an undeclared struct".into()
                    );
                }
            };
            for (leaf, shape, _) in self.leaves(&pointer)? {
                let mut next = |_| self.constant(scalars.next().copied().unwrap_or(0));
                let values: Vec<Slot> = (0..shape.components).map(&mut next).collect();
                let mut access = self.access_through(&leaf, shape.bits, ops::Access::empty())?;
                access.class = None;
                self.store(access, &values, u16::MAX, leaf.component_stride(shape.bits));
            }
            Ok(())
        });
        self.or_stop(stored);
    }

    /// The scalars and vectors that make up what `pointer` points to, in order.
    pub(super) fn leaves(&mut self, pointer: &Pointer) -> Compiled<Vec<Leaf>> {
        let types = &self.globals.types;
        let (mut leaves, mut pending) = (Vec::new(), vec![(pointer.clone(), 0)]);
        while let Some((pointer, path)) = pending.pop() {
            if let Some(shape) = types.shape(pointer.ty) {
                leaves.push((pointer, shape, path));
                continue;
            }
            for at in (0..self.part_count(&pointer)?).rev() {
                let member = types.members(pointer.ty).get(at as usize);
                let step = member.map_or(at.into(), |member| mix_text(types.member_name(member)));
                pending.push((self.part(&pointer, at)?, mix(path, step)));
            }
        }
        Ok(leaves)
    }

    /// The members, elements or columns.
    fn part_count(&mut self, pointer: &Pointer) -> Compiled<u32> {
        let types = &self.globals.types;
        let count = match types.kind(pointer.ty) {
            TypeKind::Struct => Some(types.members(pointer.ty).len() as u32),
            _ => types.length(pointer.ty),
        };
        self.work += count.unwrap_or(0) as usize;
        let refusal = || format!("an operation on all of a `{}`", types.name(pointer.ty));
        count.filter(|_| !self.is_exhausted()).ok_or_else(refusal)
    }

    fn part(&mut self, pointer: &Pointer, at: u32) -> Compiled<Pointer> {
        if self.globals.types.is_struct(pointer.ty) {
            return self.member(pointer, at);
        }
        let index = self.constant(at.into());
        self.element(pointer, (index, 32))
    }

    /// The pointers that a deref with wildcards stands for.
    fn expand_wildcards(&mut self, deref: Inst) -> Compiled<Vec<Pointer>> {
        let (func, path) = (self.func(), self.func().deref_path(deref));
        let mut pointers = vec![(*self.pointer(path[0])?).clone()];
        for &step in &path[1..] {
            let Some(deref) = func.as_deref(step) else { continue };
            for parent in std::mem::take(&mut pointers) {
                if deref.kind != DerefKind::Wildcard {
                    pointers
                        .push(Pointer { ty: deref.ty, ..self.follow(&parent, step, deref.kind)? });
                    continue;
                }
                for at in 0..self.part_count(&parent)? {
                    pointers.push(Pointer { ty: deref.ty, ..self.part(&parent, at)? });
                }
            }
        }
        Ok(pointers)
    }

    pub(super) fn copy(&mut self, inst: Inst) -> Compiled<()> {
        let (func, types) = (self.func(), &self.globals.types);
        let targets = self.expand_wildcards(func.src(inst, 0))?;
        let sources = self.expand_wildcards(func.src(inst, 1))?;
        let mut pending: Vec<_> = targets.into_iter().zip(sources).rev().collect();
        while let Some((to, from)) = pending.pop() {
            if let Some(shape) = types.shape(to.ty) {
                self.copy_vector(inst, &to, &from, shape)?;
                continue;
            }
            let count = self.part_count(&to)?;
            let is_struct = types.is_struct(to.ty);
            if is_struct && !types.is_declared(to.ty) && to.arrangement != Arrangement::Private {
                self.relies_on(&format!(
                    "a copy of {count} members of `{}`",
                    types.base_name(to.ty)
                ));
            }
            for at in (0..count).rev() {
                let other =
                    if is_struct { types.matching_member(to.ty, at, from.ty) } else { Some(at) };
                let other = other.ok_or("a copy between structs whose members do not match")?;
                pending.push((self.part(&to, at)?, self.part(&from, other)?));
            }
        }
        Ok(())
    }

    fn copy_vector(
        &mut self,
        inst: Inst,
        to: &Pointer,
        from: &Pointer,
        shape: Shape,
    ) -> Compiled<()> {
        let Shape { bits, components } = shape;
        let values = match from.variable.filter(|_| from.mode == Modes::SYSTEM) {
            Some(var) => self.system_value_at(var, from, shape, false)?,
            None => {
                let access =
                    self.access_through(from, bits, self.func().index(inst, idx::SRC_ACCESS))?;
                self.load_vector(
                    access,
                    components,
                    from.component_stride(bits),
                    self.usage_of(from.ty),
                )
            }
        };
        let access = self.access_through(to, bits, self.func().index(inst, idx::DST_ACCESS))?;
        self.store(access, &values, u16::MAX, to.component_stride(bits));
        Ok(())
    }

    pub(super) fn copy_bytes(&mut self, inst: Inst) -> Compiled<()> {
        let func = self.func();
        let (to, from) = (self.pointer(func.src(inst, 0))?, self.pointer(func.src(inst, 1))?);
        let size = func.const_scalar(func.src(inst, 2)).filter(|&size| size < 1 << 16);
        let size = size.ok_or("a `memcpy_deref` whose size is huge, or not a constant")?;
        let unit = if size % 4 == 0 { 4 } else { 1 };
        for start in (0..size).step_by(unit as usize) {
            let [to, from] = [&to, &from]
                .map(|it| Pointer { place: it.place.clone().plus(start), ..(**it).clone() });
            let access = self.access_through(&from, unit * 8, ops::Access::empty())?;
            let values = self.load_vector(access, 1, 0, Usage::empty());
            let access = self.access_through(&to, unit * 8, ops::Access::empty())?;
            self.store(access, &values, 1, 0);
        }
        Ok(())
    }
}
