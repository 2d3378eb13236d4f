//! Launches a compute shader's workgroups, one after another.

use super::code::Code;
use super::device::Device;
use super::group::Group;
use super::wave::Wave;
use crate::amd::isa::{Argument, Header, Target};
use crate::diag::Diagnostic;

const MAX_WORKGROUPS: u128 = 1 << 20;

pub(super) fn dispatch(code: &Code, device: &mut Device) -> Result<(), Diagnostic> {
    let (header, counts) = (code.header(), device.case.workgroups);
    let total: u128 = counts.iter().map(|&count| u128::from(count)).product();
    if total > MAX_WORKGROUPS {
        let message = format!("the emulator runs at most {MAX_WORKGROUPS} workgroups, not {total}");
        return Err(Diagnostic::error(message));
    }
    for number in 0..total as u32 {
        let id @ [x, y, z] = coordinates(number, counts);
        let mut group = Group::new(code, header.invocations());
        for wave in &mut group.waves {
            device.start(wave);
            pass_arguments(wave, header, id, counts);
        }
        group.run(code, device, &format!("workgroup ({x}, {y}, {z})"))?;
    }
    Ok(())
}

fn coordinates(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [number % width, number / width % height, number / width / height]
}

fn pass_arguments(wave: &mut Wave, header: &Header, id: [u32; 3], counts: [u32; 3]) {
    let (index, lanes) = (wave.index as u32, wave.machine.lanes());
    let local_id = |lane: usize| coordinates(index * lanes + lane as u32, header.workgroup_size);
    for &(registers, argument) in &header.arguments {
        let first = registers.first;
        match argument {
            Argument::WorkgroupId(axis) => wave.set_scalar(first, id[usize::from(axis)]),
            Argument::NumWorkgroups => {
                registers.iter().zip(counts).for_each(|(it, count)| wave.set_scalar(it, count));
            }
            Argument::TgSize => {
                let again = if wave.machine.target >= Target::Gfx1030 { index << 20 } else { 0 };
                wave.set_scalar(first, header.waves() | index << 6 | again);
            }
            Argument::LocalId(axis) => {
                *wave.vector_mut(first) = std::array::from_fn(|it| local_id(it)[usize::from(axis)]);
            }
            Argument::LocalIdPacked => {
                let packed = |[x, y, z]: [u32; 3]| x | y << 10 | z << 20;
                *wave.vector_mut(first) = std::array::from_fn(|lane| packed(local_id(lane)));
            }
            _ => {}
        }
    }
}
