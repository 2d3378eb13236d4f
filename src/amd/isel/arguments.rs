//! What a wave starts with: arguments, system values, descriptors and push constants.

use super::{Selected, Selector, Words};
use crate::amd::isa::{Argument, Target, op};
use crate::amd::mir::{File, Inst, Marks, Op, Operand, Reg};
use crate::diag::{Diagnostic, Span};
use crate::ir::Value;

/// How many SGPRs of descriptors are loaded once, at the start. Others are loaded where needed.
const EARLY_WORDS: u32 = 40;
/// The SGPRs that pointers to descriptor sets and inline push constants share.
const SHARED_SGPRS: usize = 10;
const MAX_INLINE_WORDS: usize = 8;

/// Descriptors at constant places, which the entry block loads together.
#[derive(Default)]
pub(super) struct EarlyLoads {
    /// The set, the offset in it, and the temporary that gets the descriptor.
    descriptors: Vec<(u32, u32, Reg)>,
}

impl Selector<'_> {
    /// The registers in which `argument` arrives.
    pub fn argument(&mut self, argument: Argument) -> Reg {
        if let Some(&(_, reg)) = self.arguments.iter().find(|known| known.0 == argument) {
            return reg;
        }
        let file = if argument.is_per_lane() { File::Vector } else { File::Scalar };
        let reg = self.program.temps.create(file, argument.words());
        self.arguments.push((argument, reg));
        reg
    }

    /// The whole address of which `argument` is the low half.
    pub fn pointer(&mut self, argument: Argument) -> Operand {
        let low = self.argument(argument).into();
        self.sgpr_tuple(&[low, Operand::word(self.machine.info().address_high)])
    }

    /// The `count` words at a uniform byte `offset` in a descriptor set.
    pub fn descriptor(&mut self, set: u32, offset: Operand, count: u8) -> Operand {
        let loaded = &self.early.descriptors;
        let is_same = |it: &&(u32, u32, Reg)| {
            (it.0, Some(it.1), it.2.count) == (set, offset.constant(), count)
        };
        if let Some(&(.., reg)) = loaded.iter().find(is_same) {
            return reg.into();
        }
        let taken: u32 = loaded.iter().map(|it| u32::from(it.2.count)).sum();
        let has_room = taken + u32::from(count) <= EARLY_WORDS;
        if let Some(offset) = offset.constant().filter(|_| has_room) {
            let reg = self.sgprs(count);
            self.early.descriptors.push((set, offset, reg));
            return reg.into();
        }
        let (base, offset) = (self.pointer(Argument::DescriptorSet(set)), self.uniform(offset));
        self.scalar_load(base, offset, count).into()
    }

    /// The descriptor of the buffer that `handle` names: a set and an offset in it.
    pub fn buffer_descriptor(&mut self, handle: Value) -> Selected<Operand> {
        let words = self.words(handle);
        let &[set, offset, ..] = words.as_slice() else {
            return Err(self.unsupported("a buffer that `vulkan_resource_index` does not name"));
        };
        let offset = if offset == Operand::Undef { Operand::ZERO } else { offset };
        if let Some(set) = set.constant().filter(|set| self.layout.sets().contains(set)) {
            return Ok(self.descriptor(set, offset, 4));
        }
        let (set, offset, mut low) = (self.word(handle), self.uniform(offset), Operand::ZERO);
        let set = self.uniform(set);
        for &candidate in self.layout.sets() {
            let pointer = self.argument(Argument::DescriptorSet(candidate)).into();
            self.op(op::s_cmp_eq_u32, &[set, Operand::word(candidate)]);
            low = self.op(op::s_cselect_b32, &[pointer, low]);
        }
        let base = self.sgpr_tuple(&[low, Operand::word(self.machine.info().address_high)]);
        Ok(self.scalar_load(base, offset, 4).into())
    }

    /// The push constant words from `first` on, if they all can arrive in SGPRs.
    pub(super) fn inline_push_constants(&mut self, first: u32, count: u32) -> Option<Words> {
        let limit = SHARED_SGPRS.saturating_sub(self.layout.sets().len()).min(MAX_INLINE_WORDS);
        let wanted = (first..first + count).map(Argument::PushConstantWord);
        let known = || self.arguments.iter().map(|it| it.0);
        let inline = known().filter(|it| matches!(it, Argument::PushConstantWord(_))).count();
        let new = wanted.clone().filter(|&word| !known().any(|it| it == word)).count();
        (inline + new <= limit).then(|| wanted.map(|word| self.argument(word).into()).collect())
    }

    pub(super) fn local_id(&mut self, axis: u8) -> Operand {
        let size = self.program.header.workgroup_size;
        let id = if size[usize::from(axis)] == 1 {
            return Operand::ZERO;
        } else if self.machine.target < Target::Gfx1100 {
            self.argument(Argument::LocalId(axis)).into()
        } else {
            let packed = self.argument(Argument::LocalIdPacked).into();
            self.bounded(packed, (0..3).map(|at| u64::from(size[at] - 1) << (10 * at)).sum());
            self.field(packed, 10 * u32::from(axis), 10, false)
        };
        self.bounded(id, (size[usize::from(axis)] - 1).into())
    }

    pub(super) fn local_index(&mut self) -> Operand {
        let size = self.program.header.workgroup_size;
        if size.iter().filter(|&&extent| extent > 1).count() > 1 && self.program.header.waves() == 1
        {
            let index = self.lane_index();
            return self.bounded(index, (self.program.header.invocations() - 1).into());
        }
        (0..3).rev().fold(Operand::ZERO, |outer, axis| {
            let scaled = self.mul(outer, Operand::word(size[usize::from(axis)]));
            let id = self.local_id(axis);
            self.add(scaled, id)
        })
    }

    /// The wave's position in its workgroup.
    pub(super) fn wave_index(&mut self) -> Operand {
        let waves = self.program.header.waves();
        if waves == 1 {
            return Operand::ZERO;
        }
        let (offset, count) = if self.machine.target >= Target::Gfx1030 { (20, 5) } else { (6, 6) };
        let packed = self.argument(Argument::TgSize).into();
        let index = self.field(packed, offset, count, false);
        self.bounded(index, (waves - 1).into())
    }

    pub(super) fn workgroup_counts(&mut self) -> Reg {
        if self.machine.target >= Target::Gfx1030 {
            return self.argument(Argument::NumWorkgroups);
        }
        let address = self.argument(Argument::NumWorkgroupsAddress).into();
        self.scalar_load(address, Operand::ZERO, 4)
    }

    /// Puts `p_start` and the early loads at the top of the entry block.
    pub(super) fn finish_arguments(&mut self) -> Selected {
        (self.current, self.span) = (0, Span::NONE);
        let body = std::mem::take(&mut self.program.blocks[0].insts);
        self.load_early_descriptors();
        let used = self.arguments.iter().map(|it| it.0);
        let used: Vec<_> = used.chain([Argument::ScratchBase, Argument::ScratchOffset]).collect();
        let placed = self.stage.place_arguments(&used, self.machine).map_err(Diagnostic::error)?;
        let find = |wanted| placed.iter().find(|it| it.1 == wanted).map(|it| it.0);
        let scratch = find(Argument::ScratchBase).zip(find(Argument::ScratchOffset));
        self.program.scratch_arguments = scratch.map(<[_; 2]>::from);
        let mut start = Inst::pseudo(Op::Start, &[], &[]);
        for (registers, argument) in placed {
            if !matches!(argument, Argument::ScratchBase | Argument::ScratchOffset) {
                start.results.push(self.argument(argument));
                self.program.header.arguments.push((registers, argument));
            }
        }
        let insts = &mut self.program.blocks[0].insts;
        let loads = std::mem::replace(insts, body);
        insts.splice(0..0, std::iter::once(start).chain(loads));
        Ok(())
    }

    /// Neighbours in a set share one load.
    fn load_early_descriptors(&mut self) {
        let mut wanted = std::mem::take(&mut self.early.descriptors);
        wanted.sort_by_key(|it| (it.0, it.1));
        let mut rest = wanted.as_slice();
        while let Some(&(set, offset, _)) = rest.first() {
            let (mut words, mut taken) = (0, (1, rest[0].2.count));
            for (count, it) in (1..).zip(rest) {
                if (it.0, it.1) != (set, offset + 4 * u32::from(words)) || words + it.2.count > 16 {
                    break;
                }
                words += it.2.count;
                taken = if words.is_power_of_two() { (count, words) } else { taken };
            }
            let base = self.pointer(Argument::DescriptorSet(set));
            let loaded = self.scalar_load(base, Operand::word(offset), taken.1);
            self.last().marks |= Marks::HARMLESS;
            let mut parts = loaded.words().map(Operand::from);
            for &(.., descriptor) in &rest[..taken.0] {
                let sources: Words = parts.by_ref().take(descriptor.count.into()).collect();
                self.emit(Inst::pseudo(Op::Copy, &[descriptor], &sources));
            }
            rest = &rest[taken.0..];
        }
    }
}
