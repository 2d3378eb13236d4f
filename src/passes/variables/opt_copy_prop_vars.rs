//! Forwards what is known of memory: from stores and loads to later loads, component by
//! component, and through copies. Stores of what is already there go too.
//!
//! One walk over the control-flow tree keeps a table of values with the time at which each was
//! learnt, and a [`Journal`] of writes and acquires that tells whether it still holds.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::copy_sources::{CopySources, Redirect};
use super::derefs::{remove_access, remove_if_unused};
use crate::diag::Diagnostic;
use crate::ir::{
    Changes, Content, Function, Globals, If, Inst, Node, NodeKind, Progress, Region, Shape, Src,
    Value,
};
use crate::ops::{Access, Index, IntrinsicOp, Key, Modes, idx};
use crate::passes::memory::{
    Aliases, Area, Effects, Journal, Lanes, Path, Scoped, Time, is_ordered_access, name_of,
};
use crate::passes::{Context, Pass};
use crate::small::CollectSmall;

pub const PASS: Pass =
    Pass::function("opt-copy-prop-vars", "Forwards stores, loads and copies to loads", run)
        .differences(
            "Nothing in a buffer is forwarded across `trace_ray` or `execute_callable`, and a \
             `coherent` load in a loop is made again. Equal derefs need not be one instruction, \
             and `restrict` buffers are told apart through their descriptors.",
        )
        .depends_on(&[
            Changes::DEREF,
            Changes::INTRINSIC,
            Changes::CONTROL_FLOW,
            Changes::STORED_VALUE,
        ]);

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if func.count(Content::LoadDeref) + func.count(Content::StoreDeref) < 2
        && !func.has(Content::CopyDeref)
    {
        return Progress::Unchanged;
    }
    let (journal, known, copies, progress) = Default::default();
    let (aliases, body) = (Aliases::new(globals), func.body());
    let mut walk = Walk { func, cx, aliases, journal, known, copies, loops_seen: 0, progress };
    walk.region(body);
    walk.progress
}

type Scalars = SmallVec<[Option<(Value, u8)>; 4]>;

/// What a vector held at some time.
#[derive(Clone, Default)]
struct Known {
    time: Time,
    scalars: Scalars,
    /// The latest access that told something.
    origin: Option<Inst>,
    /// The components that were stored, not loaded.
    stored: u16,
    /// The components that a `coherent` load may reuse, while `loops_seen` is the walk's.
    fresh: u16,
    loops_seen: u32,
}

struct Walk<'a, 'c> {
    func: &'a mut Function,
    cx: &'a mut Context<'c>,
    aliases: Aliases<'a>,
    journal: Journal,
    known: Scoped<Known>,
    copies: CopySources,
    loops_seen: u32,
    progress: Progress,
}

impl Walk<'_, '_> {
    fn region(&mut self, region: Region) {
        let mut block = self.func.first_block(region);
        loop {
            let mut next = self.func.first_inst(block);
            while let Some(inst) = next {
                next = self.func.next_inst(inst);
                match self.func.as_intrinsic(inst) {
                    Some(IntrinsicOp::LoadDeref) => self.load(inst),
                    Some(IntrinsicOp::StoreDeref) => self.store(inst),
                    Some(IntrinsicOp::CopyDeref) => self.copy(inst),
                    _ => self.record_writes(inst),
                }
            }
            let Some(node) = self.func.node_after(block) else { return };
            match self.func.node_kind(node) {
                NodeKind::If(branch) => self.branch(branch),
                NodeKind::Loop(_) => self.repeat(node),
            }
            block = self.func.block_after(node);
        }
    }

    /// Walks a region, and forgets the values that were learnt there.
    fn aside(&mut self, region: Region) {
        let marks = (self.known.mark(), self.copies.mark());
        self.region(region);
        self.known.roll_back(marks.0);
        self.copies.roll_back(marks.1);
    }

    fn branch(&mut self, branch: If) {
        let jumps = |arm| self.func.jump_of(self.func.last_block(arm)).is_some();
        let [first, second] = match jumps(branch.else_arm) {
            true => [branch.else_arm, branch.then_arm],
            false => branch.arms(),
        };
        let (first_jumps, mark) = (jumps(first), self.journal.mark());
        if !first_jumps && self.func.is_empty_region(second) {
            return self.aside(first);
        }
        self.aside(first);
        let writes = self.journal.roll_back(mark);
        if first_jumps {
            // What follows the if continues the other arm.
            self.region(second);
        } else {
            self.aside(second);
            self.journal.replay(&self.aliases, &writes);
        }
    }

    fn repeat(&mut self, node: Node) {
        if self.known.mark() + self.copies.mark() > 0 {
            let func = &*self.func;
            for inst in func.blocks_in_node(node).flat_map(|block| func.insts(block)) {
                record_writes(&mut self.journal, &mut self.aliases, func, inst);
            }
        }
        self.loops_seen += 1;
        let (body, continuing) = self.func.regions_of(node);
        std::iter::once(body).chain(continuing).for_each(|region| self.aside(region));
    }

    fn record_writes(&mut self, inst: Inst) {
        record_writes(&mut self.journal, &mut self.aliases, self.func, inst);
    }

    /// What still holds of a vector, or else the instruction that has spoilt it.
    fn recall(&self, lanes: Lanes, bits: u8) -> (Known, Option<Inst>) {
        let known = self.known.get(lanes.vector.index());
        let has_bits = |&(value, _): &(Value, u8)| self.func.bits(value) == bits;
        let fits = known.scalars.len() == usize::from(lanes.width)
            && known.scalars.iter().flatten().all(has_bits);
        let spoiler = || self.journal.touched(&self.aliases, lanes.vector, known.time);
        match fits.then(spoiler) {
            Some(None) if known.loops_seen == self.loops_seen => (known.clone(), None),
            Some(None) => (Known { fresh: 0, ..known.clone() }, None),
            spoiler => {
                let scalars = SmallVec::from_elem(None, lanes.width.into());
                (Known { scalars, ..Known::default() }, spoiler.flatten())
            }
        }
    }

    fn learn(&mut self, vector: Path, known: Known, origin: Inst) {
        let (time, loops_seen) = (self.journal.now(), self.loops_seen);
        self.known.set(vector.index(), Known { time, loops_seen, origin: Some(origin), ..known });
    }

    fn changed(&mut self, what: &'static str, inst: Inst, text: &str, origin: Option<Inst>) {
        let func = &*self.func;
        self.cx.count(what, 1);
        self.cx.remark(|| {
            let remark = Diagnostic::remark(text).at(func.span(inst));
            origin
                .into_iter()
                .fold(remark, |it, origin| it.label(func.span(origin), "known from here"))
        });
        self.progress = Progress::Changed;
    }

    /// Makes source `position` of a load or a copy read from where its bytes were copied from.
    fn redirect(&mut self, inst: Inst, position: usize, key: Key<Access>) {
        let old = self.func.src(inst, position);
        let Some(Redirect { deref, copy }) =
            self.copies.redirect(self.func, &mut self.aliases, &self.journal, inst, old)
        else {
            return;
        };
        self.func.set_src(inst, position, deref.into());
        self.func.set_index(inst, key, self.func.index(copy, idx::SRC_ACCESS));
        remove_if_unused(self.func, old);
        self.changed("reads redirected", inst, "reads the source of the copy instead", Some(copy));
    }

    fn load(&mut self, load: Inst) {
        let shape = self.func.shape(load);
        let mut lanes = self.aliases.lanes(self.func, self.func.src(load, 0), shape.components);
        let access = self.func.index(load, idx::ACCESS) | self.aliases.access(lanes.vector);
        // A system value such as `gl_HelperInvocation` changes without a write.
        if is_ordered_access(access) || self.aliases.modes(lanes.vector) == Modes::SYSTEM {
            return self.record_writes(load);
        }
        let is_coherent = access.contains(Access::COHERENT);
        let (mut known, spoiler) = self.recall(lanes, shape.bits);
        if self.copies.mark() > 0 && !is_coherent && known.scalars.iter().all(Option::is_none) {
            self.redirect(load, 0, idx::ACCESS);
            lanes = self.aliases.lanes(self.func, self.func.src(load, 0), shape.components);
            known = self.recall(lanes, shape.bits).0;
        }
        let range = usize::from(lanes.first)..usize::from(lanes.first + shape.components);
        let usable =
            |at: usize| known.scalars[at].filter(|_| !is_coherent || known.fresh >> at & 1 != 0);
        let mut scalars: Scalars = range.clone().map(usable).collect_small();
        let found = scalars.iter().rev().fold(0, |mask, it| mask << 1 | u16::from(it.is_some()));
        let read = if found == 0 || found == shape.mask() {
            found
        } else {
            self.func.components_read(load)
        };
        if found != 0 && read & !found == 0 {
            self.changed("loads forwarded", load, "forwarded", known.origin);
            let value = gather(self.func, load, &scalars);
            self.func.replace_uses(load, value);
            return remove_access(self.func, load);
        }
        for (at, scalar) in (0..).zip(&mut scalars) {
            scalar.get_or_insert((load, at));
        }
        if read & found != 0 {
            self.changed("loads forwarded in part", load, "forwarded in part", known.origin);
            let after = self.func.next_inst(load);
            let mut b = self.func.builder_for(load);
            b.cursor.before = after;
            let sources: SmallVec<[Src; 4]> =
                scalars.iter().flatten().map(|it| it.0.component(it.1)).collect();
            let value = b.vec(&sources);
            self.func.replace_uses_if(load, value, |_, each| each.user != value);
        } else if let Some(spoiler) = spoiler {
            self.explain(load, lanes.vector, spoiler);
        }
        known.scalars[range].copy_from_slice(&scalars);
        let loaded = (shape.mask() & !found) << lanes.first;
        known.stored &= !loaded;
        known.fresh = if is_coherent { known.fresh | loaded } else { known.fresh & !loaded };
        self.learn(lanes.vector, known, load);
    }

    fn explain(&mut self, load: Inst, vector: Path, spoiler: Inst) {
        let (func, aliases, known) = (&*self.func, &self.aliases, self.known.get(vector.index()));
        self.cx.remark(|| {
            let text = aliases.describe_write(func, spoiler, vector);
            let remark = Diagnostic::remark(format!("not forwarded: {text}"))
                .at(func.span(load))
                .label(func.span(spoiler), format!("the {}", name_of(func, spoiler)));
            let origin = known.origin.filter(|&origin| origin != spoiler);
            origin
                .into_iter()
                .fold(remark, |it, origin| it.label(func.span(origin), "known from here"))
        });
    }

    fn store(&mut self, store: Inst) {
        let (value, mask) = (self.func.src(store, 1), self.func.write_mask(store));
        let shape = self.func.shape(value);
        let lanes = self.aliases.lanes(self.func, self.func.src(store, 0), shape.components);
        let access = self.func.index(store, idx::ACCESS) | self.aliases.access(lanes.vector);
        if is_ordered_access(access) {
            return self.record_writes(store);
        }
        let (mut known, _) = self.recall(lanes, shape.bits);
        let written = || (0..shape.components).filter(|at| mask >> at & 1 != 0);
        let func = &*self.func;
        let is_there = |at: u8| {
            known.scalars[usize::from(lanes.first + at)].is_some_and(|(old, component)| {
                let [old, new] =
                    [old.component(component), value.component(at)].map(|it| func.chase_scalar(it));
                old == new
                    || func.const_scalar(old).is_some_and(|old| Some(old) == func.const_scalar(new))
            })
        };
        // An output that has only been read is not yet written, whatever it holds.
        let is_output =
            self.aliases.modes(lanes.vector).intersects(Modes::SHADER_OUT | Modes::PIXEL_LOCAL);
        let is_needed = access.contains(Access::COHERENT)
            || is_output && mask << lanes.first & !known.stored != 0;
        if !is_needed && written().all(is_there) {
            self.changed(
                "stores removed",
                store,
                "removed: the value is already there",
                known.origin,
            );
            return remove_access(self.func, store);
        }
        written().for_each(|at| known.scalars[usize::from(lanes.first + at)] = Some((value, at)));
        known.stored |= mask << lanes.first;
        known.fresh |= mask << lanes.first;
        self.journal.record(&self.aliases, Area::Path(lanes.vector), store);
        self.learn(lanes.vector, known, store);
    }

    fn copy(&mut self, copy: Inst) {
        let destination = self.func.src(copy, 0);
        let to = self.aliases.path(self.func, destination);
        let from = self.aliases.path(self.func, self.func.src(copy, 1));
        let write = self.func.index(copy, idx::DST_ACCESS);
        let access = [
            write,
            self.func.index(copy, idx::SRC_ACCESS),
            self.aliases.access(to),
            self.aliases.access(from),
        ];
        let access: Access = access.into_iter().collect();
        if is_ordered_access(access)
            || access.contains(Access::COHERENT)
            || self.aliases.modes(from) == Modes::SYSTEM
        {
            return self.record_writes(copy);
        }
        self.redirect(copy, 1, idx::SRC_ACCESS);
        let from = self.aliases.path(self.func, self.func.src(copy, 1));
        if to == from && !self.aliases.modes(to).intersects(Modes::SHADER_OUT) {
            self.changed("copies removed", copy, "removed: it copies to its own source", None);
            return remove_access(self.func, copy);
        }
        if let Some(shape) = self.aliases.globals.types.shape(self.aliases.ty(from)) {
            let lanes = self.aliases.lanes(self.func, self.func.src(copy, 1), shape.components);
            let (known, _) = self.recall(lanes, shape.bits);
            let scalars = &known.scalars[lanes.first.into()..][..shape.components.into()];
            if scalars.iter().all(Option::is_some) {
                self.changed("copies made stores", copy, "made a store", known.origin);
                let sources = [destination, gather(self.func, copy, scalars)];
                let access = [Index::new(idx::ACCESS, write)];
                let mut b = self.func.builder_for(copy);
                let store = b.intrinsic(IntrinsicOp::StoreDeref, Shape::NONE, &sources, &access);
                remove_access(self.func, copy);
                return self.store(store);
            }
        }
        let before = self.journal.now();
        self.journal.record(&self.aliases, Area::Path(to), copy);
        self.copies.add(&self.aliases, copy, [to, from], before);
    }
}

#[inline]
fn record_writes(journal: &mut Journal, aliases: &mut Aliases, func: &Function, inst: Inst) {
    if let Some(effects) = &Effects::of(func, inst) {
        record_effects(journal, aliases, func, inst, effects);
    }
}

#[inline(never)]
fn record_effects(
    journal: &mut Journal,
    aliases: &mut Aliases,
    func: &Function,
    inst: Inst,
    effects: &Effects,
) {
    // What a volatile load finds is not what was known before it.
    for touch in effects.touches.iter().filter(|it| it.writes || is_ordered_access(it.access)) {
        let area = Area::of(aliases, func, touch);
        journal.record(aliases, area, inst);
    }
    journal.record(aliases, Area::Modes(effects.acquires), inst);
}

/// The value with these components, just before `user`. Those that are not known are not read.
fn gather(func: &mut Function, user: Inst, scalars: &[Option<(Value, u8)>]) -> Value {
    let (first, _) = scalars.iter().flatten().copied().next().expect("a known component");
    let is_whole = usize::from(func.components(first)) == scalars.len()
        && (0..).zip(scalars).all(|(at, scalar)| scalar.is_none_or(|it| it == (first, at)));
    if is_whole {
        return first;
    }
    let undefined = Shape::scalar(func.bits(first));
    let mut b = func.builder_for(user);
    let sources: SmallVec<[Src; 4]> = scalars
        .iter()
        .map(|scalar| match scalar {
            Some((value, component)) => value.component(*component),
            None => b.undef(undefined).into(),
        })
        .collect();
    b.vec(&sources)
}
