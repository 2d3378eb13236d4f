//! Replaces the loads and stores of local variables by SSA values.
//!
//! Each vector in a variable is decided apart. It stays in memory if an index that is not constant
//! may reach it, if it is volatile, or if its variable's address escapes.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::copies::{Pieces, Splitter};
use super::derefs::{deref_of, escape, remove_access};
use crate::diag::Diagnostic;
use crate::ir::{
    ArrayIndex, Block, Builder, Changes, Content, Function, Globals, Initializer, Inst, InstKind,
    Progress, Shape, Src, Value,
};
use crate::ops::{Access, AluOp, IntrinsicOp, Modes};
use crate::passes::memory::{Aliases, Area, Journal, Path, Step};
use crate::passes::ssa::{Slot, SsaBuilder};
use crate::passes::{Context, Pass};
use crate::small::CollectSmall;

pub const PASS: Pass =
    Pass::function("lower-vars-to-ssa", "Turns local variables into SSA values", run)
        .differences("A vector that is accessed as volatile stays in memory.")
        .depends_on(&[Changes::DEREF]);

/// The most vectors that a copy may have and still be taken apart.
const MAX_COPIED: u64 = 1024;

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if func.locals.is_empty() {
        return Progress::Unchanged;
    }
    let mut survey = Survey::new(func, globals);
    let expanded = survey.expand_copies(func);
    if expanded > 0 {
        survey = Survey::new(func, globals);
    }
    for (copy, path) in std::mem::take(&mut survey.copies) {
        survey.pin(path, copy);
    }
    let promoted = survey.promote(func, cx);
    cx.count("copies lowered", expanded);
    cx.count("accesses removed", promoted);
    (expanded + promoted > 0).into()
}

/// A load or a store of a vector at a constant place.
struct Transfer {
    inst: Inst,
    leaf: Path,
    /// The component, if it goes to only one.
    lane: Option<Inst>,
}

#[derive(Clone, Copy, Default)]
struct Leaf {
    shape: Shape,
    /// Its first load or store.
    first: Option<Inst>,
    stored_in: Option<StoredIn>,
    /// Whether some block needs the value that it had at the block's start.
    crosses_blocks: bool,
    slot: Option<Slot>,
}

/// The blocks that store to a leaf: the latest, and a link to the others.
#[derive(Clone, Copy)]
struct StoredIn {
    block: Block,
    /// A position in [`Survey::earlier_stores`].
    earlier: u32,
}

/// How a function uses its locals.
struct Survey<'g> {
    aliases: Aliases<'g>,
    /// What has to stay in memory, and which instruction is why.
    pinned: Journal,
    transfers: Vec<Transfer>,
    leaves: SecondaryMap<Path, Leaf>,
    earlier_stores: Vec<Option<StoredIn>>,
    /// Each side of a copy that is at a constant place in a local.
    copies: Vec<(Inst, Path)>,
}

impl<'g> Survey<'g> {
    fn new(func: &Function, globals: &'g Globals) -> Self {
        let (loads, stores) = (func.count(Content::LoadDeref), func.count(Content::StoreDeref));
        let mut survey = Self {
            aliases: Aliases::new(globals),
            pinned: Journal::default(),
            transfers: Vec::with_capacity(loads + stores),
            leaves: SecondaryMap::with_capacity(stores),
            earlier_stores: Vec::with_capacity(stores),
            copies: Vec::new(),
        };
        let is_local = |deref| deref_of(func, deref).modes == Modes::FUNCTION_TEMP;
        for inst in func.all_insts() {
            match func.kind(inst) {
                InstKind::Deref(deref) if deref.modes == Modes::FUNCTION_TEMP => {
                    if let Some(user) = escape(func, inst) {
                        survey.pin_variable(func, inst, user);
                    }
                }
                InstKind::Intrinsic(IntrinsicOp::LoadDeref | IntrinsicOp::StoreDeref)
                    if is_local(func.src(inst, 0)) =>
                {
                    survey.add_transfer(func, inst);
                }
                InstKind::Intrinsic(IntrinsicOp::CopyDeref) => {
                    let sides = func.srcs(inst).iter().map(|src| src.value);
                    sides.filter(|&it| is_local(it)).for_each(|it| survey.add_copy(func, inst, it));
                }
                _ => {}
            }
        }
        survey
    }

    fn pin(&mut self, path: Path, cause: Inst) {
        let path = self.aliases.generalized(path);
        self.pinned.record(&self.aliases, Area::Path(path), cause);
    }

    fn pin_variable(&mut self, func: &Function, deref: Inst, cause: Inst) {
        if let Some(var) = func.deref_variable(deref) {
            let path = self.aliases.variable_path(var);
            self.pin(path, cause);
        }
    }

    /// The path, if it is in a variable. A variable that is reached in another way is pinned.
    fn local_path(&mut self, func: &Function, deref: Inst, user: Inst) -> Option<Path> {
        let path = self.aliases.path(func, deref);
        if self.aliases.variable(path).is_none() {
            self.pin_variable(func, deref, user);
        }
        self.aliases.variable(path).map(|_| path)
    }

    fn add_transfer(&mut self, func: &Function, inst: Inst) {
        let (deref, types) = (func.src(inst, 0), &self.aliases.globals.types);
        let mut shape = func.shape(func.stored_value(inst).unwrap_or(inst));
        let parent = func.deref_parent(deref);
        let vector = parent.and_then(|it| Some((it, types.shape(deref_of(func, it).ty)?)));
        let Some(leaf) = self.local_path(func, vector.map_or(deref, |it| it.0), inst) else {
            return;
        };
        shape.components = vector.map_or(shape.components, |it| it.1.components);
        let is_volatile =
            func.is_volatile(inst) || self.aliases.access(leaf).contains(Access::VOLATILE);
        let is_reshaped = ![Shape::NONE, shape].contains(&self.leaves[leaf].shape);
        // An element of a cooperative matrix is also changed through the matrix.
        let is_in_opaque = parent.is_some_and(|it| {
            func.array_index(deref).is_some() && types.element(deref_of(func, it).ty).is_none()
        });
        if !self.aliases.is_direct(leaf) || is_volatile || is_reshaped || is_in_opaque {
            return self.pin(leaf, inst);
        }
        let entry = &mut self.leaves[leaf];
        (entry.shape, entry.first) = (shape, entry.first.or(Some(inst)));
        let (block, is_store) = (func.block_of(inst), !func.has_result(inst));
        if entry.stored_in.is_none_or(|latest| latest.block != block) {
            entry.crosses_blocks |=
                !is_store || vector.is_some() || func.write_mask(inst) != shape.mask();
            if is_store {
                let earlier = self.earlier_stores.len() as u32;
                self.earlier_stores.push(entry.stored_in.replace(StoredIn { block, earlier }));
            }
        }
        self.transfers.push(Transfer { inst, leaf, lane: vector.map(|_| deref) });
    }

    fn add_copy(&mut self, func: &Function, copy: Inst, deref: Inst) {
        let Some(path) = self.local_path(func, deref, copy) else { return };
        let is_indexed = |each| matches!(self.aliases.step(each), Step::Indexed(..));
        if self.aliases.ancestors(path).any(is_indexed) {
            self.pin(path, copy);
        } else {
            self.copies.push((copy, path));
        }
    }

    fn pinned_by(&self, path: Path) -> Option<Inst> {
        self.pinned.touched(&self.aliases, path, 0)
    }

    /// Takes apart the copies that touch something which can leave memory.
    fn expand_copies(&self, func: &mut Function) -> usize {
        if self.copies.is_empty() {
            return 0;
        }
        let mut free = Journal::default();
        for transfer in self.transfers.iter().filter(|it| self.pinned_by(it.leaf).is_none()) {
            free.record(&self.aliases, Area::Path(transfer.leaf), transfer.inst);
        }
        let mut splitter = Splitter::new(&self.aliases.globals.types);
        let mut expanded = 0;
        for &(copy, path) in &self.copies {
            if func.is_placed(copy)
                && (self.pinned_by(path).is_none()
                    || free.touched(&self.aliases, path, 0).is_some())
                && !splitter.is_done(func, copy, Pieces::Accesses)
                && splitter.check(func, copy, Pieces::Accesses, MAX_COPIED).is_ok()
            {
                splitter.split(func, copy, Pieces::Accesses);
                expanded += 1;
            }
        }
        expanded
    }

    /// Returns how many loads and stores went.
    fn promote(mut self, func: &mut Function, cx: &mut Context) -> usize {
        let globals = self.aliases.globals;
        let pointed_to = globals.variables.values().filter_map(|it| match it.initializer {
            Some(Initializer::Pointer(target)) => Some(target),
            _ => None,
        });
        let mut is_initialized = SecondaryMap::new();
        pointed_to.for_each(|var| is_initialized[var] = true);

        let mut ssa = None;
        for path in self.leaves.keys() {
            let (Some(first), Some(var)) = (self.leaves[path].first, self.aliases.variable(path))
            else {
                continue;
            };
            let remark = |text: &str| {
                let name = globals.variable_name(var);
                Diagnostic::remark(format!("`{name}` stays in memory{text}")).at(func.span(first))
            };
            if globals.variables[var].initializer.is_some() || is_initialized[var] {
                cx.remark(|| remark(": it needs `lower-variable-initializers` first"));
            } else if let Some(cause) = self.pinned_by(path) {
                cx.remark(|| remark("").label(func.span(cause), describe_pin(func, cause)));
            } else {
                let leaf = &mut self.leaves[path];
                let ssa = ssa.get_or_insert_with(|| SsaBuilder::new(func));
                let earlier = |it: &StoredIn| self.earlier_stores[it.earlier as usize];
                let blocks = std::iter::successors(leaf.stored_in, earlier).map(|it| it.block);
                leaf.slot = Some(match leaf.crosses_blocks {
                    true => ssa.declare(leaf.shape, blocks),
                    false => ssa.declare_within_blocks(leaf.shape),
                });
            }
        }
        let Some(mut ssa) = ssa else { return 0 };
        let mut promoted = 0;
        for transfer in &self.transfers {
            let leaf = &self.leaves[transfer.leaf];
            if let Some(slot) = leaf.slot {
                rewrite(func, &mut ssa, slot, leaf.shape, transfer);
                promoted += 1;
            }
        }
        cx.count("phis placed", ssa.finish(func));
        promoted
    }
}

fn describe_pin(func: &Function, cause: Inst) -> &'static str {
    match func.as_intrinsic(cause) {
        _ if func.is_volatile(cause) => "this access is volatile",
        Some(IntrinsicOp::LoadDeref) => "this load may reach it with a run-time index",
        Some(IntrinsicOp::StoreDeref) if func.as_deref(func.src(cause, 1)).is_none() => {
            "this store may reach it with a run-time index"
        }
        Some(IntrinsicOp::CopyDeref) => "this copy cannot be taken apart",
        _ => "its address escapes here",
    }
}

fn rewrite(func: &mut Function, ssa: &mut SsaBuilder, slot: Slot, shape: Shape, it: &Transfer) {
    let (inst, block) = (it.inst, func.block_of(it.inst));
    // The index may have been a load that has since been replaced.
    let lane = it.lane.and_then(|deref| func.array_index(deref));
    match func.stored_value(inst) {
        None if !func.is_used(inst) => {}
        None => {
            let mut value = ssa.get(func, slot, block);
            if let Some(lane) = lane {
                value = extract(&mut func.builder_for(inst), value, lane);
            }
            func.replace_uses(inst, value);
        }
        Some(value) if lane.is_none() && func.write_mask(inst) == shape.mask() => {
            ssa.set(slot, block, value);
        }
        Some(value) => {
            let (old, mask) = (ssa.get(func, slot, block), func.write_mask(inst));
            let merged = insert(&mut func.builder_for(inst), old, value, mask, lane);
            ssa.set(slot, block, merged);
        }
    }
    remove_access(func, inst);
}

fn extract(b: &mut Builder, vector: Value, lane: ArrayIndex) -> Value {
    let Shape { bits, components } = b.func.shape(vector);
    match lane {
        ArrayIndex::Constant(lane) if (0..components.into()).contains(&lane) => {
            b.channel(vector, lane as u8)
        }
        ArrayIndex::Constant(_) => b.undef(Shape::scalar(bits)),
        ArrayIndex::Value(index) => {
            let chosen = (1..components).fold(vector.component(0), |others, lane| {
                let is_here = b.with_int(AluOp::Ieq, index, lane.into());
                b.bcsel(is_here, vector.component(lane), others).into()
            });
            b.value(chosen)
        }
    }
}

/// `old` with `new` in the components of `mask`, or in component `lane`.
fn insert(b: &mut Builder, old: Value, new: Value, mask: u16, lane: Option<ArrayIndex>) -> Value {
    let scalars: SmallVec<[Src; 4]> = (0..b.func.components(old))
        .map(|at| match lane {
            None if mask >> at & 1 != 0 => new.component(at),
            Some(ArrayIndex::Constant(lane)) if mask != 0 && lane == i64::from(at) => {
                new.component(0)
            }
            Some(ArrayIndex::Value(index)) if mask != 0 => {
                let is_here = b.with_int(AluOp::Ieq, index, at.into());
                b.bcsel(is_here, new, old.component(at)).into()
            }
            // Looking through the last `vec` keeps a run of partial stores from forming a chain.
            _ => b.func.chase_scalar(old.component(at)),
        })
        .collect_small();
    b.vec(&scalars)
}
