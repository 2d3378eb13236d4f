//! The registers of one wave.

use super::code::Code;
use super::counters::Counters;
use super::export::Port;
use super::hazards::Hazards;
use super::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::amd::isa::{Machine, Operand, Register, Registers, Type, Value};
pub(super) use crate::interp::lanes as each_lane;
use crate::num::{self, Rounding, mask};
pub(super) use crate::ops::MAX_LANES;

/// What registers and memory hold until they are written: unlikely to pass for a right result.
pub(super) const JUNK: u32 = 0xdead_beef;

/// A value for each lane.
pub(super) type Lanes<T> = [T; MAX_LANES];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Running,
    AtBarrier,
    Ended,
}

pub(super) struct Wave {
    pub machine: Machine,
    /// Its place in its workgroup.
    pub index: usize,
    pub state: State,
    /// The statement that is being executed.
    pub statement: u32,
    /// The statement that runs after it.
    pub next: u32,
    pub scc: bool,
    /// The MODE hardware register.
    pub mode: u32,
    pub counters: Counters,
    pub hazards: Hazards,
    pub port: Port,
    scalars: [u32; 256],
    vectors: Vec<Lanes<u32>>,
}

impl Wave {
    /// A wave whose first `active` lanes run.
    pub fn new(code: &Code, index: usize, active: u32) -> Self {
        let header = code.header();
        let mut wave = Self {
            machine: header.machine,
            index,
            state: State::Running,
            statement: 0,
            next: 0,
            scc: false,
            mode: header.float_mode.0.into(),
            counters: Counters::new(header.machine.target),
            hazards: Hazards::default(),
            port: Port::default(),
            scalars: [JUNK; 256],
            vectors: vec![[JUNK; MAX_LANES]; code.vgprs],
        };
        wave.set_scalars(Register::EXEC.and_next(2), mask(active.min(wave.machine.lanes()) as u8));
        wave.set_scalars(Register::SHARED_BASE.and_next(2), SHARED_APERTURE);
        wave.set_scalars(Register::PRIVATE_BASE.and_next(2), PRIVATE_APERTURE);
        wave
    }

    pub fn lanes(&self) -> usize {
        self.machine.lanes() as usize
    }

    pub fn exec(&self) -> u64 {
        self.lane_mask(Register::EXEC)
    }

    pub fn vcc(&self) -> u64 {
        self.lane_mask(Register::VCC)
    }

    fn lane_mask(&self, first: Register) -> u64 {
        let [low, high] = [0, 1].map(|word| u64::from(self.scalars[first.index() + word]));
        (high << 32 | low) & mask(self.lanes() as u8)
    }

    pub fn set_exec(&mut self, lanes: u64) {
        self.set_scalars(Registers::exec(self.machine.wave_size), lanes);
    }

    pub fn scalar(&self, register: Register) -> u32 {
        match register {
            Register::NULL => 0,
            Register::SCC => self.scc.into(),
            Register::VCCZ => (self.vcc() == 0).into(),
            Register::EXECZ => (self.exec() == 0).into(),
            _ => self.scalars[register.number()],
        }
    }

    /// The first one or two words.
    pub fn scalars(&self, registers: Registers) -> u64 {
        let high = if registers.count > 1 { self.scalar(registers.first.plus(1)) } else { 0 };
        u64::from(high) << 32 | u64::from(self.scalar(registers.first))
    }

    pub fn set_scalar(&mut self, register: Register, value: u32) {
        self.scalars[register.number()] = value;
    }

    /// Writes one or two words.
    pub fn set_scalars(&mut self, registers: Registers, value: u64) {
        self.set_scalar(registers.first, value as u32);
        if registers.count > 1 {
            self.set_scalar(registers.first.plus(1), (value >> 32) as u32);
        }
    }

    pub fn vector(&self, register: Register) -> &Lanes<u32> {
        &self.vectors[register.number()]
    }

    pub fn vector_mut(&mut self, register: Register) -> &mut Lanes<u32> {
        &mut self.vectors[register.number()]
    }

    /// An operand that is the same in every lane. `off` is 0.
    pub fn uniform(&self, operand: &Operand, ty: Type) -> u64 {
        match operand.value {
            Value::Registers(registers) => self.scalars(registers),
            Value::Constant(constant) => constant.bits(ty),
            Value::Immediate(bits) => bits.into(),
            _ => 0,
        }
    }

    /// The words of a descriptor.
    pub fn descriptor<const N: usize>(&self, operand: &Operand) -> [u32; N] {
        let first = operand.registers().map_or(Register::NULL, |registers| registers.first);
        std::array::from_fn(|word| self.scalar(first.plus(word as u16)))
    }

    /// Up to four words of one lane's VGPRs. `off` is 0.
    pub fn in_lane(&self, operand: &Operand, lane: usize) -> u128 {
        let registers = operand.registers().into_iter().flat_map(Registers::iter).take(4);
        registers.enumerate().map(|(at, it)| u128::from(self.vector(it)[lane]) << (32 * at)).sum()
    }

    pub fn set_in_lane(&mut self, registers: Registers, lane: usize, value: u128) {
        for (at, register) in registers.iter().enumerate().take(4) {
            self.vector_mut(register)[lane] = (value >> (32 * at)) as u32;
        }
    }

    /// How MODE says that floats of this width are computed.
    pub fn float_mode(&self, bits: u8) -> num::FloatMode {
        let field = self.mode >> if bits == 32 { 0 } else { 2 };
        let roundings = [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];
        num::FloatMode {
            rounding: roundings[field as usize & 3],
            flush_denormals: field >> 4 & 3 != 3,
        }
    }
}
