//! Removes stores and copies that are overwritten before anything can read them, and trims the
//! write masks of those that are overwritten in part. Writes to shared memory that only the
//! end of the shader follows go too.
//!
//! One walk goes backwards over the control-flow tree, with a table of what is overwritten later
//! and a [`Journal`] of the reads and releases on the way there.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::derefs::remove_access;
use crate::diag::Diagnostic;
use crate::ir::{Changes, Content, Function, Globals, If, Inst, Node, NodeKind, Progress, Region};
use crate::ops::{Access, IntrinsicOp, Modes, WriteMask, idx};
use crate::passes::memory::{
    Aliases, Area, Effects, Journal, Path, Scoped, Time, is_ordered_access, name_of,
};
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::function("opt-dead-write-vars", "Removes overwritten stores", run)
    .differences(
        "It looks through ifs. Writes to a buffer stay on both sides of a ray-tracing call, and \
         so do those that a `report_ray_intersection` or a `terminate` may leave behind.",
    )
    .options(&[PassOption {
        name: "unread-locals",
        kind: OptionKind::Flag,
        default: "false",
        help: "also remove writes to locals that nothing reads before the function ends",
    }])
    .depends_on(&[Changes::DEREF, Changes::INTRINSIC, Changes::CONTROL_FLOW]);

/// The mask of a write to all of a path, whatever its type.
const WHOLE: u16 = u16::MAX;
/// How many writes through wildcards to one array are remembered.
const MAX_PER_ARRAY: usize = 16;

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if !func.has(Content::StoreDeref) && !func.has(Content::CopyDeref) {
        return Progress::Unchanged;
    }
    let mut transient = Modes::empty();
    transient
        .set(Modes::FUNCTION_TEMP, cx.options.flag("unread-locals") && !func.locals.is_empty());
    transient.set(Modes::SHARED, func.is_entrypoint);
    let (reads, later, stretch, stretches, progress) = Default::default();
    let (aliases, body) = (Aliases::new(globals), func.body());
    let mut walk =
        Walk { func, cx, aliases, reads, later, stretch, stretches, transient, progress };
    walk.region(body);
    walk.progress
}

/// A write that surely follows.
#[derive(Clone, Copy)]
struct Overwrite {
    path: Path,
    mask: u16,
    inst: Inst,
    time: Time,
    stretch: u32,
}

struct Walk<'a, 'c> {
    func: &'a mut Function,
    cx: &'a mut Context<'c>,
    aliases: Aliases<'a>,
    reads: Journal,
    /// By the part of each path before its wildcards.
    later: Scoped<SmallVec<[Overwrite; 1]>>,
    /// Changes at each jump and loop, past which a write may not be reached.
    stretch: u32,
    stretches: u32,
    /// The modes in which a write that this invocation does not go on to read is never read.
    transient: Modes,
    progress: Progress,
}

impl Walk<'_, '_> {
    fn region(&mut self, region: Region) {
        let mut block = self.func.last_block(region);
        loop {
            if self.func.jump_of(block).is_some() {
                self.start_stretch();
            }
            let mut next = self.func.last_inst(block);
            while let Some(inst) = next {
                next = self.func.prev_inst(inst);
                if let Some(effects) = Effects::of(self.func, inst)
                    && self.is_dead(inst, &effects)
                {
                    // Its derefs may go with it, and they are among the instructions before it.
                    while let Some(deref) = next.filter(|&it| self.func.as_deref(it).is_some()) {
                        next = self.func.prev_inst(deref);
                    }
                    remove_access(self.func, inst);
                    self.cx.count("writes removed", 1);
                    self.progress = Progress::Changed;
                }
            }
            let Some(node) = self.func.node_before(block) else { return };
            match self.func.node_kind(node) {
                NodeKind::If(branch) => self.branch(branch),
                NodeKind::Loop(_) => self.repeat(node),
            }
            block = self.func.block_before(node);
        }
    }

    fn start_stretch(&mut self) {
        self.stretches += 1;
        self.stretch = self.stretches;
    }

    /// Walks an arm, and returns what it overwrites before it reads it.
    fn arm(&mut self, arm: Region) -> Vec<Overwrite> {
        let mark = self.later.mark();
        self.region(arm);
        let candidates = self.later.keys_since(mark).flat_map(|key| self.later.get(key));
        let overwrites =
            candidates.filter(|it| self.spoiler(it, it.path) == Some(None)).copied().collect();
        self.later.roll_back(mark);
        overwrites
    }

    fn branch(&mut self, branch: If) {
        let (after, mark) = (self.stretch, self.reads.mark());
        let in_then = self.arm(branch.then_arm);
        let then_jumps = std::mem::replace(&mut self.stretch, after) != after;
        if self.func.is_empty_region(branch.else_arm) {
            return if then_jumps {
                self.start_stretch()
            };
        }
        let reads = self.reads.roll_back(mark);
        let in_else = self.arm(branch.else_arm);
        self.reads.replay(&self.aliases, &reads);
        if then_jumps || self.stretch != after {
            self.start_stretch();
        }
        let masks: FxHashMap<Path, u16> = in_else.iter().map(|it| (it.path, it.mask)).collect();
        for write in in_then {
            if let Some(mask) = masks.get(&write.path) {
                self.note(write.path, write.mask & mask, write.inst);
            }
        }
    }

    fn repeat(&mut self, node: Node) {
        self.transient -= Modes::SHARED;
        let func = &*self.func;
        let insts = func.blocks_in_node(node).flat_map(|block| func.insts(block));
        for inst in insts.take_while(|_| !self.transient.is_empty()) {
            let Some(effects) = Effects::of(func, inst) else { continue };
            for touch in
                effects.touches.iter().filter(|it| it.reads && it.modes.intersects(Modes::TEMP))
            {
                // An index has another value in the next iteration.
                let area = match Area::of(&mut self.aliases, func, touch) {
                    Area::Path(path) => Area::Path(self.aliases.generalized(path)),
                    area => area,
                };
                self.reads.record(&self.aliases, area, inst);
            }
        }
        let (body, continuing) = self.func.regions_of(node);
        for region in continuing.into_iter().chain([body]) {
            self.start_stretch();
            self.region(region);
        }
        self.start_stretch();
    }

    /// `None` if the write may not be reached, and otherwise any read of `path` before it.
    fn spoiler(&self, write: &Overwrite, path: Path) -> Option<Option<Inst>> {
        (write.stretch == self.stretch).then(|| self.reads.touched(&self.aliases, path, write.time))
    }

    fn note(&mut self, path: Path, mut mask: u16, inst: Inst) {
        let key = self.aliases.before_wildcards(path).index();
        let list = self.later.get(key);
        if let Some(same) = list.iter().find(|it| it.path == path)
            && self.spoiler(same, path) == Some(None)
        {
            mask |= same.mask;
        }
        let shape = self.aliases.globals.types.shape(self.aliases.ty(path));
        let mask = if shape.is_some_and(|shape| shape.mask() == mask) { WHOLE } else { mask };
        let write = Overwrite { path, mask, inst, time: self.reads.now(), stretch: self.stretch };
        let others = list.iter().copied().filter(|it| it.path != path).take(MAX_PER_ARRAY);
        self.later.set(key, std::iter::once(write).chain(others).collect());
    }

    /// Takes note of an instruction, unless it can go.
    fn is_dead(&mut self, inst: Inst, effects: &Effects) -> bool {
        let is_ordered = effects.touches.iter().any(|touch| is_ordered_access(touch.access));
        if effects.may_signal() || self.func.as_barrier(inst).is_some() {
            self.transient -= Modes::SHARED;
        }
        let write = match self.func.as_intrinsic(inst) {
            _ if is_ordered => None,
            Some(IntrinsicOp::StoreDeref) => {
                let components = self.func.components(self.func.src(inst, 1));
                let lanes = self.aliases.lanes(self.func, self.func.src(inst, 0), components);
                Some((lanes.vector, self.func.write_mask(inst) << lanes.first))
            }
            Some(IntrinsicOp::CopyDeref) => {
                let [to, from] =
                    [0, 1].map(|at| self.aliases.path(self.func, self.func.src(inst, at)));
                (!is_ordered_access(self.aliases.access(from))).then_some((to, WHOLE))
            }
            _ => None,
        };
        if let Some((path, mask)) = write.filter(|it| !is_ordered_access(self.aliases.access(it.0)))
        {
            if self.is_overwritten(inst, path, mask) {
                return true;
            }
            self.note(path, mask, inst);
        }
        for touch in effects.touches.iter().filter(|touch| touch.reads || is_ordered) {
            let area = Area::of(&mut self.aliases, self.func, touch);
            self.reads.record(&self.aliases, area, inst);
        }
        self.reads.record(&self.aliases, Area::Modes(effects.releases), inst);
        false
    }

    /// Whether all of a write is needless. If only some components are, it loses those.
    fn is_overwritten(&mut self, inst: Inst, path: Path, mask: u16) -> bool {
        let (aliases, span) = (&self.aliases, self.func.span(inst));
        if self.transient.contains(aliases.modes(path))
            && !self.func.index(inst, idx::ACCESS).contains(Access::COHERENT)
            && aliases.variable(path).is_some()
            && self.reads.touched(aliases, path, 0).is_none()
        {
            self.cx.remark(|| Diagnostic::remark("removed: nothing reads it").at(span));
            return true;
        }
        let writes = aliases.ancestors(path).flat_map(|each| self.later.get(each.index()));
        let covers = |it: &&Overwrite| match it.path == path {
            true => it.mask & mask != 0,
            false => it.mask == WHOLE && aliases.contains(it.path, path),
        };
        let (mut left, mut by, mut blocked) = (mask, None, None);
        for write in writes.filter(covers) {
            match self.spoiler(write, path) {
                Some(None) => (left, by) = (left & !write.mask, Some(write.inst)),
                Some(Some(read)) => blocked = Some((read, write.inst)),
                None => {}
            }
        }
        let func = &mut *self.func;
        let can_trim = mask != WHOLE && left != 0;
        if let Some(by) = by.filter(|_| left == 0 || can_trim) {
            let text = if can_trim { "trimmed its write mask" } else { "removed" };
            self.cx.remark(|| {
                Diagnostic::remark(text).at(span).label(func.span(by), "overwritten here")
            });
            if can_trim {
                func.set_index(inst, idx::WRITE_MASK, WriteMask(left));
                self.cx.count("write masks trimmed", 1);
                self.progress = Progress::Changed;
            }
        } else if let Some((read, by)) = blocked {
            self.cx.remark(|| {
                Diagnostic::remark(format!(
                    "not removed: {}",
                    aliases.describe_read(func, read, path)
                ))
                .at(span)
                .label(func.span(read), format!("the {}", name_of(func, read)))
                .label(func.span(by), "overwritten here")
            });
        }
        left == 0
    }
}
