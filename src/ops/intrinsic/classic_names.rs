//! Names that Mesa 22.3 has for intrinsics that were later merged or renamed.

use super::IntrinsicOp;
use crate::ops::AtomicOp;

/// An intrinsic as an old name denotes it: `ssbo_atomic_add` is `ssbo_atomic` with `iadd`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassicName {
    pub op: IntrinsicOp,
    pub atomic_op: Option<AtomicOp>,
}

const SCOPED_BARRIER: &str = "scoped_barrier";
const ADDRESS_FORMS: [&str; 3] = ["_amd", "_2x32", ""];

/// Splits `global_atomic_add_amd` into `global`, `add` and `_amd`.
fn split_atomic(name: &str) -> Option<(&str, &str, &str)> {
    let (memory, rest) = name.split_once("_atomic")?;
    let (word, form) =
        ADDRESS_FORMS.into_iter().find_map(|form| Some((rest.strip_suffix(form)?, form)))?;
    Some((memory, word.trim_start_matches('_'), form))
}

impl ClassicName {
    pub fn parse(name: &str) -> Option<Self> {
        if name == SCOPED_BARRIER {
            return Some(Self { op: IntrinsicOp::Barrier, atomic_op: None });
        }
        let (memory, word, form) = split_atomic(name)?;
        let atomic_op = AtomicOp::ALL.iter().copied().find(|op| op.classic_word() == Some(word))?;
        let swap = if atomic_op.is_swap() { "_swap" } else { "" };
        let op = IntrinsicOp::from_name(&[memory, "_atomic", swap, form].concat())?;
        Some(Self { op, atomic_op: Some(atomic_op) })
    }

    /// Appends the old name, and tells whether there is one.
    pub fn write(self, out: &mut String) -> bool {
        if self.op == IntrinsicOp::Barrier {
            out.push_str(SCOPED_BARRIER);
            return true;
        }
        let word = self.atomic_op.and_then(AtomicOp::classic_word);
        let parts = word.and_then(|word| Some((word, split_atomic(self.op.name())?)));
        if let Some((word, (memory, _, form))) = parts {
            out.extend([memory, "_atomic_", word, form]);
        }
        parts.is_some()
    }
}
