//! The NIR that every graphics lowering builds.

use std::ops::Range;

use smallvec::SmallVec;

use super::pieces::Piece;
use crate::amd::isa::Message;
use crate::ir::{Builder, Function, Globals, Inst, InstKind, Shape, Src, Type, Value, Var};
use crate::ops::{
    Access, AluOp, Barrier, Index, IntrinsicOp, Modes, Scope, Semantics, WriteMask, idx,
};

/// Where a lane reads or writes a ring.
#[derive(Clone, Copy)]
pub(super) struct RingPlace {
    pub descriptor: Value,
    /// In bytes, for this lane and for the whole wave.
    pub offset: Value,
    pub scalar_offset: Value,
    /// The record of a swizzled ring, or 0.
    pub index: Value,
}

/// Which shader of a merged stage.
#[derive(Clone, Copy)]
pub(super) enum Half {
    First,
    Second,
}

/// A word that is assigned many times, until `lower-vars-to-ssa` runs.
#[derive(Clone, Copy)]
pub(super) struct Local(Var);

impl Local {
    pub fn new(func: &mut Function, globals: &mut Globals, name: &str) -> Self {
        let var = globals.create_variable(name, Type::UINT, Modes::FUNCTION_TEMP);
        func.locals.push(var);
        Self(var)
    }

    /// One that is 0 when the function starts.
    pub fn counter(func: &mut Function, globals: &mut Globals, name: &str) -> Self {
        let counter = Self::new(func, globals, name);
        let b = &mut at_start(func);
        let zero = b.word(0);
        counter.set(b, globals, zero);
        counter
    }

    pub fn get(self, b: &mut Builder, globals: &Globals) -> Value {
        let deref = b.deref_var(globals, self.0);
        b.load_deref(&globals.types, deref)
    }

    pub fn set(self, b: &mut Builder, globals: &Globals, value: Value) {
        let deref = b.deref_var(globals, self.0);
        b.store_deref(deref, value);
    }
}

pub(super) fn at_start(func: &mut Function) -> Builder<'_> {
    func.builder(func.start_of(func.entry_block()))
}

pub(super) fn at_end(func: &mut Function) -> Builder<'_> {
    func.builder(func.end_of(func.last_block(func.body())))
}

/// Puts the whole body under a test that this lane has an invocation of one half of a merged stage.
pub(super) fn guard(func: &mut Function, half: Half) {
    let body = func.extract_region(func.body());
    let b = &mut at_start(func);
    let is_active = b.runs_half(half);
    b.when(is_active, |b| b.cursor = b.func.insert_fragment(body, b.cursor));
}

impl Builder<'_> {
    /// An intrinsic with exactly these indices, whether or not the dialect's Mesa had them.
    pub(super) fn amd(
        &mut self,
        op: IntrinsicOp,
        shape: Shape,
        srcs: &[Value],
        indices: &[Index],
    ) -> Inst {
        let srcs: SmallVec<[Src; 5]> = srcs.iter().copied().map(Src::from).collect();
        let inst = self.func.create_intrinsic(InstKind::Intrinsic(op), shape, &srcs, indices);
        self.insert(inst)
    }

    pub(super) fn system(&mut self, op: IntrinsicOp) -> Value {
        self.load(op, Shape::WORD)
    }

    pub(super) fn bit_field(&mut self, word: Value, first: u32, count: u32) -> Value {
        let (first, count) = (self.word(first), self.word(count));
        self.ubfe(word, first, count)
    }

    pub(super) fn below(&mut self, value: Value, limit: u32) -> Value {
        self.with_int(AluOp::Ult, value, limit.into())
    }

    pub(super) fn equals(&mut self, value: Value, constant: u32) -> Value {
        self.with_int(AluOp::Ieq, value, constant.into())
    }

    /// `a * b + c`.
    pub(super) fn scaled_sum(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.imul(a, b);
        self.iadd(product, c)
    }

    /// Adds `stride` to `address` for each location of the piece's run-time offset.
    pub(super) fn plus_offset(&mut self, address: Value, piece: &Piece, stride: u32) -> Value {
        let Some(offset) = piece.offset else { return address };
        let bytes = self.imul_imm(offset, stride.into());
        self.iadd(address, bytes)
    }

    pub(super) fn components(&mut self, vector: Value, range: Range<u8>) -> Value {
        let scalars: SmallVec<[Src; 4]> = range.map(|at| vector.component(at)).collect();
        self.vec(&scalars)
    }

    /// The number of this wave's lanes that run one half of a merged stage.
    pub(super) fn lanes_of_half(&mut self, half: Half) -> Value {
        let info = self.system(IntrinsicOp::LoadMergedWaveInfoAmd);
        self.bit_field(info, 8 * half as u32, 8)
    }

    pub(super) fn runs_half(&mut self, half: Half) -> Value {
        let (lane, count) =
            (self.system(IntrinsicOp::LoadSubgroupInvocation), self.lanes_of_half(half));
        self.ult(lane, count)
    }

    pub(super) fn load_lds(&mut self, address: Value, base: u32, words: u8) -> Value {
        let base = Index::new(idx::BASE, base as i32);
        self.intrinsic(IntrinsicOp::LoadShared, Shape::new(32, words), &[address], &[base])
    }

    pub(super) fn store_lds(&mut self, words: Value, address: Value, base: u32) {
        let base = Index::new(idx::BASE, base as i32);
        self.intrinsic(IntrinsicOp::StoreShared, Shape::NONE, &[words, address], &[base]);
    }

    /// The start of the wave's part of a ring.
    pub(super) fn ring(
        &mut self,
        descriptor: IntrinsicOp,
        scalar_offset: Option<IntrinsicOp>,
    ) -> RingPlace {
        let (descriptor, zero) = (self.load(descriptor, Shape::new(32, 4)), self.word(0));
        let scalar_offset = scalar_offset.map_or(zero, |op| self.system(op));
        RingPlace { descriptor, offset: zero, scalar_offset, index: zero }
    }

    pub(super) fn load_ring(&mut self, at: RingPlace, base: u32, words: u8) -> Value {
        let indices = [
            Index::new(idx::BASE, base as i32),
            Index::new(idx::MEMORY_MODES, Modes::SHADER_IN),
            Index::new(idx::ACCESS, Access::COHERENT),
        ];
        let srcs = [at.descriptor, at.offset, at.scalar_offset, at.index];
        self.intrinsic(IntrinsicOp::LoadBufferAmd, Shape::new(32, words), &srcs, &indices)
    }

    pub(super) fn store_ring(&mut self, words: Value, at: RingPlace, base: u32) {
        let indices = [
            Index::new(idx::BASE, base as i32),
            Index::new(idx::WRITE_MASK, WriteMask(self.func.shape(words).mask())),
            Index::new(idx::MEMORY_MODES, Modes::SHADER_OUT),
            Index::new(idx::ACCESS, Access::COHERENT),
        ];
        let srcs = [words, at.descriptor, at.offset, at.scalar_offset, at.index];
        self.intrinsic(IntrinsicOp::StoreBufferAmd, Shape::NONE, &srcs, &indices);
    }

    pub(super) fn send(&mut self, message: Message, m0: Value) {
        let message = Index::new(idx::BASE, message.encode() as i32);
        self.intrinsic(IntrinsicOp::SendmsgAmd, Shape::NONE, &[m0], &[message]);
    }

    /// Waits for the workgroup, and for what it stored in LDS.
    pub(super) fn lds_barrier(&mut self) {
        self.barrier(Barrier {
            execution_scope: Scope::Workgroup,
            memory_scope: Scope::Workgroup,
            semantics: Semantics::ACQ_REL,
            modes: Modes::SHARED,
        });
    }

    /// Waits until the wave's stores to rings are done, before hardware is told to read them.
    pub(super) fn finish_ring_stores(&mut self) {
        self.barrier(Barrier {
            execution_scope: Scope::None,
            memory_scope: Scope::Device,
            semantics: Semantics::RELEASE,
            modes: Modes::SHADER_OUT,
        });
    }
}
