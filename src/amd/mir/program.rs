//! Blocks, temporaries and the whole program.

use smallvec::SmallVec;

use super::{File, Inst, Reg};
use crate::amd::isa::{Flags, Header, Machine, Opcode, Registers};

/// A block's position in [`Program::blocks`], which is the order of the code.
pub type BlockId = usize;
pub type Predecessors = Vec<SmallVec<[BlockId; 2]>>;

/// Where the wave goes after a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    End,
    Jump(BlockId),
    /// `opcode` is an `s_cbranch_*`.
    Branch {
        opcode: Opcode,
        taken: BlockId,
        otherwise: BlockId,
    },
}

impl Exit {
    pub fn successors(self) -> impl Iterator<Item = BlockId> {
        let (first, second) = match self {
            Self::End => (None, None),
            Self::Jump(target) => (Some(target), None),
            Self::Branch { taken, otherwise, .. } => (Some(taken), Some(otherwise)),
        };
        first.into_iter().chain(second)
    }

    pub fn leads_to(self, block: BlockId) -> bool {
        self.successors().any(|next| next == block)
    }

    /// Whether it is a conditional branch with any of `flags`.
    pub fn has(self, flags: Flags) -> bool {
        matches!(self, Self::Branch { opcode, .. } if opcode.info().has(flags))
    }

    pub fn retarget(&mut self, mut new: impl FnMut(BlockId) -> BlockId) {
        match self {
            Self::End => {}
            Self::Jump(target) => *target = new(*target),
            Self::Branch { taken, otherwise, .. } => {
                (*taken, *otherwise) = (new(*taken), new(*otherwise));
            }
        }
    }

    /// The conditional branch as an instruction without its label, to ask what it reads.
    pub fn test(self) -> Option<Inst> {
        let Self::Branch { opcode, .. } = self else { return None };
        Some(Inst::new(opcode, &[], &[]))
    }
}

#[derive(Clone, Debug)]
pub struct Phi {
    pub result: Reg,
    pub sources: SmallVec<[(BlockId, Reg); 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// Where a lane goes. A block that only changes `exec` is on no lane's path.
    pub lane_successors: SmallVec<[BlockId; 2]>,
    pub loop_depth: u16,
    /// The block before the innermost loop.
    pub preheader: Option<BlockId>,
    /// The last block of its arm or loop body. It dominates those up to there in both graphs.
    pub scope_end: BlockId,
    /// An earlier block through which the wave and every lane come here. The blocks between them,
    /// if there are any, are a loop or the arms of an if that no break or continue leaves.
    pub follows: Option<BlockId>,
}

impl Block {
    pub fn drop_erased(&mut self) {
        self.insts.retain(|inst| !inst.is_erased());
    }

    /// Drains `new`, which is sorted, and puts each before the instruction at its position.
    pub fn insert_all(&mut self, new: &mut Vec<(usize, Inst)>) {
        if new.is_empty() {
            return;
        }
        let merged = Vec::with_capacity(self.insts.len() + new.len());
        let (mut old, mut taken) = (std::mem::replace(&mut self.insts, merged).into_iter(), 0);
        for (at, inst) in new.drain(..) {
            self.insts.extend(old.by_ref().take(at - taken));
            self.insts.push(inst);
            taken = at;
        }
        self.insts.extend(old);
    }
}

#[derive(Clone, Copy)]
struct Word {
    file: File,
    offset: u8,
    count: u8,
    is_mutable: bool,
}

/// The words of all temporaries.
#[derive(Clone, Default)]
pub struct Temps(Vec<Word>);

impl Temps {
    pub fn with_capacity(words: usize) -> Self {
        Self(Vec::with_capacity(words))
    }

    pub fn create(&mut self, file: File, count: u8) -> Reg {
        self.push(file, count, false)
    }

    /// A temporary that may be written more than once.
    pub fn create_mutable(&mut self, file: File, count: u8) -> Reg {
        self.push(file, count, true)
    }

    #[inline]
    fn push(&mut self, file: File, count: u8, is_mutable: bool) -> Reg {
        let first = self.0.len() as u32;
        (0..count).for_each(|offset| self.0.push(Word { file, offset, count, is_mutable }));
        Reg { file, count, first }
    }

    /// The length of a table indexed by word.
    pub fn word_count(&self) -> usize {
        self.0.len()
    }

    pub fn file(&self, word: usize) -> File {
        self.0[word].file
    }

    /// That of each word.
    pub fn files(&self) -> impl Iterator<Item = File> + '_ {
        self.0.iter().map(|word| word.file)
    }

    /// The temporary that has this word.
    pub fn owner(&self, word: usize) -> Reg {
        let Word { file, offset, count, .. } = self.0[word];
        Reg { file, count, first: word as u32 - u32::from(offset) }
    }

    /// Where `reg` starts in its temporary.
    pub fn offset(&self, reg: Reg) -> u8 {
        self.0[reg.first as usize].offset
    }

    pub fn is_mutable(&self, word: usize) -> bool {
        self.0[word].is_mutable
    }

    /// Whether `reg` has the same value wherever it is live.
    pub fn is_ssa(&self, reg: Reg) -> bool {
        reg.is_virtual() && !self.is_mutable(reg.first as usize)
    }

    /// Moves a temporary to another file. The caller updates the operands that name it.
    pub fn set_file(&mut self, temp: Reg, file: File) {
        self.0[temp.indices()].iter_mut().for_each(|word| word.file = file);
    }

    pub fn iter(&self) -> impl Iterator<Item = Reg> + '_ {
        (0..self.0.len()).filter(|&word| self.0[word].offset == 0).map(|word| self.owner(word))
    }
}

/// A number for each register file.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegisterCounts {
    pub sgprs: u32,
    pub vgprs: u32,
}

impl RegisterCounts {
    pub const UNLIMITED: Self = Self { sgprs: u32::MAX, vgprs: u32::MAX };
}

#[derive(Clone)]
pub struct Program {
    pub header: Header,
    /// The first starts with `p_start`.
    pub blocks: Vec<Block>,
    pub temps: Temps,
    /// Where `scratch_base` and `scratch_offset` arrive, should they be needed.
    pub scratch_arguments: Option<[Registers; 2]>,
    /// On gfx803, the descriptor of scratch memory.
    pub scratch_descriptor: Option<Reg>,
    /// The most registers that it may have, where that is fewer than the hardware allows.
    pub limits: RegisterCounts,
    pub spills: RegisterCounts,
}

impl Program {
    pub fn machine(&self) -> Machine {
        self.header.machine
    }

    /// The descriptor of scratch memory on gfx803. Whoever sets up that memory defines it.
    pub fn scratch_descriptor(&mut self) -> Reg {
        *self.scratch_descriptor.get_or_insert_with(|| self.temps.create_mutable(File::Scalar, 4))
    }

    pub fn insts(&self) -> impl DoubleEndedIterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// For each block, those from which the wave comes.
    pub fn predecessors(&self) -> Predecessors {
        self.reversed(|block| block.exit.successors())
    }

    pub fn lane_predecessors(&self) -> Predecessors {
        self.reversed(|block| block.lane_successors.iter().copied())
    }

    fn reversed<'a, I: Iterator<Item = BlockId>>(
        &'a self,
        successors: impl Fn(&'a Block) -> I,
    ) -> Predecessors {
        let mut predecessors: Vec<_> = self.blocks.iter().map(|_| SmallVec::new()).collect();
        for (id, block) in self.blocks.iter().enumerate() {
            successors(block).for_each(|next| predecessors[next].push(id));
        }
        predecessors
    }

    /// Keeps the blocks in `order`, in that order. Nothing that stays may lead to one that goes.
    pub fn reorder(&mut self, order: &[BlockId]) {
        if order.iter().copied().eq(0..self.blocks.len()) {
            return;
        }
        let mut position = vec![0; self.blocks.len()];
        order.iter().enumerate().for_each(|(new, &old)| position[old] = new);
        let mut old = std::mem::take(&mut self.blocks);
        self.blocks = order.iter().map(|&id| std::mem::take(&mut old[id])).collect();
        for block in &mut self.blocks {
            block.exit.retarget(|id| position[id]);
            let sources = block.phis.iter_mut().flat_map(|phi| &mut phi.sources);
            let named = sources.map(|(id, _)| id).chain(&mut block.lane_successors);
            let named = named.chain(&mut block.preheader).chain(&mut block.follows);
            named.chain([&mut block.scope_end]).for_each(|id| *id = position[*id]);
        }
    }
}
