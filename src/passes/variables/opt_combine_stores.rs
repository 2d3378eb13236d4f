//! Combines the stores that a block makes to one vector, where nothing between looks at it.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::derefs::{remove_access, remove_if_unused};
use crate::diag::Diagnostic;
use crate::ir::{Changes, Content, Function, Globals, Inst, Progress, Shape, Src};
use crate::ops::{IntrinsicOp, Modes, WriteMask, idx};
use crate::passes::memory::{
    Aliases, Area, Effects, Journal, Lanes, Path, Time, is_ordered_access, name_of,
};
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass = Pass::function("opt-combine-stores", "Combines stores to one vector", run)
    .differences(
        "Stores to a buffer stay apart across a ray-tracing call, and so do stores with different \
         qualifiers.",
    )
    .options(&[PassOption {
        name: "modes",
        kind: OptionKind::Modes(Modes::all()),
        default: "all",
        help: "the memory whose stores are combined",
    }])
    .depends_on(&[Changes::DEREF, Changes::INTRINSIC, Changes::CONTROL_FLOW]);

/// Stores to one vector, of which only the last is left.
struct Group {
    last: Inst,
    lanes: Lanes,
    time: Time,
    scalars: SmallVec<[Option<Src>; 4]>,
}

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    if func.count(Content::StoreDeref) < 2 {
        return Progress::Unchanged;
    }
    let modes = cx.options.modes("modes");
    let (mut aliases, mut journal) = (Aliases::new(globals), Journal::default());
    let mut groups: Vec<Group> = Vec::new();
    let mut open = SecondaryMap::<Path, Option<usize>>::new();
    let mut combined = Vec::new();
    let is_store = |&inst: &Inst| func.as_intrinsic(inst) == Some(IntrinsicOp::StoreDeref);
    for block in func.blocks() {
        let Some(last) = func.insts_backwards(block).find(is_store) else { continue };
        let first_group = groups.len();
        let stores_on = func.insts(block).skip_while(|inst| !is_store(inst));
        for inst in stores_on.take_while(|&inst| inst != last).chain([last]) {
            let Some(effects) = Effects::of(func, inst) else { continue };
            let lanes = is_store(&inst)
                .then(|| aliases.lanes(func, func.src(inst, 0), func.components(func.src(inst, 1))))
                .filter(|lanes| {
                    let access = effects.touches[0].access | aliases.access(lanes.vector);
                    modes.contains(effects.modes()) && !is_ordered_access(access)
                });
            let Some(lanes) = lanes else {
                for touch in &effects.touches {
                    let area = Area::of(&mut aliases, func, touch);
                    journal.record(&aliases, area, inst);
                }
                journal.record(&aliases, Area::Modes(effects.releases), inst);
                continue;
            };
            let earlier = open[lanes.vector].filter(|&at| at >= first_group);
            let joined =
                earlier.filter(|&at| can_join(func, &aliases, &journal, &groups[at], inst, cx));
            journal.record(&aliases, Area::Path(lanes.vector), inst);
            let at = joined.unwrap_or_else(|| {
                let scalars = SmallVec::from_elem(None, lanes.width.into());
                groups.push(Group { last: inst, lanes, time: 0, scalars });
                groups.len() - 1
            });
            combined.extend(joined.map(|at| groups[at].last));
            groups[at].add(func, inst, lanes, journal.now());
            open[lanes.vector] = Some(at);
        }
    }
    if combined.is_empty() {
        return Progress::Unchanged;
    }
    groups.iter().for_each(|group| group.widen_last(func));
    combined.iter().for_each(|&store| remove_access(func, store));
    cx.count("stores combined", combined.len());
    Progress::Changed
}

fn can_join(
    func: &Function,
    aliases: &Aliases,
    journal: &Journal,
    group: &Group,
    store: Inst,
    cx: &mut Context,
) -> bool {
    let kind = |store| (func.index(store, idx::ACCESS), func.shape(func.src(store, 1)).bits);
    let is_alike =
        kind(group.last) == kind(store) && func.components(func.src(store, 1)) <= group.lanes.width;
    let between = journal.touched(aliases, group.lanes.vector, group.time);
    cx.remark(|| {
        let remark = |text: &str| {
            Diagnostic::remark(text)
                .at(func.span(store))
                .label(func.span(group.last), "the earlier store")
        };
        match between {
            Some(cause) => {
                let text = aliases.describe_read(func, cause, group.lanes.vector);
                remark(&format!("not combined: {text}"))
                    .label(func.span(cause), format!("the {}", name_of(func, cause)))
            }
            None if is_alike => remark("combined with the earlier store"),
            None => remark("not combined: the stores have different qualifiers"),
        }
    });
    is_alike && between.is_none()
}

impl Group {
    fn add(&mut self, func: &Function, store: Inst, lanes: Lanes, time: Time) {
        let (value, mask) = (func.src(store, 1), func.write_mask(store));
        for at in (0..func.components(value)).filter(|at| mask >> at & 1 != 0) {
            self.scalars[usize::from(lanes.first + at)] = Some(value.component(at));
        }
        (self.last, self.lanes, self.time) = (store, lanes, time);
    }

    /// Makes the last store write what the others did, too.
    fn widen_last(&self, func: &mut Function) {
        let mask =
            self.scalars.iter().rev().fold(0, |mask, it| mask << 1 | u16::from(it.is_some()));
        if mask == func.write_mask(self.last) << self.lanes.first {
            return;
        }
        let (old, bits) = (func.src(self.last, 0), func.bits(func.src(self.last, 1)));
        let mut b = func.builder_for(self.last);
        let mut undefined = None;
        let mut filler = || (*undefined.get_or_insert_with(|| b.undef(Shape::scalar(bits)))).into();
        let scalars: SmallVec<[Src; 4]> =
            self.scalars.iter().map(|it| it.unwrap_or_else(&mut filler)).collect();
        let value = b.vec(&scalars);
        func.set_srcs(self.last, &[self.lanes.deref.into(), value.into()]);
        func.set_index(self.last, idx::WRITE_MASK, WriteMask(mask));
        remove_if_unused(func, old);
    }
}
