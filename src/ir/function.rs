//! A function and its arenas.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::census::{Census, Content};
use super::control_flow::{BlockData, Exit, NodeData, RegionData, Run, RunData};
use super::{Block, Inst, InstKind, Moment, Name, Node, Region, Shape, Spelling, Src, Tex, Var};
use crate::diag::Span;
use crate::names::Symbol;
use crate::ops::{Dialect, Index};

/// A parameter of a function, read by `load_param`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// [`Shape::NONE`] in classic text, which gives only the number of parameters.
    pub shape: Shape,
    pub name: Option<Symbol>,
}

bitflags::bitflags! {
    /// Kinds of edit, by which a pipeline tells that a pass has nothing new to look at.
    ///
    /// An instruction is edited when it is inserted or removed, or when it or a source changes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Changes: u8 {
        /// ALU instructions, constants and undefined values.
        const ALU = 1 << 0;
        const PHI = 1 << 1;
        /// Derefs, intrinsics on derefs, and calls.
        const DEREF = 1 << 2;
        /// Other intrinsics, and textures.
        const INTRINSIC = 1 << 3;
        /// Ifs, loops, conditions and jumps.
        const CONTROL_FLOW = 1 << 4;
        /// A value lost a use.
        const LOST_USE = 1 << 5;
        /// Any edit to an instruction but its removal.
        const NEW_CODE = 1 << 6;
        /// A store got another value. That alone is not an edit to a deref or an intrinsic.
        const STORED_VALUE = 1 << 7;
    }
}

impl Changes {
    #[inline]
    pub(super) fn of(kind: InstKind) -> Self {
        match kind {
            InstKind::Alu(_) | InstKind::Const | InstKind::Undef => Self::ALU,
            InstKind::Phi => Self::PHI,
            InstKind::Deref(_) | InstKind::Call(_) => Self::DEREF,
            InstKind::Intrinsic(op) if op.info().srcs.iter().any(|s| s.is_deref) => Self::DEREF,
            InstKind::Jump(_) | InstKind::Condition(_) => Self::CONTROL_FLOW,
            _ => Self::INTRINSIC,
        }
    }
}

/// A place where a value is read: source `position` of `user`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub user: Inst,
    pub position: usize,
}

/// A position in the pools of sources and links.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot(u32);
entity_impl!(Slot, "slot");

/// A source's place in its value's list of uses.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub user: Inst,
    pub prev: PackedOption<Slot>,
    pub next: PackedOption<Slot>,
    /// The [`Exit`] of a phi's source, or the `TexSrc` of a texture's.
    pub role: u32,
}

/// A run of entries in a pool.
#[derive(Clone, Copy, Default)]
pub(super) struct Slice {
    pub start: u32,
    pub len: u32,
}

impl Slice {
    pub fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self { start: start as u32, len: (pool.len() - start) as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// How an instruction was written. Walks do not need it, so it is kept apart.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub spelling: Spelling,
    pub divergent: bool,
    pub name: Name,
    pub span: Span,
}

#[derive(Clone)]
pub(super) struct InstData {
    pub kind: InstKind,
    pub content: Content,
    /// What an edit to it counts as.
    pub class: Changes,
    pub shape: Shape,
    pub edited: Moment,
    pub srcs: Slice,
    /// Its constants, indices or texture, by its kind.
    pub data: Slice,
    pub first_use: PackedOption<Slot>,
    pub run: PackedOption<Run>,
    pub prev: PackedOption<Inst>,
    pub next: PackedOption<Inst>,
}

/// A function, with or without a body.
#[derive(Clone)]
pub struct Function {
    pub name: Symbol,
    pub span: Span,
    pub params: Vec<Param>,
    pub is_entrypoint: bool,
    /// Words such as `exported`, `noinline` and `8x8x1`.
    pub attributes: Vec<Symbol>,
    pub has_body: bool,
    /// The name of the function that computes its uniform values.
    pub preamble: Option<Symbol>,
    /// Its `function_temp` variables, in the order of their declarations.
    pub locals: Vec<Var>,
    /// Decides which indices new intrinsics get.
    pub dialect: Dialect,
    /// Whether `div` and `con` are printed.
    pub shows_divergence: bool,

    pub(super) insts: PrimaryMap<Inst, InstData>,
    pub(super) written: PrimaryMap<Inst, Written>,
    pub(super) srcs: Vec<Src>,
    pub(super) links: PrimaryMap<Slot, Link>,
    pub(super) constants: Vec<u64>,
    pub(super) indices: Vec<Index>,
    pub(super) textures: Vec<Tex>,

    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) runs: PrimaryMap<Run, RunData>,
    pub(super) exits: PrimaryMap<Exit, Block>,
    pub(super) nodes: PrimaryMap<Node, NodeData>,
    pub(super) regions: PrimaryMap<Region, RegionData>,

    pub(super) census: Census,
    pub(super) next_number: u32,
    pub(super) changes: Changes,
    pub(super) now: Moment,
    pub(super) horizon: Moment,
}

impl Function {
    /// A function whose body is one empty block.
    pub fn new(name: Symbol, dialect: Dialect) -> Self {
        let mut func = Self {
            name,
            span: Span::NONE,
            params: Vec::new(),
            is_entrypoint: false,
            attributes: Vec::new(),
            has_body: true,
            preamble: None,
            locals: Vec::new(),
            dialect,
            shows_divergence: false,
            insts: PrimaryMap::new(),
            written: PrimaryMap::new(),
            srcs: Vec::new(),
            links: PrimaryMap::new(),
            constants: Vec::new(),
            indices: Vec::new(),
            textures: Vec::new(),
            blocks: PrimaryMap::new(),
            runs: PrimaryMap::new(),
            exits: PrimaryMap::new(),
            nodes: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            now: Moment::default(),
            horizon: Moment::default(),
            census: Census::default(),
            next_number: 0,
            changes: Changes::empty(),
        };
        // The end block has a region to itself, before the body.
        func.create_region(None);
        func.create_region(None);
        func
    }

    /// Makes room for about this many more instructions.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.written.reserve(insts);
        self.srcs.reserve(2 * insts);
        self.links.reserve(2 * insts);
        self.constants.reserve(insts / 2);
        self.indices.reserve(insts / 2);
        self.blocks.reserve(insts / 16);
        self.runs.reserve(insts / 16);
        self.exits.reserve(insts / 16);
        self.regions.reserve(insts / 16);
    }

    /// The block that returns jump to. It has no instructions, and no walk visits it.
    pub fn end_block(&self) -> Block {
        Block::new(0)
    }

    pub fn body(&self) -> Region {
        Region::new(1)
    }

    pub fn entry_block(&self) -> Block {
        self.first_block(self.body())
    }

    /// The number of instructions ever created: the length of a table indexed by [`Inst`].
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// The number of blocks ever created: the length of a table indexed by [`Block`].
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// The kinds of edit since the last call.
    pub fn take_changes(&mut self) -> Changes {
        std::mem::take(&mut self.changes)
    }

    /// Numbers new values from `first` on, which must be above every number in use.
    pub fn number_values_from(&mut self, first: u32) {
        self.next_number = first;
    }
}
