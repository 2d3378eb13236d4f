//! Branches, waits, barriers and hardware registers.

use super::code::Step;
use super::counters::Queue;
use super::fault::{Fault, Outcome};
use super::group::Core;
use super::wave::State;
use crate::amd::isa::{Dependencies, HardwareRegister, Register, Type, Value, WaitCounts, op};
use crate::num::mask;

impl Core<'_, '_> {
    pub fn control(&mut self, step: &Step) -> Outcome {
        let (wave, immediate) = (&mut *self.wave, step.instruction.immediate());
        if let Some(&Value::Label(target)) = step.instruction.sources.first().map(|it| &it.value) {
            let is_taken = match step.instruction.opcode {
                op::s_cbranch_scc0 => !wave.scc,
                op::s_cbranch_scc1 => wave.scc,
                op::s_cbranch_vccz => wave.vcc() == 0,
                op::s_cbranch_vccnz => wave.vcc() != 0,
                op::s_cbranch_execz => wave.exec() == 0,
                op::s_cbranch_execnz => wave.exec() != 0,
                _ => true,
            };
            wave.next = if is_taken { target } else { wave.next };
            return Ok(());
        }
        match step.instruction.opcode {
            op::s_endpgm => {
                wave.counters.order_lds();
                wave.state = State::Ended;
            }
            op::s_barrier => wave.state = State::AtBarrier,
            op::s_waitcnt => wave.counters.wait(WaitCounts::decode(immediate, wave.machine.target)),
            op::s_waitcnt_depctr
                if Dependencies::decode(immediate).contains(Dependencies::VM_VSRC) =>
            {
                wave.counters.order_lds();
            }
            op::s_round_mode => wave.mode = wave.mode & !0x0f | immediate & 15,
            op::s_denorm_mode => wave.mode = wave.mode & !0xf0 | (immediate & 15) << 4,
            op::s_sendmsg => return self.message(immediate),
            op::s_trap | op::s_code_end => return Err(Fault::new("trap", "the wave traps")),
            _ => {}
        }
        Ok(())
    }

    /// Runs a SOPK instruction that waits or reaches a hardware register, if `step` is one.
    pub fn scalar_control(&mut self, step: &Step) -> Option<Outcome> {
        let (instruction, wave) = (step.instruction, &mut *self.wave);
        let count = instruction.immediate().min(u8::MAX.into()) as u8;
        let none = wave.machine.info().max_counts;
        match instruction.opcode {
            op::s_waitcnt_vscnt => wave.counters.drain(Queue::Store, count),
            op::s_waitcnt_vmcnt => wave.counters.drain(Queue::Vector, count),
            op::s_waitcnt_expcnt => wave.counters.drain(Queue::Export, count),
            op::s_waitcnt_lgkmcnt => wave.counters.wait(WaitCounts { lgkm: count, ..none }),
            op::s_getreg_b32 | op::s_setreg_b32 | op::s_setreg_imm32_b32 => {
                return Some(self.hardware_register(step));
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    fn hardware_register(&mut self, step: &Step) -> Outcome {
        let (instruction, wave) = (step.instruction, &mut *self.wave);
        let field = HardwareRegister::decode(instruction.immediate());
        let home = match field.id {
            HardwareRegister::FLAT_SCRATCH_LO => Some(Register::FLAT_SCRATCH),
            HardwareRegister::FLAT_SCRATCH_HI => Some(Register::FLAT_SCRATCH.plus(1)),
            _ => None,
        };
        let old = match (home, field.id) {
            (Some(register), _) => wave.scalar(register),
            (_, HardwareRegister::MODE) => wave.mode,
            (_, HardwareRegister::SHADER_CYCLES) => self.device.executed_instructions as u32,
            (_, id) => return Err(Fault::unsupported(format_args!("hardware register {id}"))),
        };
        let bits = (mask(field.size as u8) << field.offset) as u32;
        if let Some(result) = instruction.results.first() {
            wave.set_scalar(result.first, (old & bits) >> field.offset);
            return Ok(());
        }
        let value = (wave.uniform(&instruction.sources[1], Type::B32) as u32) << field.offset;
        let new = old & !bits | value & bits;
        match home {
            Some(register) => wave.set_scalar(register, new),
            None if field.id == HardwareRegister::MODE => wave.mode = new,
            None => {}
        }
        Ok(())
    }
}
