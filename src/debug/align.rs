//! Renames one shader's values after another's, so that a diff shows only real changes.
//!
//! The two lists of instructions are aligned with all names hidden: first by each instruction
//! together with those that it reads, then in the gaps by the instruction alone. The rest are
//! paired by who reads them, and last by position. The renaming is one to one,
//! so two shaders that print alike afterwards are the same shader.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::DiffTag;

use super::diff::{Essences, edits};
use crate::ir::{FuncId, Function, Globals, Inst, Name, Shader, Var};
use crate::syntax::print_with_lines;

const ROUNDS: usize = 2;

/// An instruction, with what it is matched by in each round.
struct Item {
    inst: Inst,
    keys: [u64; ROUNDS],
}

/// Gives the values and unnamed variables of `shader` the names that they have in `model`.
pub fn align_names(shader: &mut Shader, model: &Shader) {
    align_variables(shader, model);
    let mut essences = Essences::default();
    let [mut ours, mut theirs] = [&*shader, model].map(|each| items(each, &mut essences));
    let by_name: FxHashMap<&str, FuncId> =
        model.functions.iter().map(|(id, func)| (&model.globals.names[func.name], id)).collect();
    let ids: Vec<FuncId> = shader.functions.iter().map(|(id, _)| id).collect();
    for id in ids {
        let Some(&other) = by_name.get(&shader.globals.names[shader.functions[id].name]) else {
            continue;
        };
        let [ours, theirs] =
            [ours.remove(&id), theirs.remove(&other)].map(Option::unwrap_or_default);
        let pairs =
            Matcher::pairs((&model.functions[other], &theirs), (&shader.functions[id], &ours));
        let (func, globals) = (&mut shader.functions[id], &mut shader.globals);
        rename(func, globals, &model.functions[other], &model.globals, &pairs);
    }
}

fn items(shader: &Shader, essences: &mut Essences) -> FxHashMap<FuncId, Vec<Item>> {
    let mut nameless = shader.clone();
    for func in nameless.functions.iter_mut() {
        for inst in func.all_insts().collect::<Vec<_>>() {
            let is_register = matches!(func.value_name(inst), Name::Register(_));
            func.set_value_name(
                inst,
                if is_register { Name::Register(0) } else { Name::Number(0) },
            );
        }
    }
    let mut text = String::new();
    let lines = print_with_lines(&nameless, &mut text);
    let mut all = FxHashMap::default();
    for lines in lines.chunk_by(|a, b| a.function == b.function) {
        let func = &shader.functions[lines[0].function];
        let mut own = SecondaryMap::<Inst, u32>::new();
        lines.iter().for_each(|line| own[line.inst] = essences.number(&text[line.range.clone()]));
        let item = |inst: Inst| {
            let mix = |hash: u64, number: u32| FxBuildHasher.hash_one((hash, number));
            let alone = u64::from(own[inst]);
            let sources = if func.is_phi(inst) { &[] } else { func.srcs(inst) };
            let with_sources = sources.iter().map(|src| own[src.value]).fold(alone, mix);
            Item { inst, keys: [with_sources, alone] }
        };
        all.insert(lines[0].function, lines.iter().map(|line| item(line.inst)).collect());
    }
    all
}

/// Pairs the instructions of the model's function with those of ours.
struct Matcher<'a> {
    theirs: &'a Function,
    ours: &'a Function,
    pairs: Vec<(Inst, Inst)>,
    /// Whether each instruction of theirs, and each of ours, is paired.
    is_paired: [SecondaryMap<Inst, bool>; 2],
    /// Stretches that stand at one place and have nothing in common.
    gaps: Vec<[&'a [Item]; 2]>,
}

impl<'a> Matcher<'a> {
    fn pairs(
        theirs: (&'a Function, &'a [Item]),
        ours: (&'a Function, &'a [Item]),
    ) -> Vec<(Inst, Inst)> {
        let (pairs, is_paired, gaps) = Default::default();
        let mut matcher = Self { theirs: theirs.0, ours: ours.0, pairs, is_paired, gaps };
        matcher.pair_by_text(theirs.1, ours.1, 0);
        matcher.pair_sources();
        matcher.pair_leftovers();
        matcher.pairs
    }

    fn pair(&mut self, theirs: Inst, ours: Inst) {
        let [their_marks, our_marks] = &mut self.is_paired;
        if !their_marks[theirs]
            && !our_marks[ours]
            && self.theirs.shape(theirs) == self.ours.shape(ours)
        {
            (their_marks[theirs], our_marks[ours]) = (true, true);
            self.pairs.push((theirs, ours));
        }
    }

    fn pair_by_text(&mut self, theirs: &'a [Item], ours: &'a [Item], round: usize) {
        if round == ROUNDS || theirs.is_empty() || ours.is_empty() {
            return self.gaps.push([theirs, ours]);
        }
        let keys = |items: &[Item]| items.iter().map(|item| item.keys[round]).collect::<Vec<_>>();
        for edit in edits(&keys(theirs), &keys(ours)) {
            match edit.as_tag_tuple() {
                (DiffTag::Equal, from, to) => {
                    theirs[from].iter().zip(&ours[to]).for_each(|(a, b)| self.pair(a.inst, b.inst));
                }
                (_, from, to) => self.pair_by_text(&theirs[from], &ours[to], round + 1),
            }
        }
    }

    /// What two paired instructions read at one position is one value, however it is computed.
    fn pair_sources(&mut self) {
        let mut next = 0;
        while let Some(&(theirs, ours)) = self.pairs.get(next) {
            for (a, b) in self.theirs.srcs(theirs).iter().zip(self.ours.srcs(ours)) {
                self.pair(a.value, b.value);
            }
            next += 1;
        }
    }

    /// Position is evidence only where as many instructions came as went.
    fn pair_leftovers(&mut self) {
        for gap in std::mem::take(&mut self.gaps) {
            let [theirs, ours] = [0, 1].map(|side| {
                let insts = gap[side].iter().map(|item| item.inst);
                insts.filter(|&inst| !self.is_paired[side][inst]).collect::<Vec<_>>()
            });
            if theirs.len() == ours.len() {
                theirs.into_iter().zip(ours).for_each(|(a, b)| self.pair(a, b));
            }
        }
    }
}

fn rename(
    func: &mut Function,
    globals: &mut Globals,
    model: &Function,
    model_globals: &Globals,
    pairs: &[(Inst, Inst)],
) {
    let is_register = |name| matches!(name, Name::Register(_));
    let mut model_name = |value| match model.value_name(value) {
        Name::Word(word) => Name::Word(globals.names.intern(&model_globals.names[word])),
        name => name,
    };
    let model_values = model.all_insts().filter(|&inst| model.has_result(inst));
    let mut taken: FxHashSet<Name> = model_values.map(&mut model_name).collect();
    let mut names = SecondaryMap::<Inst, Option<Name>>::new();
    for &(theirs, ours) in pairs.iter().filter(|pair| model.has_result(pair.0)) {
        let name = model_name(theirs);
        names[ours] =
            Some(name).filter(|&name| is_register(name) == is_register(func.value_name(ours)));
    }
    let highest = |func: &Function| {
        let number = |inst| match func.value_name(inst) {
            Name::Number(number) | Name::Register(number) if func.has_result(inst) => number,
            _ => 0,
        };
        func.all_insts().map(number).max().unwrap_or(0)
    };
    let mut fresh = highest(func).max(highest(model));
    let values: Vec<Inst> = func.all_insts().filter(|&inst| func.has_result(inst)).collect();
    for value in values {
        let name = names[value].unwrap_or_else(|| {
            let mut name = func.value_name(value);
            while !taken.insert(name) {
                fresh = fresh.wrapping_add(1);
                name = if is_register(name) { Name::Register(fresh) } else { Name::Number(fresh) };
            }
            name
        });
        func.set_value_name(value, name);
    }
    func.number_values_from(fresh.saturating_add(1));
}

/// Mesa numbers unnamed variables and namesakes afresh each time that it prints them.
fn align_variables(shader: &mut Shader, model: &Shader) {
    let variables = |shader: &Shader| -> Vec<Var> {
        let locals = shader.functions.iter().flat_map(|(_, func)| &func.locals);
        shader.globals.declared.iter().chain(locals).copied().collect()
    };
    let key = |globals: &Globals, var: Var| {
        let (variable, name) = (&globals.variables[var], globals.variable_stem(var));
        let ty = globals.types.base_name(variable.ty);
        FxBuildHasher.hash_one((name, ty, variable.mode, variable.slot(), variable.binding))
    };
    let (ours, theirs) = (variables(shader), variables(model));
    let mut candidates = FxHashMap::<u64, Vec<&str>>::default();
    for &var in theirs.iter().rev() {
        let name = model.globals.variable_name(var);
        candidates.entry(key(&model.globals, var)).or_default().push(name);
    }
    let globals = &mut shader.globals;
    let matched: Vec<Option<&str>> =
        ours.iter().map(|&var| candidates.get_mut(&key(globals, var))?.pop()).collect();
    let taken: FxHashSet<&str> = matched.iter().flatten().copied().collect();
    for (&var, name) in ours.iter().zip(matched) {
        let own = globals.variable_name(var);
        let name = match name {
            Some(name) => name.to_owned(),
            None if taken.contains(own) => format!("{own}'"),
            None => continue,
        };
        globals.variables[var].name = globals.names.intern(&name);
    }
}
