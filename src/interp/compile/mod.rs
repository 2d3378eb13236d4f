//! Flattens a shader into a [`Program`].
//!
//! Calls are inlined, so that a pointer which is passed on is still known. What cannot be run
//! becomes a step that says so, and stops only a run that reaches it.

mod accesses;
mod control;
mod explicit;
mod images;
mod intrinsics;
mod layouts;
mod pointers;
mod rays;
mod reuse;
mod subgroups;
mod system_values;
mod textures;
mod usage;
mod variables;
mod varyings;

use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::program::{Alu, Preset, Program, Slot, Slots, Step};
use crate::analysis::CallGraph;
use crate::diag::{Diagnostic, Span};
use crate::ir::{self, Function, Globals, Inst, InstKind, Shader, Src, Value};
use crate::num::mask;
use crate::ops::{AluFlags, AluOp, AluType, BaseType, IntrinsicOp, Stage, TexSrc, idx};
use layouts::Arranger;
pub use layouts::{Conventions, invent_layouts};
use pointers::Pointer;
use variables::Storage;

/// The most steps and instructions that a shader may come to, with its calls inlined.
const MAX_WORK: usize = 1 << 22;

/// The error names what cannot be run.
type Compiled<T> = Result<T, String>;

/// What an instruction's result is known as.
#[derive(Clone, Default)]
enum Operand {
    #[default]
    Undefined,
    Scalars(Slots),
    /// A deref, or why it cannot be followed.
    Pointer(Compiled<Rc<Pointer>>),
}

/// One inlined call.
struct Activation<'s> {
    func: &'s Function,
    operands: Vec<Operand>,
    arguments: Vec<Operand>,
}

struct Compiler<'s> {
    shader: &'s Shader,
    globals: &'s Globals,
    program: Program,
    traces: bool,
    /// What the header asks of floats of 16, 32 and 64 bits.
    float_controls: [AluFlags; 3],
    arranger: Arranger<'s>,
    storage: Storage,
    activation: Activation<'s>,
    constructs: Vec<control::Construct>,
    presets: FxHashMap<Preset, Slot>,
    constants: FxHashMap<Slot, u64>,
    /// Whether an invocation was a helper from its start.
    born_helper: Slot,
    /// How many shaders an invocation has called.
    call_count: Slot,
    span: Span,
    /// Instructions that no step has been charged with yet.
    uncounted: u32,
    work: usize,
}

impl Program {
    /// Compiles a valid shader. With `traces`, a [`Tracer`](super::Tracer) sees its values.
    pub fn new(
        shader: &Shader,
        conventions: &Conventions,
        traces: bool,
    ) -> Result<Self, Diagnostic> {
        let entry = shader.entrypoint().filter(|&id| shader.functions[id].has_body);
        let entry = entry.ok_or_else(|| Diagnostic::error("the shader has no function to run"))?;
        if CallGraph::new(&shader.functions).callees_first(&[entry]).is_err() {
            return Err(Diagnostic::error("cannot run a shader whose functions are recursive"));
        }
        let globals = &shader.globals;
        let mut compiler = Compiler {
            shader,
            globals,
            program: header(globals),
            traces,
            float_controls: [16, 32, 64].map(|bits| globals.header.float_controls(bits)),
            arranger: Arranger::new(&globals.types, conventions),
            storage: Storage::new(shader),
            activation: Activation::new(&shader.functions[entry], Vec::new()),
            constructs: Vec::new(),
            presets: FxHashMap::default(),
            constants: FxHashMap::default(),
            born_helper: Slot(0),
            call_count: Slot(1),
            span: Span::NONE,
            uncounted: 0,
            work: 0,
        };
        compiler.program.slot_count = 2;
        compiler.entry_point(entry);
        if compiler.is_exhausted() {
            return Err(Diagnostic::error("the shader is too large to run").note(format!(
                "with its calls inlined, it may have {MAX_WORK} scalar operations"
            )));
        }
        let mut program = compiler.program;
        usage::annotate(&mut program, &compiler.constants);
        reuse::share_slots(&mut program);
        Ok(program)
    }
}

/// A program without steps.
fn header(globals: &Globals) -> Program {
    let header = &globals.header;
    let row = |count: u64| [count.clamp(1, u32::MAX.into()) as u32, 1, 1];
    let is_variable = header.flag("workgroup_size_variable")
        || header.get("workgroup_size").is_some() && header.workgroup_size().is_none();
    let workgroup_size = match globals.stage {
        Stage::TessCtrl => header.number("tcs_vertices_out").map(row),
        Stage::Geometry => Some(row(header.number("invocations").unwrap_or(1))),
        stage if stage.has_workgroups() && !is_variable => header.workgroup_size().or(Some([1; 3])),
        _ => None,
    };
    let least =
        header.number("min_subgroup_size").filter(|size| matches!(size, 4 | 8 | 16 | 32 | 64));
    Program {
        stage: globals.stage,
        workgroup_size,
        subgroup_size: least
            .filter(|_| least == header.number("max_subgroup_size"))
            .map(|it| it as u32),
        float_modes: header.float_modes(),
        keeps_denormals: [16, 32, 64].map(|bits| header.preserves_denormals(bits)),
        has_square_quads: header.number("derivative_group") == Some(1),
        ..Program::default()
    }
}

impl<'s> Activation<'s> {
    fn new(func: &'s Function, arguments: Vec<Operand>) -> Self {
        Self { func, operands: vec![Operand::Undefined; func.inst_capacity()], arguments }
    }
}

impl<'s> Compiler<'s> {
    fn func(&self) -> &'s Function {
        self.activation.func
    }

    fn is_exhausted(&self) -> bool {
        self.work > MAX_WORK
    }

    /// Returns the step's number.
    fn push(&mut self, step: Step) -> u32 {
        self.work += 1;
        self.program.steps.push(step);
        self.program.spans.push(self.span);
        self.program.weights.push(std::mem::take(&mut self.uncounted));
        self.program.steps.len() as u32 - 1
    }

    fn slot(&mut self) -> Slot {
        self.program.slot_count += 1;
        Slot(self.program.slot_count as u32 - 1)
    }

    fn slots(&mut self, count: u8) -> Slots {
        (0..count).map(|_| self.slot()).collect()
    }

    fn preset(&mut self, preset: Preset) -> Slot {
        if let Some(&slot) = self.presets.get(&preset) {
            return slot;
        }
        let slot = self.slot();
        self.presets.insert(preset, slot);
        self.program.presets.push((slot, preset));
        if let Preset::Constant(value) = preset {
            self.constants.insert(slot, value);
        }
        slot
    }

    fn constant(&mut self, value: u64) -> Slot {
        self.preset(Preset::Constant(value))
    }

    fn known(&self, slot: Slot) -> Option<u64> {
        self.constants.get(&slot).copied()
    }

    fn undefined(&mut self, shape: ir::Shape) -> Slots {
        Slots::from_elem(self.preset(Preset::Undefined(shape.bits)), shape.components.into())
    }

    fn emit(
        &mut self,
        op: AluOp,
        bits: u8,
        component: u8,
        flags: AluFlags,
        sources: Slots,
    ) -> Slot {
        let result = self.slot();
        self.push(Step::Alu(Alu { op, bits, component, flags, sources, result }));
        result
    }

    /// An operation that the shader did not spell out, on operands of `bits`.
    fn op(&mut self, op: AluOp, bits: u8, sources: &[Slot]) -> Slot {
        let known: Option<Vec<u64>> = sources.iter().map(|&slot| self.known(slot)).collect();
        match known.and_then(|it| op.evaluate_scalar(bits, self.program.float_modes, &it)) {
            Some(value) => self.constant(value),
            None => self.emit(op, bits, 0, AluFlags::empty(), sources.into()),
        }
    }

    /// The same, with a number as its second operand.
    fn op_with(&mut self, op: AluOp, bits: u8, first: Slot, second: u64) -> Slot {
        let second = self.constant(second & mask(bits.max(32)));
        self.op(op, bits, &[first, second])
    }

    fn convert(&mut self, slot: Slot, base: BaseType, from: u8, to: u8) -> Slot {
        match AluOp::conversion(base, AluType::new(base, to)) {
            Some(op) if from != to => self.op(op, from, &[slot]),
            _ => slot,
        }
    }

    /// A function of the sources that has nothing in common with any other.
    fn hash(&mut self, sources: impl IntoIterator<Item = (Slot, u8)>) -> Slot {
        let result = self.slot();
        self.push(Step::Hash { sources: sources.into_iter().collect(), result });
        result
    }

    /// Notes something that only a driver could express in other terms.
    fn relies_on(&mut self, feature: &str) {
        if !self.program.interface.features.contains(feature) {
            self.program.interface.features.insert(feature.to_owned());
        }
    }

    fn operand(&self, value: Value) -> &Operand {
        &self.activation.operands[value.index()]
    }

    fn define(&mut self, value: Value, operand: Operand) {
        self.activation.operands[value.index()] = operand;
    }

    /// The components of a value. Those of a deref are its address.
    fn scalars(&mut self, value: Value) -> Compiled<Slots> {
        let shape = self.func().shape(value);
        match self.operand(value).clone() {
            Operand::Scalars(slots) if slots.len() == usize::from(shape.components) => Ok(slots),
            Operand::Pointer(pointer) => self.address_of(&*pointer?, shape),
            _ => Ok(self.undefined(shape)),
        }
    }

    /// The components of source `position`.
    fn source(&mut self, inst: Inst, position: usize) -> Compiled<Slots> {
        self.scalars(self.func().src(inst, position))
    }

    /// The first component of source `position`.
    fn scalar(&mut self, inst: Inst, position: usize) -> Compiled<Slot> {
        Ok(self.source(inst, position)?[0])
    }

    /// The components of a value, each with its width.
    fn sized(&mut self, value: Value) -> Compiled<Vec<(Slot, u8)>> {
        let bits = self.func().bits(value);
        Ok(self.scalars(value)?.iter().map(|&slot| (slot, bits)).collect())
    }

    fn swizzled(&mut self, src: Src) -> Compiled<Slots> {
        let all = self.scalars(src.value)?;
        Ok((0..self.func().width(src)).map(|at| all[usize::from(src.swizzle.get(at))]).collect())
    }

    /// Compiles an instruction that is not a phi, a call or a jump.
    fn instruction(&mut self, inst: Inst) {
        let func = self.func();
        let scalars = match func.kind(inst) {
            InstKind::Deref(deref) => {
                let pointer = self.deref(inst, deref).map(Rc::new);
                return self.define(inst, Operand::Pointer(pointer));
            }
            _ if let Some(operand) = self.passed_on(inst) => return self.define(inst, operand),
            InstKind::Alu(alu) => self.alu(inst, alu),
            InstKind::Intrinsic(op) => self.intrinsic(inst, op),
            InstKind::Tex => {
                let coordinates =
                    func.tex_src(inst, TexSrc::Coord).map_or(0, |it| func.components(it));
                let kind =
                    func.as_tex(inst).map(|tex| (tex.op, func.srcs(inst).len(), coordinates));
                self.program.interface.textures.extend(kind);
                self.texture(inst)
            }
            InstKind::UnknownAlu(name, _) | InstKind::UnknownIntrinsic(name) => {
                Err(format!("`{}`, whose meaning is not known", &self.globals.names[name]))
            }
            _ => Ok(match func.constant(inst) {
                Some(values) => values.iter().map(|&value| self.constant(value)).collect(),
                None => self.undefined(func.shape(inst)),
            }),
        };
        let scalars = self.or_stop(scalars);
        self.define(inst, Operand::Scalars(scalars));
        self.trace(func.stored_value(inst).filter(|_| !func.has_result(inst)).unwrap_or(inst));
    }

    /// Leaves a step that stops the run, in place of what could not be compiled.
    fn or_stop<T: Default>(&mut self, compiled: Compiled<T>) -> T {
        compiled.unwrap_or_else(|what| {
            self.push(Step::Unsupported(what.into()));
            T::default()
        })
    }

    /// The pointer that a parameter or a move stands for.
    fn passed_on(&self, inst: Inst) -> Option<Operand> {
        let func = self.func();
        let operand = match func.kind(inst) {
            InstKind::Alu(alu) if alu.op == AluOp::Mov && func.is_whole(func.srcs(inst)[0]) => {
                self.operand(func.src(inst, 0))
            }
            InstKind::Intrinsic(IntrinsicOp::LoadParam) => self.argument(inst)?,
            _ => return None,
        };
        matches!(operand, Operand::Pointer(_)).then(|| operand.clone())
    }

    fn argument(&self, load_param: Inst) -> Option<&Operand> {
        let position = self.func().index(load_param, idx::PARAM_IDX);
        self.activation.arguments.get(position as usize)
    }

    fn trace(&mut self, value: Value) {
        if self.traces {
            let values = self.scalars(value).unwrap_or_default();
            self.push(Step::Trace { values, bits: self.func().bits(value) });
        }
    }

    fn alu(&mut self, inst: Inst, ir::Alu { op, flags }: ir::Alu) -> Compiled<Slots> {
        let (func, srcs) = (self.func(), self.func().srcs(inst));
        let mut sources = smallvec::SmallVec::<[Slots; 4]>::new();
        for &src in srcs {
            sources.push(self.swizzled(src)?);
        }
        if op.is_copy() {
            return Ok(sources.into_iter().flatten().collect());
        }
        let bits = op.unsized_bits(srcs.iter().map(|src| func.bits(src.value)), func.bits(inst));
        let flags = flags | self.float_controls[usize::from(bits / 32)];
        if matches!(op, AluOp::CubeAmd | AluOp::CubeFaceCoordAmd) {
            self.relies_on("the hardware's coordinates for cubes");
        }
        if op.is_derivative() {
            return Ok(self.derivative(op.name(), &sources[0], bits, flags));
        }
        let component = |this: &mut Self, component: u8| {
            let columns = op.info().inputs.iter().zip(&sources).flat_map(|(input, source)| {
                let at = usize::from(component);
                if input.size == 0 { &source[at..=at] } else { &source[..usize::from(input.size)] }
            });
            this.emit(op, bits, component, flags, columns.copied().collect())
        };
        Ok((0..func.components(inst)).map(|at| component(self, at)).collect())
    }
}
