//! Appending instructions to the current block.

use super::{Selector, Words};
use crate::amd::isa::{Class, Dpp, Flags, Form, Opcode, Options, Registers, op};
use crate::amd::mir::{File, Inst, Marks, Op, Operand, Program, Reg};

impl Selector<'_> {
    /// Appends `inst`, and returns it for its modifiers to be set.
    #[inline]
    pub fn emit(&mut self, inst: Inst) -> &mut Inst {
        if inst.has(Flags::WRITES_SCC) {
            self.scc = None;
        }
        let inst = self.program.blocks[self.current].insts.push_mut(inst);
        inst.span = self.span;
        inst
    }

    /// The instruction that was appended last.
    pub fn last(&mut self) -> &mut Inst {
        self.program.blocks[self.current].insts.last_mut().expect("an instruction")
    }

    pub fn sgprs(&mut self, count: u8) -> Reg {
        self.program.temps.create(File::Scalar, count)
    }

    pub fn vgprs(&mut self, count: u8) -> Reg {
        let file = self.vector_file();
        self.program.temps.create(file, count)
    }

    fn vector_file(&self) -> File {
        if self.in_whole_wave { File::Wave } else { File::Vector }
    }

    /// The number of SGPRs in a lane mask.
    pub fn mask_words(&self) -> u8 {
        self.machine.wave_size.mask_words()
    }

    pub fn exec(&self) -> Reg {
        Registers::exec(self.machine.wave_size).into()
    }

    /// Of an opcode for 32 bits and one for 64, the one for lane masks.
    pub fn for_masks(&self, [narrow, wide]: [Opcode; 2]) -> Opcode {
        if self.mask_words() == 1 { narrow } else { wide }
    }

    pub fn has(&self, opcode: Opcode) -> bool {
        opcode.exists_on(self.machine.target)
    }

    /// Emits an instruction with a new temporary for each result, and returns the first.
    pub fn op(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let (wave_size, vector_file) = (self.machine.wave_size, self.vector_file());
        // It is filled where it stays, since an instruction is slow to move.
        self.emit(Inst::new(opcode, &[], &[]));
        let Program { blocks, temps, .. } = &mut self.program;
        let inst = blocks[self.current].insts.last_mut().expect("an instruction");
        sources.iter().for_each(|&source| inst.sources.push(source));
        for slot in opcode.info().results() {
            let count = slot.ty.words(wave_size).expect("a result of fixed width");
            let file = if slot.class == Class::Vgpr { vector_file } else { File::Scalar };
            inst.results.push(temps.create(file, count));
        }
        inst.results.first().map_or(Operand::Undef, |&result| result.into())
    }

    /// [`Self::op`] for an opcode that has a carry too.
    pub fn op_with_carry(&mut self, opcode: Opcode, sources: &[Operand]) -> (Operand, Operand) {
        (self.op(opcode, sources), self.last().results[1].into())
    }

    /// [`Self::op`] with the result saturated.
    pub fn op_clamped(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = self.op(opcode, sources);
        self.last().modifiers.options |= Options::CLAMP;
        result
    }

    /// [`Self::op`] with the first source read from another lane.
    pub fn op_dpp(&mut self, opcode: Opcode, sources: &[Operand], dpp: Dpp) -> Operand {
        let sources: Words = sources.iter().map(|&source| self.in_vgpr(source)).collect();
        let result = self.op(opcode, &sources);
        self.last().modifiers.form = Form::Dpp(dpp);
        result
    }

    /// Emits an instruction that reads or partly keeps its one-word result, which starts as `old`.
    pub fn op_into(&mut self, opcode: Opcode, old: Operand, sources: &[Operand]) -> Operand {
        let result = self.mutable_vgprs(&[old]);
        self.emit(Inst::new(opcode, &[result], sources)).marks |= Marks::PARTIAL;
        result.into()
    }

    /// A copy of `words` that an instruction may overwrite.
    pub fn mutable_vgprs(&mut self, words: &[Operand]) -> Reg {
        let file = self.vector_file();
        let result = self.program.temps.create_mutable(file, words.len() as u8);
        self.emit(Inst::pseudo(Op::Copy, &[result], words));
        result
    }

    /// One word, in a VGPR.
    pub fn in_vgpr(&mut self, word: Operand) -> Operand {
        if word.is_vgpr() { word } else { self.vgpr_tuple(&[word]) }
    }

    /// A word that is the same in every active lane, as an SGPR or a constant.
    pub fn uniform(&mut self, word: Operand) -> Operand {
        if !word.is_vgpr() {
            return word;
        }
        let result = self.op(op::v_readfirstlane_b32, &[word]);
        self.bounded(result, self.bound(word).into())
    }

    /// `words` in consecutive VGPRs.
    pub fn vgpr_tuple(&mut self, words: &[Operand]) -> Operand {
        let file = self.vector_file();
        self.tuple_in(file, words)
    }

    /// `words`, each the same in every active lane, in consecutive and aligned SGPRs.
    pub fn sgpr_tuple(&mut self, words: &[Operand]) -> Operand {
        let words: Words = words.iter().map(|&word| self.uniform(word)).collect();
        self.tuple_in(File::Scalar, &words)
    }

    /// A 64-bit operand, in whatever file its halves are.
    pub fn pair(&mut self, halves: [Operand; 2]) -> Operand {
        match halves.map(Operand::constant) {
            [Some(low), Some(high)] => Operand::Const(u64::from(high) << 32 | u64::from(low)),
            _ if halves.iter().any(|half| half.is_vgpr()) => self.vgpr_tuple(&halves),
            _ => self.tuple_in(File::Scalar, &halves),
        }
    }

    fn tuple_in(&mut self, file: File, words: &[Operand]) -> Operand {
        if let Some(existing) = self.as_tuple(words).filter(|reg| reg.file == file) {
            return existing.into();
        }
        let result = self.program.temps.create(file, words.len() as u8);
        self.emit(Inst::pseudo(Op::Copy, &[result], words));
        result.into()
    }

    /// The part of one temporary that `words` already are, if an operand may name it.
    fn as_tuple(&self, words: &[Operand]) -> Option<Reg> {
        let (first, temps) = (words.first()?.virtual_reg()?, &self.program.temps);
        let tuple = Reg { count: words.len() as u8, ..first };
        let (offset, room) = (temps.offset(first), temps.owner(first.first as usize).count);
        let is_aligned = first.is_vgpr()
            || room.is_power_of_two()
                && u16::from(offset).is_multiple_of(Registers::scalar_alignment(tuple.count));
        let fits = is_aligned && offset + tuple.count <= room;
        (fits && tuple.words().map(Operand::from).eq(words.iter().copied())).then_some(tuple)
    }

    /// The largest unsigned value that a word has in an active lane.
    pub fn bound(&self, word: Operand) -> u32 {
        match word {
            Operand::Const(bits) => bits as u32,
            Operand::Reg(reg) if reg.is_virtual() => {
                self.bounds.get(reg.first as usize).copied().unwrap_or(u32::MAX)
            }
            _ => u32::MAX,
        }
    }

    /// Records that a word, computed without wrapping, is at most `bound`.
    pub fn bounded(&mut self, word: Operand, bound: u64) -> Operand {
        if let (Some(reg), Ok(bound)) = (word.virtual_reg(), u32::try_from(bound)) {
            let at = reg.first as usize;
            if at >= self.bounds.len() {
                self.bounds.resize(2 * (at + 1), u32::MAX);
            }
            self.bounds[at] = self.bounds[at].min(bound);
        }
        word
    }
}
