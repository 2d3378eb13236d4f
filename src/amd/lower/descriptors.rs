//! Where each descriptor is in its set.
//!
//! A buffer's handle becomes its set and the byte offset of its descriptor there.

use std::collections::BTreeMap;

use super::images::may_use_images;
use crate::amd::isa::{Binding, DescriptorKind, View};
use crate::diag::{Diagnostic, Span};
use crate::ir::{Builder, Function, Globals, Inst, Type, Value};
use crate::ops::{BaseType, DescriptorType, IntrinsicOp, Modes, idx};

const MAX_SETS: u32 = 32;
const MAX_SET_BYTES: u64 = 1 << 20;
/// The length of an array of descriptors that is indexed at run time, if the text gives none.
const ASSUMED_LENGTH: u32 = 64;

/// Text does not give a variable's set, so several may seem to share a binding.
type Key = (u32, u32, DescriptorKind, Option<View>);

fn key(binding: Binding) -> Key {
    (binding.set, binding.binding, binding.kind, binding.view)
}

/// The bindings that a shader uses.
#[derive(Default)]
pub struct DescriptorLayout {
    bindings: BTreeMap<Key, (Binding, Span)>,
    sets: Vec<u32>,
}

impl DescriptorLayout {
    /// Adds the buffers, textures, samplers and images that `func` uses.
    pub fn add_resources(&mut self, func: &Function, globals: &Globals) -> Result<(), Diagnostic> {
        let mut declared = BTreeMap::new();
        for var in globals.variables_in(Modes::UBO | Modes::SSBO) {
            let variable = &globals.variables[var];
            let length = declared.entry(variable.binding).or_insert(1);
            *length = Self::length_of(globals, variable.ty).max(*length);
        }
        for inst in func.all_insts() {
            if is_buffer_index(func, inst) {
                self.add_buffer(func, inst, &declared);
            } else if may_use_images(func, inst) {
                self.add_images(func, globals, inst)?;
            }
        }
        Ok(())
    }

    /// `declared` has the length of each binding's array.
    fn add_buffer(&mut self, func: &Function, inst: Inst, declared: &BTreeMap<u32, u32>) {
        let (set, binding) = (func.index(inst, idx::DESC_SET), func.index(inst, idx::BINDING));
        let is_reindexed = func
            .users(inst)
            .any(|user| func.as_intrinsic(user) == Some(IntrinsicOp::VulkanResourceReindex));
        let length = declared.get(&binding).copied().filter(|&length| length > 1);
        let element = func.const_scalar(func.chase_scalar(func.src(inst, 0)));
        let count = match element.filter(|_| !is_reindexed) {
            Some(0) => 1,
            Some(element) => length.unwrap_or(1).max((element as u32).saturating_add(1)),
            None => length.unwrap_or(ASSUMED_LENGTH),
        };
        let kind = DescriptorKind::Buffer;
        self.add(Binding { set, binding, kind, count, offset: 0, view: None }, func.span(inst));
    }

    /// How many descriptors a variable of this type has.
    pub fn length_of(globals: &Globals, mut ty: Type) -> u32 {
        let mut count = 1_u32;
        while globals.types.is_array(ty) {
            count = count.saturating_mul(globals.types.length(ty).unwrap_or(ASSUMED_LENGTH));
            ty = globals.types.element(ty).unwrap_or(Type::UINT);
        }
        count
    }

    /// Adds a binding that `span` uses, or lengthens it. Its offset is chosen later.
    pub fn add(&mut self, new: Binding, span: Span) {
        let (known, _) = self.bindings.entry(key(new)).or_insert((new, span));
        known.count = known.count.max(new.count);
    }

    /// Gives each binding its offset, and returns those that the header must list.
    pub fn place(&mut self) -> Result<Vec<Binding>, Diagnostic> {
        self.sets = self.bindings.keys().map(|key| key.0).collect();
        self.sets.dedup();
        let mut listed = Vec::new();
        for &set in &self.sets {
            let in_set = self.bindings.values_mut().filter(|it| it.0.set == set);
            let mut members: Vec<_> = in_set.collect();
            let is_plain =
                members.iter().all(|it| (it.0.kind, it.0.count) == (DescriptorKind::Buffer, 1));
            let mut end = 0;
            for (binding, span) in &mut members {
                let start = if is_plain { 16 * u64::from(binding.binding) } else { end };
                end = start + u64::from(binding.kind.bytes()) * u64::from(binding.count);
                if set >= MAX_SETS || end > MAX_SET_BYTES {
                    let limits = format!(
                        "there are at most {MAX_SETS} descriptor sets, of {MAX_SET_BYTES} bytes each"
                    );
                    return Err(Diagnostic::error(limits).label(*span, "this binding does not fit"));
                }
                binding.offset = start as u32;
                listed.extend((!is_plain).then_some(*binding));
            }
        }
        Ok(listed)
    }

    pub fn find(&self, set: u32, binding: u32, kind: DescriptorKind) -> Option<Binding> {
        self.bindings.get(&(set, binding, kind, None)).map(|it| it.0)
    }

    /// Where a binding that was added has been placed.
    pub fn offset_of(&self, binding: Binding) -> u32 {
        self.bindings.get(&key(binding)).map_or(0, |it| it.0.offset)
    }

    pub fn has_images(&self) -> bool {
        self.bindings.keys().any(|key| key.2 != DescriptorKind::Buffer)
    }

    /// The sets that have a binding, in order.
    pub fn sets(&self) -> &[u32] {
        &self.sets
    }
}

fn is_buffer_index(func: &Function, inst: Inst) -> bool {
    func.as_intrinsic(inst) == Some(IntrinsicOp::VulkanResourceIndex) && is_for_buffer(func, inst)
}

fn is_for_buffer(func: &Function, inst: Inst) -> bool {
    let kind = func.find_index(inst, idx::DESC_TYPE);
    matches!(kind, Some(DescriptorType::Ubo | DescriptorType::Ssbo))
        && func.bits(inst) == 32
        && func.components(inst) >= 2
}

/// The handle that `inst` gives, if it names a buffer.
pub(super) fn lower(
    b: &mut Builder,
    inst: Inst,
    op: IntrinsicOp,
    layout: &DescriptorLayout,
) -> Option<Value> {
    use IntrinsicOp::{LoadVulkanDescriptor, VulkanResourceIndex, VulkanResourceReindex};
    let names_resource =
        matches!(op, VulkanResourceIndex | VulkanResourceReindex | LoadVulkanDescriptor);
    if !names_resource || !is_for_buffer(b.func, inst) {
        return None;
    }
    let first = b.func.src(inst, 0);
    let (set, start, element) = match op {
        VulkanResourceIndex => {
            let (set, binding) =
                (b.func.index(inst, idx::DESC_SET), b.func.index(inst, idx::BINDING));
            let offset =
                layout.find(set, binding, DescriptorKind::Buffer).map_or(0, |it| it.offset);
            (b.word(set), b.word(offset), first)
        }
        VulkanResourceReindex => (b.channel(first, 0), b.channel(first, 1), b.func.src(inst, 1)),
        _ => return (b.func.shape(first) == b.func.shape(inst)).then_some(first),
    };
    Some(handle(b, inst, set, start, element))
}

fn handle(b: &mut Builder, inst: Inst, set: Value, start: Value, element: Value) -> Value {
    let offset = match b.func.const_scalar(element) {
        Some(0) => start,
        _ => {
            let element = b.resize(element, BaseType::Uint, 32);
            let distance = b.imul_imm(element, DescriptorKind::Buffer.bytes().into());
            b.iadd(start, distance)
        }
    };
    let mut parts = vec![b.word(0).into(); b.func.components(inst).into()];
    (parts[0], parts[1]) = (set.into(), offset.into());
    b.vec(&parts)
}
