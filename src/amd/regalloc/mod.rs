//! Register allocation.
//!
//! Every temporary keeps one place for its whole life. Temporaries that phis and copies connect
//! are coalesced into groups as far as their liveness allows, and each group takes the first
//! registers that are free throughout. If a file overflows, the temporaries that are used least
//! for their length move to spill slots, and allocation starts again. Slots are files like the
//! others, so they are coalesced and shared in the same way.

mod check;
mod coalesce;
mod color;
mod copies;
mod crowding;
mod scratch;
mod spill;
mod sweep;

use super::isa::{Register, Registers, op};
use super::mir::{File, Inst, Liveness, Operand, Pressure, Program, Reg, peak};
use super::occupancy;
use crate::diag::Diagnostic;
use coalesce::Groups;
use color::Coloring;
use crowding::Crowding;

pub use check::check_assignment;

/// Registers above all others, which copies and late fixes may use for a moment.
const SPARE_SGPRS: u32 = 3;
const SPARE_VGPRS: u32 = 2;
/// Each time that spilling was not enough, it aims this much lower.
const MARGIN: u32 = 6;
/// A program that lacks this many VGPRs spills however it is selected.
const HOPELESS: u32 = 48;

/// A place for every word.
pub struct Assignment {
    /// A [`Register`]'s number, or a slot's.
    pub places: Vec<u32>,
    /// The first of the VGPRs whose lanes are the scalar slots.
    lanes: Register,
    vector_slots: u32,
    pub spare_sgpr: Register,
    spare_vgpr: Register,
}

impl Assignment {
    fn place(&self, reg: Reg) -> Reg {
        match reg.file {
            File::Physical => reg,
            File::ScalarSlot | File::VectorSlot => {
                Reg { first: self.places[reg.first as usize], ..reg }
            }
            _ => Reg { file: File::Physical, first: self.places[reg.first as usize], ..reg },
        }
    }
}

/// A file that has too few registers.
struct Overflow {
    file: File,
    limit: u32,
    needed: u32,
}

/// Finds registers for `program`. Without `may_spill`, it gives up where code that holds fewer
/// values at once could avoid spilling.
pub fn assign(program: &mut Program, may_spill: bool) -> Result<Option<Assignment>, Diagnostic> {
    let (mut margins, first_reload) = ([0; 2], program.temps.word_count());
    loop {
        scratch::set_up(program)?;
        let liveness = Liveness::new(program);
        let pressure = liveness.pressure(&program.temps, |file| file == File::Vector);
        let Overflow { file, limit, .. } = match try_assign(program, &liveness, peak(&pressure)) {
            Ok(assignment) => return Ok(Some(assignment)),
            Err(Overflow { file, limit, needed })
                if !may_spill && (file == File::Scalar || needed < limit + HOPELESS) =>
            {
                return Ok(None);
            }
            Err(overflow) => overflow,
        };
        let index = usize::from(file == File::Vector);
        let margin = &mut margins[index];
        if *margin >= limit {
            return Err(Diagnostic::error(
                "the shader needs more registers than spilling can free",
            ));
        }
        *margin += MARGIN;
        let live = pressure.iter().map(|live| live[index]);
        let crowding = Crowding::new(live, limit.saturating_sub(*margin));
        spill::spill(program, &liveness, file, crowding, first_reload);
    }
}

fn try_assign(
    program: &Program,
    liveness: &Liveness,
    peak: Pressure,
) -> Result<Assignment, Overflow> {
    let (machine, max_vgprs) =
        (program.machine(), occupancy::max_vgprs(&program.header).min(program.limits.vgprs));
    let sgpr_limit =
        u32::from(machine.info().sgprs).min(program.limits.sgprs).saturating_sub(SPARE_SGPRS);
    // Far too many are not worth coalescing and colouring.
    for (file, limit, needed) in [
        (File::Scalar, sgpr_limit, peak[0]),
        (File::Vector, max_vgprs.saturating_sub(SPARE_VGPRS), peak[1]),
    ] {
        if needed > limit + HOPELESS {
            return Err(Overflow { file, limit, needed });
        }
    }
    let groups = Groups::new(program, liveness);
    let mut coloring = Coloring::new(program, liveness, &groups, peak[1]);
    let mut color = |file| coloring.color(file);
    let sgprs = color(File::Scalar);
    if sgprs > sgpr_limit {
        return Err(Overflow { file: File::Scalar, limit: sgpr_limit, needed: sgprs });
    }
    let (whole_wave, lanes) =
        (color(File::Wave), color(File::ScalarSlot).div_ceil(machine.lanes()));
    let (vgprs, limit) =
        (color(File::Vector), max_vgprs.saturating_sub(whole_wave + lanes + SPARE_VGPRS));
    if vgprs > limit {
        return Err(Overflow { file: File::Vector, limit, needed: vgprs });
    }
    let vector_slots = color(File::VectorSlot);
    let vgpr = |number: u32| Register::vgpr(number as u16);
    let place = |word| match program.temps.file(word) {
        File::Vector => coloring.number(word) + u32::from(vgpr(0).0),
        File::Wave => coloring.number(word) + u32::from(vgpr(vgprs).0),
        _ => coloring.number(word),
    };
    Ok(Assignment {
        places: (0..program.temps.word_count()).map(place).collect(),
        lanes: vgpr(vgprs + whole_wave),
        vector_slots,
        spare_sgpr: Register::sgpr(sgprs as u16),
        spare_vgpr: vgpr(vgprs + whole_wave + lanes),
    })
}

/// Names the physical registers, and turns phis and copies into moves.
pub fn apply(program: &mut Program, assignment: &Assignment) -> Result<(), Diagnostic> {
    for block in &mut program.blocks {
        block.phis.clear();
        block.lane_successors.clear();
        for inst in &mut block.insts {
            inst.results.iter_mut().for_each(|result| *result = assignment.place(*result));
            for source in &mut inst.sources {
                if let Operand::Reg(reg) = source {
                    *reg = assignment.place(*reg);
                }
            }
        }
    }
    program.scratch_descriptor = program.scratch_descriptor.map(|reg| assignment.place(reg));
    copies::lower(program, assignment);
    if program.header.stage.is_merged(program.machine()) {
        // Hardware leaves `exec` undefined there, and even the first spill needs it.
        let exec = Registers::exec(program.machine().wave_size);
        let opcode = if exec.count == 1 { op::s_mov_b32 } else { op::s_mov_b64 };
        program.blocks[0].insts.insert(0, Inst::new(opcode, &[exec.into()], &[Operand::ONES]));
    }
    scratch::add_slots(program, assignment.vector_slots)
}
