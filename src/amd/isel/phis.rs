//! Phis, and the copies on the edges that lead to them.
//!
//! Where lanes arrive at different times, a boolean's phi is a mutable mask into which each
//! edge merges its own lanes.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Selected, Selector, Words};
use crate::amd::mir::{self, BlockId, File, Inst, Op, Operand, Reg};
use crate::analysis::Divergence;
use crate::ir::{Block, Function, InstKind, Src, Value};
use crate::ops::{BaseType, Effect, IntrinsicOp};

/// The most sources of a phi that are searched one by one.
const MAX_SEARCHED: usize = 4;

#[derive(Clone, Copy)]
enum Home {
    Phi(Reg),
    /// `start` is what every lane has until an edge says otherwise.
    Mask {
        mask: Reg,
        start: Operand,
    },
}

pub(super) struct Phis {
    /// The uniform values that are expected in VGPRs. A wrong guess costs a copy.
    in_vgprs: EntitySet<Value>,
    /// For each block, every word or mask of each of its phis, in order.
    homes: SecondaryMap<Block, Vec<Home>>,
    /// The source for each predecessor, of the phis that have too many to search.
    sources: FxHashMap<(Value, Block), Value>,
}

impl Phis {
    pub fn new(func: &Function, divergence: &Divergence) -> Self {
        let (mut sources, mut has_uniform_phis) = (FxHashMap::default(), false);
        for phi in func.blocks().flat_map(|block| func.phis(block)) {
            if func.srcs(phi).len() > MAX_SEARCHED {
                sources.extend(func.phi_srcs(phi).map(|(from, source)| ((phi, from), source)));
            }
            has_uniform_phis |= !divergence.is_divergent(phi);
        }
        let in_vgprs =
            if has_uniform_phis { uniform_in_vgprs(func, divergence) } else { EntitySet::new() };
        Self { in_vgprs, homes: SecondaryMap::with_capacity(func.block_capacity()), sources }
    }

    fn source(&self, func: &Function, phi: Value, from: Block) -> Value {
        let listed = self.sources.get(&(phi, from)).copied();
        listed.or_else(|| func.phi_src_from(phi, from)).expect("a source for each predecessor")
    }
}

fn uniform_in_vgprs(func: &Function, divergence: &Divergence) -> EntitySet<Value> {
    let is_uniform = |&value: &Value| !divergence.is_divergent(value);
    let mut pending = func.collect_insts(|inst| is_uniform(&inst) && needs_valu(func, inst));
    let mut in_vgprs = EntitySet::with_capacity(func.inst_capacity());
    in_vgprs.extend(pending.iter().copied());
    while let Some(value) = pending.pop() {
        let follows = |&user: &Value| matches!(func.kind(user), InstKind::Alu(_) | InstKind::Phi);
        let users = func.users(value).filter(follows).filter(is_uniform);
        pending.extend(users.filter(|&user| in_vgprs.insert(user)));
    }
    in_vgprs
}

fn needs_valu(func: &Function, inst: Value) -> bool {
    match func.kind(inst) {
        InstKind::Alu(alu) => {
            let info = alu.op.info();
            let mut types = info.inputs.iter().map(|input| input.ty).chain([info.output]);
            types.any(|ty| ty.base == BaseType::Float)
        }
        InstKind::Intrinsic(IntrinsicOp::LoadUbo | IntrinsicOp::LoadPushConstant) => false,
        InstKind::Intrinsic(op) => {
            matches!(op.info().effect, Effect::Load(_)) && !super::access::is_constant(func, inst)
        }
        kind => kind == InstKind::Tex,
    }
}

impl Selector<'_> {
    /// Gives the phis of `block` their registers, before any edge to it.
    pub(super) fn declare_phis(&mut self, block: Block, is_divergent: bool) {
        let func = self.func;
        let mut homes = Vec::with_capacity(func.phis(block).count());
        for phi in func.phis(block) {
            for component in 0..func.components(phi) {
                let is_vector =
                    self.divergence.is_divergent(phi) || self.phis.in_vgprs.contains(phi);
                let file = if is_vector { File::Vector } else { File::Scalar };
                homes.push(match func.bits(phi) {
                    1 if is_divergent => self.declare_mask(phi, component),
                    1 => Home::Phi(self.sgprs(self.mask_words())),
                    bits => Home::Phi(self.program.temps.create(file, bits.div_ceil(32))),
                });
            }
        }
        self.phis.homes[block] = homes;
    }

    fn declare_mask(&mut self, phi: Value, component: u8) -> Home {
        let func = self.func;
        let is_header = func.node_before(func.block_of(phi)).is_none();
        let mut constants = func.phi_srcs(phi).filter_map(|(_, source)| func.constant(source));
        let start = constants.next().map(|values| values[usize::from(component)].wrapping_neg());
        let start = start.filter(|_| !is_header).map_or(Operand::Undef, Operand::Const);
        let mask = self.mutable_mask();
        self.emit(Inst::copy(mask, start));
        Home::Mask { mask, start }
    }

    /// Makes the masks of `to` start as what the block `from`, which has no code, gives them.
    pub(super) fn start_masks_from(&mut self, from: Block, to: Block) -> Selected {
        let func = self.func;
        func.insts(from).try_for_each(|inst| self.instruction(inst))?;
        for (position, source) in self.edge_sources(from, to).into_iter().enumerate() {
            let first = self.words(source)[0];
            if let Home::Mask { mask, start } = &mut self.phis.homes[to][position]
                && *start != first
            {
                let copy = Inst::copy(*mask, first);
                *start = first;
                self.emit(copy);
            }
        }
        Ok(())
    }

    /// What the edge gives each component of each phi of `to`.
    fn edge_sources(&self, from: Block, to: Block) -> SmallVec<[Src; 8]> {
        let mut sources = SmallVec::new();
        for source in self.func.phis(to).map(|phi| self.phis.source(self.func, phi, from)) {
            (0..self.func.components(source)).for_each(|at| sources.push(source.component(at)));
        }
        sources
    }

    /// Whether the edge from `from` has to merge its lanes into a mask of `to`.
    pub(super) fn merges_masks(&self, from: Block, to: Block) -> bool {
        self.edge_sources(from, to).into_iter().zip(&self.phis.homes[to]).any(|(source, home)| {
            let Home::Mask { start, .. } = *home else { return false };
            let constant =
                self.func.const_scalar(source).map(|bit| Operand::Const(bit.wrapping_neg()));
            !self.func.is_undef(source.value) && constant != Some(start)
        })
    }

    /// Sends the active lanes from the current block to `to`, whose code starts at `target`.
    pub(super) fn follow_edge(&mut self, to: Block, target: BlockId) {
        self.lanes_go(self.current, target);
        let homes = std::mem::take(&mut self.phis.homes[to]);
        if homes.is_empty() {
            return;
        }
        let mut copy = Inst::pseudo(Op::Copy, &[], &[]);
        for (source, &home) in self.edge_sources(self.block, to).into_iter().zip(&homes) {
            let words = self.words(source);
            match home {
                Home::Phi(result) => {
                    self.add_edge_copy(&mut copy, result, &words, self.func.bits(source.value))
                }
                Home::Mask { start, .. } if start == words[0] => {}
                Home::Mask { mask, start: Operand::ZERO } if words[0].reg().is_some() => {
                    self.add_lanes(mask, source)
                }
                Home::Mask { mask, .. } => self.merge_mask(mask, words[0]),
            }
        }
        let results = homes.iter().filter_map(|home| match *home {
            Home::Phi(result) => Some(result),
            Home::Mask { .. } => None,
        });
        let phis = &mut self.program.blocks[target].phis;
        if phis.is_empty() {
            phis.reserve_exact(copy.results.len());
            phis.extend(results.map(|result| mir::Phi { result, sources: SmallVec::new() }));
        }
        for (phi, &source) in phis.iter_mut().zip(&copy.results) {
            phi.sources.push((self.current, source));
        }
        self.phis.homes[to] = homes;
        if !copy.results.is_empty() {
            self.emit(copy);
        }
    }

    fn add_edge_copy(&mut self, copy: &mut Inst, result: Reg, words: &[Operand], bits: u8) {
        copy.results.push(self.program.temps.create(result.file, result.count));
        for at in 0..result.count {
            let word = if bits == 1 { words[0].part(at) } else { words[usize::from(at)] };
            copy.sources.push(if result.is_vgpr() { word } else { self.uniform(word) });
        }
    }

    /// Defines the phis of `block`, whose code starts here.
    pub(super) fn enter_phis(&mut self, block: Block) {
        let (func, all_homes) = (self.func, std::mem::take(&mut self.phis.homes[block]));
        let mut homes = all_homes.iter().copied();
        self.block = block;
        for phi in func.phis(block) {
            let mut words = Words::new();
            for home in homes.by_ref().take(func.components(phi).into()) {
                match home {
                    Home::Phi(mask) if func.bits(phi) == 1 => words.push(mask.into()),
                    Home::Phi(result) => result.words().for_each(|word| words.push(word.into())),
                    Home::Mask { mask, .. } => {
                        let snapshot = self.sgprs(mask.count);
                        self.emit(Inst::copy(snapshot, mask.into()));
                        words.push(snapshot.into());
                    }
                }
            }
            self.define(phi, &words);
            self.keep_past_loops(phi);
        }
        self.phis.homes[block] = all_homes;
    }

    /// Defines the phis of `block`, which only the current block leads to.
    pub(super) fn forward_phis(&mut self, block: Block) {
        let func = self.func;
        for phi in func.phis(block) {
            self.define(phi, &self.words(self.phis.source(self.func, phi, self.block)));
            self.keep_past_loops(phi);
        }
    }
}
