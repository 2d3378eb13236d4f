//! Texture instructions.

use super::{Compiled, Compiler};
use crate::interp::program::{Filter, Sampling, Slot, Slots, Step};
use crate::interp::texture::{TEXTURE_LEVELS, TEXTURE_SIZE};
use crate::ir::{Inst, Shape, Tex, TexFlags};
use crate::ops::{AluOp, BaseType, Dim, Stage, TexOp, TexSrc};

impl Compiler<'_> {
    pub(super) fn texture(&mut self, inst: Inst) -> Compiled<Slots> {
        let func = self.func();
        let tex = *func.as_tex(inst).ok_or("this texture instruction")?;
        let shape = func.shape(inst);
        let (dim, is_array) = self.texture_shape(inst, &tex);
        let texture = self.texture_handle(
            inst,
            [TexSrc::TextureDeref, TexSrc::TextureHandle, TexSrc::TextureOffset],
            tex.texture_index,
        )?;
        match tex.op {
            TexOp::Unknown => return Err("a texture operation that is not known".into()),
            TexOp::Txs => {
                let level = self.texture_source(inst, &tex, TexSrc::Lod)?.first().copied();
                let level = level.unwrap_or_else(|| self.constant(0));
                return Ok(self.texture_size(level, is_array, shape));
            }
            TexOp::QueryLevels | TexOp::TextureSamples => {
                return Ok(Slots::from_elem(
                    self.constant(TEXTURE_LEVELS.into()),
                    shape.components.into(),
                ));
            }
            TexOp::SamplesIdentical
            | TexOp::FragmentMaskFetchAmd
            | TexOp::LodBias
            | TexOp::DescriptorAmd
            | TexOp::SamplerDescriptorAmd => {
                self.relies_on(&format!("`{}`", tex.op));
                let coordinates = self.texture_source(inst, &tex, TexSrc::Coord)?;
                let arguments = coordinates.into_iter().chain([texture]).map(|slot| (slot, 32));
                return Ok(self.looked_up(tex.op.name(), arguments.collect(), shape));
            }
            _ => {}
        }
        let sampling = self.sampling(inst, &tex, texture, dim)?;
        let base = sampling.base;
        let mut channels = match tex.gather_offsets {
            // Each offset picks the last texel of a gather of its own.
            Some(offsets) => Slots::from_iter(offsets.map(|[x, y]| {
                let offset = [x, y, 0].map(|it| self.constant(u64::from(it as u32)));
                self.sample(Sampling { offset, ..sampling.clone() })[3]
            })),
            None => self.sample(sampling),
        };
        let is_sparse = tex.flags.contains(TexFlags::SPARSE);
        channels.truncate(usize::from(shape.components - u8::from(is_sparse)));
        channels.iter_mut().for_each(|it| *it = self.convert(*it, base, 32, shape.bits));
        // Every texel is resident.
        channels.resize(shape.components.into(), self.constant(0));
        Ok(channels)
    }

    fn sample(&mut self, sampling: Sampling) -> Slots {
        let results = [(); 4].map(|()| self.slot());
        self.push(Step::Sample(Box::new(Sampling { results, ..sampling })));
        results.into()
    }

    pub(super) fn texture_size(&mut self, level: Slot, is_array: bool, shape: Shape) -> Slots {
        let full = self.constant(TEXTURE_SIZE.into());
        let level = self.op_with(AluOp::Umin, 32, level, TEXTURE_SIZE.ilog2().into());
        let side = self.op(AluOp::Ushr, 32, &[full, level]);
        let side = self.convert(side, BaseType::Uint, 32, shape.bits);
        let mut size = Slots::from_elem(side, usize::from(shape.components - u8::from(is_array)));
        size.extend(is_array.then(|| self.constant(TEXTURE_LEVELS.into())));
        size
    }

    /// From the instruction and the variable's type, or else from the number of coordinates.
    fn texture_shape(&self, inst: Inst, tex: &Tex) -> (Dim, bool) {
        let (func, types) = (self.func(), &self.globals.types);
        let deref = func.tex_src(inst, TexSrc::TextureDeref).and_then(|it| func.as_deref(it));
        let name = deref.map(|deref| types.name(deref.ty)).unwrap_or_default();
        let named = Dim::of_type_name(&name);
        let count = func.tex_src(inst, TexSrc::Coord).map_or(0, |it| func.components(it));
        let dim = tex.dim.or(named).unwrap_or(match count {
            1 => Dim::D1,
            3 => Dim::D3,
            4 => Dim::Cube,
            _ => Dim::D2,
        });
        (dim, name.contains("Array") || count > dim.coordinates())
    }

    /// `roles` are those of the deref, the descriptor and the offset from `index`.
    fn texture_handle(
        &mut self,
        inst: Inst,
        roles: [TexSrc; 3],
        index: Option<u32>,
    ) -> Compiled<Slot> {
        let [deref, descriptor, offset] = roles.map(|role| self.func().tex_src(inst, role));
        if let Some(value) = deref.or(descriptor) {
            return self.handle(value);
        }
        let mut binding = self.constant(index.unwrap_or(0).into());
        if let Some(offset) = offset {
            let offset = self.widened(offset, BaseType::Uint)?[0];
            binding = self.op(AluOp::Iadd, 32, &[binding, offset]);
        }
        Ok(self.numbered_handle(binding))
    }

    /// In 32 bits; empty if there is none.
    fn texture_source(&mut self, inst: Inst, tex: &Tex, role: TexSrc) -> Compiled<Slots> {
        let value = self.func().tex_src(inst, role);
        value.map_or(Ok(Slots::new()), |value| self.widened(value, role.base_type(tex.op)))
    }

    /// The sum of all that picks a level or a sample.
    fn texture_level(&mut self, inst: Inst, tex: &Tex) -> Compiled<Slot> {
        let mut terms = Slots::new();
        for role in
            [TexSrc::Lod, TexSrc::MsIndex, TexSrc::Bias, TexSrc::MinLod, TexSrc::Ddx, TexSrc::Ddy]
        {
            terms.extend(self.texture_source(inst, tex, role)?);
        }
        let add = if tex.op.is_fetch() { AluOp::Iadd } else { AluOp::Fadd };
        let sum = terms.into_iter().reduce(|sum, term| self.op(add, 32, &[sum, term]));
        Ok(sum.unwrap_or_else(|| self.constant(0)))
    }

    fn sampling(&mut self, inst: Inst, tex: &Tex, texture: Slot, dim: Dim) -> Compiled<Sampling> {
        let (func, zero) = (self.func(), self.constant(0));
        let mut given = self.texture_source(inst, tex, TexSrc::Coord)?;
        given.extend(self.texture_source(inst, tex, TexSrc::Backend1)?);
        let mut reference = self.texture_source(inst, tex, TexSrc::Comparator)?.first().copied();
        let count = usize::from(dim.coordinates()).min(given.len());
        if let [divisor] = self.texture_source(inst, tex, TexSrc::Projector)?[..] {
            let projected = given[..count].iter_mut().chain(&mut reference);
            projected.for_each(|it| *it = self.op(AluOp::Fdiv, 32, &[*it, divisor]));
        }
        let layer = match given.get(count) {
            Some(&layer) if tex.op.is_fetch() => layer,
            Some(&layer) => {
                let rounded = self.op(AluOp::FroundEven, 32, &[layer]);
                self.op(AluOp::F2i32Sat, 32, &[rounded])
            }
            None => zero,
        };
        let padded =
            |slots: &[Slot]| [0, 1, 2].map(|axis| slots.get(axis).copied().unwrap_or(zero));
        let roles = [TexSrc::SamplerDeref, TexSrc::SamplerHandle, TexSrc::SamplerOffset];
        let has_sampler = roles.iter().any(|&role| func.tex_src(inst, role).is_some());
        Ok(Sampling {
            filter: match tex.op {
                TexOp::Tg4 => Filter::Gather(tex.gather_component.unwrap_or(0)),
                op if op.is_fetch() => Filter::Fetch,
                _ => Filter::Sample,
            },
            dim,
            texture,
            sampler: if has_sampler {
                self.texture_handle(inst, roles, tex.sampler_index)?
            } else {
                texture
            },
            coordinates: padded(&given[..count]),
            layer,
            level: self.texture_level(inst, tex)?,
            offset: padded(&self.texture_source(inst, tex, TexSrc::Offset)?),
            reference,
            needs_quad: tex.op.has_implicit_derivatives() && self.globals.stage == Stage::Fragment,
            base: tex.dest_type.map_or(BaseType::Float, |ty| ty.base),
            results: [zero; 4],
        })
    }
}
