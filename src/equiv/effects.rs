//! Compares all that two runs did.

use super::Side;
use crate::case::{Resource, show_word};
use crate::diag::{Diagnostic, Span};
use crate::interp::{
    Event, Fault, FaultKind, Hint, Inputs, Launch, Location, Outcome, Program, Sample, Slack, Stop,
};
use crate::ops::Stage;

/// Something that the second run did, and that the first one rules out.
pub(super) enum Finding {
    Fault(Fault),
    Hang {
        span: Span,
        steps: [u64; 2],
    },
    /// What each run left at a place, and where it stored that; `None` is nothing.
    Memory {
        location: Location,
        values: [Option<u64>; 2],
        bits: u8,
        writers: [Option<Span>; 2],
    },
    Event([Option<Event>; 2]),
    Discard {
        invocation: u64,
        by: Side,
    },
}

pub(super) fn first_difference(
    before: &Outcome,
    after: &Outcome,
    inputs: &mut Inputs,
) -> Option<Finding> {
    if let Some(Stop::OutOfFuel(span)) = after.stop {
        return Some(Finding::Hang { span, steps: [before.steps, after.steps] });
    }
    let fault = after.faults.iter().find(|fault| is_new(fault, before));
    fault
        .cloned()
        .map(Finding::Fault)
        .or_else(|| discards(before, after))
        .or_else(|| events(before, after))
        .or_else(|| memory(before, after, inputs))
}

fn is_new(fault: &Fault, before: &Outcome) -> bool {
    match fault.kind() {
        FaultKind::BarrierDivergence => true,
        _ if before.has_vague_read => false,
        FaultKind::DataRace => !before.racy_modes.intersects(fault.modes()),
        FaultKind::UninitializedRead if !before.racy_modes.is_empty() => false,
        kind => !before.has_fault(kind),
    }
}

fn discards(before: &Outcome, after: &Outcome) -> Option<Finding> {
    let only_in = |a: &Outcome, b: &Outcome, by| {
        let &invocation = a.discarded.iter().find(|row| b.discarded.binary_search(row).is_err())?;
        Some(Finding::Discard { invocation, by })
    };
    only_in(before, after, Side::Before).or_else(|| only_in(after, before, Side::After))
}

fn admits(before: Sample, after: Sample) -> bool {
    before.bits == after.bits
        && before.slack.admits(before.value, after.value, after.slack, before.bits)
}

/// The first argument or output in which `after` differs, with both values.
fn event_detail(
    before: &Event,
    after: &Event,
    stage: Stage,
) -> Option<(String, Sample, Option<Sample>)> {
    let is_wrong = |old: Sample, new: Option<Sample>| {
        !old.slack.is_arbitrary() && !new.is_some_and(|new| admits(old, new))
    };
    let arguments = before
        .arguments
        .iter()
        .enumerate()
        .map(|(at, &old)| (at, old, after.arguments.get(at).copied()));
    if let Some((at, old, new)) = arguments.into_iter().find(|&(_, old, new)| is_wrong(old, new)) {
        return Some((format!("scalar {at} of its sources"), old, new));
    }
    before.outputs.iter().find_map(|old| {
        let mut outputs = after.outputs.iter();
        let new =
            outputs.find(|new| (new.location, new.component) == (old.location, old.component));
        let new = new.map(|new| new.sample);
        is_wrong(old.sample, new).then(|| {
            let name = Resource::Output(old.location).describe(stage);
            (
                format!("{name}.{}", ['x', 'y', 'z', 'w'][usize::from(old.component)]),
                old.sample,
                new,
            )
        })
    })
}

fn events(before: &Outcome, after: &Outcome) -> Option<Finding> {
    (0..before.events.len().max(after.events.len())).find_map(|at| {
        let pair = match [before.events.get(at), after.events.get(at)] {
            [Some(old), Some(new)] if old.invocation < new.invocation => [Some(old), None],
            [Some(old), Some(new)] if old.invocation > new.invocation => [None, Some(new)],
            [Some(old), Some(new)]
                if old.name == new.name && event_detail(old, new, Stage::Geometry).is_none() =>
            {
                return None;
            }
            pair => pair,
        };
        Some(Finding::Event(pair.map(|event| event.cloned())))
    })
}

fn memory(before: &Outcome, after: &Outcome, inputs: &mut Inputs) -> Option<Finding> {
    let (old, new) = (&before.memory, &after.memory);
    let mut unlike = old.writes_unlike(new).chain(new.writes_unlike(old));

    let byte = unlike.find(|&byte| {
        // After a race, a word holds one of the values that were stored to it.
        if let Some(contenders) = before.contenders.get(&byte.word()) {
            let last = final_value(after, byte.word(), 4, inputs);
            let was_written = new.written_byte(byte).is_some();
            return was_written && !contenders.iter().any(|&contender| admits(contender, last));
        }
        // What nothing wrote to an output is undefined; other memory keeps what it held.
        let resource = inputs.resource(byte.resource);
        let is_output =
            matches!(resource, Resource::Output(_)) || *resource == Resource::named("payload sent");
        if is_output && old.written_byte(byte).is_none() {
            return false;
        }
        let (start, size) = old.value_around(byte);
        let is_unread = is_output && inputs.known_word(byte.resource, byte.address / 4).is_none();
        let [old, new] = [before, after].map(|outcome| final_value(outcome, start, size, inputs));
        !old.slack.is_arbitrary()
            && (is_unread && after.memory.written_byte(byte).is_none() || !admits(old, new))
    })?;
    let (location, size) =
        Some(old.value_around(byte)).filter(|&(_, size)| size > 1).unwrap_or((byte.word(), 4));
    let values = [before, after].map(|outcome| {
        outcome
            .memory
            .written_byte(byte)
            .map(|_| final_value(outcome, location, size, inputs).value)
    });
    let writers = [before.last_writer, after.last_writer];
    Some(Finding::Memory { location, values, bits: size as u8 * 8, writers })
}

/// What a place holds after a run, written or not.
fn final_value(outcome: &Outcome, start: Location, size: usize, inputs: &mut Inputs) -> Sample {
    let mut byte = |at: Location| {
        let initial = || {
            inputs.word(at.resource, at.address / 4, Hint::WORD).to_le_bytes()
                [at.address as usize % 4]
        };
        outcome.memory.written_byte(at).unwrap_or_else(initial)
    };
    let value = (0..size as u64).map(|at| u64::from(byte(start.plus(at))) << (at * 8)).sum();
    let is_inexact = outcome.memory.value_around(start).1 == size;
    let slack = if is_inexact { outcome.memory.slack(start, size) } else { Slack::EXACT };
    Sample { value, bits: size as u8 * 8, slack }
}

impl Finding {
    pub fn diagnostic(
        &self,
        after: &Program,
        launch: &Launch,
        inputs: &Inputs,
    ) -> (Diagnostic, Side) {
        let different = |message: String| Diagnostic::error(message).with_code("different");
        let show =
            |value: Option<u64>, bits| value.map_or("nothing".to_owned(), |it| show_word(it, bits));
        let both = |error: Diagnostic, [old, new]: [Option<u64>; 2], bits| {
            error
                .note(format!("before: {}", show(old, bits)))
                .note(format!(" after: {}", show(new, bits)))
        };
        match self {
            Self::Fault(fault) => {
                let mut error = fault.diagnostic(after, launch);
                error.message.insert_str(0, "only the second shader has a fault: ");
                (error, Side::After)
            }
            &Self::Hang { span, steps: [old, new] } => {
                let error =
                    different("the second shader does not end".into()).label(span, "it was here");
                (
                    error.note(format!("it was stopped after {new} steps; the first takes {old}")),
                    Side::After,
                )
            }
            &Self::Memory { location, values, bits, writers } => {
                let place =
                    inputs.resource(location.resource).describe_byte(location.address, after.stage);
                let error = both(different(format!("the shaders differ in {place}")), values, bits);
                match writers {
                    [_, Some(span)] if values[1].is_some() => {
                        (error.label(span, "the second shader stores it here"), Side::After)
                    }
                    [span, _] => (
                        error.label(span.unwrap_or_default(), "only the first shader stores it"),
                        Side::Before,
                    ),
                }
            }
            Self::Event([Some(old), Some(new)]) => {
                let who = format!("invocation {}", old.invocation);
                let error = match event_detail(old, new, after.stage)
                    .filter(|_| old.name == new.name)
                {
                    Some((what, a, b)) => {
                        let error = different(format!("`{}` in {who} differs in {what}", old.name));
                        both(error, [Some(a.value), b.map(|it| it.value)], a.bits)
                    }
                    None => {
                        different(format!("{who} does `{}` instead of `{}`", new.name, old.name))
                    }
                };
                (error.at(new.span), Side::After)
            }
            Self::Event([old, new]) => {
                let side = if old.is_some() { Side::Before } else { Side::After };
                let event = old.as_ref().or(new.as_ref()).expect("one side has the event");
                let message = format!(
                    "only the {} shader does this `{}`, in invocation {}",
                    ordinal(side),
                    event.name,
                    event.invocation
                );
                (different(message).at(event.span), side)
            }
            &Self::Discard { invocation, by } => (
                different(format!(
                    "only the {} shader discards fragment {invocation}",
                    ordinal(by)
                )),
                by,
            ),
        }
    }
}

fn ordinal(side: Side) -> &'static str {
    if side == Side::Before { "first" } else { "second" }
}
