//! One run of a shader on a case, as `nirt run` makes it.

use super::{
    Conventions, Event, Inputs, Launch, Location, Machine, Options, Outcome, Program, Sample, Stop,
    Tracer, invent_layouts,
};
use crate::case::{self, Buffer, Case, Data, Report, Resource};
use crate::diag::Diagnostic;
use crate::ir::{LayoutRule, Shader};

/// The choices that are not part of a case.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How buffers are laid out where the text does not say.
    pub layout: Option<LayoutRule>,
    /// The steps that subgroups may take in all.
    pub fuel: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { layout: None, fuel: 20_000_000 }
    }
}

/// The results of [`run`].
#[derive(Debug)]
pub struct Finished {
    pub report: Report,
    /// Faults, and whatever ended the run early. Warnings too.
    pub diagnostics: Vec<Diagnostic>,
    /// What the case gave, and all that was made up.
    pub inputs: Inputs,
    pub outcome: Outcome,
    pub launch: Launch,
}

/// Runs a valid shader. Inputs that `case` does not give are made up from its seed.
pub fn run(
    shader: &Shader,
    case: &Case,
    settings: Settings,
    tracer: Option<&mut Tracer<'_>>,
) -> Result<Finished, Diagnostic> {
    let mut structs = invent_layouts(&[shader]);
    structs.extend(case.structs.clone());
    let conventions = Conventions { layout: settings.layout, structs };
    let program = Program::new(shader, &conventions, tracer.is_some())?;
    let launch = Launch::new(&program, case)?;
    let mut inputs = Inputs::from_case(case);
    let options = Options { fuel: settings.fuel, is_strict: true, buffer_ends: None, slack: None };
    let outcome = Machine::default().run(&program, &launch, &mut inputs, &options, tracer);

    let gives_memory = !case.buffers.is_empty() || !case.push_constants.is_empty();
    let guess = program.guessed_struct.as_ref().filter(|_| gives_memory && case.structs.is_empty());
    let mut diagnostics = Vec::from_iter(guess.cloned());
    diagnostics.extend(outcome.faults.iter().map(|fault| fault.diagnostic(&program, &launch)));
    diagnostics.extend(outcome.stop.as_ref().and_then(|stop| {
        match stop {
            Stop::Fault => None,
            Stop::Refused(error) => Some((**error).clone()),
            Stop::OutOfFuel(span) => Some(
                Diagnostic::error(format!(
                    "the shader has not ended after {} steps",
                    settings.fuel
                ))
                .with_code("out-of-fuel")
                .label(*span, "it was here")
                .help("if the loop does end, allow more with --fuel"),
            ),
        }
    }));
    let report = report(&program, case, &mut inputs, &outcome);
    Ok(Finished { report, diagnostics, inputs, outcome, launch })
}

fn report(program: &Program, case: &Case, inputs: &mut Inputs, outcome: &Outcome) -> Report {
    let mut buffers: Vec<Buffer> = case.buffers.clone();
    let mut data = Vec::new();
    let written = outcome.memory.written_words();
    for locations in written.chunk_by(|a, b| a.resource == b.resource) {
        let words = locations.iter().map(|&at| (at.address / 4, final_word(at, inputs, outcome)));
        let resource = inputs.resource(locations[0].resource);
        match buffers.iter_mut().find(|it| Resource::buffer(it.set, it.binding) == *resource) {
            Some(buffer) => words.for_each(|(index, word)| buffer.words[index as usize] = word),
            None => data.extend(Data::runs(resource, words)),
        }
    }
    data.sort_by(|a, b| (&a.name, a.start).cmp(&(&b.name, b.start)));
    Report {
        buffers,
        data,
        events: outcome.events.iter().map(event).collect(),
        discarded: outcome.discarded.clone(),
        stage: program.stage,
        ..Report::default()
    }
}

fn final_word(location: Location, inputs: &Inputs, outcome: &Outcome) -> u32 {
    let initial = inputs.known_word(location.resource, location.address / 4).unwrap_or(0);
    u32::from_le_bytes(std::array::from_fn(|byte| {
        let written = outcome.memory.written_byte(location.plus(byte as u64));
        written.unwrap_or(initial.to_le_bytes()[byte])
    }))
}

fn event(event: &Event) -> case::Event {
    let words = |sample: &Sample| {
        let halves = [sample.value as u32, (sample.value >> 32) as u32];
        halves.into_iter().take(if sample.bits == 64 { 2 } else { 1 })
    };
    let outputs = event.outputs.chunk_by(|a, b| a.location == b.location).flat_map(|outputs| {
        let words = outputs.iter().map(|it| (it.component.into(), it.sample.value as u32));
        Data::runs(&Resource::Output(outputs[0].location), words)
    });
    case::Event {
        invocation: event.invocation,
        name: event.name.to_string(),
        arguments: event.arguments.iter().flat_map(words).collect(),
        outputs: outputs.collect(),
    }
}
