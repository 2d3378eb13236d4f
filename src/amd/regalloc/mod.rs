//! Register allocation.
//!
//! Every temporary keeps one place for its whole life. Temporaries that phis and copies connect
//! are coalesced into groups as far as their live intervals allow, and each group takes the first
//! registers that are free throughout. If a file overflows, the temporaries that are used least
//! for their length move to spill slots, and allocation starts again. Slots are files like the
//! others, so they are coalesced and shared in the same way.

mod check;
mod coalesce;
mod color;
mod copies;
mod intervals;
mod scratch;
mod spill;

use super::isa::{Register, Registers, op};
use super::mir::{File, Inst, Operand, Program, Reg};
use super::occupancy;
use crate::diag::Diagnostic;
use coalesce::Groups;
use intervals::Intervals;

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
        let intervals = Intervals::new(program);
        let Overflow { file, limit, .. } = match try_assign(program, &intervals) {
            Ok(assignment) => return Ok(Some(assignment)),
            Err(Overflow { file, limit, needed })
                if !may_spill && (file == File::Scalar || needed < limit + HOPELESS) =>
            {
                return Ok(None);
            }
            Err(overflow) => overflow,
        };
        let margin = &mut margins[usize::from(file == File::Vector)];
        if *margin >= limit {
            return Err(Diagnostic::error(
                "the shader needs more registers than spilling can free",
            ));
        }
        *margin += MARGIN;
        spill::spill(program, &intervals, file, limit.saturating_sub(*margin), first_reload);
    }
}

fn try_assign(program: &Program, intervals: &Intervals) -> Result<Assignment, Overflow> {
    let (machine, max_vgprs) =
        (program.machine(), occupancy::max_vgprs(&program.header).min(program.limits.vgprs));
    let sgpr_limit =
        u32::from(machine.info().sgprs).min(program.limits.sgprs).saturating_sub(SPARE_SGPRS);
    // Far too many are not worth coalescing and colouring.
    for (file, limit) in
        [(File::Scalar, sgpr_limit), (File::Vector, max_vgprs.saturating_sub(SPARE_VGPRS))]
    {
        let needed = intervals.peak(file);
        if needed > limit + HOPELESS {
            return Err(Overflow { file, limit, needed });
        }
    }
    let groups = Groups::new(program, intervals);
    let mut places = vec![0; program.temps.word_count()];
    let mut color = |file| color::color(program, intervals, &groups, file, &mut places);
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
    for (word, place) in places.iter_mut().enumerate() {
        *place += match program.temps.file(word) {
            File::Vector => vgpr(0).0.into(),
            File::Wave => vgpr(vgprs).0.into(),
            _ => 0,
        };
    }
    Ok(Assignment {
        places,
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
