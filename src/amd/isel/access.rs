//! NIR's loads and stores.

use rustc_hash::FxHashSet;

use super::memory::{Location, Memory};
use super::{Selected, Selector, Words};
use crate::amd::isa::{Argument, Options, Target};
use crate::amd::mir::{Marks, Operand};
use crate::ir::{Function, Inst, Src, Value};
use crate::num::sign_extend;
use crate::ops::{Access, AluOp, Effect, IntrinsicOp, Modes, idx};
use crate::small::CollectSmall;

/// Whether a load says that nothing writes its memory while the shader runs.
pub(super) fn is_constant(func: &Function, load: Inst) -> bool {
    let access = func.index(load, idx::ACCESS);
    func.is_pure(load)
        || access.contains(Access::READONLY)
            && !access.intersects(Access::VOLATILE | Access::COHERENT)
}

/// The buffers that a shader writes. One binding can be declared twice, once as `readonly`.
#[derive(Default)]
pub(super) struct WrittenBuffers<'a> {
    handles: FxHashSet<&'a [u64]>,
    /// Some write names its buffer at run time.
    has_unknown: bool,
    has_global: bool,
}

/// The set and the offset that name the buffer of an access, if they are constant.
fn constant_handle(func: &Function, access: Inst) -> Option<&[u64]> {
    let position = func.as_intrinsic(access)?.info().src_named("buffer")?;
    func.constant(func.src(access, position))?.get(..2)
}

impl<'a> WrittenBuffers<'a> {
    pub fn new(func: &'a Function, intrinsics: &[Inst]) -> Self {
        let mut this = Self::default();
        for &inst in intrinsics {
            let effect = func.as_intrinsic(inst).map_or(Effect::None, |op| op.info().effect);
            match (effect, effect.fixed_modes()) {
                (Effect::Load(_), _) => {}
                (_, Modes::GLOBAL) => this.has_global = true,
                (_, Modes::SSBO) => match constant_handle(func, inst) {
                    Some(handle) => _ = this.handles.insert(handle),
                    None => this.has_unknown = true,
                },
                _ => {}
            }
        }
        this
    }

    fn may_reach(&self, func: &Function, load: Inst) -> bool {
        match (func.as_intrinsic(load), constant_handle(func, load)) {
            _ if func.is_pure(load) => false,
            (Some(IntrinsicOp::LoadSsbo), Some(handle)) => {
                self.has_unknown || self.handles.contains(handle)
            }
            (Some(IntrinsicOp::LoadSsbo), None) => self.has_unknown || !self.handles.is_empty(),
            _ => self.has_global,
        }
    }
}

impl Selector<'_> {
    /// Takes the constant out of a sum.
    fn without_constant(&self, src: Src) -> (Src, i64) {
        let Some((AluOp::Iadd, &[a, b])) = self.producer(src) else { return (src, 0) };
        let split = |(rest, term): (Src, Src)| {
            Some((rest, sign_extend(self.func.const_scalar(term)?, self.func.bits(src.value))))
        };
        [(a, b), (b, a)].into_iter().find_map(split).unwrap_or((src, 0))
    }

    /// A uniform base and a 32-bit offset, if `address` is such a sum.
    fn global(&self, address: Src) -> Memory {
        if let Some((AluOp::Iadd, &[a, b])) = self.producer(address) {
            for (base, [offset, high]) in
                [(a, b), (b, a)].map(|(a, b)| (self.halves(a), self.halves(b)))
            {
                if high == Operand::ZERO && !base.iter().any(|half| half.is_vgpr()) {
                    return Memory::Global { base, offset };
                }
            }
        }
        Memory::Global { base: self.halves(address), offset: Operand::ZERO }
    }

    /// Where a load, store or atomic goes, and with what cache policy.
    pub(super) fn location(&mut self, inst: Inst, op: IntrinsicOp) -> Selected<Location> {
        let (func, info) = (self.func, op.info());
        let named = |name| info.src_named(name).map(|position| func.src(inst, position));
        let address = named("address").or(named("offset")).expect("a lowered access");
        let shift = func.index(inst, idx::OFFSET_SHIFT);
        let (address, constant) = self.without_constant(address.into());
        let offset = self.shl(self.word(address), Operand::word(shift));
        let memory = match (named("buffer"), info.effect.fixed_modes()) {
            (Some(handle), _) => {
                Memory::Buffer { descriptor: self.buffer_descriptor(handle)?, offset }
            }
            (_, Modes::SHARED) => Memory::Shared { offset },
            (_, Modes::TEMP) => Memory::Scratch { offset },
            (_, Modes::PUSH_CONST) => {
                Memory::Global { base: self.pointer(Argument::PushConstants).halves(), offset }
            }
            _ if func.bits(address.value) == 64 => self.global(address),
            _ => return Err(self.unsupported("an address of 32 bits")),
        };
        let base = i64::from(func.index(inst, idx::BASE));
        let mut at = Location::new(memory, (constant << (shift & 31)).wrapping_add(base));
        let element = func.bits(func.stored_value(inst).unwrap_or(inst)).max(8) / 8;
        at.align = match func.index(inst, idx::ALIGN_MUL) {
            multiple if multiple.is_power_of_two() => {
                (multiple, func.index(inst, idx::ALIGN_OFFSET))
            }
            _ => (element.into(), 0),
        };
        if let (Memory::Shared { .. }, Some(offset)) = (memory, offset.constant()) {
            at.align = (16, offset.wrapping_add(at.constant as u32) % 16);
        }
        if let (Modes::PUSH_CONST, Memory::Global { base, .. }) =
            (info.effect.fixed_modes(), memory)
        {
            // The offset is a word that wraps around, unlike a global address.
            if self.bound(offset) >> 31 != 0 || at.constant < 0 || offset.constant().is_some() {
                let offset = self.add(offset, Operand::word(at.constant as u32));
                (at.memory, at.constant) = (Memory::Global { base, offset }, 0);
            }
        }
        at.options = self.cache_policy(inst, matches!(info.effect, Effect::Load(_)));
        at.marks.set(Marks::PINNED, func.is_volatile(inst));
        at.marks
            .set(Marks::CONSTANT, is_constant(func, inst) && !self.written.may_reach(func, inst));
        Ok(at)
    }

    /// A coherent access goes past the caches that are not shared by the whole device.
    pub fn cache_policy(&self, inst: Inst, is_load: bool) -> Options {
        let (access, target) = (self.func.index(inst, idx::ACCESS), self.machine.target);
        let is_coherent = access.intersects(Access::COHERENT | Access::VOLATILE | Access::ATOMIC);
        let mut options = Options::empty();
        options.set(Options::GLC, is_coherent && (is_load || target < Target::Gfx1100));
        options.set(Options::DLC, is_coherent && is_load && target == Target::Gfx1030);
        options.set(Options::SLC, access.contains(Access::NON_TEMPORAL));
        options
    }

    pub(super) fn load(&mut self, inst: Value, op: IntrinsicOp) -> Selected {
        let shape = self.func.shape(inst);
        if shape.bits == 1 {
            return Err(self.unsupported("a load of a 1-bit value"));
        }
        let size = u32::from(shape.bits / 8);
        let bytes = size * u32::from(shape.components);
        let is_push_constant = op == IntrinsicOp::LoadPushConstant;
        let as_held = |(words, skipped): (Words, u32)| {
            (words.into_iter().map(|word| (word, 4)).collect(), skipped)
        };
        let (held, skipped) = match is_push_constant.then(|| self.passed_in(inst, bytes)).flatten()
        {
            Some(inline) => as_held(inline),
            None => {
                let at = self.location(inst, op)?;
                let uniform = self.load_uniformly(at, bytes, is_push_constant);
                uniform.map_or_else(|| (self.load_bytes(at, bytes), 0), as_held)
            }
        };
        let unit = size.min(4);
        let words: Words = (0..bytes / unit)
            .map(|part| self.gather_bytes(&held, skipped + part * unit, unit))
            .collect_small();
        self.define(inst, &words);
        Ok(())
    }

    /// The arguments that hold a push constant, and how many of their bytes come before it.
    fn passed_in(&mut self, load: Inst, bytes: u32) -> Option<(Words, u32)> {
        let offset = self.word(self.func.src(load, 0)).constant()?;
        let place = offset.wrapping_add_signed(self.func.index(load, idx::BASE));
        Some((self.inline_push_constants(place / 4, (place % 4 + bytes).div_ceil(4))?, place % 4))
    }

    /// Loads the words around the bytes into SGPRs, and tells how many bytes come before them.
    fn load_uniformly(
        &mut self,
        at: Location,
        bytes: u32,
        is_push_constant: bool,
    ) -> Option<(Words, u32)> {
        let (Memory::Buffer { offset, .. } | Memory::Global { offset, .. }) = at.memory else {
            return None;
        };
        let place = offset.constant().filter(|_| is_push_constant);
        let skipped = place.or((at.align.0 >= 4).then_some(at.align.1))? % 4;
        let count = (skipped + bytes).div_ceil(4);

        if offset.is_vgpr() || !at.marks.contains(Marks::CONSTANT) {
            return None;
        }
        // A buffer's range is checked word by word, and push constants are padded.
        let (base, offset, constant, may_overread) = match at.memory {
            Memory::Buffer { descriptor, .. } if bytes.is_multiple_of(4) && skipped == 0 => {
                (descriptor, offset, at.constant, true)
            }
            Memory::Global { base, .. } if is_push_constant => {
                (self.sgpr_tuple(&base), offset, at.constant - i64::from(skipped), true)
            }
            Memory::Global { base, .. }
                if skipped == 0 && !base.iter().any(|half| half.is_vgpr()) =>
            {
                let base = self.add_wide(base, [offset, Operand::ZERO]);
                let near = if (0..0x10000).contains(&at.constant) { at.constant } else { 0 };
                let base =
                    self.add_wide(base, Operand::Const((at.constant - near) as u64).halves());
                (self.sgpr_tuple(&base), Operand::ZERO, near, false)
            }
            _ => return None,
        };
        let mut words = Words::new();
        while let left @ 1.. = count.saturating_sub(words.len() as u32).min(16) {
            let size = if may_overread { left.next_power_of_two() } else { 1 << left.ilog2() };
            let loaded =
                self.scalar_load_at(base, offset, constant + 4 * words.len() as i64, size as u8);
            self.last().marks |= if place.is_some() { Marks::HARMLESS } else { Marks::empty() };
            words.extend(loaded.words().map(Operand::from));
        }
        Some((words, skipped))
    }

    pub(super) fn store(&mut self, inst: Inst, op: IntrinsicOp) -> Selected {
        let value = self.func.stored_value(inst).expect("a store");
        let size = self.func.bits(value) / 8;
        if size == 0 {
            return Err(self.unsupported("a store of a 1-bit value"));
        }
        let (at, words, stride) = (self.location(inst, op)?, self.words(value), size.div_ceil(4));
        let mut mask = u32::from(self.func.write_mask(inst) & self.func.shape(value).mask());
        let mut store_runs = |this: &mut Self| {
            while mask != 0 {
                let first = mask.trailing_zeros();
                let end = first + (mask >> first).trailing_ones();
                let parts = &words
                    [(first * u32::from(stride)) as usize..(end * u32::from(stride)) as usize];
                let defined =
                    |&word| if word == Operand::Undef && size < 4 { Operand::ZERO } else { word };
                let parts: Words = parts.iter().map(defined).collect_small();
                this.store_parts(at.plus(first * u32::from(size)), &parts, size.min(4));
                mask &= u32::MAX << end;
            }
        };
        match at.memory {
            Memory::Scratch { .. } => store_runs(self),
            _ => self.without_helpers(store_runs),
        }
        Ok(())
    }
}
