//! Runs the waves of one workgroup in turns.

use super::code::{Code, Step};
use super::counters::Queue;
use super::device::Device;
use super::fault::{Fault, Outcome};
use super::lds::Lds;
use super::wave::{State, Wave};
use crate::amd::isa::{Encoding, Form, Type, op};
use crate::diag::Diagnostic;

/// How many statements a wave runs before the next has its turn, so that one may wait for another.
const TURN: u32 = 1 << 12;
/// After this many statements, a workgroup is taken to be stuck.
const MAX_STEPS: u64 = 1 << 25;

pub(super) struct Group {
    pub waves: Vec<Wave>,
    pub lds: Lds,
}

/// All that an instruction can reach.
pub(super) struct Core<'a, 'c> {
    pub code: &'a Code<'a>,
    pub device: &'a mut Device<'c>,
    pub lds: &'a mut Lds,
    pub wave: &'a mut Wave,
}

impl Group {
    /// A workgroup of `invocations`, whose waves have no arguments yet.
    pub fn new(code: &Code, invocations: u32) -> Self {
        let lanes = code.header().machine.lanes();
        let wave = |index: u32| Wave::new(code, index as usize, invocations - index * lanes);
        let waves: Vec<_> = (0..invocations.div_ceil(lanes)).map(wave).collect();
        Self { lds: Lds::new(code.header().lds_bytes, waves.len()), waves }
    }

    /// Runs every wave to its end. `name` says which workgroup this is.
    pub fn run(&mut self, code: &Code, device: &mut Device, name: &str) -> Result<(), Diagnostic> {
        let mut steps = 0;
        loop {
            for wave in self.waves.iter_mut().filter(|wave| wave.state == State::Running) {
                let mut core = Core { code, device, lds: &mut self.lds, wave };
                core.take_turn(&mut steps).map_err(|fault| {
                    let diagnostic = fault.locate(code.program, wave.statement);
                    diagnostic.note(format!("in wave {} of {name}", wave.index))
                })?;
            }
            if self.waves.iter().all(|wave| wave.state == State::Ended) {
                return Ok(());
            }
            if self.waves.iter().all(|wave| wave.state != State::Running) {
                self.pass_barrier();
            }
        }
    }

    fn pass_barrier(&mut self) {
        self.lds.publish(self.waves.iter().map(|wave| wave.counters.lds_ordered()));
        for wave in self.waves.iter_mut().filter(|wave| wave.state == State::AtBarrier) {
            wave.state = State::Running;
        }
    }
}

impl<'a> Core<'a, '_> {
    fn take_turn(&mut self, steps: &mut u64) -> Outcome {
        for _ in 0..TURN {
            if self.wave.state != State::Running {
                break;
            }
            let step = self.fetch()?;
            self.execute(step)?;
            *steps += 1;
        }
        if *steps > MAX_STEPS {
            let message = format!("the workgroup has not ended after {MAX_STEPS} instructions");
            return Err(Fault::new("step-limit", message));
        }
        Ok(())
    }

    /// Moves on to the next statement, and checks that it may run now.
    fn fetch(&mut self) -> Outcome<&'a Step<'a>> {
        let (wave, steps) = (&mut *self.wave, &self.code.steps);
        let Some(step) = steps.get(wave.next as usize) else {
            return Err(Fault::out_of_bounds("the wave runs past the last instruction")
                .help("end the program with `s_endpgm`"));
        };
        (wave.statement, wave.next) = (wave.next, wave.next + 1);
        if step.instruction.modifiers.form != Form::DualSecond {
            wave.hazards.issue(steps, wave.statement, wave.machine.target)?;
        }
        if step.encoding == Encoding::Vinterp {
            wave.counters.drain(Queue::Export, step.instruction.modifiers.wait);
        }
        if wave.counters.may_block(step) {
            let queue = match step.encoding {
                Encoding::Ds => Some(Queue::Lds),
                Encoding::LdsParameter => Some(Queue::Export),
                encoding => encoding.is_vector_memory().then_some(Queue::Vector),
            };
            wave.counters.check(step, lanes_used(wave, step), queue)?;
        }
        self.device.executed_instructions += u64::from(step.is_counted);
        Ok(step)
    }

    fn execute(&mut self, step: &'a Step<'a>) -> Outcome {
        match step.encoding {
            Encoding::Sopp => self.control(step),
            Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopk | Encoding::Sopc => self.scalar(step),
            Encoding::Smem => self.scalar_load(step),
            Encoding::Ds => self.lds_access(step),
            Encoding::Buffer | Encoding::Global | Encoding::Flat | Encoding::Scratch => {
                self.vector_access(step)
            }
            Encoding::Vop1 | Encoding::Vop2
                if step.instruction.modifiers.form == Form::DualFirst =>
            {
                let second = self.fetch()?;
                self.wave.dual(step, second)
            }
            Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc | Encoding::Vop3 | Encoding::Vop3p => {
                self.wave.vector_alu(step)
            }
            Encoding::Image => self.image(step),
            Encoding::Export => self.export(step),
            Encoding::Vintrp | Encoding::LdsParameter => self.read_attribute(step),
            Encoding::Vinterp => self.interpolate(step),
        }
    }
}

/// The lanes in which a step reads or writes VGPRs.
fn lanes_used(wave: &Wave, step: &Step) -> u64 {
    match step.instruction.opcode {
        op::v_readlane_b32 | op::v_writelane_b32 => {
            1 << (wave.uniform(&step.instruction.sources[1], Type::B32) % wave.lanes() as u64)
        }
        _ => wave.exec(),
    }
}
