//! A function's body: blocks, ifs and loops.

use std::ops::Range;

use super::declarations::write_variable;
use super::{Printer, digits, pad, repeat};
use crate::ir::{Block, Hint, Inst, Node, NodeKind, Region};
use crate::ops::write_decimal;

impl Printer<'_> {
    pub(super) fn write_body(
        &self,
        out: &mut String,
        on_line: &mut impl FnMut(Inst, Range<usize>),
    ) {
        let (func, names) = (self.func, &self.globals.names);
        out.extend(["\nimpl ", &names[func.name], " {\n"]);
        if let Some(preamble) = func.preamble {
            self.indent(out, 1);
            out.extend(["preamble ", &names[preamble], "\n"]);
        }
        for &var in func.locals.iter().filter(|&&var| self.globals.variables[var].is_declared) {
            self.indent(out, 1);
            write_variable(self.globals, var, out);
        }
        for &register in self.folding.registers() {
            self.indent(out, 1);
            let start = out.len();
            self.write_inst(out, register, None);
            on_line(register, start..out.len());
            out.push('\n');
        }
        self.write_region(out, func.body(), 1, on_line);
        self.indent(out, 1);
        out.push_str("block ");
        self.write_label(out, func.end_block());
        out.push_str(":\n}\n\n");
    }

    fn indent(&self, out: &mut String, depth: usize) {
        if self.is_classic { repeat(out, "\t\t\t\t\t\t\t\t", depth) } else { pad(out, 4 * depth) }
    }

    pub(super) fn write_label(&self, out: &mut String, block: Block) {
        out.push_str(if self.is_classic { "block_" } else { "b" });
        write_decimal(out, self.cfg.number(block));
    }

    pub(super) fn write_divergence(&self, out: &mut String, is_divergent: bool) {
        if self.func.shows_divergence {
            out.push_str(if is_divergent { "div " } else { "con " });
        }
    }

    fn write_region(
        &self,
        out: &mut String,
        region: Region,
        depth: usize,
        on_line: &mut impl FnMut(Inst, Range<usize>),
    ) {
        for block in self.func.top_blocks(region) {
            let unplaced = self.write_block(out, block, depth, on_line);
            let Some(node) = self.func.node_after(block) else { continue };
            self.indent(out, depth);
            let start = out.len();
            self.write_node_head(out, node);
            if let Some(branch) = self.func.as_if(node) {
                let folded = std::iter::successors(unplaced, |&inst| self.func.next_inst(inst));
                folded.chain([branch.test]).for_each(|inst| on_line(inst, start..out.len()));
            }
            out.push_str(" {\n");
            let (first, second) = self.func.regions_of(node);
            self.write_region(out, first, depth + 1, on_line);
            if let Some(second) = second {
                self.indent(out, depth);
                let is_if = self.func.as_if(node).is_some();
                out.push_str(if is_if { "} else {\n" } else { "} continue {\n" });
                self.write_region(out, second, depth + 1, on_line);
            }
            self.indent(out, depth);
            out.push_str("}\n");
        }
    }

    pub(super) fn write_node_head(&self, out: &mut String, node: Node) {
        match self.func.node_kind(node) {
            NodeKind::If(branch) => {
                out.push_str("if ");
                self.write_value(out, self.func.condition(branch), None);
            }
            NodeKind::Loop(_) => {
                if !self.is_classic {
                    self.write_divergence(out, self.func.is_loop_marked_divergent(node));
                }
                out.push_str("loop");
            }
        }
        match self.func.hint(node) {
            Hint::None => {}
            hint if self.is_classic => out.extend([" /* ", hint.name(), " */"]),
            hint => out.extend(["  // ", hint.name()]),
        }
    }

    fn write_edges(&self, out: &mut String, lead: &str, blocks: &[Block]) {
        out.push_str(lead);
        for &block in blocks {
            out.push(' ');
            self.write_label(out, block);
        }
    }

    /// The column at which the operation starts, in a modern block that defines a value.
    fn operation_column(&self) -> usize {
        let divergence = if self.func.shows_divergence { "div ".len() } else { 0 };
        divergence + "32x16 %".len() + self.name_width + " = ".len()
    }

    /// Returns the first of the instructions at its end that are folded into the next `if`.
    fn write_block(
        &self,
        out: &mut String,
        block: Block,
        depth: usize,
        on_line: &mut impl FnMut(Inst, Range<usize>),
    ) -> Option<Inst> {
        let (func, cfg) = (self.func, &self.cfg);
        let has_column = !self.is_classic && func.insts(block).any(|inst| func.has_result(inst));
        let column = if has_column { self.operation_column() } else { 0 };

        self.indent(out, depth);
        if !self.is_classic {
            self.write_divergence(out, func.is_block_marked_divergent(block));
        }
        out.push_str("block ");
        self.write_label(out, block);
        out.push(':');
        if self.is_classic {
            out.push('\n');
            self.indent(out, depth);
            self.write_edges(out, "/* preds:", cfg.predecessors(block));
            out.push_str(" */\n");
        } else if func.first_inst(block).is_none() {
            self.write_edges(out, "  // preds:", cfg.predecessors(block));
            self.write_edges(out, ", succs:", cfg.successors(block));
            out.push('\n');
            return None;
        } else {
            pad(out, column.saturating_sub("block b:".len() + digits(cfg.number(block))));
            self.write_edges(out, "// preds:", cfg.predecessors(block));
            out.push('\n');
        }

        let mut unplaced = None;
        for inst in func.insts(block) {
            if self.folding.is_hidden(inst) {
                unplaced = unplaced.or((!self.is_register(inst)).then_some(inst));
                continue;
            }
            self.indent(out, depth);
            if !func.has_result(inst) {
                pad(out, column);
            }
            let start = out.len();
            self.write_inst(out, inst, Some(self.name_width));
            while let Some(folded) = unplaced.take().filter(|&folded| folded != inst) {
                on_line(folded, start..out.len());
                unplaced = func.next_inst(folded);
            }
            on_line(inst, start..out.len());
            out.push('\n');
        }

        self.indent(out, depth);
        pad(out, column);
        let (lead, end) =
            if self.is_classic { ("/* succs:", " */\n") } else { ("// succs:", "\n") };
        self.write_edges(out, lead, cfg.successors(block));
        out.push_str(end);
        unplaced
    }
}
