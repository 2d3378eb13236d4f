//! Computes the address that a deref stands for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::derefs::{Lowered, require_no_initializer};
use super::lower_vars_to_explicit_types::{ARRANGED, layouts_for};
use crate::diag::Diagnostic;
use crate::ir::{
    ArrayIndex, Builder, Deref, DerefKind, Function, Globals, Inst, LayoutRule, Layouts,
    MissingLayout, Shape, Src, Swizzle, Type, Value, Var,
};
use crate::ops::{Access, BaseType, DescriptorType, Index, IntrinsicOp, Modes, idx};

/// The alignment of the start of each memory that holds variables.
const BASE_ALIGNMENT: u32 = 256;

/// A place in memory: `indirect + constant` bytes, into `buffer` if there is one.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub buffer: Option<Value>,
    pub indirect: Option<Value>,
    pub constant: u64,
    /// The width of the sum.
    pub bits: u8,
    /// A power of two, and the address modulo it.
    pub alignment: Option<(u32, u32)>,
    /// Set at a column of a row-major matrix: the bytes from one component to the next.
    pub component_stride: Option<u64>,
    /// The variable that the path starts at.
    pub variable: Option<Var>,
    /// Whether `constant` is all the distance from the start of a buffer.
    pub is_direct: bool,
}

impl Address {
    fn start(bits: u8) -> Self {
        Self {
            buffer: None,
            indirect: None,
            constant: 0,
            bits,
            alignment: None,
            component_stride: None,
            variable: None,
            is_direct: false,
        }
    }

    pub fn plus(self, bytes: u64) -> Self {
        let moved = |(mul, offset): (u32, u32)| (mul, offset.wrapping_add(bytes as u32) % mul);
        Self {
            constant: self.constant.wrapping_add(bytes),
            alignment: self.alignment.map(moved),
            component_stride: None,
            ..self
        }
    }

    fn plus_elements(self, b: &mut Builder, index: ArrayIndex, stride: u64) -> Self {
        let index = match index {
            ArrayIndex::Constant(at) => return self.plus((at as u64).wrapping_mul(stride)),
            ArrayIndex::Value(value) => b.resize(value, BaseType::Int, self.bits),
        };
        let term = b.imul_imm(index, stride);
        let step = 1 << stride.trailing_zeros().min(31);
        Self {
            indirect: Some(self.indirect.map_or(term, |sum| b.iadd(sum, term))),
            alignment: self.alignment.map(|(mul, offset)| (mul.min(step), offset % mul.min(step))),
            component_stride: None,
            is_direct: false,
            ..self
        }
    }

    pub fn offset(self, b: &mut Builder) -> Value {
        match self.indirect {
            Some(indirect) => b.iadd_imm(indirect, self.constant as i64),
            None => b.int(self.bits, self.constant as i64),
        }
    }

    /// The address as one value, from which a cast would recover it.
    pub fn pointer(self, b: &mut Builder) -> Value {
        let offset = self.offset(b);
        let Some(buffer) = self.buffer else { return offset };
        let names = (0..b.func.components(buffer)).map(|at| buffer.component(at));
        let parts: SmallVec<[Src; 4]> = names.chain([offset.into()]).collect();
        b.vec(&parts)
    }
}

/// The addresses of one function's derefs. Each one's arithmetic is built beside it, once.
pub(super) struct Addresses<'s> {
    globals: &'s Globals,
    rule: Option<LayoutRule>,
    layouts: FxHashMap<Modes, Layouts<'s>>,
    known: FxHashMap<Inst, Address>,
}

impl<'s> Addresses<'s> {
    pub fn new(globals: &'s Globals, rule: Option<LayoutRule>) -> Self {
        Self { globals, rule, layouts: FxHashMap::default(), known: FxHashMap::default() }
    }

    /// Call it before going on to another function.
    pub fn forget_derefs(&mut self) {
        self.known = FxHashMap::default();
    }

    pub fn layouts(&mut self, modes: Modes) -> &mut Layouts<'s> {
        self.layouts.entry(modes).or_insert_with(|| layouts_for(self.globals, modes, self.rule))
    }

    pub fn of(&mut self, func: &mut Function, deref: Inst) -> Lowered<Address> {
        let mut steps = SmallVec::<[(Inst, Deref); 8]>::new();
        let mut next = Some(deref);
        while let Some(step) = next.filter(|step| !self.known.contains_key(step)) {
            let data = func.as_deref(step).expect("a deref");
            steps.push((step, data));
            next = self.parent(func, step, data);
        }
        let mut address = next.map(|step| self.known[&step]);
        for (step, data) in steps.into_iter().rev() {
            let b = &mut func.builder_for(step);
            let here = match address {
                Some(parent) => self.step(b, step, data, parent)?,
                None => self.root(b, step, data)?,
            };
            self.known.insert(step, here);
            address = Some(here);
        }
        Ok(address.expect("a path has a start"))
    }

    /// The deref whose address this one's is computed from.
    fn parent(&self, func: &Function, step: Inst, deref: Deref) -> Option<Inst> {
        let parent = func.srcs(step).first()?.value;
        let outer = func.as_deref(parent).filter(|outer| outer.modes == deref.modes)?;
        (!self.is_descriptor_array(func, parent, outer)).then_some(parent)
    }

    /// Whether the deref is an array of buffers, whose index picks a descriptor.
    fn is_descriptor_array(&self, func: &Function, inst: Inst, deref: Deref) -> bool {
        let types = &self.globals.types;
        let steps_in_arrays =
            |step: &Inst| func.as_deref(*step).is_some_and(|it| types.is_array(it.ty));
        (Modes::UBO | Modes::SSBO).contains(deref.modes)
            && types.is_array(deref.ty)
            && types.is_struct(types.without_arrays(deref.ty))
            && func.deref_variable(inst).is_some()
            && func.deref_path(inst).iter().all(steps_in_arrays)
    }

    fn root(&mut self, b: &mut Builder, inst: Inst, deref: Deref) -> Lowered<Address> {
        let Some(var) = b.func.deref_variable(inst) else {
            let address = unpack(b, b.func.src(inst, 0), deref.modes)?;
            return Ok(with_cast_alignment(address, deref));
        };
        require_no_initializer(self.globals, var)?;
        let variable = &self.globals.variables[var];
        let start = match variable.mode {
            Modes::UBO | Modes::SSBO => {
                let descriptor = self.descriptor(b, inst, var);
                unpack(b, descriptor, variable.mode)?
            }
            mode if ARRANGED.contains(mode) || mode == Modes::PUSH_CONST => {
                let offset = variable.driver_location.filter(|_| mode != Modes::PUSH_CONST);
                let alignment = Some((BASE_ALIGNMENT, 0));
                Address { alignment, ..Address::start(32) }.plus(offset.unwrap_or(0).into())
            }
            _ => {
                let name = self.globals.variable_name(var);
                let message = format!("the address of `{name}` is not known");
                return Err(Diagnostic::error(message).at(b.span));
            }
        };
        Ok(Address { variable: Some(var), ..start })
    }

    /// Loads the descriptor of a buffer variable, or of the element of it that `inst` picks.
    fn descriptor(&self, b: &mut Builder, inst: Inst, var: Var) -> Value {
        let mut element = Address::start(32);
        let mut stride = 1u64;
        for step in b.func.deref_path(inst).windows(2).rev() {
            let index = b.func.array_index(step[1]).unwrap_or(ArrayIndex::Constant(0));
            element = element.plus_elements(b, index, stride);
            let length = b.func.as_deref(step[0]).and_then(|it| self.globals.types.length(it.ty));
            stride = stride.wrapping_mul(length.unwrap_or(1).into());
        }
        let variable = &self.globals.variables[var];
        let (kind, resource) = match variable.mode {
            Modes::UBO => (DescriptorType::Ubo, "UBO"),
            _ if variable.access.contains(Access::READONLY) => (DescriptorType::Ssbo, "RO-SSBO"),
            _ => (DescriptorType::Ssbo, "RW-SSBO"),
        };
        let indices = [
            Index::new(idx::DESC_SET, variable.descriptor_set.unwrap_or(0)),
            Index::new(idx::BINDING, variable.binding),
            Index::new(idx::DESC_TYPE, kind),
            Index::new(idx::RESOURCE_TYPE, self.globals.names.find(resource)),
        ];
        let (element, shape) = (element.offset(b), Shape::new(32, 3));
        let index = b.intrinsic(IntrinsicOp::VulkanResourceIndex, shape, &[element], &indices);
        b.intrinsic(IntrinsicOp::LoadVulkanDescriptor, shape, &[index], &indices)
    }

    fn step(
        &mut self,
        b: &mut Builder,
        inst: Inst,
        deref: Deref,
        parent: Address,
    ) -> Lowered<Address> {
        let outer = b.func.as_deref(b.func.src(inst, 0)).expect("a deref").ty;
        let (types, span) = (&self.globals.types, b.span);
        let explain = |missing: MissingLayout| missing.diagnostic(types, span);
        let index = b.func.array_index(inst).unwrap_or(ArrayIndex::Constant(0));
        Ok(match deref.kind {
            DerefKind::Member(member) => parent
                .plus(self.layouts(deref.modes).member_offset(outer, member).map_err(explain)?),
            DerefKind::Array { .. } => {
                let layouts = self.layouts(deref.modes);
                let stride = match parent.component_stride {
                    Some(stride) => stride,
                    None => layouts.stride(outer).map_err(explain)?,
                };
                let is_column = types.is_row_major(outer) && types.shape(outer).is_none();
                let component_stride = is_column.then(|| layouts.column_component_stride(outer));
                let component_stride = component_stride.transpose().map_err(explain)?;
                Address { component_stride, ..parent.plus_elements(b, index, stride) }
            }
            DerefKind::PtrAsArray { .. } => {
                let stride = self.pointer_stride(b.func, inst, deref.modes).map_err(explain)?;
                let stride = stride.ok_or_else(|| {
                    Diagnostic::error("the stride of this pointer is not known")
                        .at(span)
                        .help("give its cast a `ptr_stride`")
                })?;
                parent.plus_elements(b, index, stride)
            }
            DerefKind::Cast { .. } => with_cast_alignment(parent.plus(0), deref),
            DerefKind::Var(_) | DerefKind::Wildcard => {
                return Err(Diagnostic::error("a wildcard has no address").at(span));
            }
        })
    }

    /// The bytes by which a `ptr_as_array` steps: those of the cast or array that it follows.
    fn pointer_stride(
        &mut self,
        func: &Function,
        mut step: Inst,
        modes: Modes,
    ) -> Result<Option<u64>, MissingLayout> {
        let pointee = |step| func.as_deref(step).map_or(Type::UINT, |deref| deref.ty);
        loop {
            match func.as_deref(step).map(|deref| deref.kind) {
                Some(DerefKind::PtrAsArray { .. }) => step = func.src(step, 0),
                Some(DerefKind::Array { .. }) => {
                    return self.layouts(modes).stride(pointee(func.src(step, 0))).map(Some);
                }
                Some(DerefKind::Cast { ptr_stride: stride @ 1.., .. }) => {
                    return Ok(Some(stride.into()));
                }
                _ => return Ok(None),
            }
        }
    }
}

fn with_cast_alignment(address: Address, deref: Deref) -> Address {
    match deref.kind {
        DerefKind::Cast { align_mul, align_offset, .. } if align_mul.is_power_of_two() => {
            Address { alignment: Some((align_mul, align_offset % align_mul)), ..address }
        }
        _ => address,
    }
}

/// Reads a pointer. Its shape tells its format: a buffer's has one or two words that name the
/// buffer and then an offset, and any other is one number.
fn unpack(b: &mut Builder, pointer: Value, modes: Modes) -> Lowered<Address> {
    let shape = b.func.shape(pointer);
    let is_buffer = (Modes::UBO | Modes::SSBO).contains(modes);
    match (shape.bits, shape.components) {
        (32, words @ (2 | 3)) if is_buffer => {
            let name = Src { value: pointer, swizzle: Swizzle::identity(words - 1) };
            Ok(Address {
                buffer: Some(b.value(name)),
                indirect: Some(b.channel(pointer, words - 1)),
                is_direct: b.func.as_intrinsic(pointer) == Some(IntrinsicOp::LoadVulkanDescriptor),
                ..Address::start(32)
            })
        }
        (bits @ (32 | 64), 1) if (Modes::GLOBAL | Modes::CONSTANT).contains(modes) => {
            Ok(Address { indirect: Some(pointer), ..Address::start(bits) })
        }
        (64, 1) if is_buffer => Ok(Address { indirect: Some(pointer), ..Address::start(64) }),
        (32 | 64, 1) if !is_buffer => Ok(Address {
            indirect: Some(b.resize(pointer, BaseType::Uint, 32)),
            ..Address::start(32)
        }),
        _ => {
            Err(Diagnostic::error(format!("no address format for `{modes}` is {shape}")).at(b.span))
        }
    }
}
