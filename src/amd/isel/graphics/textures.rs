//! Sampling, fetching and gathering.

use smallvec::SmallVec;

use super::images::Image;
use crate::amd::isa::{Dimension, Encoding, Opcode, Operation, Options, Sampling, Target, op};
use crate::amd::isel::{Selected, Selector, Words};
use crate::amd::lower::{IS_ARRAY, dimension};
use crate::amd::mir::{Marks, Operand};
use crate::ir::{Inst, Tex, TexFlags};
use crate::ops::{BaseType, Dim, Stage, TexOp, TexSrc};

impl Selector<'_> {
    pub(in crate::amd::isel) fn texture(&mut self, inst: Inst) -> Selected {
        let func = self.func;
        let (Some(&tex), Some(handle)) =
            (func.as_tex(inst), func.tex_src(inst, TexSrc::TextureHandle))
        else {
            return Err(self.unsupported("a texture without a descriptor"));
        };
        let is_known = |role| {
            (role as u8) <= TexSrc::Ddy as u8
                || matches!(role, TexSrc::TextureHandle | TexSrc::SamplerHandle)
        };
        if let Some((role, _)) = func.tex_srcs(inst).find(|it| !is_known(it.0)) {
            return Err(self.unsupported(format_args!("a texture operation with `{role}`")));
        }
        let image =
            self.image_at(handle, tex.dim.unwrap_or(Dim::D2), tex.backend_flags & IS_ARRAY != 0)?;
        let words = match tex.op {
            TexOp::Txs => {
                let level = self.source(inst, TexSrc::Lod).first().copied();
                self.image_size(image, level.unwrap_or(Operand::ZERO), func.components(inst))
            }
            TexOp::QueryLevels => self.image_levels(image),
            TexOp::TextureSamples => self.image_samples(image),
            TexOp::Txf | TexOp::TxfMs => self.texel_fetch(inst, image),
            TexOp::Tex | TexOp::Txb | TexOp::Txl | TexOp::Txd | TexOp::Tg4 | TexOp::Lod => {
                self.sample(inst, &tex, image)?
            }
            other => return Err(self.unsupported(format_args!("`{other}`"))),
        };
        self.define_first(inst, words);
        Ok(())
    }

    /// Empty if there is none.
    fn source(&self, inst: Inst, role: TexSrc) -> Words {
        let Some(value) = self.func.tex_src(inst, role) else { return Words::new() };
        (0..self.func.components(value)).map(|at| self.word(value.component(at))).collect()
    }

    fn texel_fetch(&mut self, inst: Inst, image: Image) -> Words {
        let mut position = self.source(inst, TexSrc::Coord);
        for (coordinate, offset) in position.iter_mut().zip(self.source(inst, TexSrc::Offset)) {
            *coordinate = self.add(*coordinate, offset);
        }
        let [sample, level] =
            [TexSrc::MsIndex, TexSrc::Lod].map(|role| self.source(inst, role).first().copied());
        let words = self.load_texel(image, &position, sample, level, self.channels_read(inst));
        self.last().marks |= Marks::CONSTANT;
        words
    }

    fn sample(&mut self, inst: Inst, tex: &Tex, image: Image) -> Selected<Words> {
        let is_integer = tex.dest_type.is_some_and(|ty| ty.base != BaseType::Float);
        if tex.op == TexOp::Tg4 && is_integer && self.machine.target == Target::Gfx803 {
            return Err(self.unsupported("gathering from a texture of integers"));
        }
        let (sampling, address) = self.sample_address(inst, tex, image);
        let opcode = match tex.op {
            TexOp::Lod => Some(op::image_get_lod),
            _ => Opcode::family(self.machine.target, Encoding::Image, Operation::Sample(sampling))
                .next(),
        };
        let opcode =
            opcode.ok_or_else(|| self.unsupported("this combination of texture sources"))?;
        let handle = self.func.tex_src(inst, TexSrc::SamplerHandle);
        let sampler = self.descriptor_at(
            handle.ok_or_else(|| self.unsupported("sampling without a sampler"))?,
            4,
        )?;
        let compares = sampling.contains(Sampling::COMPARE);
        let (dmask, channels) = match tex.op {
            TexOp::Tg4 if compares => (1, 15),
            TexOp::Tg4 => (1 << (tex.gather_component.unwrap_or(0) & 3), 15),
            _ => (self.channels_read(inst), self.channels_read(inst)),
        };
        let result = self.vgprs(channels.count_ones() as u8);
        let sources = [self.vgpr_tuple(&address), image.descriptor, sampler];
        let sample = self.image_instruction(opcode, &[result], &sources, image, dmask);
        sample.modifiers.options.set(Options::UNORM, image.dim == Dim::Rect);
        sample.marks = Marks::CONSTANT;
        Ok(super::images::spread(result, channels))
    }

    /// The words of the address, and which they are besides coordinates.
    fn sample_address(
        &mut self,
        inst: Inst,
        tex: &Tex,
        image: Image,
    ) -> (Sampling, SmallVec<[Operand; 12]>) {
        let [offset, mut bias, reference, mut level, mut floor] =
            [TexSrc::Offset, TexSrc::Bias, TexSrc::Comparator, TexSrc::Lod, TexSrc::MinLod]
                .map(|it| self.source(inst, it));
        let mut slopes = [TexSrc::Ddx, TexSrc::Ddy].map(|role| self.source(inst, role));
        let asks_implicit = tex.op.has_implicit_derivatives()
            || !bias.is_empty()
            || tex.flags.contains(TexFlags::IMPLICIT_LOD);
        let is_implicit = asks_implicit && self.globals.stage == Stage::Fragment;
        let is_explicit = !is_implicit && tex.op != TexOp::Txd && tex.op != TexOp::Lod;
        if is_explicit {
            // Outside a fragment shader there are no derivatives, and level 0 is the start.
            level.extend(bias.drain(..).take(usize::from(level.is_empty())));
            if let Some(floor) = floor.pop() {
                let wanted = level.pop().unwrap_or(Operand::ZERO);
                level.push(self.op(op::v_max_f32, &[wanted, floor]));
            }
            level.retain(|level| *level != Operand::ZERO);
        }
        let offset = self.packed_offset(&offset);
        let coordinates = self.coordinates(inst, image, tex.op != TexOp::Lod);
        if image.is_widened && tex.op == TexOp::Txd {
            slopes.iter_mut().for_each(|slope| slope.push(Operand::ZERO));
        }
        let parts = [
            (Sampling::OFFSET, offset.as_slice()),
            (Sampling::BIAS, &bias),
            (Sampling::COMPARE, &reference),
            (Sampling::DERIVATIVES, &slopes.concat()),
            (Sampling::empty(), &coordinates),
            (Sampling::LEVEL, &level),
            (Sampling::CLAMP, &floor),
        ];
        let mut sampling: Sampling =
            parts.iter().filter(|it| !it.1.is_empty()).map(|it| it.0).collect();
        sampling.set(Sampling::LEVEL_ZERO, is_explicit && level.is_empty());
        sampling.set(Sampling::GATHER, tex.op == TexOp::Tg4);
        (sampling, parts.iter().flat_map(|it| it.1).copied().collect())
    }

    /// Six bits of each byte hold one axis.
    fn packed_offset(&mut self, offset: &[Operand]) -> Option<Operand> {
        let packed = offset.iter().zip([0, 8, 16]).fold(Operand::ZERO, |packed, (&axis, shift)| {
            let bits = self.and(axis, Operand::word(63));
            let placed = self.shl(bits, Operand::word(shift));
            self.or(packed, placed)
        });
        Some(packed).filter(|&packed| packed != Operand::ZERO)
    }

    fn coordinates(&mut self, inst: Inst, image: Image, may_have_layer: bool) -> Words {
        let (mut given, axes) =
            (self.source(inst, TexSrc::Coord), usize::from(image.dim.coordinates()));
        let layer = given.get(axes).copied().filter(|_| image.is_array && may_have_layer);
        let layer = layer.map(|layer| self.op(op::v_rndne_f32, &[layer]));
        given.truncate(axes);
        if dimension(image.dim, false) == Dimension::Cube {
            return self.on_cube(&given, layer);
        }
        given.extend(image.is_widened.then_some(Operand::float(0.5)));
        // A query for the level ignores the layer, which still has its place.
        given.extend(layer.or(image.is_array.then_some(Operand::ZERO)));
        given
    }

    /// Hardware takes coordinates from 1 to 2 on a face, and the face plus eight times the layer.
    fn on_cube(&mut self, direction: &[Operand], layer: Option<Operand>) -> Words {
        let opcodes = [op::v_cubema_f32, op::v_cubesc_f32, op::v_cubetc_f32, op::v_cubeid_f32];
        let [major, s, t, mut face] = opcodes.map(|opcode| self.op(opcode, direction));
        let scale = self.op(op::v_rcp_f32, &[major]);
        self.last().abs = 1;
        let [s, t] = [s, t].map(|it| self.op(op::v_fma_f32, &[it, scale, Operand::float(1.5)]));
        if let Some(layer) = layer {
            // Clamping the sum would change the face.
            let layer = self.op(op::v_max_f32, &[Operand::ZERO, layer]);
            face = self.op(op::v_fma_f32, &[layer, Operand::float(8.0), face]);
        }
        [s, t, face][..].into()
    }
}
