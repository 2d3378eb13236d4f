//! Prints a shader as Mesa does, in the dialect that it was read in.
//!
//! The printer never assumes that the shader is valid, so that a broken one can be shown.

mod body;
mod constant;
mod declarations;
mod deref;
mod folding;
mod inst;
mod intrinsic;
mod usage;

use std::ops::Range;

use crate::analysis::Cfg;
use crate::ir::{FuncId, Function, Globals, Inst, Name, Shader, Spelling};
use crate::ops::Dialect;
use folding::Folding;
use intrinsic::IoNames;
use usage::Usage;

/// Appends the text of `shader`.
pub fn print(shader: &Shader, out: &mut String) {
    print_shader(shader, out, &mut |_, _, _| {});
}

pub fn to_text(shader: &Shader) -> String {
    let mut text = String::new();
    print(shader, &mut text);
    text
}

/// Where an instruction was printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstLine {
    pub function: FuncId,
    /// An `if` counts as its condition.
    pub inst: Inst,
    /// The bytes of its line, without the indentation and the line's end.
    pub range: Range<usize>,
}

/// Like [`print()`], and tells where each instruction went, in order. Instructions that classic
/// text folds into another share its line.
pub fn print_with_lines(shader: &Shader, out: &mut String) -> Vec<InstLine> {
    let mut lines = Vec::new();
    print_shader(shader, out, &mut |function, inst, range| {
        lines.push(InstLine { function, inst, range });
    });
    lines
}

fn print_shader(
    shader: &Shader,
    out: &mut String,
    on_line: &mut impl FnMut(FuncId, Inst, Range<usize>),
) {
    const BYTES_PER_LINE: usize = 64;
    let insts: usize = shader.functions.iter().map(|(_, func)| func.inst_capacity()).sum();
    out.reserve(insts * BYTES_PER_LINE);

    declarations::write_globals(&shader.globals, out);
    let mut io_names = IoNames::new(&shader.globals);
    for (id, func) in shader.functions.declarations() {
        declarations::write_signature(&shader.globals, func, out);
        if func.has_body {
            let printer = Printer::with_names(shader, func, io_names);
            printer.write_body(out, &mut |inst, range| on_line(id, inst, range));
            io_names = printer.io_names;
        }
    }
}

/// Prints the instructions of one function. Making one takes time linear in the function.
pub struct Printer<'s> {
    shader: &'s Shader,
    globals: &'s Globals,
    func: &'s Function,
    is_classic: bool,
    cfg: Cfg,
    usage: Usage,
    folding: Folding,
    io_names: IoNames,
    /// The length to which modern text pads value names, without the `%`.
    name_width: usize,
}

impl<'s> Printer<'s> {
    pub fn new(shader: &'s Shader, func: &'s Function) -> Self {
        Self::with_names(shader, func, IoNames::new(&shader.globals))
    }

    fn with_names(shader: &'s Shader, func: &'s Function, io_names: IoNames) -> Self {
        let globals = &shader.globals;
        let is_classic = globals.dialect == Dialect::Classic;
        let (mut highest, mut longest_word, mut has_folded) = (0, 0, false);
        let mut usage = Usage::new(if is_classic { 0 } else { func.inst_capacity() });
        for inst in func.all_insts() {
            has_folded |= func.spelling(inst) == Spelling::Folded;
            if !is_classic {
                usage.add(globals, func, inst);
            }
            match func.value_name(inst) {
                _ if !func.has_result(inst) => {}
                Name::Number(number) => highest = highest.max(number),
                Name::Word(word) => longest_word = longest_word.max(globals.names[word].len()),
                Name::Register(_) => has_folded = true,
            }
        }
        usage.finish();
        // One very long name must not push every other line to the right.
        const MAX_NAME_WIDTH: usize = 16;
        Self {
            shader,
            globals,
            func,
            is_classic,
            cfg: Cfg::new(func),
            usage,
            folding: if has_folded { Folding::new(func) } else { Folding::default() },
            io_names,
            name_width: digits(highest.saturating_add(1)).max(longest_word).min(MAX_NAME_WIDTH),
        }
    }

    /// One instruction, without the padding that lines it up with others.
    pub fn text(&self, inst: Inst) -> String {
        let mut text = String::new();
        self.write_inst(&mut text, inst, None);
        text
    }
}

/// A value's name, as a source.
pub fn value_name(globals: &Globals, func: &Function, value: Inst) -> String {
    let mut name = String::new();
    inst::write_name(&mut name, globals, func.value_name(value));
    name
}

fn digits(number: u32) -> usize {
    number.checked_ilog10().unwrap_or(0) as usize + 1
}

/// Appends `count` of the one character that `run` repeats.
fn repeat(out: &mut String, run: &str, mut count: usize) {
    while count > run.len() {
        out.push_str(run);
        count -= run.len();
    }
    out.push_str(&run[..count]);
}

fn pad(out: &mut String, count: usize) {
    repeat(out, "                                                                ", count);
}

/// Writes each item, with a comma between each two.
fn write_list<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push_str(", ");
        }
        write(out, item);
    }
}
