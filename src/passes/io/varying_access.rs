//! Builds the intrinsics that read and write inputs, outputs and uniforms by location.

use smallvec::SmallVec;

use super::lower_io::LowerIo;
use crate::ir::{
    Builder, Globals, Inst, Precision, Scalar, Shape, Src, Streams, Value, VarFlags, Variable,
};
use crate::ops::{
    Access, AluType, BaseType, Dialect, Index, InterpMode, IntrinsicOp, IoFlags, IoSemantics,
    Modes, Stage, WriteMask, idx, slot,
};

/// The facts about a variable that each of its accesses carries.
pub(super) struct Target<'s> {
    pub globals: &'s Globals,
    pub variable: &'s Variable,
    pub options: LowerIo,
    pub base: u32,
    pub range: u32,
    pub location: u32,
    pub slots: u32,
    pub streams: Streams,
}

/// A place within a variable.
#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    /// Or the primitive, or the view.
    pub vertex: Option<Value>,
    /// Slots that are added to `slot` at run time.
    pub indirect: Option<Value>,
    pub slot: u32,
    /// Counts 32-bit components, and may run on into later slots.
    pub component: u32,
}

impl Spot {
    fn offset(self, b: &mut Builder) -> Value {
        let slot = self.slot.wrapping_add(self.component / 4);
        match self.indirect {
            Some(indirect) => b.iadd_imm(indirect, slot.into()),
            None => b.word(slot),
        }
    }

    /// Cuts `components` 64-bit ones at the ends of slots, into a place and a range for each.
    fn pieces(self, components: u8) -> impl Iterator<Item = (Self, std::ops::Range<u8>)> {
        let mut first = 0;
        std::iter::from_fn(move || {
            let component = self.component + 2 * u32::from(first);
            let range =
                first..components.min(first + if component.is_multiple_of(4) { 2 } else { 1 });
            first = range.end;
            (!range.is_empty()).then_some((Self { component, ..self }, range))
        })
    }
}

const BOOL32: AluType = AluType::new(BaseType::Bool, 32);
const UINT32: AluType = AluType::new(BaseType::Uint, 32);

/// A load, store or interpolation of a deref, and the variable that it goes to.
pub(super) struct VaryingAccess<'s> {
    pub target: Target<'s>,
    pub inst: Inst,
    pub op: IntrinsicOp,
    pub scalar: Scalar,
}

impl VaryingAccess<'_> {
    /// Where element `at` of the vector or compact array at `spot` is.
    pub fn at_component(&self, spot: Spot, at: u32) -> Spot {
        let width = if self.scalar.bits() == 64 { 2 } else { 1 };
        Spot { component: spot.component.wrapping_add(at.wrapping_mul(width)), ..spot }
    }

    /// Does what the deref's access does, and returns its result.
    pub fn build(&self, b: &mut Builder, spot: Spot) -> Option<Value> {
        let Some(value) = b.func.stored_value(self.inst) else { return Some(self.load(b, spot)) };
        self.store(b, spot, value);
        None
    }

    pub fn load(&self, b: &mut Builder, spot: Spot) -> Value {
        self.load_components(b, spot, b.func.components(self.inst))
    }

    pub fn load_components(&self, b: &mut Builder, spot: Spot, components: u8) -> Value {
        match self.scalar.bits() {
            1 => {
                let words = self.emit_load(b, spot, BOOL32, components);
                b.b2b1(words)
            }
            64 if self.target.options.splits_64bit => {
                let mut scalars = SmallVec::<[Src; 4]>::new();
                for (piece, range) in spot.pieces(components) {
                    let words = self.emit_load(b, piece, UINT32, 2 * range.len() as u8);
                    for at in 0..range.len() as u8 {
                        let (low, high) = (words.component(2 * at), words.component(2 * at + 1));
                        scalars.push(b.pack_64_2x32_split(low, high).into());
                    }
                }
                b.vec(&scalars)
            }
            _ => self.emit_load(b, spot, self.scalar.alu_type(), components),
        }
    }

    fn store(&self, b: &mut Builder, spot: Spot, value: Value) {
        let mask = b.func.write_mask(self.inst);
        match self.scalar.bits() {
            1 => {
                let words = b.b2b32(value);
                self.emit_store(b, spot, BOOL32, words, mask);
            }
            64 if self.target.options.splits_64bit => {
                for (piece, range) in spot.pieces(b.func.components(value)) {
                    let is_written = |at: u8| mask >> at & 1 != 0;
                    if !range.clone().any(is_written) {
                        continue;
                    }
                    let (mut words, mut word_mask) = (SmallVec::<[Src; 4]>::new(), 0);
                    for at in range {
                        word_mask |= (3 * u16::from(is_written(at))) << words.len();
                        let halves = b.unpack_64_2x32(value.component(at));
                        words.extend([halves.component(0), halves.component(1)]);
                    }
                    let words = b.vec(&words);
                    self.emit_store(b, piece, UINT32, words, word_mask);
                }
            }
            _ => self.emit_store(b, spot, self.scalar.alu_type(), value, mask),
        }
    }

    fn has(&self, flag: VarFlags) -> bool {
        self.target.variable.flags.contains(flag)
    }

    fn is_modern(&self) -> bool {
        self.target.globals.dialect == Dialect::Modern
    }

    fn emit_load(&self, b: &mut Builder, spot: Spot, ty: AluType, components: u8) -> Value {
        let offset = spot.offset(b);
        let (op, first_src) = self.load_op(b, spot);
        let srcs: SmallVec<[Value; 2]> = first_src.into_iter().chain([offset]).collect();
        let variable = self.target.variable;
        let mut flags = IoFlags::empty();
        if self.has(VarFlags::FB_FETCH_OUTPUT) {
            flags |= IoFlags::FB_FETCH;
            let is_coherent = variable.access.contains(Access::COHERENT);
            flags.set(IoFlags::FB_FETCH_COHERENT, is_coherent && self.is_modern());
        }
        flags.set(IoFlags::EXPLICIT_STRICT, self.has(VarFlags::PER_VERTEX));
        let range = if self.target.range == 0 { u32::MAX } else { self.target.range };
        let indices = [
            Index::new(idx::ACCESS, variable.access),
            Index::new(idx::BASE, self.target.base as i32),
            Index::new(idx::RANGE, range),
            Index::new(idx::COMPONENT, spot.component % 4),
            Index::new(idx::DEST_TYPE, Some(ty)),
            self.semantics(flags, 0),
        ];
        b.intrinsic(op, Shape::new(ty.bits, components), &srcs, &indices)
    }

    /// The intrinsic, and the vertex or barycentric that comes before its offset.
    fn load_op(&self, b: &mut Builder, spot: Spot) -> (IntrinsicOp, Option<Value>) {
        use IntrinsicOp as Op;
        let Target { globals, variable, options, .. } = self.target;
        let is_per_primitive = self.has(VarFlags::PER_PRIMITIVE);
        let is_interpolated = globals.stage == Stage::Fragment
            && options.interpolate
            && variable.interpolation != InterpMode::Flat;
        let op = match (variable.mode, spot.vertex) {
            (Modes::UNIFORM, _) => Op::LoadUniform,
            (Modes::SHADER_OUT, None) => Op::LoadOutput,
            (Modes::SHADER_OUT, _) if is_per_primitive => Op::LoadPerPrimitiveOutput,
            (Modes::SHADER_OUT, _) if self.is_per_view() => Op::LoadPerViewOutput,
            (Modes::SHADER_OUT, _) => Op::LoadPerVertexOutput,
            (_, None) if is_per_primitive && self.is_modern() => Op::LoadPerPrimitiveInput,
            (_, None) if is_per_primitive || !is_interpolated => Op::LoadInput,
            (_, Some(_)) if is_interpolated => Op::LoadInputVertex,
            (_, Some(_)) => Op::LoadPerVertexInput,
            _ if self.op == Op::InterpDerefAtVertex => {
                return (Op::LoadInputVertex, Some(b.func.src(self.inst, 1)));
            }
            _ => return (Op::LoadInterpolatedInput, Some(self.barycentric(b))),
        };
        (op, spot.vertex)
    }

    fn is_per_view(&self) -> bool {
        self.has(VarFlags::PER_VIEW) && self.is_modern()
    }

    fn barycentric(&self, b: &mut Builder) -> Value {
        use IntrinsicOp as Op;
        let op = match self.op {
            Op::InterpDerefAtSample => Op::LoadBarycentricAtSample,
            Op::InterpDerefAtOffset => Op::LoadBarycentricAtOffset,
            Op::InterpDerefAtCentroid => Op::LoadBarycentricCentroid,
            _ if self.has(VarFlags::SAMPLE) => Op::LoadBarycentricSample,
            _ if self.has(VarFlags::CENTROID) => Op::LoadBarycentricCentroid,
            _ => Op::LoadBarycentricPixel,
        };
        // For OpenGL's colours, no mode means that `glShadeModel` decides.
        let is_color = slot::COLORS.contains(&self.target.location);
        let mode = match self.target.variable.interpolation {
            InterpMode::None if self.is_modern() && !is_color => InterpMode::Smooth,
            mode => mode,
        };
        let position = b.func.srcs(self.inst).get(1).map(|src| src.value);
        let mode = Index::new(idx::INTERP_MODE, mode);
        b.intrinsic(op, Shape::new(32, 2), position.as_slice(), &[mode])
    }

    fn emit_store(&self, b: &mut Builder, spot: Spot, ty: AluType, value: Value, mask: u16) {
        let op = match spot.vertex {
            None => IntrinsicOp::StoreOutput,
            _ if self.is_per_view() => IntrinsicOp::StorePerViewOutput,
            _ if self.has(VarFlags::PER_PRIMITIVE) => IntrinsicOp::StorePerPrimitiveOutput,
            _ => IntrinsicOp::StorePerVertexOutput,
        };
        let offset = spot.offset(b);
        let srcs: SmallVec<[Value; 3]> =
            [Some(value), spot.vertex, Some(offset)].into_iter().flatten().collect();
        let variable = self.target.variable;
        let mut flags = IoFlags::empty();
        flags.set(IoFlags::PER_VIEW, self.has(VarFlags::PER_VIEW));
        flags.set(IoFlags::INVARIANT, self.has(VarFlags::INVARIANT) && !self.is_modern());
        flags.set(IoFlags::DUAL_SOURCE, variable.dual_source_index.is_some_and(|index| index > 0));
        // The first two bits are for the first component of the value.
        let streams = match self.target.streams {
            Streams::One(stream) => {
                let components = b.func.components(value).min(4);
                (0..components).fold(0, |streams, at| streams | (stream & 3) << (2 * at))
            }
            Streams::Packed(streams) => {
                streams >> (2 * (spot.component.wrapping_sub(variable.component.into()) % 4))
            }
        };
        let indices = [
            Index::new(idx::BASE, self.target.base as i32),
            Index::new(idx::RANGE, self.target.range),
            Index::new(idx::WRITE_MASK, WriteMask(mask)),
            Index::new(idx::COMPONENT, spot.component % 4),
            Index::new(idx::SRC_TYPE, Some(ty)),
            self.semantics(flags, streams),
        ];
        b.intrinsic(op, Shape::NONE, &srcs, &indices);
    }

    fn semantics(&self, mut flags: IoFlags, gs_streams: u8) -> Index {
        let Target { variable, location, slots, .. } = self.target;
        flags.set(
            IoFlags::MEDIUMP,
            matches!(variable.precision, Precision::Medium | Precision::Low),
        );
        let semantics = IoSemantics { location, slots: slots as u8, gs_streams, flags };
        Index::new(idx::IO_SEMANTICS, semantics)
    }
}
