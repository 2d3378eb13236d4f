//! Dependencies that hardware does not interlock, so that software must keep them apart.

use smallvec::SmallVec;

use super::code::Step;
use super::fault::{Fault, Outcome};
use crate::amd::isa::{
    Dependencies, Encoding, Flags, Operand, Operation, Register, Registers, Target, Value, op,
};
use crate::diag::plural;

/// No hazard reaches over more instructions than this.
const WINDOW: u32 = 5;

/// A recent instruction, and how many wait states have passed since.
#[derive(Clone, Copy)]
struct Recent {
    statement: u32,
    distance: u32,
}

#[derive(Default)]
pub(super) struct Hazards {
    recent: SmallVec<[Recent; WINDOW as usize + 1]>,
}

impl Hazards {
    /// Checks a statement against those just before it, and then remembers it.
    pub fn issue(&mut self, steps: &[Step], statement: u32, target: Target) -> Outcome {
        match target {
            Target::Gfx803 | Target::Gfx900 => self.count_wait_states(steps, statement, target),
            Target::Gfx1030 => Ok(()),
            Target::Gfx1100 => self.follow_transcendentals(steps, statement),
        }
    }

    fn count_wait_states(&mut self, steps: &[Step], statement: u32, target: Target) -> Outcome {
        let step = &steps[statement as usize];
        for recent in &self.recent {
            let earlier = &steps[recent.statement as usize];
            if let Some((needed, why)) = wait_states(earlier, step, target)
                && recent.distance < needed
            {
                let states = plural(needed as usize, "wait state");
                return Err(Fault::new("hazard", format!("{why} needs {states} on {target}"))
                    .with(recent.statement, format!("{} since this", recent.distance))
                    .help(format!("put `s_nop {}` between them", needed - recent.distance - 1)));
            }
        }
        let is_nop = step.instruction.opcode == op::s_nop;
        self.advance(if is_nop { (step.instruction.immediate() & 15) + 1 } else { 1 });
        self.recent.push(Recent { statement, distance: 0 });
        Ok(())
    }

    /// On gfx1100 a transcendental's result is not forwarded to the VALU instructions after it.
    fn follow_transcendentals(&mut self, steps: &[Step], statement: u32) -> Outcome {
        let step = &steps[statement as usize];
        if !step.encoding.is_valu() {
            let waits = step.instruction.opcode == op::s_waitcnt_depctr
                && Dependencies::decode(step.instruction.immediate())
                    .contains(Dependencies::VA_VDST);
            if waits || !(step.encoding.is_salu() || step.encoding == Encoding::Smem) {
                self.recent.clear();
            }
            return Ok(());
        }
        let feeds =
            |recent: &&Recent| overlap(&steps[recent.statement as usize].writes, &step.reads);
        if let Some(recent) = self.recent.iter().find(feeds) {
            let message = "the result of a transcendental is used too early on gfx1100";
            return Err(Fault::new("hazard", message)
                .with(recent.statement, "computed here")
                .help("put `s_waitcnt_depctr 0xfff` between them"));
        }
        self.recent
            .retain(|recent| !overlap(&steps[recent.statement as usize].writes, &step.writes));
        self.advance(1);
        if step.info.has(Flags::TRANSCENDENTAL) {
            self.recent.drain(..self.recent.len().saturating_sub(1));
            self.recent.push(Recent { statement, distance: 0 });
        }
        Ok(())
    }

    fn advance(&mut self, states: u32) {
        self.recent.retain(|recent| {
            recent.distance += states;
            recent.distance < WINDOW
        });
    }
}

fn overlap(some: &[Registers], others: &[Registers]) -> bool {
    some.iter().any(|a| others.iter().any(|&b| a.overlaps(b)))
}

/// How many wait states GCN needs between two instructions, and for what.
fn wait_states(earlier: &Step, later: &Step, target: Target) -> Option<(u32, &'static str)> {
    let writes = |registers: Registers| overlap(&earlier.writes, &[registers]);
    let feeds = |source: usize| {
        later.instruction.sources.get(source).and_then(Operand::registers).is_some_and(writes)
    };
    let opcode = later.instruction.opcode;
    if earlier.encoding.is_salu() {
        let is_affected = opcode == op::s_sendmsg || target == Target::Gfx900;
        let applies = is_affected && later.info.has(Flags::READS_M0) && writes(Register::M0.into());
        return applies.then_some((1, "reading `m0` after a scalar write"));
    }
    if !earlier.encoding.is_valu() {
        let data = wide_store_data(earlier).filter(|_| later.encoding.is_valu())?;
        return overlap(&later.writes, &[data]).then_some((1, "overwriting a wide store's data"));
    }
    let has_dpp = later.instruction.modifiers.dpp().is_some();
    if later.encoding.is_vector_memory() {
        let applies = later.reads.iter().any(|&read| !read.is_vector() && writes(read));
        applies.then_some((5, "a memory instruction that reads an SGPR which the VALU wrote"))
    } else if matches!(opcode, op::v_readlane_b32 | op::v_writelane_b32) {
        feeds(1).then_some((4, "selecting a lane by an SGPR that the VALU wrote"))
    } else if later.encoding.is_valu() && later.info.has(Flags::READS_VCC) {
        writes(Register::VCC.into()).then_some((4, "`v_div_fmas` after a VALU write of `vcc`"))
    } else if has_dpp && writes(Register::EXEC.into()) {
        Some((5, "DPP after a VALU write of `exec`"))
    } else {
        (has_dpp && feeds(0)).then_some((2, "DPP on a VGPR that the VALU wrote"))
    }
}

/// The data of a store of more than two words, which is read a cycle late.
fn wide_store_data(step: &Step) -> Option<Registers> {
    let sources = &step.instruction.sources;
    let data = match (step.info.operation, step.encoding) {
        (Operation::Store(_), Encoding::Buffer) => {
            sources.first().filter(|_| matches!(sources[3].value, Value::Constant(_)))
        }
        (Operation::Store(_), Encoding::Global | Encoding::Flat | Encoding::Scratch) => {
            sources.get(1)
        }
        _ => None,
    };
    data?.registers().filter(|registers| registers.count > 2)
}
