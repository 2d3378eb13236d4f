//! Checks the rules that passes, the interpreter and the back end rely on.
//!
//! One walk visits each instruction, in time linear in the shader. An instruction gets at most
//! one error, so that a mistake is not reported again through its consequences.

mod alu;
mod control_flow;
mod declarations;
mod deref;
pub mod expected;
mod indices;
mod intrinsic;
mod texture;
mod values;

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Dominance};
use crate::diag::{Diagnostic, Span, plural};
use crate::ir::{Block, FuncId, Function, Globals, Inst, InstKind, Shader, Value};
use crate::syntax::{Printer, value_name};
use declarations::Owners;

/// Checking stops after this many errors.
const MAX_ERRORS: usize = 50;

/// Every rule that `shader` breaks, in the order of the text.
pub fn validate(shader: &Shader) -> Vec<Diagnostic> {
    check_shader(shader, false)
}

/// Like [`validate`], for a shader that passes have changed. Its text no longer shows what is
/// wrong, so each error quotes the instruction as it is now.
pub fn validate_changed(shader: &Shader) -> Vec<Diagnostic> {
    check_shader(shader, true)
}

fn check_shader(shader: &Shader, quotes_instructions: bool) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let owners = declarations::check(shader, &mut errors);
    for (id, func) in shader.functions.iter() {
        let cfg = Cfg::new(func);
        let checker = Checker {
            shader,
            globals: &shader.globals,
            id,
            func,
            owners: &owners,
            dominance: Dominance::new(&cfg),
            cfg,
            depths: vec![None; func.inst_capacity()],
            quotes_instructions,
            printer: OnceCell::new(),
        };
        checker.check_body(&mut errors);
    }
    if errors.len() >= MAX_ERRORS {
        errors.truncate(MAX_ERRORS);
        errors.push(Diagnostic::error(format!("stopped after {MAX_ERRORS} errors")));
    }
    errors
}

type Checked = Result<(), Diagnostic>;

/// Returns an error at the instruction unless the condition holds.
macro_rules! require {
    ($checker:ident, $inst:expr, $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($checker.error($inst, format!($($message)+)));
        }
    };
}
use require;

struct Checker<'s> {
    shader: &'s Shader,
    globals: &'s Globals,
    id: FuncId,
    func: &'s Function,
    owners: &'s Owners,
    cfg: Cfg,
    dominance: Dominance,
    /// For each instruction that the walk has passed, the length of its deref path.
    depths: Vec<Option<u16>>,
    quotes_instructions: bool,
    printer: OnceCell<Printer<'s>>,
}

impl Checker<'_> {
    fn check_body(mut self, errors: &mut Vec<Diagnostic>) {
        let func = self.func;
        let mut nesting = SecondaryMap::<Block, u32>::with_capacity(func.block_capacity());
        for block in func.blocks() {
            nesting[block] = func.parent(block).map_or(0, |up| nesting[func.block_before(up)] + 1);
            let test = func.node_after(block).and_then(|node| Some(func.as_if(node)?.test));
            for inst in func.insts(block).chain(test) {
                if errors.len() >= MAX_ERRORS {
                    return;
                }
                if let Err(error) = self.check_inst(inst, block) {
                    errors.push(error);
                }
                self.pass_over(inst);
            }
            errors.extend(self.check_nesting(block, nesting[block]).err());
        }
    }

    fn check_inst(&self, inst: Inst, block: Block) -> Checked {
        self.check_result(inst)?;
        self.check_sources(inst, block)?;
        match self.func.kind(inst) {
            InstKind::Alu(alu) => self.check_alu(inst, alu.op),
            InstKind::UnknownAlu(..) => self.check_swizzles(inst),
            InstKind::Const => self.check_constant(inst),
            InstKind::Phi => self.check_phi(inst, block),
            InstKind::Deref(deref) => self.check_deref(inst, deref),
            InstKind::Intrinsic(op) => self.check_intrinsic(inst, op),
            InstKind::Tex => self.check_texture(inst),
            InstKind::Call(callee) => self.check_call(inst, callee),
            InstKind::Jump(jump) => self.check_jump(inst, block, jump),
            InstKind::Condition(_) => self.check_condition(inst),
            InstKind::Undef | InstKind::UnknownIntrinsic(_) => Ok(()),
        }
    }

    fn span(&self, inst: Inst) -> Span {
        match (self.func.span(inst), self.func.kind(inst)) {
            (Span::NONE, InstKind::Condition(node)) => self.func.node_span(node),
            (span, _) => span,
        }
    }

    #[cold]
    fn error(&self, inst: Inst, message: String) -> Diagnostic {
        let error = Diagnostic::error(message).at(self.span(inst));
        if !self.quotes_instructions && self.span(inst) != Span::NONE {
            return error;
        }
        let text = self.printer.get_or_init(|| Printer::new(self.shader, self.func)).text(inst);
        error.note(format!("in `{}`: {text}", &self.globals.names[self.func.name]))
    }

    /// An error at `inst` that also shows the definition and the shape of `source`.
    #[cold]
    fn source_error(&self, inst: Inst, source: Value, message: String) -> Diagnostic {
        let caption = format!("`{}` is defined here, as {}", self.name(source), self.size(source));
        self.error(inst, message).label(self.span(source), caption)
    }

    fn name(&self, value: Value) -> String {
        value_name(self.globals, self.func, value)
    }

    /// "3 components of 32 bits".
    fn size(&self, value: Value) -> String {
        let shape = self.func.shape(value);
        let bits = plural(shape.bits.into(), "bit");
        match shape.components {
            1 => bits,
            count => format!("{count} components of {bits}"),
        }
    }

    /// Requires `source`, which `inst` reads as its `role`, to have this many components.
    fn check_width(&self, inst: Inst, source: Value, role: &str, components: u8) -> Checked {
        if self.func.components(source) == components {
            return Ok(());
        }
        let (wanted, name) = (plural(components.into(), "component"), self.name(source));
        let found = self.func.components(source);
        let message = format!("the {role} must have {wanted}, but `{name}` has {found}");
        Err(self.source_error(inst, source, message))
    }
}
