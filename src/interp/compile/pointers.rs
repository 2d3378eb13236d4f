//! Derefs, as places with types.

use std::rc::Rc;

use super::layouts::{Arrangement, Distance};
use super::{Compiled, Compiler, Operand};
use crate::interp::program::{ELEMENT_BITS, Place, Slot, Slots, Space, Step, Term};
use crate::ir::{ArrayIndex, Deref, DerefKind, Inst, MissingLayout, Shape, Type, Value, Var};
use crate::num::mask;
use crate::ops::{AluOp, BaseType, Modes};

/// The memories whose contents a case gives word by word.
const GIVEN_MODES: Modes = Modes::SSBO.union(Modes::UBO).union(Modes::PUSH_CONST);

/// What the next array index picks, where that is not an element in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pick {
    Element,
    /// A vertex, primitive or view, which lie this many bytes apart.
    Row(u64),
    /// A component of a compact array.
    Word,
    Descriptor,
}

/// A place with a type.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub place: Place,
    pub ty: Type,
    pub mode: Modes,
    pub arrangement: Arrangement,
    pub pick: Pick,
    /// The bytes between a vector's components, if they are not side by side.
    pub spread: Option<u64>,
    /// The bytes by which pointer arithmetic steps.
    pub step: u64,
    pub variable: Option<Var>,
}

impl Pointer {
    pub fn new(place: Place, ty: Type, mode: Modes, arrangement: Arrangement) -> Self {
        let pick = Pick::Element;
        Self { place, ty, mode, arrangement, pick, spread: None, step: 0, variable: None }
    }

    /// From one component of `bits` to the next.
    pub fn component_stride(&self, bits: u8) -> u64 {
        let least = if self.arrangement == Arrangement::Slots || bits == 1 { 4 } else { 1 };
        self.spread.unwrap_or(u64::from(bits / 8).max(least))
    }
}

/// An index into an array, and its width.
pub(super) type Subscript = (Slot, u8);

impl Compiler<'_> {
    pub(super) fn pointer(&self, deref: Value) -> Compiled<Rc<Pointer>> {
        match self.operand(deref) {
            Operand::Pointer(pointer) => pointer.clone(),
            _ => Err("an access through something that is not a deref".into()),
        }
    }

    pub(super) fn deref(&mut self, inst: Inst, deref: Deref) -> Compiled<Pointer> {
        if let DerefKind::Var(var) = deref.kind {
            return self.variable(var);
        }
        let parent = self.func().src(inst, 0);
        if let DerefKind::Cast { ptr_stride, .. } = deref.kind {
            return Ok(Pointer { step: ptr_stride.into(), ..self.cast(parent, deref)? });
        }
        let parent = self.pointer(parent)?;
        Ok(Pointer { ty: deref.ty, ..self.follow(&parent, inst, deref.kind)? })
    }

    /// One step that is neither a variable nor a cast. A wildcard stands for element 0.
    pub(super) fn follow(
        &mut self,
        parent: &Pointer,
        inst: Inst,
        kind: DerefKind,
    ) -> Compiled<Pointer> {
        let index = match self.func().array_index(inst) {
            Some(ArrayIndex::Value(value)) => (self.scalars(value)?[0], self.func().bits(value)),
            Some(ArrayIndex::Constant(index)) => (self.constant(index as u64), 64),
            None => (self.constant(0), 64),
        };
        match kind {
            DerefKind::Member(position) => self.member(parent, position),
            DerefKind::PtrAsArray { .. } => {
                let place = self.indexed(parent.place.clone(), index, parent.step, None);
                Ok(Pointer { place, ..parent.clone() })
            }
            _ => self.element(parent, index),
        }
    }

    pub(super) fn note_distance(&mut self, pointer: &Pointer, distance: Distance) -> u64 {
        let Some(missing) = distance.missing else { return distance.bytes };
        self.program.interface.guessed |= pointer.mode;
        // The layout of a buffer that holds one array of vectors is seldom in doubt.
        let types = &self.globals.types;
        let is_doubtful = matches!(missing, MissingLayout::Declaration(ty)
            if types.members(ty).len() > 1 || types.is_array(pointer.ty));
        if is_doubtful
            && GIVEN_MODES.contains(pointer.mode)
            && self.program.guessed_struct.is_none()
        {
            let mut warning = missing.diagnostic(types, self.span);
            warning.severity = crate::diag::Severity::Warning;
            self.program.guessed_struct =
                Some(warning.note("members lie in the order of their first use"));
        }
        distance.bytes
    }

    pub(super) fn member(&mut self, parent: &Pointer, position: u32) -> Compiled<Pointer> {
        let member = self.globals.types.members(parent.ty).get(position as usize);
        let ty = member.ok_or("an access to a member that its struct lacks")?.ty;
        let distance = self.arranger.member(parent.arrangement, parent.ty, position)?;
        let place = parent.place.clone().plus(self.note_distance(parent, distance));
        Ok(Pointer { place, ty, ..parent.clone() })
    }

    pub(super) fn element(&mut self, parent: &Pointer, index: Subscript) -> Compiled<Pointer> {
        let types = &self.globals.types;
        let ty = types.element(parent.ty).ok_or("an index into something that has no elements")?;
        let mut child = Pointer { ty, pick: Pick::Element, spread: None, ..parent.clone() };
        child.step = match (parent.pick, types.shape(parent.ty)) {
            (Pick::Descriptor, _) => return Ok(self.descriptor_element(child, index)),
            (Pick::Row(stride), _) => {
                child.pick = self.pick_within_row(parent.variable);
                stride
            }
            (Pick::Word, _) => 4,
            (_, Some(vector)) => parent.component_stride(vector.bits),
            _ => {
                if types.is_row_major(parent.ty) && parent.arrangement != Arrangement::Slots {
                    child.spread =
                        Some(self.arranger.column_stride(parent.arrangement, parent.ty)?.bytes);
                }
                let distance = self.arranger.stride(parent.arrangement, parent.ty)?;
                self.note_distance(parent, distance)
            }
        };
        child.place = self.indexed(child.place, index, child.step, types.length(parent.ty));
        Ok(child)
    }

    fn descriptor_element(&mut self, mut buffers: Pointer, (index, bits): Subscript) -> Pointer {
        if let Space::Buffer(first) = buffers.place.space {
            let index = self.convert(index, BaseType::Uint, bits, 32);
            let delta = self.op_with(AluOp::Imul, 32, index, self.arranger.count(buffers.ty));
            buffers.place.space = Space::Buffer(self.reindex(first, delta));
        }
        if self.globals.types.is_array(buffers.ty) {
            buffers.pick = Pick::Descriptor;
        }
        buffers
    }

    /// The buffer that is `delta` elements further in an array of descriptors.
    pub(super) fn reindex(&mut self, buffer: Slot, delta: Slot) -> Slot {
        let (sum, element) = (self.op(AluOp::Iadd, 32, &[buffer, delta]), mask(ELEMENT_BITS));
        let element = self.constant(element);
        self.op(AluOp::BitfieldSelect, 32, &[element, sum, buffer])
    }

    /// Adds a signed multiple of `stride`.
    pub(super) fn indexed(
        &mut self,
        mut place: Place,
        (slot, bits): Subscript,
        stride: u64,
        length: Option<u32>,
    ) -> Place {
        let length = length.filter(|&length| length > 0);
        let known = self.known(slot).map(|index| crate::num::sign_extend(index, bits) as u64);
        match known.filter(|&index| length.is_none_or(|length| index < length.into())) {
            Some(index) => place.plus(index.wrapping_mul(stride)),
            None => {
                place.terms.push(Term { slot, sign_bits: bits, stride, length, is_base: false });
                place
            }
        }
    }

    fn cast(&mut self, source: Value, Deref { modes, ty, .. }: Deref) -> Compiled<Pointer> {
        if let Operand::Pointer(pointer) = self.operand(source) {
            let pointer = pointer.clone()?;
            let pick = if self.globals.types.is_array(ty) { pointer.pick } else { Pick::Element };
            return Ok(Pointer { ty, pick, ..(*pointer).clone() });
        }
        let (words, bits) = (self.scalars(source)?, self.func().bits(source));
        let is_opaque = self.is_opaque(ty);
        let at = |space| Place { bits, ..Place::new(space, 0) }.plus_base(words[0]);
        let (place, arrangement) = match modes {
            _ if is_opaque && words.len() > 1 => {
                self.relies_on("bindless handles");
                let handle = self.hash(words.iter().map(|&slot| (slot, bits)));
                (Place::new(Space::Handle, 0).plus_base(handle), Arrangement::Handles)
            }
            _ if is_opaque => (at(Space::Handle), Arrangement::Handles),
            _ if Modes::TEMP.contains(modes) => (at(Space::Private), Arrangement::Private),
            Modes::SHARED => (at(Space::Shared), self.storage.shared_arrangement),
            Modes::TASK_PAYLOAD => (self.task_payload().plus_base(words[0]), Arrangement::Packed),
            Modes::PUSH_CONST => {
                (at(Space::Fixed(crate::case::Resource::PushConstants)), Arrangement::Buffer)
            }
            Modes::SSBO | Modes::UBO if matches!(words.len(), 2 | 3) => {
                let place = Place { bits: 32, ..Place::new(Space::Buffer(words[0]), 0) };
                (self.offset(place, words[words.len() - 1], 1), Arrangement::Buffer)
            }
            Modes::SSBO | Modes::UBO | Modes::GLOBAL | Modes::CONSTANT => {
                let place = self.global(&words[..words.len().min(2)]);
                let offset = words.get(3).copied().unwrap_or_else(|| self.constant(0));
                (self.offset(place, offset, 1), Arrangement::Buffer)
            }
            _ => return Err(format!("a pointer into `{modes}` that was computed at run time")),
        };
        Ok(Pointer::new(place, ty, modes, arrangement))
    }

    pub(super) fn is_opaque(&self, ty: Type) -> bool {
        let types = &self.globals.types;
        types.kind(types.without_arrays(ty)) == crate::ir::TypeKind::Opaque
    }

    /// The value that a cast would turn back into this pointer.
    pub(super) fn address_of(&mut self, pointer: &Pointer, shape: Shape) -> Compiled<Slots> {
        let place = &pointer.place;
        let is_address =
            matches!(place.space, Space::Private | Space::Shared | Space::Global | Space::Handle);
        let bits = if matches!(place.space, Space::Global) { 64 } else { shape.bits };
        let address = match place.terms[..] {
            [] => self.constant(place.offset & mask(bits)),
            _ => {
                let result = self.slot();
                self.push(Step::Address { place: Box::new(place.clone()), bits, result });
                result
            }
        };
        let zero = self.constant(0);
        match (&place.space, shape.components) {
            (_, 1) if is_address => Ok([address].into_iter().collect()),
            (Space::Global, 2 | 4) => Ok(self.split_mask(address, shape)),
            (&Space::Buffer(buffer), 2) => Ok(Slots::from_slice(&[buffer, address])),
            (&Space::Buffer(buffer), 3) => Ok(Slots::from_slice(&[buffer, zero, address])),
            _ => Err(format!("a use of a pointer into `{}` as a number", pointer.mode)),
        }
    }
}
