//! A fragment shader's inputs and outputs.

use super::build::{at_end, at_start};
use super::exports::ExportFlags;
use super::outputs::{Channels, Outputs, SECOND_SOURCE};
use super::pieces::{self, Coverage, Piece};
use super::vertex::attribute_indices;
use super::{Lowered, Lowering};
use crate::amd::isa::{ExportTarget, Home, Target, Varying, VaryingFlags};
use crate::diag::Diagnostic;
use crate::ir::{Builder, Cursor, Function, Inst, Shape, Src, Value};
use crate::ops::IntrinsicOp::{self, *};
use crate::ops::{Index, InterpMode, Modes, idx, slot};

const MAX_ATTRIBUTES: usize = 32;
const PAIR: Shape = Shape::new(32, 2);
/// `FRAG_RESULT_DUAL_SRC_BLEND`.
const SECOND_COLOR: u32 = 12;

/// How the hardware must prepare the attribute that `op` reads.
fn preparation(op: IntrinsicOp) -> VaryingFlags {
    match op {
        LoadInterpolatedInput => VaryingFlags::empty(),
        LoadInputVertex => VaryingFlags::EXPLICIT,
        _ => VaryingFlags::FLAT,
    }
}

impl Lowering<'_> {
    /// Leaves loads of single words from numbered attributes.
    pub(super) fn load_fragment_inputs(&mut self) -> Lowered {
        let _ =
            self.func.rewrite_intrinsics(|b, inst, op| derived_system_value(b, inst, op).into());
        let allowed = [LoadInput, LoadInterpolatedInput, LoadPerPrimitiveInput, LoadInputVertex];
        let mut loads = pieces::survey(self.func, Modes::SHADER_IN, &allowed)?;
        loads.retain(|piece| !matches!(piece.location, slot::POS | slot::FACE));
        for kind in [VaryingFlags::empty(), VaryingFlags::EXPLICIT, VaryingFlags::FLAT] {
            let read = Coverage::of(loads.iter().filter(|piece| preparation(piece.op) == kind));
            for location in read.locations() {
                let varying =
                    read.varying(location, Home::Attribute, self.linkage.inputs.len() as u32);
                self.linkage.inputs.push(Varying { flags: varying.flags | kind, ..varying });
            }
        }
        if let Some(excess) = self.linkage.inputs.get(MAX_ATTRIBUTES) {
            let piece = loads.iter().find(|piece| piece.locations().contains(&excess.location));
            return Err(piece.unwrap_or(&loads[0]).refuse("a fragment has at most 32 inputs"));
        }
        let inputs = &self.linkage.inputs;
        pieces::rewrite(self.func, Modes::SHADER_IN, |b, piece, _| {
            Some(piece.select(b, |b, location| {
                if let Some(value) = built_in(b, location) {
                    return b.components(value, piece.components());
                }
                let is_it = |it: &Varying| {
                    it.location == location
                        && it.flags - VaryingFlags::HALF == preparation(piece.op)
                };
                let attribute = inputs.iter().position(is_it).unwrap_or(0) as u32;
                let word =
                    |at| load_word(b, piece, attribute_indices(attribute, location, at)).into();
                let words: Vec<Src> = piece.components().map(word).collect();
                b.vec(&words)
            }))
        })
    }

    /// Every colour has four channels of 32 bits.
    pub(super) fn export_fragment(&mut self) -> Lowered {
        let outputs = Outputs::gather(self)?;
        let b = &mut at_end(self.func);
        let (mut depth, mut exports): (Channels, Vec<_>) = ([None; 4], Vec::new());
        for location in outputs.written.locations() {
            let refuse = |message: &str| Err(Diagnostic::error(message).at(outputs.span(location)));
            let (home, index, flags) = match location {
                slot::FRAG_RESULT_DEPTH | slot::FRAG_RESULT_STENCIL => {
                    (Home::Depth, location, None)
                }
                slot::FRAG_RESULT_SAMPLE_MASK => (Home::Depth, 2, None),
                slot::FRAG_RESULT_COLOR => (Home::Color, 0, None),
                slot::FRAG_RESULT_DATA0..SECOND_COLOR => {
                    (Home::Color, location - slot::FRAG_RESULT_DATA0, None)
                }
                SECOND_COLOR | SECOND_SOURCE if self.machine.target >= Target::Gfx1100 => {
                    return refuse("dual-source blending cannot be compiled for gfx1100");
                }
                SECOND_COLOR => (Home::Color, 1, None),
                SECOND_SOURCE => (Home::Color, 1, Some(VaryingFlags::DUAL)),
                _ => return refuse("a fragment has no such output"),
            };
            if self.linkage.outputs.iter().any(|other| (other.home, other.index) == (home, index)) {
                return refuse("another output goes to the same colour target");
            }
            let mut varying = outputs.written.varying(location, home, index);
            if let Some(dual) = flags {
                (varying.location, varying.flags) = (slot::FRAG_RESULT_DATA0, varying.flags | dual);
            }
            self.linkage.outputs.push(varying);
            let channels = outputs.read(b, self.globals, location);
            match home {
                Home::Depth => depth[index as usize] = channels[0],
                _ => exports.push((ExportTarget::Color(index as u8), channels)),
            }
        }
        if depth != [None; 4] {
            exports.insert(0, (ExportTarget::Depth, depth));
        }
        let last = exports.pop().unwrap_or((ExportTarget::nothing(self.machine.target), [None; 4]));
        for (target, channels) in exports {
            b.export(target, channels, ExportFlags::empty());
        }
        b.export(last.0, last.1, ExportFlags::all());
        Ok(())
    }
}

/// The inputs that are not attributes.
fn built_in(b: &mut Builder, location: u32) -> Option<Value> {
    match location {
        slot::POS => Some(b.load(LoadFragCoord, Shape::new(32, 4))),
        slot::FACE => {
            let is_front = b.load(LoadFrontFace, Shape::BOOL);
            let (yes, no) = (b.constant(32, &[u32::MAX.into(); 4]), b.word(0));
            Some(b.bcsel(is_front, yes, no))
        }
        _ => None,
    }
}

fn load_word(b: &mut Builder, piece: &Piece, indices: [Index; 5]) -> Value {
    let zero = b.word(0);
    match (piece.op, piece.row) {
        (LoadInterpolatedInput, Some(weights)) => {
            b.intrinsic(piece.op, Shape::WORD, &[weights, zero], &indices)
        }
        (LoadInputVertex, Some(vertex)) => {
            let all = b.intrinsic(LoadFsInputInterpDeltas, Shape::new(32, 3), &[zero], &indices);
            let [is_second, is_third] = [1, 2].map(|number| b.equals(vertex, number));
            let other = b.bcsel(is_third, all.component(1), all.component(0));
            b.bcsel(is_second, all.component(2), other)
        }
        _ => b.intrinsic(LoadInput, Shape::WORD, &[zero], &indices),
    }
}

/// The system values that hardware does not give as they are.
fn derived_system_value(b: &mut Builder, inst: Inst, op: IntrinsicOp) -> Option<Value> {
    let mode = b.func.index(inst, idx::INTERP_MODE);
    Some(match op {
        LoadPrimitiveId => {
            let (zero, indices) = (b.word(0), attribute_indices(0, slot::PRIMITIVE_ID, 0));
            b.intrinsic(LoadInput, Shape::WORD, &[zero], &indices)
        }
        LoadPointCoord => {
            let srcs = [weights(b, LoadBarycentricPixel, InterpMode::Smooth), b.word(0)];
            b.intrinsic(LoadInterpolatedInput, PAIR, &srcs, &attribute_indices(0, slot::PNTC, 0))
        }
        LoadSamplePos | LoadSamplePosOrCenter => {
            let sample = b.system(LoadSampleId);
            b.amd(LoadSamplePositionsAmd, PAIR, &[sample], &[])
        }
        LoadSamplePosFromId => b.amd(LoadSamplePositionsAmd, PAIR, &[b.func.src(inst, 0)], &[]),
        LoadBarycentricAtOffset => weights_at(b, b.func.src(inst, 0), mode),
        LoadBarycentricAtSample => {
            let position = b.amd(LoadSamplePositionsAmd, PAIR, &[b.func.src(inst, 0)], &[]);
            let to_center = b.float(32, -0.5);
            let offset = b.fadd(position, to_center);
            weights_at(b, offset, mode)
        }
        _ => return None,
    })
}

fn weights(b: &mut Builder, op: IntrinsicOp, mode: InterpMode) -> Value {
    b.intrinsic(op, PAIR, &[], &[Index::new(idx::INTERP_MODE, mode)])
}

/// Follows the slopes of the barycentric coordinates, which are taken where quads are still whole.
fn weights_at(b: &mut Builder, offset: Value, mode: InterpMode) -> Value {
    let start = &mut at_start(b.func);
    let center = weights(start, LoadBarycentricPixel, mode);
    let slopes = [DdxCoarse, DdyCoarse].map(|op| start.intrinsic(op, PAIR, &[center], &[]));
    let offset = b.resize(offset, crate::ops::BaseType::Float, 32);
    (0..2).fold(center, |sum, axis| b.ffma(slopes[usize::from(axis)], offset.component(axis), sum))
}

/// On gfx1100 an attribute arrives spread over the lanes of a quad, so it is loaded where all four
/// are active: outside control flow, and before any is terminated.
pub fn hoist_attribute_loads(func: &mut Function) {
    let mut before_kill = None;
    for inst in func.all_insts().collect::<Vec<_>>() {
        let outermost = func.ancestors(func.block_of(inst)).last();
        let outside: Option<Cursor> = outermost.map(|node| func.end_of(func.block_before(node)));
        match (func.as_intrinsic(inst), before_kill.or(outside)) {
            (Some(Terminate | TerminateIf | Discard | DiscardIf), place) => {
                before_kill = place.or(Some(func.before(inst)));
            }
            (
                Some(op @ (LoadInput | LoadInterpolatedInput | LoadFsInputInterpDeltas)),
                Some(place),
            ) => {
                hoist(func, inst, op, place);
            }
            _ => {}
        }
    }
}

fn hoist(func: &mut Function, load: Inst, op: IntrinsicOp, place: Cursor) {
    let (indices, span) = (func.indices(load).to_vec(), func.span(load));
    let b = &mut func.builder(place);
    b.span = span;
    let zero = b.word(0);
    let value = if op == LoadInterpolatedInput {
        let all = b.intrinsic(LoadFsInputInterpDeltas, Shape::new(32, 3), &[zero], &indices);
        let (weights, b) = (b.func.src(load, 0), &mut b.func.builder_for(load));
        let partial = b.ffma(weights.component(0), all.component(2), all.component(0));
        b.ffma(weights.component(1), all.component(1), partial)
    } else {
        b.intrinsic(op, b.func.shape(load), &[zero], &indices)
    };
    func.replace(load, value);
}
