//! The indices of intrinsics.

use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Reader;
use super::reader::{Action, USUAL_NAMES};
use super::scan::{items, without_comments};
use crate::diag::{Diagnostic, one_of};
use crate::ir::Shape;
use crate::ops::{
    AluFlags, AtomicOp, BadValue, ClassicName, DescriptorType, Index, IndexContext, IndexKind,
    IndexType, IntrinsicOp, IoSemantics, Presence, idx,
};

type Key<'t> = (Option<(IntrinsicOp, Option<AtomicOp>)>, &'t str, Shape);

/// Most lists of indices occur many times in a shader, and each is read once.
pub struct IndexCache<'t> {
    lists: FxHashMap<Key<'t>, Range<usize>>,
    pool: Vec<Index>,
}

impl Default for IndexCache<'_> {
    fn default() -> Self {
        let lists = FxHashMap::with_capacity_and_hasher(USUAL_NAMES, FxBuildHasher);
        Self { lists, pool: Vec::with_capacity(4 * USUAL_NAMES) }
    }
}

impl IndexCache<'_> {
    pub fn get(&self, list: Range<usize>) -> &[Index] {
        &self.pool[list]
    }
}

impl<'t> Reader<'t> {
    /// Reads the indices of an access to a value of shape `data`, into the cache.
    pub(super) fn indices(
        &mut self,
        name: Option<ClassicName>,
        text: &'t str,
        data: Shape,
    ) -> Action<Range<usize>> {
        if text.is_empty() && name.is_some_and(|name| name.op.info().indices.is_empty()) {
            return Ok(0..0);
        }
        let key = (name.map(|name| (name.op, name.atomic_op)), text, data);
        if let Some(list) = self.index_cache.lists.get(&key) {
            return Ok(list.clone());
        }
        let op = name.map(|name| name.op);
        let mut list = smallvec::SmallVec::<[Index; 8]>::new();
        let mut controls = None;
        for item in items(text) {
            let index = self.index(op, item, data)?;
            match list.last_mut() {
                // Float controls have commas of their own.
                Some(last)
                    if (last.kind, index.kind)
                        == (IndexKind::FpMathCtrl, IndexKind::FpMathCtrl) =>
                {
                    let start =
                        self.span_of(controls.unwrap_or(item)).start - self.span_of(text).start;
                    let end = self.span_of(item).end - self.span_of(text).start;
                    let flags = AluFlags::parse_float_controls(&text[start as usize..end as usize]);
                    let flags = flags.ok_or_else(|| {
                        self.error(item, format!("`{item}` is not a float control"))
                    })?;
                    *last = Index::new(idx::FP_MATH_CTRL, flags);
                    continue;
                }
                _ => controls = Some(item),
            }
            if index.kind != IndexKind::Unknown && list.iter().any(|each| each.kind == index.kind) {
                return Err(self.error(item, format!("`{}` is given twice", index.kind)).into());
            }
            list.push(index);
        }
        list.extend(name.and_then(|name| name.atomic_op).map(|op| Index::new(idx::ATOMIC_OP, op)));
        if let Some(op) = op {
            self.complete(op, &mut list, data);
        }
        let IndexCache { lists, pool } = &mut self.index_cache;
        pool.extend(list.iter().copied());
        Ok(lists.entry(key).or_insert(pool.len() - list.len()..pool.len()).clone())
    }

    /// Adds the indices that a person left out. Mesa's own lists stay as they are.
    fn complete(&self, op: IntrinsicOp, list: &mut smallvec::SmallVec<[Index; 8]>, data: Shape) {
        let table = op.info().indices;
        let lacks = |list: &[Index], kind: IndexKind| {
            !kind.is_required() && list.iter().all(|index| index.kind != kind)
        };
        if !table.iter().any(|&(kind, presence)| presence == Presence::Always && lacks(list, kind))
        {
            return;
        }
        let io = list.iter().find(|index| index.kind == IndexKind::IoSemantics);
        let range =
            io.map_or(u32::MAX, |io| <IoSemantics as IndexType>::from_bits(io.bits).slots.into());
        for &(kind, presence) in table {
            if presence.in_dialect(self.globals.dialect) && lacks(list, kind) {
                list.push(match kind {
                    IndexKind::Range => Index::new(idx::RANGE, range),
                    IndexKind::DescType => Index::new(idx::DESC_TYPE, DescriptorType::Unknown),
                    _ => data.default_index(kind),
                });
            }
        }
        list.sort_by_key(|index| {
            table.iter().position(|&(kind, _)| kind == index.kind).unwrap_or(usize::MAX)
        });
    }

    fn index(&mut self, op: Option<IntrinsicOp>, item: &'t str, data: Shape) -> Action<Index> {
        let plain = without_comments(item);
        let (kind, value) = classify(plain.trim_ascii());
        let kept = |reader: &mut Self, kind, bits| Index {
            kind,
            bits,
            written: Some(reader.globals.names.intern(item)),
        };
        if kind == IndexKind::Unknown {
            self.check_unknown_key(op, item)?;
        }
        let bits = match kind {
            IndexKind::Unknown => return Ok(kept(self, kind, 0)),
            IndexKind::Xfb | IndexKind::Xfb2 if value == "()" => return Ok(Index::zero(kind)),
            IndexKind::Xfb | IndexKind::Xfb2 => return Ok(kept(self, kind, 1)),
            IndexKind::FpMathCtrl if matches!(value, "inf" | "nan") => 0,
            _ => match kind.parse_value(value, &mut self.globals.names) {
                Ok(bits) => bits,
                Err(_) if op.is_none() => return Ok(kept(self, IndexKind::Unknown, 0)),
                Err(bad) => return Err(self.bad_value(item, bad).into()),
            },
        };
        let has_own_number = plain.len() != item.len()
            && kind.classic_number(bits).is_none()
            && item.ends_with("*/")
            && item
                .rsplit("/*")
                .next()
                .is_some_and(|rest| rest.trim_end_matches("*/").parse::<u64>().is_ok());
        if has_own_number || self.is_spelt_by_another_release(op, kind, bits, value, data) {
            return Ok(kept(self, kind, bits));
        }
        Ok(Index { kind, bits, written: None })
    }

    fn is_spelt_by_another_release(
        &self,
        op: Option<IntrinsicOp>,
        kind: IndexKind,
        bits: u64,
        value: &str,
        data: Shape,
    ) -> bool {
        use IndexKind::{Access, DstAccess, InterpMode, IoSemantics, SrcAccess};
        // A person may leave out `slots`, and Mesa never does.
        let varies = matches!(kind, Access | DstAccess | SrcAccess | InterpMode)
            || kind == IoSemantics && value.contains("slots=");
        if !varies {
            return false;
        }
        let (stage, dialect) = (self.globals.stage, self.globals.dialect);
        let context = IndexContext {
            names: &self.globals.names,
            stage,
            dialect,
            op,
            components: data.components,
        };
        let mut printed = String::new();
        kind.write_value(bits, &mut printed, &context);
        printed != value && !printed.split_whitespace().eq(value.split_whitespace())
    }

    /// Another release may have any index, but a near miss of one that this intrinsic has would
    /// silently get the default.
    fn check_unknown_key(&self, op: Option<IntrinsicOp>, item: &'t str) -> Action {
        let (Some(op), Some((key, _))) = (op, item.split_once('=')) else { return Ok(()) };
        match crate::diag::nearest(
            key.trim(),
            op.info().indices.iter().map(|(kind, _)| kind.name()),
        ) {
            Some(near) => Err(self
                .error(key.trim(), format!("`{}` has no index `{}`", op.name(), key.trim()))
                .help(format!("did you mean `{near}`?"))
                .into()),
            None => Ok(()),
        }
    }

    fn bad_value(&self, item: &'t str, bad: BadValue) -> Diagnostic {
        let piece = item.rfind(&bad.word).map_or(item, |at| &item[at..at + bad.word.len()]);
        let error = self.error(piece, format!("`{}` is not {}", bad.word, bad.expected));
        match crate::diag::nearest(&bad.word, bad.choices.iter().copied()) {
            Some(near) => error.help(format!("did you mean `{near}`?")),
            None if (1..12).contains(&bad.choices.len()) => {
                error.note(format!("it may be {}", one_of(bad.choices)))
            }
            None => error,
        }
    }
}

/// An item's kind and the text of its value. A few kinds are printed without a key.
fn classify(item: &str) -> (IndexKind, &str) {
    if let Some(list) = item.strip_prefix("xfb").filter(|rest| rest.starts_with('(')) {
        return (IndexKind::Xfb, list);
    }
    if let Some(list) = item.strip_prefix("xfb2").filter(|rest| rest.starts_with('(')) {
        return (IndexKind::Xfb2, list);
    }
    let Some((key, value)) = item.split_once('=') else {
        let is_control = matches!(item, "fp-fast-math" | "inf" | "nan")
            || AluFlags::parse_float_controls(item).is_some();
        return match () {
            () if is_control => (IndexKind::FpMathCtrl, item),
            () if item.starts_with("coopmat<") => (IndexKind::CmatDesc, item),
            () => (IndexKind::Unknown, item),
        };
    };
    let is_io = || key.split_whitespace().eq(["io", "location"]);
    let kind = IndexKind::from_any_name(key.trim_ascii_end())
        .or_else(|| is_io().then_some(IndexKind::IoSemantics));
    (kind.unwrap_or(IndexKind::Unknown), value.trim_ascii_start())
}
