//! Runs GCN and RDNA assembly, and stops where hardware would silently go wrong.
//!
//! Every instruction takes effect at once. What hardware does later or in another order is
//! checked instead: [`counters`] knows which registers a load still owns, [`lds`] which stores
//! another wave may see, and [`hazards`] which instructions stand too close together.

mod access;
mod atomic;
mod code;
mod compute;
mod control;
mod counters;
mod descriptor;
mod device;
mod draw;
mod export;
mod fault;
mod group;
mod hazards;
mod image;
mod lds;
mod lds_access;
mod memory;
mod scalar;
mod vector;
mod wave;

use crate::amd::isa::{HardwareStage, Program};
use crate::case::{Case, Report};
use crate::diag::Diagnostic;
use crate::interp::Inputs;

/// Launches `program` as its header says, on the inputs of `case`.
pub fn run(program: &Program, case: &Case) -> Result<Report, Diagnostic> {
    run_on(program, case, &mut Inputs::from_case(case))
}

/// Like [`run`], with the inputs that the interpreter had for the same case.
pub fn run_on(program: &Program, case: &Case, inputs: &mut Inputs) -> Result<Report, Diagnostic> {
    let code = code::Code::new(program);
    let mut device = device::Device::new(&program.header, case, inputs)?;
    let report = match program.header.stage {
        HardwareStage::Cs => compute::dispatch(&code, &mut device).map(|()| Report::default())?,
        _ => draw::run(&code, &mut device)?,
    };
    Ok(device.finish(report))
}
