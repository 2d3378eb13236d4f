//! The system values, prologue, epilogue and statements that each stage has of its own.

use smallvec::SmallVec;

use super::Features;
use super::memory::{Path, Place, Use};
use super::stage_declarations::MAX_EMITTED;
use super::state::Generator;
use super::values::Class;
use crate::ir::{Jump, Location, Scalar, Shape, Type, Value};
use crate::ops::IntrinsicOp::{self, *};
use crate::ops::{AluOp, Modes, Stage};

impl Generator {
    /// Reads a system value through its intrinsic, or now and then through a variable.
    fn system_value(&mut self, op: IntrinsicOp, glsl_name: &str, components: u8) -> Value {
        if !self.has(Features::VARIABLES) || self.chance(80) {
            return self.b().load(op, Shape::new(32, components));
        }
        let ty = Type::vector(Scalar::Uint, components);
        let place = self.declare_place(glsl_name, ty, Modes::SYSTEM, Use::Input);
        if !self.is_classic() {
            let name = op.name().replacen("load", "system_value", 1).to_uppercase();
            self.variable_of(place).location = Location::Named(self.globals.names.intern(&name));
        }
        self.load(&Path::whole(place)).src.value
    }

    /// `x + width * (y + height * z)`.
    fn flatten(&mut self, id: Value, size: Value) -> Value {
        let mut b = self.b();
        let rows = b.imul(id.component(2), size.component(1));
        let row = b.iadd(rows, id.component(1));
        let start = b.imul(row, size.component(0));
        b.iadd(start, id.component(0))
    }

    /// Sets the frame's indices, and returns a word that differs among invocations.
    pub fn number_invocations(&mut self) -> Value {
        match self.globals.stage {
            Stage::Compute => {
                let local =
                    self.system_value(LoadLocalInvocationIndex, "gl_LocalInvocationIndex", 1);
                let id = self.system_value(LoadWorkgroupId, "gl_WorkGroupID", 3);
                let count = self.system_value(LoadNumWorkgroups, "gl_NumWorkGroups", 3);
                let (group, size) = (self.flatten(id, count), self.interface.group_size);
                self.keep(group, Class::Int, true);
                let first = self.b().imul_imm(group, size.into());
                self.frame.local_index = Some(local);
                let global = self.b().iadd(first, local);
                *self.frame.global_index.insert(global)
            }
            Stage::TessCtrl => {
                let vertex = self.system_value(LoadInvocationId, "gl_InvocationID", 1);
                *self.frame.local_index.insert(vertex)
            }
            Stage::Vertex => self.system_value(LoadVertexId, "gl_VertexIndex", 1),
            Stage::TessEval | Stage::Geometry => {
                self.system_value(LoadPrimitiveId, "gl_PrimitiveID", 1)
            }
            Stage::Fragment => {
                let position = self.b().load(LoadFragCoord, Shape::new(32, 4));
                self.b().f2u32(position.component(0))
            }
            _ => {
                let id = self.system_value(LoadRayLaunchId, "gl_LaunchIDEXT", 3);
                let size = self.system_value(LoadRayLaunchSize, "gl_LaunchSizeEXT", 3);
                let global = self.flatten(id, size);
                *self.frame.global_index.insert(global)
            }
        }
    }

    /// The places for which `accept` holds, each once.
    fn distinct_places(&self, accept: impl Fn(Place) -> bool) -> SmallVec<[Place; 8]> {
        let mut places: SmallVec<[Place; 8]> =
            self.interface.places.iter().copied().filter(|&place| accept(place)).collect();
        places.dedup_by_key(|place| place.variable());
        places
    }

    /// Gives a value to all memory that starts without one.
    pub fn prologue(&mut self) {
        self.initialize_trace();
        for place in self.distinct_places(|place| self.starts_undefined(place)) {
            self.initialize(self.own(place));
        }
        self.initialize_counters();
    }

    /// What comes last, whichever way the shader ends.
    pub fn epilogue(&mut self) {
        match self.globals.stage {
            Stage::Geometry => self.emit(MAX_EMITTED),
            _ => self.publish_trace(),
        }
    }

    pub fn stage_statement(&mut self) {
        let may_end = self.frame.func.is_entrypoint
            && self.frame.flow.may_jump
            && self.frame.loops.iter().all(|open| !open.is_uniform);
        match (self.globals.stage, self.below(4)) {
            (Stage::Compute, 0) => {
                let id = self.pick(&[
                    (LoadLocalInvocationId, "gl_LocalInvocationID"),
                    (LoadGlobalInvocationId, "gl_GlobalInvocationID"),
                ]);
                let id = self.system_value(id.0, id.1, 3);
                self.keep(id, Class::Int, false);
            }
            (Stage::Geometry, 0) => _ = self.b().intrinsic(EndPrimitive, Shape::NONE, &[], &[]),
            // The last vertex is for the epilogue.
            (Stage::Geometry, 1) => self.emit(MAX_EMITTED - 1),
            (Stage::Fragment, 0) if may_end => self.discard(),
            (Stage::Fragment, _) => self.interpolate(),
            (Stage::AnyHit, 0) if may_end => self.end_ray(),
            (Stage::Intersection, _) => {
                let (distance, kind) = (self.b().float(32, 0.5), self.at_most(127).src.value);
                let is_taken =
                    self.b().intrinsic(ReportRayIntersection, Shape::BOOL, &[distance, kind], &[]);
                self.keep(is_taken, Class::Bool, false);
            }
            (Stage::Raygen | Stage::ClosestHit | Stage::Miss | Stage::Callable, _) => {
                self.shader_call()
            }
            _ => {}
        }
    }

    /// Writes every output and emits a vertex, unless there are `limit` already.
    fn emit(&mut self, limit: u32) {
        let emitted = Path::whole(self.interface.emitted.expect("a geometry shader"));
        let count = self.load(&emitted).src.value;
        let has_room = self.b().with_int(AluOp::Ult, count, limit.into());
        self.when(has_room, |this| {
            for place in this.distinct_places(|place| place.usage == Use::WriteOnly) {
                this.initialize(Path::whole(place));
            }
            this.publish_trace();
            this.b().intrinsic(EmitVertex, Shape::NONE, &[], &[]);
            let count = this.b().iadd_imm(count, 1);
            this.store(&emitted, count);
        });
    }

    /// True for about one invocation in eight.
    fn rare_condition(&mut self) -> Value {
        let word = self.word();
        let bits = self.b().with_int(AluOp::Iand, word.src, 7);
        self.b().with_int(AluOp::Ieq, bits, 5)
    }

    fn discard(&mut self) {
        let (condition, op) = (self.rare_condition(), self.pick(&[DemoteIf, TerminateIf]));
        self.b().intrinsic(op, Shape::NONE, &[condition], &[]);
        self.frame.is_depleted = true;
    }

    fn end_ray(&mut self) {
        let (condition, op) =
            (self.rare_condition(), self.pick(&[IgnoreRayIntersection, TerminateRay]));
        self.when(condition, |this| {
            this.b().intrinsic(op, Shape::NONE, &[], &[]);
            this.jump(Jump::Halt);
        });
    }

    fn interpolate(&mut self) {
        let Some(&input) = self.distinct_places(|place| place.usage == Use::Interpolated).first()
        else {
            return;
        };
        let (shape, deref) = (Shape::new(32, 4), self.deref(&Path::whole(input)));
        let (op, position) = match self.below(4) {
            0 => (InterpDerefAtCentroid, None),
            1 => (InterpDerefAtSample, Some(self.b().word(0))),
            2 => (
                InterpDerefAtOffset,
                Some(self.b().constant(32, &[0.25f32, -0.125].map(|it| it.to_bits().into()))),
            ),
            _ => (LoadDeref, None),
        };
        let srcs: SmallVec<[Value; 2]> = [deref].into_iter().chain(position).collect();
        let mut value = self.b().intrinsic(op, shape, &srcs, &[]);
        if self.frame.is_converged() && self.chance(40) {
            let (old, new) = self.pick(&[(AluOp::FddxFine, DdxFine), (AluOp::FddyFine, DdyFine)]);
            value = match self.is_classic() {
                true => self.b().alu(old, &[value.into()]),
                false => self.b().intrinsic(new, shape, &[value], &[]),
            };
        }
        self.keep(value, Class::Loose, false);
    }

    fn shader_call(&mut self) {
        let ty = self.any_type();
        let is_whole = |place: &&Place| place.ty == ty && place.variable().is_some();
        let known = self.frame.places.iter().rev().take(8).find(is_whole).copied();
        let payload = Path::whole(known.unwrap_or_else(|| self.local(ty)));
        let (payload, record) = (self.deref(&payload), self.at_most(3).src.value);
        let Some(scene) = self.interface.scene.filter(|_| self.chance(60)) else {
            self.b().intrinsic(ExecuteCallable, Shape::NONE, &[record, payload], &[]);
            return;
        };
        let (scene, mut b) = (self.descriptor(scene), self.b());
        let (zero, mask, far) = (b.word(0), b.word(0xff), b.float(32, 100.0));
        let (origin, direction) = (b.zero(Shape::new(32, 3)), b.vec3(zero, zero, far));
        let srcs = [scene, zero, mask, record, zero, zero, origin, zero, direction, far, payload];
        b.intrinsic(TraceRay, Shape::NONE, &srcs, &[]);
    }
}
