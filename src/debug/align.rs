//! Renames one shader's values after another's, so that a diff shows only real changes.
//!
//! The two lists of instructions are aligned with all names hidden: first by each instruction
//! together with those that it reads, and then, in the gaps, by less and less. The renaming is
//! one to one, so two shaders that print alike afterwards are the same shader.

use std::hash::BuildHasher;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::DiffTag;

use super::diff::{Essences, edits};
use crate::ir::{FuncId, Function, Globals, Inst, Name, Shader, Var};
use crate::syntax::print_with_lines;

const ROUNDS: usize = 4;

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
        let mut pairs = Vec::new();
        pair_up(&theirs, &ours, 0, &mut pairs);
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
            let with_sources = func.srcs(inst).iter().map(|src| own[src.value]).fold(alone, mix);
            let shape = func.shape(inst);
            let by_name = FxBuildHasher.hash_one((shape, func.value_name(inst)));
            Item { inst, keys: [with_sources, alone, by_name, FxBuildHasher.hash_one(shape)] }
        };
        all.insert(lines[0].function, lines.iter().map(|line| item(line.inst)).collect());
    }
    all
}

fn pair_up(old: &[Item], new: &[Item], round: usize, pairs: &mut Vec<(Inst, Inst)>) {
    // Shapes alone are evidence only where as many instructions came as went.
    let is_guess = round == ROUNDS - 1 && old.len() != new.len();
    if round == ROUNDS || is_guess || old.is_empty() || new.is_empty() {
        return;
    }
    let keys = |items: &[Item]| items.iter().map(|item| item.keys[round]).collect::<Vec<_>>();
    for edit in edits(&keys(old), &keys(new)) {
        let (tag, from, to): (_, Range<usize>, Range<usize>) = edit.as_tag_tuple();
        if tag == DiffTag::Equal {
            pairs.extend(old[from].iter().zip(&new[to]).map(|(old, new)| (old.inst, new.inst)));
        } else {
            pair_up(&old[from], &new[to], round + 1, pairs);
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
    let mut names = SecondaryMap::<Inst, Option<Name>>::new();
    let mut taken = FxHashSet::default();
    for &(theirs, ours) in pairs.iter().filter(|pair| model.has_result(pair.0)) {
        let name = match model.value_name(theirs) {
            Name::Word(word) => Name::Word(globals.names.intern(&model_globals.names[word])),
            name => name,
        };
        if is_register(name) == is_register(func.value_name(ours)) && taken.insert(name) {
            names[ours] = Some(name);
        }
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
