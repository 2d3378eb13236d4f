//! Checks an assignment without the allocator's liveness, intervals or groups.
//!
//! It walks backwards with a set of demands: "this place must hold that word". A read adds one. A
//! copy passes demands on to its source, and any other write must meet all those on its place.

use std::collections::BTreeSet;

use crate::amd::isa::{Flags, Register, Registers};
use crate::amd::mir::{BlockId, File, Inst, Operand, Program, Reg};

/// A file, which for all registers is [`File::Physical`], and a number in it.
type Place = (File, u32);
/// A place, and the word that it must hold.
type Demands = BTreeSet<(Place, u32)>;

/// Stands for whatever was written to a register by name.
const BY_NAME: u32 = u32::MAX;

struct Checker<'a> {
    program: &'a Program,
    places: &'a [u32],
}

/// Says what is wrong if some read would not find its value, given each word's place.
pub fn check_assignment(program: &Program, places: &[u32]) -> Result<(), String> {
    let checker = Checker { program, places };
    checker.check_fixed_places()?;
    let mut at_start = vec![Demands::new(); program.blocks.len()];
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for id in (0..at_start.len()).rev() {
            let mut demands = checker.at_end(id, &at_start);
            for inst in program.blocks[id].insts.iter().chain(&program.blocks[id].exit.test()).rev()
            {
                checker
                    .step(inst, &mut demands)
                    .map_err(|why| format!("in BB{id}, `{}` {why}", program.inst(inst)))?;
            }
            has_grown |= demands.len() > at_start[id].len();
            at_start[id] = demands;
        }
    }
    // An SGPR's definition may be skipped, but only together with every lane that would read it.
    match at_start[0].iter().find(|it| checker.follows_lanes(**it)) {
        Some(&(_, word)) => Err(format!("{} is read before it is written", checker.name(word))),
        None => Ok(()),
    }
}

impl Checker<'_> {
    fn demand(&self, word: Reg) -> (Place, u32) {
        match word.file {
            File::Physical => ((File::Physical, word.first), BY_NAME),
            File::ScalarSlot | File::VectorSlot => {
                ((word.file, self.places[word.first as usize]), word.first)
            }
            _ => ((File::Physical, self.places[word.first as usize]), word.first),
        }
    }

    fn name(&self, word: u32) -> String {
        if word == BY_NAME {
            return "vcc".into();
        }
        self.program
            .reg(Reg { file: self.program.temps.file(word as usize), count: 1, first: word })
            .to_string()
    }

    fn follows_lanes(&self, ((file, number), word): (Place, u32)) -> bool {
        let is_vgpr = file == File::Physical && Register(number as u16).is_vector();
        file == File::VectorSlot || is_vgpr && self.program.temps.file(word as usize) != File::Wave
    }

    fn check_fixed_places(&self) -> Result<(), String> {
        let program = self.program;
        for (temp, (registers, argument)) in
            program.blocks[0].insts[0].results.iter().zip(&program.header.arguments)
        {
            if self.places[temp.first as usize] != u32::from(registers.first.0) {
                return Err(format!("`{argument}` is not in {registers}"));
            }
        }
        let mut files = [None; Register::COUNT];
        for reg in program.insts().flat_map(|inst| &inst.results).filter(|reg| reg.is_virtual()) {
            let first = self.places[reg.first as usize];
            let is_consecutive =
                reg.indices().zip(first..).all(|(word, place)| self.places[word] == place);
            let is_aligned = reg.file != File::Scalar
                || !reg.count.is_power_of_two()
                || first.is_multiple_of(Registers::scalar_alignment(reg.count).into());
            let mut registers = (first..)
                .take(reg.count.into())
                .filter(|_| self.demand(*reg).0.0 == File::Physical);
            if !is_consecutive
                || !is_aligned
                || registers.any(|it| *files[it as usize].get_or_insert(reg.file) != reg.file)
            {
                return Err(format!(
                    "{} is scattered, misaligned or in another file's registers",
                    program.reg(*reg)
                ));
            }
        }
        Ok(())
    }

    fn at_end(&self, id: BlockId, at_start: &[Demands]) -> Demands {
        let (block, mut demands) = (&self.program.blocks[id], Demands::new());
        let of_wave = block.exit.successors().map(|next| (next, false));
        for (next, is_lane_edge) in
            of_wave.chain(block.lane_successors.iter().map(|&next| (next, true)))
        {
            let phis = &self.program.blocks[next].phis;
            for &(place, word) in
                at_start[next].iter().filter(|it| self.follows_lanes(**it) == is_lane_edge)
            {
                let Some(phi) =
                    phis.iter().find(|phi| phi.result.indices().contains(&(word as usize)))
                else {
                    demands.insert((place, word));
                    continue;
                };
                let source = phi.sources.iter().find(|source| source.0 == id);
                demands
                    .extend(source.map(|source| (place, source.1.first + word - phi.result.first)));
            }
        }
        demands
    }

    fn step(&self, inst: &Inst, demands: &mut Demands) -> Result<(), String> {
        let written = inst.results.iter().flat_map(|result| result.words());
        let sources = inst
            .sources
            .iter()
            .map(|&source| (inst.is_copy()).then_some(source))
            .chain(std::iter::repeat(None));
        let writes: Vec<_> = written.map(|word| self.demand(word)).zip(sources).collect();
        let is_affected = |&(place, word): &(Place, u32)| {
            writes.iter().any(|&((at, new), _)| at == place || new == word && word != BY_NAME)
        };
        for (place, word) in demands.extract_if(.., is_affected).collect::<Vec<_>>() {
            let overwrite =
                writes.iter().find(|it| it.0.0 == place && it.1 != Some(Operand::Undef));
            let definition =
                writes.iter().find(|it| it.0.1 == word && (word != BY_NAME || it.0.0 == place));
            let origin = |write: Option<&((Place, u32), Option<Operand>)>| {
                write.map(|it| it.1.and_then(Operand::reg).map(|from| self.demand(from)))
            };
            match (origin(overwrite), origin(definition)) {
                _ if definition.is_some_and(|it| {
                    it.0.0 == place && it.1.and_then(Operand::virtual_reg).is_none()
                }) => {}
                (Some(None), _) => return Err(format!("overwrites {}", self.name(word))),
                (_, Some(None)) => {
                    return Err(format!("does not put {} where it is read", self.name(word)));
                }
                (from, copied) => {
                    _ = demands.insert((
                        from.flatten().map_or(place, |it| it.0),
                        copied.flatten().map_or(word, |it| it.1),
                    ))
                }
            }
        }
        if !inst.is_copy() {
            demands.extend(
                inst.reads()
                    .filter(|reg| reg.is_virtual())
                    .flat_map(Reg::words)
                    .map(|word| self.demand(word)),
            );
        }
        if inst.has(Flags::READS_VCC) {
            demands.extend(
                Reg::from(Registers::vcc(self.program.machine().wave_size))
                    .words()
                    .map(|word| self.demand(word)),
            );
        }
        Ok(())
    }
}
