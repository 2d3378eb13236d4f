//! Which components of each value can have an effect.

use cranelift_entity::EntityRef;

use crate::ir::{Function, Inst, InstKind, Value};
use crate::ops::{Effect, idx};

/// A mask for each value. It is found backwards from effects, so a component that only feeds
/// itself round a loop is not in it.
pub struct Demanded(Vec<u16>);

impl Demanded {
    pub fn new(func: &Function) -> Self {
        let mut demanded = Self(vec![0; func.inst_capacity()]);
        // Only a phi can ask more of a value that the walk has passed.
        let mut again = Vec::new();
        let last = func.last_block(func.body());
        for block in std::iter::successors(Some(last), |&block| func.prev_block(block)) {
            if let Some(branch) = func.node_after(block).and_then(|node| func.as_if(node)) {
                demanded.0[func.condition(branch).index()] = 1;
            }
            for inst in func.insts_backwards(block) {
                let is_phi = func.is_phi(inst);
                demanded.spread(func, inst, |value| again.extend(is_phi.then_some(value)));
            }
        }
        while let Some(inst) = again.pop() {
            demanded.spread(func, inst, |value| again.push(value));
        }
        demanded
    }

    pub fn of(&self, value: Value) -> u16 {
        self.0[value.index()]
    }

    #[inline(always)]
    fn spread(&mut self, func: &Function, inst: Inst, mut grew: impl FnMut(Value)) {
        let (wanted, kind) = (self.of(inst), func.kind(inst));
        if wanted == 0 && func.is_removable(inst) {
            return;
        }
        for (position, src) in func.srcs(inst).iter().enumerate() {
            let read = match kind {
                InstKind::Phi => wanted,
                InstKind::Alu(alu) if alu.op.is_vec() => {
                    u16::from(wanted >> position & 1 == 1) * src.swizzle.mask()
                }
                InstKind::Alu(_) if src.swizzle.len() == 1 => src.swizzle.mask(),
                InstKind::Alu(alu) if alu.op.info().inputs[position].size == 0 => {
                    let lanes = (0..src.swizzle.len()).filter(|lane| wanted >> lane & 1 == 1);
                    lanes.fold(0, |mask, lane| mask | 1 << src.swizzle.get(lane))
                }
                InstKind::Alu(_) | InstKind::UnknownAlu(..) => src.swizzle.mask(),
                InstKind::Intrinsic(op)
                    if op.info().value_src == Some(position)
                        && matches!(op.info().effect, Effect::Store(_)) =>
                {
                    func.find_index(inst, idx::WRITE_MASK)
                        .map_or(func.shape(src.value).mask(), |mask| mask.0)
                }
                _ => func.shape(src.value).mask(),
            };
            let mask = &mut self.0[src.value.index()];
            if read & !*mask != 0 {
                *mask |= read;
                grew(src.value);
            }
        }
    }
}
