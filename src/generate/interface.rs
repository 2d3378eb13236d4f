//! The buffers and global variables of a shader, and inputs for them.

use super::Features;
use super::memory::{Place, Root, Use};
use super::sharing::Exchange;
use super::state::Generator;
use crate::case::{Buffer, Case};
use crate::ir::{Initializer, Location, Scalar, Shape, Type, Value, Var};
use crate::ops::{Access, DescriptorType, Index, IntrinsicOp, Modes, Stage, idx};

/// The most bytes of one shared variable.
const MAX_SHARED_BYTES: u64 = 8192;
/// The bytes that each invocation owns in the untyped buffer.
pub(super) const RAW_BYTES: u32 = 32;
/// Each array of counters has two for each of this many atomic operations.
pub(super) const COUNTER_PAIRS: u32 = 3;
/// How many running hashes an invocation has.
pub(super) const HASHES: u32 = 3;

/// What all functions can reach.
#[derive(Default)]
pub(super) struct Interface {
    pub places: Vec<Place>,
    /// The invocations in a workgroup or a patch.
    pub group_size: u32,
    /// Whether invocations read each other's parts of each kind of memory.
    pub is_exchanged: [bool; 2],
    /// Where an invocation's hashes and estimate are.
    pub trace: Option<Place>,
    /// The outputs that get the trace, in a stage that keeps it in a variable.
    pub trace_outputs: Option<[Place; 2]>,
    pub constants: Option<Place>,
    pub raw: Option<Var>,
    pub buffer_counters: Option<Place>,
    pub shared_counters: Option<Place>,
    /// The first atomic operation that the counters use.
    pub counter_op: usize,
    pub scene: Option<Var>,
    pub emitted: Option<Place>,
    /// Each buffer's binding, its bytes, and whether that is for each invocation.
    buffers: Vec<(u32, u64, bool)>,
}

impl Generator {
    pub fn declare(&mut self, name: &str, ty: Type, mode: Modes) -> Var {
        let var = self.globals.create_variable(name, ty, mode);
        match mode {
            Modes::FUNCTION_TEMP => self.frame.func.locals.push(var),
            _ => self.globals.declared.push(var),
        }
        var
    }

    pub fn declare_place(&mut self, name: &str, ty: Type, mode: Modes, usage: Use) -> Place {
        Place { root: Root::Variable(self.declare(name, ty, mode)), ty, modes: mode, usage }
    }

    /// Only these stages can number their invocations, and so give each a part of a buffer.
    pub fn writes_buffers(&self) -> bool {
        self.globals.stage == Stage::Compute || self.globals.stage.is_ray_tracing()
    }

    pub fn declare_buffers(&mut self) {
        let words = self.globals.types.array(Type::UINT, Some(4));
        let block = self.declare_named("Constants", &[("first", Type::UINT), ("words", words)]);
        let constants = self.declare_place("constants", block, Modes::PUSH_CONST, Use::Constant);
        self.interface.constants = Some(constants);

        let table = self.globals.types.array(Type::UINT, Some(64));
        let members = [table, self.member_type(8), self.member_type(8), self.member_type(8)];
        let block = self.declare_struct("Input", &members);
        let input = self.declare_buffer("input", block, Modes::SSBO, Use::Constant);
        let rows = self.globals.types.array(Type::vector(Scalar::Uint, 4), Some(4));
        let block = self.declare_struct("Uniforms", &[rows]);
        let uniforms = self.declare_buffer("uniforms", block, Modes::UBO, Use::Constant);
        self.interface.places.extend([constants, input, uniforms]);

        let hashes = self.globals.types.array(Type::UINT, Some(HASHES));
        let estimate = Type::vector(Scalar::Float, 1);
        let trace = self.declare_named("Trace", &[("hashes", hashes), ("estimate", estimate)]);
        if self.writes_buffers() {
            self.interface.trace = Some(self.declare_parts("Traces", "traces", trace, None));
            self.declare_written_buffers();
        } else {
            let place = self.declare_place("trace", trace, Modes::SHADER_TEMP, Use::Private);
            self.interface.trace = Some(place);
        }
    }

    fn declare_written_buffers(&mut self) {
        self.interface.is_exchanged[Exchange::Buffer as usize] =
            self.globals.stage == Stage::Compute && self.has(Features::BARRIERS) && self.chance(35);
        let members = [Type::UINT, self.member_type(8), self.member_type(8), self.any_type()];
        let record = self.declare_struct("Record", &members);
        let records = self.declare_parts("Records", "records", record, Some(Exchange::Buffer));
        self.interface.places.extend([records, records]);

        let words = self.globals.types.array(Type::UINT, Some(RAW_BYTES / 4));
        let raw = self.declare_struct("Bytes", &[words]);
        self.interface.raw = self.declare_parts("Raw", "raw", raw, None).variable();
        if self.has(Features::ATOMICS) {
            let counters = self.globals.types.array(Type::UINT, Some(2 * COUNTER_PAIRS));
            let block = self.declare_struct("Counters", &[counters]);
            let counters = self.declare_buffer("counters", block, Modes::SSBO, Use::Private);
            self.interface.buffer_counters = Some(counters);
            self.interface.counter_op = self.below(8);
        }
    }

    /// A buffer with a `part` for each invocation.
    fn declare_parts(
        &mut self,
        block: &str,
        name: &str,
        part: Type,
        exchange: Option<Exchange>,
    ) -> Place {
        let parts = self.globals.types.array(part, None);
        let block = self.declare_named(block, &[("at", parts)]);
        let place = self.declare_buffer(name, block, Modes::SSBO, Use::Parted(exchange));
        let bytes = self.extent(part).size;
        if let Some(buffer) = self.interface.buffers.last_mut() {
            (buffer.1, buffer.2) = (bytes, true);
        }
        place
    }

    fn declare_buffer(&mut self, name: &str, ty: Type, mode: Modes, usage: Use) -> Place {
        let (var, binding) = (self.declare(name, ty, mode), self.interface.buffers.len() as u32);
        self.interface.buffers.push((binding, self.extent(ty).size, false));
        let variable = &mut self.globals.variables[var];
        (variable.location, variable.driver_location) = (Location::Unassigned, Some(0));
        variable.binding = binding;
        variable.access.set(Access::READONLY, usage == Use::Constant);
        Place { root: Root::Buffer(var), ty, modes: mode, usage }
    }

    /// Temporaries and shared variables.
    pub fn declare_memory(&mut self) {
        if self.has(Features::VARIABLES) {
            let ty = self.private_type();
            let place = self.declare_place("global", ty, Modes::SHADER_TEMP, Use::Private);
            if let Some(var) = place.variable().filter(|_| self.chance(30)) {
                self.globals.variables[var].initializer = Some(Initializer::Null);
            }
            self.interface.places.push(place);
        }
        if !self.has(Features::SHARED) {
            return;
        }
        let (count, is_exchanged) = (self.interface.group_size, self.has(Features::BARRIERS));
        self.interface.is_exchanged[Exchange::Local as usize] = is_exchanged;
        for _ in 0..self.rng.u8(1..=2) {
            let ty = Some(self.private_type());
            let ty = ty.filter(|&ty| self.extent(ty).size * u64::from(count) <= MAX_SHARED_BYTES);
            let parts = self.globals.types.array(ty.unwrap_or(Type::UINT), Some(count));
            let usage = Use::Parted(Some(Exchange::Local));
            let place = self.declare_place("cells", parts, Modes::SHARED, usage);
            self.interface.places.push(place);
        }
        if is_exchanged && self.has(Features::ATOMICS) {
            let counters = self.globals.types.array(Type::UINT, Some(2 * COUNTER_PAIRS));
            let place = self.declare_place("tallies", counters, Modes::SHARED, Use::Private);
            self.interface.shared_counters = Some(place);
        }
    }

    /// Loads a descriptor here, or at the top of the function for all its uses.
    pub fn descriptor(&mut self, var: Var) -> Value {
        let is_hoisted = self.chance(80);
        let known = self.frame.descriptors.iter().find(|&&(each, _)| each == var);
        if let Some(&(_, descriptor)) = known.filter(|_| is_hoisted) {
            return descriptor;
        }
        let variable = &self.globals.variables[var];
        let (kind, resource, shape) = match variable.mode {
            Modes::UBO => (DescriptorType::Ubo, "UBO", Shape::new(32, 3)),
            Modes::SSBO if variable.access.contains(Access::READONLY) => {
                (DescriptorType::Ssbo, "RO-SSBO", Shape::new(32, 3))
            }
            Modes::SSBO => (DescriptorType::Ssbo, "RW-SSBO", Shape::new(32, 3)),
            _ => (DescriptorType::AccelerationStructure, "accel-struct", Shape::scalar(64)),
        };
        let indices = [
            Index::new(idx::BINDING, variable.binding),
            Index::new(idx::DESC_TYPE, kind),
            Index::new(idx::RESOURCE_TYPE, Some(self.globals.names.intern(resource))),
        ];
        let mut b = self.b();
        if is_hoisted {
            b.cursor = b.func.start_of(b.func.entry_block());
        }
        let first = b.word(0);
        let index = b.intrinsic(IntrinsicOp::VulkanResourceIndex, shape, &[first], &indices);
        let descriptor = b.intrinsic(IntrinsicOp::LoadVulkanDescriptor, shape, &[index], &indices);
        self.frame.descriptors.extend(is_hoisted.then_some((var, descriptor)));
        descriptor
    }

    pub fn case(&mut self) -> Case {
        let workgroups = self.pick(&[[1, 1, 1], [2, 1, 1], [1, 2, 1], [3, 1, 1], [1, 1, 2]]);
        let groups: u32 = workgroups.iter().product();
        // Stages without workgroups run a subgroup or two.
        let group_size =
            if self.globals.stage == Stage::Compute { self.interface.group_size } else { 64 };
        let mut buffers = Vec::new();
        for (binding, bytes, is_parted) in std::mem::take(&mut self.interface.buffers) {
            let bytes = if is_parted { bytes * u64::from(groups * group_size) } else { bytes };
            buffers.push(Buffer { set: 0, binding, words: self.input_words(bytes.div_ceil(4)) });
        }
        Case { workgroups, push_constants: self.input_words(5), buffers, ..Case::default() }
    }

    fn input_words(&mut self, count: u64) -> Vec<u32> {
        let word = |_| if self.chance(50) { self.interesting(32) as u32 } else { self.rng.u32(..) };
        (0..count).map(word).collect()
    }
}
