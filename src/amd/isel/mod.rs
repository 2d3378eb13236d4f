//! Instruction selection: lowered, scalar NIR in, machine IR in SSA form out.
//!
//! A value is a list of 32-bit words: one for each component of up to 32 bits, whose bits above
//! its width are junk, and two for 64 bits. A boolean is a lane mask, with junk in inactive lanes.
//! A word in an SGPR is the same in every active lane, and an operation on such words uses the
//! SALU when it can. Operands need not be encodable: legalization copies those that are not.
//!
//! No code runs with an empty `exec`.

mod access;
mod alu;
mod arguments;
mod atomic;
mod boolean;
mod control;
mod convert;
mod emit;
mod float;
mod graphics;
mod helpers;
mod integer;
mod intrinsic;
mod memory;
mod phis;
mod reduce;
mod stage;
mod subgroup;
mod values;
mod wide;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::isa::{Argument, Header, Machine};
use super::lower::DescriptorLayout;
use super::mir::{self, BlockId, Op, Operand, Program, Reg, Temps};
use crate::analysis::Divergence;
use crate::diag::{Diagnostic, Span};
use crate::ir::{Block, Function, Globals, Inst, InstKind, Node, Src, Value};
pub use atomic::atomic_opcodes;
pub use graphics::Graphics;
pub use memory::{Location, Memory};
pub use stage::{Compute, Stage};

/// The words of a value.
pub type Words = SmallVec<[Operand; 4]>;
pub type Selected<T = ()> = Result<T, Box<Diagnostic>>;

/// Selects the instructions of one function.
pub struct Selector<'a> {
    pub func: &'a Function,
    pub globals: &'a Globals,
    pub layout: &'a DescriptorLayout,
    pub machine: Machine,
    pub program: Program,
    stage: &'a dyn Stage,
    divergence: &'a Divergence,
    written: access::WrittenBuffers<'a>,

    /// The NIR that is being selected.
    block: Block,
    span: Span,
    /// The machine blocks that have been started, in order. The last is being filled.
    order: Vec<BlockId>,
    current: BlockId,
    flow: control::Flow,
    lanes: helpers::Lanes,
    /// New VGPRs are written in every lane.
    in_whole_wave: bool,
    /// The boolean that SCC holds.
    scc: Option<Src>,

    /// Where each value's words start in `pool`.
    values: SecondaryMap<Value, u32>,
    pool: Vec<Operand>,
    /// What is read of a value after a loop that lanes leave at different times.
    after_loops: FxHashMap<Value, u32>,
    preheaders: SecondaryMap<Node, BlockId>,
    /// The largest unsigned value of each word.
    bounds: Vec<u32>,
    /// Booleans whose mask is all zeros or all ones.
    solid: EntitySet<Value>,
    phis: phis::Phis,

    arguments: Vec<(Argument, Reg)>,
    early: arguments::EarlyLoads,
}

/// `header` has the facts of the launch but for the arguments, which are added as they are used.
pub fn select(
    func: &Function,
    globals: &Globals,
    layout: &DescriptorLayout,
    stage: &dyn Stage,
    header: Header,
) -> Selected<Program> {
    let divergence = Divergence::new(func);
    let intrinsics = func.collect_insts(|inst| func.as_intrinsic(inst).is_some());
    let mut blocks = Vec::with_capacity(2 * func.block_capacity());
    blocks.push(mir::Block::default());
    let mut selector = Selector {
        func,
        globals,
        layout,
        machine: header.machine,
        flow: control::Flow::new(func, &intrinsics),
        lanes: helpers::Lanes::default(),
        program: Program {
            header,
            blocks,
            temps: Temps::with_capacity(func.inst_capacity()),
            scratch_arguments: None,
            scratch_descriptor: None,
            limits: mir::RegisterCounts::UNLIMITED,
            spills: mir::RegisterCounts::default(),
        },
        stage,
        divergence: &divergence,
        written: access::WrittenBuffers::new(func, &intrinsics),
        block: func.entry_block(),
        span: Span::NONE,
        order: vec![0],
        current: 0,
        in_whole_wave: false,
        scc: None,
        values: SecondaryMap::with_capacity(func.inst_capacity()),
        pool: Vec::with_capacity(func.inst_capacity()),
        after_loops: FxHashMap::default(),
        preheaders: SecondaryMap::new(),
        bounds: vec![u32::MAX; func.inst_capacity()],
        solid: EntitySet::new(),
        phis: phis::Phis::new(func, &divergence),
        arguments: Vec::new(),
        early: arguments::EarlyLoads::default(),
    };
    selector.function()?;
    Ok(selector.program)
}

impl Selector<'_> {
    fn function(&mut self) -> Selected {
        let stage = self.stage;
        if stage.starts_with_every_lane(&self.program.header) {
            self.flow.exec_copy = Some(Operand::ONES);
        }
        stage.prologue(self)?;
        self.start_lanes();
        if self.region(self.func.body())? {
            self.span = Span::NONE;
            stage.epilogue(self)?;
        }
        self.close_scope(0);
        self.finish_lanes();
        self.finish_arguments()?;
        self.program.reorder(&self.order);
        debug_assert_eq!(self.program.blocks[0].insts[0].op, Op::Start);
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Selected {
        self.span = self.func.span(inst);
        let stage = self.stage;
        let is_for_stage = |kind| matches!(kind, InstKind::Intrinsic(_) | InstKind::Tex);
        match self.func.kind(inst) {
            kind if is_for_stage(kind) && stage.select(self, inst)? => {}
            InstKind::Const => self.constant(inst),
            InstKind::Undef => self.define_all(inst, Operand::Undef),
            InstKind::Alu(alu) if alu.op.is_derivative() && stage.select(self, inst)? => {}
            InstKind::Alu(alu) => self.alu(inst, alu)?,
            InstKind::Intrinsic(op) => self.intrinsic(inst, op)?,
            // What uses a deref either reads the path itself, or is refused.
            InstKind::Deref(_) => self.define_all(inst, Operand::Undef),
            InstKind::Phi | InstKind::Jump(_) | InstKind::Condition(_) => return Ok(()),
            InstKind::Tex => self.texture(inst)?,
            InstKind::Call(_) => return Err(self.unsupported("a call that cannot be inlined")),
            InstKind::UnknownAlu(name, _) | InstKind::UnknownIntrinsic(name) => {
                return Err(self.unsupported(format_args!("`{}`", &self.globals.names[name])));
            }
        }
        self.keep_past_loops(inst);
        Ok(())
    }

    /// An error at the instruction that is being selected.
    pub fn refuse(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::error(message).at(self.span))
    }

    pub fn unsupported(&self, what: impl std::fmt::Display) -> Box<Diagnostic> {
        self.refuse(format!("{what} cannot be compiled for {}", self.machine.target))
    }
}
