//! Functions' bodies: braces, blocks and their labels.

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::reader::{Action, USUAL_NAMES};
use super::{Range, Reader};
use crate::diag::{Diagnostic, Span};
use crate::ir::{
    Block, Cursor, FuncId, Function, Hint, Inst, InstKind, MAX_NESTING, Name, Node, NodeKind,
    Region, Shape, Spelling, Var,
};

/// Less than Mesa prints, so that there is room for what passes add.
const BYTES_PER_INSTRUCTION: usize = 32;
/// The text may be mostly a log's other lines.
const MOST_RESERVED: usize = 1 << 20;

/// A phi's source, whose block and value may come later.
pub struct PendingPhiSrc<'t> {
    pub phi: Inst,
    pub label: &'t str,
    pub value: &'t str,
}

/// An if or a loop whose last `}` has not come.
#[derive(Clone, Copy)]
struct Open {
    node: Node,
    is_in_second_region: bool,
}

/// Where the reader is in the current function.
pub struct Body<'t> {
    pub function: Option<FuncId>,
    pub block: Block,
    open: Vec<Open>,
    is_labelled: bool,
    /// A second label for the last block, which is the end block's.
    end_label: Option<&'t str>,
    labels: FxHashMap<&'t str, Block>,
    pub variables: FxHashMap<&'t str, Var>,
    pub phi_srcs: Vec<PendingPhiSrc<'t>>,
    /// Values that the text does not name.
    pub unnamed: Vec<Inst>,
    /// The instructions that are written as parts of the current line's.
    pub folded: Vec<Inst>,
}

impl Body<'_> {
    pub fn outside(spare: &Function) -> Self {
        Self {
            function: None,
            block: spare.entry_block(),
            open: Vec::new(),
            is_labelled: false,
            end_label: None,
            labels: FxHashMap::default(),
            variables: FxHashMap::default(),
            phi_srcs: Vec::new(),
            unnamed: Vec::new(),
            folded: Vec::new(),
        }
    }

    pub fn takes_code(&self) -> bool {
        self.function.is_some() && self.end_label.is_none()
    }

    fn depth(&self) -> usize {
        self.open.len() + usize::from(self.function.is_some())
    }

    fn enter(&mut self, block: Block) {
        (self.block, self.is_labelled) = (block, false);
    }
}

impl<'t> Reader<'t> {
    #[inline]
    pub(super) fn require_function(&mut self, at: &'t str) -> Action<FuncId> {
        self.body.function.ok_or_else(|| {
            self.require_stage(at);
            self.error(at, "this is outside any function")
                .help("code goes inside `impl main { … }`")
                .into()
        })
    }

    #[inline]
    pub(super) fn require_open_block(&mut self, at: &'t str) -> Action {
        match self.body.end_label.take() {
            None => Ok(()),
            Some(label) => Err(misplaced_label(self.span_of(label))
                .label(self.span_of(at), "code follows it")
                .into()),
        }
    }

    pub fn start_function(&mut self, name: Range) {
        let (rest, name) = (self.bytes(Range(name.1, self.len() as u32)), self.text(name));
        if self.body.function.is_some() {
            let error = self.unclosed().label(self.span_of(name), "the next function starts here");
            return self.give_up(error);
        }
        let mut id =
            self.function_ids.get(name).copied().unwrap_or_else(|| self.add_function(name));
        if self.functions[id].has_body {
            self.report(self.error(name, format!("`{name}` has two bodies")));
            id = self.add_function(name);
        }
        // Stray code before the function may have defined values.
        self.values.clear();
        // The spare function keeps its place until it is swapped back.
        std::mem::swap(&mut self.func, &mut self.functions[id]);
        (self.func.has_body, self.func.span) = (true, self.span_of(name));
        self.body = Body { function: Some(id), ..Body::outside(&self.func) };
        // A guess from the length of the text saves most of the growing of tables.
        let lines = memmem::find(rest, b"impl ").unwrap_or(rest.len()) / BYTES_PER_INSTRUCTION;
        self.func.reserve(lines.min(MOST_RESERVED));
        self.body.variables.reserve(lines.min(USUAL_NAMES));
        self.body.labels.reserve(lines.min(MOST_RESERVED) / 16);
    }

    pub(super) fn end_function(&mut self) {
        let Some(id) = self.body.function else { return };
        let mut previous = None;
        for PendingPhiSrc { phi, label, value } in std::mem::take(&mut self.body.phi_srcs) {
            match (self.body.labels.get_key_value(label), self.values.get(value)) {
                // After an error, the phi may not have been made.
                (Some(_), Some(_)) if self.has_errors() => {}
                (Some((&definition, &block)), Some(value)) => {
                    let place = (phi, definition.as_ptr());
                    if previous.replace(place) > Some(place) {
                        self.func.set_spelling(phi, Spelling::Unsorted);
                    }
                    self.func.add_phi_src(phi, block, value);
                }
                _ if self.has_given_up() => break,
                (None, _) => {
                    self.report(self.error(label, format!("no block is labelled `{label}`")))
                }
                (_, None) => self.report(self.error(value, format!("`{value}` is not defined"))),
            }
        }
        self.func.number_values_from(self.values.next_number);
        self.values.clear();
        self.body.unnamed.iter().for_each(|&value| self.func.set_fresh_name(value));
        std::mem::swap(&mut self.func, &mut self.functions[id]);
        self.body = Body::outside(&self.func);
    }

    /// The error for a function that the text does not finish.
    pub(super) fn unclosed(&self) -> Diagnostic {
        let name = &self.globals.names[self.func.name];
        let error = Diagnostic::error(format!("`{name}` lacks a `}}`"));
        match self.body.open.last() {
            Some(open) => error.label(self.func.node_span(open.node), "this is not closed"),
            None => error.label(self.func.span, "this is not closed"),
        }
    }

    pub fn label_block(&mut self, divergent: Option<bool>, label: Range) {
        self.statement(|reader| {
            let label = reader.text(label);
            reader.require_function(label)?;
            reader.require_open_block(label)?;
            let (func, block) = (&reader.func, reader.body.block);
            let has_code =
                func.insts(block).any(|inst| !matches!(func.value_name(inst), Name::Register(_)));
            if reader.body.is_labelled || has_code {
                if !reader.body.open.is_empty() {
                    return Err(misplaced_label(reader.span_of(label)).into());
                }
                reader.body.end_label = Some(label);
                return Ok(());
            }
            reader.body.is_labelled = true;
            reader.func.shows_divergence |= divergent.is_some();
            reader.func.mark_block_divergent(block, divergent == Some(true));
            match reader.body.labels.insert(label, block) {
                Some(_) => {
                    Err(reader.error(label, format!("two blocks are labelled `{label}`")).into())
                }
                None => Ok(()),
            }
        });
    }

    pub fn start_if(&mut self, range: Range, hint: Option<Range>) {
        let condition = self.line.srcs.pop().filter(|_| !self.is_line_broken).map(|src| src.value);
        self.end_line(range);
        self.open_node(range, hint, |func, cursor| {
            let condition =
                condition.unwrap_or_else(|| func.create(InstKind::Undef, Shape::BOOL, &[]));
            func.insert_if(cursor, condition).0
        });
    }

    pub fn start_loop(&mut self, divergent: Option<bool>, keyword: Range, hint: Option<Range>) {
        self.open_node(keyword, hint, |func, cursor| {
            let node = func.insert_loop(cursor).0;
            func.shows_divergence |= divergent.is_some();
            func.mark_loop_divergent(node, divergent == Some(true));
            node
        });
    }

    fn open_node(
        &mut self,
        range: Range,
        hint: Option<Range>,
        insert: impl FnOnce(&mut Function, Cursor) -> Node,
    ) {
        let text = self.text(range);
        if self.body.open.len() == MAX_NESTING && !self.has_given_up() {
            self.give_up(
                self.error(text, format!("control flow nests more than {MAX_NESTING} deep")),
            );
        }
        self.statement(|reader| {
            reader.require_function(text)?;
            let cursor = reader.func.end_of(reader.body.block);
            let node = insert(&mut reader.func, cursor);
            reader.func.set_node_span(node, reader.span(range));
            let hint = hint.and_then(|hint| Hint::from_name(reader.text(hint).trim()));
            reader.func.set_hint(node, hint.unwrap_or_default());
            reader.body.open.push(Open { node, is_in_second_region: false });
            reader.body.enter(reader.func.first_block(reader.func.regions_of(node).0));
            reader.require_open_block(text)
        });
    }

    pub fn start_else(&mut self, keyword: Range) {
        self.start_second_region(
            keyword,
            "`else` follows the first arm of an `if`",
            |func, node| Some(func.as_if(node)?.else_arm),
        );
    }

    pub fn start_continue_construct(&mut self, keyword: Range) {
        self.start_second_region(
            keyword,
            "`continue {` follows the body of a `loop`",
            |func, node| {
                matches!(func.node_kind(node), NodeKind::Loop(_))
                    .then(|| func.add_continue_construct(node))
            },
        );
    }

    fn start_second_region(
        &mut self,
        keyword: Range,
        rule: &str,
        region: impl FnOnce(&mut Function, Node) -> Option<Region>,
    ) {
        self.statement(|reader| {
            let open = reader.body.open.last_mut().filter(|open| !open.is_in_second_region);
            let found = open.and_then(|open| {
                open.is_in_second_region = true;
                region(&mut reader.func, open.node)
            });
            let region = found.ok_or_else(|| reader.error(reader.text(keyword), rule))?;
            reader.body.enter(reader.func.first_block(region));
            Ok(())
        });
    }

    pub fn close(&mut self, brace: Range) {
        self.statement(|reader| {
            match reader.body.open.pop() {
                Some(open) => reader.body.enter(reader.func.block_after(open.node)),
                None if reader.body.function.is_some() => reader.end_function(),
                None => {
                    return Err(reader.error(reader.text(brace), "this `}` closes nothing").into());
                }
            }
            Ok(())
        });
    }

    /// Catches up with a line that the grammar refused, after which `depth` braces are open.
    pub fn recover(&mut self, depth: usize) {
        self.is_line_broken = true;
        self.end_line(Range::default());
        self.line.tex_srcs.clear();
        if depth > 0 && self.body.function.is_none() {
            self.start_function(Range::default());
        }
        while self.body.depth() != depth && !self.has_given_up() {
            if self.body.depth() < depth {
                self.start_if(Range::default(), None);
            } else {
                self.close(Range::default());
            }
        }
    }
}

fn misplaced_label(label: Span) -> Diagnostic {
    Diagnostic::error("a block cannot start here")
        .at(label)
        .note("only an `if` or a `loop` ends one block and starts another")
}
