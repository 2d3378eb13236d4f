//! What a driver sets up before a launch: buffers, descriptor sets and push constants.

use indexmap::IndexSet;

use super::descriptor::{BufferDescriptor, Formatted};
use super::memory::{Memory, Region};
use super::wave::{JUNK, Wave};
use crate::amd::isa::{
    Argument, Binding, DescriptorKind, Header, Register, Target, Varying, VaryingFlags,
};
use crate::case::{Buffer, Case, Data, Report, Resource, WORDS_PER_ROW};
use crate::diag::Diagnostic;
use crate::interp::texture::binding_handle;
use crate::interp::{Inputs, Usage};
use crate::num::{float_from_f64, float_to_f64};

const BUFFERS: u64 = 0x4000 << 32;
const MAX_BUFFERS: usize = 1 << 12;
const SCRATCH: u64 = 0x6000 << 32;
pub(super) const RINGS: u64 = 0x6100 << 32;
/// The distance between tables, and between the scratch memory of two waves.
const STRIDE: u32 = 1 << 25;
/// The highest binding that a set without `; binding:` lines can hold.
const LAST_PLAIN_BINDING: u32 = (1 << 20) - 1;
/// Without buffers in the case, this many bindings of a set, or elements of one, are made up.
const MADE_UP: u32 = 64;
/// The most elements of an array of images that get a descriptor.
const MAX_IMAGES: u32 = 1 << 12;

/// Read-only memory behind a 32-bit pointer.
#[derive(Clone, Copy)]
pub(super) enum Table {
    PushConstants,
    WorkgroupCounts,
    VertexBuffers,
    Rings,
    DescriptorSet(u32),
}

impl Table {
    fn low_address(self) -> u32 {
        STRIDE
            * match self {
                Self::PushConstants => 1,
                Self::WorkgroupCounts => 2,
                Self::VertexBuffers => 3,
                Self::Rings => 4,
                Self::DescriptorSet(set) => 8 + set,
            }
    }
}

pub(super) struct Device<'a> {
    pub header: &'a Header,
    pub case: &'a Case,
    pub memory: Memory<'a>,
    pub executed_instructions: u64,
}

impl<'a> Device<'a> {
    pub fn new(
        header: &'a Header,
        case: &'a Case,
        inputs: &'a mut Inputs,
    ) -> Result<Self, Diagnostic> {
        let has_global =
            case.buffers.is_empty() || inputs.resources().any(|it| *it == Resource::Global);
        let memory = Memory::new(inputs, has_global);
        let mut device = Self { header, case, memory, executed_instructions: 0 };
        let constants = device.memory.inputs.id(&Resource::PushConstants);
        let constants =
            Region::of_resource("the push constants", constants, 0).constant(STRIDE.into());
        device.memory.map(device.table_address(Table::PushConstants), constants);
        device.map_table(Table::WorkgroupCounts, "the workgroup counts", &case.workgroups);
        let buffers = device.map_buffers()?;
        for set in device.sets() {
            let words = device.descriptor_set(set, &buffers);
            device.map_table(Table::DescriptorSet(set), &format!("descriptor set {set}"), &words);
        }
        Ok(device)
    }

    fn sets(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.header.arguments.iter().filter_map(|(_, argument)| match *argument {
            Argument::DescriptorSet(set) => Some(set),
            _ => None,
        })
    }

    /// Gives every buffer its address: first those of the case, in their order.
    fn map_buffers(&mut self) -> Result<Vec<(Resource, BufferDescriptor)>, Diagnostic> {
        let listed = &self.case.buffers;
        let mut all: IndexSet<_> =
            listed.iter().map(|it| Resource::buffer(it.set, it.binding)).collect();
        all.extend(
            self.memory
                .inputs
                .resources()
                .filter(|it| matches!(it, Resource::Buffer { .. }))
                .cloned(),
        );
        if all.is_empty() {
            all.extend(
                self.sets().flat_map(|set| (0..MADE_UP).map(move |it| Resource::buffer(set, it))),
            );
            for &Binding { set, binding, count, .. } in &self.header.bindings {
                all.extend((0..count.min(MADE_UP)).map(|element| Resource::Buffer {
                    set,
                    binding,
                    element,
                }));
            }
        }
        if all.len() > MAX_BUFFERS {
            return Err(Diagnostic::error(format!("a case has at most {MAX_BUFFERS} buffers")));
        }
        let map = |(index, resource): (usize, Resource)| {
            let inputs = &mut *self.memory.inputs;
            let (id, stated) = (inputs.id(&resource), inputs.known(&resource.size(), 0));
            let size = inputs.size(id).map(|size| size as u32).or(stated).unwrap_or(u32::MAX);
            let region = match listed.get(index) {
                Some(it) => {
                    Region::writable(format!("set {}, binding {}", it.set, it.binding), &it.words)
                }
                None => Region::of_resource(resource.to_string(), id, size.into()),
            };
            self.memory.map(buffer_address(index), region);
            (
                resource,
                BufferDescriptor::raw(buffer_address(index), size, self.header.machine.target),
            )
        };
        Ok(all.into_iter().enumerate().map(map).collect())
    }

    fn descriptor_set(&self, set: u32, buffers: &[(Resource, BufferDescriptor)]) -> Vec<u32> {
        let mut words = Vec::new();
        let mut write = |offset: u32, descriptor: [u32; 4]| {
            let at = offset as usize / 4;
            words.resize(words.len().max(at + 4), 0);
            words[at..at + 4].copy_from_slice(&descriptor);
        };
        for (resource, descriptor) in buffers {
            self.place_of(set, resource).into_iter().for_each(|offset| write(offset, descriptor.0));
        }
        for binding in self.header.bindings.iter().filter(|it| it.set == set) {
            for element in 0..binding.count.min(MAX_IMAGES) {
                let handle = binding_handle(set, binding.binding).wrapping_add(element);
                let start = binding.offset + element * binding.kind.bytes();
                for (offset, part) in formatted_parts(binding, handle).into_iter().flatten() {
                    write(start + offset, part.encode(self.header.machine.target));
                }
            }
        }
        words
    }

    /// The byte of `in_set` at which a buffer's descriptor starts, if the program has a place for it.
    fn place_of(&self, in_set: u32, buffer: &Resource) -> Option<u32> {
        let &Resource::Buffer { set, binding, element } = buffer else { return None };
        let mut listed = self.header.bindings.iter().filter(|it| it.set == set).peekable();
        if set != in_set {
            return None;
        }
        if listed.peek().is_none() {
            return (binding <= LAST_PLAIN_BINDING && element == 0).then(|| 16 * binding);
        }
        let found = listed.find(|it| it.binding == binding && it.kind == DescriptorKind::Buffer)?;
        (element < found.count).then(|| found.offset + 16 * element)
    }

    fn table_address(&self, table: Table) -> u64 {
        u64::from(self.header.machine.info().address_high) << 32 | u64::from(table.low_address())
    }

    pub fn map_table(&mut self, table: Table, name: &str, words: &[u32]) {
        let region = Region::writable(name, words).constant(STRIDE.into());
        self.memory.map(self.table_address(table), region);
    }

    /// One word of the case, which is made up to suit `usage` if the case lacks it.
    pub fn given(&mut self, resource: &Resource, index: u64, usage: Usage) -> u32 {
        self.memory.inputs.word_of(resource, index, usage)
    }

    /// One word of the system value that NIR reads with `load_` and `name`.
    pub fn system_value(&mut self, name: &str, index: u64, usage: Usage) -> u32 {
        self.given(&Resource::system(name), index, usage)
    }

    /// One component of an input, as it travels between stages.
    pub fn input(&mut self, varying: &Varying, row: u64, component: u32) -> u32 {
        let index = row * WORDS_PER_ROW + u64::from(component);
        let is_half = varying.flags.contains(VaryingFlags::HALF);
        let word = self.given(
            &Resource::Input(varying.location),
            index,
            if is_half { Usage::HALVES } else { Usage::FLOAT },
        );
        if is_half {
            float_from_f64(float_to_f64(u64::from(word as u16), 16), 32) as u32
        } else {
            word
        }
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
                Argument::VertexBuffers => Table::VertexBuffers.low_address().into(),
                Argument::Rings => Table::Rings.low_address().into(),
                Argument::PushConstantWord(word) => {
                    let constants = self.memory.inputs.id(&Resource::PushConstants);
                    self.memory.word(constants, word.into()).into()
                }
                Argument::NumWorkgroupsAddress => self.table_address(Table::WorkgroupCounts),
                Argument::ScratchBase => SCRATCH | u64::from(target == Target::Gfx803) << 63,
                Argument::ScratchOffset => scratch - SCRATCH,
                _ => continue,
            };
            wave.set_scalars(registers, value);
        }
    }

    /// Adds what memory holds now to what a draw has put into `report`.
    pub fn finish(&self, mut report: Report) -> Report {
        let after = |(index, buffer): (usize, &Buffer)| Buffer {
            words: self.memory.words_at(buffer_address(index)),
            ..*buffer
        };
        report.buffers = self.case.buffers.iter().enumerate().map(after).collect();
        let written: Vec<_> = self.memory.written.iter().collect();
        for words in written.chunk_by(|a, b| a.0.0 == b.0.0) {
            let resource = self.memory.inputs.resource(words[0].0.0);
            report.data.extend(Data::runs(resource, words.iter().map(|(at, word)| (at.1, **word))));
        }
        report.data.sort_by(|a, b| (&a.name, a.start).cmp(&(&b.name, b.start)));
        Report { executed_instructions: Some(self.executed_instructions), ..report }
    }
}

fn buffer_address(index: usize) -> u64 {
    BUFFERS + ((index as u64) << 33)
}

/// The descriptors in one element of a binding, each with its offset there.
fn formatted_parts(binding: &Binding, handle: u32) -> [Option<(u32, Formatted)>; 2] {
    let image = binding.view.map(|view| (0, Formatted::Image { handle, view }));
    match binding.kind {
        DescriptorKind::Buffer => [None; 2],
        DescriptorKind::TexelBuffer => {
            [binding.view.map(|it| (0, Formatted::Texels { handle, usage: it.usage })), None]
        }
        DescriptorKind::Image => [image, None],
        DescriptorKind::Sampler => [Some((0, Formatted::Sampler { handle })), None],
        DescriptorKind::CombinedImageSampler => {
            [image, Some((DescriptorKind::Image.bytes(), Formatted::Sampler { handle }))]
        }
    }
}
