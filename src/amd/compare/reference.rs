//! What the interpreter makes of one shader, or of two in a row, on one input.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::inputs::{choose_case, fit_to_hardware, vertices_in};
use crate::amd::isa::{DescriptorKind, Fact, Header};
use crate::case::{Case, Resource, WORDS_PER_ROW};
use crate::diag::Diagnostic;
use crate::equiv::Settings;
use crate::interp::{
    Conventions, Event, Fault, FaultKind, Generator, Inputs, Launch, Location, Machine, Options,
    Outcome, Program, ROWS_PER_WORKGROUP, Sample, SlackOptions, Stop, invent_layouts,
};
use crate::ir::{Shader, SystemValue};
use crate::ops::{IntrinsicOp, Modes, Stage, Traits};

type Judged<T> = Result<T, Diagnostic>;

pub(super) struct Reference<'a> {
    header: &'a Header,
    first: Option<Program>,
    last: Program,
    /// Whether the result depends on which invocations share a wave.
    sees_lanes: bool,
    has_offsets: bool,
    machine: Machine,
    fuel: u64,
    pub work: u64,
}

/// A value that a shader left in memory.
pub(super) struct Written {
    pub resource: Resource,
    pub address: u64,
    pub sample: Sample,
}

/// The inputs of one trial, and what must become of them.
pub(super) struct Run {
    pub case: Case,
    pub inputs: Inputs,
    pub written: Vec<Written>,
    pub events: Vec<Event>,
    pub discarded: Vec<u64>,
    pub reached: FixedBitSet,
    /// The second shader got rounded values, whose slack it knows nothing of.
    pub has_inexact_input: bool,
    reads_unwritten_input: bool,
}

impl<'a> Reference<'a> {
    pub fn new(shaders: &[&Shader], header: &'a Header, settings: Settings) -> Judged<Self> {
        let conventions = Conventions { layout: settings.layout, structs: invent_layouts(shaders) };
        let compile = |shader: &&Shader| Program::new(shader, &conventions, false);
        let (last, earlier) = shaders.split_last().expect("a shader");
        let first = earlier.first().map(compile).transpose().map_err(without_place)?;
        let last = compile(last)?;
        let insts = || {
            let functions = shaders.iter().flat_map(|shader| shader.functions.iter());
            functions.flat_map(|(_, func)| func.all_insts().map(move |inst| (func, inst)))
        };
        let system_values = shaders.iter().flat_map(|Shader { globals, .. }| {
            globals.variables_in(Modes::SYSTEM).filter_map(|var| {
                match globals.system_value(var)? {
                    SystemValue::Load(op) => Some(op),
                    _ => None,
                }
            })
        });
        let mut ops =
            insts().filter_map(|(func, inst)| func.as_intrinsic(inst)).chain(system_values);
        let sees_lanes = ops.any(|op| op.is(Traits::CONVERGENT) || op.name().contains("subgroup"));
        let has_offsets = insts().any(|(func, inst)| {
            matches!(
                func.as_intrinsic(inst),
                Some(IntrinsicOp::LoadBarycentricAtOffset | IntrinsicOp::InterpDerefAtOffset)
            )
        });
        let (machine, fuel) = (Machine::default(), settings.effort.fuel);
        Ok(Self { header, first, last, sees_lanes, has_offsets, machine, fuel, work: 0 })
    }

    pub fn effects(&self) -> FixedBitSet {
        self.last.effect_steps().collect()
    }

    /// A first run makes up inputs that suit their uses, which are then made possible on hardware.
    pub fn run(&mut self, seed: u64) -> Judged<Run> {
        let generator =
            Generator { seed, constants: self.last.compared_constants.as_slice().into() };
        let mut inputs = Inputs::generated(generator.clone());
        let case = choose_case(self.header, &self.last, self.sees_lanes, seed, &mut inputs);
        let first_case = match self.first {
            Some(_) => Case {
                invocations: vertices_in(self.header, self.last.stage, &mut inputs),
                ..case.clone()
            },
            None => case.clone(),
        };
        if self.header.linkage.has(Stage::Fragment) || self.header.linkage.has(Stage::TessEval) {
            let program = self.first.as_ref().unwrap_or(&self.last);
            let (launch, options) = (Launch::new(program, &first_case)?, plain(self.fuel));
            self.work += self.machine.run(program, &launch, &mut inputs, &options, None).steps;
            fit_to_hardware(self.header, &first_case, self.has_offsets, &mut inputs);
        }
        let mut run = Run {
            case,
            inputs,
            written: Vec::new(),
            events: Vec::new(),
            discarded: Vec::new(),
            reached: FixedBitSet::new(),
            has_inexact_input: false,
            reads_unwritten_input: false,
        };
        let outcome = if self.first.is_some() {
            self.run_pair(&mut run, &first_case, generator)?
        } else {
            self.run_last(&run.case, &mut run.inputs, &mut run.written)?
        };
        Ok(Run {
            events: outcome.events,
            discarded: outcome.discarded,
            reached: outcome.reached,
            ..run
        })
    }

    /// What leaves the shaders without a meaning on this input, though the interpreter got through.
    pub fn excuse(&mut self, run: &mut Run) -> Option<Diagnostic> {
        if self.first.is_some() {
            let reason = "the second shader reads what the first leaves undefined";
            return run.reads_unwritten_input.then(|| Diagnostic::error(reason));
        }
        let launch = Launch::new(&self.last, &run.case).ok()?;
        let options = Options { is_strict: true, ..plain(self.fuel) };
        let outcome = self.machine.run(&self.last, &launch, &mut run.inputs, &options, None);
        let is_harmful = |fault: &&Fault| match fault.kind() {
            FaultKind::DataRace => outcome.racy_modes.intersects(Modes::BUFFER | Modes::IMAGE),
            kind => kind == FaultKind::OutOfBounds,
        };
        outcome.faults.iter().find(is_harmful).map(|fault| faulty(fault, &self.last, &launch))
    }

    /// The second shader has inputs of its own, in which the first's outputs are the varyings.
    fn run_pair(
        &mut self,
        run: &mut Run,
        first_case: &Case,
        generator: Generator,
    ) -> Judged<Outcome> {
        let first = self.first.as_ref().expect("a first shader");
        let outcome = interpret(&mut self.machine, first, first_case, &mut run.inputs, self.fuel)
            .map_err(without_place)?;
        check_rows(self.header, first.stage, &outcome, &mut run.inputs)?;
        let each = u64::from(first_case.invocations.unwrap_or(1));
        let is_varying = |resource: &Resource| matches!(resource, Resource::Input(_));
        let share = |from: &Inputs, to: &mut Inputs| {
            words(from).filter(|it| !is_varying(it.0)).for_each(|it| to.set(it.0, it.1, it.2));
        };
        let (mut second, mut fed) = (Inputs::generated(generator), FxHashSet::default());
        share(&run.inputs, &mut second);
        for at in outcome.memory.written_words() {
            let (&Resource::Output(location), Some(sample)) =
                (run.inputs.resource(at.resource), outcome.memory.written(at, 4))
            else {
                continue;
            };
            let (row, component) = (at.address / 4 / WORDS_PER_ROW, at.address / 4 % WORDS_PER_ROW);
            let index = (row / each * ROWS_PER_WORKGROUP + row % each) * WORDS_PER_ROW + component;
            let (start, size) = outcome.memory.value_around(at);
            let slack = outcome.memory.slack(start, size);
            second.set(&Resource::Input(location), index, sample.value as u32);
            run.has_inexact_input |= !slack.is_exact();
            fed.extend((!slack.is_arbitrary()).then_some((Resource::Input(location), index)));
        }
        run.written = written(&outcome, &run.inputs);
        run.written.retain(|it| !matches!(it.resource, Resource::Output(_)));
        let outcome = self.run_last(&run.case, &mut second, &mut run.written)?;
        run.reads_unwritten_input =
            words(&second).any(|it| is_varying(it.0) && !fed.contains(&(it.0.clone(), it.1)));
        share(&second, &mut run.inputs);
        Ok(outcome)
    }

    fn run_last(
        &mut self,
        case: &Case,
        inputs: &mut Inputs,
        all_written: &mut Vec<Written>,
    ) -> Judged<Outcome> {
        let outcome = interpret(&mut self.machine, &self.last, case, inputs, self.fuel);
        self.work += outcome.as_ref().map_or(self.fuel / 16, |outcome| outcome.steps);
        let outcome = outcome?;
        check_rows(self.header, self.last.stage, &outcome, inputs)?;
        all_written.extend(written(&outcome, inputs));
        Ok(outcome)
    }
}

/// Each word that has been made up or set, with its memory and its index.
fn words(inputs: &Inputs) -> impl Iterator<Item = (&Resource, u64, u32)> {
    inputs.words().into_iter().map(|(id, index, word)| (inputs.resource(id), index, word))
}

/// Messages point only into the last shader.
fn without_place(error: Diagnostic) -> Diagnostic {
    Diagnostic { labels: Vec::new(), ..error }.note("in the shader that it is merged with")
}

fn faulty(fault: &Fault, program: &Program, launch: &Launch) -> Diagnostic {
    let mut reason = fault.diagnostic(program, launch);
    reason.message.insert_str(0, "the shader has a fault: ");
    reason
}

fn plain(fuel: u64) -> Options<'static> {
    Options { fuel, is_strict: false, buffer_ends: None, slack: None }
}

/// Runs a shader once for its races, and again for the slack of its results.
fn interpret(
    machine: &mut Machine,
    program: &Program,
    case: &Case,
    inputs: &mut Inputs,
    fuel: u64,
) -> Judged<Outcome> {
    let launch = Launch::new(program, case)?;
    let first = machine.run(program, &launch, inputs, &plain(fuel), None);
    // The emulator stops at a race in LDS.
    let is_racy_in_lds = first.racy_modes.intersects(Modes::SHARED);
    let is_fatal = |kind| {
        kind != FaultKind::UninitializedRead && (kind != FaultKind::DataRace || is_racy_in_lds)
    };
    if let Some(fault) = first.faults.iter().find(|fault| is_fatal(fault.kind())) {
        return Err(faulty(fault, program, &launch));
    }
    let slack = SlackOptions {
        frees_unwritten: true,
        ignores_nans: false,
        may_split_fma: true,
        frees_undefined: true,
        doubts_atomic_order: true,
        races: &first.races,
        watch: None,
    };
    let outcome = match first.stop {
        None => machine.run(
            program,
            &launch,
            inputs,
            &Options { slack: Some(slack), ..plain(fuel) },
            None,
        ),
        Some(_) => first,
    };
    match (&outcome.stop, outcome.doubt) {
        (None, None) => Ok(outcome),
        (Some(Stop::Refused(error)), _) => Err((**error).clone()),
        (Some(Stop::OutOfFuel(span)), _) => {
            Err(Diagnostic::error(format!("the shader has not ended after {fuel} steps")).at(*span))
        }
        (Some(Stop::Fault), _) => Err(Diagnostic::error("the shader has a fault")),
        (None, Some(span)) => Err(Diagnostic::error(
            "rounding, a race or an undefined value decides what the shader does here",
        )
        .at(span)),
    }
}

/// The interpreter's patches, primitives and buffers have no end, and hardware's do.
fn check_rows(header: &Header, stage: Stage, outcome: &Outcome, inputs: &mut Inputs) -> Judged<()> {
    let row_of = |index: u64| index / WORDS_PER_ROW % ROWS_PER_WORKGROUP;
    if let Some(vertices) = vertices_in(header, stage, inputs)
        && words(inputs)
            .any(|it| matches!(it.0, Resource::Input(_)) && row_of(it.1) >= vertices.into())
    {
        return Err(Diagnostic::error(format!(
            "the shader reads past its {vertices} input vertices"
        )));
    }
    let vertices = header.linkage.fact(Fact::VerticesOut).filter(|_| stage == Stage::TessCtrl);
    let is_past = |at: &Location| {
        matches!(inputs.resource(at.resource), Resource::Output(_))
            && vertices.is_some_and(|it| row_of(at.address / 4) >= it.into())
    };
    if outcome.memory.written_words().iter().any(is_past) {
        return Err(Diagnostic::error("the shader writes past the vertices of its patch"));
    }
    let is_past_array = |resource: &Resource| {
        header.bindings.iter().any(|it| match *resource {
            Resource::Buffer { set, binding, element } => {
                (set, binding, DescriptorKind::Buffer) == (it.set, it.binding, it.kind)
                    && element >= it.count
            }
            _ => false,
        })
    };
    if inputs.resources().any(is_past_array) {
        return Err(Diagnostic::error(
            "the shader indexes past the descriptors that the header lists",
        ));
    }
    let overruns = outcome.memory.extents().into_iter().any(|(id, end)| {
        let resource = inputs.resource(id);
        matches!(resource, Resource::Buffer { .. })
            && end > inputs.known(&resource.size(), 0).unwrap_or(u32::MAX).into()
    });
    if overruns {
        Err(Diagnostic::error("the shader goes past the size that it is told a buffer has"))
    } else {
        Ok(())
    }
}

/// Each inexact value, each other whole word or low half, and each byte that is left.
fn written(outcome: &Outcome, inputs: &Inputs) -> Vec<Written> {
    let (memory, mut values) = (&outcome.memory, Vec::new());
    for word in memory.written_words() {
        let bytes =
            (0..4).map(|byte| word.plus(byte)).filter(|&at| memory.written_byte(at).is_some());
        match bytes.clone().take_while(|&at| memory.slack(at, 1).is_exact()).last() {
            Some(last)
                if last.address % 2 == 1
                    && bytes.clone().count() as u64 == last.address % 4 + 1 =>
            {
                values.push((word, bytes.count()));
            }
            _ => values.extend(bytes.map(|at| memory.value_around(at))),
        }
    }
    values.dedup();
    let value = |(at, size): (Location, usize)| {
        Some(Written {
            resource: inputs.resource(at.resource).clone(),
            address: at.address,
            sample: memory.written(at, size)?,
        })
    };
    values.into_iter().filter_map(value).collect()
}
