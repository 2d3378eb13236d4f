//! SSA form: shapes, dominance and phis.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Checked, Checker, require};
use crate::diag::Diagnostic;
use crate::ir::{Block, Inst, InstKind, Shape, Value};
use crate::num::truncate;
use crate::ops::Dialect;
use crate::small::CollectSmall;

impl Checker<'_> {
    /// Takes note that later instructions may use this one.
    pub(super) fn pass_over(&mut self, inst: Inst) {
        let is_step = self.func.as_deref(inst).is_some() && !self.func.srcs(inst).is_empty();
        let parent = is_step.then(|| self.func.deref_parent(inst)).flatten();
        let depth = parent.and_then(|parent| self.depths[parent.index()]);
        self.depths[inst.index()] = Some(depth.map_or(0, |depth| depth.saturating_add(1)));
    }

    pub(super) fn check_result(&self, inst: Inst) -> Checked {
        let shape = self.func.shape(inst);
        match self.func.kind(inst) {
            InstKind::Call(_) | InstKind::Jump(_) | InstKind::Condition(_) => {
                require!(self, inst, shape == Shape::NONE, "this instruction has no result");
                Ok(())
            }
            InstKind::Intrinsic(_) | InstKind::UnknownIntrinsic(_) if shape == Shape::NONE => {
                Ok(())
            }
            _ if shape.is_valid() => Ok(()),
            _ if shape == Shape::NONE => Err(self.error(
                inst,
                "this instruction has a result, which needs a size and a name".into(),
            )),
            _ => Err(self.error(inst, format!("`{shape}` is not a size of value")).note(
                "a value has 1, 8, 16, 32 or 64 bits, and 1, 2, 3, 4, 5, 8 or 16 components",
            )),
        }
    }

    pub(super) fn check_constant(&self, inst: Inst) -> Checked {
        let shape = self.func.shape(inst);
        let values = self.func.constant(inst).unwrap_or_default();
        let count = values.len();
        let is_complete = count == usize::from(shape.components);
        require!(self, inst, is_complete, "a `{shape}` constant cannot have {count} values");
        for &value in values {
            let fits = truncate(value, shape.bits) == value;
            require!(self, inst, fits, "{value:#x} does not fit in {} bits", shape.bits);
        }
        Ok(())
    }

    pub(super) fn check_sources(&self, inst: Inst, block: Block) -> Checked {
        let func = self.func;
        let kind = func.kind(inst);
        let is_alu = matches!(kind, InstKind::Alu(_) | InstKind::UnknownAlu(..));
        for src in func.srcs(inst) {
            let (value, name) = (src.value, || self.name(src.value));
            require!(self, inst, func.is_placed(value), "`{}` is used, but was removed", name());
            require!(self, inst, func.has_result(value), "a source has no result to use");
            let may_swizzle = is_alu || src.swizzle.is_empty();
            require!(self, inst, may_swizzle, "only an ALU instruction can swizzle `{}`", name());
            if matches!(kind, InstKind::Phi) {
                continue;
            }
            // This holds in unreachable code too, so that no walk over sources meets a cycle.
            if self.depths[value.index()].is_none() {
                let message = format!("`{}` is used before it is defined", name());
                return Err(self.error(inst, message).label(self.span(value), "defined here"));
            }
            let home = func.block_of(value);
            if home != block && !self.dominance.dominates(home, block) {
                return Err(self
                    .undominated(inst, value, "this use")
                    .help("merge it with a `phi`"));
            }
        }
        Ok(())
    }

    fn undominated(&self, inst: Inst, value: Value, place: &str) -> Diagnostic {
        let message = format!("the definition of `{}` does not dominate {place}", self.name(value));
        self.error(inst, message).label(self.span(value), "some paths do not pass through here")
    }

    fn label(&self, block: Block) -> String {
        let prefix = if self.globals.dialect == Dialect::Classic { "block_" } else { "b" };
        format!("`{prefix}{}`", self.cfg.number(block))
    }

    pub(super) fn check_phi(&self, phi: Inst, block: Block) -> Checked {
        let func = self.func;
        let leads = func.prev_inst(phi).is_none_or(|before| func.is_phi(before));
        require!(self, phi, leads, "a phi must come before the other instructions of its block");
        self.check_phi_edges(phi, block)?;
        for (predecessor, value) in func.phi_srcs(phi) {
            if func.shape(value) != func.shape(phi) {
                let (name, shape) = (self.name(value), func.shape(value));
                let message =
                    format!("a `{}` phi cannot take `{name}`, a `{shape}`", func.shape(phi));
                return Err(self.source_error(phi, value, message));
            }
            if !self.dominance.dominates(func.block_of(value), predecessor) {
                let place = format!("the end of {}", self.label(predecessor));
                return Err(self.undominated(phi, value, &place));
            }
        }
        Ok(())
    }

    /// A phi has one source for each predecessor of its block.
    fn check_phi_edges(&self, phi: Inst, block: Block) -> Checked {
        let predecessors = self.cfg.predecessors(block);
        let number = |block: &Block| self.cfg.number(*block);
        let mut named: SmallVec<[Block; 4]> =
            self.func.phi_srcs(phi).map(|src| src.0).collect_small();
        named.sort_unstable_by_key(number);
        if named[..] == *predecessors {
            return Ok(());
        }
        let lacks = |sorted: &[Block], each: &Block| {
            !self.func.is_live_block(*each)
                || sorted.binary_search_by_key(&number(each), number).is_err()
        };
        let message = if let Some(&stranger) = named.iter().find(|b| lacks(predecessors, b)) {
            match self.func.is_live_block(stranger) {
                true => {
                    format!("{} is not a predecessor of this phi's block", self.label(stranger))
                }
                false => "this phi has a source from a block that was removed".to_owned(),
            }
        } else if let Some(&missing) = predecessors.iter().find(|b| lacks(&named, b)) {
            format!("this phi has no source from {}", self.label(missing))
        } else {
            let twice = named.windows(2).find(|pair| pair[0] == pair[1]).map_or(block, |p| p[0]);
            format!("this phi has two sources from {}", self.label(twice))
        };
        const MAX_LISTED: usize = 16;
        let labels: Vec<_> = predecessors.iter().take(MAX_LISTED).map(|&b| self.label(b)).collect();
        let list = match predecessors.len() {
            0 => "none".to_owned(),
            1..=MAX_LISTED => labels.join(", "),
            _ => labels.join(", ") + ", …",
        };
        let note = format!("with blocks numbered in order, the predecessors are: {list}");
        Err(self.error(phi, message).note(note))
    }
}
