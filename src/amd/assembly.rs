//! The finished program: its text, and its figures.

use std::fmt::{self, Display, Write};

use super::isa::{self, Form, Instruction, Opcode, Target, op};
use super::mir::{Annotator, BlockId, Exit, Program};
use super::occupancy;
use crate::diag::{Diagnostic, Span};

/// How far a branch reaches in either direction.
const BRANCH_BYTES: u32 = 1 << 17;
const MAX_INSTRUCTION_BYTES: usize = 20;
const USUAL_LINE_BYTES: usize = 40;

/// Machine code, with a label for each block that a branch names.
pub struct Assembly {
    program: Program,
    text: String,
    /// Where in the text the code for each span of NIR starts.
    origins: Vec<(usize, Span)>,
}

/// What `--stats` prints.
pub struct Statistics {
    pub instructions: u32,
    pub code_bytes: u32,
    pub sgprs: u32,
    pub vgprs: u32,
    pub allocated_vgprs: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub waves_per_simd: u32,
}

fn inverse(branch: Opcode) -> Opcode {
    const PAIRS: [[Opcode; 2]; 3] = [
        [op::s_cbranch_scc0, op::s_cbranch_scc1],
        [op::s_cbranch_vccz, op::s_cbranch_vccnz],
        [op::s_cbranch_execz, op::s_cbranch_execnz],
    ];
    let pair = PAIRS.iter().find(|pair| pair.contains(&branch)).expect("a conditional branch");
    pair[usize::from(pair[0] == branch)]
}

/// The branches of an exit from block `id`, each with its target.
fn branches(exit: Exit, id: BlockId) -> impl Iterator<Item = (Opcode, BlockId)> {
    let (first, then) = match exit {
        Exit::End => (None, id + 1),
        Exit::Jump(target) => (None, target),
        // With neither next, the conditional branch is the one that goes round a loop.
        Exit::Branch { opcode, taken, otherwise }
            if taken == id + 1
                || otherwise <= id && taken < otherwise
                || otherwise <= id && taken > id =>
        {
            (Some((inverse(opcode), otherwise)), taken)
        }
        Exit::Branch { opcode, taken, otherwise } => (Some((opcode, taken)), otherwise),
    };
    first.into_iter().chain((then != id + 1).then_some((op::s_branch, then)))
}

fn exit_code(exit: Exit, id: BlockId) -> impl Iterator<Item = Instruction> {
    let to = |(opcode, target): (Opcode, BlockId)| {
        Instruction::new(opcode, [], [isa::Value::Label(target as u32).into()])
    };
    let end = (exit == Exit::End).then(|| Instruction::new(op::s_endpgm, [], []));
    branches(exit, id).map(to).chain(end)
}

fn write_line(out: &mut String, instruction: &Instruction, target: Target) {
    let form = &instruction.modifiers.form;
    if !matches!(form, Form::DualSecond) {
        out.push('\t');
    }
    let _ = instruction.write(out, target);
    if matches!(form, Form::DualFirst) { out.push_str(" :: ") } else { out.push('\n') }
}

impl Assembly {
    /// With `verifies`, each instruction is checked against the rules of its encoding.
    pub fn new(program: Program, verifies: bool) -> Result<Self, Diagnostic> {
        let (machine, blocks) = (program.machine(), &program.blocks);
        let length: usize = blocks.iter().map(|block| block.insts.len() + 2).sum();
        let mut is_named = vec![false; blocks.len()];
        for (id, block) in blocks.iter().enumerate() {
            branches(block.exit, id).for_each(|(_, target)| is_named[target] = true);
        }
        let mut text = String::with_capacity(length * USUAL_LINE_BYTES);
        let mut origins = Vec::with_capacity(length);
        let instruction = &mut Instruction::new(op::s_nop, [], []);
        let _ = write!(text, "{}", program.header);
        for (id, block) in blocks.iter().enumerate() {
            if id == 0 || is_named[id] {
                let _ = writeln!(text, "BB{id}:");
            }
            for inst in &block.insts {
                let refuse = |why: &str| {
                    let message = format!("`{}` cannot be encoded: {why}", program.inst(inst));
                    Diagnostic::error(message).at(inst.span).note("this is a bug in nirt")
                };
                inst.encode(machine, instruction)
                    .ok_or_else(|| refuse("an operand has no encoding"))?;
                if verifies {
                    instruction.check(machine).map_err(|why| refuse(&why))?;
                }
                if !matches!(inst.modifiers.form, Form::DualSecond) {
                    origins.push((text.len(), inst.span));
                }
                write_line(&mut text, instruction, machine.target);
            }
            exit_code(block.exit, id).for_each(|it| write_line(&mut text, &it, machine.target));
        }
        let assembly = Self { program, text, origins };
        if length * MAX_INSTRUCTION_BYTES >= BRANCH_BYTES as usize {
            assembly.check_branches()?;
        }
        Ok(assembly)
    }

    fn check_branches(&self) -> Result<(), Diagnostic> {
        let blocks = &self.program.blocks;
        let mut starts = vec![0];
        (0..blocks.len()).for_each(|id| starts.push(starts[id] + self.bytes(id)));
        for (id, block) in blocks.iter().enumerate() {
            let distance = |target: BlockId| starts[target].abs_diff(starts[id + 1]);
            if branches(block.exit, id).any(|(_, target)| distance(target) >= BRANCH_BYTES - 8) {
                let span = block.insts.iter().map(|it| it.span).rfind(|&span| span != Span::NONE);
                let message = format!(
                    "an if or a loop has more than the {BRANCH_BYTES} bytes of code that a branch can cross"
                );
                return Err(Diagnostic::error(message).at(span.unwrap_or(Span::NONE)));
            }
        }
        Ok(())
    }

    fn code(&self, id: BlockId) -> impl Iterator<Item = Instruction> {
        let (block, machine) = (&self.program.blocks[id], self.program.machine());
        let body = block.insts.iter().filter_map(move |inst| inst.to_isa(machine));
        body.chain(exit_code(block.exit, id))
    }

    /// The halves of a dual pair share their literal.
    fn bytes(&self, id: BlockId) -> u32 {
        let (target, mut first_half) = (self.program.machine().target, 0);
        let size = |instruction: Instruction| {
            let own = instruction.size_in_bytes(target);
            match instruction.modifiers.form {
                Form::DualFirst => first_half = own,
                Form::DualSecond => return own.max(first_half) + 4 - first_half,
                _ => {}
            }
            own
        };
        self.code(id).map(size).sum()
    }

    /// Appends the text. With the `source` of its NIR, each line of that is above its code.
    pub fn write(&self, out: &mut String, source: Option<&str>) -> fmt::Result {
        let (mut annotator, mut written) = (Annotator::new(source), 0);
        if source.is_some() {
            for &(start, span) in &self.origins {
                out.push_str(&self.text[std::mem::replace(&mut written, start)..start]);
                annotator.annotate(out, span)?;
            }
        }
        out.write_str(&self.text[written..])
    }

    pub fn statistics(&self) -> Statistics {
        let Program { header, blocks, spills, .. } = &self.program;
        let (mut used, mut instructions) = ([0; 2], 0);
        let mut count = |registers: isa::Registers| {
            if registers.is_vector() || registers.first.is_sgpr() {
                let end = &mut used[usize::from(registers.is_vector())];
                *end = (registers.first.number() as u32 + u32::from(registers.count)).max(*end);
            }
        };
        header.arguments.iter().for_each(|argument| count(argument.0));
        for instruction in (0..blocks.len()).flat_map(|id| self.code(id)) {
            instruction.for_each_read(header.machine, &mut count);
            instruction.for_each_write(header.machine, &mut count);
            instructions += u32::from(instruction.modifiers.form != Form::DualSecond);
        }
        Statistics {
            instructions,
            code_bytes: (0..blocks.len()).map(|id| self.bytes(id)).sum(),
            sgprs: used[0],
            vgprs: used[1],
            allocated_vgprs: occupancy::allocated_vgprs(header, used[1]),
            spilled_sgprs: spills.sgprs,
            spilled_vgprs: spills.vgprs,
            lds_bytes: header.lds_bytes,
            scratch_bytes: header.scratch_bytes,
            waves_per_simd: occupancy::waves_per_simd(header, used[0], used[1]),
        }
    }
}

/// As comments, so that the text still assembles.
impl Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "; Instructions: {}", self.instructions)?;
        writeln!(out, "; Code size: {} bytes", self.code_bytes)?;
        writeln!(out, "; SGPRs: {} ({} spilled)", self.sgprs, self.spilled_sgprs)?;
        writeln!(
            out,
            "; VGPRs: {} ({} allocated, {} spilled)",
            self.vgprs, self.allocated_vgprs, self.spilled_vgprs
        )?;
        writeln!(out, "; LDS: {} bytes", self.lds_bytes)?;
        writeln!(out, "; Scratch: {} bytes", self.scratch_bytes)?;
        writeln!(out, "; Occupancy: {} waves per SIMD", self.waves_per_simd)
    }
}
