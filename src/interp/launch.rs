//! How many invocations run, and how they are grouped.

use super::Program;
use crate::case::Case;
use crate::diag::Diagnostic;
use crate::num::mask;
use crate::ops::Stage;

const DEFAULT_SUBGROUP_SIZE: u32 = 32;
/// For a stage that does not say: one quad of fragments, or a few vertices.
pub const DEFAULT_INVOCATIONS: u32 = 4;
const MAX_WORKGROUP_SIZE: u64 = 1 << 14;
const MAX_INVOCATIONS: u64 = 1 << 30;

/// One dispatch or draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Workgroups, patches or primitives.
    pub workgroups: [u32; 3],
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    /// Whether the invocations of a workgroup can wait for each other.
    pub has_workgroups: bool,
    /// Whether helpers fill up the last quad.
    pub has_quads: bool,
    /// Whether a shader call leaves new contents in every buffer.
    pub callees_write_memory: bool,
    /// What every byte of an undefined value is.
    pub undefined_byte: u8,
}

impl Launch {
    /// The launch that `case` asks for, where the shader leaves a choice.
    pub fn new(program: &Program, case: &Case) -> Result<Self, Diagnostic> {
        let usual = if program.runs_alone() { 1 } else { DEFAULT_INVOCATIONS };
        let launch = Self {
            workgroups: case.workgroups,
            workgroup_size: program.workgroup_size.unwrap_or([
                case.invocations.unwrap_or(usual),
                1,
                1,
            ]),
            subgroup_size: case
                .subgroup_size
                .or(program.subgroup_size)
                .unwrap_or(DEFAULT_SUBGROUP_SIZE),
            has_workgroups: program.stage.has_workgroups() || program.stage == Stage::TessCtrl,
            has_quads: program.stage == Stage::Fragment,
            callees_write_memory: case.callees_write_memory,
            undefined_byte: case.undefined_byte,
        };
        let size = product(launch.workgroup_size);
        let problem = if !launch.subgroup_size.is_power_of_two() || launch.subgroup_size > 64 {
            format!("a subgroup size is a power of two up to 64, not {}", launch.subgroup_size)
        } else if !(1..=MAX_WORKGROUP_SIZE).contains(&size) {
            format!("a workgroup runs with 1 to {MAX_WORKGROUP_SIZE} invocations, not {size}")
        } else if launch.workgroup_count().saturating_mul(size) > MAX_INVOCATIONS {
            format!("a dispatch runs with at most {MAX_INVOCATIONS} invocations")
        } else {
            return Ok(launch);
        };
        Err(Diagnostic::error(problem))
    }

    pub fn workgroup_count(&self) -> u64 {
        product(self.workgroups)
    }

    /// In one workgroup, without helpers.
    pub fn invocations(&self) -> usize {
        product(self.workgroup_size) as usize
    }

    pub(super) fn lanes_per_workgroup(&self) -> usize {
        self.invocations().next_multiple_of(if self.has_quads { 4 } else { 1 })
    }

    /// The lanes of a subgroup that can be in use.
    pub(super) fn width(&self) -> usize {
        self.lanes_per_workgroup().min(self.subgroup_size as usize)
    }

    pub fn subgroup_count(&self) -> usize {
        self.lanes_per_workgroup().div_ceil(self.width())
    }

    pub fn is_single_invocation(&self) -> bool {
        self.workgroups == [1; 3] && self.workgroup_size == [1; 3]
    }

    pub(super) fn undefined_value(&self, bits: u8) -> u64 {
        u64::from_le_bytes([self.undefined_byte; 8]) & mask(bits)
    }
}

fn product(counts: [u32; 3]) -> u64 {
    counts.iter().fold(1, |product, &count| product.saturating_mul(count.into()))
}
