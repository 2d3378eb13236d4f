//! How a run is watched, and what it leaves.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fault, FaultKind, Location, Memory, ResourceId, Sample, Slack, Stop};
use crate::diag::Span;
use crate::ops::Modes;

/// What a run checks and records.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The steps that subgroups may take in all.
    pub fuel: u64,
    /// Whether a load can fault though nothing uses its result, or its memory is read-only.
    pub is_strict: bool,
    /// Where loads find the end of storage buffers that the inputs leave endless. Those not listed are empty.
    pub buffer_ends: Option<&'a FxHashMap<ResourceId, u64>>,
    /// Tracks how far each value could move, at several times the cost.
    pub slack: Option<SlackOptions<'a>>,
}

/// What counts as freedom when [`Slack`] is tracked.
#[derive(Clone, Copy, Debug)]
pub struct SlackOptions<'a> {
    /// Whether an undefined value may be anything, rather than what this run makes it.
    pub frees_undefined: bool,
    /// The same for shared memory and outputs that nothing wrote.
    pub frees_unwritten: bool,
    /// Whether invocations may reach their atomics in another order.
    pub doubts_atomic_order: bool,
    /// Whether even an exact `ffma` may become a product and a sum, as on hardware that lacks it.
    pub may_split_fma: bool,
    /// Whether every NaN that is not preserved may be anything.
    pub ignores_nans: bool,
    /// [`Outcome::races`] of an earlier run on the same inputs.
    pub races: &'a FxHashSet<Location>,
    /// The byte whose [`Outcome::last_writer`] is wanted.
    pub watch: Option<Location>,
}

impl Options<'_> {
    pub(super) fn undefined(&self) -> Slack {
        Slack::arbitrary_if(self.slack.is_some_and(|it| it.frees_undefined))
    }

    pub(super) fn doubts_atomic_order(&self) -> bool {
        self.slack.is_some_and(|it| it.doubts_atomic_order)
    }

    pub(super) fn is_racy(&self, location: Location) -> bool {
        self.slack.is_some_and(|it| it.races.contains(&location.word()))
    }
}

/// Follows one invocation of a program that was compiled for tracing.
pub struct Tracer<'a> {
    /// Counted over the whole dispatch.
    pub invocation: u64,
    /// Takes each instruction, and the value that it computed or stored.
    pub show: &'a mut dyn FnMut(Span, &[Sample]),
}

/// One component of an emitted vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Output {
    pub location: u32,
    pub component: u8,
    pub sample: Sample,
}

/// An effect that is not a store, such as an emitted vertex or a traced ray.
#[derive(Clone, Debug)]
pub struct Event {
    pub invocation: u64,
    pub name: Arc<str>,
    pub arguments: Vec<Sample>,
    pub outputs: Vec<Output>,
    pub span: Span,
}

/// All that a run did.
#[derive(Debug, Default)]
pub struct Outcome {
    pub memory: Memory,
    /// By invocation, and then in order.
    pub events: Vec<Event>,
    /// The fragments that were discarded, in order.
    pub discarded: Vec<u64>,
    pub faults: Vec<Fault>,
    pub stop: Option<Stop>,
    /// The words whose contents depend on who won a race.
    pub races: FxHashSet<Location>,
    /// What was stored to each of [`SlackOptions::races`], outside shared memory.
    pub contenders: FxHashMap<Location, Vec<Sample>>,
    /// A digest of who read shared memory or outputs that nothing wrote, and how much of it.
    pub unwritten_reads: u64,
    /// The memories in which there was any race.
    pub racy_modes: Modes,
    /// A digest of the order in which invocations came to atomics.
    pub atomic_order: u64,
    /// The first branch or store address that had slack, so that anything might have followed.
    pub doubt: Option<Span>,
    /// Whether the address of some load had slack.
    pub has_vague_read: bool,
    /// Whether some operation might have given any result.
    pub has_arbitrary_value: bool,
    pub last_writer: Option<Span>,
    /// The steps with an effect that some invocation took.
    pub reached: FixedBitSet,
    /// The fuel that was used.
    pub steps: u64,
    /// NIR instructions, summed over invocations.
    pub instructions: u64,
}

impl Outcome {
    pub fn has_fault(&self, kind: FaultKind) -> bool {
        self.faults.iter().any(|fault| fault.kind() == kind)
    }
}
