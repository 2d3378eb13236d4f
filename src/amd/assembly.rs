//! The finished program: its text, and its figures.

use std::fmt::{self, Display, Write};

use super::isa::{self, Form, Header, Instruction, Opcode, op};
use super::mir::{Annotator, BlockId, Exit, Program};
use super::occupancy;
use crate::diag::{Diagnostic, Span};

/// How far a branch reaches in either direction.
const BRANCH_BYTES: u32 = 1 << 17;

/// Machine code, with a label for each block.
pub struct Assembly {
    pub header: Header,
    blocks: Vec<Vec<(Instruction, Span)>>,
    spilled: [u32; 2],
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

/// The instructions of an exit from block `id`.
fn branches(exit: Exit, id: BlockId) -> impl Iterator<Item = Instruction> {
    let to = |opcode, target: BlockId| {
        Instruction::new(opcode, [], [isa::Value::Label(target as u32).into()])
    };
    let (first, then) = match exit {
        Exit::End => (Some(Instruction::new(op::s_endpgm, [], [])), id + 1),
        Exit::Jump(target) => (None, target),
        // With neither next, the conditional branch is the one that goes round a loop.
        Exit::Branch { opcode, taken, otherwise }
            if taken == id + 1
                || otherwise <= id && taken < otherwise
                || otherwise <= id && taken > id =>
        {
            (Some(to(inverse(opcode), otherwise)), taken)
        }
        Exit::Branch { opcode, taken, otherwise } => (Some(to(opcode, taken)), otherwise),
    };
    first.into_iter().chain((then != id + 1).then(|| to(op::s_branch, then)))
}

fn label(instruction: &Instruction) -> Option<BlockId> {
    match instruction.sources.first()?.value {
        isa::Value::Label(target) => Some(target as usize),
        _ => None,
    }
}

impl Assembly {
    /// With `verifies`, each instruction is checked against the rules of its encoding.
    pub fn new(program: Program, verifies: bool) -> Result<Self, Diagnostic> {
        let (machine, mut blocks) = (program.machine(), Vec::new());
        for (id, block) in program.blocks.iter().enumerate() {
            let mut code = Vec::with_capacity(block.insts.len() + 2);
            for inst in &block.insts {
                let refuse = |why: &str| {
                    let message = format!("`{}` cannot be encoded: {why}", program.inst(inst));
                    Diagnostic::error(message).at(inst.span).note("this is a bug in nirt")
                };
                let Some(instruction) = inst.to_isa(machine) else {
                    return Err(refuse("an operand has no encoding"));
                };
                if verifies {
                    instruction.check(machine).map_err(|why| refuse(&why))?;
                }
                code.push((instruction, inst.span));
            }
            code.extend(branches(block.exit, id).map(|branch| (branch, Span::NONE)));
            blocks.push(code);
        }
        let spilled = [program.spills.sgprs, program.spills.vgprs];
        let assembly = Self { header: program.header, blocks, spilled };
        assembly.check_branches().map(|()| assembly)
    }

    fn check_branches(&self) -> Result<(), Diagnostic> {
        const MAX_INSTRUCTION_BYTES: usize = 20;
        if self.blocks.iter().map(Vec::len).sum::<usize>() * MAX_INSTRUCTION_BYTES
            < BRANCH_BYTES as usize
        {
            return Ok(());
        }
        let mut starts = vec![0];
        self.blocks
            .iter()
            .for_each(|code| starts.push(starts[starts.len() - 1] + self.bytes(code)));
        for (id, code) in self.blocks.iter().enumerate() {
            let mut targets = code.iter().rev().map_while(|it| label(&it.0));
            if targets.any(|target| starts[target].abs_diff(starts[id + 1]) >= BRANCH_BYTES - 8) {
                let span = code.iter().rev().map(|it| it.1).find(|&span| span != Span::NONE);
                let message = format!(
                    "an if or a loop has more than the {BRANCH_BYTES} bytes of code that a branch can cross"
                );
                return Err(Diagnostic::error(message).at(span.unwrap_or(Span::NONE)));
            }
        }
        Ok(())
    }

    fn bytes(&self, code: &[(Instruction, Span)]) -> u32 {
        let target = self.header.machine.target;
        let issues = code.chunk_by(|first, _| first.0.modifiers.form == Form::DualFirst);
        let size = |issue: &[(Instruction, Span)]| {
            issue.iter().map(|it| it.0.size_in_bytes(target)).max().unwrap_or(0)
                + 4 * (issue.len() as u32 - 1)
        };
        issues.map(size).sum()
    }

    /// Appends the text. With the `source` of its NIR, each line of that is above its code.
    pub fn write(&self, out: &mut String, source: Option<&str>) -> fmt::Result {
        let (target, mut annotator) = (self.header.machine.target, Annotator::new(source));
        let mut is_named = vec![false; self.blocks.len()];
        let labels =
            self.blocks.iter().flat_map(|code| code.iter().rev().map_while(|it| label(&it.0)));
        labels.chain([0]).for_each(|id| is_named[id] = true);
        write!(out, "{}", self.header)?;
        for (id, code) in self.blocks.iter().enumerate() {
            if is_named[id] {
                writeln!(out, "BB{id}:")?;
            }
            for (instruction, span) in code {
                let form = instruction.modifiers.form;
                if form != Form::DualSecond {
                    annotator.annotate(out, *span)?;
                    out.push('\t');
                }
                instruction.write(out, target)?;
                if form == Form::DualFirst { out.push_str(" :: ") } else { out.push('\n') }
            }
        }
        Ok(())
    }

    pub fn statistics(&self) -> Statistics {
        let (header, mut used) = (&self.header, [0; 2]);
        let mut count = |registers: isa::Registers| {
            if registers.is_vector() || registers.first.is_sgpr() {
                let end = &mut used[usize::from(registers.is_vector())];
                *end = (registers.first.number() as u32 + u32::from(registers.count)).max(*end);
            }
        };
        header.arguments.iter().for_each(|argument| count(argument.0));
        let instructions = || self.blocks.iter().flatten().map(|it| &it.0);
        for instruction in instructions() {
            instruction.for_each_read(header.machine, &mut count);
            instruction.for_each_write(header.machine, &mut count);
        }
        Statistics {
            instructions: instructions().filter(|it| it.modifiers.form != Form::DualSecond).count()
                as u32,
            code_bytes: self.blocks.iter().map(|code| self.bytes(code)).sum(),
            sgprs: used[0],
            vgprs: used[1],
            allocated_vgprs: occupancy::allocated_vgprs(header, used[1]),
            spilled_sgprs: self.spilled[0],
            spilled_vgprs: self.spilled[1],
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
