//! Storage images, and what they share with textures: descriptors, texel addresses and queries.

use super::attributes::FORMAT_LOADS;
use crate::amd::isa::{Dimension, Encoding, Opcode, Options, Target, op};
use crate::amd::isel::atomic::atomic_opcodes;
use crate::amd::isel::{Selected, Selector, Words};
use crate::amd::lower::dimension;
use crate::amd::mir::{self, Marks, Operand, Reg};
use crate::ir::{Inst, Value};
use crate::ops::{Dim, IntrinsicOp, idx};

const FORMAT_STORES: [Opcode; 4] = [
    op::buffer_store_format_x,
    op::buffer_store_format_xy,
    op::buffer_store_format_xyz,
    op::buffer_store_format_xyzw,
];

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub descriptor: Operand,
    pub dim: Dim,
    pub is_array: bool,
    /// gfx900 keeps a 1D image as a 2D one with one row.
    pub is_widened: bool,
}

impl Image {
    fn dimension(self) -> Dimension {
        dimension(self.dim, self.is_array)
    }

    fn has_samples(self) -> bool {
        matches!(self.dim, Dim::Multisample | Dim::SubpassMultisample)
    }
}

/// The channels of a result that holds only those in `mask`.
pub(super) fn spread(result: Reg, mask: u8) -> Words {
    let mut words = result.words().map(Operand::from);
    let channel = |at: u8| (mask >> at & 1 != 0).then(|| words.next()).flatten();
    (0..4).map(channel).map(|word| word.unwrap_or(Operand::Undef)).collect()
}

impl Selector<'_> {
    pub(super) fn descriptor_at(&mut self, handle: Value, words: u8) -> Selected<Operand> {
        let set = self
            .word(handle)
            .constant()
            .ok_or_else(|| self.unsupported("choosing a set at run time"))?;
        Ok(self.descriptor(set, self.word(handle.component(1)), words))
    }

    pub(super) fn image_at(&mut self, handle: Value, dim: Dim, is_array: bool) -> Selected<Image> {
        let descriptor = self.descriptor_at(handle, if dim == Dim::Buffer { 4 } else { 8 })?;
        let is_widened = dim == Dim::D1 && self.machine.target == Target::Gfx900;
        Ok(Image { descriptor, dim, is_array, is_widened })
    }

    /// At least one, since an instruction must have a result.
    pub(super) fn channels_read(&self, value: Value) -> u8 {
        (self.components_read(value) as u8 & 15).max(1)
    }

    pub(super) fn define_first(&mut self, value: Value, mut words: Words) {
        words.resize(self.func.components(value).into(), Operand::Undef);
        self.define(value, &words);
    }

    pub(super) fn image_instruction(
        &mut self,
        opcode: Opcode,
        results: &[Reg],
        sources: &[Operand],
        image: Image,
        dmask: u8,
    ) -> &mut mir::Inst {
        let mut inst = mir::Inst::new(opcode, results, sources);
        inst.modifiers.dmask = dmask;
        if self.machine.target >= Target::Gfx1030 {
            inst.modifiers.dimension = Some(image.dimension());
        } else if image.dimension().has_layers() {
            inst.modifiers.options = Options::DA;
        }
        self.emit(inst)
    }

    /// The VGPRs that name a texel, and whether they end with a level.
    fn texel_address(
        &mut self,
        image: Image,
        position: &[Operand],
        sample: Option<Operand>,
        level: Option<Operand>,
    ) -> (Operand, bool) {
        let given = image.dimension().coordinates() - u8::from(image.has_samples());
        let padded = position.iter().copied().chain([Operand::ZERO; 3]);
        let mut words: Words = padded.take(given.into()).collect();
        if image.is_widened {
            words.insert(1, Operand::ZERO);
        }
        let has_levels = !image.has_samples() && image.dim != Dim::Buffer;
        let level = level.filter(|&level| has_levels && level != Operand::ZERO);
        words.extend(image.has_samples().then(|| sample.unwrap_or(Operand::ZERO)).or(level));
        (self.vgpr_tuple(&words), level.is_some())
    }

    /// Emits an access without a sampler. `opcodes` are those for a texel buffer and an image.
    fn texel_access(
        &mut self,
        opcodes: [Opcode; 2],
        results: &[Reg],
        sources: &[Operand],
        image: Image,
        dmask: u8,
    ) {
        if image.dim == Dim::Buffer {
            let sources = [sources, &[image.descriptor, Operand::ZERO]].concat();
            self.emit(mir::Inst::new(opcodes[0], results, &sources)).modifiers.options =
                Options::IDXEN;
        } else {
            let sources = [sources, &[image.descriptor]].concat();
            self.image_instruction(opcodes[1], results, &sources, image, dmask)
                .modifiers
                .options |= Options::UNORM;
        }
    }

    pub(super) fn load_texel(
        &mut self,
        image: Image,
        position: &[Operand],
        sample: Option<Operand>,
        level: Option<Operand>,
        channels: u8,
    ) -> Words {
        let last = channels.ilog2();
        let channels = if image.dim == Dim::Buffer { (2 << last) - 1 } else { channels };
        let (address, has_level) = self.texel_address(image, position, sample, level);
        let result = self.vgprs(channels.count_ones() as u8);
        let opcodes = [
            FORMAT_LOADS[last as usize],
            if has_level { op::image_load_mip } else { op::image_load },
        ];
        self.texel_access(opcodes, &[result], &[address], image, channels);
        spread(result, channels)
    }

    pub(in crate::amd::isel) fn image(&mut self, inst: Inst, op: IntrinsicOp) -> Selected {
        let func = self.func;
        let (dim, is_array) =
            (func.index(inst, idx::IMAGE_DIM), func.index(inst, idx::IMAGE_ARRAY));
        let image = self.image_at(func.src(inst, 0), dim, is_array)?;
        let named = |name| op.info().src_named(name).map(|at| func.src(inst, at));
        let [sample, level] = ["sample", "lod"].map(|name| named(name).map(|it| self.word(it)));
        let position = named("coordinates").map(|it| self.words(it)).unwrap_or_default();
        let words = match op {
            IntrinsicOp::BindlessImageSize => {
                self.image_size(image, level.unwrap_or(Operand::ZERO), func.components(inst))
            }
            IntrinsicOp::BindlessImageLevels => self.image_levels(image),
            IntrinsicOp::BindlessImageSamples => self.image_samples(image),
            IntrinsicOp::BindlessImageLoad => {
                let words =
                    self.load_texel(image, &position, sample, level, self.channels_read(inst));
                let policy = self.cache_policy(inst, true);
                self.last().modifiers.options |= policy;
                if func.is_volatile(inst) {
                    self.last().marks |= Marks::PINNED;
                }
                words
            }
            _ => {
                let address = self.texel_address(image, &position, sample, level);
                let data = [named("value"), named("compare")].into_iter().flatten();
                let data: Words = data.flat_map(|value| self.words(value)).collect();
                if op == IntrinsicOp::BindlessImageStore {
                    self.store_texel(inst, image, address, &data);
                    return Ok(());
                }
                self.texel_atomic(inst, image, address.0, &data)?
            }
        };
        self.define_first(inst, words);
        Ok(())
    }

    fn store_texel(
        &mut self,
        inst: Inst,
        image: Image,
        (address, has_level): (Operand, bool),
        data: &[Operand],
    ) {
        let count = data.len().min(4);
        let opcodes = [
            FORMAT_STORES[count - 1],
            if has_level { op::image_store_mip } else { op::image_store },
        ];
        let (data, policy) = (self.vgpr_tuple(&data[..count]), self.cache_policy(inst, false));
        self.without_helpers(|this| {
            this.texel_access(opcodes, &[], &[data, address], image, (1 << count) - 1);
            this.last().modifiers.options |= policy;
        });
    }

    fn texel_atomic(
        &mut self,
        inst: Inst,
        image: Image,
        address: Operand,
        data: &[Operand],
    ) -> Selected<Words> {
        let (atomic, returns) = (self.func.index(inst, idx::ATOMIC_OP), self.func.is_used(inst));
        let encoding = if image.dim == Dim::Buffer { Encoding::Buffer } else { Encoding::Image };
        let opcode =
            atomic_opcodes(atomic, self.func.bits(inst), encoding, self.machine.target).next();
        let opcode = opcode
            .ok_or_else(|| self.unsupported(format_args!("an atomic `{atomic}` on an image")))?;
        let old = self.without_helpers(|this| {
            let (dmask, data) = ((1 << data.len()) - 1, this.mutable_vgprs(data));
            let results = [data.slice(0, 1)];
            this.texel_access(
                [opcode; 2],
                &results[..usize::from(returns)],
                &[data.into(), address],
                image,
                dmask,
            );
            this.last().modifiers.options.set(Options::GLC, returns);
            this.last().marks = Marks::PINNED;
            results[0]
        });
        Ok([old.into()][..].into())
    }

    fn query(&mut self, image: Image, level: Operand, channels: u8) -> Words {
        let (result, level) = (self.vgprs(channels.count_ones() as u8), self.in_vgpr(level));
        let query = self.image_instruction(
            op::image_get_resinfo,
            &[result],
            &[level, image.descriptor],
            image,
            channels,
        );
        query.marks = Marks::CONSTANT;
        result.words().map(Operand::from).collect()
    }

    pub(super) fn image_size(&mut self, image: Image, level: Operand, count: u8) -> Words {
        if image.dim == Dim::Buffer {
            return [self.texel_count(image.descriptor)][..].into();
        }
        let channels = if image.is_widened && count > 1 { 0b101 } else { (1 << count.min(3)) - 1 };
        let mut size = self.query(image, level, channels);
        if let (Dim::Cube, Some(faces)) = (image.dim, size.get_mut(2)) {
            let halved = self.shr(*faces, Operand::word(1));
            *faces = self.third(halved);
        }
        size
    }

    /// gfx803 counts a texel buffer in bytes. A texel has 12, or a power of two.
    fn texel_count(&mut self, descriptor: Operand) -> Operand {
        if self.machine.target > Target::Gfx803 {
            return descriptor.part(2);
        }
        let stride = self.field(descriptor.part(1), 16, 14, false);
        let shift = self.op(op::s_ctz_i32_b32, &[stride]);
        let units = self.shr(descriptor.part(2), shift);
        let third = self.third(units);
        let third = self.uniform(third);
        self.op(op::s_cmp_eq_u32, &[stride, Operand::word(12)]);
        self.op(op::s_cselect_b32, &[third, units])
    }

    fn third(&mut self, word: Operand) -> Operand {
        let twice = self.mul_high(word, Operand::word(0xaaaa_aaab));
        self.shr(twice, Operand::word(1))
    }

    pub(super) fn image_levels(&mut self, image: Image) -> Words {
        if image.dim == Dim::Buffer {
            return [Operand::word(1)][..].into();
        }
        self.query(image, Operand::ZERO, 0b1000)
    }

    /// A multisampled descriptor has their logarithm in place of the last level.
    pub(super) fn image_samples(&mut self, image: Image) -> Words {
        let logarithm = match image.has_samples() {
            true => self.field(image.descriptor.part(3), 16, 4, false),
            false => Operand::ZERO,
        };
        [self.shl(Operand::word(1), logarithm)][..].into()
    }
}
