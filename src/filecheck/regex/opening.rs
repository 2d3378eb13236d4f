//! Skips to the places where a pattern without a literal may match, by its first few bytes.

use super::program::{Instruction, Program};

pub struct Opening {
    /// Bit `n` says that the byte may be the `n`th of a match.
    offsets: [u8; 256],
    /// How many bytes of every match are known.
    width: u32,
}

impl Opening {
    /// `None` if a match may be empty.
    pub fn of(program: &Program) -> Option<Self> {
        let mut offsets = [0; 256];
        // The offsets at which each instruction may start, and those from which nothing is known.
        let (mut reached, mut unknown) = (vec![0u8; program.code.len() + 1], 0);
        reached[0] = 1;
        for (at, instruction) in program.code.iter().enumerate() {
            let mut here = reached[at];
            match *instruction {
                _ if here == 0 => {}
                Instruction::Literal { start, end } => {
                    for &byte in program.bytes[start..end].iter().take(8) {
                        offsets[usize::from(byte)] |= here;
                        here <<= 1;
                    }
                }
                Instruction::Run { set, min, max } => {
                    let inside = (0..max.unwrap_or(8).min(8)).fold(0, |all, n| all | here << n);
                    set.bytes().for_each(|byte| offsets[usize::from(byte)] |= inside);
                    here = (min..=max.unwrap_or(7).min(7)).fold(0, |all, n| all | here << n);
                }
                Instruction::Fork(count) => reached[at + 1 + count] |= here,
                Instruction::Skip(count) => reached[at + 1 + count] |= std::mem::take(&mut here),
                Instruction::LoopEnd(_) | Instruction::BackReference(_) => unknown |= here,
                Instruction::Assert(_) | Instruction::Save(_) | Instruction::LoopStart => {}
            }
            reached[at + 1] |= here;
        }
        let width = (unknown | reached[program.code.len()]).trailing_zeros();
        (width > 0).then_some(Self { offsets, width })
    }

    /// The first place in `text` at which a match may start.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let (mut begun, whole) = (0, 1 << (self.width - 1));
        let last = text.iter().position(|&byte| {
            begun = (begun << 1 | 1) & self.offsets[usize::from(byte)];
            begun & whole != 0
        })?;
        Some(last + 1 - self.width as usize)
    }
}
