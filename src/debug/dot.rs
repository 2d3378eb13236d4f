//! Draws control flow in Graphviz's language.

use std::fmt::Write;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::analysis::Cfg;
use crate::ir::{Block, FuncId, Function, Region, Shader};
use crate::ops::Dialect;
use crate::syntax::print_with_lines;

/// Appends a graph with a box for each block, inside a frame for each function and loop.
pub fn write_dot(shader: &Shader, out: &mut String) {
    let mut text = String::new();
    let mut lines = print_with_lines(shader, &mut text);
    lines.dedup_by(|a, b| a.range == b.range);
    let mut contents = SecondaryMap::<FuncId, SecondaryMap<Block, String>>::new();
    for line in lines {
        let block = shader.functions[line.function].block_of(line.inst);
        let words: Vec<&str> = text[line.range].split_whitespace().collect();
        let label = &mut contents[line.function][block];
        escape(&words.join(" "), label);
        label.push_str("\\l");
    }

    out.push_str("digraph shader {\n  fontname=monospace\n  labeljust=l\n");
    out.push_str("  node [shape=box, fontname=monospace, fontsize=10]\n");
    out.push_str("  edge [fontname=monospace, fontsize=10]\n");
    let prefix = if shader.globals.dialect == Dialect::Classic { "block_" } else { "b" };
    for (id, func) in shader.functions.iter() {
        let graph =
            Graph { id: id.index(), func, cfg: Cfg::new(func), contents: &contents[id], prefix };
        let _ = write!(out, "  subgraph cluster_{} {{\n    label=\"", graph.id);
        escape(&shader.globals.names[func.name], out);
        out.push_str("\"\n");
        graph.write_region(func.body(), out);
        graph.write_block(func.end_block(), out);
        func.blocks().for_each(|block| graph.write_edges(block, out));
        out.push_str("  }\n");
    }
    out.push_str("}\n");
}

/// Graphviz reads backslashes and HTML's entities even in a quoted label.
fn escape(text: &str, out: &mut String) {
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '&' => out.push_str("&amp;"),
            _ if character.is_control() => out.push(' '),
            _ => out.push(character),
        }
    }
}

struct Graph<'a> {
    id: usize,
    func: &'a Function,
    cfg: Cfg,
    contents: &'a SecondaryMap<Block, String>,
    prefix: &'a str,
}

impl Graph<'_> {
    fn name(&self, block: Block) -> String {
        format!("f{}_b{}", self.id, self.cfg.number(block))
    }

    fn write_block(&self, block: Block, out: &mut String) {
        let (name, number, code) =
            (self.name(block), self.cfg.number(block), &self.contents[block]);
        let style = if self.cfg.is_reachable(block) { "" } else { ", style=dotted" };
        let _ = writeln!(out, "    {name} [label=\"{}{number}:\\l{code}\"{style}]", self.prefix);
    }

    fn write_region(&self, region: Region, out: &mut String) {
        for block in self.func.top_blocks(region) {
            self.write_block(block, out);
            let Some(node) = self.func.node_after(block) else { continue };
            let is_loop = self.func.as_loop(node).is_some();
            if is_loop {
                let _ = writeln!(out, "    subgraph cluster_{} {{", self.name(block));
                out.push_str("    label=loop\n    style=rounded\n");
            }
            let (first, second) = self.func.regions_of(node);
            [first].into_iter().chain(second).for_each(|each| self.write_region(each, out));
            out.push_str(if is_loop { "    }\n" } else { "" });
        }
    }

    fn write_edges(&self, block: Block, out: &mut String) {
        let successors = self.cfg.successors(block);
        for (&next, arm) in successors.iter().zip([" [label=then]", " [label=else]"]) {
            let attributes = match successors.len() {
                2 => arm,
                _ if self.cfg.number(next) <= self.cfg.number(block) => " [style=dashed]",
                _ => "",
            };
            let _ = writeln!(out, "    {} -> {}{attributes}", self.name(block), self.name(next));
        }
    }
}
