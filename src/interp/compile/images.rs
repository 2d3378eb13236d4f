//! Storage images: memory with four channels for each texel, which no format rounds.

use super::{Compiled, Compiler};
use crate::interp::generator::Usage;
use crate::interp::program::{Place, Slot, Slots, Space, Step};
use crate::interp::texture::{TEXTURE_LEVELS, binding_handle};
use crate::ir::{Inst, Shape, Value};
use crate::ops::{AluOp, BaseType, Dim, IntrinsicOp, Modes, idx};

const CHANNEL_BYTES: u64 = 8;

impl Compiler<'_> {
    /// The number that stands for a texture, sampler or image, given its deref or descriptor.
    pub(super) fn handle(&mut self, value: Value) -> Compiled<Slot> {
        if self.func().as_deref(value).is_some() {
            let pointer = self.pointer(value)?;
            return Ok(self.address_of(&pointer, Shape::WORD)?[0]);
        }
        self.relies_on("bindless handles");
        let words = self.sized(value)?;
        Ok(self.hash(words))
    }

    /// The handle of a binding that is given by number.
    pub(super) fn numbered_handle(&mut self, binding: Slot) -> Slot {
        self.relies_on("textures and images by number");
        self.op_with(AluOp::Imul, 32, binding, binding_handle(0, 1).into())
    }

    pub(super) fn image(&mut self, inst: Inst, op: IntrinsicOp) -> Compiled<Slots> {
        let (func, name) = (self.func(), op.name());
        let (dim, is_array) =
            (func.index(inst, idx::IMAGE_DIM), func.index(inst, idx::IMAGE_ARRAY));
        if name.ends_with("_size") {
            let level = self.integer_source(inst, "lod")?;
            return Ok(self.texture_size(level, is_array, func.shape(inst)));
        }
        if name.ends_with("_levels") || name.ends_with("_samples") {
            return Ok(Slots::from_slice(&[self.constant(TEXTURE_LEVELS.into())]));
        }
        let image = func.src(inst, 0);
        let handle = match name.starts_with("image_") && func.as_deref(image).is_none() {
            true => {
                let binding = self.scalar(inst, 0)?;
                self.numbered_handle(binding)
            }
            false => self.handle(image)?,
        };
        let position = self.texel_position(inst, dim, is_array)?;
        if op.info().src_named("sample").is_none() || name.ends_with("_address") {
            let arguments = position.into_iter().chain([handle]).map(|slot| (slot, 32)).collect();
            return Ok(self.looked_up(name, arguments, func.shape(inst)));
        }
        let texel = self.slot();
        self.push(Step::Texel { position, result: texel });
        let place = Place::new(Space::Image(handle), 0).plus_base(texel);
        let bits = self.accessed_bits(inst);
        let access = self.access(place, Modes::IMAGE, bits.max(32), func.index(inst, idx::ACCESS));
        let ty = func.index(inst, idx::DEST_TYPE).or(func.index(inst, idx::SRC_TYPE));
        let base = ty.map_or(BaseType::Uint, |ty| ty.base);
        match func.stored_value(inst) {
            Some(_) if func.has_result(inst) => self.perform(inst, access, 0, Usage::empty()),
            Some(value) => {
                let mut channels = self.scalars(value)?;
                let variable = self.pointer(image).ok().and_then(|it| it.variable);
                channels.truncate(self.globals.image_channels(func, inst, variable).into());
                channels.iter_mut().for_each(|it| *it = self.convert(*it, base, bits, access.bits));
                self.store(access, &channels, u16::MAX, CHANNEL_BYTES);
                Ok(Slots::new())
            }
            None => {
                let (wide, is_sparse) = (access.bits, name.contains("sparse"));
                let count = func.components(inst) - u8::from(is_sparse);
                let mut channels =
                    self.load_vector(access, count, CHANNEL_BYTES, self.loaded_usage(inst));
                channels.iter_mut().for_each(|it| *it = self.convert(*it, base, wide, bits));
                channels.extend(is_sparse.then(|| self.constant(0)));
                Ok(channels)
            }
        }
    }

    /// A scalar source in 32 bits, or 0 if `inst` has none of that name.
    fn integer_source(&mut self, inst: Inst, name: &str) -> Compiled<Slot> {
        let func = self.func();
        match func.as_intrinsic(inst).and_then(|op| op.info().src_named(name)) {
            Some(at) => Ok(self.widened(func.src(inst, at), BaseType::Int)?[0]),
            None => Ok(self.constant(0)),
        }
    }

    /// The components of a value, in 32 bits.
    pub(super) fn widened(&mut self, value: Value, base: BaseType) -> Compiled<Slots> {
        let bits = self.func().bits(value);
        Ok(self.scalars(value)?.iter().map(|&slot| self.convert(slot, base, bits, 32)).collect())
    }

    fn texel_position(&mut self, inst: Inst, dim: Dim, is_array: bool) -> Compiled<[Slot; 4]> {
        let mut position = [self.constant(0); 4];
        if let Some(src) = self.func().srcs(inst).get(1) {
            let given = self.widened(src.value, BaseType::Int)?;
            let count = usize::from(dim.coordinates()).min(given.len());
            position[..count].copy_from_slice(&given[..count]);
            if let Some(&layer) = given.get(count).filter(|_| is_array && count < 3) {
                position[2] = layer;
            }
        }
        // An input attachment's coordinates count from the fragment's own pixel and layer.
        if matches!(dim, Dim::Subpass | Dim::SubpassMultisample) {
            let own = self.system_value(IntrinsicOp::LoadFragCoord, Shape::new(32, 2), None, None);
            for (coordinate, &center) in position.iter_mut().zip(&own) {
                let pixel = self.op(AluOp::F2i32Sat, 32, &[center]);
                *coordinate = self.op(AluOp::Iadd, 32, &[*coordinate, pixel]);
            }
            position[2] = self.system_value(IntrinsicOp::LoadLayerId, Shape::WORD, None, None)[0];
        }
        let has_samples = matches!(dim, Dim::Multisample | Dim::SubpassMultisample);
        position[3] = self.integer_source(inst, if has_samples { "sample" } else { "lod" })?;
        Ok(position)
    }
}
