//! The lines between a shader's stage and its declarations.
//!
//! Keys change between releases, so the lines are kept as they were read.

use crate::diag::Span;
use crate::num::{FloatMode, FloatModes, Rounding, parse_unsigned};
use crate::ops::{AluFlags, Dialect};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderLine {
    pub key: String,
    /// `None` for a line without a colon, such as `Unhandled stage 6`.
    pub value: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub lines: Vec<HeaderLine>,
}

/// Whether two keys differ at most in their use of `_`, `-` and spaces.
fn same_key(a: &str, b: &str) -> bool {
    let plain = |byte| if matches!(byte, b'-' | b' ') { b'_' } else { byte };
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| plain(a) == plain(b))
}

/// Groups of three bits, one for each float width.
#[derive(Clone, Copy)]
struct ControlGroups(u64);

impl ControlGroups {
    fn has(self, group: u8, width: u8) -> bool {
        self.0 >> (3 * group + width) & 1 != 0
    }
}

impl Header {
    /// `workgroup_size` also finds `workgroup-size` and `workgroup size`.
    pub fn line(&self, key: &str) -> Option<&HeaderLine> {
        self.lines.iter().find(|line| same_key(&line.key, key))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.line(key)?.value.as_deref()
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        parse_unsigned(self.get(key)?)
    }

    pub fn flag(&self, key: &str) -> bool {
        matches!(self.get(key), Some("true" | "1"))
    }

    /// Changes a line, or adds one. Tells whether that made a difference.
    pub fn set(&mut self, key: &str, value: impl ToString) -> bool {
        let value = Some(value.to_string());
        match self.lines.iter_mut().find(|line| same_key(&line.key, key)) {
            Some(line) if line.value == value => return false,
            Some(line) => line.value = value,
            None => self.lines.push(HeaderLine { key: key.to_owned(), value, span: Span::NONE }),
        }
        true
    }

    /// `None` if it is absent, malformed or chosen at run time. Counts that are left out are 1.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        if self.flag("workgroup_size_variable") {
            return None;
        }
        let mut counts = self.get("workgroup_size")?.split(',');
        let mut size = [1; 3];
        for (count, text) in size.iter_mut().zip(&mut counts) {
            *count = text.trim().parse().ok().filter(|&count| count > 0)?;
        }
        counts.next().is_none().then_some(size)
    }

    /// The bytes of shared memory that have been laid out.
    pub fn shared_size(&self) -> u64 {
        self.number("shared_size").or_else(|| self.number("shared")).unwrap_or(0)
    }

    pub fn set_shared_size(&mut self, bytes: u64, dialect: Dialect) -> bool {
        let in_classic_line = self.line("shared").is_some() && self.set("shared", bytes);
        let key = if dialect == Dialect::Classic { "shared-size" } else { "shared_size" };
        self.set(key, bytes) || in_classic_line
    }

    fn float_control_groups(&self) -> ControlGroups {
        ControlGroups(self.number("float_controls_execution_mode").unwrap_or(0))
    }

    /// Until Mesa 25, three groups for preserving signed zeros, infinities and NaNs came between
    /// those for denormals and for rounding. Those releases print `subgroup_size`.
    fn has_preserve_groups(&self) -> bool {
        self.line("subgroup_size").is_some()
    }

    /// How floats of each width round, and whether their denormals are flushed.
    pub fn float_modes(&self) -> FloatModes {
        let groups = self.float_control_groups();
        let toward_zero = if groups.0 != 0 && self.has_preserve_groups() { 6 } else { 3 };
        FloatModes([0, 1, 2].map(|width| FloatMode {
            rounding: if groups.has(toward_zero, width) {
                Rounding::TowardZero
            } else {
                Rounding::NearestEven
            },
            flush_denormals: groups.has(1, width),
        }))
    }

    /// Whether denormals of this width must not be flushed.
    pub fn preserves_denormals(&self, bits: u8) -> bool {
        self.float_control_groups().has(0, bits / 32)
    }

    /// The float controls that the header sets for every instruction of this width.
    pub fn float_controls(&self, bits: u8) -> AluFlags {
        let groups = [
            (2, AluFlags::PRESERVE_SIGNED_ZERO),
            (3, AluFlags::PRESERVE_INF),
            (4, AluFlags::PRESERVE_NAN),
        ];
        let is_set =
            |group| self.has_preserve_groups() && self.float_control_groups().has(group, bits / 32);
        groups.into_iter().filter(|&(group, _)| is_set(group)).map(|(_, flag)| flag).collect()
    }
}
