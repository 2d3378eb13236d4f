//! The header, and the declarations of structs, variables and functions.

use super::inst::write_shape;
use super::write_list;
use crate::ir::{
    Function, Globals, Initializer, Location, Precision, Shape, Streams, Type, Types, Var,
    VarFlags, Variable,
};
use crate::ops::{Access, Dialect, Modes, Stage, component_letters, write_decimal, write_location};

pub fn write_globals(globals: &Globals, out: &mut String) {
    out.extend(["shader: ", Stage::PREFIX, globals.stage.name(), "\n"]);
    for line in &globals.header.lines {
        out.push_str(&line.key);
        if let Some(value) = &line.value {
            out.extend([": ", value]);
        }
        out.push('\n');
    }
    for &ty in globals.types.declared() {
        write_struct(&globals.types, ty, out);
    }
    for &var in globals.declared.iter().filter(|&&var| globals.variables[var].is_declared) {
        write_variable(globals, var, out);
    }
}

fn write_setting(out: &mut String, key: &str, value: Option<impl Into<i128>>) {
    if let Some(value) = value {
        out.push_str(key);
        write_decimal(out, value);
    }
}

fn write_struct(types: &Types, ty: Type, out: &mut String) {
    out.extend(["struct ", &types.name(ty), " {\n"]);
    for member in types.members(ty) {
        out.extend(["   ", &types.name(member.ty), " ", types.member_name(member)]);
        write_setting(out, " offset=", member.layout.offset);
        write_setting(out, " stride=", member.layout.stride);
        write_setting(out, " matrix_stride=", member.layout.matrix_stride);
        out.push_str(if member.layout.row_major { " row_major;\n" } else { ";\n" });
    }
    out.push_str("}\n");
}

fn write_access(out: &mut String, access: Access, dialect: Dialect) {
    if dialect == Dialect::Modern {
        out.push_str(if access.is_empty() { "none" } else { "" });
        access.write_words(out, " ");
        return out.push(' ');
    }
    let first = access & (Access::COHERENT | Access::VOLATILE);
    for word in first.words().chain((access - first).words()) {
        out.extend([if word == "non-temporal" { "stream-cache-policy" } else { word }, " "]);
    }
}

fn write_parentheses(globals: &Globals, variable: &Variable, out: &mut String) {
    // Mesa 22.3 has no names for the locations of tessellation shaders.
    let is_unnamed = globals.dialect == Dialect::Classic
        && matches!(globals.stage, Stage::TessCtrl | Stage::TessEval);
    if variable.location == Location::None {
        return;
    }
    out.push_str(" (");
    match variable.location {
        Location::None | Location::Unassigned => out.push_str("~0"),
        Location::Slot(slot) if is_unnamed => write_decimal(out, slot),
        Location::Slot(slot) => write_location(out, slot, globals.stage, variable.mode),
        Location::Named(name) => out.push_str(&globals.names[name]),
    }
    let numeric = globals.types.as_numeric(globals.types.without_arrays(variable.ty));
    let count = numeric.map_or(0, |numeric| numeric.rows * numeric.columns);
    if Modes::VARYING.intersects(variable.mode) && (1..16).contains(&count) {
        out.push('.');
        let letters = component_letters(count).iter().skip(variable.component.into());
        out.extend(letters.take(count.into()).map(|&letter| char::from(letter)));
    }
    write_setting(out, ", ", variable.driver_location);
    write_setting(out, ", ", variable.driver_location.and(Some(variable.binding)));
    out.push(')');
}

pub fn write_variable(globals: &Globals, var: Var, out: &mut String) {
    let (variable, names) = (&globals.variables[var], &globals.names);
    out.push_str("decl_var ");
    // Without parentheses before it, a last `compact` would be read as the name.
    let has_parentheses = variable.location != Location::None;
    let trailing = if has_parentheses { VarFlags::COMPACT } else { VarFlags::empty() };
    out.extend((variable.flags - trailing).words().flat_map(|word| [word, " "]));
    (variable.mode - Modes::TEMP).write_words(out, "|");
    out.extend([" ", variable.interpolation.name(), " "]);
    write_access(out, variable.access, globals.dialect);
    if let Some(format) = variable.format {
        out.extend([&names[format], " "]);
    }
    if variable.precision != Precision::None {
        out.extend([variable.precision.name(), " "]);
    }
    globals.types.write_name(variable.ty, out);
    out.extend([" ", &names[variable.name]]);
    write_parentheses(globals, variable, out);
    if variable.flags.intersects(trailing) {
        out.push_str(" compact");
    }
    write_setting(out, " set=", variable.descriptor_set);
    write_setting(out, " index=", variable.dual_source_index);
    match variable.streams {
        None => {}
        Some(Streams::One(stream)) => write_setting(out, " stream=", Some(stream)),
        Some(Streams::Packed(streams)) => {
            for (lead, shift) in [(" stream=packed(", 0), (",", 2), (",", 4), (",", 6)] {
                write_setting(out, lead, Some(streams >> shift & 3));
            }
            out.push(')');
        }
    }
    match &variable.initializer {
        None => {}
        Some(Initializer::Null) => out.push_str(" = null"),
        Some(Initializer::Constant { text, .. }) => out.extend([" = ", &names[*text]]),
        Some(Initializer::Pointer(other)) => out.extend([" = &", globals.variable_name(*other)]),
    }
    out.push('\n');
}

pub fn write_signature(globals: &Globals, func: &Function, out: &mut String) {
    let names = &globals.names;
    let is_classic = globals.dialect == Dialect::Classic;
    out.extend(["decl_function ", &names[func.name], " ("]);
    if is_classic || func.params.iter().any(|param| param.shape == Shape::NONE) {
        write_decimal(out, func.params.len() as u64);
        out.push_str(" params");
    } else {
        write_list(out, &func.params, |out, param| {
            write_shape(out, param.shape);
            if let Some(name) = param.name {
                out.extend([" ", &names[name]]);
            }
        });
    }
    out.push(')');
    // Mesa 22.3 marks no entry point, so the mark is kept only where the name does not tell.
    let is_marked = func.is_entrypoint && !(is_classic && &names[func.name] == "main");
    let words = func.attributes.iter().map(|&word| &names[word]);
    let is_size = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    let before = words.clone().filter(|word| !is_size(word));
    for word in before.chain(is_marked.then_some("entrypoint")).chain(words.filter(is_size)) {
        out.extend([" (", word, ")"]);
    }
    out.push('\n');
}
