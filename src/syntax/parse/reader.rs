//! The state behind the grammar's actions, and how they report errors.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::indices::IndexCache;
use super::operands::{Operands, Values};
use super::structure::Body;
use super::{MAX_ERRORS, Range};
use crate::diag::{Diagnostic, Span};
use crate::ir::{FuncId, Function, Globals, Inst, Shader, Type, Var};
use crate::ops::{Dialect, Modes, Stage};

/// Tables start with room for this many entries.
pub const USUAL_NAMES: usize = 24;

/// An action's error. The rest of its line is parsed, but builds nothing.
pub type Failure = Box<Diagnostic>;
pub type Action<T = ()> = Result<T, Failure>;

/// A call whose callee may be declared later.
pub struct PendingCall<'t> {
    pub caller: FuncId,
    pub inst: Inst,
    pub callee: &'t str,
}

/// Builds a shader from the grammar's actions.
pub struct Reader<'t> {
    source: &'t str,
    /// The offset of `source` in its file.
    base: usize,
    pub(super) diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// Whether the current line has had an error.
    pub(super) is_line_broken: bool,

    pub(super) globals: Globals,
    pub(super) functions: crate::ir::Functions,
    pub(super) has_stage: bool,
    /// Whether an instruction has shown the dialect. Until then, it is a guess.
    pub(super) knows_dialect: bool,
    pub(super) function_ids: FxHashMap<&'t str, FuncId>,
    pub(super) global_variables: FxHashMap<&'t str, Var>,
    /// The first local variable of each name, in any function so far.
    pub(super) earlier_locals: FxHashMap<&'t str, Var>,
    pub(super) open_struct: Option<Type>,
    pub(super) calls: Vec<PendingCall<'t>>,
    pub(super) initializers: Vec<(Var, &'t str)>,
    pub(super) index_cache: IndexCache<'t>,
    /// What each group after a deref has been read as.
    pub(super) pointees: FxHashMap<&'t str, (Modes, Type)>,
    /// The names of unknown operations that have had their warning.
    pub(super) warned: FxHashSet<&'t str>,

    /// The function that is being read, out of `functions`, or a spare one.
    pub(super) func: Function,
    pub(super) body: Body<'t>,
    pub(super) values: Values<'t>,
    pub(super) line: Operands<'t>,
}

impl<'t> Reader<'t> {
    pub fn new(source: &'t str, base: usize) -> Self {
        let Shader { mut globals, functions } = Shader::new(Stage::Compute, Dialect::Modern);
        globals.variables.reserve(USUAL_NAMES);
        let func = Function::new(globals.names.intern(""), Dialect::Modern);
        Self {
            source,
            base,
            diagnostics: Vec::new(),
            errors: 0,
            is_line_broken: false,
            globals,
            functions,
            has_stage: false,
            knows_dialect: false,
            function_ids: FxHashMap::default(),
            global_variables: FxHashMap::with_capacity_and_hasher(USUAL_NAMES, FxBuildHasher),
            earlier_locals: FxHashMap::with_capacity_and_hasher(USUAL_NAMES, FxBuildHasher),
            open_struct: None,
            calls: Vec::new(),
            initializers: Vec::new(),
            index_cache: IndexCache::default(),
            pointees: FxHashMap::with_capacity_and_hasher(USUAL_NAMES, FxBuildHasher),
            warned: FxHashSet::default(),
            body: Body::outside(&func),
            func,
            values: Values::default(),
            line: Operands::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.source.len()
    }

    #[inline]
    pub fn text(&self, Range(start, end): Range) -> &'t str {
        self.source.get(start as usize..end as usize).unwrap_or_default()
    }

    /// The text between a group's parentheses.
    pub fn inside(&self, Range(start, end): Range) -> &'t str {
        self.text(Range(start + 1, end - 1))
    }

    #[inline]
    pub fn bytes(&self, Range(start, end): Range) -> &'t [u8] {
        &self.source.as_bytes()[start as usize..end as usize]
    }

    pub fn span(&self, Range(start, end): Range) -> Span {
        Span::new(self.base + start as usize, self.base + end as usize)
    }

    /// The span of a piece of the source.
    pub fn span_of(&self, piece: &'t str) -> Span {
        match piece.as_ptr().addr().checked_sub(self.source.as_ptr().addr()) {
            Some(start) if start + piece.len() <= self.source.len() => {
                Span::new(self.base + start, self.base + start + piece.len())
            }
            _ => Span::NONE,
        }
    }

    /// An error about a piece of the source.
    #[cold]
    pub fn error(&self, piece: &'t str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span_of(piece))
    }

    /// Reads a piece of the source that must be a number.
    pub fn number<T: std::str::FromStr>(&self, text: &'t str) -> Action<T> {
        text.trim().parse().map_err(|_| {
            let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
            let fault = if is_digits { "is too large" } else { "is not a number" };
            self.error(text, format!("`{text}` {fault}")).into()
        })
    }

    pub fn parse_type(&mut self, name: &'t str) -> Action<Type> {
        self.globals.types.parse(name).map_err(|message| self.error(name, message).into())
    }

    #[cold]
    pub fn report(&mut self, error: Diagnostic) {
        self.errors += 1;
        if self.errors <= MAX_ERRORS {
            self.diagnostics.push(error);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn has_given_up(&self) -> bool {
        self.errors >= MAX_ERRORS
    }

    /// Ends reading at a limit.
    pub fn give_up(&mut self, error: Diagnostic) {
        self.report(error);
        self.errors = MAX_ERRORS;
    }

    pub fn syntax_error(&mut self, error: Diagnostic) {
        if !self.is_line_broken {
            self.report(error);
        }
    }

    /// Runs part of an instruction, unless an earlier part failed.
    #[inline(always)]
    pub fn step(&mut self, action: impl FnOnce(&mut Self) -> Action) {
        if self.is_line_broken || self.has_given_up() {
            self.is_line_broken = true;
        } else if let Err(error) = action(self) {
            self.break_line(*error);
        }
    }

    #[cold]
    fn break_line(&mut self, error: Diagnostic) {
        self.is_line_broken = true;
        self.report(error);
    }

    /// Runs a statement that is one action.
    pub fn statement(&mut self, action: impl FnOnce(&mut Self) -> Action) {
        self.step(action);
        self.is_line_broken = false;
    }

    /// Takes note of what the first instruction looks like.
    #[inline]
    pub fn see_dialect(&mut self, dialect: Dialect) {
        if !self.knows_dialect {
            (self.globals.dialect, self.knows_dialect) = (dialect, true);
        }
    }

    /// Warns once of each operation that is in no table.
    #[cold]
    pub fn warn_unknown<'a>(
        &mut self,
        what: &str,
        name: &'t str,
        known: impl IntoIterator<Item = &'a str>,
    ) {
        const MAX_WARNINGS: usize = 100;
        if self.warned.len() < MAX_WARNINGS && self.warned.insert(name) {
            let warning = Diagnostic::warning(format!("unknown {what} `{name}`"))
                .at(self.span_of(name))
                .note("it is kept as written, and assumed to touch all memory");
            self.diagnostics.push(warning.suggest(name, known));
        }
    }
}
