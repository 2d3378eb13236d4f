//! What a driver sets up before a launch: buffers, descriptor sets and push constants.

use std::collections::BTreeMap;

use super::memory::{Memory, Region};
use super::wave::{JUNK, Wave};
use crate::amd::isa::{Argument, DescriptorKind, Header, Register, Target};
use crate::case::{Buffer, Case, Report};
use crate::diag::Diagnostic;

const BUFFERS: u64 = 0x4000 << 32;
const MAX_BUFFERS: usize = 1 << 12;
const SCRATCH: u64 = 0x6000 << 32;
/// The distance between tables, and between the scratch memory of two waves.
const STRIDE: u32 = 1 << 25;
/// The highest binding that a set without `; binding:` lines can hold.
const LAST_PLAIN_BINDING: u32 = (1 << 20) - 1;

/// Read-only memory behind a 32-bit pointer.
#[derive(Clone, Copy)]
enum Table {
    PushConstants,
    WorkgroupCounts,
    DescriptorSet(u32),
}

impl Table {
    fn low_address(self) -> u32 {
        STRIDE
            * match self {
                Self::PushConstants => 1,
                Self::WorkgroupCounts => 2,
                Self::DescriptorSet(set) => 8 + set,
            }
    }
}

pub(super) struct Device<'a> {
    pub header: &'a Header,
    pub case: &'a Case,
    pub memory: Memory,
    pub executed_instructions: u64,
}

impl<'a> Device<'a> {
    pub fn new(header: &'a Header, case: &'a Case) -> Result<Self, Diagnostic> {
        if case.buffers.len() > MAX_BUFFERS {
            return Err(Diagnostic::error(format!("a case has at most {MAX_BUFFERS} buffers")));
        }
        let mut device = Self { header, case, memory: Memory::default(), executed_instructions: 0 };
        device.map_table(Table::PushConstants, "the push constants", &case.push_constants);
        device.map_table(Table::WorkgroupCounts, "the workgroup counts", &case.workgroups);
        let mut sets = BTreeMap::new();
        for (_, argument) in &header.arguments {
            if let Argument::DescriptorSet(set) = *argument {
                sets.insert(set, Vec::new());
            }
        }
        for (index, buffer) in case.buffers.iter().enumerate() {
            let name = format!("set {}, binding {}", buffer.set, buffer.binding);
            device.memory.map(buffer_address(index), Region::writable(name, &buffer.words));
            if let (Some(set), Some(at)) = (sets.get_mut(&buffer.set), device.place_of(buffer)) {
                let size = 4 * buffer.words.len() as u32;
                set.resize(set.len().max(at + 4), 0);
                set[at..at + 4]
                    .copy_from_slice(&device.raw_descriptor(buffer_address(index), size));
            }
        }
        for (set, words) in sets {
            device.map_table(Table::DescriptorSet(set), &format!("descriptor set {set}"), &words);
        }
        Ok(device)
    }

    /// The word of its set at which a buffer's descriptor starts, if the program has a place for it.
    fn place_of(&self, buffer: &Buffer) -> Option<usize> {
        let mut listed = self.header.bindings.iter().filter(|it| it.set == buffer.set).peekable();
        if listed.peek().is_none() {
            return (buffer.binding <= LAST_PLAIN_BINDING).then_some(4 * buffer.binding as usize);
        }
        let found =
            listed.find(|it| it.binding == buffer.binding && it.kind == DescriptorKind::Buffer);
        found.map(|binding| binding.offset as usize / 4)
    }

    fn raw_descriptor(&self, address: u64, size: u32) -> [u32; 4] {
        let format = self.header.machine.info().raw_descriptor_format;
        [address as u32, (address >> 32) as u32 & 0xffff, size, format]
    }

    fn table_address(&self, table: Table) -> u64 {
        u64::from(self.header.machine.info().address_high) << 32 | u64::from(table.low_address())
    }

    fn map_table(&mut self, table: Table, name: &str, words: &[u32]) {
        self.memory.map(self.table_address(table), Region::constant(name, words, STRIDE.into()));
    }

    /// Where the scratch memory of a workgroup's wave starts.
    pub fn scratch_address(wave: usize) -> u64 {
        SCRATCH + wave as u64 * u64::from(STRIDE)
    }

    /// Gives a wave its scratch memory, and the arguments that every stage can have.
    pub fn start(&mut self, wave: &mut Wave) {
        let (target, scratch) = (wave.machine.target, Self::scratch_address(wave.index));
        if self.header.scratch_bytes > 0 {
            let words = vec![JUNK; self.header.scratch_bytes.div_ceil(4) as usize * wave.lanes()];
            self.memory.map(scratch, Region::writable("the wave's scratch memory", &words));
        }
        if target >= Target::Gfx1100 {
            wave.set_scalars(Register::FLAT_SCRATCH.and_next(2), scratch);
        }
        for &(registers, argument) in &self.header.arguments {
            let value = match argument {
                Argument::DescriptorSet(set) => Table::DescriptorSet(set).low_address().into(),
                Argument::PushConstants => Table::PushConstants.low_address().into(),
                Argument::PushConstantWord(word) => {
                    self.case.push_constants.get(word as usize).copied().unwrap_or(0).into()
                }
                Argument::NumWorkgroupsAddress => self.table_address(Table::WorkgroupCounts),
                Argument::ScratchBase => SCRATCH | u64::from(target == Target::Gfx803) << 63,
                Argument::ScratchOffset => scratch - SCRATCH,
                _ => continue,
            };
            wave.set_scalars(registers, value);
        }
    }

    pub fn report(&self) -> Report {
        let after = |(index, buffer): (usize, &Buffer)| {
            let words = self.memory.region(buffer_address(index)).map(Region::words);
            Buffer { words: words.unwrap_or_default(), ..*buffer }
        };
        Report {
            buffers: self.case.buffers.iter().enumerate().map(after).collect(),
            executed_instructions: Some(self.executed_instructions),
            ..Report::default()
        }
    }
}

fn buffer_address(index: usize) -> u64 {
    BUFFERS + ((index as u64) << 33)
}
