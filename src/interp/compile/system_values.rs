//! System values. Those that the launch does not decide are inputs like any other.

use super::layouts::SLOT_BYTES;
use super::pointers::Pointer;
use super::{Compiled, Compiler};
use crate::case::Resource;
use crate::interp::generator::{Hint, Usage};
use crate::interp::program::{Exposure, Place, Preset, Slot, Slots, Space, Step};
use crate::ir::{Inst, Shape, SystemValue, Var};
use crate::ops::{self, AluOp, BaseType, IntrinsicOp as Op, Modes, Stage, Traits, idx, slot};

/// Room for one result of a function that is looked up by the hash of its arguments.
const RESULT_BYTES: u64 = 128;

impl Compiler<'_> {
    pub(super) fn system_intrinsic(&mut self, inst: Inst, op: Op) -> Compiled<Slots> {
        let func = self.func();
        let base = func.find_index(inst, idx::BASE).map(|base| base as u32);
        let others = [idx::COLUMN, idx::UCP_ID, idx::STREAM_ID, idx::CALL_IDX];
        let number = base.or_else(|| others.iter().find_map(|&key| func.find_index(inst, key)));
        let limit = func.find_index(inst, idx::ARG_UPPER_BOUND).filter(|&bound| bound > 0);
        Ok(self.system_value(op, func.shape(inst), number, limit))
    }

    pub(super) fn system_variable(&mut self, load: Inst, var: Var) -> Compiled<Slots> {
        let func = self.func();
        if func.stored_value(load).is_some() {
            return Err("a store to a system value".into());
        }
        let pointer = self.pointer(func.src(load, 0))?;
        self.system_value_at(var, &pointer, func.shape(load), func.is_volatile(load))
    }

    /// The part of a `system` variable that `pointer` points to.
    pub(super) fn system_value_at(
        &mut self,
        var: Var,
        pointer: &Pointer,
        shape: Shape,
        is_volatile: bool,
    ) -> Compiled<Slots> {
        let whole = self.whole_system_variable(var, is_volatile)?;
        let stride = pointer.component_stride(shape.bits);
        let at = |offset: u64| whole.iter().find(|part| part.0 == offset).map(|part| part.1);
        let undefined = self.undefined(shape)[0];
        let mut result = Slots::new();
        for offset in (0..shape.components.into())
            .map(|it: u64| pointer.place.offset.wrapping_add(it * stride))
        {
            let mut value = at(offset).unwrap_or(undefined);
            match pointer.place.terms[..] {
                [] => {}
                [term] => {
                    for index in 1..term.length.unwrap_or(0).min(16).into() {
                        let is_chosen = self.op_with(AluOp::Ieq, term.sign_bits, term.slot, index);
                        let other =
                            at(offset.wrapping_add(index * term.stride)).unwrap_or(undefined);
                        value = self.op(AluOp::Bcsel, shape.bits, &[is_chosen, other, value]);
                    }
                }
                _ => return Err("two run-time indices into a system value".into()),
            }
            result.push(value);
        }
        Ok(result)
    }

    /// Each scalar of the variable, with its offset.
    fn whole_system_variable(&mut self, var: Var, is_volatile: bool) -> Compiled<Vec<(u64, Slot)>> {
        let pointer = self.variable(var)?;
        let (leaves, meaning) = (self.leaves(&pointer)?, self.globals.system_value(var));
        let mut scalars = Vec::new();
        for (number, (leaf, shape, _)) in leaves.iter().enumerate() {
            let values = match meaning {
                Some(SystemValue::Load(Op::LoadHelperInvocation)) if is_volatile => {
                    Slots::from_slice(&[self.is_helper()])
                }
                Some(SystemValue::Load(op @ Op::LoadMeshViewIndices)) => {
                    let index = self.constant(number as u64);
                    self.looked_up(op.name(), vec![(index, 32)], *shape)
                }
                Some(SystemValue::Load(op)) if op.info().has_index(ops::IndexKind::Column) => {
                    self.system_value(op, *shape, Some(number as u32), None)
                }
                Some(SystemValue::Load(op)) if leaves.len() > 1 && shape.components == 1 => {
                    let all = self.system_value(
                        op,
                        Shape::new(shape.bits, leaves.len().min(16) as u8),
                        None,
                        None,
                    );
                    all.get(number).copied().into_iter().collect()
                }
                Some(SystemValue::Barycentric(..)) if shape.components == 2 => {
                    Slots::from_elem(self.constant(0), 2)
                }
                Some(SystemValue::Load(op) | SystemValue::Barycentric(op, _)) => {
                    self.system_value(op, *shape, None, None)
                }
                Some(SystemValue::InstanceIndex) => {
                    self.sum_of(Op::LoadInstanceId, Op::LoadBaseInstance)
                }
                None => {
                    let name = self.variable_stem(var);
                    self.generated(
                        &format!("{name} {number}"),
                        *shape,
                        true,
                        Hint::new(Usage::empty(), shape.bits),
                    )
                }
            };
            let offsets =
                (0..).map(|at| number as u64 * SLOT_BYTES + at * leaf.component_stride(shape.bits));
            scalars.extend(offsets.zip(values));
        }
        Ok(scalars)
    }

    /// Whether the invocation is a helper by now.
    pub(super) fn is_helper(&mut self) -> Slot {
        let result = self.slot();
        self.push(Step::IsHelper(result));
        result
    }

    fn sum_of(&mut self, a: Op, b: Op) -> Slots {
        let terms = [a, b].map(|op| self.system_value(op, Shape::WORD, None, None)[0]);
        Slots::from_slice(&[self.op(AluOp::Iadd, 32, &terms)])
    }

    /// `number` tells apart the columns or registers of one intrinsic.
    pub(super) fn system_value(
        &mut self,
        op: Op,
        shape: Shape,
        number: Option<u32>,
        limit: Option<u32>,
    ) -> Slots {
        let name = op.name().trim_start_matches("load_");
        if let Some(relation) =
            name.strip_prefix("subgroup_").and_then(|it| it.strip_suffix("_mask"))
        {
            let mask = self.lane_mask(relation);
            return self.split_mask(mask, shape);
        }
        self.program.interface.intrinsics.insert(op);
        let first_axis = number.unwrap_or(0).min(3) as u8;
        let axes =
            (0..shape.components).map(|at| self.launch_value(op, at.saturating_add(first_axis)));
        if let Some(values) = axes.collect::<Option<Slots>>() {
            return values
                .iter()
                .map(|&it| self.convert(it, BaseType::Uint, 32, shape.bits))
                .collect();
        }

        let is_boolean =
            matches!(op, Op::LoadHelperInvocation | Op::LoadFrontFace | Op::LoadFullyCovered);
        let bits = if is_boolean { 1 } else { shape.bits };
        let values = match op {
            Op::LoadHelperInvocation => Slots::from_slice(&[self.born_helper]),
            Op::LoadVertexId => self.sum_of(Op::LoadVertexIdZeroBase, Op::LoadFirstVertex),
            _ => self.outside_value(op, Shape { bits, ..shape }, number, limit),
        };
        values.iter().map(|&it| self.convert(it, BaseType::Bool, bits, shape.bits)).collect()
    }

    /// One axis of a 32-bit value that follows from the launch.
    fn launch_value(&mut self, op: Op, axis: u8) -> Option<Slot> {
        if axis > 2 {
            return None;
        }
        let preset = match op {
            Op::LoadLocalInvocationId => Preset::LocalId(axis),
            // A compute shader's only arguments that vary.
            Op::LoadVectorArgAmd if self.globals.stage == Stage::Compute => Preset::LocalId(axis),
            Op::LoadLocalInvocationIndex | Op::LoadInvocationId => Preset::LocalIndex,
            Op::LoadWorkgroupId | Op::LoadWorkgroupIdZeroBase => Preset::WorkgroupId(axis),
            Op::LoadNumWorkgroups => Preset::WorkgroupCount(axis),
            Op::LoadWorkgroupSize => Preset::WorkgroupSize(axis),
            Op::LoadWorkgroupIndex => Preset::WorkgroupIndex,
            Op::LoadBaseWorkgroupId | Op::LoadBaseGlobalInvocationId => Preset::Constant(0),
            Op::LoadSubgroupSize => Preset::SubgroupSize,
            Op::LoadSubgroupId => Preset::SubgroupId,
            Op::LoadNumSubgroups => Preset::SubgroupCount,
            Op::LoadSubgroupInvocation => Preset::Lane,
            Op::LoadVertexIdZeroBase => Preset::Row,
            Op::LoadWorkDim => Preset::Constant(3),
            Op::LoadGlobalSize => {
                let factors = [Preset::WorkgroupCount(axis), Preset::WorkgroupSize(axis)]
                    .map(|it| self.preset(it));
                return Some(self.op(AluOp::Imul, 32, &factors));
            }
            Op::LoadGlobalInvocationId | Op::LoadGlobalInvocationIdZeroBase => {
                let operands =
                    [Preset::WorkgroupId(axis), Preset::WorkgroupSize(axis), Preset::LocalId(axis)];
                let operands = operands.map(|it| self.preset(it));
                return Some(self.op(AluOp::Imad, 32, &operands));
            }
            Op::LoadGlobalInvocationIndex => {
                let mut index = self.constant(0);
                for axis in (0..3).rev() {
                    let size = self.launch_value(Op::LoadGlobalSize, axis)?;
                    let id = self.launch_value(Op::LoadGlobalInvocationId, axis)?;
                    index = self.op(AluOp::Imad, 32, &[index, size, id]);
                }
                return Some(index);
            }
            _ => return None,
        };
        Some(self.preset(preset))
    }

    /// The input that drivers may turn a system value into.
    fn location_of(&self, op: Op) -> Option<(u32, u32)> {
        let location = match (self.globals.stage, op) {
            (Stage::Fragment, Op::LoadFragCoord) => slot::POS,
            (Stage::Fragment, Op::LoadFragCoordZ) => return Some((slot::POS, 2)),
            (Stage::Fragment, Op::LoadFragCoordW) => return Some((slot::POS, 3)),
            (Stage::Fragment, Op::LoadFrontFace) => slot::FACE,
            (Stage::Fragment, Op::LoadPointCoord) => slot::PNTC,
            (Stage::Fragment, Op::LoadLayerId) => slot::LAYER,
            (Stage::Fragment, Op::LoadPrimitiveId) => slot::PRIMITIVE_ID,
            (Stage::TessEval, Op::LoadTessLevelOuter) => slot::TESS_LEVEL_OUTER,
            (Stage::TessEval, Op::LoadTessLevelInner) => slot::TESS_LEVEL_INNER,
            _ => return None,
        };
        Some((location, 0))
    }

    /// A value that comes from outside the shader.
    fn outside_value(
        &mut self,
        op: Op,
        shape: Shape,
        number: Option<u32>,
        limit: Option<u32>,
    ) -> Slots {
        if let Some((location, component)) = self.location_of(op) {
            let place = self.varying(Modes::SHADER_IN, location, component);
            let access = self.access(place, Modes::SHADER_IN, shape.bits, ops::Access::empty());
            let is_float = shape.components > 1 || component > 0;
            return self.load_vector(
                access,
                shape.components,
                4,
                if is_float { Usage::FLOAT } else { Usage::empty() },
            );
        }
        let usage = match op {
            Op::LoadFirstVertex | Op::LoadBaseVertex | Op::LoadBaseInstance => Usage::BASE,
            Op::LoadInstanceId
            | Op::LoadPrimitiveId
            | Op::LoadDrawId
            | Op::LoadViewIndex
            | Op::LoadSampleId => Usage::INDEX,
            Op::LoadPatchVerticesIn | Op::LoadRayLaunchId | Op::LoadRayLaunchSize => Usage::INDEX,
            Op::LoadTessCoord | Op::LoadRayObjectToWorld | Op::LoadRayWorldToObject => Usage::FLOAT,
            _ => Usage::empty(),
        };
        let name = op.name().trim_start_matches("load_");
        if usage.is_empty() && !name.starts_with("ray_") {
            self.relies_on(&format!("`@{}`", op.name()));
        }
        let hint = Hint { limit: limit.unwrap_or(u32::MAX), ..Hint::new(usage, shape.bits) };
        let name = number.map_or(name.to_owned(), |number| format!("{name} {number}"));
        self.generated(&name, shape, !op.is(Traits::UNIFORM), hint)
    }

    fn generated(&mut self, name: &str, shape: Shape, varies: bool, hint: Hint) -> Slots {
        let stride = u64::from(shape.bits / 8).max(4);
        let mut place = Place::new(Space::Fixed(Resource::system(name)), 0);
        if varies {
            place =
                place.plus_scaled(self.preset(Preset::Row), stride * u64::from(shape.components));
        }
        let mut access = self.access(place, Modes::SYSTEM, shape.bits, ops::Access::empty());
        access.exposure = (name == "ray_t_max").then_some(Exposure::RayData);
        self.load(access, (0..shape.components.into()).map(|at: u64| at * stride), hint)
    }

    /// A function of `arguments` whose results are inputs.
    pub(super) fn looked_up(
        &mut self,
        name: &str,
        arguments: Vec<(Slot, u8)>,
        shape: Shape,
    ) -> Slots {
        let place = Place::new(Space::Fixed(Resource::system(name.trim_start_matches("load_"))), 0);
        let place = place.plus_scaled(self.hash(arguments), RESULT_BYTES);
        let access = self.access(place, Modes::SYSTEM, shape.bits, ops::Access::empty());
        self.load_vector(access, shape.components, u64::from(shape.bits / 8).max(4), Usage::empty())
    }

    /// A pure intrinsic of which nothing more is known.
    pub(super) fn unknown_function(&mut self, inst: Inst, op: Op) -> Compiled<Slots> {
        self.relies_on(&format!("`@{}`", op.name()));
        let arguments = self.arguments(inst, usize::MAX)?;
        Ok(self.looked_up(op.name(), arguments, self.func().shape(inst)))
    }
}
