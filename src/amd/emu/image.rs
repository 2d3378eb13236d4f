//! Image instructions and formatted buffer accesses, on the interpreter's textures and images.

use smallvec::SmallVec;

use super::atomic;
use super::code::Step;
use super::descriptor::{Formatted, wrong_descriptor};
use super::fault::{Fault, Outcome};
use super::group::Core;
use super::wave::each_lane;
use crate::amd::isa::{
    Dimension, Instruction, Operand, Operation, Options, Sampling, Target, Usage, View, op,
};
use crate::case::Resource;
use crate::interp::texture::{Lookup, TEXTURE_LEVELS, Texture, image_word};
use crate::num::sign_extend;

type Address = SmallVec<[u32; 13]>;

/// One texel of an image or a texel buffer.
#[derive(Clone, Copy)]
struct Texel {
    handle: u32,
    usage: Usage,
    /// x, y, z or layer, and level or sample.
    position: [u32; 4],
}

/// Reads an address word by word.
struct Words<'a>(std::slice::Iter<'a, u32>);

impl Words<'_> {
    fn next(&mut self) -> Outcome<u32> {
        let short = || Fault::new("bad-address", "the address has too few VGPRs for this image");
        self.0.next().copied().ok_or_else(short)
    }

    fn next_if(&mut self, is_present: bool) -> Outcome<Option<u32>> {
        is_present.then(|| self.next()).transpose()
    }

    /// x, y, z or layer, and sample. gfx900 has a y for 1D images too.
    fn position(&mut self, dimension: Dimension, target: Target) -> Outcome<[u32; 4]> {
        use Dimension::*;
        let x = self.next()?;
        let y = self.next_if(dimension.axes() > 1 || target == Target::Gfx900)?;
        let z = self.next_if(!matches!(dimension, D1 | D2 | D2Multisample))?;
        let sample = self.next_if(dimension >= D2Multisample)?;
        Ok([Some(x), y.filter(|_| dimension.axes() > 1), z, sample].map(Option::unwrap_or_default))
    }
}

fn to_word(number: f64, usage: Usage) -> u32 {
    if usage == Usage::Float { (number as f32).to_bits() } else { number as u32 }
}

impl Core<'_, '_> {
    pub fn image(&mut self, step: &Step) -> Outcome {
        let (instruction, target) = (step.instruction, self.wave.machine.target);
        let first = usize::from(instruction.results.is_empty());
        let Some(Formatted::Image { handle, view }) =
            self.formatted(&instruction.sources[first + 1])
        else {
            return wrong_descriptor("an image");
        };
        check_shape(instruction, view.dimension)?;
        self.issue_vector_memory(step);
        for lane in each_lane(self.wave.exec()) {
            let registers = instruction.sources[first].each_register();
            let address: Address = registers.iter().map(|&it| self.wave.vector(it)[lane]).collect();
            let mut words = Words(address.iter());
            let channels = match (step.info.operation, instruction.opcode) {
                (_, op::image_get_resinfo) => size(words.next()?, view.dimension, target),
                (Operation::Sample(sampling), _) => {
                    self.sample(instruction, handle, view, sampling, words)?
                }
                (_, op::image_get_lod) => {
                    self.sample(instruction, handle, view, Sampling::empty(), words)?
                }
                (operation, _) => {
                    let mut position = words.position(view.dimension, target)?;
                    let has_level = matches!(
                        operation,
                        Operation::ImageLoad { has_level: true }
                            | Operation::ImageStore { has_level: true }
                    );
                    position[3] = words.next_if(has_level)?.unwrap_or(position[3]);
                    self.access_texel(
                        step,
                        lane,
                        Texel { handle, usage: view.usage, position },
                        instruction.modifiers.dmask,
                    )?
                }
            };
            let is_gather = matches!(step.info.operation, Operation::Sample(it) if it.contains(Sampling::GATHER));
            self.write_channels(
                step,
                lane,
                channels,
                if is_gather { 15 } else { instruction.modifiers.dmask },
            );
        }
        Ok(())
    }

    /// Runs a buffer instruction if its descriptor has a format, and tells whether it has.
    pub fn formatted_access(&mut self, step: &Step) -> Outcome<bool> {
        let instruction = step.instruction;
        let [address, descriptor, _] =
            instruction.sources.last_chunk().expect("three address operands");
        let (formatted, mask) = match (self.formatted(descriptor), step.info.operation) {
            (Some(it), Operation::LoadFormat(count) | Operation::StoreFormat(count)) => {
                (it, (1 << count) - 1)
            }
            (Some(it), Operation::Atomic { .. }) => (it, 1),
            (None, Operation::LoadFormat(_) | Operation::StoreFormat(_)) => {
                return wrong_descriptor("a formatted buffer");
            }
            _ => return Ok(false),
        };
        if !instruction.modifiers.has(Options::IDXEN) {
            return Err(Fault::unsupported("a formatted access without `idxen`"));
        }
        for lane in each_lane(self.wave.exec()) {
            let index = self.wave.in_lane(address, lane) as u32;
            let channels = match formatted {
                Formatted::Texels { handle, usage } => self.access_texel(
                    step,
                    lane,
                    Texel { handle, usage, position: [index, 0, 0, 0] },
                    mask,
                )?,
                Formatted::Attribute(input) => self.fetch_vertex(input, index)?,
                _ => return wrong_descriptor("a formatted buffer"),
            };
            self.write_channels(step, lane, channels, mask);
        }
        Ok(true)
    }

    fn formatted(&self, operand: &Operand) -> Option<Formatted> {
        Formatted::decode(self.wave.descriptor(operand))
    }

    fn write_channels(&mut self, step: &Step, lane: usize, channels: [u32; 4], mask: u8) {
        let chosen = each_lane(mask.into()).filter_map(|at| channels.get(at));
        for (register, &word) in step.writes.iter().flat_map(|it| it.iter()).zip(chosen) {
            self.wave.vector_mut(register)[lane] = word;
        }
    }

    /// A case has a row for each vertex of the draw, from its first.
    fn fetch_vertex(&mut self, input: u32, index: u32) -> Outcome<[u32; 4]> {
        let Some(varying) = self.device.header.linkage.inputs.get(input as usize) else {
            return wrong_descriptor("a vertex attribute");
        };
        let row = index.wrapping_sub(self.device.system_value(
            "first_vertex",
            0,
            crate::interp::Usage::BASE,
        ));
        let mut channels = [0; 4];
        for component in varying.each_component() {
            channels[component as usize] = self.device.input(varying, row.into(), component);
        }
        Ok(channels)
    }

    /// Loads, stores or updates the channels in `mask`, and gives what they held.
    fn access_texel(
        &mut self,
        step: &Step,
        lane: usize,
        texel: Texel,
        mask: u8,
    ) -> Outcome<[u32; 4]> {
        let Texel { handle, usage, position } = texel;
        let is_load = !step.instruction.results.is_empty();
        if usage != Usage::Storage {
            let channels =
                Texture { handle, sampler: handle }.texel(position.map(u32::cast_signed));
            let convert = |it| {
                to_word(
                    if usage == Usage::Float { Texture::normalize(it) } else { it.into() },
                    usage,
                )
            };
            return if is_load {
                Ok(channels.map(convert))
            } else {
                wrong_descriptor("a storage image")
            };
        }
        let (Some(first), memory) = (image_word(position), &mut self.device.memory) else {
            return Ok([0; 4]);
        };
        let (image, mut old) = (memory.inputs.id(&Resource::Image(handle)), [0; 4]);
        let data = if is_load { 0 } else { self.wave.in_lane(&step.instruction.sources[0], lane) };
        if let Operation::Atomic { op, .. } = step.info.operation {
            old[0] = memory.word(image, first);
            let new = atomic::apply(op, old[0].into(), atomic::operands(data, 4), 4);
            memory.written.insert((image, first), new as u32);
            return Ok(old);
        }
        for (channel, shift) in each_lane((mask & 15).into()).zip((0..).step_by(32)) {
            let index = first + 2 * channel as u64;
            if is_load {
                old[channel] = memory.word(image, index);
            } else {
                memory.written.insert((image, index), (data >> shift) as u32);
            }
        }
        Ok(old)
    }

    fn sample(
        &self,
        instruction: &Instruction,
        handle: u32,
        view: View,
        sampling: Sampling,
        words: Words,
    ) -> Outcome<[u32; 4]> {
        let Some(Formatted::Sampler { handle: sampler }) = self.formatted(&instruction.sources[2])
        else {
            return wrong_descriptor("a sampler");
        };
        let lookup = lookup(sampling, view.dimension, self.wave.machine.target, words)?;
        let (texture, is_float) = (Texture { handle, sampler }, view.usage == Usage::Float);
        let channels = if sampling.contains(Sampling::GATHER) {
            let texels =
                texture.gather(&lookup, instruction.modifiers.dmask.trailing_zeros() as usize);
            texels.map(|it| if is_float { Texture::shade(it, &lookup) } else { it.into() })
        } else if is_float {
            texture.sample(&lookup)
        } else {
            texture.nearest(&lookup).map(f64::from)
        };
        Ok(channels.map(|number| to_word(number, view.usage)))
    }
}

/// An instruction must describe the image as its descriptor does.
fn check_shape(instruction: &Instruction, dimension: Dimension) -> Outcome {
    let fits = match instruction.modifiers.dimension {
        Some(stated) => stated == dimension,
        None => instruction.modifiers.has(Options::DA) == dimension.has_layers(),
    };
    if fits { Ok(()) } else { wrong_descriptor("an image of this shape") }
}

/// The width, the height, the depth or layers, and the levels.
fn size(level: u32, dimension: Dimension, target: Target) -> [u32; 4] {
    let side = Texture::size(level);
    match dimension {
        Dimension::D1 | Dimension::D1Array if target == Target::Gfx900 => {
            [side, 1, TEXTURE_LEVELS, TEXTURE_LEVELS]
        }
        Dimension::D1 | Dimension::D1Array => [side, TEXTURE_LEVELS, 1, TEXTURE_LEVELS],
        Dimension::D3 => [side, side, side, TEXTURE_LEVELS],
        Dimension::Cube => [side, side, 6 * TEXTURE_LEVELS, TEXTURE_LEVELS],
        _ => [side, side, TEXTURE_LEVELS, TEXTURE_LEVELS],
    }
}

/// As in the interpreter, all that picks a level adds up to one number.
fn lookup(
    sampling: Sampling,
    dimension: Dimension,
    target: Target,
    mut words: Words,
) -> Outcome<Lookup> {
    let offset = words.next_if(sampling.contains(Sampling::OFFSET))?.unwrap_or(0);
    let bias = words.next_if(sampling.contains(Sampling::BIAS))?;
    let reference = words.next_if(sampling.contains(Sampling::COMPARE))?;
    let axes = dimension.axes().max(if target == Target::Gfx900 { 2 } else { 1 });
    let slopes =
        (0..2 * axes).filter(|_| sampling.contains(Sampling::DERIVATIVES)).map(|_| words.next());
    let slopes: Address = slopes.collect::<Outcome<_>>()?;
    let [x, y, z, _] =
        words.position(dimension, target)?.map(|word| f64::from(f32::from_bits(word)));
    let last = words.next_if(sampling.intersects(Sampling::LEVEL | Sampling::CLAMP))?;
    let (coordinates, layer) = match dimension {
        Dimension::D3 => ([x, y, z], 0),
        Dimension::Cube => ([x - 1.0, y - 1.0, 0.0], z as i32 / 8 * 6 + z as i32 % 8),
        _ => ([x, y, 0.0], z as i32),
    };
    let terms = bias.into_iter().chain(last).chain(slopes).map(f32::from_bits);
    Ok(Lookup {
        coordinates,
        layer,
        offset: [0, 8, 16].map(|shift| sign_extend((offset >> shift).into(), 6) as i32),
        level: terms.fold(0.0, |sum, term| sum + term).into(),
        reference: reference.map(|word| f32::from_bits(word).into()),
    })
}
