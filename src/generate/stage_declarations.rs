//! The header, varyings and ray data that each stage declares.

use super::Features;
use super::interface::HASHES;
use super::memory::{Place, Use};
use super::sharing::Exchange;
use super::state::Generator;
use crate::ir::{Initializer, Location, Numeric, Scalar, Slots, Type, VarFlags, Variable};
use crate::ops::{InterpMode, Modes, Stage, slot};

/// Odd sizes leave a subgroup partly empty.
#[rustfmt::skip]
const WORKGROUP_SIZES: &[[u32; 3]] = &[
    [64, 1, 1], [64, 1, 1], [32, 1, 1], [8, 8, 1], [4, 4, 4], [128, 1, 1], [16, 2, 3], [33, 1, 1],
    [5, 3, 2], [8, 1, 1], [1, 1, 1],
];
pub(super) const MAX_EMITTED: u32 = 6;
const VEC4: Type = Type::vector(Scalar::Float, 4);

/// The next free location and driver location of the inputs or the outputs.
struct Bank {
    mode: Modes,
    location: u32,
    driver_location: u32,
    /// The length of the outer array, if there is one for vertices.
    vertices: Option<u32>,
    usage: Use,
}

impl Generator {
    fn set_header(&mut self, modern: &str, classic: &str, value: impl ToString) {
        let key = if self.is_classic() { classic } else { modern };
        self.globals.header.set(key, value);
    }

    pub fn declare_stage(&mut self) {
        match self.globals.stage {
            Stage::Compute => {
                let size @ [x, y, z] = self.pick(WORKGROUP_SIZES);
                self.interface.group_size = size.iter().product();
                self.set_header("workgroup_size", "workgroup-size", format!("{x}, {y}, {z}"));
            }
            stage if stage.is_ray_tracing() => self.declare_ray_data(),
            _ => self.declare_varyings(),
        }
        if self.has(Features::FLOATS) {
            // Denormals of every width are kept, so that their results are certain too.
            self.globals.header.set("float_controls_execution_mode", "0x00000007");
        }
    }

    fn declare_ray_data(&mut self) {
        let stage = self.globals.stage;
        if !matches!(stage, Stage::Raygen | Stage::Intersection) {
            let ty = self.any_type();
            let payload = self.declare_place("payload", ty, Modes::SHADER_CALL_DATA, Use::Private);
            self.interface.places.extend([payload; 2]);
        }
        if matches!(stage, Stage::Intersection | Stage::AnyHit | Stage::ClosestHit) {
            let usage = if stage == Stage::Intersection { Use::Private } else { Use::Input };
            let attributes = self.declare_place("attributes", VEC4, Modes::RAY_HIT_ATTRIB, usage);
            self.interface.places.extend([attributes; 2]);
        }
        if matches!(stage, Stage::Raygen | Stage::ClosestHit | Stage::Miss) {
            let scene = self.declare("scene", Type::vector(Scalar::Uint64, 1), Modes::UNIFORM);
            let variable = &mut self.globals.variables[scene];
            (variable.location, variable.driver_location) = (Location::Unassigned, Some(0));
            variable.binding = 8;
            self.interface.scene = Some(scene);
        }
    }

    fn declare_varyings(&mut self) {
        let stage = self.globals.stage;
        let bank = |mode, location, vertices, usage| Bank {
            mode,
            location,
            driver_location: 0,
            vertices,
            usage,
        };
        let mut inputs = match stage {
            Stage::Vertex => bank(Modes::SHADER_IN, slot::VERT_ATTRIB_GENERIC0, None, Use::Input),
            Stage::Fragment => bank(Modes::SHADER_IN, slot::VAR0, None, Use::Input),
            Stage::Geometry => bank(Modes::SHADER_IN, slot::VAR0, Some(3), Use::Vertices),
            _ => bank(Modes::SHADER_IN, slot::VAR0, Some(32), Use::Vertices),
        };
        let mut outputs = bank(Modes::SHADER_OUT, slot::VAR0, None, Use::Private);
        match stage {
            Stage::Fragment => outputs.location = slot::FRAG_RESULT_DATA0,
            Stage::TessCtrl => self.declare_patch(&mut outputs),
            Stage::Geometry => self.declare_primitives(&mut outputs),
            _ => {}
        }
        for _ in 0..self.rng.u8(2..=3) {
            let ty = self.varying_type(stage != Stage::Vertex);
            let input = self.declare_varying("in", ty, &mut inputs);
            if stage == Stage::Fragment {
                self.variable_of(input).interpolation = InterpMode::Flat;
            }
            self.interface.places.push(input);
        }
        if stage == Stage::Fragment {
            self.declare_interpolated(&mut inputs);
        } else {
            self.declare_vertex_outputs(&mut outputs);
        }
        let ty =
            if stage == Stage::Fragment { self.vector_type() } else { self.varying_type(true) };
        let output = self.declare_varying("out", ty, &mut outputs);
        self.interface.places.extend([output; 2]);
        if stage == Stage::TessCtrl {
            outputs.usage = Use::Parted(None);
        }
        let types = [("hashes", Scalar::Uint, HASHES as u8), ("estimate", Scalar::Float, 1)];
        let declare = |(name, scalar, rows)| {
            self.declare_varying(name, Type::vector(scalar, rows), &mut outputs)
        };
        self.interface.trace_outputs = Some(types.map(declare));
        self.globals.header.set("inputs", inputs.driver_location);
        self.globals.header.set("outputs", outputs.driver_location);
    }

    fn declare_patch(&mut self, outputs: &mut Bank) {
        let vertices = self.rng.u32(1..=4);
        self.interface.group_size = vertices;
        self.interface.is_exchanged[Exchange::Local as usize] = self.has(Features::BARRIERS);
        self.globals.header.set("tcs_vertices_out", vertices);
        (outputs.vertices, outputs.usage) = (Some(vertices), Use::Parted(Some(Exchange::Local)));
    }

    fn declare_primitives(&mut self, outputs: &mut Bank) {
        outputs.usage = Use::WriteOnly;
        self.set_header("output_primitive", "output primitive", "TRIANGLE_STRIP");
        self.set_header("input_primitive", "input primitive", "TRIANGLES");
        self.set_header("vertices_out", "vertices out", MAX_EMITTED);
        self.globals.header.set("invocations", 1);
        self.set_header("vertices_in", "vertices in", 3);
        let emitted = self.declare_place("emitted", Type::UINT, Modes::SHADER_TEMP, Use::Private);
        self.variable_of(emitted).initializer = Some(Initializer::Null);
        self.interface.emitted = Some(emitted);
    }

    fn declare_interpolated(&mut self, inputs: &mut Bank) {
        inputs.usage = Use::Interpolated;
        let input = self.declare_varying("smooth", VEC4, inputs);
        let mode = self.pick(&[InterpMode::None, InterpMode::Smooth, InterpMode::NoPerspective]);
        let flags = self.pick(&[VarFlags::empty(), VarFlags::CENTROID, VarFlags::SAMPLE]);
        let variable = self.variable_of(input);
        (variable.interpolation, variable.flags) = (mode, flags);
        self.interface.places.push(input);
    }

    /// The position, clip distances, and two variables that share a location.
    fn declare_vertex_outputs(&mut self, outputs: &mut Bank) {
        outputs.location = slot::POS;
        let position = self.declare_varying("gl_Position", VEC4, outputs);
        self.interface.places.push(position);
        if self.has(Features::AGGREGATES) && self.chance(50) {
            let (count, first) = (self.rng.u32(2..=8), outputs.driver_location);
            let ty = self.globals.types.array(Type::vector(Scalar::Float, 1), Some(count));
            outputs.location = slot::CLIP_DIST0;
            let distances = self.declare_varying("gl_ClipDistance", ty, outputs);
            self.variable_of(distances).flags |= VarFlags::COMPACT;
            outputs.driver_location = first + count.div_ceil(4);
            self.interface.places.push(distances);
        }
        let first = outputs.driver_location;
        for (component, rows) in [(0, 1), (self.rng.u8(1..=2), 2)] {
            (outputs.location, outputs.driver_location) = (slot::VAR0, first);
            let packed = self.declare_varying("packed", Type::vector(Scalar::Uint, rows), outputs);
            self.variable_of(packed).component = component;
            self.interface.places.push(packed);
        }
    }

    pub fn variable_of(&mut self, place: Place) -> &mut Variable {
        &mut self.globals.variables[place.variable().expect("a variable")]
    }

    fn vector_type(&mut self) -> Type {
        let scalar = self.pick(&[Scalar::Uint, Scalar::Int, Scalar::Float]);
        Type::vector(scalar, self.rng.u8(1..=4))
    }

    /// At most four locations.
    fn varying_type(&mut self, may_be_struct: bool) -> Type {
        let (vector, has_aggregates) = (self.vector_type(), self.has(Features::AGGREGATES));
        match self.below(8) {
            0 if self.has(Features::WIDE) => Type::vector(Scalar::Uint64, self.rng.u8(1..=4)),
            1 | 2 if has_aggregates => self.globals.types.array(vector, Some(self.rng.u32(1..=3))),
            3 if has_aggregates => {
                Type::numeric(Numeric { scalar: Scalar::Float, rows: 3, columns: 2 })
            }
            4 if has_aggregates && may_be_struct => {
                let element = self.vector_type();
                let members = [vector, self.globals.types.array(element, Some(2))];
                self.declare_struct(&format!("Varying{}", self.globals.variables.len()), &members)
            }
            _ => vector,
        }
    }

    fn declare_varying(&mut self, name: &str, ty: Type, bank: &mut Bank) -> Place {
        let slots = Slots::new(&self.globals.types).count(ty).expect("every struct is declared");
        let ty = bank.vertices.map_or(ty, |count| self.globals.types.array(ty, Some(count)));
        let place = self.declare_place(name, ty, bank.mode, bank.usage);
        let variable = self.variable_of(place);
        variable.location = Location::Slot(bank.location);
        variable.driver_location = Some(bank.driver_location);
        bank.location += slots;
        bank.driver_location += slots;
        place
    }
}
