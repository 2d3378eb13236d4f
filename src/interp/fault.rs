//! What can go wrong in a run, and how it is told.

use std::sync::Arc;

use super::Launch;
use super::history::{Touch, Witness};
use super::program::{Program, Step};
use crate::diag::{Diagnostic, Span, plural};
use crate::ops::{Barrier, Modes, Scope, Semantics};

/// The kinds of undefined behaviour that a run detects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    DataRace,
    BarrierDivergence,
    OutOfBounds,
    UninitializedRead,
}

impl FaultKind {
    /// What `error[…]` says.
    pub fn code(self) -> &'static str {
        match self {
            Self::DataRace => "data-race",
            Self::BarrierDivergence => "barrier-divergence",
            Self::OutOfBounds => "out-of-bounds",
            Self::UninitializedRead => "uninitialized-read",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Cause {
    Race {
        memory: String,
        modes: Modes,
        earlier: Witness,
        /// The step of a barrier that ran between the two.
        barrier: Option<u32>,
    },
    /// `absent` is the position of an invocation that did not come, and `went` its step.
    Divergence {
        absent: u32,
        went: Option<(u32, Detour)>,
    },
    Index {
        variable: Option<Arc<str>>,
        index: i64,
        length: u32,
    },
    Overrun {
        memory: String,
        address: u64,
        size: Option<u64>,
    },
    Uninitialized {
        memory: String,
    },
}

/// What an invocation did instead of reaching a barrier.
#[derive(Clone, Copy, Debug)]
pub(super) enum Detour {
    Branched,
    Left,
    WaitsElsewhere,
}

/// Undefined behaviour at one instruction.
#[derive(Clone, Debug)]
pub struct Fault {
    pub(super) cause: Cause,
    pub(super) culprit: Witness,
}

impl Fault {
    pub fn kind(&self) -> FaultKind {
        match self.cause {
            Cause::Race { .. } => FaultKind::DataRace,
            Cause::Divergence { .. } => FaultKind::BarrierDivergence,
            Cause::Index { .. } | Cause::Overrun { .. } => FaultKind::OutOfBounds,
            Cause::Uninitialized { .. } => FaultKind::UninitializedRead,
        }
    }

    /// The memory that a race is in.
    pub fn modes(&self) -> Modes {
        if let Cause::Race { modes, .. } = self.cause { modes } else { Modes::empty() }
    }

    /// The message, pointing into the text that `program` was read from.
    pub fn diagnostic(&self, program: &Program, launch: &Launch) -> Diagnostic {
        let teller = Teller { program, launch };
        let (span, who) = (teller.span(self.culprit.site), teller.who(&self.culprit));
        let does = format!("{who} {}", verb(self.culprit.touch));
        let diagnostic = match &self.cause {
            Cause::Race { memory, modes, earlier, barrier } => {
                teller.race(&self.culprit, earlier, memory, *modes, *barrier)
            }
            Cause::Divergence { absent, went } => teller.divergence(&self.culprit, *absent, *went),
            Cause::Index { variable, index, length } => {
                let array = variable.as_ref().map_or("an array".into(), |name| format!("`{name}`"));
                Diagnostic::error(format!("index {index} is outside {array}, of length {length}"))
                    .label(span, format!("{does} element {index}"))
            }
            Cause::Overrun { memory, address, size } => {
                let error = Diagnostic::error(format!("byte {address} is outside {memory}"))
                    .label(span, format!("{does} it"));
                match size {
                    Some(0) => error.note(format!("{memory} is empty, or the case leaves it out")),
                    Some(size) => error.note(format!("it has {}", plural(*size as usize, "byte"))),
                    None => error,
                }
            }
            Cause::Uninitialized { memory } => {
                Diagnostic::error(format!("nothing has written {memory}"))
                    .label(span, format!("{does} it"))
            }
        };
        diagnostic.with_code(self.kind().code())
    }
}

fn verb(touch: Touch) -> &'static str {
    match touch {
        Touch::Read => "reads",
        Touch::Write => "writes",
        Touch::AtomicRead => "atomically reads",
        Touch::AtomicWrite => "atomically writes",
    }
}

struct Teller<'a> {
    program: &'a Program,
    launch: &'a Launch,
}

impl Teller<'_> {
    fn span(&self, site: u32) -> Span {
        self.program.spans[site as usize]
    }

    fn who(&self, witness: &Witness) -> String {
        let Witness { position, workgroup, .. } = witness;
        match self.launch.workgroup_count() {
            1 => format!("invocation {position}"),
            _ => format!("invocation {position} of workgroup {workgroup}"),
        }
    }

    fn race(
        &self,
        later: &Witness,
        earlier: &Witness,
        memory: &str,
        modes: Modes,
        barrier: Option<u32>,
    ) -> Diagnostic {
        let does = |witness: &Witness| format!("{} {}", self.who(witness), verb(witness.touch));
        let (span, earlier_span) = (self.span(later.site), self.span(earlier.site));
        let error = Diagnostic::error(format!("data race on {memory}"));
        let error = if span == earlier_span && span != Span::NONE {
            error.label(span, format!("{} it, and so does {}", does(later), self.who(earlier)))
        } else if span == Span::NONE || earlier_span == Span::NONE {
            let text = format!("{} it, and {} it", does(later), does(earlier));
            error.at(span).at(earlier_span).note(text)
        } else {
            let error = error.label(span, format!("{} it", does(later)));
            error.label(earlier_span, format!("{} it", does(earlier)))
        };
        if later.workgroup != earlier.workgroup || !self.launch.has_workgroups {
            return error.help("no barrier joins these invocations; make both accesses atomic");
        }
        if later.site == earlier.site && barrier.is_none() {
            return error.help("give each invocation a place of its own, or use an atomic");
        }
        let mut between = later.site.min(earlier.site)..later.site.max(earlier.site);
        let is_barrier =
            |&site: &u32| matches!(self.program.steps[site as usize], Step::Barrier(_));
        let shortfall = barrier.or_else(|| between.rfind(is_barrier)).and_then(|site| {
            match self.program.steps[site as usize] {
                Step::Barrier(barrier) => Some((self.span(site), shortfall(barrier, modes)?)),
                _ => None,
            }
        });
        let error = shortfall.into_iter().fold(error, |error, (span, why)| error.label(span, why));
        error.help(format!(
            "put this between them: @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, \
             mem_semantics=ACQ|REL, mem_modes={modes})"
        ))
    }

    fn divergence(&self, waiter: &Witness, absent: u32, went: Option<(u32, Detour)>) -> Diagnostic {
        let error = Diagnostic::error("only part of the workgroup reaches this barrier")
            .label(self.span(waiter.site), format!("{} waits here", self.who(waiter)));
        let absent = self.who(&Witness { position: absent, ..*waiter });
        match went.filter(|&(site, _)| self.span(site) != Span::NONE) {
            Some((site, detour)) => {
                let what = match detour {
                    Detour::Branched => "goes the other way here",
                    Detour::Left => "leaves here",
                    Detour::WaitsElsewhere => "waits here instead",
                };
                error.label(self.span(site), format!("{absent} {what}"))
            }
            None => error.note(format!("{absent} does not reach it")),
        }
    }
}

/// Why a barrier does not order `modes` for the workgroup.
fn shortfall(barrier: Barrier, modes: Modes) -> Option<String> {
    Some(if !barrier.modes.intersects(modes) {
        format!("this barrier lacks the mode `{modes}`")
    } else if barrier.execution_scope < Scope::Workgroup {
        format!("this barrier's execution scope is only {}", barrier.execution_scope)
    } else if barrier.memory_scope < Scope::Workgroup {
        format!("this barrier's memory scope is only {}", barrier.memory_scope)
    } else if !barrier.semantics.contains(Semantics::ACQ_REL) {
        "this barrier does not both release and acquire".to_owned()
    } else {
        return None;
    })
}

/// Why a run did not reach its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// At the last of the faults.
    Fault,
    OutOfFuel(Span),
    /// An operation that has no meaning here, or a limit.
    Refused(Box<Diagnostic>),
}
