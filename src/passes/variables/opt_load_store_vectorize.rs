//! Merges lowered loads, or stores, of neighbouring bytes in one block into vector accesses.
//!
//! A load moves up to its partner and a store moves down, past nothing that it must follow or
//! precede.

use smallvec::SmallVec;

use crate::diag::Diagnostic;
use crate::ir::{Changes, Function, Globals, Inst, Progress, Shape, Src, Swizzle};
use crate::ops::{Effect, IndexType, Key, Modes, WriteMask, idx};
use crate::passes::memory::{Address, Aliases, Effects, is_ordered_access, name_of};
use crate::passes::{Context, OptionKind, Pass, PassOption};

pub const PASS: Pass =
    Pass::function("opt-load-store-vectorize", "Merges accesses to neighbouring bytes", run)
        .differences(
            "Options stand for the driver's callback. It takes lowered accesses of one bit size, \
             since the text does not give the offsets of derefs.",
        )
        .options(&[
            PassOption {
                name: "modes",
                kind: OptionKind::Modes(Modes::all()),
                default: "all",
                help: "the memory whose accesses are merged",
            },
            PassOption {
                name: "robust",
                kind: OptionKind::Modes(Modes::all()),
                default: "",
                help: "the memory in which an offset may wrap around to one that is in bounds",
            },
            PassOption {
                name: "max-bytes",
                kind: OptionKind::Number,
                default: "16",
                help: "the size of the largest access that is made",
            },
        ])
        .depends_on(&[Changes::ALU, Changes::INTRINSIC, Changes::DEREF, Changes::CONTROL_FLOW]);

/// How many operations on memory back a partner is looked for.
const WINDOW: usize = 64;

/// An operation on memory, with its address if it may be merged.
#[derive(Clone, Copy)]
struct Item {
    inst: Inst,
    /// A position in [`Vectorizer::addresses`].
    address: Option<usize>,
}

/// Where two accesses lie in the one that replaces them.
struct Union {
    /// The earlier instruction and the later, each with its first component.
    parts: [(Inst, u8); 2],
    shape: Shape,
    /// The multiple and the offset.
    align: (u32, u32),
}

struct Vectorizer<'a, 'c> {
    cx: &'a mut Context<'c>,
    aliases: Aliases<'a>,
    addresses: Vec<Address>,
    modes: Modes,
    robust: Modes,
    max_bytes: u32,
}

fn run(func: &mut Function, globals: &mut Globals, cx: &mut Context) -> Progress {
    let (modes, robust) = (cx.options.modes("modes"), cx.options.modes("robust"));
    let max_bytes = cx.options.number("max-bytes").unwrap_or(16);
    let mut vectorizer = Vectorizer {
        cx,
        aliases: Aliases::new(globals),
        addresses: Vec::new(),
        modes,
        robust,
        max_bytes,
    };
    let mut merged = 0;
    for block in func.blocks().collect::<Vec<_>>() {
        if func.insts(block).filter(|&inst| vectorizer.is_candidate(func, inst)).nth(1).is_none() {
            continue;
        }
        vectorizer.addresses.clear();
        let insts = func.insts(block).filter(|&inst| Effects::of(func, inst).is_some());
        let mut items: Vec<Item> = insts.map(|inst| vectorizer.item(func, inst)).collect();
        let mut is_first_sweep = true;
        loop {
            let count = items.len();
            items = vectorizer.sweep(func, items, std::mem::take(&mut is_first_sweep));
            merged += count - items.len();
            if count == items.len() {
                break;
            }
        }
    }
    cx.count("accesses merged", merged);
    (merged > 0).into()
}

fn data_shape(func: &Function, inst: Inst) -> Shape {
    func.shape(func.stored_value(inst).unwrap_or(inst))
}

impl Vectorizer<'_, '_> {
    fn is_candidate(&self, func: &Function, inst: Inst) -> bool {
        func.as_intrinsic(inst).map(|op| op.info()).is_some_and(|info| {
            matches!(info.effect, Effect::Load(_) | Effect::Store(_))
                && info.offset_src.is_some()
                && self.modes.intersects(info.effect.fixed_modes())
                && !is_ordered_access(func.index(inst, idx::ACCESS))
        })
    }

    fn item(&mut self, func: &Function, inst: Inst) -> Item {
        let position = self.addresses.len();
        if self.is_candidate(func, inst) {
            self.addresses.extend(Address::of(func, inst));
        }
        Item { inst, address: (position < self.addresses.len()).then_some(position) }
    }

    /// Gives each access the nearest partner that it has.
    fn sweep(&mut self, func: &mut Function, items: Vec<Item>, explains: bool) -> Vec<Item> {
        let mut done: Vec<Item> = Vec::with_capacity(items.len());
        for mut item in items {
            let Some(address) = item.address else {
                done.push(item);
                continue;
            };
            // A load that gave its offset may have been merged since.
            if !self.addresses[address].is_current(func) {
                item = self.item(func, item.inst);
            }
            let mut earlier = (done.len().saturating_sub(WINDOW)..done.len()).rev();
            let found = earlier.find_map(|at| {
                let [a, b] = [done[at].address?, item.address?].map(|it| &self.addresses[it]);
                let distance = a.distance_to_neighbour(b)?;
                let union = self.union(func, [(done[at].inst, a), (item.inst, b)], distance)?;
                self.can_meet(func, &union, &done[at + 1..], explains).then_some((at, union))
            });
            match found {
                None => done.push(item),
                Some((at, union)) if func.has_result(item.inst) => {
                    let load = merge(func, &union);
                    done[at] = self.item(func, load);
                }
                Some((at, union)) => {
                    let store = merge(func, &union);
                    done.remove(at);
                    done.push(self.item(func, store));
                }
            }
        }
        done
    }

    fn union(
        &self,
        func: &Function,
        [(first, a), (second, b)]: [(Inst, &Address); 2],
        distance: i64,
    ) -> Option<Union> {
        let kind = |inst| (func.as_intrinsic(inst), data_shape(func, inst).bits);
        let (op, bits) = kind(first);
        let unit = i64::from(bits / 8);
        if kind(second) != (op, bits)
            || distance % unit != 0
            || func.index(first, idx::ACCESS) != func.index(second, idx::ACCESS)
        {
            return None;
        }
        let starts = [(-distance).max(0), distance.max(0)];
        let bytes = (starts[0] + i64::from(a.size)).max(starts[1] + i64::from(b.size)) as u32;
        let parts = [(first, (starts[0] / unit) as u8), (second, (starts[1] / unit) as u8)];
        let align = parts.map(|(inst, at)| {
            let multiple = func.find_index(inst, idx::ALIGN_MUL).unwrap_or(0).max(unit as u32);
            let offset =
                func.index(inst, idx::ALIGN_OFFSET).wrapping_sub(u32::from(at) * unit as u32);
            (multiple, offset % multiple)
        });
        let align = if align[1].0 > align[0].0 { align[1] } else { align[0] };
        let aligned_to = 1 << (align.0 | align.1).trailing_zeros();
        let shape = Shape::new(bits, (i64::from(bytes) / unit) as u8);
        let grows = bytes > a.size.max(b.size);
        // Hardware takes whole words, or one aligned piece of a word.
        let is_supported = shape.components <= 4
            && bytes <= self.max_bytes
            && (bytes.is_multiple_of(4) || bytes == 2)
            && aligned_to >= bytes.min(4);
        let may_wrap = self.robust.intersects(op?.info().effect.fixed_modes())
            && u64::from(align.1) + u64::from(bytes) > align.0.into()
            && !(a.is_constant() && a.offset.min(b.offset) >= 0);
        (!grows || is_supported && !may_wrap).then_some(Union { parts, shape, align })
    }

    fn can_meet(
        &mut self,
        func: &Function,
        union: &Union,
        between: &[Item],
        explains: bool,
    ) -> bool {
        let [(first, _), (second, _)] = union.parts;
        let blocker =
            between.iter().map(|item| item.inst).find(|&inst| match func.has_result(first) {
                true => self.aliases.must_precede(func, inst, second),
                false => self.aliases.must_precede(func, first, inst),
            });
        let remark = |text: &str| {
            Diagnostic::remark(text).at(func.span(second)).label(func.span(first), "its neighbour")
        };
        match blocker {
            None => self.cx.remark(|| remark("merged with its neighbour")),
            Some(inst) if explains => self.cx.remark(|| {
                let name = name_of(func, inst);
                remark(&format!("not merged: this {name} lies between the accesses"))
                    .label(func.span(inst), format!("the {name}"))
            }),
            Some(_) => {}
        }
        blocker.is_none()
    }
}

/// Replaces both accesses by one: a load where the first was, or a store where the second was.
fn merge(func: &mut Function, union: &Union) -> Inst {
    let Union { parts, shape, align } = *union;
    let is_load = func.has_result(parts[0].0);
    let (model, model_start) = parts[usize::from(!is_load)];
    let merged = func.duplicate(model, func.before(model));
    let base = parts.map(|(inst, _)| func.index(inst, idx::BASE)).into_iter().min().unwrap_or(0);
    if func.find_index(merged, idx::RANGE_BASE).is_some() {
        let start = parts.map(|(inst, _)| func.index(inst, idx::RANGE_BASE));
        func.set_index(merged, idx::RANGE_BASE, start[0].min(start[1]));
        join_ranges(func, merged, parts, idx::RANGE_BASE);
    } else {
        func.set_index(merged, idx::BASE, base);
        join_ranges(func, merged, parts, idx::BASE);
    }
    func.set_index(merged, idx::ALIGN_MUL, align.0);
    func.set_index(merged, idx::ALIGN_OFFSET, align.1);

    let info = func.as_intrinsic(model).expect("an access").info();
    let position = info.offset_src.expect("an access with an address");
    let shift = i64::from(func.index(model, idx::BASE))
        - i64::from(base)
        - i64::from(model_start) * i64::from(shape.bits / 8);
    let old = func.src(model, position);
    let offset = func.builder_for(merged).iadd_imm(old, shift);
    func.set_src(merged, position, offset.into());

    if let Some(position) = info.value_src {
        let mut scalars: SmallVec<[Option<Src>; 4]> =
            SmallVec::from_elem(None, shape.components.into());
        let mut mask = 0;
        for (store, start) in parts {
            let (value, written) = (func.src(store, position), func.write_mask(store));
            for at in 0..func.components(value) {
                let scalar = &mut scalars[usize::from(start + at)];
                if written >> at & 1 != 0 || scalar.is_none() {
                    *scalar = Some(func.chase_scalar(value.component(at)));
                }
            }
            mask |= written << start;
        }
        let scalars: SmallVec<[Src; 4]> = scalars.into_iter().flatten().collect();
        let value = func.builder_for(merged).vec(&scalars);
        func.set_src(merged, position, value.into());
        func.set_index(merged, idx::WRITE_MASK, WriteMask(mask));
    } else {
        func.set_shape(merged, shape);
        for (load, start) in parts {
            let swizzle: Swizzle = (start..start + func.components(load)).collect();
            let value = func.builder_for(load).value(Src { value: merged, swizzle });
            func.replace_uses(load, value);
        }
    }
    parts.into_iter().for_each(|(inst, _)| func.remove(inst));
    merged
}

/// Makes the `range` of `merged`, which counts from its index `start`, reach as far as either part.
fn join_ranges<T>(func: &mut Function, merged: Inst, parts: [(Inst, u8); 2], start: Key<T>)
where
    T: IndexType + Into<i64>,
{
    let range = |inst| func.index(inst, idx::RANGE);
    let end = parts.map(|(inst, _)| func.index(inst, start).into() + i64::from(range(inst)));
    let length = end[0].max(end[1]) - func.index(merged, start).into();
    func.set_index(merged, idx::RANGE, length.try_into().unwrap_or(u32::MAX));
}
