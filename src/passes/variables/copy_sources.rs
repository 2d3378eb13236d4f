//! The copies that have been made, so that a read of a destination can go to the source.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::derefs::{deref_of, repeat_step, written_index};
use crate::ir::{Deref, DerefKind, Function, Inst, Types};
use crate::passes::memory::{Aliases, Journal, Path, Scoped, Time};

/// How many copies to the elements of one array are remembered.
const MAX_PER_ARRAY: usize = 16;

#[derive(Clone, Copy)]
struct Copied {
    copy: Inst,
    to: Path,
    from: Path,
    /// The copy's own write is the next event.
    before: Time,
}

/// The copies to each path, or through wildcards to its elements. The latest is last.
#[derive(Default)]
pub struct CopySources(Scoped<Vec<Copied>>);

/// A deref into the source of `copy`.
pub struct Redirect {
    pub deref: Inst,
    pub copy: Inst,
}

impl CopySources {
    pub fn mark(&self) -> usize {
        self.0.mark()
    }

    pub fn roll_back(&mut self, mark: usize) {
        self.0.roll_back(mark);
    }

    pub fn add(&mut self, aliases: &Aliases, copy: Inst, [to, from]: [Path; 2], before: Time) {
        let key = aliases.before_wildcards(to).index();
        let others = self.0.get(key).iter().rev().filter(|it| it.to != to).take(MAX_PER_ARRAY);
        let mut list: Vec<Copied> = others.copied().collect();
        list.reverse();
        list.push(Copied { copy, to, from, before });
        self.0.set(key, list);
    }

    /// Builds, before `user`, a deref of other memory that still holds the same as `deref`.
    pub fn redirect(
        &self,
        func: &mut Function,
        aliases: &mut Aliases,
        journal: &Journal,
        user: Inst,
        deref: Inst,
    ) -> Option<Redirect> {
        let path = aliases.path(func, deref);
        let mut copies = aliases.ancestors(path).flat_map(|each| self.0.get(each.index()));
        let &Copied { copy, to, .. } = copies.find(|it| {
            aliases.contains(it.to, path)
                && journal.touched(aliases, path, it.before + 1).is_none()
                && journal.touched(aliases, it.from, it.before).is_none()
        })?;
        let [read, written, source] =
            [deref, func.src(copy, 0), func.src(copy, 1)].map(|it| func.deref_path(it));
        // Behind a cast, the derefs are fewer than the steps of the path.
        if read.len() != aliases.ancestors(path).count()
            || written.len() != aliases.ancestors(to).count()
        {
            return None;
        }
        let types = &aliases.globals.types;
        let below = steps_below(func, types, &read[written.len()..], *source.last()?)?;

        let is_wildcard = |func: &Function, step| deref_of(func, step).kind == DerefKind::Wildcard;
        let pairs = written.iter().zip(&read).filter(|&(&step, _)| is_wildcard(func, step));
        let mut choices = pairs.map(|(_, &step)| step).collect::<SmallVec<[Inst; 4]>>().into_iter();
        let mut b = func.builder_for(user);
        let mut deref = source[0];
        for &step in &source[1..] {
            deref = match is_wildcard(b.func, step).then(|| choices.next()).flatten() {
                Some(choice) => {
                    let element =
                        Deref { kind: deref_of(b.func, choice).kind, ..deref_of(b.func, step) };
                    b.deref(
                        element,
                        b.func.shape(deref),
                        Some(deref),
                        written_index(b.func, choice),
                    )
                }
                None => repeat_step(&mut b, deref, step),
            };
        }
        for (step, original) in below {
            deref =
                b.deref(step, b.func.shape(deref), Some(deref), written_index(b.func, original));
        }
        Some(Redirect { deref, copy })
    }
}

/// What `steps` become when they start from `source`, which has a similar type.
fn steps_below(
    func: &Function,
    types: &Types,
    steps: &[Inst],
    source: Inst,
) -> Option<SmallVec<[(Deref, Inst); 4]>> {
    let mut parent = deref_of(func, source);
    let translate = |&step: &Inst| {
        let original = deref_of(func, step);
        (parent.kind, parent.ty) = match original.kind {
            DerefKind::Member(position) => {
                let owner = deref_of(func, func.src(step, 0)).ty;
                let position = types.matching_member(owner, position, parent.ty)?;
                (DerefKind::Member(position), types.members(parent.ty)[position as usize].ty)
            }
            kind => (kind, types.element(parent.ty)?),
        };
        types.similar(parent.ty, original.ty).then_some((parent, step))
    };
    steps.iter().map(translate).collect()
}
